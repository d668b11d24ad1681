/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Deflate. Each job goes to the fastest library that can keep to its options:
 *
 *   igzip       levels 1 and 2
 *   libdeflate  higher levels; but it has no say over codes or window, and makes only whole streams
 *   zlib        the rest, and every job that a block limit cuts
 *
 * The output never depends on the room, so a job fits in the room that it once filled.
 */

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "engines/codec/internal.h"

#define NO_BLOCK_LIMIT 15
#define STORED_HEADER 5
#define MAX_STORED UINT16_MAX
#define ZLIB_MEM_LEVEL 8
/* igzip and libdeflate write whole words, and give up this close to the end of their buffer. */
#define SLACK 32

#define STORED_SIZE(length, block) \
	((length) + STORED_HEADER * MAX(howmany((uint64_t)(length), block), 1))

static_assert(STORED_SIZE(MAX_CHUNK, MAX_STORED) + SLACK <= SPILL_SIZE,
	      "the spill buffer is too small");

/* Whole stored blocks make a chunk, so that storing chunk by chunk costs no more headers. */
#define CHUNK (MAX_CHUNK / MAX_STORED * MAX_STORED)

static enum shca_codec_result
store(struct shca_codec_job *job, uint32_t block, bool final)
{
	uint8_t *out = job->dst;
	uint32_t at = 0;

	if (STORED_SIZE(job->length, block) > job->room)
		return SHCA_CODEC_NO_ROOM;
	do {
		uint32_t len = MIN(job->length - at, block);

		*out++ = final && at + len == job->length;
		*out++ = len;
		*out++ = len >> 8;
		*out++ = ~len;
		*out++ = ~len >> 8;
		if (len > 0)
			out = mempcpy(out, job->src + at, len);
		at += len;
	} while (at < job->length);
	job->produced = out - job->dst;
	return SHCA_CODEC_DONE;
}

/* Returns the size of the output, which ends on a byte boundary, or 0 if it does not fit. */
static size_t
run_igzip(struct shca_codecs *codecs, const struct shca_deflate_options *options,
	  const struct shca_codec_job *job, bool final)
{
	struct isal_zstream *stream = &codecs->igzip;
	bool done;

	if (options->dynamic)
		isal_deflate_stateless_init(stream);
	else
		isal_deflate_init(stream);
#ifdef __aarch64__
	/* ISA-L 2.30 loads a whole word for each last byte, and so reads past the source. */
	stream->next_in = memcpy(codecs->padded, job->src, job->length);
#else
	stream->next_in = (uint8_t *)job->src;
#endif
	stream->avail_in = job->length;
	stream->next_out = job->dst;
	stream->avail_out = job->room;
	stream->hist_bits = options->log_window;
	stream->end_of_stream = final;
	stream->flush = final ? NO_FLUSH : FULL_FLUSH;
	if (options->dynamic) {
		stream->level = options->level == 1 ? 1 : ISAL_DEF_MAX_LEVEL;
		stream->level_buf = codecs->arena;
		stream->level_buf_size = sizeof(codecs->arena);
		done = isal_deflate_stateless(stream) == COMP_OK;
	} else {
		/*
		 * Only level 0 heeds the table. The stateless call would still give a leading run
		 * of 0x00 or 0xff a dynamic block.
		 */
		isal_deflate_set_hufftables(stream, NULL, IGZIP_HUFFTABLE_STATIC);
		done = isal_deflate(stream) == COMP_OK && stream->avail_out > 0;
	}
	leave_isal();
	return done ? stream->total_out : 0;
}

static enum shca_codec_result
deflate_chunk(struct shca_codecs *codecs, const struct shca_deflate_options *options,
	      struct shca_codec_job *chunk, bool final)
{
	uint32_t stored = STORED_SIZE(chunk->length, MAX_STORED);
	unsigned int level = MIN(options->level, LAST_LIBDEFLATE_LEVEL);
	struct shca_codec_job roomy = *chunk;
	size_t size;

	roomy.room = stored + SLACK;
	if (chunk->room < roomy.room)
		roomy.dst = codecs->spill;
	if (level < FIRST_LIBDEFLATE_LEVEL)
		size = run_igzip(codecs, options, &roomy, final);
	else
		size = libdeflate_deflate_compress(codecs->compressors[level], roomy.src,
						   roomy.length, roomy.dst, roomy.room);
	if (size == 0 || size >= stored)
		return store(chunk, MAX_STORED, final);
	if (size > chunk->room)
		return SHCA_CODEC_NO_ROOM;
	if (roomy.dst != chunk->dst)
		memcpy(chunk->dst, roomy.dst, size);
	chunk->produced = size;
	return SHCA_CODEC_DONE;
}

static enum shca_codec_result
deflate_chunks(struct shca_codecs *codecs, const struct shca_deflate_options *options,
	       struct shca_codec_job *job)
{
	job->produced = 0;
	for (uint32_t at = 0; at < job->length;) {
		uint32_t left = job->length - at;
		struct shca_codec_job chunk = {
			.src = job->src + at,
			.dst = job->dst + job->produced,
			.length = left <= MAX_CHUNK ? left : CHUNK,
			.room = job->room - job->produced,
		};

		if (deflate_chunk(codecs, options, &chunk, chunk.length == left) != SHCA_CODEC_DONE)
			return SHCA_CODEC_NO_ROOM;
		at += chunk.length;
		job->produced += chunk.produced;
	}
	return SHCA_CODEC_DONE;
}

/* Ends a block after every so many bytes of input. */
static enum shca_codec_result
run_zlib(struct shca_codecs *codecs, const struct shca_deflate_options *options,
	 struct shca_codec_job *job, uint32_t block)
{
	z_stream stream = shca_zlib_stream(codecs, job);
	uint32_t left = job->length;

	if (deflateInit2(&stream, (int)options->level, Z_DEFLATED, -(int)options->log_window,
			 ZLIB_MEM_LEVEL, options->dynamic ? Z_DEFAULT_STRATEGY : Z_FIXED) != Z_OK)
		return SHCA_CODEC_NO_ROOM;
	for (; left > block; left -= block) {
		stream.avail_in = block;
		if (deflate(&stream, Z_BLOCK) != Z_OK || stream.avail_out == 0)
			return SHCA_CODEC_NO_ROOM;
	}
	stream.avail_in = left;
	return shca_zlib_finish(&stream, deflate, job);
}

static bool
suits_libdeflate(const struct shca_deflate_options *options, uint32_t length)
{
	uint32_t most = options->log_window == MAX_WBITS ? MAX_CHUNK : 1u << options->log_window;

	return options->dynamic && length <= most;
}

enum shca_codec_result
shca_deflate(struct shca_codecs *codecs, const struct shca_deflate_options *options,
	     struct shca_codec_job *job)
{
	uint32_t block =
		options->log_block < NO_BLOCK_LIMIT ? 1u << options->log_block : UINT32_MAX;
	uint32_t stored_block = MIN(block, MAX_STORED);

	if (job->length == 0)
		return store(job, stored_block, true);
	if (job->length <= block &&
	    (options->level < FIRST_LIBDEFLATE_LEVEL || suits_libdeflate(options, job->length)))
		return deflate_chunks(codecs, options, job);
	if (run_zlib(codecs, options, job, block) == SHCA_CODEC_DONE &&
	    job->produced < STORED_SIZE(job->length, stored_block))
		return SHCA_CODEC_DONE;
	return store(job, stored_block, true);
}
