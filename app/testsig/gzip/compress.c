/* SPDX-License-Identifier: BSD-3-Clause */

/* compress: a stream to BGZF, with one op for each member and one burst for each chunk read. */

#include <string.h>

#include "cli/commands.h"
#include "cli/report.h"
#include "gzip/gzip_job.h"

/* The data in a member, as in bgzip: data that does not shrink still fits in a member. */
#define MEMBER_DATA_BYTES 0xff00
#define STREAM_ROOM (BGZF_MAX_BYTES - BGZF_HEADER_BYTES - GZIP_TRAILER_BYTES)

/* Writes a burst of members, up to the first that overflows. Gives the data bytes in them. */
static ssize_t
compress_burst(struct gzip_job *job, const uint8_t *data, size_t len, size_t member_bytes)
{
	struct task tasks[BURST];
	size_t consumed = 0, written = 0, count = 0;

	for (size_t at = 0; at < len; at += member_bytes, count++)
		tasks[count] = (struct task){
			.src = data + at,
			.len = RTE_MIN(member_bytes, len - at),
			.dst = job->dst + count * BGZF_MAX_BYTES + BGZF_HEADER_BYTES,
			.room = STREAM_ROOM,
		};
	if (codec_run(&job->codec, tasks, count) != 0)
		return -1;
	for (const struct task *task = tasks; task < tasks + count && task->outcome == TASK_DONE;
	     task++) {
		uint8_t *member = job->dst + written;

		memmove(member + BGZF_HEADER_BYTES, task->dst, task->produced);
		written += bgzf_frame(member, task->produced,
				      (struct gzip_trailer){ task->crc, task->len });
		consumed += task->len;
		job->members++;
	}
	return gzip_job_advance(job, consumed, job->dst, written) != 0 ? -1 : (ssize_t)consumed;
}

/* An engine may add more than a member has room for, as with a small log-block-size. */
static int
compress_chunk(struct gzip_job *job, size_t len, size_t *member_bytes)
{
	for (size_t at = 0; at < len;) {
		const size_t offered = RTE_MIN(len - at, BURST * *member_bytes);
		const ssize_t taken = compress_burst(job, job->src + at, offered, *member_bytes);

		if (taken < 0)
			return -1;
		if ((size_t)taken < offered)
			*member_bytes /= 2;
		if (*member_bytes == 0)
			return FAIL(
				"the adapter cannot fit one byte in a member; suspect the adapter");
		at += taken;
	}
	return 0;
}

static int
compress_stream(struct gzip_job *job)
{
	const ssize_t full = (ssize_t)BURST * MEMBER_DATA_BYTES;
	size_t member_bytes = MEMBER_DATA_BYTES;

	for (ssize_t len = full; len == full;) {
		len = input_read(&job->in, job->src, full);
		if (len < 0 || compress_chunk(job, len, &member_bytes) != 0)
			return -1;
	}
	job->members++;
	job->has_eof_marker = true;
	if (gzip_job_advance(job, 0, bgzf_eof_marker, sizeof(bgzf_eof_marker)) != 0)
		return -1;
	/* What a device held before may go on with a member right here. A zero cuts that off. */
	if (S_ISBLK(job->out.identity.st_mode) && job->bytes_out < job->out.size)
		return output_write(&job->out, "", 1);
	return 0;
}

void
command_compress(const struct options *options)
{
	gzip_job_run(options, options->compress.level, compress_stream);
}
