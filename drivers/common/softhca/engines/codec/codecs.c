/* SPDX-License-Identifier: BSD-3-Clause */

/* The codecs' context, and zlib run without the heap. */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "engines/codec/internal.h"

struct shca_codecs *
shca_codecs_new(enum shca_path path)
{
	struct shca_codecs *codecs = aligned_alloc(_Alignof(struct shca_codecs), sizeof(*codecs));
	bool complete;

	if (codecs == NULL)
		return NULL;
	codecs->path = path;
	memset(codecs->compressors, 0, sizeof(codecs->compressors));
	codecs->decompressor = libdeflate_alloc_decompressor();
	complete = codecs->decompressor != NULL;
	for (int level = FIRST_LIBDEFLATE_LEVEL; complete && level <= LAST_LIBDEFLATE_LEVEL;
	     level++) {
		/* libdeflate's fastest level fills the gap between igzip and its level 4. */
		codecs->compressors[level] =
			libdeflate_alloc_compressor(level == FIRST_LIBDEFLATE_LEVEL ? 1 : level);
		complete = codecs->compressors[level] != NULL;
	}
	if (!complete) {
		shca_codecs_free(codecs);
		return NULL;
	}
	return codecs;
}

void
shca_codecs_free(struct shca_codecs *codecs)
{
	if (codecs == NULL)
		return;
	for (int level = FIRST_LIBDEFLATE_LEVEL; level <= LAST_LIBDEFLATE_LEVEL; level++)
		libdeflate_free_compressor(codecs->compressors[level]);
	libdeflate_free_decompressor(codecs->decompressor);
	free(codecs);
}

static void *
arena_take(void *opaque, unsigned int items, unsigned int item_size)
{
	struct shca_codecs *codecs = opaque;
	size_t size = roundup((size_t)items * item_size, _Alignof(struct shca_codecs));

	if (size > sizeof(codecs->arena) - codecs->arena_used)
		return NULL;
	codecs->arena_used += size;
	return codecs->arena + codecs->arena_used - size;
}

static void
arena_keep(void *opaque UNUSED, void *memory UNUSED)
{
}

z_stream
shca_zlib_stream(struct shca_codecs *codecs, const struct shca_codec_job *job)
{
	codecs->arena_used = 0;
	return (z_stream){
		.next_in = job->src,
		.avail_in = job->length,
		.next_out = job->dst,
		.avail_out = job->room,
		.zalloc = arena_take,
		.zfree = arena_keep,
		.opaque = codecs,
	};
}

enum shca_codec_result
shca_zlib_finish(z_stream *stream, int (*step)(z_stream *, int), struct shca_codec_job *job)
{
	int status = stream->avail_out > 0 ? step(stream, Z_FINISH) : Z_BUF_ERROR;
	uint8_t spare;

	/* Only an offer of one more byte shows whether a full room was too small. */
	if (stream->avail_out == 0 && (status == Z_OK || status == Z_BUF_ERROR)) {
		stream->next_out = &spare;
		stream->avail_out = sizeof(spare);
		status = step(stream, Z_FINISH);
		stream->next_out = NULL;
		if (stream->avail_out == 0)
			return SHCA_CODEC_NO_ROOM;
	}
	job->produced = stream->total_out;
	if (status == Z_STREAM_END)
		return SHCA_CODEC_DONE;
	return status == Z_BUF_ERROR ? SHCA_CODEC_TRUNCATED : SHCA_CODEC_CORRUPT;
}
