/* SPDX-License-Identifier: BSD-3-Clause */

/* Checks the whole of an XTS or signature op before any of it is posted, and plans its groups. */

#include "op.h"

static const struct rte_pmd_mlx5sig_op no_values;

static inline bool
prepare_whole_unit(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
		   uint32_t data)
{
	struct mlx5sig_op_state *state = &qp->state;

	state->unit_size = state->group_data = data;
	state->first.selector = mlx5sig_selector_for_op(data);
	if (tmpl->bench && (prm_selector_bytes(state->first.selector) != data ||
			    state->first.selector == PRM_SELECTOR_1M))
		return MLX5SIG_REFUSE(
			&qp->queue,
			"bench_sig needs data units that are blocks, not %u bytes; add the device argument data_unit=512",
			data);
	return state->first.selector != 0 ||
	       MLX5SIG_REFUSE(
		       &qp->queue,
		       "the adapter has no data unit of %u bytes; it takes 520, and multiples of 16 up to 1 MiB",
		       data);
}

/* Sets the plan's sizes from the op's length, and gives the destination's. */
static inline bool
prepare_lengths(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
		uint32_t length, uint64_t *output)
{
	struct mlx5sig_op_state *state = &qp->state;
	struct mlx5sig_sgl_cursor *source = &state->cursors[MLX5SIG_SOURCE];
	struct mlx5sig_sgl_cursor *destination = &state->cursors[MLX5SIG_DESTINATION];
	uint32_t inline_fields[MLX5SIG_SIDES], units, rest;

	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		inline_fields[side] =
			tmpl->formats[side].separate ? 0 : tmpl->formats[side].field_size;
		state->cursors[side].tail = tmpl->has_message ? inline_fields[side] : 0;
	}
	if (length <= source->tail)
		return MLX5SIG_REFUSE(&qp->queue, "its length is %u, which leaves no data", length);
	length -= source->tail;
	state->unit_size = tmpl->unit_size;
	state->group_data = tmpl->group_data;
	state->first.selector = 0;
	if (tmpl->unit_size == 0 && !prepare_whole_unit(qp, tmpl, length))
		return false;

	source->stride = state->unit_size + (tmpl->has_blocks ? inline_fields[MLX5SIG_SOURCE] : 0);
	destination->stride =
		state->unit_size + (tmpl->has_blocks ? inline_fields[MLX5SIG_DESTINATION] : 0);
	units = length / source->stride;
	rest = length % source->stride;
	if (unlikely(rest != 0) && tmpl->has_blocks)
		return MLX5SIG_REFUSE(&qp->queue, "its %u bytes are not whole blocks of %u", length,
				      source->stride);
	if (unlikely(rest != 0) && !prm_xts_length_is_valid(rest, state->unit_size))
		return MLX5SIG_REFUSE(
			&qp->queue,
			"its last data unit has %u of %u bytes; a short one must be a multiple of 16, and at least 16 short",
			rest, state->unit_size);
	state->data_done = 0;
	state->data_left = units * state->unit_size + rest;
	*output = (uint64_t)units * destination->stride + rest + destination->tail;
	return *output <= UINT32_MAX ||
	       MLX5SIG_REFUSE(&qp->queue, "its %u bytes would grow past 4 GiB; split it", length);
}

static bool
prepare_fields(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
	       enum mlx5sig_side side, const struct rte_pmd_mlx5sig_side *values)
{
	const struct mlx5sig_op_state *state = &qp->state;
	struct mlx5sig_sge *fields = &qp->state.cursors[side].fields;
	const uint32_t count = tmpl->has_blocks ? state->data_left / state->unit_size : 1;

	if (tmpl->bench) {
		*fields = (struct mlx5sig_sge){ (uintptr_t)qp->bench_fields.memory, 0,
						qp->bench_fields.object.number };
		return true;
	}
	*fields = (struct mlx5sig_sge){ (uintptr_t)values->fields,
					count * tmpl->formats[side].field_size };
	if (values->fields == NULL || values->fields_len < fields->length)
		return MLX5SIG_REFUSE(&qp->queue, "%s.fields has %u bytes, and the op needs %u",
				      side == MLX5SIG_SOURCE ? "src" : "dst",
				      values->fields == NULL ? 0 : values->fields_len,
				      fields->length);
	return mlx5sig_sgl_find_keys(&qp->queue, fields, 1, side == MLX5SIG_DESTINATION);
}

static __rte_cold bool
refuse_in_place(struct mlx5sig_crypto_qp *qp)
{
	return MLX5SIG_REFUSE(
		&qp->queue,
		"in place, blocks must be equally far apart, not %u and %u bytes; give a separate m_dst",
		qp->state.cursors[MLX5SIG_SOURCE].stride,
		qp->state.cursors[MLX5SIG_DESTINATION].stride);
}

