/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Included ahead of the engines' avx2.c or avx512.c, this replaces each intrinsic that the aesni
 * path's CPU may lack by a call to an emulation. One that is missing here fails to compile.
 */

#ifndef TEST_EMULATED_H
#define TEST_EMULATED_H

#include <immintrin.h>

typedef struct {
	__m128i lanes[4];
} emulated;

emulated emulated_load(const void *at);
void emulated_store(void *at, emulated v);
emulated emulated_broadcast(__m128i lane);
__m256i emulated_half(emulated v, int which);
emulated emulated_ternary(emulated a, emulated b, emulated c, int table);
emulated emulated_clmul(emulated a, emulated b, int halves);
emulated emulated_xor_si512(emulated a, emulated b);
emulated emulated_shuffle_epi8(emulated a, emulated b);
emulated emulated_shuffle_epi32(emulated v, int order);
emulated emulated_sllv_epi64(emulated a, emulated b);
emulated emulated_srlv_epi64(emulated a, emulated b);
emulated emulated_unpacklo_epi64(emulated a, emulated b);
emulated emulated_unpackhi_epi64(emulated a, emulated b);
emulated emulated_shift_bytes(emulated v, int up);
emulated emulated_affine(emulated bytes, emulated matrices, int constant);
emulated emulated_aesenc(emulated a, emulated b);
emulated emulated_aesenclast(emulated a, emulated b);
emulated emulated_aesdec(emulated a, emulated b);
emulated emulated_aesdeclast(emulated a, emulated b);
__m256i emulated_clmul_256(__m256i a, __m256i b, int halves);
__m256i emulated_aesenc_256(__m256i a, __m256i b);
__m256i emulated_aesenclast_256(__m256i a, __m256i b);
__m256i emulated_aesdec_256(__m256i a, __m256i b);
__m256i emulated_aesdeclast_256(__m256i a, __m256i b);

#ifdef KERNELS
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#undef _mm512_extracti64x4_epi64
#undef _mm512_ternarylogic_epi64
#undef _mm512_shuffle_epi32
#undef _mm512_clmulepi64_epi128
#undef _mm512_bslli_epi128
#undef _mm512_bsrli_epi128
#undef _mm512_gf2p8affine_epi64_epi8
#undef _mm256_clmulepi64_epi128
#define _mm256_clmulepi64_epi128 emulated_clmul_256
#define _mm256_aesenc_epi128 emulated_aesenc_256
#define _mm256_aesenclast_epi128 emulated_aesenclast_256
#define _mm256_aesdec_epi128 emulated_aesdec_256
#define _mm256_aesdeclast_epi128 emulated_aesdeclast_256
#define __m512i emulated
#define _mm512_loadu_si512 emulated_load
#define _mm512_storeu_si512 emulated_store
#define _mm512_broadcast_i32x4 emulated_broadcast
#define _mm512_castsi512_si256(v) emulated_half(v, 0)
#define _mm512_extracti64x4_epi64 emulated_half
#define _mm512_ternarylogic_epi64 emulated_ternary
#define _mm512_clmulepi64_epi128 emulated_clmul
#define _mm512_xor_si512 emulated_xor_si512
#define _mm512_shuffle_epi8 emulated_shuffle_epi8
#define _mm512_shuffle_epi32 emulated_shuffle_epi32
#define _mm512_sllv_epi64 emulated_sllv_epi64
#define _mm512_srlv_epi64 emulated_srlv_epi64
#define _mm512_unpacklo_epi64 emulated_unpacklo_epi64
#define _mm512_unpackhi_epi64 emulated_unpackhi_epi64
#define _mm512_bslli_epi128 emulated_shift_bytes
#define _mm512_bsrli_epi128(v, down) emulated_shift_bytes(v, -(down))
#define _mm512_gf2p8affine_epi64_epi8 emulated_affine
#define _mm512_aesenc_epi128 emulated_aesenc
#define _mm512_aesenclast_epi128 emulated_aesenclast
#define _mm512_aesdec_epi128 emulated_aesdec
#define _mm512_aesdeclast_epi128 emulated_aesdeclast
/* NOLINTEND(bugprone-reserved-identifier) */
#define vec_pin(v) (void)(v)
#endif

#endif
