/* SPDX-License-Identifier: BSD-3-Clause */

/* Reading a crypto op. */

#ifndef MLX5SIG_CRYPTO_OP_H
#define MLX5SIG_CRYPTO_OP_H

#include "qp.h"

static inline bool
mlx5sig_op_is_symmetric(const struct rte_crypto_op *op)
{
	return op->type == RTE_CRYPTO_OP_TYPE_SYMMETRIC &&
	       op->sess_type == RTE_CRYPTO_OP_WITH_SESSION;
}

/* Whether it has a session of this driver's. */
static inline bool
mlx5sig_op_has_session(const struct rte_crypto_op *op)
{
	const struct rte_cryptodev_sym_session *session =
		mlx5sig_op_is_symmetric(op) ? op->sym->session : NULL;

	return session != NULL && session->driver_id == mlx5sig_crypto_driver_id;
}

static inline struct mlx5sig_session *
mlx5sig_session_of(const struct rte_crypto_op *op)
{
	return CRYPTODEV_GET_SYM_SESS_PRIV(op->sym->session);
}

/* Whether the op is long enough for its signature values, as far as its pool tells. */
static inline bool
mlx5sig_op_has_values(const struct rte_crypto_op *op, uint32_t op_offset)
{
	return op->mempool == NULL ||
	       op_offset + sizeof(struct rte_pmd_mlx5sig_op) <= op->mempool->elt_size;
}

static inline struct rte_pmd_mlx5sig_op *
mlx5sig_op_values(struct rte_crypto_op *op, const struct mlx5sig_wqe_template *tmpl)
{
	return rte_crypto_op_ctod_offset(op, struct rte_pmd_mlx5sig_op *, tmpl->op_offset);
}

/* Enforced, so that a later release can give these members a meaning. */
static inline bool
mlx5sig_reserved_is_zero(const struct rte_pmd_mlx5sig_op *values)
{
	const uint16_t *src = values->src.reserved, *dst = values->dst.reserved;

	return (values->reserved | src[0] | src[1] | src[2] | dst[0] | dst[1] | dst[2]) == 0;
}

static inline void
mlx5sig_read_tweak(const struct rte_crypto_op *op, const struct mlx5sig_binding *binding,
		   uint64_t tweak[2])
{
	const uint8_t *iv = (const uint8_t *)op + binding->iv_offset;
	uint64_t low, high;

	memcpy(&low, iv, sizeof(low));
	memcpy(&high, iv + sizeof(low), sizeof(high));
	tweak[0] = le64toh(low);
	tweak[1] = le64toh(high);
}

/*
 * The smallest data unit in which an op is a whole unit, or a short last one; 0 if there is none.
 * Not all adapters have 4048, and it is a short 4096.
 */
static inline uint32_t
mlx5sig_selector_for_op(uint32_t length)
{
#pragma GCC unroll 8
	for (uint32_t selector = 1; selector <= PRM_SELECTOR_1M; selector++) {
		const uint32_t unit = prm_selector_bytes(selector);

		if (length == unit ||
		    (length < unit && length != 0 && prm_xts_length_is_valid(length, unit)))
			return selector;
	}
	return 0;
}

#endif
