/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * bench: payload bytes a second through rte_cryptodev, as the best of many short samples.
 * Sizes, buffers and samples are those of devtools/peer_pipeline.c, so that the two compare.
 */

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include <rte_pmd_mlx5sig.h>

#include "cli/commands.h"
#include "dev/buffer.h"
#include "dev/pipeline.h"

#define MIB ((size_t)1 << 20)
#define DEFAULT_OP_BYTES 4096
#define IN_CACHE_SOURCE_BYTES 8192
/* The offset between source and destination, so that loads and stores do not alias. */
#define HALF_PAGE 2048

/* One queue pair's work. Its ops take turns among the regions, and walk each in address order. */
struct worker {
	const struct bench *bench;
	struct pipeline pipeline;
	uint8_t *regions[MAX_BENCH_OBJECTS]; /* Each has source slots, then destination slots. */
	size_t next_region;
	size_t next_slot;
	pthread_t thread;
};

struct bench {
	const struct options *options;
	struct key key;
	struct device device;
	size_t op_bytes;
	uint32_t op_blocks;
	size_t slot_bytes;
	size_t slots; /* In the source half of a region, and in the destination half. */
	size_t dst_offset;
	size_t region_len;
	int samples;
	size_t sample_ops;
	struct worker *workers;
	size_t worker_count;
};

static int
choose_key(struct bench *bench)
{
	const struct options *options = bench->options;
	struct key *key = &bench->key;
	struct file file;
	int ret;

	if (options->key_file == NULL) {
		if (options->blocks.cipher == CIPHER_NONE)
			return 0;
		key->name = "of the benchmark";
		key->len = options->blocks.cipher == CIPHER_AES_128_XTS ? 32 : 64;
		for (size_t i = 0; i < key->len; i++)
			key->bytes[i] = 37 * i + 1;
		return 0;
	}
	if (options->blocks.cipher != CIPHER_UNSET)
		return FAIL("the size of --key-file chooses the cipher; leave out --cipher");
	ret = input_open(&file, "--key-file", options->key_file) != 0 ? -1 : key_read(key, &file);
	file_close(&file);
	return ret;
}

static void
size_samples(struct bench *bench)
{
	size_t mib = 32;

	bench->samples = 15;
	if (bench->options->bench.queue_pairs > 0) {
		mib = 128; /* Enough to hide the time that starting a thread takes. */
		bench->samples = 6;
	} else if (bench->options->bench.working_set_mib == 0) {
		mib = 2;
		bench->samples = 200;
	}
	bench->sample_ops = RTE_ALIGN_CEIL(mib * MIB / bench->op_bytes, BURST);
}

static int
size_buffers(struct bench *bench)
{
	const struct options *options = bench->options;
	const size_t source_bytes = options->bench.working_set_mib > 0 ?
					    options->bench.working_set_mib * MIB / 2 :
					    IN_CACHE_SOURCE_BYTES;
	const size_t signed_block = pipeline_strides(&options->blocks, DIRECTION_PROTECT).dst;

	if (options->bench.op_size % options->blocks.block_size != 0)
		return FAIL("--op-size %" PRIu64 " is not a whole number of %" PRIu64
			    "-byte blocks",
			    options->bench.op_size, options->blocks.block_size);
	if (options->blocks.encrypt_sig && options->blocks.cipher == CIPHER_NONE)
		return FAIL("--encrypt-sig needs a cipher; leave out --cipher none");
	if (options_check_blocks(&options->blocks, options->bench.direction, true) != 0)
		return -1;
	bench->op_blocks =
		(options->bench.op_size > 0 ? options->bench.op_size : DEFAULT_OP_BYTES) /
		options->blocks.block_size;
	bench->op_blocks = RTE_MAX(bench->op_blocks, 1u);
	bench->op_bytes = bench->op_blocks * options->blocks.block_size;
	bench->slot_bytes = RTE_ALIGN_CEIL(bench->op_blocks * signed_block, 64);
	bench->slots = RTE_MAX(source_bytes / options->bench.regions / bench->op_bytes, (size_t)1);
	bench->dst_offset =
		RTE_ALIGN_CEIL(bench->slots * bench->slot_bytes, 2 * HALF_PAGE) + HALF_PAGE;
	bench->region_len = bench->dst_offset + bench->slots * bench->slot_bytes;
	size_samples(bench);
	return choose_key(bench);
}

/* Backwards is from the destination slots to the source slots. */
static int
run_ops(struct worker *worker, bool backwards, size_t ops)
{
	const struct bench *bench = worker->bench;
	const size_t src_offset = backwards ? bench->dst_offset : 0;
	const size_t dst_offset = backwards ? 0 : bench->dst_offset;

	for (size_t done = 0; done < ops; done += BURST) {
		struct extent extents[BURST];
		int bad_ops;

		for (unsigned int i = 0; i < BURST; i++) {
			const size_t slot = worker->next_slot;
			uint8_t *at =
				worker->regions[worker->next_region] + slot * bench->slot_bytes;

			extents[i] = (struct extent){
				.src = at + src_offset,
				.dst = at + dst_offset,
				.first_block = slot * bench->op_blocks,
				.blocks = bench->op_blocks,
			};
			if (++worker->next_region == bench->options->bench.regions) {
				worker->next_region = 0;
				worker->next_slot = slot + 1 == bench->slots ? 0 : slot + 1;
			}
		}
		bad_ops = pipeline_run(&worker->pipeline, extents, BURST);
		if (bad_ops != 0)
			return bad_ops < 0 ?
				       -1 :
				       FAIL("blocks that the adapter signed fail its own check");
	}
	return 0;
}

