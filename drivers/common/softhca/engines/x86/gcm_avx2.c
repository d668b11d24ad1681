/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-GCM at 256 bits. Tests also build this file against emulated instructions. */

#include "engines/simd/block_part.h"

#ifndef KERNEL
#define KERNEL shca_gcm_avx2
#define vec_pin(v) __asm__ volatile("" : "+x"(v))
#endif
#define LANES 2

typedef __m256i vec;

#define vec_load(at) _mm256_loadu_si256((const vec *)(at))
#define vec_store(at, v) _mm256_storeu_si256((vec *)(at), v)
#define vec_aesenc _mm256_aesenc_epi128
#define vec_aesenclast _mm256_aesenclast_epi128
#define vec_clmul _mm256_clmulepi64_epi128
#define vec_shuffle _mm256_shuffle_epi8
#define vec_swap_halves(v) _mm256_shuffle_epi32(v, 0x4e)
#define vec_broadcast _mm256_broadcastsi128_si256
#define vec_widen _mm256_zextsi128_si256
#define vec_first_lane _mm256_castsi256_si128

static ALWAYS_INLINE __m128i
vec_xor_lanes(vec v)
{
	return vec_first_lane(v) ^ _mm256_extracti128_si256(v, 1);
}

static ALWAYS_INLINE vec
vec_load_part(const uint8_t *at, size_t len)
{
	if (len <= sizeof(__m128i))
		return vec_widen(block_load_part(at, len));
	return _mm256_set_m128i(block_load_part(at + sizeof(__m128i), len - sizeof(__m128i)),
				_mm_loadu_si128((const __m128i *)at));
}

static ALWAYS_INLINE void
vec_store_part(uint8_t *at, vec v, size_t len)
{
	block_store_part(at, vec_first_lane(v), MIN(len, sizeof(__m128i)));
	if (len > sizeof(__m128i))
		block_store_part(at + sizeof(__m128i), _mm256_extracti128_si256(v, 1),
				 len - sizeof(__m128i));
}

#include "engines/simd/vector_gcm.h"
