/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What becomes of the blocks that fail their check: they are bad, or were never written.
 *
 * The adapter's escapes are not used, as they look only at the tags. They would pass a damaged
 * block whose application tag is 0xffff.
 */

#include <inttypes.h>
#include <string.h>

#include "cli/metadata.h"
#include "cmd/protect_job.h"

/* A drive gives all ones as the field of a block that it never wrote. A protected file has none. */
static bool
looks_unwritten(const struct job *job, const struct extent *op, uint64_t block)
{
	const struct block_options *options = &job->options.blocks;
	const struct metadata_layout layout = metadata_layout(options);
	const uint8_t *metadata = op->fields != NULL ?
					  op->fields + block * job->strides.fields :
					  op->src + block * job->strides.src + options->block_size;

	if (!job->is_raw || !metadata_has_tags(options))
		return false;
	for (unsigned int i = 0; i < layout.field_size; i++)
		if (metadata[layout.field_offset + i] != UINT8_MAX)
			return false;
	return true;
}

static bool
is_allowed(const struct job *job, const struct extent *op, uint64_t block)
{
	return job->options.protect.allow_unwritten && looks_unwritten(job, op, block);
}

/* Such a block was never encrypted, so decrypting it gave noise. */
static void
pass_unwritten(struct job *job, const struct extent *op, uint64_t block)
{
	job->unwritten_blocks++;
	if (key_cipher(&job->key) != CIPHER_NONE)
		memset(op->dst + block * job->strides.dst, 0, job->strides.dst);
}

/* For a block that failed its check, counted within the op. */
static int
judge_block(struct job *job, struct chunk *chunk, const struct extent *op, struct bad_block bad)
{
	if (is_allowed(job, op, bad.block)) {
		pass_unwritten(job, op, bad.block);
		return 0;
	}
	if (looks_unwritten(job, op, bad.block))
		bad.advice =
			"its field is all ones, as if it was never written; --allow-unwritten passes such blocks";
	bad.block += op->first_block;
	job->bad_blocks++;
	if (has_stopped(job)) {
		chunk->extent.blocks = bad.block - chunk->extent.first_block;
		chunk->padding = 0;
	}
	return report_bad_block(job->files[IN].name, &bad);
}

/* An op names only its first bad block, so each block of a bad op gets an op of its own. */
static int
judge_each_block(struct job *job, struct chunk *chunk, const struct extent *op)
{
	struct extent singles[BURST];
	const unsigned int count = protect_cut_extent(job, op, 1, singles);
	const int found = pipeline_run(&chunk->pipeline, singles, count);
	struct bad_block bad;

	if (found < 0)
		return -1;
	if (found == 0)
		return FAIL("the adapter failed and then passed the blocks from %" PRIu64
			    " on; suspect the adapter or the memory",
			    op->first_block);
	for (unsigned int i = 0; i < count && !has_stopped(job); i++)
		if (pipeline_bad_block(&chunk->pipeline, i, &bad) &&
		    judge_block(job, chunk, &singles[i], bad) != 0)
			return -1;
	return 0;
}

/* Spares a drive's long unwritten stretches a second run. */
static bool
is_unwritten_from(const struct job *job, const struct extent *op, uint64_t first)
{
	/* With this tag, a written block's field may be all ones. Only its check can tell. */
	if (job->options.blocks.app_tag == UINT16_MAX || job->options.blocks.encrypt_sig)
		return false;
	for (uint64_t block = first; block < op->blocks; block++)
		if (!is_allowed(job, op, block))
			return false;
	return true;
}

static int
judge_op(struct job *job, struct chunk *chunk, const struct extent *op, struct bad_block first)
{
	if (is_unwritten_from(job, op, first.block)) {
		for (uint64_t block = first.block; block < op->blocks; block++)
			pass_unwritten(job, op, block);
		return 0;
	}
	if (job->options.keep_going || is_allowed(job, op, first.block))
		return judge_each_block(job, chunk, op);
	return judge_block(job, chunk, op, first);
}

int
protect_judge_chunk(struct job *job, struct chunk *chunk)
{
	const unsigned int count = chunk->op_count;
	struct bad_block bad[BURST];
	bool is_bad[BURST];

	/* Running blocks again overwrites these results. */
	for (unsigned int i = 0; i < count; i++)
		is_bad[i] = pipeline_bad_block(&chunk->pipeline, i, &bad[i]);
	for (unsigned int i = 0; i < count && !has_stopped(job); i++)
		if (is_bad[i] && judge_op(job, chunk, &chunk->ops[i], bad[i]) != 0)
			return -1;
	return 0;
}
