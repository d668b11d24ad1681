/* SPDX-License-Identifier: BSD-3-Clause */

/* An op that the driver builds itself, around vectors in place of mbuf chains. */

#ifndef MLX5SIG_CRYPTO_RAW_H
#define MLX5SIG_CRYPTO_RAW_H

#include "qp.h"

/* It runs with the session that mlx5sig_session_for_raw_ops() gives, which knows this layout. */
struct mlx5sig_raw_op {
	alignas(RTE_CACHE_LINE_SIZE)
		uint8_t header[sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op)];
	uint8_t iv[MLX5SIG_XTS_IV_SIZE];
	struct rte_pmd_mlx5sig_op values;
	struct mlx5sig_vectors buffers[MLX5SIG_SIDES];
};

static inline struct rte_crypto_op *
mlx5sig_raw_header(struct mlx5sig_raw_op *op)
{
	return (struct rte_crypto_op *)op->header;
}

/* session.c: a twin of the session, which lasts and changes with it. Returns 0 or an errno. */
int mlx5sig_session_for_raw_ops(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto,
				struct rte_cryptodev_sym_session **twin);

/* raw.c: the ops that have left the queue and await a raw dequeue; and all, the cached ones too. */
uint32_t mlx5sig_raw_finished(const struct mlx5sig_raw_ring *ring);
uint32_t mlx5sig_raw_held(const struct mlx5sig_raw_ring *ring);

/* raw.c: members of struct rte_cryptodev_ops. */
int mlx5sig_raw_context_size(struct rte_cryptodev *dev);
int mlx5sig_raw_configure(struct rte_cryptodev *dev, uint16_t qp_id,
			  struct rte_crypto_raw_dp_ctx *generic, enum rte_crypto_op_sess_type type,
			  union rte_cryptodev_session_ctx session, uint8_t is_update);

#endif
