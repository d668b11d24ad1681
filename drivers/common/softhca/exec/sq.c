/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The send queue's executor. shca_qp_serve() loops over the posted WQEs. For each, process_wqe()
 * copies it out of the ring, checks its control segment, calls execute_wqe(), which is the opcode
 * switch, and completes it. After an error the QP's remaining WQEs are flushed.
 */

#include "exec/sq.h"
#include "core/clock.h"
#include "core/sigsegv.h"
#include "core/trace.h"
#include "core/transport.h"
#include "exec/handlers.h"
#include "exec/series.h"
#include "exec/slow_path.h"
#include "mem/batch.h"
#include "prm/prm_names.h"

/* The opcode switch. Sends, RDMAs and atomics share a handler, which refuses what is unknown. */
static inline enum shca_wqe_status
execute_wqe(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	switch (ctrl->opcode) {
	case PRM_OPCODE_UMR:
		return shca_execute_umr(qp, ctrl) ? SHCA_DONE : SHCA_FAILED;
	case PRM_OPCODE_SET_PSV:
		return shca_execute_set_psv(qp, ctrl) ? SHCA_DONE : SHCA_FAILED;
	case PRM_OPCODE_RDMA_WRITE:
	case PRM_OPCODE_RDMA_READ:
		return qp->loops_back ? shca_execute_loopback(qp, ctrl) :
					shca_execute_message(qp, ctrl);
	case PRM_OPCODE_MMO:
		return shca_execute_mmo(qp, ctrl) ? SHCA_DONE : SHCA_FAILED;
	case PRM_OPCODE_GET_PSV:
		return shca_execute_get_psv(qp, ctrl) ? SHCA_DONE : SHCA_FAILED;
	case PRM_OPCODE_NOP:
		return SHCA_DONE;
	default:
		return shca_execute_message(qp, ctrl);
	}
}

/* Copies the next WQE out of the ring. Returns its WQEBBs, or 0 if they were not all posted. */
static inline unsigned int
fetch_wqe(struct shca_qp *qp, unsigned int posted)
{
	const uint32_t last_slot = qp->sq.ring_wqebbs - 1;
	unsigned int wqebbs;

	memcpy(qp->sq.wqe, qp->sq.ring + (size_t)(qp->sq.consumer & last_slot) * PRM_WQEBB_SIZE,
	       PRM_WQEBB_SIZE);
	if (UNLIKELY(qp->sq.has_next_nop)) {
		memcpy(qp->sq.wqe, qp->sq.next_nop, sizeof(qp->sq.next_nop));
		qp->sq.has_next_nop = false;
	}
	wqebbs = prm_wqebbs(PRM_GET(prm_ctrl, qp->sq.wqe, ds_count));
	if (UNLIKELY(wqebbs > posted || posted > qp->sq.ring_wqebbs))
		return 0;
	for (size_t i = 1; i < wqebbs; i++)
		memcpy(qp->sq.wqe + i * PRM_WQEBB_SIZE,
		       qp->sq.ring + ((qp->sq.consumer + i) & last_slot) * PRM_WQEBB_SIZE,
		       PRM_WQEBB_SIZE);
	return wqebbs;
}

/*
 * A card has fetched ahead by the time it completes a WQE. DPDK's crypto driver counts on that: on
 * a completion it reuses the whole slot, the NOP that pads it included.
 */
static inline void
fetch_next_nop(struct shca_qp *qp, unsigned int wqebbs)
{
	const uint8_t *next =
		qp->sq.ring +
		(size_t)((qp->sq.consumer + wqebbs) & (qp->sq.ring_wqebbs - 1)) * PRM_WQEBB_SIZE;

	qp->sq.has_next_nop = PRM_GET(prm_ctrl, next, opcode) == PRM_OPCODE_NOP;
	if (UNLIKELY(qp->sq.has_next_nop))
		memcpy(qp->sq.next_nop, next, sizeof(qp->sq.next_nop));
}

static inline bool
check_ctrl(struct shca_qp *qp, const struct prm_ctrl *ctrl, unsigned int state, unsigned int wqebbs,
	   unsigned int posted)
{
	if (state != PRM_QP_RTS)
		return SHCA_REFUSE(qp, "the QP is in state %s, not RTS", prm_qp_state_name(state));
	if (wqebbs == 0)
		return SHCA_REFUSE(qp, "it has %u segments, with %u WQEBBs posted to a ring of %u",
				   ctrl->ds_count, posted, qp->sq.ring_wqebbs);
	if (ctrl->wqe_index != qp->sq.consumer || ctrl->qpn != qp->object.number)
		return SHCA_REFUSE(qp, "it calls itself WQE %u of QP 0x%x", ctrl->wqe_index,
				   ctrl->qpn);
	if (ctrl->fence > PRM_FENCE_SMALL_AND_READS)
		return SHCA_REFUSE(qp, "there is no fence mode %u", ctrl->fence);
	return true;
}

