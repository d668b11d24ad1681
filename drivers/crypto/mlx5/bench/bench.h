/* SPDX-License-Identifier: BSD-3-Clause */

/* The device arguments bench_sig and bench_job: signatures for programs that know none. */

#ifndef MLX5SIG_CRYPTO_BENCH_H
#define MLX5SIG_CRYPTO_BENCH_H

#include "qp.h"

/* In the order of enum rte_pmd_mlx5sig_kind, and of the enum below. */
#define MLX5SIG_BENCH_KINDS "none|t10dif|t10dif-ip|crc32|crc32c|crc64|message-crc32c|nvme32|nvme64"
#define MLX5SIG_BENCH_JOBS "generate|check|strip|convert"

enum mlx5sig_bench_job {
	MLX5SIG_BENCH_GENERATE,
	MLX5SIG_BENCH_CHECK,
	MLX5SIG_BENCH_STRIP,
	MLX5SIG_BENCH_CONVERT,
};

/* For the binding of a cipher session that has no conf. Sets binding->bench, if there is a job. */
int mlx5sig_bench_bind(struct mlx5sig_binding *binding);
void mlx5sig_bench_unbind(struct mlx5sig_bench *bench);

/* Sets qp->bench, if the device has a job. */
int mlx5sig_bench_ring_create(struct mlx5sig_crypto_qp *qp);
void mlx5sig_bench_ring_destroy(struct mlx5sig_bench_ring *ring);

/* The burst functions of a device that has a job. */
uint16_t mlx5sig_bench_enqueue_burst(void *generic, struct rte_crypto_op **ops, uint16_t count);
uint16_t mlx5sig_bench_dequeue_burst(void *generic, struct rte_crypto_op **ops, uint16_t count);

#endif
