/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Holds a receive's CQE back until its ACK has left, as the program may exit the moment that it
 * sees the CQE. The messages of one poll still share an ACK.
 */

#include "roce/connection.h"

static void
post(void *argument)
{
	struct shca_held_cqe *held = argument;
	struct shca_qp *qp = held->connection->qp;

	/* First, since a CQ that overflows fails the QP, which comes back to this list. */
	held->connection = NULL;
	shca_qp_post(qp, held->cq, held->cqe);
}

/* There is room: a packet completes one receive at most, and a full list is released after it. */
void
shca_hold_cqe(struct shca_connection *connection, struct shca_cq *cq, const uint8_t *cqe)
{
	struct shca_netdev *netdev = connection->netdev;
	struct shca_held_cqe *held = &netdev->held[netdev->held_count];

	held->connection = connection;
	held->cq = cq;
	memcpy(held->cqe, cqe, sizeof(held->cqe));
	if (shca_qp_is_reliable(connection->qp) && !shca_qp_is_broken(connection->qp))
		netdev->held_count++;
	else
		post(held);
}

static void
acknowledge(void *connection)
{
	shca_read_responses_poll(connection);
}

void
shca_release_cqes(struct shca_netdev *netdev)
{
	struct shca_held_cqe *const end = netdev->held + netdev->held_count;

	for (const struct shca_held_cqe *held = netdev->held; held < end; held++)
		if (held->connection != NULL && held->connection->receiver.owes_reply)
			shca_netdev_guard(held->connection->qp, acknowledge, held->connection);
	shca_netdev_flush(netdev);
	for (struct shca_held_cqe *held = netdev->held; held < end; held++)
		if (held->connection != NULL)
			shca_netdev_guard(held->connection->qp, post, held);
	netdev->held_count = 0;
}

void
shca_release_cqes_of(struct shca_connection *connection)
{
	struct shca_netdev *netdev = connection->netdev;

	for (unsigned int i = 0; i < netdev->held_count; i++)
		if (netdev->held[i].connection == connection)
			post(&netdev->held[i]);
}
