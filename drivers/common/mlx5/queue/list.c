/* SPDX-License-Identifier: BSD-3-Clause */

/* The queues of a device, and what is done to all of them at once. */

#include "queue/list.h"

static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;

void
mlx5sig_lists_lock(void)
{
	pthread_mutex_lock(&lists_lock);
}

void
mlx5sig_lists_unlock(void)
{
	pthread_mutex_unlock(&lists_lock);
}

void
mlx5sig_queues_add(struct mlx5sig_queue *queue)
{
	mlx5sig_lists_lock();
	LIST_INSERT_HEAD(&queue->device->queues, queue, link);
	mlx5sig_lists_unlock();
}

static struct mlx5sig_tally
dequeued_by(const struct mlx5sig_queue *queue)
{
	return (struct mlx5sig_tally){ queue->stats.dequeued, queue->stats.refused,
				       queue->stats.failed };
}

/* With a sign of -1 it takes them away. */
static void
add_counts(struct mlx5sig_tally *tally, struct mlx5sig_tally counts, int64_t sign)
{
	tally->ops += sign * counts.ops;
	tally->refused += sign * counts.refused;
	tally->failed += sign * counts.failed;
}

/* Its finished ops, dequeued or not. */
static struct mlx5sig_tally
finished_by(const struct mlx5sig_queue *queue)
{
	const uint32_t done = __atomic_load_n(&queue->op_done, __ATOMIC_ACQUIRE);
	struct mlx5sig_tally own = dequeued_by(queue);

	for (uint32_t op = queue->op_head; (int32_t)(done - op) > 0; op++) {
		const enum mlx5sig_status status = queue->statuses[op & queue->op_mask];

		own.ops++;
		if (mlx5sig_is_refusal(status))
			own.refused++;
		else if (status != MLX5SIG_SUCCEEDED)
			own.failed++;
	}
	return own;
}

struct mlx5sig_tally
mlx5sig_queues_take_tally(struct mlx5sig_device *device)
{
	const struct mlx5sig_queue *queue;
	struct mlx5sig_tally sum;

	mlx5sig_lists_lock();
	sum = device->tally;
	device->tally = (struct mlx5sig_tally){ 0 };
	LIST_FOREACH(queue, &device->queues, link) {
		const struct mlx5sig_tally own = finished_by(queue);

		add_counts(&sum, own, 1);
		add_counts(&device->tally, own, -1);
	}
	mlx5sig_lists_unlock();
	return sum;
}

void
mlx5sig_queues_remove(struct mlx5sig_queue *queue)
{
	mlx5sig_lists_lock();
	add_counts(&queue->device->tally, finished_by(queue), 1);
	LIST_REMOVE(queue, link);
	mlx5sig_lists_unlock();
}

struct mlx5sig_queue_stats
mlx5sig_queues_stats_locked(const struct mlx5sig_device *device)
{
	struct mlx5sig_queue_stats sum = { 0 };
	const struct mlx5sig_queue *queue;

	LIST_FOREACH(queue, &device->queues, link) {
		sum.enqueued += queue->stats.enqueued;
		sum.dequeued += queue->stats.dequeued;
		sum.refused += queue->stats.refused;
		sum.failed += queue->stats.failed;
		sum.doorbells += queue->stats.doorbells;
		sum.groups += queue->stats.groups;
		sum.signature_errors += queue->stats.signature_errors;
		sum.recoveries += queue->stats.recoveries;
		sum.timeouts += queue->stats.timeouts;
	}
	return sum;
}

struct mlx5sig_queue_stats
mlx5sig_queues_stats(const struct mlx5sig_device *device)
{
	struct mlx5sig_queue_stats sum;

	mlx5sig_lists_lock();
	sum = mlx5sig_queues_stats_locked(device);
	mlx5sig_lists_unlock();
	return sum;
}

void
mlx5sig_queues_clear_stats(struct mlx5sig_device *device)
{
	struct mlx5sig_queue *queue;

	mlx5sig_lists_lock();
	LIST_FOREACH(queue, &device->queues, link) {
		add_counts(&device->tally, dequeued_by(queue), 1);
		queue->stats = (struct mlx5sig_queue_stats){ 0 };
	}
	mlx5sig_lists_unlock();
}

void
mlx5sig_queues_drain(struct mlx5sig_device *device)
{
	struct mlx5sig_queue *queue;

	if (device->is_inherited)
		return;
	LIST_FOREACH(queue, &device->queues, link)
		mlx5sig_queue_drain(queue);
}

void
mlx5sig_queues_clear_caches(struct mlx5sig_device *device)
{
	struct mlx5sig_queue *queue;

	mlx5sig_lists_lock();
	LIST_FOREACH(queue, &device->queues, link)
		mlx5sig_queue_try_clear_cache(queue);
	mlx5sig_lists_unlock();
}
