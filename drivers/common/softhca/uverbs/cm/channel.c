/* SPDX-License-Identifier: BSD-3-Clause */

/* The events that wait for a program, and the descriptor that is readable while there are any. */

#include <stdlib.h>
#include <sys/socket.h>

#include "uverbs/cm/cm.h"

static void
enqueue(struct shcm_channel *channel, struct shcm_event *event)
{
	if (TAILQ_EMPTY(&channel->events))
		send(channel->fd, "", 1, MSG_NOSIGNAL);
	TAILQ_INSERT_TAIL(&channel->events, event, link);
}

static void
dequeue(struct shcm_channel *channel, int fd, struct shcm_event *event)
{
	TAILQ_REMOVE(&channel->events, event, link);
	if (TAILQ_EMPTY(&channel->events))
		recv(fd, &(char){ 0 }, 1, MSG_DONTWAIT);
}

/* As in Linux, a request that has not been accepted has no events of its own. */
int
shcm_post(struct shcm_id *id, struct shcm_id *request, const struct rdma_ucm_event_resp *content)
{
	struct shcm_event *event;

	if (id->channel == NULL || id->user_handle == 0 || id->has_lost_device)
		return 0;
	event = malloc(sizeof(*event));
	if (event == NULL)
		return ENOMEM;
	*event = (struct shcm_event){ .id = id, .request = request, .content = *content };
	event->content.uid = id->user_handle;
	event->content.id = shcm_handle(request != NULL ? request : id);
	id->backlog -= request != NULL;
	TAILQ_INSERT_TAIL(&id->events, event, id_link);
	enqueue(id->channel, event);
	return 0;
}

void
shcm_report(struct shcm_id *id, enum shcm_event_type type, int status)
{
	shcm_post(id, NULL, &(struct rdma_ucm_event_resp){ .event = type, .status = status });
}

int
shcm_fetch(struct shcm_channel *channel, int fd, struct rdma_ucm_event_resp *content)
{
	struct shcm_event *event = TAILQ_FIRST(&channel->events);

	if (event == NULL)
		return EAGAIN;
	dequeue(channel, fd, event);
	TAILQ_REMOVE(&event->id->events, event, id_link);
	if (event->request != NULL)
		event->request->is_unfetched = false;
	event->id->events_reported++;
	event->id->backlog += event->request != NULL;
	*content = event->content;
	free(event);
	return 0;
}

void
shcm_withdraw(struct shcm_id *id, int fd)
{
	for (struct shcm_event *event = TAILQ_FIRST(&id->events), *next; event != NULL;
	     event = next) {
		next = TAILQ_NEXT(event, id_link);
		dequeue(id->channel, fd, event);
		if (event->request != NULL)
			shcm_id_destroy(event->request);
		free(event);
	}
	TAILQ_INIT(&id->events);
}

static void
move_id(struct shcm_id *id, struct shcm_channel *to)
{
	LIST_REMOVE(id, channel_link);
	LIST_INSERT_HEAD(&to->ids, id, channel_link);
	id->channel = to;
}

void
shcm_migrate(struct shcm_id *id, int fd, struct shcm_channel *to)
{
	struct shcm_event *event;

	if (id->channel == to)
		return;
	TAILQ_FOREACH(event, &id->events, id_link) {
		dequeue(id->channel, fd, event);
		enqueue(to, event);
		if (event->request != NULL)
			move_id(event->request, to);
	}
	move_id(id, to);
}

void
shcm_channel_clear(struct shcm_channel *channel)
{
	for (struct shcm_event *event = TAILQ_FIRST(&channel->events), *next; event != NULL;
	     event = next) {
		next = TAILQ_NEXT(event, link);
		free(event);
	}
	for (struct shcm_id *id = LIST_FIRST(&channel->ids), *next; id != NULL; id = next) {
		next = LIST_NEXT(id, channel_link);
		shcm_id_destroy(id);
	}
}
