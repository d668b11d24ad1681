/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The enqueue path. post_op() takes an XTS or signature op through four steps, which follow it in
 * this order:
 *   1. check the op;
 *   2. build the SGLs of its source and destination;
 *   3. cut it into chunks that one WQE can carry;
 *   4. emit a group of WQEs for each chunk.
 * A group is a UMR that gives an mkey one side's memory and the BSFs, a SET_PSV for each signed
 * side, and an RDMA between that mkey and the other side. GCM ops branch off to gcm.c, and flat.c
 * is a shortcut for runs of simple ops. Errors are the negative errnos of mlx5sig_post_t.
 */

#include "enqueue.h"

/* The part of an op that one group moves: whole units, or the short last one. */
struct chunk {
	uint32_t data; /* in bytes, without signature fields */
	uint32_t units; /* 0 for the short last one */
	bool is_last;
};

/* A chunk's memory on one side. */
struct chunk_sgl {
	struct mlx5sig_layout layout;
	uint16_t strides[2];
	struct mlx5sig_sge sges[PRM_MAX_DS];
};

static const struct rte_pmd_mlx5sig_op no_values;

static int prepare_op(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		      const struct mlx5sig_binding *binding);
static bool units_fit(const struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl);
static int post_groups(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl);

/* The queue stores the ops, calls mlx5sig_crypto_post(), and rings the doorbell. */
uint16_t
mlx5sig_enqueue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count)
{
	return mlx5sig_queue_enqueue(qp, (void **)ops, count);
}

/* For the first op on this device of a session that was created on another. */
static __rte_cold int
bind_session(struct mlx5sig_crypto_qp *qp, struct mlx5sig_session *session)
{
	const int ret = mlx5sig_session_bind(session, qp->crypto);

	if (ret != 0)
		return MLX5SIG_OP_FAIL(&qp->queue, ret == -ENOTSUP ? EINVAL : EIO,
				       "this device cannot run its session");
	return 0;
}

static __rte_always_inline int
post_op(struct mlx5sig_queue *queue, void *generic, bool begun)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	struct rte_crypto_op *op = generic;
	const struct mlx5sig_binding *binding;
	int ret;

	if (unlikely(!mlx5sig_op_has_session(op)))
		return MLX5SIG_OP_FAIL(queue, EINVAL,
				       "it needs a symmetric session of this driver");
	binding = mlx5sig_binding_of(queue, op);
	if (unlikely(binding == NULL)) {
		ret = bind_session(qp, mlx5sig_session_of(op));
		if (ret != 0)
			return ret;
		binding = mlx5sig_binding_of(queue, op);
	}
	if (binding->algorithm == MLX5SIG_GCM)
		return mlx5sig_post_gcm(qp, op, binding, begun);
	if (!begun) {
		ret = prepare_op(qp, op, binding);
		if (ret != 0)
			return ret;
	}
	if (unlikely(qp->fence_is_due)) {
		mlx5sig_wqe_nop(
			&queue->hw.sq,
			(struct mlx5sig_wqe_flags){ PRM_FENCE_STRONG, PRM_CQE_ON_FIRST_ERROR }, 1);
		qp->fence_is_due = false;
	}
	return post_groups(qp, &binding->tmpl);
}

void
mlx5sig_crypto_post(struct mlx5sig_queue *queue)
{
	mlx5sig_queue_post_each(queue, post_op, mlx5sig_post_flat);
}

/* Step 1: check the op. */

/* Checks the op's struct rte_pmd_mlx5sig_op. */
static inline int
check_values(struct mlx5sig_queue *queue, struct rte_crypto_op *op,
	     const struct mlx5sig_wqe_template *tmpl)
{
	if (!mlx5sig_op_has_values(op, tmpl->op_offset))
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"its pool's %u bytes an op end before its rte_pmd_mlx5sig_op at %u does; make the private area larger",
			op->mempool->elt_size, tmpl->op_offset);
	if (!mlx5sig_reserved_is_zero(mlx5sig_op_values(op, tmpl)))
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"the reserved members of its rte_pmd_mlx5sig_op must be zero");
	return 0;
}

