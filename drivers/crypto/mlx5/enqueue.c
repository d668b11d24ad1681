/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Posts a planned op, one group at a time: a UMR that gives an mkey one side's memory and the BSFs,
 * a SET_PSV for each signed domain, and an RDMA between that mkey and the other side.
 */

#include "mkey.h"

/* A share of the op: whole grains, or the short last unit. */
struct chunk {
	uint32_t data;
	uint32_t units;
	bool is_last;
};

/* One side of a group. */
struct chunk_sgl {
	struct mlx5sig_layout layout;
	uint16_t strides[2];
	struct mlx5sig_sge sges[PRM_MAX_DS];
};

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

/* Cuts a share down to what one WQE can name of this side. Its data is 0 if that is nothing. */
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
	/* No source says that a card carries into the tweak's upper half, so the driver does. */
	if (unlikely(state->first.tweak[0] + chunk.units < state->first.tweak[0]))
		chunk = chunk_of(state, -state->first.tweak[0]);
	for (enum mlx5sig_side side = 0; side < (tmpl->check_only ? 1 : MLX5SIG_SIDES); side++) {
		const struct mlx5sig_sgl_cursor *cursor = &state->cursors[side];

		if (unlikely(chain_bytes(cursor, chunk) > cursor->sge->length - cursor->offset))
			chunk = shrink_to_fit(crypto, state, tmpl, side, chunk);
	}
	return chunk;
}

/* Takes one side of a share out of the plan. */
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

bool
mlx5sig_op_fits(const struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl)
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

/* Posts the UMR and the SET_PSVs, moves the plan's tags and tweak on, and gives the key. */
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

enum mlx5sig_status
mlx5sig_post_blocks(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl)
{
	do {
		post_group(qp, tmpl);
		if (qp->state.data_left == 0)
			return MLX5SIG_SUCCEEDED;
	} while (mlx5sig_queue_has_room(&qp->queue));
	return MLX5SIG_PENDING;
}
