/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * CRCs by carry-less multiplication: part of the template in vector_jobs.h.
 *
 * A CRC of w bits is M x^w mod P, for the message M as a polynomial over GF(2). With P scaled by
 * x^(64 - w), every CRC is the top of M x^64 mod P, so one routine serves all widths.
 *
 * Only M mod P matters. A 128-bit lane H x^64 + L that lies d bits before another can therefore be
 * replaced by adding H (x^(d + 64) mod P) + L (x^d mod P) to that other: a fold. Vectors are
 * folded onto later ones, and the lanes of the last onto the place 64 bits past the end. That
 * leaves 128 bits R, and Barrett's method finds R mod P = R - qP from q = (R / x^64) (x^128 / P) /
 * x^64. The seed is added to the message's first bits.
 *
 * A CRC that takes the high bit first needs the bytes of each lane reversed. A reflected one uses
 * them as they are, with reflected constants; a product of reflected numbers comes out multiplied
 * by x, so those constants are one power lower. devtools/crc-constants.py derives them all.
 */

#include "crc_constants.h"
#include "field.h"

#define VEC_BYTES ((size_t)LANES * AES_BLOCK)
#define LANE_BITS ((size_t)128)
#define CRC_STREAMS 4

/* Under a sanitizer or an emulation, the unrolled kernels would take a minute to compile. */
#ifdef SHCA_SMALL_KERNELS
#define ALWAYS_INLINE inline
#define UNROLLED
#else
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif

static ALWAYS_INLINE __m128i
lane_load(const void *at)
{
	return _mm_loadu_si128((const __m128i *)at);
}

static ALWAYS_INLINE bool
crc_reflected(enum shca_sig_kind kind)
{
	return kind == SHCA_SIG_CRC32C || kind == SHCA_SIG_CRC64;
}

static ALWAYS_INLINE vec
crc_load(enum shca_sig_kind kind, const void *at)
{
	__m128i reverse = _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);

	if (crc_reflected(kind))
		return vec_load(at);
	return VEC(shuffle_epi8)(vec_load(at), vec_broadcast(reverse));
}

/* What to add to a message's first vector. */
static ALWAYS_INLINE vec
crc_seed(enum shca_sig_kind kind, bool ones)
{
	static const uint64_t seeds[][2 * LANES] = {
		[2] = { UINT16_MAX }, [4] = { UINT32_MAX }, [8] = { UINT64_MAX }
	};

	return crc_load(kind, seeds[ones ? crc_constants[kind].width / 8 : 0]);
}

/* x^(bits + 64) and x^bits, which fold a lane that far. Those for the lanes after it follow. */
static ALWAYS_INLINE const uint64_t *
crc_powers(enum shca_sig_kind kind, size_t bits)
{
	return &crc_constants[kind].powers[CRC_POWERS - 1 - bits / 64];
}

/* The multipliers that fold a vector onto one at most CRC_STREAMS further on. */
static ALWAYS_INLINE vec
crc_skip(enum shca_sig_kind kind, size_t vectors)
{
	return vec_broadcast(lane_load(crc_powers(kind, vectors * LANES * LANE_BITS)));
}

/* The multipliers for a message's last vector. */
static ALWAYS_INLINE vec
crc_finish(enum shca_sig_kind kind)
{
	return vec_load(crc_powers(kind, (LANES - 1) * LANE_BITS + 64));
}

/* H is a lane's first half if it is reflected, and else its second. */
static ALWAYS_INLINE vec
crc_fold(enum shca_sig_kind kind, vec lanes, vec multipliers)
{
	if (crc_reflected(kind))
		return vec_xor(VEC_LANES(clmulepi64)(lanes, multipliers, 0x00),
			       VEC_LANES(clmulepi64)(lanes, multipliers, 0x11));
	return vec_xor(VEC_LANES(clmulepi64)(lanes, multipliers, 0x10),
		       VEC_LANES(clmulepi64)(lanes, multipliers, 0x01));
}

/* Adds the vector at the given place to the sum, and folds that. */
static ALWAYS_INLINE vec
crc_add(enum shca_sig_kind kind, vec sum, const void *at, vec multipliers)
{
	return crc_fold(kind, vec_xor(sum, crc_load(kind, at)), multipliers);
}

