/* SPDX-License-Identifier: BSD-3-Clause */

/* The back end for softhca. */

#ifndef MLX5SIG_BACKEND_SOFT_H
#define MLX5SIG_BACKEND_SOFT_H

#include "backend/backend.h"
#include "mlx5/log.h"

struct softhca_config;

/* For logging why softhca refuses a command or a WQE. It must outlive the adapter. */
struct mlx5sig_soft_log {
	const char *device_name;
	struct mlx5sig_log_limit limit;
};

/*
 * Starts a softhca. Returns 0 or a negative errno, and logs why. If *backend is set, the caller
 * must close it, even after a failure.
 */
int mlx5sig_soft_open(struct mlx5sig_soft_log *log, struct softhca_config *config,
		      const struct mlx5sig_backend **backend, void **context);

#endif
