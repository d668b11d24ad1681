/* SPDX-License-Identifier: BSD-3-Clause */

/* The responder: checks a request against the QP and its keys, and consumes receive WQEs. */

#include "rdma/responder.h"
#include "core/transport.h"
#include "mem/batch.h"
#include "mem/mw.h"
#include "rdma/ip_header.h"

#include <inttypes.h>

enum {
	PACKET_IPV6 = 1,
	PACKET_IPV4 = 2,
	PACKET_UDP = 8
};

static inline bool
is_datagram(const struct shca_delivery *delivery)
{
	return delivery->qp->context.service == PRM_SERVICE_UD;
}

static uint32_t
user_index_of(const struct shca_delivery *delivery)
{
	return delivery->rq->cq != NULL ? delivery->rq->user_index :
					  delivery->qp->context.user_index;
}

static void
fail_receive(struct shca_delivery *delivery, enum prm_syndrome syndrome)
{
	uint8_t cqe[PRM_CQE_SIZE];

	PRM_STORE(prm_error_cqe, cqe, .user_index = user_index_of(delivery), .syndrome = syndrome,
		  .qpn = delivery->qp->object.number, .wqe_index = delivery->receive_index,
		  .opcode = PRM_CQE_RESPONDER_ERROR);
	shca_count(delivery->qp,
		   syndrome == PRM_SYNDROME_FLUSHED ? SHCA_RESPONDER_FLUSHES :
						      SHCA_RESPONDER_ERRORS,
		   1);
	shca_qp_post(delivery->qp, shca_delivery_cq(delivery), cqe);
}

/*
 * Reports a failed request to the responder's program: by the receive WQE if one was taken, or else
 * by an event. UC and UD stay in their state, unless the fault is in their own receive WQE.
 */
enum shca_resp_status
shca_responder_refuse(struct shca_delivery *delivery, enum shca_resp_status resp_status,
		      enum prm_syndrome syndrome)
{
	struct shca_qp *qp = delivery->qp;
	const bool is_reliable = shca_qp_is_reliable(qp);

	shca_batch_flush(delivery->worker);
	if (is_reliable || resp_status == SHCA_OPERATION_ERROR)
		shca_qp_to_error(qp);
	if (delivery->has_receive)
		fail_receive(delivery, syndrome);
	else if (is_reliable)
		shca_raise(qp->hca,
			   resp_status == SHCA_ACCESS_ERROR ? PRM_EVENT_ACCESS_ERROR :
							      PRM_EVENT_INVALID_REQUEST,
			   qp->object.number);
	/* A QP that is its own peer flushes in exec/sq.c, once it has failed its send WQE. */
	if (qp != delivery->worker)
		shca_qp_flush_receives(qp);
	if (is_reliable)
		return resp_status;
	shca_log(qp->hca, "a message to QP 0x%x: %s", qp->object.number,
		 delivery->worker->failure.reason);
	return SHCA_DROPPED;
}

#define REFUSE(delivery, resp_status, syndrome, ...) \
	(shca_note_failure((delivery)->worker, __VA_ARGS__), \
	 shca_responder_refuse(delivery, resp_status, syndrome))

enum shca_resp_status
shca_responder_await_receive(struct shca_delivery *delivery)
{
	struct shca_qp *qp = delivery->qp;

	if (delivery->rq == NULL)
		return SHCA_REFUSE_REQUEST(delivery, "the peer, QP 0x%x, has no receive queue",
					   qp->object.number);
	if (shca_rq_posted(delivery->rq) != 0)
		return SHCA_ACCEPTED;
	shca_count(qp, SHCA_OUT_OF_BUFFER, 1);
	return shca_qp_is_reliable(qp) ? SHCA_NOT_READY : SHCA_DROPPED;
}

