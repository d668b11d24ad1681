/* SPDX-License-Identifier: BSD-3-Clause */

/* Tells how a raw Deflate stream is built. It follows RFC 1951 and uses no library. */

#ifndef TEST_DEFLATE_PARSER_H
#define TEST_DEFLATE_PARSER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct deflate_shape {
	unsigned int stored_blocks;
	unsigned int fixed_blocks;
	unsigned int dynamic_blocks;
	uint32_t max_distance; /* 0 if there is no match */
	size_t max_block; /* the most uncompressed bytes in one block */
	size_t plain_size; /* uncompressed bytes in all */
	size_t stream_size; /* up to the end of the final block */
};

/* Returns false if the stream is malformed, or ends before its final block does. */
bool deflate_parse(const uint8_t *stream, size_t len, struct deflate_shape *shape);

#endif
