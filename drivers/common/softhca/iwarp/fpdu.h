/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An FPDU, the unit of an open stream: MPA's length, a DDP segment with RDMAP's fields in its
 * header, padding to four bytes, and a CRC32C (RFCs 5044, 5041 and 5040, section 4 of each).
 *
 * A tagged segment names its place by an STag, which is a key, and an address. An untagged one
 * names it by its message's sequence number (MSN) in one of three queues, and an offset in the
 * message.
 */

#ifndef SHCA_IWARP_FPDU_H
#define SHCA_IWARP_FPDU_H

#include "iwarp/errors.h"

#define SHIW_LENGTH_SIZE 2
#define SHIW_CRC_SIZE 4
/* These three count from the start of the FPDU. */
#define SHIW_TAGGED_SIZE 16
#define SHIW_UNTAGGED_SIZE 20
#define SHIW_READ_REQUEST_SIZE 48
#define SHIW_MAX_FPDU_SIZE (UINT16_MAX + 9)
#define SHIW_MAX_TERMINATE_SIZE (SHIW_UNTAGGED_SIZE + 4 + SHIW_READ_REQUEST_SIZE + SHIW_CRC_SIZE)

enum shiw_opcode {
	SHIW_WRITE,
	SHIW_READ_REQUEST,
	SHIW_READ_RESPONSE,
	SHIW_SEND,
	SHIW_SEND_INVALIDATE,
	SHIW_SEND_SOLICITED,
	SHIW_SEND_SOLICITED_INVALIDATE,
	SHIW_TERMINATE,
};

/* It follows an untagged header. The sink is where the response goes. */
#define PRM_READ_REQUEST(F) \
	F(sink_stag, 0xa0, 32) \
	F(sink_offset, 0xc0, 64) \
	F(length, 0x100, 32) \
	F(source_stag, 0x120, 32) \
	F(source_offset, 0x140, 64)
PRM_LAYOUT(prm_read_request, SHIW_READ_REQUEST_SIZE, PRM_READ_REQUEST);

struct shiw_segment {
	uint8_t opcode; /* enum shiw_opcode */
	bool is_last;
	uint32_t stag; /* of a tagged segment, or the one that a send invalidates */
	uint32_t msn;
	uint64_t offset;
	struct prm_read_request read;
	uint8_t *payload;
	uint32_t length; /* of the payload; 0 for a read request */
};

static inline size_t
shiw_header_size(enum shiw_opcode opcode)
{
	if (opcode == SHIW_WRITE || opcode == SHIW_READ_RESPONSE)
		return SHIW_TAGGED_SIZE;
	return opcode == SHIW_READ_REQUEST ? SHIW_READ_REQUEST_SIZE : SHIW_UNTAGGED_SIZE;
}

/* Of the whole FPDU, from its first SHIW_LENGTH_SIZE bytes. */
size_t shiw_fpdu_size(const uint8_t *fpdu);
/* A hint, from a whole FPDU that has not been checked. */
bool shiw_fpdu_is_send(const uint8_t *fpdu);
/* Of a whole FPDU. It checks all that does not depend on the stream's past. */
enum shiw_error shiw_fpdu_parse(struct shiw_segment *segment, uint8_t *fpdu, bool has_crc);
/* Writes the headers, and returns where the payload goes. */
uint8_t *shiw_fpdu_begin(const struct shiw_segment *segment, uint8_t *fpdu);
/* After the payload: adds the padding and the CRC, or zeros for it. Returns the FPDU's size. */
size_t shiw_fpdu_seal(uint8_t *fpdu, bool has_crc);

/* Begins a Terminate. It quotes the headers of the FPDU that is at fault, if one is given. */
void shiw_terminate_begin(enum shiw_error error, const uint8_t *offender, uint8_t *fpdu);
/* What a peer's Terminate reports. *read_msn is that of the read request that it quotes, or 0. */
enum shiw_error shiw_terminate_parse(const struct shiw_segment *terminate, uint32_t *read_msn);

#endif
