/* SPDX-License-Identifier: BSD-3-Clause */

/* What a device can do. */

#ifndef MLX5SIG_DEV_CAPS_H
#define MLX5SIG_DEV_CAPS_H

#include "dev/device.h"

#define MLX5SIG_HAS_ENGINE(device, name) \
	((mlx5sig_usable_info(device).engines >> RTE_PMD_MLX5SIG_ENGINE_##name & 1) != 0)

/* Sets the device's info from its capabilities. */
void mlx5sig_info_fill(struct mlx5sig_device *device);

#endif
