/* SPDX-License-Identifier: BSD-3-Clause */

/* The request and the reply with which MPA starts a stream (RFC 5044, section 7.1; RFC 6581). */

#ifndef SHCA_IWARP_MPA_H
#define SHCA_IWARP_MPA_H

#include "prm/prm_layout.h"

#define SHIW_FRAME_HEADER_SIZE 20
#define SHIW_MAX_FRAME_SIZE (SHIW_FRAME_HEADER_SIZE + 512)
/* A read depth that leaves it to the programs to agree. A reply echoes it. */
#define SHIW_ANY_DEPTH 0x3fff

/* The empty messages by which an initiator can say that it is ready to receive (RTR). */
enum shiw_rtr {
	SHIW_RTR_SEND = 1,
	SHIW_RTR_WRITE = 2,
	SHIW_RTR_READ = 4,
};

struct shiw_frame {
	bool is_reply;
	bool wants_markers;
	bool wants_crc;
	bool rejects;
	uint8_t revision;
	/* Revision 2 can have the next four. */
	bool is_enhanced;
	bool is_peer_to_peer; /* either end may send first, as the initiator sends an RTR */
	uint8_t rtrs; /* enum shiw_rtr */
	uint16_t ird, ord; /* the reads at a time that its sender answers, and makes */
	const uint8_t *private_data;
	uint16_t private_size;
};

/* The size of the whole frame that has this header. It may exceed SHIW_MAX_FRAME_SIZE. */
size_t shiw_frame_size(const uint8_t *header);
unsigned int shiw_frame_revision(const uint8_t *header);
/* Returns NULL, or why the header is not that of a request, or of a reply. */
const char *shiw_frame_check(const uint8_t *header, bool is_reply);
/* Of a whole frame whose header has passed the check. */
struct shiw_frame shiw_frame_parse(const uint8_t *bytes);
/* Returns the size. */
size_t shiw_frame_build(const struct shiw_frame *frame, uint8_t bytes[SHIW_MAX_FRAME_SIZE]);

#endif
