/* SPDX-License-Identifier: BSD-3-Clause */

/* Deflate and LZ4, stateless, between two buffers that do not overlap. */

#ifndef SHCA_ENGINES_CODEC_CODECS_H
#define SHCA_ENGINES_CODEC_CODECS_H

#include "engines/engines.h"

/* The working state of one executor, used by one thread at a time. Jobs allocate nothing. */
struct shca_codecs;

/* Cheap: the memory is not touched until a job needs it. NULL if there is none. */
struct shca_codecs *shca_codecs_new(enum shca_path path);
void shca_codecs_free(struct shca_codecs *codecs);

enum shca_codec_result {
	SHCA_CODEC_DONE,
	SHCA_CODEC_NO_ROOM,
	SHCA_CODEC_TRUNCATED,
	SHCA_CODEC_CORRUPT,
};

/* room is the size of dst. Any of it may be written, and nothing past it. */
struct shca_codec_job {
	const uint8_t *src;
	uint8_t *dst;
	uint32_t length;
	uint32_t room;
	uint32_t produced; /* result, if done */
};

struct shca_deflate_options {
	unsigned int level; /* 1 to 9 */
	unsigned int log_window; /* 10 to 15: no match reaches further back */
	unsigned int log_block; /* 4 to 14: no block holds more input; 15 is no limit */
	bool dynamic; /* otherwise no block has dynamic codes */
};

/* Raw Deflate that ends with a final block. What does not shrink is stored. */
enum shca_codec_result shca_deflate(struct shca_codecs *codecs,
				    const struct shca_deflate_options *options,
				    struct shca_codec_job *job);
/* Input after the final block is ignored. libdeflate lets RFC 1951's unused symbols pass. */
enum shca_codec_result shca_inflate(struct shca_codecs *codecs, struct shca_codec_job *job);

enum shca_lz4_framing {
	SHCA_LZ4_BARE, /* one block in the block format */
	/* The frame format's blocks, each after its size word, to an end mark or the input's end.
	 */
	SHCA_LZ4_BLOCKS,
	SHCA_LZ4_CHECKED_BLOCKS, /* each is followed by its xxHash32, which is checked */
};

/*
 * Unless they are independent, a block may refer to the output of those before it. liblz4 lets a
 * match offset of 0 pass.
 */
enum shca_codec_result shca_lz4_decode(enum shca_lz4_framing framing, bool independent,
				       struct shca_codec_job *job);

/* Finished sums with the usual seeds: zlib's two, iSCSI's, and xxHash32 from 0. */
struct shca_sums {
	uint32_t crc32;
	uint32_t adler32;
	uint32_t crc32c;
};

struct shca_sums shca_sum(const struct shca_codecs *codecs, const uint8_t *data, size_t len);
/* zlib's, going on from an earlier result or from 0. */
uint32_t shca_crc32(uint32_t crc, const uint8_t *data, size_t len);
/* The same of the bytes as they are copied, even if another thread is changing the original. */
uint32_t shca_crc32_copy(uint32_t crc, uint8_t *copy, const uint8_t *data, size_t len);
uint32_t shca_xxhash32(const uint8_t *data, size_t len);

#endif
