/* SPDX-License-Identifier: BSD-3-Clause */

/* Parsers for the values of device arguments: numbers, choices and secrets in files. */

#include "util/devargs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

#define MAX_SECRET_FILE 1024

int
mlx5sig_arg_refuse(struct mlx5sig_arg *arg, const char *format, ...)
{
	const int used = snprintf(
		arg->problem, sizeof(arg->problem), "device argument %.64s%s%.200s: ", arg->key,
		arg->value != NULL ? "=" : "", arg->value != NULL ? arg->value : "");
	va_list values;

	va_start(values, format);
	vsnprintf(arg->problem + used, sizeof(arg->problem) - used, format, values);
	va_end(values);
	return -EINVAL;
}

int
mlx5sig_arg_u64(struct mlx5sig_arg *arg, uint64_t min, uint64_t max, uint64_t *number)
{
	if (arg->value != NULL && mlx5sig_text_number(arg->value, MLX5SIG_NUMBER_C, number) &&
	    *number >= min && *number <= max)
		return 0;
	return mlx5sig_arg_refuse(arg, "give a number from %" PRIu64 " to %" PRIu64, min, max);
}

int
mlx5sig_arg_u32(struct mlx5sig_arg *arg, uint32_t min, uint32_t max, uint32_t *number)
{
	uint64_t wide = 0;

	if (mlx5sig_arg_u64(arg, min, max, &wide) != 0)
		return -EINVAL;
	*number = wide;
	return 0;
}

int
mlx5sig_arg_choice(struct mlx5sig_arg *arg, const char *choices, uint32_t *position)
{
	const char *word = choices;

	for (uint32_t i = 0; arg->value != NULL && *word != '\0'; i++) {
		const size_t len = strcspn(word, "|");

		if (strlen(arg->value) == len && strncasecmp(word, arg->value, len) == 0) {
			*position = i;
			return 0;
		}
		word += len + (word[len] == '|');
	}
	return mlx5sig_arg_refuse(arg, "give one of %s", choices);
}

void
mlx5sig_choice_word(const char *choices, uint32_t position, char *word, size_t size)
{
	for (; position > 0 && *choices != '\0'; choices++)
		position -= *choices == '|';
	snprintf(word, size, "%.*s", (int)strcspn(choices, "|"), choices);
}

static int
take_secret(struct mlx5sig_arg *arg, const char *text, size_t len, size_t small, size_t large,
	    uint8_t *secret, size_t *size)
{
	uint8_t bytes[MAX_SECRET_FILE / 2];
	size_t hex_size;
	char wanted[48];

	if (mlx5sig_text_hex(text, len, bytes, &hex_size) != len)
		hex_size = 0;
	snprintf(wanted, sizeof(wanted), small == large ? "%zu" : "%zu or %zu", small, large);
	/* Printable text that is not hex is taken for mistyped hex, never for a raw secret. */
	*size = mlx5sig_text_is_printable(text, len) ? hex_size : len;
	if (*size == small || *size == large)
		memcpy(secret, hex_size != 0 ? (const void *)bytes : text, *size);
	explicit_bzero(bytes, sizeof(bytes));
	if (*size == small || *size == large)
		return 0;
	if (*size == 0 && len > 0)
		return mlx5sig_arg_refuse(
			arg,
			"the file is text, but not pairs of hex digits; give %s bytes, raw or in hex",
			wanted);
	return mlx5sig_arg_refuse(
		arg,
		"the file has %s%zu bytes %s; give %s bytes, raw or as hex digits in plain ASCII",
		len == MAX_SECRET_FILE ? "at least " : "", *size,
		hex_size != 0 ? "in hex" : "that are not hex text", wanted);
}

int
mlx5sig_arg_secret(struct mlx5sig_arg *arg, size_t small, size_t large, uint8_t *secret,
		   size_t *size)
{
	char text[MAX_SECRET_FILE];
	FILE *file;
	size_t len;
	int ret;

	if (arg->value == NULL || arg->value[0] == '\0')
		return mlx5sig_arg_refuse(arg, "give a file name");
	file = fopen(arg->value, "rbe");
	if (file == NULL)
		return mlx5sig_arg_refuse(arg, "cannot open the file: %s", strerror(errno));
	setvbuf(file, NULL, _IONBF, 0); /* a buffer would keep a copy */
	len = fread(text, 1, MAX_SECRET_FILE, file);
	if (ferror(file))
		ret = mlx5sig_arg_refuse(arg, "cannot read the file: %s", strerror(errno));
	else
		ret = take_secret(arg, text, len, small, large, secret, size);
	fclose(file);
	explicit_bzero(text, sizeof(text));
	return ret;
}