/* For a session without a data unit size: the whole op is one data unit. */
static inline int
prepare_whole_unit(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
		   uint32_t data)
{
	struct mlx5sig_op_state *state = &qp->state;

	state->unit_size = state->group_data = data;
	state->first.selector = mlx5sig_selector_for_op(data);
	if (tmpl->bench && (prm_selector_bytes(state->first.selector) != data ||
			    state->first.selector == PRM_SELECTOR_1M))
		return MLX5SIG_OP_FAIL(
			&qp->queue, EINVAL,
			"bench_sig needs data units that are blocks, not %u bytes; add the device argument data_unit=512",
			data);
	if (state->first.selector == 0)
		return MLX5SIG_OP_FAIL(
			&qp->queue, EINVAL,
			"the adapter has no data unit of %u bytes; it takes 520, and multiples of 16 up to 1 MiB",
			data);
	return 0;
}

/* Checks the op's length, sets the sizes in qp->state, and gives the length of the output. */
static inline int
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
		return MLX5SIG_OP_FAIL(&qp->queue, EINVAL, "its length is %u, which leaves no data",
				       length);
	length -= source->tail;
	state->unit_size = tmpl->unit_size;
	state->group_data = tmpl->group_data;
	state->first.selector = 0;
	if (tmpl->unit_size == 0) {
		const int ret = prepare_whole_unit(qp, tmpl, length);

		if (ret != 0)
			return ret;
	}

	source->stride = state->unit_size + (tmpl->has_blocks ? inline_fields[MLX5SIG_SOURCE] : 0);
	destination->stride =
		state->unit_size + (tmpl->has_blocks ? inline_fields[MLX5SIG_DESTINATION] : 0);
	units = length / source->stride;
	rest = length % source->stride;
	if (unlikely(rest != 0) && tmpl->has_blocks)
		return MLX5SIG_OP_FAIL(&qp->queue, EINVAL,
				       "its %u bytes are not whole blocks of %u", length,
				       source->stride);
	if (unlikely(rest != 0) && !prm_xts_length_is_valid(rest, state->unit_size))
		return MLX5SIG_OP_FAIL(
			&qp->queue, EINVAL,
			"its last data unit has %u of %u bytes; a short one must be a multiple of 16, and at least 16 short",
			rest, state->unit_size);
	state->data_done = 0;
	state->data_left = units * state->unit_size + rest;
	*output = (uint64_t)units * destination->stride + rest + destination->tail;
	if (*output > UINT32_MAX)
		return MLX5SIG_OP_FAIL(&qp->queue, EINVAL,
				       "its %u bytes would grow past 4 GiB; split it", length);
	return 0;
}

/* Step 2: build the SGLs. */

/* Makes the SGE for signature fields that lie apart from their data. */
static int
prepare_fields(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
	       enum mlx5sig_side side, const struct rte_pmd_mlx5sig_side *values)
{
	const struct mlx5sig_op_state *state = &qp->state;
	struct mlx5sig_sge *fields = &qp->state.cursors[side].fields;
	const uint32_t count = tmpl->has_blocks ? state->data_left / state->unit_size : 1;

	if (tmpl->bench) {
		*fields = (struct mlx5sig_sge){ (uintptr_t)qp->bench_fields.memory, 0,
						qp->bench_fields.object.number };
		return 0;
	}
	*fields = (struct mlx5sig_sge){ (uintptr_t)values->fields,
					count * tmpl->formats[side].field_size };
	if (values->fields == NULL || values->fields_len < fields->length)
		return MLX5SIG_OP_FAIL(
			&qp->queue, EINVAL, "%s.fields has %u bytes, and the op needs %u",
			side == MLX5SIG_SOURCE ? "src" : "dst",
			values->fields == NULL ? 0 : values->fields_len, fields->length);
	return mlx5sig_sgl_find_lkeys(&qp->queue, fields, 1, side == MLX5SIG_DESTINATION);
}

