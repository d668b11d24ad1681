/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * bench: payload bytes a second through rte_cryptodev, as the best of many short samples.
 * Sizes, buffers and samples are those of devtools/peer_pipeline.c, so that the two compare.
 */

#include <inttypes.h>

#include <rte_pmd_mlx5sig.h>

#include "buffer.h"
#include "commands.h"
#include "pipeline.h"

#define MIB ((size_t)1 << 20)
#define DEFAULT_OP_BYTES 4096
#define IN_CACHE_SOURCE_BYTES 8192
/* Between source and destination, so that loads and stores do not alias. */
#define HALF_PAGE 2048

/* Ops walk through the slots of two buffers in address order, and wrap around. */
struct bench {
	const struct options *options;
	struct key key;
	struct device device;
	struct pipeline pipeline;
	size_t op_bytes;
	uint32_t op_blocks;
	size_t slot_bytes;
	size_t slots;
	size_t next_slot;
	uint8_t *src;
	uint8_t *dst;
	size_t buffer_len;
};

static int
choose_key(struct bench *bench)
{
	const struct options *options = bench->options;
	struct key *key = &bench->key;
	struct file file;
	int ret;

	if (options->key_file == NULL) {
		if (options->cipher == CIPHER_NONE)
			return 0;
		key->name = "of the benchmark";
		key->len = options->cipher == CIPHER_AES_128_XTS ? 32 : 64;
		for (size_t i = 0; i < key->len; i++)
			key->bytes[i] = 37 * i + 1;
		return 0;
	}
	if (options->cipher != CIPHER_UNSET)
		return FAIL("the size of --key-file chooses the cipher; leave out --cipher");
	ret = input_open(&file, "--key-file", options->key_file) != 0 ? -1 : key_read(key, &file);
	file_close(&file);
	return ret;
}

static int
plan(struct bench *bench)
{
	const struct options *options = bench->options;
	const size_t side = options->working_set_mib > 0 ? options->working_set_mib * MIB / 2 :
							   IN_CACHE_SOURCE_BYTES;
	const size_t signed_block = pipeline_strides(options, DIRECTION_PROTECT).dst;

	if (options->op_size % options->block != 0)
		return FAIL("--op-size %" PRIu64 " is not a whole number of %" PRIu64
			    "-byte blocks",
			    options->op_size, options->block);
	if (options->encrypt_sig && options->cipher == CIPHER_NONE)
		return FAIL("--encrypt-sig needs a cipher; leave out --cipher none");
	if (options_check_blocks(options, options->direction, true) != 0)
		return -1;
	bench->op_blocks =
		(options->op_size > 0 ? options->op_size : DEFAULT_OP_BYTES) / options->block;
	bench->op_blocks = RTE_MAX(bench->op_blocks, 1u);
	bench->op_bytes = bench->op_blocks * options->block;
	bench->slot_bytes = RTE_ALIGN_CEIL(bench->op_blocks * signed_block, 64);
	bench->slots = RTE_MAX(side / bench->op_bytes, (size_t)1);
	return choose_key(bench);
}

static int
run_ops(struct bench *bench, uint8_t *src, uint8_t *dst, size_t ops)
{
	for (size_t done = 0; done < ops; done += BURST) {
		struct extent extents[BURST];
		int bad_ops;

		for (unsigned int i = 0; i < BURST; i++) {
			const size_t slot = bench->next_slot;

			extents[i] = (struct extent){
				.src = src + slot * bench->slot_bytes,
				.dst = dst + slot * bench->slot_bytes,
				.first_block = slot * bench->op_blocks,
				.blocks = bench->op_blocks,
			};
			bench->next_slot = slot + 1 == bench->slots ? 0 : slot + 1;
		}
		bad_ops = pipeline_run(&bench->pipeline, extents, BURST);
		if (bad_ops != 0)
			return bad_ops < 0 ?
				       -1 :
				       FAIL("blocks that the adapter signed fail its own check");
	}
	return 0;
}

static int
turn_pipeline(struct bench *bench, enum direction direction)
{
	pipeline_close(&bench->pipeline);
	return pipeline_open(&bench->pipeline, &bench->device, bench->options, direction,
			     &bench->key, bench->op_blocks);
}

/* Leaves the source full of protected blocks, which protect takes as plain bytes. */
static int
prepare(struct bench *bench)
{
	const struct options *options = bench->options;
	const size_t side_len = RTE_ALIGN_CEIL(bench->slots * bench->slot_bytes, 2 * HALF_PAGE);

	if (device_open(&bench->device, options) != 0)
		return -1;
	if (bench->device.takes_wrapped_keys && options->key_file == NULL &&
	    options->cipher != CIPHER_NONE)
		return FAIL("the adapter takes only wrapped keys; give one with --key-file");
	bench->buffer_len = 2 * side_len + HALF_PAGE;
	bench->src = buffer_alloc(bench->buffer_len);
	if (bench->src == NULL)
		return -1;
	bench->dst = bench->src + side_len + HALF_PAGE;
	if (turn_pipeline(bench, DIRECTION_PROTECT) != 0 ||
	    run_ops(bench, bench->dst, bench->src, bench->slots) != 0)
		return -1;
	if (options->direction == DIRECTION_VERIFY && !options->encrypt_sig) {
		key_wipe(&bench->key);
		bench->key.name = NULL;
	}
	return turn_pipeline(bench, options->direction);
}

static int
measure(struct bench *bench, double *gb_per_s)
{
	const bool in_cache = bench->options->working_set_mib == 0;
	const size_t ops = RTE_ALIGN_CEIL((in_cache ? 2 : 32) * MIB / bench->op_bytes, BURST);

	for (int samples = in_cache ? 200 : 15; samples > 0; samples--) {
		const double start = seconds_now();
		double rate;

		if (run_ops(bench, bench->src, bench->dst, ops) != 0)
			return -1;
		rate = (double)(ops * bench->op_bytes) / (seconds_now() - start) / 1e9;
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
	json_t *members = pipeline_describe(&bench->pipeline, cipher);
	char where[64] = "in cache";

	json_object_update_new(
		members, json_pack("{sI sI si sf sf}", "op_size", (json_int_t)bench->op_bytes,
				   "working_set_mib", (json_int_t)options->working_set_mib, "burst",
				   BURST, "ns_per_op", ns_per_op, "gb_per_s", gb_per_s));
	if (options->working_set_mib > 0)
		snprintf(where, sizeof(where), "over %" PRIu64 " MiB", options->working_set_mib);
	report_result(
		members,
		"%s: %.2f GB/s, %.0f ns an op (cipher %s, signature %s, %zu-byte ops, %" PRIu64
		"-byte blocks, %s)",
		direction_names[options->direction], gb_per_s, ns_per_op, cipher_names[cipher],
		sig_names[options->sig], bench->op_bytes, options->block, where);
}

void
command_bench(const struct options *options)
{
	struct bench bench = { .options = options };
	double gb_per_s = 0;

	if (plan(&bench) == 0 && prepare(&bench) == 0 && measure(&bench, &gb_per_s) == 0)
		summarise(&bench, gb_per_s);
	key_wipe(&bench.key);
	buffer_free(bench.src, bench.buffer_len);
	pipeline_close(&bench.pipeline);
	device_close(&bench.device);
}
