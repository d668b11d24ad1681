/* SPDX-License-Identifier: BSD-3-Clause */

/* Deflate and DMA, on any compressdev. */

#include <inttypes.h>
#include <stdio.h>

#include <rte_compressdev.h>
#include <rte_errno.h>

#include "shell/workload.h"

/* Added to an eighth of the input, this is room for the codes of a stream that does not shrink. */
#define HEADER_ROOM 512

static enum rte_comp_algorithm
algorithm(const struct traffic_config *config)
{
	return config->settings.mode == MODE_DMA ? RTE_COMP_ALGO_NULL : RTE_COMP_ALGO_DEFLATE;
}

static const struct rte_compressdev_capabilities *
capability(const struct traffic_config *config)
{
	return rte_compressdev_capability_get(config->device->id, algorithm(config));
}

static enum rte_comp_huffman
huffman(const struct traffic_config *config)
{
	return capability(config)->comp_feature_flags & RTE_COMP_FF_HUFFMAN_DYNAMIC ?
		       RTE_COMP_HUFFMAN_DYNAMIC :
		       RTE_COMP_HUFFMAN_FIXED;
}

static int
configure_compress(struct traffic_config *config)
{
	const bool copies = algorithm(config) == RTE_COMP_ALGO_NULL;

	if (capability(config) == NULL)
		return REFUSE("%s lacks %s; see show device caps", config->device->name,
			      copies ? "DMA (the null algorithm)" : "Deflate");
	if (copies) {
		snprintf(config->summary, sizeof(config->summary), "a plain copy");
		return 0;
	}
	config->sealed_len += config->plain_len / 8 + HEADER_ROOM;
	snprintf(config->summary, sizeof(config->summary), "Deflate, level %" PRIu64 ", %s codes",
		 config->settings.level,
		 huffman(config) == RTE_COMP_HUFFMAN_DYNAMIC ? "dynamic" : "fixed");
	return 0;
}

static int
check_chains(const struct traffic_config *config)
{
	if (capability(config)->comp_feature_flags & RTE_COMP_FF_OOP_SGL_IN_SGL_OUT)
		return 0;
	return REFUSE("%s lacks chained mbufs (OOP_SGL_IN_SGL_OUT); " ONE_SEGMENT_ADVICE,
		      config->device->name);
}

static int
create_xform(struct queue_pair *qp, bool back)
{
	const struct traffic_config *config = qp->config;
	const uint8_t window = capability(config)->window_size.max;
	const struct rte_comp_xform deflate = {
		.type = RTE_COMP_COMPRESS,
		.compress.algo = algorithm(config),
		.compress.deflate.huffman = huffman(config),
		.compress.level = (int)config->settings.level,
		.compress.window_size = window,
	};
	const struct rte_comp_xform inflate = {
		.type = RTE_COMP_DECOMPRESS,
		.decompress.algo = algorithm(config),
		.decompress.window_size = window,
	};
	const int ret = rte_compressdev_private_xform_create(
		config->device->id, back ? &inflate : &deflate, &qp->sessions[back]);

	if (ret == 0)
		return 0;
	qp->sessions[back] = NULL;
	if (ret == -ENOTSUP)
		return REFUSE("%s lacks an engine to %s with; set another mode or device",
			      config->device->name, back ? "decompress" : "compress");
	return refuse_call("the driver refused the xform", -ret);
}

static int
open_queue_pair(struct queue_pair *qp, const char *pool_name)
{
	if (create_xform(qp, false) != 0 ||
	    (qp->config->route != ROUTE_FORTH && create_xform(qp, true) != 0))
		return -1;
	qp->ops = rte_comp_op_pool_create(pool_name, qp->config->settings.depth, 0,
					  sizeof(struct slot), SOCKET_ID_ANY);
	return qp->ops != NULL ? 0 : refuse_call("cannot allocate ops", rte_errno);
}

static void
close_xforms(struct queue_pair *qp)
{
	for (int back = 0; back < 2; back++)
		if (qp->sessions[back] != NULL)
			rte_compressdev_private_xform_free(qp->config->device->id,
							   qp->sessions[back]);
}

static void *
alloc_op(struct queue_pair *qp)
{
	return rte_comp_op_alloc(qp->ops);
}

static void
fill_op(const struct queue_pair *qp, struct slot *slot)
{
	struct rte_comp_op *op = slot->op;

	op->op_type = RTE_COMP_OP_STATELESS;
	op->private_xform = qp->sessions[slot->goes_back];
	op->flush_flag = RTE_COMP_FLUSH_FINAL;
	op->status = RTE_COMP_OP_STATUS_NOT_PROCESSED;
	op->consumed = op->produced = 0;
	op->m_src = slot->goes_back ? slot->sealed : slot->plain;
	op->m_dst = slot->goes_back ? slot->back : slot->sealed;
	op->src.length = slot->goes_back ? slot->sealed_len : qp->config->plain_len;
}

static uint16_t
enqueue(const struct queue_pair *qp, void **ops, uint16_t count)
{
	return rte_compressdev_enqueue_burst(qp->config->device->id, qp->queue,
					     (struct rte_comp_op **)ops, count);
}

static uint16_t
dequeue(const struct queue_pair *qp, void **ops, uint16_t count)
{
	return rte_compressdev_dequeue_burst(qp->config->device->id, qp->queue,
					     (struct rte_comp_op **)ops, count);
}

static bool
is_refused(const void *op)
{
	return ((const struct rte_comp_op *)op)->status != RTE_COMP_OP_STATUS_NOT_PROCESSED;
}

static enum outcome
outcome(const struct queue_pair *qp, struct slot *slot, struct bad_block *bad __rte_unused)
{
	const struct rte_comp_op *op = slot->op;

	switch (op->status) {
	case RTE_COMP_OP_STATUS_SUCCESS:
		if (slot->goes_back)
			return op->produced == qp->config->plain_len ? OUTCOME_OK :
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
	.configure = configure_compress,
	.check_chains = check_chains,
	.open = open_queue_pair,
	.close = close_xforms,
	.slot_offset = sizeof(struct rte_comp_op),
	.alloc_op = alloc_op,
	.fill_op = fill_op,
	.enqueue = enqueue,
	.dequeue = dequeue,
	.is_refused = is_refused,
	.outcome = outcome,
};
