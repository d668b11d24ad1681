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

#include "engines/field.h"
#include "engines/simd/crc_constants.h"

#define VEC_BYTES ((size_t)LANES * AES_BLOCK)
#define LANE_BITS ((size_t)128)
#define CRC_STREAMS 4
#define CACHE_LINE 64
#define PREFETCH_BYTES 2048

/* Under a sanitizer or an emulation, the unrolled kernels would take a minute to compile. */
#ifdef MLX5SIG_SMALL_CODE
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

static SPECIALIZED __m128i
lane_load(const void *at)
{
	return _mm_loadu_si128((const __m128i *)at);
}

static SPECIALIZED bool
crc_reflected(enum shca_sig_kind kind)
{
	return kind == SHCA_SIG_CRC32C || kind == SHCA_SIG_CRC64;
}

static SPECIALIZED void
prefetch(uintptr_t address, size_t len)
{
	UNROLLED
	for (size_t at = 0; at < len; at += CACHE_LINE)
		__builtin_prefetch(
			(const void *)(address + at)); /* NOLINT(performance-no-int-to-ptr) */
}

/* Loads a vector of a block, and stores it in the block's copy unless that is NULL. */
static SPECIALIZED vec
read_vec(const uint8_t *data, uint8_t *copy, size_t at)
{
	vec v = vec_load(data + at);

	/* Else the compiler loads it anew for each use. */
	vec_pin(v);
	if (copy != NULL)
		vec_store(copy + at, v);
	return v;
}

static SPECIALIZED vec
crc_order(enum shca_sig_kind kind, vec bytes)
{
	__m128i reverse = _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);

	return crc_reflected(kind) ? bytes : VEC(shuffle_epi8)(bytes, vec_broadcast(reverse));
}

/* What to add to a message's first bytes. */
static SPECIALIZED vec
crc_seed_bytes(enum shca_sig_kind kind, bool ones)
{
	static const uint64_t seeds[][2 * LANES] = {
		[2] = { UINT16_MAX }, [4] = { UINT32_MAX }, [8] = { UINT64_MAX }
	};

	return vec_load(seeds[ones ? crc_constants[kind].width / 8 : 0]);
}

/* The same, for a vector that crc_order() has had. */
static SPECIALIZED vec
crc_seed(enum shca_sig_kind kind, bool ones)
{
	return crc_order(kind, crc_seed_bytes(kind, ones));
}

/* x^(bits + 64) and x^bits, which fold a lane that far. Those for the lanes after it follow. */
static SPECIALIZED const uint64_t *
crc_powers(enum shca_sig_kind kind, size_t bits)
{
	return &crc_constants[kind].powers[CRC_POWERS - 1 - bits / 64];
}

/* The multipliers that fold a vector onto one at most CRC_STREAMS further on. */
static SPECIALIZED vec
crc_skip(enum shca_sig_kind kind, size_t vectors)
{
	return vec_broadcast(lane_load(crc_powers(kind, vectors * LANES * LANE_BITS)));
}

/* The multipliers for a vector that so many others follow to the end of the message. */
static SPECIALIZED vec
crc_finish(enum shca_sig_kind kind, size_t following)
{
	return vec_load(crc_powers(kind, (following + 1) * LANES * LANE_BITS - 64));
}

/* H is a lane's first half if it is reflected, and else its second. */
static SPECIALIZED vec
crc_fold(enum shca_sig_kind kind, vec lanes, vec multipliers)
{
	if (crc_reflected(kind))
		return vec_xor(VEC_LANES(clmulepi64)(lanes, multipliers, 0x00),
			       VEC_LANES(clmulepi64)(lanes, multipliers, 0x11));
	return vec_xor(VEC_LANES(clmulepi64)(lanes, multipliers, 0x10),
		       VEC_LANES(clmulepi64)(lanes, multipliers, 0x01));
}

/* Adds a vector of the message to the sum, and folds that. */
static SPECIALIZED vec
crc_add(enum shca_sig_kind kind, vec sum, vec bytes, vec multipliers)
{
	return crc_fold(kind, vec_xor(sum, crc_order(kind, bytes)), multipliers);
}

