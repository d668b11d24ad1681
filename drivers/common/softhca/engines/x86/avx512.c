/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernels at 512 bits. Tests also build this file against emulated instructions. */

#include <immintrin.h>

#ifndef KERNELS
#define KERNELS shca_kernels_avx512
#define vec_pin(v) __asm__ volatile("" : "+v"(v))
#endif
#define LANES 4

typedef __m512i vec;

#define VEC(operation) _mm512_##operation
#define VEC_LANES(operation) _mm512_##operation##_epi128
#define vec_load _mm512_loadu_si512
#define vec_store _mm512_storeu_si512
#define vec_xor _mm512_xor_si512
#define vec_xor3(a, b, c) _mm512_ternarylogic_epi64(a, b, c, 0x96)
#define vec_broadcast _mm512_broadcast_i32x4
#define vec_repeat(word) vec_broadcast(_mm_set1_epi64x((long long)(word)))
#define vec_affine(bytes, matrices) _mm512_gf2p8affine_epi64_epi8(bytes, matrices, 0)

static inline __m128i
vec_xor_lanes(vec v)
{
	__m256i half = _mm256_xor_si256(_mm512_castsi512_si256(v), _mm512_extracti64x4_epi64(v, 1));

	return _mm_xor_si128(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
}

#include "engines/simd/vector_jobs.h"
