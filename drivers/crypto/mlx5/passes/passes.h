/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Ops that no single mkey can describe, built from several passes of the adapter over the data:
 * blocks with more metadata than their field, NVMe's 16-byte fields, and XTS data units that the
 * adapter does not know. plan.c chooses a session's passes, post.c posts them for each chunk of an
 * op, and wide.c does the driver's share of the 16-byte fields.
 */

#ifndef MLX5SIG_CRYPTO_PASSES_PASSES_H
#define MLX5SIG_CRYPTO_PASSES_PASSES_H

#include "qp.h"

#define MLX5SIG_WIDE_FIELD_SIZE 16
/* The most blocks in a chunk whose source has wide fields. */
#define MLX5SIG_MAX_WIDE_CHECKS 64
#define MLX5SIG_LARGEST_BLOCK 4160

/* What the adapter reads or writes beside an op's buffers. */
struct mlx5sig_pass_memory {
	uint8_t zeros[MLX5SIG_LARGEST_BLOCK];
	uint8_t trash[MLX5SIG_LARGEST_BLOCK]; /* an mkey's entry cannot name the null key */
	uint8_t stolen[MLX5SIG_MAX_SLOTS][PRM_AES_BLOCK]; /* taken in turn, one for each unit */
	uint8_t guards[MLX5SIG_MAX_SLOTS][MLX5SIG_MAX_WIDE_CHECKS][sizeof(uint64_t)]; /* by slot */
};

/* The wide fields of a group in flight, which the driver checks or finishes when it completes. */
struct mlx5sig_wide_fields {
	enum mlx5sig_side side;
	uint32_t first_block;
	uint32_t blocks;
	uint32_t stride;
	struct mlx5sig_hull hull;
	uint32_t part_count; /* a lone block's field can span segments */
	struct mlx5sig_sge parts[MLX5SIG_WIDE_FIELD_SIZE];
};

/* A queue pair gets this with its first op in passes. */
struct mlx5sig_passes {
	struct mlx5sig_umem umem; /* a struct mlx5sig_pass_memory */
	/* The chunk that is being posted, and how many of its groups have been. */
	struct mlx5sig_chunk chunk;
	struct mlx5sig_sgl sgls[MLX5SIG_SIDES];
	uint8_t plan[MLX5SIG_MAX_PASSES + 1]; /* as the template's passes */
	unsigned int step;
	uint32_t stolen_count;
	struct mlx5sig_sge sges[MLX5SIG_SIDES][PRM_MAX_DS];
	struct mlx5sig_wide_fields wide[MLX5SIG_MAX_SLOTS]; /* valid for qp->wide_slots */
};

static inline struct mlx5sig_pass_memory *
mlx5sig_pass_memory(const struct mlx5sig_crypto_qp *qp)
{
	return (struct mlx5sig_pass_memory *)qp->passes->umem.memory;
}

/* plan.c. The first completes a side's format, and the second sets the passes, if there are any. */
int mlx5sig_plan_metadata(const struct mlx5sig_binding *binding,
			  const struct rte_pmd_mlx5sig_conf *conf, enum mlx5sig_side side,
			  struct mlx5sig_format *format);
int mlx5sig_plan_passes(const struct mlx5sig_binding *binding,
			const struct rte_pmd_mlx5sig_conf *conf, struct mlx5sig_wqe_template *tmpl);
bool mlx5sig_needs_passes(const struct mlx5sig_format formats[MLX5SIG_SIDES]);
/* Whether a write to a peer, or a read from it, can take the blocks through one mkey. */
bool mlx5sig_is_one_pass_with_peer(const struct mlx5sig_wqe_template *tmpl, unsigned int shape);

/* post.c, for the op in qp->state and the queue's SGLs. Both return as mlx5sig_post_t does. */
int mlx5sig_passes_begin(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding);
int mlx5sig_passes_post(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding);
void mlx5sig_passes_destroy(struct mlx5sig_crypto_qp *qp);

/* wide.c: whether the adapter must keep off that memory until the groups in flight complete. */
bool mlx5sig_wide_fields_claim(const struct mlx5sig_crypto_qp *qp, struct mlx5sig_hull memory,
			       bool is_written);
/* A member of struct mlx5sig_queue_ops. */
void mlx5sig_wide_completed(struct mlx5sig_queue *queue, uint32_t slot, uint32_t byte_count);

#endif
