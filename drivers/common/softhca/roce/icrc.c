/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The ICRC is zlib's CRC-32 of the whole IP packet, with ones in the fields that routers change.
 *
 * It covers the IPv4 id, which a UDP socket does not show. But a CRC is linear: the received ICRC
 * differs from the one computed with a guessed id by the error in id and flags times x^8n, where n
 * counts the bytes from the id on. Dividing by that gives both back. The flags must be as expected,
 * so 16 bits of the check are left.
 */

#include "roce/icrc.h"

#include <byteswap.h>
#include <netinet/ip.h>
#include <pthread.h>

#include "engines/codec/codecs.h"
#include "roce/packet.h"
#include "util/compiler.h"

/* Where InfiniBand has its local route header. */
#define LEADING_ONES 8
#define FLOW_LABEL_MASK 0xfffff
/* Bit 31 is the coefficient of x^0. */
#define ONE UINT32_C(0x80000000)
#define POLYNOMIAL UINT32_C(0xedb88320)
#define HEADERS_FROM_ID (sizeof(struct iphdr) - offsetof(struct iphdr, id) + SHCA_UDP_SIZE)

/* x^-32i */
static uint32_t inverses[(HEADERS_FROM_ID + SHCA_MAX_PACKET) / sizeof(uint32_t)];

static void
compute_inverses(void)
{
	uint32_t power = ONE;

	for (size_t i = 0; i < ARRAY_DIM(inverses); i++) {
		inverses[i] = power;
		for (int bit = 0; bit < 32; bit++)
			power = power & ONE ? (power ^ POLYNOMIAL) << 1 | 1 : power << 1;
	}
}

static uint32_t
multiply(uint32_t a, uint32_t b)
{
	uint32_t product = 0;

	for (; a != 0; a <<= 1) {
		product ^= b & -(a >> 31);
		b = b >> 1 ^ (POLYNOMIAL & -(b & 1));
	}
	return product;
}

struct shca_icrc
shca_icrc_begin(const struct shca_route *route, const uint8_t *packet, size_t size)
{
	struct shca_route invariant = *route;
	uint8_t masked[LEADING_ONES + SHCA_MAX_ROUTE_SIZE + SHCA_BTH_SIZE];
	uint8_t *const ip = masked + LEADING_ONES;
	const struct udphdr udp = shca_udp_header(route, size);
	uint8_t *bth;

	invariant.traffic_class = invariant.hop_limit = UINT8_MAX;
	invariant.flow_label = FLOW_LABEL_MASK;
	memset(masked, UINT8_MAX, LEADING_ONES);
	bth = ip + shca_route_header(&invariant, IPPROTO_UDP, sizeof(udp) + size, ip) + sizeof(udp);
	memcpy(bth - sizeof(udp), &udp, sizeof(udp));
	if (shca_route_is_ipv4(route))
		memset(ip + offsetof(struct iphdr, check), UINT8_MAX, sizeof(uint16_t));
	memset(bth - sizeof(uint16_t), UINT8_MAX, sizeof(uint16_t)); /* UDP's checksum */
	memcpy(bth, packet, SHCA_BTH_SIZE);
	PRM_SET(prm_bth, bth, congestion, UINT8_MAX);
	return (struct shca_icrc){ shca_crc32(0, masked, bth + SHCA_BTH_SIZE - masked),
				   SHCA_BTH_SIZE };
}

static uint32_t
sum_rest(struct shca_icrc icrc, const uint8_t *packet, size_t size)
{
	const size_t rest = size - SHCA_ICRC_SIZE - icrc.summed;

	return rest == 0 ? icrc.crc : shca_crc32(icrc.crc, packet + icrc.summed, rest);
}

void
shca_icrc_finish(struct shca_icrc icrc, uint8_t *packet, size_t size)
{
	const uint32_t field = htole32(sum_rest(icrc, packet, size));

	memcpy(packet + size - SHCA_ICRC_SIZE, &field, sizeof(field));
}

void
shca_icrc_seal(const struct shca_route *route, uint8_t *packet, size_t size)
{
	shca_icrc_finish(shca_icrc_begin(route, packet, size), packet, size);
}

bool
shca_icrc_check(struct shca_route *route, const uint8_t *packet, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint32_t difference;

	memcpy(&difference, packet + size - SHCA_ICRC_SIZE, sizeof(difference));
	difference =
		le32toh(difference) ^ sum_rest(shca_icrc_begin(route, packet, size), packet, size);
	if (difference == 0 || !shca_route_is_ipv4(route))
		return difference == 0;
	pthread_once(&once, compute_inverses);
	difference = multiply(
		difference, inverses[(HEADERS_FROM_ID + size - SHCA_ICRC_SIZE) / sizeof(uint32_t)]);
	if (difference > UINT16_MAX)
		return false;
	route->ip_id ^= bswap_16(difference);
	return true;
}
