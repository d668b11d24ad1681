/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The state of protect, recover or verify: protect.c sets it up, protect_stream.c runs it, and
 * protect_judge.c deals with the blocks that fail.
 */

#ifndef TESTSIG_CMD_PROTECT_JOB_H
#define TESTSIG_CMD_PROTECT_JOB_H

#include <assert.h>

#include "dev/pipeline.h"
#include "dev/workers.h"
#include "io/container.h"
#include "io/file.h"

/*
 * A chunk is one burst. It stays in the cache from read() to write(), and the blocks of one op
 * can be checked one by one in a single burst.
 */
#define OP_BYTES 8192
static_assert(OP_BYTES / 512 <= BURST, "an op has more blocks than a burst has ops");

/* One worker reads while another writes, so a few more for the cipher are all that can help. */
#define MAX_PROTECT_WORKERS 4

enum {
	IN,
	OUT,
	FIELDS,
	KEY,
	FILE_COUNT
};

/* A worker's queue pair and buffers, and the chunk that is in them. */
struct chunk {
	struct pipeline pipeline;
	struct extent extent;
	struct extent ops[BURST];
	unsigned int op_count;
	uint64_t number;
	bool is_last;
	uint64_t padding; /* Of its last block. */
	uint64_t bytes_read; /* Up to its end. */
	bool has_failed; /* To be read or run. */
	struct held_error error;
};

struct job {
	struct options options; /* The user's, completed from the header or for it. */
	bool is_raw;
	struct container container; /* Unless raw. */
	enum direction direction;
	struct strides strides;
	uint32_t op_blocks;
	struct file files[FILE_COUNT];
	struct key key;
	struct device device;
	struct chunk chunks[MAX_PROTECT_WORKERS]; /* One for each queue pair. */
	uint8_t *buffer; /* Of all the chunks. */
	size_t buffer_len;
	/* Only for the worker whose turn it is to read: */
	uint64_t blocks_read;
	uint64_t bytes_read;
	/* Only for the worker whose turn it is to write: */
	uint64_t blocks_written;
	uint64_t padding; /* Of the last block. */
	uint64_t bad_blocks;
	uint64_t unwritten_blocks; /* That --allow-unwritten passed. */
};

static inline bool
protects(const struct job *job)
{
	return job->direction == DIRECTION_PROTECT;
}

static inline bool
writes_container(const struct job *job)
{
	return !job->is_raw && protects(job);
}

static inline bool
reads_container(const struct job *job)
{
	return !job->is_raw && !protects(job);
}

static inline bool
has_stopped(const struct job *job)
{
	return job->bad_blocks > 0 && !job->options.keep_going;
}

/* For bare blocks whose sizes are known: refuses a job that cannot end well, before it writes. */
int protect_check_raw_sizes(const struct job *job);

/*
 * Reports the bad blocks of a chunk that has run, and passes its unwritten ones if they are
 * allowed. Without --keep-going, the chunk is cut off before its first bad block.
 */
int protect_judge_chunk(struct job *job, struct chunk *chunk);

/* Cuts an extent into ops, and gives their number. */
unsigned int protect_cut_extent(const struct job *job, const struct extent *whole,
				uint32_t op_blocks, struct extent *extents);

/* Takes all of IN through the open pipelines, and commits the outputs unless it stops early. */
int protect_stream(struct job *job);

#endif