static enum shca_resp_status
take_receive(struct shca_delivery *delivery, struct shca_receive *receive)
{
	const enum shca_resp_status resp_status = shca_responder_await_receive(delivery);
	bool is_good;

	if (resp_status != SHCA_ACCEPTED)
		return resp_status;
	is_good = shca_rq_take(delivery->qp->hca, delivery->rq, receive);
	delivery->has_receive = true;
	delivery->receive_index = receive->index;
	return is_good ? SHCA_ACCEPTED :
			 REFUSE(delivery, SHCA_OPERATION_ERROR, PRM_SYNDROME_LOCAL_QP_OPERATION,
				"receive WQE %u of QP 0x%x has a wrong signature byte",
				receive->index, delivery->qp->object.number);
}

/* On a reliable QP, a write with immediate data has its receive WQE tell of the error. */
enum shca_resp_status
shca_responder_deny(struct shca_delivery *delivery)
{
	if (delivery->request->has_immediate && shca_qp_is_reliable(delivery->qp)) {
		struct shca_receive receive;
		const enum shca_resp_status resp_status = take_receive(delivery, &receive);

		if (resp_status != SHCA_ACCEPTED)
			return resp_status;
	}
	return shca_responder_refuse(delivery, SHCA_ACCESS_ERROR, PRM_SYNDROME_LOCAL_ACCESS);
}

static enum shca_resp_status
find_key_to_invalidate(struct shca_delivery *delivery, struct shca_mkey **found)
{
	const uint32_t key = delivery->request->operand;
	struct shca_mkey *mkey = shca_find(delivery->qp->hca, SHCA_MKEY, key >> PRM_KEY_TAG_BITS);

	*found = mkey;
	if (mkey != NULL && mkey->key == key && mkey->pd == delivery->rq->pd &&
	    (mkey->flags & PRM_UMR_REMOTE_INVALIDATE) &&
	    (mkey->qpn == PRM_ANY_QP || mkey->qpn == delivery->qp->object.number))
		return SHCA_ACCEPTED;
	return REFUSE(delivery, SHCA_ACCESS_ERROR, PRM_SYNDROME_LOCAL_ACCESS,
		      "QP 0x%x has no key 0x%x that its peer may invalidate",
		      delivery->qp->object.number, key);
}

enum shca_resp_status
shca_responder_may_invalidate(struct shca_delivery *delivery)
{
	struct shca_mkey *mkey;

	return find_key_to_invalidate(delivery, &mkey);
}

enum shca_resp_status
shca_responder_begin_send(struct shca_delivery *delivery)
{
	const struct shca_request *request = delivery->request;
	struct shca_qp *qp = delivery->qp;
	struct shca_receive receive;
	enum shca_resp_status resp_status;

	if (is_datagram(delivery) && request->qkey != qp->context.qkey) {
		qp->hca->qkey_violations++;
		return SHCA_REFUSE_REQUEST(delivery, "its Q_Key is 0x%x, not 0x%x", request->qkey,
					   qp->context.qkey);
	}
	resp_status = take_receive(delivery, &receive);
	if (resp_status != SHCA_ACCEPTED)
		return resp_status;
	shca_sgl_init(&delivery->memory, delivery->worker, qp, PRM_UMR_LOCAL_WRITE,
		      delivery->rq->pd, shca_delivery_cq(delivery));
	for (size_t ds = receive.first; ds < receive.end; ds++) {
		const struct prm_data pointer = prm_data_load(receive.wqe + ds * PRM_DS_SIZE);

		shca_sgl_add_pointer(&delivery->memory, &pointer);
	}
	return request->invalidates ? shca_responder_may_invalidate(delivery) : SHCA_ACCEPTED;
}

enum shca_resp_status
shca_responder_open_receive(struct shca_delivery *delivery, uint64_t offset, uint32_t length,
			    struct shca_resolved_sgl *resolved)
{
	const uint32_t header = is_datagram(delivery) ? PRM_GRH_SIZE : 0;
	const uint64_t end = header + offset + length;
	struct shca_sgl *memory = &delivery->memory;
	struct shca_resolved_sgl grh;

