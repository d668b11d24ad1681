/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses and builds MPA's requests and replies. */

#include "iwarp/mpa.h"

#define KEY_SIZE 16
#define DEPTHS_SIZE 4

static const char request_key[] = "MPA ID Req Frame";
static const char reply_key[] = "MPA ID Rep Frame";

/* The fields from is_peer_to_peer on start the private data of an enhanced frame. */
#define PRM_MPA_FRAME(F) \
	F(wants_markers, 0x80, 1) \
	F(wants_crc, 0x81, 1) \
	F(rejects, 0x82, 1) \
	F(is_enhanced, 0x83, 1) \
	F(revision, 0x88, 8) \
	F(private_size, 0x90, 16) \
	F(is_peer_to_peer, 0xa0, 1) \
	F(send_rtr, 0xa1, 1) \
	F(ird, 0xa2, 14) \
	F(write_rtr, 0xb0, 1) \
	F(read_rtr, 0xb1, 1) \
	F(ord, 0xb2, 14)
PRM_LAYOUT(prm_mpa_frame, 24, PRM_MPA_FRAME);

#define FIELD(bytes, name) PRM_GET(prm_mpa_frame, bytes, name)

size_t
shiw_frame_size(const uint8_t *header)
{
	return SHIW_FRAME_HEADER_SIZE + FIELD(header, private_size);
}

unsigned int
shiw_frame_revision(const uint8_t *header)
{
	return FIELD(header, revision);
}

/* In revision 1 the bit is reserved, and so ignored. */
static bool
is_enhanced(const uint8_t *header)
{
	return FIELD(header, revision) == 2 && FIELD(header, is_enhanced);
}

const char *
shiw_frame_check(const uint8_t *header, bool is_reply)
{
	if (memcmp(header, is_reply ? reply_key : request_key, KEY_SIZE) != 0)
		return "its first bytes are not MPA's; the peer must be an iWARP device";
	if (FIELD(header, revision) != 1 && FIELD(header, revision) != 2)
		return "its MPA revision is neither 1 nor 2";
	if (shiw_frame_size(header) > SHIW_MAX_FRAME_SIZE)
		return "it announces more than MPA's 512 bytes of private data";
	if (is_enhanced(header) && FIELD(header, private_size) < DEPTHS_SIZE)
		return "it announces read depths, and has no room for them";
	return NULL;
}

struct shiw_frame
shiw_frame_parse(const uint8_t *bytes)
{
	struct shiw_frame frame = {
		.is_reply = memcmp(bytes, reply_key, KEY_SIZE) == 0,
		.wants_markers = FIELD(bytes, wants_markers),
		.wants_crc = FIELD(bytes, wants_crc),
		.rejects = FIELD(bytes, rejects),
		.revision = FIELD(bytes, revision),
		.is_enhanced = is_enhanced(bytes),
		.private_data = bytes + SHIW_FRAME_HEADER_SIZE,
		.private_size = FIELD(bytes, private_size),
	};

	if (!frame.is_enhanced)
		return frame;
	frame.is_peer_to_peer = FIELD(bytes, is_peer_to_peer);
	frame.rtrs = FIELD(bytes, send_rtr) * SHIW_RTR_SEND |
		     FIELD(bytes, write_rtr) * SHIW_RTR_WRITE |
		     FIELD(bytes, read_rtr) * SHIW_RTR_READ;
	frame.ird = FIELD(bytes, ird);
	frame.ord = FIELD(bytes, ord);
	frame.private_data += DEPTHS_SIZE;
	frame.private_size -= DEPTHS_SIZE;
	return frame;
}

size_t
shiw_frame_build(const struct shiw_frame *frame, uint8_t bytes[SHIW_MAX_FRAME_SIZE])
{
	const size_t depths = frame->is_enhanced ? DEPTHS_SIZE : 0;

	PRM_STORE(prm_mpa_frame, bytes, .wants_markers = frame->wants_markers,
		  .wants_crc = frame->wants_crc, .rejects = frame->rejects,
		  .is_enhanced = frame->is_enhanced, .revision = frame->revision,
		  .private_size = depths + frame->private_size,
		  .is_peer_to_peer = frame->is_peer_to_peer,
		  .send_rtr = (frame->rtrs & SHIW_RTR_SEND) != 0, .ird = frame->ird,
		  .write_rtr = (frame->rtrs & SHIW_RTR_WRITE) != 0,
		  .read_rtr = (frame->rtrs & SHIW_RTR_READ) != 0, .ord = frame->ord);
	memcpy(bytes, frame->is_reply ? reply_key : request_key, KEY_SIZE);
	if (frame->private_size != 0)
		memcpy(bytes + SHIW_FRAME_HEADER_SIZE + depths, frame->private_data,
		       frame->private_size);
	return shiw_frame_size(bytes);
}
