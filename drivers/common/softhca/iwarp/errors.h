/* SPDX-License-Identifier: BSD-3-Clause */

/* The errors that a Terminate message reports (RFC 5040, section 4.8; RFC 5041, section 7.2). */

#ifndef SHCA_IWARP_ERRORS_H
#define SHCA_IWARP_ERRORS_H

#include "prm/prm_soft.h"

/* Its hex digits are the layer, the type of error, and two for the code. */
enum shiw_error {
	SHIW_NO_ERROR = -1,

	SHIW_RDMAP_LOCAL = 0x0000,
	SHIW_RDMAP_BAD_STAG = 0x0100,
	SHIW_RDMAP_BAD_BOUNDS = 0x0101,
	SHIW_RDMAP_NO_RIGHT = 0x0102,
	SHIW_RDMAP_FOREIGN_STAG = 0x0103,
	SHIW_RDMAP_WRAP = 0x0104,
	SHIW_RDMAP_CANNOT_INVALIDATE = 0x0109,
	SHIW_RDMAP_BAD_VERSION = 0x0205,
	SHIW_RDMAP_BAD_OPCODE = 0x0206,

	SHIW_DDP_LOCAL = 0x1000,
	SHIW_TAGGED_BAD_STAG = 0x1100,
	SHIW_TAGGED_BAD_BOUNDS = 0x1101,
	SHIW_TAGGED_FOREIGN_STAG = 0x1102,
	SHIW_TAGGED_WRAP = 0x1103,
	SHIW_TAGGED_BAD_VERSION = 0x1104,
	SHIW_UNTAGGED_BAD_QUEUE = 0x1201,
	SHIW_UNTAGGED_NO_BUFFER = 0x1202,
	SHIW_UNTAGGED_BAD_MSN = 0x1203,
	SHIW_UNTAGGED_BAD_OFFSET = 0x1204,
	SHIW_UNTAGGED_TOO_LONG = 0x1205,
	SHIW_UNTAGGED_BAD_VERSION = 0x1206,

	SHIW_MPA_BAD_CRC = 0x2002,
	SHIW_MPA_BAD_LENGTH = 0x2003,
	SHIW_MPA_LOW_IRD = 0x2006,
	SHIW_MPA_NO_RTR = 0x2007,
};

enum shiw_layer {
	SHIW_LAYER_RDMAP,
	SHIW_LAYER_DDP,
	SHIW_LAYER_MPA,
};

static inline enum shiw_layer
shiw_error_layer(enum shiw_error error)
{
	return error >> 12;
}

/* Whether it is about a key, its rights or its range. */
static inline bool
shiw_error_is_of_access(enum shiw_error error)
{
	return error >> 8 == SHIW_RDMAP_BAD_STAG >> 8 ||
	       (error >= SHIW_TAGGED_BAD_STAG && error <= SHIW_TAGGED_WRAP);
}

/* Any number will do: a peer may report errors that we never do. */
const char *shiw_error_text(enum shiw_error error);
/* For a Terminate that we send. */
void shiw_error_count(enum shiw_error error, struct prm_wire_counters *counters);

#endif