static __rte_cold int
refuse_in_place(struct mlx5sig_crypto_qp *qp)
{
	return MLX5SIG_OP_FAIL(
		&qp->queue, EINVAL,
		"in place, blocks must be equally far apart, not %u and %u bytes; give a separate m_dst",
		qp->state.cursors[MLX5SIG_SOURCE].stride,
		qp->state.cursors[MLX5SIG_DESTINATION].stride);
}

/* Separate fields are appended to copies of the SGLs, so that the real counts do not change. */
static inline int
check_overlap(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
	      uint32_t length)
{
	const struct mlx5sig_sgl_cursor *source = &qp->state.cursors[MLX5SIG_SOURCE];
	const struct mlx5sig_sgl_cursor *destination = &qp->state.cursors[MLX5SIG_DESTINATION];
	const bool writes_fields = tmpl->formats[MLX5SIG_DESTINATION].separate && !tmpl->bench;
	struct mlx5sig_sgl read = qp->queue.source, written = qp->queue.destination;

	/* In place. A message's CRC may follow on one side. */
	if (read.sges[0].address == written.sges[0].address) {
		if (source->stride != destination->stride)
			return refuse_in_place(qp);
		if (mlx5sig_sgl_start_alike(&read, &written, length - source->tail))
			read = (struct mlx5sig_sgl){ read.sges + read.count, 0 };
	}
	if (writes_fields)
		written.sges[written.count++] = destination->fields;
	/* The same fields on both sides are re-tagged in place. */
	if (tmpl->formats[MLX5SIG_SOURCE].separate &&
	    !(writes_fields && source->fields.address == destination->fields.address &&
	      source->fields.length == destination->fields.length))
		read.sges[read.count++] = source->fields;
	return mlx5sig_sgl_check_overlap(&qp->queue, &read, &written);
}

/* Builds queue->source and queue->destination, with their lkeys. */
static inline int
prepare_buffers(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
		const struct mlx5sig_wqe_template *tmpl, uint32_t dst_offset, uint32_t output)
{
	const struct rte_mbuf *m_dst = sym->m_dst;
	struct mlx5sig_queue *queue = &qp->queue;
	int ret;

	queue->source.count = queue->destination.count = 0;
	ret = mlx5sig_sgl_add_chain(queue, &queue->source, sym->m_src, sym->cipher.data.offset,
				    sym->cipher.data.length);
	if (ret != 0)
		return ret;
	if (tmpl->check_only)
		return mlx5sig_sgl_find_lkeys(queue, queue->source.sges, queue->source.count,
					      false);
	if (m_dst == NULL) {
		if (qp->state.cursors[MLX5SIG_SOURCE].stride !=
		    qp->state.cursors[MLX5SIG_DESTINATION].stride)
			return refuse_in_place(qp);
		m_dst = sym->m_src;
		dst_offset = sym->cipher.data.offset;
	}
	ret = mlx5sig_sgl_add_chain(queue, &queue->destination, m_dst, dst_offset, output);
	if (ret != 0)
		return ret;
	ret = check_overlap(qp, tmpl, sym->cipher.data.length);
	if (ret != 0)
		return ret;
	return mlx5sig_sgl_find_op_lkeys(queue);
}

/* Steps 1 and 2, for the whole op before any of it is posted. Sets qp->state. */
static int
prepare_op(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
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
	int ret;

	if (results != NULL) {
		ret = check_values(queue, op, tmpl);
		if (ret != 0)
			return ret;
	}
	ret = prepare_lengths(qp, tmpl, op->sym->cipher.data.length, &output);
	if (ret != 0)
		return ret;
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		const struct rte_pmd_mlx5sig_side *given =
			side == MLX5SIG_SOURCE ? &values->src : &values->dst;
		struct mlx5sig_sgl_cursor *cursor = &state->cursors[side];

		cursor->sge = side == MLX5SIG_SOURCE ? queue->source.sges : queue->destination.sges;
		cursor->offset = 0;
		state->first.ref_tags[side] = given->ref_tag;
		state->first.app_tags[side] = given->app_tag;
		if (tmpl->formats[side].separate) {
			ret = prepare_fields(qp, tmpl, side, given);
			if (ret != 0)
				return ret;
		}
	}
	ret = prepare_buffers(qp, op->sym, tmpl, dst_offset, output);
	if (ret != 0)
		return ret;
	state->first.tweak[0] = 0;
	if (tmpl->bsfs & MLX5SIG_BSF_CIPHER)
		mlx5sig_read_tweak(op, binding, state->first.tweak);
	if (unlikely(RTE_MAX(queue->source.count, queue->destination.count) >=
		     qp->crypto->args.max_segments) &&
	    !units_fit(qp, tmpl))
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"a block or data unit of %u bytes spans more segments than max_segs_num=%u allows; use larger ones",
			state->unit_size, qp->crypto->args.max_segments);

	if (tmpl->has_message)
		state->message_psv =
			qp->slots[qp->messages++ & queue->slot_mask].message_psv.number;
	if (results != NULL) {
		results->produced = tmpl->check_only ? 0 : output;
		results->error = (struct rte_pmd_mlx5sig_error){ 0 };
	}
	return 0;
}

