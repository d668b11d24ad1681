/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Queue pairs, and the executor that serves them.
 *
 * A function that takes a QP and returns bool fails by returning false with the reason in
 * qp->failure, which becomes the WQE's error CQE.
 */

#ifndef SHCA_CORE_QP_H
#define SHCA_CORE_QP_H

#include "core/iov.h"
#include "core/mkey.h"
#include "core/rq.h"
#include "engines/codec/codecs.h"

/* Where the faults that a job finds are reported. */
struct shca_check {
	struct shca_psv *psv; /* NULL if the job checks nothing */
	struct shca_mkey *mkey;
	struct shca_cq *cq;
	uint64_t first_block; /* within the mkey */
	uint32_t stride; /* of a block and its field */
	uint32_t qpn;
	uint8_t domain; /* enum prm_domain */
};

/* The CQE of a WQE whose jobs have not run yet. */
struct shca_completion {
	uint32_t jobs_before;
	uint32_t byte_count;
	uint16_t wqe_index;
	uint8_t opcode;
};

#define SHCA_BATCH_JOBS 64

/* The work of a doorbell, gathered so that the engines can overlap it. */
struct shca_batch {
	unsigned int job_count;
	unsigned int completion_count;
	bool is_running;
	struct shca_block_job jobs[SHCA_BATCH_JOBS];
	struct shca_check checks[SHCA_BATCH_JOBS];
	struct shca_completion completions[SHCA_BATCH_JOBS];
};

struct shca_failure {
	uint8_t syndrome; /* enum prm_syndrome */
	uint8_t vendor_syndrome;
	uint8_t hardware_syndrome;
	bool is_result; /* an answer about the data, not a fault of the driver: it is not logged */
	char reason[SHCA_REASON_SIZE];
};

/* Of a WQE that waits for its peer. */
struct shca_retry {
	uint64_t at; /* 0 if none does */
	uint8_t timeouts;
	uint8_t rnr_naks;
};

#define SHCA_ACK_TIMEOUT_UNIT_NS UINT64_C(4096)
#define SHCA_RNR_TIMER_UNIT_NS UINT64_C(10000)

/* The codes stand for 1, 2, 3, 4, 6, 8, 12... units, and 0 comes last. */
static inline uint64_t
shca_rnr_delay(unsigned int code)
{
	const unsigned int step = code == 0 ? 32 : code;

	return step == 1 ? SHCA_RNR_TIMER_UNIT_NS :
			   SHCA_RNR_TIMER_UNIT_NS * (2 + step % 2) << (step / 2 - 1);
}

static inline uint32_t
shca_mtu_bytes(unsigned int mtu)
{
	return UINT32_C(128) << mtu;
}

enum shca_outcome {
	SHCA_FAILED,
	SHCA_DONE,
	SHCA_UNFINISHED, /* it stays at the head of the queue, whatever it has written */
	SHCA_SENT, /* its QP's connection has taken it, and will complete it */
};

struct shca_qp {
	struct shca_object object;
	struct softhca *hca;
	LIST_ENTRY(shca_qp) link;
	struct shca_watch watch;
	const uint8_t *ring; /* NULL if it has no send queue */
	const _Atomic uint32_t *record;
	struct shca_cq *send_cq;
	struct shca_cq *recv_cq;
	struct shca_rq *rq; /* its own, an RMP, or NULL */
	struct shca_rq own_rq;
	struct shca_counters *counters; /* or NULL */
	struct shca_connection *connection; /* NULL unless its peer is another adapter's */
	uint32_t ring_wqebbs;
	bool has_mmo;
	struct prm_qpc context; /* but for the state */
	atomic_uint state; /* enum prm_qp_state */
	bool awaits_first_message;

	/* What shca_qp_derive() makes of the context. */
	uint32_t remote_rights; /* access bits of enum prm_umr_mask */
	uint32_t max_message;
	bool peer_is_local;
	bool is_private;
	bool is_careful; /* each WQE gets more checks, and finishes before the next starts */
	bool loops_back; /* it is not careful, and is its own peer */

