/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The send queue's executor. shca_qp_serve() loops over the posted WQEs. For each, process_wqe()
 * copies it out of the ring, checks its control segment, calls execute_wqe(), which is the opcode
 * switch, and completes it. WQEs that repeat a remembered group skip the
 * decoding: see exec/group.h. After an error the QP's remaining WQEs are flushed.
 *
 * Errors in exec/. A handler checks everything before it acts. It fails by returning false with the
 * reason in qp->failure; this file logs that, writes the error CQE and changes the QP's state. A
 * message may also have to wait for its peer, so its handler returns a status.
 */

#include "exec/sq.h"
#include "core/clock.h"
#include "core/sigsegv.h"
#include "core/trace.h"
#include "exec/group.h"
#include "exec/mmo.h"
#include "exec/psv.h"
#include "exec/requester.h"
#include "exec/slow_path.h"
#include "exec/umr.h"
#include "mem/batch.h"
#include "prm/prm_names.h"
#include "rdma/outbox.h"

/*
 * The opcode switch. Sends, RDMAs and atomics share a handler, which refuses what is unknown. The
 * WQEs of a PMD's group get inlined copies of theirs. Other handlers get a copy of ctrl, so that it
 * need not exist in memory.
 */
static SPECIALIZED enum shca_wqe_status
execute_wqe(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	struct prm_ctrl copy;

	switch (ctrl->opcode) {
	case PRM_OPCODE_UMR:
		return shca_execute_umr(qp, ctrl) ? SHCA_DONE : SHCA_FAILED;
	case PRM_OPCODE_SET_PSV:
		return shca_execute_set_psv(qp, ctrl) ? SHCA_DONE : SHCA_FAILED;
	case PRM_OPCODE_RDMA_WRITE:
		copy = *ctrl;
		copy.opcode = PRM_OPCODE_RDMA_WRITE;
		return shca_execute_message(qp, &copy);
	case PRM_OPCODE_RDMA_READ:
		copy = *ctrl;
		copy.opcode = PRM_OPCODE_RDMA_READ;
		return shca_execute_message(qp, &copy);
	case PRM_OPCODE_MMO:
		return shca_execute_mmo(qp, (struct prm_ctrl[]){ *ctrl }) ? SHCA_DONE : SHCA_FAILED;
	case PRM_OPCODE_GET_PSV:
		return shca_execute_get_psv(qp, *ctrl) ? SHCA_DONE : SHCA_FAILED;
	case PRM_OPCODE_NOP:
		return SHCA_DONE;
	default:
		return shca_execute_any_message(qp, *ctrl);
	}
}

/* The same as a call, for the slow path and injected faults. */
static __attribute__((noinline)) enum shca_wqe_status
call_handler(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	return execute_wqe(qp, ctrl);
}

