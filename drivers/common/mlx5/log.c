/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes log lines, and limits their rate. */

#include "mlx5/log.h"

#include <stdarg.h>
#include <stdio.h>

#include <rte_cycles.h>

#define LINES_PER_SECOND 20

RTE_LOG_REGISTER(common_mlx5sig_logtype, pmd.common.mlx5sig, NOTICE)

void
mlx5sig_log(uint32_t level, int type, const char *format, ...)
{
	char line[MLX5SIG_LOG_LINE_SIZE];
	va_list values;

	va_start(values, format);
	vsnprintf(line, sizeof(line), format, values);
	va_end(values);
	rte_log(level, type, MLX5SIG_LOG_PREFIX "%s\n", line);
}

bool
mlx5sig_log_allowed(struct mlx5sig_log_limit *limit)
{
	const uint64_t second = rte_get_timer_cycles() / rte_get_timer_hz();

	if (__atomic_exchange_n(&limit->second, second, __ATOMIC_RELAXED) != second)
		__atomic_store_n(&limit->lines, 0, __ATOMIC_RELAXED);
	return __atomic_fetch_add(&limit->lines, 1, __ATOMIC_RELAXED) < LINES_PER_SECOND;
}
