/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Text as people type, save and paste it: white space, hex and numbers. White space includes the
 * no-break spaces of web pages and the byte order mark of editors, in UTF-8. A call that takes a
 * length needs no NUL and keeps no copy, so it may be given a secret.
 */

#ifndef MLX5SIG_UTIL_TEXT_H
#define MLX5SIG_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What may stand between words of hex, besides white space. */
#define MLX5SIG_HEX_PUNCTUATION ",:;\"'[]{}"

/* All of these take 0x for hex. */
enum mlx5sig_number_rule {
	MLX5SIG_NUMBER_DECIMAL, /* 010 is ten */
	MLX5SIG_NUMBER_C, /* 010 is eight */
	MLX5SIG_NUMBER_HEX, /* 010 is sixteen */
};

/* Turns each white space into one ' ', or drops it if it has no width. Gives the new length. */
size_t mlx5sig_text_tidy(char *text, size_t len);

/* Whether all is printable ASCII or white space, which random bytes hardly ever are. */
bool mlx5sig_text_is_printable(const char *text, size_t len);

/*
 * Reads words of hex: whole bytes in the order written, with or without 0x, or a C array's "0x5".
 * There must be room for len / 2 bytes, and *count gets how many there were. Gives len, or else
 * the offset of the first word that is not hex.
 */
size_t mlx5sig_text_hex(const char *text, size_t len, uint8_t *bytes, size_t *count);

/* Reads a number without a sign. Gives what follows it, or NULL if there is none that fits. */
const char *mlx5sig_text_scan_number(const char *text, enum mlx5sig_number_rule rule,
				     uint64_t *number);

/* Whether the text is one such number, and nothing else. */
bool mlx5sig_text_number(const char *text, enum mlx5sig_number_rule rule, uint64_t *number);

#endif
