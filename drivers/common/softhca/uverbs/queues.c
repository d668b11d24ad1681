/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes, finds and frees the files from which a program reads events. Each is a pipe. */

#include "uverbs/queues.h"

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "prm/prm_eqe.h"
#include "uverbs/methods.h"
#include "uverbs/subscriptions.h"

/* Creating a queue frees closed ones, and stops looking after this many that are in use. */
#define QUEUES_CHECKED 16
/* A pipe gives a page to each packet, and by default grows to 256 pages. */
#define MOST_PACKETS 128

enum kind {
	ASYNC,
	COMPLETION,
	DEVX,
	ANSWERS,
};

struct shuv_queue {
	LIST_ENTRY(shuv_queue) link;
	LIST_ENTRY(shuv_queue) async_link;
	int program_fd;
	int fd; /* ours: both ends, never blocking */
	ino_t inode;
	enum kind kind;
	size_t event_size;
	unsigned int users;
};

static bool
is_at(const struct shuv_queue *queue, int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_ino == queue->inode;
}

static int
compare_inodes(const void *one, const void *other)
{
	const struct shuv_queue *a = one, *b = other;

	return (a->inode > b->inode) - (a->inode < b->inode);
}

static void
free_queue(struct shuv_context *context, struct shuv_queue *queue)
{
	if (queue->kind == ASYNC) {
		pthread_mutex_lock(&context->device->queue_lock);
		LIST_REMOVE(queue, async_link);
		pthread_mutex_unlock(&context->device->queue_lock);
	}
	tdelete(queue, &context->queues_by_inode, compare_inodes);
	LIST_REMOVE(queue, link);
	close(queue->fd);
	free(queue);
}

/* A program ends a queue by closing it, which we learn only by looking. */
static void
free_closed_queues(struct shuv_context *context, struct shuv_queue *queue, unsigned int most_kept)
{
	for (struct shuv_queue *next; queue != NULL && most_kept > 0; queue = next) {
		next = LIST_NEXT(queue, link);
		if (queue->users == 0 && !is_at(queue, queue->program_fd))
			free_queue(context, queue);
		else
			most_kept--;
	}
	context->next_to_check = queue;
}

void
shuv_queue_hold(struct shuv_queue *queue)
{
	queue->users++;
}

void
shuv_queue_release(struct shuv_queue *queue)
{
	queue->users--;
}

void
shuv_queues_free(struct shuv_context *context)
{
	for (struct shuv_queue *queue = LIST_FIRST(&context->queues), *next; queue != NULL;
	     queue = next) {
		next = LIST_NEXT(queue, link);
		free_queue(context, queue);
	}
}

/* Opened anew, the pipe has flags of its own, and a write to it can never raise SIGPIPE. */
static int
open_pipe(struct shuv_queue *queue)
{
	struct stat status;
	int ends[2], error;
	char path[32];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return errno;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", ends[0]);
	queue->fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	error = errno;
	close(ends[1]);
	if (queue->fd < 0) {
		close(ends[0]);
		return error;
	}
	fstat(ends[0], &status);
	queue->inode = status.st_ino;
	queue->program_fd = ends[0];
	return 0;
}

static int
open_queue(struct shuv_context *context, struct shuv_queue *queue)
{
	int error;

	if (context->next_to_check == NULL)
		context->next_to_check = LIST_FIRST(&context->queues);
	free_closed_queues(context, context->next_to_check, QUEUES_CHECKED);
	error = open_pipe(queue);
	/* If descriptors have run out, closed queues may still hold some. */
	if (error != 0) {
		free_closed_queues(context, LIST_FIRST(&context->queues), UINT_MAX);
		error = open_pipe(queue);
	}
	if (error != 0)
		return error;
	if (tsearch(queue, &context->queues_by_inode, compare_inodes) == NULL) {
		close(queue->program_fd);
		close(queue->fd);
		return ENOMEM;
	}
	LIST_INSERT_HEAD(&context->queues, queue, link);
	return 0;
}

/* Returns the program's descriptor. */
static int
new_queue(struct shuv_call *call, enum kind kind, size_t event_size)
{
	struct shuv_context *context = call->context;
	struct shuv_queue *queue = calloc(1, sizeof(*queue));

	if (shuv_good(call))
		call->error = queue == NULL ? ENOMEM : open_queue(context, queue);
	if (!shuv_good(call)) {
		free(queue);
		return -1;
	}
	queue->kind = kind;
	queue->event_size = event_size;
	if (kind == ASYNC) {
		pthread_mutex_lock(&call->device->queue_lock);
		LIST_INSERT_HEAD(&call->device->async_queues, queue, async_link);
		pthread_mutex_unlock(&call->device->queue_lock);
	}
	/* As in Linux, the first is the default for as long as the context lasts. */
	if (kind == ASYNC && context->default_async == NULL) {
		context->default_async = queue;
		queue->users++;
	}
	return queue->program_fd;
}

void
shuv_alloc_async_queue(struct shuv_call *call)
{
	shuv_handle(call, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE);
	shuv_write_handle(call, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE,
			  new_queue(call, ASYNC, sizeof(struct ib_uverbs_async_event_desc)));
}

void
shuv_create_channel(struct shuv_call *call)
{
	shuv_output(call, UVERBS_ATTR_CORE_OUT, &(size_t){ 0 });
	shuv_write_u32(call, UVERBS_ATTR_CORE_OUT,
		       new_queue(call, COMPLETION, sizeof(struct ib_uverbs_comp_event_desc)));
}

