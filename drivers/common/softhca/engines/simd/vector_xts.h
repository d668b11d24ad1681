/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The steps of AES-XTS: part of the template in vector_jobs.h.
 *
 * XTS (IEEE 1619) turns the 16 bytes number j of a data unit into AES(P + M) + M, where the mask M
 * is T x^j modulo x^128 + x^7 + x^2 + x + 1, and T is the unit's tweak, encrypted with the second
 * key. Multiplying by x^j is a shift, with the bits that fall off the top multiplied by 0x87 and
 * added at the bottom.
 *
 * A chunk is eight vectors, enough to hide the latency of a round. The rounds leave half of the
 * vector units idle, so the next chunk's masks and a chunk's worth of CRC are done between them.
 * Each width makes its masks with the instructions that take least from AES on its CPUs.
 *
 * With four lanes a vector, a chunk's first eight masks come straight from its first, by shifts of
 * bits. On AMD's CPUs so do the rest. On Intel's, such shifts share the one port that runs AES, so
 * each later mask comes from the eighth before it, by a shift of one byte.
 *
 * With two lanes, only a unit's first eight masks need shifts of bits. A carry-less multiplication
 * holds up AES on Zen 3, so the bytes that fall off a chunk's sixteen masks are
 * multiplied all at once, by shifts, and then dealt out to their masks.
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
};

struct aes {
	const void *
		schedule; /* a struct aes_wide_schedule if is_wide, or else a struct aes_schedule */
	bool is_wide;
	bool aes256;
	bool decrypt;
};

/* What goes into the guard while a chunk is in the cipher. */
struct guarded {
	enum {
		GUARD_NOTHING,
		GUARD_MEMORY,
		GUARD_HELD
	} what;
	struct place place;
	const uint8_t *chunk; /* for GUARD_MEMORY: read before the result is stored */
	vec held[CHUNK_VECS]; /* for GUARD_HELD: the result of the chunk before */
};

/* The masks of a chunk, and the making of the next chunk's. */
struct masks {
	union chunk *now, *next;
	const __m128i *tweak; /* encrypted, of the next unit */
	bool ends_unit; /* so the next masks start from that tweak */
	bool by_bits; /* with four lanes: no shifts of bytes */
};

#define BYTE_LANES 8 /* a mask times x^8 is that many lanes further on */

