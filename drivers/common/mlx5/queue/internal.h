/* SPDX-License-Identifier: BSD-3-Clause */

/* What queue.c and recovery.c share. All of it needs sq_lock. */

#ifndef MLX5SIG_QUEUE_INTERNAL_H
#define MLX5SIG_QUEUE_INTERNAL_H

#include "queue/queue.h"

#define QUEUE_LOG(queue, format, ...) \
	do { \
		if (may_log_error(queue)) \
			MLX5SIG_LOG(ERR, "%s: queue pair %u: " format, (queue)->device->name, \
				    (queue)->id, __VA_ARGS__); \
	} while (0)

static inline bool
may_log_error(struct mlx5sig_queue *queue)
{
	return !queue->is_self_test && mlx5sig_log_allowed(&queue->log_limit);
}

static inline bool
is_idle(const struct mlx5sig_queue *queue)
{
	return queue->group_head == queue->group_tail;
}

static inline struct mlx5sig_group *
group_at(struct mlx5sig_queue *queue, uint32_t number)
{
	return &queue->groups[number & queue->slot_mask];
}

/* queue.c: takes all CQEs, and returns whether there was any. */
bool mlx5sig_queue_poll(struct mlx5sig_queue *queue);

/* recovery.c: stops the QP, fails or requeues the ops in flight, and restarts the QP. */
__rte_cold void mlx5sig_queue_recover(struct mlx5sig_queue *queue);
/* For a queue that is down or lost. Returns 0, or fails all waiting ops and returns -EIO. */
__rte_cold int mlx5sig_queue_revive(struct mlx5sig_queue *queue);

#endif
