/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Builds IP headers. A UD receive starts with one as its GRH, even if the datagram never left the
 * adapter. A transport over a socket, which hides them, rebuilds them here too.
 */

#ifndef SHCA_RDMA_IP_HEADER_H
#define SHCA_RDMA_IP_HEADER_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHCA_UDP_SIZE 8
/* The BTH, DETH and ICRC of a datagram, which the length in its GRH includes. */
#define SHCA_UD_OVERHEAD (12 + 8 + 4)
#define SHCA_MAX_IP_SIZE 40

/* Addresses are GIDs: an IPv4 one is ::ffff:a.b.c.d. */
struct shca_route {
	struct in6_addr source;
	struct in6_addr destination;
	uint32_t flow_label;
	uint16_t source_port;
	uint16_t ip_id;
	uint8_t traffic_class;
	uint8_t hop_limit;
};

static inline bool
shca_route_is_ipv4(const struct shca_route *route)
{
	return IN6_IS_ADDR_V4MAPPED(&route->destination);
}

/* For that many bytes after it, with a checksum of 0. Returns its size. */
size_t shca_route_header(const struct shca_route *route, unsigned int protocol, size_t length,
			 uint8_t *header);
/*
 * Fills in the checksums of an IP header and of the UDP or TCP header that follows it, up to end.
 * The payload lies elsewhere.
 */
void shca_route_sum(const struct shca_route *route, unsigned int protocol, uint8_t *headers,
		    size_t end, const uint8_t *payload, size_t size);
/* What a UD receive gets before a datagram that has that many bytes after its DETH. */
void shca_route_grh(const struct shca_route *route, uint32_t payload, uint8_t *grh);

/* An IPv6 header starts with its version. An IPv4 one has zeros in front. */
static inline bool
shca_grh_is_ipv4(const uint8_t *grh)
{
	return grh[0] == 0;
}

#endif
