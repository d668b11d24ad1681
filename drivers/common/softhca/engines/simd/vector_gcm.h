/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * AES-GCM (NIST SP 800-38D) in one pass, for vectors of LANES blocks. No branch or address depends
 * on a key or on the data.
 *
 * GHASH is Horner's rule in GF(2^128): hash = (hash + block) H. Over n blocks that is
 * (hash + block 1) H^n + ... + (block n) H, whose products are independent and need only one
 * reduction. So a chunk of eight vectors is hashed at a time, between the rounds of AES, which
 * leave the multiplier idle. Encryption hashes the chunk before, whose ciphertext is known by then.
 *
 * Blocks are byte-reversed first. That turns GHASH's field into POLYVAL's, which suits the CPU's
 * carry-less multiplication: see RFC 8452, appendix A.
 *
 * The file that includes this defines KERNEL, LANES, the type vec, and the vec_*() operations.
 */

#include "engines/internal.h"

#define VEC_BYTES ((size_t)LANES * AES_BLOCK)
#define CHUNK_VECS 8
#define CHUNK_BLOCKS ((size_t)CHUNK_VECS * LANES)
#define CHUNK_BYTES (CHUNK_VECS * VEC_BYTES)
/* More than an optimizing gcc or clang gives a job. */
#define MAX_FRAME_SIZE (MAX(LANES, 2) * (size_t)320)
#define UNROLLED _Pragma("GCC unroll 64")
/* The field's polynomial, x^128 + x^127 + x^126 + x^121 + 1: its terms from x^64 to x^127. */
#define POLYNOMIAL ((long long)UINT64_C(0xc200000000000000))

typedef uint32_t vec_words __attribute__((vector_size(VEC_BYTES)));

/* A sum of 256-bit products that has not been reduced, in Karatsuba's three parts. */
struct products {
	vec low, middle, high;
};

/* A job under way. */
struct progress {
	const struct gcm_schedule *schedule;
	const uint8_t *src;
	uint8_t *dst;
	size_t left;
	vec counters; /* the next counter blocks, byte-reversed */
	__m128i hash;
	bool aes256;
};

static ALWAYS_INLINE vec
reversed(vec blocks)
{
	return vec_shuffle(blocks,
			   vec_broadcast(_mm_set_epi64x(0x0001020304050607, 0x08090a0b0c0d0e0f)));
}

static ALWAYS_INLINE vec
first_bytes(vec v, size_t count)
{
	static const int64_t ones_then_zeros[16] = { -1, -1, -1, -1, -1, -1, -1, -1 };

	return v & vec_load((const uint8_t *)&ones_then_zeros[8] - count);
}

/* Adds the first block times H^power, the second times H^(power - 1), and so on. */
static ALWAYS_INLINE void
add_products(struct products *sum, const struct gcm_schedule *schedule, vec blocks, size_t power)
{
	const vec factors = vec_load(schedule->powers[GCM_POWERS - power]);

	sum->low ^= vec_clmul(blocks, factors, 0x00);
	vec_pin(sum->low);
	sum->high ^= vec_clmul(blocks, factors, 0x11);
	vec_pin(sum->high);
	sum->middle ^= vec_clmul(blocks ^ vec_swap_halves(blocks),
				 vec_load(schedule->folded_powers[GCM_POWERS - power]), 0x00);
	vec_pin(sum->middle);
}

/* Montgomery's reduction, 64 bits at a time. Returns the sum of the lanes. */
static ALWAYS_INLINE __m128i
reduce(struct products sum)
{
	const vec polynomial = vec_broadcast(_mm_set1_epi64x(POLYNOMIAL));
	const vec middle = sum.middle ^ sum.low ^ sum.high ^ vec_swap_halves(sum.low) ^
			   vec_clmul(sum.low, polynomial, 0x00);

	return vec_xor_lanes(sum.high ^ vec_swap_halves(middle) ^
			     vec_clmul(middle, polynomial, 0x00));
}

static ALWAYS_INLINE size_t
blocks_in(size_t bytes)
{
	return (bytes + AES_BLOCK - 1) / AES_BLOCK;
}

