/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The T10-DIF guard of a block, a chunk at a time: part of the template in vector_jobs.h.
 *
 * With one lane a vector it is the folding of vector_crc.h. But carry-less multiplication is slow
 * and holds up AES, and a guard has only 16 bits, so the wider kernels mostly do without.
 *
 * With two lanes, the block is first divided by a multiple of P that has only four terms, each a
 * whole number of bytes from the others. A byte is then cancelled by adding it to three later ones,
 * so a vector costs three unaligned loads and additions. Only the last chunk is left to fold.
 *
 * With four lanes there is GFNI. Multiplying a byte by a constant modulo P is linear over GF(2), so
 * two 8x8 bit matrices give the low and the high byte of the product. GFNI's affine instruction
 * applies one matrix to all eight bytes of a word. Word w of a chunk's 64 is therefore multiplied
 * by x^(64 (63 - w) + 16), as if each of its bytes were its last, and all words are added. What is
 * left is a word of low bytes and a word of high bytes. Each goes to the place of its byte in the
 * word, which gives 72 bits for Barrett's method. Between chunks the sums are multiplied by x^4096.
 */

#ifndef SHCA_ENGINES_SIMD_VECTOR_GUARD_H
#define SHCA_ENGINES_SIMD_VECTOR_GUARD_H

#include "engines/simd/vector_crc.h"

#define CHUNK_VECS 8
#define CHUNK_LANES ((size_t)CHUNK_VECS * LANES)
#define CHUNK_BYTES (CHUNK_VECS * VEC_BYTES)

/* Keeps the compiler from working out each address of a chunk apart: one lane cannot afford it. */
#define keep_whole(pointer) \
	do { \
		if (LANES <= 2) \
			__asm__("" : "+r"(pointer)); \
	} while (0)

/* Where a chunk lies in its block. */
struct place {
	bool first;
	bool last;
};

/* What the division cancelled of one chunk, and of the next one's first vector. */
struct quotient {
	vec vecs[LANES == 2 ? CHUNK_VECS + 1 : 1];
};

#ifdef vec_affine

#define GUARD_BY_GFNI true

struct guard {
	vec low, high;
	const uint64_t *matrices;
};

static SPECIALIZED struct guard
guard_new(bool seed_ones, struct quotient *quotient UNUSED)
{
	static const uint64_t seeds[2][2][2 * LANES] = {
		[true] = { { (GUARD_SEED_ONES & 0xff) << 56 }, { GUARD_SEED_ONES >> 8 << 56 } },
	};

	return (struct guard){ vec_load(seeds[seed_ones][0]), vec_load(seeds[seed_ones][1]),
			       guard_matrices };
}

/* Else the compiler keeps all the matrices in registers, and spills the cipher's state. */
static SPECIALIZED void
guard_spare_registers(struct guard *guard)
{
	__asm__ volatile("" : "+r"(guard->matrices));
}

/* The low or the high bytes of the sums, one chunk further on. */
static SPECIALIZED vec
guard_skip(struct guard guard, size_t half)
{
	return vec_xor(vec_affine(guard.low, vec_repeat(guard_skip_matrices[half][0])),
		       vec_affine(guard.high, vec_repeat(guard_skip_matrices[half][1])));
}

/* Adds vectors i and i + 1 of a chunk. */
static SPECIALIZED void
guard_add(struct guard *guard, size_t i, vec first, vec second, struct place place)
{
	const uint64_t *low = guard->matrices + i * 2 * LANES, *high = low + CHUNK_BYTES / 8;

	guard->low = vec_xor3(guard->low, vec_affine(first, vec_load(low)),
			      vec_affine(second, vec_load(low + 2 * LANES)));
	guard->high = vec_xor3(guard->high, vec_affine(first, vec_load(high)),
			       vec_affine(second, vec_load(high + 2 * LANES)));
	vec_pin(guard->low);
	vec_pin(guard->high);
	if (i + 2 == CHUNK_VECS && !place.last)
		*guard = (struct guard){ guard_skip(*guard, 0), guard_skip(*guard, 1),
					 guard->matrices };
}

static SPECIALIZED uint64_t
guard_value(struct guard guard)
{
	const __m128i low = _mm_set_epi8(-1, -1, 0, 1, 2, 3, 4, 5, 6, 7, -1, -1, -1, -1, -1, -1);
	const __m128i high =
		_mm_set_epi8(-1, 8, 9, 10, 11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1, -1);
	__m128i words = vec_xor_lanes(vec_xor(VEC(unpacklo_epi64)(guard.low, guard.high),
					      VEC(unpackhi_epi64)(guard.low, guard.high)));

	return crc_reduce(SHCA_SIG_DIF_CRC, _mm_xor_si128(_mm_shuffle_epi8(words, low),
							  _mm_shuffle_epi8(words, high)));
}

