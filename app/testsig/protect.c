/* SPDX-License-Identifier: BSD-3-Clause */

/* protect, recover and verify: a stream of blocks through the pipeline, a chunk at a time. */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <rte_pmd_mlx5sig.h>

#include "buffer.h"
#include "commands.h"
#include "file.h"
#include "pipeline.h"

/*
 * A chunk is one burst. It stays in the cache from read() to write(), and the blocks of one op
 * can be checked one by one in a single burst.
 */
#define OP_BYTES 8192
static_assert(OP_BYTES / 512 <= BURST, "an op has more blocks than a burst has ops");

enum {
	IN,
	OUT,
	FIELDS,
	KEY,
	FILE_COUNT
};

struct job {
	const struct options *options;
	enum direction direction;
	struct strides strides;
	uint32_t op_blocks;
	struct file files[FILE_COUNT];
	struct key key;
	struct device device;
	struct pipeline pipeline;
	uint8_t *buffer;
	size_t buffer_len;
	struct extent chunk;
	uint64_t bytes_read;
	uint64_t padding;
	uint64_t bad_blocks;
};

static bool
protects(const struct job *job)
{
	return job->direction == DIRECTION_PROTECT;
}

static bool
reads_fields(const struct job *job)
{
	return job->strides.fields > 0 && !protects(job);
}

static uint64_t
blocks_in(const struct job *job, uint64_t input_len)
{
	return (input_len + job->strides.src - 1) / job->strides.src;
}

static int
check_input_length(const struct job *job, uint64_t len)
{
	if (len % job->strides.src == 0 || (protects(job) && job->options->pad))
		return 0;
	return FAIL(
		"%s has %" PRIu64 " bytes, which is not a whole number of %zu-byte blocks; %s",
		job->files[IN].name, len, job->strides.src,
		protects(job) ?
			"--pad fills the last one with zeros" :
			"it is cut short, or was protected with another --block, --sig or --pi-file");
}

static int
fields_mismatch(const struct job *job, bool too_short)
{
	return FAIL(
		"%s is too %s: it must hold one %zu-byte field for each %zu-byte block of %s; check --sig and --block",
		job->files[FIELDS].name, too_short ? "short" : "long", job->strides.fields,
		job->strides.src, job->files[IN].name);
}

/* Where sizes are known, a job that cannot end well does not begin. */
static int
check_sizes(const struct job *job)
{
	const struct file *fields = &job->files[FIELDS];
	const uint64_t blocks = blocks_in(job, job->files[IN].size);
	const uint64_t fields_len = blocks * job->strides.fields;

	if (check_input_length(job, job->files[IN].size) != 0 ||
	    output_check_room(&job->files[OUT], blocks * job->strides.dst) != 0)
		return -1;
	if (!reads_fields(job))
		return output_check_room(fields, fields_len);
	if (blocks > 0 && fields->size > 0 && fields->size != fields_len)
		return fields_mismatch(job, fields->size < fields_len);
	return 0;
}

static int
open_files(struct job *job)
{
	const struct options *options = job->options;
	struct file *files = job->files;

	if (input_open(&files[IN], "IN", options->files[0]) != 0)
		return -1;
	if (options->key_file != NULL &&
	    input_open(&files[KEY], "--key-file", options->key_file) != 0)
		return -1;
	if (job->strides.dst > 0 && output_open(&files[OUT], "OUT", options->files[1]) != 0)
		return -1;
	if (options->pi_file != NULL && (protects(job) ? output_open : input_open)(
						&files[FIELDS], "--pi-file", options->pi_file) != 0)
		return -1;
	if (files_check_distinct(files, FILE_COUNT) != 0 || check_sizes(job) != 0)
		return -1;
	if (!files[KEY].is_open || (job->direction == DIRECTION_VERIFY && !options->encrypt_sig))
		return 0;
	return key_read(&job->key, &files[KEY]);
}

