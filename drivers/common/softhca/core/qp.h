/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Queue pairs, and the executor that serves them.
 *
 * A function that takes a QP and returns bool fails by returning false with the reason in
 * qp->failure, which becomes the WQE's error CQE.
 */

#ifndef SHCA_CORE_QP_H
#define SHCA_CORE_QP_H

#include "core/counters.h"
#include "core/mkey.h"
#include "core/rq.h"
#include "core/workspace.h"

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

enum shca_wqe_status {
	SHCA_FAILED,
	SHCA_DONE,
	SHCA_UNFINISHED, /* it stays at the head of the queue, whatever it has written */
	SHCA_SENT, /* its QP's connection has taken it, and will complete it */
};

/* A send queue, and how far the executor has got in it. */
struct shca_sq {
	const uint8_t *ring; /* NULL if the QP has none */
	uint32_t ring_wqebbs;
	uint16_t consumer;
	struct shca_retry retry;
	bool stalled;
	bool cut_short; /* an injected fault: the transfer is to write only half */
	/* WQEs are numbered from 1. Those up to settled are behind a fence or a completion. */
	uint64_t serial;
	uint64_t fenced_upto;
	uint64_t signalled;
	uint32_t byte_count; /* of the current WQE, for its CQE */
	/* The current WQE, copied so that the driver cannot change it once it is checked. */
	_Alignas(SHCA_CACHE_LINE) uint8_t wqe[PRM_MAX_WQEBBS * PRM_WQEBB_SIZE];
	uint8_t next_nop[prm_ctrl_size];
	bool has_next_nop;
};

struct shca_qp {
	struct shca_object object;
	struct softhca *hca;
	LIST_ENTRY(shca_qp) link;
	struct shca_watch watch;
	const _Atomic uint32_t *record;
	struct shca_cq *send_cq;
	struct shca_cq *recv_cq;
	struct shca_rq *rq; /* its own, an RMP, or NULL */
	struct shca_rq own_rq;
	struct shca_counters *counters; /* or NULL */
	void *connection; /* the transport's; NULL unless its peer is another adapter's */
	bool has_mmo;
	struct prm_qpc context; /* but for the state */
	atomic_uint state; /* enum prm_qp_state */
	bool awaits_first_message;

	/* What shca_qp_derive() makes of the context. */
	uint32_t remote_rights; /* access bits of enum prm_umr_mask */
	uint32_t max_message;
	bool peer_is_local;
	bool is_loopback_only;
	bool needs_slow_path; /* each WQE gets more checks, and finishes before the next starts */
	bool loops_back; /* it is not careful, and is its own peer */

	/* Odd while an executor or a command has claimed the QP, which guards all that follows. */
	atomic_uint epoch;
	atomic_bool is_rung; /* it is on the adapter's stack of that name */
	struct shca_qp *next_rung;
	struct shca_sq sq;
	struct shca_workspace ws;
	struct shca_failure failure;
};

/* Acquire pairs with the driver's barrier between writing WQEs and writing the record. */
static inline uint16_t
shca_qp_producer(const struct shca_qp *qp)
{
	if (qp->sq.ring == NULL)
		return 0;
	return be32toh(atomic_load_explicit(&qp->record[PRM_QP_RECORD_SEND], memory_order_acquire));
}

static inline const uint8_t *
shca_wqe_segment(const struct shca_qp *qp, unsigned int ds)
{
	return qp->sq.wqe + (size_t)ds * PRM_DS_SIZE;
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
	return change->qpn == qp->object.number && change->serial > qp->sq.fenced_upto;
}

/* Gives a refusal another syndrome than "local QP operation error". */
static inline bool
shca_set_syndrome(struct shca_qp *qp, enum prm_syndrome syndrome)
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
shca_qp_may_be_loopback_only(const struct shca_qp *qp)
{
	return qp->context.service == PRM_SERVICE_RC && qp->context.rq_type == PRM_RQ_NONE;
}

static inline void
shca_count(struct shca_qp *qp, enum shca_counter counter, uint32_t amount)
{
	if (UNLIKELY(qp->counters != NULL))
		qp->counters->values[counter] += amount;
}

/* Only a command that concerns this very QP can make a doorbell wait here. */
static inline void
shca_qp_lock(struct shca_qp *qp)
{
	while (atomic_fetch_or(&qp->epoch, 1) % 2 == 1)
		sched_yield();
}

static inline void
shca_qp_unlock(struct shca_qp *qp)
{
	const unsigned int epoch = atomic_load_explicit(&qp->epoch, memory_order_relaxed);

	atomic_store_explicit(&qp->epoch, epoch + 1, memory_order_release);
}

void shca_note_failure(struct shca_qp *qp, const char *format, ...) COLD_PRINTF(2);
#define SHCA_REFUSE(qp, ...) (shca_note_failure(qp, __VA_ARGS__), false)
void shca_note_bad_access(struct shca_qp *qp);
/* These change the state, and raise its event. */
void shca_qp_to_error(struct shca_qp *qp);
void shca_qp_drain(struct shca_qp *qp);
void shca_qp_lose_cq(struct shca_qp *qp);
/* Only in the error state. Returns whether there were any. */
bool shca_qp_flush_receives(struct shca_qp *qp);
uint64_t shca_qp_timestamp(const struct shca_qp *qp);

static inline void
shca_qp_post(struct shca_qp *qp, struct shca_cq *cq, uint8_t *cqe)
{
	if (UNLIKELY(!shca_cq_post(cq, cqe)))
		shca_qp_lose_cq(qp);
}

#endif
