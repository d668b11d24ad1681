/* SPDX-License-Identifier: BSD-3-Clause */

/* The header's version works in #if, and is the project's: MAJOR, MINOR and PATCH. */

#include <stdio.h>

#include <rte_pmd_mlx5sig_common.h>

#if RTE_PMD_MLX5SIG_VERSION_NUM(1, 0, 0) <= RTE_PMD_MLX5SIG_VERSION_NUM(0, 255, 255) || \
	RTE_PMD_MLX5SIG_VERSION_NUM(0, 2, 0) <= RTE_PMD_MLX5SIG_VERSION_NUM(0, 1, 255)
#error "a later release must have a greater number"
#endif

int
main(void)
{
#if RTE_PMD_MLX5SIG_VERSION == RTE_PMD_MLX5SIG_VERSION_NUM(MAJOR, MINOR, PATCH)
	return puts("the versions agree") < 0;
#else
	printf("RTE_PMD_MLX5SIG_VERSION is 0x%06x, but meson.build has %d.%d.%d\n",
	       RTE_PMD_MLX5SIG_VERSION, MAJOR, MINOR, PATCH);
	return 1;
#endif
}
