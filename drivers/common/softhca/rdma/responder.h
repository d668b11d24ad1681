/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The responder of a message, for a requester on this adapter and for a transport alike. The steps
 * are: begin, move bytes by offset and length, end.
 *
 * Errors in rdma/. The reason is in the failure of the QP that is executing, the worker. Parsing a
 * WQE then returns false. A responder's step returns a status other than SHCA_ACCEPTED, and is the
 * last: it has already written the CQE, raised the event and changed the QP's state as InfiniBand
 * demands (volume 1, section 9.9).
 */

#ifndef SHCA_RDMA_RESPONDER_H
#define SHCA_RDMA_RESPONDER_H

#include "mem/sgl.h"
#include "rdma/request.h"

enum shca_resp_status {
	SHCA_ACCEPTED,
	SHCA_DROPPED, /* UC and UD have no NAKs, so this replaces all below */
	SHCA_NOT_READY, /* no receive is posted; nothing has changed */
	SHCA_INVALID_REQUEST,
	SHCA_ACCESS_ERROR,
	SHCA_OPERATION_ERROR,
};

/* One message at its responder. The caller sets the first three members. */
struct shca_delivery {
	struct shca_qp *worker; /* the requester if it is on this adapter, else the same as qp */
	struct shca_qp *qp;
	const struct shca_request *request;
	/* The rest is the responder's. */
	struct shca_rq *rq; /* NULL if the QP has none */
	bool has_receive;
	uint16_t receive_index;
	struct shca_sgl memory;
};

/* Whether the QP's state lets it take messages. */
static inline bool
shca_is_listening(const struct shca_qp *qp)
{
	const unsigned int state = atomic_load_explicit(&qp->state, memory_order_acquire);

	return state >= PRM_QP_RTR && state != PRM_QP_ERROR;
}

/* A send's length is not needed before its end. */
enum shca_resp_status shca_responder_begin(struct shca_delivery *delivery);
/* Checks a range of the message, for shca_transfer(), or for shca_sgl_move() at its offset. */
enum shca_resp_status shca_responder_open(struct shca_delivery *delivery, uint32_t offset,
					  uint32_t length, struct shca_resolved_sgl *resolved);
/* Opens a range, and moves it from or to flat memory. */
enum shca_resp_status shca_responder_move(struct shca_delivery *delivery, uint32_t offset,
					  uint8_t *bytes, uint32_t length);
/* Whether a receive is posted, for a write that turns out to have immediate data. */
enum shca_resp_status shca_responder_await_receive(struct shca_delivery *delivery);
/* Whether the key may be invalidated, for a send that turns out to name one. */
enum shca_resp_status shca_responder_may_invalidate(struct shca_delivery *delivery);
/* In place of moving bytes. found gets the request's length of them. */
enum shca_resp_status shca_responder_atomic(struct shca_delivery *delivery, void *found);
enum shca_resp_status shca_responder_end(struct shca_delivery *delivery);
/* In place of the end, when the bytes could not be moved. */
void shca_responder_abort(struct shca_delivery *delivery);
/* In place of any step, for a fault that the caller has found and noted. */
enum shca_resp_status shca_responder_reject(struct shca_delivery *delivery,
					    enum shca_resp_status resp_status);
/* In place of the end, when the QP has entered the error state between two steps. */
void shca_responder_flush(struct shca_delivery *delivery);

#endif