/* Any fence but the one for reads orders this WQE behind earlier UMRs and SET_PSVs. */
static inline void
begin_wqe(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	if (ctrl->fence != PRM_FENCE_NONE && ctrl->fence != PRM_FENCE_READS)
		qp->sq.fenced_upto = qp->sq.serial;
	qp->sq.serial++;
	qp->sq.byte_count = 0;
}

static COLD void
fail_wqe(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	if (!qp->failure.is_result)
		shca_log(qp->hca, "QP 0x%x, WQE %u (%s): %s", qp->object.number, qp->sq.consumer,
			 prm_opcode_name(ctrl->opcode), qp->failure.reason);
	/* InfiniBand has UC and UD enter SQ_ERROR, in which they go on receiving. */
	if (!shca_qp_is_reliable(qp) && atomic_load(&qp->state) == PRM_QP_RTS)
		atomic_store(&qp->state, PRM_QP_SQ_ERROR);
	else
		shca_qp_to_error(qp);
	shca_complete_in_error(qp, ctrl->opcode);
}

struct late_error {
	struct shca_qp *qp;
	unsigned int opcode; /* of the WQE that has failed */
	unsigned int wqebbs;
	unsigned int posted;
};

/*
 * The fault LATE_ERROR. A card has started on later WQEs by the time that one fails. These run as
 * far as they could have, with no CQE, and are then flushed as if they had not.
 */
static void
run_ahead(void *argument)
{
	const struct late_error *error = argument;
	const unsigned int failed_opcode = error->opcode, posted = error->posted;
	struct shca_qp *qp = error->qp;
	const uint16_t failed = qp->sq.consumer;
	unsigned int wqebbs = error->wqebbs;

	for (unsigned int done = wqebbs; done < posted; done += wqebbs) {
		struct prm_ctrl ctrl;

		qp->sq.consumer = failed + done;
		wqebbs = fetch_wqe(qp, posted - done);
		ctrl = prm_ctrl_load(qp->sq.wqe);
		if (!check_ctrl(qp, &ctrl, PRM_QP_RTS, wqebbs, posted - done) ||
		    prm_fence_awaits(ctrl.fence, failed_opcode))
			break;
		begin_wqe(qp, &ctrl);
		if ((ctrl.opcode == PRM_OPCODE_UMR || ctrl.opcode == PRM_OPCODE_SET_PSV ||
		     prm_may_overtake(ctrl.opcode, failed_opcode)) &&
		    execute_wqe(qp, &ctrl) != SHCA_DONE)
			break;
	}
}

static COLD void
report_late(struct late_error error)
{
	struct shca_qp *qp = error.qp;
	const struct shca_failure failure = qp->failure;
	const unsigned int state = atomic_exchange(&qp->state, PRM_QP_RTS);
	const uint16_t failed = qp->sq.consumer;

	if (!shca_catch_bad_access(run_ahead, &error) && qp->ws.batch.is_running)
		shca_batch_drop(qp);
	atomic_store(&qp->state, state);
	qp->sq.consumer = failed;
	qp->failure = failure;
}

static void
trace_wqe(const struct shca_qp *qp, size_t size)
{
	static const enum prm_transport transports[] = {
		[PRM_SERVICE_UD] = PRM_TRANSPORT_UD,
		[PRM_SERVICE_XRC] = PRM_TRANSPORT_XRC,
	};

	shca_trace(qp->hca,
		   &(struct prm_item){ PRM_KIND_WQE, qp->sq.wqe, size,
				       transports[qp->context.service] },
		   "QP 0x%x fetches WQE %u", qp->object.number, qp->sq.consumer);
}

