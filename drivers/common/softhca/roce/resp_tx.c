/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What a receiver sends, in the order of the PSNs: the responses to reads and atomics, and then one
 * ACK or NAK for all else that has come since its last turn.
 */

#include "roce/connection.h"

static struct shca_answer *
answer_at(struct shca_receiver *receiver, uint32_t counter)
{
	return &receiver->answers[counter % SHCA_ANSWERS];
}

static void
send_ack(struct shca_connection *connection, struct prm_aeth aeth, uint64_t psn)
{
	struct shca_packet packet = { .traits = SHCA_IS_ACK | SHCA_ONLY, .psn = psn, .aeth = aeth };

	packet.aeth.msn = connection->receiver.msn;
	shca_connection_draft(connection, &packet);
	shca_wire_commit(connection->wire);
	connection->wire->counters.naks_sent += aeth.kind != SHCA_ACK;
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
shca_reply_refusal(struct shca_connection *connection, enum shca_verdict verdict, uint64_t psn)
{
	static const uint8_t codes[] = {
		[SHCA_INVALID_REQUEST] = SHCA_NAK_INVALID_REQUEST,
		[SHCA_ACCESS_ERROR] = SHCA_NAK_ACCESS,
		[SHCA_OPERATION_ERROR] = SHCA_NAK_OPERATION,
	};
	struct prm_wire_counters *counters = &connection->wire->counters;
	struct shca_qp *qp = connection->qp;

	shca_explain(qp->hca, "a message to QP 0x%x: %s", qp->object.number, qp->failure.reason);
	counters->invalid_requests += verdict == SHCA_INVALID_REQUEST;
	counters->access_errors += verdict == SHCA_ACCESS_ERROR;
	counters->operation_errors += verdict == SHCA_OPERATION_ERROR;
	send_ack(connection, (struct prm_aeth){ SHCA_NAK, codes[verdict] }, psn);
}

/*
 * Plain memory is read as each packet is sent, with its key checked anew. A copy of a request may
 * come when the read is long complete and its key has gone on to other uses. That is no error.
 */
static enum shca_verdict
fetch(struct shca_connection *connection, struct shca_answer *answer, uint32_t offset,
      uint8_t *bytes, uint32_t length)
{
	struct shca_delivery delivery;
	struct shca_opening opening;
	enum shca_verdict verdict;

	if (answer->is_staged) {
		memcpy(bytes, answer->staged.memory + offset, length);
		return SHCA_ACCEPTED;
	}
	delivery.worker = delivery.qp = connection->qp;
	delivery.request = &answer->request;
	verdict = shca_responder_begin(&delivery);
	if (verdict != SHCA_ACCEPTED)
		return verdict;
	if (answer->was_sent &&
	    (!shca_side_open(&delivery.memory, offset, length, &opening) || opening.transforms))
		return SHCA_DROPPED;
	return shca_responder_move(&delivery, offset, bytes, length);
}

static void
send_response(struct shca_connection *connection, struct shca_answer *answer)
{
	const bool is_read = answer->request.action == SHCA_READ;
	const uint32_t index = answer->next++;
	struct shca_packet packet = {
		.traits = (is_read ? SHCA_IS_READ_RESPONSE : SHCA_IS_ATOMIC_RESPONSE) |
			  (index == answer->first ? SHCA_STARTS : 0) |
			  (answer->next == answer->end ? SHCA_ENDS : 0),
		.psn = answer->psn + index,
		.aeth = { SHCA_ACK, SHCA_NO_CREDITS, answer->msn },
		.found = answer->found,
		.length = is_read ? shca_payload_of(connection, answer->request.length, index) : 0,
	};
	uint8_t *payload = shca_connection_draft(connection, &packet);
	const enum shca_verdict verdict =
		is_read ?
			fetch(connection, answer, index * connection->mtu, payload, packet.length) :
			SHCA_ACCEPTED;

	if (verdict == SHCA_DROPPED) {
		answer->next = answer->end;
	} else if (verdict != SHCA_ACCEPTED) {
		shca_reply_refusal(connection, verdict, packet.psn);
	} else {
		shca_wire_commit(connection->wire);
		connection->wire->counters.resent += answer->was_sent;
		answer->was_sent |= answer->next == answer->end;
	}
}

static bool
send_responses(struct shca_connection *connection)
{
	struct shca_receiver *receiver = &connection->receiver;
	unsigned int sent = 0;

	while (receiver->answering != receiver->answer_count &&
	       !shca_connection_is_broken(connection)) {
		struct shca_answer *answer = answer_at(receiver, receiver->answering);

		if (answer->next == answer->end)
			receiver->answering++;
		else if (sent++ < SHCA_BURST)
			send_response(connection, answer);
		else
			break;
	}
	return sent != 0;
}

static enum shca_verdict
prepare_read(struct shca_delivery *delivery, struct shca_answer *answer)
{
	const uint32_t length = answer->request.length;
	struct shca_opening opening;
	const enum shca_verdict verdict = shca_responder_open(delivery, 0, length, &opening);

	if (verdict != SHCA_ACCEPTED || !opening.transforms)
		return verdict;
	answer->is_staged = shca_buffer_reserve(&answer->staged, length);
	if (answer->is_staged)
		return shca_responder_move(delivery, 0, answer->staged.memory, length);
	shca_note_failure(delivery->qp, "no memory for a message of %u bytes", length);
	return shca_responder_reject(delivery, SHCA_OPERATION_ERROR);
}

enum shca_verdict
shca_answer(struct shca_connection *connection)
{
	struct shca_receiver *receiver = &connection->receiver;
	struct shca_delivery *delivery = &receiver->delivery;
	struct shca_answer *answer = answer_at(receiver, receiver->answer_count);
	const uint32_t packets = shca_packets_in(connection, receiver->request.length);
	enum shca_verdict verdict;

	if (answer->end != 0 && !answer->was_sent) {
		shca_note_failure(connection->qp, "more than %u reads and atomics are outstanding",
				  SHCA_ANSWERS);
		return shca_responder_reject(delivery, SHCA_INVALID_REQUEST);
	}
	/* The peer has had the response whose place this takes. */
	if (receiver->answer_count - receiver->answering == SHCA_ANSWERS)
		receiver->answering++;
	shca_buffer_free(&answer->staged);
	*answer = (struct shca_answer){ .request = receiver->request,
					.msn = receiver->msn + 1,
					.psn = receiver->expected_psn,
					.end_psn = receiver->expected_psn + packets,
					.end = packets };
	verdict = answer->request.action == SHCA_READ ?
			  prepare_read(delivery, answer) :
			  shca_responder_atomic(delivery, &answer->found);
	if (verdict != SHCA_ACCEPTED)
		return verdict;
	receiver->msn++;
	receiver->expected_psn = answer->end_psn;
	receiver->answer_count++;
	receiver->owes_reply = false;
	shca_connection_wake(connection);
	/* At once, so that a short read does not see the writes that follow it. */
	send_responses(connection);
	return shca_responder_end(delivery);
}

static bool
repeats(const struct shca_connection *connection, const struct shca_answer *answer,
	const struct shca_packet *packet, uint32_t index)
{
	const struct shca_request *request = &answer->request;
	const uint32_t offset = index * connection->mtu, rest = request->length - offset;
	const uint32_t length = packet->reth.length;

	return request->action == (packet->traits & SHCA_IS_READ ? SHCA_READ : SHCA_ATOMIC) &&
	       packet->reth.rkey == request->rkey &&
	       packet->reth.address == request->address + offset &&
	       (length == rest || (length != 0 && length < rest && length % connection->mtu == 0));
}

void
shca_answer_again(struct shca_connection *connection, const struct shca_packet *packet,
		  uint64_t psn)
{
	struct shca_receiver *receiver = &connection->receiver;

	for (uint32_t age = 1; age <= SHCA_ANSWERS; age++) {
		struct shca_answer *answer = answer_at(receiver, receiver->answer_count - age);

		if (psn < answer->psn || psn >= answer->end_psn ||
		    !repeats(connection, answer, packet, psn - answer->psn))
			continue;
		answer->first = answer->next = psn - answer->psn;
		answer->end = answer->first + shca_packets_in(connection, packet->reth.length);
		if (receiver->answer_count - receiver->answering < age)
			receiver->answering = receiver->answer_count - age;
		shca_connection_wake(connection);
	}
}

bool
shca_answers_turn(struct shca_connection *connection)
{
	struct shca_receiver *receiver = &connection->receiver;
	const bool worked = send_responses(connection);

	if (!receiver->owes_reply || receiver->answering != receiver->answer_count)
		return worked;
	receiver->owes_reply = false;
	send_ack(connection, receiver->reply,
		 receiver->expected_psn - (receiver->reply.kind == SHCA_ACK));
	return true;
}