static ALWAYS_INLINE __m128i
hash_aad(const struct gcm_schedule *schedule, const uint8_t *aad, size_t left)
{
	__m128i hash = _mm_setzero_si128();

	while (left > 0) {
		size_t len = MIN(left, CHUNK_BYTES), power = blocks_in(len);
		struct products sum = { 0 };
		vec carried = vec_widen(hash);

		for (left -= len; len >= VEC_BYTES; len -= VEC_BYTES) {
			add_products(&sum, schedule, reversed(vec_load(aad)) ^ carried, power);
			carried = (vec){ 0 };
			aad += VEC_BYTES;
			power -= LANES;
		}
		if (len > 0)
			add_products(&sum, schedule, reversed(vec_load_part(aad, len)) ^ carried,
				     power);
		hash = reduce(sum);
	}
	return hash;
}

static ALWAYS_INLINE vec
add_to_counters(vec counters, vec steps)
{
	return (vec)((vec_words)counters + (vec_words)steps);
}

static ALWAYS_INLINE void
take_counters(struct progress *at, vec *blocks, int count)
{
	UNROLLED
	for (int i = 0; i < count; i++) {
		blocks[i] = reversed(at->counters);
		at->counters =
			add_to_counters(at->counters, vec_broadcast(_mm_cvtsi32_si128(LANES)));
		vec_pin(at->counters);
	}
}

static ALWAYS_INLINE void
run_round(const struct progress *at, vec *blocks, int count, int round)
{
	const vec key = vec_load(at->schedule->round[round]);

	UNROLLED
	for (int i = 0; i < count; i++) {
		if (round == 0)
			blocks[i] ^= key;
		else if (round < AES_256_ROUNDS)
			blocks[i] = vec_aesenc(blocks[i], key);
		else
			blocks[i] = vec_aesenclast(blocks[i], key);
		vec_pin(blocks[i]);
	}
}

/* Encrypts the vectors. With hashes, it also hashes the chunk at ciphertext. */
static ALWAYS_INLINE void
run_rounds(struct progress *at, vec *blocks, int count, bool hashes, const uint8_t *ciphertext)
{
	struct products sum = { 0 };

	run_round(at, blocks, count, 0);
	if (at->aes256) {
		UNROLLED
		for (int round = 1; round < FIRST_COMMON_ROUND; round++)
			run_round(at, blocks, count, round);
	}
	UNROLLED
	for (int i = 0; i <= AES_256_ROUNDS - FIRST_COMMON_ROUND; i++) {
		if (hashes && i < CHUNK_VECS) {
			vec next = reversed(vec_load(ciphertext + i * VEC_BYTES));

			if (i == 0)
				next ^= vec_widen(at->hash);
			add_products(&sum, at->schedule, next, CHUNK_BLOCKS - (size_t)i * LANES);
		} else if (hashes && i == CHUNK_VECS) {
			at->hash = reduce(sum);
		}
		run_round(at, blocks, count, FIRST_COMMON_ROUND + i);
	}
}

static ALWAYS_INLINE void
advance(struct progress *at, size_t bytes)
{
	at->src += bytes;
	at->dst += bytes;
	at->left -= bytes;
}

static ALWAYS_INLINE void
run_chunk(struct progress *at, bool hashes, const uint8_t *ciphertext)
{
	vec stream[CHUNK_VECS];

	take_counters(at, stream, CHUNK_VECS);
	run_rounds(at, stream, CHUNK_VECS, hashes, ciphertext);
	UNROLLED
	for (size_t i = 0; i < CHUNK_VECS; i++)
		vec_store(at->dst + i * VEC_BYTES, stream[i] ^ vec_load(at->src + i * VEC_BYTES));
	advance(at, CHUNK_BYTES);
}

/*
 * Runs the last bytes, which fit in count vectors, and returns the tag. With lags, the chunk before
 * them has not been hashed yet.
 */
