/* SPDX-License-Identifier: BSD-3-Clause */

/* iWARP's table of transport operations: polls the sockets and timers, and serves the manager. */

#include "iwarp/iwarp.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/port.h"
#include "iwarp/connection.h"
#include "iwarp/tcp.h"
#include "rdma/capture.h"
#include "rdma/guard.h"

#define SOCKETS_A_POLL 64
#define SWEEP_EVERY_NS (50 * SHCA_NS_PER_MS)
/* A QP with work to do survives an injected outage for this long. */
#define LONGEST_OUTAGE_NS (5000 * SHCA_NS_PER_MS)

struct visit {
	struct shiw_connection *connection;
	uint32_t ready; /* epoll's events */
	bool worked;
};

static size_t
slots_used(const struct shiw_netdev *netdev)
{
	return MIN(netdev->last_number + 1, SHIW_MAX_ENDPOINTS);
}

static void
close_netdev(void *opaque)
{
	struct shiw_netdev *netdev = opaque;
	const int descriptors[] = { netdev->epoll, netdev->event_fd, netdev->capture };

	for (size_t i = 0; i < slots_used(netdev); i++)
		if (netdev->endpoints[i] != NULL)
			shiw_endpoint_free(netdev->endpoints[i]);
	for (size_t i = 0; i < ARRAY_DIM(descriptors); i++)
		if (descriptors[i] >= 0)
			close(descriptors[i]);
	free(netdev);
}

/* Any number of adapters can share an address, as each endpoint has a port of its own. */
static int
open_netdev(struct softhca *hca, struct softhca_binding *binding, void **opened)
{
	int error = shiw_tcp_check_address(&binding->address);
	struct shiw_netdev *netdev = error == 0 ? calloc(1, sizeof(*netdev)) : NULL;

	if (netdev == NULL)
		return error != 0 ? error : -ENOMEM;
	netdev->hca = hca;
	TAILQ_INIT(&netdev->events);
	TAILQ_INIT(&netdev->timers);
	TAILQ_INIT(&netdev->busy);
	netdev->capture = shca_capture_open(hca, binding);
	netdev->epoll = epoll_create1(EPOLL_CLOEXEC);
	netdev->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (netdev->epoll < 0 || netdev->event_fd < 0) {
		error = -errno;
		close_netdev(netdev);
		return error;
	}
	binding->mtu = PRM_MTU_4096; /* TCP cuts the stream, so this limits nothing */
	*opened = netdev;
	return 0;
}

static void
run_visit(void *argument)
{
	struct visit *visit = argument;
	struct shiw_connection *connection = visit->connection;

	if (visit->ready & EPOLLOUT) {
		shiw_stream_flush(connection->endpoint);
		shiw_retire_sent(connection);
	}
	if ((visit->ready & ~EPOLLOUT) || connection->endpoint->is_paused)
		shiw_receive(connection);
	if (visit->ready == 0 && !shca_qp_is_broken(connection->qp))
		visit->worked = shiw_transmit(connection);
}

/* With ready it takes what epoll has found, and without it sends. Returns whether it sent. */
static bool
visit(struct shiw_connection *connection, uint32_t ready)
{
	struct visit visit = { connection, ready };

	if (!shca_qp_is_broken(connection->qp) && !shca_port_is_down(connection->qp->hca))
		shca_guard_qp(connection->qp, run_visit, &visit, &connection->is_delivering);
	if (ready == 0)
		shiw_connection_settle(connection);
	return visit.worked;
}

static bool
poll_connections(struct shiw_netdev *netdev)
{
	bool worked = false;

	for (struct shiw_connection *connection = TAILQ_FIRST(&netdev->busy), *next;
	     connection != NULL; connection = next) {
		next = TAILQ_NEXT(connection, link);
		worked |= visit(connection, 0);
	}
	return worked;
}

static bool
poll_sockets(struct shiw_netdev *netdev)
{
	struct epoll_event events[SOCKETS_A_POLL];
	const int count = epoll_wait(netdev->epoll, events, SOCKETS_A_POLL, 0);

	for (int i = 0; i < count; i++) {
		struct shiw_endpoint *endpoint = shiw_endpoint_find(netdev, events[i].data.u64);

		/* An earlier event may have closed it. */
		if (endpoint == NULL || endpoint->interests == 0)
			continue;
		if (endpoint->state == SHIW_CLOSING)
			shiw_stream_linger(endpoint);
		else if (endpoint->state != SHIW_OPEN)
			shiw_handshake_step(endpoint);
		else if (endpoint->connection != NULL)
			visit(endpoint->connection, events[i].events);
		else
			shiw_stream_close(endpoint);
	}
	return count > 0;
}

static void
expire(struct shiw_endpoint *endpoint)
{
	if (endpoint->state == SHIW_PAUSED) {
		shiw_endpoint_enter(endpoint, SHIW_LISTENING);
	} else if (endpoint->state == SHIW_CLOSED) {
		shiw_endpoint_reap(endpoint);
	} else if (endpoint->state == SHIW_CLOSING) {
		shiw_endpoint_enter(endpoint, SHIW_CLOSED);
	} else if (endpoint->state == SHIW_OPEN && endpoint->connection == NULL) {
		/* Its RTR may be there: the socket is not read until it has a QP. */
		shiw_endpoint_enter(endpoint, SHIW_OPEN);
	} else if (endpoint->state == SHIW_OPEN) {
		shiw_connection_lose(endpoint->connection, ETIMEDOUT);
	} else {
		endpoint->netdev->counters.timeouts++;
		shiw_handshake_fail(endpoint, ETIMEDOUT);
	}
}

