/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Moves a message packet by packet through keys that transform. Blocks and data units straddle
 * packets, so the message is cut into pieces that end on both, and one piece at a time lies in a
 * stage. Bytes that are asked for again are made again, with no effect on the keys' PSVs.
 */

#ifndef SHCA_MEM_STREAM_H
#define SHCA_MEM_STREAM_H

#include "mem/sgl.h"

struct shca_stream;

/* The wire bytes of one piece. Messages that go the same way take turns in a stage. */
struct shca_stage {
	struct shca_buffer buffer;
	uint32_t to_wipe; /* bytes */
	const struct shca_stream *owner; /* NULL if it is empty */
	/* The piece: a range of the message that lies in one SGE. */
	uint32_t start;
	uint32_t end;
	uint32_t sge;
	bool starts_sge;
};

/* How far a message has got. It starts as zeros, but for the stage. */
struct shca_stream {
	struct shca_stage *stage; /* NULL if no key transforms */
	uint32_t done; /* the bytes that have been transformed and checked */
	uint32_t sges_begun;
	uint64_t key_serial; /* of the UMR that made the key of the last of those */
	/* A transaction CRC: after the newest piece, and before the newest of each SGE. */
	uint32_t crc;
	uint32_t crcs_before[PRM_MAX_DS];
};

/*
 * Moves a packet's bytes, which must lie within the SGL, as its access right says. Bytes go in once
 * and in order. They come out from any offset up to stream->done. The stage is wiped after a
 * message's last packet, and after a failure.
 */
bool shca_stream_move(struct shca_stream *stream, struct shca_sgl *sgl, uint32_t offset,
		      uint8_t *bytes, uint32_t length, bool is_last);
/* The same for bytes that come out, and it adds them to a CRC-32 of zlib's kind on the way. */
bool shca_stream_sum_out(struct shca_stream *stream, struct shca_sgl *sgl, uint32_t offset,
			 uint8_t *bytes, uint32_t length, bool is_last, uint32_t *crc);
/*
 * The wire bytes that a write could bring to a key from that address on, for a message whose length
 * is not known yet. 0 if there is no such key. It grants nothing: each move checks its own range.
 */
uint64_t shca_stream_room(struct shca_qp *qp, uint32_t key, uint64_t address);

#endif
