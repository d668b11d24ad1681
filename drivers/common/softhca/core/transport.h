/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The table of operations through which softhca reaches other adapters. Each transport fills one,
 * and softhca_bind() chooses it.
 *
 * A transport has two kinds of state, both opaque here. A bound adapter has a netdev. A connected
 * QP whose peer is on another adapter has a connection from RTR on. Packets, ordering and retries
 * are the transport's own.
 *
 * It calls back down for the rest: rdma/outbox.h holds the WQEs that have left the send queue,
 * rdma/responder.h takes a peer's requests, and mem/stream.h moves their data. Those calls touch
 * the program's memory, so poll must make them inside shca_guard_qp().
 *
 * All but open, close and wait run under the adapter's lock. Only wait may block.
 */

#ifndef SHCA_CORE_TRANSPORT_H
#define SHCA_CORE_TRANSPORT_H

#include "core/qp.h"

struct shca_wr;

struct shca_transport {
	/* It has RC alone, and no atomics, so the capabilities offer no more. */
	bool is_reliable_only;

	/* Takes the binding's address, and sets binding->mtu. Returns 0 or a negative errno. */
	int (*open)(struct softhca *hca, struct softhca_binding *binding, void **netdev);
	/* Frees the netdev. It must send nothing: a forked child calls it on its parent's. */
	void (*close)(void *netdev);
	/* In each round of the thread: receives, sends, runs timers. True if there was work. */
	bool (*poll)(void *netdev);
	/* After a doorbell: only sends. False if it has left more to send for the next poll. */
	bool (*send)(void *netdev);
	/* After poll: whether a peer's packet is due, so that wait may be given a long time. */
	bool (*awaits_peer)(const void *netdev);
	/* Sleeps until a packet comes, wakeup is readable, or the time (under a second) is up. */
	void (*wait)(const void *netdev, int wakeup, long nanoseconds);
	/*
	 * Whether peers have all the messages that have completed here, so that the process may
	 * end. NULL if they always do.
	 */
	bool (*is_settled)(void *netdev);
	/* For the command QUERY_WIRE. Counters that the transport lacks are 0. */
	struct prm_wire_counters (*counters)(const void *netdev);
	/*
	 * Runs a command on endpoints, and answers in its record. NULL in a transport whose QPs
	 * name their peers themselves. Otherwise a QP names an endpoint, whatever its peer's
	 * address.
	 */
	void (*manage)(void *netdev, unsigned int opcode, struct prm_endpoint *record);

	/*
	 * At INIT2RTR, with the QP's new context: gives the QP its connection and its outbox. The
	 * peer's requests may arrive from then on. Returns 0, -ENOMEM, or -EINVAL with the reason
	 * in the QP's failure.
	 */
	int (*connect)(struct shca_qp *qp, const struct prm_qpc *context);
	/* At RESET, or when the QP is destroyed: frees the connection, with no CQEs. */
	void (*disconnect)(void *connection);
	/* At RTR2RTS, once qp->context has the requester's fields. It may be NULL. */
	void (*start)(void *connection);
	/*
	 * Takes a send, RDMA or atomic whose local keys are checked (see has_bad_keys). If
	 * transforms is set, a local mkey may have a BSF. Returns SHCA_SENT, SHCA_UNFINISHED if it
	 * must wait for earlier ones, or SHCA_FAILED, which is also the answer to an opcode that
	 * the transport lacks.
	 */
	enum shca_wqe_status (*post)(void *connection, const struct prm_ctrl *ctrl,
				     struct shca_wr *wr, bool transforms);
	/* Raises SQ_DRAINED once all WQEs are complete, the one that is being posted included. */
	void (*drain)(void *connection);
	/*
	 * On entering the error state: completes the WQEs that it holds, in error. It can be called
	 * from within post or poll, so it must free nothing.
	 */
	void (*flush)(void *connection);
	/* Within poll: posts a receive's CQE once the peer has been told. NULL to post it at once.
	 */
	void (*complete_receive)(void *connection, struct shca_cq *cq, const uint8_t *cqe);

	/*
	 * Sends a UD QP's message at once: SHCA_DONE or SHCA_FAILED. NULL in a transport without
	 * datagrams; those for other adapters are then dropped.
	 */
	enum shca_wqe_status (*post_datagram)(struct shca_qp *qp, struct shca_wr *wr);
};

static inline bool
shca_has_endpoints(const struct softhca *hca)
{
	return hca->transport != NULL && hca->transport->manage != NULL;
}

static inline void
shca_transport_disconnect(struct shca_qp *qp)
{
	if (qp->connection != NULL)
		qp->hca->transport->disconnect(qp->connection);
	qp->connection = NULL;
}

#endif