/* Copies the next WQE out of the ring. Returns its WQEBBs, or 0 if they were not all posted. */
static SPECIALIZED unsigned int
fetch_wqe(struct shca_qp *qp, unsigned int posted)
{
	const uint32_t size = qp->sq.ring_wqebbs, slot = qp->sq.consumer & (size - 1);
	const uint8_t *const ring = qp->sq.ring, *const wqe = ring + (size_t)slot * PRM_WQEBB_SIZE;
	unsigned int wqebbs, before_end;

	shca_copy_wqebbs(qp->sq.wqe, wqe, 1);
	if (UNLIKELY(qp->sq.has_next_nop)) {
		memcpy(qp->sq.wqe, qp->sq.next_nop, sizeof(qp->sq.next_nop));
		qp->sq.has_next_nop = false;
	}
	wqebbs = prm_wqebbs(PRM_GET(prm_ctrl, qp->sq.wqe, ds_count));
	if (UNLIKELY(wqebbs > posted || posted > size))
		return 0;
	if (wqebbs <= 1)
		return wqebbs;
	before_end = MIN(wqebbs, size - slot);
	shca_copy_wqebbs(qp->sq.wqe + PRM_WQEBB_SIZE, wqe + PRM_WQEBB_SIZE, before_end - 1);
	if (UNLIKELY(before_end < wqebbs))
		shca_copy_wqebbs(qp->sq.wqe + (size_t)before_end * PRM_WQEBB_SIZE, ring,
				 wqebbs - before_end);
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

static SPECIALIZED bool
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
static SPECIALIZED void
begin_wqe(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	if (ctrl->fence != PRM_FENCE_NONE && ctrl->fence != PRM_FENCE_READS)
		qp->sq.fenced_upto = qp->sq.serial;
	qp->sq.serial++;
	qp->sq.byte_count = 0;
}

static COLD void
fail_wqe(struct shca_qp *qp, unsigned int opcode)
{
	if (!qp->failure.is_result)
		shca_log(qp->hca, "QP 0x%x, WQE %u (%s): %s", qp->object.number, qp->sq.consumer,
			 prm_opcode_name(opcode), qp->failure.reason);
	/* InfiniBand has UC and UD enter SQ_ERROR, in which they go on receiving. */
	if (!shca_qp_is_reliable(qp) && atomic_load(&qp->state) == PRM_QP_RTS)
		atomic_store(&qp->state, PRM_QP_SQ_ERROR);
	else
		shca_qp_to_error(qp);
	shca_complete_in_error(qp, opcode);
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
		    call_handler(qp, &ctrl) != SHCA_DONE)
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

/* For a WQE that is not done. Returns the WQEBBs that were consumed, or 0 if it must wait. */
static __attribute__((noinline)) unsigned int
leave_wqe(struct shca_qp *qp, enum shca_wqe_status status, unsigned int state, unsigned int wqebbs,
	  unsigned int posted)
{
	const unsigned int opcode = PRM_GET(prm_ctrl, qp->sq.wqe, opcode);

	if (status == SHCA_SENT)
		return wqebbs;
	if (status == SHCA_UNFINISHED || shca_outbox_holds_back(qp->outbox))
		return 0;
	if (wqebbs != 0 && qp->is_loopback_only && state == PRM_QP_RTS &&
	    shca_fault_fires(qp->hca, PRM_FAULT_LATE_ERROR))
		report_late((struct late_error){ qp, opcode, wqebbs, posted });
	fail_wqe(qp, opcode);
	return wqebbs != 0 ? wqebbs : posted;
}

static SPECIALIZED void
complete_if_asked(struct shca_qp *qp, unsigned int wqebbs, unsigned int posted)
{
	if (UNLIKELY(PRM_GET(prm_ctrl, qp->sq.wqe, cqe_mode) >= PRM_CQE_ALWAYS)) {
		if (posted > wqebbs)
			fetch_next_nop(qp, wqebbs);
		qp->sq.signalled = qp->sq.serial;
		shca_complete(qp, PRM_GET(prm_ctrl, qp->sq.wqe, opcode));
	}
}

/* Returns the WQEBBs that were consumed, or 0 if the WQE must wait. */
static SPECIALIZED unsigned int
process_wqe(struct shca_qp *qp, unsigned int state, unsigned int posted, bool is_slow)
{
	const unsigned int wqebbs = fetch_wqe(qp, posted);
	const struct prm_ctrl ctrl = prm_ctrl_load(qp->sq.wqe);
	enum shca_wqe_status status = SHCA_FAILED;

	if (state == PRM_QP_ERROR || state == PRM_QP_SQ_ERROR) {
		qp->failure = (struct shca_failure){ .syndrome = PRM_SYNDROME_FLUSHED };
		if (ctrl.cqe_mode != PRM_CQE_ON_FIRST_ERROR)
			shca_complete_in_error(qp, ctrl.opcode);
		return wqebbs != 0 ? wqebbs : posted;
	}
	begin_wqe(qp, &ctrl);
	if (is_slow && qp->needs_slow_path && qp->sq.retry.at == 0)
		trace_wqe(qp, wqebbs != 0 ? ctrl.ds_count * PRM_DS_SIZE : PRM_WQEBB_SIZE);
	if (LIKELY(check_ctrl(qp, &ctrl, state, wqebbs, posted)))
		status = is_slow ? shca_execute_slowly(qp, &ctrl, call_handler) :
				   execute_wqe(qp, &ctrl);
	if (UNLIKELY(status != SHCA_DONE))
		return leave_wqe(qp, status, state, wqebbs, posted);
	if (!is_slow && UNLIKELY(qp->ws.groups->is_recording))
		shca_group_record(qp, wqebbs);
	complete_if_asked(qp, wqebbs, posted);
	return wqebbs;
}

static SPECIALIZED bool
is_ready(const struct shca_qp *qp, uint16_t producer)
{
	return qp->sq.consumer != producer &&
	       atomic_load_explicit(&qp->state, memory_order_relaxed) == PRM_QP_RTS;
}

/* Executes groups for as long as the QP remembers their like. */
static SPECIALIZED void
repeat_groups(struct shca_qp *qp, uint16_t producer)
{
	struct shca_groups *groups = qp->ws.groups;
	const uint32_t size = qp->sq.ring_wqebbs;

	groups->is_recording = false;
	if ((uint16_t)(producer - qp->sq.consumer) > size)
		return;
	while (is_ready(qp, producer) && !qp->sq.has_next_nop) {
		const uint32_t slot = qp->sq.consumer & (size - 1);
		const uint32_t room = MIN((uint16_t)(producer - qp->sq.consumer), size - slot);
		const uint8_t *wqes = qp->sq.ring + (size_t)slot * PRM_WQEBB_SIZE;
		const struct shca_group *group;

		if (UNLIKELY(room < SHCA_GROUP_MIN_WQEBBS ||
			     PRM_GET(prm_ctrl, wqes, opcode) != PRM_OPCODE_UMR))
			return;
		group = shca_group_entry(groups, wqes);
		SHCA_KEEP_ADDRESS(group);
		if (UNLIKELY(group->wqebbs == 0 || group->wqebbs > room ||
			     !shca_group_matches(group, wqes, qp->sq.consumer))) {
			groups->is_recording = groups->rest == 0;
			groups->rest -= groups->rest != 0;
			groups->recorded = 0;
			return;
		}
		if (UNLIKELY(!shca_group_repeat(qp, group, wqes)))
			return;
		groups->repeats++;
		complete_if_asked(qp, 1, (uint16_t)(producer - qp->sq.consumer));
		qp->sq.consumer++;
	}
}

static SPECIALIZED bool
is_umr_next(const struct shca_qp *qp)
{
	const size_t slot = qp->sq.consumer & (qp->sq.ring_wqebbs - 1);

	return PRM_GET(prm_ctrl, qp->sq.ring + slot * PRM_WQEBB_SIZE, opcode) == PRM_OPCODE_UMR;
}

/* Executes one WQE, and those after it up to a UMR. False if one has to wait. */
static SPECIALIZED bool
process_until_umr(struct shca_qp *qp, uint16_t producer)
{
	do {
		const unsigned int wqebbs =
			process_wqe(qp, PRM_QP_RTS, (uint16_t)(producer - qp->sq.consumer), false);

		if (UNLIKELY(wqebbs == 0))
			return false;
		qp->sq.consumer += wqebbs;
	} while (is_ready(qp, producer) && !is_umr_next(qp));
	return true;
}

/* Every x86 CPU with vector kernels has these. They halve the copies, and swap bytes for free. */
#if defined(__x86_64__) && !defined(MLX5SIG_SMALL_CODE)
#define WIDE __attribute__((target("avx2,bmi,bmi2,movbe"), hot, flatten))
#else
#define WIDE
#endif

static WIDE void
repeat_groups_wide(struct shca_qp *qp, uint16_t producer)
{
	repeat_groups(qp, producer);
}

static WIDE bool
process_until_umr_wide(struct shca_qp *qp, uint16_t producer)
{
	return process_until_umr(qp, producer);
}

/* The usual case: the QP is its own peer and in RTS, and nothing needs the slow path. */
static void
process_while_ready(struct shca_qp *qp, uint16_t producer)
{
	const bool is_wide = qp->hca->path != SHCA_PATH_PORTABLE;

	do {
		if (is_wide)
			repeat_groups_wide(qp, producer);
		else
			repeat_groups(qp, producer);
	} while (is_ready(qp, producer) && (is_wide ? process_until_umr_wide(qp, producer) :
						      process_until_umr(qp, producer)));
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

	qp->sq.has_next_nop = false;
	if (qp->is_own_peer && !qp->needs_slow_path && !qp->sq.stalled &&
	    atomic_load_explicit(&qp->hca->armed_faults, memory_order_relaxed) == 0)
		process_while_ready(qp, producer);
	while (qp->sq.consumer != producer) {
		const unsigned int state = atomic_load_explicit(&qp->state, memory_order_relaxed);
		unsigned int wqebbs;

		if (UNLIKELY(is_stopped(qp, state)))
			break;
		wqebbs = process_wqe(qp, state, (uint16_t)(producer - qp->sq.consumer), true);
		if (UNLIKELY(wqebbs == 0) && atomic_load(&qp->state) != PRM_QP_ERROR)
			break;
		qp->sq.consumer += wqebbs;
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

	shca_note_bad_access(qp);
	if (qp->ws.batch.is_running) {
		/* The memory has changed since it was probed. Nobody knows which jobs are whole. */
		shca_batch_drop(qp);
		shca_set_syndrome(qp, PRM_SYNDROME_FLUSHED);
	}
	fail_wqe(qp, PRM_GET(prm_ctrl, qp->sq.wqe, opcode));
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
