/* SPDX-License-Identifier: BSD-3-Clause */

/* Says in words why the enqueue path has refused an op. */

#include "refusal.h"

#define REFUSE(...) MLX5SIG_OP_FAIL(&qp->queue, EINVAL, __VA_ARGS__)

int
mlx5sig_refuse(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
	       const struct mlx5sig_wqe_template *tmpl, enum mlx5sig_obstacle obstacle)
{
	const uint32_t length = op->sym->cipher.data.length - tmpl->tails[MLX5SIG_SOURCE];
	const enum mlx5sig_side side =
		obstacle == FEW_SOURCE_FIELDS ? MLX5SIG_SOURCE : MLX5SIG_DESTINATION;
	const struct rte_pmd_mlx5sig_op *values = mlx5sig_op_values(op, tmpl);
	const struct rte_pmd_mlx5sig_side *given =
		side == MLX5SIG_SOURCE ? &values->src : &values->dst;
	const struct mlx5sig_op_state *state = &qp->state;

	switch (obstacle) {
	case NO_VALUES:
		return REFUSE(
			"its pool's %u bytes an op end before its rte_pmd_mlx5sig_op at %u does; make the private area larger",
			op->mempool->elt_size, tmpl->op_offset);
	case RESERVED_SET:
		return REFUSE(
			"the reserved members of its rte_pmd_mlx5sig_op must be zero, as must the bits of ref_tag_high that a field lacks");
	case NO_DATA:
		return REFUSE("its length is %u, which leaves no data",
			      op->sym->cipher.data.length);
	case NO_SUCH_UNIT:
		return REFUSE(
			"the adapter has no data unit of %u bytes; it takes %s up to 1 MiB", length,
			tmpl->has_message ? "520, and with a CRC multiples of 16" : "16 bytes");
	case PARTIAL_BLOCK:
		return REFUSE("its %u bytes are not whole blocks of %u", length,
			      state->cursors[MLX5SIG_SOURCE].stride);
	case BAD_LAST_UNIT:
		return REFUSE("its last data unit has %u of %u bytes; a short one must %s",
			      length % state->unit_size, state->unit_size,
			      tmpl->has_message ?
				      "with a CRC be a multiple of 16, and at least 16 short" :
				      "have at least 16");
	case OUTPUT_TOO_LONG:
		return REFUSE("its %u bytes would grow past 4 GiB; split it", length);
	case FEW_SOURCE_FIELDS:
	case FEW_DESTINATION_FIELDS:
		return REFUSE("%s.fields has %u bytes, and the op needs %u",
			      side == MLX5SIG_SOURCE ? "src" : "dst",
			      given->fields == NULL ? 0 : given->fields_len,
			      state->cursors[side].fields.length);
	case STRIDES_DIFFER:
		return REFUSE(
			"in place, blocks must be equally far apart, not %u and %u bytes; give a separate m_dst",
			state->cursors[MLX5SIG_SOURCE].stride,
			state->cursors[MLX5SIG_DESTINATION].stride);
	case TOO_SCATTERED:
		return REFUSE(
			"a block or data unit of %u bytes spans more segments than max_segs_num=%u allows; use larger ones",
			state->unit_size, qp->crypto->args.max_segments);
	case NEEDS_GENERAL:
		break;
	}
	return -EINVAL;
}
