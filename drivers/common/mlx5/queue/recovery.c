/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Which ops behind a failed WQE can be posted again. An adapter may have run some of them before it
 * reported the failure. Repeating an op is wrong if its source may have changed since: because it
 * is in place, or because a later op writes there.
 */

#include <stdlib.h>

#include <rte_bitops.h>

#include "queue/queue.h"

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

/* Gives a bit for each group that may have moved data. */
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

static bool
add_buffers(struct buffers *buffers, const struct mlx5sig_sgl *sgl, uint32_t group, bool is_written)
{
	struct buffer *grown =
		reallocarray(buffers->at, buffers->count + sgl->count + 1, sizeof(*grown));

	if (grown == NULL)
		return false;
	buffers->at = grown;
	for (const struct mlx5sig_sge *sge = sgl->at; sge < sgl->at + sgl->count; sge++)
		grown[buffers->count++] = (struct buffer){ sge->address, sge->address + sge->length,
							   group, is_written };
	return true;
}

/* An op of several groups is listed once, under the last of them that matters. */
static bool
list_buffers(struct mlx5sig_queue *queue, uint64_t overtakers, uint32_t groups,
	     struct buffers *buffers)
{
	const uint32_t failed_op = nth_group(queue, 0)->op;
	bool has_run = false;

	for (uint32_t nth = 0; nth < groups; nth++) {
		const uint32_t op = nth_group(queue, nth)->op;

		if (op == failed_op)
			continue;
		has_run |= (overtakers & RTE_BIT64(nth)) != 0;
		if (nth + 1 < groups && nth_group(queue, nth + 1)->op == op)
			continue;
		if (!queue->hooks->list_buffers(queue, queue->ops[op & queue->op_mask]) ||
		    !add_buffers(buffers, &queue->source, nth, false) ||
		    (has_run && !add_buffers(buffers, &queue->destination, nth, true)))
			return false;
		has_run = false;
	}
	return true;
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

uint32_t
mlx5sig_count_unrepeatable(struct mlx5sig_queue *queue)
{
	const uint64_t overtakers = find_overtakers(queue);
	const uint32_t groups = rte_fls_u64(overtakers);
	struct buffers buffers = { 0 };
	uint32_t count = groups;

	if (list_buffers(queue, overtakers, groups, &buffers))
		count = 1 + find_last_unsafe(&buffers, groups);
	free(buffers.at);
	return count;
}
