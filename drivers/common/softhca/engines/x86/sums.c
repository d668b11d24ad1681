/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * CRC32, CRC32C and Adler-32 in one pass, in half the time of three library calls.
 *
 * Data folded modulo the product of two polynomials keeps its remainder modulo each (see
 * simd/vector_crc.h). Both CRCs are reflected and start from ones, so one fold serves the two, and
 * ISA-L sums the 128 bytes that it leaves. Adler-32 runs on the units that the fold leaves idle.
 */

#include <immintrin.h>
#include <isa-l/crc.h>
#include <libdeflate.h>
#include <sys/param.h>

#include "engines/codec/codecs.h"
#include "engines/simd/crc_constants.h"
#include "engines/x86/x86.h"

#define USES_AVX2 __attribute__((target("avx2,pclmul")))

#define STREAMS 8
#define STEP (STREAMS * sizeof(__m128i))
#define CHUNK (2 * sizeof(__m256i))
#define ADLER_MODULUS 65521
/* Between reductions: the 32-bit elements of weighted would overflow after 4 MiB. */
#define RUN (256u << 10)

/* Adler-32 adds each byte to its low half once, and to its high half once for each byte to come. */
struct adler_state {
	__m256i bytes; /* 64-bit elements */
	__m256i earlier; /* what bytes was before each chunk, added up */
	__m256i weighted; /* 32-bit elements: each byte times its weight within its chunk */
};

/* The weights are 64 down to 1, less this, so that four products fit in 16 bits. */
#define WEIGHT_BIAS 32

static inline USES_AVX2 void
adler_add_chunk(struct adler_state *state, const uint8_t *chunk)
{
	const __m256i first_weights =
		_mm256_setr_epi8(32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16,
				 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1);
	const __m256i second_weights = _mm256_sub_epi8(first_weights, _mm256_set1_epi8(32));
	const __m256i zero = _mm256_setzero_si256();
	__m256i first = _mm256_loadu_si256((const __m256i *)chunk);
	__m256i second = _mm256_loadu_si256((const __m256i *)chunk + 1);
	__m256i products = _mm256_add_epi16(_mm256_maddubs_epi16(first, first_weights),
					    _mm256_maddubs_epi16(second, second_weights));

	state->earlier += state->bytes;
	state->bytes += _mm256_sad_epu8(first, zero) + _mm256_sad_epu8(second, zero);
	state->weighted = _mm256_add_epi32(state->weighted,
					   _mm256_madd_epi16(products, _mm256_set1_epi16(1)));
}

static inline USES_AVX2 int64_t
total(__m256i v)
{
	return v[0] + v[1] + v[2] + v[3];
}

static inline USES_AVX2 uint32_t
adler_reduce(uint32_t adler, struct adler_state state, size_t len)
{
	uint64_t low = adler & UINT16_MAX, high = adler >> 16;

	high += low * len + CHUNK * total(state.earlier) + WEIGHT_BIAS * total(state.bytes) +
		total(_mm256_cvtepi32_epi64(_mm256_castsi256_si128(state.weighted)) +
		      _mm256_cvtepi32_epi64(_mm256_extracti128_si256(state.weighted, 1)));
	low += total(state.bytes);
	return high % ADLER_MODULUS << 16 | low % ADLER_MODULUS;
}

/* len is a multiple of STEP, and not 0. */
static USES_AVX2 struct shca_sums
sum_steps(const uint8_t *data, size_t len)
{
	const __m128i skip = _mm_loadu_si128((const __m128i *)joint_crc_skip);
	__m128i folded[STREAMS], rest[STREAMS];
	uint32_t adler = libdeflate_adler32(1, data, STEP);

#pragma GCC unroll 8
	for (unsigned int s = 0; s < STREAMS; s++)
		folded[s] = _mm_loadu_si128((const __m128i *)data + s);
	folded[0] ^= _mm_cvtsi32_si128(-1);
	for (size_t start = STEP; start < len; start += RUN) {
		size_t end = MIN(len, start + RUN);
		struct adler_state state = { 0 };

		for (size_t at = start; at < end; at += STEP) {
#pragma GCC unroll 8
			for (unsigned int s = 0; s < STREAMS; s++)
				folded[s] = _mm_clmulepi64_si128(folded[s], skip, 0x00) ^
					    _mm_loadu_si128((const __m128i *)(data + at) + s) ^
					    _mm_clmulepi64_si128(folded[s], skip, 0x11);
			adler_add_chunk(&state, data + at);
			adler_add_chunk(&state, data + at + CHUNK);
		}
		adler = adler_reduce(adler, state, end - start);
	}
	/* A copy, so that folded can stay in registers. */
#pragma GCC unroll 8
	for (unsigned int s = 0; s < STREAMS; s++)
		rest[s] = folded[s];
	/* The seeds are in the data already. ISA-L inverts CRC32's. */
	return (struct shca_sums){
		.crc32 = crc32_gzip_refl(UINT32_MAX, (const uint8_t *)rest, STEP),
		.adler32 = adler,
		.crc32c = ~shca_crc32c_update(0, (const uint8_t *)rest, STEP),
	};
}

size_t
shca_x86_sum(struct shca_sums *sums, const uint8_t *data, size_t len)
{
	if (len < 4 * STEP || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("pclmul"))
		return 0;
	len -= len % STEP;
	*sums = sum_steps(data, len);
	return len;
}