/* From the last fold to the checksum as a field holds it. */
static ALWAYS_INLINE uint64_t
crc_reduce(enum shca_sig_kind kind, vec sum)
{
	uint64_t inverted =
		kind == SHCA_SIG_DIF_CRC ? 0 : UINT64_MAX << (64 - crc_constants[kind].width);
	__m128i barrett = lane_load(crc_constants[kind].barrett);
	__m128i rest = vec_xor_lanes(sum);
	__m128i quotient;
	uint64_t crc;

	if (!crc_reflected(kind)) {
		/* The constants lack their x^64 terms. */
		quotient = _mm_xor_si128(rest, _mm_clmulepi64_si128(rest, barrett, 0x01));
		rest = _mm_xor_si128(rest, _mm_clmulepi64_si128(quotient, barrett, 0x11));
		return _mm_cvtsi128_si64(rest) ^ inverted;
	}
	quotient = _mm_clmulepi64_si128(rest, barrett, 0x00);
	rest = _mm_xor_si128(rest, _mm_clmulepi64_si128(quotient, barrett, 0x10));
	crc = _mm_extract_epi64(rest, 1);
	/* The constant lacks P's x^0 term, which only an unscaled P has. */
	if (crc_constants[kind].width == 64)
		crc ^= _mm_cvtsi128_si64(quotient);
	return __builtin_bswap64(crc) ^ inverted;
}

/* len is a multiple of 8, and at least CRC_STREAMS vectors. */
static ALWAYS_INLINE uint64_t
crc_block(enum shca_sig_kind kind, bool seed_ones, const uint8_t *data, size_t len)
{
	const size_t group = CRC_STREAMS * VEC_BYTES;
	const uint8_t *last_group = data + len - group;
	vec sums[CRC_STREAMS] = { crc_seed(kind, seed_ones) };
	vec next = crc_skip(kind, 1);
	vec zero = crc_seed(kind, false);
	size_t head = len % VEC_BYTES;
	vec sum = zero;

	if (head > 0) {
		/* Zeros ahead of the seed change nothing. */
		uint8_t padded[2 * VEC_BYTES] = { 0 };

		vec_store(padded + VEC_BYTES, vec_xor(vec_load(data), crc_load(kind, &sums[0])));
		sums[0] = crc_add(kind, zero, padded + head, next);
		data += head;
	}
	for (; (last_group - data) % group != 0; data += VEC_BYTES)
		sums[0] = crc_add(kind, sums[0], data, next);
	for (; data < last_group; data += group) {
		UNROLLED
		for (int i = 0; i < CRC_STREAMS; i++)
			sums[i] = crc_add(kind, sums[i], data + i * VEC_BYTES,
					  crc_skip(kind, CRC_STREAMS));
	}
	UNROLLED
	for (int i = 0; i < CRC_STREAMS; i++)
		sum = crc_add(kind, vec_xor(sum, sums[i]), data + i * VEC_BYTES,
			      i < CRC_STREAMS - 1 ? next : crc_finish(kind));
	return crc_reduce(kind, sum);
}

static uint64_t
checksum(const struct shca_sig *sig, const uint8_t *data, size_t len)
{
	/* At 128 bits ISA-L is at least as fast, for the CRCs that it has. */
	if (len < CRC_STREAMS * VEC_BYTES || (LANES == 1 && sig->kind != SHCA_SIG_CRC64))
		return shca_checksum(sig, data, len);
	switch (sig->kind) {
	case SHCA_SIG_DIF_CRC:
		return crc_block(SHCA_SIG_DIF_CRC, sig->seed_ones, data, len);
	case SHCA_SIG_CRC32:
		return crc_block(SHCA_SIG_CRC32, sig->seed_ones, data, len);
	case SHCA_SIG_CRC32C:
		return crc_block(SHCA_SIG_CRC32C, sig->seed_ones, data, len);
	case SHCA_SIG_CRC64:
		return crc_block(SHCA_SIG_CRC64, sig->seed_ones, data, len);
	default:
		return shca_checksum(sig, data, len);
	}
}
