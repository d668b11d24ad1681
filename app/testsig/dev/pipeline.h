/* SPDX-License-Identifier: BSD-3-Clause */

/* Blocks in plain memory, through one queue pair of a crypto device, a burst of ops at a time. */

#ifndef TESTSIG_DEV_PIPELINE_H
#define TESTSIG_DEV_PIPELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <rte_crypto.h>
#include <rte_mbuf.h>

#include "cli/options.h"
#include "cli/report.h"
#include "dev/dpdk_device.h"
#include "io/key.h"

/* The bytes that one block takes in each buffer; 0 if that buffer is not used. */
struct strides {
	size_t src;
	size_t dst;
	size_t fields; /* Separate metadata. */
};

/* The work of one op. */
struct extent {
	uint8_t *src;
	uint8_t *dst;
	uint8_t *fields;
	uint64_t first_block; /* Counted from --lba. */
	uint32_t blocks;
};

/* A zeroed one counts as closed. */
struct pipeline {
	const struct block_options *options;
	enum direction direction;
	struct strides strides;
	uint8_t dev_id;
	uint16_t queue_pair;
	void *sessions[MAX_BENCH_OBJECTS]; /* All alike; used round-robin. */
	size_t session_count;
	size_t next_session;
	struct rte_mempool *op_pool;
	struct rte_mempool *mbuf_pool;
	struct rte_crypto_op *ops[BURST];
};

struct strides pipeline_strides(const struct block_options *options, enum direction direction);

/* No op may have more than op_blocks blocks. */
int pipeline_open(struct pipeline *pipeline, const struct device *device, uint16_t queue_pair,
		  const struct block_options *options, enum direction direction,
		  const struct key *key, uint32_t op_blocks);

/* Safe after a failed pipeline_open(). */
void pipeline_close(struct pipeline *pipeline);

/* Runs up to BURST ops to their end. Gives the number that failed a check, or -1. */
int pipeline_run(struct pipeline *pipeline, const struct extent *extents, unsigned int count);

/* The first bad block of an op of the last pipeline_run(), counted within that op. */
bool pipeline_bad_block(const struct pipeline *pipeline, unsigned int op, struct bad_block *bad);

/* The block options, as members of the result. */
json_t *pipeline_describe(const struct pipeline *pipeline, enum cipher cipher);

#endif
