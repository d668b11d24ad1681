/* SPDX-License-Identifier: BSD-3-Clause */

/* The files from which a program reads events. */

#ifndef SHCA_QUEUES_H
#define SHCA_QUEUES_H

#include "uverbs/device.h"

/* The program's file of asynchronous events or completion channel. NULL on failure. */
struct shuv_queue *shuv_async_queue_in(struct shuv_call *call, unsigned int id);
struct shuv_queue *shuv_channel_in(struct shuv_call *call, unsigned int id);
/* Opens a completion channel for the kernel's own use. Returns the descriptor, or -1. */
int shuv_open_channel(struct shuv_call *call, struct shuv_queue **channel);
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

/* Gives an event of the port or the device to every file of asynchronous events. */
void shuv_broadcast(struct shuv_device *device, unsigned int verbs_event, unsigned int port);

/* These two need the device's queue_lock. Each returns a count of events. */
/* Both kinds of verbs event start with the handle. The queue may be NULL. */
unsigned int shuv_queue_post(const struct shuv_queue *queue,
			     const struct ib_uverbs_async_event_desc *event);
/* Takes back the events with that handle that the program has not read. */
unsigned int shuv_queue_withdraw(const struct shuv_queue *queue, uint64_t user_handle);

#endif
