/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses and builds packets, with the opcodes and headers of InfiniBand volume 1, chapter 9. */

#include "roce/packet.h"

#include "prm/prm_cmd.h"
#include "prm/prm_transport.h"
#include "util/compiler.h"

#define OPERATIONS 32
#define DEFAULT_PKEY 0xffff
#define WORD 4

/* By the low five bits of the opcode. */
static const uint16_t operations[OPERATIONS] = {
	[0x00] = SHCA_IS_SEND | SHCA_STARTS,
	[0x01] = SHCA_IS_SEND,
	[0x02] = SHCA_IS_SEND | SHCA_ENDS,
	[0x03] = SHCA_IS_SEND | SHCA_ENDS | SHCA_WITH_IMMEDIATE,
	[0x04] = SHCA_IS_SEND | SHCA_ONLY,
	[0x05] = SHCA_IS_SEND | SHCA_ONLY | SHCA_WITH_IMMEDIATE,
	[0x06] = SHCA_IS_WRITE | SHCA_STARTS,
	[0x07] = SHCA_IS_WRITE,
	[0x08] = SHCA_IS_WRITE | SHCA_ENDS,
	[0x09] = SHCA_IS_WRITE | SHCA_ENDS | SHCA_WITH_IMMEDIATE,
	[0x0a] = SHCA_IS_WRITE | SHCA_ONLY,
	[0x0b] = SHCA_IS_WRITE | SHCA_ONLY | SHCA_WITH_IMMEDIATE,
	[0x0c] = SHCA_IS_READ | SHCA_ONLY,
	[0x0d] = SHCA_IS_READ_RESPONSE | SHCA_STARTS,
	[0x0e] = SHCA_IS_READ_RESPONSE,
	[0x0f] = SHCA_IS_READ_RESPONSE | SHCA_ENDS,
	[0x10] = SHCA_IS_READ_RESPONSE | SHCA_ONLY,
	[0x11] = SHCA_IS_ACK | SHCA_ONLY,
	[0x12] = SHCA_IS_ATOMIC_RESPONSE | SHCA_ONLY,
	[0x13] = SHCA_IS_ATOMIC | SHCA_ONLY,
	[0x14] = SHCA_IS_ATOMIC | SHCA_ONLY | SHCA_ADDS,
	[0x16] = SHCA_IS_SEND | SHCA_ENDS | SHCA_WITH_INVALIDATE,
	[0x17] = SHCA_IS_SEND | SHCA_ONLY | SHCA_WITH_INVALIDATE,
};

/*
 * The top three bits of the opcode, and the operations that each service has. Masked atomics have
 * top bits that InfiniBand leaves to manufacturers.
 */
static const struct {
	uint8_t transport;
	uint8_t first, last;
	uint8_t masked_transport;
} services[] = {
	[PRM_SERVICE_RC] = { 0, 0x00, 0x17, 6 },
	[PRM_SERVICE_UC] = { 1, 0x00, 0x0b },
	[PRM_SERVICE_UD] = { 3, 0x04, 0x05 },
	[PRM_SERVICE_XRC] = { 5, 0x00, 0x17, 7 },
};

/* The offset of each header, or 0 if the packet lacks it. */
struct offsets {
	uint8_t deth, xrceth, reth, atomic, masks, aeth, atomic_ack, operand, payload;
};

/* Makes room for a header if the packet has it. Returns its offset, or 0. */
static uint8_t
add_header(struct offsets *at, bool is_present, uint8_t size)
{
	if (!is_present)
		return 0;
	at->payload += size;
	return at->payload - size;
}

static struct offsets
lay_out(const struct shca_packet *packet)
{
	const unsigned int traits = packet->traits;
	const bool is_response = traits & SHCA_ANY_RESPONSE;
	struct offsets at = { .payload = SHCA_BTH_SIZE };

	at.deth = add_header(&at, packet->service == PRM_SERVICE_UD, SHCA_DETH_SIZE);
	at.xrceth = add_header(&at, packet->service == PRM_SERVICE_XRC && !is_response,
			       SHCA_XRCETH_SIZE);
	at.reth =
		add_header(&at, (traits & (SHCA_IS_WRITE | SHCA_IS_READ)) && (traits & SHCA_STARTS),
			   SHCA_RETH_SIZE);
	at.atomic = add_header(&at, traits & SHCA_IS_ATOMIC, SHCA_ATOMIC_ETH_SIZE);
	at.masks = add_header(&at, traits & SHCA_MASKED, SHCA_ATOMIC_MASKS_SIZE);
	at.aeth = add_header(&at, is_response && (traits & (SHCA_STARTS | SHCA_ENDS)),
			     SHCA_AETH_SIZE);
	at.atomic_ack = add_header(&at, traits & SHCA_IS_ATOMIC_RESPONSE, SHCA_ATOMIC_ACK_SIZE);
	at.operand = add_header(&at, traits & (SHCA_WITH_IMMEDIATE | SHCA_WITH_INVALIDATE),
				SHCA_OPERAND_SIZE);
	return at;
}

static bool
read_opcode(struct shca_packet *packet, const struct prm_bth *bth)
{
	for (size_t i = 0; i < ARRAY_DIM(services); i++) {
		const bool is_masked = bth->transport != 0 &&
				       bth->transport == services[i].masked_transport &&
				       (operations[bth->operation] & SHCA_IS_ATOMIC);

		if (services[i].transport != bth->transport && !is_masked)
			continue;
		packet->service = i;
		packet->traits = operations[bth->operation] | (is_masked ? SHCA_MASKED : 0);
		return packet->traits != 0 && bth->operation >= services[i].first &&
		       bth->operation <= services[i].last;
	}
	return false;
}