int
shuv_open_channel(struct shuv_call *call, struct shuv_queue **channel)
{
	const int fd = new_queue(call, COMPLETION, sizeof(struct ib_uverbs_comp_event_desc));

	if (fd >= 0)
		*channel = LIST_FIRST(&call->context->queues);
	return fd;
}

int
shuv_open_devx_channel(struct shuv_call *call, bool has_data)
{
	return new_queue(call, DEVX, sizeof(uint64_t) + (has_data ? PRM_EQE_SIZE : 0));
}

void
shuv_devx_create_answers(struct shuv_call *call)
{
	shuv_require_devx(call);
	shuv_handle(call, MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE);
	shuv_write_handle(call, MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE,
			  new_queue(call, ANSWERS, 0));
}

static struct shuv_queue *
queue_in(struct shuv_call *call, unsigned int id, enum kind kind)
{
	static const char *const names[] = {
		[ASYNC] = "file of asynchronous events",
		[COMPLETION] = "completion channel",
		[DEVX] = "DevX event channel",
		[ANSWERS] = "file of DevX command completions",
	};
	const int fd = (int)shuv_handle(call, id);
	struct shuv_queue *queue = NULL;
	struct stat status = { 0 };
	void *const *found;

	fstat(fd, &status);
	found = tfind(&(struct shuv_queue){ .inode = status.st_ino },
		      &call->context->queues_by_inode, compare_inodes);
	if (found != NULL && ((struct shuv_queue *)*found)->kind == kind)
		queue = *found;
	shuv_check(call, queue != NULL, EBADF, "descriptor %d: it is no %s of this context", fd,
		   names[kind]);
	return queue;
}

struct shuv_queue *
shuv_async_queue_in(struct shuv_call *call, unsigned int id)
{
	return queue_in(call, id, ASYNC);
}

struct shuv_queue *
shuv_channel_in(struct shuv_call *call, unsigned int id)
{
	return queue_in(call, id, COMPLETION);
}

struct shuv_queue *
shuv_devx_channel_in(struct shuv_call *call, unsigned int id)
{
	return queue_in(call, id, DEVX);
}

/* Up to PIPE_BUF bytes, which go in whole. False if the pipe can grow no more. */
static bool
append(const struct shuv_queue *queue, const void *events, size_t size)
{
	while (write(queue->fd, events, size) < 0)
		if (errno != EAGAIN ||
		    fcntl(queue->fd, F_SETPIPE_SZ, 2 * fcntl(queue->fd, F_GETPIPE_SZ)) < 0)
			return false;
	return true;
}

/*
 * In Linux a read gives one event, however much room it has, and so does a pipe's packet
 * (O_DIRECT). A long backlog goes on as plain bytes, so that no event is lost.
 */
void
shuv_post_devx_event(const struct shuv_queue *channel, uint64_t cookie, const void *eqe)
{
	uint8_t event[sizeof(cookie) + PRM_EQE_SIZE];
	int backlog = 0;

	memcpy(event, &cookie, sizeof(cookie));
	memcpy(event + sizeof(cookie), eqe, PRM_EQE_SIZE);
	ioctl(channel->fd, FIONREAD, &backlog);
	fcntl(channel->fd, F_SETFL,
	      O_NONBLOCK | ((size_t)backlog < MOST_PACKETS * channel->event_size ? O_DIRECT : 0));
	append(channel, event, channel->event_size);
}

void
shuv_post_answer(struct shuv_call *call, unsigned int id, const void *answer, size_t size)
{
	const struct shuv_queue *queue = queue_in(call, id, ANSWERS);

	if (!shuv_good(call))
		return;
	fcntl(queue->fd, F_SETFL, O_NONBLOCK | O_DIRECT);
	shuv_check(call, append(queue, answer, size), EAGAIN,
		   "an asynchronous query: descriptor %d is full; read its completions",
		   queue->program_fd);
}

unsigned int
shuv_queue_post(const struct shuv_queue *queue, const struct ib_uverbs_async_event_desc *event)
{
	return queue != NULL && append(queue, event, queue->event_size);
}

void
shuv_broadcast(struct shuv_device *device, unsigned int verbs_event, unsigned int port)
{
	const struct ib_uverbs_async_event_desc event = { .element = port,
							  .event_type = verbs_event };
	const struct shuv_queue *queue;

	pthread_mutex_lock(&device->queue_lock);
	LIST_FOREACH(queue, &device->async_queues, async_link)
		shuv_queue_post(queue, &event);
	pthread_mutex_unlock(&device->queue_lock);
}

unsigned int
shuv_queue_withdraw(const struct shuv_queue *queue, uint64_t user_handle)
{
	uint8_t events[PIPE_BUF];
	unsigned int count = 0;
	int left = 0;

	ioctl(queue->fd, FIONREAD, &left);
	while (left > 0) {
		const ssize_t size = read(queue->fd, events, MIN((size_t)left, sizeof(events)));
		size_t kept = 0;

		if (size <= 0)
			break;
		left -= (int)size;
		for (size_t at = 0; at + queue->event_size <= (size_t)size;
		     at += queue->event_size) {
			if (memcmp(events + at, &user_handle, sizeof(user_handle)) == 0) {
				count++;
				continue;
			}
			memmove(events + kept, events + at, queue->event_size);
			kept += queue->event_size;
		}
		append(queue, events, kept);
	}
	return count;
}
