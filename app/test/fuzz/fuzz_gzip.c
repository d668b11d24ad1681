/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The framing in dpdk-testsig decompress, between stand-ins for its files and its device. Whatever
 * it accepts, zlib's own reader of gzip must accept, with the same data.
 */

#define ZLIB_CONST

#include <sanitizer/asan_interface.h>
#include <string.h>
#include <zlib.h>

#include "cli/commands.h"
#include "gzip/gzip_job.h"
#include "input.h"

#define GZIP_FRAMING 16

struct digest {
	uint64_t len;
	uint32_t crc;
};

static const uint8_t *file_bytes;
static size_t file_len, file_position;
static struct digest written;
static bool is_accepted;

static void
digest(struct digest *sum, const uint8_t *bytes, size_t len)
{
	sum->len += len;
	sum->crc = crc32(sum->crc, bytes, len);
}

/* What the file has not filled is out of bounds. */
ssize_t
input_read(struct file *file __rte_unused, void *buffer, size_t len)
{
	len = RTE_MIN(len, file_len - file_position);
	ASAN_UNPOISON_MEMORY_REGION(buffer, len);
	memcpy(buffer, file_bytes + file_position, len);
	file_position += len;
	return (ssize_t)len;
}

int
codec_run(struct codec *codec __rte_unused, struct task *tasks, unsigned int count)
{
	for (struct task *task = tasks; task < tasks + count; task++) {
		z_stream stream = { .next_in = task->src,
				    .avail_in = task->len,
				    .next_out = task->dst,
				    .avail_out = task->room };
		int zlib_status;

		FUZZ_REQUIRE(task->len > 0 && task->room > 0);
		FUZZ_REQUIRE(__asan_region_is_poisoned((void *)task->src, task->len) == NULL);
		FUZZ_REQUIRE(__asan_region_is_poisoned(task->dst, task->room) == NULL);
		inflateInit2(&stream, -MAX_WBITS);
		zlib_status = inflate(&stream, Z_FINISH);
		task->produced = stream.total_out;
		task->crc = crc32(0, task->dst, task->produced);
		task->outcome = zlib_status == Z_STREAM_END ? TASK_DONE : TASK_BAD_STREAM;
		/* A stream that is cut short may fill its room too, but then it has no more to
		 * give. */
		if (zlib_status == Z_BUF_ERROR && stream.avail_out == 0) {
			stream.next_out = &(uint8_t){ 0 };
			stream.avail_out = 1;
			inflate(&stream, Z_FINISH);
			task->outcome = stream.avail_out == 0 ? TASK_NO_ROOM : TASK_BAD_STREAM;
		}
		inflateEnd(&stream);
	}
	return 0;
}

int
gzip_job_advance(struct gzip_job *job, size_t consumed, const uint8_t *output, size_t len)
{
	job->bytes_in += consumed;
	job->bytes_out += len;
	digest(&written, output, len);
	return 0;
}

void
gzip_job_run(const struct options *options __rte_unused, unsigned int level __rte_unused,
	     int (*stream)(struct gzip_job *job))
{
	static uint8_t src[CHUNK_BYTES], dst[CHUNK_BYTES];
	struct gzip_job job = { .in = { .name = "IN", .size = file_len }, .src = src, .dst = dst };
	int ret;

	ASAN_POISON_MEMORY_REGION(src, RTE_MIN(file_len + BGZF_MAX_BYTES, sizeof(src)));
	ret = stream(&job);
	/* The stand-ins never fail. */
	FUZZ_REQUIRE(ret == 0 || (ret == GZIP_DAMAGED && job.damage.check != NULL));
	is_accepted = ret == 0;
	FUZZ_REQUIRE(!is_accepted || job.bytes_in <= file_len);
	/* Only zeros may be left over, and zlib gets the rest. */
	while (is_accepted && file_len > job.bytes_in)
		FUZZ_REQUIRE(file_bytes[--file_len] == 0);
}

static bool
zlib_reads(struct digest *sum)
{
	z_stream stream = { .next_in = file_bytes, .avail_in = file_len };
	uint8_t data[4096];
	int zlib_status;

	inflateInit2(&stream, GZIP_FRAMING + MAX_WBITS);
	do {
		stream.next_out = data;
		stream.avail_out = sizeof(data);
		zlib_status = inflate(&stream, Z_NO_FLUSH);
		digest(sum, data, sizeof(data) - stream.avail_out);
		if (zlib_status == Z_STREAM_END && stream.avail_in > 0)
			zlib_status = inflateReset(&stream);
	} while (zlib_status == Z_OK);
	inflateEnd(&stream);
	return zlib_status == Z_STREAM_END;
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	struct digest expected = { 0 };

	file_bytes = bytes;
	file_len = len;
	file_position = 0;
	written = expected;
	command_decompress(NULL);
	if (is_accepted) {
		FUZZ_REQUIRE(zlib_reads(&expected));
		FUZZ_REQUIRE(written.len == expected.len && written.crc == expected.crc);
	}
	return 0;
}
