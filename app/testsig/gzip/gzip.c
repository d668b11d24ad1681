/* SPDX-License-Identifier: BSD-3-Clause */

#include "gzip.h"

#include <string.h>

#define MAGIC 0x1f, 0x8b
#define METHOD_DEFLATE 8
#define OS_UNKNOWN 0xff
#define METHOD_AT 2
#define FLAGS_AT 3
#define FIXED_BYTES 10
#define SUBFIELD_HEAD_BYTES 4
#define BGZF_SUBFIELD_HEAD 'B', 'C', 2, 0 /* The member's size less one follows. */

enum {
	FLAG_HEADER_CRC = 1 << 1,
	FLAG_EXTRA = 1 << 2,
	FLAG_NAME = 1 << 3,
	FLAG_COMMENT = 1 << 4,
	FLAGS_RESERVED = 7 << 5,
};

/* clang-format off */
const uint8_t bgzf_eof_marker[] = {
	MAGIC, METHOD_DEFLATE, FLAG_EXTRA, 0, 0, 0, 0, 0, OS_UNKNOWN,
	6, 0, BGZF_SUBFIELD_HEAD, sizeof(bgzf_eof_marker) - 1, 0,
	3, 0, /* A final block with nothing in it. The trailer is all zeros. */
};
/* clang-format on */

static uint32_t
load_le(const uint8_t *bytes, unsigned int len)
{
	uint32_t value = 0;

	while (len-- > 0)
		value = value << 8 | bytes[len];
	return value;
}

static void
store_le(uint8_t *bytes, unsigned int len, uint32_t value)
{
	for (unsigned int i = 0; i < len; i++)
		bytes[i] = value >> 8 * i;
}

static void
store_trailer(uint8_t *bytes, struct gzip_trailer trailer)
{
	store_le(bytes, 4, trailer.crc);
	store_le(bytes + 4, 4, trailer.data_len);
}

/* The low half of CRC-32. Few headers have one, and they are short, so a bit at a time will do. */
static uint16_t
header_crc(const uint8_t *bytes, size_t len)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < len; i++) {
		crc ^= bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return (uint16_t)~crc;
}

/* gzip itself does not look into the extra field, so one that is malformed is just not BGZF's. */
static size_t
find_member_len(const uint8_t *extra, size_t len)
{
	static const uint8_t head[SUBFIELD_HEAD_BYTES] = { BGZF_SUBFIELD_HEAD };

	for (size_t at = 0; at + sizeof(head) + 2 <= len;
	     at += sizeof(head) + load_le(extra + at + 2, 2))
		if (memcmp(extra + at, head, sizeof(head)) == 0)
			return (size_t)load_le(extra + at + sizeof(head), 2) + 1;
	return 0;
}

static bool
skip_string(const uint8_t *bytes, size_t len, size_t *at)
{
	const uint8_t *end = memchr(bytes + *at, '\0', len - *at);

	if (end != NULL)
		*at = end + 1 - bytes;
	return end != NULL;
}

static enum gzip_verdict
check_fixed_part(const uint8_t *bytes, size_t len)
{
	static const uint8_t magic[] = { MAGIC };

	for (size_t i = 0; i < sizeof(magic) && i < len; i++)
		if (bytes[i] != magic[i])
			return GZIP_BAD_MAGIC;
	if (len < FIXED_BYTES)
		return GZIP_INCOMPLETE;
	if (bytes[METHOD_AT] != METHOD_DEFLATE)
		return GZIP_BAD_METHOD;
	return bytes[FLAGS_AT] & FLAGS_RESERVED ? GZIP_BAD_FLAGS : GZIP_OK;
}

enum gzip_verdict
gzip_parse_header(const uint8_t *bytes, size_t len, struct gzip_header *header)
{
	const enum gzip_verdict verdict = check_fixed_part(bytes, len);
	size_t at = FIXED_BYTES, member_len = 0;
	uint8_t flags;

	if (verdict != GZIP_OK)
		return verdict;
	flags = bytes[FLAGS_AT];
	if (flags & FLAG_EXTRA) {
		size_t extra_len;

		if (len - at < 2)
			return GZIP_INCOMPLETE;
		extra_len = load_le(bytes + at, 2);
		at += 2;
		if (len - at < extra_len)
			return GZIP_INCOMPLETE;
		member_len = find_member_len(bytes + at, extra_len);
		at += extra_len;
	}
	if ((flags & FLAG_NAME && !skip_string(bytes, len, &at)) ||
	    (flags & FLAG_COMMENT && !skip_string(bytes, len, &at)))
		return GZIP_INCOMPLETE;
	if (flags & FLAG_HEADER_CRC) {
		if (len - at < 2)
			return GZIP_INCOMPLETE;
		if (load_le(bytes + at, 2) != header_crc(bytes, at))
			return GZIP_BAD_HEADER_CRC;
		at += 2;
	}
	if (member_len > 0 && member_len < at + GZIP_MIN_BODY_BYTES)
		return GZIP_BAD_MEMBER_LEN;
	*header = (struct gzip_header){ at, member_len };
	return GZIP_OK;
}

struct gzip_trailer
gzip_parse_trailer(const uint8_t *bytes, size_t len)
{
	const uint8_t *trailer = bytes + len - GZIP_TRAILER_BYTES;

	return (struct gzip_trailer){ load_le(trailer, 4), load_le(trailer + 4, 4) };
}

bool
gzip_find_trailer(const uint8_t *bytes, size_t len, struct gzip_trailer trailer, bool then_member)
{
	uint8_t wanted[] = { [GZIP_TRAILER_BYTES] = MAGIC, METHOD_DEFLATE };

	store_trailer(wanted, trailer);
	return memmem(bytes, len, wanted, then_member ? sizeof(wanted) : GZIP_TRAILER_BYTES) !=
	       NULL;
}

size_t
bgzf_frame(uint8_t *member, size_t stream_len, struct gzip_trailer trailer)
{
	const size_t len = BGZF_HEADER_BYTES + stream_len + GZIP_TRAILER_BYTES;

	/* Headers differ only in the size that ends them. */
	memcpy(member, bgzf_eof_marker, BGZF_HEADER_BYTES);
	store_le(member + BGZF_HEADER_BYTES - 2, 2, len - 1);
	store_trailer(member + len - GZIP_TRAILER_BYTES, trailer);
	return len;
}