static void
read_headers(struct shca_packet *packet, const uint8_t *bytes, const struct offsets *at)
{
	if (at->deth != 0)
		packet->deth = prm_deth_load(bytes + at->deth);
	if (at->xrceth != 0)
		packet->srqn = PRM_GET(prm_xrceth, bytes + at->xrceth, srqn);
	if (at->reth != 0)
		packet->reth = prm_reth_load(bytes + at->reth);
	if (at->atomic != 0) {
		const uint8_t *operands = bytes + at->atomic + SHCA_ATOMIC_OPERANDS_OFFSET;

		packet->reth = prm_reth_load(bytes + at->atomic);
		packet->reth.length = sizeof(packet->found);
		packet->atomic =
			(struct prm_atomic_operands){ PRM_GET(prm_atomic, operands, swap_or_add),
						      PRM_GET(prm_atomic, operands, compare),
						      UINT64_MAX, UINT64_MAX };
	}
	if (at->masks != 0) {
		const struct prm_atomic_masks masks = prm_atomic_masks_load(bytes + at->masks);

		packet->reth.length = masks.length;
		packet->atomic.swap_mask = masks.swap_mask;
		packet->atomic.compare_mask = masks.compare_mask;
		packet->atomic.boundaries = masks.boundaries;
	}
	if (at->aeth != 0)
		packet->aeth = prm_aeth_load(bytes + at->aeth);
	if (at->atomic_ack != 0)
		packet->found = PRM_GET(prm_atomic_ack, bytes + at->atomic_ack, found);
	if (at->operand != 0)
		packet->operand = PRM_GET(prm_operand, bytes + at->operand, operand);
}

enum shca_parse_result
shca_packet_parse(struct shca_packet *packet, uint8_t *bytes, size_t size)
{
	struct offsets at;
	struct prm_bth bth;
	size_t overhead;
	bool has_payload;

	if (size < SHCA_BTH_SIZE + SHCA_ICRC_SIZE || size % WORD != 0)
		return SHCA_BAD_LENGTH;
	bth = prm_bth_load(bytes);
	*packet = (struct shca_packet){ .solicited = bth.solicited,
					.ack_request = bth.ack_request,
					.pkey = bth.pkey,
					.qpn = bth.qpn,
					.psn = bth.psn };
	if (bth.version != 0 || !read_opcode(packet, &bth))
		return SHCA_BAD_OPCODE;
	at = lay_out(packet);
	overhead = at.payload + bth.pad + SHCA_ICRC_SIZE;
	has_payload = packet->traits & (SHCA_IS_SEND | SHCA_IS_WRITE | SHCA_IS_READ_RESPONSE);
	if (size < overhead || size - overhead > (has_payload ? SHCA_MAX_PAYLOAD : 0))
		return SHCA_BAD_LENGTH;
	read_headers(packet, bytes, &at);
	if (at.masks != 0 && packet->reth.length != sizeof(uint32_t) &&
	    packet->reth.length != sizeof(uint64_t))
		return SHCA_BAD_LENGTH;
	packet->payload = bytes + at.payload;
	packet->length = size - overhead;
	return SHCA_PARSED;
}

static uint32_t
pad_of(const struct shca_packet *packet)
{
	return -packet->length % WORD;
}

size_t
shca_packet_size(const struct shca_packet *packet)
{
	return lay_out(packet).payload + packet->length + pad_of(packet) + SHCA_ICRC_SIZE;
}

uint8_t *
shca_packet_build(const struct shca_packet *packet, uint8_t *bytes)
{
	const struct offsets at = lay_out(packet);
	unsigned int operation = 0;

	while (operations[operation] != (packet->traits & ~SHCA_MASKED))
		operation++;
	PRM_STORE(prm_bth, bytes,
		  .transport = at.masks != 0 ? services[packet->service].masked_transport :
					       services[packet->service].transport,
		  .operation = operation, .solicited = packet->solicited, .pad = pad_of(packet),
		  .pkey = DEFAULT_PKEY, .qpn = packet->qpn, .ack_request = packet->ack_request,
		  .psn = packet->psn);
	if (at.deth != 0)
		prm_deth_store(bytes + at.deth, &packet->deth);
	if (at.xrceth != 0)
		PRM_STORE(prm_xrceth, bytes + at.xrceth, .srqn = packet->srqn);
	if (at.reth != 0)
		prm_reth_store(bytes + at.reth, &packet->reth);
	if (at.atomic != 0) {
		prm_reth_store(bytes + at.atomic, &packet->reth);
		PRM_STORE(prm_atomic, bytes + at.atomic + SHCA_ATOMIC_OPERANDS_OFFSET,
			  .swap_or_add = packet->atomic.swap_or_add,
			  .compare = packet->atomic.compare);
	}
	if (at.masks != 0)
		PRM_STORE(prm_atomic_masks, bytes + at.masks, .swap_mask = packet->atomic.swap_mask,
			  .compare_mask = packet->atomic.compare_mask,
			  .boundaries = packet->atomic.boundaries, .length = packet->reth.length);
	if (at.aeth != 0)
		prm_aeth_store(bytes + at.aeth, &packet->aeth);
	if (at.atomic_ack != 0)
		PRM_STORE(prm_atomic_ack, bytes + at.atomic_ack, .found = packet->found);
	if (at.operand != 0)
		PRM_STORE(prm_operand, bytes + at.operand, .operand = packet->operand);
	memset(bytes + at.payload + packet->length, 0, pad_of(packet));
	return bytes + at.payload;
}
