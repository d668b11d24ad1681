/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The libc calls that take a path, which may name a device node or the device's part of /sys.
 * libc's functions call each other directly, so each entry point needs a wrapper of its own.
 */

/* Both would turn the functions that are defined here into others. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "uverbs/preload/preload.h"
#include "uverbs/preload/sysfs.h"

#define PLACE(path) shuv_sysfs_redirect(path, (char[SHUV_SYSFS_PATH_SIZE]){ 0 })

/* Defines a call that differs from libc's only in its arguments. */
#define FORWARD(...) FORWARD_TO(NEXT, __VA_ARGS__)
#define VERSIONED(...) FORWARD_TO(NEWEST, __VA_ARGS__)
#define FORWARD_TO(find, type, name, parameters, ...) \
	type name parameters; \
	type name parameters \
	{ \
		return find(name)(__VA_ARGS__); \
	}

/* Defines a call by another one of ours. */
#define SAME_AS(name, parameters, call) \
	int name parameters; \
	int name parameters \
	{ \
		return call; \
	}

/* On a 64-bit system the large-file calls are the same functions, in the C library too. */
_Static_assert(sizeof(long) == sizeof(off64_t), "the preload library needs a 64-bit system");
#define LARGE(name, small) __typeof__(name)(name) __attribute__((alias(#small)))

static mode_t
mode_in(int flags, va_list more)
{
	return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(more, mode_t) :
									    0;
}

/* An empty path can stand for the descriptor itself. */
static const struct shuv_node *
node_from(int folder, const char *path, int flags)
{
	const char *volatile given = path;

	if ((flags & AT_EMPTY_PATH) != 0 && (given == NULL || path[0] == '\0'))
		return shuv_node_of(folder);
	return shuv_node_at(path);
}

static int
describe(const struct shuv_node *node, struct stat *status)
{
	if (node->is_gone != NULL && node->is_gone()) {
		errno = ENOENT;
		return -1;
	}
	shuv_node_describe(node, status);
	return 0;
}

/* These names, and those of their parameters, are the C library's. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
/* NOLINTBEGIN(readability-redundant-declaration,bugprone-reserved-identifier,cert-dcl*) */

int
open(const char *path, int flags, ...)
{
	const struct shuv_node *node = shuv_node_at(path);
	va_list more;
	mode_t mode;

	va_start(more, flags);
	mode = mode_in(flags, more);
	va_end(more);
	return node != NULL ? shuv_node_open(node) : NEXT(open)(PLACE(path), flags, mode);
}

int
openat(int folder, const char *path, int flags, ...)
{
	const struct shuv_node *node = shuv_node_at(path);
	va_list more;
	mode_t mode;

	va_start(more, flags);
	mode = mode_in(flags, more);
	va_end(more);
	return node != NULL ? shuv_node_open(node) : NEXT(openat)(folder, PLACE(path), flags, mode);
}

int
access(const char *path, int mode)
{
	return shuv_node_at(path) != NULL ? shuv_node_access(mode) :
					    NEXT(access)(PLACE(path), mode);
}

int
euidaccess(const char *path, int mode)
{
	return shuv_node_at(path) != NULL ? shuv_node_access(mode) :
					    NEXT(euidaccess)(PLACE(path), mode);
}

int
faccessat(int folder, const char *path, int mode, int flags)
{
	return node_from(folder, path, flags) != NULL ?
		       shuv_node_access(mode) :
		       NEXT(faccessat)(folder, PLACE(path), mode, flags);
}

int
stat(const char *path, struct stat *status)
{
	const struct shuv_node *node = shuv_node_at(path);

	return node != NULL ? describe(node, status) : NEXT(stat)(PLACE(path), status);
}

int
lstat(const char *path, struct stat *status)
{
	const struct shuv_node *node = shuv_node_at(path);

	return node != NULL ? describe(node, status) : NEXT(lstat)(PLACE(path), status);
}

int
fstatat(int folder, const char *path, struct stat *status, int flags)
{
	const struct shuv_node *node = node_from(folder, path, flags);

	return node != NULL ? describe(node, status) :
			      NEXT(fstatat)(folder, PLACE(path), status, flags);
}

int
statx(int folder, const char *path, int flags, unsigned int wanted, struct statx *status)
{
	const struct shuv_node *node = node_from(folder, path, flags);
	struct stat basic;

	if (node == NULL)
		return NEXT(statx)(folder, PLACE(path), flags, wanted, status);
	if (describe(node, &basic) != 0)
		return -1;
	*status = (struct statx){ .stx_mask = STATX_BASIC_STATS,
				  .stx_mode = basic.st_mode,
				  .stx_nlink = basic.st_nlink,
				  .stx_rdev_major = major(basic.st_rdev),
				  .stx_rdev_minor = minor(basic.st_rdev) };
	return 0;
}

