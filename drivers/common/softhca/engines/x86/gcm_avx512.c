/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-GCM at 512 bits. Tests also build this file against emulated instructions. */

#include "engines/simd/block_part.h"

#ifndef KERNEL
#define KERNEL shca_gcm_avx512
#define vec_pin(v) __asm__ volatile("" : "+v"(v))
#endif
#define LANES 4

typedef __m512i vec;

#define BYTE_MASK(len) ((UINT64_C(1) << (len)) - 1)

#define vec_load(at) _mm512_loadu_si512((const vec *)(at))
#define vec_store(at, v) _mm512_storeu_si512((vec *)(at), v)
#define vec_aesenc _mm512_aesenc_epi128
#define vec_aesenclast _mm512_aesenclast_epi128
#define vec_clmul _mm512_clmulepi64_epi128
#define vec_shuffle _mm512_shuffle_epi8
#define vec_swap_halves(v) _mm512_shuffle_epi32(v, 0x4e)
#define vec_broadcast _mm512_broadcast_i32x4
#define vec_widen _mm512_zextsi128_si512
#define vec_first_lane _mm512_castsi512_si128
#define vec_load_part(at, len) _mm512_maskz_loadu_epi8(BYTE_MASK(len), at)
#define vec_store_part(at, v, len) _mm512_mask_storeu_epi8(at, BYTE_MASK(len), v)

static ALWAYS_INLINE __m128i
vec_xor_lanes(vec v)
{
	const __m256i half = _mm512_extracti64x4_epi64(v, 0) ^ _mm512_extracti64x4_epi64(v, 1);

	return _mm256_castsi256_si128(half) ^ _mm256_extracti128_si256(half, 1);
}

#include "engines/simd/vector_gcm.h"
