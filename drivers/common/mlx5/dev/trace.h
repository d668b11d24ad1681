/* SPDX-License-Identifier: BSD-3-Clause */

/* What passes between driver and adapter, decoded for the log. Key material is left out. */

#ifndef MLX5SIG_DEV_TRACE_H
#define MLX5SIG_DEV_TRACE_H

#include <stdio.h>

#include <rte_branch_prediction.h>

#include "decode/prm_decode.h"
#include "dev/device.h"

#define MLX5SIG_TRACE_LEVEL RTE_LOG_INFO
#define MLX5SIG_TRACE_DECODE_FLAGS (PRM_DECODE_HIDE_SECRETS | PRM_DECODE_BRIEF)

extern int mlx5sig_trace_logtype __attribute__((visibility("hidden")));

/* A heading and the decoder's lines below it, logged as one message so that lcores do not mix. */
struct mlx5sig_log_record {
	FILE *body;
	char *text;
	size_t len;
};

/* Returns whether there is a body to print to. Without one, the heading can still be logged. */
bool mlx5sig_log_record_open(struct mlx5sig_log_record *record);
/* Logs the formatted heading and the body, and frees the body. */
void mlx5sig_log_record_emit(struct mlx5sig_log_record *record, uint32_t level, int type,
			     const char *format, ...) __rte_format_printf(4, 5);

static inline bool
mlx5sig_is_traced(const struct mlx5sig_device *device)
{
	return unlikely(__atomic_load_n(&device->args.trace, __ATOMIC_RELAXED) != 0);
}

/* Stops or resumes tracing this thread's commands, so that a self-test does not flood the log. */
void mlx5sig_trace_pause(bool pauses);

/* These two do nothing unless the device is traced. ret is the back end's result. */
void mlx5sig_trace_command(const struct mlx5sig_device *device,
			   const struct mlx5sig_mailbox *mailbox, int ret);
/* For a call that has no mailbox to show: on a card, the kernel composes it. */
void mlx5sig_trace_call(const struct mlx5sig_device *device, int ret, const char *format, ...)
	__rte_format_printf(3, 4);

#endif
