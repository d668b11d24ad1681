/* SPDX-License-Identifier: BSD-3-Clause */

/* The tree of registered ranges, against a plain array. */

#include "dev/range_tree.h"
#include "suite.h"

#define NODES 4096

static struct mlx5sig_range_node nodes[NODES], *root;
static bool is_in[NODES];
static uint64_t seed = 1;

static uint32_t
below(uint32_t limit)
{
	uint32_t value;

	ref_random_fill(&seed, &value, sizeof(value));
	return value % limit;
}

static void
check_queries(unsigned int count, uintptr_t start, uintptr_t end, bool writes)
{
	const struct mlx5sig_range_node *holder =
		mlx5sig_tree_find(root, start, end - start, writes);
	const struct mlx5sig_range_node *any = mlx5sig_tree_find_any(root, start, end);
	struct mlx5sig_range gap = { 0, UINTPTR_MAX };
	bool is_held = false, is_touched = false;

	for (unsigned int i = 0; i < count; i++) {
		const struct mlx5sig_range *range = &nodes[i].range;
		const bool holds = is_in[i] && range->start <= start &&
				   end <= (writes ? range->write_end : range->end);
		const bool touches = is_in[i] && range->start < end && start < range->end;

		assert_true(holds || holder != &nodes[i]);
		assert_true(touches || any != &nodes[i]);
		is_held |= holds;
		is_touched |= touches;
		if (is_in[i] && range->start < start)
			gap.start = RTE_MAX(gap.start, range->end);
		else if (is_in[i])
			gap.end = RTE_MIN(gap.end, range->start);
	}
	assert_int_equal(holder != NULL, is_held);
	assert_int_equal(any != NULL, is_touched);
	assert_int_equal(mlx5sig_tree_gap(root, start).start, gap.start);
	assert_int_equal(mlx5sig_tree_gap(root, start).end, gap.end);
}

static void
every_query_agrees_with_a_search_of_the_array(void **state __rte_unused)
{
	for (unsigned int count = 2; count <= 512; count *= 4) {
		root = NULL;
		memset(is_in, 0, sizeof(is_in));
		for (unsigned int step = 0; step < 10000; step++) {
			const unsigned int i = below(count);
			const uintptr_t start = below(1000),
					end = start + 1 + below(below(50) == 0 ? 300 : 12);
			const uintptr_t asked = below(1100);

			if (is_in[i]) {
				mlx5sig_tree_remove(&root, &nodes[i]);
			} else {
				nodes[i].range =
					(struct mlx5sig_range){ start, end, below(2) * end };
				mlx5sig_tree_insert(&root, &nodes[i]);
			}
			is_in[i] = !is_in[i];
			check_queries(count, asked, asked + 1 + below(8), below(2));
			check_queries(count, start, end, below(2));
		}
	}
}

static unsigned int
height(const struct mlx5sig_range_node *node)
{
	unsigned int left, right;

	if (node == NULL)
		return 0;
	left = height(node->left);
	right = height(node->right);
	return 1 + RTE_MAX(left, right);
}

static void
rising_falling_and_equal_ranges_leave_it_shallow(void **state __rte_unused)
{
	for (intptr_t step = -1; step <= 1; step++) {
		root = NULL;
		for (intptr_t i = 0; i < NODES; i++) {
			nodes[i].range =
				(struct mlx5sig_range){ NODES + i * step, NODES + i * step + 1 };
			mlx5sig_tree_insert(&root, &nodes[i]);
		}
		assert_in_range(height(root), 13, 64);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_query_agrees_with_a_search_of_the_array),
		cmocka_unit_test(rising_falling_and_equal_ranges_leave_it_shallow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
