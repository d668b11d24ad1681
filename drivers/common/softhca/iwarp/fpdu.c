/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses and builds FPDUs. */

#include "iwarp/fpdu.h"

#include <sys/param.h>

#include "engines/engines.h"

#define VERSION 1 /* of both DDP and RDMAP */
#define CONTROL_SIZE 4

#define DDP_HEADER(F) \
	F(length, 0x00, 16) \
	F(is_tagged, 0x10, 1) \
	F(is_last, 0x11, 1) \
	F(ddp_version, 0x16, 2) \
	F(rdmap_version, 0x18, 2) \
	F(opcode, 0x1c, 4) \
	F(stag, 0x20, 32)

#define PRM_TAGGED(F) \
	DDP_HEADER(F) \
	F(offset, 0x40, 64)
PRM_LAYOUT(prm_tagged, SHIW_TAGGED_SIZE, PRM_TAGGED);

#define PRM_UNTAGGED(F) \
	DDP_HEADER(F) \
	F(queue, 0x40, 32) \
	F(msn, 0x60, 32) \
	F(offset, 0x80, 32)
PRM_LAYOUT(prm_untagged, 24, PRM_UNTAGGED);

/* The start of a Terminate's payload. The quoted length and headers follow its CONTROL_SIZE. */
#define PRM_TERMINATE(F) \
	F(error, 0x00, 16) \
	F(has_length, 0x10, 1) \
	F(has_ddp_header, 0x11, 1) \
	F(has_read_request, 0x12, 1)
PRM_LAYOUT(prm_terminate, 8, PRM_TERMINATE);

enum queue {
	QUEUE_SENDS,
	QUEUE_READS,
	QUEUE_TERMINATES,
};

static enum queue
queue_of(enum shiw_opcode opcode)
{
	if (opcode == SHIW_READ_REQUEST)
		return QUEUE_READS;
	return opcode == SHIW_TERMINATE ? QUEUE_TERMINATES : QUEUE_SENDS;
}

/* Up to the padding. */
static size_t
unpadded_size(const uint8_t *fpdu)
{
	return SHIW_LENGTH_SIZE + (fpdu[0] << 8 | fpdu[1]);
}

size_t
shiw_fpdu_size(const uint8_t *fpdu)
{
	return roundup(unpadded_size(fpdu), sizeof(uint32_t)) + SHIW_CRC_SIZE;
}

bool
shiw_fpdu_is_send(const uint8_t *fpdu)
{
	const unsigned int opcode = PRM_GET(prm_tagged, fpdu, opcode);

	return opcode >= SHIW_SEND && opcode <= SHIW_SEND_SOLICITED_INVALIDATE;
}

/* As it lies in the stream. */
static uint32_t
crc_of(const uint8_t *fpdu, size_t size)
{
	return htole32(~shca_crc32c_update(UINT32_MAX, fpdu, size - SHIW_CRC_SIZE));
}

static bool
has_good_crc(const uint8_t *fpdu)
{
	const size_t size = shiw_fpdu_size(fpdu);
	const uint32_t crc = crc_of(fpdu, size);

	return memcmp(fpdu + size - SHIW_CRC_SIZE, &crc, sizeof(crc)) == 0;
}

static size_t
ddp_header_size(const uint8_t *fpdu)
{
	return PRM_GET(prm_tagged, fpdu, is_tagged) ? SHIW_TAGGED_SIZE : SHIW_UNTAGGED_SIZE;
}

/* From the lowest layer up. */
static enum shiw_error
check_header(const uint8_t *fpdu)
{
	const bool is_tagged = PRM_GET(prm_tagged, fpdu, is_tagged);
	const unsigned int opcode = PRM_GET(prm_tagged, fpdu, opcode);

	if (unpadded_size(fpdu) < ddp_header_size(fpdu))
		return SHIW_MPA_BAD_LENGTH;
	if (PRM_GET(prm_tagged, fpdu, ddp_version) != VERSION)
		return is_tagged ? SHIW_TAGGED_BAD_VERSION : SHIW_UNTAGGED_BAD_VERSION;
	if (PRM_GET(prm_tagged, fpdu, rdmap_version) != VERSION)
		return SHIW_RDMAP_BAD_VERSION;
	if (opcode > SHIW_TERMINATE || is_tagged != (shiw_header_size(opcode) == SHIW_TAGGED_SIZE))
		return SHIW_RDMAP_BAD_OPCODE;
	if (!is_tagged && PRM_GET(prm_untagged, fpdu, queue) != queue_of(opcode))
		return SHIW_UNTAGGED_BAD_QUEUE;
	return unpadded_size(fpdu) < shiw_header_size(opcode) ? SHIW_MPA_BAD_LENGTH : SHIW_NO_ERROR;
}