/* From R to the checksum as a field holds it. */
static SPECIALIZED uint64_t
crc_reduce(enum shca_sig_kind kind, __m128i rest)
{
	const uint64_t inverted = checksum_inverted_bits(kind);
	__m128i barrett = lane_load(crc_constants[kind].barrett);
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

/*
 * len is a multiple of 8, and at least CRC_STREAMS vectors. The seed is as crc_seed() gives it.
 * Also copies, as read_vec() does.
 */
static SPECIALIZED uint64_t
crc_block(enum shca_sig_kind kind, vec seed, const uint8_t *data, uint8_t *copy, size_t len)
{
	const size_t group = CRC_STREAMS * VEC_BYTES;
	vec zero = crc_seed(kind, false);
	vec sums[CRC_STREAMS];
	size_t at = len % VEC_BYTES;
	vec sum = zero;

	UNROLLED
	for (size_t i = 0; i < CRC_STREAMS; i++)
		sums[i] = i == 0 ? seed : zero;
	if (at > 0) {
		/* Zeros ahead of the seed change nothing. */
		uint8_t padded[2 * VEC_BYTES] = { 0 };

		vec_store(padded + VEC_BYTES,
			  vec_xor(read_vec(data, copy, 0), crc_order(kind, sums[0])));
		sums[0] = crc_add(kind, zero, vec_load(padded + at), crc_skip(kind, 1));
	}
	for (; (len - at) % group != 0; at += VEC_BYTES)
		sums[0] = crc_add(kind, sums[0], read_vec(data, copy, at), crc_skip(kind, 1));
	for (; at < len - group; at += group) {
		UNROLLED
		for (size_t i = 0; i < CRC_STREAMS; i++)
			sums[i] = crc_add(kind, sums[i], read_vec(data, copy, at + i * VEC_BYTES),
					  crc_skip(kind, CRC_STREAMS));
	}
	UNROLLED
	for (size_t i = 0; i < CRC_STREAMS; i++)
		sum = vec_xor(sum, crc_add(kind, sums[i], read_vec(data, copy, at + i * VEC_BYTES),
					   crc_finish(kind, CRC_STREAMS - 1 - i)));
	return crc_reduce(kind, vec_xor_lanes(sum));
}

/* crc_order() and crc_fold() in one, for a single lane. */
static SPECIALIZED __m128i
crc_fold_lane(enum shca_sig_kind kind, __m128i lane, size_t bits)
{
	const __m128i reverse = _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
	const __m128i multipliers = lane_load(crc_powers(kind, bits));

	if (crc_reflected(kind))
		return _mm_xor_si128(_mm_clmulepi64_si128(lane, multipliers, 0x00),
				     _mm_clmulepi64_si128(lane, multipliers, 0x11));
	lane = _mm_shuffle_epi8(lane, reverse);
	return _mm_xor_si128(_mm_clmulepi64_si128(lane, multipliers, 0x10),
			     _mm_clmulepi64_si128(lane, multipliers, 0x01));
}

/*
 * For fewer bytes than crc_block() takes, from a checksum_register(). Each lane is folded straight
 * to the place past the end.
 */
static SPECIALIZED uint64_t
crc_short(enum shca_sig_kind kind, uint64_t seed, const uint8_t *data, uint8_t *copy, size_t len)
{
	const __m128i zero = _mm_setzero_si128();
	__m128i added = _mm_cvtsi64_si128((long long)seed), sum = zero;
	size_t at = len % AES_BLOCK;

	if (at > 0) {
		const __m128i half = _mm_loadu_si64(data);

		if (copy != NULL)
			_mm_storeu_si64(copy, half);
		sum = crc_fold_lane(kind, _mm_slli_si128(_mm_xor_si128(half, added), 8), 8 * len);
		added = zero;
	}
	for (; at < len; at += AES_BLOCK, added = zero) {
		const __m128i lane = lane_load(data + at);

		if (copy != NULL)
			_mm_storeu_si128((__m128i *)(copy + at), lane);
		sum = _mm_xor_si128(
			sum, crc_fold_lane(kind, _mm_xor_si128(lane, added), 8 * (len - at) - 64));
	}
	return crc_reduce(kind, sum);
}