/* The separate fields go after the lists' ends for this check alone. */
static inline bool
check_overlap(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
	      uint32_t length)
{
	const struct mlx5sig_sgl_cursor *source = &qp->state.cursors[MLX5SIG_SOURCE];
	const struct mlx5sig_sgl_cursor *destination = &qp->state.cursors[MLX5SIG_DESTINATION];
	const bool writes_fields = tmpl->formats[MLX5SIG_DESTINATION].separate && !tmpl->bench;
	struct mlx5sig_sgl read = qp->queue.source, written = qp->queue.destination;

	/* In place. A message's CRC may follow on one side. */
	if (read.at[0].address == written.at[0].address) {
		if (source->stride != destination->stride)
			return refuse_in_place(qp);
		if (mlx5sig_sgl_start_alike(&read, &written, length - source->tail))
			read = (struct mlx5sig_sgl){ read.at + read.count, 0 };
	}
	if (writes_fields)
		written.at[written.count++] = destination->fields;
	/* The same fields on both sides are re-tagged in place. */
	if (tmpl->formats[MLX5SIG_SOURCE].separate &&
	    !(writes_fields && source->fields.address == destination->fields.address &&
	      source->fields.length == destination->fields.length))
		read.at[read.count++] = source->fields;
	return mlx5sig_sgl_apart(&qp->queue, &read, &written);
}

static inline bool
prepare_buffers(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
		const struct mlx5sig_wqe_template *tmpl, uint32_t dst_offset, uint32_t output)
{
	const struct rte_mbuf *m_dst = sym->m_dst;
	struct mlx5sig_queue *queue = &qp->queue;

	queue->source.count = queue->destination.count = 0;
	if (!mlx5sig_sgl_add_chain(queue, &queue->source, sym->m_src, sym->cipher.data.offset,
				   sym->cipher.data.length))
		return false;
	if (tmpl->check_only)
		return mlx5sig_sgl_find_keys(queue, queue->source.at, queue->source.count, false);
	if (m_dst == NULL) {
		if (qp->state.cursors[MLX5SIG_SOURCE].stride !=
		    qp->state.cursors[MLX5SIG_DESTINATION].stride)
			return refuse_in_place(qp);
		m_dst = sym->m_src;
		dst_offset = sym->cipher.data.offset;
	}
	return mlx5sig_sgl_add_chain(queue, &queue->destination, m_dst, dst_offset, output) &&
	       check_overlap(qp, tmpl, sym->cipher.data.length) && mlx5sig_sgl_find_op_keys(queue);
}

static inline bool
check_values(struct mlx5sig_queue *queue, struct rte_crypto_op *op,
	     const struct mlx5sig_wqe_template *tmpl)
{
	if (!mlx5sig_op_has_values(op, tmpl->op_offset))
		return MLX5SIG_REFUSE(
			queue,
			"its pool's %u bytes an op end before its rte_pmd_mlx5sig_op at %u does; make the private area larger",
			op->mempool->elt_size, tmpl->op_offset);
	return mlx5sig_reserved_is_zero(mlx5sig_op_values(op, tmpl)) ||
	       MLX5SIG_REFUSE(queue, "the reserved members of its rte_pmd_mlx5sig_op must be zero");
}

bool
mlx5sig_prepare_op(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		   const struct mlx5sig_binding *binding)
{
	const struct mlx5sig_wqe_template *tmpl = &binding->tmpl;
	struct rte_pmd_mlx5sig_op *results =
		tmpl->op_offset != 0 ? mlx5sig_op_values(op, tmpl) : NULL;
	const struct rte_pmd_mlx5sig_op *values = results != NULL ? results : &no_values;
	const uint32_t dst_offset =
		results != NULL ? values->dst_offset : op->sym->cipher.data.offset;
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_op_state *state = &qp->state;
	uint64_t output;

	if (results != NULL && !check_values(queue, op, tmpl))
		return false;
	if (!prepare_lengths(qp, tmpl, op->sym->cipher.data.length, &output))
		return false;
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		const struct rte_pmd_mlx5sig_side *given =
			side == MLX5SIG_SOURCE ? &values->src : &values->dst;
		struct mlx5sig_sgl_cursor *cursor = &state->cursors[side];

		cursor->sge = side == MLX5SIG_SOURCE ? queue->source.at : queue->destination.at;
		cursor->offset = 0;
		state->first.ref_tags[side] = given->ref_tag;
		state->first.app_tags[side] = given->app_tag;
		if (tmpl->formats[side].separate && !prepare_fields(qp, tmpl, side, given))
			return false;
	}
	if (!prepare_buffers(qp, op->sym, tmpl, dst_offset, output))
		return false;
	state->first.tweak[0] = 0;
	if (tmpl->bsfs & MLX5SIG_BSF_CIPHER)
		mlx5sig_read_tweak(op, binding, state->first.tweak);
	if (unlikely(RTE_MAX(queue->source.count, queue->destination.count) >=
		     qp->crypto->args.max_segments) &&
	    !mlx5sig_op_fits(qp, tmpl))
		return MLX5SIG_REFUSE(
			queue,
			"a block or data unit of %u bytes spans more segments than max_segs_num=%u allows; use larger ones",
			state->unit_size, qp->crypto->args.max_segments);

	if (tmpl->has_message)
		state->message_psv =
			qp->slots[qp->messages++ & queue->slot_mask].message_psv.number;
	if (results != NULL) {
		results->produced = tmpl->check_only ? 0 : output;
		results->error = (struct rte_pmd_mlx5sig_error){ 0 };
	}
	return true;
}
