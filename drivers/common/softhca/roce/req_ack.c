/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The requester's handling of ACKs, NAKs, responses and time-outs. It recovers by go-back-N: all is
 * sent again from the first PSN that was lost.
 */

#include <arpa/inet.h>

#include "core/clock.h"
#include "roce/connection.h"

/*
 * The peer is a thread that may have to wait for a CPU. So a time-out is at least this long,
 * and that triples with each retry: seven retries last 6.6 s.
 */
#define SHORTEST_TIMEOUT_NS UINT64_C(2000000)

static const struct {
	uint8_t syndrome;
	const char *name;
} refusals[] = {
	[SHCA_NAK_INVALID_REQUEST] = { PRM_SYNDROME_REMOTE_INVALID_REQUEST, "calls it invalid" },
	[SHCA_NAK_ACCESS] = { PRM_SYNDROME_REMOTE_ACCESS, "denies its key or range" },
	[SHCA_NAK_OPERATION] = { PRM_SYNDROME_REMOTE_OPERATION, "could not carry it out" },
};

static void
fail_by_peer(struct shca_connection *connection, struct shca_message *message,
	     enum prm_syndrome syndrome, const char *reason)
{
	char address[INET6_ADDRSTRLEN];

	inet_ntop(AF_INET6, &connection->route.destination, address, sizeof(address));
	shca_note_failure(connection->qp, "the peer, QP 0x%x at %s, %s",
			  connection->qp->context.remote_qpn, address, reason);
	shca_message_fail(connection->qp, message, syndrome);
}

void
shca_sender_restart_timer(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;
	const unsigned int code = connection->qp->context.ack_timeout;
	const uint64_t own = SHCA_ACK_TIMEOUT_UNIT_NS << code;
	uint64_t shortest = SHORTEST_TIMEOUT_NS;

	for (unsigned int i = 0; i < sender->timeouts; i++)
		shortest *= 3;
	sender->is_paused = false;
	sender->deadline = code == 0 || sender->acked_psn == sender->next_psn ?
				   0 :
				   shca_now() + (own > shortest ? own : shortest);
}

static void
go_back(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;

	sender->has_gone_back = true;
	sender->max_in_flight = sender->max_in_flight / 2 > SHCA_MIN_IN_FLIGHT ?
					sender->max_in_flight / 2 :
					SHCA_MIN_IN_FLIGHT;
	shca_sender_seek(sender, sender->acked_psn);
	shca_sender_restart_timer(connection);
}

/* Every packet behind a lost one reports the same loss, so go back only once. */
static void
note_loss(struct shca_connection *connection)
{
	if (!connection->sender.has_gone_back && !connection->sender.is_paused)
		go_back(connection);
}

void
shca_sender_expire(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;
	struct shca_qp *qp = connection->qp;

	if (sender->is_paused) {
		shca_sender_restart_timer(connection);
		return;
	}
	connection->netdev->counters.timeouts++;
	shca_count(qp, SHCA_ACK_TIMEOUTS, 1);
	if (sender->timeouts++ < qp->context.retry_count)
		go_back(connection);
	else
		fail_by_peer(connection, shca_outbox_oldest(&sender->outbox),
			     PRM_SYNDROME_RETRIES_EXHAUSTED, "does not answer");
}

/* Acknowledges part of the oldest message. max_in_flight grows by one packet each round trip. */
static void
advance(struct shca_connection *connection, uint64_t psn)
{
	struct shca_sender *sender = &connection->sender;

	sender->growth_credit += psn - sender->acked_psn;
	if (sender->growth_credit >= sender->max_in_flight) {
		sender->growth_credit = 0;
		sender->max_in_flight += sender->max_in_flight < connection->netdev->max_in_flight;
	}
	sender->acked_psn = psn;
	sender->timeouts = sender->rnr_naks = 0;
	sender->has_gone_back = false;
	if (sender->next_psn < psn)
		shca_sender_seek(sender, psn);
	shca_sender_restart_timer(connection);
	if (psn == shca_outbox_oldest(&sender->outbox)->end_psn)
		shca_outbox_retire(&connection->sender.outbox);
}

