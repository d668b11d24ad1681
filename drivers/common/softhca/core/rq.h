/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive queues: a QP's own, and those that stand alone. They change under the adapter's lock. */

#ifndef SHCA_CORE_RQ_H
#define SHCA_CORE_RQ_H

#include "core/cq.h"
#include "prm/prm_transport.h"

#define SHCA_MAX_RECV_WQE_SIZE 512

struct shca_rq {
	const uint8_t *ring; /* NULL if a QP has none */
	const _Atomic uint32_t *record;
	uint32_t pd;
	uint8_t log_size;
	uint8_t log_stride;
	bool is_list; /* each WQE names the next */
	bool has_link; /* each WQE starts with that segment, even if the queue is a ring */
	bool has_signatures;
	uint16_t consumer;
	uint16_t head; /* of the list */
	uint16_t signed_with; /* the counter in the last good signature */
	uint16_t limit; /* an event is due when fewer WQEs are left */
	uint32_t number; /* of the QP, SRQ or WQ */
	/* An RMP has neither: its WQEs complete like the QP's own. */
	struct shca_cq *cq;
	uint32_t user_index;
};

/* An RMP, an XRC SRQ or a WQ. */
struct shca_standalone_rq {
	struct shca_object object;
	struct shca_rq rq;
	uint32_t xrcd; /* 0 unless it is an XRC SRQ */
	uint8_t state; /* enum prm_rq_state */
	bool end_padding;
	struct shca_watch watch;
};

/* Acquire pairs with the driver's barrier between writing WQEs and writing the record. */
static inline uint16_t
shca_rq_posted(const struct shca_rq *rq)
{
	return be32toh(atomic_load_explicit(&rq->record[PRM_QP_RECORD_RECV],
					    memory_order_acquire)) -
	       rq->consumer;
}

/* A receive WQE, copied so that the driver cannot change it once it is checked. */
struct shca_receive {
	uint8_t wqe[SHCA_MAX_RECV_WQE_SIZE];
	uint16_t index;
	uint8_t first; /* the data pointers are the segments from first up to end */
	uint8_t end;
};

/* Consumes the next WQE, which must be posted. False if its signature byte is wrong. */
bool shca_rq_take(struct softhca *hca, struct shca_rq *rq, struct shca_receive *receive);
/* Completes all WQEs of a ring as flushed. Returns how many. */
unsigned int shca_rq_flush(struct shca_rq *rq);

#endif
