/* SPDX-License-Identifier: BSD-3-Clause */

/* Keeps a transport going when a program unmaps the memory of one QP. */

#ifndef SHCA_RDMA_GUARD_H
#define SHCA_RDMA_GUARD_H

#include "core/qp.h"

/* shca_qp_to_error(), from outside a guard: its flush writes CQEs. */
void shca_stop_qp(struct shca_qp *qp);
/*
 * Runs what touches the QP's memory. If that has been unmapped, the QP goes to the error state.
 * *is_delivering, if given, is cleared before: an abandoned responder will not complete the receive
 * WQE that it held, so the flush must.
 */
void shca_guard_qp(struct shca_qp *qp, void (*run)(void *argument), void *argument,
		   bool *is_delivering);

#endif
