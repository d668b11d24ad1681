/* SPDX-License-Identifier: BSD-3-Clause */

#include "gzip_job.h"

#include <inttypes.h>

#include "buffer.h"
#include "report.h"

#define BUFFER_BYTES (2 * CHUNK_BYTES + BGZF_MAX_BYTES)

static int
open_job(struct gzip_job *job, const struct options *options, unsigned int level)
{
	const size_t run_bytes = level == CODEC_INFLATE ? 2 * ORDINARY_MAX_BYTES : BUFFER_BYTES;

	if (input_open(&job->in, "IN", options->files[0]) != 0 ||
	    output_open(&job->out, "OUT", options->files[1]) != 0 ||
	    files_check_distinct((struct file[]){ job->in, job->out }, 2) != 0 ||
	    device_open_compress(&job->device, options) != 0 ||
	    codec_open(&job->codec, &job->device, level, run_bytes) != 0)
		return -1;
	job->src = buffer_reserve(BUFFER_BYTES);
	if (job->src == NULL)
		return -1;
	job->dst = job->src + CHUNK_BYTES;
	job->spare = job->dst + CHUNK_BYTES;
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

static void
summarise(const struct gzip_job *job, double seconds)
{
	const bool inflates = job->codec.level == CODEC_INFLATE;
	const char *direction = inflates ? "decompress" : "compress";
	const uint64_t data = inflates ? job->bytes_out : job->bytes_in;
	const uint64_t compressed = inflates ? job->bytes_in : job->bytes_out;
	const double rate = (double)data / seconds / 1e9;
	json_t *members = json_pack("{ss ss sb sI sI sI sf sf}", "direction", direction, "format",
				    job->is_bgzf ? "bgzf" : "gzip", "eof_marker",
				    job->has_eof_marker, "members", (json_int_t)job->members,
				    "bytes", (json_int_t)data, "compressed_bytes",
				    (json_int_t)compressed, "seconds", seconds, "gb_per_s", rate);

	if (!inflates)
		json_object_set_new(members, "level", json_integer(job->codec.level));
	report_result(members, "%s: %" PRIu64 " bytes to %" PRIu64 ", %s, %.2f GB/s", direction,
		      job->bytes_in, job->bytes_out, job->is_bgzf ? "BGZF" : "ordinary gzip", rate);
}

void
gzip_job_run(const struct options *options, unsigned int level, int (*stream)(struct gzip_job *job))
{
	struct gzip_job job = { .is_bgzf = true };

	if (open_job(&job, options, level) == 0) {
		const double start = seconds_now();

		if (stream(&job) == 0 && outputs_commit(&job.out, 1) == 0)
			summarise(&job, seconds_now() - start);
	}
	file_close(&job.in);
	file_close(&job.out);
	buffer_free(job.src, BUFFER_BYTES);
	codec_close(&job.codec);
	device_close(&job.device);
}
