/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Recovery from an error CQE or a timeout: stop the QP, fail or requeue the ops in flight, and
 * restart the QP. See mlx5sig_queue_recover(). A QP with a peer repeats nothing and stays down.
 *
 * Most of the file works out which ops behind a failed WQE can be posted again. The adapter may
 * have run some of them before it reported the failure. Repeating an op is wrong if its source may
 * have changed since: because it is in place, or because a later op writes there.
 */

#include <stdlib.h>

#include <rte_bitops.h>

#include "queue/internal.h"

#define START_ATTEMPTS 3

struct buffer {
	uint64_t start;
	uint64_t end;
	uint32_t group; /* counted from the oldest in flight */
	bool is_written;
};

struct buffers {
	struct buffer *at;
	size_t count;
};

static const struct mlx5sig_group *
nth_group(const struct mlx5sig_queue *queue, uint32_t nth)
{
	return &queue->groups[(queue->group_head + nth) & queue->slot_mask];
}

static struct prm_ctrl
ctrl_at(const struct mlx5sig_sq *sq, uint32_t position)
{
	return prm_ctrl_load(sq->ring + (position * PRM_WQEBB_SIZE & sq->offset_mask));
}

/* Returns a bit for each group whose transfer may have overtaken the failed WQE. */
static uint64_t
find_overtakers(const struct mlx5sig_queue *queue)
{
	const struct mlx5sig_sq *sq = &queue->hw.sq;
	uint32_t position = queue->wqe_tail + (uint16_t)(queue->failed_wqe - queue->wqe_tail);
	const struct prm_ctrl failed = ctrl_at(sq, position);
	struct prm_ctrl ctrl = failed;
	uint64_t overtakers = 0;
	uint32_t nth = 0;

	while ((int32_t)(sq->head - (position += RTE_MAX(prm_wqebbs(ctrl.ds_count), 1u))) > 0) {
		ctrl = ctrl_at(sq, position);
		if (prm_fence_awaits(ctrl.fence, failed.opcode))
			break;
		while ((int32_t)(nth_group(queue, nth)->wqe_end - position) <= 0)
			nth++;
		if (prm_may_overtake(ctrl.opcode, failed.opcode))
			overtakers |= RTE_BIT64(nth);
	}
	return overtakers;
}

static int
add_buffers(struct buffers *buffers, const struct mlx5sig_sgl *sgl, uint32_t group, bool is_written)
{
	struct buffer *grown =
		reallocarray(buffers->at, buffers->count + sgl->count + 1, sizeof(*grown));

	if (grown == NULL)
		return -ENOMEM;
	buffers->at = grown;
	for (const struct mlx5sig_sge *sge = sgl->sges; sge < sgl->sges + sgl->count; sge++)
		grown[buffers->count++] = (struct buffer){ sge->address, sge->address + sge->length,
							   group, is_written };
	return 0;
}

/*
 * Lists what the ops in the first groups read, and what those that may have run wrote. An op of
 * several groups is listed once, under the last of them.
 */
static int
list_buffers(struct mlx5sig_queue *queue, uint64_t overtakers, uint32_t groups,
	     struct buffers *buffers)
{
	const uint32_t failed_op = nth_group(queue, 0)->op;
	bool has_run = false;

	for (uint32_t nth = 0; nth < groups; nth++) {
		const uint32_t op = nth_group(queue, nth)->op;
		int ret;

		if (op == failed_op)
			continue;
		has_run |= (overtakers & RTE_BIT64(nth)) != 0;
		if (nth + 1 < groups && nth_group(queue, nth + 1)->op == op)
			continue;
		ret = queue->hooks->list_buffers(queue, queue->ops[op & queue->op_mask]);
		if (ret == 0)
			ret = add_buffers(buffers, &queue->source, nth, false);
		if (ret == 0 && has_run)
			ret = add_buffers(buffers, &queue->destination, nth, true);
		if (ret != 0)
			return ret;
		has_run = false;
	}
	return 0;
}

static int
compare_starts(const void *one, const void *other)
{
	const struct buffer *a = one, *b = other;

	return (a->start > b->start) - (a->start < b->start);
}

/* The last group that reads what it, or a later one, may have written; or 0. */
static uint32_t
find_last_unsafe(const struct buffers *buffers, uint32_t groups)
{
	uint64_t read_ends[MLX5SIG_MAX_SLOTS] = { 0 }, written_ends[MLX5SIG_MAX_SLOTS] = { 0 };
	uint32_t last = 0;

	if (buffers->count == 0)
		return 0;
	qsort(buffers->at, buffers->count, sizeof(*buffers->at), compare_starts);
	for (const struct buffer *buffer = buffers->at; buffer < buffers->at + buffers->count;
	     buffer++) {
		uint64_t *ends = buffer->is_written ? written_ends : read_ends;

		for (uint32_t other = 0; other < groups; other++) {
			if (buffer->is_written && other <= buffer->group &&
			    read_ends[other] > buffer->start)
				last = RTE_MAX(last, other);
			if (!buffer->is_written && other >= buffer->group &&
			    written_ends[other] > buffer->start)
				last = RTE_MAX(last, buffer->group);
		}
		ends[buffer->group] = RTE_MAX(ends[buffer->group], buffer->end);
	}
	return last;
}

