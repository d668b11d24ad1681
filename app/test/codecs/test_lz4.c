/* SPDX-License-Identifier: BSD-3-Clause */

/* The engine reads bare blocks, and the blocks of the frames that liblz4 writes. */

#include <lz4.h>
#include <lz4frame.h>
#include <stdlib.h>

#include "jobs.h"

#define LOG_MAX_LENGTH 19
#define END_MARK_SIZE 4

static uint64_t seed = 3;
static uint8_t buffer[2u << LOG_MAX_LENGTH];

struct encoded {
	enum shca_lz4_framing framing;
	bool independent;
	uint8_t *bytes;
	uint32_t size;
};

static struct encoded
encode(enum shca_lz4_framing framing, bool independent, const uint8_t *plain, uint32_t length)
{
	LZ4F_preferences_t preferences = {
		.frameInfo.blockMode = independent ? LZ4F_blockIndependent : LZ4F_blockLinked,
		.frameInfo.blockChecksumFlag = framing == SHCA_LZ4_CHECKED_BLOCKS,
	};
	size_t size, header = 0;

	if (framing == SHCA_LZ4_BARE) {
		size = LZ4_compress_default((const char *)plain, (char *)buffer, (int)length,
					    sizeof(buffer));
	} else {
		size = LZ4F_compressFrame(buffer, sizeof(buffer), plain, length, &preferences);
		assert_false(LZ4F_isError(size));
		header = LZ4F_headerSize(buffer, size);
	}
	return (struct encoded){ framing, independent, buffer + header, size - header };
}

static enum shca_codec_result
result_of(struct encoded in, uint32_t room)
{
	struct shca_codec_job job = fenced_job(in.bytes, in.size, room);

	return shca_lz4_decode(in.framing, in.independent, &job);
}

static void
every_framing_fills_an_exact_room(void **state __attribute__((unused)))
{
	for (unsigned int n = 0; n < 900; n++) {
		uint32_t length = sample_length(LOG_MAX_LENGTH, &seed);
		uint8_t *plain = sample_new(ref_random_below(&seed, SAMPLE_KINDS), length, &seed);
		struct encoded in = encode(n % 3, n % 2, plain, length);
		struct shca_codec_job job;

		/* The end mark may be left out, or have anything after it. */
		if (in.framing != SHCA_LZ4_BARE && n % 5 == 0)
			in.size -= END_MARK_SIZE;
		else if (in.framing != SHCA_LZ4_BARE && n % 5 == 1)
			in.bytes[in.size++] = UINT8_MAX;
		job = fenced_job(in.bytes, in.size, length + (n % 7 == 0 ? 1000 : 0));
		assert_int_equal(shca_lz4_decode(in.framing, in.independent, &job),
				 SHCA_CODEC_DONE);
		assert_int_equal(job.produced, length);
		assert_memory_equal(job.dst, plain, length);
		if (length > 0) {
			uint32_t less = 1 + sample_length(LOG_MAX_LENGTH, &seed) % length;

			assert_int_equal(result_of(in, length - less), SHCA_CODEC_NO_ROOM);
		}
		free(plain);
	}
}

static void
linked_blocks_are_refused_as_independent(void **state __attribute__((unused)))
{
	uint8_t *plain = sample_new(SAMPLE_TEXT, 200000, &seed);
	struct encoded in = encode(SHCA_LZ4_BLOCKS, false, plain, 200000);

	assert_int_equal(result_of(in, 200000), SHCA_CODEC_DONE);
	in.independent = true;
	assert_int_equal(result_of(in, 200000), SHCA_CODEC_CORRUPT);
	free(plain);
}

static void
a_cut_inside_a_framed_block_is_truncated(void **state __attribute__((unused)))
{
	for (unsigned int n = 0; n < 2 * SAMPLE_KINDS; n++) {
		uint8_t *plain = sample_new(n / 2, 500, &seed);
		struct encoded in = encode(SHCA_LZ4_BLOCKS + n % 2, true, plain, 500);

		for (in.size -= END_MARK_SIZE + 1; in.size > 0; in.size--)
			assert_int_equal(result_of(in, 500), SHCA_CODEC_TRUNCATED);
		free(plain);
	}
}

static void
damage_stays_inside_the_buffers_and_checksums_catch_it(void **state __attribute__((unused)))
{
	for (unsigned int n = 0; n < 3000; n++) {
		uint32_t length = 1 + sample_length(12, &seed);
		uint8_t *plain = sample_new(ref_random_below(&seed, SAMPLE_KINDS), length, &seed);
		struct encoded in = encode(n % 3, n % 2, plain, length);
		uint32_t at = ref_random_below(&seed, in.size);
		enum shca_codec_result result;

		in.bytes[at] ^= 1 << n % 8;
		result = result_of(in, length);
		if (in.framing == SHCA_LZ4_CHECKED_BLOCKS && at >= 4 &&
		    at < in.size - END_MARK_SIZE)
			assert_int_equal(result, SHCA_CODEC_CORRUPT);
		free(plain);
	}
}

static void
handmade_blocks_get_their_verdicts(void **state __attribute__((unused)))
{
	static const struct {
		const char *name, *hex;
		enum shca_lz4_framing framing;
		enum shca_codec_result result;
	} cases[] = {
		{ "whole", "14610100506162636465", SHCA_LZ4_BARE, SHCA_CODEC_DONE },
		{ "no input", "", SHCA_LZ4_BARE, SHCA_CODEC_TRUNCATED },
		{ "cut in a length", "f0ff", SHCA_LZ4_BARE, SHCA_CODEC_TRUNCATED },
		{ "cut in the literals", "506162", SHCA_LZ4_BARE, SHCA_CODEC_TRUNCATED },
		{ "cut in an offset", "146101", SHCA_LZ4_BARE, SHCA_CODEC_TRUNCATED },
		{ "cut after a match", "14610100", SHCA_LZ4_BARE, SHCA_CODEC_TRUNCATED },
		{ "match before the start", "14610200506162636465", SHCA_LZ4_BARE,
		  SHCA_CODEC_CORRUPT },
		{ "long match", "1f610100ff00506162636465", SHCA_LZ4_BARE, SHCA_CODEC_NO_ROOM },
		{ "no blocks", "", SHCA_LZ4_BLOCKS, SHCA_CODEC_DONE },
		{ "literals pass the block's end", "0300000050616200000000", SHCA_LZ4_BLOCKS,
		  SHCA_CODEC_CORRUPT },
		{ "largest size word", "ffffffff00000000", SHCA_LZ4_CHECKED_BLOCKS,
		  SHCA_CODEC_TRUNCATED },
	};

	for (size_t i = 0; i < ARRAY_DIM(cases); i++) {
		struct encoded in = { cases[i].framing, true, buffer,
				      ref_from_hex(cases[i].hex, buffer, sizeof(buffer)) };

		if (result_of(in, 100) != cases[i].result)
			fail_msg("%s", cases[i].name);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_framing_fills_an_exact_room),
		cmocka_unit_test(linked_blocks_are_refused_as_independent),
		cmocka_unit_test(a_cut_inside_a_framed_block_is_truncated),
		cmocka_unit_test(damage_stays_inside_the_buffers_and_checksums_catch_it),
		cmocka_unit_test(handmade_blocks_get_their_verdicts),
	};

	return cmocka_run_group_tests(tests, codecs_start, codecs_stop);
}
