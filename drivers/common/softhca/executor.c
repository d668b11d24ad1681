/* SPDX-License-Identifier: BSD-3-Clause */

/* The send queue's executor: it fetches WQEs, hands them to their handlers, and stops on errors. */

#include <stdarg.h>
#include <stdio.h>

#include "prm_names.h"
#include "qp.h"

void
shca_note_failure(struct shca_qp *qp, const char *format, ...)
{
	va_list values;

	qp->failure = (struct shca_failure){ .syndrome = PRM_SYNDROME_LOCAL_QP_OPERATION };
	va_start(values, format);
	vsnprintf(qp->failure.reason, sizeof(qp->failure.reason), format, values);
	va_end(values);
}

/* Only a command that concerns this very QP can make a doorbell wait here. */
void
shca_qp_claim(struct shca_qp *qp)
{
	while (atomic_fetch_or(&qp->turns, 1) % 2 == 1)
		sched_yield();
}

void
shca_qp_release(struct shca_qp *qp)
{
	const unsigned int turns = atomic_load_explicit(&qp->turns, memory_order_relaxed);

	atomic_store_explicit(&qp->turns, turns + 1, memory_order_release);
}

/* Copies the next WQE out of the ring. Returns its WQEBBs, or 0 if they were not all posted. */
static inline unsigned int
fetch(struct shca_qp *qp, unsigned int posted)
{
	const uint32_t last_slot = qp->ring_wqebbs - 1;
	unsigned int wqebbs;

	memcpy(qp->wqe, qp->ring + (size_t)(qp->consumer & last_slot) * PRM_WQEBB_SIZE,
	       PRM_WQEBB_SIZE);
	wqebbs = prm_wqebbs(PRM_GET(prm_ctrl, qp->wqe, ds_count));
	if (SHCA_UNLIKELY(wqebbs > posted || posted > qp->ring_wqebbs))
		return 0;
	for (size_t i = 1; i < wqebbs; i++)
		memcpy(qp->wqe + i * PRM_WQEBB_SIZE,
		       qp->ring + ((qp->consumer + i) & last_slot) * PRM_WQEBB_SIZE,
		       PRM_WQEBB_SIZE);
	return wqebbs;
}

static inline bool
execute(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	switch (ctrl->opcode) {
	case PRM_OPCODE_UMR:
		return shca_execute_umr(qp, ctrl);
	case PRM_OPCODE_SET_PSV:
		return shca_execute_set_psv(qp, ctrl);
	case PRM_OPCODE_RDMA_WRITE:
	case PRM_OPCODE_RDMA_READ:
		return shca_execute_rdma(qp, ctrl);
	case PRM_OPCODE_MMO:
		return shca_execute_mmo(qp, ctrl);
	case PRM_OPCODE_GET_PSV:
		return shca_execute_get_psv(qp, ctrl);
	case PRM_OPCODE_NOP:
		return true;
	default:
		return SHCA_REFUSE(qp, "the adapter does not execute opcode 0x%02x", ctrl->opcode);
	}
}

/* A WQE that stalls or is flushed counts as not executed, whatever it has written. */
enum outcome {
	DONE,
	FAILED,
	ABANDONED,
};

static __attribute__((cold)) enum outcome
execute_amid_faults(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	struct softhca *hca = qp->hca;
	bool strikes[PRM_FAULT_COUNT] = { [PRM_FAULT_WQE] =
						  shca_fault_strikes(hca, PRM_FAULT_WQE) };
	bool done = true;

	if (ctrl->opcode == PRM_OPCODE_RDMA_WRITE || ctrl->opcode == PRM_OPCODE_RDMA_READ ||
	    ctrl->opcode == PRM_OPCODE_MMO)
		for (enum prm_fault fault = PRM_FAULT_BEFORE_WRITES; fault < PRM_FAULT_COUNT;
		     fault++)
			strikes[fault] = shca_fault_strikes(hca, fault);

	if (strikes[PRM_FAULT_DEATH])
		atomic_store(&hca->dead, true);
	if (atomic_load(&hca->dead)) {
		qp->stalled = true;
		return ABANDONED;
	}
	if (!strikes[PRM_FAULT_WQE] && !strikes[PRM_FAULT_BEFORE_WRITES]) {
		qp->cut_short = strikes[PRM_FAULT_MIDWAY];
		done = execute(qp, ctrl);
		qp->cut_short = false;
	}
	if (strikes[PRM_FAULT_WQE] || strikes[PRM_FAULT_BEFORE_WRITES] ||
	    strikes[PRM_FAULT_MIDWAY] || strikes[PRM_FAULT_AFTER_WRITES])
		done = SHCA_REFUSE(qp, "an injected fault");
	if (strikes[PRM_FAULT_FLUSH])
		atomic_store(&qp->state, PRM_QP_ERROR);
	qp->stalled = strikes[PRM_FAULT_STALL];
	if (strikes[PRM_FAULT_FLUSH] || strikes[PRM_FAULT_STALL])
		return ABANDONED;
	return done ? DONE : FAILED;
}

