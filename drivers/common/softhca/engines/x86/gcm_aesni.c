/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-GCM at 128 bits, and the key schedule that all widths use. */

#include "engines/simd/block_part.h"
#include "engines/x86/x86.h"

#define KERNEL shca_gcm_aesni
#define LANES 1

typedef __m128i vec;

#define vec_load(at) _mm_loadu_si128((const vec *)(at))
#define vec_store(at, v) _mm_storeu_si128((vec *)(at), v)
#define vec_aesenc _mm_aesenc_si128
#define vec_aesenclast _mm_aesenclast_si128
#define vec_clmul _mm_clmulepi64_si128
#define vec_shuffle _mm_shuffle_epi8
#define vec_swap_halves(v) _mm_shuffle_epi32(v, 0x4e)
#define vec_broadcast(lane) (lane)
#define vec_widen(lane) (lane)
#define vec_first_lane(v) (v)
#define vec_xor_lanes(v) (v)
#define vec_load_part block_load_part
#define vec_store_part block_store_part
#define vec_pin(v) __asm__ volatile("" : "+x"(v))

#include "engines/simd/vector_gcm.h"

/*
 * FIPS 197, section 5.2, four words at a time. older is the round key one key length back. With all
 * its columns alike, the last round of AES is SubWord() and an XOR.
 */
static vec
next_round_key(vec older, vec last, bool rotates, int constant)
{
	const vec word = vec_shuffle(last, _mm_set1_epi32(rotates ? 0x0c0f0e0d : 0x0f0e0d0c));

	older ^= _mm_slli_si128(older, 4);
	older ^= _mm_slli_si128(older, 8);
	return older ^ vec_aesenclast(word, _mm_set1_epi32(rotates ? constant : 0));
}

static void
set_round_key(struct gcm_schedule *schedule, int round, vec key)
{
	for (size_t at = 0; at < sizeof(schedule->round[0]); at += AES_BLOCK)
		vec_store(&schedule->round[round][at], key);
}

static void
expand_aes(struct shca_key *key)
{
	vec older = vec_load(key->bytes), last = vec_load(key->bytes + key->len - AES_BLOCK);
	int constant = 1;

	set_round_key(&key->gcm, 0, older);
	if (key->aes256)
		set_round_key(&key->gcm, 1, last);
	for (int round = key->aes256 ? 2 : FIRST_COMMON_ROUND; round <= AES_256_ROUNDS; round++) {
		const bool rotates = !key->aes256 || round % 2 == 0;
		const vec next = next_round_key(older, last, rotates, constant);

		set_round_key(&key->gcm, round, next);
		older = key->aes256 ? last : next;
		last = next;
		if (rotates)
			constant = constant << 1 ^ (constant & 0x80 ? 0x11b : 0);
	}
}

/* RFC 8452's mulX_POLYVAL(). */
static vec
times_x(vec v)
{
	const vec overflows = _mm_srai_epi32(_mm_shuffle_epi32(v, 0xff), 31);

	return _mm_slli_epi64(v, 1) ^ _mm_slli_si128(_mm_srli_epi64(v, 63), 8) ^
	       (overflows & _mm_set_epi64x(POLYNOMIAL, 1));
}

void
shca_x86_expand_gcm(struct shca_key *key)
{
	struct gcm_schedule *schedule = &key->gcm;
	vec power = _mm_setzero_si128();

	expand_aes(key);
	/* H is the encrypted block of zeros. */
	run_rounds(&(struct progress){ .schedule = schedule, .aes256 = key->aes256 }, &power, 1,
		   false, NULL);
	power = times_x(reversed(power));
	for (int i = GCM_POWERS - 1; i >= 0; i--) {
		struct products product = { 0 };

		vec_store(schedule->powers[i], power);
		vec_store(schedule->folded_powers[i], power ^ vec_swap_halves(power));
		add_products(&product, schedule, power, 1);
		power = reduce(product);
	}
}
