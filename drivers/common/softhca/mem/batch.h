/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A QP's batch: jobs queued for the engines, and the CQEs that wait for them. Whoever touches
 * memory directly must flush the batch first, so that WQEs take effect in order.
 */

#ifndef SHCA_MEM_BATCH_H
#define SHCA_MEM_BATCH_H

#include "core/qp.h"

/* Runs the queued jobs, and writes the CQEs that waited for them. */
void shca_batch_flush(struct shca_qp *qp);
/* Forgets the jobs and their CQEs, after a bad access has interrupted them. */
void shca_batch_drop(struct shca_qp *qp);
/* These complete the current WQE, behind the jobs that are queued. */
void shca_complete(struct shca_qp *qp, unsigned int opcode);
void shca_complete_in_error(struct shca_qp *qp, unsigned int opcode);
/* Writes a signature error CQE, unless the PSV or the mkey still has an earlier error. */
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
