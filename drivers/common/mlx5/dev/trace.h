/* SPDX-License-Identifier: BSD-3-Clause */

/* What passes between driver and adapter, decoded for the log. Key material is left out. */

#ifndef MLX5SIG_DEV_TRACE_H
#define MLX5SIG_DEV_TRACE_H

#include "queue/queue.h"

static inline bool
mlx5sig_is_traced(const struct mlx5sig_device *device)
{
	return unlikely(__atomic_load_n(&device->args.trace, __ATOMIC_RELAXED) != 0);
}

/* For this thread's commands and calls: a self-test's would bury the application's. */
void mlx5sig_trace_pause(bool pauses);

/* These two do nothing unless the device is traced. Both take a back end's result. */
void mlx5sig_trace_command(const struct mlx5sig_device *device,
			   const struct mlx5sig_mailbox *mailbox, int ret);
/* For a call that has no mailbox to show: on a card, the kernel composes it. */
void mlx5sig_trace_call(const struct mlx5sig_device *device, int ret, const char *format, ...)
	__rte_format_printf(3, 4);

/* From a position in the send ring to its head. */
__rte_cold void mlx5sig_trace_wqes(const struct mlx5sig_queue *queue, uint32_t first);
/* From a position in the completion ring to the last one taken, before they are acknowledged. */
__rte_cold void mlx5sig_trace_cqes(const struct mlx5sig_queue *queue, uint32_t first);

/* Traced or not: one line in words, and below it the WQE that the CQE names, if it is in flight. */
__rte_cold void mlx5sig_log_error_cqe(const struct mlx5sig_queue *queue, uint32_t level,
				      const struct prm_error_cqe *cqe, const char *words);
__rte_cold void mlx5sig_log_signature_cqe(const struct mlx5sig_queue *queue, uint32_t level,
					  const uint8_t *cqe);

#endif
