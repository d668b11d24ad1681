/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens the files and the device for compress or decompress, and sums up the result. */

#include "gzip/gzip_job.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/report.h"
#include "dev/buffer.h"

#define BUFFER_BYTES (2 * CHUNK_BYTES)

/* A short file is done sooner than more queue pairs are set up. */
static unsigned int
most_workers(const struct file *in)
{
	return in->size == 0 ? MAX_WORKERS :
			       RTE_MIN(in->size / BGZF_MAX_BYTES + 1, (uint64_t)MAX_WORKERS);
}

static int
open_job(struct gzip_job *job, const struct options *options, unsigned int level)
{
	if (input_open(&job->in, "IN", options->files[0]) != 0 ||
	    output_open(&job->out, "OUT", options->files[1]) != 0 ||
	    files_check_distinct((struct file[]){ job->in, job->out }, 2) != 0 ||
	    device_open_compress(&job->device, &options->device, most_workers(&job->in)) != 0 ||
	    codec_open(&job->codec, &job->device, level, BUFFER_BYTES) != 0)
		return -1;
	job->src = buffer_reserve(BUFFER_BYTES);
	if (job->src == NULL)
		return -1;
	job->dst = job->src + CHUNK_BYTES;
	return 0;
}

int
gzip_job_advance(struct gzip_job *job, size_t consumed, const uint8_t *output, size_t len)
{
	job->bytes_in += consumed;
	job->bytes_out += len;
	report_progress(job->bytes_in, job->in.size);
	return output_write(&job->out, output, len);
}

static const char *
describe_format(const struct gzip_job *job)
{
	if (job->zlib_members == 0)
		return "BGZF";
	if (job->zlib_members < job->members || !job->has_ordinary_member)
		return "BGZF, and other members inflated by zlib on the CPU";
	return "ordinary gzip, inflated by zlib on the CPU";
}

static void
summarise(const struct gzip_job *job, double seconds)
{
	const bool inflates = job->codec.level == CODEC_INFLATE;
	const char *direction = inflates ? "decompress" : "compress";
	const uint64_t data = inflates ? job->bytes_out : job->bytes_in;
	const uint64_t compressed = inflates ? job->bytes_in : job->bytes_out;
	const double rate = (double)data / seconds / 1e9;
	json_t *members =
		json_pack("{ss ss sb sI sI sI sf sf sI}", "direction", direction, "format",
			  job->has_ordinary_member ? "gzip" : "bgzf", "eof_marker",
			  job->has_eof_marker, "members", (json_int_t)job->members, "bytes",
			  (json_int_t)data, "compressed_bytes", (json_int_t)compressed, "seconds",
			  seconds, "gb_per_s", rate, inflates ? "zlib_members" : "level",
			  (json_int_t)(inflates ? job->zlib_members : job->codec.level));

	if (members == NULL)
		report_error("OUT is complete, but there is no memory for the summary");
	else
		report_result(members, "%s: %" PRIu64 " bytes to %" PRIu64 ", %s, %.2f GB/s",
			      direction, job->bytes_in, job->bytes_out, describe_format(job), rate);
}

/* Where nothing could be read, even --keep-going leaves an old OUT alone. */
static void
finish_damaged(struct gzip_job *job)
{
	const struct gzip_damage *damage = &job->damage;
	char kept[64] = "";

	if (job->keep_going && job->bytes_out > 0) {
		if (outputs_commit(&job->out, 1) != 0)
			return;
		snprintf(kept, sizeof(kept), "; kept %" PRIu64 " bytes of data", job->bytes_out);
	} else if (job->bytes_out > 0) {
		snprintf(kept, sizeof(kept), "; --keep-going keeps what was read");
	}
	report_bad_data(damage->check, damage->offset, "%s: at byte %" PRIu64 ": %s%s",
			job->in.name, damage->offset, damage->reason, kept);
}

void
gzip_job_run(const struct options *options, unsigned int level, int (*stream)(struct gzip_job *job))
{
	struct gzip_job job = { .keep_going = options->keep_going };

	if (open_job(&job, options, level) == 0) {
		const double start = seconds_now();
		const int ret = stream(&job);

		if (ret == GZIP_DAMAGED)
			finish_damaged(&job);
		else if (ret == 0 && outputs_commit(&job.out, 1) == 0)
			summarise(&job, seconds_now() - start);
	}
	file_close(&job.in);
	file_close(&job.out);
	buffer_free(job.src, BUFFER_BYTES);
	codec_close(&job.codec);
	device_close(&job.device);
}
