/* SPDX-License-Identifier: BSD-3-Clause */

/* The device nodes, and the libc calls on their descriptors. Those for other files pass through. */

/* Both would turn the functions that are defined here into others. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "uverbs/identity.h"
#include "uverbs/node.h"
#include "uverbs/preload/preload.h"

#define BUCKETS 4096
#define NODE_FOLDER "/" SHUV_NODE_FOLDER "/"
#define NUMBER_FOLDER "/dev/char/"

static const struct shuv_node *const nodes[] = { &shuv_uverbs_node, &shuv_cm_node, NULL };

/* A file is known by its inode, since a program may duplicate the descriptor. */
struct file {
	_Atomic ino_t inode; /* 0 in a free slot */
	_Atomic dev_t filesystem;
	const struct shuv_node *node;
	void *state;
	pid_t owner;
	struct file *next;
};

/* By inode. A slot never leaves its bucket, so a bucket can be walked without the lock. */
static _Atomic(struct file *) files[BUCKETS];
static struct file *spare;
static atomic_bool has_files;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state; /* of the thread that has the lock */

/* Like a system call, ours must not be cancelled half-way. */
static void
enter(void)
{
	pthread_mutex_lock(&lock);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
}

static void
leave(void)
{
	pthread_setcancelstate(cancel_state, NULL);
	pthread_mutex_unlock(&lock);
}

static int
result_of(int status)
{
	if (status >= 0)
		return status;
	errno = -status;
	return -1;
}

static bool
is_denied(void)
{
	const char *denied = getenv(SHUV_DENY_VARIABLE);

	return denied != NULL && strcmp(denied, SHUV_DENY_PERMISSION) == 0;
}

/* rdma-core tries a node's number after its name, and must not reach a card that way. */
const struct shuv_node *
shuv_node_at(const char *path)
{
	/* The wrapped calls are declared to get no NULL, and yet answer it with EFAULT. */
	const char *volatile given = path;
	char number[32];

	if (given == NULL)
		return NULL;
	for (const struct shuv_node *const *node = nodes; *node != NULL; node++) {
		if (strncmp(path, NODE_FOLDER, strlen(NODE_FOLDER)) == 0 &&
		    strcmp(path + strlen(NODE_FOLDER), (*node)->name) == 0)
			return *node;
		if (strncmp(path, NUMBER_FOLDER, strlen(NUMBER_FOLDER)) != 0)
			continue;
		snprintf(number, sizeof(number), "%u:%u", (*node)->major, (*node)->minor);
		if (strcmp(path + strlen(NUMBER_FOLDER), number) == 0)
			return *node;
	}
	return NULL;
}

/* Takes no lock: close() and fstat() of other files must stay safe in a signal handler. */
static struct file *
file_with(const struct stat *status)
{
	for (struct file *file = files[status->st_ino % BUCKETS]; file != NULL; file = file->next)
		if (file->inode == status->st_ino && file->filesystem == status->st_dev)
			return status->st_ino != 0 ? file : NULL;
	return NULL;
}

static struct file *
file_of(int fd)
{
	const int error = errno;
	struct stat status;
	const bool known = has_files && NEXT(fstat)(fd, &status) == 0;

	errno = error;
	return known ? file_with(&status) : NULL;
}

static bool
has_other_descriptor(const struct file *file, int fd)
{
	DIR *descriptors = opendir("/proc/self/fd");
	const struct dirent *entry;
	bool found = false;

	if (descriptors == NULL)
		return false;
	while (!found && (entry = readdir(descriptors)) != NULL) {
		const int other = (int)strtol(entry->d_name, NULL, 10);

		found = entry->d_name[0] != '.' && other != fd && file_of(other) == file;
	}
	closedir(descriptors);
	return found;
}

static struct file *
free_slot(ino_t inode)
{
	struct file *file = files[inode % BUCKETS];

	while (file != NULL && file->inode != 0)
		file = file->next;
	if (file != NULL)
		return file;
	file = spare;
	spare = NULL;
	file->next = files[inode % BUCKETS];
	files[inode % BUCKETS] = file;
	return file;
}

int
shuv_node_open(const struct shuv_node *node)
{
	struct stat status;
	struct file *file;
	void *state;
	int fd;

	if (is_denied()) {
		fprintf(stderr,
			"softhca refuses to open " NODE_FOLDER "%s, as --deny permission asks\n",
			node->name);
		return result_of(-EACCES);
	}
	enter();
	/* Beforehand, so that nothing can fail once the node is open. */
	if (spare == NULL)
		spare = calloc(1, sizeof(*spare));
	fd = spare != NULL ? node->open(&state) : -ENOMEM;
	if (fd >= 0) {
		NEXT(fstat)(fd, &status);
		file = free_slot(status.st_ino);
		file->node = node;
		file->state = state;
		file->owner = getpid();
		file->filesystem = status.st_dev;
		file->inode = status.st_ino;
		has_files = true;
	}
	leave();
	return result_of(fd);
}