static ALWAYS_INLINE __m128i
finish(struct progress *at, const struct shca_gcm_job *job, bool decrypts, int count, bool lags)
{
	const __m128i bit_lengths =
		_mm_set_epi64x((long long)job->aad_len * 8, (long long)job->len * 8);
	const vec keeps_iv = vec_broadcast(_mm_set_epi32(-1, -1, -1, 0));
	size_t power = blocks_in(at->left) + 1;
	vec stream[CHUNK_VECS + 1], carried, next;
	struct products sum = { 0 };

	/* One more vector, with the counter 1, makes the tag's mask. */
	stream[count] = reversed((at->counters & keeps_iv) ^ vec_widen(_mm_cvtsi32_si128(1)));
	take_counters(at, stream, count);
	run_rounds(at, stream, count + 1, lags, lags ? at->dst - CHUNK_BYTES : NULL);
	carried = vec_widen(at->hash);
	next = stream[0];
	UNROLLED
	for (int i = 0; i < count; i++) {
		vec text;

		if (at->left < VEC_BYTES)
			break;
		text = vec_load(at->src);
		vec_store(at->dst, text ^ next);
		if (!decrypts)
			text ^= next;
		add_products(&sum, at->schedule, reversed(text) ^ carried, power);
		carried = (vec){ 0 };
		next = stream[i + 1];
		power -= LANES;
		advance(at, VEC_BYTES);
	}
	if (at->left > 0) {
		const vec input = vec_load_part(at->src, at->left);
		const vec output = first_bytes(input ^ next, at->left);

		vec_store_part(at->dst, output, at->left);
		add_products(&sum, at->schedule, reversed(decrypts ? input : output) ^ carried,
			     power);
		carried = (vec){ 0 };
	}
	add_products(&sum, at->schedule, vec_widen(bit_lengths) ^ carried, 1);
	return vec_first_lane(reversed(vec_widen(reduce(sum))) ^ stream[count]);
}

static ALWAYS_INLINE struct progress
start(const struct shca_gcm_job *job)
{
	static const uint32_t first_counters[][4] = { { 2 }, { 3 }, { 4 }, { 5 } };

	return (struct progress){
		.schedule = &job->key->gcm,
		.src = job->src,
		.dst = job->dst,
		.left = job->len,
		.counters = reversed(vec_broadcast(block_load_part(job->iv, SHCA_GCM_IV_SIZE))) ^
			    vec_load(first_counters),
		.hash = hash_aad(&job->key->gcm, job->aad, job->aad_len),
		.aes256 = job->key->aes256,
	};
}

/* Returns the tag. */
static ALWAYS_INLINE __m128i
run_job(const struct shca_gcm_job *job, bool decrypts)
{
	struct progress at = start(job);

	if (!decrypts && at.left > CHUNK_BYTES) {
		run_chunk(&at, false, NULL);
		while (at.left > CHUNK_BYTES)
			run_chunk(&at, true, at.dst - CHUNK_BYTES);
		return finish(&at, job, false, CHUNK_VECS, true);
	}
	while (at.left > CHUNK_BYTES)
		run_chunk(&at, true, at.src);
	if (at.left <= CHUNK_BYTES / 4)
		return finish(&at, job, decrypts, CHUNK_VECS / 4, false);
	if (at.left <= CHUNK_BYTES / 2)
		return finish(&at, job, decrypts, CHUNK_VECS / 2, false);
	return finish(&at, job, decrypts, CHUNK_VECS, false);
}

static __attribute__((noinline)) void
encrypt_job(const struct shca_gcm_job *job)
{
	block_store_part(job->tag, run_job(job, false), job->tag_len);
}

static __attribute__((noinline)) bool
decrypt_job(const struct shca_gcm_job *job)
{
	const vec tag = first_bytes(vec_widen(run_job(job, true)), job->tag_len);
	const __m128i difference = vec_first_lane(tag) ^ block_load_part(job->tag, job->tag_len);

	return _mm_testz_si128(difference, difference);
}

/* Overwrites the frame of the last call, where the compiler may have spilled hash or key stream. */
static __attribute__((noinline)) void
wipe_stack(void)
{
	volatile vec frame[MAX_FRAME_SIZE / VEC_BYTES] UNUSED;

	UNROLLED
	for (size_t i = 0; i < ARRAY_DIM(frame); i++)
		frame[i] = (vec){ 0 };
}

static void
gcm_encrypt(const struct shca_gcm_job *job)
{
	encrypt_job(job);
	wipe_stack();
}

static bool
gcm_decrypt(const struct shca_gcm_job *job)
{
	const bool is_right = decrypt_job(job);

	wipe_stack();
	return is_right;
}

const struct shca_gcm_kernel KERNEL = { gcm_encrypt, gcm_decrypt };