static SPECIALIZED __m128i
swap_halves(__m128i lane)
{
	return _mm_shuffle_epi32(lane, 0x4e);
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

#define FOUR_TIMES(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define SIXTEEN_TIMES(f, n) \
	FOUR_TIMES(f, n), FOUR_TIMES(f, (n) + 4), FOUR_TIMES(f, (n) + 8), FOUR_TIMES(f, (n) + 12)
#define SHIFT_UP(n) \
	{ \
		n, n \
	}
#define SHIFT_DOWN(n) \
	{ \
		64 - (n), 64 - (n) \
	}

static const _Alignas(64) uint64_t mask_shifts[2][32][2] = {
	{ SIXTEEN_TIMES(SHIFT_UP, 0), SIXTEEN_TIMES(SHIFT_UP, 16) },
	{ SIXTEEN_TIMES(SHIFT_DOWN, 0), SIXTEEN_TIMES(SHIFT_DOWN, 16) },
};

/* Each half of lane l is shifted up by power + l bits. */
static SPECIALIZED vec
shifted_up(vec masks, size_t power)
{
	return VEC(sllv_epi64)(masks, vec_load(mask_shifts[0][power]));
}

/* The bits that shifted_up() loses. */
static SPECIALIZED vec
shifted_out(vec masks, size_t power)
{
	return VEC(srlv_epi64)(masks, vec_load(mask_shifts[1][power]));
}

/* What mask_begin() works out once for all of a chunk's mask_step(). */
struct mask_maker {
	vec first,
		swapped; /* the chunk's first mask in each lane, and that with its halves swapped */
	vec products; /* with two lanes: of the bytes that fall off, a word for each mask */
	vec made[CHUNK_VECS];
};

#if LANES == 1

static SPECIALIZED void
mask_begin(struct mask_maker *maker, struct masks masks)
{
	maker->first =
		masks.ends_unit ? *masks.tweak : mask_times_x(masks.now->lanes[0], CHUNK_LANES);
}

static SPECIALIZED void
mask_step(struct mask_maker *maker, struct masks masks, size_t i)
{
	masks.next->vecs[i] = maker->first;
	maker->first = mask_doubled(maker->first);
}

#elif LANES == 2

/* Shuffles. One makes words of the low bytes of each dword; the others keep only word n. */
#define WIDEN(n) 1 + 4 * (n), -1, 4 * (n), -1
#define WORD(n) \
	{ \
		2 * (n), 2 * (n) + 1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1 \
	}
#define DEAL(n) \
	{ \
		WORD(n), WORD(n) \
	}

static const _Alignas(VEC_BYTES) int8_t mask_widen[VEC_BYTES] = { FOUR_TIMES(WIDEN, 0),
								  FOUR_TIMES(WIDEN, 0) };
static const _Alignas(VEC_BYTES) int8_t mask_deal[CHUNK_VECS][LANES][AES_BLOCK] = {
	FOUR_TIMES(DEAL, 0), FOUR_TIMES(DEAL, 4)
};

/*
 * Masks are rotated, not shifted, which supplies the low bit of 0x87. All that falls off lies in
 * the top 32 bits of one mask. Dword i of each lane gets the bytes for vectors i and i + 4.
 */
static SPECIALIZED void
mask_begin(struct mask_maker *maker, struct masks masks)
{
	static const _Alignas(VEC_BYTES) uint32_t down[2][8] = {
		[false] = { 16, 14, 12, 10, 15, 13, 11, 9 },
		[true] = { 24, 22, 20, 18, 23, 21, 19, 17 },
	};
	const __m128i *from = masks.ends_unit ? masks.tweak : &masks.now->lanes[BYTE_LANES];
	vec bytes, twice;
	int top;

	memcpy(&top, (const uint8_t *)(from + 1) - sizeof(top), sizeof(top));
	bytes = VEC(srlv_epi32)(VEC(set1_epi32)(top), vec_load(down[masks.ends_unit]));
	bytes = VEC(shuffle_epi8)(bytes, vec_load(mask_widen));
	twice = VEC(add_epi16)(bytes, bytes);
	maker->products = vec_xor3(twice, VEC(add_epi16)(twice, twice), VEC(slli_epi16)(bytes, 7));
	maker->first = vec_broadcast(*masks.tweak);
	maker->swapped = VEC(shuffle_epi32)(maker->first, 0x4e);
}

/* Makes vectors 0, 4, 1, 5 and so on, so that only one has to be kept. */
static SPECIALIZED void
mask_step(struct mask_maker *maker, struct masks masks, size_t step)
{
	const size_t i = step / 2, later = i + CHUNK_VECS / 2;
	vec rotated;

	if (step % 2 == 1)
		rotated = VEC(alignr_epi8)(maker->made[i], maker->made[i], AES_BLOCK - 1);
	else if (!masks.ends_unit)
		rotated = VEC(alignr_epi8)(masks.now->vecs[later], masks.now->vecs[later],
					   AES_BLOCK - 1);
	else
		rotated = vec_xor(shifted_up(maker->first, i * LANES),
				  shifted_out(maker->swapped, i * LANES));
	maker->made[i] =
		vec_xor(rotated, VEC(shuffle_epi8)(maker->products, vec_load(mask_deal[step])));
	masks.next->vecs[step % 2 == 1 ? later : i] = maker->made[i];
}

#else

static SPECIALIZED void
mask_begin(struct mask_maker *maker, struct masks masks)
{
	const __m128i first =
		masks.ends_unit ? *masks.tweak : mask_times_x(masks.now->lanes[0], CHUNK_LANES);

	maker->first = vec_broadcast(first);
	maker->swapped = VEC(shuffle_epi32)(maker->first, 0x4e);
}

static SPECIALIZED void
mask_step(struct mask_maker *maker, struct masks masks, size_t i)
{
	if (masks.by_bits || i * LANES < BYTE_LANES) {
		const vec carries = shifted_out(maker->swapped, i * LANES);

		/* Adding the carries themselves supplies the low bit of 0x87. */
		maker->made[i] = vec_xor3(shifted_up(maker->first, i * LANES), carries,
					  VEC_LANES(clmulepi64)(carries, vec_repeat(0x86), 0x00));
	} else {
		const vec base = maker->made[i - BYTE_LANES / LANES];

		maker->made[i] =
			vec_xor(VEC_LANES(bslli)(base, 1),
				VEC_LANES(clmulepi64)(VEC_LANES(bsrli)(base, AES_BLOCK - 1),
						      vec_repeat(0x87), 0x00));
	}
	vec_store(&masks.next->vecs[i], maker->made[i]);
}

#endif

/* Makes the masks of a unit's first chunk. */
static SPECIALIZED void
fill_masks(union chunk *chunk, const __m128i *tweak)
{
	const struct masks masks = { chunk, chunk, tweak, .ends_unit = true };
	struct mask_maker maker;

	mask_begin(&maker, masks);
	FOR_EACH_VEC(mask_step(&maker, masks, i));
}

static SPECIALIZED struct aes
aes_for_data(const struct shca_key *key, bool decrypt)
{
	if (LANES == 4)
		return (struct aes){ decrypt ? &key->wide_decrypt : &key->wide_encrypt, true,
				     key->aes256, decrypt };
	return (struct aes){ decrypt ? &key->decrypt : &key->encrypt, false, key->aes256, decrypt };
}

static SPECIALIZED const __m128i *
round_key_at(struct aes aes, size_t round)
{
	return (const __m128i *)aes.schedule + (aes.is_wide ? round * LANES : round);
}

static SPECIALIZED vec
round_key(struct aes aes, size_t round)
{
	return aes.is_wide ? vec_load(round_key_at(aes, round)) :
			     vec_broadcast(*round_key_at(aes, round));
}

/* A round for the first vectors of the state. */
static SPECIALIZED void
aes_round(struct aes aes, vec *state, size_t vecs, size_t round)
{
	vec key = round_key(aes, round);

	FOR_EACH_VEC(if (i < vecs) {
		state[i] = aes.decrypt ? VEC_LANES(aesdec)(state[i], key) :
					 VEC_LANES(aesenc)(state[i], key);
		vec_pin(state[i]);
	});
}

static SPECIALIZED void
encrypt_vecs(struct aes aes, __m128i *lanes, size_t vecs)
{
	vec state[CHUNK_VECS];

	FOR_EACH_VEC(if (i < vecs) state[i] =
			     vec_xor(vec_load(lanes + i * LANES), round_key(aes, 0)));
	UNROLLED
	for (size_t round = 1; round < AES_256_ROUNDS; round++)
		if (aes.aes256 || round >= FIRST_COMMON_ROUND)
			aes_round(aes, state, vecs, round);
	FOR_EACH_VEC(if (i < vecs) vec_store(
		lanes + i * LANES,
		VEC_LANES(aesenclast)(state[i], round_key(aes, AES_256_ROUNDS))));
}

/* In place. It overwrites up to a vector past the end. */
static SPECIALIZED void
encrypt_tweaks(const struct shca_key *key, __m128i *tweaks, __m128i *end)
{
	const struct aes aes = { .schedule = &key->tweak, .aes256 = key->aes256 };

	vec_store(end, vec_broadcast(_mm_setzero_si128()));
	for (; end - tweaks > (ptrdiff_t)CHUNK_LANES - LANES; tweaks += CHUNK_LANES)
		encrypt_vecs(aes, tweaks, CHUNK_VECS);
	for (; end - tweaks > (ptrdiff_t)CHUNK_LANES / 2 - LANES; tweaks += CHUNK_LANES / 2)
		encrypt_vecs(aes, tweaks, CHUNK_VECS / 2);
	for (; tweaks < end; tweaks += LANES)
		encrypt_vecs(aes, tweaks, 1);
}

/* Adds vectors i and i + 1 of the guarded chunk. */
static SPECIALIZED void
guard_pair(struct guard *guard, const struct guarded *guarded, size_t i)
{
	if (guarded->what == GUARD_MEMORY)
		guard_read(guard, i, guarded->chunk, NULL, guarded->place);
	else if (guarded->what == GUARD_HELD)
		guard_add(guard, i, guarded->held[i], guarded->held[i + 1], guarded->place);
}

/* The guard takes a pair of vectors after this round, and after every second one from there. */
#define GUARD_ROUND (LANES == 4 ? 3 : 5)

/* Four rounds of a chunk, if the key has them, and the other work that goes between them. */
static SPECIALIZED void
xts_four_rounds(struct aes aes, vec *state, size_t first, bool key_has_them,
		struct mask_maker *maker, struct masks masks, struct guard *guard,
		const struct guarded *guarded)
{
	FOR_EACH_VEC(if (i < 4) {
		const size_t round = first + i, pair = round - GUARD_ROUND;

		if (key_has_them)
			aes_round(aes, state, CHUNK_VECS, round);
		if (LANES > 1 && round <= CHUNK_VECS)
			mask_step(maker, masks, round - 1);
		if (pair < CHUNK_VECS && pair % 2 == 0)
			guard_pair(guard, guarded, pair);
	});
}

/*
 * Runs the cipher on a chunk, and meanwhile makes the next masks and adds to the guard. Returns the
 * guard's value if the guarded chunk is its block's last.
 */
static SPECIALIZED uint64_t
xts_chunk(struct aes aes, const uint8_t *src, uint8_t *dst, struct masks masks, struct guard *guard,
	  struct guarded *guarded)
{
	struct mask_maker maker;
	vec state[CHUNK_VECS], key;
	uint64_t value = 0;

	guard_spare_registers(guard);
	keep_whole(aes.schedule);
	keep_whole(src);
	keep_whole(dst);
	keep_whole(masks.now);
	keep_whole(masks.next);
	key = round_key(aes, 0);
	FOR_EACH_VEC(state[i] = vec_xor3(vec_load(src + i * VEC_BYTES), masks.now->vecs[i], key));
	mask_begin(&maker, masks);
	/* The same twice, so that the size of the key is tested once. */
	if (LIKELY(aes.aes256))
		xts_four_rounds(aes, state, 1, true, &maker, masks, guard, guarded);
	else
		xts_four_rounds(aes, state, 1, false, &maker, masks, guard, guarded);
	if (LANES == 1) {
		FOR_EACH_VEC(mask_step(&maker, masks, i));
	}
	xts_four_rounds(aes, state, FIRST_COMMON_ROUND, true, &maker, masks, guard, guarded);
	xts_four_rounds(aes, state, FIRST_COMMON_ROUND + 4, true, &maker, masks, guard, guarded);
	if (guarded->what != GUARD_NOTHING && guarded->place.last)
		value = guard_value(*guard);
	aes_round(aes, state, CHUNK_VECS, AES_256_ROUNDS - 1);
	key = round_key(aes, AES_256_ROUNDS);
	FOR_EACH_VEC({
		vec last = vec_xor(key, masks.now->vecs[i]);

		state[i] = aes.decrypt ? VEC_LANES(aesdeclast)(state[i], last) :
					 VEC_LANES(aesenclast)(state[i], last);
		vec_store(dst + i * VEC_BYTES, state[i]);
		if (guarded->what == GUARD_HELD)
			guarded->held[i] = state[i];
	});
	return value;
}

static SPECIALIZED __m128i
xts_lane(struct aes aes, __m128i lane, __m128i mask)
{
	__m128i last = _mm_xor_si128(*round_key_at(aes, AES_256_ROUNDS), mask);

	lane = _mm_xor_si128(lane, _mm_xor_si128(*round_key_at(aes, 0), mask));
	UNROLLED
	for (size_t round = 1; round < AES_256_ROUNDS; round++)
		if (aes.aes256 || round >= FIRST_COMMON_ROUND)
			lane = aes.decrypt ? _mm_aesdec_si128(lane, *round_key_at(aes, round)) :
					     _mm_aesenc_si128(lane, *round_key_at(aes, round));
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
