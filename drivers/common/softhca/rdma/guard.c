/* SPDX-License-Identifier: BSD-3-Clause */

/* Fails the QP whose memory a transport could not touch. */

#include "rdma/guard.h"
#include "core/sigsegv.h"

static void
to_error(void *qp)
{
	shca_qp_to_error(qp);
}

void
shca_stop_qp(struct shca_qp *qp)
{
	shca_catch_bad_access(to_error, qp);
}

void
shca_guard_qp(struct shca_qp *qp, void (*run)(void *argument), void *argument, bool *is_delivering)
{
	if (shca_catch_bad_access(run, argument))
		return;
	qp->ws.batch.job_count = 0;
	if (is_delivering != NULL)
		*is_delivering = false;
	shca_log(qp->hca,
		 "QP 0x%x: its memory has been unmapped or protected since it was registered",
		 qp->object.number);
	shca_raise(qp->hca, PRM_EVENT_QP_FATAL, qp->object.number);
	shca_stop_qp(qp);
}
