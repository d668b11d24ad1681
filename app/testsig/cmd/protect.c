/* SPDX-License-Identifier: BSD-3-Clause */

/* protect, recover and verify: a stream of blocks through the pipeline, a chunk at a time. */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <gcrypt.h>
#include <rte_pmd_mlx5sig.h>

#include "cli/commands.h"
#include "dev/buffer.h"
#include "dev/pipeline.h"
#include "io/container.h"
#include "io/file.h"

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
	struct options options; /* The user's, completed from the header or for it. */
	bool is_raw;
	struct container container; /* Unless raw. */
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
	uint64_t padding; /* Of the last block. */
	uint64_t bad_blocks;
};

static bool
protects(const struct job *job)
{
	return job->direction == DIRECTION_PROTECT;
}

static bool
writes_container(const struct job *job)
{
	return !job->is_raw && protects(job);
}

static bool
reads_container(const struct job *job)
{
	return !job->is_raw && !protects(job);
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

/* Where sizes are known, a job that cannot end well does not begin. */
static int
check_raw_sizes(const struct job *job)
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
	const struct options *options = &job->options;
	struct file *files = job->files;

	if (input_open(&files[IN], "IN", options->files[0]) != 0)
		return -1;
	if (options->key_file != NULL &&
	    input_open(&files[KEY], "--key-file", options->key_file) != 0)
		return -1;
	if (job->direction != DIRECTION_VERIFY &&
	    output_open(&files[OUT], "OUT", options->files[1]) != 0)
		return -1;
	if (options->blocks.pi_file != NULL &&
	    (protects(job) ? output_open : input_open)(&files[FIELDS], "--pi-file",
						       options->blocks.pi_file) != 0)
		return -1;
	return files_check_distinct(files, FILE_COUNT);
}

static int
check_options(const struct options *options, enum direction direction)
{
	if (options_check_blocks(&options->blocks, direction, options->key_file != NULL) != 0)
		return -1;
	if (options->blocks.sig == RTE_PMD_MLX5SIG_NONE && options->key_file == NULL)
		return FAIL("--sig none without --key-file would only copy the data; give a key");
	return 0;
}

/* A check alone needs no key, unless the fields are encrypted too. */
static bool
runs_cipher(const struct job *job)
{
	return job->direction != DIRECTION_VERIFY || job->options.blocks.encrypt_sig;
}

static int
open_container(struct job *job)
{
	const struct options *options = &job->options;
	const char *name = job->files[IN].name;

	if (container_open(&job->container, &job->files[IN], &job->options.blocks,
			   options->keep_going) != 0)
		return -1;
	if (options->blocks.cipher == CIPHER_NONE && options->key_file != NULL)
		return FAIL("%s is not encrypted; leave out --key-file", name);
	if (options->blocks.cipher != CIPHER_NONE && options->key_file == NULL && runs_cipher(job))
		return FAIL("%s is encrypted with %s; give its key with --key-file", name,
			    cipher_names[options->blocks.cipher]);
	if (check_options(options, job->direction) != 0)
		return -1;
	return output_check_room(&job->files[OUT], job->container.expected_length);
}

static int
choose_layout(struct job *job)
{
	struct options *options = &job->options;

	if (reads_container(job) && open_container(job) != 0)
		return -1;
	job->strides = pipeline_strides(&options->blocks, job->direction);
	job->op_blocks = OP_BYTES / options->blocks.block_size;
	if (writes_container(job))
		return container_create(&job->container, &job->files[OUT], &options->blocks,
					job->files[IN].size);
	return job->is_raw ? check_raw_sizes(job) : 0;
}

static int
read_key(struct job *job)
{
	if (!job->files[KEY].is_open || (job->is_raw && !runs_cipher(job)))
		return 0;
	job->key.use = protects(job) ? KEY_PROTECTS : job->is_raw ? KEY_UNCHECKED : KEY_CHECKED;
	return key_read(&job->key, &job->files[KEY]);
}

static int
allocate_chunk(struct job *job)
{
	const size_t blocks = BURST * job->op_blocks;
	const struct strides *strides = &job->strides;
	const size_t src_len =
		RTE_CACHE_LINE_ROUNDUP(blocks * strides->src + CONTAINER_TRAILER_BYTES);

	job->buffer_len = src_len + blocks * (strides->dst + strides->fields);
	job->buffer = buffer_alloc(job->buffer_len);
	if (job->buffer == NULL)
		return -1;
	job->chunk.src = job->buffer;
	job->chunk.dst = job->chunk.src + src_len;
	job->chunk.fields = job->chunk.dst + blocks * strides->dst;
	return 0;
}

/*
 * The adapter encrypts a block that starts with the file's id, and the check is a hash of the
 * result. So it works with a wrapped key, which only the adapter can read, and it shows neither a
 * known pair of plaintext and ciphertext nor that two files have the same key.
 */
