/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The steps of AES-XTS: part of the template in vector_jobs.h.
 *
 * XTS (IEEE 1619) turns the 16 bytes number j of a data unit into AES(P + M) + M, where the mask M
 * is T x^j modulo x^128 + x^7 + x^2 + x + 1, and T is the unit's tweak, encrypted with the second
 * key. Multiplying by x^j is a shift, with the bits that fall off the top multiplied by 0x87 and
 * added at the bottom. So a chunk's first eight masks come straight from its first, with no
 * chain, and each later one from the eighth before it, by a shift of one byte.
 *
 * A chunk is eight vectors, enough to hide the latency of a round. The rounds leave half of the
 * vector units idle, so the next chunk's masks and a chunk's worth of CRC are done between them.
 *
 * With one lane a vector, the limit is the single port that runs AES on CPUs such as Skylake, and
 * shifts compete for it. There each mask is the one before it doubled, which takes one shift and
 * not two. The masks also go ahead of the CRC, whose input may be the last chunk's output.
 */

#include "engines/simd/vector_guard.h"

/* gcc unrolls a loop too late to keep an array in registers, so this spells one out. */
#ifdef MLX5SIG_SMALL_CODE
#define FOR_EACH_VEC(...) \
	for (size_t i = 0; i < CHUNK_VECS; i++) { \
		__VA_ARGS__; \
	}
#else
#define FOR_VEC(n, ...) \
	{ \
		const size_t i = n; \
		__VA_ARGS__; \
	}
#define FOR_TWO(n, ...) FOR_VEC(n, __VA_ARGS__) FOR_VEC((n) + 1, __VA_ARGS__)
#define FOR_FOUR(n, ...) FOR_TWO(n, __VA_ARGS__) FOR_TWO((n) + 2, __VA_ARGS__)
#define FOR_EACH_VEC(...) FOR_FOUR(0, __VA_ARGS__) FOR_FOUR(4, __VA_ARGS__)
#endif

union chunk {
	vec vecs[CHUNK_VECS];
	__m128i lanes[CHUNK_LANES];
	uint64_t words[2 * CHUNK_LANES];
};

struct aes {
	const struct aes_schedule *schedule;
	bool aes256;
	bool decrypt;
};

/* What goes into the guard while a chunk is in the cipher. */
struct guarded {
	enum {
		GUARD_NOTHING,
		GUARD_MEMORY,
		GUARD_RESULT
	} what;
	const uint8_t *chunk; /* for GUARD_MEMORY: read before the result is stored */
	bool ends_block;
};

#define BYTE_LANES 8 /* a mask times x^8 is that many lanes further on */

static SPECIALIZED __m128i
swap_halves(__m128i lane)
{
	return _mm_shuffle_epi32(lane, 0x4e);
}

/* Lane l is the mask times x^(power + l), up to x^7. */
static SPECIALIZED vec
masks_from(__m128i mask, size_t power)
{
	static const _Alignas(64)
		uint64_t up[] = { 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7 };
	static const _Alignas(64) uint64_t down[] = { 64, 64, 63, 63, 62, 62, 61, 61,
						      60, 60, 59, 59, 58, 58, 57, 57 };
	vec swapped = vec_broadcast(swap_halves(mask));
	vec carries = VEC(srlv_epi64)(swapped, vec_load(&down[2 * power]));
	/* Adding the carries themselves supplies the low bit of 0x87. */
	vec reduced = VEC_LANES(clmulepi64)(carries, vec_broadcast(_mm_set1_epi64x(0x86)), 0x00);

	return vec_xor3(VEC(sllv_epi64)(vec_broadcast(mask), vec_load(&up[2 * power])), carries,
			reduced);
}

/* Vector i of a chunk's masks, given those before it. */
static SPECIALIZED vec
masks_at(__m128i first, const vec *earlier, size_t i)
{
	vec base;

	if (i * LANES < BYTE_LANES)
		return masks_from(first, i * LANES);
	base = earlier[i - BYTE_LANES / LANES];
	return vec_xor(VEC_LANES(bslli)(base, 1),
		       VEC_LANES(clmulepi64)(VEC_LANES(bsrli)(base, AES_BLOCK - 1),
					     vec_broadcast(_mm_set1_epi64x(0x87)), 0x00));
}

static SPECIALIZED __m128i
mask_times_x(__m128i mask, int power)
{
	__m128i carries = _mm_srli_epi64(swap_halves(mask), 64 - power);

	return _mm_xor_si128(_mm_xor_si128(_mm_slli_epi64(mask, power), carries),
			     _mm_clmulepi64_si128(carries, _mm_set1_epi64x(0x86), 0x00));
}

/* Each half is added to itself, and its top bit carries into the other: as 1, or as 0x87. */
static SPECIALIZED __m128i
mask_doubled(__m128i mask)
{
	__m128i top_bits = _mm_srai_epi32(_mm_shuffle_epi32(mask, 0x13), 31);

	return _mm_xor_si128(_mm_add_epi64(mask, mask),
			     _mm_and_si128(top_bits, _mm_set_epi64x(1, 0x87)));
}

static SPECIALIZED void
fill_by_doubling(union chunk *masks, __m128i mask)
{
	UNROLLED
	for (size_t i = 0; i < CHUNK_LANES; i++, mask = mask_doubled(mask))
		masks->lanes[i] = mask;
}

static SPECIALIZED vec
round_key(struct aes aes, int round)
{
	return vec_broadcast(lane_load(aes.schedule->round[round]));
}

