/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An endpoint: a listener, or one end of a TCP connection. The connection manager makes and answers
 * it by commands. It has its socket from before it has a QP until after the QP is gone.
 */

#ifndef SHCA_IWARP_ENDPOINT_H
#define SHCA_IWARP_ENDPOINT_H

#include "core/hca.h"
#include "iwarp/fpdu.h"
#include "iwarp/mpa.h"
#include "util/ip.h"

/* librdmacm's 65536 ids, and as many endpoints that are opening or closing. */
#define SHIW_MAX_ENDPOINTS (1 << 17)
/* FPDUs are sent and received this many bytes at a time, and the one that straddles the limit. */
#define SHIW_BATCH_SIZE (128 << 10)
/* An IPv6 address in brackets, and a port. */
#define SHIW_PEER_TEXT_SIZE (INET6_ADDRSTRLEN + 8)

enum shiw_state {
	SHIW_LISTENING,
	SHIW_PAUSED, /* a listener that has run out of descriptors or memory */
	SHIW_CONNECTING,
	SHIW_AWAITS_FRAME, /* the peer's MPA request, or its reply */
	SHIW_AWAITS_ANSWER, /* the manager's, to that frame */
	SHIW_OPEN,
	SHIW_CLOSING, /* it sends what is left, and drops what comes until the peer closes too */
	SHIW_CLOSED,
};

/* The bytes from start to end are yet to be sent, or to be parsed. */
struct shiw_buffer {
	uint8_t *bytes;
	uint32_t start;
	uint32_t end;
	uint32_t to_wipe;
};

struct shiw_connection;
TAILQ_HEAD(shiw_endpoints, shiw_endpoint);

struct shiw_endpoint {
	struct shiw_netdev *netdev;
	struct shiw_connection *connection; /* NULL while it has no QP */
	int socket; /* or -1 */
	enum shiw_state state;
	uint32_t interests; /* what epoll waits for */
	bool is_passive;
	bool is_destroyed; /* by the manager. It is freed once it is closed too */
	struct mlx5sig_ip_port local, peer;
	/* What the manager has given, and what it is told next. The depths are those in force. */
	struct prm_endpoint record;
	TAILQ_ENTRY(shiw_endpoint) event_link; /* if the record has an event */
	uint64_t deadline; /* 0 for none */
	TAILQ_ENTRY(shiw_endpoint) timer_link;

	/* A passive endpoint is its listener's child until the manager hears of it. */
	struct shiw_endpoint *listener;
	TAILQ_ENTRY(shiw_endpoint) child_link;
	struct shiw_endpoints children;
	uint32_t child_count;

	uint8_t frame[SHIW_MAX_FRAME_SIZE]; /* the peer's */
	uint32_t frame_size;
	bool has_crc;
	uint8_t rtr; /* the enum shiw_rtr that the initiator sends first, or 0 */
	bool may_send; /* a responder must not before the initiator has */
	uint64_t opened_at;

	struct shiw_buffer in, out;
	uint64_t bytes_sent; /* of FPDUs, to the kernel */
	uint64_t settles_at; /* bytes_sent when the transport's is_settled first looked, or 0 */
	bool is_full; /* the socket has not taken all of out */
	bool is_paused; /* the next FPDU waits in the buffer, and the socket is not read */
	bool is_shut; /* nothing more can be sent */
	bool has_peer_closed; /* while it is closing */
	uint32_t captured[2]; /* the sequence numbers in the capture: the peer's, and ours */
};

/* The port of a bound adapter. */
struct shiw_netdev {
	struct softhca *hca;
	int epoll;
	int capture; /* or -1 */
	int event_fd; /* readable while events has any */
	struct shiw_endpoints events;
	struct shiw_endpoints timers;
	TAILQ_HEAD(, shiw_connection) busy; /* those with something to send or to wait for */
	uint64_t next_sweep; /* of the timers */
	uint64_t down_since; /* 0 while the port is up */
	bool has_told_removal;
	uint64_t last_number;
	uint32_t endpoint_count;
	struct prm_wire_counters counters;
	struct shiw_endpoint *endpoints[SHIW_MAX_ENDPOINTS]; /* by the number's low bits */
};

