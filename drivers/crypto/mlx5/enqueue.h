/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The inline steps that enqueue.c shares with flat.c: reading an op, and the WQEs that give a
 * slot's mkey its memory, its BSFs and fresh PSVs.
 */

#ifndef MLX5SIG_CRYPTO_ENQUEUE_H
#define MLX5SIG_CRYPTO_ENQUEUE_H

#include "qp.h"

/* Enforced, so that a later release can give these members a meaning. */
static inline bool
mlx5sig_reserved_is_zero(const struct rte_pmd_mlx5sig_op *values)
{
	const uint16_t *src = values->src.reserved, *dst = values->dst.reserved;

	return (values->reserved | src[0] | src[1] | src[2] | dst[0] | dst[1] | dst[2]) == 0;
}

static inline void
mlx5sig_read_tweak(const struct rte_crypto_op *op, const struct mlx5sig_binding *binding,
		   uint64_t tweak[2])
{
	const uint8_t *iv = (const uint8_t *)op + binding->iv_offset;
	uint64_t low, high;

	memcpy(&low, iv, sizeof(low));
	memcpy(&high, iv + sizeof(low), sizeof(high));
	tweak[0] = le64toh(low);
	tweak[1] = le64toh(high);
}

/*
 * The smallest data unit in which an op is a whole unit, or a short last one; 0 if there is none.
 * Not all adapters have 4048, and it is a short 4096.
 */
static inline uint32_t
mlx5sig_selector_for_op(uint32_t length)
{
#pragma GCC unroll 8
	for (uint32_t selector = 1; selector <= PRM_SELECTOR_1M; selector++) {
		const uint32_t unit = prm_selector_bytes(selector);

		if (length == unit ||
		    (length < unit && length != 0 && prm_xts_length_is_valid(length, unit)))
			return selector;
	}
	return 0;
}

/*
 * Posts the UMR, and returns the address of its first BSF. bsfs must equal tmpl->bsfs: it is a
 * parameter so that a caller can pass a constant and get a specialised copy.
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
	uint8_t *bsf_addrs[2] = { NULL };

	mlx5sig_wqe_umr(sq, flags, &umr, bsfs == MLX5SIG_BSF_BOTH ? 2 : 1, bsf_addrs);
	if (is_signed)
		memcpy(bsf_addrs[0], tmpl->signature_bsf, PRM_BSF_SIZE);
	if (bsfs & MLX5SIG_BSF_CIPHER) {
		uint8_t *bsf = bsf_addrs[is_signed];

		memcpy(bsf, tmpl->cipher_bsf, PRM_BSF_SIZE);
		if (first->selector != 0)
			PRM_SET(prm_crypto_bsf, bsf, unit_selector, first->selector);
		mlx5sig_bsf_set_tweak(bsf, first->tweak[0], first->tweak[1],
				      tmpl->big_endian_tweak);
	}
	return bsf_addrs[0];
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

/*
 * Completes a block signature's BSF, and posts a SET_PSV for each signed side, which also clears
 * the PSV's error state. mkey_side and signed_sides must equal the template's, as bsfs above.
 */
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
