/* SPDX-License-Identifier: BSD-3-Clause */

/* What every PMD does alike between DPDK's device class and a struct mlx5sig_device. */

#ifndef MLX5SIG_PMD_GLUE_H
#define MLX5SIG_PMD_GLUE_H

#include "pmd/devargs.h"
#include "pmd/view.h"
#include "queue/list.h"

/* The steps of probe and remove that are a PMD's own. priv is its zeroed private data. */
struct mlx5sig_pmd {
	size_t private_size;
	const char *usage; /* MLX5SIG_PMD_USAGE() */
	void (*set_defaults)(void *priv);
	/* MLX5SIG_ARGS_PARSE() of the PMD's table. */
	int (*set_arg)(void *priv, struct mlx5sig_arg *arg);
	/* Checks and self-tests the open device, and makes the cryptodev or compressdev of shown.
	 */
	int (*create)(void *priv, struct mlx5sig_device *device, struct rte_device *shown);
	/* Destroys that device and its queue pairs. The ops may be gone, so it must not drain. */
	int (*destroy)(void *priv);
	/* Optional. Runs before the device is closed, also if create() has failed. */
	void (*cleanup)(void *priv);
	/* For a secondary process: adds to a report what the cryptodev or compressdev knows. */
	void (*describe)(const void *priv, struct mlx5sig_report *report);
	const struct mlx5sig_view_ops *view_ops;
};

int mlx5sig_pmd_probe(const struct mlx5sig_pmd *pmd, struct rte_vdev_device *vdev);
int mlx5sig_pmd_remove(const struct mlx5sig_pmd *pmd, struct rte_vdev_device *vdev);

/* For driver_name=: makes copy the vdev under the stock name, and returns its device. */
struct rte_device *mlx5sig_pmd_rename(struct rte_vdev_device *copy,
				      const struct rte_vdev_device *vdev);

struct mlx5sig_hint {
	const char *driver;
	const char *class;
	bool is_done;
};

/* hint.c: a callback for rte_vdev_add_custom_scan(), which takes a struct mlx5sig_hint. */
void mlx5sig_pmd_hint(void *generic);

int mlx5sig_pmd_start(struct mlx5sig_device *device);
/* Afterwards the adapter touches no buffer. The finished ops can be dequeued after a start. */
void mlx5sig_pmd_stop(struct mlx5sig_device *device);

/*
 * Destroys the queue pair in a slot of the device's array, if there is one, and puts another or
 * NULL there. The new one is made first, so that a failed set-up leaves the old one working.
 */
int mlx5sig_pmd_replace_qp(struct mlx5sig_device *device, void **slot, void *qp,
			   void (*destroy)(void *qp));

/* Fills a struct rte_cryptodev_stats or rte_compressdev_stats, whose members are named alike. */
#define MLX5SIG_PMD_STATS_GET(device, stats) \
	MLX5SIG_PMD_STATS_COPY(mlx5sig_queues_stats(device), stats)
#define MLX5SIG_PMD_STATS_COPY(sum, stats) \
	do { \
		const __typeof__(sum) sum_ = (sum); \
\
		(stats)->enqueued_count = sum_.enqueued; \
		(stats)->dequeued_count = sum_.dequeued; \
		(stats)->enqueue_err_count = sum_.refused; \
		(stats)->dequeue_err_count = sum_.failed; \
	} while (0)

/* The vdev driver's hooks for rte_dev_dma_map() and rte_dev_dma_unmap(). */
int mlx5sig_dma_map(struct rte_vdev_device *vdev, void *addr, uint64_t iova, size_t len);
int mlx5sig_dma_unmap(struct rte_vdev_device *vdev, void *addr, uint64_t iova, size_t len);

#endif
