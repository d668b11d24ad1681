/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates, polls and frees a connection. */

#include "roce/connection.h"

#include <stdlib.h>

struct shca_connection *
shca_connection_new(struct shca_qp *qp, const struct prm_qpc *context)
{
	struct shca_connection *connection = calloc(1, sizeof(*connection));
	struct shca_receiver *receiver;

	if (connection == NULL || !shca_outbox_init(&connection->sender.outbox, qp)) {
		free(connection);
		return NULL;
	}
	connection->qp = qp;
	connection->netdev = qp->hca->netdev;
	connection->route = shca_netdev_route(connection->netdev, context->remote_gid,
					      context->traffic_class, context->hop_limit);
	connection->mtu = shca_mtu_bytes(context->mtu);
	receiver = &connection->receiver;
	receiver->expected_psn = shca_first_psn(context->next_recv_psn);
	receiver->delivery.worker = receiver->delivery.qp = qp;
	receiver->delivery.request = &receiver->request;
	return connection;
}

static void
set_idle(struct shca_connection *connection)
{
	if (connection->is_busy)
		TAILQ_REMOVE(&connection->netdev->busy, connection, link);
	connection->is_busy = false;
}

void
shca_connection_free(struct shca_connection *connection)
{
	if (connection == NULL)
		return;
	set_idle(connection);
	shca_outbox_free(&connection->sender.outbox);
	shca_buffer_free(&connection->receiver.outgoing.buffer);
	shca_buffer_free(&connection->receiver.incoming.buffer);
	free(connection);
}

/* It frees nothing: a CQ overflow can bring a QP here in the middle of a move. */
void
shca_connection_flush(struct shca_connection *connection)
{
	shca_release_cqes_of(connection);
	shca_outbox_flush(&connection->sender.outbox);
	shca_receiver_flush(connection);
}

void
shca_connection_wake(struct shca_connection *connection)
{
	if (!connection->is_busy)
		TAILQ_INSERT_TAIL(&connection->netdev->busy, connection, link);
	connection->is_busy = true;
}

/* UC has no ACKs to open its window, so the room in the peer's socket does. */
static bool
poll_sender(struct shca_connection *connection)
{
	const struct in6_addr *peer = &connection->route.destination;
	struct shca_sender *sender = &connection->sender;
	const uint64_t first_psn = sender->next_psn;
	bool worked;

	if (shca_qp_is_reliable(connection->qp) || !shca_outbox_is_busy(&connection->sender.outbox))
		return shca_sender_poll(connection);
	sender->max_in_flight = shca_flow_room(connection->netdev, peer, connection->mtu);
	worked = shca_sender_poll(connection);
	shca_flow_charge(connection->netdev, peer, connection->mtu, sender->next_psn - first_psn);
	return worked;
}

bool
shca_connection_poll(struct shca_connection *connection)
{
	const struct shca_receiver *receiver = &connection->receiver;
	/* Requests first: an ACK is shorter, and so can end their GSO batch. */
	bool worked = !shca_qp_is_broken(connection->qp) && poll_sender(connection);

	if (!shca_qp_is_broken(connection->qp))
		worked |= shca_read_responses_poll(connection);
	if (shca_qp_is_broken(connection->qp) ||
	    (!shca_outbox_is_busy(&connection->sender.outbox) &&
	     !connection->sender.outbox.is_draining &&
	     receiver->next_response == receiver->response_count))
		set_idle(connection);
	return worked;
}

uint8_t *
shca_connection_draft(struct shca_connection *connection, struct shca_packet *packet)
{
	packet->service = connection->qp->context.service;
	packet->qpn = connection->qp->context.remote_qpn;
	return shca_netdev_draft(connection->netdev, &connection->route, packet);
}
