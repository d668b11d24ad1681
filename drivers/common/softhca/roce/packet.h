/* SPDX-License-Identifier: BSD-3-Clause */

/* A RoCEv2 packet from its BTH on, to and from bytes. */

#ifndef SHCA_ROCE_PACKET_H
#define SHCA_ROCE_PACKET_H

#include <stddef.h>

#include "prm/prm_transport.h"
#include "roce/headers.h"

#define SHCA_MAX_PAYLOAD 4096
/* With the most headers: BTH, XRCETH, RETH and immediate data. */
#define SHCA_MAX_PACKET (36 + SHCA_MAX_PAYLOAD + SHCA_ICRC_SIZE)
#define SHCA_PSN_MASK 0xffffff

/* What an opcode says. A packet has one of the first seven. */
enum shca_trait {
	SHCA_IS_SEND = 1 << 0,
	SHCA_IS_WRITE = 1 << 1,
	SHCA_IS_READ = 1 << 2,
	SHCA_IS_ATOMIC = 1 << 3,
	SHCA_IS_READ_RESPONSE = 1 << 4,
	SHCA_IS_ATOMIC_RESPONSE = 1 << 5,
	SHCA_IS_ACK = 1 << 6,
	SHCA_STARTS = 1 << 7,
	SHCA_ENDS = 1 << 8,
	SHCA_WITH_IMMEDIATE = 1 << 9,
	SHCA_WITH_INVALIDATE = 1 << 10,
	SHCA_ADDS = 1 << 11,
	SHCA_MASKED = 1 << 12,

	SHCA_ONLY = SHCA_STARTS | SHCA_ENDS,
	SHCA_ANY_RESPONSE = SHCA_IS_READ_RESPONSE | SHCA_IS_ATOMIC_RESPONSE | SHCA_IS_ACK,
};

struct shca_packet {
	uint8_t service; /* enum prm_service */
	uint16_t traits;
	bool solicited;
	bool ack_request;
	uint16_t pkey; /* the port has only the default one, and sends that */
	uint32_t qpn;
	uint32_t psn;
	/* Each of these counts only if the opcode has its header. */
	struct prm_deth deth;
	uint32_t srqn;
	struct prm_reth reth;
	struct prm_atomic_operands atomic;
	struct prm_aeth aeth;
	uint64_t found;
	uint32_t operand;

	uint8_t *payload;
	uint32_t length; /* without the padding */
};

enum shca_parse_result {
	SHCA_PARSED,
	SHCA_BAD_LENGTH,
	SHCA_BAD_OPCODE,
};

/* The size includes the ICRC, which is not looked at. The payload stays where it is. */
enum shca_parse_result shca_packet_parse(struct shca_packet *packet, uint8_t *bytes, size_t size);
size_t shca_packet_size(const struct shca_packet *packet);
/* Writes all but the payload and the ICRC. Returns where the payload goes. */
uint8_t *shca_packet_build(const struct shca_packet *packet, uint8_t *bytes);

#endif
