/* SPDX-License-Identifier: BSD-3-Clause */

/* Device arguments. */

#ifndef MLX5SIG_PMD_DEVARGS_H
#define MLX5SIG_PMD_DEVARGS_H

#include "backend/devx.h"
#include "softhca/softhca.h"

/* Which adapter to use: the card if one is named, or else a softhca. It holds secrets. */
struct mlx5sig_adapter_args {
	struct mlx5sig_card card;
	struct softhca_config soft;
};

/* Sets the device's name and args, the adapter's, and the PMD's own values. */
int mlx5sig_args_parse(struct mlx5sig_device *device, const char *text,
		       const struct mlx5sig_pmd_args *pmd_args,
		       struct mlx5sig_adapter_args *adapter);

#endif
