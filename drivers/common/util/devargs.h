/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Device arguments, for the drivers and for softhca alike. Each call returns 0, or -EINVAL with
 * what is wrong in arg->problem.
 */

#ifndef MLX5SIG_UTIL_DEVARGS_H
#define MLX5SIG_UTIL_DEVARGS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MLX5SIG_ARG_PROBLEM_SIZE 1024

struct mlx5sig_arg {
	const char *key;
	const char *value; /* NULL if the key stood alone */
	char problem[MLX5SIG_ARG_PROBLEM_SIZE];
};

/*
 * Each owner of arguments has one table, a macro TABLE(ARG, UNLISTED) with these rows:
 *   ARG(key, syntax, parse)   an argument that pmdinfo and the error for an unknown key list
 *   UNLISTED(key, parse)      one that is only accepted
 * parse is an expression that stores the value of "arg", and gives 0 or -EINVAL.
 */

/* A string literal, with "key=syntax " for each listed row. */
#define MLX5SIG_ARGS_USAGE(TABLE) TABLE(MLX5SIG_ARG_USAGE_, MLX5SIG_ARG_NO_USAGE_)
#define MLX5SIG_ARG_USAGE_(name, syntax, parse) name "=" syntax " "
#define MLX5SIG_ARG_NO_USAGE_(name, parse)

/* An expression: the result of the row that has the key of "arg", or -ENOENT. */
#define MLX5SIG_ARGS_PARSE(TABLE) (TABLE(MLX5SIG_ARG_PARSE_, MLX5SIG_ARG_MATCH_)(-ENOENT))
#define MLX5SIG_ARG_PARSE_(name, syntax, parse) MLX5SIG_ARG_MATCH_(name, parse)
#define MLX5SIG_ARG_MATCH_(name, parse) strcmp(arg->key, name) == 0 ? (parse):

/* Words the problem, and returns -EINVAL. */
int mlx5sig_arg_refuse(struct mlx5sig_arg *arg, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* A number as DPDK's mlx5 drivers read it: decimal, 0x for hex, 0 for octal. */
int mlx5sig_arg_u64(struct mlx5sig_arg *arg, uint64_t min, uint64_t max, uint64_t *number);
int mlx5sig_arg_u32(struct mlx5sig_arg *arg, uint32_t min, uint32_t max, uint32_t *number);

/* One of the words in a list like "inline|thread"; gives its position. */
int mlx5sig_arg_choice(struct mlx5sig_arg *arg, const char *choices, uint32_t *position);
/* The word at a position. Past the end of the list, the word is empty. */
void mlx5sig_choice_word(const char *choices, uint32_t position, char *word, size_t size);

/*
 * Reads the file that the value names. It holds either of two sizes of secret, as hex text with
 * any white space or as raw bytes. *size gets the size found.
 */
int mlx5sig_arg_secret(struct mlx5sig_arg *arg, size_t small, size_t large, uint8_t *secret,
		       size_t *size);

#endif