enum shiw_error
shiw_fpdu_parse(struct shiw_segment *segment, uint8_t *fpdu, bool has_crc)
{
	const enum shiw_error error =
		has_crc && !has_good_crc(fpdu) ? SHIW_MPA_BAD_CRC : check_header(fpdu);
	const enum shiw_opcode opcode = PRM_GET(prm_tagged, fpdu, opcode);
	const size_t header_size = shiw_header_size(opcode);

	if (error != SHIW_NO_ERROR)
		return error;
	*segment = (struct shiw_segment){
		.opcode = opcode,
		.is_last = PRM_GET(prm_tagged, fpdu, is_last),
		.stag = PRM_GET(prm_tagged, fpdu, stag),
		.offset = PRM_GET(prm_tagged, fpdu, offset),
		.payload = fpdu + header_size,
		.length = unpadded_size(fpdu) - header_size,
	};
	if (header_size == SHIW_TAGGED_SIZE)
		return SHIW_NO_ERROR;
	segment->msn = PRM_GET(prm_untagged, fpdu, msn);
	segment->offset = PRM_GET(prm_untagged, fpdu, offset);
	if (opcode != SHIW_READ_REQUEST)
		return SHIW_NO_ERROR;
	segment->read = prm_read_request_load(fpdu);
	if (segment->offset != 0)
		return SHIW_UNTAGGED_BAD_OFFSET;
	return segment->length != 0 || !segment->is_last ? SHIW_UNTAGGED_TOO_LONG : SHIW_NO_ERROR;
}

uint8_t *
shiw_fpdu_begin(const struct shiw_segment *segment, uint8_t *fpdu)
{
	const size_t header_size = shiw_header_size(segment->opcode);
	uint8_t header[prm_untagged_size];

	PRM_STORE(prm_untagged, header, .length = header_size - SHIW_LENGTH_SIZE + segment->length,
		  .is_tagged = header_size == SHIW_TAGGED_SIZE, .is_last = segment->is_last,
		  .ddp_version = VERSION, .rdmap_version = VERSION, .opcode = segment->opcode,
		  .stag = segment->stag, .queue = queue_of(segment->opcode), .msn = segment->msn,
		  .offset = segment->offset);
	if (header_size == SHIW_TAGGED_SIZE)
		PRM_SET(prm_tagged, header, offset, segment->offset);
	if (segment->opcode == SHIW_READ_REQUEST)
		prm_read_request_store(fpdu, &segment->read);
	memcpy(fpdu, header, SHIW_UNTAGGED_SIZE);
	return fpdu + header_size;
}

size_t
shiw_fpdu_seal(uint8_t *fpdu, bool has_crc)
{
	const size_t size = shiw_fpdu_size(fpdu);
	uint32_t crc;

	memset(fpdu + unpadded_size(fpdu), 0, size - unpadded_size(fpdu));
	if (has_crc) {
		crc = crc_of(fpdu, size);
		memcpy(fpdu + size - SHIW_CRC_SIZE, &crc, sizeof(crc));
	}
	return size;
}

/* Headers that MPA has found wrong are not to be trusted, and a local error has none. */
static size_t
size_to_quote(enum shiw_error error, const uint8_t *offender)
{
	if (offender == NULL || shiw_error_layer(error) == SHIW_LAYER_MPA ||
	    error == SHIW_RDMAP_LOCAL || error == SHIW_DDP_LOCAL)
		return 0;
	if (shiw_error_layer(error) == SHIW_LAYER_RDMAP && shiw_error_is_of_access(error) &&
	    PRM_GET(prm_tagged, offender, opcode) == SHIW_READ_REQUEST)
		return SHIW_READ_REQUEST_SIZE;
	return ddp_header_size(offender);
}

void
shiw_terminate_begin(enum shiw_error error, const uint8_t *offender, uint8_t *fpdu)
{
	const size_t quoted = size_to_quote(error, offender);
	uint8_t *payload =
		shiw_fpdu_begin(&(struct shiw_segment){ .opcode = SHIW_TERMINATE,
							.is_last = true,
							.msn = 1,
							.length = CONTROL_SIZE + quoted },
				fpdu);

	PRM_STORE(prm_terminate, payload, .error = error, .has_length = quoted != 0,
		  .has_ddp_header = quoted != 0,
		  .has_read_request = quoted == SHIW_READ_REQUEST_SIZE);
	if (quoted != 0)
		memcpy(payload + CONTROL_SIZE, offender, quoted);
}

/* It goes by the length and not by the flags, which Linux's siw puts in other bits. */
enum shiw_error
shiw_terminate_parse(const struct shiw_segment *terminate, uint32_t *read_msn)
{
	const uint8_t *quoted = terminate->payload + CONTROL_SIZE;

	*read_msn = 0;
	if (terminate->length < CONTROL_SIZE)
		return SHIW_NO_ERROR;
	if (terminate->length >= CONTROL_SIZE + SHIW_UNTAGGED_SIZE &&
	    PRM_GET(prm_untagged, quoted, opcode) == SHIW_READ_REQUEST)
		*read_msn = PRM_GET(prm_untagged, quoted, msn);
	return PRM_GET(prm_terminate, terminate->payload, error);
}
