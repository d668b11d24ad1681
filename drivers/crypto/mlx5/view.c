/* SPDX-License-Identifier: BSD-3-Clause */

/* The cryptodev of a secondary process: it shows the primary's device, and refuses all else. */

#include <rte_malloc.h>

#include "pmd/glue.h"
#include "session.h"

#define MEMZONE_PREFIX "rte_cryptodev_data_"

struct crypto_view {
	struct mlx5sig_view view;
	struct rte_cryptodev *dev;
	struct rte_cryptodev_data data;
};

static struct crypto_view *
view_of(const struct rte_cryptodev *dev)
{
	return container_of(dev->data, struct crypto_view, data);
}

static struct mlx5sig_activity
refresh(struct rte_cryptodev *dev)
{
	const struct mlx5sig_activity activity = mlx5sig_view_activity(&view_of(dev)->view);

	dev->data->nb_queue_pairs = activity.queue_pairs;
	return activity;
}

static void
dev_infos_get(struct rte_cryptodev *dev, struct rte_cryptodev_info *info)
{
	const struct mlx5sig_report *report = &view_of(dev)->view.report;

	refresh(dev);
	info->driver_id = dev->driver_id;
	info->feature_flags = dev->feature_flags;
	info->capabilities = (const void *)report->capabilities;
	info->max_nb_queue_pairs = report->max_queue_pairs;
	info->min_mbuf_headroom_req = report->headroom;
}

static void
stats_get(struct rte_cryptodev *dev, struct rte_cryptodev_stats *stats)
{
	MLX5SIG_PMD_STATS_COPY(refresh(dev), stats);
}

static void
stats_reset(struct rte_cryptodev *dev)
{
	mlx5sig_view_refuse(dev->data->name, "clear the statistics");
}

static int
dev_configure(struct rte_cryptodev *dev, struct rte_cryptodev_config *config __rte_unused)
{
	/* The library has just made these, for a number of queue pairs that will not hold. */
	rte_free(dev->enq_cbs);
	rte_free(dev->deq_cbs);
	dev->enq_cbs = dev->deq_cbs = NULL;
	return mlx5sig_view_refuse(dev->data->name, "configure it");
}

static void
dev_stop(struct rte_cryptodev *dev)
{
	mlx5sig_view_refuse(dev->data->name, "stop it");
}

static int
dev_close(struct rte_cryptodev *dev)
{
	return mlx5sig_view_refuse(dev->data->name, "close it");
}

static int
qp_setup(struct rte_cryptodev *dev, uint16_t id __rte_unused,
	 const struct rte_cryptodev_qp_conf *conf __rte_unused, int socket __rte_unused)
{
	return mlx5sig_view_refuse(dev->data->name, "set up a queue pair");
}

static int
qp_release(struct rte_cryptodev *dev, uint16_t id __rte_unused)
{
	return mlx5sig_view_refuse(dev->data->name, "release a queue pair");
}

static unsigned int
session_size(struct rte_cryptodev *dev __rte_unused)
{
	return sizeof(struct mlx5sig_session);
}

static int
session_configure(struct rte_cryptodev *dev, struct rte_crypto_sym_xform *xform __rte_unused,
		  struct rte_cryptodev_sym_session *session __rte_unused)
{
	return mlx5sig_view_refuse(dev->data->name, "make a session");
}

static uint16_t
burst(void *qp __rte_unused, struct rte_crypto_op **ops __rte_unused, uint16_t count __rte_unused)
{
	return mlx5sig_view_refuse_burst();
}

/*
 * Without an op the library gives -ENOTSUP. Two are left out because it goes on after a refusal:
 * from sym_session_clear to wipe the primary's session, and from dev_start to break the bursts.
 */
static struct rte_cryptodev_ops dev_ops = {
	.dev_configure = dev_configure,
	.dev_stop = dev_stop,
	.dev_close = dev_close,
	.dev_infos_get = dev_infos_get,
	.stats_get = stats_get,
	.stats_reset = stats_reset,
	.queue_pair_setup = qp_setup,
	.queue_pair_release = qp_release,
	.sym_session_get_size = session_size,
	.sym_session_configure = session_configure,
};

static struct rte_cryptodev *
allocate(const struct mlx5sig_report *report)
{
	struct rte_cryptodev *dev =
		rte_cryptodev_pmd_allocate(report->name, (int)report->socket_id);
	const struct rte_memzone *stand_in;
	uint8_t id = 0;

	if (dev != NULL)
		return dev;
	while (id < RTE_CRYPTO_MAX_DEVS && rte_cryptodev_is_valid_dev(id))
		id++;
	stand_in = mlx5sig_view_stand_in(MEMZONE_PREFIX, id, sizeof(*dev->data));
	dev = rte_cryptodev_pmd_allocate(report->name, (int)report->socket_id);
	rte_memzone_free(stand_in);
	return dev;
}

static bool
attach(struct mlx5sig_view *view, struct rte_device *shown)
{
	static void *no_queue_pairs[MLX5SIG_MAX_QUEUE_PAIRS];
	static struct rte_cryptodev_cb_rcu no_callbacks[MLX5SIG_MAX_QUEUE_PAIRS];
	struct crypto_view *own = container_of(view, struct crypto_view, view);
	const struct mlx5sig_report *report = &view->report;
	struct rte_cryptodev *dev = allocate(report);

	/* Newer releases take the primary's id, even if another device still has it here. */
	if (dev == NULL || dev->device != NULL)
		return false;
	own->dev = dev;
	own->data.dev_id = dev - rte_cryptodev_pmd_get_dev(0);
	own->data.socket_id = report->socket_id;
	own->data.dev_started = report->activity.is_started;
	own->data.queue_pairs = no_queue_pairs;
	own->data.nb_queue_pairs = report->activity.queue_pairs;
	snprintf(own->data.name, sizeof(own->data.name), "%s", report->name);
	dev->data = &own->data;
	dev->device = shown;
	dev->driver_id = mlx5sig_crypto_driver_id;
	dev->dev_ops = &dev_ops;
	dev->enqueue_burst = dev->dequeue_burst = burst;
	dev->feature_flags = report->feature_flags;
	if (report->has_stock_name)
		mlx5sig_crypto_take_stock_name();
	/* Bursts index these tables. The device does not keep them, or the library would free them.
	 */
	dev->enq_cbs = dev->deq_cbs = no_callbacks;
	rte_cryptodev_pmd_probing_finish(dev);
	dev->enq_cbs = dev->deq_cbs = NULL;
	return true;
}

static void
detach(struct mlx5sig_view *view)
{
	struct rte_cryptodev *dev = container_of(view, struct crypto_view, view)->dev;

	/* Without ops the library does not try to close it. */
	dev->dev_ops = NULL;
	if (rte_cryptodev_pmd_release_device(dev) != 0) {
		const struct rte_memzone *stand_in = mlx5sig_view_stand_in(
			MEMZONE_PREFIX, dev->data->dev_id, sizeof(*dev->data));

		rte_cryptodev_pmd_release_device(dev);
		rte_memzone_free(stand_in);
	}
	dev->attached = RTE_CRYPTODEV_DETACHED;
	dev->device = NULL;
	dev->data = NULL;
	if (view->report.has_stock_name)
		mlx5sig_crypto_return_stock_name();
}

const struct mlx5sig_view_ops mlx5sig_crypto_view_ops = {
	.size = sizeof(struct crypto_view),
	.attach = attach,
	.detach = detach,
};
