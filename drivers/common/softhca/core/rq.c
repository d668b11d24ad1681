/* SPDX-License-Identifier: BSD-3-Clause */

/* Takes WQEs from a receive queue, or flushes them. */

#include "core/rq.h"
#include "core/trace.h"

static uint8_t
counter_parity(uint16_t counter)
{
	return prm_parity(&counter, sizeof(counter));
}

/*
 * The signature byte also covers the queue's number and the WQE's counter. libmlx5 signs a chain of
 * WQEs with the first one's counter, and for a WQE without SGEs it covers the end mark.
 */
static bool
has_good_signature(struct shca_rq *rq, const struct shca_receive *receive)
{
	const unsigned int most = receive->end + (receive->end == receive->first);

	for (size_t segments = receive->end; segments <= most; segments++) {
		const uint8_t rest = prm_parity(receive->wqe, segments * PRM_DS_SIZE) ^
				     prm_parity(&rq->number, sizeof(rq->number)) ^ PRM_WQE_PARITY;

		if (rest == counter_parity(receive->index))
			rq->signed_with = receive->index;
		if (rest == counter_parity(rq->signed_with))
			return true;
	}
	return false;
}

bool
shca_rq_take(struct softhca *hca, struct shca_rq *rq, struct shca_receive *receive)
{
	const size_t size = (size_t)1 << rq->log_stride;
	const size_t last_slot = ((size_t)1 << rq->log_size) - 1;
	const bool has_header = rq->has_link || rq->has_signatures;

	receive->index = rq->is_list ? rq->head : rq->consumer;
	memcpy(receive->wqe, rq->ring + (receive->index & last_slot) * size, size);
	shca_trace(hca,
		   &(struct prm_item){ has_header ? PRM_KIND_SRQ_RECV : PRM_KIND_RECV, receive->wqe,
				       size },
		   "receive queue 0x%x gives WQE %u", rq->number, receive->index);
	receive->first = receive->end = has_header;
	for (size_t at = (size_t)has_header * PRM_DS_SIZE;
	     at < size && PRM_GET(prm_data, receive->wqe + at, lkey) != PRM_LKEY_END_OF_LIST;
	     at += PRM_DS_SIZE)
		receive->end++;

	rq->consumer++;
	if (rq->is_list)
		rq->head = PRM_GET(prm_recv_header, receive->wqe, next_wqe_index) & last_slot;
	if (shca_rq_posted(rq) < rq->limit) {
		rq->limit = 0;
		shca_raise(hca, PRM_EVENT_SRQ_LIMIT, rq->number);
	}
	return !rq->has_signatures || has_good_signature(rq, receive);
}

unsigned int
shca_rq_flush(struct shca_rq *rq)
{
	const unsigned int count = shca_rq_posted(rq);
	uint8_t cqe[PRM_CQE_SIZE];

	for (unsigned int i = 0; i < count; i++) {
		PRM_STORE(prm_error_cqe, cqe, .user_index = rq->user_index,
			  .syndrome = PRM_SYNDROME_FLUSHED, .qpn = rq->number,
			  .wqe_index = rq->consumer++, .opcode = PRM_CQE_RESPONDER_ERROR);
		shca_cq_post(rq->cq, cqe);
	}
	return count;
}
