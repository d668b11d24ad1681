/* SPDX-License-Identifier: BSD-3-Clause */

/* Data to compress, and zlib as the reference for raw Deflate. */

#ifndef TEST_SAMPLES_H
#define TEST_SAMPLES_H

#include <stddef.h>
#include <stdint.h>

/* Words of a small vocabulary, some far more common than others. */
void sample_prose(uint64_t seed, uint8_t *bytes, size_t len);

/* Returns the stream's length. */
size_t zlib_deflate(const uint8_t *plain, size_t len, int level, int log_window, uint8_t *stream,
		    size_t room);
/* All of the stream, and no less, inflates to the plain bytes and ends with a final block. */
void assert_inflates_to(const uint8_t *stream, size_t stream_len, const uint8_t *plain, size_t len);

#endif
