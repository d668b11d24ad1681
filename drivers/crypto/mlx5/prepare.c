/* SPDX-License-Identifier: BSD-3-Clause */

/* Checks the whole of an XTS or signature op before any of it is posted, and plans its groups. */

#include "op.h"

static const struct rte_pmd_mlx5sig_op no_values;

static inline bool
plan_whole_unit(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_recipe *recipe, uint32_t data)
{
	struct mlx5sig_plan *plan = &qp->plan;

	plan->grain = plan->group_data = data;
	plan->first.selector = mlx5sig_selector_for_op(data);
	if (recipe->bench && (prm_selector_bytes(plan->first.selector) != data ||
			      plan->first.selector == PRM_SELECTOR_1M))
		return MLX5SIG_REFUSE(
			&qp->queue,
			"bench_sig needs data units that are blocks, not %u bytes; add the device argument data_unit=512",
			data);
	return plan->first.selector != 0 ||
	       MLX5SIG_REFUSE(
		       &qp->queue,
		       "the adapter has no data unit of %u bytes; it takes 520, and multiples of 16 up to 1 MiB",
		       data);
}

/* Sets the plan's sizes from the op's length, and gives the destination's. */
static inline bool
plan_lengths(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_recipe *recipe, uint32_t length,
	     uint64_t *output)
{
	struct mlx5sig_plan *plan = &qp->plan;
	struct mlx5sig_stream *source = &plan->streams[MLX5SIG_SOURCE];
	struct mlx5sig_stream *destination = &plan->streams[MLX5SIG_DESTINATION];
	uint32_t inline_fields[MLX5SIG_SIDES], grains, rest;

	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		inline_fields[side] =
			recipe->formats[side].separate ? 0 : recipe->formats[side].field_size;
		plan->streams[side].tail = recipe->has_message ? inline_fields[side] : 0;
	}
	if (length <= source->tail)
		return MLX5SIG_REFUSE(&qp->queue, "its length is %u, which leaves no data", length);
	length -= source->tail;
	plan->grain = recipe->grain;
	plan->group_data = recipe->group_data;
	plan->first.selector = 0;
	if (recipe->grain == 0 && !plan_whole_unit(qp, recipe, length))
		return false;

	source->stride = plan->grain + (recipe->has_blocks ? inline_fields[MLX5SIG_SOURCE] : 0);
	destination->stride =
		plan->grain + (recipe->has_blocks ? inline_fields[MLX5SIG_DESTINATION] : 0);
	grains = length / source->stride;
	rest = length % source->stride;
	if (unlikely(rest != 0) && recipe->has_blocks)
		return MLX5SIG_REFUSE(&qp->queue, "its %u bytes are not whole blocks of %u", length,
				      source->stride);
	if (unlikely(rest != 0) && !prm_xts_length_is_valid(rest, plan->grain))
		return MLX5SIG_REFUSE(
			&qp->queue,
			"its last data unit has %u of %u bytes; a short one must be a multiple of 16, and at least 16 short",
			rest, plan->grain);
	plan->data_done = 0;
	plan->data_left = grains * plan->grain + rest;
	*output = (uint64_t)grains * destination->stride + rest + destination->tail;
	return *output <= UINT32_MAX ||
	       MLX5SIG_REFUSE(&qp->queue, "its %u bytes would grow past 4 GiB; split it", length);
}

static bool
plan_fields(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_recipe *recipe,
	    enum mlx5sig_side side, const struct rte_pmd_mlx5sig_side *values)
{
	const struct mlx5sig_plan *plan = &qp->plan;
	struct mlx5sig_piece *fields = &qp->plan.streams[side].fields;
	const uint32_t count = recipe->has_blocks ? plan->data_left / plan->grain : 1;

	if (recipe->bench) {
		*fields = (struct mlx5sig_piece){ (uintptr_t)qp->bench_fields.memory, 0,
						  qp->bench_fields.object.number };
		return true;
	}
	*fields = (struct mlx5sig_piece){ (uintptr_t)values->fields,
					  count * recipe->formats[side].field_size };
	if (values->fields == NULL || values->fields_len < fields->length)
		return MLX5SIG_REFUSE(&qp->queue, "%s.fields has %u bytes, and the op needs %u",
				      side == MLX5SIG_SOURCE ? "src" : "dst",
				      values->fields == NULL ? 0 : values->fields_len,
				      fields->length);
	return mlx5sig_pieces_find_keys(&qp->queue, fields, 1, side == MLX5SIG_DESTINATION);
}

static __rte_cold bool
refuse_in_place(struct mlx5sig_crypto_qp *qp)
{
	return MLX5SIG_REFUSE(
		&qp->queue,
		"in place, blocks must be equally far apart, not %u and %u bytes; give a separate m_dst",
		qp->plan.streams[MLX5SIG_SOURCE].stride,
		qp->plan.streams[MLX5SIG_DESTINATION].stride);
}

