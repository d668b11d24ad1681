/* SPDX-License-Identifier: BSD-3-Clause */

/* The compress device: its arguments and its life. */

#include "pmd.h"

#include <errno.h>
#include <stdlib.h>

#include <rte_malloc.h>
#include <rte_memzone.h>

#include "dev/caps.h"
#include "pmd/registry.h"

#define DEVICE_ARGS MLX5SIG_ALL_ARGS("log-block-size=<n>")
#define MAX_QUEUE_PAIRS 1024

RTE_LOG_REGISTER(compress_mlx5sig_logtype, pmd.compress.mlx5sig, NOTICE)

static int
set_arg(void *values, struct mlx5sig_arg *arg)
{
	struct mlx5sig_compress *compress = values;
	uint32_t unused;

	if (strcmp(arg->key, "log-block-size") == 0)
		return mlx5sig_arg_u32(arg, 0, UINT32_MAX, &compress->log_block_size) ? 0 : -EINVAL;
	/* The stock drivers share one list of arguments, so it is often there. */
	if (strcmp(arg->key, "max_segs_num") == 0)
		return mlx5sig_arg_u32(arg, 1, UINT16_MAX, &unused) ? 0 : -EINVAL;
	return -ENOENT;
}

static int
read_capabilities(struct mlx5sig_compress *compress)
{
	const struct mlx5sig_device *device = compress->device;
	const uint32_t least = device->caps.compress_min_block_size;

	if (!mlx5sig_compress_list_capabilities(compress) ||
	    device->caps.umr_indirect_mkey_disabled)
		return MLX5SIG_FAIL(
			ENOTSUP,
			"%s: the adapter lacks indirect mkeys, or has no DMA, compress or decompress engine",
			device->name);
	if (compress->log_block_size < least || compress->log_block_size > PRM_MAX_LOG_BLOCK) {
		MLX5SIG_LOG(
			WARNING,
			"%s: device argument log-block-size=%u is not within %u to %u; using %u",
			device->name, compress->log_block_size, least, PRM_MAX_LOG_BLOCK,
			PRM_MAX_LOG_BLOCK);
		compress->log_block_size = PRM_MAX_LOG_BLOCK;
	}
	return 0;
}

static int
dev_configure(struct rte_compressdev *dev __rte_unused,
	      struct rte_compressdev_config *config __rte_unused)
{
	return 0;
}

static int
dev_start(struct rte_compressdev *dev)
{
	mlx5sig_mr_register_mempools(mlx5sig_compress_of(dev)->device);
	return 0;
}

static void
dev_stop(struct rte_compressdev *dev)
{
	mlx5sig_queues_drain(mlx5sig_compress_of(dev)->device);
}

/* The library has released the queue pairs. */
static int
dev_close(struct rte_compressdev *dev __rte_unused)
{
	return 0;
}

static void
dev_infos_get(struct rte_compressdev *dev, struct rte_compressdev_info *info)
{
	info->feature_flags = dev->feature_flags;
	info->capabilities = mlx5sig_compress_of(dev)->capabilities;
	info->max_nb_queue_pairs = MAX_QUEUE_PAIRS;
}

static void
stats_get(struct rte_compressdev *dev, struct rte_compressdev_stats *stats)
{
	const struct mlx5sig_queue_stats sum =
		mlx5sig_queues_stats(mlx5sig_compress_of(dev)->device);

	*stats = (struct rte_compressdev_stats){
		.enqueued_count = sum.enqueued,
		.dequeued_count = sum.dequeued,
		.enqueue_err_count = sum.refused,
		.dequeue_err_count = sum.failed,
	};
}

static void
stats_reset(struct rte_compressdev *dev)
{
	mlx5sig_queues_clear_stats(mlx5sig_compress_of(dev)->device);
}

static struct rte_compressdev_ops dev_ops = {
	.dev_configure = dev_configure,
	.dev_start = dev_start,
	.dev_stop = dev_stop,
	.dev_close = dev_close,
	.dev_infos_get = dev_infos_get,
	.stats_get = stats_get,
	.stats_reset = stats_reset,
	.queue_pair_setup = mlx5sig_compress_qp_setup,
	.queue_pair_release = mlx5sig_compress_qp_release,
	.private_xform_create = mlx5sig_xform_create,
	.private_xform_free = mlx5sig_xform_free,
};