static void
run_timers(struct shiw_netdev *netdev)
{
	uint64_t now;

	if (TAILQ_EMPTY(&netdev->timers) || (now = shca_now()) < netdev->next_sweep)
		return;
	netdev->next_sweep = now + SWEEP_EVERY_NS;
	for (struct shiw_endpoint *endpoint = TAILQ_FIRST(&netdev->timers), *next; endpoint != NULL;
	     endpoint = next) {
		next = TAILQ_NEXT(endpoint, timer_link);
		if (endpoint->deadline <= now)
			expire(endpoint);
	}
}

/* The sockets are left alone meanwhile, so nothing comes or goes. */
static void
sit_out_outage(struct shiw_netdev *netdev)
{
	struct shiw_connection *connection;

	if (netdev->down_since == 0)
		netdev->down_since = shca_now();
	if (atomic_load(&netdev->hca->is_removed) && !netdev->has_told_removal)
		netdev->has_told_removal = eventfd_write(netdev->event_fd, 1) == 0;
	if (shca_now() - netdev->down_since < LONGEST_OUTAGE_NS)
		return;
	TAILQ_FOREACH(connection, &netdev->busy, link)
		if (!shca_qp_is_broken(connection->qp))
			shiw_connection_lose(connection, ENETDOWN);
}

static bool
poll_netdev(void *opaque)
{
	struct shiw_netdev *netdev = opaque;
	bool worked = false;

	if (shca_port_is_down(netdev->hca)) {
		sit_out_outage(netdev);
	} else {
		netdev->down_since = 0;
		worked = poll_sockets(netdev);
	}
	worked |= poll_connections(netdev);
	run_timers(netdev);
	return worked;
}

static bool
send_only(void *netdev)
{
	bool has_more = poll_connections(netdev);

	if (has_more)
		has_more = poll_connections(netdev);
	return !has_more;
}

static bool
awaits_peer(const void *opaque)
{
	const struct shiw_netdev *netdev = opaque;

	return !TAILQ_EMPTY(&netdev->busy);
}

static void
wait_for_sockets(const void *opaque, int wakeup, long nanoseconds)
{
	const struct shiw_netdev *netdev = opaque;
	struct pollfd sources[] = {
		{ wakeup, POLLIN }, { shca_port_is_down(netdev->hca) ? -1 : netdev->epoll, POLLIN }
	};

	ppoll(sources, ARRAY_DIM(sources), &(struct timespec){ .tv_nsec = nanoseconds }, NULL);
}

/* What is sent after the first call does not count, or a thread that still posts could keep us. */
static bool
is_settled(void *opaque)
{
	struct shiw_netdev *netdev = opaque;

	for (size_t i = 0; i < slots_used(netdev); i++) {
		struct shiw_endpoint *endpoint = netdev->endpoints[i];

		if (endpoint == NULL || endpoint->state == SHIW_CLOSED || endpoint->bytes_sent == 0)
			continue;
		if (endpoint->settles_at == 0)
			endpoint->settles_at = endpoint->bytes_sent;
		if (shiw_tcp_unacknowledged(endpoint->socket) >
		    endpoint->bytes_sent - endpoint->settles_at)
			return shca_port_is_down(netdev->hca);
	}
	return true;
}

static struct prm_wire_counters
counters(const void *opaque)
{
	const struct shiw_netdev *netdev = opaque;

	return netdev->counters;
}

static int
manage_endpoint(struct shiw_endpoint *endpoint, unsigned int opcode,
		const struct prm_endpoint *given)
{
	int error = 0;

	if ((opcode == PRM_CMD_ACCEPT || opcode == PRM_CMD_REJECT) &&
	    endpoint->state != SHIW_AWAITS_ANSWER)
		return ECONNRESET;
	if (opcode == PRM_CMD_ACCEPT && (error = shiw_accept(endpoint, given)) == 0)
		return 0;
	if (endpoint->connection != NULL)
		shiw_connection_stop(endpoint->connection);
	if (opcode == PRM_CMD_REJECT)
		shiw_reject(endpoint, given);
	shiw_hang_up(endpoint);
	if (opcode == PRM_CMD_DESTROY_ENDPOINT)
		shiw_endpoint_destroy(endpoint);
	return error;
}

static void
manage(void *opaque, unsigned int opcode, struct prm_endpoint *record)
{
	struct shiw_netdev *netdev = opaque;
	struct shiw_endpoint *endpoint = shiw_endpoint_find(netdev, record->number);

	if (opcode == PRM_CMD_NEXT_ENDPOINT_EVENT) {
		if (!shiw_endpoint_next_event(netdev, record))
			record->event = PRM_ENDPOINT_NO_EVENT;
	} else if (opcode == PRM_CMD_QUERY_EVENT_FD) {
		record->event_fd = netdev->event_fd;
	} else if (opcode == PRM_CMD_LISTEN) {
		record->error = shiw_listen(netdev, record);
	} else if (opcode == PRM_CMD_CONNECT) {
		record->error = shiw_connect(netdev, record);
	} else if (endpoint == NULL || endpoint->is_destroyed) {
		record->error = ENOENT;
	} else {
		record->error = manage_endpoint(endpoint, opcode, record);
	}
}

const struct shca_transport shca_iwarp_transport = {
	.is_reliable_only = true,
	.open = open_netdev,
	.close = close_netdev,
	.poll = poll_netdev,
	.send = send_only,
	.awaits_peer = awaits_peer,
	.wait = wait_for_sockets,
	.is_settled = is_settled,
	.counters = counters,
	.manage = manage,
	.connect = shiw_connection_new,
	.disconnect = shiw_connection_free,
	.post = shiw_post,
	.drain = shiw_connection_drain,
	.flush = shiw_connection_flush,
};
