/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A device's table of the application's registered memory, under a lock. Queues reach it through
 * their caches (dev/mr_cache.h).
 *
 * A region registered on demand for an op may be evicted, oldest first, while no queue holds it.
 */

#ifndef MLX5SIG_DEV_MR_H
#define MLX5SIG_DEV_MR_H

#include <pthread.h>

#include "dev/range_tree.h"

/* A region's weight is the bytes that it pins, but at least this, which bounds their count. */
#define MLX5SIG_LEAST_WEIGHT (UINT64_C(32) << 10)
#define MLX5SIG_TABLE_WEIGHT (UINT64_C(4) << 30)

struct mlx5sig_device;

struct mlx5sig_mr_table {
	pthread_mutex_t lock;
	struct mlx5sig_range_node *ranges; /* they may overlap: an op may be using the older key */
	TAILQ_HEAD(, mlx5sig_region) evictable;
	uint64_t weight; /* of the regions registered on demand */
	uint64_t region_count;
	uint64_t holds; /* by all caches, on all regions */
	uint32_t generation; /* changes when the caches must start afresh */
};

void mlx5sig_mr_init(struct mlx5sig_mr_table *memory);
void mlx5sig_mr_fini(struct mlx5sig_device *device);

/* Registers the bytes' pages for good, unless a range holds them. Safe in DPDK's memory events. */
int mlx5sig_mr_register(struct mlx5sig_device *device, uintptr_t start, size_t len);
/* Forgets the pages that the bytes touch. A region's key is destroyed with its last range. */
void mlx5sig_mr_unregister(struct mlx5sig_device *device, uintptr_t start, size_t len);
/* With mr_mempool_reg_en, registers every mempool in DPDK's memory ahead of its first op. */
void mlx5sig_mr_register_mempools(struct mlx5sig_device *device);

struct mlx5sig_mr_request {
	uintptr_t start;
	size_t len;
	bool writes;
	bool is_frugal; /* locked memory has run short: a new region gets no page beyond these */
};

/*
 * Finds or registers the bytes, and sets the range, region and weight of a node of the caller's.
 * Returns 0, -EFAULT if they are not mapped, -EACCES if not for writing, or another negative errno.
 */
int mlx5sig_mr_hold(struct mlx5sig_device *device, struct mlx5sig_mr_request request,
		    struct mlx5sig_range_node *copy);
void mlx5sig_mr_let_go(struct mlx5sig_device *device, struct mlx5sig_region *region);
bool mlx5sig_mr_has_regions(struct mlx5sig_device *device);
/* Evicts all that can be, to make room under a limit of the adapter's or the kernel's. */
void mlx5sig_mr_evict(struct mlx5sig_device *device);

#endif
