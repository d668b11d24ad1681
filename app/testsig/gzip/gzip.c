/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses and writes the headers and trailers of gzip and BGZF members. */

#include "gzip/gzip.h"

#include <assert.h>
#include <endian.h>
#include <string.h>

#include <isa-l/crc.h>

#define SIGNATURE 0x1f, 0x8b, 8
#define OS_UNKNOWN 0xff
#define FLAGS_AT 3
#define EXTRA_LEN_AT 10
#define EXTRA_AT 12
#define SUBFIELD_HEAD_BYTES 4
#define BGZF_SUBFIELD_HEAD 'B', 'C', 2, 0 /* The member's size less one follows. */

enum {
	FLAG_HEADER_CRC = 1 << 1,
	FLAG_EXTRA = 1 << 2,
	FLAG_NAME = 1 << 3,
	FLAG_COMMENT = 1 << 4,
	FLAGS_RESERVED = 7 << 5,
};

static_assert(sizeof(struct gzip_trailer) == GZIP_TRAILER_BYTES, "the trailer is copied whole");

const uint8_t gzip_signature[] = { SIGNATURE };

/* clang-format off */
const uint8_t bgzf_eof_marker[] = {
	SIGNATURE, FLAG_EXTRA, 0, 0, 0, 0, 0, OS_UNKNOWN,
	6, 0, BGZF_SUBFIELD_HEAD, sizeof(bgzf_eof_marker) - 1, 0,
	3, 0, /* A final block with nothing in it. The trailer is all zeros. */
};
/* clang-format on */

static size_t
header_word(const uint8_t *bytes)
{
	uint16_t word;

	memcpy(&word, bytes, sizeof(word));
	return le16toh(word);
}

struct gzip_trailer
gzip_parse_trailer(const uint8_t *bytes)
{
	struct gzip_trailer stored;

	memcpy(&stored, bytes, sizeof(stored));
	return (struct gzip_trailer){ le32toh(stored.crc), le32toh(stored.data_len) };
}

/* gzip itself does not look into the extra field, so one that is malformed is just not BGZF's. */
size_t
bgzf_stated_len(const uint8_t *bytes, size_t len)
{
	static const uint8_t head[SUBFIELD_HEAD_BYTES] = { BGZF_SUBFIELD_HEAD };
	size_t end;

	if (len < EXTRA_AT || memcmp(bytes, gzip_signature, sizeof(gzip_signature)) != 0 ||
	    !(bytes[FLAGS_AT] & FLAG_EXTRA))
		return 0;
	end = EXTRA_AT + header_word(bytes + EXTRA_LEN_AT);
	if (end > len)
		return 0;
	for (size_t at = EXTRA_AT; at + sizeof(head) + 2 <= end;
	     at += sizeof(head) + header_word(bytes + at + 2))
		if (memcmp(bytes + at, head, sizeof(head)) == 0)
			return header_word(bytes + at + sizeof(head)) + 1;
	return 0;
}

/* Gives NULL if the header of this BGZF member is bad, or does not end within len. */
static const uint8_t *
skip_header(const uint8_t *bytes, size_t len)
{
	const uint8_t flags = bytes[FLAGS_AT];
	size_t at = EXTRA_AT + header_word(bytes + EXTRA_LEN_AT);

	if (flags & FLAG_NAME && at < len)
		at += strnlen((const char *)bytes + at, len - at) + 1;
	if (flags & FLAG_COMMENT && at < len)
		at += strnlen((const char *)bytes + at, len - at) + 1;
	if (flags & FLAG_HEADER_CRC) {
		if (at + 2 > len ||
		    header_word(bytes + at) != (uint16_t)crc32_gzip_refl(0, bytes, at))
			return NULL;
		at += 2;
	}
	return at < len && !(flags & FLAGS_RESERVED) ? bytes + at : NULL;
}

bool
bgzf_parse_member(const uint8_t *bytes, size_t len, struct bgzf_member *member)
{
	const size_t stated = bgzf_stated_len(bytes, len);
	const uint8_t *stream, *trailer;

	if (stated < sizeof(bgzf_eof_marker) || stated > len)
		return false;
	trailer = bytes + stated - GZIP_TRAILER_BYTES;
	stream = skip_header(bytes, trailer - bytes);
	if (stream == NULL)
		return false;
	*member = (struct bgzf_member){ stated, stream, trailer - stream,
					gzip_parse_trailer(trailer) };
	/*
	 * The engine ignores what follows a Deflate stream, and does not say where that ended. So
	 * a damaged size that covers several members with equal data would pass every check and
	 * lose some. The trailer's bytes then come twice.
	 */
	return member->trailer.data_len <= BGZF_MAX_BYTES &&
	       memmem(stream, member->stream_len, trailer, GZIP_TRAILER_BYTES) == NULL;
}

size_t
bgzf_frame(uint8_t *member, size_t stream_len, struct gzip_trailer trailer)
{
	const size_t len = BGZF_HEADER_BYTES + stream_len + GZIP_TRAILER_BYTES;
	const uint16_t size_field = htole16(len - 1);
	const struct gzip_trailer stored = { htole32(trailer.crc), htole32(trailer.data_len) };

	/* Headers differ only in the size that ends them. */
	memcpy(member, bgzf_eof_marker, BGZF_HEADER_BYTES);
	memcpy(member + BGZF_HEADER_BYTES - sizeof(size_field), &size_field, sizeof(size_field));
	memcpy(member + len - sizeof(stored), &stored, sizeof(stored));
	return len;
}
