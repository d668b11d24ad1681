/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A queue's cache of the device's registered memory. A hit takes no lock. The cache holds each of
 * its regions against eviction, until no op in flight can be using the key.
 */

#ifndef MLX5SIG_DEV_MR_CACHE_H
#define MLX5SIG_DEV_MR_CACHE_H

#include <string.h>

#include <rte_branch_prediction.h>
#include <rte_common.h>

#include "dev/mr.h"

/* For the data and the separate fields of an op's two sides. */
#define MLX5SIG_RECENT_RANGES 4

struct mlx5sig_mr_cache {
	struct mlx5sig_range recent[MLX5SIG_RECENT_RANGES]; /* the newest first */
	uint32_t generation;
	bool is_stale; /* the tree is of an earlier generation */
	struct mlx5sig_range_node *tree;
	struct mlx5sig_range_list cached; /* the tree's nodes, oldest first */
	struct mlx5sig_range_list dropped; /* out of the tree; ops before next_op may use them */
	uint64_t weight;
	uint64_t holds; /* the nodes of both lists */
	uint64_t patience_ends; /* when an op stops waiting for locked memory, in timer cycles */
	struct mlx5sig_device *device;
};

/* The numbers of the queue's oldest unfinished op, and of the op that needs a key. */
struct mlx5sig_mr_cache_users {
	uint32_t oldest;
	uint32_t newest;
};

void mlx5sig_mr_cache_init(struct mlx5sig_mr_cache *cache, struct mlx5sig_device *device);
/* Only while no op has a key from it. */
void mlx5sig_mr_cache_clear(struct mlx5sig_mr_cache *cache);
/* Counts that op as a user of all that has been dropped. */
void mlx5sig_mr_cache_renew(struct mlx5sig_mr_cache *cache, uint32_t op);
/* Makes recent[0] hold the bytes, registering them if need be. Returns as mlx5sig_mr_hold(). */
int mlx5sig_mr_cache_search(struct mlx5sig_mr_cache *cache, struct mlx5sig_mr_request request,
			    struct mlx5sig_mr_cache_users users);

/* Once a burst. Whoever frees memory has no op on it, so the change need not show sooner. */
static inline void
mlx5sig_mr_cache_refresh(struct mlx5sig_mr_cache *cache, const struct mlx5sig_mr_table *memory)
{
	const uint32_t generation = __atomic_load_n(&memory->generation, __ATOMIC_ACQUIRE);

	if (unlikely(generation != cache->generation)) {
		memset(cache->recent, 0, sizeof(cache->recent));
		cache->is_stale = true;
		cache->generation = generation;
	}
}

/* NULL unless a range that was used lately holds the bytes. */
static __rte_always_inline const struct mlx5sig_range *
mlx5sig_mr_cache_find_recent(const struct mlx5sig_mr_cache *cache, uintptr_t start, size_t len,
			     bool writes)
{
	if (likely(mlx5sig_range_holds(&cache->recent[0], start, len, writes)))
		return &cache->recent[0];
	for (size_t i = 1; i < MLX5SIG_RECENT_RANGES; i++)
		if (mlx5sig_range_holds(&cache->recent[i], start, len, writes))
			return &cache->recent[i];
	return NULL;
}

#endif