	/* Odd while an executor or a command has claimed the QP, which guards all that follows. */
	atomic_uint turns;
	atomic_bool is_rung; /* it is on the adapter's stack of that name */
	struct shca_qp *next_rung;
	uint16_t consumer;
	struct shca_retry retry;
	bool stalled;
	bool cut_short; /* an injected fault: the transfer is to write only half */
	/* WQEs are numbered from 1. Those up to settled are behind a fence or a completion. */
	uint64_t serial;
	uint64_t settled;
	uint64_t signalled;
	uint32_t byte_count; /* of the current WQE, for its CQE */

	bool is_equipped;
	struct shca_engines *engines;
	struct shca_codecs *codecs;
	struct shca_spans source;
	struct shca_spans destination;
	struct shca_buffer gathered; /* scattered input, made contiguous */
	struct shca_buffer staged; /* output on its way to a later step */
	struct shca_buffer message; /* wire bytes between two keys that both transform */
	/* The current WQE, copied so that the driver cannot change it once it is checked. */
	_Alignas(SHCA_CACHE_LINE) uint8_t wqe[PRM_MAX_WQEBBS * PRM_WQEBB_SIZE];
	uint8_t next_nop[prm_ctrl_size];
	bool has_next_nop;
	struct shca_batch batch;
	struct shca_failure failure;
};

/* Acquire pairs with the driver's barrier between writing WQEs and writing the record. */
static inline uint16_t
shca_qp_producer(const struct shca_qp *qp)
{
	if (qp->ring == NULL)
		return 0;
	return be32toh(atomic_load_explicit(&qp->record[PRM_QP_RECORD_SEND], memory_order_acquire));
}

static inline const uint8_t *
shca_wqe_segment(const struct shca_qp *qp, unsigned int ds)
{
	return qp->wqe + (size_t)ds * PRM_DS_SIZE;
}

/* There are mostly one or two, and then this beats calling memcpy(). */
static inline void
shca_copy_wqebbs(uint8_t *to, const uint8_t *from, size_t count)
{
	for (size_t at = 0; at < count * PRM_WQEBB_SIZE; at += PRM_WQEBB_SIZE) {
		memcpy(to + at, from + at, PRM_WQEBB_SIZE);
		atomic_signal_fence(memory_order_acq_rel); /* or the compiler makes that call */
	}
}

static inline bool
shca_is_unfenced(const struct shca_qp *qp, const struct shca_change *change)
{
	return change->qpn == qp->object.number && change->serial > qp->settled;
}

/* Gives a refusal another syndrome than "local QP operation error". */
static inline bool
shca_blame(struct shca_qp *qp, enum prm_syndrome syndrome)
{
	qp->failure.syndrome = syndrome;
	return false;
}

static inline bool
shca_qp_is_reliable(const struct shca_qp *qp)
{
	return qp->context.service == PRM_SERVICE_RC || qp->context.service == PRM_SERVICE_XRC;
}

static inline bool
shca_qp_may_be_private(const struct shca_qp *qp)
{
	return qp->context.service == PRM_SERVICE_RC && qp->context.rq_type == PRM_RQ_NONE;
}

static inline void
shca_count(struct shca_qp *qp, enum shca_counter counter, uint32_t amount)
{
	if (SHCA_UNLIKELY(qp->counters != NULL))
		qp->counters->values[counter] += amount;
}

/* Only a command that concerns this very QP can make a doorbell wait here. */
static inline void
shca_qp_claim(struct shca_qp *qp)
{
	while (atomic_fetch_or(&qp->turns, 1) % 2 == 1)
		sched_yield();
}

static inline void
shca_qp_release(struct shca_qp *qp)
{
	const unsigned int turns = atomic_load_explicit(&qp->turns, memory_order_relaxed);

	atomic_store_explicit(&qp->turns, turns + 1, memory_order_release);
}

