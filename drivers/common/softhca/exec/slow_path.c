/* SPDX-License-Identifier: BSD-3-Clause */

/* The slow way to execute a WQE: with its signature byte, injected faults and the guard. */

#include "roce/roce.h"

struct attempt {
	struct shca_qp *qp;
	const struct prm_ctrl *ctrl;
	enum shca_outcome outcome;
};

static bool
has_good_signature(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const uint32_t slot = qp->consumer & (qp->ring_wqebbs - 1);

	if (prm_parity(qp->wqe, (size_t)ctrl->ds_count * PRM_DS_SIZE) == PRM_WQE_PARITY)
		return true;
	if (slot + prm_wqebbs(ctrl->ds_count) <= qp->ring_wqebbs)
		return SHCA_REFUSE(qp, "its signature byte, 0x%02x, is wrong", ctrl->signature);
	shca_trace(
		qp->hca, NULL,
		"QP 0x%x, WQE %u: the wrong signature byte passes, as libmlx5 gets it wrong on a WQE that wraps the ring",
		qp->object.number, qp->consumer);
	return true;
}

static bool
is_transfer(unsigned int opcode)
{
	return opcode != PRM_OPCODE_NOP && opcode != PRM_OPCODE_UMR &&
	       opcode != PRM_OPCODE_SET_PSV && opcode != PRM_OPCODE_GET_PSV;
}

/* Only a message that is to suffer no fault may be executed while others are on the wire. */
static bool
must_run_alone(const struct shca_qp *qp, unsigned int opcode)
{
	return !is_transfer(opcode) || opcode == PRM_OPCODE_MMO ||
	       atomic_load_explicit(&qp->hca->armed_faults, memory_order_relaxed) != 0;
}

static enum shca_outcome
execute_amid_faults(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	struct softhca *hca = qp->hca;
	bool strikes[PRM_FAULT_COUNT] = { [PRM_FAULT_WQE] =
						  shca_fault_strikes(hca, PRM_FAULT_WQE) };
	enum shca_outcome outcome = SHCA_FAILED;

	if (is_transfer(ctrl->opcode))
		for (enum prm_fault fault = PRM_FAULT_BEFORE_WRITES; fault <= PRM_FAULT_DEATH;
		     fault++)
			strikes[fault] = shca_fault_strikes(hca, fault);

	if (strikes[PRM_FAULT_DEATH])
		atomic_store(&hca->dead, true);
	if (atomic_load(&hca->dead)) {
		qp->stalled = true;
		return SHCA_UNFINISHED;
	}
	if (!strikes[PRM_FAULT_WQE] && !strikes[PRM_FAULT_BEFORE_WRITES]) {
		qp->cut_short = strikes[PRM_FAULT_MIDWAY];
		outcome = shca_execute(qp, ctrl);
		qp->cut_short = false;
	}
	if (outcome == SHCA_SENT) {
		/* The faults that come after a WQE's start can only break its connection. */
		if (strikes[PRM_FAULT_MIDWAY] || strikes[PRM_FAULT_AFTER_WRITES] ||
		    strikes[PRM_FAULT_FLUSH])
			shca_qp_break(qp);
		qp->stalled = strikes[PRM_FAULT_STALL];
		return outcome;
	}
	if (strikes[PRM_FAULT_WQE] || strikes[PRM_FAULT_BEFORE_WRITES] ||
	    strikes[PRM_FAULT_MIDWAY] || strikes[PRM_FAULT_AFTER_WRITES]) {
		shca_note_failure(qp, "an injected fault");
		outcome = SHCA_FAILED;
	}
	if (strikes[PRM_FAULT_FLUSH])
		shca_qp_break(qp);
	qp->stalled = strikes[PRM_FAULT_STALL];
	return strikes[PRM_FAULT_FLUSH] || strikes[PRM_FAULT_STALL] ? SHCA_UNFINISHED : outcome;
}

static void
run(void *argument)
{
	struct attempt *attempt = argument;
	struct shca_qp *qp = attempt->qp;

	attempt->outcome = atomic_load_explicit(&qp->hca->armed_faults, memory_order_relaxed) ?
				   execute_amid_faults(qp, attempt->ctrl) :
				   shca_execute(qp, attempt->ctrl);
	if (qp->is_careful)
		shca_batch_flush(qp);
}

enum shca_outcome
shca_execute_carefully(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	struct attempt attempt = { qp, ctrl, SHCA_FAILED };

	if (must_run_alone(qp, ctrl->opcode) && shca_sender_holds_back(qp->connection))
		return SHCA_UNFINISHED;
	if (qp->context.wqe_signature && !has_good_signature(qp, ctrl))
		return SHCA_FAILED;
	if (!qp->hca->config.guard_memory) {
		run(&attempt);
	} else if (!shca_guarded(run, &attempt)) {
		shca_batch_drop(qp);
		shca_note_bad_access(qp);
		attempt.outcome = SHCA_FAILED;
	}
	if (attempt.outcome != SHCA_UNFINISHED)
		qp->retry = (struct shca_retry){ 0 };
	return attempt.outcome;
}