static int
compute_key_check(struct job *job, uint8_t *check)
{
	const struct block_options cipher_alone = { .block_size = 512, .tweak_step = 1 };
	const struct extent block = { job->buffer, job->buffer + cipher_alone.block_size,
				      .blocks = 1 };
	uint8_t hash[32];
	int ret;

	memcpy(block.src, job->container.id, sizeof(job->container.id));
	ret = pipeline_open(&job->pipeline, &job->device, 0, &cipher_alone, DIRECTION_PROTECT,
			    &job->key, block.blocks);
	if (ret == 0)
		ret = pipeline_run(&job->pipeline, &block, 1);
	pipeline_close(&job->pipeline);
	gcry_check_version(NULL);
	gcry_md_hash_buffer(GCRY_MD_SHA256, hash, block.dst, cipher_alone.block_size);
	memcpy(check, hash, CONTAINER_KEY_CHECK_BYTES);
	return ret;
}

/* Makes the header's check of the key, or compares the key with it. */
static int
match_key(struct job *job)
{
	uint8_t check[CONTAINER_KEY_CHECK_BYTES];

	if (protects(job))
		job->options.blocks.cipher = key_cipher(&job->key);
	if (job->is_raw || key_cipher(&job->key) == CIPHER_NONE)
		return 0;
	if (compute_key_check(job, protects(job) ? job->container.key_check : check) != 0)
		return -1;
	if (protects(job) || memcmp(check, job->container.key_check, sizeof(check)) == 0)
		return 0;
	return FAIL(
		"wrong key: %s was not protected with the key in %s; give the %s key that protect had",
		job->files[IN].name, job->key.name, cipher_names[job->options.blocks.cipher]);
}

static int
open_pipeline(struct job *job)
{
	const struct device_size size = { .queues = 1,
					  .depth = DEFAULT_DESCRIPTORS,
					  .sessions = 1 };
	int ret;

	if (device_open(&job->device, &job->options.device, &job->options.blocks, size) != 0 ||
	    allocate_chunk(job) != 0 || match_key(job) != 0)
		return -1;
	if (!runs_cipher(job))
		job->key.name = NULL;
	ret = pipeline_open(&job->pipeline, &job->device, 0, &job->options.blocks, job->direction,
			    &job->key, job->op_blocks);
	key_wipe(&job->key);
	return ret;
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

static bool
has_stopped(const struct job *job)
{
	return job->bad_blocks > 0 && !job->options.keep_going;
}

/* Whether a protected file is bad as a whole. Bad blocks alone explain a wrong digest. */
static bool
container_is_bad(const struct job *job)
{
	const char *check = job->container.failed_check;

	return check != NULL && (job->bad_blocks == 0 || strcmp(check, "digest") != 0);
}

static int
stream(struct job *job)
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

static void
summarise(const struct job *job, double seconds)
{
	const struct options *options = &job->options;
	const enum cipher cipher = key_cipher(&job->key);
	const uint64_t blocks = job->chunk.first_block + has_stopped(job);
	/* A protected file keeps the exact length, so its padding is not the user's concern. */
	const uint64_t padding = job->is_raw ? job->padding : 0;
	const uint64_t bytes = blocks * options->blocks.block_size - job->padding + padding;
	const double rate = (double)bytes / seconds / 1e9;
	const bool is_key_unchecked = job->is_raw && !protects(job) && cipher != CIPHER_NONE;
	json_t *members = pipeline_describe(&job->pipeline, cipher);
	char outcome[128] = "";

	json_object_update_new(members,
			       json_pack("{sI sI sI sI sf sf}", "blocks", (json_int_t)blocks,
					 "bytes", (json_int_t)bytes, "padding", (json_int_t)padding,
					 "bad_blocks", (json_int_t)job->bad_blocks, "seconds",
					 seconds, "gb_per_s", rate));
	if (!protects(job) && options->key_file != NULL)
		json_object_set_new(members, "key_checked", json_boolean(!job->is_raw));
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
	else if (padding > 0)
		snprintf(outcome, sizeof(outcome), "; padded with %" PRIu64 " zero bytes", padding);
	report_result(members, "%s: %" PRIu64 " blocks of %" PRIu64 " bytes, %s, %s, %.2f GB/s%s%s",
		      direction_names[job->direction], blocks, options->blocks.block_size,
		      cipher != CIPHER_NONE		 ? cipher_names[cipher] :
		      job->direction == DIRECTION_VERIFY ? "signatures only" :
							   "signatures only (no encryption)",
		      options->blocks.sig == RTE_PMD_MLX5SIG_NONE ? "no signature" :
								    sig_names[options->blocks.sig],
		      rate, outcome, is_key_unchecked ? "; the key was not checked" : "");
}

static void
run_job(const struct options *options, enum direction direction)
{
	struct job job = {
		.options = *options,
		.is_raw = options->protect.raw || options->blocks.pi_file != NULL ||
			  options->blocks.sig == RTE_PMD_MLX5SIG_NONE,
		.direction = direction,
	};

	if ((reads_container(&job) || check_options(options, direction) == 0) &&
	    open_files(&job) == 0 && choose_layout(&job) == 0 && read_key(&job) == 0 &&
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
