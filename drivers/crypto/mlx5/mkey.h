/* SPDX-License-Identifier: BSD-3-Clause */

/* The WQEs that give a slot's mkey its memory, its BSFs and fresh PSVs. */

#ifndef MLX5SIG_CRYPTO_MKEY_H
#define MLX5SIG_CRYPTO_MKEY_H

#include "qp.h"

/*
 * Here and below, what is given beside the recipe is the recipe's own, but can be a constant.
 * Gives the first BSF's place.
 */
static __rte_always_inline uint8_t *
mlx5sig_post_umr(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags,
		 const struct mlx5sig_wqe_template *tmpl, enum mlx5sig_bsfs bsfs,
		 const struct mlx5sig_crypto_slot *slot, const struct mlx5sig_layout *layout,
		 const struct mlx5sig_first_block *first)
{
	const struct mlx5sig_transform_mkey *mkey = &slot->mkeys[bsfs - 1];
	const bool is_signed = bsfs & MLX5SIG_BSF_SIGNATURE;
	const struct mlx5sig_umr umr = {
		.mkey = mkey->object.number,
		.mask = PRM_UMR_LENGTH | PRM_UMR_FREE | (is_signed ? PRM_UMR_SIGERR_COUNT : 0),
		.context = { .expected_sigerr_count = is_signed && mkey->error_count },
		.layout = *layout,
	};
	uint8_t *places[2] = { NULL };

	mlx5sig_wqe_umr(sq, flags, &umr, bsfs == MLX5SIG_BSF_BOTH ? 2 : 1, places);
	if (is_signed)
		memcpy(places[0], tmpl->signature_bsf, PRM_BSF_SIZE);
	if (bsfs & MLX5SIG_BSF_CIPHER) {
		uint8_t *bsf = places[is_signed];

		memcpy(bsf, tmpl->cipher_bsf, PRM_BSF_SIZE);
		if (first->selector != 0)
			PRM_SET(prm_crypto_bsf, bsf, unit_selector, first->selector);
		mlx5sig_bsf_set_tweak(bsf, first->tweak[0], first->tweak[1],
				      tmpl->big_endian_tweak);
	}
	return places[0];
}

static __rte_always_inline void
mlx5sig_post_psv(struct mlx5sig_sq *sq, const struct mlx5sig_wqe_template *tmpl,
		 enum mlx5sig_side side, enum prm_domain domain,
		 const struct mlx5sig_crypto_slot *slot, const struct mlx5sig_first_block *first,
		 uint8_t *bsf)
{
	const uint32_t psv = slot->psvs[side].number;

	mlx5sig_wqe_set_psv(sq, MLX5SIG_FENCED, psv,
			    mlx5sig_bsf_start_blocks(bsf, domain, &tmpl->formats[side].signature,
						     psv, first->app_tags[side],
						     first->ref_tags[side]));
}

/* Completes a block signature's BSF. The SET_PSVs also end a PSV's error state. */
static __rte_always_inline void
mlx5sig_post_psvs(struct mlx5sig_sq *sq, const struct mlx5sig_wqe_template *tmpl,
		  enum mlx5sig_side mkey_side, unsigned int signed_sides,
		  const struct mlx5sig_crypto_slot *slot, const struct mlx5sig_first_block *first,
		  uint8_t *bsf)
{
	if (first->selector != 0)
		PRM_SET(prm_sig_bsf, bsf, mem_selector, first->selector);
	if (signed_sides & RTE_BIT32(mkey_side))
		mlx5sig_post_psv(sq, tmpl, mkey_side, PRM_DOMAIN_MEMORY, slot, first, bsf);
	if (signed_sides & RTE_BIT32(!mkey_side))
		mlx5sig_post_psv(sq, tmpl, !mkey_side, PRM_DOMAIN_WIRE, slot, first, bsf);
}

#endif
