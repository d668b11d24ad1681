/* SPDX-License-Identifier: BSD-3-Clause */

/* The miss path of a queue's MR cache, and the release of regions that no op uses. */

#include "dev/mr_cache.h"

#include <errno.h>
#include <stdlib.h>

#define CACHE_WEIGHT (MLX5SIG_TABLE_WEIGHT / 4)

void
mlx5sig_mr_cache_init(struct mlx5sig_mr_cache *cache, struct mlx5sig_device *device)
{
	*cache = (struct mlx5sig_mr_cache){ .device = device };
	TAILQ_INIT(&cache->cached);
	TAILQ_INIT(&cache->dropped);
}

static void
drop_down_to(struct mlx5sig_mr_cache *cache, uint64_t weight, uint32_t next_op)
{
	while (cache->weight > weight) {
		struct mlx5sig_range_node *node = TAILQ_FIRST(&cache->cached);

		mlx5sig_tree_remove(&cache->tree, node);
		TAILQ_REMOVE(&cache->cached, node, link);
		cache->weight -= node->weight;
		for (size_t i = 0; i < MLX5SIG_RECENT_RANGES; i++)
			if (cache->recent[i].lkey == node->range.lkey)
				cache->recent[i] = (struct mlx5sig_range){ 0 };
		node->next_op = next_op;
		TAILQ_INSERT_TAIL(&cache->dropped, node, link);
	}
}

/* With NULL, all of them. */
static void
release_dropped(struct mlx5sig_mr_cache *cache, const struct mlx5sig_mr_cache_users *users)
{
	for (struct mlx5sig_range_node *node = TAILQ_FIRST(&cache->dropped), *next; node != NULL;
	     node = next) {
		if (users != NULL &&
		    node->next_op - 1 - users->oldest <= users->newest - users->oldest)
			return;
		next = TAILQ_NEXT(node, link);
		TAILQ_REMOVE(&cache->dropped, node, link);
		mlx5sig_mr_let_go(cache->device, node->region);
		cache->holds--;
		free(node);
	}
}

void
mlx5sig_mr_cache_clear(struct mlx5sig_mr_cache *cache)
{
	drop_down_to(cache, 0, 0);
	release_dropped(cache, NULL);
}

void
mlx5sig_mr_cache_renew(struct mlx5sig_mr_cache *cache, uint32_t op)
{
	struct mlx5sig_range_node *node;

	TAILQ_FOREACH(node, &cache->dropped, link)
		node->next_op = op + 1;
}

static int
add(struct mlx5sig_mr_cache *cache, struct mlx5sig_mr_request request,
    struct mlx5sig_range_node **added)
{
	struct mlx5sig_range_node *node = malloc(sizeof(*node));
	const int ret = node == NULL ? -ENOMEM : mlx5sig_mr_hold(cache->device, request, node);

	if (ret != 0) {
		free(node);
		return ret;
	}
	mlx5sig_tree_insert(&cache->tree, node);
	TAILQ_INSERT_TAIL(&cache->cached, node, link);
	cache->weight += node->weight;
	cache->holds++;
	*added = node;
	return 0;
}

int
mlx5sig_mr_cache_search(struct mlx5sig_mr_cache *cache, struct mlx5sig_mr_request request,
			struct mlx5sig_mr_cache_users users)
{
	struct mlx5sig_range_node *node =
		cache->is_stale ?
			NULL :
			mlx5sig_tree_find(cache->tree, request.start, request.len, request.writes);

	if (node == NULL) {
		int ret;

		drop_down_to(cache, cache->is_stale ? 0 : CACHE_WEIGHT, users.newest + 1);
		cache->is_stale = false;
		release_dropped(cache, &users);
		ret = add(cache, request, &node);
		if (ret != 0)
			return ret;
	}
	for (size_t i = MLX5SIG_RECENT_RANGES - 1; i > 0; i--)
		cache->recent[i] = cache->recent[i - 1];
	cache->recent[0] = node->range;
	return 0;
}
