/* SPDX-License-Identifier: BSD-3-Clause */

/* The slow path: executes a WQE with the checks that a loopback-only QP normally goes without. */

#ifndef SHCA_EXEC_SLOW_PATH_H
#define SHCA_EXEC_SLOW_PATH_H

#include "core/qp.h"

typedef enum shca_wqe_status shca_handler_t(struct shca_qp *qp, const struct prm_ctrl *ctrl);

enum shca_wqe_status shca_execute_slowly(struct shca_qp *qp, const struct prm_ctrl *ctrl,
					 shca_handler_t *execute);

#endif
