/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What a queue needs to post MMO WQEs. An engine takes one range on each side, so a side in several
 * pieces goes through an indirect mkey.
 */

#ifndef MLX5SIG_QUEUE_MMO_H
#define MLX5SIG_QUEUE_MMO_H

#include "queue/queue.h"

enum mlx5sig_side {
	MLX5SIG_SOURCE,
	MLX5SIG_DESTINATION,
	MLX5SIG_SIDES,
};

/* Mkeys without a BSF. */
struct mlx5sig_mkey_pool {
	struct mlx5sig_object mkeys[MLX5SIG_MAX_SLOTS][MLX5SIG_SIDES];
	uint32_t capacity; /* the entries that fit in a UMR */
	/* For longer lists there is one pair, with its lists, which one group at a time may use. */
	struct mlx5sig_object long_mkeys[MLX5SIG_SIDES];
	uint32_t long_group;
	struct mlx5sig_umem umem; /* the two lists, then each slot's metadata */
	uint8_t *metadata;
	uint32_t metadata_size;
};

/* How many entries fit in a UMR beside that many BSFs. */
uint32_t mlx5sig_umr_capacity(const struct mlx5sig_device *device, uint32_t bsf_count);

int mlx5sig_mkey_pool_create(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
			     uint32_t metadata_size, int socket);
/* Also after a failed create. */
void mlx5sig_mkey_pool_destroy(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool);

/* Posts a UMR for the next slot's mkey of that side, and gives the range that it maps. */
struct mlx5sig_sge mlx5sig_mkey_pool_map(struct mlx5sig_queue *queue,
					 const struct mlx5sig_mkey_pool *pool,
					 enum mlx5sig_side side,
					 const struct mlx5sig_layout *layout);

static inline uint8_t *
mlx5sig_mmo_metadata(const struct mlx5sig_mkey_pool *pool, uint32_t slot)
{
	return pool->metadata + (size_t)slot * pool->metadata_size;
}

/*
 * Posts the group that runs an engine from queue->source to queue->destination, with the next
 * slot's metadata. False if it has to wait for the long mkeys.
 */
bool mlx5sig_mmo_post(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
		      enum prm_mmo_engine engine, const uint8_t *params,
		      struct mlx5sig_wqe_flags flags);

#endif
