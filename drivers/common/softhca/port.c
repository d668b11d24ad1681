/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's addresses. */

#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "adapter.h"

/* UDP, BTH, DETH and ICRC. */
#define DATAGRAM_OVERHEAD (8 + 12 + 8 + 4)
#define IPV4_IN_GID (PRM_GID_SIZE - sizeof(struct in_addr))

static const uint8_t no_gid[PRM_GID_SIZE];

bool
shca_is_own_gid(const struct softhca *hca, const uint8_t *gid)
{
	for (size_t i = 0; i < SHCA_GIDS; i++)
		if (memcmp(hca->gids[i].gid, gid, PRM_GID_SIZE) == 0)
			return memcmp(gid, no_gid, PRM_GID_SIZE) != 0;
	return false;
}

static uint16_t
ip_checksum(const struct iphdr *header)
{
	uint16_t words[sizeof(*header) / sizeof(uint16_t)];
	uint32_t sum = 0;

	memcpy(words, header, sizeof(words));
	for (size_t i = 0; i < SHCA_DIM(words); i++)
		sum += words[i];
	sum = (sum & UINT16_MAX) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

void
shca_grh_build(const struct softhca *hca, const struct prm_datagram *to, uint32_t payload,
	       uint8_t *grh)
{
	const uint8_t *from = to->gid_index < SHCA_GIDS ? hca->gids[to->gid_index].gid : no_gid;
	const uint32_t length = DATAGRAM_OVERHEAD + ((payload + 3) & ~UINT32_C(3));
	struct ip6_hdr v6 = {
		.ip6_flow = htobe32(6 << 28 | to->traffic_class << 20 | to->flow_label),
		.ip6_plen = htobe16(length),
		.ip6_nxt = IPPROTO_UDP,
		.ip6_hlim = to->hop_limit,
	};
	struct iphdr v4 = {
		.version = IPVERSION,
		.ihl = sizeof(v4) / sizeof(uint32_t),
		.tos = to->traffic_class,
		.tot_len = htobe16(sizeof(v4) + length),
		.frag_off = htobe16(IP_DF),
		.ttl = to->hop_limit,
		.protocol = IPPROTO_UDP,
	};

	memcpy(&v6.ip6_src, from, PRM_GID_SIZE);
	memcpy(&v6.ip6_dst, to->remote_gid, PRM_GID_SIZE);
	if (!IN6_IS_ADDR_V4MAPPED(&v6.ip6_dst)) {
		memcpy(grh, &v6, sizeof(v6));
		return;
	}
	memcpy(&v4.saddr, from + IPV4_IN_GID, sizeof(v4.saddr));
	memcpy(&v4.daddr, to->remote_gid + IPV4_IN_GID, sizeof(v4.daddr));
	v4.check = ip_checksum(&v4);
	memset(grh, 0, PRM_GRH_SIZE - sizeof(v4));
	memcpy(grh + PRM_GRH_SIZE - sizeof(v4), &v4, sizeof(v4));
}
