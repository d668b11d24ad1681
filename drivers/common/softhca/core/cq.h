/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion queues: writing a CQE to the ring, overflow, and completion events. */

#ifndef SHCA_CORE_CQ_H
#define SHCA_CORE_CQ_H

#include "core/hca.h"
#include "prm/prm_cqe.h"

/* DPDK's own mlx5 drivers store only 16 bits of the consumer counter: enough for a smaller CQ. */
#define SHCA_SHORT_COUNTER_BITS 16

struct shca_cq {
	struct shca_object object;
	struct softhca *hca;
	uint8_t *ring;
	_Atomic uint32_t *record;
	uint32_t entry_size;
	uint32_t log_size;
	bool ignore_overrun;
	bool is_observed; /* by the trace, or by whoever takes events */
	bool marks_record; /* its UMEM is writable */
	atomic_bool overflowed;
	atomic_uint producer; /* QPs on several cores may share the CQ */
	atomic_uint solicited; /* the producer counter after the last solicited or failed entry */
	atomic_uint taken_word; /* the record's arm word while it holds no new arming */
	atomic_uint arming; /* the arm word that waits for its event */
	atomic_uint notified_producer; /* the counters at the last event */
	atomic_uint notified_consumer;
	struct shca_object *ring_umem;
	struct shca_watch watch;
};

void shca_cq_overflow(struct shca_cq *cq) COLD;
/* Traces a new CQE, and raises a completion event if the CQ is armed. */
void shca_cq_announce(struct shca_cq *cq, const uint8_t *cqe, uint32_t position);
/* Prepares the record of a new CQ. Returns the word to give to shca_cq_watch(). */
uint32_t shca_cq_disarm(_Atomic uint32_t *record, bool is_writable);
/* Has the thread poll the record's arm word. */
void shca_cq_watch(struct shca_cq *cq, uint32_t taken_word);

/* The entries before that position which the driver has not taken yet. */
static inline uint32_t
shca_cq_backlog(const struct shca_cq *cq, uint32_t position)
{
	/* Acquire pairs with the driver's release once it has read the CQEs. */
	const uint32_t consumer = be32toh(
		atomic_load_explicit(&cq->record[PRM_CQ_RECORD_CONSUMER], memory_order_acquire));

	return (position - consumer) &
	       (cq->log_size < SHCA_SHORT_COUNTER_BITS ? UINT16_MAX : PRM_CQ_COUNTER_MASK);
}

/* Sets the CQE's owner bit and writes it. False if the CQ has overflowed. */
static inline bool
shca_cq_post(struct shca_cq *cq, uint8_t *cqe)
{
	const uint32_t position = atomic_fetch_add_explicit(&cq->producer, 1, memory_order_relaxed);
	const size_t slot = position & ((UINT32_C(1) << cq->log_size) - 1);
	uint8_t *entry = cq->ring + (slot + 1) * cq->entry_size - PRM_CQE_SIZE;
	const size_t last = PRM_CQE_SIZE - 1;

	if (UNLIKELY(atomic_load_explicit(&cq->overflowed, memory_order_relaxed) ||
		     (!cq->ignore_overrun && shca_cq_backlog(cq, position) >> cq->log_size != 0))) {
		shca_cq_overflow(cq);
		return false;
	}
	PRM_SET(prm_cqe, cqe, owner, position >> cq->log_size & 1);
	memcpy(entry, cqe, last);
	/* Release pairs with the driver's acquire of this byte, and covers the WQE's output too. */
	atomic_store_explicit((_Atomic uint8_t *)&entry[last], cqe[last], memory_order_release);
	if (UNLIKELY(cq->is_observed))
		shca_cq_announce(cq, cqe, position);
	return true;
}

#endif