static SPECIALIZED void
aes_round(struct aes aes, vec *state, int round)
{
	vec key = round_key(aes, round);

	FOR_EACH_VEC({
		state[i] = aes.decrypt ? VEC_LANES(aesdec)(state[i], key) :
					 VEC_LANES(aesenc)(state[i], key);
		vec_pin(state[i]);
	});
}

static SPECIALIZED void
aes_extra_rounds(struct aes aes, vec *state)
{
	if (aes.aes256) {
		UNROLLED
		for (int round = 1; round < FIRST_COMMON_ROUND; round++)
			aes_round(aes, state, round);
	}
}

static void
encrypt_tweaks(const struct shca_key *key, union chunk *tweaks)
{
	struct aes aes = { &key->tweak, key->aes256, false };
	vec state[CHUNK_VECS];

	FOR_EACH_VEC(state[i] = vec_xor(tweaks->vecs[i], round_key(aes, 0)));
	for (int round = aes.aes256 ? 1 : FIRST_COMMON_ROUND; round < AES_256_ROUNDS; round++)
		aes_round(aes, state, round);
	FOR_EACH_VEC(tweaks->vecs[i] =
			     VEC_LANES(aesenclast)(state[i], round_key(aes, AES_256_ROUNDS)));
}

static void
fill_masks(union chunk *masks, __m128i first)
{
	for (size_t i = 0; i < CHUNK_VECS; i++)
		masks->vecs[i] = masks_at(first, masks->vecs, i);
}

/* Runs the cipher on a chunk. Meanwhile it fills next_masks, starting with next_first. */
static SPECIALIZED void
xts_chunk(struct aes aes, const uint8_t *src, uint8_t *dst, const union chunk *masks,
	  union chunk *next_masks, __m128i next_first, struct guard *guard, struct guarded guarded)
{
	vec key = round_key(aes, 0);
	vec state[CHUNK_VECS], next[CHUNK_VECS];

	guard_spare_registers(guard);
	keep_whole(src);
	keep_whole(dst);
	keep_whole(masks);
	keep_whole(next_masks);
	FOR_EACH_VEC(state[i] = vec_xor3(vec_load(src + i * VEC_BYTES), masks->vecs[i], key));
	aes_extra_rounds(aes, state);
	if (LANES == 1)
		fill_by_doubling(next_masks, next_first);
	FOR_EACH_VEC({
		aes_round(aes, state, FIRST_COMMON_ROUND + (int)i);
		if (guarded.what == GUARD_MEMORY && i % 2 == 0)
			guard_read(guard, i, guarded.chunk, NULL, guarded.ends_block);
		if (LANES > 1) {
			next[i] = masks_at(next_first, next, i);
			vec_store(&next_masks->vecs[i], next[i]);
		}
	});
	aes_round(aes, state, AES_256_ROUNDS - 1);
	key = round_key(aes, AES_256_ROUNDS);
	FOR_EACH_VEC({
		vec last = vec_xor(key, masks->vecs[i]);

		state[i] = aes.decrypt ? VEC_LANES(aesdeclast)(state[i], last) :
					 VEC_LANES(aesenclast)(state[i], last);
		vec_store(dst + i * VEC_BYTES, state[i]);
		if (guarded.what == GUARD_RESULT && i % 2 == 1)
			guard_add(guard, i - 1, state[i - 1], state[i], guarded.ends_block);
	});
}

static SPECIALIZED __m128i
xts_lane(struct aes aes, __m128i lane, __m128i mask)
{
	const __m128i *keys = (const __m128i *)aes.schedule->round;
	__m128i last = _mm_xor_si128(keys[AES_256_ROUNDS], mask);

	lane = _mm_xor_si128(lane, _mm_xor_si128(keys[0], mask));
	UNROLLED
	for (int round = 1; round < AES_256_ROUNDS; round++)
		if (aes.aes256 || round >= FIRST_COMMON_ROUND)
			lane = aes.decrypt ? _mm_aesdec_si128(lane, keys[round]) :
					     _mm_aesenc_si128(lane, keys[round]);
	return aes.decrypt ? _mm_aesdeclast_si128(lane, last) : _mm_aesenclast_si128(lane, last);
}

/*
 * Ciphertext stealing, once a unit's whole lanes are done as if it had no tail. The last of them
 * had the given input and mask, and its output is at dst. The tail is replaced by its own output.
 */
static SPECIALIZED void
xts_steal(struct aes aes, __m128i input, __m128i mask, uint8_t *dst, void *tail, size_t tail_len)
{
	__m128i next_mask = mask_times_x(mask, 1);
	__m128i stolen = aes.decrypt ? xts_lane(aes, input, next_mask) : lane_load(dst);
	__m128i joined;

	if (tail_len == DIF_SIZE) {
		joined = _mm_blend_epi16(stolen, _mm_loadl_epi64(tail), 0x0f);
		_mm_storel_epi64(tail, stolen);
	} else {
		uint8_t bytes[2][AES_BLOCK];

		_mm_storeu_si128((__m128i *)bytes[0], stolen);
		_mm_storeu_si128((__m128i *)bytes[1], stolen);
		memcpy(bytes[0], tail, tail_len);
		memcpy(tail, bytes[1], tail_len);
		joined = lane_load(bytes[0]);
	}
	_mm_storeu_si128((__m128i *)dst, xts_lane(aes, joined, aes.decrypt ? mask : next_mask));
}
