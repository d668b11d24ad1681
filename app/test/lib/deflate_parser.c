/* SPDX-License-Identifier: BSD-3-Clause */

/* Walks the blocks and symbols of a raw Deflate stream, bit by bit. */

#include <string.h>
#include <sys/param.h>

#include "deflate_parser.h"

#define MAX_CODE_BITS 15
#define END_OF_BLOCK 256
#define LONGEST_MATCH 285
#define LITLEN_SYMBOLS 288
#define DISTANCE_SYMBOLS 32
#define VALID_DISTANCE_SYMBOLS 30

struct reader {
	const uint8_t *bytes;
	size_t len;
	size_t bit;
	bool failed;
};

/* Section 3.2.2: the codes of one length are consecutive numbers, in the order of their symbols. */
struct code {
	unsigned int first[MAX_CODE_BITS + 1];
	unsigned int count[MAX_CODE_BITS + 1];
	uint16_t symbols[MAX_CODE_BITS + 1][LITLEN_SYMBOLS];
};

static unsigned int
take(struct reader *in, unsigned int bits)
{
	unsigned int value = 0;

	if (in->bit + bits > in->len * 8) {
		in->failed = true;
		return 0;
	}
	for (unsigned int i = 0; i < bits; i++, in->bit++)
		value |= (in->bytes[in->bit / 8] >> in->bit % 8 & 1u) << i;
	return value;
}

static void
build_code(struct code *code, const uint8_t *lengths, unsigned int symbols)
{
	memset(code->count, 0, sizeof(code->count));
	for (unsigned int symbol = 0; symbol < symbols; symbol++)
		code->symbols[lengths[symbol]][code->count[lengths[symbol]]++] = symbol;
	code->first[1] = 0;
	for (unsigned int bits = 2; bits <= MAX_CODE_BITS; bits++)
		code->first[bits] = (code->first[bits - 1] + code->count[bits - 1]) * 2;
}

static unsigned int
take_symbol(struct reader *in, const struct code *code)
{
	unsigned int value = 0;

	for (unsigned int bits = 1; bits <= MAX_CODE_BITS; bits++) {
		value = value << 1 | take(in, 1);
		if (value - code->first[bits] < code->count[bits])
			return code->symbols[bits][value - code->first[bits]];
	}
	in->failed = true;
	return 0;
}

/* Section 3.2.6. */
static void
fixed_codes(struct code *litlen, struct code *distance)
{
	uint8_t lengths[LITLEN_SYMBOLS];

	memset(lengths, 8, sizeof(lengths));
	memset(lengths + 144, 9, 256 - 144);
	memset(lengths + 256, 7, 280 - 256);
	build_code(litlen, lengths, LITLEN_SYMBOLS);
	memset(lengths, 5, DISTANCE_SYMBOLS);
	build_code(distance, lengths, DISTANCE_SYMBOLS);
}

/* Section 3.2.7. */
static void
take_codes(struct reader *in, struct code *litlen, struct code *distance)
{
	static const uint8_t order[] = { 16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
					 11, 4,	 12, 3, 13, 2, 14, 1, 15 };
	uint8_t lengths[LITLEN_SYMBOLS + DISTANCE_SYMBOLS] = { 0 };
	unsigned int litlens = 257 + take(in, 5);
	unsigned int distances = 1 + take(in, 5);
	unsigned int listed = 4 + take(in, 4);
	struct code header;

	for (unsigned int i = 0; i < listed; i++)
		lengths[order[i]] = take(in, 3);
	build_code(&header, lengths, sizeof(order));
	for (unsigned int at = 0; at < litlens + distances && !in->failed;) {
		unsigned int symbol = take_symbol(in, &header), length = 0, times = 1;

		if (symbol < 16) {
			length = symbol;
		} else if (symbol == 16) {
			in->failed |= at == 0;
			length = at > 0 ? lengths[at - 1] : 0;
			times = 3 + take(in, 2);
		} else {
			times = symbol == 17 ? 3 + take(in, 3) : 11 + take(in, 7);
		}
		in->failed |= at + times > litlens + distances;
		while (times-- > 0 && !in->failed)
			lengths[at++] = length;
	}
	build_code(litlen, lengths, litlens);
	build_code(distance, lengths + litlens, distances);
}

/* Section 3.2.5: after the first two groups, each group of symbols has one more extra bit. */
static unsigned int
take_ranged(struct reader *in, unsigned int symbol, unsigned int group)
{
	unsigned int extra;

	if (symbol < 2 * group)
		return symbol;
	extra = symbol / group - 1;
	return ((group + symbol % group) << extra) + take(in, extra);
}

static void
skip_coded(struct reader *in, const struct code *litlen, const struct code *distances,
	   struct deflate_shape *shape)
{
	while (!in->failed) {
		unsigned int symbol = take_symbol(in, litlen), length, distance;

		if (symbol == END_OF_BLOCK)
			return;
		if (symbol < END_OF_BLOCK) {
			shape->plain_size++;
			continue;
		}
		in->failed |= symbol > LONGEST_MATCH;
		length = symbol == LONGEST_MATCH ? 258 : 3 + take_ranged(in, symbol - 257, 4);
		symbol = take_symbol(in, distances);
		distance = 1 + take_ranged(in, symbol, 2);
		in->failed |= symbol >= VALID_DISTANCE_SYMBOLS || distance > shape->plain_size;
		shape->max_distance = MAX(shape->max_distance, distance);
		shape->plain_size += length;
	}
}

static void
skip_stored(struct reader *in, struct deflate_shape *shape)
{
	size_t length;

	in->bit = roundup(in->bit, 8);
	length = take(in, 16);
	if ((length ^ take(in, 16)) != UINT16_MAX || length > in->len - in->bit / 8)
		in->failed = true;
	in->bit += length * 8;
	shape->plain_size += length;
}

bool
deflate_parse(const uint8_t *stream, size_t len, struct deflate_shape *shape)
{
	struct reader in = { .bytes = stream, .len = len };
	struct code fixed_litlen, fixed_distance, litlen, distance;
	bool final = false;

	*shape = (struct deflate_shape){ 0 };
	fixed_codes(&fixed_litlen, &fixed_distance);
	while (!final && !in.failed) {
		size_t before = shape->plain_size;

		final = take(&in, 1);
		switch (take(&in, 2)) {
		case 0:
			shape->stored_blocks++;
			skip_stored(&in, shape);
			break;
		case 1:
			shape->fixed_blocks++;
			skip_coded(&in, &fixed_litlen, &fixed_distance, shape);
			break;
		case 2:
			shape->dynamic_blocks++;
			take_codes(&in, &litlen, &distance);
			skip_coded(&in, &litlen, &distance, shape);
			break;
		default:
			return false;
		}
		shape->max_block = MAX(shape->max_block, shape->plain_size - before);
	}
	shape->stream_size = howmany(in.bit, 8);
	return !in.failed;
}
