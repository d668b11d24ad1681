/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * CRC32 with 256-bit carry-less multiplication, which ISA-L lacks: it has 128 and 512 bits. The
 * data is folded as in sums.c, and ISA-L sums what is left.
 */

#include <immintrin.h>
#include <isa-l/crc.h>
#include <string.h>

#include "engines/simd/crc_constants.h"
#include "engines/x86/x86.h"

#define STREAMS 4
#define STEP (STREAMS * sizeof(__m256i))

#define WIDE __attribute__((target("avx2,vpclmulqdq")))

/* The stores cost nothing, as the multiplications take longer. */
static inline __attribute__((always_inline)) WIDE __m256i
load(uint8_t *copy, const uint8_t *data, size_t at)
{
	const __m256i bytes = _mm256_loadu_si256((const __m256i *)(data + at));

	if (copy != NULL)
		_mm256_storeu_si256((__m256i *)(copy + at), bytes);
	return bytes;
}

/* copy may be NULL. */
static WIDE uint32_t
fold(uint32_t crc, uint8_t *copy, const uint8_t *data, size_t len)
{
	const __m256i skip =
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)joint_crc_skip));
	__m256i folded[STREAMS], rest[2 * STREAMS];
	size_t at;

#pragma GCC unroll 4
	for (unsigned int s = 0; s < STREAMS; s++)
		folded[s] = load(copy, data, s * sizeof(__m256i));
	folded[0] ^= (__m256i){ ~crc };
	for (at = STEP; at + STEP <= len; at += STEP) {
#pragma GCC unroll 4
		for (unsigned int s = 0; s < STREAMS; s++)
			folded[s] = _mm256_clmulepi64_epi128(folded[s], skip, 0x00) ^
				    load(copy, data, at + s * sizeof(__m256i)) ^
				    _mm256_clmulepi64_epi128(folded[s], skip, 0x11);
	}
#pragma GCC unroll 4
	for (unsigned int s = 0; s < STREAMS; s++)
		rest[s] = folded[s];
	if (at < len) {
		memcpy(rest + STREAMS, data + at, len - at);
		if (copy != NULL)
			memcpy(copy + at, rest + STREAMS, len - at);
	}
	/* The seed is in the data already, and ISA-L inverts this one. */
	return crc32_gzip_refl(UINT32_MAX, (const uint8_t *)rest, STEP + len - at);
}

static bool
beats_isal(size_t len)
{
	return len >= 4 * STEP && __builtin_cpu_supports("avx2") &&
	       __builtin_cpu_supports("vpclmulqdq") && !__builtin_cpu_supports("avx512f");
}

uint32_t
shca_x86_crc32(uint32_t crc, const uint8_t *data, size_t len)
{
	return beats_isal(len) ? fold(crc, NULL, data, len) : crc32_gzip_refl(crc, data, len);
}

bool
shca_x86_crc32_copy(uint32_t *crc, uint8_t *copy, const uint8_t *data, size_t len)
{
	if (!beats_isal(len))
		return false;
	*crc = fold(*crc, copy, data, len);
	return true;
}
