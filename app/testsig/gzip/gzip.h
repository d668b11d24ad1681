/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The framing of gzip (RFC 1952), and of BGZF (SAM specification, 4.1), whose members state their
 * own size. These are functions of bytes alone.
 */

#ifndef TESTSIG_GZIP_GZIP_H
#define TESTSIG_GZIP_GZIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GZIP_MAGIC_BYTES 2
#define GZIP_TRAILER_BYTES 8
#define BGZF_HEADER_BYTES 18 /* As we write it. */
#define BGZF_MAX_BYTES 65536 /* Of a member, and of the data in it. */

/* The magic number and the method, which start every member. */
extern const uint8_t gzip_signature[3];

/* The empty member that ends a BGZF file. */
extern const uint8_t bgzf_eof_marker[28];

struct gzip_trailer {
	uint32_t crc;
	uint32_t data_len; /* Modulo 2^32. */
};

struct bgzf_member {
	size_t len;
	const uint8_t *stream; /* Raw Deflate. */
	size_t stream_len;
	struct gzip_trailer trailer;
};

struct gzip_trailer gzip_parse_trailer(const uint8_t *bytes);

/* The size that the member at the start of these bytes states, or 0 if it is not BGZF. */
size_t bgzf_stated_len(const uint8_t *bytes, size_t len);

/* False unless a whole BGZF member starts these bytes, and its framing leaves no doubt. */
bool bgzf_parse_member(const uint8_t *bytes, size_t len, struct bgzf_member *member);

/* Frames the Deflate stream that lies BGZF_HEADER_BYTES into a member. Gives the member's size. */
size_t bgzf_frame(uint8_t *member, size_t stream_len, struct gzip_trailer trailer);

#endif
