/* SPDX-License-Identifier: BSD-3-Clause */

#include "events.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "methods.h"

static bool
program_has(const struct shuv_queue *queue)
{
	struct stat status;

	return fstat(queue->program_fd, &status) == 0 && status.st_ino == queue->inode;
}

static void
free_queue(struct shuv_queue *queue)
{
	LIST_REMOVE(queue, link);
	close(queue->fd);
	free(queue);
}

/* A program ends a queue by closing it, which we learn only by looking. */
static void
free_closed_queues(struct shuv_context *context)
{
	for (struct shuv_queue *queue = LIST_FIRST(&context->queues), *next; queue != NULL;
	     queue = next) {
		next = LIST_NEXT(queue, link);
		if (queue->users == 0 && !program_has(queue))
			free_queue(queue);
	}
}

void
shuv_queues_free(struct shuv_context *context)
{
	for (struct shuv_queue *queue = LIST_FIRST(&context->queues), *next; queue != NULL;
	     queue = next) {
		next = LIST_NEXT(queue, link);
		free_queue(queue);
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

/* Returns the program's descriptor. */
static int
new_queue(struct shuv_call *call, size_t event_size)
{
	struct shuv_queue *queue = calloc(1, sizeof(*queue));

	free_closed_queues(call->context);
	if (shuv_good(call))
		call->error = queue == NULL ? ENOMEM : open_pipe(queue);
	if (!shuv_good(call)) {
		free(queue);
		return -1;
	}
	queue->event_size = event_size;
	LIST_INSERT_HEAD(&call->context->queues, queue, link);
	return queue->program_fd;
}

void
shuv_alloc_async_queue(struct shuv_call *call)
{
	shuv_require(call, shuv_has(call, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE), EINVAL);
	shuv_write_handle(call, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE,
			  new_queue(call, sizeof(struct ib_uverbs_async_event_desc)));
}
