/* SPDX-License-Identifier: BSD-3-Clause */

/* Generates compressible text, and deflates and inflates with zlib. */

#define ZLIB_CONST
#include <zlib.h>

#include "samples.h"
#include "suite.h"

#define VOCABULARY 600
#define MEMORY_LEVEL 8

void
sample_prose(uint64_t seed, uint8_t *bytes, size_t len)
{
	for (size_t at = 0; at < len;) {
		uint64_t word = ref_random_below(&seed, 1 + ref_random_below(&seed, VOCABULARY));
		uint64_t spelling = ref_random(&word);

		for (int left = 2 + spelling % 7; left >= 0 && at < len; left--) {
			spelling /= 26;
			bytes[at++] = left == 0 ? ' ' : 'a' + spelling % 26;
		}
	}
}

size_t
zlib_deflate(const uint8_t *plain, size_t len, int level, int log_window, uint8_t *stream,
	     size_t room)
{
	z_stream z = { .next_in = plain, .avail_in = len, .next_out = stream, .avail_out = room };

	assert_int_equal(
		deflateInit2(&z, level, Z_DEFLATED, -log_window, MEMORY_LEVEL, Z_DEFAULT_STRATEGY),
		Z_OK);
	assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
	deflateEnd(&z);
	return z.total_out;
}

void
assert_inflates_to(const uint8_t *stream, size_t stream_len, const uint8_t *plain, size_t len)
{
	uint8_t *out = test_malloc(len + 1);
	z_stream z = {
		.next_in = stream,
		.avail_in = stream_len,
		.next_out = out,
		.avail_out = len + 1,
	};

	assert_int_equal(inflateInit2(&z, -MAX_WBITS), Z_OK);
	assert_int_equal(inflate(&z, Z_FINISH), Z_STREAM_END);
	inflateEnd(&z);
	assert_int_equal(z.total_in, stream_len);
	assert_int_equal(z.total_out, len);
	assert_true(memcmp(out, plain, len) == 0);
	test_free(out);
}
