/* SPDX-License-Identifier: BSD-3-Clause */

/* A set of address ranges that may overlap, each with a key. Every call takes logarithmic time. */

#ifndef MLX5SIG_DEV_RANGE_TREE_H
#define MLX5SIG_DEV_RANGE_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

/* Addresses for which a region's key is good: all of the region, until some of it is freed. */
struct mlx5sig_range {
	uintptr_t start;
	uintptr_t end;
	uintptr_t write_end; /* the same as end, or 0 if the key is for reading */
	uint32_t lkey;
};

struct mlx5sig_region;

struct mlx5sig_range_node {
	struct mlx5sig_range range;
	struct mlx5sig_range_node *left, *right;
	uintptr_t reach; /* the highest end in this subtree, which bounds a search */
	/* The rest is for the tree's owner. */
	struct mlx5sig_region *region;
	TAILQ_ENTRY(mlx5sig_range_node) link;
	uint64_t weight;
	uint32_t next_op;
};

TAILQ_HEAD(mlx5sig_range_list, mlx5sig_range_node);

static inline bool
mlx5sig_range_holds(const struct mlx5sig_range *range, uintptr_t start, size_t len, bool writes)
{
	const uintptr_t end = writes ? range->write_end : range->end;

	return start >= range->start && start < end && len <= end - start;
}

/* A tree is its root, which is NULL while it is empty. A node's range must not change inside it. */
void mlx5sig_tree_insert(struct mlx5sig_range_node **root, struct mlx5sig_range_node *node);
void mlx5sig_tree_remove(struct mlx5sig_range_node **root, const struct mlx5sig_range_node *node);
/* A node that holds all of the bytes, or NULL. */
struct mlx5sig_range_node *mlx5sig_tree_find(struct mlx5sig_range_node *root, uintptr_t start,
					     size_t len, bool writes);
/* A node that holds any address from start up to end, or NULL. */
struct mlx5sig_range_node *mlx5sig_tree_find_any(struct mlx5sig_range_node *root, uintptr_t start,
						 uintptr_t end);
/* Gives the highest end of the ranges that start below an address, and the next start. */
struct mlx5sig_range mlx5sig_tree_gap(const struct mlx5sig_range_node *root, uintptr_t address);

#endif