static inline bool
is_sound(struct shca_qp *qp, const struct prm_ctrl *ctrl, unsigned int state, unsigned int wqebbs,
	 unsigned int posted)
{
	if (state != PRM_QP_RTS)
		return SHCA_REFUSE(qp, "the QP is in state %s, not RTS", prm_qp_state_name(state));
	if (wqebbs == 0)
		return SHCA_REFUSE(qp, "it has %u segments, with %u WQEBBs posted to a ring of %u",
				   ctrl->ds_count, posted, qp->ring_wqebbs);
	if (ctrl->wqe_index != qp->consumer || ctrl->qpn != qp->object.number)
		return SHCA_REFUSE(qp, "it calls itself WQE %u of QP 0x%x", ctrl->wqe_index,
				   ctrl->qpn);
	if (ctrl->fence > PRM_FENCE_SMALL_AND_READS)
		return SHCA_REFUSE(qp, "there is no fence mode %u", ctrl->fence);
	return true;
}

static __attribute__((cold)) void
fail(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	if (!qp->failure.is_result)
		shca_explain(qp->hca, "QP 0x%x, WQE %u (%s): %s", qp->object.number, qp->consumer,
			     prm_opcode_name(ctrl->opcode), qp->failure.reason);
	atomic_store(&qp->state, PRM_QP_ERROR);
	shca_complete_in_error(qp, ctrl->opcode);
}

/* Returns the WQEBBs that were used up. */
static inline unsigned int
step(struct shca_qp *qp, unsigned int state, unsigned int posted)
{
	const unsigned int wqebbs = fetch(qp, posted);
	const struct prm_ctrl ctrl = prm_ctrl_load(qp->wqe);
	enum outcome outcome = FAILED;

	if (SHCA_UNLIKELY(state == PRM_QP_ERROR)) {
		qp->failure = (struct shca_failure){ .syndrome = PRM_SYNDROME_FLUSHED };
		if (ctrl.cqe_mode != PRM_CQE_ON_FIRST_ERROR)
			shca_complete_in_error(qp, ctrl.opcode);
		return wqebbs != 0 ? wqebbs : posted;
	}
	if (ctrl.fence != PRM_FENCE_NONE && ctrl.fence != PRM_FENCE_READS)
		qp->settled = qp->serial;
	qp->serial++;
	qp->byte_count = 0;
	if (is_sound(qp, &ctrl, state, wqebbs, posted)) {
		if (SHCA_UNLIKELY(
			    atomic_load_explicit(&qp->hca->armed_faults, memory_order_relaxed)))
			outcome = execute_amid_faults(qp, &ctrl);
		else if (execute(qp, &ctrl))
			outcome = DONE;
	}
	if (outcome == ABANDONED)
		return 0;
	if (outcome == FAILED) {
		fail(qp, &ctrl);
		return wqebbs != 0 ? wqebbs : posted;
	}
	if (ctrl.cqe_mode >= PRM_CQE_ALWAYS) {
		qp->signalled = qp->serial;
		shca_complete(qp, ctrl.opcode);
	}
	return wqebbs;
}

void
shca_qp_serve(struct shca_qp *qp)
{
	uint16_t producer;

	shca_qp_claim(qp);
	producer = shca_qp_producer(qp);
	atomic_store_explicit(&qp->served, producer, memory_order_relaxed);
	while (qp->consumer != producer && !qp->stalled) {
		const unsigned int state = atomic_load_explicit(&qp->state, memory_order_relaxed);

		if (state == PRM_QP_RESET)
			break;
		qp->consumer += step(qp, state, (uint16_t)(producer - qp->consumer));
	}
	shca_batch_flush(qp);
	/* WQEs of a later doorbell may have been posted after these completions were seen. */
	if (qp->settled < qp->signalled)
		qp->settled = qp->signalled;
	shca_qp_release(qp);
}

void
softhca_doorbell(struct softhca *hca, uint32_t uar_page, uint64_t value)
{
	struct shca_qp *qp;

	if (hca->has_thread)
		return;
	qp = shca_find(hca, SHCA_QP, PRM_GET(prm_ctrl, &value, qpn));
	/* A card drops a doorbell on another page without a word, too. */
	if (qp != NULL && qp->context.uar_page == uar_page)
		shca_qp_serve(qp);
}
