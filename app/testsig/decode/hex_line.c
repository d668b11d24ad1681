/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the hex in one line, among a log's prefix, a dump's offset and its text column. */

#include "decode/hex_line.h"

#include <ctype.h>
#include <string.h>

#include "util/text.h"

#include "decode/paste.h"

#define SEPARATORS " " MLX5SIG_HEX_PUNCTUATION
#define OFFSET_DIGITS 8

static bool
is_mostly_hex(const char *text)
{
	size_t digits = 0, others = 0;

	for (; *text != '\0'; text++)
		if (isxdigit((unsigned char)*text))
			digits++;
		else if (strchr(SEPARATORS "xX", *text) == NULL)
			others++;
	return digits >= PASTE_ROW_SIZE && others <= digits / 8;
}

static bool
parse_words(struct hex_line *line, const char *text, uint8_t *bytes)
{
	const char *rest = text + mlx5sig_text_hex(text, strlen(text), bytes, &line->len);

	if (*rest == '\0')
		return true;
	line->bad_word = rest;
	line->bad_word_len = (int)strcspn(rest, SEPARATORS);
	line->is_mistyped = is_mostly_hex(text);
	return false;
}

/* Gives what follows a word such as "00000040:", or NULL. */
static char *
skip_offset(char *text, uint64_t *offset)
{
	for (char *word = text; *word != '\0'; word += strspn(word, " ")) {
		const size_t len = strcspn(word, " ");
		uint64_t number;

		if (len == OFFSET_DIGITS + 1 && word[OFFSET_DIGITS] == ':' &&
		    mlx5sig_text_scan_number(word, MLX5SIG_NUMBER_HEX, &number) ==
			    word + OFFSET_DIGITS) {
			*offset = number;
			return word + len + strspn(word + len, " ");
		}
		word += len;
	}
	return NULL;
}

/* A log puts its time and its source first. */
static const char *
skip_log_prefix(const char *text)
{
	const char *rest = text;

	for (; *text != '\0'; text++)
		if ((text[0] == ':' || text[0] == ']') && text[1] == ' ')
			rest = text + 1;
	return rest;
}

static void
cut_at(char *text, const char *mark)
{
	char *found = strstr(text, mark);

	if (found != NULL)
		*found = '\0';
}

bool
hex_line_parse(struct hex_line *line, char *text, uint8_t *bytes)
{
	struct hex_line logged = { 0 };
	char *row;

	*line = (struct hex_line){ 0 };
	cut_at(text, "#");
	row = skip_offset(text, &line->offset);
	if (row != NULL) {
		/* rte_hexdump() and xxd end a row with its bytes as text. */
		cut_at(row, "|");
		cut_at(row, "  ");
		line->has_offset = true;
		return parse_words(line, row, bytes);
	}
	if (parse_words(line, text, bytes))
		return true;
	/* Many a log message ends in a number, so it takes a row's worth to count. */
	if (parse_words(&logged, skip_log_prefix(text), bytes) && logged.len >= PASTE_ROW_SIZE) {
		*line = logged;
		return true;
	}
	if (logged.is_mistyped)
		*line = logged;
	else
		line->is_mistyped = false;
	return false;
}
