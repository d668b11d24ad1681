/* SPDX-License-Identifier: BSD-3-Clause */

/* The check that keeps a forked child away from its parent's device. */

#include "dev/device.h"

int
mlx5sig_device_check_owner(const struct mlx5sig_device *device, const char *action)
{
	if (!device->is_inherited)
		return 0;
	return MLX5SIG_FAIL(EPERM, "%s: a forked child cannot %s; create devices after fork()",
			    device->name, action);
}
