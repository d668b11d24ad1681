/* SPDX-License-Identifier: BSD-3-Clause */

/* The wire's round: it checks what has arrived, hands it to its QP, and gives each QP a turn. */

#include "roce/netdev.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/sigsegv.h"
#include "roce/connection.h"
#include "roce/icrc.h"

#define TRAINS_A_ROUND 16
#define PKEY_MEMBERSHIP 0x8000

struct arrival {
	struct shca_qp *qp;
	const struct shca_route *route;
	struct shca_packet packet;
};

struct turn {
	struct shca_connection *connection;
	bool worked;
};

struct shca_wire *
shca_wire_new(struct softhca *hca, const struct in6_addr *address)
{
	struct shca_wire *wire = aligned_alloc(_Alignof(struct shca_wire), sizeof(*wire));

	if (wire == NULL)
		return NULL;
	memset(wire, 0, sizeof(*wire));
	wire->hca = hca;
	wire->address = wire->incoming.route.destination = *address;
	wire->socket = wire->capture = -1;
	wire->window = SHCA_SMALLEST_WINDOW;
	wire->train_limit = SHCA_TRAIN_PACKETS;
	TAILQ_INIT(&wire->busy);
	return wire;
}

void
shca_wire_free(struct shca_wire *wire)
{
	if (wire == NULL)
		return;
	if (wire->socket >= 0)
		close(wire->socket);
	if (wire->capture >= 0)
		close(wire->capture);
	explicit_bzero(wire, sizeof(*wire)); /* the last trains may be plaintext */
	free(wire);
}

static void
break_qp(void *argument)
{
	struct shca_qp *qp = argument;

	/* The responder was abandoned, and will not complete the receive WQE that it held. */
	if (qp->connection != NULL)
		shca_connection_of(qp)->receiver.is_delivering = false;
	shca_qp_break(qp);
}

static void
run_guarded(struct shca_qp *qp, void (*run)(void *argument), void *argument)
{
	if (shca_guarded(run, argument))
		return;
	qp->ws.batch.job_count = 0;
	shca_explain(qp->hca,
		     "QP 0x%x: its memory has been unmapped or protected since it was registered",
		     qp->object.number);
	shca_raise(qp->hca, PRM_EVENT_QP_FATAL, qp->object.number);
	shca_guarded(break_qp, qp);
}

/* Returns the counter of the reason to drop it, or NULL. */
static uint64_t *
screen(struct shca_wire *wire, struct shca_route *route, uint8_t *bytes, size_t size,
       struct arrival *arrival)
{
	struct prm_wire_counters *counters = &wire->counters;
	const struct shca_packet *packet = &arrival->packet;
	const enum shca_flaw flaw = shca_packet_parse(&arrival->packet, bytes, size);
	struct shca_qp *qp;

	if (flaw != SHCA_FLAWLESS)
		return flaw == SHCA_BAD_LENGTH ? &counters->bad_length : &counters->bad_opcode;
	if (!shca_icrc_check(route, bytes, size))
		return &counters->bad_icrc;
	if ((packet->pkey | PKEY_MEMBERSHIP) != UINT16_MAX)
		return &counters->bad_pkey;
	qp = arrival->qp = shca_find(wire->hca, SHCA_QP, packet->qpn);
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
shca_wire_receive(struct shca_wire *wire, struct shca_route *route, uint8_t *bytes, size_t size)
{
	struct arrival arrival = { .route = route };
	uint64_t *dropped = screen(wire, route, bytes, size, &arrival);

	wire->counters.received++;
	if (wire->capture >= 0)
		shca_capture(wire, route, bytes, size);
	if (dropped != NULL)
		++*dropped;
	else
		run_guarded(arrival.qp, deliver, &arrival);
}

static bool
receive_train(struct shca_wire *wire)
{
	struct shca_train *train = &wire->incoming;
	size_t at = 0;

	if (shca_udp_receive(wire->socket, train) != 0)
		return false;
	train->route.ip_id = 0;
	do {
		shca_wire_receive(wire, &train->route, train->bytes + at,
				  MIN(train->packet_size, train->size - at));
		at += train->packet_size;
		train->route.ip_id++;
	} while (at < train->size);
	return true;
}

static void
take_turn(void *argument)
{
	struct turn *turn = argument;

	turn->worked |= shca_connection_turn(turn->connection);
}

bool
shca_wire_round(struct shca_wire *wire)
{
	struct shca_connection *next;
	struct turn turn = { 0 };

	/* Before the socket is read: a time-out must not pass over an answer that came in time. */
	wire->now = shca_now();
	for (int i = 0; i < TRAINS_A_ROUND && receive_train(wire); i++)
		turn.worked = true;
	for (turn.connection = TAILQ_FIRST(&wire->busy); turn.connection != NULL;
	     turn.connection = next) {
		next = TAILQ_NEXT(turn.connection, link);
		run_guarded(turn.connection->qp, take_turn, &turn);
	}
	shca_wire_flush(wire);
	return turn.worked;
}

bool
shca_wire_is_busy(const struct shca_wire *wire)
{
	return !TAILQ_EMPTY(&wire->busy);
}

void
shca_wire_await(const struct shca_wire *wire, long nanoseconds)
{
	ppoll(&(struct pollfd){ .fd = wire->socket, .events = POLLIN }, 1,
	      &(struct timespec){ .tv_nsec = nanoseconds }, NULL);
}

struct prm_wire_counters
shca_wire_counters(const struct shca_wire *wire)
{
	struct prm_wire_counters counters = wire->counters;

	counters.overruns = shca_udp_overruns(wire->socket);
	return counters;
}
