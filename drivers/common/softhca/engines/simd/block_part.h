/* SPDX-License-Identifier: BSD-3-Clause */

/* Loads and stores the first 1 to 16 bytes of a block, and touches no byte after them. */

#ifndef SHCA_ENGINES_SIMD_BLOCK_PART_H
#define SHCA_ENGINES_SIMD_BLOCK_PART_H

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#include "util/compiler.h"

/* The other bytes are zeros. Where two loads overlap, they agree. */
static ALWAYS_INLINE __m128i
block_load_part(const uint8_t *at, size_t len)
{
	uint32_t first, last;

	if (len == sizeof(__m128i))
		return _mm_loadu_si128((const __m128i *)at);
	if (len >= 8)
		return _mm_unpacklo_epi64(_mm_loadu_si64(at),
					  _mm_srl_epi64(_mm_loadu_si64(at + len - 8),
							_mm_cvtsi32_si128(8 * (16 - (int)len))));
	if (len < 4)
		return _mm_cvtsi32_si128(at[0] | at[len / 2] << 8 * (len / 2) |
					 at[len - 1] << 8 * (len - 1));
	memcpy(&first, at, sizeof(first));
	memcpy(&last, at + len - 4, sizeof(last));
	return _mm_cvtsi64_si128((long long)(first | (uint64_t)last << 8 * (len - 4)));
}

static ALWAYS_INLINE void
block_store_part(uint8_t *at, __m128i block, size_t len)
{
	uint64_t rest = _mm_cvtsi128_si64(block);

	if (len == sizeof(block)) {
		_mm_storeu_si128((__m128i *)at, block);
		return;
	}
	if (len & 8) {
		memcpy(at, &rest, 8);
		at += 8;
		rest = _mm_extract_epi64(block, 1);
	}
#pragma GCC unroll 3
	for (size_t piece = 4; piece > 0; piece /= 2) {
		if (len & piece) {
			memcpy(at, &rest, piece);
			at += piece;
			rest >>= 8 * piece;
		}
	}
}

#endif
