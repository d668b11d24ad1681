/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of the codecs share. */

#ifndef SHCA_ENGINES_CODEC_INTERNAL_H
#define SHCA_ENGINES_CODEC_INTERNAL_H

#define ZLIB_CONST

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zlib.h>

#include "engines/arch.h"
#include "engines/codec/codecs.h"

/* With dynamic codes, the levels below this one are igzip's. */
#define FIRST_LIBDEFLATE_LEVEL 3
/* Higher levels act as this one: libdeflate's would take twice the time to save under 1%. */
#define LAST_LIBDEFLATE_LEVEL 7

/* The most input that igzip and libdeflate are given at once. */
#define MAX_CHUNK (4u << 20)
#define SPILL_SIZE (MAX_CHUNK + 4096)

struct shca_codecs {
	enum shca_path path;
	struct libdeflate_compressor *compressors[LAST_LIBDEFLATE_LEVEL + 1];
	struct libdeflate_decompressor *decompressor;
	size_t arena_used;
	struct isal_zstream igzip;
	/* Lent to igzip or zlib for one job. zlib's largest need is 256 KiB and its state. */
	_Alignas(64) uint8_t arena[ISAL_DEF_LVL3_DEFAULT];
	/* Takes a chunk's output when the room lacks the slack that the libraries want. */
	uint8_t spill[SPILL_SIZE];
#ifdef __aarch64__
	uint8_t padded[MAX_CHUNK + sizeof(uint64_t)];
#endif
};

/* A stream over the job's buffers that takes its memory from the arena, and needs no ending. */
z_stream shca_zlib_stream(struct shca_codecs *codecs, const struct shca_codec_job *job);

/*
 * Runs zlib's deflate() or inflate() on the last of the input. Running out of input is
 * SHCA_CODEC_TRUNCATED.
 */
enum shca_codec_result shca_zlib_finish(z_stream *stream, int (*step)(z_stream *, int),
					struct shca_codec_job *job);

/* Follows each call into ISA-L. */
static inline void
leave_isal(void)
{
	if (shca_arch.leave_isal != NULL)
		shca_arch.leave_isal();
}

#endif
