/* SPDX-License-Identifier: BSD-3-Clause */

/* The list of devices and their queues, behind the public calls that take a name or none. */

#ifndef MLX5SIG_PMD_REGISTRY_H
#define MLX5SIG_PMD_REGISTRY_H

#include "queue/list.h"

/* From here on the device follows DPDK's memory events. */
int mlx5sig_registry_add(struct mlx5sig_device *device);
/* Also for one that was never added. */
void mlx5sig_registry_remove(struct mlx5sig_device *device);

/* The name of the vdev's device, which name= may have changed; NULL if it has none. */
const char *mlx5sig_registry_name(const struct rte_vdev_device *vdev);

/* Runs under the registry's lock, so that neither the device nor a queue goes meanwhile. */
typedef int mlx5sig_visit_t(struct mlx5sig_device *device, void *context);
/* Gives the visit's result, or -ENODEV. */
int mlx5sig_registry_visit(const char *name, mlx5sig_visit_t *visit, void *context);
/* Stops at the first result that is not 0. */
int mlx5sig_registry_visit_all(mlx5sig_visit_t *visit, void *context);

/* The vdev driver's hooks for rte_dev_dma_map() and rte_dev_dma_unmap(). */
int mlx5sig_dma_map(struct rte_vdev_device *vdev, void *addr, uint64_t iova, size_t len);
int mlx5sig_dma_unmap(struct rte_vdev_device *vdev, void *addr, uint64_t iova, size_t len);

#endif