	if (end > memory->length)
		return REFUSE(
			delivery, SHCA_INVALID_REQUEST, PRM_SYNDROME_LOCAL_LENGTH,
			"%" PRIu64 " bytes do not fit the %" PRIu64 " of receive WQE %u of QP 0x%x",
			end, memory->length, delivery->receive_index, delivery->qp->object.number);
	if (!shca_sgl_open(memory, 0, header, &grh) ||
	    !shca_sgl_open(memory, header + offset, length, resolved))
		return shca_responder_refuse(delivery, SHCA_OPERATION_ERROR,
					     PRM_SYNDROME_LOCAL_PROTECTION);
	/* Its format may have driven out the sender's, so the transfer must find that again. */
	resolved->transforms |= grh.transforms;
	return SHCA_ACCEPTED;
}

enum shca_resp_status
shca_responder_move(struct shca_delivery *delivery, uint32_t offset, uint8_t *bytes,
		    uint32_t length)
{
	struct shca_resolved_sgl resolved;
	const enum shca_resp_status resp_status =
		shca_responder_open(delivery, offset, length, &resolved);

	if (resp_status != SHCA_ACCEPTED || shca_resolved_sgl_move(&resolved, bytes, length))
		return resp_status;
	return shca_responder_refuse(delivery, SHCA_OPERATION_ERROR, PRM_SYNDROME_LOCAL_PROTECTION);
}

enum shca_resp_status
shca_responder_stream(struct shca_delivery *delivery, struct shca_stream *stream, uint32_t offset,
		      uint8_t *bytes, uint32_t length, bool is_last)
{
	/* That also refuses a message that outgrows its memory. */
	if (stream->stage == NULL || (uint64_t)offset + length > delivery->memory.length)
		return shca_responder_move(delivery, offset, bytes, length);
	if (shca_stream_move(stream, &delivery->memory, offset, bytes, length, is_last))
		return SHCA_ACCEPTED;
	if (delivery->request->action != SHCA_SEND)
		return shca_responder_deny(delivery);
	return shca_responder_refuse(delivery, SHCA_OPERATION_ERROR, PRM_SYNDROME_LOCAL_PROTECTION);
}

enum shca_resp_status
shca_responder_atomic(struct shca_delivery *delivery, void *found)
{
	const struct shca_request *request = delivery->request;
	struct shca_resolved_sgl resolved;
	enum shca_resp_status resp_status;
	uint8_t *memory;

	if (request->address % request->length != 0)
		return SHCA_REFUSE_REQUEST(
			delivery, "address 0x%" PRIx64 " is not aligned to the atomic's %u bytes",
			request->address, request->length);
	resp_status = shca_responder_open(delivery, 0, request->length, &resolved);
	if (resp_status != SHCA_ACCEPTED)
		return resp_status;
	memory =
		shca_cursor_take_all(&(struct shca_cursor){ resolved.buf.memory }, request->length);
	if (resolved.transforms || memory == NULL || (uintptr_t)memory % request->length != 0)
		return SHCA_REFUSE_REQUEST(
			delivery, "key 0x%x does not map the atomic to one plain, aligned word",
			request->rkey);
	shca_batch_flush(delivery->worker);
	shca_atomic_apply(&request->atomic, memory, request->length, found);
	return SHCA_ACCEPTED;
}

static enum prm_cqe_opcode
cqe_opcode(const struct shca_request *request)
{
	if (request->action == SHCA_WRITE)
		return PRM_CQE_WRITE_IMMEDIATE;
	if (request->invalidates)
		return PRM_CQE_SEND_INVALIDATE;
	return request->has_immediate ? PRM_CQE_SEND_IMMEDIATE : PRM_CQE_SEND;
}

