/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens the netdev. An address is claimed by bind() itself, so adapters never race for one. */

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "roce/connection.h"

#define LOOPBACK_TRIES 64
/* From 127.128.0.0 up, clear of the addresses that people type. Process ids have 22 bits. */
#define FIRST_SPARE_LOOPBACK 0x7f800000
#define MOST_IN_FLIGHT 256
/* What the kernel charges a socket for a full packet that arrives by itself. */
#define PACKET_COST (2 * SHCA_MAX_PAYLOAD + 512)

static int
bind_socket(struct softhca_binding *binding)
{
	int fd = shca_udp_open(&binding->address);

	for (int i = 0; fd == -EADDRINUSE && binding->may_move && i < LOOPBACK_TRIES; i++) {
		binding->address.s6_addr32[3] = htonl(FIRST_SPARE_LOOPBACK + getpid() + i);
		fd = shca_udp_open(&binding->address);
	}
	return fd;
}

static unsigned int
largest_path_mtu(const struct shca_netdev *netdev)
{
	const unsigned int link_mtu = shca_udp_link_mtu(netdev->socket, &netdev->address);
	const unsigned int overhead = SHCA_MAX_ROUTE_SIZE + SHCA_MAX_PACKET - SHCA_MAX_PAYLOAD;
	unsigned int mtu = PRM_MTU_4096;

	while (link_mtu != 0 && mtu > PRM_MTU_256 && shca_mtu_bytes(mtu) + overhead > link_mtu)
		mtu--;
	return mtu;
}

/* Send no more than the peer's socket can hold, assuming that its buffer is as large as ours. */
static void
fit_in_flight(struct shca_netdev *netdev)
{
	const size_t packets = shca_udp_buffer_size(netdev->socket) / PACKET_COST;

	if (packets > netdev->max_in_flight)
		netdev->max_in_flight = MIN(packets, MOST_IN_FLIGHT);
}

int
shca_netdev_open(struct softhca *hca, struct softhca_binding *binding, void **opened)
{
	struct shca_netdev *netdev;
	int fd;

	fd = bind_socket(binding);
	if (fd < 0)
		return fd;
	netdev = shca_netdev_new(hca, &binding->address);
	if (netdev == NULL) {
		close(fd);
		return -ENOMEM;
	}
	netdev->socket = fd;
	netdev->flow.monitor = shca_udp_open_monitor();
	fit_in_flight(netdev);
	binding->mtu = largest_path_mtu(netdev);
	netdev->capture = shca_capture_open(hca, binding);
	*opened = netdev;
	return 0;
}
