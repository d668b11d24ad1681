/* SPDX-License-Identifier: BSD-3-Clause */

/* A QP's queued jobs, and the CQEs that wait for them. */

#ifndef SHCA_MEM_BATCH_H
#define SHCA_MEM_BATCH_H

#include "core/qp.h"

/* Runs the queued jobs, and writes the CQEs that waited for them. */
void shca_batch_flush(struct shca_qp *qp);
/* Forgets them all, after a bad access has ended their run. */
void shca_batch_drop(struct shca_qp *qp);
void shca_complete(struct shca_qp *qp, unsigned int opcode);
void shca_complete_in_error(struct shca_qp *qp, unsigned int opcode);
void shca_report_fault(struct shca_qp *qp, const struct shca_check *check,
		       const struct shca_sig_fault *fault, enum prm_sig_type type);

/* Before a WQE changes an mkey or PSV. */
static inline void
shca_note_change(struct shca_qp *qp, struct shca_change *change)
{
	if (UNLIKELY(change->awaited))
		shca_batch_flush(qp);
	change->qpn = qp->object.number;
	change->serial = qp->sq.serial;
}

#endif
