/* SPDX-License-Identifier: BSD-3-Clause */

/* DevX events: a program subscribes to an object's EQEs by their number, on a channel. */

#ifndef SHCA_SUBSCRIPTIONS_H
#define SHCA_SUBSCRIPTIONS_H

#include <pthread.h>

#include "uverbs/device.h"

#define SHUV_SUBSCRIPTION_BUCKETS 1024

/* By the object's number. The lock is held while an event is written, and never for a command. */
struct shuv_subscriptions {
	pthread_mutex_t lock;
	LIST_HEAD(, shuv_subscription) buckets[SHUV_SUBSCRIPTION_BUCKETS];
};

/* Passes on an EQE of the object with that type and number. SHUV_ANY and 0 stand for the device. */
void shuv_notify_subscribers(struct shuv_device *device, enum shuv_type type, uint32_t number,
			     const void *eqe);
/* Ends the context's subscriptions to the object, or with NULL those to the device. */
void shuv_end_subscriptions(struct shuv_context *context, struct shuv_object *object);

static inline bool
shuv_require_devx(struct shuv_call *call)
{
	return shuv_check(call, call->context->has_devx, EINVAL,
			  "DevX in this context: open it with MLX5DV_CONTEXT_FLAGS_DEVX");
}

#endif
