/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A queue pair: its context, its send queue's progress, and the failure of its current WQE.
 *
 * A function that takes a QP fails by returning false or NULL with the reason in qp->failure, which
 * becomes the WQE's error CQE and a line of the log.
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
	bool is_result; /* the data is at fault, not the driver, so nothing is logged */
	char reason[SHCA_REASON_SIZE];
};

/* The retries of a WQE that waits for its peer. */
struct shca_retry {
	uint64_t at; /* when to try again; 0 if no WQE waits */
	uint8_t timeouts;
	uint8_t rnr_naks;
	bool is_counted; /* as a chance for injected faults, so that a retry is not another */
	bool is_announced;
	uint16_t faults; /* a bit for each enum prm_fault that is yet to strike it */
};

/* InfiniBand's units (volume 1, section 9.7): 4.096 us for Local ACK Timeout, 0.01 ms for RNR. */
#define SHCA_ACK_TIMEOUT_UNIT_NS UINT64_C(4096)
#define SHCA_RNR_TIMER_UNIT_NS UINT64_C(10000)

/* InfiniBand's RNR timer codes 1 to 31 mean 1, 2, 3, 4, 6, 8, 12... units; 0 is the longest. */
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
	SHCA_UNFINISHED, /* it stays at the head of the queue, to be executed again */
	SHCA_SENT, /* its QP's connection has taken it, and will complete it */
};

/* A send queue, and how far the executor has got in it. */
struct shca_sq {
	const uint8_t *ring; /* NULL if the QP has none */
	uint32_t ring_wqebbs;
	uint16_t consumer;
	struct shca_retry retry;
	bool stalled; /* an injected fault: nothing is executed until ERR or RESET */
	bool cut_short; /* an injected fault: the transfer is to write only half */
	/* Serials count WQEs from 1. Those up to fenced_upto precede a fence or a completion. */
	uint64_t serial;
	uint64_t fenced_upto;
	uint64_t signalled; /* the serial of the last WQE that asked for a CQE */
	uint32_t byte_count; /* of the current WQE, for its CQE */
	/* The current WQE, copied so that the driver cannot change it once it is checked. */
	_Alignas(SHCA_CACHE_LINE) uint8_t wqe[PRM_MAX_WQEBBS * PRM_WQEBB_SIZE];
	uint8_t next_nop[prm_ctrl_size]; /* see fetch_next_nop() in exec/sq.c */
	bool has_next_nop;
	uint64_t
		corrupted; /* an injected fault: the serial of the message whose data gets a flip */
	uint64_t untracked_upto; /* the last message whose keys nest too deep for mem/use.c */
};

struct shca_outbox;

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
	struct shca_outbox *outbox; /* the connection's */
	bool has_mmo;
	struct prm_qpc context; /* its state field is unused */
	atomic_uint state; /* enum prm_qp_state */
	bool awaits_first_message;
	bool is_stopped_on_purpose; /* a command, and no failure, brings it to the error state */

	/* Computed from the context by shca_qp_derive(). */
	uint32_t remote_rights; /* access bits of enum prm_umr_mask */
	uint32_t max_message;
	bool peer_is_local;
	bool is_loopback_only; /* so it runs without the adapter's lock: see core/hca.h */
	bool needs_slow_path; /* each WQE gets more checks, and finishes before the next starts */
	bool is_own_peer; /* so its messages need no search for a responder */

	/* The QP's lock, which guards all that follows: odd while it is held. */
	atomic_uint epoch;
	atomic_bool is_rung; /* it is on the stack hca->rung */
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

/* Keeps an array element's address in a register. gcc would compute it again for each member. */
#define SHCA_KEEP_ADDRESS(pointer) __asm__("" : "+r"(pointer))

/* Half a WQEBB: one register with AVX2, and two without. */
typedef uint64_t shca_chunk __attribute__((vector_size(32), aligned(1), may_alias));

static ALWAYS_INLINE bool
shca_chunk_is_zero(const shca_chunk *chunk)
{
	const shca_chunk folded = *chunk | __builtin_shufflevector(*chunk, *chunk, 2, 3, 0, 1);

	return (folded[0] | folded[1]) == 0;
}

/* Copies a whole number of chunks. The counts are small, so this beats calling memcpy(). */
static ALWAYS_INLINE void
shca_copy_chunks(void *to, const void *from, size_t size)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < size / sizeof(shca_chunk); i++)
		((shca_chunk *)to)[i] = ((const shca_chunk *)from)[i];
}

static ALWAYS_INLINE void
shca_copy_wqebbs(uint8_t *to, const uint8_t *from, size_t count)
{
	for (size_t at = 0; at < count * PRM_WQEBB_SIZE; at += PRM_WQEBB_SIZE) {
		shca_copy_chunks(to + at, from + at, PRM_WQEBB_SIZE);
		atomic_signal_fence(memory_order_acq_rel); /* or the compiler makes that call */
	}
}

/* Whether a WQE of this QP made the change, with no fence or completion since. */
static inline bool
shca_is_unfenced(const struct shca_qp *qp, const struct shca_change *change)
{
	return change->qpn == qp->object.number && change->serial > qp->sq.fenced_upto;
}

/* Replaces the default syndrome of a noted failure, "local QP operation error". Returns false. */
static inline bool
shca_set_syndrome(struct shca_qp *qp, enum prm_syndrome syndrome)
{
	qp->failure.syndrome = syndrome;
	return false;
}

static inline bool
shca_qp_is_broken(const struct shca_qp *qp)
{
	return atomic_load_explicit(&qp->state, memory_order_relaxed) == PRM_QP_ERROR;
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

/* The last of the smallest block, so that it lies behind a protocol's header. */
#define SHCA_CORRUPTED_BYTE 511

/* Takes wire bytes from that offset of the message with that serial, and flips its bit if due. */
static inline void
shca_corrupt_if_due(const struct shca_qp *qp, uint64_t serial, uint32_t offset, uint8_t *bytes,
		    uint32_t length)
{
	if (UNLIKELY(serial == qp->sq.corrupted) && SHCA_CORRUPTED_BYTE - offset < length)
		bytes[SHCA_CORRUPTED_BYTE - offset] ^= 1;
}

/* A spin lock. Only a command that concerns this QP can make a doorbell wait here. */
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

/* Fills qp->failure. The text follows "QP 0x10, WQE 3 (UMR): ", so "it" is the WQE. */
void shca_note_failure(struct shca_qp *qp, const char *format, ...) COLD_PRINTF(2);
/* For `return SHCA_REFUSE(qp, ...);`. A macro, so that the compiler sees the false. */
#define SHCA_REFUSE(qp, ...) (shca_note_failure(qp, __VA_ARGS__), false)
void shca_note_bad_access(struct shca_qp *qp);
/* These change the state, and raise its event. */
void shca_qp_to_error(struct shca_qp *qp);
void shca_qp_drain(struct shca_qp *qp);
void shca_qp_lose_cq(struct shca_qp *qp);
/* In the error state, flushes the posted receive WQEs. Returns whether there were any. */
bool shca_qp_flush_receives(struct shca_qp *qp);
uint64_t shca_qp_timestamp(const struct shca_qp *qp);

/* Posts a CQE. If the CQ has overflowed, the QP goes to the error state. */
static inline void
shca_qp_post(struct shca_qp *qp, struct shca_cq *cq, uint8_t *cqe)
{
	if (UNLIKELY(!shca_cq_post(cq, cqe)))
		shca_qp_lose_cq(qp);
}

#endif
