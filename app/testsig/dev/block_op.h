/* SPDX-License-Identifier: BSD-3-Clause */

/* What the block options mean for a session and its ops, for files, bench and the shell alike. */

#ifndef TESTSIG_DEV_BLOCK_OP_H
#define TESTSIG_DEV_BLOCK_OP_H

#include <rte_crypto.h>
#include <rte_pmd_mlx5sig.h>

#include "cli/metadata.h"
#include "cli/options.h"
#include "cli/report.h"
#include "io/key.h"

#define OP_PRIVATE_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

/* The start of an op's private area. */
struct block_op {
	rte_le64_t tweak[2];
	struct rte_pmd_mlx5sig_op sig;
};

struct block_session_spec {
	const struct block_options *options;
	enum direction direction;
	const struct key *key;
	bool has_one_block; /* Each op is one block, as drivers without data units need. */
	bool is_remote; /* Its ops have an action, which only our driver knows. */
};

static inline struct block_op *
block_op_of(struct rte_crypto_op *op)
{
	return RTE_PTR_ADD(op, OP_PRIVATE_OFFSET);
}

/* Sets the tweak and the tags from the op's first block, counted from --lba.
 * Gives the op's src or dst, whichever has the fields.
 */
static inline struct rte_pmd_mlx5sig_side *
block_op_set_lba(struct block_op *op, const struct block_options *options, bool protects,
		 uint64_t first_block)
{
	const __uint128_t lba = (__uint128_t)options->lba + first_block;
	const __uint128_t tweak = lba * options->tweak_step;
	const uint64_t ref_tag = metadata_cut_to_ref_tag(
		options, options->ref_tag + (options->pi_type == PI_TYPE_FIXED ? 0 : first_block));
	struct rte_pmd_mlx5sig_side *side = protects ? &op->sig.dst : &op->sig.src;

	op->tweak[0] = rte_cpu_to_le_64((uint64_t)tweak);
	op->tweak[1] = rte_cpu_to_le_64((uint64_t)(tweak >> 64));
	/* The op may have gone the other way before, and a side without a field takes no such bits.
	 */
	op->sig.src.ref_tag_high = op->sig.dst.ref_tag_high = 0;
	side->ref_tag = (uint32_t)ref_tag;
	side->ref_tag_high = (uint32_t)(ref_tag >> 32);
	side->app_tag = options->app_tag;
	return side;
}

/* Gives a negative errno, and then no session. Plain XTS suits any driver, the rest only ours. */
int block_session_create(uint8_t dev_id, struct rte_mempool *pool,
			 const struct block_session_spec *spec, void **session);

/* The first bad block of an op that failed its check, counted within that op. */
struct bad_block block_op_fault(const struct block_op *op, const struct block_options *options);

#endif
