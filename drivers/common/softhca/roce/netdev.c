/* SPDX-License-Identifier: BSD-3-Clause */

/* Polls the port: checks each packet that arrives, hands it to its QP, and lets the QPs send. */

#include "roce/netdev.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/port.h"
#include "core/sigsegv.h"
#include "roce/connection.h"
#include "roce/icrc.h"

#define GSO_BATCHES_A_POLL 16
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
	netdev->socket = netdev->capture = -1;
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
	explicit_bzero(netdev, sizeof(*netdev)); /* the last packets may be plaintext */
	free(netdev);
}

static void
abandon_qp(void *argument)
{
	struct shca_qp *qp = argument;

	/* The responder was abandoned, and will not complete the receive WQE that it held. */
	if (qp->connection != NULL)
		shca_connection_of(qp)->receiver.is_delivering = false;
	shca_qp_to_error(qp);
}

static void
run_guarded(struct shca_qp *qp, void (*run)(void *argument), void *argument)
{
	if (shca_catch_bad_access(run, argument))
		return;
	qp->ws.batch.job_count = 0;
	shca_log(qp->hca,
		 "QP 0x%x: its memory has been unmapped or protected since it was registered",
		 qp->object.number);
	shca_raise(qp->hca, PRM_EVENT_QP_FATAL, qp->object.number);
	shca_catch_bad_access(abandon_qp, qp);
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

void
shca_netdev_receive(struct shca_netdev *netdev, struct shca_route *route, uint8_t *bytes,
		    size_t size)
{
	struct arrival arrival = { .route = route };
	uint64_t *dropped = check_packet(netdev, route, bytes, size, &arrival);

	netdev->counters.received++;
	if (netdev->capture >= 0)
		shca_capture(netdev, route, bytes, size);
	if (dropped != NULL)
		++*dropped;
	else
		run_guarded(arrival.qp, deliver, &arrival);
}

static bool
receive_gso_batch(struct shca_netdev *netdev)
{
	struct shca_gso_batch *gso_batch = &netdev->incoming;
	size_t at = 0;

	if (shca_udp_receive(netdev->socket, gso_batch) != 0)
		return false;
	if (shca_port_is_down(netdev->hca))
		return true;
	gso_batch->route.ip_id = 0;
	do {
		shca_netdev_receive(netdev, &gso_batch->route, gso_batch->bytes + at,
				    MIN(gso_batch->packet_size, gso_batch->size - at));
		at += gso_batch->packet_size;
		gso_batch->route.ip_id++;
	} while (at < gso_batch->size);
	return true;
}

static void
poll_connection(void *argument)
{
	struct poll_state *poll_state = argument;

	poll_state->worked |= shca_connection_poll(poll_state->connection);
}

bool
shca_netdev_poll(struct shca_netdev *netdev)
{
	struct shca_connection *next;
	struct poll_state poll_state = { 0 };

	/* Before the socket is read: a time-out must not pass over an answer that came in time. */
	netdev->now = shca_now();
	for (int i = 0; i < GSO_BATCHES_A_POLL && receive_gso_batch(netdev); i++)
		poll_state.worked = true;
	for (poll_state.connection = TAILQ_FIRST(&netdev->busy); poll_state.connection != NULL;
	     poll_state.connection = next) {
		next = TAILQ_NEXT(poll_state.connection, link);
		run_guarded(poll_state.connection->qp, poll_connection, &poll_state);
	}
	shca_netdev_flush(netdev);
	return poll_state.worked;
}

bool
shca_netdev_is_busy(const struct shca_netdev *netdev)
{
	return !TAILQ_EMPTY(&netdev->busy);
}

void
shca_netdev_await(const struct shca_netdev *netdev, long nanoseconds)
{
	ppoll(&(struct pollfd){ .fd = netdev->socket, .events = POLLIN }, 1,
	      &(struct timespec){ .tv_nsec = nanoseconds }, NULL);
}

struct prm_wire_counters
shca_netdev_counters(const struct shca_netdev *netdev)
{
	struct prm_wire_counters counters = netdev->counters;

	counters.overruns = shca_udp_overruns(netdev->socket);
	return counters;
}
