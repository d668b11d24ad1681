/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens and reads inputs, and refuses two uses of one file where either would write it. */

#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/loop.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "cli/report.h"

struct reservation {
	struct reservation *next;
	struct file file;
	char name[];
};

static struct reservation *reservations;

/* Gives 0 for a file that has no size, such as a pipe. */
static int
measure(const struct file *file, struct stat *status, uint64_t *size)
{
	if (fstat(file->fd, status) != 0)
		return -1;
	*size = S_ISREG(status->st_mode) && !file->is_output ? status->st_size : 0;
	return S_ISBLK(status->st_mode) ? ioctl(file->fd, BLKGETSIZE64, size) : 0;
}

/* Takes the result of an open(). */
int
file_adopt(struct file *file, int fd)
{
	file->fd = fd;
	file->is_open = fd >= 0;
	if (fd < 0 || measure(file, &file->identity, &file->whole_size) != 0)
		return FAIL("cannot open %s: %s", file->name, strerror(errno));
	file->exists = true;
	file->size = file->whole_size;
	/* A standard stream may be partly used already. */
	if (file->size > 0)
		file->size -= RTE_MIN(file->size, (uint64_t)lseek(fd, 0, SEEK_CUR));
	return 0;
}

/* After a failed read or write. Another program may have left a shared pipe non-blocking. */
bool
file_should_retry(const struct file *file)
{
	struct pollfd ready = { .fd = file->fd, .events = file->is_output ? POLLOUT : POLLIN };

	return errno == EINTR || (errno == EAGAIN && (poll(&ready, 1, -1) > 0 || errno == EINTR));
}

int
input_open(struct file *file, const char *role, const char *path)
{
	const bool is_stdin = strcmp(path, "-") == 0;

	*file = (struct file){ .role = role, .name = is_stdin ? "standard input" : path };
	if (file_adopt(file, is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NOCTTY)) != 0)
		return -1;
	file->is_standard = is_stdin;
	if (S_ISDIR(file->identity.st_mode))
		return FAIL("%s is a directory; %s must be a file, device or pipe", file->name,
			    role);
	posix_fadvise(file->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
	return file_check_reserved(file);
}

int
input_check_size(const struct file *file)
{
	struct stat status;
	uint64_t size;

	if (measure(file, &status, &size) != 0)
		return FAIL("cannot read %s: %s", file->name, strerror(errno));
	if (size == file->whole_size)
		return 0;
	return FAIL("%s changed size from %" PRIu64 " to %" PRIu64
		    " bytes while it was read; stop what writes it, or use a snapshot",
		    file->name, file->whole_size, size);
}

ssize_t
input_read(struct file *file, void *buffer, size_t len)
{
	size_t done = 0;

	while (done < len) {
		const ssize_t got = read(file->fd, (char *)buffer + done, len - done);

		if (got == 0)
			break;
		if (got > 0)
			done += got;
		else if (!file_should_retry(file))
			return FAIL("cannot read %s: %s", file->name, strerror(errno));
	}
	return input_check_size(file) != 0 ? -1 : (ssize_t)done;
}

/* Character devices such as /dev/null, and sockets, hold no data that one use could spoil. */
bool
file_same_identity(const struct stat *a, const struct stat *b)
{
	if (S_ISBLK(a->st_mode) && S_ISBLK(b->st_mode))
		return a->st_rdev == b->st_rdev;
	return !S_ISCHR(a->st_mode) && !S_ISSOCK(a->st_mode) && a->st_dev == b->st_dev &&
	       a->st_ino == b->st_ino;
}

static bool
files_clash(const struct file *a, const struct file *b)
{
	if (!a->is_open || !b->is_open)
		return false;
	if (a->is_standard && b->is_standard && a->is_output == b->is_output)
		return true;
	if (!file_same_identity(&a->identity, &b->identity))
		return false;
	if (!a->exists)
		return strcmp(basename(a->target), basename(b->target)) == 0;
	return true;
}

static int
refuse_pair(const struct file *a, const struct file *b)
{
	return FAIL("%s (%s) and %s (%s) are the same file; give each its own", a->role, a->name,
		    b->role, b->name);
}

static bool
stat_in_sysfs(const struct file *device, const char *name, struct stat *status)
{
	const dev_t number = device->identity.st_rdev;
	char path[64];

	snprintf(path, sizeof(path), "/sys/dev/block/%u:%u/%s", major(number), minor(number), name);
	return stat(path, status) == 0;
}

/* A partition lies within its disk, and a loop device within its backing file. */
static bool
lies_within(const struct file *part, const struct file *whole)
{
	struct stat parent, disk;
	struct loop_info64 loop;

	if (!S_ISBLK(part->identity.st_mode))
		return false;
	if (S_ISBLK(whole->identity.st_mode) && stat_in_sysfs(part, "..", &parent) &&
	    stat_in_sysfs(whole, ".", &disk) && file_same_identity(&parent, &disk))
		return true;
	return ioctl(part->fd, LOOP_GET_STATUS64, &loop) == 0 &&
	       loop.lo_device == whole->identity.st_dev && loop.lo_inode == whole->identity.st_ino;
}

static int
check_overlap(const struct file *part, const struct file *whole)
{
	if (!part->is_open || !whole->is_open || !(part->is_output || whole->is_output) ||
	    !lies_within(part, whole))
		return 0;
	return FAIL(
		"%s (%s) lies within %s (%s), so writing one changes the other; give each its own",
		part->role, part->name, whole->role, whole->name);
}

int
files_check_distinct(const struct file *files, size_t count)
{
	for (const struct file *a = files; a < files + count; a++) {
		for (const struct file *b = a + 1; b < files + count; b++) {
			if (files_clash(a, b))
				return refuse_pair(a, b);
			if (check_overlap(a, b) != 0 || check_overlap(b, a) != 0)
				return -1;
		}
	}
	return 0;
}

int
file_check_reserved(const struct file *file)
{
	for (const struct reservation *at = reservations; at != NULL; at = at->next) {
		const struct file *other = &at->file;

		if (file->exists && file_same_identity(&file->identity, &other->identity) &&
		    (file->is_output || other->is_output) &&
		    !(file->is_output && file->is_standard && other->is_standard))
			return refuse_pair(file, other);
	}
	return 0;
}

static int
reserve(const struct file *file)
{
	const size_t name_size = strlen(file->name) + 1;
	struct reservation *added = malloc(sizeof(*added) + name_size);

	if (added == NULL)
		return FAIL("out of memory");
	added->next = reservations;
	added->file = *file;
	added->file.name = memcpy(added->name, file->name, name_size);
	reservations = added;
	return 0;
}

int
file_reserve(const char *role, const char *path, bool is_output)
{
	struct file file = { .role = role, .name = path, .is_output = is_output, .exists = true };

	/* There is nothing to lose in a file that is not there, and its user will say so. */
	if (stat(path, &file.identity) != 0)
		return 0;
	return file_check_reserved(&file) != 0 ? -1 : reserve(&file);
}

int
file_reserve_stdout(void)
{
	struct file file = {
		.role = "OUT",
		.name = "standard output",
		.is_output = true,
		.is_standard = true,
	};

	return fstat(STDOUT_FILENO, &file.identity) == 0 ? reserve(&file) : 0;
}

void
files_unreserve(void)
{
	while (reservations != NULL) {
		struct reservation *next = reservations->next;

		free(reservations);
		reservations = next;
	}
}

void
file_close(struct file *file)
{
	output_discard(file);
	if (file->is_open)
		close(file->fd);
	file->is_open = false;
}
