/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds compress ops from tasks, shares them among the workers, and reads their results. */

#include "dev/codec.h"

#include <errno.h>
#include <sched.h>

#include <rte_compressdev.h>
#include <rte_errno.h>

#include "cli/report.h"
#include "dev/buffer.h"
#include "dev/eal.h"

#define LOG_WINDOW 15

/* The ops of one codec_run(). */
struct burst {
	struct codec *codec;
	unsigned int count;
	atomic_uint taken;
};

static int
create_xform(struct codec *codec)
{
	const struct rte_comp_xform deflate = {
		.type = RTE_COMP_COMPRESS,
		.compress.algo = RTE_COMP_ALGO_DEFLATE,
		.compress.deflate.huffman = RTE_COMP_HUFFMAN_DYNAMIC,
		.compress.level = (int)codec->level,
		.compress.window_size = LOG_WINDOW,
		.compress.chksum = RTE_COMP_CHECKSUM_CRC32,
	};
	const struct rte_comp_xform inflate = {
		.type = RTE_COMP_DECOMPRESS,
		.decompress.algo = RTE_COMP_ALGO_DEFLATE,
		.decompress.window_size = LOG_WINDOW,
		.decompress.chksum = RTE_COMP_CHECKSUM_CRC32,
	};
	const bool inflates = codec->level == CODEC_INFLATE;
	const int ret = rte_compressdev_private_xform_create(
		codec->dev_id, inflates ? &inflate : &deflate, &codec->xform);

	if (ret == 0)
		return 0;
	codec->xform = NULL;
	if (ret == -ENOTSUP)
		return FAIL(
			"this adapter has no engine to %s with; model=soft and model=bf2 have one",
			inflates ? "decompress" : "compress");
	return eal_fail("the driver refused the xform", -ret);
}

int
codec_open(struct codec *codec, const struct device *device, unsigned int level, size_t run_bytes)
{
	/* Each chain may end in a segment that is not full. */
	const unsigned int segments = chain_segments(run_bytes) + 2 * BURST;

	*codec = (struct codec){ .dev_id = device->compress_id, .level = level };
	if (create_xform(codec) != 0)
		return -1;
	codec->op_pool = rte_comp_op_pool_create("testsig_comp_ops", BURST, 0, 0, SOCKET_ID_ANY);
	codec->mbuf_pool =
		rte_pktmbuf_pool_create("testsig_comp_mbufs", segments, 0, 0, 0, SOCKET_ID_ANY);
	if (codec->op_pool == NULL || codec->mbuf_pool == NULL ||
	    rte_comp_op_bulk_alloc(codec->op_pool, codec->ops, BURST) == 0)
		return eal_fail("cannot allocate ops", rte_errno);
	workers_start(&codec->workers, device->queues);
	return 0;
}

void
codec_close(struct codec *codec)
{
	workers_stop(&codec->workers);
	if (codec->xform != NULL) {
		const int ret = rte_compressdev_private_xform_free(codec->dev_id, codec->xform);

		if (ret != 0)
			eal_fail("cannot free the xform", -ret);
	}
	rte_mempool_free(codec->op_pool);
	rte_mempool_free(codec->mbuf_pool);
	*codec = (struct codec){ 0 };
}

static void
fill_op(const struct codec *codec, struct rte_comp_op *op, const struct task *task)
{
	op->op_type = RTE_COMP_OP_STATELESS;
	op->private_xform = codec->xform;
	op->flush_flag = RTE_COMP_FLUSH_FINAL;
	op->status = RTE_COMP_OP_STATUS_NOT_PROCESSED;
	op->debug_status = 0;
	op->src.length = task->len;
	op->m_src = chain_alloc(codec->mbuf_pool, task->len);
	op->m_dst = chain_alloc(codec->mbuf_pool, task->room);
	chain_point(op->m_src, task->src, task->len);
	chain_point(op->m_dst, task->dst, task->room);
}

static int
finish_op(const struct codec *codec, struct rte_comp_op *op, struct task *task)
{
	rte_pktmbuf_free(op->m_src);
	rte_pktmbuf_free(op->m_dst);
	task->produced = op->produced;
	task->crc = (uint32_t)op->output_chksum;
	if (op->status == RTE_COMP_OP_STATUS_SUCCESS)
		task->outcome = TASK_DONE;
	else if (op->status == RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED)
		task->outcome = TASK_NO_ROOM;
	else if (op->status == RTE_COMP_OP_STATUS_INVALID_ARGS)
		return eal_fail("the driver refused an op", EINVAL);
	/* An op that was lost to a silent or dead adapter has no syndrome. */
	else if (codec->level == CODEC_INFLATE && op->debug_status != 0)
		task->outcome = TASK_BAD_STREAM;
	else
		return eal_fail("the adapter failed", EIO);
	return 0;
}

static void
run_ops(uint8_t dev_id, uint16_t queue_pair, struct rte_comp_op **ops, unsigned int count)
{
	struct rte_comp_op *done[BURST];

	for (unsigned int sent = 0, received = 0; received < count;) {
		if (sent < count)
			sent += rte_compressdev_enqueue_burst(dev_id, queue_pair, ops + sent,
							      count - sent);
		received +=
			rte_compressdev_dequeue_burst(dev_id, queue_pair, done, count - received);
		/* With exec=thread the adapter may be waiting for this very CPU. */
		if (received < count)
			sched_yield();
	}
}

/* The shares shrink, so that the workers end together. A lone worker takes all at once. */
static void
run_shares(void *context, unsigned int worker)
{
	struct burst *burst = context;
	struct codec *codec = burst->codec;
	const unsigned int parts = 2 * codec->workers.count - 1;

	for (unsigned int first = burst->taken; first < burst->count; first = burst->taken) {
		const unsigned int share = RTE_MAX((burst->count - first) / parts, 1u);

		if (atomic_compare_exchange_strong(&burst->taken, &first, first + share))
			run_ops(codec->dev_id, worker, codec->ops + first, share);
	}
}

int
codec_run(struct codec *codec, struct task *tasks, unsigned int count)
{
	struct burst burst = { .codec = codec, .count = count };
	int ret = 0;

	eal_forget_reason();
	for (unsigned int i = 0; i < count; i++)
		fill_op(codec, codec->ops[i], &tasks[i]);
	workers_run(&codec->workers, run_shares, &burst);
	for (unsigned int i = 0; i < count; i++)
		ret |= finish_op(codec, codec->ops[i], &tasks[i]);
	return ret;
}
