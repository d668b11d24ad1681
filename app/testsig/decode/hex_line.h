/* SPDX-License-Identifier: BSD-3-Clause */

/* The bytes that one line of text spells. */

#ifndef TESTSIG_DECODE_HEX_LINE_H
#define TESTSIG_DECODE_HEX_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hex_line {
	size_t len;
	bool has_offset;
	uint64_t offset;
	/* If it is not hex: the word that is not, and whether the line was surely meant to be. */
	const char *bad_word;
	int bad_word_len;
	bool is_mistyped;
};

/* Cuts remarks off the text, which is tidy. There must be room for a byte per two characters. */
bool hex_line_parse(struct hex_line *line, char *text, uint8_t *bytes);

#endif
