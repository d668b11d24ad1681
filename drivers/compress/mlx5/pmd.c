/* SPDX-License-Identifier: BSD-3-Clause */

/* The compressdev: its device arguments, ops table, probe and remove. */

#include "pmd.h"

#include <errno.h>

#include <rte_malloc.h>
#include <rte_memzone.h>

#include "dev/caps.h"
#include "pmd/glue.h"

RTE_LOG_REGISTER(compress_mlx5sig_logtype, pmd.compress.mlx5sig, NOTICE)

/* DPDK's own mlx5 drivers share one list of arguments, so max_segs_num is often in it. */
/* clang-format off */
#define ARG_TABLE(ARG, UNLISTED) \
	ARG("log-block-size", "<n>", mlx5sig_arg_u32(arg, 0, UINT32_MAX, &compress->log_block_size)) \
	UNLISTED("max_segs_num", mlx5sig_arg_u32(arg, 1, UINT16_MAX, &ignored))
/* clang-format on */

static int
set_arg(void *priv, struct mlx5sig_arg *arg)
{
	struct mlx5sig_compress *compress = priv;
	uint32_t ignored;

	return MLX5SIG_ARGS_PARSE(ARG_TABLE);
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
	return mlx5sig_pmd_start(mlx5sig_compress_of(dev)->device);
}

static void
dev_stop(struct rte_compressdev *dev)
{
	mlx5sig_pmd_stop(mlx5sig_compress_of(dev)->device);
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
	info->max_nb_queue_pairs = MLX5SIG_MAX_QUEUE_PAIRS;
}

static void
stats_get(struct rte_compressdev *dev, struct rte_compressdev_stats *stats)
{
	MLX5SIG_PMD_STATS_GET(mlx5sig_compress_of(dev)->device, stats);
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

/*
 * As a secondary process probes, the library overwrites the name and state in a device's memzone.
 * So the data moves out of there. What is left has no dev_private, by which view.c knows it.
 */
struct dev_private {
	struct mlx5sig_compress *compress; /* first, for mlx5sig_compress_of() */
	struct rte_compressdev_data data;
};

static void
set_private(struct rte_compressdev *dev, struct mlx5sig_compress *compress)
{
	struct dev_private *own = dev->data->dev_private;

	*own = (struct dev_private){ compress, *dev->data };
	dev->data->dev_private = NULL;
	dev->data = &own->data;
	compress->dev = dev;
}

static int
create_compressdev(struct rte_device *shown, struct mlx5sig_compress *compress)
{
	const struct mlx5sig_device *device = compress->device;
	struct rte_compressdev_pmd_init_params params = { .socket_id =
								  (int)device->args.socket_id };
	struct rte_compressdev *dev = rte_compressdev_pmd_create(
		device->name, shown, sizeof(struct dev_private), &params);

	if (dev == NULL)
		return MLX5SIG_FAIL(ENOMEM,
				    "%s: cannot make a compressdev of that name on socket %d",
				    device->name, params.socket_id);
	set_private(dev, compress);
	dev->dev_ops = &dev_ops;
	dev->enqueue_burst = mlx5sig_compress_enqueue;
	dev->dequeue_burst = mlx5sig_compress_dequeue;
	dev->feature_flags = device->info.is_softhca ? 0 : RTE_COMPDEV_FF_HW_ACCELERATED;
	return 0;
}

static void
set_defaults(void *priv)
{
	struct mlx5sig_compress *compress = priv;

	compress->log_block_size = PRM_MAX_LOG_BLOCK;
}

static int
create(void *priv, struct mlx5sig_device *device, struct rte_device *shown)
{
	struct mlx5sig_compress *compress = priv;
	int ret;

	compress->device = device;
	ret = read_capabilities(compress);
	if (ret == 0)
		ret = mlx5sig_compress_self_test(compress);
	if (ret == 0) {
		mlx5sig_compress_list_capabilities(compress); /* again, without what is withheld */
		ret = create_compressdev(shown, compress);
	}
	return ret;
}

/* The library keeps a removed device's memzone, and then fails to make the next one of that id. */
static void
free_device_data(uint8_t id)
{
	char name[RTE_MEMZONE_NAMESIZE];

	snprintf(name, sizeof(name), MLX5SIG_COMPRESS_MEMZONE "%u", id);
	rte_memzone_free(rte_memzone_lookup(name));
}

/*
 * The library would refuse to close a device that is running, or whose id is not below the count
 * of devices, as happens when an older one went first. It does not try without dev_ops.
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
destroy(void *priv)
{
	const struct mlx5sig_compress *compress = priv;
	struct rte_compressdev *dev = compress->dev;
	const uint8_t id = dev->data->dev_id;
	int ret;

	close_for_good(dev);
	ret = rte_compressdev_pmd_destroy(dev);
	if (ret != 0)
		return ret;
	free_device_data(id);
	return 0;
}

static void
describe(const void *priv, struct mlx5sig_report *report)
{
	const struct mlx5sig_compress *compress = priv;

	static_assert(sizeof(compress->capabilities) <= sizeof(report->capabilities), "they fit");
	report->activity.queue_pairs = compress->dev->data->nb_queue_pairs;
	report->activity.is_started = compress->dev->data->dev_started;
	report->feature_flags = compress->dev->feature_flags;
	report->max_queue_pairs = MLX5SIG_MAX_QUEUE_PAIRS;
	memcpy(report->capabilities, compress->capabilities, sizeof(compress->capabilities));
}

static const struct mlx5sig_pmd pmd = {
	.private_size = sizeof(struct mlx5sig_compress),
	.usage = MLX5SIG_PMD_USAGE(ARG_TABLE),
	.set_defaults = set_defaults,
	.set_arg = set_arg,
	.create = create,
	.destroy = destroy,
	.describe = describe,
	.view_ops = &mlx5sig_compress_view_ops,
};

static int
probe(struct rte_vdev_device *vdev)
{
	return mlx5sig_pmd_probe(&pmd, vdev);
}

static int
remove_device(struct rte_vdev_device *vdev)
{
	return mlx5sig_pmd_remove(&pmd, vdev);
}

static struct rte_vdev_driver vdev_driver = {
	.probe = probe,
	.remove = remove_device,
	.dma_map = mlx5sig_dma_map,
	.dma_unmap = mlx5sig_dma_unmap,
};

RTE_INIT(offer_hint)
{
	static struct mlx5sig_hint hint = { .driver = "compress_mlx5sig", .class = "compress" };

	rte_vdev_add_custom_scan(mlx5sig_pmd_hint, &hint);
}

MLX5SIG_PMD_INFO(compress_mlx5sig, MLX5SIG_PMD_USAGE(ARG_TABLE));
RTE_PMD_REGISTER_VDEV(compress_mlx5sig, vdev_driver);
