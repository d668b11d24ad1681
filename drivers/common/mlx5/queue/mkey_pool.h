/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A queue's indirect mkeys without a BSF, a pair for each slot. They present an SGL as one range
 * where a WQE takes only one. The pool's UMEM also holds each slot's MMO metadata.
 */

#ifndef MLX5SIG_QUEUE_MKEY_POOL_H
#define MLX5SIG_QUEUE_MKEY_POOL_H

#include "queue/queue.h"

struct mlx5sig_mkey_pool {
	struct mlx5sig_object mkeys[MLX5SIG_MAX_SLOTS][MLX5SIG_SIDES];
	uint32_t capacity; /* the KLM entries that fit inline in a UMR */
	/* One more pair, with its KLM lists in the UMEM, takes longer SGLs, a group at a time. */
	struct mlx5sig_object long_mkeys[MLX5SIG_SIDES];
	uint32_t long_group; /* the last group to use that pair */
	struct mlx5sig_umem umem; /* the two KLM lists, then each slot's metadata */
	uint8_t *metadata;
	uint32_t metadata_size;
	struct mlx5sig_umem scratch; /* for output that is not the application's; or all zeros */
	uint32_t scratch_size;
};

/* How many KLM entries fit in a UMR beside that many BSFs. */
uint32_t mlx5sig_umr_capacity(const struct mlx5sig_device *device, uint32_t bsf_count);

int mlx5sig_mkey_pool_create(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
			     uint32_t metadata_size, int socket);
/* Leaves scratch.memory NULL if it fails. */
void mlx5sig_mkey_pool_add_scratch(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
				   uint32_t size);
/* Safe after a failed create. */
void mlx5sig_mkey_pool_destroy(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool);

/* Posts a UMR for the next slot's mkey of that side, and returns an SGE for all it maps. */
struct mlx5sig_sge mlx5sig_mkey_pool_map(struct mlx5sig_queue *queue,
					 const struct mlx5sig_mkey_pool *pool,
					 enum mlx5sig_side side,
					 const struct mlx5sig_layout *layout);

#endif