static int
open_pipeline(struct job *job)
{
	const size_t blocks = BURST * job->op_blocks;
	const struct strides *strides = &job->strides;

	if (device_open(&job->device, job->options) != 0 ||
	    pipeline_open(&job->pipeline, &job->device, 0, job->options, job->direction, &job->key,
			  job->op_blocks) != 0)
		return -1;
	key_wipe(&job->key);
	job->buffer_len = blocks * (strides->src + strides->dst + strides->fields);
	job->buffer = buffer_alloc(job->buffer_len);
	if (job->buffer == NULL)
		return -1;
	job->chunk.src = job->buffer;
	job->chunk.dst = job->chunk.src + blocks * strides->src;
	job->chunk.fields = job->chunk.dst + blocks * strides->dst;
	return 0;
}

static int
read_fields(struct job *job, bool is_last)
{
	const ssize_t wanted = job->chunk.blocks * job->strides.fields;
	/* The last chunk is never full, so there is room for a byte too many. */
	const ssize_t got = input_read(&job->files[FIELDS], job->chunk.fields, wanted + is_last);

	if (got < 0)
		return -1;
	return got == wanted ? 0 : fields_mismatch(job, got < wanted);
}

static int
read_chunk(struct job *job, bool *is_last)
{
	const size_t room = BURST * job->op_blocks * job->strides.src;
	const ssize_t len = input_read(&job->files[IN], job->chunk.src, room);

	if (len < 0)
		return -1;
	job->bytes_read += len;
	if (check_input_length(job, job->bytes_read) != 0)
		return -1;
	*is_last = (size_t)len < room;
	job->chunk.blocks = blocks_in(job, len);
	job->padding = job->chunk.blocks * job->strides.src - len;
	memset(job->chunk.src + len, 0, job->padding);
	return reads_fields(job) ? read_fields(job, *is_last) : 0;
}

/* Cuts the chunk's blocks from first to end into ops, and gives their number. */
static unsigned int
cut_chunk(const struct job *job, uint32_t first, uint32_t end, uint32_t op_blocks,
	  struct extent *extents)
{
	const struct extent *chunk = &job->chunk;
	unsigned int count = 0;

	for (uint32_t at = first; at < end; at += op_blocks)
		extents[count++] = (struct extent){
			.src = chunk->src + at * job->strides.src,
			.dst = chunk->dst + at * job->strides.dst,
			.fields = job->strides.fields > 0 ?
					  chunk->fields + at * job->strides.fields :
					  NULL,
			.first_block = chunk->first_block + at,
			.blocks = RTE_MIN(op_blocks, end - at),
		};
	return count;
}

static int
report_bad(struct job *job, const struct extent *extent, struct bad_block *bad)
{
	bad->block += extent->first_block;
	job->bad_blocks++;
	return report_bad_block(job->files[IN].name, bad);
}

/* An op names only its first bad block, so each block of a bad op gets an op of its own. */
static int
list_bad_blocks(struct job *job, const struct extent *op)
{
	const uint32_t first = op->first_block - job->chunk.first_block;
	struct extent singles[BURST];
	const unsigned int count = cut_chunk(job, first, first + op->blocks, 1, singles);
	const int found = pipeline_run(&job->pipeline, singles, count);
	struct bad_block bad;

	if (found < 0)
		return -1;
	if (found == 0)
		return FAIL("the adapter failed and then passed the blocks from %" PRIu64
			    " on; suspect the adapter or the memory",
			    op->first_block);
	for (unsigned int i = 0; i < count; i++)
		if (pipeline_bad_block(&job->pipeline, i, &bad) &&
		    report_bad(job, &singles[i], &bad) != 0)
			return -1;
	return 0;
}

/* Without --keep-going, the chunk is cut off before its first bad block. */
static int
process_chunk(struct job *job)
{
	struct extent ops[BURST];
	const unsigned int count = cut_chunk(job, 0, job->chunk.blocks, job->op_blocks, ops);
	struct bad_block bad[BURST];
	bool is_bad[BURST];

	if (pipeline_run(&job->pipeline, ops, count) < 0)
		return -1;
	for (unsigned int i = 0; i < count; i++)
		is_bad[i] = pipeline_bad_block(&job->pipeline, i, &bad[i]);
	for (unsigned int i = 0; i < count; i++) {
		if (!is_bad[i])
			continue;
		if (!job->options->keep_going) {
			job->chunk.blocks = i * job->op_blocks + bad[i].block;
			return report_bad(job, &ops[i], &bad[i]);
		}
		if (list_bad_blocks(job, &ops[i]) != 0)
			return -1;
	}
	return 0;
}

