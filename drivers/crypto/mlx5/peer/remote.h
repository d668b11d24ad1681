/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What ops for a peer add to the enqueue path: their checks (remote.c), bound keys (bind.c), and a
 * stage for those that take several passes (stage.c).
 */

#ifndef MLX5SIG_CRYPTO_PEER_REMOTE_H
#define MLX5SIG_CRYPTO_PEER_REMOTE_H

#include "qp.h"

/* An op that is too short to have one is local, and is refused as such. */
static inline enum rte_pmd_mlx5sig_action
mlx5sig_op_action(struct rte_crypto_op *op, const struct mlx5sig_wqe_template *tmpl)
{
	if (tmpl->op_offset == 0 ||
	    !mlx5sig_op_has_values(op, tmpl->op_offset, MLX5SIG_LOCAL_OP_SIZE))
		return RTE_PMD_MLX5SIG_ACTION_LOCAL;
	return mlx5sig_op_values(op, tmpl)->action;
}

/* A session's shape, for an op that transfers or binds. */
static inline unsigned int
mlx5sig_remote_shape(unsigned int shape, enum rte_pmd_mlx5sig_action action)
{
	shape = (shape & ~MLX5SIG_MAPS_SOURCE) | MLX5SIG_REMOTE;
	if (action == RTE_PMD_MLX5SIG_ACTION_WRITE || action == RTE_PMD_MLX5SIG_ACTION_BIND_SOURCE)
		shape |= MLX5SIG_MAPS_SOURCE;
	if (action == RTE_PMD_MLX5SIG_ACTION_BIND_SOURCE ||
	    action == RTE_PMD_MLX5SIG_ACTION_BIND_DESTINATION)
		shape |= MLX5SIG_BINDS;
	return shape;
}

/* These return as mlx5sig_post_t does. */

/* Whether the queue pair and the session can take that action at all. */
int mlx5sig_check_action(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
			 const struct mlx5sig_wqe_template *tmpl,
			 enum rte_pmd_mlx5sig_action action);
int mlx5sig_check_remote_range(struct mlx5sig_queue *queue,
			       const struct rte_pmd_mlx5sig_remote *remote, uint32_t length);
/*
 * Takes a key for the op in qp->state, and puts it in the op. The caller posts the UMR of the
 * slot's mkey, with the grant's mask and context, for the chain, which this may have replaced.
 */
int mlx5sig_bind_begin(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		       const struct mlx5sig_wqe_template *tmpl, enum mlx5sig_side side,
		       struct mlx5sig_sgl *chain, struct mlx5sig_umr *grant,
		       struct mlx5sig_crypto_slot **slot);
int mlx5sig_post_invalidate(struct mlx5sig_crypto_qp *qp, struct rte_pmd_mlx5sig_op *values);
/* For the op in qp->state and the queue's SGLs. */
int mlx5sig_post_staged(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
			const struct mlx5sig_binding *binding);
/* Binds a key to the stage's memory. The key then owns the stage. */
int mlx5sig_bind_stage(struct mlx5sig_crypto_qp *qp, struct rte_pmd_mlx5sig_op *values,
		       struct mlx5sig_stage *stage, const struct mlx5sig_sge *memory,
		       bool is_written);

/* Passes what has arrived in a stage on to the op's buffers, reports the check, and frees it. */
enum mlx5sig_status mlx5sig_stage_end(struct mlx5sig_crypto_qp *qp, struct mlx5sig_stage *stage,
				      struct rte_pmd_mlx5sig_error *error);
void mlx5sig_stage_free(struct mlx5sig_stage *stage);
/* Frees the stages of the groups in flight, once the QP has stopped. */
void mlx5sig_stages_drop(struct mlx5sig_crypto_qp *qp);

void mlx5sig_bind_end(struct mlx5sig_queue *queue);
/* Replaces the queue pair's keys with that many new ones. None may be bound. */
int mlx5sig_bound_create(struct mlx5sig_crypto_qp *qp, uint32_t count);
void mlx5sig_bound_destroy(struct mlx5sig_crypto_qp *qp);
/* Once a burst: keeps the keys' regions held when op numbers wrap. */
void mlx5sig_bound_renew(struct mlx5sig_crypto_qp *qp);
/* False if the CQE names no bound key. */
bool mlx5sig_bound_signature_error(struct mlx5sig_crypto_qp *qp,
				   const struct prm_sig_error_cqe *cqe);
/* For the members of struct mlx5sig_queue_ops. */
void mlx5sig_staged_completed(struct mlx5sig_crypto_qp *qp, uint32_t slot);
void mlx5sig_bound_completed(struct mlx5sig_crypto_qp *qp, uint32_t slot);
bool mlx5sig_bound_stopped(struct mlx5sig_queue *queue, bool for_good);

#endif
