/* SPDX-License-Identifier: BSD-3-Clause */

/* Fields, and jobs with a signature but no cipher: part of the template in vector_jobs.h. */

#include "engines/simd/vector_guard.h"

#define SMALLEST_VECTOR_BLOCK (CRC_STREAMS * VEC_BYTES)

static SPECIALIZED uint64_t
guard_block(bool seed_ones, const uint8_t *data, uint8_t *copy, size_t len)
{
	struct quotient quotient;
	struct guard guard = guard_new(seed_ones, &quotient);

	for (size_t at = 0; at < len; at += CHUNK_BYTES) {
		prefetch((uintptr_t)data + at + PREFETCH_BYTES, CHUNK_BYTES);
		UNROLLED
		for (size_t i = 0; i < CHUNK_VECS; i += 2)
			guard_read(&guard, i, data + at, copy != NULL ? copy + at : NULL,
				   (struct place){ at == 0, at + CHUNK_BYTES == len });
	}
	return guard_value(guard);
}

/* Sums halves of words, which cannot overflow within a block. */
static SPECIALIZED uint64_t
ip_block(uint64_t sum, const uint8_t *data, uint8_t *copy, size_t len)
{
	uint64_t __attribute__((vector_size(VEC_BYTES))) words, sums = { 0 };
	size_t at;

	for (at = 0; at + VEC_BYTES <= len; at += VEC_BYTES) {
		vec_store((void *)&words, read_vec(data, copy, at));
		sums += (words >> 32) + (words & UINT32_MAX);
	}
	for (; at < len; at += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, data + at, sizeof(word));
		if (copy != NULL)
			memcpy(copy + at, &word, sizeof(word));
		sum += (word >> 32) + (uint32_t)word;
	}
	UNROLLED
	for (size_t i = 0; i < VEC_BYTES / sizeof(uint64_t); i++)
		sum += sums[i];
	return ip_guard(sum);
}

/* As shca_checksum(), and copies the block unless copy is NULL. */
static SPECIALIZED uint64_t
sum_block(enum shca_sig_kind kind, bool seed_ones, const uint8_t *data, uint8_t *copy, size_t len)
{
	if (kind == SHCA_SIG_DIF_IP)
		return ip_block(seed_ones ? UINT16_MAX : 0, data, copy, len);
	if (GUARD_BY_GFNI && kind == SHCA_SIG_DIF_CRC && len % CHUNK_BYTES == 0)
		return guard_block(seed_ones, data, copy, len);
	return crc_block(kind, crc_seed(kind, seed_ones), data, copy, len);
}

/* At 128 bits ISA-L is at least as fast, for the CRCs that it has. */
static SPECIALIZED bool
sums_by_vector(enum shca_sig_kind kind, size_t len)
{
	return len >= SMALLEST_VECTOR_BLOCK &&
	       (LANES > 1 || kind == SHCA_SIG_CRC64 || kind == SHCA_SIG_DIF_IP);
}

/* Makes a copy of the statement for each kind, in which KIND is a constant. */
#define KIND_CASE(kind, statement) \
	case kind: { \
		const enum shca_sig_kind KIND = kind; \
		statement; \
	} break
#define FOR_KIND(kind, statement) \
	switch (kind) { \
		KIND_CASE(SHCA_SIG_DIF_CRC, statement); \
		KIND_CASE(SHCA_SIG_DIF_IP, statement); \
		KIND_CASE(SHCA_SIG_CRC32, statement); \
		KIND_CASE(SHCA_SIG_CRC32C, statement); \
		KIND_CASE(SHCA_SIG_CRC64, statement); \
	}

static uint64_t
checksum(const struct shca_sig *sig, const uint8_t *data, size_t len)
{
	if (sums_by_vector(sig->kind, len))
		FOR_KIND(sig->kind, return sum_block(KIND, sig->seed_ones, data, NULL, len));
	return shca_checksum(sig, data, len);
}

static SPECIALIZED uint64_t
sum_piece(enum shca_sig_kind kind, uint64_t sum, const uint8_t *data, uint8_t *copy, size_t len)
{
	const uint64_t seed = checksum_register(kind, sum);
	const uint64_t __attribute__((vector_size(VEC_BYTES))) seed_bytes = { seed };

	if (kind == SHCA_SIG_DIF_IP)
		return ip_block(seed, data, copy, len);
	if (len < SMALLEST_VECTOR_BLOCK)
		return crc_short(kind, seed, data, copy, len);
	if (sums_by_vector(kind, len))
		return crc_block(kind, crc_order(kind, vec_load(&seed_bytes)), data, copy, len);
	sum = shca_checksum_extend(kind, sum, data, len);
	if (copy != NULL)
		memmove(copy, data, len);
	return sum;
}

