/* SPDX-License-Identifier: BSD-3-Clause */

/* Probe, remove, start, stop and DMA mapping, for every PMD. */

#include "pmd/glue.h"

#include <inttypes.h>
#include <stdlib.h>

#include <rte_errno.h>

#include "pmd/registry.h"

/* device is NULL if it did not open. The private data may hold a credential. */
static void
release(const struct mlx5sig_pmd *pmd, struct mlx5sig_device *device, void *priv)
{
	if (device != NULL && pmd->cleanup != NULL)
		pmd->cleanup(priv);
	mlx5sig_device_close(device);
	explicit_bzero(priv, pmd->private_size);
	free(priv);
}

/*
 * cryptodev and compressdev take the driver's name from the rte_device that they are given, and the
 * bus sets the vdev's own driver after the probe. So another name needs a copy of the vdev. Its
 * driver is on no bus: programs reach it only to map memory, and remove the device by its name.
 */
struct rte_device *
mlx5sig_pmd_rename(struct rte_vdev_device *copy, const struct rte_vdev_device *vdev)
{
	static const struct rte_vdev_driver stock_named = {
		.driver.name = MLX5SIG_STOCK_NAME,
		.dma_map = mlx5sig_dma_map,
		.dma_unmap = mlx5sig_dma_unmap,
	};

	copy->device = vdev->device;
	copy->device.driver = &stock_named.driver;
	return &copy->device;
}

static void
show_to_secondaries(const struct mlx5sig_pmd *pmd, struct mlx5sig_device *device, bool is_shown)
{
	mlx5sig_lists_lock();
	device->describe = is_shown ? pmd->describe : NULL;
	mlx5sig_lists_unlock();
}

int
mlx5sig_pmd_probe(const struct mlx5sig_pmd *pmd, struct rte_vdev_device *vdev)
{
	struct mlx5sig_device *device = NULL;
	void *priv;
	int ret;

	if (rte_eal_process_type() != RTE_PROC_PRIMARY)
		return mlx5sig_view_probe(pmd->view_ops, vdev);
	priv = calloc(1, pmd->private_size);
	if (priv == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: out of memory", rte_vdev_device_name(vdev));
	pmd->set_defaults(priv);
	ret = mlx5sig_device_open(
		vdev, &(struct mlx5sig_pmd_args){ pmd->usage, pmd->set_arg, priv }, &device);
	if (ret == 0) {
		device->pmd_private = priv;
		ret = pmd->create(priv, device,
				  device->args.has_stock_name ?
					  mlx5sig_pmd_rename(&device->renamed, vdev) :
					  &vdev->device);
	}
	if (ret != 0)
		release(pmd, device, priv);
	else
		show_to_secondaries(pmd, device, true);
	return ret;
}

/* Many programs never look at an op's status, and the log has only the first few failures. */
static void
end_run(struct mlx5sig_device *device)
{
	const struct mlx5sig_tally tally = mlx5sig_queues_take_tally(device);

	if (tally.refused + tally.failed != 0)
		MLX5SIG_LOG(NOTICE,
			    "%s: of %" PRIu64 " ops, %" PRIu64 " were refused and %" PRIu64
			    " failed or did not pass a check; their output is not valid",
			    device->name, tally.ops, tally.refused, tally.failed);
}

int
mlx5sig_pmd_remove(const struct mlx5sig_pmd *pmd, struct rte_vdev_device *vdev)
{
	struct mlx5sig_device *device = mlx5sig_registry_find(vdev);
	int ret;

	if (rte_eal_process_type() != RTE_PROC_PRIMARY)
		return mlx5sig_view_remove(pmd->view_ops, vdev);
	if (device == NULL)
		return -ENODEV;
	if (device->is_inherited)
		return -EPERM;
	end_run(device);
	show_to_secondaries(pmd, device, false);
	ret = pmd->destroy(device->pmd_private);
	if (ret == 0)
		release(pmd, device, device->pmd_private);
	else
		show_to_secondaries(pmd, device, true);
	return ret;
}

int
mlx5sig_pmd_replace_qp(struct mlx5sig_device *device, void **slot, void *qp,
		       void (*destroy)(void *qp))
{
	const int ret = mlx5sig_device_check_owner(device, "release a queue pair");

	if (ret != 0)
		return ret;
	if (*slot != NULL)
		destroy(*slot);
	*slot = qp;
	return 0;
}

int
mlx5sig_pmd_start(struct mlx5sig_device *device)
{
	mlx5sig_mr_register_mempools(device);
	return 0;
}

void
mlx5sig_pmd_stop(struct mlx5sig_device *device)
{
	mlx5sig_queues_drain(device);
	end_run(device);
}

static int
to_rte_errno(int ret)
{
	if (ret == 0)
		return 0;
	rte_errno = -ret;
	return -1;
}

int
mlx5sig_dma_map(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t len)
{
	return to_rte_errno(mlx5sig_registry_set_registered(vdev, addr, len, true));
}

int
mlx5sig_dma_unmap(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t len)
{
	return to_rte_errno(mlx5sig_registry_set_registered(vdev, addr, len, false));
}
