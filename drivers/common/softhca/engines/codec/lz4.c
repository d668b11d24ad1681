/* SPDX-License-Identifier: BSD-3-Clause */

/* LZ4 blocks, bare or as the frame format lays them out. */

#include <endian.h>
#include <limits.h>
#include <lz4.h>
#include <string.h>
#include <sys/param.h>

#include "engines/codec/codecs.h"

#define WINDOW 65536u
#define MIN_MATCH 4
#define LENGTH_GOES_ON 15
#define WORD 4u
#define END_MARK 0
#define UNCOMPRESSED (1u << 31)

/* Adds the bytes that extend a token's length. Returns false if the input ends first. */
static bool
extend_length(const struct shca_codec_job *block, uint64_t *at, uint64_t *length)
{
	if (*length != LENGTH_GOES_ON)
		return true;
	while (*at < block->length) {
		uint8_t byte = block->src[(*at)++];

		*length += byte;
		if (byte != UINT8_MAX)
			return true;
	}
	return false;
}

/* liblz4 has one error for everything. This follows the block's lengths to the first fault. */
static enum shca_codec_result
find_fault(const struct shca_codec_job *block, uint32_t history)
{
	uint64_t at = 0, produced = 0;

	while (at < block->length) {
		uint8_t token = block->src[at++];
		uint64_t literals = token >> 4, match = token & 0xf;
		uint32_t offset;

		if (!extend_length(block, &at, &literals) || literals > block->length - at)
			break;
		at += literals;
		produced += literals;
		if (produced > block->room)
			return SHCA_CODEC_NO_ROOM;
		/* The block is whole, but has a match nearer to its end than the format allows. */
		if (at == block->length)
			return SHCA_CODEC_CORRUPT;
		if (block->length - at < sizeof(uint16_t))
			break;
		offset = block->src[at] | block->src[at + 1] << 8;
		at += sizeof(uint16_t);
		if (offset == 0 || offset > history + produced)
			return SHCA_CODEC_CORRUPT;
		if (!extend_length(block, &at, &match))
			break;
		produced += MIN_MATCH + match;
	}
	return SHCA_CODEC_TRUNCATED;
}

/* Matches may reach history bytes before the destination. */
static enum shca_codec_result
decode_block(struct shca_codec_job *block, uint32_t history)
{
	char *dst = (char *)block->dst;
	int produced = LZ4_decompress_safe_usingDict(
		(const char *)block->src, dst, (int)MIN(block->length, INT_MAX),
		(int)MIN(block->room, INT_MAX), dst - history, (int)history);

	if (produced < 0)
		return find_fault(block, history);
	block->produced = produced;
	return SHCA_CODEC_DONE;
}

static enum shca_codec_result
copy_block(struct shca_codec_job *block)
{
	if (block->length > block->room)
		return SHCA_CODEC_NO_ROOM;
	if (block->length > 0)
		memcpy(block->dst, block->src, block->length);
	block->produced = block->length;
	return SHCA_CODEC_DONE;
}

static uint32_t
load_le32(const uint8_t *at)
{
	uint32_t word;

	memcpy(&word, at, sizeof(word));
	return le32toh(word);
}

enum shca_codec_result
shca_lz4_decode(enum shca_lz4_framing framing, bool independent, struct shca_codec_job *job)
{
	uint32_t trailer = framing == SHCA_LZ4_CHECKED_BLOCKS ? WORD : 0;

	if (framing == SHCA_LZ4_BARE)
		return decode_block(job, 0);
	job->produced = 0;
	for (uint32_t at = 0; at < job->length;) {
		struct shca_codec_job block;
		enum shca_codec_result result;
		uint32_t header;

		if (job->length - at < WORD)
			return SHCA_CODEC_TRUNCATED;
		header = load_le32(job->src + at);
		at += WORD;
		if (header == END_MARK)
			break;
		block = (struct shca_codec_job){
			.src = job->src + at,
			.dst = job->dst + job->produced,
			.length = header & ~UNCOMPRESSED,
			.room = job->room - job->produced,
		};
		if (block.length + trailer > job->length - at)
			return SHCA_CODEC_TRUNCATED;
		if (trailer > 0 &&
		    load_le32(block.src + block.length) != shca_xxhash32(block.src, block.length))
			return SHCA_CODEC_CORRUPT;
		if (header & UNCOMPRESSED)
			result = copy_block(&block);
		else
			result = decode_block(&block, independent ? 0 : MIN(job->produced, WINDOW));
		/* All of the block is there, so more input would not mend it. */
		if (result != SHCA_CODEC_DONE)
			return result == SHCA_CODEC_TRUNCATED ? SHCA_CODEC_CORRUPT : result;
		at += block.length + trailer;
		job->produced += block.produced;
	}
	return SHCA_CODEC_DONE;
}
