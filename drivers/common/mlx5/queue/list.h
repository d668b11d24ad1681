/* SPDX-License-Identifier: BSD-3-Clause */

/* The queues of a device, and what is done to all of them at once. */

#ifndef MLX5SIG_QUEUE_LIST_H
#define MLX5SIG_QUEUE_LIST_H

#include "queue/queue.h"

/* One lock guards the list of devices and each device's list of queues. */
void mlx5sig_lists_lock(void);
void mlx5sig_lists_unlock(void);

/* As mlx5sig_queues_stats(), for a caller that has the lock. */
struct mlx5sig_queue_stats mlx5sig_queues_stats_locked(const struct mlx5sig_device *device);

void mlx5sig_queues_add(struct mlx5sig_queue *queue);
void mlx5sig_queues_remove(struct mlx5sig_queue *queue);

/* For all queues of a device. */
struct mlx5sig_queue_stats mlx5sig_queues_stats(const struct mlx5sig_device *device);
void mlx5sig_queues_clear_stats(struct mlx5sig_device *device);
/* The ops that have finished since the last call, whatever became of the statistics. */
struct mlx5sig_tally mlx5sig_queues_take_tally(struct mlx5sig_device *device);
/* Empties the MR caches of the idle queues, so that their regions can be evicted. */
void mlx5sig_queues_clear_caches(struct mlx5sig_device *device);
/* Only while the device is being stopped, when no queue comes or goes. */
void mlx5sig_queues_drain(struct mlx5sig_device *device);

#endif
