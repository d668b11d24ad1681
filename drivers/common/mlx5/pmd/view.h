/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A view is all that a secondary process has of a device. It shares no memory with the device, not
 * even the library's data, so nothing that is done to it can harm the primary. What it shows, it
 * asks the primary for.
 */

#ifndef MLX5SIG_PMD_VIEW_H
#define MLX5SIG_PMD_VIEW_H

#include <stdalign.h>

#include <rte_memzone.h>

#include "dev/device.h"

#define MLX5SIG_CAPABILITIES_SIZE 1024

/* The part of a report that changes. */
struct mlx5sig_activity {
	uint64_t serial;
	uint64_t enqueued;
	uint64_t dequeued;
	uint64_t refused;
	uint64_t failed;
	uint16_t queue_pairs;
	bool is_started;
};

/* What the primary tells of a device. */
struct mlx5sig_report {
	struct mlx5sig_activity activity;
	char name[RTE_DEV_NAME_MAX_LEN];
	uint64_t feature_flags;
	uint32_t socket_id;
	uint16_t max_queue_pairs;
	uint16_t headroom;
	bool has_stock_name;
	alignas(uint64_t) uint8_t
		capabilities[MLX5SIG_CAPABILITIES_SIZE]; /* as the class has them */
};

struct mlx5sig_view {
	LIST_ENTRY(mlx5sig_view) link;
	const struct rte_vdev_device *vdev;
	struct rte_vdev_device renamed; /* as in struct mlx5sig_device */
	struct mlx5sig_report report;
};

/* A PMD's part in views. */
struct mlx5sig_view_ops {
	size_t size; /* of the PMD's structure, which starts with the view */
	/* Makes the cryptodev or compressdev of shown, and returns whether it could. */
	bool (*attach)(struct mlx5sig_view *view, struct rte_device *shown);
	void (*detach)(struct mlx5sig_view *view);
};

/* A secondary's probe and remove. If they failed, DPDK would undo the primary's hot-plug. */
int mlx5sig_view_probe(const struct mlx5sig_view_ops *ops, struct rte_vdev_device *vdev);
int mlx5sig_view_remove(const struct mlx5sig_view_ops *ops, const struct rte_vdev_device *vdev);

/* Asks the primary. All zeros if the device, or the primary, has gone. */
struct mlx5sig_activity mlx5sig_view_activity(const struct mlx5sig_view *view);

/* Logs that a secondary process cannot do that, and returns -ENOTSUP. */
int mlx5sig_view_refuse(const char *name, const char *action);
/* The same for a burst, at a limited rate. Sets rte_errno and returns 0. */
uint16_t mlx5sig_view_refuse_burst(void);

/*
 * The libraries give a secondary's device the first free id, and then want the primary's memzone
 * for that id, which is missing if a device has been removed. This makes a stand-in, to be freed
 * at once. NULL if there is such a memzone.
 */
const struct rte_memzone *mlx5sig_view_stand_in(const char *prefix, unsigned int id, size_t size);

#endif
