/* SPDX-License-Identifier: BSD-3-Clause */

/* The life of an endpoint: its number, its state with the time limit of that, and its events. */

#include "iwarp/endpoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/clock.h"

/* A QP names its endpoint as its peer's QP number. No QP's own number is this high. */
#define FIRST_NUMBER (UINT32_C(1) << 23)

#define PAUSE_MS 100
#define PEER_LIMIT_MS 10000
/* A reply, or an RTR, also waits for the peer's program. */
#define REPLY_LIMIT_MS 20000

struct shiw_endpoint *
shiw_endpoint_new(struct shiw_netdev *netdev, int socket)
{
	struct shiw_endpoint *endpoint =
		netdev->endpoint_count < SHIW_MAX_ENDPOINTS ? calloc(1, sizeof(*endpoint)) : NULL;

	if (endpoint == NULL) {
		close(socket);
		return NULL;
	}
	while (netdev->endpoints[++netdev->last_number % SHIW_MAX_ENDPOINTS] != NULL)
		;
	endpoint->netdev = netdev;
	endpoint->socket = socket;
	endpoint->record.number = FIRST_NUMBER + netdev->last_number % FIRST_NUMBER;
	TAILQ_INIT(&endpoint->children);
	netdev->endpoint_count++;
	/* Last: a child of fork() frees what it finds here, whatever this thread was doing. */
	__atomic_store_n(&netdev->endpoints[netdev->last_number % SHIW_MAX_ENDPOINTS], endpoint,
			 __ATOMIC_RELEASE);
	return endpoint;
}

struct shiw_endpoint *
shiw_endpoint_find(const struct shiw_netdev *netdev, uint32_t number)
{
	struct shiw_endpoint *endpoint = netdev->endpoints[number % SHIW_MAX_ENDPOINTS];

	return endpoint != NULL && endpoint->record.number == number ? endpoint : NULL;
}

/* Until it is answered and has a QP, what the peer sends stays in the socket. */
static uint32_t
interests_of(const struct shiw_endpoint *endpoint)
{
	const uint32_t output = endpoint->is_full ? EPOLLOUT : 0;

	switch (endpoint->state) {
	case SHIW_LISTENING:
	case SHIW_AWAITS_FRAME:
		return EPOLLIN;
	case SHIW_CONNECTING:
		return EPOLLOUT;
	case SHIW_OPEN:
		if (endpoint->connection == NULL)
			return EPOLLRDHUP;
		return endpoint->is_paused ? output : EPOLLIN | output;
	case SHIW_CLOSING:
		return endpoint->has_peer_closed ? output : EPOLLIN | output;
	default:
		return 0;
	}
}

void
shiw_endpoint_watch(struct shiw_endpoint *endpoint)
{
	struct epoll_event event = { interests_of(endpoint), { .u64 = endpoint->record.number } };
	const int change = event.events == 0	    ? EPOLL_CTL_DEL :
			   endpoint->interests == 0 ? EPOLL_CTL_ADD :
						      EPOLL_CTL_MOD;

	if (event.events == endpoint->interests)
		return;
	if (epoll_ctl(endpoint->netdev->epoll, change, endpoint->socket, &event) == 0)
		endpoint->interests = event.events;
	else
		shca_log(endpoint->netdev->hca, "to watch the socket for %s: %m",
			 SHIW_PEER(endpoint));
}

static void
set_timer(struct shiw_endpoint *endpoint)
{
	struct shiw_endpoints *timers = &endpoint->netdev->timers;
	unsigned int limit = PEER_LIMIT_MS;

	if (endpoint->deadline != 0)
		TAILQ_REMOVE(timers, endpoint, timer_link);
	endpoint->deadline = 0;
	if (endpoint->state == SHIW_PAUSED)
		limit = PAUSE_MS;
	else if ((endpoint->state == SHIW_AWAITS_FRAME && !endpoint->is_passive) ||
		 (endpoint->state == SHIW_OPEN && endpoint->rtr != 0 && !endpoint->may_send))
		limit = REPLY_LIMIT_MS;
	else if (endpoint->state == SHIW_CLOSED && endpoint->is_destroyed)
		limit = 0; /* the timers free it, when no caller holds it any more */
	else if (endpoint->state != SHIW_CONNECTING && endpoint->state != SHIW_AWAITS_FRAME &&
		 endpoint->state != SHIW_CLOSING)
		return;
	endpoint->deadline = shca_now() + limit * SHCA_NS_PER_MS;
	TAILQ_INSERT_TAIL(timers, endpoint, timer_link);
}

