/* SPDX-License-Identifier: BSD-3-Clause */

/* The back end for softhca. */

#ifndef MLX5SIG_BACKEND_SOFT_H
#define MLX5SIG_BACKEND_SOFT_H

#include "dev/device.h"
#include "softhca/softhca.h"

/* Sets the device's back end and context. */
int mlx5sig_soft_open(struct mlx5sig_device *device, struct softhca_config *config);

#endif
