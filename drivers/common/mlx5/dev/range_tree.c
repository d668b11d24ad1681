/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An interval tree, sorted by start and balanced as a treap. Neither tsearch() nor DPDK's tables
 * can find a range among others that overlap it.
 */

#include "dev/range_tree.h"

#include <rte_common.h>
#include <rte_jhash.h>

static uint32_t
priority(const struct mlx5sig_range_node *node)
{
	return rte_jhash_2words((uintptr_t)node, (uint64_t)(uintptr_t)node >> 32, 0);
}

static bool
is_before(const struct mlx5sig_range_node *node, const struct mlx5sig_range_node *other)
{
	if (node->range.start != other->range.start)
		return node->range.start < other->range.start;
	return (uintptr_t)node < (uintptr_t)other;
}

static uintptr_t
reach_of(const struct mlx5sig_range_node *node)
{
	return node != NULL ? node->reach : 0;
}

static struct mlx5sig_range_node *
update(struct mlx5sig_range_node *node)
{
	const uintptr_t below = RTE_MAX(reach_of(node->left), reach_of(node->right));

	node->reach = RTE_MAX(node->range.end, below);
	return node;
}

/* Makes the tree's nodes the two subtrees of a new root. */
static void
split(struct mlx5sig_range_node *tree, const struct mlx5sig_range_node *at,
      struct mlx5sig_range_node **left, struct mlx5sig_range_node **right)
{
	if (tree == NULL) {
		*left = *right = NULL;
	} else if (is_before(tree, at)) {
		split(tree->right, at, &tree->right, right);
		*left = update(tree);
	} else {
		split(tree->left, at, left, &tree->left);
		*right = update(tree);
	}
}

static struct mlx5sig_range_node *
join(struct mlx5sig_range_node *left, struct mlx5sig_range_node *right)
{
	if (left == NULL || right == NULL)
		return left != NULL ? left : right;
	if (priority(left) > priority(right)) {
		left->right = join(left->right, right);
		return update(left);
	}
	right->left = join(left, right->left);
	return update(right);
}

void
mlx5sig_tree_insert(struct mlx5sig_range_node **root, struct mlx5sig_range_node *node)
{
	if (*root == NULL || priority(node) > priority(*root)) {
		split(*root, node, &node->left, &node->right);
		*root = node;
	} else {
		mlx5sig_tree_insert(is_before(node, *root) ? &(*root)->left : &(*root)->right,
				    node);
	}
	update(*root);
}

void
mlx5sig_tree_remove(struct mlx5sig_range_node **root, const struct mlx5sig_range_node *node)
{
	if (*root == node) {
		*root = join(node->left, node->right);
		return;
	}
	mlx5sig_tree_remove(is_before(node, *root) ? &(*root)->left : &(*root)->right, node);
	update(*root);
}

struct mlx5sig_range_node *
mlx5sig_tree_find(struct mlx5sig_range_node *root, uintptr_t start, size_t len, bool writes)
{
	for (; root != NULL && root->reach >= start + len; root = root->left) {
		struct mlx5sig_range_node *found;

		if (root->range.start > start)
			continue;
		if (mlx5sig_range_holds(&root->range, start, len, writes))
			return root;
		found = mlx5sig_tree_find(root->right, start, len, writes);
		if (found != NULL)
			return found;
	}
	return NULL;
}

struct mlx5sig_range_node *
mlx5sig_tree_find_any(struct mlx5sig_range_node *root, uintptr_t start, uintptr_t end)
{
	while (root != NULL && (root->range.start >= end || root->range.end <= start))
		root = reach_of(root->left) > start ? root->left : root->right;
	return root;
}

struct mlx5sig_range
mlx5sig_tree_gap(const struct mlx5sig_range_node *root, uintptr_t address)
{
	struct mlx5sig_range gap = { 0, UINTPTR_MAX };

	while (root != NULL) {
		if (root->range.start >= address) {
			gap.end = root->range.start;
			root = root->left;
		} else {
			gap.start = RTE_MAX(gap.start, root->range.end);
			gap.start = RTE_MAX(gap.start, reach_of(root->left));
			root = root->right;
		}
	}
	return gap;
}
