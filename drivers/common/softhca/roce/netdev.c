/* SPDX-License-Identifier: BSD-3-Clause */

/* Polls the port: checks each packet that arrives, hands it to its QP, and lets the QPs send. */

#include "roce/netdev.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/port.h"
#include "rdma/guard.h"
#include "roce/connection.h"

#define GSO_BATCHES_A_POLL 16
/* A socket that was empty this short a time ago is unlikely to hold a second batch. */
#define JUST_NOW_NS 5000
/* Nothing tells the adapter of a new receive WQE. */
#define PAUSED_NAP_NS 50000
/* After this many packets in one poll, more are due. Waking up for them would slow their sender. */
#define STREAM_PACKETS 8
#define STREAM_GAP_NS 40000
#define PKEY_MEMBERSHIP 0x8000

struct arrival {
	struct shca_qp *qp;
	const struct shca_route *route;
	struct shca_packet packet;
};

struct poll_state {
	struct shca_connection *connection;
	bool worked;
};

struct shca_netdev *
shca_netdev_new(struct softhca *hca, const struct in6_addr *address)
{
	struct shca_netdev *netdev = aligned_alloc(_Alignof(struct shca_netdev), sizeof(*netdev));

	if (netdev == NULL)
		return NULL;
	memset(netdev, 0, sizeof(*netdev));
	netdev->hca = hca;
	netdev->address = netdev->incoming.route.destination = *address;
	netdev->socket = netdev->capture = netdev->flow.monitor = -1;
	netdev->max_in_flight = SHCA_MIN_IN_FLIGHT;
	netdev->gso_limit = SHCA_GSO_MAX_PACKETS;
	TAILQ_INIT(&netdev->busy);
	return netdev;
}

void
shca_netdev_free(struct shca_netdev *netdev)
{
	if (netdev == NULL)
		return;
	if (netdev->socket >= 0)
		close(netdev->socket);
	if (netdev->capture >= 0)
		close(netdev->capture);
	if (netdev->flow.monitor >= 0)
		close(netdev->flow.monitor);
	explicit_bzero(netdev, sizeof(*netdev)); /* the last packets may be plaintext */
	free(netdev);
}

void
shca_netdev_guard(struct shca_qp *qp, void (*run)(void *argument), void *argument)
{
	struct shca_connection *connection = shca_connection_of(qp);

	shca_guard_qp(qp, run, argument,
		      connection != NULL ? &connection->receiver.is_delivering : NULL);
}

/* Returns the counter of the reason to drop it, or NULL. */
static uint64_t *
check_packet(struct shca_netdev *netdev, struct shca_route *route, uint8_t *bytes, size_t size,
	     struct arrival *arrival)
{
	struct prm_wire_counters *counters = &netdev->counters;
	const struct shca_packet *packet = &arrival->packet;
	const enum shca_parse_result result = shca_packet_parse(&arrival->packet, bytes, size);
	struct shca_qp *qp;

	if (result != SHCA_PARSED)
		return result == SHCA_BAD_LENGTH ? &counters->bad_length : &counters->bad_opcode;
	if (!shca_icrc_check(route, bytes, size))
		return &counters->bad_icrc;
	if ((packet->pkey | PKEY_MEMBERSHIP) != UINT16_MAX)
		return &counters->bad_pkey;
	qp = arrival->qp = shca_find(netdev->hca, SHCA_QP, packet->qpn);
	if (qp == NULL || qp->context.service != packet->service || !shca_is_listening(qp))
		return &counters->bad_qp;
	if (packet->service != PRM_SERVICE_UD &&
	    (qp->connection == NULL ||
	     !IN6_ARE_ADDR_EQUAL(&route->source, &shca_connection_of(qp)->route.destination)))
		return &counters->bad_source;
	return NULL;
}

static void
deliver(void *argument)
{
	const struct arrival *arrival = argument;
	const struct shca_packet *packet = &arrival->packet;
	struct shca_qp *qp = arrival->qp;

	if (packet->service == PRM_SERVICE_UD)
		shca_datagram_receive(qp, arrival->route, packet);
	else if (packet->traits & SHCA_ANY_RESPONSE)
		shca_sender_receive(qp->connection, packet);
	else
		shca_receiver_receive(qp->connection, packet);
}