static int
write_chunk(struct job *job)
{
	const struct extent *chunk = &job->chunk;

	if (job->files[OUT].is_output &&
	    output_write(&job->files[OUT], chunk->dst, chunk->blocks * job->strides.dst) != 0)
		return -1;
	if (!job->files[FIELDS].is_output)
		return 0;
	return output_write(&job->files[FIELDS], chunk->fields,
			    chunk->blocks * job->strides.fields);
}

static bool
has_stopped(const struct job *job)
{
	return job->bad_blocks > 0 && !job->options->keep_going;
}

static int
stream(struct job *job)
{
	for (bool is_last = false; !is_last && !has_stopped(job);) {
		if (read_chunk(job, &is_last) != 0 || process_chunk(job) != 0 ||
		    write_chunk(job) != 0)
			return -1;
		job->chunk.first_block += job->chunk.blocks;
		report_progress(job->bytes_read, job->files[IN].size);
	}
	return has_stopped(job) ? 0 : outputs_commit(job->files, FILE_COUNT);
}

static void
summarise(const struct job *job, double seconds)
{
	const struct options *options = job->options;
	const enum cipher cipher = key_cipher(&job->key);
	const uint64_t blocks = job->chunk.first_block + has_stopped(job);
	const uint64_t bytes = blocks * options->block;
	const double rate = (double)bytes / seconds / 1e9;
	json_t *members = pipeline_describe(&job->pipeline, cipher);
	char outcome[128] = "";

	json_object_update_new(members, json_pack("{sI sI sI sI sf sf}", "blocks",
						  (json_int_t)blocks, "bytes", (json_int_t)bytes,
						  "padding", (json_int_t)job->padding, "bad_blocks",
						  (json_int_t)job->bad_blocks, "seconds", seconds,
						  "gb_per_s", rate));
	if (has_stopped(job)) {
		report_result(members,
			      "%s: stopped at the first bad block; --keep-going lists all%s",
			      direction_names[job->direction],
			      job->files[OUT].is_output ? " and keeps the output" : "");
		return;
	}
	if (job->bad_blocks > 0)
		snprintf(outcome, sizeof(outcome), "; %" PRIu64 " bad%s", job->bad_blocks,
			 job->files[OUT].is_output ? ", and kept in the output" : "");
	else if (job->padding > 0)
		snprintf(outcome, sizeof(outcome), "; padded with %" PRIu64 " zero bytes",
			 job->padding);
	report_result(
		members, "%s: %" PRIu64 " blocks of %" PRIu64 " bytes, %s, %s, %.2f GB/s%s",
		direction_names[job->direction], blocks, options->block,
		cipher == CIPHER_NONE ? "signatures only (no encryption)" : cipher_names[cipher],
		options->sig == RTE_PMD_MLX5SIG_NONE ? "no signature" : sig_names[options->sig],
		rate, outcome);
}

static int
check_options(const struct options *options, enum direction direction)
{
	if (options_check_blocks(options, direction, options->key_file != NULL) != 0)
		return -1;
	if (options->sig == RTE_PMD_MLX5SIG_NONE && options->key_file == NULL)
		return FAIL("--sig none without --key-file would only copy the data; give a key");
	return 0;
}

static void
run_job(const struct options *options, enum direction direction)
{
	struct job job = {
		.options = options,
		.direction = direction,
		.strides = pipeline_strides(options, direction),
		.op_blocks = OP_BYTES / options->block,
	};

	if (check_options(options, direction) == 0 && open_files(&job) == 0 &&
	    open_pipeline(&job) == 0) {
		const double start = seconds_now();

		if (stream(&job) == 0)
			summarise(&job, seconds_now() - start);
	}
	key_wipe(&job.key);
	for (size_t i = 0; i < FILE_COUNT; i++)
		file_close(&job.files[i]);
	buffer_free(job.buffer, job.buffer_len);
	pipeline_close(&job.pipeline);
	device_close(&job.device);
}

void
command_protect(const struct options *options)
{
	run_job(options, DIRECTION_PROTECT);
}

void
command_recover(const struct options *options)
{
	run_job(options, DIRECTION_RECOVER);
}

void
command_verify(const struct options *options)
{
	run_job(options, DIRECTION_VERIFY);
}
