/* SPDX-License-Identifier: BSD-3-Clause */

/* A QP's failures, and the changes of state that the data path can cause. */

#include "core/qp.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/clock.h"
#include "core/transport.h"

void
shca_note_failure(struct shca_qp *qp, const char *format, ...)
{
	va_list values;

	qp->failure = (struct shca_failure){ .syndrome = PRM_SYNDROME_LOCAL_QP_OPERATION };
	va_start(values, format);
	vsnprintf(qp->failure.reason, sizeof(qp->failure.reason), format, values);
	va_end(values);
}

void
shca_note_bad_access(struct shca_qp *qp)
{
	qp->sq.cut_short = false;
	shca_note_failure(qp, "its memory has been unmapped or protected since it was registered");
	shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_PROTECTION);
}

void
shca_qp_to_error(struct shca_qp *qp)
{
	if (atomic_exchange(&qp->state, PRM_QP_ERROR) == PRM_QP_ERROR)
		return;
	if (qp->connection != NULL)
		qp->hca->transport->flush(qp->connection);
	if (qp->context.rq_type == PRM_RQ_SHARED)
		shca_raise(qp->hca, PRM_EVENT_LAST_WQE, qp->object.number);
}

void
shca_qp_drain(struct shca_qp *qp)
{
	unsigned int sending = PRM_QP_RTS;

	if (!atomic_compare_exchange_strong(&qp->state, &sending, PRM_QP_SQ_DRAINED))
		return;
	if (qp->connection != NULL)
		qp->hca->transport->drain(qp->connection);
	else
		shca_raise(qp->hca, PRM_EVENT_SQ_DRAINED, qp->object.number);
}

void
shca_qp_lose_cq(struct shca_qp *qp)
{
	if (atomic_load(&qp->state) != PRM_QP_ERROR)
		shca_raise(qp->hca, PRM_EVENT_QP_FATAL, qp->object.number);
	shca_qp_to_error(qp);
}

bool
shca_qp_flush_receives(struct shca_qp *qp)
{
	unsigned int count;

	if (qp->rq != &qp->own_rq || atomic_load(&qp->state) != PRM_QP_ERROR)
		return false;
	count = shca_rq_flush(qp->rq);
	shca_count(qp, SHCA_RESPONDER_FLUSHES, count);
	return count != 0;
}

uint64_t
shca_qp_timestamp(const struct shca_qp *qp)
{
	struct timespec now;

	if (qp->context.timestamp_format != PRM_TIMESTAMP_REAL_TIME &&
	    qp->hca->caps.sq_timestamps != PRM_TIMESTAMPS_REAL_TIME)
		return shca_clock_tick(qp->hca);
	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec << 32 | now.tv_nsec;
}
