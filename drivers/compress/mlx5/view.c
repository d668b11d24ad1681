/* SPDX-License-Identifier: BSD-3-Clause */

/* The compressdev of a secondary process: it shows the primary's device, and refuses all else. */

#include "pmd.h"

#include <rte_malloc.h>

#include "pmd/glue.h"

struct compress_view {
	struct mlx5sig_view view;
	struct rte_compressdev *dev;
	struct rte_compressdev_data data;
};

static struct compress_view *
view_of(const struct rte_compressdev *dev)
{
	return container_of(dev->data, struct compress_view, data);
}

/* A burst indexes this table, and the library resizes it before it asks the driver. */
static bool
restore_queue_pairs(struct rte_compressdev_data *data)
{
	void **table = rte_calloc("mlx5sig view", MLX5SIG_MAX_QUEUE_PAIRS, sizeof(*table), 0);

	if (table == NULL)
		return false;
	rte_free(data->queue_pairs);
	data->queue_pairs = table;
	return true;
}

static struct mlx5sig_activity
refresh(struct rte_compressdev *dev)
{
	const struct mlx5sig_activity activity = mlx5sig_view_activity(&view_of(dev)->view);

	dev->data->nb_queue_pairs = activity.queue_pairs;
	return activity;
}

static void
dev_infos_get(struct rte_compressdev *dev, struct rte_compressdev_info *info)
{
	const struct mlx5sig_report *report = &view_of(dev)->view.report;

	refresh(dev);
	info->feature_flags = dev->feature_flags;
	info->capabilities = (const void *)report->capabilities;
	info->max_nb_queue_pairs = report->max_queue_pairs;
}

static void
stats_get(struct rte_compressdev *dev, struct rte_compressdev_stats *stats)
{
	MLX5SIG_PMD_STATS_COPY(refresh(dev), stats);
}

static void
stats_reset(struct rte_compressdev *dev)
{
	mlx5sig_view_refuse(dev->data->name, "clear the statistics");
}

static int
dev_configure(struct rte_compressdev *dev, struct rte_compressdev_config *config __rte_unused)
{
	restore_queue_pairs(dev->data);
	return mlx5sig_view_refuse(dev->data->name, "configure it");
}

static int
dev_start(struct rte_compressdev *dev)
{
	return mlx5sig_view_refuse(dev->data->name, "start it");
}

static void
dev_stop(struct rte_compressdev *dev)
{
	mlx5sig_view_refuse(dev->data->name, "stop it");
}

static int
dev_close(struct rte_compressdev *dev)
{
	return mlx5sig_view_refuse(dev->data->name, "close it");
}

static int
qp_setup(struct rte_compressdev *dev, uint16_t id __rte_unused, uint32_t depth __rte_unused,
	 int socket __rte_unused)
{
	return mlx5sig_view_refuse(dev->data->name, "set up a queue pair");
}

static int
qp_release(struct rte_compressdev *dev, uint16_t id __rte_unused)
{
	return mlx5sig_view_refuse(dev->data->name, "release a queue pair");
}

static int
xform_create(struct rte_compressdev *dev, const struct rte_comp_xform *xform __rte_unused,
	     void **private_xform __rte_unused)
{
	return mlx5sig_view_refuse(dev->data->name, "make an xform");
}

static int
xform_free(struct rte_compressdev *dev, void *private_xform __rte_unused)
{
	return mlx5sig_view_refuse(dev->data->name, "free an xform");
}

static uint16_t
burst(void *qp __rte_unused, struct rte_comp_op **ops __rte_unused, uint16_t count __rte_unused)
{
	return mlx5sig_view_refuse_burst();
}

static struct rte_compressdev_ops dev_ops = {
	.dev_configure = dev_configure,
	.dev_start = dev_start,
	.dev_stop = dev_stop,
	.dev_close = dev_close,
	.dev_infos_get = dev_infos_get,
	.stats_get = stats_get,
	.stats_reset = stats_reset,
	.queue_pair_setup = qp_setup,
	.queue_pair_release = qp_release,
	.private_xform_create = xform_create,
	.private_xform_free = xform_free,
};

static uint8_t
first_free_id(void)
{
	uint8_t ids[RTE_COMPRESS_MAX_DEVS], id = 0;
	/* In ascending order. Every driver's name starts with "". */
	const uint8_t count = rte_compressdev_devices_get("", ids, RTE_DIM(ids));

	while (id < count && ids[id] == id)
		id++;
	return id;
}

/* The library writes to the id's memzone, which must not be that of another driver's device. */
static struct rte_compressdev *
allocate(const struct mlx5sig_report *report, uint8_t id)
{
	const struct rte_memzone *zone, *stand_in = NULL;
	char name[RTE_MEMZONE_NAMESIZE];
	struct rte_compressdev *dev;

	snprintf(name, sizeof(name), MLX5SIG_COMPRESS_MEMZONE "%u", id);
	zone = rte_memzone_lookup(name);
	if (zone == NULL)
		stand_in = mlx5sig_view_stand_in(MLX5SIG_COMPRESS_MEMZONE, id, sizeof(*dev->data));
	else if (((const struct rte_compressdev_data *)zone->addr)->dev_private != NULL)
		return NULL;
	dev = rte_compressdev_pmd_allocate(report->name, (int)report->socket_id);
	rte_memzone_free(stand_in);
	return dev;
}

static bool
attach(struct mlx5sig_view *view, struct rte_device *shown)
{
	struct compress_view *own = container_of(view, struct compress_view, view);
	const struct mlx5sig_report *report = &view->report;
	struct rte_compressdev *dev;

	own->data.dev_id = first_free_id();
	dev = restore_queue_pairs(&own->data) ? allocate(report, own->data.dev_id) : NULL;
	if (dev == NULL) {
		rte_free(own->data.queue_pairs);
		return false;
	}
	own->dev = dev;
	own->data.socket_id = report->socket_id;
	own->data.dev_started = report->activity.is_started;
	own->data.nb_queue_pairs = report->activity.queue_pairs;
	snprintf(own->data.name, sizeof(own->data.name), "%s", report->name);
	dev->data = &own->data;
	dev->device = shown;
	dev->dev_ops = &dev_ops;
	dev->enqueue_burst = dev->dequeue_burst = burst;
	dev->feature_flags = report->feature_flags;
	return true;
}

static void
detach(struct mlx5sig_view *view)
{
	struct rte_compressdev *dev = container_of(view, struct compress_view, view)->dev;

	rte_free(dev->data->queue_pairs);
	/* Without ops the library does not try to close it. */
	dev->dev_ops = NULL;
	rte_compressdev_pmd_destroy(dev);
}

const struct mlx5sig_view_ops mlx5sig_compress_view_ops = {
	.size = sizeof(struct compress_view),
	.attach = attach,
	.detach = detach,
};
