/* SPDX-License-Identifier: BSD-3-Clause */

/* The UDP socket. One call sends or receives a GSO batch: packets of one size, but for the last. */

#ifndef SHCA_ROCE_UDP_H
#define SHCA_ROCE_UDP_H

#include <endian.h>
#include <netinet/udp.h>
#include <sys/types.h>

#include "rdma/ip_header.h"

#define SHCA_ROCE_PORT 4791
#define SHCA_MAX_ROUTE_SIZE (SHCA_MAX_IP_SIZE + SHCA_UDP_SIZE)
/* What one IPv4 datagram holds, and what every kernel with UDP_SEGMENT cuts it into. */
#define SHCA_GSO_MAX_BYTES 65507
#define SHCA_GSO_MAX_PACKETS 64

struct shca_gso_batch {
	struct shca_route route;
	size_t size;
	size_t packet_size;
	_Alignas(64) uint8_t bytes[UINT16_MAX + 1];
};

/* Of a packet of that size, with a checksum of 0. */
static inline struct udphdr
shca_udp_header(const struct shca_route *route, size_t size)
{
	return (struct udphdr){ .source = htobe16(route->source_port),
				.dest = htobe16(SHCA_ROCE_PORT),
				.len = htobe16(SHCA_UDP_SIZE + size) };
}

/* These return a negative errno on failure. None of them waits. */
int shca_udp_open(const struct in6_addr *address);
/* On IPv4, Linux numbers the IP ids of a batch's packets from 0. */
int shca_udp_send(int fd, struct shca_gso_batch *gso_batch);
/* It leaves the route's destination alone. */
int shca_udp_receive(int fd, struct shca_gso_batch *gso_batch);

/* The bytes that may wait to be received, with the kernel's overhead. */
size_t shca_udp_buffer_size(int fd);
/* The datagrams that found it full. */
uint32_t shca_udp_overruns(int fd);
/* A netlink socket for the next call, or a negative errno. */
int shca_udp_open_monitor(void);
/* The free bytes of the socket that packets to that address reach. Negative if it is not local. */
ssize_t shca_udp_room_at(int monitor, const struct in6_addr *address);
/* Of the interface that has the address; 0 if none has exactly that one. */
unsigned int shca_udp_link_mtu(int fd, const struct in6_addr *address);

#endif