#else

#define GUARD_BY_GFNI false
#define guard_spare_registers(guard) (void)(guard)

struct guard {
	vec sum; /* with two lanes it is the seed, until the last chunk */
	struct quotient *quotient;
};

static SPECIALIZED struct guard
guard_new(bool seed_ones, struct quotient *quotient)
{
	const enum shca_sig_kind kind = SHCA_SIG_DIF_CRC;

	return (struct guard){ LANES == 2 ? crc_seed_bytes(kind, seed_ones) :
					    crc_seed(kind, seed_ones),
			       quotient };
}

#if LANES == 2

/* Only a chunk's last vector gets bytes from its own chunk, and those are from the first. */
_Static_assert(GUARD_GAP_LEAST >= CHUNK_BYTES - VEC_BYTES && GUARD_GAP_MOST <= CHUNK_BYTES,
	       "the quotient has room for one chunk and one vector");

static SPECIALIZED void
guard_divide(struct guard *guard, size_t i, vec data, struct place place)
{
	const enum shca_sig_kind kind = SHCA_SIG_DIF_CRC;
	vec *quotient = guard->quotient->vecs;
	const uint8_t *own = (const uint8_t *)&quotient[i];
	const vec zero = vec_broadcast(_mm_setzero_si128());

	if (i == 0 && place.first) {
		data = vec_xor(data, guard->sum);
		quotient[CHUNK_VECS - 1] = zero;
	}
	if (!place.first || i == CHUNK_VECS - 1) {
		data = vec_xor(data, vec_load(own + (CHUNK_BYTES - GUARD_GAP_LEAST)));
		data = vec_xor(data, vec_load(own + (CHUNK_BYTES - GUARD_GAP_MIDDLE)));
		data = vec_xor(data, vec_load(own + (CHUNK_BYTES - GUARD_GAP_MOST)));
	}
	if (i == 0)
		quotient[CHUNK_VECS] = place.last ? zero : data;
	if (!place.last) {
		quotient[i] = data;
		return;
	}
	data = crc_fold(kind, crc_order(kind, data), crc_finish(kind, CHUNK_VECS - 1 - i));
	guard->sum = i == 0 ? data : vec_xor(guard->sum, data);
	vec_pin(guard->sum);
}

/* Adds vectors i and i + 1 of a chunk. */
static SPECIALIZED void
guard_add(struct guard *guard, size_t i, vec first, vec second, struct place place)
{
	guard_divide(guard, i, first, place);
	guard_divide(guard, i + 1, second, place);
}

#else

/*
 * Adds vectors i and i + 1 of a chunk. Rounds end too soon for a chain of folds, so each lane goes
 * straight to the next chunk's first vector, or to the place past the end.
 */
static SPECIALIZED void
guard_add(struct guard *guard, size_t i, vec first, vec second, struct place place)
{
	const enum shca_sig_kind kind = SHCA_SIG_DIF_CRC;
	const uint64_t *powers = place.last ? crc_powers(kind, CHUNK_LANES * LANE_BITS - 64) :
					      crc_powers(kind, CHUNK_LANES * LANE_BITS);
	vec data[2] = { crc_order(kind, first), crc_order(kind, second) };

	keep_whole(powers);
	UNROLLED
	for (size_t k = 0; k < 2; k++) {
		const uint64_t *own = powers + (i + k) * 2 * LANES;
		vec multipliers = place.last ? vec_load(own) : vec_broadcast(lane_load(own));

		guard->sum = i + k == 0 ?
				     crc_fold(kind, vec_xor(guard->sum, data[k]), multipliers) :
				     vec_xor(guard->sum, crc_fold(kind, data[k], multipliers));
	}
	vec_pin(guard->sum);
}

#endif

static SPECIALIZED uint64_t
guard_value(struct guard guard)
{
	return crc_reduce(SHCA_SIG_DIF_CRC, vec_xor_lanes(guard.sum));
}

#endif

/* Adds vectors i and i + 1 of a chunk in memory, and stores them in its copy unless that is NULL.
 */
static SPECIALIZED void
guard_read(struct guard *guard, size_t i, const uint8_t *chunk, uint8_t *copy, struct place place)
{
	guard_add(guard, i, read_vec(chunk, copy, i * VEC_BYTES),
		  read_vec(chunk, copy, (i + 1) * VEC_BYTES), place);
}

#endif
