/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver's own memory that the adapter reaches: rings, KLM lists and metadata. */

#ifndef MLX5SIG_QUEUE_UMEM_H
#define MLX5SIG_QUEUE_UMEM_H

#include "dev/device.h"

enum mlx5sig_umem_use {
	MLX5SIG_UMEM_RINGS, /* registered as a DevX UMEM, for a QP or CQ */
	MLX5SIG_UMEM_DATA, /* registered as a memory region, for WQEs to name by its lkey */
};

int mlx5sig_umem_alloc(struct mlx5sig_device *device, size_t size, int socket,
		       enum mlx5sig_umem_use use, struct mlx5sig_umem *umem);
/* Safe on a zeroed structure. */
void mlx5sig_umem_free(struct mlx5sig_device *device, struct mlx5sig_umem *umem);

#endif
