/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The connection manager behind /dev/infiniband/rdma_cm: ids, ports, events and timers. A back end
 * (struct shcm_backend) exchanges the messages with the peer. A program's commands and the
 * manager's thread, which handles messages and time-outs, both work under the manager's lock.
 * Functions that can fail return 0 or a positive errno, as in uverbs/device.h.
 */

#ifndef SHCA_CM_H
#define SHCA_CM_H

#include <endian.h>
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/queue.h>

#include <infiniband/verbs.h>
#include <rdma/rdma_user_cm.h>

#include "util/compiler.h"
#include "util/ip.h"

/* The size of librdmacm's table of ids. */
#define SHCM_MAX_IDS 65536
/* Half a second. Linux waits 4 s for an answer, and so takes over a minute to miss a peer. */
#define SHCM_RESPONSE_TIME 17
/* A time is an exponent of five bits: 4.096 us times 2 to that power. */
#define SHCM_TIMES 32
#define SHCM_RETRIES 15
#define SHCM_ACK_TIMEOUT 17
#define SHCM_UDP_QKEY 0x01234567
#define SHCM_PSN_MASK 0xffffff
/* The longest message of any back end. */
#define SHCM_MESSAGE_SIZE 256

/* The numbers that librdmacm expects. Its header cannot be used beside the kernel's. */
enum shcm_event_type {
	SHCM_EVENT_ADDRESS_RESOLVED = 0,
	SHCM_EVENT_ADDRESS_ERROR = 1,
	SHCM_EVENT_ROUTE_RESOLVED = 2,
	SHCM_EVENT_REQUEST = 4,
	SHCM_EVENT_RESPONSE = 5,
	SHCM_EVENT_CONNECT_ERROR = 6,
	SHCM_EVENT_UNREACHABLE = 7,
	SHCM_EVENT_REJECTED = 8,
	SHCM_EVENT_ESTABLISHED = 9,
	SHCM_EVENT_DISCONNECTED = 10,
	SHCM_EVENT_DEVICE_REMOVAL = 11,
	SHCM_EVENT_TIMEWAIT_EXIT = 15,
	SHCM_EVENT_USER = 18,
	SHCM_EVENT_INTERNAL = 19,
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
	/* If not 0, the address of this machine by which the program knows that adapter. */
	in_addr_t alias;
};

/* The connection's parameters that both ends agree on, as the local QP sees them. */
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
	/* In by_peer_number if the id is passive; else, once it is bound, in by_port. */
	LIST_ENTRY(shcm_id) bucket_link;
	LIST_ENTRY(shcm_id) channel_link;
	LIST_ENTRY(shcm_id) established_link;
	TAILQ_ENTRY(shcm_id) timer_link;
	struct shcm_timers *timers; /* the queue that it is in, if any */
	TAILQ_HEAD(, shcm_event) events;
	struct shcm_manager *manager;
	/* NULL once destroyed: it then stays for as long as it has a timer. */
	struct shcm_channel *channel;
	uint32_t number; /* in messages; the program's handle is in its low bits */
	uint32_t peer_number;
	uint64_t user_handle; /* 0 until a request is accepted */
	uint32_t events_reported;
	enum shcm_state state;
	uint16_t port_space;
	bool is_datagram;
	bool is_passive;
	bool has_lost_device; /* it gets no more events, and can only be destroyed */
	bool is_unfetched; /* a request whose handle the program has not been told */
	bool reuses_address;
	bool one_family;
	bool has_own_ack_timeout;
	unsigned int backlog; /* room for requests that the program has not fetched */
	LIST_ENTRY(shcm_id) announced_link;
	int announcement; /* a listener's socket in loopback.c, or -1 */
	struct shcm_address local, peer;
	struct shcm_terms terms;
	uint64_t transaction;
	uint8_t response_time, max_retries, retries_left;
	uint64_t deadline; /* 0 for none */
	uint8_t last_sent[SHCM_MESSAGE_SIZE];
	/* iWARP: the adapter's, or 0. A listener may have one for each IP version. */
	uint32_t endpoints[2];
	bool has_chosen_port; /* the program has named it */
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

/* A protocol that sets up connections: InfiniBand's in cm/ib/, which RoCE uses, or cm/iw/. */
struct shcm_backend {
	uint8_t hop_limit;
	/* An id is a TCP port of the host. So there is no UD, and loopback addresses are real ones.
	 */
	bool is_tcp;

	/* Attaches to the adapter. Returns 0 or an errno. */
	int (*open)(struct shcm_manager *manager);
	void (*close)(struct shcm_manager *manager);
	/* The adapter's address. */
	const struct in6_addr *(*gid)(const struct shcm_manager *manager);
	/* The manager's thread calls receive, for one message, when this descriptor is readable. */
	int (*fd)(const struct shcm_manager *manager);
	void (*receive)(struct shcm_manager *manager);

	/* The program's commands of the same names. */
	int (*listen)(struct shcm_id *id);
	int (*connect)(struct shcm_id *id, const struct rdma_ucm_conn_param *given);
	int (*accept)(struct shcm_id *id, const struct rdma_ucm_conn_param *given);
	int (*reject)(struct shcm_id *id, const struct rdma_ucm_reject *request);
	int (*disconnect)(struct shcm_id *id);
	int (*notify)(struct shcm_id *id, enum ibv_event_type event);

