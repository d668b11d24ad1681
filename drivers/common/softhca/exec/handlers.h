/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A handler for each kind of WQE, which is in qp->sq.wqe. execute_wqe() in exec/sq.c calls them.
 *
 * Errors in exec/. A handler checks everything before it acts. It fails by returning false with the
 * reason in qp->failure, and sq.c logs that, writes the error CQE and changes the QP's state. A
 * message may also have to wait for its peer, so its handlers return a status: SHCA_FAILED is
 * false.
 */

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
