/* SPDX-License-Identifier: BSD-3-Clause */

/* Gathers packets into trains, so that one system call sends up to 64 KiB. */

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/ip.h>

#include "roce/icrc.h"
#include "roce/netdev.h"

struct shca_route
shca_wire_route(const struct shca_wire *wire, const uint8_t *gid, unsigned int traffic_class,
		unsigned int hop_limit)
{
	struct shca_route route = { .source = wire->address,
				    .source_port = SHCA_ROCE_PORT,
				    .traffic_class = traffic_class,
				    .hop_limit = hop_limit != 0 ? hop_limit : IPDEFTTL };

	memcpy(&route.destination, gid, PRM_GID_SIZE);
	return route;
}

static bool
may_join(const struct shca_wire *wire, const struct shca_route *route, size_t size)
{
	const struct shca_train *train = &wire->outgoing;

	return wire->train_packets < wire->train_limit && size <= train->packet_size &&
	       train->size == wire->train_packets * train->packet_size &&
	       train->size + size <= SHCA_TRAIN_BYTES &&
	       IN6_ARE_ADDR_EQUAL(&route->destination, &train->route.destination) &&
	       route->traffic_class == train->route.traffic_class &&
	       route->hop_limit == train->route.hop_limit;
}

uint8_t *
shca_wire_draft(struct shca_wire *wire, const struct shca_route *route,
		const struct shca_packet *packet)
{
	struct shca_train *train = &wire->outgoing;

	wire->draft_size = shca_packet_size(packet);
	if (!may_join(wire, route, wire->draft_size))
		shca_wire_flush(wire);
	if (wire->train_packets == 0) {
		train->route = *route;
		train->packet_size = wire->draft_size;
	}
	return shca_packet_build(packet, train->bytes + train->size);
}

void
shca_wire_commit(struct shca_wire *wire)
{
	struct shca_train *train = &wire->outgoing;
	uint8_t *packet = train->bytes + train->size;

	train->route.ip_id = wire->train_packets++;
	train->size += wire->draft_size;
	shca_icrc_seal(&train->route, packet, wire->draft_size);
	if (wire->capture >= 0)
		shca_capture(wire, &train->route, packet, wire->draft_size);
}

static const char *
way_out(const struct shca_route *route, int error)
{
	const bool from_loopback = IN6_IS_ADDR_LOOPBACK(&route->source) ||
				   (IN6_IS_ADDR_V4MAPPED(&route->source) &&
				    route->source.s6_addr[12] == IN_LOOPBACKNET);

	if (error == EAFNOSUPPORT)
		return "; both adapters need IPv4 addresses, or both IPv6";
	if (error == EMSGSIZE || (error == EINVAL && !from_loopback))
		return "; the QP's path MTU may be too large for the route";
	return from_loopback ? "; a loopback address reaches this machine only" : "";
}

/* To the transport it is a loss like any other. */
static void
fail_to_send(struct shca_wire *wire, int error)
{
	const struct shca_route *route = &wire->outgoing.route;
	char address[INET6_ADDRSTRLEN];

	wire->counters.unsent += wire->train_packets;
	/* The interface cannot compute checksums, without which Linux cuts no trains. */
	if (error == EIO)
		wire->train_limit = 1;
	if (error == EIO || error == EAGAIN || error == ENOBUFS || error == wire->last_send_error)
		return;
	wire->last_send_error = error;
	inet_ntop(AF_INET6, &route->destination, address, sizeof(address));
	shca_explain(wire->hca, "to send %zu bytes to %s: %s%s", wire->outgoing.packet_size,
		     address, strerror(error), way_out(route, error));
}

void
shca_wire_flush(struct shca_wire *wire)
{
	int status;

	if (wire->train_packets == 0)
		return;
	status = shca_udp_send(wire->socket, &wire->outgoing);
	if (status == 0)
		wire->counters.sent += wire->train_packets;
	else
		fail_to_send(wire, -status);
	wire->train_packets = 0;
	wire->outgoing.size = 0;
}