/* For recovery, which must know all that an op in flight reads and writes. */
int
mlx5sig_crypto_list_buffers(struct mlx5sig_queue *queue, void *generic)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	struct mlx5sig_sgl *const sgls[MLX5SIG_SIDES] = { &queue->source, &queue->destination };
	struct rte_crypto_op *op = generic;
	const struct mlx5sig_binding *binding = mlx5sig_binding_of(queue, op);
	int ret;

	if (binding->algorithm == MLX5SIG_GCM)
		return mlx5sig_prepare_gcm(qp, op->sym, binding);
	ret = prepare_op(qp, op, binding);
	if (ret != 0)
		return ret;
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++)
		if (binding->tmpl.formats[side].separate)
			sgls[side]->sges[sgls[side]->count++] = qp->state.cursors[side].fields;
	return 0;
}

/* Step 3: cut the op into chunks. */

/* The bytes that a chunk takes up in one side's mbuf chain, with any fields in line. */
static inline uint32_t
chain_bytes(const struct mlx5sig_sgl_cursor *cursor, struct chunk chunk)
{
	return (chunk.units != 0 ? chunk.units * cursor->stride : chunk.data) +
	       (chunk.is_last ? cursor->tail : 0);
}

static inline struct chunk
chunk_of(const struct mlx5sig_op_state *state, uint32_t units)
{
	return (struct chunk){ units * state->unit_size, units,
			       units * state->unit_size == state->data_left };
}

/* Shortens a chunk until this side's SGEs fit in one WQE. Its data is 0 if no unit fits. */
static struct chunk
shrink_to_fit(const struct mlx5sig_crypto *crypto, const struct mlx5sig_op_state *state,
	      const struct mlx5sig_wqe_template *tmpl, enum mlx5sig_side side, struct chunk chunk)
{
	const struct mlx5sig_sgl_cursor *cursor = &state->cursors[side];
	const bool separate = tmpl->formats[side].separate;
	const uint32_t most = RTE_MIN(crypto->args.max_segments, crypto->mkey_capacity - separate);
	uint64_t reach = cursor->sge->length - cursor->offset;

	/* A strided block needs contiguous data. A block that straddles segments goes alone. */
	if (separate && tmpl->has_blocks) {
		if (reach >= state->unit_size)
			return chunk_of(state, reach / state->unit_size);
		chunk = chunk_of(state, 1);
	}
	for (uint32_t i = 1; i < most && reach < chain_bytes(cursor, chunk); i++)
		reach += cursor->sge[i].length;
	if (reach >= chain_bytes(cursor, chunk))
		return chunk;
	return chunk_of(state,
			chunk.units == 0 ? 0 : RTE_MIN(reach / cursor->stride, chunk.units - 1));
}

