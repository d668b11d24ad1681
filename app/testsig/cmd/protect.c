/* SPDX-License-Identifier: BSD-3-Clause */

/* protect, recover and verify: open the files, the key and the device, and sum up the result. */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <gcrypt.h>
#include <rte_pmd_mlx5sig.h>

#include "cli/commands.h"
#include "cli/metadata.h"
#include "cmd/protect_job.h"
#include "dev/buffer.h"
#include "dev/devargs.h"

#define KEY_CHECK_UNIT 512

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
	if (options->protect.allow_unwritten && !metadata_has_tags(&options->blocks))
		return FAIL(
			"--allow-unwritten needs a signature with tags, and %s has no tags; leave it out",
			sig_names[options->blocks.sig]);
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
	if (options->protect.allow_unwritten)
		report_warning(
			"--allow-unwritten has no effect: every block of a protected file was written");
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
	return job->is_raw ? protect_check_raw_sizes(job) : 0;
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
allocate_chunks(struct job *job)
{
	const size_t blocks = BURST * job->op_blocks;
	const struct strides *strides = &job->strides;
	const size_t src_len =
		RTE_CACHE_LINE_ROUNDUP(blocks * strides->src + CONTAINER_TRAILER_BYTES);
	const size_t chunk_len =
		RTE_CACHE_LINE_ROUNDUP(src_len + blocks * (strides->dst + strides->fields));

	job->buffer_len = job->device.queues * chunk_len;
	job->buffer = buffer_alloc(job->buffer_len);
	if (job->buffer == NULL)
		return -1;
	for (size_t i = 0; i < job->device.queues; i++) {
		struct extent *extent = &job->chunks[i].extent;

		extent->src = job->buffer + i * chunk_len;
		extent->dst = extent->src + src_len;
		extent->fields = extent->dst + blocks * strides->dst;
	}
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
	const struct block_options cipher_alone = { .block_size = KEY_CHECK_UNIT, .tweak_step = 1 };
	const struct extent block = { job->buffer, job->buffer + cipher_alone.block_size,
				      .blocks = 1 };
	struct pipeline *pipeline = &job->chunks[0].pipeline;
	uint8_t hash[32];
	int ret;

	if (devargs_check_key_check(&job->options.device, KEY_CHECK_UNIT) != 0)
		return -1;
	memcpy(block.src, job->container.id, sizeof(job->container.id));
	ret = pipeline_open(pipeline, &job->device, 0, &cipher_alone, DIRECTION_PROTECT, &job->key,
			    block.blocks);
	if (ret == 0)
		ret = pipeline_run(pipeline, &block, 1);
	pipeline_close(pipeline);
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

/*
 * No more than there are chunks. An input without a size, such as a pipe, gets one: a worker that
 * read ahead could wait there for ever, after an earlier chunk has ended the run.
 */
static unsigned int
most_workers(const struct job *job)
{
	const struct file *fields = &job->files[FIELDS];
	const uint64_t full_chunks =
		job->files[IN].size / (BURST * job->op_blocks * job->strides.src);

	if (fields->is_open && !fields->is_output && fields->size == 0)
		return 1;
	return RTE_MIN(full_chunks + 1, (uint64_t)MAX_PROTECT_WORKERS);
}

static int
open_pipelines(struct job *job)
{
	const struct options *options = &job->options;
	struct device *device = &job->device;
	int ret = 0;

	if (device_open_per_core(device, &options->device, &options->blocks, most_workers(job)) !=
		    0 ||
	    allocate_chunks(job) != 0 || match_key(job) != 0)
		return -1;
	if (!runs_cipher(job))
		job->key.name = NULL;
	for (uint16_t i = 0; ret == 0 && i < device->queues; i++)
		ret = pipeline_open(&job->chunks[i].pipeline, device, i, &options->blocks,
				    job->direction, &job->key, job->op_blocks);
	key_wipe(&job->key);
	return ret;
}

static void
summarise(const struct job *job, double seconds)
{
	const struct options *options = &job->options;
	const enum cipher cipher = key_cipher(&job->key);
	const uint64_t blocks = job->blocks_written + has_stopped(job);
	/* A protected file keeps the exact length, so its padding is not the user's concern. */
	const uint64_t padding = job->is_raw ? job->padding : 0;
	const uint64_t bytes = blocks * options->blocks.block_size - job->padding + padding;
	const double rate = (double)bytes / seconds / 1e9;
	const bool is_key_unchecked = job->is_raw && !protects(job) && cipher != CIPHER_NONE;
	json_t *members = pipeline_describe(&job->chunks[0].pipeline,
					    job->is_raw ? cipher : options->blocks.cipher);
	char outcome[128] = "", unwritten[64] = "";

	json_object_update_new(members,
			       json_pack("{sI sI sI sI sf sf}", "blocks", (json_int_t)blocks,
					 "bytes", (json_int_t)bytes, "padding", (json_int_t)padding,
					 "bad_blocks", (json_int_t)job->bad_blocks, "seconds",
					 seconds, "gb_per_s", rate));
	if (!protects(job) && options->key_file != NULL)
		json_object_set_new(members, "key_checked", json_boolean(!job->is_raw));
	if (!protects(job) && options->protect.allow_unwritten) {
		json_object_set_new(members, "unwritten_blocks",
				    json_integer((json_int_t)job->unwritten_blocks));
		snprintf(unwritten, sizeof(unwritten), "; %" PRIu64 " unwritten",
			 job->unwritten_blocks);
	}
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
	report_result(
		members, "%s: %" PRIu64 " blocks of %" PRIu64 " bytes, %s, %s, %.2f GB/s%s%s%s",
		direction_names[job->direction], blocks, options->blocks.block_size,
		cipher != CIPHER_NONE		   ? cipher_names[cipher] :
		job->direction == DIRECTION_VERIFY ? "signatures only" :
						     "signatures only (no encryption)",
		options->blocks.sig == RTE_PMD_MLX5SIG_NONE ? "no signature" :
							      sig_names[options->blocks.sig],
		rate, unwritten, outcome, is_key_unchecked ? "; the key was not checked" : "");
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
	    open_pipelines(&job) == 0) {
		const double start = seconds_now();

		if (protect_stream(&job) == 0)
			summarise(&job, seconds_now() - start);
	}
	key_wipe(&job.key);
	for (size_t i = 0; i < FILE_COUNT; i++)
		file_close(&job.files[i]);
	buffer_free(job.buffer, job.buffer_len);
	for (size_t i = 0; i < RTE_DIM(job.chunks); i++)
		pipeline_close(&job.chunks[i].pipeline);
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
