/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives an adapter its address. Binding is what claims one, so adapters never race for it. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "roce/connection.h"

#define LOOPBACK_TRIES 64
/* From 127.128.0.0 up, clear of the addresses that people type. Process ids have 22 bits. */
#define FIRST_SPARE_LOOPBACK 0x7f800000
#define LARGEST_WINDOW 256
/* What the kernel charges a socket for a full packet that arrives by itself. */
#define PACKET_COST (2 * SHCA_MAX_PAYLOAD + 512)

static int
bind_socket(struct softhca_plug *plug)
{
	int fd = shca_udp_open(&plug->address);

	for (int i = 0; fd == -EADDRINUSE && plug->may_move && i < LOOPBACK_TRIES; i++) {
		plug->address.s6_addr32[3] = htonl(FIRST_SPARE_LOOPBACK + getpid() + i);
		fd = shca_udp_open(&plug->address);
	}
	return fd;
}

static unsigned int
largest_path_mtu(const struct shca_wire *wire)
{
	const unsigned int link_mtu = shca_udp_link_mtu(wire->socket, &wire->address);
	const unsigned int overhead = SHCA_MAX_ROUTE_SIZE + SHCA_MAX_PACKET - SHCA_MAX_PAYLOAD;
	unsigned int mtu = PRM_MTU_4096;

	while (link_mtu != 0 && mtu > PRM_MTU_256 && shca_mtu_bytes(mtu) + overhead > link_mtu)
		mtu--;
	return mtu;
}

/* The peer's socket is taken to be like ours. */
static void
fit_window(struct shca_wire *wire)
{
	const size_t packets = shca_udp_buffer_size(wire->socket) / PACKET_COST;

	if (packets > wire->window)
		wire->window = MIN(packets, LARGEST_WINDOW);
}

int
shca_wire_open(struct softhca *hca, struct softhca_plug *plug, void **opened)
{
	struct shca_wire *wire;
	int fd;

	fd = bind_socket(plug);
	if (fd < 0)
		return -fd;
	wire = shca_wire_new(hca, &plug->address);
	if (wire == NULL) {
		close(fd);
		return ENOMEM;
	}
	wire->socket = fd;
	fit_window(wire);
	plug->mtu = largest_path_mtu(wire);
	if (plug->capture != NULL) {
		wire->capture = open(plug->capture, O_WRONLY | O_APPEND | O_CLOEXEC);
		if (wire->capture < 0)
			shca_explain(hca, "to capture into %s: %s", plug->capture, strerror(errno));
	}
	*opened = wire;
	return 0;
}
