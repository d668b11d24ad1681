/* SPDX-License-Identifier: BSD-3-Clause */

/* The back end for cards, through rdma-core. */

#ifndef MLX5SIG_BACKEND_DEVX_H
#define MLX5SIG_BACKEND_DEVX_H

#include <netinet/in.h>

#include <infiniband/verbs.h>

#include <rte_pci.h>

#include "backend/backend.h"

/* The device arguments that name a card. All zeros names none. */
struct mlx5sig_card {
	char ibdev[IBV_SYSFS_NAME_MAX];
	struct rte_pci_addr pci;
	struct in6_addr address; /* chooses among its GIDs; zeros for any */
	uint32_t cmd_fd;
	uint32_t pd_handle;
	bool has_pci;
	bool has_cmd_fd;
	bool has_pd_handle;
};

static inline bool
mlx5sig_card_is_named(const struct mlx5sig_card *card)
{
	return card->ibdev[0] != '\0' || card->has_pci || card->has_cmd_fd || card->has_pd_handle;
}

/* Opens a verbs context with DevX. Both calls return 0 or a negative errno, and log why. */
int mlx5sig_card_open(const struct mlx5sig_card *card, const char *device_name,
		      struct ibv_context **context);

/* If *backend is set, the caller must close it, even after a failure. */
int mlx5sig_devx_open(const struct mlx5sig_card *card, const char *device_name,
		      const struct mlx5sig_backend **backend, void **context);

#endif
