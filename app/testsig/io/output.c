/* SPDX-License-Identifier: BSD-3-Clause */

/* Outputs: a regular file is written under a temporary name, or none, and renamed once whole. */

#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cli/report.h"
#include "io/permissions.h"

#define MAX_SYMLINKS 40
#define WRITE_BACK_BYTES (8 << 20)

/* The temporary files, for the signal handler to remove. */
static _Atomic(const char *) aside_names[MAX_OUTPUTS];
static atomic_bool is_committing;

static void
on_fatal_signal(int number)
{
	/* The work is done, and stopping now could leave one output new and the other old. */
	if (is_committing)
		return;
	for (size_t i = 0; i < MAX_OUTPUTS; i++) {
		const char *name = aside_names[i];

		if (name != NULL)
			unlink(name);
	}
	signal(number, SIG_DFL);
	raise(number);
}

static void
catch_fatal_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU };
	const struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESTART };
	struct sigaction old;

	/* A signal that was ignored, as under nohup, stays so. */
	for (size_t i = 0; i < RTE_DIM(numbers); i++)
		if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
}

static void
swap_aside_name(const char *from, const char *to)
{
	for (size_t i = 0; i < MAX_OUTPUTS; i++) {
		if (aside_names[i] == from) {
			aside_names[i] = to;
			return;
		}
	}
}

static int
write_failed(const struct file *file)
{
	return FAIL("cannot write %s: %s", file->name, strerror(errno));
}

