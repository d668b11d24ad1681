/* SPDX-License-Identifier: BSD-3-Clause */

/* The words and the counter for each error. */

#include "iwarp/errors.h"

#include <stddef.h>

#define ROW(name, counter, text) \
	{ \
		SHIW_##name, offsetof(struct prm_wire_counters, counter), text \
	}

static const struct row {
	enum shiw_error error;
	size_t counter;
	const char *text;
} rows[] = {
	ROW(RDMAP_LOCAL, operation_errors, "a local failure"),
	ROW(RDMAP_BAD_STAG, access_errors, "a read's STag is not valid"),
	ROW(RDMAP_BAD_BOUNDS, access_errors, "a read is outside its STag's range"),
	ROW(RDMAP_NO_RIGHT, access_errors, "an STag lacks the right"),
	ROW(RDMAP_FOREIGN_STAG, access_errors, "a read's STag is not the stream's"),
	ROW(RDMAP_WRAP, access_errors, "a read's tagged offset wraps"),
	ROW(RDMAP_CANNOT_INVALIDATE, access_errors, "an STag cannot be invalidated"),
	ROW(RDMAP_BAD_VERSION, bad_opcode, "the RDMAP version is not 1"),
	ROW(RDMAP_BAD_OPCODE, bad_opcode, "an opcode is unknown or unexpected"),
	ROW(DDP_LOCAL, operation_errors, "a local failure to place data"),
	ROW(TAGGED_BAD_STAG, access_errors, "a tagged segment's STag is not valid"),
	ROW(TAGGED_BAD_BOUNDS, access_errors, "a tagged segment is outside its range"),
	ROW(TAGGED_FOREIGN_STAG, access_errors, "a tagged segment's STag is not the stream's"),
	ROW(TAGGED_WRAP, access_errors, "a tagged offset wraps"),
	ROW(TAGGED_BAD_VERSION, bad_opcode, "the DDP version is not 1"),
	ROW(UNTAGGED_BAD_QUEUE, invalid_requests, "a queue number does not suit its opcode"),
	ROW(UNTAGGED_NO_BUFFER, not_ready,
	    "no receive is posted, or too many reads are outstanding"),
	ROW(UNTAGGED_BAD_MSN, out_of_sequence, "a message sequence number is not the next"),
	ROW(UNTAGGED_BAD_OFFSET, out_of_sequence, "a message offset is not the next"),
	ROW(UNTAGGED_TOO_LONG, invalid_requests, "a message is too long for its buffer"),
	ROW(UNTAGGED_BAD_VERSION, bad_opcode, "the DDP version is not 1"),
	ROW(MPA_BAD_CRC, bad_icrc, "an FPDU's CRC is wrong"),
	ROW(MPA_BAD_LENGTH, bad_length, "an FPDU is shorter than its header"),
	ROW(MPA_LOW_IRD, invalid_requests,
	    "the responder makes more reads at a time than the initiator can answer"),
	ROW(MPA_NO_RTR, invalid_requests,
	    "the two ends have no ready-to-receive message in common"),
	ROW(NO_ERROR, operation_errors, "an error that softhca does not know"),
};

static const struct row *
row_of(enum shiw_error error)
{
	const struct row *row = rows;

	while (row->error != error && row->error != SHIW_NO_ERROR)
		row++;
	return row;
}

const char *
shiw_error_text(enum shiw_error error)
{
	return row_of(error)->text;
}

void
shiw_error_count(enum shiw_error error, struct prm_wire_counters *counters)
{
	++*(uint64_t *)((uint8_t *)counters + row_of(error)->counter);
	counters->naks_sent++;
}
