/* SPDX-License-Identifier: BSD-3-Clause */

/* RoCEv2's table of transport operations. The wrappers give the opaque pointers their types. */

#include <errno.h>

#include "roce/roce.h"

static void
roce_close(void *netdev)
{
	shca_netdev_free(netdev);
}

static bool
roce_poll(void *netdev)
{
	return shca_netdev_poll(netdev);
}

static bool
roce_send(void *netdev)
{
	return shca_netdev_send(netdev);
}

static bool
roce_awaits_peer(const void *netdev)
{
	return shca_netdev_is_busy(netdev);
}

static void
roce_wait(const void *netdev, int wakeup, long nanoseconds)
{
	shca_netdev_await(netdev, wakeup, nanoseconds);
}

static struct prm_wire_counters
roce_counters(const void *netdev)
{
	return shca_netdev_counters(netdev);
}

static int
roce_connect(struct shca_qp *qp, const struct prm_qpc *context)
{
	qp->connection = shca_connection_new(qp, context);
	return qp->connection != NULL ? 0 : -ENOMEM;
}

static void
roce_disconnect(void *connection)
{
	shca_connection_free(connection);
}

static void
roce_start(void *connection)
{
	shca_sender_start(connection);
}

static enum shca_wqe_status
roce_post(void *connection, const struct prm_ctrl *ctrl, struct shca_wr *wr, bool transforms)
{
	return shca_sender_post(connection, ctrl, wr, transforms);
}

static void
roce_drain(void *connection)
{
	shca_sender_drain(connection);
}

static void
roce_flush(void *connection)
{
	shca_connection_flush(connection);
}

static void
roce_complete_receive(void *connection, struct shca_cq *cq, const uint8_t *cqe)
{
	shca_hold_cqe(connection, cq, cqe);
}

const struct shca_transport shca_roce_transport = {
	.open = shca_netdev_open,
	.close = roce_close,
	.poll = roce_poll,
	.send = roce_send,
	.awaits_peer = roce_awaits_peer,
	.wait = roce_wait,
	.counters = roce_counters,
	.connect = roce_connect,
	.disconnect = roce_disconnect,
	.start = roce_start,
	.post = roce_post,
	.drain = roce_drain,
	.flush = roce_flush,
	.complete_receive = roce_complete_receive,
	.post_datagram = shca_datagram_send,
};
