/* SPDX-License-Identifier: BSD-3-Clause */

/* The loop of protect, recover and verify: read a chunk, run it as one burst, and write it. */

#include <inttypes.h>
#include <string.h>

#include "cmd/protect_job.h"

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
	if (len % job->strides.src == 0 ||
	    (protects(job) && (job->options.protect.pad || !job->is_raw)))
		return 0;
	return FAIL(
		"%s has %" PRIu64 " bytes, which is not a whole number of %zu-byte blocks; %s",
		job->files[IN].name, len, job->strides.src,
		protects(job) ?
			"--pad fills the last one with zeros" :
			"it is cut short, was protected with another --block, --sig or --pi-file, or has a header and is not for --raw");
}

static int
fields_mismatch(const struct job *job, bool too_short)
{
	return FAIL(
		"%s is too %s: it must hold one %zu-byte field for each %zu-byte block of %s; check --sig and --block",
		job->files[FIELDS].name, too_short ? "short" : "long", job->strides.fields,
		job->strides.src, job->files[IN].name);
}

int
protect_check_raw_sizes(const struct job *job)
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
read_fields(struct job *job, bool is_last)
{
	const ssize_t wanted = job->chunk.blocks * job->strides.fields;
	/* The last chunk is never full, so there is room for a byte too many. */
	const ssize_t got = input_read(&job->files[FIELDS], job->chunk.fields, wanted + is_last);

	if (got < 0)
		return -1;
	return got == wanted ? 0 : fields_mismatch(job, got < wanted);
}

/* Bare blocks start with a header only if they are a protected file, signed again in the clear. */
static int
check_first_raw_chunk(const struct job *job, size_t len)
{
	const struct file *out = &job->files[OUT];
	const bool has_key = key_cipher(&job->key) != CIPHER_NONE;

	if (len == 0 && out->exists && !out->is_standard && out->identity.st_size > 0)
		return FAIL("%s is empty, so it does not replace %s; remove %s if that is right",
			    job->files[IN].name, out->name, out->name);
	if (container_has_header(job->chunk.src, len) && (has_key || !job->options.protect.raw))
		return FAIL(
			"%s has a header, so it is not bare blocks; leave out --raw, --pi-file and --sig none%s",
			job->files[IN].name,
			has_key ? "" : ", or give --raw if the header is part of the data");
	return 0;
}

static int
read_container_chunk(struct job *job, bool *is_last)
{
	const ssize_t blocks = container_read_blocks(&job->container, job->chunk.src,
						     BURST * job->op_blocks, is_last);

	if (blocks < 0)
		return -1;
	job->chunk.blocks = blocks;
	job->padding = job->container.padding;
	job->bytes_read += blocks * job->options.blocks.block_size;
	return 0;
}

static int
read_chunk(struct job *job, bool *is_last)
{
	const size_t room = BURST * job->op_blocks * job->strides.src;
	ssize_t len;

	if (reads_container(job))
		return read_container_chunk(job, is_last);
	len = input_read(&job->files[IN], job->chunk.src, room);
	if (len < 0 ||
	    (job->bytes_read == 0 && !protects(job) && check_first_raw_chunk(job, len) != 0))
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
	struct extent ops[BURST] = { 0 };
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
		if (!job->options.keep_going) {
			job->chunk.blocks = i * job->op_blocks + bad[i].block;
			job->padding = 0;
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
	const size_t len = chunk->blocks * job->strides.dst - (protects(job) ? 0 : job->padding);

	if (writes_container(job))
		return container_write_blocks(&job->container, chunk->dst, chunk->blocks);
	if (job->files[OUT].is_output && output_write(&job->files[OUT], chunk->dst, len) != 0)
		return -1;
	if (!job->files[FIELDS].is_output)
		return 0;
	return output_write(&job->files[FIELDS], chunk->fields,
			    chunk->blocks * job->strides.fields);
}

/* Whether a protected file is bad as a whole. Bad blocks alone explain a wrong digest. */
static bool
container_is_bad(const struct job *job)
{
	const char *check = job->container.failed_check;

	return check != NULL && (job->bad_blocks == 0 || strcmp(check, "digest") != 0);
}

int
protect_stream(struct job *job)
{
	struct container *container = &job->container;
	const uint64_t total = job->is_raw ? job->files[IN].size : container->expected_length;
	const bool keeps_going = job->options.keep_going;

	if (writes_container(job) && container_write_header(container, &job->options.blocks) != 0)
		return -1;
	for (bool is_last = false; !is_last;) {
		if (read_chunk(job, &is_last) != 0 || process_chunk(job) != 0)
			return -1;
		if (container_is_bad(job) && !keeps_going && !has_stopped(job))
			return container_report(container);
		if (write_chunk(job) != 0)
			return -1;
		job->chunk.first_block += job->chunk.blocks;
		if (has_stopped(job))
			return 0;
		report_progress(job->bytes_read, total);
	}
	if (writes_container(job) && container_write_trailer(container, job->bytes_read) != 0)
		return -1;
	/* Where nothing could be read, even --keep-going leaves an old OUT alone. */
	if (container_is_bad(job) && job->bytes_read == 0)
		return container_report(container);
	if (outputs_commit(job->files, FILE_COUNT) != 0)
		return -1;
	return container_is_bad(job) ? container_report(container) : 0;
}
