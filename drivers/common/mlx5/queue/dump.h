/* SPDX-License-Identifier: BSD-3-Clause */

/* Logging a queue's WQEs and CQEs in decoded form. Key material is left out. */

#ifndef MLX5SIG_QUEUE_DUMP_H
#define MLX5SIG_QUEUE_DUMP_H

#include "queue/queue.h"

/* Traces the WQEs from index first to the send queue's head. */
__rte_cold void mlx5sig_trace_wqes(const struct mlx5sig_queue *queue, uint32_t first);
/* Traces the polled CQEs from index first on. Call it before they are acknowledged. */
__rte_cold void mlx5sig_trace_cqes(const struct mlx5sig_queue *queue, uint32_t first);

/* These two log even with tracing off. The first also prints the failed WQE, if in flight. */
__rte_cold void mlx5sig_log_error_cqe(const struct mlx5sig_queue *queue, uint32_t level,
				      const struct prm_error_cqe *cqe, const char *reason);
__rte_cold void mlx5sig_log_signature_cqe(const struct mlx5sig_queue *queue, uint32_t level,
					  const uint8_t *cqe);

#endif
