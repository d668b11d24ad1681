/* SPDX-License-Identifier: BSD-3-Clause */

/* Inflates with libdeflate, and has zlib find out why a stream failed. */

#include "engines/codec/internal.h"

enum shca_codec_result
shca_inflate(struct shca_codecs *codecs, struct shca_codec_job *job)
{
	z_stream stream;
	size_t produced;

	if (libdeflate_deflate_decompress(codecs->decompressor, job->src, job->length, job->dst,
					  job->room, &produced) == LIBDEFLATE_SUCCESS) {
		job->produced = produced;
		return SHCA_CODEC_DONE;
	}
	/* libdeflate reads zeros past the input's end, so it cannot say what went wrong. */
	stream = shca_zlib_stream(codecs, job);
	if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
		return SHCA_CODEC_CORRUPT;
	return shca_zlib_finish(&stream, inflate, job);
}
