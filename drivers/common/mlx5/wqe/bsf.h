/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Builders for BSFs (byte stream formats), which give an mkey its signature and cipher. A session
 * builds its BSFs once; each op copies them into its UMR and sets the few fields that vary.
 */

#ifndef MLX5SIG_WQE_BSF_H
#define MLX5SIG_WQE_BSF_H

#include "prm/prm_bsf.h"
#include "prm/prm_cqe.h"
#include "util/compiler.h"

/* The signature of one domain. With neither a guard nor a CRC it has none. */
struct mlx5sig_domain {
	enum prm_guard guard; /* for T10-DIF */
	enum prm_sig_format crc; /* PRM_FORMAT_CRC* */
	enum prm_escape escape;
	uint32_t block_size; /* 0: one CRC for the whole message */
	uint16_t app_mask;
	bool seed_ones;
	bool ref_counts;
};

struct mlx5sig_signature {
	struct mlx5sig_domain domains[2]; /* by enum prm_domain */
	uint8_t check_mask;
	uint8_t copy_mask; /* counts only if the domains are alike */
};

static inline bool
mlx5sig_domain_is_signed(const struct mlx5sig_domain *domain)
{
	return domain->guard != 0 || domain->crc != 0;
}

/* Whether the adapter can copy bytes from one domain's signature field to the other's. */
bool mlx5sig_domains_alike(const struct mlx5sig_domain *one, const struct mlx5sig_domain *other);

/* is_pair: a crypto BSF follows the signature BSF in the same UMR. */
void mlx5sig_bsf_build_signature(uint8_t *bsf, const struct mlx5sig_signature *signature,
				 bool is_pair);
void mlx5sig_bsf_build_cipher(uint8_t *bsf, enum prm_crypto_order order, uint32_t unit,
			      uint32_t dek, uint64_t keytag, bool is_pair);

/* Gives a domain with block signatures its PSV and first tags. Returns the value for SET_PSV. */
static ALWAYS_INLINE uint64_t
mlx5sig_bsf_start_blocks(uint8_t *bsf, enum prm_domain which, const struct mlx5sig_domain *domain,
			 uint32_t psv, uint16_t app_tag, uint32_t ref_tag)
{
	uint8_t *section =
		bsf + (which == PRM_DOMAIN_WIRE ? PRM_BSF_WIRE_SECTION : PRM_BSF_MEM_SECTION);
	const uint64_t seed = domain->seed_ones ? UINT64_MAX : 0;

	if (which == PRM_DOMAIN_WIRE)
		PRM_SET(prm_sig_bsf, bsf, wire_psv, psv);
	else
		PRM_SET(prm_sig_bsf, bsf, mem_psv, psv);
	if (UNLIKELY(domain->guard == 0))
		return domain->crc == PRM_FORMAT_CRC64 ? seed : seed << 32;
	PRM_SET(prm_dif, section, app_tag, app_tag);
	PRM_SET(prm_dif, section, ref_tag, ref_tag);
	return seed << 48 | (uint64_t)app_tag << 32 | ref_tag;
}

/* Says which part of a message this mkey carries. The parts are chained through one PSV. */
static ALWAYS_INLINE void
mlx5sig_bsf_set_message(uint8_t *bsf, enum prm_domain which, uint32_t psv, uint32_t payload,
			bool starts, bool ends)
{
	PRM_SET(prm_sig_bsf, bsf, raw_size, payload);
	if (which == PRM_DOMAIN_WIRE) {
		PRM_SET(prm_sig_bsf, bsf, wire_message_psv, psv);
		PRM_SET(prm_sig_bsf, bsf, wire_message_starts, starts);
		PRM_SET(prm_sig_bsf, bsf, wire_message_ends, ends);
	} else {
		PRM_SET(prm_sig_bsf, bsf, mem_message_psv, psv);
		PRM_SET(prm_sig_bsf, bsf, mem_message_starts, starts);
		PRM_SET(prm_sig_bsf, bsf, mem_message_ends, ends);
	}
}

/* Copies all of a crypto BSF but its tweak. */
static ALWAYS_INLINE void
mlx5sig_bsf_copy_cipher(uint8_t *bsf, const uint8_t *built)
{
	const size_t tweak = PRM_OFFSET(prm_crypto_bsf, tweak), end = tweak + PRM_AES_BLOCK;

	memcpy(bsf, built, tweak);
	memcpy(bsf + end, built + end, PRM_BSF_SIZE - end);
}

/* The tweak is a 128-bit number, given as its low and high half. */
static ALWAYS_INLINE void
mlx5sig_bsf_set_tweak(uint8_t *bsf, uint64_t low, uint64_t high, bool big_endian)
{
	const uint64_t first = big_endian ? htobe64(high) : htole64(low);
	const uint64_t second = big_endian ? htobe64(low) : htole64(high);
	uint8_t *tweak = bsf + PRM_OFFSET(prm_crypto_bsf, tweak);

	memcpy(tweak, &first, sizeof(first));
	memcpy(tweak + sizeof(first), &second, sizeof(second));
}

#endif
