/* SPDX-License-Identifier: BSD-3-Clause */

/* Logging. Each driver library has a log type, whose variable the build names. */

#ifndef MLX5SIG_LOG_H
#define MLX5SIG_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_log.h>

#ifndef MLX5SIG_LOGTYPE
#define MLX5SIG_LOGTYPE common_mlx5sig_logtype
#endif

extern int MLX5SIG_LOGTYPE __attribute__((visibility("hidden")));

#define MLX5SIG_LOG(level, ...) mlx5sig_log(RTE_LOG_##level, MLX5SIG_LOGTYPE, __VA_ARGS__)
/* Logs an error, and is the negative errno. */
#define MLX5SIG_FAIL(error, ...) (MLX5SIG_LOG(ERR, __VA_ARGS__), -(error))

#define MLX5SIG_LOG_PREFIX "mlx5sig: "
#define MLX5SIG_LOG_LINE_SIZE 2048

/* Writes one line. */
__rte_cold void mlx5sig_log(uint32_t level, int type, const char *format, ...)
	__rte_format_printf(3, 4);

/* Keeps a stream of failing ops from flooding the log. All zeros is the start. */
struct mlx5sig_log_limit {
	uint64_t second;
	uint32_t lines;
};

/* Thread safe. */
bool mlx5sig_log_allowed(struct mlx5sig_log_limit *limit);

#endif
