/* SPDX-License-Identifier: BSD-3-Clause */

/* IPv4, IPv6 and UDP headers, and their checksums (RFC 1071). */

#include "rdma/ip_header.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>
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
put_ipv4(const struct shca_route *route, size_t length, uint8_t *header)
{
	const struct iphdr ip = {
		.version = IPVERSION,
		.ihl = sizeof(ip) / sizeof(uint32_t),
		.tos = route->traffic_class,
		.tot_len = htobe16(sizeof(ip) + length),
		.id = htobe16(route->ip_id),
		.frag_off = htobe16(IP_DF),
		.ttl = route->hop_limit,
		.protocol = IPPROTO_UDP,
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
put_ipv6(const struct shca_route *route, size_t length, uint8_t *header)
{
	const struct ip6_hdr ip = {
		.ip6_flow = htobe32(6 << 28 | route->traffic_class << 20 | route->flow_label),
		.ip6_plen = htobe16(length),
		.ip6_nxt = IPPROTO_UDP,
		.ip6_hlim = route->hop_limit,
		.ip6_src = route->source,
		.ip6_dst = route->destination,
	};

	memcpy(header, &ip, sizeof(ip));
	return sizeof(ip);
}

size_t
shca_route_headers(const struct shca_route *route, size_t size, uint8_t *headers)
{
	const size_t length = SHCA_UDP_SIZE + size;
	const struct udphdr udp = { .source = htobe16(route->source_port),
				    .dest = htobe16(SHCA_ROCE_PORT),
				    .len = htobe16(length) };
	const size_t ip_size = shca_route_is_ipv4(route) ? put_ipv4(route, length, headers) :
							   put_ipv6(route, length, headers);

	memcpy(headers + ip_size, &udp, sizeof(udp));
	return ip_size + sizeof(udp);
}

size_t
shca_route_summed_headers(const struct shca_route *route, const uint8_t *packet, size_t size,
			  uint8_t *headers)
{
	const size_t end = shca_route_headers(route, size, headers);
	/* Both IP headers end with the addresses, which the checksum covers too. */
	const size_t covered =
		SHCA_UDP_SIZE +
		2 * (shca_route_is_ipv4(route) ? sizeof(struct in_addr) : sizeof(struct in6_addr));
	const uint8_t odd[2] = { size % 2 == 1 ? packet[size - 1] : 0 };
	uint16_t sum = add_words(htobe16(IPPROTO_UDP) + htobe16(SHCA_UDP_SIZE + size),
				 headers + end - covered, covered);

	sum = add_words(add_words(sum, packet, size - size % 2), odd, sizeof(odd));
	if (sum != UINT16_MAX)
		sum = ~sum;
	memcpy(headers + end - sizeof(sum), &sum, sizeof(sum));
	if (shca_route_is_ipv4(route))
		put_ipv4_checksum(headers);
	return end;
}

void
shca_route_grh(const struct shca_route *route, uint32_t payload, uint8_t *grh)
{
	const size_t length = SHCA_UDP_SIZE + SHCA_UD_OVERHEAD + ((payload + 3) & ~UINT32_C(3));

	memset(grh, 0, PRM_GRH_SIZE);
	if (shca_route_is_ipv4(route)) {
		/* RoCEv2 (InfiniBand annex A17) puts an IPv4 header in the last 20 bytes. */
		grh += PRM_GRH_SIZE - sizeof(struct iphdr);
		put_ipv4(route, length, grh);
		put_ipv4_checksum(grh);
	} else {
		put_ipv6(route, length, grh);
	}
}
