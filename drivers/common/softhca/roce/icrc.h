/* SPDX-License-Identifier: BSD-3-Clause */

/* The invariant CRC that ends a packet. A size includes it, and must have passed the parser. */

#ifndef SHCA_ROCE_ICRC_H
#define SHCA_ROCE_ICRC_H

#include "roce/udp.h"

/* The sum of a packet's first bytes, at least its BTH. */
struct shca_icrc {
	uint32_t crc;
	size_t summed;
};

struct shca_icrc shca_icrc_begin(const struct shca_route *route, const uint8_t *packet,
				 size_t size);
/* Sums the rest, and writes the ICRC. */
void shca_icrc_finish(struct shca_icrc icrc, uint8_t *packet, size_t size);
/* Both at once. */
void shca_icrc_seal(const struct shca_route *route, uint8_t *packet, size_t size);
/* On IPv4 the route's id is a guess, which it corrects. */
bool shca_icrc_check(struct shca_route *route, const uint8_t *packet, size_t size);

#endif
