/* SPDX-License-Identifier: BSD-3-Clause */

/* Cuts an op that one group of WQEs cannot carry into chunks, one for each group. */

#include "qp.h"

/* The bytes that a chunk takes up in one side's mbuf chain, with any fields in line. */
static inline uint32_t
chain_bytes(const struct mlx5sig_op_state *state, const struct mlx5sig_wqe_template *tmpl,
	    enum mlx5sig_side side, struct mlx5sig_chunk chunk)
{
	return (chunk.units != 0 ? chunk.units * state->cursors[side].stride : chunk.data) +
	       (chunk.is_last ? tmpl->tails[side] : 0);
}

static inline struct mlx5sig_chunk
chunk_of(const struct mlx5sig_op_state *state, uint32_t units)
{
	return (struct mlx5sig_chunk){ units * state->unit_size, units,
				       units * state->unit_size == state->data_left };
}

/* Shortens a chunk until this side's SGEs fit in one WQE. Its data is 0 if no unit fits. */
static struct mlx5sig_chunk
shrink_to_fit(const struct mlx5sig_crypto *crypto, const struct mlx5sig_op_state *state,
	      const struct mlx5sig_wqe_template *tmpl, enum mlx5sig_side side,
	      struct mlx5sig_chunk chunk)
{
	const struct mlx5sig_sgl_cursor *cursor = &state->cursors[side];
	const bool separate = tmpl->formats[side].separate;
	const bool in_passes = (state->shape & MLX5SIG_IN_PASSES) != 0;
	const uint32_t most =
		RTE_MIN(crypto->args.max_segments,
			crypto->mkey_capacity - (in_passes ? MLX5SIG_PASS_ENTRIES : separate));
	uint64_t reach = cursor->sge->length - cursor->offset;
	uint32_t bytes;

	/* A strided block needs contiguous data. A block that straddles segments goes alone. */
	if ((separate || in_passes) && tmpl->has_blocks) {
		if (reach >= cursor->stride)
			return chunk_of(state, reach / cursor->stride);
		chunk = chunk_of(state, 1);
	}
	bytes = chain_bytes(state, tmpl, side, chunk);
	for (uint32_t i = 1; i < most && reach < bytes; i++)
		reach += cursor->sge[i].length;
	if (reach >= bytes)
		return chunk;
	return chunk_of(state,
			chunk.units == 0 ? 0 : RTE_MIN(reach / cursor->stride, chunk.units - 1));
}

static inline void
take_bytes(struct mlx5sig_sgl_cursor *cursor, uint32_t bytes, struct mlx5sig_sgl *sgl)
{
	while (bytes > 0) {
		const struct mlx5sig_sge *sge = cursor->sge;
		const uint32_t part = RTE_MIN(bytes, sge->length - cursor->offset);

		sgl->sges[sgl->count++] =
			(struct mlx5sig_sge){ sge->address + cursor->offset, part, sge->lkey };
		bytes -= part;
		cursor->offset += part;
		if (cursor->offset == sge->length) {
			cursor->sge++;
			cursor->offset = 0;
		}
	}
}

struct mlx5sig_chunk
mlx5sig_chunk_take(const struct mlx5sig_crypto *crypto, struct mlx5sig_op_state *state,
		   const struct mlx5sig_wqe_template *tmpl, struct mlx5sig_sgl sgls[MLX5SIG_SIDES])
{
	const unsigned int sides = tmpl->check_only ? 1 : MLX5SIG_SIDES;
	struct mlx5sig_chunk chunk = { state->data_left, 0, true };

	if (state->data_left >= state->unit_size)
		chunk = chunk_of(state,
				 RTE_MIN(state->data_left, state->group_data) / state->unit_size);
	/* A card is not known to carry into the tweak's upper half, so a chunk ends there. */
	if (unlikely(state->first.tweak[0] + chunk.units < state->first.tweak[0]))
		chunk = chunk_of(state, -state->first.tweak[0]);
	for (enum mlx5sig_side side = 0; side < sides; side++) {
		const struct mlx5sig_sgl_cursor *cursor = &state->cursors[side];

		if (chain_bytes(state, tmpl, side, chunk) > cursor->sge->length - cursor->offset)
			chunk = shrink_to_fit(crypto, state, tmpl, side, chunk);
	}
	for (enum mlx5sig_side side = 0; side < sides; side++)
		take_bytes(&state->cursors[side], chain_bytes(state, tmpl, side, chunk),
			   &sgls[side]);
	return chunk;
}

void
mlx5sig_chunk_advance(struct mlx5sig_op_state *state, const struct mlx5sig_wqe_template *tmpl,
		      struct mlx5sig_chunk chunk)
{
	const uint64_t step = (uint64_t)chunk.units * tmpl->tweak_step;
	struct mlx5sig_first_block *first = &state->first;

	first->tweak[1] += __builtin_add_overflow(first->tweak[0], step, &first->tweak[0]);
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		const struct mlx5sig_format *format = &tmpl->formats[side];

		if (format->signature.ref_counts)
			first->ref_tags[side] += chunk.units;
		if (tmpl->has_blocks)
			state->cursors[side].fields.address +=
				(uint64_t)chunk.units * format->metadata_size;
	}
	state->data_done += chunk.data;
	state->data_left -= chunk.data;
}

bool
mlx5sig_chunks_fit(const struct mlx5sig_crypto *crypto, struct mlx5sig_op_state state,
		   const struct mlx5sig_wqe_template *tmpl)
{
	while (state.data_left > 0) {
		struct mlx5sig_sge sges[MLX5SIG_SIDES][PRM_MAX_DS];
		struct mlx5sig_sgl sgls[MLX5SIG_SIDES] = { { sges[0] }, { sges[1] } };
		const struct mlx5sig_chunk chunk = mlx5sig_chunk_take(crypto, &state, tmpl, sgls);

		if (chunk.data == 0)
			return false;
		mlx5sig_chunk_advance(&state, tmpl, chunk);
	}
	return true;
}