/* endpoint.c */
/* It takes the socket, even if it returns NULL for lack of room. */
struct shiw_endpoint *shiw_endpoint_new(struct shiw_netdev *netdev, int socket);
/* NULL if there is none. */
struct shiw_endpoint *shiw_endpoint_find(const struct shiw_netdev *netdev, uint32_t number);
/* Sets the state's time limit, and has the socket watched for what the state needs. */
void shiw_endpoint_enter(struct shiw_endpoint *endpoint, enum shiw_state state);
/* The last of those, after a change of the connection, is_full or is_paused. */
void shiw_endpoint_watch(struct shiw_endpoint *endpoint);
void shiw_endpoint_report(struct shiw_endpoint *endpoint, enum prm_endpoint_event event, int error);
/* Takes the oldest event. False if there is none. */
bool shiw_endpoint_next_event(struct shiw_netdev *netdev, struct prm_endpoint *record);
void shiw_endpoint_adopt(struct shiw_endpoint *listener, struct shiw_endpoint *child);
/* The manager no longer knows it. It must be closing or closed, and have no connection. */
void shiw_endpoint_destroy(struct shiw_endpoint *endpoint);
/* Frees a destroyed, closed endpoint. */
void shiw_endpoint_reap(struct shiw_endpoint *endpoint);
/* Frees it in any state, and touches nothing else. */
void shiw_endpoint_free(struct shiw_endpoint *endpoint);
const char *shiw_peer_text(const struct shiw_endpoint *endpoint, char text[SHIW_PEER_TEXT_SIZE]);
#define SHIW_PEER(endpoint) shiw_peer_text(endpoint, (char[SHIW_PEER_TEXT_SIZE]){ 0 })

/* stream.c */
/* Gives it the buffers for FPDUs. False if memory has run out. */
bool shiw_stream_alloc(struct shiw_endpoint *endpoint);
/* Where the next FPDU is built. NULL if there is no room until the socket has taken more. */
uint8_t *shiw_stream_draft(struct shiw_endpoint *endpoint);
/* Seals that FPDU, and keeps it. Returns the value of bytes_sent once it has left. */
uint64_t shiw_stream_commit(struct shiw_endpoint *endpoint);
/* Hands the kernel what it takes. Returns whether it took anything. */
bool shiw_stream_flush(struct shiw_endpoint *endpoint);
/* Reads once. Returns the bytes, 0 at the stream's end, or a negative errno. */
ssize_t shiw_stream_fill(struct shiw_endpoint *endpoint);
/* The next FPDU that has arrived whole, or NULL. It lasts until the next fill. */
uint8_t *shiw_stream_next(const struct shiw_endpoint *endpoint);
/* Moves on past that one. */
void shiw_stream_consume(struct shiw_endpoint *endpoint);
/* Sends a Terminate with the next flush. offender is as for shiw_terminate_begin(). */
void shiw_stream_terminate(struct shiw_endpoint *endpoint, enum shiw_error error,
			   const uint8_t *offender);
/* Begins an orderly close. If the stream was open, the manager hears of it. */
void shiw_stream_close(struct shiw_endpoint *endpoint);
/* Goes on with it, when the socket is ready. */
void shiw_stream_linger(struct shiw_endpoint *endpoint);

/* capture.c. Each does nothing unless there is a capture. */
void shiw_capture_open(struct shiw_endpoint *endpoint);
void shiw_capture(struct shiw_endpoint *endpoint, bool is_ours, uint8_t *bytes, size_t size);
void shiw_capture_close(struct shiw_endpoint *endpoint, bool is_ours);

#endif
