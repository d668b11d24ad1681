/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The values of device arguments, for the drivers and for softhca alike. Each call returns whether
 * the value was good, and otherwise says what is wrong in arg->problem.
 */

#ifndef MLX5SIG_UTIL_DEVARGS_H
#define MLX5SIG_UTIL_DEVARGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MLX5SIG_ARG_PROBLEM_SIZE 768

struct mlx5sig_arg {
	const char *key;
	const char *value; /* NULL if the key stood alone */
	char problem[MLX5SIG_ARG_PROBLEM_SIZE];
};

/* Always returns false. */
bool mlx5sig_arg_refuse(struct mlx5sig_arg *arg, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* As C writes it, which is how the stock drivers read it: decimal, 0x for hex, 0 for octal. */
bool mlx5sig_arg_u64(struct mlx5sig_arg *arg, uint64_t min, uint64_t max, uint64_t *number);
bool mlx5sig_arg_u32(struct mlx5sig_arg *arg, uint32_t min, uint32_t max, uint32_t *number);

/* One of the words in a list like "inline|thread"; gives its position. */
bool mlx5sig_arg_choice(struct mlx5sig_arg *arg, const char *choices, uint32_t *position);
/* The reverse. Past the end of the list, the word is empty. */
void mlx5sig_choice_word(const char *choices, uint32_t position, char *word, size_t size);

/*
 * Reads the file that the value names. It holds either of two sizes of secret, as hex text with
 * any white space or as raw bytes. *size gets the size found.
 */
bool mlx5sig_arg_secret(struct mlx5sig_arg *arg, size_t small, size_t large, uint8_t *secret,
			size_t *size);

#endif
