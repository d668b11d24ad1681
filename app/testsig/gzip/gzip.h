/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TESTSIG_GZIP_H
#define TESTSIG_GZIP_H

/*
 * The framing of gzip (RFC 1952), and of BGZF (SAM specification, 4.1), whose members state their
 * own size. These are functions of bytes alone.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GZIP_TRAILER_BYTES 8
#define GZIP_MIN_BODY_BYTES (2 + GZIP_TRAILER_BYTES) /* No Deflate stream is shorter. */
#define BGZF_HEADER_BYTES 18 /* As we write it. */
#define BGZF_MAX_BYTES 65536 /* Of a member, and of the data in it. */

/* The empty member that ends a BGZF file. */
extern const uint8_t bgzf_eof_marker[28];

struct gzip_header {
	size_t len;
	size_t member_len; /* 0 unless it is BGZF; else it has room for the header and a body. */
};

struct gzip_trailer {
	uint32_t crc;
	uint32_t data_len; /* Modulo 2^32. */
};

enum gzip_verdict {
	GZIP_OK,
	GZIP_INCOMPLETE, /* Good as far as the bytes go. */
	GZIP_BAD_MAGIC,
	GZIP_BAD_METHOD,
	GZIP_BAD_FLAGS,
	GZIP_BAD_HEADER_CRC,
	GZIP_BAD_MEMBER_LEN,
};

enum gzip_verdict gzip_parse_header(const uint8_t *bytes, size_t len, struct gzip_header *header);

/* The one that ends these bytes, which must have room for it. */
struct gzip_trailer gzip_parse_trailer(const uint8_t *bytes, size_t len);

/* Whether the bytes contain this trailer; if asked, with the start of a member right after it. */
bool gzip_find_trailer(const uint8_t *bytes, size_t len, struct gzip_trailer trailer,
		       bool then_member);

/* Frames the Deflate stream that lies BGZF_HEADER_BYTES into a member. Gives the member's size. */
size_t bgzf_frame(uint8_t *member, size_t stream_len, struct gzip_trailer trailer);

#endif