/* The path of a name in the same folder as path. */
static char *
sibling(const char *path, const char *name)
{
	const int folder_len = name[0] == '/' ? 0 : (int)(basename(path) - path);
	char *result;

	return asprintf(&result, "%.*s%s", folder_len, path, name) < 0 ? NULL : result;
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static char *
follow_links(const char *path)
{
	char *current = strdup(path);

	for (int i = 0; current != NULL && i < MAX_SYMLINKS; i++) {
		char link[PATH_MAX] = "";
		char *next;

		if (readlink(current, link, sizeof(link) - 1) < 0)
			break;
		next = sibling(current, link);
		free(current);
		current = next;
	}
	return current;
}

/* What would make rename() fail, once all the work is done. */
static int
check_replaceable(const struct file *file, const char *folder)
{
	const char *obstacle = NULL;
	struct statx old;
	struct stat parent;

	if (statx(AT_FDCWD, file->target, 0, STATX_UID, &old) != 0 || stat(folder, &parent) != 0)
		return write_failed(file);
	if (old.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		obstacle = "a mount point";
	else if (old.stx_attributes & STATX_ATTR_APPEND)
		obstacle = "append-only";
	else if ((parent.st_mode & S_ISVTX) && geteuid() != 0 && geteuid() != old.stx_uid &&
		 geteuid() != parent.st_uid)
		obstacle = "another user's, in a sticky folder";
	if (obstacle == NULL)
		return 0;
	return FAIL(
		"%s (%s) is %s, so no new file can take its place; name another, or give - and redirect standard output to it",
		file->role, file->name, obstacle);
}

static int
create_aside(struct file *file, const char *folder)
{
	const mode_t mode = S_IRUSR | S_IWUSR;

	if (file->exists && check_replaceable(file, folder) != 0)
		return -1;
	/* A file without a name vanishes even after SIGKILL. Naming it takes /proc. */
	file->fd =
		access("/proc/self/fd", X_OK) == 0 ? open(folder, O_WRONLY | O_TMPFILE, mode) : -1;
	if (file->fd < 0) {
		file->fd = open(file->aside, O_WRONLY | O_CREAT | O_EXCL, mode);
		file->is_aside_named = file->fd >= 0;
	}
	file->is_open = file->fd >= 0;
	if (!file->is_open || (!file->exists && stat(folder, &file->identity) != 0))
		return FAIL("cannot create a file in the folder of %s: %s", file->target,
			    strerror(errno));
	if (file->exists)
		permissions_set_like(file->fd, file->target, &file->identity);
	else
		permissions_set_new(file->fd, folder);
	return 0;
}

static int
open_aside(struct file *file, const char *path)
{
	char name[64];
	uint64_t unique;
	char *folder;
	int ret;

	/* Renaming would get round a write protection. */
	if (file->exists && access(path, W_OK) != 0)
		return write_failed(file);
	file->target = follow_links(path);
	if (file->target == NULL || getrandom(&unique, sizeof(unique), 0) < 0)
		return write_failed(file);
	if (basename(file->target)[0] == '\0')
		return FAIL("%s '%s' is not the name of a file", file->role, path);
	snprintf(name, sizeof(name), ".dpdk-testsig-%016" PRIx64, unique);
	file->aside = sibling(file->target, name);
	folder = sibling(file->target, ".");
	catch_fatal_signals();
	swap_aside_name(NULL, file->aside);
	ret = file->aside != NULL && folder != NULL ? create_aside(file, folder) :
						      write_failed(file);
	free(folder);
	return ret;
}

static int
open_by_kind(struct file *file, const char *role, const char *path)
{
	const bool is_dash = strcmp(path, "-") == 0;
	const struct stat *found = &file->identity;
	struct stat standard;

	*file = (struct file){
		.role = role,
		.name = is_dash ? "standard output" : path,
		.is_output = true,
	};
	file->exists = !is_dash && stat(path, &file->identity) == 0;
	if (!is_dash && !file->exists && errno != ENOENT)
		return write_failed(file);
	file->is_standard = is_dash || (file->exists && fstat(STDOUT_FILENO, &standard) == 0 &&
					file_same_identity(found, &standard));
	if (file->is_standard)
		return report_yield_stdout() != 0 ? -1 : file_adopt(file, dup(STDOUT_FILENO));
	if (!file->exists || (S_ISREG(found->st_mode) && found->st_nlink > 0))
		return open_aside(file, path);
	/* O_EXCL refuses a block device that is mounted or otherwise in use. */
	if (S_ISBLK(found->st_mode))
		return file_adopt(file, open(path, O_WRONLY | O_EXCL));
	return file_adopt(file, open(path, O_WRONLY | O_NOCTTY));
}

/* The summary and any warning would become part of the data. */
static int
check_apart_from_messages(const struct file *file)
{
	struct stat messages;

	if (!file->exists || fstat(STDERR_FILENO, &messages) != 0 ||
	    !file_same_identity(&file->identity, &messages))
		return 0;
	return FAIL(
		"%s (%s) and standard error are the same file; send the messages elsewhere with 2>",
		file->role, file->name);
}

void
output_restrict(int fd, const char *name)
{
	/* It may be a file that the shell made, or lie on a file system without permissions. */
	if (!permissions_restrict(fd))
		report_warning("%s can be read by more people than the input, and keeps that mode",
			       name);
}

int
output_open(struct file *file, const char *role, const char *path)
{
	if (open_by_kind(file, role, path) != 0 || file_check_reserved(file) != 0 ||
	    check_apart_from_messages(file) != 0)
		return -1;
	output_restrict(file->fd, file->name);
	return 0;
}

int
output_check_room(const struct file *file, uint64_t len)
{
	if (file->size == 0 || len <= file->size)
		return 0;
	return FAIL("%s holds %" PRIu64 " bytes, but the output needs %" PRIu64
		    "; use a larger device",
		    file->name, file->size, len);
}

/* tmpfs has no write-back to gain from it, and Btrfs would no longer compress the file. */
static bool
gains_by_allocating(const struct file *file)
{
	struct statfs system;

	return file->aside != NULL && fstatfs(file->fd, &system) == 0 &&
	       system.f_type != TMPFS_MAGIC && system.f_type != BTRFS_SUPER_MAGIC;
}

/* Gives back the room beyond what was written. */
static int
trim(const struct file *file)
{
	return file->allocated > file->written ? ftruncate(file->fd, (off_t)file->written) : 0;
}

void
output_allocate(struct file *file, uint64_t len)
{
	if (len < WRITE_BACK_BYTES || !gains_by_allocating(file))
		return;
	file->allocated = len;
	/* A failed call may keep all the room that there was. */
	if (fallocate(file->fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)len) != 0 && trim(file) == 0)
		file->allocated = 0;
}

int
output_write(struct file *file, const void *buffer, size_t len)
{
	for (size_t done = 0; done < len;) {
		const ssize_t put = write(file->fd, (const char *)buffer + done, len - done);

		if (put >= 0)
			done += put;
		else if (!file_should_retry(file))
			return write_failed(file);
	}
	/* This does not wait for the disk, so it leaves any error for fsync() to find. */
	if (file->written % WRITE_BACK_BYTES + len >= WRITE_BACK_BYTES)
		sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	file->written += len;
	return 0;
}

static int
name_aside(struct file *file)
{
	char handle[32];

	snprintf(handle, sizeof(handle), "/proc/self/fd/%d", file->fd);
	if (linkat(AT_FDCWD, handle, AT_FDCWD, file->aside, AT_SYMLINK_FOLLOW) != 0)
		return write_failed(file);
	file->is_aside_named = true;
	return 0;
}

/* Makes the rename durable. Not every folder can be read, or synced. */
static int
sync_folder(const struct file *file)
{
	char *folder = sibling(file->target, ".");
	const int fd = folder != NULL ? open(folder, O_RDONLY) : -1;
	int ret = 0;

	if (fd < 0 ? errno != EACCES : fsync(fd) != 0 && errno != EINVAL)
		ret = FAIL("%s is written, but a crash may undo that: cannot sync its folder: %s",
			   file->name, strerror(errno));
	if (fd >= 0)
		close(fd);
	free(folder);
	return ret;
}

static int
put_in_place(struct file *file)
{
	if (rename(file->aside, file->target) != 0)
		return FAIL("cannot replace %s: %s", file->name, strerror(errno));
	file->is_aside_named = false;
	return 0;
}

/* Some file systems tell of a failed write only here. */
static int
close_output(struct file *file)
{
	file->is_open = false;
	return close(file->fd) == 0 ? 0 : write_failed(file);
}

int
outputs_commit(struct file *files, size_t count)
{
	struct file *const end = files + count;
	struct file *file;

	/* Pipes and terminals have nothing to sync, and say so with EINVAL. */
	for (file = files; file < end; file++)
		if (file->is_output &&
		    (trim(file) != 0 || (fsync(file->fd) != 0 && errno != EINVAL)))
			return write_failed(file);
	for (file = files; file < end; file++)
		if (file->aside != NULL && !file->is_aside_named && name_aside(file) != 0)
			return -1;
	for (file = files; file < end; file++)
		if (file->is_output && close_output(file) != 0)
			return -1;
	is_committing = true;
	for (file = files; file < end; file++)
		if (file->aside != NULL && put_in_place(file) != 0)
			return -1;
	for (file = files; file < end; file++)
		if (file->aside != NULL && sync_folder(file) != 0)
			return -1;
	return 0;
}

void
output_discard(struct file *file)
{
	if (file->is_aside_named)
		unlink(file->aside);
	swap_aside_name(file->aside, NULL);
	free(file->aside);
	free(file->target);
	file->is_aside_named = false;
	file->aside = NULL;
	file->target = NULL;
}
