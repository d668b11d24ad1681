/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The loop of protect, recover and verify: read a chunk, run it as one burst, and write it.
 *
 * Each worker runs that loop. One reads at a time, and the chunks are reported and written one at
 * a time in the order of reading, so the result is the same for any number of workers.
 */

#include <inttypes.h>
#include <string.h>

#include "cmd/protect_job.h"

struct stream {
	struct job *job;
	pthread_mutex_t read_lock;
	uint64_t chunks_read;
	bool has_read_all; /* Or failed to. */
	pthread_mutex_t ready_lock;
	struct chunk *ready[MAX_PROTECT_WORKERS]; /* Those that wait to be written, by number. */
	struct counter chunks_written;
	atomic_bool has_ended_early; /* The chunks that were read ahead are dropped. */
	int result;
};

static bool
reads_fields(const struct job *job)
{
	return job->strides.fields > 0 && !protects(job);
}

static uint64_t
blocks_in(const struct job *job, uint64_t input_len)
{
	return (input_len + job->strides.src - 1) / job->strides.src;
}

static int
check_input_length(const struct job *job, uint64_t len)
{
	if (len % job->strides.src == 0 ||
	    (protects(job) && (job->options.protect.pad || !job->is_raw)))
		return 0;
	return FAIL(
		"%s has %" PRIu64 " bytes, which is not a whole number of %zu-byte blocks; %s",
		job->files[IN].name, len, job->strides.src,
		protects(job) ?
			"--pad fills the last one with zeros" :
			"it is cut short, was protected with another --block, --sig, --metadata or --pi-file, or has a header and is not for --raw");
}

static int
fields_mismatch(const struct job *job, bool too_short)
{
	return FAIL(
		"%s is too %s: it must hold %zu bytes for each %zu-byte block of %s; check --sig, --metadata and --block",
		job->files[FIELDS].name, too_short ? "short" : "long", job->strides.fields,
		job->strides.src, job->files[IN].name);
}

int
protect_check_raw_sizes(const struct job *job)
{
	const struct file *fields = &job->files[FIELDS];
	const uint64_t blocks = blocks_in(job, job->files[IN].size);
	const uint64_t fields_len = blocks * job->strides.fields;

	if (check_input_length(job, job->files[IN].size) != 0 ||
	    output_check_room(&job->files[OUT], blocks * job->strides.dst) != 0)
		return -1;
	if (!reads_fields(job))
		return output_check_room(fields, fields_len);
	if (blocks > 0 && fields->size > 0 && fields->size != fields_len)
		return fields_mismatch(job, fields->size < fields_len);
	return 0;
}

static int
read_fields(struct job *job, const struct chunk *chunk)
{
	const ssize_t wanted = chunk->extent.blocks * job->strides.fields;
	/* The last chunk is never full, so there is room for a byte too many. */
	const ssize_t got =
		input_read(&job->files[FIELDS], chunk->extent.fields, wanted + chunk->is_last);

	if (got < 0)
		return -1;
	return got == wanted ? 0 : fields_mismatch(job, got < wanted);
}

/* Bare blocks start with a header only if they are a protected file, signed again in the clear. */
static int
check_first_raw_chunk(const struct job *job, const uint8_t *bytes, size_t len)
{
	const struct file *out = &job->files[OUT];
	const bool has_key = key_cipher(&job->key) != CIPHER_NONE;

	if (len == 0 && out->exists && !out->is_standard && out->identity.st_size > 0)
		return FAIL("%s is empty, so it does not replace %s; remove %s if that is right",
			    job->files[IN].name, out->name, out->name);
	if (container_has_header(bytes, len) && (has_key || !job->options.protect.raw))
		return FAIL(
			"%s has a header, so it is not bare blocks; leave out --raw, --pi-file and --sig none%s",
			job->files[IN].name,
			has_key ? "" : ", or give --raw if the header is part of the data");
	return 0;
}

