/* SPDX-License-Identifier: BSD-3-Clause */

/* The send queue's executor, as doorbells, commands and the adapter's thread call it. */

#ifndef SHCA_EXEC_SQ_H
#define SHCA_EXEC_SQ_H

#include "core/qp.h"

/* Executes the posted WQEs. The caller holds the QP's lock, or is the adapter's thread. */
void shca_qp_serve(struct shca_qp *qp);
/* The poll function of a QP's watch. */
bool shca_qp_poll(void *object);

#endif
