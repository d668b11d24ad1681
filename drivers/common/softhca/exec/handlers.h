/* SPDX-License-Identifier: BSD-3-Clause */

/* A handler for each kind of WQE. exec/sq.c has the switch that calls them. */

#ifndef SHCA_EXEC_HANDLERS_H
#define SHCA_EXEC_HANDLERS_H

#include "core/qp.h"

bool shca_execute_umr(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_set_psv(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_get_psv(struct shca_qp *qp, const struct prm_ctrl *ctrl);
enum shca_wqe_status shca_execute_message(struct shca_qp *qp, const struct prm_ctrl *ctrl);
enum shca_wqe_status shca_execute_loopback(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_mmo(struct shca_qp *qp, const struct prm_ctrl *ctrl);

#endif