/* clang-format off */
LARGE(open64, open);
LARGE(openat64, openat);
SAME_AS(eaccess, (const char *path, int mode), euidaccess(path, mode))
SAME_AS(stat64, (const char *path, struct stat64 *status), stat(path, (void *)status))
SAME_AS(lstat64, (const char *path, struct stat64 *status), lstat(path, (void *)status))
SAME_AS(fstatat64, (int folder, const char *path, struct stat64 *status, int flags),
	fstatat(folder, path, (void *)status, flags))

/* What a program calls if it was built with _FORTIFY_SOURCE. */
SAME_AS(__open_2, (const char *path, int flags), open(path, flags, 0))
SAME_AS(__open64_2, (const char *path, int flags), open(path, flags, 0))
SAME_AS(__openat_2, (int folder, const char *path, int flags), openat(folder, path, flags, 0))
SAME_AS(__openat64_2, (int folder, const char *path, int flags), openat(folder, path, flags, 0))
FORWARD(char *, __realpath_chk, (const char *path, char *real, size_t room),
	PLACE(path), real, room)
FORWARD(ssize_t, __readlink_chk, (const char *path, char *target, size_t size, size_t room),
	PLACE(path), target, size, room)
FORWARD(ssize_t, __readlinkat_chk,
	(int folder, const char *path, char *target, size_t size, size_t room),
	folder, PLACE(path), target, size, room)

/* What it calls if it was built for glibc before 2.33. A 64-bit system has one struct stat. */
#define VERSION int version __attribute__((unused))
SAME_AS(__xstat, (VERSION, const char *path, void *status), stat(path, status))
SAME_AS(__xstat64, (VERSION, const char *path, void *status), stat(path, status))
SAME_AS(__lxstat, (VERSION, const char *path, void *status), lstat(path, status))
SAME_AS(__lxstat64, (VERSION, const char *path, void *status), lstat(path, status))
SAME_AS(__fxstat, (VERSION, int fd, void *status), fstat(fd, status))
SAME_AS(__fxstat64, (VERSION, int fd, void *status), fstat(fd, status))
SAME_AS(__fxstatat, (VERSION, int folder, const char *path, void *status, int flags),
	fstatat(folder, path, status, flags))
SAME_AS(__fxstatat64, (VERSION, int folder, const char *path, void *status, int flags),
	fstatat(folder, path, status, flags))

FORWARD(FILE *, fopen, (const char *path, const char *mode), PLACE(path), mode)
FORWARD(FILE *, fopen64, (const char *path, const char *mode), PLACE(path), mode)
FORWARD(FILE *, freopen, (const char *path, const char *mode, FILE *file), PLACE(path), mode, file)
FORWARD(FILE *, freopen64, (const char *path, const char *mode, FILE *file),
	PLACE(path), mode, file)
FORWARD(DIR *, opendir, (const char *path), PLACE(path))
FORWARD(int, chdir, (const char *path), PLACE(path))
FORWARD(int, statfs, (const char *path, struct statfs *status), PLACE(path), status)
FORWARD(int, statfs64, (const char *path, struct statfs64 *status), PLACE(path), status)
FORWARD(ssize_t, readlink, (const char *path, char *target, size_t size), PLACE(path), target, size)
FORWARD(ssize_t, readlinkat, (int folder, const char *path, char *target, size_t size),
	folder, PLACE(path), target, size)
FORWARD(ssize_t, getxattr, (const char *path, const char *name, void *value, size_t size),
	PLACE(path), name, value, size)
FORWARD(ssize_t, lgetxattr, (const char *path, const char *name, void *value, size_t size),
	PLACE(path), name, value, size)
FORWARD(ssize_t, listxattr, (const char *path, char *names, size_t size), PLACE(path), names, size)
FORWARD(ssize_t, llistxattr, (const char *path, char *names, size_t size), PLACE(path), names, size)
FORWARD(int, scandir,
	(const char *path, struct dirent ***list, int (*keep)(const struct dirent *),
	 int (*order)(const struct dirent **, const struct dirent **)),
	PLACE(path), list, keep, order)
FORWARD(int, scandir64,
	(const char *path, struct dirent64 ***list, int (*keep)(const struct dirent64 *),
	 int (*order)(const struct dirent64 **, const struct dirent64 **)),
	PLACE(path), list, keep, order)

/* These answer with paths in the tree, which any call can then open. */
VERSIONED(char *, realpath, (const char *path, char *real), PLACE(path), real)
FORWARD(char *, canonicalize_file_name, (const char *path), PLACE(path))
VERSIONED(int, glob,
	(const char *pattern, int flags, int (*failed)(const char *, int), glob_t *found),
	PLACE(pattern), flags, failed, found)
VERSIONED(int, glob64,
	(const char *pattern, int flags, int (*failed)(const char *, int), glob64_t *found),
	PLACE(pattern), flags, failed, found)
VERSIONED(int, nftw, (const char *path, __nftw_func_t visit, int folders, int flags),
	PLACE(path), visit, folders, flags)
VERSIONED(int, nftw64, (const char *path, __nftw64_func_t visit, int folders, int flags),
	PLACE(path), visit, folders, flags)
/* clang-format on */

/* NOLINTEND(readability-redundant-declaration,bugprone-reserved-identifier,cert-dcl*) */
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
