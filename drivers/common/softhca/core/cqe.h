/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes the CQEs of send WQEs. No job of the QP may be queued. */

#ifndef SHCA_CORE_CQE_H
#define SHCA_CORE_CQE_H

#include "core/qp.h"

void shca_post_completion(struct shca_qp *qp, const struct shca_completion *completion);
void shca_post_error(struct shca_qp *qp, const struct shca_failure *failure, uint16_t wqe_index,
		     unsigned int opcode);

#endif
