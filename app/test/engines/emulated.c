/* SPDX-License-Identifier: BSD-3-Clause */

/* AVX-512 by SIMDe where it can. VAES and VPCLMULQDQ by the 128-bit instruction on each lane. */

#include <simde/x86/avx512/broadcast.h>
#include <simde/x86/avx512/extract.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/shuffle.h>
#include <simde/x86/avx512/sllv.h>
#include <simde/x86/avx512/srlv.h>
#include <simde/x86/avx512/storeu.h>
#include <simde/x86/avx512/unpackhi.h>
#include <simde/x86/avx512/unpacklo.h>
#include <simde/x86/avx512/xor.h>
#include <simde/x86/gfni.h>
#include <string.h>

#include "emulated.h"

#define WIDE(v) simde_mm512_loadu_si512(&(v))

#define BY_SIMDE(name) \
	emulated emulated_##name(emulated a, emulated b) \
	{ \
		simde_mm512_storeu_si512(&a, simde_mm512_##name(WIDE(a), WIDE(b))); \
		return a; \
	}

#define BY_LANE(name) \
	emulated emulated_##name(emulated a, emulated b) \
	{ \
		for (int i = 0; i < 4; i++) \
			a.lanes[i] = _mm_##name##_si128(a.lanes[i], b.lanes[i]); \
		return a; \
	} \
	__m256i emulated_##name##_256(__m256i a, __m256i b) \
	{ \
		return emulated_half(emulated_##name(widened(a), widened(b)), 0); \
	}

static emulated
widened(__m256i v)
{
	return (emulated){ { _mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1) } };
}

BY_SIMDE(xor_si512)
BY_SIMDE(shuffle_epi8)
BY_SIMDE(sllv_epi64)
BY_SIMDE(srlv_epi64)
BY_SIMDE(unpacklo_epi64)
BY_SIMDE(unpackhi_epi64)
BY_LANE(aesenc)
BY_LANE(aesenclast)
BY_LANE(aesdec)
BY_LANE(aesdeclast)

emulated
emulated_load(const void *at)
{
	emulated v;

	memcpy(&v, at, sizeof(v));
	return v;
}

void
emulated_store(void *at, emulated v)
{
	memcpy(at, &v, sizeof(v));
}

emulated
emulated_broadcast(__m128i lane)
{
	simde__m512i v = simde_mm512_broadcast_i32x4(lane);

	return emulated_load(&v);
}

__m256i
emulated_half(emulated v, int which)
{
	return which == 0 ? simde_mm512_extracti64x4_epi64(WIDE(v), 0) :
			    simde_mm512_extracti64x4_epi64(WIDE(v), 1);
}

emulated
emulated_shuffle_epi32(emulated v, int order)
{
	uint32_t from[16], to[16];

	memcpy(from, &v, sizeof(from));
	for (int i = 0; i < 16; i++)
		to[i] = from[i / 4 * 4 + (order >> i % 4 * 2 & 3)];
	return emulated_load(to);
}

emulated
emulated_shift_bytes(emulated v, int up)
{
	for (int i = 0; i < 4; i++) {
		__m128i padded[3] = { [1] = v.lanes[i] };

		memcpy(&v.lanes[i], (char *)padded + sizeof(padded[0]) - up, sizeof(padded[0]));
	}
	return v;
}

emulated
emulated_affine(emulated bytes, emulated matrices, int constant)
{
	for (int i = 0; i < 4; i++)
		bytes.lanes[i] =
			simde_mm_gf2p8affine_epi64_epi8(bytes.lanes[i], matrices.lanes[i], 0) ^
			_mm_set1_epi8((char)constant);
	return bytes;
}

/* Bit n of the table is the result where the bits of a, b and c spell n. */
emulated
emulated_ternary(emulated a, emulated b, emulated c, int table)
{
	emulated result = { 0 };

	for (int n = 0; n < 8; n++)
		for (int i = 0; i < 4 && (table >> n & 1); i++)
			result.lanes[i] |= (n & 4 ? a.lanes[i] : ~a.lanes[i]) &
					   (n & 2 ? b.lanes[i] : ~b.lanes[i]) &
					   (n & 1 ? c.lanes[i] : ~c.lanes[i]);
	return result;
}

emulated
emulated_clmul(emulated a, emulated b, int halves)
{
	for (int i = 0; i < 4; i++)
		a.lanes[i] =
			_mm_clmulepi64_si128(_mm_cvtsi64_si128(a.lanes[i][halves & 1]),
					     _mm_cvtsi64_si128(b.lanes[i][halves >> 4 & 1]), 0);
	return a;
}

__m256i
emulated_clmul_256(__m256i a, __m256i b, int halves)
{
	return emulated_half(emulated_clmul(widened(a), widened(b), halves), 0);
}
