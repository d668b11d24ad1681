/* SPDX-License-Identifier: BSD-3-Clause */

/* Routes the adapter's events to the files that the program reads. Each file is a pipe. */

#ifndef SHCA_EVENTS_H
#define SHCA_EVENTS_H

#include "uverbs/device.h"

/* The first member of an object that has events. */
struct shuv_source {
	struct shuv_object object;
	LIST_ENTRY(shuv_source) link; /* under the same number */
	uint64_t user_handle;
	struct shuv_queue *async;
	struct shuv_queue *channel;
	uint32_t async_events;
	uint32_t completion_events;
	_Atomic bool drains_quietly; /* a QP in SQD without en_sqd_async_notify */
};

/* The program's file of asynchronous events or completion channel. NULL on failure. */
struct shuv_queue *shuv_async_queue_in(struct shuv_call *call, unsigned int id);
struct shuv_queue *shuv_channel_in(struct shuv_call *call, unsigned int id);
/* Gives the call's object, a CQ, a completion channel of its own. Returns the descriptor, or -1. */
int shuv_open_channel(struct shuv_call *call);
void shuv_queues_free(struct shuv_context *context);

/* DevX event channels. An event is a cookie, and the EQE if the channel has data. */
int shuv_open_devx_channel(struct shuv_call *call, bool has_data);
struct shuv_queue *shuv_devx_channel_in(struct shuv_call *call, unsigned int id);
void shuv_post_devx_event(const struct shuv_queue *channel, uint64_t cookie, const void *eqe);
/* Adds up to PIPE_BUF bytes, which one read gives, to the file of command completions. */
void shuv_post_answer(struct shuv_call *call, unsigned int id, const void *answer, size_t size);
/* A queue that is held outlasts the program's descriptor. */
void shuv_queue_hold(struct shuv_queue *queue);
void shuv_queue_release(struct shuv_queue *queue);

/* Starts to route the events of call->created, a source, to its queues. */
void shuv_subscribe(struct shuv_call *call);
/* Destroys the source in attribute id. Attribute id + 1 gets the counts of events read. */
void shuv_destroy_source(struct shuv_call *call, enum shuv_type type, unsigned int id);

void shuv_routes_start(struct shuv_call *call);
struct shuv_subscriptions *shuv_subscriptions_of(const struct shuv_device *device);
/* Gives an event of the port or the device to every file of asynchronous events. */
void shuv_broadcast(struct shuv_device *device, unsigned int verbs_event, unsigned int port);
/* The adapter's event callback. */
void shuv_route_event(void *device, const void *eqe);

#endif
