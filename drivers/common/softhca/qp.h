/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Queue pairs, completion queues, and the executor that serves them.
 *
 * A function that takes a QP and returns bool fails by returning false with the reason in
 * qp->failure, which becomes the WQE's error CQE.
 */

#ifndef SHCA_QP_H
#define SHCA_QP_H

#include "engines/codecs.h"
#include "mkey.h"
#include "prm_cqe.h"
#include "spans.h"

struct shca_cq {
	struct shca_object object;
	uint8_t *ring;
	const _Atomic uint32_t *record;
	uint32_t entry_size;
	uint32_t log_size;
	bool ignore_overrun;
	atomic_bool overflowed;
	atomic_uint producer; /* QPs on several cores may share the CQ */
};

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

struct shca_qp {
	struct shca_object object;
	struct softhca *hca;
	_Atomic(struct shca_qp *) next;
	const uint8_t *ring;
	const _Atomic uint32_t *record;
	struct shca_cq *send_cq;
	struct shca_cq *recv_cq;
	uint32_t ring_wqebbs;
	bool has_mmo;
	struct prm_qpc context; /* but for the state */
	atomic_uint state; /* enum prm_qp_state */

	/* Odd while an executor or a command has claimed the QP, which guards all that follows. */
	atomic_uint turns;
	atomic_uint served; /* the record's value that was last looked at */
	uint16_t consumer;
	bool stalled;
	bool cut_short; /* an injected fault: the transfer is to write only half */
	/* WQEs are numbered from 1. Those up to settled are behind a fence or a completion. */
	uint64_t serial;
	uint64_t settled;
	uint64_t signalled;
	uint32_t byte_count; /* of the current WQE, for its CQE */

	struct shca_engines *engines;
	struct shca_codecs *codecs;
	struct shca_spans source;
	struct shca_spans destination;
	struct shca_buffer gathered; /* scattered input, made contiguous */
	struct shca_buffer staged; /* output on its way to a later step */
	struct shca_buffer message; /* wire bytes between two keys that both transform */
	/* The current WQE, copied so that the driver cannot change it once it is checked. */
	_Alignas(SHCA_CACHE_LINE) uint8_t wqe[PRM_MAX_WQEBBS * PRM_WQEBB_SIZE];
	struct shca_batch batch;
	struct shca_failure failure;
};

/* Acquire pairs with the driver's barrier between writing WQEs and writing the record. */
static inline uint16_t
shca_qp_producer(const struct shca_qp *qp)
{
	return be32toh(atomic_load_explicit(&qp->record[PRM_QP_RECORD_SEND], memory_order_acquire));
}

static inline const uint8_t *
shca_wqe_segment(const struct shca_qp *qp, unsigned int ds)
{
	return qp->wqe + (size_t)ds * PRM_DS_SIZE;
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

/* executor.c */
void shca_note_failure(struct shca_qp *qp, const char *format, ...) SHCA_COLD_PRINTF(2);
#define SHCA_REFUSE(qp, ...) (shca_note_failure(qp, __VA_ARGS__), false)
void shca_qp_claim(struct shca_qp *qp);
void shca_qp_release(struct shca_qp *qp);
/* Executes what the doorbell record announces. */
void shca_qp_serve(struct shca_qp *qp);

/* completion.c */
/* Runs the queued jobs, and writes the CQEs that waited for them. */
void shca_batch_flush(struct shca_qp *qp);
void shca_complete(struct shca_qp *qp, unsigned int opcode);
void shca_complete_in_error(struct shca_qp *qp, unsigned int opcode);
void shca_report_fault(struct shca_qp *qp, const struct shca_check *check,
		       const struct shca_sig_fault *fault, enum prm_sig_type type);

/* The WQEs: umr.c, psv.c, requester.c and mmo.c. */
bool shca_execute_umr(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_set_psv(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_get_psv(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_rdma(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_mmo(struct shca_qp *qp, const struct prm_ctrl *ctrl);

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
