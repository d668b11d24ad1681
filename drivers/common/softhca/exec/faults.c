/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Counts each WQE once as a chance for the injected faults, and stages those that fire. They strike
 * only when the QP's earlier WQEs are complete, so a run with the same WQEs has the same outcome.
 */

#include "exec/faults.h"

#include <stdio.h>

#include "exec/requester.h"
#include "rdma/outbox.h"

#define FAULT(name) (1u << PRM_FAULT_##name)
/* The byte of a BSF's check mask that is the first of any guard. */
#define CHECKS_GUARD 0x80

static_assert(PRM_FAULT_COUNT <= 16, "struct shca_retry has a bit for each fault");

static bool
checks_what_it_gets(struct shca_qp *qp, uint32_t key)
{
	const struct shca_mkey *mkey = shca_find(qp->hca, SHCA_MKEY, key >> PRM_KEY_TAG_BITS);
	const struct shca_format *format =
		mkey != NULL && shca_mkey_transforms(mkey) ? shca_bsf_format(qp, mkey, true) : NULL;

	return format != NULL && format->job.src.sig.kind != SHCA_SIG_NONE &&
	       (format->job.check_mask & CHECKS_GUARD) != 0;
}

/*
 * Short messages are a protocol's commands, and are spared. A loopback-only QP is an engine with no
 * wire and no receiver, so there only a signature could notice the flip.
 */
static bool
carries_a_block(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	struct shca_wr wr;

	if (shca_wr_kinds[ctrl->opcode].services == 0 || !shca_wr_parse(qp, ctrl, &wr) ||
	    wr.request.length <= SHCA_CORRUPTED_BYTE)
		return false;
	if (!qp->is_loopback_only)
		return true;
	return wr.request.action != SHCA_SEND &&
	       checks_what_it_gets(qp, wr.request.action == SHCA_READ ? wr.local.sges[0].key :
									wr.request.rkey);
}

/* Returns a bit for each fault that fires. */
static unsigned int
count_chances(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	unsigned int chances = FAULT(WQE) | FAULT(PORT_DOWN) | FAULT(REMOVAL), fired = 0;

	/* QP 1 is the kernel's, and how much the connection manager sends depends on timing. */
	if (qp->object.number == PRM_GSI_QPN)
		return 0;
	if (shca_is_transfer(ctrl->opcode))
		chances |= FAULT(BEFORE_WRITES) | FAULT(MIDWAY) | FAULT(AFTER_WRITES) |
			   FAULT(FLUSH) | FAULT(STALL) | FAULT(DEATH);
	if (atomic_load(&qp->hca->faults[PRM_FAULT_CORRUPTION].countdown) != 0 &&
	    carries_a_block(qp, ctrl))
		chances |= FAULT(CORRUPTION);
	for (enum prm_fault fault = 0; fault < PRM_FAULT_COUNT; fault++)
		if ((chances >> fault & 1) != 0 && shca_fault_fires(qp->hca, fault))
			fired |= 1u << fault;
	return fired;
}

static void
announce(const struct shca_qp *qp, const struct prm_ctrl *ctrl, unsigned int fired)
{
	char where[80];

	snprintf(where, sizeof(where), "at QP 0x%x, WQE %u (%s)", qp->object.number,
		 qp->sq.consumer, prm_opcode_name(ctrl->opcode));
	for (enum prm_fault fault = 0; fault < PRM_FAULT_COUNT; fault++)
		if ((fired >> fault & 1) != 0)
			shca_fault_announce(qp->hca, fault, where);
}

/* The flip is on the way to a peer, so a QP that is its own peer has to take that way too. */
static enum shca_wqe_status
execute_corrupted(struct shca_qp *qp, const struct prm_ctrl *ctrl, shca_handler_t *execute)
{
	enum shca_wqe_status status;

	qp->sq.corrupted = qp->sq.serial;
	status = qp->is_own_peer ? shca_execute_routed(qp, *ctrl) : execute(qp, ctrl);
	if (status == SHCA_UNFINISHED)
		qp->sq.retry.faults = FAULT(CORRUPTION);
	return status;
}

static enum shca_wqe_status
execute_struck(struct shca_qp *qp, const struct prm_ctrl *ctrl, shca_handler_t *execute,
	       unsigned int fired)
{
	const unsigned int at_start = FAULT(WQE) | FAULT(BEFORE_WRITES);
	const unsigned int later = FAULT(MIDWAY) | FAULT(AFTER_WRITES);
	enum shca_wqe_status status = SHCA_FAILED;

	if ((fired & at_start) == 0) {
		qp->sq.cut_short = (fired & FAULT(MIDWAY)) != 0;
		status = (fired & FAULT(CORRUPTION)) != 0 ? execute_corrupted(qp, ctrl, execute) :
							    execute(qp, ctrl);
		qp->sq.cut_short = false;
	}
	qp->sq.stalled = (fired & FAULT(STALL)) != 0;
	if (status == SHCA_SENT) {
		/* The faults that come after a WQE's start can only break its connection. */
		if ((fired & (later | FAULT(FLUSH))) != 0)
			shca_qp_to_error(qp);
		return status;
	}
	if ((fired & (at_start | later)) != 0) {
		shca_note_failure(qp, "an injected fault");
		status = SHCA_FAILED;
	}
	if ((fired & FAULT(FLUSH)) != 0)
		shca_qp_to_error(qp);
	return (fired & (FAULT(FLUSH) | FAULT(STALL))) != 0 ? SHCA_UNFINISHED : status;
}

enum shca_wqe_status
shca_execute_amid_faults(struct shca_qp *qp, const struct prm_ctrl *ctrl, shca_handler_t *execute)
{
	struct shca_retry *retry = &qp->sq.retry;
	struct softhca *hca = qp->hca;
	unsigned int fired;

	shca_faults_check_clock(hca);
	if (!retry->is_counted && !atomic_load(&hca->is_removed))
		retry->faults = count_chances(qp, ctrl);
	retry->is_counted = true;
	fired = retry->faults;
	if (fired != 0 && shca_outbox_holds_back(qp->outbox))
		return SHCA_UNFINISHED;
	retry->faults = 0;
	if (fired != 0 && !retry->is_announced) {
		retry->is_announced = true;
		announce(qp, ctrl, fired);
	}
	if ((fired & FAULT(PORT_DOWN)) != 0)
		shca_fault_strike_adapter(hca, PRM_FAULT_PORT_DOWN);
	if ((fired & FAULT(REMOVAL)) != 0)
		shca_fault_strike_adapter(hca, PRM_FAULT_REMOVAL);
	if ((fired & FAULT(DEATH)) != 0)
		atomic_store(&hca->dead, true);

	if (atomic_load(&hca->is_removed)) {
		shca_qp_to_error(qp);
		return SHCA_UNFINISHED;
	}
	if (atomic_load(&hca->dead)) {
		qp->sq.stalled = true;
		return SHCA_UNFINISHED;
	}
	return execute_struck(qp, ctrl, execute, fired);
}