static int
reopen_pipeline(struct bench *bench, struct worker *worker, enum direction direction)
{
	pipeline_close(&worker->pipeline);
	return pipeline_open(&worker->pipeline, &bench->device, worker - bench->workers,
			     &bench->options->blocks, direction, &bench->key, bench->op_blocks);
}

/* Leaves the source full of protected blocks, which protect takes as plain bytes. */
static int
fill_worker(struct bench *bench, struct worker *worker)
{
	worker->bench = bench;
	for (size_t i = 0; i < bench->options->bench.regions; i++) {
		worker->regions[i] = buffer_alloc(bench->region_len);
		if (worker->regions[i] == NULL)
			return -1;
	}
	if (reopen_pipeline(bench, worker, DIRECTION_PROTECT) != 0)
		return -1;
	return run_ops(worker, true, bench->slots * bench->options->bench.regions);
}

static int
prepare(struct bench *bench)
{
	const struct options *options = bench->options;
	const size_t worker_count = RTE_MAX(options->bench.queue_pairs, UINT64_C(1));
	const struct device_size size = { worker_count, options->bench.descriptors,
					  worker_count * options->bench.sessions };
	cpu_set_t allowed;

	if (device_open(&bench->device, &options->device, &options->blocks, size) != 0)
		return -1;
	if (bench->device.takes_wrapped_keys && options->key_file == NULL &&
	    options->blocks.cipher != CIPHER_NONE)
		return FAIL("the adapter takes only wrapped keys; give one with --key-file");
	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0 &&
	    (size_t)CPU_COUNT(&allowed) < worker_count)
		report_warning("%zu queue pairs have to share %d CPUs", worker_count,
			       CPU_COUNT(&allowed));
	bench->workers = calloc(worker_count, sizeof(*bench->workers));
	if (bench->workers == NULL)
		return FAIL("out of memory");
	while (bench->worker_count < worker_count)
		if (fill_worker(bench, &bench->workers[bench->worker_count++]) != 0)
			return -1;
	if (options->bench.direction == DIRECTION_VERIFY && !options->blocks.encrypt_sig) {
		key_wipe(&bench->key);
		bench->key.name = NULL;
	}
	for (size_t i = 0; i < worker_count; i++)
		if (reopen_pipeline(bench, &bench->workers[i], options->bench.direction) != 0)
			return -1;
	return 0;
}

/* A thread's entry point. Gives NULL, or its argument if it failed. */
static void *
sample_worker(void *argument)
{
	struct worker *worker = argument;

	return run_ops(worker, false, worker->bench->sample_ops) == 0 ? NULL : worker;
}

/* The first worker runs on this thread. */
static int
sample_workers(struct bench *bench)
{
	size_t started = 1;
	int ret = 0;

	while (ret == 0 && started < bench->worker_count) {
		struct worker *worker = &bench->workers[started];
		const int error = pthread_create(&worker->thread, NULL, sample_worker, worker);

		if (error == 0)
			started++;
		else
			ret = FAIL("cannot start a thread: %s", strerror(error));
	}
	if (ret == 0 && sample_worker(bench->workers) != NULL)
		ret = -1;
	while (--started > 0) {
		void *failed;

		if (pthread_join(bench->workers[started].thread, &failed) != 0 || failed != NULL)
			ret = -1;
	}
	return ret;
}

static int
measure(struct bench *bench, double *gb_per_s)
{
	const size_t bytes = bench->worker_count * bench->sample_ops * bench->op_bytes;

	for (int i = 0; i < bench->samples; i++) {
		const double start = seconds_now();
		double rate;

		if (sample_workers(bench) != 0)
			return -1;
		rate = (double)bytes / (seconds_now() - start) / 1e9;
		*gb_per_s = RTE_MAX(*gb_per_s, rate);
	}
	return 0;
}

static void
summarise(const struct bench *bench, double gb_per_s)
{
	const struct options *options = bench->options;
	const enum cipher cipher = key_cipher(&bench->key);
	const double ns_per_op = (double)bench->op_bytes / gb_per_s;
	json_t *members = pipeline_describe(&bench->workers->pipeline, cipher);
	char where[64] = "in cache";

	json_object_update_new(
		members, json_pack("{sI sI si sf sf}", "op_size", (json_int_t)bench->op_bytes,
				   "working_set_mib", (json_int_t)options->bench.working_set_mib,
				   "burst", BURST, "ns_per_op", ns_per_op, "gb_per_s", gb_per_s));
	json_object_update_new(members,
			       json_pack("{si si si si}", "queue_pairs", (int)bench->worker_count,
					 "descriptors", (int)options->bench.descriptors, "sessions",
					 (int)options->bench.sessions, "regions",
					 (int)options->bench.regions));
	if (options->bench.working_set_mib > 0)
		snprintf(where, sizeof(where), "over %" PRIu64 " MiB",
			 options->bench.working_set_mib);
	report_result(
		members,
		"%s: %.2f GB/s, %.0f ns an op (cipher %s, signature %s, %zu-byte ops, %" PRIu64
		"-byte blocks, %s)",
		direction_names[options->bench.direction], gb_per_s, ns_per_op,
		cipher_names[cipher], sig_names[options->blocks.sig], bench->op_bytes,
		options->blocks.block_size, where);
}

void
command_bench(const struct options *options)
{
	struct bench bench = { .options = options };
	double gb_per_s = 0;

	if (size_buffers(&bench) == 0 && prepare(&bench) == 0 && measure(&bench, &gb_per_s) == 0)
		summarise(&bench, gb_per_s);
	key_wipe(&bench.key);
	for (size_t i = 0; i < bench.worker_count; i++) {
		for (size_t region = 0; region < options->bench.regions; region++)
			buffer_free(bench.workers[i].regions[region], bench.region_len);
		pipeline_close(&bench.workers[i].pipeline);
	}
	free(bench.workers);
	device_close(&bench.device);
}
