/* SPDX-License-Identifier: BSD-3-Clause */

/* The engine reads what zlib writes, and says what is wrong with what it cannot read. */

#define ZLIB_CONST

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "deflate_parser.h"
#include "jobs.h"

#define LOG_MAX_LENGTH 17
#define MAX_STREAM (2u << LOG_MAX_LENGTH)

static uint64_t seed = 2;
static uint8_t stream[MAX_STREAM];

/* Fills stream, with any of zlib's levels, windows and strategies, and a flush on the way. */
static uint32_t
zlib_writes(const uint8_t *plain, uint32_t length)
{
	z_stream z = { .next_in = plain, .next_out = stream, .avail_out = sizeof(stream) };
	int level = (int)ref_random_below(&seed, 10);
	int log_window = 9 + (int)ref_random_below(&seed, 7);
	int strategy = (int)ref_random_below(&seed, Z_FIXED + 1);

	assert_int_equal(deflateInit2(&z, level, Z_DEFLATED, -log_window, 8, strategy), Z_OK);
	z.avail_in = ref_random_below(&seed, length + 1);
	deflate(&z, (int)ref_random_below(&seed, Z_FULL_FLUSH + 1));
	z.avail_in = length - z.total_in;
	assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
	deflateEnd(&z);
	return z.total_out;
}

static enum shca_codec_result
result_of(uint32_t size, uint32_t room)
{
	struct shca_codec_job job = fenced_job(stream, size, room);

	return shca_inflate(codecs, &job);
}

static void
any_stream_fills_an_exact_room(void **state __attribute__((unused)))
{
	for (unsigned int n = 0; n < 600; n++) {
		uint32_t length = sample_length(LOG_MAX_LENGTH, &seed);
		uint8_t *plain = sample_new(n % SAMPLE_KINDS, length, &seed);
		uint32_t size = zlib_writes(plain, length);
		uint32_t trailing = n % 5 == 0 ? sample_length(8, &seed) : 0;
		struct shca_codec_job job;

		ref_random_fill(&seed, stream + size, trailing);
		job = fenced_job(stream, size + trailing, length + (n % 7 == 0 ? 1000 : 0));
		assert_int_equal(shca_inflate(codecs, &job), SHCA_CODEC_DONE);
		assert_int_equal(job.produced, length);
		assert_memory_equal(job.dst, plain, length);
		if (length > 0) {
			uint32_t less = 1 + sample_length(LOG_MAX_LENGTH, &seed) % length;

			assert_int_equal(result_of(size, length - less), SHCA_CODEC_NO_ROOM);
		}
		free(plain);
	}
}

static void
every_prefix_is_truncated(void **state __attribute__((unused)))
{
	for (unsigned int n = 0; n < 200; n++) {
		uint32_t length = sample_length(11, &seed);
		uint8_t *plain = sample_new(n % SAMPLE_KINDS, length, &seed);
		uint32_t size = zlib_writes(plain, length);

		for (uint32_t cut = 0; cut < size; cut++)
			assert_int_equal(result_of(cut, length + n % 2 * 1000),
					 SHCA_CODEC_TRUNCATED);
		free(plain);
	}
}

static void
handmade_streams_get_their_verdicts(void **state __attribute__((unused)))
{
	static const struct {
		const char *name, *hex;
		uint32_t room;
		enum shca_codec_result result;
	} cases[] = {
		{ "no input", "", 0, SHCA_CODEC_TRUNCATED },
		{ "empty fixed block", "0300", 0, SHCA_CODEC_DONE },
		{ "empty stored block", "010000ffff", 0, SHCA_CODEC_DONE },
		{ "no final block", "000100feff61", 1, SHCA_CODEC_TRUNCATED },
		{ "a byte and no room", "4b0400", 0, SHCA_CODEC_NO_ROOM },
		{ "reserved block type", "0700", 100, SHCA_CODEC_CORRUPT },
		{ "reserved block type after a full room", "000100feff6107", 1,
		  SHCA_CODEC_CORRUPT },
		{ "stored length and its complement differ", "010100ffff61", 100,
		  SHCA_CODEC_CORRUPT },
		{ "match before the start", "030200", 100, SHCA_CODEC_CORRUPT },
		{ "too many short codes", "05e09324499224499200", 100, SHCA_CODEC_CORRUPT },
	};

	for (size_t i = 0; i < ARRAY_DIM(cases); i++) {
		uint32_t size = ref_from_hex(cases[i].hex, stream, sizeof(stream));

		if (result_of(size, cases[i].room) != cases[i].result)
			fail_msg("%s", cases[i].name);
	}
}

/* Deflate has no checksum, so some damage yields other data. */
static void
damage_stays_inside_the_buffers(void **state __attribute__((unused)))
{
	unsigned int results[SHCA_CODEC_CORRUPT + 1] = { 0 };

	for (unsigned int n = 0; n < 3000; n++) {
		uint32_t length = sample_length(12, &seed);
		uint8_t *plain = sample_new(n % SAMPLE_KINDS, length, &seed);
		uint32_t size = zlib_writes(plain, length);
		z_stream z = {
			.next_in = stream, .avail_in = size, .next_out = plain, .avail_out = length
		};
		struct shca_codec_job job;
		enum shca_codec_result result;

		stream[ref_random_below(&seed, size)] ^= 1 << n % 8;
		job = fenced_job(stream, size, length);
		result = shca_inflate(codecs, &job);
		results[result]++;
		assert_int_equal(inflateInit2(&z, -MAX_WBITS), Z_OK);
		if (inflate(&z, Z_FINISH) == Z_STREAM_END) {
			assert_int_equal(result, SHCA_CODEC_DONE);
			assert_int_equal(job.produced, z.total_out);
			assert_memory_equal(job.dst, plain, job.produced);
		}
		inflateEnd(&z);
		free(plain);
	}
	for (size_t result = 0; result < ARRAY_DIM(results); result++)
		assert_true(results[result] >= 50);
}

/* The other tests trust the parser. */
static void
parser_reports_known_shapes(void **state __attribute__((unused)))
{
	/* Two stored bytes; then with fixed codes a literal, and 258 bytes from 3 back. */
	uint32_t size = ref_from_hex("000200fdff61624b1e4500ff", stream, sizeof(stream));
	struct shca_codec_job job = fenced_job(stream, size, 261);
	struct deflate_shape shape;

	assert_int_equal(shca_inflate(codecs, &job), SHCA_CODEC_DONE);
	assert_memory_equal(job.dst + 255, "abcabc", 6);
	assert_true(deflate_parse(stream, size, &shape));
	assert_true(shape.stored_blocks == 1 && shape.fixed_blocks == 1 &&
		    shape.dynamic_blocks == 0);
	assert_true(shape.max_distance == 3 && shape.max_block == 259);
	assert_true(shape.plain_size == 261 && shape.stream_size == size - 1);
	assert_false(deflate_parse(stream, size - 2, &shape));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_stream_fills_an_exact_room),
		cmocka_unit_test(every_prefix_is_truncated),
		cmocka_unit_test(handmade_streams_get_their_verdicts),
		cmocka_unit_test(damage_stays_inside_the_buffers),
		cmocka_unit_test(parser_reports_known_shapes),
	};

	return cmocka_run_group_tests(tests, codecs_start, codecs_stop);
}