static SPECIALIZED uint64_t
sum_pieces_of(enum shca_sig_kind kind, uint64_t sum, const struct shca_piece *piece,
	      unsigned int count, bool copies)
{
	for (; count > 0; piece++, count--)
		sum = copies && piece->dst != NULL ?
			      sum_piece(kind, sum, piece->src, piece->dst, piece->size) :
			      sum_piece(kind, sum, piece->src, NULL, piece->size);
	return sum;
}

static uint64_t
sum_pieces(unsigned int kind, uint64_t sum, const struct shca_piece *pieces, unsigned int count,
	   bool copies)
{
	FOR_KIND(kind, sum = sum_pieces_of(KIND, sum, pieces, count, copies));
	return sum;
}

static SPECIALIZED bool
checks(const struct shca_block_job *job)
{
	return job->src.sig.kind != SHCA_SIG_NONE;
}

static SPECIALIZED const struct shca_blocks *
signed_side(const struct shca_block_job *job)
{
	return checks(job) ? &job->src : &job->dst;
}

static SPECIALIZED uint8_t *
data_of(const struct shca_blocks *side, size_t block)
{
	return side->data + block * side->data_stride;
}

static SPECIALIZED uint8_t *
field_of(const struct shca_blocks *side, size_t block)
{
	return side->fields + block * side->field_stride;
}

/* Checks the field at the given place or makes it, whichever the job asks for. */
static SPECIALIZED void
settle_field(struct shca_block_job *job, enum shca_sig_kind kind, uint32_t block, uint64_t sum,
	     void *field)
{
	struct shca_sig sig = signed_side(job)->sig;
	uint64_t computed, stored;

	sig.kind = kind;
	computed = field_make(&sig, block, sum);
	if (!checks(job)) {
		field_store(&sig, field, computed);
		return;
	}
	stored = field_load(&sig, field);
	if (__builtin_expect(stored != computed, 0))
		shca_field_mismatch(job, block, stored, computed);
}

/*
 * How many blocks of one chunk come before the first with an unexpected field. This loop calls
 * nothing, so the guard's matrices stay in registers.
 */
static SPECIALIZED uint32_t
count_good_guards(const struct shca_block_job *job)
{
	const struct shca_blocks src = job->src;
	uint32_t block = 0;

	for (; block < job->blocks; block++) {
		uint64_t guard =
			guard_block(src.sig.seed_ones, data_of(&src, block), NULL, CHUNK_BYTES);
		uint64_t stored;

		memcpy(&stored, field_of(&src, block), DIF_SIZE);
		if (be64toh(stored) != (guard | dif_tags(&src.sig, block)))
			break;
	}
	return block;
}

static SPECIALIZED void
sign_blocks(struct shca_block_job *job, enum shca_sig_kind kind, bool copies)
{
	const struct shca_blocks side = *signed_side(job), src = job->src, dst = job->dst;
	const size_t size = job->block_size;
	uint32_t block = 0;

	if (GUARD_BY_GFNI && kind == SHCA_SIG_DIF_CRC && !copies && checks(job) &&
	    size == CHUNK_BYTES)
		block = count_good_guards(job);
	for (; block < job->blocks; block++) {
		uint8_t *copy = copies ? data_of(&dst, block) : NULL;

		/* Spares each store a test. */
		if (copies && copy == NULL)
			__builtin_unreachable();
		settle_field(job, kind, block,
			     sum_block(kind, side.sig.seed_ones, data_of(&src, block), copy, size),
			     field_of(&side, block));
	}
}

static void
run_signature(struct shca_block_job *job)
{
	job->fault.part = SHCA_PART_NONE;
	if (job->dst.data != NULL && job->dst.data != job->src.data) {
		FOR_KIND(signed_side(job)->sig.kind, sign_blocks(job, KIND, true));
	} else {
		FOR_KIND(signed_side(job)->sig.kind, sign_blocks(job, KIND, false));
	}
}