/* Returns the WQEBBs that were consumed, or 0 if the WQE must wait. */
static inline unsigned int
process_wqe(struct shca_qp *qp, unsigned int state, unsigned int posted)
{
	const unsigned int wqebbs = fetch_wqe(qp, posted);
	const struct prm_ctrl ctrl = prm_ctrl_load(qp->sq.wqe);
	enum shca_wqe_status status = SHCA_FAILED;

	if (UNLIKELY(state == PRM_QP_ERROR || state == PRM_QP_SQ_ERROR)) {
		qp->failure = (struct shca_failure){ .syndrome = PRM_SYNDROME_FLUSHED };
		if (ctrl.cqe_mode != PRM_CQE_ON_FIRST_ERROR)
			shca_complete_in_error(qp, ctrl.opcode);
		return wqebbs != 0 ? wqebbs : posted;
	}
	begin_wqe(qp, &ctrl);
	if (UNLIKELY(qp->needs_slow_path) && qp->sq.retry.at == 0)
		trace_wqe(qp, wqebbs != 0 ? ctrl.ds_count * PRM_DS_SIZE : PRM_WQEBB_SIZE);
	if (check_ctrl(qp, &ctrl, state, wqebbs, posted)) {
		if (UNLIKELY(qp->needs_slow_path ||
			     atomic_load_explicit(&qp->hca->armed_faults, memory_order_relaxed)))
			status = shca_execute_slowly(qp, &ctrl, execute_wqe);
		else
			status = execute_wqe(qp, &ctrl);
	}
	if (status == SHCA_UNFINISHED)
		return 0;
	if (status == SHCA_SENT)
		return wqebbs;
	if (status == SHCA_FAILED) {
		if (shca_transport_holds_back(qp))
			return 0;
		if (wqebbs != 0 && qp->is_loopback_only && state == PRM_QP_RTS &&
		    shca_fault_fires(qp->hca, PRM_FAULT_LATE_ERROR))
			report_late((struct late_error){ qp, ctrl.opcode, wqebbs, posted });
		fail_wqe(qp, &ctrl);
		return wqebbs != 0 ? wqebbs : posted;
	}
	if (ctrl.cqe_mode >= PRM_CQE_ALWAYS) {
		if (posted > wqebbs)
			fetch_next_nop(qp, wqebbs);
		qp->sq.signalled = qp->sq.serial;
		shca_complete(qp, ctrl.opcode);
	}
	return wqebbs;
}

static inline bool
is_stopped(const struct shca_qp *qp, unsigned int state)
{
	return state == PRM_QP_RESET || state == PRM_QP_SQ_DRAINED || qp->sq.stalled;
}

static void
serve(void *argument)
{
	struct shca_qp *qp = argument;
	const uint16_t producer = shca_qp_producer(qp);
	struct shca_group group;

	qp->sq.has_next_nop = false;
	group.wqebbs = 0;
	while (qp->sq.consumer != producer) {
		const unsigned int state = atomic_load_explicit(&qp->state, memory_order_relaxed);
		unsigned int wqebbs;

		if (UNLIKELY(is_stopped(qp, state)))
			break;
		wqebbs = process_wqe(qp, state, (uint16_t)(producer - qp->sq.consumer));
		if (UNLIKELY(wqebbs == 0) && atomic_load(&qp->state) != PRM_QP_ERROR)
			break;
		qp->sq.consumer += wqebbs;
		if (qp->loops_back)
			shca_series_follow(qp, &group, wqebbs, producer);
	}
	shca_batch_flush(qp);
	/* A completion orders like a fence, but only for WQEs that a later doorbell announces. */
	if (qp->sq.fenced_upto < qp->sq.signalled)
		qp->sq.fenced_upto = qp->sq.signalled;
	if (qp->rq != NULL)
		shca_qp_flush_receives(qp);
}

/* serve() met a bad access. That is the current WQE's fault, unless jobs were running. */
static COLD void
fail_at_bad_access(struct shca_qp *qp)
{
	const unsigned int posted = (uint16_t)(shca_qp_producer(qp) - qp->sq.consumer);
	const unsigned int wqebbs = fetch_wqe(qp, posted);
	const struct prm_ctrl ctrl = prm_ctrl_load(qp->sq.wqe);

	shca_note_bad_access(qp);
	if (qp->ws.batch.is_running) {
		/* The memory has changed since it was probed. Nobody knows which jobs are whole. */
		shca_batch_drop(qp);
		shca_set_syndrome(qp, PRM_SYNDROME_FLUSHED);
	}
	fail_wqe(qp, &ctrl);
	qp->sq.consumer += wqebbs != 0 ? wqebbs : posted;
}

void
shca_qp_serve(struct shca_qp *qp)
{
	/* With guard_memory each WQE catches its own bad accesses, and the thread the rings'. */
	if (UNLIKELY(qp->hca->config.guard_memory)) {
		serve(qp);
	} else if (UNLIKELY(!shca_catch_bad_access(serve, qp))) {
		fail_at_bad_access(qp);
		serve(qp);
	}
}

bool
shca_qp_poll(void *object)
{
	struct shca_qp *qp = object;
	const unsigned int state = atomic_load_explicit(&qp->state, memory_order_relaxed);

	if (is_stopped(qp, state))
		return false;
	if (shca_qp_producer(qp) == qp->sq.consumer)
		return state == PRM_QP_ERROR && shca_qp_flush_receives(qp);
	if (qp->sq.retry.at != 0 && state != PRM_QP_ERROR && shca_now() < qp->sq.retry.at)
		return false;
	shca_qp_serve(qp);
	return true;
}
