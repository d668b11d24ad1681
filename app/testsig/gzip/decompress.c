/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * decompress: BGZF members a burst at a time, and an ordinary member in one op.
 *
 * The engine ignores what follows a Deflate stream, and does not say where that ended. A matching
 * trailer proves nothing, for it may be that of a later member with the same data. But a stream
 * ends in its last byte if and only if it fails without that byte: that op is the "probe".
 */

#include <inttypes.h>
#include <string.h>

#include "buffer.h"
#include "commands.h"
#include "gzip_job.h"
#include "report.h"

#define DEFLATE_MAX_RATIO 1032 /* 258 bytes from two bits. */
#define WAY_OUT "use gzip -d, or convert it: gzip -dc FILE | dpdk-testsig compress - NEW"

struct member {
	uint64_t offset; /* In IN. */
	size_t len;
	const uint8_t *body; /* The Deflate stream, then the trailer. */
	size_t body_len;
	struct gzip_trailer trailer;
};

/* The part of IN that is in job->src and not done yet. */
struct window {
	uint8_t *bytes;
	size_t len;
	bool is_last;
};

#define BAD_MEMBER(job, offset, check, format, ...) \
	(report_bad_data(check, offset, "%s: at byte %" PRIu64 ": " format, (job)->in.name, \
			 offset, ##__VA_ARGS__), \
	 -1)

static int
bad_header(const struct gzip_job *job, enum gzip_verdict verdict)
{
	static const char *const reasons[] = {
		[GZIP_BAD_MAGIC] = "not a gzip header",
		[GZIP_BAD_METHOD] = "bad header: its method is not Deflate",
		[GZIP_BAD_FLAGS] = "bad header: it has reserved flags",
		[GZIP_BAD_HEADER_CRC] = "bad header: it fails its CRC",
		[GZIP_BAD_MEMBER_LEN] = "bad header: its BGZF size is too small for a member",
	};

	if (verdict == GZIP_OK || verdict == GZIP_INCOMPLETE)
		return BAD_MEMBER(job, job->bytes_in, "truncated",
				  "truncated: the input ends before the member does");
	return BAD_MEMBER(job, job->bytes_in, "header", "%s", reasons[verdict]);
}

static struct member
member_at(uint64_t offset, const uint8_t *bytes, size_t header_len, size_t len)
{
	return (struct member){ offset, len, bytes + header_len, len - header_len,
				gzip_parse_trailer(bytes, len) };
}

static struct task
task_for(const struct member *member, uint8_t *dst, size_t room)
{
	return (struct task){
		.src = member->body,
		.len = member->body_len - GZIP_TRAILER_BYTES,
		.dst = dst,
		.room = room,
	};
}

static struct task
probe_for(const struct member *member, uint8_t *dst, size_t room)
{
	struct task task = task_for(member, dst, room);

	task.len--;
	return task;
}

static int
check_data(const struct gzip_job *job, const struct member *member, const struct task *task)
{
	const struct gzip_trailer *stored = &member->trailer;

	if (task->outcome == TASK_BAD_STREAM)
		return BAD_MEMBER(job, member->offset, "deflate",
				  "the member's Deflate stream is corrupt or truncated");
	if (task->outcome == TASK_NO_ROOM)
		return BAD_MEMBER(job, member->offset, "length",
				  "bad length: stored %u, but the data is longer than %u",
				  stored->data_len, task->room);
	if (task->produced != stored->data_len)
		return BAD_MEMBER(job, member->offset, "length",
				  "bad length: stored %u, computed %u", stored->data_len,
				  task->produced);
	if (task->crc != stored->crc)
		return BAD_MEMBER(job, member->offset, "crc",
				  "bad CRC: stored 0x%08x, computed 0x%08x", stored->crc,
				  task->crc);
	return 0;
}

static int
check_bgzf_member(struct gzip_job *job, const struct member *member, const struct task *task)
{
	struct task probe = probe_for(member, job->spare, BGZF_MAX_BYTES);

	if (check_data(job, member, task) != 0)
		return -1;
	/* A probe doubles the work. If the size spans several members, the trailer comes twice. */
	if (!gzip_find_trailer(member->body, member->body_len - 1, member->trailer, false))
		return 0;
	if (codec_run(&job->codec, &probe, 1) != 0)
		return -1;
	if (probe.outcome != TASK_DONE)
		return 0;
	return BAD_MEMBER(job, member->offset, "header",
			  "bad header: its BGZF size reaches past the member's end");
}

/* Takes the BGZF members that lie whole at the start of the window, and gives their number. */
static unsigned int
take_members(const struct gzip_job *job, struct window *window, struct member *members,
	     struct task *tasks)
{
	uint64_t offset = job->bytes_in;
	uint8_t *dst = job->dst;
	unsigned int count = 0;
	struct gzip_header header;

	while (count < BURST && gzip_parse_header(window->bytes, window->len, &header) == GZIP_OK &&
	       header.member_len > 0 && header.member_len <= window->len) {
		const struct member member =
			member_at(offset, window->bytes, header.len, header.member_len);
		const uint32_t stated = member.trailer.data_len;
		const size_t room =
			stated == 0 || stated > BGZF_MAX_BYTES ? BGZF_MAX_BYTES : stated;

		members[count] = member;
		tasks[count++] = task_for(&member, dst, room);
		dst += room;
		offset += header.member_len;
		window->bytes += header.member_len;
		window->len -= header.member_len;
	}
	return count;
}

/* The data of the members before a bad one is written. */
static int
inflate_members(struct gzip_job *job, const struct member *members, struct task *tasks,
		unsigned int count)
{
	size_t consumed = 0, len = 0;
	unsigned int good;

	if (codec_run(&job->codec, tasks, count) != 0)
		return -1;
	for (good = 0; good < count; good++) {
		const struct task *task = &tasks[good];

		if (check_bgzf_member(job, &members[good], task) != 0)
			break;
		if (task->dst != job->dst + len)
			memmove(job->dst + len, task->dst, task->produced);
		len += task->produced;
		consumed += members[good].len;
		job->has_eof_marker = task->produced == 0;
	}
	job->members += good;
	return gzip_job_advance(job, consumed, job->dst, len) != 0 || good < count ? -1 : 0;
}

static int
too_large(const struct gzip_job *job)
{
	return FAIL("%s is not BGZF, and such a file may hold at most %d MiB of data; " WAY_OUT,
		    job->in.name, ORDINARY_MAX_MIB);
}

/* The probe gave all of the first member's data, and so tells what its trailer must be. */
static int
ends_early(const struct gzip_job *job, const struct member *member, const struct task *probe)
{
	const struct gzip_trailer trailer = { probe->crc, probe->produced };

	if (gzip_find_trailer(member->body, member->body_len, trailer, true))
		return FAIL(
			"%s has several gzip members that are not BGZF, and a stateless engine cannot split them; " WAY_OUT,
			job->in.name);
	if (gzip_find_trailer(member->body, member->body_len, trailer, false))
		return BAD_MEMBER(
			job, member->offset, "trailing_bytes",
			"the member is whole, but other bytes follow it; gzip -d ignores them");
	return BAD_MEMBER(job, member->offset, "deflate",
			  "the member is corrupt: its Deflate stream ends before its trailer");
}

/* Gives 1 if the room is too small. The probe goes first, since a failed op may spoil its room. */
static int
inflate_into(struct gzip_job *job, const struct member *member, uint8_t *dst, size_t room)
{
	struct task probe = probe_for(member, dst, room), task = task_for(member, dst, room);

	if (codec_run(&job->codec, &probe, 1) != 0)
		return -1;
	if (probe.outcome == TASK_DONE)
		return ends_early(job, member, &probe);
	if (probe.outcome == TASK_NO_ROOM)
		return 1;
	if (codec_run(&job->codec, &task, 1) != 0)
		return -1;
	if (task.outcome == TASK_NO_ROOM)
		return 1;
	if (check_data(job, member, &task) != 0 ||
	    output_check_room(&job->out, job->bytes_out + task.produced) != 0)
		return -1;
	job->members++;
	return gzip_job_advance(job, member->len, dst, task.produced);
}

/*
 * The stored length is only a hint: it is modulo 2^32, and in a truncated file it is noise. So a
 * file is too large only once its data has overflowed the limit.
 */
static int
inflate_ordinary(struct gzip_job *job, const struct member *member)
{
	const size_t most = RTE_MIN(member->body_len * DEFLATE_MAX_RATIO, ORDINARY_MAX_DATA);
	const size_t hint = RTE_MAX(member->trailer.data_len, 1u);

	for (size_t room = RTE_MIN(hint, most);; room = most) {
		uint8_t *dst = buffer_reserve(room);
		const int ret = dst == NULL ? -1 : inflate_into(job, member, dst, room);

		buffer_free(dst, room);
		if (ret <= 0)
			return ret;
		if (room == most)
			return too_large(job);
	}
}

static int
read_and_inflate(struct gzip_job *job, const struct window *window, uint8_t *bytes, size_t room)
{
	const ssize_t more =
		window->is_last ? 0 : input_read(&job->in, bytes + window->len, room - window->len);
	const size_t len = window->len + more;
	struct gzip_header header;
	enum gzip_verdict verdict;
	struct member member;

	if (more < 0)
		return -1;
	if (len > ORDINARY_MAX_BYTES)
		return too_large(job);
	if (len == room)
		return FAIL("%s grew while it was read; try again once it is complete",
			    job->in.name);
	memcpy(bytes, window->bytes, window->len);
	verdict = gzip_parse_header(bytes, len, &header);
	if (verdict != GZIP_OK || len < header.len + GZIP_MIN_BODY_BYTES)
		return bad_header(job, verdict);
	member = member_at(job->bytes_in, bytes, header.len, len);
	return inflate_ordinary(job, &member);
}

/* A member that does not state its size can only be taken to reach to the end of the input. */
static int
decompress_rest(struct gzip_job *job, const struct window *window)
{
	const bool knows_size = job->in.size >= job->bytes_in + window->len;
	const uint64_t expected = knows_size ? job->in.size - job->bytes_in : ORDINARY_MAX_BYTES;
	uint8_t *bytes;
	int ret;

	job->is_bgzf = job->has_eof_marker = false;
	if (expected > ORDINARY_MAX_BYTES)
		return too_large(job);
	bytes = buffer_reserve(expected + 1);
	ret = bytes == NULL ? -1 : read_and_inflate(job, window, bytes, expected + 1);
	buffer_free(bytes, expected + 1);
	return ret;
}

/* Afterwards a BGZF member at the start of the window is whole, unless the input is cut short. */
static int
refill(struct gzip_job *job, struct window *window)
{
	ssize_t got;

	if (window->is_last || window->len >= BGZF_MAX_BYTES)
		return 0;
	window->bytes = memmove(job->src, window->bytes, window->len);
	got = input_read(&job->in, window->bytes + window->len, CHUNK_BYTES - window->len);
	if (got < 0)
		return -1;
	window->len += got;
	window->is_last = window->len < CHUNK_BYTES;
	return 0;
}

/* Deals with what follows the last whole BGZF member. */
static int
finish_stream(struct gzip_job *job, const struct window *window)
{
	struct gzip_header header;
	const enum gzip_verdict verdict = gzip_parse_header(window->bytes, window->len, &header);

	if ((verdict == GZIP_OK && header.member_len == 0) ||
	    (verdict == GZIP_INCOMPLETE && !window->is_last))
		return decompress_rest(job, window);
	if (window->len > 0 || job->members == 0)
		return bad_header(job, verdict);
	if (!job->has_eof_marker)
		report_warning("%s lacks BGZF's EOF marker, so it may be truncated", job->in.name);
	return 0;
}

static int
decompress_stream(struct gzip_job *job)
{
	struct window window = { .bytes = job->src };
	struct member members[BURST];
	struct task tasks[BURST];

	while (refill(job, &window) == 0) {
		const unsigned int count = take_members(job, &window, members, tasks);

		if (count == 0)
			return finish_stream(job, &window);
		if (inflate_members(job, members, tasks, count) != 0)
			break;
	}
	return -1;
}

void
command_decompress(const struct options *options)
{
	gzip_job_run(options, CODEC_INFLATE, decompress_stream);
}