static int
create_compressdev(struct rte_vdev_device *vdev, struct mlx5sig_compress *compress)
{
	const struct mlx5sig_device *device = compress->device;
	struct rte_compressdev_pmd_init_params params = { .socket_id =
								  (int)device->args.socket_id };
	struct rte_compressdev *dev = rte_compressdev_pmd_create(
		device->name, &vdev->device, sizeof(struct mlx5sig_compress *), &params);

	if (dev == NULL)
		return MLX5SIG_FAIL(ENOMEM,
				    "%s: cannot make a compressdev of that name on socket %d",
				    device->name, params.socket_id);
	*(struct mlx5sig_compress **)dev->data->dev_private = compress;
	dev->dev_ops = &dev_ops;
	dev->enqueue_burst = mlx5sig_compress_enqueue;
	dev->dequeue_burst = mlx5sig_compress_dequeue;
	dev->feature_flags = device->info.is_softhca ? 0 : RTE_COMPDEV_FF_HW_ACCELERATED;
	return 0;
}

static void
free_compress(struct mlx5sig_compress *compress)
{
	mlx5sig_device_close(compress->device);
	free(compress);
}

static int
probe(struct rte_vdev_device *vdev)
{
	struct mlx5sig_compress *compress = calloc(1, sizeof(*compress));
	int ret;

	if (compress == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: out of memory", rte_vdev_device_name(vdev));
	compress->log_block_size = PRM_MAX_LOG_BLOCK;
	ret = mlx5sig_device_open(vdev,
				  &(struct mlx5sig_pmd_args){ DEVICE_ARGS, set_arg, compress },
				  &compress->device);
	if (ret == 0)
		ret = read_capabilities(compress);
	if (ret == 0)
		ret = mlx5sig_compress_self_test(compress);
	if (ret == 0) {
		mlx5sig_compress_list_capabilities(compress); /* again, without what is withheld */
		ret = create_compressdev(vdev, compress);
	}
	if (ret != 0)
		free_compress(compress);
	return ret;
}

/* The library keeps a removed device's memzone, and then fails to make the next one of that id. */
static void
free_device_data(uint8_t id)
{
	char name[RTE_MEMZONE_NAMESIZE];

	snprintf(name, sizeof(name), "rte_compressdev_data_%u", id);
	rte_memzone_free(rte_memzone_lookup(name));
}

/*
 * The library would refuse to close a device that is running, or whose id is not below the count
 * of devices, as happens when an older one went first. It does not try without dev_ops.
 * Stock tools exit with the device running, and their ops may be gone: nothing is drained.
 */
static void
close_for_good(struct rte_compressdev *dev)
{
	for (uint16_t id = 0; id < dev->data->nb_queue_pairs; id++)
		mlx5sig_compress_qp_release(dev, id);
	rte_free(dev->data->queue_pairs);
	dev->dev_ops = NULL;
}

static int
remove_device(struct rte_vdev_device *vdev)
{
	const char *name = mlx5sig_registry_name(vdev);
	struct rte_compressdev *dev = name != NULL ? rte_compressdev_pmd_get_named_dev(name) : NULL;
	struct mlx5sig_compress *compress;
	uint8_t id;
	int ret;

	if (dev == NULL)
		return -ENODEV;
	compress = mlx5sig_compress_of(dev);
	if (compress->device->is_inherited)
		return -EPERM;
	id = dev->data->dev_id;
	close_for_good(dev);
	ret = rte_compressdev_pmd_destroy(dev);
	if (ret != 0)
		return ret;
	free_device_data(id);
	free_compress(compress);
	return 0;
}

static struct rte_vdev_driver vdev_driver = {
	.probe = probe,
	.remove = remove_device,
	.dma_map = mlx5sig_dma_map,
	.dma_unmap = mlx5sig_dma_unmap,
};

MLX5SIG_PMD_INFO(compress_mlx5sig, DEVICE_ARGS);
RTE_PMD_REGISTER_VDEV(compress_mlx5sig, vdev_driver);
