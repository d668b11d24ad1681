/* SPDX-License-Identifier: BSD-3-Clause */

/* The input of decode: pasted hex, and the dumps in the logs of DPDK, libmlx5 and Linux. */

#ifndef TESTSIG_DECODE_PASTE_H
#define TESTSIG_DECODE_PASTE_H

#include "decode/prm_decode.h"

#define PASTE_ROW_SIZE 16

/* A line with which a driver announces a dump. */
struct paste_heading {
	const char *text;
	enum prm_kind kind;
	bool has_swapped_words;
	bool is_ring; /* The whole of an Ethernet queue, whose size the line gives. */
};

/* One line of hex, or all the rows of one dump. */
struct paste {
	const uint8_t *bytes;
	size_t len;
	size_t line; /* Of its first byte, from 1. */
	const struct paste_heading *heading; /* Or NULL. */
	bool is_rows; /* Then it may hold several items. */
	bool has_offsets; /* Then it shows memory, padding included. */
	bool follows_text; /* Some line before it is neither hex nor a heading. */
	uint64_t first_offset;
	size_t ring_size;
};

/*
 * Hands over each run in turn, until take() fails. Failures are reported, and quote nothing
 * from a text that may have secrets.
 */
int paste_read(const char *path, bool has_secrets,
	       int (*take)(const struct paste *paste, void *context), void *context);

#endif
