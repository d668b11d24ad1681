/* SPDX-License-Identifier: BSD-3-Clause */

/* The back end for cards, through rdma-core. */

#ifndef MLX5SIG_BACKEND_DEVX_H
#define MLX5SIG_BACKEND_DEVX_H

#include <infiniband/verbs.h>

#include <rte_pci.h>

#include "dev/device.h"

/* The device arguments that name a card. All zeros names none. */
struct mlx5sig_card {
	char ibdev[IBV_SYSFS_NAME_MAX];
	struct rte_pci_addr pci;
	uint32_t cmd_fd;
	uint32_t pd_handle;
	bool has_pci;
	bool has_cmd_fd;
	bool has_pd_handle;
};

/* Returns 0, -ENOENT if the key does not name a card, or -EINVAL with the problem in arg. */
int mlx5sig_card_set(struct mlx5sig_card *card, struct mlx5sig_arg *arg);

static inline bool
mlx5sig_card_is_named(const struct mlx5sig_card *card)
{
	return card->ibdev[0] != '\0' || card->has_pci || card->has_cmd_fd || card->has_pd_handle;
}

/* A context with DevX, or NULL with errno set and the reason logged. */
struct ibv_context *mlx5sig_card_open(const struct mlx5sig_card *card, const char *device_name);

/* Sets the device's back end and context. */
int mlx5sig_devx_open(struct mlx5sig_device *device, const struct mlx5sig_card *card);

#endif
