/* SPDX-License-Identifier: BSD-3-Clause */

/* IPv4 and IPv6 headers, and the checksums of a packet (RFC 1071). */

#include "rdma/ip_header.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#include "prm/prm_port.h"

/* One's complement, of an even number of bytes. */
static uint16_t
add_words(uint32_t sum, const void *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint16_t)) {
		uint16_t word;

		memcpy(&word, (const uint8_t *)bytes + at, sizeof(word));
		sum += word;
	}
	sum = (sum & UINT16_MAX) + (sum >> 16);
	return sum + (sum >> 16);
}

static size_t
put_ipv4(const struct shca_route *route, unsigned int protocol, size_t length, uint8_t *header)
{
	const struct iphdr ip = {
		.version = IPVERSION,
		.ihl = sizeof(ip) / sizeof(uint32_t),
		.tos = route->traffic_class,
		.tot_len = htobe16(sizeof(ip) + length),
		.id = htobe16(route->ip_id),
		.frag_off = htobe16(IP_DF),
		.ttl = route->hop_limit,
		.protocol = protocol,
		.saddr = route->source.s6_addr32[3],
		.daddr = route->destination.s6_addr32[3],
	};

	memcpy(header, &ip, sizeof(ip));
	return sizeof(ip);
}

static void
put_ipv4_checksum(uint8_t *header)
{
	const uint16_t sum = ~add_words(0, header, sizeof(struct iphdr));

	memcpy(header + offsetof(struct iphdr, check), &sum, sizeof(sum));
}

static size_t
put_ipv6(const struct shca_route *route, unsigned int protocol, size_t length, uint8_t *header)
{
	const struct ip6_hdr ip = {
		.ip6_flow = htobe32(6 << 28 | route->traffic_class << 20 | route->flow_label),
		.ip6_plen = htobe16(length),
		.ip6_nxt = protocol,
		.ip6_hlim = route->hop_limit,
		.ip6_src = route->source,
		.ip6_dst = route->destination,
	};

	memcpy(header, &ip, sizeof(ip));
	return sizeof(ip);
}

size_t
shca_route_header(const struct shca_route *route, unsigned int protocol, size_t length,
		  uint8_t *header)
{
	return shca_route_is_ipv4(route) ? put_ipv4(route, protocol, length, header) :
					   put_ipv6(route, protocol, length, header);
}

void
shca_route_sum(const struct shca_route *route, unsigned int protocol, uint8_t *headers, size_t end,
	       const uint8_t *payload, size_t size)
{
	const bool is_ipv4 = shca_route_is_ipv4(route);
	const size_t start = is_ipv4 ? sizeof(struct iphdr) : sizeof(struct ip6_hdr);
	/* Both IP headers end with the addresses, which the checksum covers too. */
	const size_t addresses = 2 * (is_ipv4 ? sizeof(struct in_addr) : sizeof(struct in6_addr));
	const size_t place = protocol == IPPROTO_UDP ? offsetof(struct udphdr, check) :
						       offsetof(struct tcphdr, check);
	const uint8_t odd[2] = { size % 2 == 1 ? payload[size - 1] : 0 };
	uint16_t sum = add_words(htobe16(protocol) + htobe16(end - start + size),
				 headers + start - addresses, end - start + addresses);

	sum = add_words(add_words(sum, payload, size - size % 2), odd, sizeof(odd));
	/* In UDP, 0 means that there is none. */
	if (sum != UINT16_MAX || protocol != IPPROTO_UDP)
		sum = ~sum;
	memcpy(headers + start + place, &sum, sizeof(sum));
	if (is_ipv4)
		put_ipv4_checksum(headers);
}

void
shca_route_grh(const struct shca_route *route, uint32_t payload, uint8_t *grh)
{
	const size_t length = SHCA_UDP_SIZE + SHCA_UD_OVERHEAD + ((payload + 3) & ~UINT32_C(3));

	memset(grh, 0, PRM_GRH_SIZE);
	if (shca_route_is_ipv4(route)) {
		/* InfiniBand's annex A17 puts an IPv4 header in the last 20 bytes. */
		grh += PRM_GRH_SIZE - sizeof(struct iphdr);
		put_ipv4(route, IPPROTO_UDP, length, grh);
		put_ipv4_checksum(grh);
	} else {
		put_ipv6(route, IPPROTO_UDP, length, grh);
	}
}
