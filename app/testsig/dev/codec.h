/* SPDX-License-Identifier: BSD-3-Clause */

/* Raw Deflate in plain memory, through one xform of a compress device, a burst of ops at a time. */

#ifndef TESTSIG_DEV_CODEC_H
#define TESTSIG_DEV_CODEC_H

#include <stddef.h>
#include <stdint.h>

#include <rte_comp.h>

#include "dev/dpdk_device.h"
#include "dev/workers.h"

#define CODEC_INFLATE 0 /* In place of a level. */

enum task_outcome {
	TASK_DONE,
	TASK_NO_ROOM,
	TASK_BAD_STREAM, /* Corrupt or cut short. */
};

/* The work of one op, and what came of it. Neither input nor output may be empty. */
struct task {
	const uint8_t *src;
	uint8_t *dst;
	uint32_t len;
	uint32_t room;
	enum task_outcome outcome;
	uint32_t produced;
	uint32_t crc; /* gzip's, of the uncompressed data. */
};

/* A zeroed one counts as closed. */
struct codec {
	uint8_t dev_id;
	unsigned int level;
	void *xform;
	struct rte_mempool *op_pool;
	struct rte_mempool *mbuf_pool;
	struct rte_comp_op *ops[BURST];
	struct workers workers; /* One for each queue pair. They share each burst. */
};

/* The input and output buffers of one codec_run() may not add up to more than run_bytes. */
int codec_open(struct codec *codec, const struct device *device, unsigned int level,
	       size_t run_bytes);

/* Safe after a failed codec_open(). */
void codec_close(struct codec *codec);

/* Runs up to BURST tasks to their end. Fails only if the driver or the adapter does. */
int codec_run(struct codec *codec, struct task *tasks, unsigned int count);

#endif
