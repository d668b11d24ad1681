/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The responder's sending, in PSN order: the responses to reads and atomics, and then one ACK or
 * NAK for all else that has arrived since the last poll.
 */

#include "roce/connection.h"

static struct shca_read_response *
response_at(struct shca_receiver *receiver, uint32_t counter)
{
	return &receiver->read_responses[counter % SHCA_READ_RESPONSES];
}

static void
send_ack(struct shca_connection *connection, struct prm_aeth aeth, uint64_t psn)
{
	struct shca_packet packet = { .traits = SHCA_IS_ACK | SHCA_ONLY, .psn = psn, .aeth = aeth };

	packet.aeth.msn = connection->receiver.msn;
	shca_connection_draft(connection, &packet);
	shca_netdev_commit(connection->netdev);
	connection->netdev->counters.naks_sent += aeth.kind != SHCA_ACK;
}

void
shca_reply(struct shca_connection *connection, enum shca_ack_kind kind, unsigned int code)
{
	struct shca_receiver *receiver = &connection->receiver;

	/* A NAK acknowledges as much. */
	if (kind != SHCA_ACK || !receiver->owes_reply)
		receiver->reply = (struct prm_aeth){ kind, code };
	receiver->has_sent_nak |= kind != SHCA_ACK;
	receiver->owes_reply = true;
	shca_connection_wake(connection);
}

void
shca_reply_refusal(struct shca_connection *connection, enum shca_resp_status resp_status,
		   uint64_t psn)
{
	static const uint8_t codes[] = {
		[SHCA_INVALID_REQUEST] = SHCA_NAK_INVALID_REQUEST,
		[SHCA_ACCESS_ERROR] = SHCA_NAK_ACCESS,
		[SHCA_OPERATION_ERROR] = SHCA_NAK_OPERATION,
	};
	struct prm_wire_counters *counters = &connection->netdev->counters;
	struct shca_qp *qp = connection->qp;

	shca_log(qp->hca, "a message to QP 0x%x: %s", qp->object.number, qp->failure.reason);
	counters->invalid_requests += resp_status == SHCA_INVALID_REQUEST;
	counters->access_errors += resp_status == SHCA_ACCESS_ERROR;
	counters->operation_errors += resp_status == SHCA_OPERATION_ERROR;
	send_ack(connection, (struct prm_aeth){ SHCA_NAK, codes[resp_status] }, psn);
}

/*
 * Memory is read as each packet is sent, with its key checked anew. A copy of a request may
 * come when the read is long complete and its key has gone on to other uses. That is no error.
 */
static enum shca_resp_status
fetch(struct shca_connection *connection, struct shca_read_response *response, uint32_t offset,
      uint8_t *bytes, uint32_t length)
{
	const bool is_last = response->next == response->end;
	struct shca_stream *stream = &response->stream;
	struct shca_delivery delivery;
	struct shca_resolved_sgl resolved;
	enum shca_resp_status resp_status;

	delivery.worker = delivery.qp = connection->qp;
	delivery.request = &response->request;
	resp_status = shca_responder_begin(&delivery);
	if (resp_status != SHCA_ACCEPTED)
		return resp_status;
	if (!response->was_sent)
		return shca_responder_stream(&delivery, stream, offset, bytes, length, is_last);
	if (stream->stage == NULL &&
	    (!shca_sgl_open(&delivery.memory, offset, length, &resolved) || resolved.transforms))
		return SHCA_DROPPED;
	return shca_stream_move(stream, &delivery.memory, offset, bytes, length, is_last) ?
		       SHCA_ACCEPTED :
		       SHCA_DROPPED;
}

static void
send_response(struct shca_connection *connection, struct shca_read_response *response)
{
	const bool is_read = response->request.action == SHCA_READ;
	const uint32_t index = response->next++;
	struct shca_packet packet = {
		.traits = (is_read ? SHCA_IS_READ_RESPONSE : SHCA_IS_ATOMIC_RESPONSE) |
			  (index == response->first ? SHCA_STARTS : 0) |
			  (response->next == response->end ? SHCA_ENDS : 0),
		.psn = response->psn + index,
		.aeth = { SHCA_ACK, SHCA_NO_CREDITS, response->msn },
		.found = response->found,
		.length =
			is_read ? shca_payload_of(connection, response->request.length, index) : 0,
	};
	uint8_t *payload = shca_connection_draft(connection, &packet);
	const enum shca_resp_status resp_status =
		is_read ? fetch(connection, response, index * connection->mtu, payload,
				packet.length) :
			  SHCA_ACCEPTED;

	if (resp_status == SHCA_DROPPED) {
		response->next = response->end;
	} else if (resp_status != SHCA_ACCEPTED) {
		shca_reply_refusal(connection, resp_status, packet.psn);
	} else {
		shca_netdev_commit(connection->netdev);
		connection->netdev->counters.resent += response->was_sent;
		response->was_sent |= response->next == response->end;
	}
}

