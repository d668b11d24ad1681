/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds the parts of signature and crypto BSFs that are the same for every op of a session. */

#include "wqe/bsf.h"

bool
mlx5sig_domains_alike(const struct mlx5sig_domain *one, const struct mlx5sig_domain *other)
{
	return mlx5sig_domain_is_signed(one) && mlx5sig_domain_is_signed(other) &&
	       one->crc == other->crc && one->block_size == other->block_size;
}

/* The format selector of a CRC, for each block or for the message; otherwise 0. */
static uint32_t
crc_format(const struct mlx5sig_domain *domain, bool each_block)
{
	if (domain->crc == 0 || each_block != (domain->block_size != 0))
		return 0;
	return domain->crc | (each_block ? PRM_FORMAT_EACH_BLOCK : 0) |
	       (domain->seed_ones ? 0 : PRM_FORMAT_ZERO_SEED);
}

static void
build_section(uint8_t *section, const struct mlx5sig_domain *domain)
{
	if (domain->guard == 0)
		memset(section, 0, prm_dif_size);
	else
		PRM_STORE(prm_dif, section, .valid = 1, .refresh = 1, .guard = domain->guard,
			  .each_block = 1, .seed_ones = domain->seed_ones,
			  .ref_counts = domain->ref_counts, .escape = domain->escape,
			  .app_mask = domain->app_mask);
}

void
mlx5sig_bsf_build_signature(uint8_t *bsf, const struct mlx5sig_signature *signature, bool is_pair)
{
	const struct mlx5sig_domain *wire = &signature->domains[PRM_DOMAIN_WIRE];
	const struct mlx5sig_domain *memory = &signature->domains[PRM_DOMAIN_MEMORY];
	const bool alike = mlx5sig_domains_alike(memory, wire);
	struct prm_sig_bsf header = {
		.size = is_pair ? PRM_BSF_SIZE_PAIR : PRM_BSF_SIZE_FULL,
		.same_blocks = alike,
		.type = PRM_BSF_SIGNATURE,
		.check_mask = signature->check_mask,
		.wire_selector = alike ? signature->copy_mask : prm_selector_for(wire->block_size),
		.mem_selector = prm_selector_for(memory->block_size),
		.raw_size = PRM_RAW_SIZE_UNLIMITED,
		.wire_format = crc_format(wire, true),
		.mem_format = crc_format(memory, true),
		.wire_message_format = crc_format(wire, false),
		.mem_message_format = crc_format(memory, false),
	};

	if (!is_pair && (header.wire_message_format | header.mem_message_format) != 0)
		header.size = PRM_BSF_SIZE_EXTENDED;
	prm_sig_bsf_store(bsf, &header);
	build_section(bsf + PRM_BSF_WIRE_SECTION, wire);
	build_section(bsf + PRM_BSF_MEM_SECTION, memory);
}

void
mlx5sig_bsf_build_cipher(uint8_t *bsf, enum prm_crypto_order order, uint32_t unit, uint32_t dek,
			 uint64_t keytag, bool is_pair)
{
	PRM_STORE(prm_crypto_bsf, bsf, .size = is_pair ? PRM_BSF_SIZE_PAIR : PRM_BSF_SIZE_FULL,
		  .type = PRM_BSF_CRYPTO, .order = order, .standard = PRM_STANDARD_AES_XTS,
		  .raw_size = PRM_RAW_SIZE_UNLIMITED, .unit_selector = prm_selector_for(unit),
		  .dek = dek, .keytag = keytag);
}
