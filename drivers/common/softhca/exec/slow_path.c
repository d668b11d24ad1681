/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Wraps a WQE's handler in the check of its signature byte, injected faults, a catch for
 * unmapped memory, and the wait for messages that the transport still holds.
 */

#include "exec/slow_path.h"

#include "core/sigsegv.h"
#include "core/trace.h"
#include "exec/faults.h"
#include "mem/batch.h"
#include "mem/use.h"
#include "rdma/outbox.h"

struct attempt {
	struct shca_qp *qp;
	const struct prm_ctrl *ctrl;
	shca_handler_t *execute;
	enum shca_wqe_status status;
};

static bool
has_good_signature(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const uint32_t slot = qp->sq.consumer & (qp->sq.ring_wqebbs - 1);

	if (prm_parity(qp->sq.wqe, (size_t)ctrl->ds_count * PRM_DS_SIZE) == PRM_WQE_PARITY)
		return true;
	if (slot + prm_wqebbs(ctrl->ds_count) <= qp->sq.ring_wqebbs)
		return SHCA_REFUSE(qp, "its signature byte, 0x%02x, is wrong", ctrl->signature);
	shca_trace(
		qp->hca, NULL,
		"QP 0x%x, WQE %u: the wrong signature byte passes, as libmlx5 gets it wrong on a WQE that wraps the ring",
		qp->object.number, qp->sq.consumer);
	return true;
}

/* Of the mkey or PSV that the current WQE changes. NULL if there is none. */
static const struct shca_use *
use_of_target(const struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	if (ctrl->opcode == PRM_OPCODE_UMR) {
		const struct shca_mkey *mkey =
			shca_find(qp->hca, SHCA_MKEY, ctrl->operand >> PRM_KEY_TAG_BITS);

		return mkey != NULL ? &mkey->use : NULL;
	}
	if (ctrl->opcode == PRM_OPCODE_SET_PSV) {
		const struct shca_psv *psv = shca_find(
			qp->hca, SHCA_PSV, PRM_GET(prm_set_psv, shca_wqe_segment(qp, 1), psv));

		return psv != NULL ? &psv->use : NULL;
	}
	return NULL;
}

/*
 * Whether the WQE must wait for messages that the transport holds. Another message need not. Nor
 * need a UMR, SET_PSV or NOP, unless its CQE would pass theirs, or one of them may stop the queue.
 */
static bool
is_held_back(const struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	if (qp->connection == NULL)
		return false;
	if (ctrl->opcode == PRM_OPCODE_MMO || ctrl->opcode == PRM_OPCODE_GET_PSV)
		return shca_outbox_holds_back(qp->outbox);
	if (shca_is_transfer(ctrl->opcode))
		return false;
	if (ctrl->cqe_mode >= PRM_CQE_ALWAYS || qp->context.drain_sigerr)
		return shca_outbox_holds_back(qp->outbox);
	return shca_outbox_holds_back_for(qp->outbox, ctrl,
					  shca_last_use(qp, use_of_target(qp, ctrl)));
}

static void
execute_attempt(void *argument)
{
	struct attempt *attempt = argument;
	struct shca_qp *qp = attempt->qp;

	attempt->status = atomic_load_explicit(&qp->hca->armed_faults, memory_order_relaxed) ?
				  shca_execute_amid_faults(qp, attempt->ctrl, attempt->execute) :
				  attempt->execute(qp, attempt->ctrl);
	if (qp->needs_slow_path)
		shca_batch_flush(qp);
}

enum shca_wqe_status
shca_execute_slowly(struct shca_qp *qp, const struct prm_ctrl *ctrl, shca_handler_t *execute)
{
	struct attempt attempt = { qp, ctrl, execute, SHCA_FAILED };

	if (is_held_back(qp, ctrl))
		return SHCA_UNFINISHED;
	if (qp->context.wqe_signature && !has_good_signature(qp, ctrl))
		return SHCA_FAILED;
	if (!qp->hca->config.guard_memory) {
		execute_attempt(&attempt);
	} else if (!shca_catch_bad_access(execute_attempt, &attempt)) {
		shca_batch_drop(qp);
		shca_note_bad_access(qp);
		attempt.status = SHCA_FAILED;
	}
	if (attempt.status != SHCA_UNFINISHED)
		qp->sq.retry = (struct shca_retry){ 0 };
	return attempt.status;
}
