/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keys for the application's memory: a table for each device, and a cache of it for each queue.
 * The table has a lock. A cache hit takes none.
 */

#ifndef MLX5SIG_MEMORY_H
#define MLX5SIG_MEMORY_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include <rte_branch_prediction.h>

struct mlx5sig_device;
struct mlx5sig_region;

/* Addresses for which a region's key is good: all of the region, until some of it is freed. */
struct mlx5sig_range {
	uintptr_t start;
	uintptr_t end;
	uint32_t lkey;
	struct mlx5sig_region *region;
	uintptr_t reach; /* in the table: the highest end so far, which bounds a search */
};

/* Sorted by start. */
struct mlx5sig_ranges {
	struct mlx5sig_range *at;
	size_t count;
	size_t capacity;
};

struct mlx5sig_memory {
	pthread_mutex_t lock;
	struct mlx5sig_ranges ranges; /* they may overlap: an op may be using the older key */

	uint64_t region_count;
	uint32_t generation; /* changes when a range shrinks or goes */
};

struct mlx5sig_memory_cache {
	struct mlx5sig_range recent[2]; /* as a rule, the source's and the destination's */
	struct mlx5sig_ranges ranges; /* none lies inside another, so their ends are sorted too */
	uint32_t generation;
	struct mlx5sig_device *device;
};

void mlx5sig_memory_init(struct mlx5sig_memory *memory);
void mlx5sig_memory_fini(struct mlx5sig_device *device);

/* Registers the bytes' pages, unless a range holds them. Safe inside DPDK's memory events. */
int mlx5sig_memory_register(struct mlx5sig_device *device, uintptr_t start, size_t len);
/* Forgets the pages that the bytes touch. A region's key is destroyed with its last range. */
void mlx5sig_memory_unregister(struct mlx5sig_device *device, uintptr_t start, size_t len);
/* With mr_mempool_reg_en, registers every mempool in DPDK's memory ahead of its first op. */
void mlx5sig_memory_register_mempools(struct mlx5sig_device *device);

void mlx5sig_cache_free(struct mlx5sig_memory_cache *cache);
/* Registers memory that has no key. Returns 0 or a negative errno. */
int mlx5sig_cache_search(struct mlx5sig_memory_cache *cache, uintptr_t start, size_t len,
			 uint32_t *lkey);

/* Once a burst. Whoever frees memory has no op on it, so the change need not show sooner. */
static inline void
mlx5sig_cache_refresh(struct mlx5sig_memory_cache *cache, const struct mlx5sig_memory *memory)
{
	const uint32_t generation = __atomic_load_n(&memory->generation, __ATOMIC_ACQUIRE);

	if (unlikely(generation != cache->generation)) {
		cache->recent[0] = cache->recent[1] = (struct mlx5sig_range){ 0 };
		cache->ranges.count = 0;
		cache->generation = generation;
	}
}

static inline bool
mlx5sig_range_holds(const struct mlx5sig_range *range, uintptr_t start, size_t len)
{
	return start >= range->start && start < range->end && len <= range->end - start;
}

/* NULL unless a range that was used lately holds the bytes. */
static inline const struct mlx5sig_range *
mlx5sig_cache_find_recent(const struct mlx5sig_memory_cache *cache, uintptr_t start, size_t len)
{
	if (likely(mlx5sig_range_holds(&cache->recent[0], start, len)))
		return &cache->recent[0];
	return mlx5sig_range_holds(&cache->recent[1], start, len) ? &cache->recent[1] : NULL;
}

#endif