static int
read_container_chunk(struct job *job, struct chunk *chunk)
{
	const ssize_t blocks = container_read_blocks(&job->container, chunk->extent.src,
						     BURST * job->op_blocks, &chunk->is_last);

	if (blocks < 0)
		return -1;
	chunk->extent.blocks = blocks;
	chunk->padding = job->container.padding;
	job->bytes_read += blocks * job->options.blocks.block_size;
	return 0;
}

static int
read_bare_chunk(struct job *job, struct chunk *chunk)
{
	const size_t room = BURST * job->op_blocks * job->strides.src;
	uint8_t *src = chunk->extent.src;
	const ssize_t len = input_read(&job->files[IN], src, room);

	if (len < 0 ||
	    (job->bytes_read == 0 && !protects(job) && check_first_raw_chunk(job, src, len) != 0))
		return -1;
	job->bytes_read += len;
	if (check_input_length(job, job->bytes_read) != 0)
		return -1;
	chunk->is_last = (size_t)len < room;
	chunk->extent.blocks = blocks_in(job, len);
	chunk->padding = chunk->extent.blocks * job->strides.src - len;
	memset(src + len, 0, chunk->padding);
	return reads_fields(job) ? read_fields(job, chunk) : 0;
}

static int
read_chunk(struct job *job, struct chunk *chunk)
{
	if ((reads_container(job) ? read_container_chunk : read_bare_chunk)(job, chunk) != 0)
		return -1;
	chunk->extent.first_block = job->blocks_read;
	chunk->bytes_read = job->bytes_read;
	job->blocks_read += chunk->extent.blocks;
	return 0;
}

unsigned int
protect_cut_extent(const struct job *job, const struct extent *whole, uint32_t op_blocks,
		   struct extent *extents)
{
	unsigned int count = 0;

	for (uint32_t at = 0; at < whole->blocks; at += op_blocks)
		extents[count++] = (struct extent){
			.src = whole->src + at * job->strides.src,
			.dst = whole->dst + at * job->strides.dst,
			.fields = job->strides.fields > 0 ?
					  whole->fields + at * job->strides.fields :
					  NULL,
			.first_block = whole->first_block + at,
			.blocks = RTE_MIN(op_blocks, whole->blocks - at),
		};
	return count;
}

static int
run_chunk(const struct job *job, struct chunk *chunk)
{
	chunk->op_count = protect_cut_extent(job, &chunk->extent, job->op_blocks, chunk->ops);
	return pipeline_run(&chunk->pipeline, chunk->ops, chunk->op_count) < 0 ? -1 : 0;
}

static int
write_blocks(struct job *job, const struct extent *chunk)
{
	const size_t len = chunk->blocks * job->strides.dst - (protects(job) ? 0 : job->padding);

	if (writes_container(job))
		return container_write_blocks(&job->container, chunk->dst, chunk->blocks);
	if (job->files[OUT].is_output && output_write(&job->files[OUT], chunk->dst, len) != 0)
		return -1;
	if (!job->files[FIELDS].is_output)
		return 0;
	return output_write(&job->files[FIELDS], chunk->fields,
			    chunk->blocks * job->strides.fields);
}

/* Whether a protected file is bad as a whole. Bad blocks alone explain a wrong digest. */
static bool
container_is_bad(const struct job *job)
{
	const char *check = job->container.failed_check;

	return check != NULL && (job->bad_blocks == 0 || strcmp(check, "digest") != 0);
}

/* The count that bytes_read will reach, or 0 if that is unknown. */
static uint64_t
bytes_to_read(const struct job *job)
{
	return job->is_raw ? job->files[IN].size : job->container.expected_length;
}

/* Gives 0 to go on, unless has_stopped(). */
static int
write_chunk(struct job *job, struct chunk *chunk)
{
	if (protect_judge_chunk(job, chunk) != 0)
		return -1;
	if (chunk->is_last && container_is_bad(job) && !job->options.keep_going &&
	    !has_stopped(job))
		return container_report(&job->container);
	job->padding = chunk->padding;
	if (write_blocks(job, &chunk->extent) != 0)
		return -1;
	job->blocks_written += chunk->extent.blocks;
	if (!has_stopped(job))
		report_progress(chunk->bytes_read, bytes_to_read(job));
	return 0;
}