bool
shca_netdev_receive(struct shca_netdev *netdev, struct shca_route *route, uint8_t *bytes,
		    size_t size)
{
	struct arrival arrival = { .route = route };
	uint64_t *dropped = check_packet(netdev, route, bytes, size, &arrival);

	if (dropped == NULL && shca_flow_pauses_for(netdev, arrival.qp, &arrival.packet))
		return false;
	netdev->counters.received++;
	shca_netdev_capture(netdev, route, bytes, size);
	if (dropped != NULL)
		++*dropped;
	else
		shca_netdev_guard(arrival.qp, deliver, &arrival);
	if (netdev->held_count == SHCA_HELD_CQES)
		shca_release_cqes(netdev);
	return true;
}

/* Goes on with the batch in hand, if a packet of it had to wait. Returns whether it got through. */
static bool
receive_gso_batch(struct shca_netdev *netdev)
{
	struct shca_gso_batch *gso_batch = &netdev->incoming;

	if (!atomic_load_explicit(&netdev->flow.is_paused, memory_order_relaxed)) {
		if (shca_udp_receive(netdev->socket, gso_batch) != 0)
			return false;
		if (shca_port_is_down(netdev->hca))
			return true;
		gso_batch->route.ip_id = 0;
		netdev->delivered = 0;
	}
	do {
		const size_t at = netdev->delivered;
		const bool is_taken =
			shca_netdev_receive(netdev, &gso_batch->route, gso_batch->bytes + at,
					    MIN(gso_batch->packet_size, gso_batch->size - at));

		atomic_store_explicit(&netdev->flow.is_paused, !is_taken, memory_order_relaxed);
		if (!is_taken)
			return false;
		netdev->delivered += gso_batch->packet_size;
		gso_batch->route.ip_id++;
	} while (netdev->delivered < gso_batch->size);
	return true;
}

/* Returns whether any packet was handled. */
static bool
receive(struct shca_netdev *netdev)
{
	const int most = netdev->now - netdev->found_empty < JUST_NOW_NS ? 1 : GSO_BATCHES_A_POLL;
	const uint64_t before = netdev->counters.received;

	for (int i = 0; i < most && receive_gso_batch(netdev); i++)
		;
	if (netdev->counters.received - before >= STREAM_PACKETS)
		atomic_store_explicit(&netdev->awake_until, shca_now() + STREAM_GAP_NS,
				      memory_order_relaxed);
	netdev->found_empty = netdev->counters.received == before ? netdev->now : 0;
	return netdev->counters.received != before;
}

static void
poll_connection(void *argument)
{
	struct poll_state *poll_state = argument;

	poll_state->worked |= shca_connection_poll(poll_state->connection);
}

static bool
poll_connections(struct shca_netdev *netdev)
{
	struct shca_connection *next;
	struct poll_state poll_state = { 0 };

	for (poll_state.connection = TAILQ_FIRST(&netdev->busy); poll_state.connection != NULL;
	     poll_state.connection = next) {
		next = TAILQ_NEXT(poll_state.connection, link);
		shca_netdev_guard(poll_state.connection->qp, poll_connection, &poll_state);
	}
	return poll_state.worked;
}

bool
shca_netdev_poll(struct shca_netdev *netdev)
{
	bool worked;

	/* Before the socket is read: a time-out must not pass over an answer that came in time. */
	netdev->now = shca_now();
	worked = receive(netdev);
	worked |= poll_connections(netdev);
	shca_netdev_flush(netdev);
	shca_release_cqes(netdev);
	return worked;
}

/* Time stands still here, as the answer that a timer waits for may be in the socket. */
bool
shca_netdev_send(struct shca_netdev *netdev)
{
	bool has_more = poll_connections(netdev);

	if (has_more)
		has_more = poll_connections(netdev);
	shca_netdev_flush(netdev);
	return !has_more;
}

bool
shca_netdev_is_busy(const struct shca_netdev *netdev)
{
	return !TAILQ_EMPTY(&netdev->busy);
}

void
shca_netdev_await(const struct shca_netdev *netdev, int wakeup, long nanoseconds)
{
	const bool is_paused = atomic_load_explicit(&netdev->flow.is_paused, memory_order_relaxed);
	struct pollfd sources[] = { { .fd = wakeup, .events = POLLIN },
				    { .fd = is_paused ? -1 : netdev->socket, .events = POLLIN } };

	if (shca_now() < atomic_load_explicit(&netdev->awake_until, memory_order_relaxed))
		return;
	ppoll(sources, ARRAY_DIM(sources),
	      &(struct timespec){ .tv_nsec = is_paused ? MIN(nanoseconds, PAUSED_NAP_NS) :
							 nanoseconds },
	      NULL);
}

struct prm_wire_counters
shca_netdev_counters(const struct shca_netdev *netdev)
{
	struct prm_wire_counters counters = netdev->counters;

	counters.overruns = shca_udp_overruns(netdev->socket);
	return counters;
}
