/* SPDX-License-Identifier: BSD-3-Clause */

/* Gathers packets into GSO batches, so that one system call sends up to 64 KiB. */

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/ip.h>

#include "core/port.h"
#include "engines/codec/codecs.h"
#include "roce/netdev.h"

struct shca_route
shca_netdev_route(const struct shca_netdev *netdev, const uint8_t *gid, unsigned int traffic_class,
		  unsigned int hop_limit)
{
	struct shca_route route = { .source = netdev->address,
				    .source_port = SHCA_ROCE_PORT,
				    .traffic_class = traffic_class,
				    .hop_limit = hop_limit != 0 ? hop_limit : IPDEFTTL };

	memcpy(&route.destination, gid, PRM_GID_SIZE);
	return route;
}

static bool
may_join(const struct shca_netdev *netdev, const struct shca_route *route, size_t size)
{
	const struct shca_gso_batch *gso_batch = &netdev->outgoing;

	return netdev->gso_packets < netdev->gso_limit && size <= gso_batch->packet_size &&
	       gso_batch->size == netdev->gso_packets * gso_batch->packet_size &&
	       gso_batch->size + size <= SHCA_GSO_MAX_BYTES &&
	       IN6_ARE_ADDR_EQUAL(&route->destination, &gso_batch->route.destination) &&
	       route->traffic_class == gso_batch->route.traffic_class &&
	       route->hop_limit == gso_batch->route.hop_limit;
}

uint8_t *
shca_netdev_draft(struct shca_netdev *netdev, const struct shca_route *route,
		  const struct shca_packet *packet)
{
	struct shca_gso_batch *gso_batch = &netdev->outgoing;
	uint8_t *payload;

	netdev->draft_size = shca_packet_size(packet);
	if (!may_join(netdev, route, netdev->draft_size))
		shca_netdev_flush(netdev);
	if (netdev->gso_packets == 0) {
		gso_batch->route = *route;
		gso_batch->packet_size = netdev->draft_size;
	}
	gso_batch->route.ip_id = netdev->gso_packets;
	payload = shca_packet_build(packet, gso_batch->bytes + gso_batch->size);
	netdev->draft_icrc = shca_icrc_begin(&gso_batch->route, gso_batch->bytes + gso_batch->size,
					     netdev->draft_size);
	return payload;
}

uint32_t *
shca_netdev_payload_crc(struct shca_netdev *netdev, const uint8_t *payload, uint32_t length)
{
	const uint8_t *packet = netdev->outgoing.bytes + netdev->outgoing.size;
	struct shca_icrc *icrc = &netdev->draft_icrc;
	const size_t headers = payload - packet;

	if (headers > icrc->summed)
		icrc->crc = shca_crc32(icrc->crc, packet + icrc->summed, headers - icrc->summed);
	icrc->summed = headers + length;
	return &icrc->crc;
}

void
shca_netdev_commit(struct shca_netdev *netdev)
{
	struct shca_gso_batch *gso_batch = &netdev->outgoing;
	uint8_t *packet = gso_batch->bytes + gso_batch->size;

	netdev->gso_packets++;
	gso_batch->size += netdev->draft_size;
	shca_icrc_finish(netdev->draft_icrc, packet, netdev->draft_size);
	shca_netdev_capture(netdev, &gso_batch->route, packet, netdev->draft_size);
}

static const char *
hint_for(const struct shca_route *route, int error)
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

/* The packets count as lost, and RC will send them again. */
static void
fail_to_send(struct shca_netdev *netdev, int error)
{
	const struct shca_route *route = &netdev->outgoing.route;
	char address[INET6_ADDRSTRLEN];

	netdev->counters.unsent += netdev->gso_packets;
	/* The interface cannot compute checksums, without which Linux does no GSO. */
	if (error == EIO)
		netdev->gso_limit = 1;
	if (shca_port_is_down(netdev->hca))
		return;
	if (error == EIO || error == EAGAIN || error == ENOBUFS || error == netdev->last_send_error)
		return;
	netdev->last_send_error = error;
	inet_ntop(AF_INET6, &route->destination, address, sizeof(address));
	shca_log(netdev->hca, "to send %zu bytes to %s: %s%s", netdev->outgoing.packet_size,
		 address, strerror(error), hint_for(route, error));
}

void
shca_netdev_flush(struct shca_netdev *netdev)
{
	int status;

	if (netdev->gso_packets == 0)
		return;
	status = shca_port_is_down(netdev->hca) ? -ENETDOWN :
						  shca_udp_send(netdev->socket, &netdev->outgoing);
	if (status == 0)
		netdev->counters.sent += netdev->gso_packets;
	else
		fail_to_send(netdev, -status);
	netdev->gso_packets = 0;
	netdev->outgoing.size = 0;
}
