/* SPDX-License-Identifier: BSD-3-Clause */

/* Posts an MMO WQE, after the UMRs that make one range of each SGL. */

#include "queue/mmo.h"

/* Fails while the group that last used the long mkeys is in flight. */
static bool
claim_long_mkeys(const struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool)
{
	if (pool->long_group - queue->group_head < queue->group_tail - queue->group_head)
		return false;
	pool->long_group = queue->group_tail;
	return true;
}

static inline struct mlx5sig_sge
as_one_sge(struct mlx5sig_queue *queue, const struct mlx5sig_mkey_pool *pool,
	   enum mlx5sig_side side, const struct mlx5sig_sgl *sgl)
{
	if (sgl->count == 1)
		return sgl->sges[0];
	if (sgl->count == 0)
		return (struct mlx5sig_sge){ (uintptr_t)pool->metadata, 0,
					     pool->umem.object.number };
	return mlx5sig_mkey_pool_map(
		queue, pool, side,
		&(struct mlx5sig_layout){ .sges = sgl->sges, .count = sgl->count });
}

/* One UMR maps the source and then the destination, as DPDK's own GCM driver has it. */
static void
map_together(struct mlx5sig_queue *queue, const struct mlx5sig_mkey_pool *pool,
	     struct mlx5sig_sge *source, struct mlx5sig_sge *destination)
{
	struct mlx5sig_layout layout = { .sges = queue->source.sges, .count = queue->source.count };
	const uint32_t source_length = mlx5sig_layout_length(&layout);
	struct mlx5sig_sge both;

	for (uint32_t i = 0; i < queue->destination.count; i++)
		queue->source.sges[layout.count++] = queue->destination.sges[i];
	both = mlx5sig_mkey_pool_map(queue, pool, MLX5SIG_SOURCE, &layout);
	*source = (struct mlx5sig_sge){ 0, source_length, both.lkey };
	*destination =
		(struct mlx5sig_sge){ source_length, both.length - source_length, both.lkey };
}

bool
mlx5sig_mmo_write(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
		  enum prm_mmo_engine engine, const uint8_t *params, struct mlx5sig_wqe_flags flags)
{
	const uint32_t most = RTE_MAX(queue->source.count, queue->destination.count);
	const struct mlx5sig_sge metadata = {
		.address = (uintptr_t)mlx5sig_mmo_metadata(pool, mlx5sig_queue_next_slot(queue)),
		.lkey = pool->umem.object.number,
	};
	struct mlx5sig_sge source, destination;

	if (most > pool->capacity && !claim_long_mkeys(queue, pool))
		return false;
	if (most > 1 && flags.fence == PRM_FENCE_NONE)
		flags.fence = PRM_FENCE_SMALL;
	if (engine == PRM_MMO_CRYPTO && queue->source.count > 1 && queue->destination.count > 1 &&
	    queue->source.count + queue->destination.count <= pool->capacity) {
		map_together(queue, pool, &source, &destination);
	} else {
		source = as_one_sge(queue, pool, MLX5SIG_SOURCE, &queue->source);
		destination = as_one_sge(queue, pool, MLX5SIG_DESTINATION, &queue->destination);
	}
	mlx5sig_wqe_mmo(&queue->hw.sq, flags, engine, params, &metadata, &source, &destination);
	return true;
}

int
mlx5sig_mmo_post(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
		 enum prm_mmo_engine engine, const uint8_t *params, struct mlx5sig_wqe_flags flags)
{
	if (!mlx5sig_mmo_write(queue, pool, engine, params, flags))
		return -EINPROGRESS;
	mlx5sig_queue_end_group(queue);
	return 0;
}
