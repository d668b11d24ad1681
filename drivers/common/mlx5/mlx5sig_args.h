/* SPDX-License-Identifier: BSD-3-Clause */

/* Device arguments. */

#ifndef MLX5SIG_ARGS_H
#define MLX5SIG_ARGS_H

#include "mlx5sig_device.h"
#include "softhca.h"

/* Sets the device's name and args, softhca's configuration, and the PMD's own values. */
int mlx5sig_args_parse(struct mlx5sig_device *device, const char *text,
		       const struct mlx5sig_pmd_args *pmd_args, struct softhca_config *soft);

#endif
