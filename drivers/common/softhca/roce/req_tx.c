/* SPDX-License-Identifier: BSD-3-Clause */

/* The requester's sending: gives messages their PSNs, and cuts them into packets. */

#include "roce/connection.h"

void
shca_sender_start(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;

	sender->acked_psn = shca_first_psn(connection->qp->context.next_send_psn);
	sender->next_psn = sender->sent_psn = sender->end_psn = sender->acked_psn;
	sender->max_in_flight = connection->netdev->max_in_flight;
	sender->outbox.max_reads = 1U << connection->qp->context.log_reads_requester;
}

void
shca_sender_drain(struct shca_connection *connection)
{
	connection->sender.outbox.is_draining = true;
	shca_connection_wake(connection);
}

enum shca_wqe_status
shca_sender_post(struct shca_connection *connection, const struct prm_ctrl *ctrl,
		 struct shca_wr *wr, bool transforms)
{
	struct shca_sender *sender = &connection->sender;
	struct shca_message *message = shca_message_at(&sender->outbox, sender->outbox.end);
	const enum shca_wqe_status status = shca_outbox_post(&sender->outbox, ctrl, wr, transforms);

	if (status != SHCA_SENT)
		return status;
	message->psn = sender->end_psn;
	sender->end_psn += shca_packets_in(connection, wr->request.length);
	message->end_psn = sender->end_psn;
	shca_connection_wake(connection);
	return SHCA_SENT;
}

void
shca_sender_seek(struct shca_sender *sender, uint64_t psn)
{
	sender->next_psn = psn;
	sender->outbox.current = sender->outbox.oldest;
	while (sender->outbox.current != sender->outbox.end &&
	       shca_message_at(&sender->outbox, sender->outbox.current)->end_psn <= psn)
		sender->outbox.current++;
}

/* Whether InfiniBand's own atomics cannot do it. */
static bool
is_masked(const struct shca_request *request)
{
	const struct prm_atomic_operands *operands = &request->atomic.operands;

	return request->length != sizeof(uint64_t) ||
	       (request->atomic.adds ?
			operands->boundaries != 0 :
			(operands->swap_mask & operands->compare_mask) != UINT64_MAX);
}

static unsigned int
traits_of(const struct shca_request *request, bool starts, bool ends)
{
	const unsigned int traits = (request->action == SHCA_SEND ? SHCA_IS_SEND : SHCA_IS_WRITE) |
				    (starts ? SHCA_STARTS : 0);

	if (request->action == SHCA_READ)
		return SHCA_IS_READ | SHCA_ONLY;
	if (request->action == SHCA_ATOMIC)
		return SHCA_IS_ATOMIC | SHCA_ONLY | (request->atomic.adds ? SHCA_ADDS : 0) |
		       (is_masked(request) ? SHCA_MASKED : 0);
	if (!ends)
		return traits;
	return traits | SHCA_ENDS | (request->has_immediate ? SHCA_WITH_IMMEDIATE : 0) |
	       (request->invalidates ? SHCA_WITH_INVALIDATE : 0);
}

static bool
fill_payload(struct shca_connection *connection, struct shca_message *message, uint32_t offset,
	     uint8_t *payload, uint32_t length)
{
	const bool ends = offset + length == message->wr.request.length;
	struct shca_qp *qp = connection->qp;

	if (LIKELY(message->serial != qp->sq.corrupted))
		return shca_stream_sum_out(
			&message->stream, &message->wr.local, offset, payload, length, ends,
			shca_netdev_payload_crc(connection->netdev, payload, length));
	/* The ICRC must cover the flipped bit. */
	if (!shca_stream_move(&message->stream, &message->wr.local, offset, payload, length, ends))
		return false;
	shca_corrupt_if_due(qp, message->serial, offset, payload, length);
	return true;
}

/* A read that has had part of its response asks for the rest. */
static bool
send_packet(struct shca_connection *connection, struct shca_message *message)
{
	struct shca_sender *sender = &connection->sender;
	const struct shca_request *request = &message->wr.request;
	const bool fetches = shca_message_fetches(message);
	const uint32_t index = sender->next_psn - message->psn, offset = index * connection->mtu;
	const uint64_t end_psn = fetches ? message->end_psn : sender->next_psn + 1;
	const bool ends = end_psn == message->end_psn;
	struct shca_packet packet = {
		.traits = traits_of(request, index == 0, ends),
		.solicited = ends && request->solicited &&
			     (request->action == SHCA_SEND || request->has_immediate),
		/* Twice in max_in_flight packets, so that an ACK comes before the sender stalls. */
		.ack_request = shca_qp_is_reliable(connection->qp) &&
			       (ends || end_psn % (sender->max_in_flight / 2) == 0 ||
				end_psn - sender->acked_psn >= sender->max_in_flight),
		.psn = sender->next_psn,
		.srqn = request->srqn,
		.reth = { request->address + offset, request->rkey, request->length - offset },
		.atomic = request->atomic.operands,
		.operand = request->operand,
		.length = fetches ? 0 : shca_payload_of(connection, request->length, index),
	};
	uint8_t *payload = shca_connection_draft(connection, &packet);

	if (!fetches && !fill_payload(connection, message, offset, payload, packet.length))
		return false;
	shca_netdev_commit(connection->netdev);
	if (end_psn > sender->sent_psn)
		sender->sent_psn = end_psn;
	else if (sender->next_psn < sender->sent_psn)
		connection->netdev->counters.resent++;
	sender->next_psn = end_psn;
	sender->outbox.current += ends;
	return true;
}

/* A message that cannot be sent fails only when those before it are complete. */
static bool
send_next(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;
	struct shca_message *message = shca_message_at(&sender->outbox, sender->outbox.current);

	if (sender->outbox.current == sender->outbox.end || sender->is_paused ||
	    sender->next_psn - sender->acked_psn >= sender->max_in_flight)
		return false;
	if (message->syndrome == PRM_SYNDROME_NONE) {
		if (send_packet(connection, message))
			return true;
		shca_message_note_failure(connection->qp, message, PRM_SYNDROME_LOCAL_PROTECTION);
	}
	if (sender->outbox.current == sender->outbox.oldest)
		shca_qp_to_error(connection->qp);
	return false;
}

/* UC is done with a message once the kernel has it. */
static void
retire_unreliable(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;

	shca_netdev_flush(connection->netdev);
	sender->acked_psn = sender->next_psn;
	while (!shca_qp_is_broken(connection->qp) &&
	       sender->outbox.oldest != sender->outbox.current)
		shca_outbox_retire(&connection->sender.outbox);
}

bool
shca_sender_poll(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;
	struct shca_qp *qp = connection->qp;
	unsigned int sent = 0;

	if (sender->deadline != 0 && connection->netdev->now >= sender->deadline)
		shca_sender_expire(connection);
	while (sent < SHCA_BURST && !shca_qp_is_broken(connection->qp) && send_next(connection))
		sent++;
	if (!shca_qp_is_reliable(qp))
		retire_unreliable(connection);
	else if (sent != 0 && sender->deadline == 0)
		shca_sender_restart_timer(connection);
	return shca_outbox_resume(&sender->outbox, sent != 0) || sent != 0;
}
