/* SPDX-License-Identifier: BSD-3-Clause */

/* White space, hex and numbers in text that people type or paste. */

#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct space {
	size_t len; /* In bytes; 0 if the text starts with no white space. */
	bool has_width;
};

static struct space
space_at(const char *text, const char *end)
{
	static const struct {
		const char *bytes;
		bool has_width;
	} spaces[] = {
		{ u8"\u00a0", true }, /* no-break space */
		{ u8"\u202f", true }, /* the same, narrow */
		{ u8"\u200b", false }, /* where a web page may break a long word */
		{ u8"\ufeff", false }, /* byte order mark */
	};

	if (isascii(*text))
		return (struct space){ isspace((unsigned char)*text) != 0, true };
	for (size_t i = 0; i < sizeof(spaces) / sizeof(spaces[0]); i++) {
		const size_t len = strlen(spaces[i].bytes);

		if (len <= (size_t)(end - text) && memcmp(text, spaces[i].bytes, len) == 0)
			return (struct space){ len, spaces[i].has_width };
	}
	return (struct space){ 0 };
}

size_t
mlx5sig_text_tidy(char *text, size_t len)
{
	size_t kept = 0;

	for (size_t at = 0; at < len;) {
		const struct space space = space_at(text + at, text + len);

		if (space.len == 0)
			text[kept++] = text[at++];
		else if (space.has_width)
			text[kept++] = ' ';
		at += space.len;
	}
	return kept;
}

bool
mlx5sig_text_is_printable(const char *text, size_t len)
{
	for (const char *end = text + len; text < end;) {
		const size_t space = space_at(text, end).len;

		if (space == 0 && !(isascii(*text) && isprint((unsigned char)*text)))
			return false;
		text += space > 0 ? space : 1;
	}
	return true;
}

static size_t
separator_len(const char *text, const char *end)
{
	if (*text != '\0' && strchr(MLX5SIG_HEX_PUNCTUATION, *text) != NULL)
		return 1;
	return space_at(text, end).len;
}

static unsigned int
digit_value(unsigned char digit)
{
	return isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
}

static bool
read_word(const char *word, const char *end, uint8_t *bytes, size_t *count)
{
	const bool is_short_byte = end - word == strlen("0x5") && strncasecmp(word, "0x", 2) == 0;
	const ptrdiff_t digits = is_short_byte ? 1 : 2;

	while (word < end) {
		unsigned int byte = 0;

		if (end - word > 2 && strncasecmp(word, "0x", 2) == 0)
			word += 2;
		for (ptrdiff_t i = 0; i < digits; i++, word++) {
			if (word == end || !isxdigit((unsigned char)*word))
				return false;
			byte = byte << 4 | digit_value(*word);
		}
		bytes[(*count)++] = byte;
	}
	return true;
}

size_t
mlx5sig_text_hex(const char *text, size_t len, uint8_t *bytes, size_t *count)
{
	const char *const end = text + len;

	*count = 0;
	for (const char *word = text; word < end;) {
		const char *after = word;

		while (after < end && separator_len(after, end) == 0)
			after++;
		if (!read_word(word, after, bytes, count))
			return word - text;
		word = after < end ? after + separator_len(after, end) : end;
	}
	return len;
}

const char *
mlx5sig_text_scan_number(const char *text, enum mlx5sig_number_rule rule, uint64_t *number)
{
	const bool is_hex = rule == MLX5SIG_NUMBER_HEX || strncasecmp(text, "0x", 2) == 0;
	const int base = rule == MLX5SIG_NUMBER_C ? 0 : 10;
	char *end;

	/* strtoull() would take white space and a sign. */
	if (!isxdigit((unsigned char)text[0]))
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, is_hex ? 16 : base);
	return errno == 0 && end != text ? end : NULL;
}

bool
mlx5sig_text_number(const char *text, enum mlx5sig_number_rule rule, uint64_t *number)
{
	const char *end = mlx5sig_text_scan_number(text, rule, number);

	return end != NULL && *end == '\0';
}
