/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The rules of signature fields, for every path. A field is held as a number with the first byte
 * of the stream in the top byte, so a field of 4 bytes has a low half of zero.
 */

#ifndef SHCA_FIELD_H
#define SHCA_FIELD_H

#include <endian.h>
#include <string.h>

#include "engines/engines.h"

#define DIF_SIZE 8
#define DIF_GUARD_SHIFT 48
#define DIF_APP_SHIFT 32
#define DIF_GUARD UINT64_C(0xffff000000000000)
#define DIF_APP_TAG UINT64_C(0x0000ffff00000000)
#define DIF_REF_TAG UINT64_C(0x00000000ffffffff)

static inline bool
sig_is_dif(const struct shca_sig *sig)
{
	return sig->kind == SHCA_SIG_DIF_CRC || sig->kind == SHCA_SIG_DIF_IP;
}

static inline uint64_t
field_load(const struct shca_sig *sig, const uint8_t *at)
{
	uint64_t field = 0;

	if (shca_sig_field_size(sig->kind) == sizeof(field))
		memcpy(&field, at, sizeof(field));
	else
		memcpy(&field, at, sizeof(uint32_t));
	return be64toh(field);
}

static inline void
field_store(const struct shca_sig *sig, uint8_t *at, uint64_t field)
{
	field = htobe64(field);
	if (shca_sig_field_size(sig->kind) == sizeof(field))
		memcpy(at, &field, sizeof(field));
	else
		memcpy(at, &field, sizeof(uint32_t));
}

/* Widens each bit of a check or copy mask to a byte. */
static inline uint64_t
field_mask(uint8_t mask)
{
	uint64_t bits = mask;

	bits = (bits | bits << 28) & UINT64_C(0x0000000f0000000f);
	bits = (bits | bits << 14) & UINT64_C(0x0003000300030003);
	bits = (bits | bits << 7) & UINT64_C(0x0101010101010101);
	return bits * 0xff;
}

/* The bits that a kind's checksum has in a field. */
static inline uint64_t
checksum_bits(unsigned int kind)
{
	if (kind == SHCA_SIG_DIF_CRC || kind == SHCA_SIG_DIF_IP)
		return DIF_GUARD;
	return shca_sig_field_size(kind) == sizeof(uint64_t) ? UINT64_MAX : UINT64_MAX << 32;
}

/* Those in which it differs from the register that computed it. */
static inline uint64_t
checksum_inverted_bits(unsigned int kind)
{
	return kind == SHCA_SIG_DIF_CRC ? 0 : checksum_bits(kind);
}

/* The checksum of no bytes. */
static inline uint64_t
checksum_start(unsigned int kind, bool seed_ones)
{
	return (seed_ones ? checksum_bits(kind) : 0) ^ checksum_inverted_bits(kind);
}

/* The register that goes on from a checksum, with the first byte of the stream in the low byte. */
static inline uint64_t
checksum_register(unsigned int kind, uint64_t checksum)
{
	return __builtin_bswap64(checksum ^ checksum_inverted_bits(kind));
}

/* RFC 1071: little-endian words of any width give the same sum, once it is folded and swapped. */
static inline uint64_t
ip_guard(uint64_t sum)
{
	sum = (sum >> 32) + (uint32_t)sum;
	for (int i = 0; i < 3; i++)
		sum = (sum >> 16) + (uint16_t)sum;
	return ~(uint64_t)__builtin_bswap16(sum) << DIF_GUARD_SHIFT;
}

/* A T10-DIF field without its guard. */
static inline uint64_t
dif_tags(const struct shca_sig *sig, uint32_t block)
{
	uint32_t ref_tag = sig->ref_tag + (sig->ref_counts ? block : 0);

	return (uint64_t)sig->app_tag << DIF_APP_SHIFT | ref_tag;
}

static inline uint64_t
field_make(const struct shca_sig *sig, uint32_t block, uint64_t checksum)
{
	return sig_is_dif(sig) ? checksum | dif_tags(sig, block) : checksum;
}

/* Records a fault if the job's masks and escapes see one. Blocks must come in order. */
void shca_field_mismatch(struct shca_block_job *job, uint32_t block, uint64_t stored,
			 uint64_t computed);

#endif
