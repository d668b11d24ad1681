/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The connection manager behind /dev/infiniband/rdma_cm. A program's commands and the manager's
 * thread, which takes in datagrams and time-outs, both work under the manager's lock. Functions
 * that can fail return 0 or an errno.
 */

#ifndef SHCA_CM_H
#define SHCA_CM_H

#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/queue.h>

#include <infiniband/verbs.h>
#include <rdma/rdma_user_cm.h>

#include "uverbs/cm/ib/gsi.h"

/* librdmacm's table ends here. */
#define SHCM_MAX_IDS 65536
/* Half a second. Linux waits 4 s for an answer, and so takes over a minute to miss a peer. */
#define SHCM_RESPONSE_TIME 17
/* A time is an exponent of five bits. */
#define SHCM_TIMES 32
#define SHCM_RETRIES 15
#define SHCM_ACK_TIMEOUT 17
#define SHCM_UDP_QKEY 0x01234567

/* The numbers that librdmacm expects. Its header cannot be used beside the kernel's. */
enum shcm_event_type {
	SHCM_EVENT_ADDRESS_RESOLVED = 0,
	SHCM_EVENT_ADDRESS_ERROR = 1,
	SHCM_EVENT_ROUTE_RESOLVED = 2,
	SHCM_EVENT_REQUEST = 4,
	SHCM_EVENT_RESPONSE = 5,
	SHCM_EVENT_UNREACHABLE = 7,
	SHCM_EVENT_REJECTED = 8,
	SHCM_EVENT_ESTABLISHED = 9,
	SHCM_EVENT_DISCONNECTED = 10,
	SHCM_EVENT_TIMEWAIT_EXIT = 15,
};

/* In the order of an id's life. For UD, REQ stands for SIDR_REQ, and the answer ends it. */
enum shcm_state {
	SHCM_IDLE,
	SHCM_BOUND,
	SHCM_LISTENING,
	SHCM_ADDRESS_RESOLVED,
	SHCM_ROUTE_RESOLVED,
	SHCM_REQ_SENT,
	SHCM_REQ_RECEIVED,
	SHCM_REP_SENT,
	SHCM_REP_RECEIVED,
	SHCM_ESTABLISHED,
	SHCM_DREQ_SENT,
	SHCM_DREQ_RECEIVED,
	SHCM_TIMEWAIT,
	SHCM_ANSWERED, /* with a REJ or SIDR_REP, which is repeated if the request is */
	SHCM_CLOSED,
};

/* An IPv4 address is mapped, as in a GID. All zeros is any address. */
struct shcm_address {
	sa_family_t family;
	uint16_t port;
	struct in6_addr gid;
};

/* What the two sides agree on, as our QP sees it. */
struct shcm_terms {
	uint32_t qpn, peer_qpn;
	uint32_t receive_psn, send_psn;
	uint32_t flow_label;
	uint8_t traffic_class;
	uint8_t mtu;
	uint8_t ack_timeout;
	uint8_t responder_resources, initiator_depth;
	uint8_t retry_count, rnr_retry;
};

TAILQ_HEAD(shcm_timers, shcm_id);

struct shcm_id {
	LIST_ENTRY(shcm_id) link;
	LIST_ENTRY(shcm_id)
	alike; /* in by_peer_number if it is passive; else, once bound, by_port */
	LIST_ENTRY(shcm_id) channel_link;
	LIST_ENTRY(shcm_id) established_link;
	TAILQ_ENTRY(shcm_id) timer_link;
	struct shcm_timers *timers; /* the queue that it is in, if any */
	TAILQ_HEAD(, shcm_event) events;
	struct shcm_manager *manager;
	/* NULL once destroyed: it then stays for as long as it has a timer. */
	struct shcm_channel *channel;
	uint32_t number; /* on the wire; the program's handle is in its low bits */
	uint32_t peer_number;
	uint64_t user_handle; /* 0 until a request is accepted */
	uint32_t events_reported;
	enum shcm_state state;
	uint16_t port_space;
	bool is_datagram;
	bool is_passive;
	bool is_unfetched; /* a request whose handle the program has not been told */
	bool reuses_address;
	bool one_family;
	bool has_own_ack_timeout;
	unsigned int backlog; /* room for requests that the program has not fetched */
	struct shcm_address local, peer;
	struct shcm_terms terms;
	uint64_t transaction;
	uint8_t response_time, max_retries, retries_left;
	uint64_t deadline; /* 0 for none */
	uint8_t last_sent[MAD_SIZE];
};

struct shcm_event {
	TAILQ_ENTRY(shcm_event) link;
	TAILQ_ENTRY(shcm_event) id_link;
	struct shcm_id *id;
	struct shcm_id *request; /* the new id, if id is a listener */
	struct rdma_ucm_event_resp content;
};

/* An open file: a pair of sockets, with a byte on its way while there are events. */
struct shcm_channel {
	struct shcm_manager *manager;
	int fd; /* our end */
	TAILQ_HEAD(, shcm_event) events;
	LIST_HEAD(, shcm_id) ids;
};

