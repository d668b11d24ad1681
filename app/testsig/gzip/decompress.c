/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * decompress: BGZF members go through the PMD, a burst at a time. Its ops are stateless, so a
 * member that does not state its size goes to zlib. So does one that the PMD cannot vouch for:
 * only zlib can tell a wrong size, which gzip ignores, from damage.
 */

#include <inttypes.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/report.h"
#include "gzip/reader.h"

static void
count_member(struct gzip_job *job, bool is_bgzf, uint64_t data_len)
{
	job->members++;
	job->has_ordinary_member |= !is_bgzf;
	job->has_eof_marker = is_bgzf && data_len == 0;
	job->needs_eof_marker = is_bgzf && data_len > 0;
}

static int
lacks_eof_marker(struct reader *reader)
{
	return reader_damaged(reader, "truncated", reader->job->bytes_in,
			      "truncated: BGZF ends here without its EOF marker");
}

static int
inflate_with_zlib(struct reader *reader)
{
	struct gzip_job *job = reader->job;
	const bool is_bgzf = bgzf_stated_len(reader->bytes, reader->len) > 0;
	const uint64_t bytes_before = job->bytes_out;
	int ret;

	/* Another file was joined to one that was cut. Too few bytes may be a cut BGZF header. */
	if (!is_bgzf && job->needs_eof_marker && reader->len >= BGZF_HEADER_BYTES) {
		ret = lacks_eof_marker(reader);
		if (!job->keep_going)
			return ret;
	}
	ret = reader_inflate_member(reader, is_bgzf);
	if (ret == 0) {
		count_member(job, is_bgzf, job->bytes_out - bytes_before);
		job->zlib_members++;
	}
	return ret;
}

/* An adapter that fails on good data must not go unnoticed. */
static int
explain_failure(struct reader *reader, const struct bgzf_member *member)
{
	struct gzip_job *job = reader->job;
	const uint64_t offset = job->bytes_in;
	const int ret = inflate_with_zlib(reader);

	if (ret != 0 || job->bytes_in - offset != member->len)
		return ret;
	return FAIL("%s: at byte %" PRIu64
		    ": the adapter failed on a member that zlib finds good; suspect the adapter",
		    job->in.name, offset);
}

/* Gives the number of BGZF members, up to a burst, that come next and are fit for the PMD. */
static unsigned int
gather_burst(const struct reader *reader, struct bgzf_member *members, struct task *tasks)
{
	uint8_t *dst = reader->job->dst;
	unsigned int count = 0;

	for (size_t at = 0; count < BURST; at += members[count++].len) {
		struct bgzf_member *member = &members[count];

		if (!bgzf_parse_member(reader->bytes + at, reader->len - at, member))
			break;
		tasks[count] = (struct task){
			.src = member->stream,
			.len = member->stream_len,
			.dst = dst,
			.room = RTE_MAX(member->trailer.data_len, 1u),
		};
		dst += tasks[count].room;
	}
	return count;
}

static bool
matches_trailer(const struct task *task, struct gzip_trailer trailer)
{
	return task->outcome == TASK_DONE && task->produced == trailer.data_len &&
	       task->crc == trailer.crc;
}

/* Takes a burst of members, or else one. The data of those before a bad one is written. */
static int
inflate_members(struct reader *reader)
{
	struct gzip_job *job = reader->job;
	struct bgzf_member members[BURST];
	struct task tasks[BURST];
	const unsigned int count = gather_burst(reader, members, tasks);
	size_t consumed = 0, len = 0;
	unsigned int good;

	if (count == 0)
		return inflate_with_zlib(reader);
	if (codec_run(&job->codec, tasks, count) != 0)
		return -1;
	for (good = 0; good < count && matches_trailer(&tasks[good], members[good].trailer);
	     good++) {
		const struct task *task = &tasks[good];

		if (task->dst != job->dst + len)
			memmove(job->dst + len, task->dst, task->produced);
		len += task->produced;
		consumed += members[good].len;
		count_member(job, true, task->produced);
	}
	reader_skip(reader, consumed);
	if (gzip_job_advance(job, consumed, job->dst, len) != 0)
		return -1;
	return good == count ? 0 : explain_failure(reader, &members[good]);
}

static bool
is_on_device(const struct reader *reader)
{
	return S_ISBLK(reader->job->in.identity.st_mode);
}

/* The magic number is enough in a file. On a device, old bytes would have it too often. */
static bool
is_at_member(const struct reader *reader)
{
	const size_t len = is_on_device(reader) ? sizeof(gzip_signature) :
						  RTE_MIN(reader->len, (size_t)GZIP_MAGIC_BYTES);

	return len > 0 && len <= reader->len && memcmp(reader->bytes, gzip_signature, len) == 0;
}

static int
check_padding(struct reader *reader)
{
	const uint64_t end = reader->job->bytes_in;

	while (reader->len > 0) {
		if (reader->bytes[0] != 0 ||
		    memcmp(reader->bytes, reader->bytes + 1, reader->len - 1) != 0)
			return reader_damaged(
				reader, "trailing_bytes", end,
				"the gzip file is %" PRIu64
				" bytes long, but other bytes follow it that are not all zero",
				end);
		reader_skip(reader, reader->len);
		if (reader_refill(reader) != 0)
			return -1;
	}
	return 0;
}

/* No member starts here. */
static int
check_end(struct reader *reader)
{
	const struct gzip_job *job = reader->job;

	if (job->members == 0 && reader->len == 0)
		return reader_damaged(reader, "truncated", 0, "truncated: the input is empty");
	if (job->members == 0 || (job->needs_eof_marker && reader->len > 0))
		return reader_damaged(reader, "header", job->bytes_in, "not a gzip header%s",
				      job->members > 0 ? ", and BGZF's EOF marker has not come" :
							 "");
	if (job->needs_eof_marker)
		return lacks_eof_marker(reader);
	/* --keep-going may have gone on after a missing marker. */
	if (job->damage.check != NULL)
		return GZIP_DAMAGED;
	return is_on_device(reader) ? 0 : check_padding(reader);
}

static int
read_members(struct reader *reader)
{
	int ret = 0;

	while (ret == 0) {
		if (reader_refill(reader) != 0)
			return -1;
		if (!is_at_member(reader))
			return check_end(reader);
		ret = inflate_members(reader);
	}
	return ret;
}

static int
decompress_stream(struct gzip_job *job)
{
	struct reader reader;
	int ret;

	if (reader_open(&reader, job) != 0)
		return -1;
	ret = read_members(&reader);
	reader_close(&reader);
	return ret;
}

void
command_decompress(const struct options *options)
{
	gzip_job_run(options, CODEC_INFLATE, decompress_stream);
}
