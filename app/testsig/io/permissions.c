/* SPDX-License-Identifier: BSD-3-Clause */

/* Derives an output's mode, group and ACL from those of its sources. */

#include "io/permissions.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
#define GROUP_SHIFT 3

/* An ACL in the kernel's xattr format, and its length. */
struct acl {
	struct posix_acl_xattr_header header;
	struct posix_acl_xattr_entry entries[XATTR_SIZE_MAX / sizeof(struct posix_acl_xattr_entry)];
	size_t count;
};

/* The sources that not everybody can read, taken together. */
static struct {
	bool exist;
	uid_t owner; /* Ourselves, unless they all have the same. */
	bool has_group; /* They all let the same group and ACL read. */
	gid_t group;
	struct acl acl;
} sources;

/* Takes the result of a getxattr(). False if there may be an ACL that we could not read. */
static bool
acl_adopt(struct acl *acl, ssize_t len)
{
	acl->count = len > 0 ? (len - sizeof(acl->header)) / sizeof(acl->entries[0]) : 0;
	return len >= 0 || errno == ENODATA || errno == ENOTSUP;
}

static bool
acl_lets_all_read(const struct acl *acl)
{
	for (size_t i = 0; i < acl->count; i++)
		if ((le16toh(acl->entries[i].e_perm) & ACL_READ) == 0)
			return false;
	return true;
}

/* Leaves out the entries that only repeat the mode. */
static bool
acl_is_same(const struct acl *a, const struct acl *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if ((le16toh(a->entries[i].e_tag) & (ACL_USER | ACL_GROUP_OBJ | ACL_GROUP)) != 0 &&
		    memcmp(&a->entries[i], &b->entries[i], sizeof(a->entries[i])) != 0)
			return false;
	return a->count == b->count;
}

void
permissions_add_source(const char *path)
{
	struct stat status = { 0 };
	struct acl acl = { 0 };
	bool is_known;

	if (path == NULL)
		return;
	if (strcmp(path, "-") == 0)
		is_known =
			fstat(STDIN_FILENO, &status) == 0 &&
			acl_adopt(&acl, fgetxattr(STDIN_FILENO, ACCESS_ACL, &acl, XATTR_SIZE_MAX));
	else
		is_known = stat(path, &status) == 0 &&
			   acl_adopt(&acl, getxattr(path, ACCESS_ACL, &acl, XATTR_SIZE_MAX));
	/* The mode of a pipe or terminal says nothing about the data that comes through it. */
	if (!is_known || !(S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)))
		status = (struct stat){ .st_uid = geteuid() };
	if ((status.st_mode & S_IRGRP) && (status.st_mode & S_IROTH) && acl_lets_all_read(&acl))
		return;
	if (!sources.exist) {
		sources.exist = sources.has_group = true;
		sources.owner = status.st_uid;
		sources.group = status.st_gid;
		sources.acl = acl;
	}
	if (status.st_uid != sources.owner)
		sources.owner = geteuid();
	if (!(status.st_mode & S_IRGRP) || status.st_gid != sources.group ||
	    !acl_is_same(&acl, &sources.acl))
		sources.has_group = false;
}

/* With an ACL, the group's bits are its mask: without them, none of its entries counts. */
static mode_t
allowed_mode(int fd)
{
	struct stat status;
	struct acl acl;

	if (!sources.exist)
		return ACCESSPERMS;
	if (sources.has_group && fstat(fd, &status) == 0 && status.st_gid == sources.group &&
	    acl_adopt(&acl, fgetxattr(fd, ACCESS_ACL, &acl, XATTR_SIZE_MAX)) &&
	    acl_is_same(&acl, &sources.acl))
		return S_IRWXU | S_IRWXG;
	return S_IRWXU;
}

/* A folder's default ACL takes the place of the umask. */
static mode_t
usual_mode(const char *folder)
{
	const mode_t mask = umask(S_IRWXG | S_IRWXO);
	mode_t group = 0, others = 0;
	struct acl acl;

	umask(mask);
	if (!acl_adopt(&acl, getxattr(folder, DEFAULT_ACL, &acl, XATTR_SIZE_MAX)))
		return S_IRUSR | S_IWUSR;
	if (acl.count == 0)
		return DEFFILEMODE & ~mask;
	/* The mask, if there is one, comes after the group. */
	for (size_t i = 0; i < acl.count; i++) {
		const unsigned int tag = le16toh(acl.entries[i].e_tag);

		if (tag == ACL_GROUP_OBJ || tag == ACL_MASK)
			group = le16toh(acl.entries[i].e_perm);
		else if (tag == ACL_OTHER)
			others = le16toh(acl.entries[i].e_perm);
	}
	return DEFFILEMODE & (S_IRWXU | group << GROUP_SHIFT | others);
}

void
permissions_set_new(int fd, const char *folder)
{
	/* If this fails, the file stays private. */
	fchmod(fd, usual_mode(folder) & allowed_mode(fd));
}

/* Setting an ACL sets the mode, which must not open the file to anybody even for a moment. */
static bool
copy_acl(int fd, const char *old_path)
{
	struct acl acl;
	const ssize_t len = getxattr(old_path, ACCESS_ACL, &acl, XATTR_SIZE_MAX);

	if (!acl_adopt(&acl, len))
		return false;
	if (acl.count == 0)
		return fremovexattr(fd, ACCESS_ACL) == 0 || errno == ENODATA || errno == ENOTSUP;
	for (size_t i = 0; i < acl.count; i++)
		if ((le16toh(acl.entries[i].e_tag) & (ACL_MASK | ACL_OTHER)) != 0)
			acl.entries[i].e_perm = 0;
	return fsetxattr(fd, ACCESS_ACL, &acl, len, 0) == 0;
}

void
permissions_set_like(int fd, const char *old_path, const struct stat *old)
{
	const uid_t owner =
		!sources.exist || old->st_uid == sources.owner ? old->st_uid : (uid_t)-1;
	mode_t mode = old->st_mode & ACCESSPERMS;

	/* The old group's rights go only to the old group. */
	if (!copy_acl(fd, old_path))
		mode &= S_IRWXU;
	if (fchown(fd, owner, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0)
		mode &= ~S_IRWXG;
	fchmod(fd, mode & allowed_mode(fd));
}

bool
permissions_restrict(int fd)
{
	const mode_t excess = ACCESSPERMS & ~allowed_mode(fd);
	struct stat status;

	if (fstat(fd, &status) != 0)
		return false;
	if (!S_ISREG(status.st_mode) || (status.st_mode & excess) == 0)
		return true;
	/* Some file systems agree to a mode, and ignore it. */
	return fchmod(fd, status.st_mode & ALLPERMS & ~excess) == 0 && fstat(fd, &status) == 0 &&
	       (status.st_mode & excess) == 0;
}
