/* SPDX-License-Identifier: BSD-3-Clause */

/* The send queue's executor. */

#ifndef SHCA_EXEC_SQ_H
#define SHCA_EXEC_SQ_H

#include "core/qp.h"

/* Executes what the doorbell record announces. The caller has the claim, or is the thread. */
void shca_qp_serve(struct shca_qp *qp);
/* The thread's look at a QP. */
bool shca_qp_poll(void *object);

#endif
