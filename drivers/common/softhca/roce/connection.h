/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The transport state of an RC, UC or XRC QP: the sender of its own requests, and the receiver of
 * its peer's. PSNs are kept in 64 bits, so they never wrap; packets carry the low 24.
 */

#ifndef SHCA_ROCE_CONNECTION_H
#define SHCA_ROCE_CONNECTION_H

#include "rdma/outbox.h"
#include "rdma/responder.h"
#include "roce/netdev.h"

/* Losses never lower a sender's max_in_flight below this. */
#define SHCA_MIN_IN_FLIGHT 8
/* The most packets that a connection sends in one poll, so that others are not starved. */
#define SHCA_BURST 64
/* The most reads and atomics that the capabilities let a peer have outstanding. */
#define SHCA_READ_RESPONSES 16

struct shca_sender {
	struct shca_outbox outbox; /* its current message has next_psn */

	/* Each is the first PSN that is not yet... */
	uint64_t acked_psn;
	uint64_t next_psn; /* sent since the last time that the sender went back */
	uint64_t sent_psn; /* sent at all */
	uint64_t end_psn; /* given to a message */

	uint32_t max_in_flight; /* packets; halved by a loss, and raised by ACKs */
	uint32_t growth_credit; /* packets acknowledged since max_in_flight last grew */
	uint64_t deadline; /* 0 if there is none */
	bool is_paused; /* by an RNR NAK, until the deadline */
	bool has_gone_back; /* and nothing has been acknowledged since */
	uint8_t timeouts;
	uint8_t rnr_naks;
};

/* The response to a read or an atomic, kept in case the request comes again. */
struct shca_read_response {
	struct shca_request request;
	struct shca_stream stream;
	bool was_sent; /* to its end, once */
	uint64_t found;
	uint32_t msn;
	uint64_t psn;
	uint64_t end_psn;
	/* What is being sent, in packets from psn on. */
	uint32_t first;
	uint32_t next;
	uint32_t end;
};

struct shca_receiver {
	uint64_t expected_psn;
	uint32_t msn; /* the messages that are complete */
	bool has_sent_nak; /* for the expected PSN */
	bool owes_reply;
	struct prm_aeth reply;

	/* The send or write that is arriving. */
	bool is_in_message;
	uint32_t received;
	struct shca_request request;
	struct shca_delivery delivery;
	struct shca_stream stream;
	struct shca_stage incoming;
	bool is_delivering;
	bool has_spare_receive; /* UC: spare has the receive WQE of a lost send */
	struct shca_delivery spare;

	struct shca_read_response read_responses[SHCA_READ_RESPONSES]; /* a ring */
	uint32_t response_count;
	uint32_t next_response; /* responses before this one have nothing to send */
	struct shca_stage outgoing;
};

struct shca_connection {
	struct shca_qp *qp;
	struct shca_netdev *netdev;
	struct shca_route route;
	uint32_t mtu;
	bool is_busy;
	TAILQ_ENTRY(shca_connection) link;
	struct shca_sender sender;
	struct shca_receiver receiver;
};

/* The packets of a message. An empty message has one too. */
static inline uint32_t
shca_packets_in(const struct shca_connection *connection, uint32_t length)
{
	return length == 0 ? 1 : (length - 1) / connection->mtu + 1;
}

/* The bytes that a message has in its packet of that index. */
static inline uint32_t
shca_payload_of(const struct shca_connection *connection, uint32_t length, uint32_t index)
{
	return MIN(length - index * connection->mtu, connection->mtu);
}

/* The PSN with those low bits that is nearest to a known one. */
static inline uint64_t
shca_psn_near(uint64_t known, uint32_t psn)
{
	const uint32_t half = (SHCA_PSN_MASK + 1) / 2;

	return known + ((psn - known + half) & SHCA_PSN_MASK) - half;
}

/* So that the PSNs before a connection's first are positive too. */
static inline uint64_t
shca_first_psn(uint32_t psn)
{
	return psn + SHCA_PSN_MASK + 1;
}

/* connection.c */
/* Has the connection polled in each round, until it has nothing left to do. */
void shca_connection_wake(struct shca_connection *connection);
/* Returns whether it sent anything. */
bool shca_connection_poll(struct shca_connection *connection);
/* Addresses the packet to the peer, and drafts it. */
uint8_t *shca_connection_draft(struct shca_connection *connection, struct shca_packet *packet);

/* held.c */
/* Posts the CQEs of one connection, whose QP has failed, ahead of those that flush it. */
void shca_release_cqes_of(struct shca_connection *connection);

/* req_tx.c */
bool shca_sender_poll(struct shca_connection *connection);
/* Makes a PSN that is not acknowledged the next to be sent. */
void shca_sender_seek(struct shca_sender *sender, uint64_t psn);

/* req_ack.c */
void shca_sender_receive(struct shca_connection *connection, const struct shca_packet *packet);
void shca_sender_restart_timer(struct shca_connection *connection);
void shca_sender_expire(struct shca_connection *connection);

/* resp_rx.c */
void shca_receiver_receive(struct shca_connection *connection, const struct shca_packet *packet);
void shca_receiver_flush(struct shca_connection *connection);

/* resp_tx.c */
/* Owes the peer an ACK of all that has arrived, or a NAK of the expected PSN. */
void shca_reply(struct shca_connection *connection, enum shca_ack_kind kind, unsigned int code);
/* Sends the NAK for a request that has put the QP in the error state. */
void shca_reply_refusal(struct shca_connection *connection, enum shca_resp_status resp_status,
			uint64_t psn);
/* For the read or atomic that the receiver has begun to deliver, at the expected PSN. */
enum shca_resp_status shca_read_response(struct shca_connection *connection);
/* Only if the packet repeats a request that is still known, or asks for the rest of it. */
void shca_read_response_again(struct shca_connection *connection, const struct shca_packet *packet,
			      uint64_t psn);
bool shca_read_responses_poll(struct shca_connection *connection);

/* NULL if the QP has none. */
static inline struct shca_connection *
shca_connection_of(const struct shca_qp *qp)
{
	return qp->connection;
}

#endif
