/* SPDX-License-Identifier: BSD-3-Clause */

/* The transport state of a QP: its side of DDP and RDMAP, on the stream of one endpoint. */

#ifndef SHCA_IWARP_CONNECTION_H
#define SHCA_IWARP_CONNECTION_H

#include "core/transport.h"
#include "iwarp/handshake.h"
#include "rdma/outbox.h"
#include "rdma/responder.h"

/* A send or a write of the peer's, from its first segment to its last. */
struct shiw_inbound {
	bool is_in_message;
	uint32_t received;
	struct shca_request request;
	struct shca_delivery delivery;
	struct shca_stream stream;
	struct shca_stage stage;
};

/* A read of the peer's that has yet to be answered. */
struct shiw_response {
	uint8_t request[SHIW_READ_REQUEST_SIZE]; /* its FPDU, which a Terminate would quote */
	struct shca_stream stream;
	uint32_t sent;
};

struct shiw_connection {
	struct shca_qp *qp;
	struct shiw_netdev *netdev;
	struct shiw_endpoint *endpoint; /* NULL once the stream has ended */
	bool is_busy;
	TAILQ_ENTRY(shiw_connection) link;

	struct shca_outbox outbox;
	uint32_t sent; /* bytes of its current message */
	uint32_t fetched; /* bytes of the response to its oldest */
	uint32_t sends_sent, reads_sent; /* MSNs count these from 1 */
	uint32_t segment_size; /* TCP's, as it last was */
	bool responds_next; /* our messages and the responses take turns */
	bool has_said_why_it_waits;

	struct shiw_inbound send, write;
	bool is_delivering; /* the responder has a segment of a send in hand */
	uint64_t waits_until; /* for a receive, while the endpoint is paused */
	uint32_t sends_received, reads_received;
	uint32_t reads_answered;
	struct shiw_response responses[SHIW_MAX_READS]; /* a ring, with those two counters */
	struct shca_stage response_stage;

	/* How it ends, once the QP is in the error state. */
	bool is_lost; /* the peer has ended it, so no Terminate is due */
	enum shiw_error error;
	uint8_t offender[SHIW_READ_REQUEST_SIZE];
};

/*
 * A read has up to 30 SGEs, and its request can name one sink. So it names an STag that stands for
 * the read, from the indexes that no mkey has.
 */
static inline uint32_t
shiw_sink_stag(uint32_t msn)
{
	return 1 << PRM_KEY_TAG_BITS | (uint8_t)msn;
}

static inline struct shiw_response *
shiw_response_at(struct shiw_connection *connection, uint32_t counter)
{
	return &connection->responses[counter % SHIW_MAX_READS];
}

/* connection.c. The first four are operations of core/transport.h. */
int shiw_connection_new(struct shca_qp *qp, const struct prm_qpc *context);
void shiw_connection_free(void *opaque);
void shiw_connection_drain(void *opaque);
void shiw_connection_flush(void *opaque);
/* Has the connection polled in each round, until it has nothing left to do. */
void shiw_connection_wake(struct shiw_connection *connection);
/* If its QP has failed, ends the stream. If it has nothing left to do, it is no longer polled. */
void shiw_connection_settle(struct shiw_connection *connection);
/* Fails the QP and leaves the endpoint, as the manager asks. */
void shiw_connection_stop(struct shiw_connection *connection);
/* The stream has ended: with 0 as the peer has closed it, or else with that errno. */
void shiw_connection_lose(struct shiw_connection *connection, int error);
/*
 * Answers a peer's FPDU with a Terminate, and fails the QP if the responder has not. The reason
 * must be in the QP's failure.
 */
void shiw_connection_refuse(struct shiw_connection *connection, enum shiw_error error,
			    const uint8_t *fpdu);
/* The error for a write, or a read, that the responder has refused. */
enum shiw_error shiw_access_error(const struct shca_delivery *delivery);

/* tx.c */
enum shca_wqe_status shiw_post(void *opaque, const struct prm_ctrl *ctrl, struct shca_wr *wr,
			       bool transforms);
/* Builds FPDUs until the stream's buffer is full. Returns whether it built any. */
bool shiw_build_fpdus(struct shiw_connection *connection);
/* Completes the sends and writes that the kernel has, up to the first read. */
void shiw_retire_sent(struct shiw_connection *connection);
/* Those two, and the sending between. Returns whether it did anything. */
bool shiw_transmit(struct shiw_connection *connection);

/* rx.c */
/* Reads from the socket, and takes the FPDUs that are whole. */
void shiw_receive(struct shiw_connection *connection);

#endif