/* An ACK covers every earlier PSN. False if a read or an atomic among them lacks its response. */
static bool
acknowledge(struct shca_connection *connection, uint64_t psn)
{
	struct shca_sender *sender = &connection->sender;

	while (sender->acked_psn < psn && !shca_qp_is_broken(connection->qp)) {
		const struct shca_message *message = shca_outbox_oldest(&sender->outbox);

		if (shca_message_fetches(message)) {
			connection->netdev->counters.out_of_sequence++;
			note_loss(connection);
			return false;
		}
		advance(connection, MIN(psn, message->end_psn));
	}
	return !shca_qp_is_broken(connection->qp);
}

static void
pause_for_receiver(struct shca_connection *connection, unsigned int timer)
{
	struct shca_sender *sender = &connection->sender;
	const unsigned int limit = connection->qp->context.rnr_retry;

	if (sender->is_paused)
		return;
	shca_count(connection->qp, SHCA_RNR_NAKS_RECEIVED, 1);
	if (limit != PRM_RNR_RETRY_FOR_EVER && sender->rnr_naks++ >= limit) {
		fail_by_peer(connection, shca_outbox_oldest(&sender->outbox),
			     PRM_SYNDROME_RNR_RETRIES_EXHAUSTED, "has no receive posted");
		return;
	}
	shca_sender_seek(sender, sender->acked_psn);
	sender->timeouts = 0;
	sender->is_paused = true;
	sender->deadline = shca_now() + shca_rnr_delay(timer);
}

static void
take_refusal(struct shca_connection *connection, unsigned int code, uint64_t psn)
{
	struct shca_sender *sender = &connection->sender;

	acknowledge(connection, psn);
	if (shca_qp_is_broken(connection->qp))
		return;
	shca_sender_seek(sender, psn);
	fail_by_peer(connection, shca_message_at(&sender->outbox, sender->outbox.current),
		     refusals[code].syndrome, refusals[code].name);
}

static void
take_ack(struct shca_connection *connection, const struct prm_aeth *aeth, uint64_t psn)
{
	struct prm_wire_counters *counters = &connection->netdev->counters;

	if (aeth->kind == SHCA_ACK) {
		acknowledge(connection, psn + 1);
	} else if (aeth->kind == SHCA_RNR_NAK) {
		counters->naks_received++;
		if (acknowledge(connection, psn))
			pause_for_receiver(connection, aeth->code);
	} else if (aeth->kind != SHCA_NAK || aeth->code >= ARRAY_DIM(refusals)) {
		counters->bad_opcode++;
	} else {
		counters->naks_received++;
		if (aeth->code != SHCA_NAK_SEQUENCE)
			take_refusal(connection, aeth->code, psn);
		else if (acknowledge(connection, psn))
			note_loss(connection);
	}
}

/* First, Middle and Last are not told apart: Linux answers a repeated read without a First. */
static void
take_data(struct shca_connection *connection, const struct shca_packet *packet, uint64_t psn)
{
	struct shca_message *message = shca_outbox_oldest(&connection->sender.outbox);
	const struct shca_request *request = &message->wr.request;
	const bool is_atomic = packet->traits & SHCA_IS_ATOMIC_RESPONSE;
	const uint32_t index = psn - message->psn, offset = index * connection->mtu;
	uint64_t found = packet->found;
	uint8_t *bytes = is_atomic ? (uint8_t *)&found : packet->payload;
	const uint32_t length = is_atomic ? request->length : packet->length;

	if (request->action != (is_atomic ? SHCA_ATOMIC : SHCA_READ) ||
	    length != shca_payload_of(connection, request->length, index)) {
		connection->netdev->counters.bad_responses++;
		fail_by_peer(connection, message, PRM_SYNDROME_BAD_RESPONSE,
			     "sent a response of the wrong kind or length");
		return;
	}
	if (shca_message_store(connection->qp, message, offset, bytes, length))
		advance(connection, psn + 1);
}

void
shca_sender_receive(struct shca_connection *connection, const struct shca_packet *packet)
{
	const struct shca_sender *sender = &connection->sender;
	const uint64_t psn = shca_psn_near(sender->acked_psn, packet->psn);

	if (psn >= sender->sent_psn)
		connection->netdev->counters.out_of_sequence++;
	else if (psn < sender->acked_psn)
		connection->netdev->counters.duplicates++;
	else if (packet->traits & SHCA_IS_ACK)
		take_ack(connection, &packet->aeth, psn);
	else if (acknowledge(connection, psn))
		take_data(connection, packet, psn);
}