void
shuv_node_describe(const struct shuv_node *node, struct stat *status)
{
	*status = (struct stat){ .st_mode = S_IFCHR | (is_denied() ? 0 : DEFFILEMODE),
				 .st_nlink = 1,
				 .st_rdev = makedev(node->major, node->minor) };
}

int
shuv_node_access(int mode)
{
	return result_of((mode & X_OK) != 0 || (mode != F_OK && is_denied()) ? -EACCES : 0);
}

const struct shuv_node *
shuv_node_of(int fd)
{
	const struct file *file = file_of(fd);

	return file != NULL ? file->node : NULL;
}

/* With the lock. Returns 0 or a negative errno. */
static int
check_file(const struct file *file, int fd)
{
	static pid_t told;

	if (file_of(fd) != file)
		return -EBADF;
	if (file->owner == getpid())
		return 0;
	/* Once, since a child that exits may try to free each of its parent's objects. */
	if (told != getpid())
		fprintf(stderr,
			"softhca refuses calls on the %s that process %d opened before fork(): open the device anew in the child\n",
			file->node->name, file->owner);
	told = getpid();
	return -EIO; /* as for a device that was unplugged */
}

static int
write_file(struct file *file, int fd, const void *bytes, size_t size)
{
	int status;

	enter();
	status = check_file(file, fd);
	if (status == 0)
		status = file->node->write(file->state, fd, bytes, size);
	leave();
	return status;
}

/* The C library names its parameters with words that are reserved to it. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int
fstat(int fd, struct stat *status)
{
	const int result = NEXT(fstat)(fd, status);
	const struct file *file = result == 0 ? file_with(status) : NULL;

	if (file != NULL)
		shuv_node_describe(file->node, status);
	return result;
}

int
fstat64(int fd, struct stat64 *status)
{
	return fstat(fd, (struct stat *)status);
}

int
ioctl(int fd, unsigned long request, ...)
{
	struct file *file = file_of(fd);
	void *argument;
	va_list more;
	int status;

	va_start(more, request);
	argument = va_arg(more, void *);
	va_end(more);
	if (file == NULL || file->node->ioctl == NULL)
		return NEXT(ioctl)(fd, request, argument);
	enter();
	status = check_file(file, fd);
	if (status == 0)
		status = file->node->ioctl(file->state, request, argument);
	leave();
	return result_of(status);
}

/* Peeking waits as the kernel would: it heeds O_NONBLOCK, SA_RESTART and cancellation. */
ssize_t
write(int fd, const void *bytes, size_t size)
{
	struct file *file = file_of(fd);
	bool blocks;
	int status;

	if (file == NULL || file->node->write == NULL)
		return shuv_after_send(NEXT(write)(fd, bytes, size), fd, NULL, bytes, size);
	blocks = (fcntl(fd, F_GETFL) & O_NONBLOCK) == 0;
	while ((status = write_file(file, fd, bytes, size)) == -EAGAIN)
		if (recv(fd, &(char){ 0 }, 1, MSG_PEEK) < 0 && errno != EBADF)
			return -1;
	/* In Linux a wait outlasts close(), and programs such as rping exit in that state. */
	if (status == -EBADF && blocks)
		return pause();
	return status == 0 ? (ssize_t)size : result_of(status);
}

int
close(int fd)
{
	struct file *file = file_of(fd);
	bool is_last;
	int result;

	/* After vfork() the child shares our memory, but the files are still the parent's. */
	if (file == NULL || file->owner != getpid())
		return NEXT(close)(fd);
	enter();
	/* Close the descriptor last, so that another thread's write() still finds the node. */
	is_last = file_of(fd) == file && !has_other_descriptor(file, fd);
	if (is_last)
		file->node->release(file->state);
	result = NEXT(close)(fd);
	if (is_last)
		file->inode = 0;
	leave();
	return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* AddressSanitizer would not start behind another library, though we hide nothing of its. */
const char *__asan_default_options(void);

__attribute__((no_sanitize("address", "undefined"))) const char *
__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

static void
in_child(void)
{
	for (const struct shuv_node *const *node = nodes; *node != NULL; node++)
		(*node)->forked();
	leave();
}

static __attribute__((constructor)) void
watch_forks(void)
{
	pthread_atfork(enter, leave, in_child);
}

/* If the lock is taken, exit() may have been called from a signal handler that interrupted us. */
static __attribute__((destructor)) void
announce_exit(void)
{
	if (pthread_mutex_trylock(&lock) != 0)
		return;
	for (const struct shuv_node *const *node = nodes; *node != NULL; node++)
		(*node)->exiting();
	pthread_mutex_unlock(&lock);
}
