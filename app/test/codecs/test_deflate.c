/* SPDX-License-Identifier: BSD-3-Clause */

/* zlib reads what the engine writes, and the parser says whether it kept to its options. */

#define ZLIB_CONST

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "deflate_parser.h"
#include "jobs.h"

#define OP_SIZE 59460

struct trial {
	struct shca_deflate_options options;
	enum sample_kind kind;
	uint32_t length;
};

#define require(trial, condition) \
	do { \
		if (!(condition)) \
			fail_msg( \
				"%s: level %u, window %u, block %u, dynamic %d, kind %d, %u bytes", \
				#condition, (trial).options.level, (trial).options.log_window, \
				(trial).options.log_block, (trial).options.dynamic, (trial).kind, \
				(trial).length); \
	} while (0)

static uint64_t seed = 1;

static bool
zlib_reads(const uint8_t *stream, size_t size, const uint8_t *plain, size_t length)
{
	uint8_t *out = malloc(length + 1);
	z_stream z = { .next_in = stream, .avail_in = size, .next_out = out, .avail_out = length };
	bool same;

	assert_int_equal(inflateInit2(&z, -MAX_WBITS), Z_OK);
	same = inflate(&z, Z_FINISH) == Z_STREAM_END && z.avail_in == 0 && z.avail_out == 0 &&
	       memcmp(out, plain, length) == 0;
	inflateEnd(&z);
	free(out);
	return same;
}

static uint32_t
stored_size(struct trial trial)
{
	uint32_t block = trial.options.log_block < 15 ? 1u << trial.options.log_block : 65535;

	return trial.length + 5 * MAX(howmany(trial.length, block), 1);
}

/* Checks all that holds for any job, and returns the output's shape. */
static struct deflate_shape
run_on(struct trial trial, const uint8_t *plain)
{
	const struct shca_deflate_options *options = &trial.options;
	struct shca_codec_job job = fenced_job(plain, trial.length, stored_size(trial) + 1000);
	struct deflate_shape shape;
	uint32_t size, sum;

	require(trial, shca_deflate(codecs, options, &job) == SHCA_CODEC_DONE);
	size = job.produced;
	sum = crc32(0, job.dst, size);
	require(trial, size <= stored_size(trial));
	require(trial, zlib_reads(job.dst, size, plain, trial.length));
	require(trial, deflate_parse(job.dst, size, &shape));
	require(trial, shape.plain_size == trial.length && shape.stream_size == size);
	require(trial, options->dynamic || shape.dynamic_blocks == 0);
	require(trial, shape.max_distance <= 1u << options->log_window);
	require(trial, options->log_block == 15 || shape.max_block <= 1u << options->log_block);

	job = fenced_job(plain, trial.length, size);
	require(trial, shca_deflate(codecs, options, &job) == SHCA_CODEC_DONE);
	require(trial, job.produced == size && crc32(0, job.dst, size) == sum);

	job = fenced_job(plain, trial.length, size - 1 - sample_length(17, &seed) % size);
	require(trial, shca_deflate(codecs, options, &job) == SHCA_CODEC_NO_ROOM);
	return shape;
}

static struct deflate_shape
run(struct trial trial)
{
	uint8_t *plain = sample_new(trial.kind, trial.length, &seed);
	struct deflate_shape shape = run_on(trial, plain);

	free(plain);
	return shape;
}

static void
any_job_keeps_to_its_options_and_its_room(void **state __attribute__((unused)))
{
	for (unsigned int n = 0; n < 1500; n++) {
		struct trial trial = { .options.level = 1 + n % 9, .options.dynamic = n % 2 };

		trial.options.log_window = MIN(10 + n / 2 % 8, 15);
		trial.options.log_block = ref_random_below(&seed, 36);
		if (trial.options.log_block < 4 || trial.options.log_block > 15)
			trial.options.log_block = 15;
		trial.kind = ref_random_below(&seed, SAMPLE_KINDS);
		trial.length = sample_length(17, &seed);
		run(trial);
	}
}

/* One for each way through the libraries. */
static const struct shca_deflate_options ways[] = {
	{ 1, 15, 15, false }, { 1, 15, 15, true },  { 2, 15, 15, true }, { 3, 15, 15, true },
	{ 6, 15, 15, true },  { 4, 15, 15, false }, { 4, 12, 15, true }, { 1, 15, 14, false },
};

static void
noise_is_stored(void **state __attribute__((unused)))
{
	static const uint32_t lengths[] = { 0, 1, 4096, OP_SIZE, 65535, 65536, 131070, 131071 };

	for (size_t w = 0; w < ARRAY_DIM(ways); w++) {
		for (size_t i = 0; i < ARRAY_DIM(lengths); i++) {
			struct trial trial = { ways[w], SAMPLE_NOISE, lengths[i] };
			struct deflate_shape shape = run(trial);

			require(trial, trial.length == 1 || shape.stored_blocks > 0);
		}
	}
}

