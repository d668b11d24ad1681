/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The short way for the usual op: each side in one segment with a cached key, whole blocks, and one
 * group. It writes the same WQEs as the planner would. It refuses nothing: whatever it does not
 * take goes to the planner, which says what is wrong.
 */

#ifndef MLX5SIG_CRYPTO_FLAT_H
#define MLX5SIG_CRYPTO_FLAT_H

#include "mlx5sig_crypto_mkey.h"
#include "mlx5sig_crypto_op.h"

static __rte_always_inline bool
mlx5sig_flat_piece(const struct mlx5sig_queue *queue, const struct rte_mbuf *mbuf, uint32_t offset,
		   uint32_t length, struct mlx5sig_piece *piece)
{
	if (unlikely((uint64_t)offset + length > mbuf->data_len))
		return false;
	piece->address = rte_pktmbuf_mtod(mbuf, uintptr_t) + offset;
	piece->length = length;
	return mlx5sig_cache_find_recent(&queue->cache, piece->address, length, &piece->lkey);
}

/* Gives the destination's length, or 0. */
static __rte_always_inline uint32_t
mlx5sig_flat_output(const struct mlx5sig_recipe *recipe, enum mlx5sig_bsfs bsfs, uint32_t length,
		    struct mlx5sig_first_block *first)
{
	uint32_t grains;

	if (bsfs == MLX5SIG_BSF_CIPHER && recipe->grain == 0) {
		first->selector = mlx5sig_selector_for_op(length);
		return first->selector != 0 ? length : 0;
	}
	grains = length / recipe->strides[MLX5SIG_SOURCE];
	if (length % recipe->strides[MLX5SIG_SOURCE] != 0 ||
	    grains * recipe->grain > recipe->group_data)
		return 0;
	return bsfs == MLX5SIG_BSF_CIPHER ? length : grains * recipe->strides[MLX5SIG_DESTINATION];
}

static __rte_always_inline bool
mlx5sig_post_flat_with(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		       const struct mlx5sig_session *session, enum mlx5sig_bsfs bsfs)
{
	const struct mlx5sig_recipe *recipe = &session->recipe;
	const bool is_signed = bsfs & MLX5SIG_BSF_SIGNATURE;
	const struct rte_crypto_sym_op *sym = op->sym;
	const uint32_t offset = sym->cipher.data.offset, length = sym->cipher.data.length;
	struct rte_pmd_mlx5sig_op *values = mlx5sig_op_values(op, recipe);
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_first_block first = { .selector = 0 };
	const uint32_t output = mlx5sig_flat_output(recipe, bsfs, length, &first);
	struct mlx5sig_piece source, destination;
	struct mlx5sig_crypto_slot *slot;
	struct mlx5sig_sq sq;
	uint8_t *bsf;

	if (unlikely(output == 0 || sym->m_src == NULL ||
		     !mlx5sig_flat_piece(queue, sym->m_src, offset, length, &source)))
		return false;
	if (is_signed &&
	    unlikely(!mlx5sig_op_has_values(op, recipe) || !mlx5sig_reserved_is_zero(values)))
		return false;
	destination = source;
	if (sym->m_dst != NULL &&
	    unlikely(!mlx5sig_flat_piece(queue, sym->m_dst, is_signed ? values->dst_offset : offset,
					 output, &destination)))
		return false;
	if (source.address == destination.address ? output != length :
						    mlx5sig_pieces_overlap(&source, &destination))
		return false;

	if (bsfs & MLX5SIG_BSF_CIPHER)
		mlx5sig_read_tweak(op, session, first.tweak);
	slot = &qp->slots[mlx5sig_queue_next_slot(queue)];
	/* A copy stays in registers: for all the compiler knows, a store to the ring could change
	 * it. */
	sq = queue->rings.sq;
	bsf = mlx5sig_post_umr(&sq, recipe, bsfs, slot,
			       &(struct mlx5sig_layout){ .pieces = &destination, .count = 1 },
			       &first);
	if (is_signed) {
		first.ref_tags[MLX5SIG_SOURCE] = values->src.ref_tag;
		first.ref_tags[MLX5SIG_DESTINATION] = values->dst.ref_tag;
		first.app_tags[MLX5SIG_SOURCE] = values->src.app_tag;
		first.app_tags[MLX5SIG_DESTINATION] = values->dst.app_tag;
		mlx5sig_post_psvs(&sq, recipe, MLX5SIG_DESTINATION, slot, &first, bsf);
		slot->data_before = 0;
		values->produced = output;
		values->error = (struct rte_pmd_mlx5sig_error){ 0 };
	}
	mlx5sig_wqe_rdma(&sq, MLX5SIG_FENCED, PRM_OPCODE_RDMA_WRITE,
			 slot->mkeys[bsfs - 1].object.number, 0, &source, 1);
	queue->rings.sq.head = sq.head;
	queue->rings.sq.last_wqe = sq.last_wqe;
	mlx5sig_queue_end_group(queue);
	return true;
}

/* False if the op has to be planned. */
static __rte_always_inline bool
mlx5sig_post_flat(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		  const struct mlx5sig_session *session)
{
	if (session->recipe.bsfs == MLX5SIG_BSF_CIPHER)
		return mlx5sig_post_flat_with(qp, op, session, MLX5SIG_BSF_CIPHER);
	if (session->recipe.bsfs == MLX5SIG_BSF_BOTH)
		return mlx5sig_post_flat_with(qp, op, session, MLX5SIG_BSF_BOTH);
	return mlx5sig_post_flat_with(qp, op, session, MLX5SIG_BSF_SIGNATURE);
}

#endif
