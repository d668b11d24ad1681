/* SPDX-License-Identifier: BSD-3-Clause */

/* Deflate and DMA, on any compressdev. */

#include <inttypes.h>
#include <stdio.h>

#include <rte_compressdev.h>
#include <rte_errno.h>

#include "shell/workload.h"

/* Beside an eighth of the input: room for the codes of a stream that does not shrink. */
#define HEADER_ROOM 512

static enum rte_comp_algorithm
algorithm(const struct plan *plan)
{
	return plan->settings.mode == MODE_DMA ? RTE_COMP_ALGO_NULL : RTE_COMP_ALGO_DEFLATE;
}

static const struct rte_compressdev_capabilities *
capability(const struct plan *plan)
{
	return rte_compressdev_capability_get(plan->device->id, algorithm(plan));
}

static enum rte_comp_huffman
huffman(const struct plan *plan)
{
	return capability(plan)->comp_feature_flags & RTE_COMP_FF_HUFFMAN_DYNAMIC ?
		       RTE_COMP_HUFFMAN_DYNAMIC :
		       RTE_COMP_HUFFMAN_FIXED;
}

static int
plan_compress(struct plan *plan)
{
	const bool copies = algorithm(plan) == RTE_COMP_ALGO_NULL;

	if (capability(plan) == NULL)
		return REFUSE("%s lacks %s; see show device caps", plan->device->name,
			      copies ? "DMA (the null algorithm)" : "Deflate");
	if (copies) {
		snprintf(plan->summary, sizeof(plan->summary), "a plain copy");
		return 0;
	}
	plan->sealed_len += plan->plain_len / 8 + HEADER_ROOM;
	snprintf(plan->summary, sizeof(plan->summary), "Deflate, level %" PRIu64 ", %s codes",
		 plan->settings.level,
		 huffman(plan) == RTE_COMP_HUFFMAN_DYNAMIC ? "dynamic" : "fixed");
	return 0;
}

static int
check_chains(const struct plan *plan)
{
	if (capability(plan)->comp_feature_flags & RTE_COMP_FF_OOP_SGL_IN_SGL_OUT)
		return 0;
	return REFUSE("%s lacks chained mbufs (OOP_SGL_IN_SGL_OUT); " ONE_SEGMENT_ADVICE,
		      plan->device->name);
}

static int
create_xform(struct lane *lane, bool back)
{
	const struct plan *plan = lane->plan;
	const uint8_t window = capability(plan)->window_size.max;
	const struct rte_comp_xform deflate = {
		.type = RTE_COMP_COMPRESS,
		.compress.algo = algorithm(plan),
		.compress.deflate.huffman = huffman(plan),
		.compress.level = (int)plan->settings.level,
		.compress.window_size = window,
	};
	const struct rte_comp_xform inflate = {
		.type = RTE_COMP_DECOMPRESS,
		.decompress.algo = algorithm(plan),
		.decompress.window_size = window,
	};
	const int ret = rte_compressdev_private_xform_create(
		plan->device->id, back ? &inflate : &deflate, &lane->sessions[back]);

	if (ret == 0)
		return 0;
	lane->sessions[back] = NULL;
	if (ret == -ENOTSUP)
		return REFUSE("%s lacks an engine to %s with; set another mode or device",
			      plan->device->name, back ? "decompress" : "compress");
	return refuse_call("the driver refused the xform", -ret);
}

static int
open_lane(struct lane *lane, const char *pool_name)
{
	if (create_xform(lane, false) != 0 ||
	    (lane->plan->route != ROUTE_FORTH && create_xform(lane, true) != 0))
		return -1;
	lane->ops = rte_comp_op_pool_create(pool_name, lane->plan->settings.depth, 0,
					    sizeof(struct slot), SOCKET_ID_ANY);
	return lane->ops != NULL ? 0 : refuse_call("cannot allocate ops", rte_errno);
}

static void
close_xforms(struct lane *lane)
{
	for (int back = 0; back < 2; back++)
		if (lane->sessions[back] != NULL)
			rte_compressdev_private_xform_free(lane->plan->device->id,
							   lane->sessions[back]);
}

static void *
alloc_op(struct lane *lane)
{
	return rte_comp_op_alloc(lane->ops);
}

static void
fill_op(const struct lane *lane, struct slot *slot)
{
	struct rte_comp_op *op = slot->op;

	op->op_type = RTE_COMP_OP_STATELESS;
	op->private_xform = lane->sessions[slot->goes_back];
	op->flush_flag = RTE_COMP_FLUSH_FINAL;
	op->status = RTE_COMP_OP_STATUS_NOT_PROCESSED;
	op->consumed = op->produced = 0;
	op->m_src = slot->goes_back ? slot->sealed : slot->plain;
	op->m_dst = slot->goes_back ? slot->back : slot->sealed;
	op->src.length = slot->goes_back ? slot->sealed_len : lane->plan->plain_len;
}

static uint16_t
enqueue(const struct lane *lane, void **ops, uint16_t count)
{
	return rte_compressdev_enqueue_burst(lane->plan->device->id, lane->queue,
					     (struct rte_comp_op **)ops, count);
}

static uint16_t
dequeue(const struct lane *lane, void **ops, uint16_t count)
{
	return rte_compressdev_dequeue_burst(lane->plan->device->id, lane->queue,
					     (struct rte_comp_op **)ops, count);
}

static bool
is_refused(const void *op)
{
	return ((const struct rte_comp_op *)op)->status != RTE_COMP_OP_STATUS_NOT_PROCESSED;
}

static enum outcome
outcome(const struct lane *lane, struct slot *slot, struct bad_block *bad __rte_unused)
{
	const struct rte_comp_op *op = slot->op;

	switch (op->status) {
	case RTE_COMP_OP_STATUS_SUCCESS:
		if (slot->goes_back)
			return op->produced == lane->plan->plain_len ? OUTCOME_OK :
								       OUTCOME_MISMATCH;
		slot->sealed_len = op->produced;
		return OUTCOME_OK;
	case RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED:
	case RTE_COMP_OP_STATUS_OUT_OF_SPACE_RECOVERABLE:
		return OUTCOME_NO_ROOM;
	case RTE_COMP_OP_STATUS_INVALID_ARGS:
		return OUTCOME_REFUSED;
	default:
		return OUTCOME_DEVICE;
	}
}

const struct workload compress_workload = {
	.plan = plan_compress,
	.check_chains = check_chains,
	.open = open_lane,
	.close = close_xforms,
	.slot_offset = sizeof(struct rte_comp_op),
	.alloc_op = alloc_op,
	.fill_op = fill_op,
	.enqueue = enqueue,
	.dequeue = dequeue,
	.is_refused = is_refused,
	.outcome = outcome,
};