static __rte_always_inline struct chunk
next_chunk(const struct mlx5sig_crypto *crypto, const struct mlx5sig_op_state *state,
	   const struct mlx5sig_wqe_template *tmpl)
{
	struct chunk chunk = { state->data_left, 0, true };

	if (state->data_left >= state->unit_size)
		chunk = chunk_of(state,
				 RTE_MIN(state->data_left, state->group_data) / state->unit_size);
	/* A card is not known to carry into the tweak's upper half, so a chunk ends there. */
	if (unlikely(state->first.tweak[0] + chunk.units < state->first.tweak[0]))
		chunk = chunk_of(state, -state->first.tweak[0]);
	for (enum mlx5sig_side side = 0; side < (tmpl->check_only ? 1 : MLX5SIG_SIDES); side++) {
		const struct mlx5sig_sgl_cursor *cursor = &state->cursors[side];

		if (unlikely(chain_bytes(cursor, chunk) > cursor->sge->length - cursor->offset))
			chunk = shrink_to_fit(crypto, state, tmpl, side, chunk);
	}
	return chunk;
}

/* Builds a chunk's SGL for one side, and moves that side's cursor past it. */
static __rte_always_inline void
take_chunk_sgl(struct mlx5sig_op_state *state, const struct mlx5sig_wqe_template *tmpl,
	       enum mlx5sig_side side, struct chunk chunk, struct chunk_sgl *chunk_sgl)
{
	const struct mlx5sig_format *format = &tmpl->formats[side];
	struct mlx5sig_sgl_cursor *cursor = &state->cursors[side];
	uint32_t count = 0;

	chunk_sgl->layout = (struct mlx5sig_layout){ chunk_sgl->sges, chunk_sgl->strides };
	for (uint32_t left = chain_bytes(cursor, chunk); left > 0;) {
		const struct mlx5sig_sge *sge = cursor->sge;
		const uint32_t part = RTE_MIN(left, sge->length - cursor->offset);

		chunk_sgl->sges[count++] =
			(struct mlx5sig_sge){ sge->address + cursor->offset, part, sge->lkey };
		left -= part;
		cursor->offset += part;
		if (cursor->offset == sge->length) {
			cursor->sge++;
			cursor->offset = 0;
		}
	}
	if (format->separate && (tmpl->has_blocks || chunk.is_last)) {
		chunk_sgl->sges[count++] =
			(struct mlx5sig_sge){ cursor->fields.address, format->field_size,
					      cursor->fields.lkey };
		if (tmpl->has_blocks && chunk.units > 1) {
			chunk_sgl->layout.cycles = chunk.units;
			chunk_sgl->sges[0].length = chunk_sgl->strides[0] = state->unit_size;
			chunk_sgl->strides[1] = format->field_size;
		}
		if (!tmpl->bench)
			cursor->fields.address += (uint64_t)chunk.units * format->field_size;
	}
	chunk_sgl->layout.count = count;
}

/* A dry run of step 3: whether the SGEs of each unit fit in a WQE. */
static bool
units_fit(const struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl)
{
	struct mlx5sig_op_state state = qp->state;
	struct chunk_sgl chunk_sgl;

	while (state.data_left > 0) {
		const struct chunk chunk = next_chunk(qp->crypto, &state, tmpl);

		if (chunk.data == 0)
			return false;
		take_chunk_sgl(&state, tmpl, MLX5SIG_SOURCE, chunk, &chunk_sgl);
		if (!tmpl->check_only)
			take_chunk_sgl(&state, tmpl, MLX5SIG_DESTINATION, chunk, &chunk_sgl);
		state.data_left -= chunk.data;
		state.first.tweak[0] += (uint64_t)chunk.units * tmpl->tweak_step;
	}
	return true;
}

/* Step 4: emit the WQEs. */

/* Completes the BSFs for a chunk of a message with one CRC. The first chunk seeds the PSV. */
static void
start_message(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
	      struct chunk chunk, uint8_t *bsf)
{
	const struct mlx5sig_op_state *state = &qp->state;
	const struct mlx5sig_format *format = &tmpl->formats[MLX5SIG_SOURCE];

	if (format->field_size == 0)
		format = &tmpl->formats[MLX5SIG_DESTINATION];
	mlx5sig_bsf_set_message(bsf, format->domain, state->message_psv, chunk.data,
				state->data_done == 0, chunk.is_last);
	if (tmpl->bsfs == MLX5SIG_BSF_BOTH)
		PRM_SET(prm_crypto_bsf, mlx5sig_sq_after(&qp->queue.hw.sq, bsf, PRM_BSF_SIZE),
			raw_size, chunk.data);
	if (state->data_done == 0)
		mlx5sig_wqe_set_psv(&qp->queue.hw.sq, MLX5SIG_FENCED, state->message_psv,
				    format->signature.seed_ones ? (uint64_t)UINT32_MAX << 32 : 0);
}