/* On Ethernet, a datagram's CQE says in place of a service level how to read the GRH. */
static unsigned int
packet_type(const struct shca_request *request)
{
	return PACKET_UDP | (shca_grh_is_ipv4(request->grh) ? PACKET_IPV4 : PACKET_IPV6);
}

static void
complete_receive(struct shca_delivery *delivery, uint32_t length)
{
	const struct shca_request *request = delivery->request;
	struct shca_qp *qp = delivery->qp;
	uint8_t cqe[PRM_CQE_SIZE];

	PRM_STORE(prm_cqe, cqe, .user_index = user_index_of(delivery),
		  .immediate =
			  request->has_immediate || request->invalidates ? request->operand : 0,
		  .byte_count = length, .timestamp = shca_qp_timestamp(qp),
		  .qpn = qp->object.number, .wqe_index = delivery->receive_index,
		  .opcode = cqe_opcode(request), .solicited = request->solicited);
	PRM_STORE(prm_cqe_source, cqe, .grh = is_datagram(delivery),
		  .service_level = is_datagram(delivery) ? packet_type(request) : 0,
		  .source_qpn =
			  is_datagram(delivery) ? request->source_qpn : qp->context.remote_qpn);
	if (qp->connection != NULL && qp->hca->transport->complete_receive != NULL)
		qp->hca->transport->complete_receive(qp->connection, shca_delivery_cq(delivery),
						     cqe);
	else
		shca_qp_post(qp, shca_delivery_cq(delivery), cqe);
}

enum shca_resp_status
shca_responder_end_send(struct shca_delivery *delivery)
{
	const struct shca_request *request = delivery->request;
	uint32_t length = request->length;
	uint8_t grh[PRM_GRH_SIZE];
	struct shca_mkey *mkey;

	shca_batch_flush(delivery->worker);
	if (request->invalidates) {
		const enum shca_resp_status resp_status = find_key_to_invalidate(delivery, &mkey);

		if (resp_status != SHCA_ACCEPTED)
			return resp_status;
		mkey->flags |= PRM_UMR_FREE;
		shca_mw_unbind(delivery->qp->hca, mkey);
	}
	if (is_datagram(delivery)) {
		memcpy(grh, request->grh, sizeof(grh));
		if (!shca_sgl_move(&delivery->memory, 0, grh, sizeof(grh)))
			return shca_responder_refuse(delivery, SHCA_OPERATION_ERROR,
						     PRM_SYNDROME_LOCAL_PROTECTION);
		length += sizeof(grh);
	}
	if (delivery->qp->context.end_padding)
		shca_sgl_pad(&delivery->memory, length);
	complete_receive(delivery, length);
	return SHCA_ACCEPTED;
}

enum shca_resp_status
shca_responder_end_write_with_immediate(struct shca_delivery *delivery)
{
	struct shca_receive receive;
	const enum shca_resp_status resp_status =
		delivery->has_receive ? SHCA_ACCEPTED : take_receive(delivery, &receive);

	if (resp_status != SHCA_ACCEPTED)
		return resp_status;
	shca_batch_flush(delivery->worker);
	complete_receive(delivery, delivery->request->length);
	return SHCA_ACCEPTED;
}

void
shca_responder_abort(struct shca_delivery *delivery)
{
	if (delivery->has_receive)
		shca_responder_refuse(delivery, SHCA_OPERATION_ERROR, PRM_SYNDROME_REMOTE_ABORTED);
}

enum shca_resp_status
shca_responder_reject(struct shca_delivery *delivery, enum shca_resp_status resp_status)
{
	return shca_responder_refuse(delivery, resp_status,
				     resp_status == SHCA_INVALID_REQUEST ?
					     PRM_SYNDROME_REMOTE_INVALID_REQUEST :
					     PRM_SYNDROME_LOCAL_QP_OPERATION);
}

void
shca_responder_flush(struct shca_delivery *delivery)
{
	if (delivery->has_receive)
		fail_receive(delivery, PRM_SYNDROME_FLUSHED);
}
