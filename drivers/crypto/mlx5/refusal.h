/* SPDX-License-Identifier: BSD-3-Clause */

/* What can stop a step of enqueue.c. A code keeps the messages out of its fast instances. */

#ifndef MLX5SIG_CRYPTO_REFUSAL_H
#define MLX5SIG_CRYPTO_REFUSAL_H

#include "qp.h"

/* A step returns 0, one of these, or a negative errno of mlx5sig_post_t that has been logged. */
enum mlx5sig_obstacle {
	NEEDS_GENERAL = 1,
	NO_VALUES,
	RESERVED_SET,
	NO_DATA,
	NO_SUCH_UNIT,
	PARTIAL_BLOCK,
	BAD_LAST_UNIT,
	OUTPUT_TOO_LONG,
	FEW_SOURCE_FIELDS,
	FEW_DESTINATION_FIELDS,
	STRIDES_DIFFER,
	TOO_SCATTERED,
};

/* Logs why the op in qp->state is refused, and returns -EINVAL. */
__rte_cold int mlx5sig_refuse(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
			      const struct mlx5sig_wqe_template *tmpl,
			      enum mlx5sig_obstacle obstacle);

#endif