	/* The id is being destroyed, or the process exits: rejects or disconnects its peer. */
	void (*abort)(struct shcm_id *id);
	/* The id's timer has expired. */
	void (*time_out)(struct shcm_id *id);
};

/* The adapter at which an address of this machine and a port were found. */
struct shcm_found {
	uint32_t wanted, adapter;
	uint16_t port;
};

struct shcm_manager {
	const struct shcm_backend *backend;
	pthread_mutex_t lock;
	unsigned int channel_count;
	/* The back end's hold on the adapter. NULL, with no thread, until an id needs an address.
	 */
	void *attachment;
	pthread_t thread;
	bool stops;
	bool has_lost_device;
	int timer;
	uint64_t next_deadline;
	uint64_t guid;
	uint32_t next_handle;
	struct shcm_found last_found;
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

/* The hash uses both halves of the number: every softhca starts with the same low one. */
static inline struct shcm_ids *
shcm_requests_of(struct shcm_manager *manager, uint32_t peer_number)
{
	return &manager->by_peer_number[(uint16_t)(peer_number ^ peer_number >> 16)];
}

static inline const struct in6_addr *
shcm_own_gid(const struct shcm_manager *manager)
{
	return manager->backend->gid(manager);
}

/* ucma.c: the operations of the node, as struct shuv_node describes them. */
int shcm_node_open(const struct shcm_backend *backend, void **file);
int shcm_node_write(void *file, int fd, const void *bytes, size_t size);
void shcm_node_release(void *file);
void shcm_node_forked(void);
void shcm_node_exiting(void);

/* refusals.c. The first two print why, and return the errno. */
int shcm_refuse(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* For a call that the id's state does not allow. */
int shcm_out_of_turn(const struct shcm_id *id, const char *call, const char *needed);
/* Returns 0 if that much private data fits. */
int shcm_check_private_data(const char *call, size_t size, size_t room);

/* manager.c */
struct shcm_manager *shcm_manager_new(const struct shcm_backend *backend);
int shcm_manager_start(struct shcm_manager *manager);
/* The caller must not hold the manager's lock. */
void shcm_manager_free(struct shcm_manager *manager);
/* NULL if there is no room. */
struct shcm_id *shcm_id_new(struct shcm_channel *channel, uint16_t port_space, bool is_datagram);
/* Makes an id for a request, and tells the listener. NULL if either has no room. */
struct shcm_id *shcm_admit(struct shcm_id *listener, uint32_t peer_number,
			   const struct rdma_ucm_event_resp *event);
void shcm_set_state(struct shcm_id *id, enum shcm_state state);
/* For a request that found no listener. If it returns true, a timer is set to try again. */
bool shcm_waits_for_listener(struct shcm_id *id);
/* Rejects or disconnects the peer. The id must have no events waiting. */
void shcm_id_destroy(struct shcm_id *id);
/* For the back end: tells the ids that are tied to the adapter that it has been removed. */
void shcm_lose_device(struct shcm_manager *manager);
void shcm_set_timer(struct shcm_id *id, unsigned int exponent);
void shcm_stop_timer(struct shcm_id *id);

/* channel.c. Where there is an fd, it is the program's end of the id's channel. */
/* After ENOMEM the event is lost. */
int shcm_post(struct shcm_id *id, struct shcm_id *request,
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
/* At exit: gives the advice that was held back, if the program found no address to use. */
void shcm_advise(void);
struct sockaddr_in6 shcm_socket_address(const struct shcm_address *address);
/* The largest MTU that the route to a peer carries. */
int shcm_path_mtu(const struct shcm_manager *manager, const struct in6_addr *peer, uint8_t *mtu);
struct shcm_id *shcm_find_listener(const struct shcm_manager *manager, uint64_t port_space,
				   uint16_t port);

static inline sa_family_t
shcm_family(const struct in6_addr *gid)
{
	return IN6_IS_ADDR_V4MAPPED(gid) ? AF_INET : AF_INET6;
}

static inline in_addr_t
shcm_ipv4_of(const struct shcm_address *address)
{
	return address->alias != 0 ? address->alias : address->gid.s6_addr32[3];
}

/* loopback.c */
bool shcm_is_loopback(const struct in6_addr *gid);
bool shcm_is_the_hosts(const struct in6_addr *gid);
/* The adapter's address if it is of that IP version, and otherwise loopback's. */
struct in6_addr shcm_own_or_loopback(const struct shcm_manager *manager, sa_family_t family);
/* Whether it is an IPv4 address of this machine, and the adapter is on IPv4's loopback. */
bool shcm_may_be_alias(const struct shcm_manager *manager, const struct in6_addr *gid);
/* Lets the machine's other processes find a listener, until it is retracted. */
int shcm_announce(struct shcm_id *id);
void shcm_retract(struct shcm_id *id);
void shcm_retract_all(void);
/* If the id's peer is an address of this machine, replaces it by that of the adapter that listens
 * there. */
void shcm_follow_loopback(struct shcm_id *id);

/* parameters.c: what a program sets and asks. */
int shcm_set_option(struct shcm_id *id, const struct rdma_ucm_set_option *option);
void shcm_query_route(const struct shcm_id *id, struct rdma_ucm_query_route_resp *route);
int shcm_qp_attributes(const struct shcm_id *id, enum ibv_qp_state state,
		       struct ib_uverbs_qp_attr *attributes);
struct ib_uverbs_ah_attr shcm_address_vector(const struct shcm_id *id);

#endif