/* igzip has a short cut for runs, with dynamic codes. */
static void
runs_shrink_with_either_kind_of_codes(void **state __attribute__((unused)))
{
	for (size_t w = 0; w < ARRAY_DIM(ways); w++) {
		for (int kind = SAMPLE_ZEROS; kind <= SAMPLE_ONES; kind++) {
			struct trial trial = { ways[w], kind, OP_SIZE };

			require(trial, run(trial).stream_size < OP_SIZE / 50);
		}
	}
}

static void
each_window_is_used_and_never_passed(void **state __attribute__((unused)))
{
	for (unsigned int log_window = 10; log_window <= 15; log_window++) {
		for (size_t w = 0; w < ARRAY_DIM(ways); w++) {
			struct trial trial = { ways[w], SAMPLE_ECHOES, 70000 };

			trial.options.log_window = log_window;
			run(trial);
			trial.kind = SAMPLE_TEXT;
			require(trial, run(trial).max_distance > 1u << (log_window - 1));
		}
	}
}

static void
blocks_are_as_large_as_their_limit(void **state __attribute__((unused)))
{
	for (unsigned int log_block = 4; log_block < 15; log_block++) {
		for (uint32_t length = 1u << log_block; length < 4u << log_block;
		     length += length + 1) {
			struct trial trial = { { 1 + log_block % 9, 15, log_block, log_block % 2 },
					       SAMPLE_TEXT,
					       length };

			require(trial, run(trial).max_block == 1u << log_block);
		}
	}
}

static void
higher_levels_and_dynamic_codes_give_less(void **state __attribute__((unused)))
{
	uint8_t *text = sample_new(SAMPLE_TEXT, OP_SIZE, &seed);
	size_t sizes[2][10];

	for (unsigned int level = 1; level <= 9; level++) {
		struct trial trial = { { level, 15, 15, false }, SAMPLE_TEXT, OP_SIZE };

		sizes[0][level] = run_on(trial, text).stream_size;
		trial.options.dynamic = true;
		sizes[1][level] = run_on(trial, text).stream_size;
		require(trial, sizes[1][level] < sizes[0][level] && sizes[0][level] < OP_SIZE / 2);
	}
	for (int dynamic = 0; dynamic < 2; dynamic++) {
		assert_true(sizes[dynamic][6] < sizes[dynamic][1]);
		assert_true(sizes[dynamic][9] <= sizes[dynamic][6]);
	}
	free(text);
}

/* igzip takes 4 MiB at a time, and libdeflate hands anything larger to zlib. */
static void
large_jobs_are_one_stream(void **state __attribute__((unused)))
{
	static const struct trial trials[] = {
		{ { 1, 15, 15, true }, SAMPLE_NOISE, (8u << 20) + 1 },
		{ { 1, 15, 15, true }, SAMPLE_ZEROS, (8u << 20) + 1 },
		{ { 1, 10, 15, false }, SAMPLE_MIXED, (4u << 20) + 1 },
		{ { 2, 15, 15, true }, SAMPLE_MIXED, (4u << 20) + 1 },
		{ { 3, 15, 15, true }, SAMPLE_NOISE, 4u << 20 },
		{ { 3, 15, 15, true }, SAMPLE_ONES, (4u << 20) + 1 },
	};

	for (size_t i = 0; i < ARRAY_DIM(trials); i++) {
		size_t size = run(trials[i]).stream_size;

		require(trials[i], trials[i].kind == SAMPLE_NOISE || size < trials[i].length);
	}
}

/* The engines never end a zlib stream, so whatever one took from the heap would stay taken. */
static void
jobs_leave_the_heap_alone(void **state __attribute__((unused)))
{
	static uint8_t stream[OP_SIZE];
	uint8_t *text = sample_new(SAMPLE_TEXT, OP_SIZE, &seed);
	struct mallinfo2 before = mallinfo2(), after;

	for (size_t w = 0; w < ARRAY_DIM(ways); w++) {
		struct shca_codec_job there = { text, stream, OP_SIZE, OP_SIZE };
		struct shca_codec_job back = { stream, text, 1000, OP_SIZE };

		assert_int_equal(shca_deflate(codecs, &ways[w], &there), SHCA_CODEC_DONE);
		assert_int_equal(shca_inflate(codecs, &back), SHCA_CODEC_TRUNCATED);
	}
	after = mallinfo2();
	assert_int_equal(after.uordblks + after.hblkhd, before.uordblks + before.hblkhd);
	free(text);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_job_keeps_to_its_options_and_its_room),
		cmocka_unit_test(noise_is_stored),
		cmocka_unit_test(runs_shrink_with_either_kind_of_codes),
		cmocka_unit_test(each_window_is_used_and_never_passed),
		cmocka_unit_test(blocks_are_as_large_as_their_limit),
		cmocka_unit_test(higher_levels_and_dynamic_codes_give_less),
		cmocka_unit_test(large_jobs_are_one_stream),
		cmocka_unit_test(jobs_leave_the_heap_alone),
	};

	return cmocka_run_group_tests(tests, codecs_start, codecs_stop);
}
