/* SPDX-License-Identifier: BSD-3-Clause */

/* DevX event channels, and the subscriptions that say which EQEs go to one, or to an eventfd. */

#include "uverbs/subscriptions.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <rdma/mlx5_user_ioctl_verbs.h>

#include "prm/prm_eqe.h"
#include "uverbs/events.h"
#include "uverbs/methods.h"

#define MAX_EVENTS_A_CALL 16
/* What Linux offers, as a bit for each event's number: queues' events, and a change of the port. */
#define OBJECT_EVENTS UINT64_C(0x311f00bf)
#define DEVICE_EVENTS UINT64_C(0x200)

struct shuv_subscription {
	LIST_ENTRY(shuv_subscription) link;
	const struct shuv_context *context;
	const struct shuv_object *object; /* NULL for the device */
	enum shuv_type type;
	uint32_t number;
	uint64_t events; /* a bit for each */
	uint64_t cookie;
	struct shuv_queue *channel;
	int counter; /* our descriptor of the eventfd that takes the channel's place, or -1 */
};

void
shuv_devx_create_channel(struct shuv_call *call)
{
	const uint64_t flags = shuv_number(call, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_FLAGS);

	shuv_require_devx(call);
	shuv_check(call, (flags & ~MLX5_IB_UAPI_DEVX_CR_EV_CH_FLAGS_OMIT_DATA) == 0, EINVAL,
		   "a DevX event channel with the flags 0x%" PRIx64 ": give 0 or OMIT_EV_DATA",
		   flags);
	shuv_handle(call, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_HANDLE);
	shuv_write_handle(call, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_HANDLE,
			  shuv_open_devx_channel(call, flags == 0));
}

/* The command that destroys a DevX object tells its type. */
static enum shuv_type
type_of(const struct shuv_object *object)
{
	switch (PRM_GET(prm_in, object->undo[0], opcode)) {
	case PRM_CMD_DESTROY_CQ:
		return SHUV_CQ;
	case PRM_CMD_DESTROY_QP:
		return SHUV_QP;
	case PRM_CMD_DESTROY_RMP:
	case PRM_CMD_DESTROY_XRC_SRQ:
		return SHUV_SRQ;
	default:
		return SHUV_DEVX; /* which has no events */
	}
}

static uint64_t
read_events(struct shuv_call *call, bool has_object)
{
	const uint64_t offered = has_object ? OBJECT_EVENTS : DEVICE_EVENTS;
	uint16_t list[MAX_EVENTS_A_CALL];
	uint64_t events = 0;
	size_t size = 0;

	shuv_input(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST, &size);
	if (!shuv_check(call, size > 0 && size <= sizeof(list) && size % sizeof(list[0]) == 0,
			EINVAL,
			"a list of DevX events of %zu bytes: give 1 to %u numbers of 2 bytes", size,
			MAX_EVENTS_A_CALL))
		return 0;
	SHUV_READ(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST, list);
	for (size_t i = 0; i < size / sizeof(list[0]); i++) {
		const uint64_t bit = list[i] < 64 ? UINT64_C(1) << list[i] : 0;

		shuv_check(call, (bit & offered) != 0, EINVAL,
			   "a subscription to event 0x%x: %s has no such event", list[i],
			   has_object ? "an object" : "without an object, the device");
		events |= bit;
	}
	return events;
}

static bool
is_eventfd(int fd)
{
	char path[32], target[32] = { 0 };

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       strcmp(target, "anon_inode:[eventfd]") == 0;
}

/* A descriptor of our own, as the program may close its one. -1 if it gives none. */
static int
hold_counter(struct shuv_call *call)
{
	int fd;

	if (!shuv_has(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM))
		return -1;
	fd = (int)shuv_number(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM);
	if (!shuv_check(call, is_eventfd(fd), EINVAL,
			"DevX events for descriptor %d: give an eventfd", fd))
		return -1;
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	shuv_require(call, fd >= 0, errno);
	return fd;
}

void
shuv_devx_subscribe(struct shuv_call *call)
{
	struct shuv_subscriptions *all = shuv_subscriptions_of(call->device);
	struct shuv_subscription wanted = { .context = call->context, .type = SHUV_ANY }, *made;
	struct shuv_object *object = NULL;

	shuv_require_devx(call);
	if (shuv_has(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE))
		object = shuv_object_in(call, SHUV_DEVX,
					MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE);
	wanted.events = read_events(call, object != NULL);
	wanted.cookie = shuv_number_or_zero(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE);
	wanted.channel = shuv_devx_channel_in(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_HANDLE);
	made = malloc(sizeof(*made));
	shuv_require(call, made != NULL, ENOMEM);
	wanted.counter = hold_counter(call);
	if (made == NULL || !shuv_good(call)) {
		free(made);
		return;
	}
	*made = wanted;
	if (object != NULL) {
		made->object = object;
		made->type = type_of(object);
		made->number = object->number;
		object->release = shuv_end_subscriptions;
	}
	shuv_queue_hold(made->channel);
	pthread_mutex_lock(&all->lock);
	LIST_INSERT_HEAD(&all->buckets[made->number % SHUV_SUBSCRIPTION_BUCKETS], made, link);
	pthread_mutex_unlock(&all->lock);
}

void
shuv_end_subscriptions(struct shuv_context *context, struct shuv_object *object)
{
	struct shuv_subscriptions *all = shuv_subscriptions_of(context->device);
	const size_t bucket = object != NULL ? object->number % SHUV_SUBSCRIPTION_BUCKETS : 0;
	struct shuv_subscription *one, *next;

	pthread_mutex_lock(&all->lock);
	for (one = LIST_FIRST(&all->buckets[bucket]); one != NULL; one = next) {
		next = LIST_NEXT(one, link);
		if (one->context != context || one->object != object)
			continue;
		LIST_REMOVE(one, link);
		shuv_queue_release(one->channel);
		if (one->counter >= 0)
			close(one->counter);
		free(one);
	}
	pthread_mutex_unlock(&all->lock);
}

void
shuv_notify_subscribers(struct shuv_device *device, enum shuv_type type, uint32_t number,
			const void *eqe)
{
	struct shuv_subscriptions *all = shuv_subscriptions_of(device);
	const unsigned int event = PRM_GET(prm_eqe, eqe, event);
	const struct shuv_subscription *one;

	pthread_mutex_lock(&all->lock);
	LIST_FOREACH(one, &all->buckets[number % SHUV_SUBSCRIPTION_BUCKETS], link) {
		if (one->type != type || one->number != number || (one->events >> event & 1) == 0)
			continue;
		if (one->counter >= 0)
			eventfd_write(one->counter, 1);
		else
			shuv_post_devx_event(one->channel, one->cookie, eqe);
	}
	pthread_mutex_unlock(&all->lock);
}