LIST_HEAD(shcm_ids, shcm_id);

struct shcm_manager {
	pthread_mutex_t lock;
	unsigned int channel_count;
	struct shcm_gsi *gsi; /* NULL, and no thread, until an id needs an address */
	pthread_t thread;
	bool stops;
	int timer;
	uint64_t next_deadline;
	uint64_t guid;
	uint32_t next_handle;
	struct shcm_manager *forked_from;
	struct shcm_ids ids;
	struct shcm_ids by_port[UINT16_MAX + 1];
	struct shcm_ids by_peer_number[UINT16_MAX + 1];
	struct shcm_ids established[UINT16_MAX + 1]; /* by the peer's port */
	/* By exponent: timers of one length end in the order in which they were set. */
	struct shcm_timers timers[SHCM_TIMES];
	struct shcm_id *by_handle[SHCM_MAX_IDS];
};

static inline uint32_t
shcm_handle(const struct shcm_id *id)
{
	return id->number % SHCM_MAX_IDS;
}

/* manager.c */
struct shcm_manager *shcm_manager_new(void);
int shcm_manager_start(struct shcm_manager *manager);
/* Without the manager's lock. */
void shcm_manager_free(struct shcm_manager *manager);
/* NULL if there is no room. */
struct shcm_id *shcm_id_new(struct shcm_channel *channel, uint16_t port_space, bool is_datagram);
/* Takes leave of the peer. The id has no events waiting. */
void shcm_id_destroy(struct shcm_id *id);
void shcm_set_timer(struct shcm_id *id, unsigned int exponent);
void shcm_stop_timer(struct shcm_id *id);

/* channel.c. Where there is an fd, it is the program's end of the id's channel. */
/* Without memory, the event is lost and the result is false. */
bool shcm_post(struct shcm_id *id, struct shcm_id *request,
	       const struct rdma_ucm_event_resp *content);
void shcm_report(struct shcm_id *id, enum shcm_event_type type, int status);
int shcm_fetch(struct shcm_channel *channel, int fd, struct rdma_ucm_event_resp *content);
/* Drops the id's events, and the requests among them. */
void shcm_withdraw(struct shcm_id *id, int fd);
void shcm_migrate(struct shcm_id *id, int fd, struct shcm_channel *to);
void shcm_channel_clear(struct shcm_channel *channel);

/* addresses.c */
int shcm_bind(struct shcm_id *id, const struct sockaddr_in6 *address);
int shcm_listen(struct shcm_id *id, int backlog);
int shcm_resolve_address(struct shcm_id *id, const struct sockaddr_in6 *source,
			 const struct sockaddr_in6 *destination);
int shcm_resolve_route(struct shcm_id *id);
struct sockaddr_in6 shcm_socket_address(const struct shcm_address *address);
/* The largest that the route to a peer carries. */
int shcm_path_mtu(const struct shcm_manager *manager, const struct in6_addr *peer, uint8_t *mtu);
struct shcm_id *shcm_find_listener(const struct shcm_manager *manager, uint64_t service);

static inline sa_family_t
shcm_family(const struct in6_addr *gid)
{
	return IN6_IS_ADDR_V4MAPPED(gid) ? AF_INET : AF_INET6;
}

/* connect.c: what we send. */
int shcm_connect(struct shcm_id *id, const struct rdma_ucm_conn_param *given);
int shcm_accept(struct shcm_id *id, const struct rdma_ucm_conn_param *given);
int shcm_reject(struct shcm_id *id, enum mad_reason reason, const uint8_t *data, size_t size);
int shcm_disconnect(struct shcm_id *id);
/* The last word of an id that is being destroyed. */
void shcm_take_leave(struct shcm_id *id);
/* Puts the header on a message, and sends it. */
void shcm_send(const struct shcm_id *id, enum mad_kind kind, uint8_t mad[MAD_SIZE]);
void shcm_repeat(const struct shcm_id *id);
void shcm_enter(struct shcm_id *id, enum shcm_state state);
void shcm_time_out(struct shcm_id *id);

/* inbound.c: what we receive. */
void shcm_receive(struct shcm_manager *manager, const struct in6_addr *from,
		  const uint8_t mad[MAD_SIZE]);
/* The program has seen data arrive, which stands for an RTU that was lost. */
int shcm_notify(struct shcm_id *id, enum ibv_event_type event);

/* parameters.c: what a program sets and asks. */
int shcm_set_option(struct shcm_id *id, const struct rdma_ucm_set_option *option);
void shcm_query_route(const struct shcm_id *id, struct rdma_ucm_query_route_resp *route);
int shcm_qp_attributes(const struct shcm_id *id, enum ibv_qp_state state,
		       struct ib_uverbs_qp_attr *attributes);
struct ib_uverbs_ah_attr shcm_address_vector(const struct shcm_id *id);

#endif
