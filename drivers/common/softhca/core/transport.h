/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What carries messages to other adapters. The rest of softhca knows a transport only by this
 * table. All but open and wait run under the adapter's lock.
 *
 * A bound adapter has a netdev. A QP whose peer is another adapter's has a connection from RTR on,
 * which holds the WQEs that have left the send queue and are not complete.
 */

#ifndef SHCA_CORE_TRANSPORT_H
#define SHCA_CORE_TRANSPORT_H

#include "core/qp.h"

struct shca_wr;

struct shca_transport {
	/* The port. open returns 0 or an errno. */
	int (*open)(struct softhca *hca, struct softhca_binding *binding, void **netdev);
	void (*close)(void *netdev);
	/* Receives, sends and watches the clock. Returns whether there was work. */
	bool (*poll)(void *netdev);
	/* After a poll without work: whether a peer's answer is awaited. */
	bool (*awaits_peer)(const void *netdev);
	/* Sleeps until a packet comes, or for less than a second. */
	void (*wait)(const void *netdev, long nanoseconds);
	struct prm_wire_counters (*counters)(const void *netdev);

	/* A connection, from a context that is ready to receive. NULL if memory has run out. */
	void *(*connect)(struct shca_qp *qp, const struct prm_qpc *context);
	void (*disconnect)(void *connection);
	/* On entering RTS. */
	void (*start)(void *connection);
	enum shca_wqe_status (*post)(void *connection, const struct prm_ctrl *ctrl,
				     struct shca_wr *wr, bool transforms);
	/* Whether it holds any WQE. */
	bool (*is_sending)(const void *connection);
	/* Whether the current WQE must wait, to keep completions in order. It is then tried again.
	 */
	bool (*holds_back)(void *connection);
	/* Raises SQ_DRAINED once all WQEs are complete, the one that is being posted included. */
	void (*drain)(void *connection);
	/* On entering the error state: completes the WQEs that it holds. */
	void (*flush)(void *connection);

	/* For a UD QP, which has no connection. */
	enum shca_wqe_status (*post_datagram)(struct shca_qp *qp, struct shca_wr *wr);
};

static inline bool
shca_transport_holds_back(const struct shca_qp *qp)
{
	return qp->connection != NULL && qp->hca->transport->holds_back(qp->connection);
}

static inline void
shca_transport_disconnect(struct shca_qp *qp)
{
	if (qp->connection != NULL)
		qp->hca->transport->disconnect(qp->connection);
	qp->connection = NULL;
}

#endif
