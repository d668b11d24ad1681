/* SPDX-License-Identifier: BSD-3-Clause */

/* Routes each of the adapter's EQEs to the queues of the object that it names. */

#include "uverbs/events.h"

#include <stdlib.h>

#include <infiniband/verbs.h>

#include "prm/prm_eqe.h"
#include "uverbs/subscriptions.h"

#define BUCKETS 65536

/* The sources by number, under the device's queue_lock. */
struct shuv_routes {
	LIST_HEAD(, shuv_source) buckets[BUCKETS];
	struct shuv_subscriptions subscriptions;
};

static const struct meaning {
	enum prm_event event;
	enum shuv_type type;
	enum ibv_event_type verbs_event;
} meanings[] = {
	{ PRM_EVENT_ESTABLISHED, SHUV_QP, IBV_EVENT_COMM_EST },
	{ PRM_EVENT_SQ_DRAINED, SHUV_QP, IBV_EVENT_SQ_DRAINED },
	{ PRM_EVENT_QP_FATAL, SHUV_QP, IBV_EVENT_QP_FATAL },
	{ PRM_EVENT_INVALID_REQUEST, SHUV_QP, IBV_EVENT_QP_REQ_ERR },
	{ PRM_EVENT_ACCESS_ERROR, SHUV_QP, IBV_EVENT_QP_ACCESS_ERR },
	{ PRM_EVENT_LAST_WQE, SHUV_QP, IBV_EVENT_QP_LAST_WQE_REACHED },
	{ PRM_EVENT_SRQ_LIMIT, SHUV_SRQ, IBV_EVENT_SRQ_LIMIT_REACHED },
	{ PRM_EVENT_CQ_ERROR, SHUV_CQ, IBV_EVENT_CQ_ERR },
	{ PRM_EVENT_COMPLETION, SHUV_CQ },
};

static void
leave_queue(struct shuv_queue *queue, uint64_t user_handle, uint32_t *posted)
{
	if (queue == NULL)
		return;
	if (*posted > 0)
		*posted -= shuv_queue_withdraw(queue, user_handle);
	shuv_queue_release(queue);
}

static void
unsubscribe(struct shuv_context *context, struct shuv_object *object)
{
	struct shuv_device *device = context->device;
	struct shuv_source *source = (struct shuv_source *)object;

	pthread_mutex_lock(&device->queue_lock);
	LIST_REMOVE(source, link);
	leave_queue(source->async, source->user_handle, &source->async_events);
	leave_queue(source->channel, source->user_handle, &source->completion_events);
	pthread_mutex_unlock(&device->queue_lock);
	object->release = NULL;
}

void
shuv_subscribe(struct shuv_call *call)
{
	struct shuv_device *device = call->device;
	struct shuv_source *source = (struct shuv_source *)call->created;

	if (!shuv_good(call))
		return;
	if (source->async != NULL)
		shuv_queue_hold(source->async);
	if (source->channel != NULL)
		shuv_queue_hold(source->channel);
	source->object.release = unsubscribe;
	pthread_mutex_lock(&device->queue_lock);
	LIST_INSERT_HEAD(&device->routes->buckets[source->object.number % BUCKETS], source, link);
	pthread_mutex_unlock(&device->queue_lock);
}

/* The library waits until the program has acknowledged as many events as we report. */
void
shuv_destroy_source(struct shuv_call *call, enum shuv_type type, unsigned int id)
{
	struct shuv_source *source = shuv_object_in(call, type, id);

	if (source == NULL)
		return;
	call->error = shuv_object_undo(call->context, &source->object);
	if (!shuv_good(call))
		return;
	unsubscribe(call->context, &source->object);
	if (type == SHUV_CQ)
		SHUV_WRITE(call, id + 1, struct ib_uverbs_destroy_cq_resp,
			   .comp_events_reported = source->completion_events,
			   .async_events_reported = source->async_events);
	else
		shuv_write_u32(call, id + 1, source->async_events);
	shuv_object_destroy(call->context, &source->object);
}

void
shuv_routes_start(struct shuv_call *call)
{
	struct shuv_routes *routes = calloc(1, sizeof(*routes));

	shuv_require(call, routes != NULL, ENOMEM);
	if (routes != NULL)
		pthread_mutex_init(&routes->subscriptions.lock, NULL);
	pthread_mutex_init(&call->device->queue_lock, NULL);
	call->device->routes = routes;
}

struct shuv_subscriptions *
shuv_subscriptions_of(const struct shuv_device *device)
{
	return &device->routes->subscriptions;
}

static void
deliver(struct shuv_device *device, const struct meaning *meaning, uint32_t number)
{
	struct shuv_source *source;

	pthread_mutex_lock(&device->queue_lock);
	LIST_FOREACH(source, &device->routes->buckets[number % BUCKETS], link) {
		const struct ib_uverbs_async_event_desc event = { .element = source->user_handle,
								  .event_type =
									  meaning->verbs_event };

		if (source->object.type != meaning->type || source->object.number != number ||
		    (meaning->event == PRM_EVENT_SQ_DRAINED && source->drains_quietly))
			continue;
		if (meaning->event == PRM_EVENT_COMPLETION)
			source->completion_events += shuv_queue_post(source->channel, &event);
		else
			source->async_events += shuv_queue_post(source->async, &event);
	}
	pthread_mutex_unlock(&device->queue_lock);
}

void
shuv_route_event(void *device, const void *eqe)
{
	const unsigned int event = PRM_GET(prm_eqe, eqe, event);
	const uint32_t number = event == PRM_EVENT_CQ_ERROR ? PRM_GET(prm_cq_error_eqe, eqe, cqn) :
							      PRM_GET(prm_eqe, eqe, number);

	if (event == PRM_EVENT_PORT_CHANGE || event == PRM_EVENT_INTERNAL_ERROR)
		shuv_note_device_event(device, eqe);
	if (event == PRM_EVENT_PORT_CHANGE)
		shuv_notify_subscribers(device, SHUV_ANY, 0, eqe);
	for (size_t i = 0; i < ARRAY_DIM(meanings); i++) {
		if (meanings[i].event != event)
			continue;
		deliver(device, &meanings[i], number);
		shuv_notify_subscribers(device, meanings[i].type, number, eqe);
	}
}
