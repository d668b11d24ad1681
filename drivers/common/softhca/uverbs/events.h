/* SPDX-License-Identifier: BSD-3-Clause */

/* Routes the adapter's events to the files that the program reads. */

#ifndef SHCA_EVENTS_H
#define SHCA_EVENTS_H

#include "uverbs/queues.h"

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

/* Starts to route the events of call->created, a source, to its queues. */
void shuv_subscribe(struct shuv_call *call);
/* Destroys the source in attribute id. Attribute id + 1 gets the counts of events read. */
void shuv_destroy_source(struct shuv_call *call, enum shuv_type type, unsigned int id);

void shuv_routes_start(struct shuv_call *call);
struct shuv_subscriptions *shuv_subscriptions_of(const struct shuv_device *device);
/* The adapter's event callback. */
void shuv_route_event(void *device, const void *eqe);

#endif
