/* SPDX-License-Identifier: BSD-3-Clause */

/* Signatures in the same pass as a copy: part of the template in vector_jobs.h. */

#include "vector_guard.h"

#define SMALLEST_VECTOR_BLOCK (CRC_STREAMS * VEC_BYTES)

static ALWAYS_INLINE uint64_t
guard_block(bool seed_ones, const uint8_t *data, uint8_t *copy, size_t len)
{
	struct guard guard = guard_new(seed_ones);

	for (size_t at = 0; at < len; at += CHUNK_BYTES) {
		prefetch(data + at + PREFETCH_BYTES, CHUNK_BYTES);
		UNROLLED
		for (size_t i = 0; i < CHUNK_VECS; i += 2)
			guard_read(&guard, i, data + at, copy != NULL ? copy + at : NULL,
				   at + CHUNK_BYTES == len);
	}
	return guard_value(guard);
}

/* Sums halves of words, which cannot overflow within a block. */
static ALWAYS_INLINE uint64_t
ip_block(bool seed_ones, const uint8_t *data, uint8_t *copy, size_t len)
{
	uint64_t __attribute__((vector_size(VEC_BYTES))) words, sums = { 0 };
	uint64_t sum = seed_ones ? UINT16_MAX : 0;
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
static ALWAYS_INLINE uint64_t
sum_block(enum shca_sig_kind kind, bool seed_ones, const uint8_t *data, uint8_t *copy, size_t len)
{
	if (kind == SHCA_SIG_DIF_IP)
		return ip_block(seed_ones, data, copy, len);
	if (GUARD_BY_GFNI && kind == SHCA_SIG_DIF_CRC && len % CHUNK_BYTES == 0)
		return guard_block(seed_ones, data, copy, len);
	return crc_block(kind, seed_ones, data, copy, len);
}

/* At 128 bits ISA-L is at least as fast, for the CRCs that it has. */
static ALWAYS_INLINE bool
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
