/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernels at 256 bits. Tests also build this file against emulated instructions. */

#include <immintrin.h>

#ifndef KERNELS
#define KERNELS shca_kernels_avx2
#define vec_pin(v) __asm__ volatile("" : "+x"(v))
#endif
#define LANES 2

typedef __m256i vec;

#define VEC(operation) _mm256_##operation
#define VEC_LANES(operation) _mm256_##operation##_epi128
#define vec_load(at) _mm256_loadu_si256((const vec *)(at))
#define vec_store(at, v) _mm256_storeu_si256((vec *)(at), v)
#define vec_xor _mm256_xor_si256
#define vec_xor3(a, b, c) vec_xor(a, vec_xor(b, c))
#define vec_broadcast _mm256_broadcastsi128_si256

static inline __m128i
vec_xor_lanes(vec v)
{
	return _mm_xor_si128(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
}

#include "engines/simd/vector_jobs.h"
