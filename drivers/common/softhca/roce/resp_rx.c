/* SPDX-License-Identifier: BSD-3-Clause */

/* The responder's receiving: takes requests in PSN order, and hands them to rdma/responder.c. */

#include "roce/connection.h"

#define REJECT(connection, resp_status, ...) \
	(shca_note_failure((connection)->qp, __VA_ARGS__), \
	 shca_responder_reject(&(connection)->receiver.delivery, resp_status))
#define REJECT_INVALID(connection, ...) REJECT(connection, SHCA_INVALID_REQUEST, __VA_ARGS__)

static enum shca_action
action_of(const struct shca_packet *packet)
{
	if (packet->traits & SHCA_IS_SEND)
		return SHCA_SEND;
	if (packet->traits & SHCA_IS_WRITE)
		return SHCA_WRITE;
	return packet->traits & SHCA_IS_READ ? SHCA_READ : SHCA_ATOMIC;
}

/* An XRC SRQ does not know of the QPs that use it, and can be destroyed between two packets. */
static void
forget_lost_srq(struct shca_connection *connection)
{
	struct shca_receiver *receiver = &connection->receiver;
	struct shca_standalone_rq *srq;

	if (connection->qp->context.service != PRM_SERVICE_XRC)
		return;
	srq = shca_find(connection->qp->hca, SHCA_SRQ, receiver->request.srqn);
	if (srq == NULL || &srq->rq != receiver->delivery.rq)
		receiver->is_in_message = receiver->delivery.has_receive = false;
}

/* InfiniBand's rules for a request's packets: First, Middle, Last, and all but the last one MTU. */
static enum shca_resp_status
check_shape(struct shca_connection *connection, const struct shca_packet *packet)
{
	const struct shca_receiver *receiver = &connection->receiver;
	const bool starts = packet->traits & SHCA_STARTS, ends = packet->traits & SHCA_ENDS;
	const uint64_t total = (starts ? 0 : (uint64_t)receiver->received) + packet->length;
	const uint32_t announced = starts ? packet->reth.length : receiver->request.length;

	if (starts == receiver->is_in_message ||
	    (!starts && action_of(packet) != receiver->request.action))
		return REJECT_INVALID(connection, "its opcode does not follow from the one before");
	if (packet->length > connection->mtu || (!ends && packet->length < connection->mtu) ||
	    (!starts && packet->length == 0))
		return REJECT_INVALID(connection, "a packet has %u bytes, and the path MTU is %u",
				      packet->length, connection->mtu);
	if (total > connection->qp->max_message || announced > connection->qp->max_message)
		return REJECT_INVALID(connection, "it is longer than the QP's %u bytes",
				      connection->qp->max_message);
	if ((packet->traits & SHCA_IS_WRITE) && (ends ? total != announced : total >= announced))
		return REJECT_INVALID(connection, "its packets do not add up to its %u bytes",
				      announced);
	return SHCA_ACCEPTED;
}

/* UC keeps the receive WQE of a send that it lost, for the next message that needs one. */
static enum shca_resp_status
begin(struct shca_connection *connection, const struct shca_packet *packet)
{
	struct shca_receiver *receiver = &connection->receiver;

	receiver->received = 0;
	receiver->stream.stage = NULL;
	receiver->request = (struct shca_request){
		.action = action_of(packet),
		.length = packet->reth.length,
		.rkey = packet->reth.rkey,
		.address = packet->reth.address,
		.atomic = { packet->traits & SHCA_ADDS, packet->atomic },
		.srqn = packet->srqn,
	};
	if (!receiver->has_spare_receive || receiver->request.action != SHCA_SEND)
		return shca_responder_begin(&receiver->delivery);
	receiver->delivery = receiver->spare;
	receiver->has_spare_receive = false;
	return SHCA_ACCEPTED;
}

/* Before the first of several packets lands. A write's whole range is checked now. */
static enum shca_resp_status
prepare(struct shca_connection *connection)
{
	struct shca_receiver *receiver = &connection->receiver;
	struct shca_delivery *delivery = &receiver->delivery;
	const uint32_t room = MIN(delivery->memory.length, connection->qp->max_message);

	if (receiver->request.action == SHCA_WRITE) {
		const enum shca_resp_status resp_status =
			shca_responder_open(delivery, 0, room, &(struct shca_resolved_sgl){ 0 });

		if (resp_status != SHCA_ACCEPTED)
			return resp_status;
	}
	if (shca_sgl_may_transform(&delivery->memory))
		receiver->stream = (struct shca_stream){ .stage = &receiver->incoming };
	return SHCA_ACCEPTED;
}

static enum shca_resp_status
store(struct shca_receiver *receiver, const struct shca_packet *packet)
{
	const uint32_t offset = receiver->received;

	receiver->received += packet->length;
	return shca_responder_stream(&receiver->delivery, &receiver->stream, offset,
				     packet->payload, packet->length, packet->traits & SHCA_ENDS);
}

static enum shca_resp_status
find_receive_for_immediate(struct shca_receiver *receiver)
{
	receiver->request.has_immediate = true;
	if (!receiver->has_spare_receive)
		return shca_responder_await_receive(&receiver->delivery);
	receiver->has_spare_receive = false;
	receiver->delivery.has_receive = true;
	receiver->delivery.receive_index = receiver->spare.receive_index;
	return SHCA_ACCEPTED;
}

static enum shca_resp_status
end(struct shca_receiver *receiver, const struct shca_packet *packet)
{
	struct shca_request *request = &receiver->request;

	request->length = receiver->received;
	request->has_immediate = packet->traits & SHCA_WITH_IMMEDIATE;
	request->invalidates = packet->traits & SHCA_WITH_INVALIDATE;
	request->solicited = packet->solicited;
	receiver->msn++;
	return shca_responder_end(&receiver->delivery);
}