/* How many groups, from the failed one on, cannot be posted again. */
static uint32_t
count_unrepeatable(struct mlx5sig_queue *queue)
{
	const uint64_t overtakers = find_overtakers(queue);
	const uint32_t groups = rte_fls_u64(overtakers);
	struct buffers buffers = { 0 };
	uint32_t count = groups;

	if (list_buffers(queue, overtakers, groups, &buffers) == 0)
		count = 1 + find_last_unsafe(&buffers, groups);
	free(buffers.at);
	return count;
}

/*
 * Ends the groups in flight, once the QP has stopped. Ops behind a failed WQE are posted again
 * where that is safe. After a flush or a timeout any of them may have run, and they all fail.
 */
static void
requeue_or_fail(struct mlx5sig_queue *queue)
{
	const bool has_failed_wqe = queue->health == MLX5SIG_WQE_ERROR;
	uint32_t end, failed_op;

	if (is_idle(queue))
		return;
	end = has_failed_wqe ? queue->group_head + count_unrepeatable(queue) : queue->group_tail;
	failed_op = group_at(queue, queue->group_head)->op;
	for (uint32_t group = queue->group_head; group != end; group++)
		if (!has_failed_wqe || group_at(queue, group)->op != failed_op)
			queue->statuses[group_at(queue, group)->op & queue->op_mask] =
				MLX5SIG_FAILED;
	if (has_failed_wqe && group_at(queue, end - 1)->op != failed_op)
		QUEUE_LOG(queue,
			  "%u ops behind it fail too: they may have run, and changed a source",
			  group_at(queue, end - 1)->op - failed_op);
	queue->op_posted = group_at(queue, end - 1)->op + 1;
	queue->op_begun = queue->needs_eviction = false;
	queue->group_head = queue->group_tail;
}

static __rte_cold int
restart(struct mlx5sig_queue *queue)
{
	int ret = -EIO;

	for (int i = 0; i < START_ATTEMPTS && ret != 0; i++) {
		ret = mlx5sig_hw_qp_start(&queue->hw);
		if (ret == 0 && queue->hooks->restarted != NULL) {
			ret = queue->hooks->restarted(queue);
			if (ret != 0)
				mlx5sig_hw_qp_halt(&queue->hw, PRM_CMD_2RST_QP);
		}
	}
	queue->health = ret == 0 ? MLX5SIG_RUNNING : MLX5SIG_DOWN;
	if (ret == 0)
		__atomic_store_n(&queue->device->is_dead, false, __ATOMIC_RELAXED);
	queue->wqe_tail = queue->hw.sq.head;
	queue->last_empty_poll = 0;
	if (ret != 0 && queue->hooks->stopped != NULL)
		queue->hooks->stopped(queue, true);
	return ret;
}

static void
fail_waiting_ops(struct mlx5sig_queue *queue)
{
	for (; queue->op_posted != queue->op_tail; queue->op_posted++)
		queue->statuses[queue->op_posted & queue->op_mask] = MLX5SIG_FAILED;
	queue->op_begun = queue->needs_eviction = false;
}

/* It polls after each step: a missed signature error would leave its mkey's next UMR wrong. */
static void
stop(struct mlx5sig_queue *queue)
{
	const bool has_peer = mlx5sig_queue_has_peer(queue);
	bool repeats = !has_peer; /* nobody knows what a peer has done */

	mlx5sig_hw_qp_halt(&queue->hw, PRM_CMD_2ERR_QP);
	mlx5sig_queue_poll(queue);
	mlx5sig_hw_qp_halt(&queue->hw, PRM_CMD_2RST_QP);
	mlx5sig_queue_poll(queue);
	if (queue->hooks->stopped != NULL && queue->hooks->stopped(queue, has_peer))
		repeats = false;
	if (!repeats)
		queue->health = MLX5SIG_FLUSHED;
	requeue_or_fail(queue);
}

void
mlx5sig_queue_recover(struct mlx5sig_queue *queue)
{
	queue->stats.recoveries++;
	stop(queue);
	if (mlx5sig_queue_has_peer(queue))
		queue->health = MLX5SIG_LOST;
	else
		restart(queue);
}

void
mlx5sig_queue_reset(struct mlx5sig_queue *queue)
{
	mlx5sig_queue_recover(queue);
}

int
mlx5sig_queue_set_peer(struct mlx5sig_queue *queue, const struct mlx5sig_peer *peer)
{
	struct mlx5sig_qp_spec *spec = &queue->hw.qp_spec;
	int ret;

	/* The flushes that follow are no errors. */
	queue->health = MLX5SIG_FLUSHED;
	stop(queue);
	fail_waiting_ops(queue);
	spec->has_peer = peer != NULL;
	if (peer != NULL)
		spec->peer = *peer;
	ret = restart(queue);
	/* A local QP is tried again with the next op. */
	if (ret != 0)
		spec->has_peer = false;
	return ret;
}

int
mlx5sig_queue_revive(struct mlx5sig_queue *queue)
{
	if (queue->health == MLX5SIG_DOWN && restart(queue) == 0)
		return 0;
	QUEUE_LOG(queue, "%s; failing %u ops",
		  queue->health == MLX5SIG_LOST ? "the peer is lost, so connect again" :
						  "the adapter does not restart the QP",
		  queue->op_tail - queue->op_posted);
	fail_waiting_ops(queue);
	return -EIO;
}
