/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of the compress PMD share. */

#ifndef MLX5SIG_COMPRESS_PMD_H
#define MLX5SIG_COMPRESS_PMD_H

#include <rte_compressdev_pmd.h>

#include "mlx5/compat.h"
#include "queue/mmo.h"

#define MLX5SIG_MAX_QUEUE_PAIRS 1024
/* With a device's id, the name of the memzone that the library makes for its data. */
#define MLX5SIG_COMPRESS_MEMZONE "rte_compressdev_data_"

struct mlx5sig_compress {
	struct mlx5sig_device *device;
	struct rte_compressdev *dev;
	uint32_t log_block_size;
	struct rte_compressdev_capabilities capabilities[4]; /* NULL, Deflate, LZ4 and the end */
};

/* A private xform, ready for its WQEs. It never changes, so any number of ops may share it. */
struct mlx5sig_xform {
	const struct mlx5sig_compress *compress; /* only while it is being made */
	uint64_t serial; /* of its device */
	enum prm_mmo_engine engine;
	enum rte_comp_checksum_type checksum;
	uint32_t max_length;
	bool compresses; /* a compress xform, even if the DMA engine runs it */
	uint8_t params[prm_compress_params_size];
};

static inline struct mlx5sig_compress *
mlx5sig_compress_of(const struct rte_compressdev *dev)
{
	return *(struct mlx5sig_compress **)dev->data->dev_private;
}

/* view.c */
extern const struct mlx5sig_view_ops mlx5sig_compress_view_ops;

/* xform.c */
/* False if the adapter has none of the engines. */
bool mlx5sig_compress_list_capabilities(struct mlx5sig_compress *compress);
int mlx5sig_xform_init(struct mlx5sig_xform *xform, const struct mlx5sig_compress *compress,
		       const struct rte_comp_xform *wanted);
int mlx5sig_xform_create(struct rte_compressdev *dev, const struct rte_comp_xform *xform,
			 void **private_xform);
int mlx5sig_xform_free(struct rte_compressdev *dev, void *private_xform);

/* selftest.c: a wrong answer withholds a feature, and is no failure of the call. */
int mlx5sig_compress_self_test(struct mlx5sig_compress *compress);

/* qp.c: conf needs only the depth, socket, id and is_self_test. */
int mlx5sig_compress_qp_create(const struct mlx5sig_compress *compress,
			       struct mlx5sig_queue_conf conf, struct mlx5sig_queue **created);
/* For the self-test: a checksum that the engine leaves unwritten must not be the last op's. */
void mlx5sig_compress_qp_clear_results(struct mlx5sig_queue *queue);
void mlx5sig_compress_qp_destroy(struct mlx5sig_queue *queue);
int mlx5sig_compress_qp_setup(struct rte_compressdev *dev, uint16_t id, uint32_t depth, int socket);
int mlx5sig_compress_qp_release(struct rte_compressdev *dev, uint16_t id);
uint16_t mlx5sig_compress_enqueue(void *qp, struct rte_comp_op **ops, uint16_t count);
uint16_t mlx5sig_compress_dequeue(void *qp, struct rte_comp_op **ops, uint16_t count);

#endif
