/* SPDX-License-Identifier: BSD-3-Clause */

/* The checksums that the codecs report, against reference implementations. */

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "jobs.h"

/* Any CPU can run them all: the code behind each asks what the CPU has. */
static struct shca_codecs *on_path[SHCA_PATH_COUNT];

static void
sums_have_their_published_values(void **state __attribute__((unused)))
{
	static const struct {
		const char *text;
		struct shca_sums sums;
		uint32_t xxhash32;
	} cases[] = {
		{ "", { 0, 1, 0 }, 0x02cc5d05 },
		{ "abc", { 0x352441c2, 0x024d0127, 0x364b3fb7 }, 0x32d153ff },
		{ "123456789", { 0xcbf43926, 0x091e01de, 0xe3069283 }, 0x937bad67 },
	};

	for (size_t i = 0; i < ARRAY_DIM(cases); i++) {
		const uint8_t *data = (const uint8_t *)cases[i].text;
		struct shca_sums sums = shca_sum(codecs, data, strlen(cases[i].text));

		assert_memory_equal(&sums, &cases[i].sums, sizeof(sums));
		assert_int_equal(shca_xxhash32(data, strlen(cases[i].text)), cases[i].xxhash32);
	}
}

static void
compare(enum sample_kind kind, uint32_t length, uint64_t *seed)
{
	uint8_t *data = sample_new(kind, length, seed), *copy = calloc(1, length + 1);
	const struct shca_sums expected = {
		.crc32 = crc32(0, data, length),
		.adler32 = adler32(1, data, length),
		.crc32c = ref_checksum(REF_SIG_CRC32C, true, data, length),
	};

	for (int path = 0; path < SHCA_PATH_COUNT; path++) {
		struct shca_sums sums =
			shca_sum(on_path[path], fenced_job(data, length, 0).src, length);

		assert_memory_equal(&sums, &expected, sizeof(sums));
	}
	assert_int_equal(shca_crc32(length, fenced_job(data, length, 0).src, length),
			 crc32(length, data, length));
	assert_int_equal(shca_crc32_copy(length, copy, fenced_job(data, length, 0).src, length),
			 crc32(length, data, length));
	assert_memory_equal(copy, data, length);
	assert_int_equal(copy[length], 0);
	free(copy);
	free(data);
}

/* Bytes of 0xff are the first to overflow Adler-32's sums. */
static void
sums_of_any_length_equal_the_references(void **state __attribute__((unused)))
{
	uint64_t seed = 4;

	for (int path = 0; path < SHCA_PATH_COUNT; path++)
		on_path[path] = shca_codecs_new(path);
	for (uint32_t length = 0; length < 1100; length++)
		compare(SAMPLE_NOISE, length, &seed);
	for (unsigned int n = 0; n < 300; n++)
		compare(n % 2 ? SAMPLE_ONES : SAMPLE_NOISE, sample_length(18, &seed), &seed);
	compare(SAMPLE_ONES, 2u << 20, &seed);
	for (int path = 0; path < SHCA_PATH_COUNT; path++)
		shca_codecs_free(on_path[path]);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sums_have_their_published_values),
		cmocka_unit_test(sums_of_any_length_equal_the_references),
	};

	return cmocka_run_group_tests(tests, codecs_start, codecs_stop);
}