/* qp.c */
void shca_note_failure(struct shca_qp *qp, const char *format, ...) SHCA_COLD_PRINTF(2);
#define SHCA_REFUSE(qp, ...) (shca_note_failure(qp, __VA_ARGS__), false)
void shca_note_bad_access(struct shca_qp *qp);
/* These change the state, and raise its event. */
void shca_qp_break(struct shca_qp *qp);
void shca_qp_drain(struct shca_qp *qp);
void shca_qp_lose_cq(struct shca_qp *qp);
/* Only in the error state. Returns whether there were any. */
bool shca_qp_flush_receives(struct shca_qp *qp);
uint64_t shca_qp_timestamp(const struct shca_qp *qp);

static inline void
shca_qp_post(struct shca_qp *qp, struct shca_cq *cq, uint8_t *cqe)
{
	if (SHCA_UNLIKELY(!shca_cq_post(cq, cqe)))
		shca_qp_lose_cq(qp);
}

/* cmd_qp_states.c */
void shca_qp_derive(struct shca_qp *qp);

/* workspace.c: only a careful QP can lack its engines and buffers. */
bool shca_workspace_equip(struct shca_qp *qp);
void shca_workspace_free(struct shca_qp *qp);

/* window.c */
/* Takes the current WQE, a UMR that leaves the window with these flags. */
bool shca_window_bind(struct shca_qp *qp, struct shca_mkey *window, const struct prm_umr_ctrl *umr,
		      uint32_t flags);
/* Does nothing to an mkey that is no bound window. */
void shca_window_let_go(const struct softhca *hca, struct shca_mkey *window);

/* guard.c: whether all of the memory is still mapped. */
bool shca_probe(struct shca_qp *qp, struct shca_spans *spans);

/* executor.c */
/* Executes what the doorbell record announces. The caller has the claim, or is the thread. */
void shca_qp_serve(struct shca_qp *qp);
/* The thread's look at a QP. */
bool shca_qp_poll(void *object);

/* scrutiny.c: a WQE of a careful QP, or any while faults are armed. */
enum shca_outcome shca_execute_carefully(struct shca_qp *qp, const struct prm_ctrl *ctrl);

/* completion.c */
/* Runs the queued jobs, and writes the CQEs that waited for them. */
void shca_batch_flush(struct shca_qp *qp);
/* Forgets them all, after a bad access has ended their run. */
void shca_batch_drop(struct shca_qp *qp);
void shca_complete(struct shca_qp *qp, unsigned int opcode);
void shca_complete_in_error(struct shca_qp *qp, unsigned int opcode);
/* The same for an earlier WQE than the current one, while no job is queued. */
void shca_post_completion(struct shca_qp *qp, const struct shca_completion *completion);
void shca_post_error(struct shca_qp *qp, const struct shca_failure *failure, uint16_t wqe_index,
		     unsigned int opcode);
void shca_report_fault(struct shca_qp *qp, const struct shca_check *check,
		       const struct shca_sig_fault *fault, enum prm_sig_type type);

/* The WQEs: umr.c, psv.c, requester.c, loopback.c and mmo.c. */
bool shca_execute_umr(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_set_psv(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_get_psv(struct shca_qp *qp, const struct prm_ctrl *ctrl);
enum shca_outcome shca_execute_message(struct shca_qp *qp, const struct prm_ctrl *ctrl);
enum shca_outcome shca_execute_loopback(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_mmo(struct shca_qp *qp, const struct prm_ctrl *ctrl);

static inline enum shca_outcome
shca_execute(struct shca_qp *qp, const struct prm_ctrl *ctrl)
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

/* Before a WQE changes an mkey or PSV. */
static inline void
shca_note_change(struct shca_qp *qp, struct shca_change *change)
{
	if (SHCA_UNLIKELY(change->awaited))
		shca_batch_flush(qp);
	change->qpn = qp->object.number;
	change->serial = qp->serial;
}

#endif
