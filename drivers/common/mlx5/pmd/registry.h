/* SPDX-License-Identifier: BSD-3-Clause */

/* The list of open devices, in which the public calls and telemetry find a device by name. */

#ifndef MLX5SIG_PMD_REGISTRY_H
#define MLX5SIG_PMD_REGISTRY_H

#include "queue/list.h"

/* From here on the device follows DPDK's memory events. */
int mlx5sig_registry_add(struct mlx5sig_device *device);
/* Also for one that was never added. */
void mlx5sig_registry_remove(struct mlx5sig_device *device);

/* The vdev's device, or NULL. */
struct mlx5sig_device *mlx5sig_registry_find(const struct rte_vdev_device *vdev);

/* Runs under mlx5sig_lists_lock(), so neither the device nor a queue is removed meanwhile. */
typedef int mlx5sig_visit_t(struct mlx5sig_device *device, void *context);
/* Gives the visit's result, or -ENODEV. */
int mlx5sig_registry_visit(const char *name, mlx5sig_visit_t *visit, void *context);
/* Stops at the first result that is not 0. */
int mlx5sig_registry_visit_all(mlx5sig_visit_t *visit, void *context);

/* Registers or unregisters memory with the vdev's device or, if vdev is NULL, with all. */
int mlx5sig_registry_set_registered(const struct rte_vdev_device *vdev, void *addr, size_t len,
				    bool registered);

#endif
