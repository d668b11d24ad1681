/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernels at 128 bits, for CPUs with AVX2 but without VAES. */

#include <immintrin.h>

#define KERNELS shca_kernels_aesni
#define LANES 1

typedef __m128i vec;

#define VEC(operation) _mm_##operation
#define VEC_LANES(operation) _mm_##operation##_si128
#define vec_load(at) _mm_loadu_si128((const vec *)(at))
#define vec_store(at, v) _mm_storeu_si128((vec *)(at), v)
#define vec_xor _mm_xor_si128
#define vec_xor3(a, b, c) vec_xor(a, vec_xor(b, c))
#define vec_broadcast(lane) (lane)
#define vec_xor_lanes(v) (v)
#define vec_pin(v) __asm__ volatile("" : "+x"(v))

#include "engines/simd/vector_jobs.h"