/* The separate fields go after the lists' ends for this check alone. */
static inline bool
check_overlap(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_recipe *recipe, uint32_t length)
{
	const struct mlx5sig_stream *source = &qp->plan.streams[MLX5SIG_SOURCE];
	const struct mlx5sig_stream *destination = &qp->plan.streams[MLX5SIG_DESTINATION];
	const bool writes_fields = recipe->formats[MLX5SIG_DESTINATION].separate && !recipe->bench;
	struct mlx5sig_pieces read = qp->queue.source, written = qp->queue.destination;

	/* In place. A message's CRC may follow on one side. */
	if (read.at[0].address == written.at[0].address) {
		if (source->stride != destination->stride)
			return refuse_in_place(qp);
		if (mlx5sig_pieces_start_alike(&read, &written, length - source->tail))
			read = (struct mlx5sig_pieces){ read.at + read.count, 0 };
	}
	if (writes_fields)
		written.at[written.count++] = destination->fields;
	/* The same fields on both sides are re-tagged in place. */
	if (recipe->formats[MLX5SIG_SOURCE].separate &&
	    !(writes_fields && source->fields.address == destination->fields.address &&
	      source->fields.length == destination->fields.length))
		read.at[read.count++] = source->fields;
	return mlx5sig_pieces_apart(&qp->queue, &read, &written);
}

static inline bool
plan_buffers(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
	     const struct mlx5sig_recipe *recipe, uint32_t dst_offset, uint32_t output)
{
	const struct rte_mbuf *m_dst = sym->m_dst;
	struct mlx5sig_queue *queue = &qp->queue;

	queue->source.count = queue->destination.count = 0;
	if (!mlx5sig_pieces_add_chain(queue, &queue->source, sym->m_src, sym->cipher.data.offset,
				      sym->cipher.data.length))
		return false;
	if (recipe->check_only)
		return mlx5sig_pieces_find_keys(queue, queue->source.at, queue->source.count,
						false);
	if (m_dst == NULL) {
		if (qp->plan.streams[MLX5SIG_SOURCE].stride !=
		    qp->plan.streams[MLX5SIG_DESTINATION].stride)
			return refuse_in_place(qp);
		m_dst = sym->m_src;
		dst_offset = sym->cipher.data.offset;
	}
	return mlx5sig_pieces_add_chain(queue, &queue->destination, m_dst, dst_offset, output) &&
	       check_overlap(qp, recipe, sym->cipher.data.length) &&
	       mlx5sig_pieces_find_op_keys(queue);
}

static inline bool
check_values(struct mlx5sig_queue *queue, struct rte_crypto_op *op,
	     const struct mlx5sig_recipe *recipe)
{
	if (!mlx5sig_op_has_values(op, recipe->op_offset))
		return MLX5SIG_REFUSE(
			queue,
			"its pool's %u bytes an op end before its rte_pmd_mlx5sig_op at %u does; make the private area larger",
			op->mempool->elt_size, recipe->op_offset);
	return mlx5sig_reserved_is_zero(mlx5sig_op_values(op, recipe)) ||
	       MLX5SIG_REFUSE(queue, "the reserved members of its rte_pmd_mlx5sig_op must be zero");
}

bool
mlx5sig_plan_op(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		const struct mlx5sig_binding *binding)
{
	const struct mlx5sig_recipe *recipe = &binding->recipe;
	struct rte_pmd_mlx5sig_op *results =
		recipe->op_offset != 0 ? mlx5sig_op_values(op, recipe) : NULL;
	const struct rte_pmd_mlx5sig_op *values = results != NULL ? results : &no_values;
	const uint32_t dst_offset =
		results != NULL ? values->dst_offset : op->sym->cipher.data.offset;
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_plan *plan = &qp->plan;
	uint64_t output;

	if (results != NULL && !check_values(queue, op, recipe))
		return false;
	if (!plan_lengths(qp, recipe, op->sym->cipher.data.length, &output))
		return false;
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		const struct rte_pmd_mlx5sig_side *given =
			side == MLX5SIG_SOURCE ? &values->src : &values->dst;
		struct mlx5sig_stream *stream = &plan->streams[side];

		stream->piece = side == MLX5SIG_SOURCE ? queue->source.at : queue->destination.at;
		stream->offset = 0;
		plan->first.ref_tags[side] = given->ref_tag;
		plan->first.app_tags[side] = given->app_tag;
		if (recipe->formats[side].separate && !plan_fields(qp, recipe, side, given))
			return false;
	}
	if (!plan_buffers(qp, op->sym, recipe, dst_offset, output))
		return false;
	plan->first.tweak[0] = 0;
	if (recipe->bsfs & MLX5SIG_BSF_CIPHER)
		mlx5sig_read_tweak(op, binding, plan->first.tweak);
	if (unlikely(RTE_MAX(queue->source.count, queue->destination.count) >=
		     qp->crypto->args.max_segments) &&
	    !mlx5sig_plan_fits(qp, recipe))
		return MLX5SIG_REFUSE(
			queue,
			"a block or data unit of %u bytes spans more segments than max_segs_num=%u allows; use larger ones",
			plan->grain, qp->crypto->args.max_segments);

	if (recipe->has_message)
		plan->message_psv = qp->slots[qp->messages++ & queue->slot_mask].message_psv.number;
	if (results != NULL) {
		results->produced = recipe->check_only ? 0 : output;
		results->error = (struct rte_pmd_mlx5sig_error){ 0 };
	}
	return true;
}
