/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Included ahead of the engines' gcm_avx2.c or gcm_avx512.c, this replaces each intrinsic that the
 * aesni path's CPU may lack. One that is missing here fails to compile.
 */

#ifndef TEST_EMULATED_GCM_H
#define TEST_EMULATED_GCM_H

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#include "util/compiler.h"

#define BY_LANE(name, type, operation) \
	static UNUSED __attribute__((noinline)) type name(type one, type other, int halves UNUSED) \
	{ \
		__m128i a[sizeof(type) / sizeof(__m128i)], b[ARRAY_DIM(a)]; \
		memcpy(a, &one, sizeof(a)); \
		memcpy(b, &other, sizeof(b)); \
		for (size_t i = 0; i < ARRAY_DIM(a); i++) \
			a[i] = operation; \
		memcpy(&one, a, sizeof(a)); \
		return one; \
	}
#define LANE_PRODUCT \
	_mm_clmulepi64_si128(_mm_cvtsi64_si128(a[i][halves & 1]), \
			     _mm_cvtsi64_si128(b[i][halves >> 4 & 1]), 0)

BY_LANE(aesenc_256, __m256i, _mm_aesenc_si128(a[i], b[i]))
BY_LANE(aesenclast_256, __m256i, _mm_aesenclast_si128(a[i], b[i]))
BY_LANE(clmul_256, __m256i, LANE_PRODUCT)
BY_LANE(aesenc_512, __m512i, _mm_aesenc_si128(a[i], b[i]))
BY_LANE(aesenclast_512, __m512i, _mm_aesenclast_si128(a[i], b[i]))
BY_LANE(clmul_512, __m512i, LANE_PRODUCT)
BY_LANE(shuffle_512, __m512i, _mm_shuffle_epi8(a[i], b[i]))

static UNUSED __attribute__((noinline)) __m512i
masked_load(uint64_t mask, const void *at)
{
	__m512i v = { 0 };

	for (size_t i = 0; i < sizeof(v); i++)
		if (mask >> i & 1)
			((uint8_t *)&v)[i] = ((const uint8_t *)at)[i];
	return v;
}

static UNUSED __attribute__((noinline)) void
masked_store(void *at, uint64_t mask, __m512i v)
{
	for (size_t i = 0; i < sizeof(v); i++)
		if (mask >> i & 1)
			((uint8_t *)at)[i] = ((const uint8_t *)&v)[i];
}

static UNUSED __attribute__((noinline)) __m512i
shuffle_words(__m512i v, unsigned int order)
{
	uint32_t from[16], to[16];

	memcpy(from, &v, sizeof(v));
	for (unsigned int i = 0; i < ARRAY_DIM(to); i++)
		to[i] = from[i / 4 * 4 + (order >> 2 * (i % 4) & 3)];
	return masked_load(UINT64_MAX, to);
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#undef _mm256_clmulepi64_epi128
#undef _mm512_clmulepi64_epi128
#undef _mm512_extracti64x4_epi64
#undef _mm512_shuffle_epi32
#define _mm256_aesenc_epi128(a, b) aesenc_256(a, b, 0)
#define _mm256_aesenclast_epi128(a, b) aesenclast_256(a, b, 0)
#define _mm256_clmulepi64_epi128 clmul_256
#define _mm512_aesenc_epi128(a, b) aesenc_512(a, b, 0)
#define _mm512_aesenclast_epi128(a, b) aesenclast_512(a, b, 0)
#define _mm512_clmulepi64_epi128 clmul_512
#define _mm512_shuffle_epi8(a, b) shuffle_512(a, b, 0)
#define _mm512_shuffle_epi32 shuffle_words
#define _mm512_loadu_si512(at) masked_load(UINT64_MAX, at)
#define _mm512_storeu_si512(at, v) masked_store(at, UINT64_MAX, v)
#define _mm512_maskz_loadu_epi8 masked_load
#define _mm512_mask_storeu_epi8 masked_store
#define _mm512_broadcast_i32x4(lane) masked_load(UINT64_MAX, (__m128i[]){ lane, lane, lane, lane })
#define _mm512_zextsi128_si512(lane) masked_load(UINT16_MAX, (__m128i[]){ lane })
#define _mm512_castsi512_si128(v) _mm_loadu_si128((const __m128i *)(__m512i[]){ v })
#define _mm512_extracti64x4_epi64(v, half) \
	_mm256_loadu_si256((const __m256i *)(__m512i[]){ v } + (half))
/* NOLINTEND(bugprone-reserved-identifier) */
#define vec_pin(v) (void)(v)

#endif
