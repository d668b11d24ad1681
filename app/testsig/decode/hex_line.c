/* SPDX-License-Identifier: BSD-3-Clause */

#include "hex_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "paste.h"

#define DIGITS "0123456789abcdefABCDEF"
#define SEPARATORS " \t,:;\"'[]{}"
#define OFFSET_DIGITS 8

static unsigned int
digit_value(char digit)
{
	return isdigit((unsigned char)digit) ? digit - '0' : tolower(digit) - 'a' + 10;
}

/* A word is whole bytes, in the order written. A C array's "0x5" is one too. */
static bool
parse_word(struct hex_line *line, const char *word, size_t len, uint8_t *bytes)
{
	const size_t prefix = strncasecmp(word, "0x", 2) == 0 ? 2 : 0;
	const size_t count = strspn(word + prefix, DIGITS);
	const char *digits = word + prefix;

	if (count == 0 || prefix + count != len)
		return false;
	if (prefix > 0 && count == 1) {
		bytes[line->len++] = digit_value(digits[0]);
		return true;
	}
	for (size_t i = 0; i + 1 < count; i += 2)
		bytes[line->len++] = digit_value(digits[i]) << 4 | digit_value(digits[i + 1]);
	return count % 2 == 0;
}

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
	size_t len;

	line->len = 0;
	for (const char *word = text;; word += len) {
		word += strspn(word, SEPARATORS);
		len = strcspn(word, SEPARATORS);
		if (len == 0)
			return true;
		if (!parse_word(line, word, len, bytes)) {
			line->bad_word = word;
			line->bad_word_len = (int)len;
			line->is_mistyped = is_mostly_hex(text);
			return false;
		}
	}
}

/* Gives what follows a word such as "00000040:", or NULL. */
static char *
skip_offset(char *text, uint64_t *offset)
{
	for (char *word = text; *word != '\0'; word += strspn(word, " \t")) {
		const size_t len = strcspn(word, " \t");

		if (len == OFFSET_DIGITS + 1 && strspn(word, DIGITS) == OFFSET_DIGITS &&
		    word[OFFSET_DIGITS] == ':') {
			*offset = strtoull(word, NULL, 16);
			return word + len + strspn(word + len, " \t");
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
		if ((text[0] == ':' || text[0] == ']') && isblank((unsigned char)text[1]))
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