/* False if IN has no more. A failure is left in the chunk. */
static bool
read_and_run(struct stream *stream, struct chunk *chunk)
{
	pthread_mutex_lock(&stream->read_lock);
	if (stream->has_read_all || stream->has_ended_early) {
		pthread_mutex_unlock(&stream->read_lock);
		return false;
	}
	report_hold_errors(&chunk->error);
	chunk->number = stream->chunks_read++;
	chunk->has_failed = read_chunk(stream->job, chunk) != 0;
	stream->has_read_all = chunk->has_failed || chunk->is_last;
	pthread_mutex_unlock(&stream->read_lock);

	chunk->has_failed = chunk->has_failed || run_chunk(stream->job, chunk) != 0;
	report_hold_errors(NULL);
	return true;
}

/* Writes the next chunk, or waits until the worker that has it has done so. */
static void
write_next(struct stream *stream, const struct chunk *own)
{
	struct chunk *chunk = NULL;
	uint64_t next;

	pthread_mutex_lock(&stream->ready_lock);
	next = stream->chunks_written.value;
	if (next <= own->number)
		RTE_SWAP(chunk, stream->ready[next % MAX_PROTECT_WORKERS]);
	pthread_mutex_unlock(&stream->ready_lock);
	if (chunk == NULL) {
		counter_wait(&stream->chunks_written, RTE_MIN(next, own->number) + 1);
		return;
	}
	if (!stream->has_ended_early) {
		stream->result = chunk->has_failed ? FAIL("%s", chunk->error.text) :
						     write_chunk(stream->job, chunk);
		stream->has_ended_early = stream->result != 0 || has_stopped(stream->job);
	}
	counter_add(&stream->chunks_written);
}

/* A worker also writes ready chunks before its own: their workers may be waiting for a CPU. */
static void
pass_chunks(void *context, unsigned int worker)
{
	struct stream *stream = context;
	struct chunk *chunk = &stream->job->chunks[worker];

	while (read_and_run(stream, chunk)) {
		pthread_mutex_lock(&stream->ready_lock);
		stream->ready[chunk->number % MAX_PROTECT_WORKERS] = chunk;
		pthread_mutex_unlock(&stream->ready_lock);
		while (stream->chunks_written.value <= chunk->number)
			write_next(stream, chunk);
	}
}

/* By IN's size, as a header may claim any length. A PI file would compete for the same room. */
static void
allocate_output(struct job *job)
{
	const uint64_t frame =
		writes_container(job) ? CONTAINER_HEADER_BYTES + CONTAINER_TRAILER_BYTES : 0;

	if (!job->files[FIELDS].is_output)
		output_allocate(&job->files[OUT],
				frame + blocks_in(job, job->files[IN].size) * job->strides.dst);
}

int
protect_stream(struct job *job)
{
	struct container *container = &job->container;
	struct stream stream = {
		.job = job,
		.read_lock = PTHREAD_MUTEX_INITIALIZER,
		.ready_lock = PTHREAD_MUTEX_INITIALIZER,
		.chunks_written = COUNTER_INIT,
	};
	struct workers workers;

	allocate_output(job);
	if (writes_container(job) && container_write_header(container, &job->options.blocks) != 0)
		return -1;
	workers_start(&workers, job->device.queues);
	workers_run(&workers, pass_chunks, &stream);
	workers_stop(&workers);
	if (stream.has_ended_early)
		return stream.result;
	if (writes_container(job) && container_write_trailer(container, job->bytes_read) != 0)
		return -1;
	/* Where nothing could be read, even --keep-going leaves an old OUT alone. */
	if (container_is_bad(job) && job->bytes_read == 0)
		return container_report(container);
	if (outputs_commit(job->files, FILE_COUNT) != 0)
		return -1;
	return container_is_bad(job) ? container_report(container) : 0;
}