static bool
send_responses(struct shca_connection *connection)
{
	struct shca_receiver *receiver = &connection->receiver;
	unsigned int sent = 0;

	while (receiver->next_response != receiver->response_count &&
	       !shca_qp_is_broken(connection->qp)) {
		struct shca_read_response *response =
			response_at(receiver, receiver->next_response);

		if (response->next == response->end)
			receiver->next_response++;
		else if (sent++ < SHCA_BURST)
			send_response(connection, response);
		else
			break;
	}
	return sent != 0;
}

static enum shca_resp_status
prepare_read(struct shca_receiver *receiver, struct shca_read_response *response)
{
	struct shca_resolved_sgl resolved = { 0 };
	const enum shca_resp_status resp_status =
		shca_responder_open(&receiver->delivery, 0, response->request.length, &resolved);

	if (resp_status == SHCA_ACCEPTED && resolved.transforms)
		response->stream.stage = &receiver->outgoing;
	return resp_status;
}

enum shca_resp_status
shca_read_response(struct shca_connection *connection)
{
	struct shca_receiver *receiver = &connection->receiver;
	struct shca_delivery *delivery = &receiver->delivery;
	struct shca_read_response *response = response_at(receiver, receiver->response_count);
	const uint32_t packets = shca_packets_in(connection, receiver->request.length);
	enum shca_resp_status resp_status;

	if (response->end != 0 && !response->was_sent) {
		shca_note_failure(connection->qp, "more than %u reads and atomics are outstanding",
				  SHCA_READ_RESPONSES);
		return shca_responder_reject(delivery, SHCA_INVALID_REQUEST);
	}
	/* The peer has had the response whose place this takes. */
	if (receiver->response_count - receiver->next_response == SHCA_READ_RESPONSES)
		receiver->next_response++;
	*response = (struct shca_read_response){ .request = receiver->request,
						 .msn = receiver->msn + 1,
						 .psn = receiver->expected_psn,
						 .end_psn = receiver->expected_psn + packets,
						 .end = packets };
	resp_status = response->request.action == SHCA_READ ?
			      prepare_read(receiver, response) :
			      shca_responder_atomic(delivery, &response->found);
	if (resp_status != SHCA_ACCEPTED)
		return resp_status;
	receiver->msn++;
	receiver->expected_psn = response->end_psn;
	receiver->response_count++;
	receiver->owes_reply = false;
	shca_connection_wake(connection);
	/* At once, so that a short read does not see the writes that follow it. */
	send_responses(connection);
	return shca_responder_end(delivery);
}

static bool
repeats(const struct shca_connection *connection, const struct shca_read_response *response,
	const struct shca_packet *packet, uint32_t index)
{
	const struct shca_request *request = &response->request;
	const uint32_t offset = index * connection->mtu, rest = request->length - offset;
	const uint32_t length = packet->reth.length;

	/* To skip ahead would leave blocks unchecked. */
	if (response->stream.stage != NULL && offset > response->stream.done)
		return false;
	return request->action == (packet->traits & SHCA_IS_READ ? SHCA_READ : SHCA_ATOMIC) &&
	       packet->reth.rkey == request->rkey &&
	       packet->reth.address == request->address + offset &&
	       (length == rest || (length != 0 && length < rest && length % connection->mtu == 0));
}

void
shca_read_response_again(struct shca_connection *connection, const struct shca_packet *packet,
			 uint64_t psn)
{
	struct shca_receiver *receiver = &connection->receiver;

	for (uint32_t age = 1; age <= SHCA_READ_RESPONSES; age++) {
		struct shca_read_response *response =
			response_at(receiver, receiver->response_count - age);

		if (psn < response->psn || psn >= response->end_psn ||
		    !repeats(connection, response, packet, psn - response->psn))
			continue;
		response->first = response->next = psn - response->psn;
		response->end = response->first + shca_packets_in(connection, packet->reth.length);
		if (receiver->response_count - receiver->next_response < age)
			receiver->next_response = receiver->response_count - age;
		shca_connection_wake(connection);
	}
}

bool
shca_read_responses_poll(struct shca_connection *connection)
{
	struct shca_receiver *receiver = &connection->receiver;
	const bool worked = send_responses(connection);

	if (!receiver->owes_reply || receiver->next_response != receiver->response_count)
		return worked;
	receiver->owes_reply = false;
	send_ack(connection, receiver->reply,
		 receiver->expected_psn - (receiver->reply.kind == SHCA_ACK));
	return true;
}
