/* SPDX-License-Identifier: BSD-3-Clause */

/* Buffers a gzip input, and inflates with zlib the members that the PMD cannot take. */

#include "gzip/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <isa-l/crc.h>

#include "cli/report.h"

#define LOOKAHEAD_BYTES ((size_t)2 * BGZF_MAX_BYTES)

/* zlib takes the framing along with the window size. */
#define ZLIB_GZIP (16 + MAX_WBITS)
#define ZLIB_RAW (-MAX_WBITS)
#define ZLIB_BEFORE_BLOCK 128 /* In data_type. */

struct member {
	uint64_t offset; /* In IN. */
	bool is_bgzf;
	struct gzip_trailer computed;
	size_t held; /* Its data in job->dst that is not written yet. */
};

static int
zlib_failed(const struct gzip_job *job, int ret)
{
	return FAIL("cannot decompress %s: zlib says: %s", job->in.name, zError(ret));
}

int
reader_open(struct reader *reader, struct gzip_job *job)
{
	int ret;

	*reader = (struct reader){ .job = job, .bytes = job->src };
	ret = inflateInit2(&reader->zlib, ZLIB_GZIP);
	return ret == Z_OK ? 0 : zlib_failed(job, ret);
}

void
reader_close(struct reader *reader)
{
	inflateEnd(&reader->zlib);
}

int
reader_refill(struct reader *reader)
{
	struct gzip_job *job = reader->job;
	ssize_t got;

	if (reader->is_last || reader->len >= LOOKAHEAD_BYTES)
		return 0;
	reader->bytes = memmove(job->src, reader->bytes, reader->len);
	got = input_read(&job->in, job->src + reader->len, CHUNK_BYTES - reader->len);
	if (got < 0)
		return -1;
	reader->len += got;
	reader->is_last = reader->len < CHUNK_BYTES;
	return 0;
}

void
reader_skip(struct reader *reader, size_t len)
{
	reader->bytes += len;
	reader->len -= len;
}

int
reader_damaged(struct reader *reader, const char *check, uint64_t offset, const char *format, ...)
{
	struct gzip_damage *damage = &reader->job->damage;
	va_list args;

	if (damage->check != NULL)
		return GZIP_DAMAGED;
	damage->check = check;
	damage->offset = offset;
	va_start(args, format);
	vsnprintf(damage->reason, sizeof(damage->reason), format, args);
	va_end(args);
	return GZIP_DAMAGED;
}

static int
cut_short(struct reader *reader, const struct member *member, const char *check)
{
	return reader_damaged(reader, check, member->offset,
			      "truncated: the input ends before the member does");
}

static int
write_held(struct gzip_job *job, struct member *member)
{
	const size_t len = member->held;

	member->held = 0;
	return gzip_job_advance(job, 0, job->dst, len);
}

/* One call of inflate(), whose result goes in *ret. Z_BUF_ERROR there means that IN has ended. */
static int
inflate_some(struct reader *reader, struct member *member, int flush, int *ret)
{
	struct gzip_job *job = reader->job;
	z_stream *zlib = &reader->zlib;
	size_t produced;

	if (reader_refill(reader) != 0 ||
	    (member->held == CHUNK_BYTES && write_held(job, member) != 0))
		return -1;
	zlib->next_in = reader->bytes;
	zlib->avail_in = reader->len;
	zlib->next_out = job->dst + member->held;
	zlib->avail_out = CHUNK_BYTES - member->held;
	*ret = inflate(zlib, flush);
	job->bytes_in += reader->len - zlib->avail_in;
	reader_skip(reader, reader->len - zlib->avail_in);
	produced = CHUNK_BYTES - member->held - zlib->avail_out;
	member->computed.crc =
		crc32_gzip_refl(member->computed.crc, job->dst + member->held, produced);
	member->computed.data_len += produced;
	member->held += produced;
	return 0;
}

static int
read_header(struct reader *reader, struct member *member)
{
	int ret = inflateReset2(&reader->zlib, ZLIB_GZIP);

	reader->zlib.data_type = 0;
	while (ret == Z_OK && !(reader->zlib.data_type & ZLIB_BEFORE_BLOCK))
		if (inflate_some(reader, member, Z_BLOCK, &ret) != 0)
			return -1;
	if (ret == Z_BUF_ERROR)
		return cut_short(reader, member, "truncated");
	if (ret == Z_DATA_ERROR)
		return reader_damaged(reader, "header", member->offset, "bad header: %s",
				      reader->zlib.msg);
	return ret == Z_OK ? 0 : zlib_failed(reader->job, ret);
}

static int
check_trailer(struct reader *reader, const struct member *member)
{
	const struct gzip_trailer stored = gzip_parse_trailer(reader->bytes);

	if (stored.data_len != member->computed.data_len)
		return reader_damaged(reader, "length", member->offset,
				      "bad length: stored %u, computed %u", stored.data_len,
				      member->computed.data_len);
	if (stored.crc != member->computed.crc)
		return reader_damaged(reader, "crc", member->offset,
				      "bad CRC: stored 0x%08x, computed 0x%08x", stored.crc,
				      member->computed.crc);
	reader_skip(reader, GZIP_TRAILER_BYTES);
	reader->job->bytes_in += GZIP_TRAILER_BYTES;
	return 0;
}

/* As raw Deflate: ISA-L's CRC is faster than zlib's, and a message can give both values. */
static int
read_body(struct reader *reader, struct member *member)
{
	int ret = inflateReset2(&reader->zlib, ZLIB_RAW);

	while (ret == Z_OK)
		if (inflate_some(reader, member, Z_NO_FLUSH, &ret) != 0)
			return -1;
	if (ret == Z_DATA_ERROR)
		return reader_damaged(reader, "deflate", member->offset,
				      "the member's Deflate stream is corrupt: %s",
				      reader->zlib.msg);
	if (ret != Z_STREAM_END && ret != Z_BUF_ERROR)
		return zlib_failed(reader->job, ret);
	if (reader_refill(reader) != 0)
		return -1;
	if (ret == Z_BUF_ERROR || reader->len < GZIP_TRAILER_BYTES)
		return cut_short(reader, member, member->is_bgzf ? "truncated" : "deflate");
	return check_trailer(reader, member);
}

int
reader_inflate_member(struct reader *reader, bool is_bgzf)
{
	struct gzip_job *job = reader->job;
	struct member member = { .offset = job->bytes_in, .is_bgzf = is_bgzf };
	int ret = read_header(reader, &member);

	if (ret == 0)
		ret = read_body(reader, &member);
	if (ret == 0 || (ret == GZIP_DAMAGED && job->keep_going && !is_bgzf))
		return write_held(job, &member) != 0 ? -1 : ret;
	return ret;
}
