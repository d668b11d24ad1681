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

#include "mem/stream.h"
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

/* Opens a range, and moves it from or to flat memory. */
enum shca_resp_status shca_responder_move(struct shca_delivery *delivery, uint32_t offset,
					  uint8_t *bytes, uint32_t length);
/* The same for one packet of several: see shca_stream_move(). */
enum shca_resp_status shca_responder_stream(struct shca_delivery *delivery,
					    struct shca_stream *stream, uint32_t offset,
					    uint8_t *bytes, uint32_t length, bool is_last);
/* Whether a receive is posted, for a write that turns out to have immediate data. */
enum shca_resp_status shca_responder_await_receive(struct shca_delivery *delivery);
/* Whether the key may be invalidated, for a send that turns out to name one. */
enum shca_resp_status shca_responder_may_invalidate(struct shca_delivery *delivery);
/* In place of moving bytes. found gets the request's length of them. */
enum shca_resp_status shca_responder_atomic(struct shca_delivery *delivery, void *found);
/* In place of the end, when the bytes could not be moved. */
void shca_responder_abort(struct shca_delivery *delivery);
/* In place of any step, for a fault that the caller has found and noted. */
enum shca_resp_status shca_responder_reject(struct shca_delivery *delivery,
					    enum shca_resp_status resp_status);
/* In place of the end, when the QP has entered the error state between two steps. */
void shca_responder_flush(struct shca_delivery *delivery);

/* What the three steps below leave to responder.c: refusals, and all that takes a receive WQE. */
COLD enum shca_resp_status shca_responder_refuse(struct shca_delivery *delivery,
						 enum shca_resp_status resp_status,
						 enum prm_syndrome syndrome);
/* Refuses an RDMA or an atomic for its key or range. */
COLD enum shca_resp_status shca_responder_deny(struct shca_delivery *delivery);
enum shca_resp_status shca_responder_begin_send(struct shca_delivery *delivery);
enum shca_resp_status shca_responder_open_receive(struct shca_delivery *delivery, uint64_t offset,
						  uint32_t length,
						  struct shca_resolved_sgl *resolved);
enum shca_resp_status shca_responder_end_send(struct shca_delivery *delivery);
enum shca_resp_status shca_responder_end_write_with_immediate(struct shca_delivery *delivery);

#define SHCA_REFUSE_REQUEST(delivery, ...) \
	(shca_note_failure((delivery)->worker, __VA_ARGS__), \
	 shca_responder_refuse(delivery, SHCA_INVALID_REQUEST, PRM_SYNDROME_NONE))

static const struct {
	const char *name;
	uint32_t right;
	enum shca_counter counter;
} shca_accesses[] = {
	[SHCA_WRITE] = { "RDMA write", PRM_UMR_REMOTE_WRITE, SHCA_WRITES_RECEIVED },
	[SHCA_READ] = { "RDMA read", PRM_UMR_REMOTE_READ, SHCA_READS_RECEIVED },
	[SHCA_ATOMIC] = { "atomics", PRM_UMR_ATOMIC, SHCA_ATOMICS_RECEIVED },
};

static SPECIALIZED struct shca_cq *
shca_delivery_cq(const struct shca_delivery *delivery)
{
	const struct shca_rq *rq = delivery->rq;

	return rq != NULL && rq->cq != NULL ? rq->cq : delivery->qp->recv_cq;
}

static SPECIALIZED enum shca_resp_status
shca_responder_begin_access(struct shca_delivery *delivery, uint32_t pd)
{
	const struct shca_request *request = delivery->request;
	const uint32_t right = shca_accesses[request->action].right;
	struct shca_qp *qp = delivery->qp;

	if (UNLIKELY(!(qp->remote_rights & right)))
		return SHCA_REFUSE_REQUEST(delivery, "the peer, QP 0x%x, allows no %s",
					   qp->object.number, shca_accesses[request->action].name);
	shca_sgl_init(&delivery->memory, delivery->worker, qp, right, pd,
		      shca_delivery_cq(delivery));
	shca_sgl_add(&delivery->memory, request->rkey, request->address, request->length);
	return request->has_immediate ? shca_responder_await_receive(delivery) : SHCA_ACCEPTED;
}

/* A send's length is not needed before its end. */
static SPECIALIZED enum shca_resp_status
shca_responder_begin(struct shca_delivery *delivery)
{
	const struct shca_request *request = delivery->request;
	struct shca_qp *qp = delivery->qp;
	uint32_t pd = qp->context.pd;

	delivery->rq = qp->rq;
	delivery->has_receive = false;
	if (UNLIKELY(qp->awaits_first_message)) {
		qp->awaits_first_message = false;
		shca_raise(qp->hca, PRM_EVENT_ESTABLISHED, qp->object.number);
	}
	if (UNLIKELY(qp->context.service == PRM_SERVICE_XRC)) {
		struct shca_standalone_rq *srq = shca_find(qp->hca, SHCA_SRQ, request->srqn);

		if (srq == NULL || srq->xrcd == 0 || srq->xrcd != qp->context.xrcd)
			return SHCA_REFUSE_REQUEST(delivery,
						   "the XRC domain of QP 0x%x has no SRQ 0x%x",
						   qp->object.number, request->srqn);
		delivery->rq = &srq->rq;
		pd = srq->rq.pd;
	}
	return request->action == SHCA_SEND ? shca_responder_begin_send(delivery) :
					      shca_responder_begin_access(delivery, pd);
}

/* Checks a range of the message, for shca_transfer(), or for shca_sgl_move() at its offset. */
static SPECIALIZED enum shca_resp_status
shca_responder_open(struct shca_delivery *delivery, uint32_t offset, uint32_t length,
		    struct shca_resolved_sgl *resolved)
{
	if (delivery->request->action == SHCA_SEND)
		return shca_responder_open_receive(delivery, offset, length, resolved);
	if (UNLIKELY((uint64_t)offset + length > delivery->memory.length))
		return SHCA_REFUSE_REQUEST(delivery, "it goes on past its %u bytes",
					   delivery->request->length);
	/* InfiniBand does not check the R_Key of an RDMA of zero bytes. */
	if (UNLIKELY(!shca_sgl_resolve(&delivery->memory, offset, length, resolved)))
		return shca_responder_deny(delivery);
	return SHCA_ACCEPTED;
}

static SPECIALIZED enum shca_resp_status
shca_responder_end(struct shca_delivery *delivery)
{
	const struct shca_request *request = delivery->request;

	if (request->action == SHCA_SEND)
		return shca_responder_end_send(delivery);
	shca_count(delivery->qp, shca_accesses[request->action].counter, 1);
	return request->has_immediate ? shca_responder_end_write_with_immediate(delivery) :
					SHCA_ACCEPTED;
}

#endif
