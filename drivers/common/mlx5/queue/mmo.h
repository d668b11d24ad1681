/* SPDX-License-Identifier: BSD-3-Clause */

/* Posting MMO (memory-to-memory offload) WQEs, which run the GCM, compress and DMA engines. */

#ifndef MLX5SIG_QUEUE_MMO_H
#define MLX5SIG_QUEUE_MMO_H

#include "queue/mkey_pool.h"

static inline uint8_t *
mlx5sig_mmo_metadata(const struct mlx5sig_mkey_pool *pool, uint32_t slot)
{
	return pool->metadata + (size_t)slot * pool->metadata_size;
}

/* As mlx5sig_mmo_post(), but it leaves the group open. False if it has to wait. */
bool mlx5sig_mmo_write(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
		       enum prm_mmo_engine engine, const uint8_t *params,
		       struct mlx5sig_wqe_flags flags);

/*
 * Posts the group that runs an engine from queue->source to queue->destination, with the next
 * slot's metadata. Returns 0, or -EINPROGRESS if it has to wait for the long mkeys.
 */
int mlx5sig_mmo_post(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
		     enum prm_mmo_engine engine, const uint8_t *params,
		     struct mlx5sig_wqe_flags flags);

#endif