/* Of a send or a write. If it is not ready for the packet, nothing has changed. */
static enum shca_resp_status
take_payload(struct shca_connection *connection, const struct shca_packet *packet)
{
	struct shca_receiver *receiver = &connection->receiver;
	enum shca_resp_status resp_status = SHCA_ACCEPTED;

	receiver->request.operand = packet->operand;
	if ((packet->traits & SHCA_ONLY) == SHCA_STARTS)
		resp_status = prepare(connection);
	else if (packet->traits & SHCA_WITH_INVALIDATE)
		resp_status = shca_responder_may_invalidate(&receiver->delivery);
	else if ((packet->traits & SHCA_IS_WRITE) && (packet->traits & SHCA_WITH_IMMEDIATE))
		resp_status = find_receive_for_immediate(receiver);
	if (resp_status == SHCA_ACCEPTED)
		resp_status = store(receiver, packet);
	if (resp_status == SHCA_ACCEPTED && (packet->traits & SHCA_ENDS))
		resp_status = end(receiver, packet);
	if (resp_status == SHCA_ACCEPTED)
		receiver->expected_psn++;
	return resp_status;
}

static enum shca_resp_status
take(struct shca_connection *connection, const struct shca_packet *packet)
{
	struct shca_receiver *receiver = &connection->receiver;
	enum shca_resp_status resp_status;

	forget_lost_srq(connection);
	receiver->is_delivering = true;
	resp_status = check_shape(connection, packet);
	if (resp_status == SHCA_ACCEPTED && (packet->traits & SHCA_STARTS))
		resp_status = begin(connection, packet);
	if (resp_status == SHCA_ACCEPTED)
		resp_status = receiver->request.action >= SHCA_READ ?
				      shca_read_response(connection) :
				      take_payload(connection, packet);
	receiver->is_delivering = false;
	if (resp_status != SHCA_NOT_READY)
		receiver->is_in_message =
			resp_status == SHCA_ACCEPTED && !(packet->traits & SHCA_ENDS);
	if (!receiver->is_in_message)
		receiver->delivery.has_receive = false;
	return resp_status;
}

/* A duplicate is acknowledged or answered again, but a send, write or atomic is not redone. */
static void
receive_again(struct shca_connection *connection, const struct shca_packet *packet, uint64_t psn)
{
	connection->netdev->counters.duplicates++;
	if (action_of(packet) >= SHCA_READ)
		shca_read_response_again(connection, packet, psn);
	else if (packet->ack_request || (packet->traits & SHCA_ENDS))
		shca_reply(connection, SHCA_ACK, SHCA_NO_CREDITS);
}

static void
receive_reliably(struct shca_connection *connection, const struct shca_packet *packet)
{
	struct shca_receiver *receiver = &connection->receiver;
	const uint64_t psn = shca_psn_near(receiver->expected_psn, packet->psn);
	enum shca_resp_status resp_status;

	if (psn < receiver->expected_psn) {
		receive_again(connection, packet, psn);
		return;
	}
	if (psn > receiver->expected_psn) {
		connection->netdev->counters.out_of_sequence++;
		if (!receiver->has_sent_nak)
			shca_reply(connection, SHCA_NAK, SHCA_NAK_SEQUENCE);
		return;
	}
	/* A NAK that has not left yet is out of date. */
	receiver->reply = (struct prm_aeth){ SHCA_ACK, SHCA_NO_CREDITS };
	receiver->has_sent_nak = false;
	resp_status = take(connection, packet);
	if (resp_status == SHCA_NOT_READY) {
		connection->netdev->counters.not_ready++;
		shca_reply(connection, SHCA_RNR_NAK, connection->qp->context.min_rnr_nak);
	} else if (resp_status != SHCA_ACCEPTED) {
		shca_reply_refusal(connection, resp_status, psn);
	} else if (action_of(packet) < SHCA_READ &&
		   (packet->ack_request || (packet->traits & SHCA_ENDS))) {
		shca_reply(connection, SHCA_ACK, SHCA_NO_CREDITS);
	}
}

/* UC drops a message that has a gap, and starts afresh with the next. */
static void
receive_unreliably(struct shca_connection *connection, const struct shca_packet *packet)
{
	struct shca_receiver *receiver = &connection->receiver;
	const uint64_t psn = shca_psn_near(receiver->expected_psn, packet->psn);
	const bool starts = packet->traits & SHCA_STARTS;

	if (receiver->is_in_message && (starts || psn != receiver->expected_psn)) {
		connection->netdev->counters.undelivered++;
		receiver->is_in_message = false;
		if (receiver->delivery.has_receive) {
			receiver->spare = receiver->delivery;
			receiver->has_spare_receive = true;
			receiver->delivery.has_receive = false;
		}
	}
	receiver->expected_psn = psn;
	if (!starts && !receiver->is_in_message)
		connection->netdev->counters.out_of_sequence++;
	else if (take(connection, packet) != SHCA_ACCEPTED)
		connection->netdev->counters.undelivered++;
}

void
shca_receiver_receive(struct shca_connection *connection, const struct shca_packet *packet)
{
	if (shca_qp_is_reliable(connection->qp))
		receive_reliably(connection, packet);
	else
		receive_unreliably(connection, packet);
}

/* While it has a packet in hand, the responder completes that packet's receive WQE itself. */
void
shca_receiver_flush(struct shca_connection *connection)
{
	struct shca_receiver *receiver = &connection->receiver;

	if (receiver->has_spare_receive)
		shca_responder_flush(&receiver->spare);
	if (receiver->is_delivering)
		return;
	forget_lost_srq(connection);
	shca_responder_flush(&receiver->delivery);
}