static void
free_buffer(struct shiw_buffer *buffer)
{
	uint8_t *bytes = __atomic_exchange_n(&buffer->bytes, NULL, __ATOMIC_ACQ_REL);

	if (bytes != NULL)
		explicit_bzero(bytes, buffer->to_wipe);
	free(bytes);
}

static void
release_stream(struct shiw_endpoint *endpoint)
{
	const int socket = __atomic_exchange_n(&endpoint->socket, -1, __ATOMIC_ACQ_REL);

	if (socket >= 0)
		close(socket);
	free_buffer(&endpoint->in);
	free_buffer(&endpoint->out);
}

void
shiw_endpoint_enter(struct shiw_endpoint *endpoint, enum shiw_state state)
{
	endpoint->state = state;
	set_timer(endpoint);
	shiw_endpoint_watch(endpoint);
	if (state == SHIW_CLOSED)
		release_stream(endpoint);
}

/* One at a time is enough: an endpoint does nothing more until the manager has answered. */
void
shiw_endpoint_report(struct shiw_endpoint *endpoint, enum prm_endpoint_event event, int error)
{
	struct shiw_netdev *netdev = endpoint->netdev;

	if (TAILQ_EMPTY(&netdev->events))
		eventfd_write(netdev->event_fd, 1);
	if (endpoint->record.event == PRM_ENDPOINT_NO_EVENT)
		TAILQ_INSERT_TAIL(&netdev->events, endpoint, event_link);
	endpoint->record.event = event;
	endpoint->record.error = error;
}

void
shiw_endpoint_adopt(struct shiw_endpoint *listener, struct shiw_endpoint *child)
{
	child->listener = listener;
	TAILQ_INSERT_TAIL(&listener->children, child, child_link);
	listener->child_count++;
}

static void
leave_queues(struct shiw_endpoint *endpoint)
{
	if (endpoint->record.event != PRM_ENDPOINT_NO_EVENT)
		TAILQ_REMOVE(&endpoint->netdev->events, endpoint, event_link);
	endpoint->record.event = PRM_ENDPOINT_NO_EVENT;
	if (endpoint->listener == NULL)
		return;
	TAILQ_REMOVE(&endpoint->listener->children, endpoint, child_link);
	endpoint->listener->child_count--;
	endpoint->listener = NULL;
}

bool
shiw_endpoint_next_event(struct shiw_netdev *netdev, struct prm_endpoint *record)
{
	struct shiw_endpoint *endpoint = TAILQ_FIRST(&netdev->events);

	if (endpoint == NULL) {
		eventfd_read(netdev->event_fd, &(eventfd_t){ 0 });
		return false;
	}
	*record = endpoint->record;
	record->local_port = endpoint->local.port;
	record->peer_port = endpoint->peer.port;
	memcpy(record->local_gid, &endpoint->local.address, sizeof(record->local_gid));
	memcpy(record->peer_gid, &endpoint->peer.address, sizeof(record->peer_gid));
	leave_queues(endpoint);
	return true;
}

void
shiw_endpoint_destroy(struct shiw_endpoint *endpoint)
{
	leave_queues(endpoint);
	endpoint->is_destroyed = true;
	if (endpoint->state == SHIW_CLOSED)
		set_timer(endpoint);
}

void
shiw_endpoint_reap(struct shiw_endpoint *endpoint)
{
	struct shiw_netdev *netdev = endpoint->netdev;

	TAILQ_REMOVE(&netdev->timers, endpoint, timer_link);
	netdev->endpoints[endpoint->record.number % SHIW_MAX_ENDPOINTS] = NULL;
	netdev->endpoint_count--;
	shiw_endpoint_free(endpoint);
}

void
shiw_endpoint_free(struct shiw_endpoint *endpoint)
{
	release_stream(endpoint);
	explicit_bzero(endpoint, sizeof(*endpoint)); /* private data often has remote keys */
	free(endpoint);
}

const char *
shiw_peer_text(const struct shiw_endpoint *endpoint, char text[SHIW_PEER_TEXT_SIZE])
{
	const bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(&endpoint->peer.address);
	char address[INET6_ADDRSTRLEN];

	snprintf(text, SHIW_PEER_TEXT_SIZE, is_ipv4 ? "%s:%u" : "[%s]:%u",
		 mlx5sig_ip_format(&endpoint->peer.address, address), endpoint->peer.port);
	return text;
}