/* Posts the UMR and the SET_PSVs, advances the op's tags and tweak, and returns the rkey. */
static inline uint32_t
post_mkey(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl, struct chunk chunk,
	  const struct mlx5sig_layout *layout)
{
	struct mlx5sig_crypto_slot *slot = &qp->slots[mlx5sig_queue_next_slot(&qp->queue)];
	struct mlx5sig_first_block *first = &qp->state.first;
	const uint64_t step = (uint64_t)chunk.units * tmpl->tweak_step;
	struct mlx5sig_sq *sq = &qp->queue.hw.sq;
	uint8_t *signature_bsf =
		mlx5sig_post_umr(sq, qp->queue.hw.umr_flags, tmpl, tmpl->bsfs, slot, layout, first);

	slot->data_before = qp->state.data_done;
	if (tmpl->has_blocks)
		mlx5sig_post_psvs(sq, tmpl, tmpl->mkey_side, tmpl->signed_sides, slot, first,
				  signature_bsf);
	else if (tmpl->has_message)
		start_message(qp, tmpl, chunk, signature_bsf);
	first->tweak[1] += __builtin_add_overflow(first->tweak[0], step, &first->tweak[0]);
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++)
		first->ref_tags[side] += tmpl->formats[side].signature.ref_counts ? chunk.units : 0;
	return slot->mkeys[tmpl->bsfs - 1].object.number;
}

/* The mkey maps one side, the memory domain. The RDMA's own SGL is the other, the wire domain. */
static __rte_always_inline void
post_group(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl)
{
	const struct chunk chunk = next_chunk(qp->crypto, &qp->state, tmpl);
	const enum mlx5sig_side wire_side = !tmpl->mkey_side;
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_wqe_flags flags = MLX5SIG_FENCED;
	struct chunk_sgl memory, wire;
	uint32_t rkey;

	take_chunk_sgl(&qp->state, tmpl, tmpl->mkey_side, chunk, &memory);
	if (tmpl->check_only) {
		wire.sges[0] = (struct mlx5sig_sge){ 0, chunk.data, queue->device->sink.number };
		wire.layout.count = 1;
	} else {
		take_chunk_sgl(&qp->state, tmpl, wire_side, chunk, &wire);
		if (unlikely(wire.layout.cycles != 0 || (wire_side == MLX5SIG_DESTINATION &&
							 wire.layout.count > PRM_MAX_READ_SGES))) {
			wire.sges[0] =
				mlx5sig_mkey_pool_map(queue, &qp->pool, wire_side, &wire.layout);
			wire.layout.count = 1;
		}
	}
	if (likely(tmpl->bsfs != 0))
		rkey = post_mkey(qp, tmpl, chunk, &memory.layout);
	else
		rkey = mlx5sig_mkey_pool_map(queue, &qp->pool, tmpl->mkey_side, &memory.layout)
			       .lkey;
	/* The parts of a message add to one running CRC, so each waits for the one before. */
	if (tmpl->has_message && qp->state.data_done != 0)
		flags.fence = PRM_FENCE_STRONG;
	mlx5sig_wqe_rdma(&queue->hw.sq, flags,
			 wire_side == MLX5SIG_SOURCE ? PRM_OPCODE_RDMA_WRITE : PRM_OPCODE_RDMA_READ,
			 rkey, 0, wire.sges, wire.layout.count);
	mlx5sig_queue_end_group(queue);
	qp->state.data_done += chunk.data;
	qp->state.data_left -= chunk.data;
}

/* Steps 3 and 4, while the queue has room. */
static int
post_groups(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl)
{
	do {
		post_group(qp, tmpl);
		if (qp->state.data_left == 0)
			return 0;
	} while (mlx5sig_queue_has_room(&qp->queue));
	return -EINPROGRESS;
}
