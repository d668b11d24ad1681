/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The CQEs of send WQEs. These are written at once, so the QP's batch must be empty: mem/batch.h
 * has the calls that wait for it.
 */

#ifndef SHCA_CORE_CQE_H
#define SHCA_CORE_CQE_H

#include "core/qp.h"

void shca_post_completion(struct shca_qp *qp, const struct shca_completion *completion);
void shca_post_error(struct shca_qp *qp, const struct shca_failure *failure, uint16_t wqe_index,
		     unsigned int opcode);

#endif
