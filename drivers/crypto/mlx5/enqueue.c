/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Posts a planned op, one group at a time: a UMR that gives an mkey one side's memory and the BSFs,
 * a SET_PSV for each signed domain, and an RDMA between that mkey and the other side.
 */

#include "mkey.h"

/* A share of the op: whole grains, or the short last unit. */
struct share {
	uint32_t data;
	uint32_t grains;
	bool is_last;
};

/* One side of a group. */
struct slice {
	struct mlx5sig_layout layout;
	uint16_t strides[2];
	struct mlx5sig_piece pieces[PRM_MAX_DS];
};

static inline uint32_t
chain_bytes(const struct mlx5sig_stream *stream, struct share share)
{
	return (share.grains != 0 ? share.grains * stream->stride : share.data) +
	       (share.is_last ? stream->tail : 0);
}

static inline struct share
share_of(const struct mlx5sig_plan *plan, uint32_t grains)
{
	return (struct share){ grains * plan->grain, grains,
			       grains * plan->grain == plan->data_left };
}

/* Cuts a share down to what one WQE can name of this side. Its data is 0 if that is nothing. */
static struct share
shrink_to_fit(const struct mlx5sig_crypto *crypto, const struct mlx5sig_plan *plan,
	      const struct mlx5sig_recipe *recipe, enum mlx5sig_side side, struct share share)
{
	const struct mlx5sig_stream *stream = &plan->streams[side];
	const bool separate = recipe->formats[side].separate;
	const uint32_t most = RTE_MIN(crypto->args.max_segments, crypto->mkey_capacity - separate);
	uint64_t reach = stream->piece->length - stream->offset;

	/* A strided block needs contiguous data. A block that straddles segments goes alone. */
	if (separate && recipe->has_blocks) {
		if (reach >= plan->grain)
			return share_of(plan, reach / plan->grain);
		share = share_of(plan, 1);
	}
	for (uint32_t i = 1; i < most && reach < chain_bytes(stream, share); i++)
		reach += stream->piece[i].length;
	if (reach >= chain_bytes(stream, share))
		return share;
	return share_of(plan,
			share.grains == 0 ? 0 : RTE_MIN(reach / stream->stride, share.grains - 1));
}

static __rte_always_inline struct share
next_share(const struct mlx5sig_crypto *crypto, const struct mlx5sig_plan *plan,
	   const struct mlx5sig_recipe *recipe)
{
	struct share share = { plan->data_left, 0, true };

	if (plan->data_left >= plan->grain)
		share = share_of(plan, RTE_MIN(plan->data_left, plan->group_data) / plan->grain);
	/* No source says that a card carries into the tweak's upper half, so the driver does. */
	if (unlikely(plan->first.tweak[0] + share.grains < plan->first.tweak[0]))
		share = share_of(plan, -plan->first.tweak[0]);
	for (enum mlx5sig_side side = 0; side < (recipe->check_only ? 1 : MLX5SIG_SIDES); side++) {
		const struct mlx5sig_stream *stream = &plan->streams[side];

		if (unlikely(chain_bytes(stream, share) > stream->piece->length - stream->offset))
			share = shrink_to_fit(crypto, plan, recipe, side, share);
	}
	return share;
}

/* Takes one side of a share out of the plan. */
static __rte_always_inline void
take_slice(struct mlx5sig_plan *plan, const struct mlx5sig_recipe *recipe, enum mlx5sig_side side,
	   struct share share, struct slice *slice)
{
	const struct mlx5sig_format *format = &recipe->formats[side];
	struct mlx5sig_stream *stream = &plan->streams[side];
	uint32_t count = 0;

	slice->layout = (struct mlx5sig_layout){ slice->pieces, slice->strides };
	for (uint32_t left = chain_bytes(stream, share); left > 0;) {
		const struct mlx5sig_piece *piece = stream->piece;
		const uint32_t part = RTE_MIN(left, piece->length - stream->offset);

		slice->pieces[count++] = (struct mlx5sig_piece){ piece->address + stream->offset,
								 part, piece->lkey };
		left -= part;
		stream->offset += part;
		if (stream->offset == piece->length) {
			stream->piece++;
			stream->offset = 0;
		}
	}
	if (format->separate && (recipe->has_blocks || share.is_last)) {
		slice->pieces[count++] =
			(struct mlx5sig_piece){ stream->fields.address, format->field_size,
						stream->fields.lkey };
		if (recipe->has_blocks && share.grains > 1) {
			slice->layout.cycles = share.grains;
			slice->pieces[0].length = slice->strides[0] = plan->grain;
			slice->strides[1] = format->field_size;
		}
		if (!recipe->bench)
			stream->fields.address += (uint64_t)share.grains * format->field_size;
	}
	slice->layout.count = count;
}

bool
mlx5sig_plan_fits(const struct mlx5sig_crypto_qp *qp, const struct mlx5sig_recipe *recipe)
{
	struct mlx5sig_plan plan = qp->plan;
	struct slice slice;

	while (plan.data_left > 0) {
		const struct share share = next_share(qp->crypto, &plan, recipe);

		if (share.data == 0)
			return false;
		take_slice(&plan, recipe, MLX5SIG_SOURCE, share, &slice);
		if (!recipe->check_only)
			take_slice(&plan, recipe, MLX5SIG_DESTINATION, share, &slice);
		plan.data_left -= share.data;
		plan.first.tweak[0] += (uint64_t)share.grains * recipe->tweak_step;
	}
	return true;
}

static void
start_message(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_recipe *recipe, struct share share,
	      uint8_t *bsf)
{
	const struct mlx5sig_plan *plan = &qp->plan;
	const struct mlx5sig_format *format = &recipe->formats[MLX5SIG_SOURCE];

	if (format->field_size == 0)
		format = &recipe->formats[MLX5SIG_DESTINATION];
	mlx5sig_bsf_set_message(bsf, format->domain, plan->message_psv, share.data,
				plan->data_done == 0, share.is_last);
	if (recipe->bsfs == MLX5SIG_BSF_BOTH)
		PRM_SET(prm_crypto_bsf, mlx5sig_sq_after(&qp->queue.rings.sq, bsf, PRM_BSF_SIZE),
			raw_size, share.data);
	if (plan->data_done == 0)
		mlx5sig_wqe_set_psv(&qp->queue.rings.sq, MLX5SIG_FENCED, plan->message_psv,
				    format->signature.seed_ones ? (uint64_t)UINT32_MAX << 32 : 0);
}

/* Posts the UMR and the SET_PSVs, moves the plan's tags and tweak on, and gives the key. */
static inline uint32_t
post_mkey(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_recipe *recipe, struct share share,
	  const struct mlx5sig_layout *layout)
{
	struct mlx5sig_crypto_slot *slot = &qp->slots[mlx5sig_queue_next_slot(&qp->queue)];
	struct mlx5sig_first_block *first = &qp->plan.first;
	const uint64_t step = (uint64_t)share.grains * recipe->tweak_step;
	struct mlx5sig_sq *sq = &qp->queue.rings.sq;
	uint8_t *signature_bsf = mlx5sig_post_umr(sq, qp->queue.rings.umr_flags, recipe,
						  recipe->bsfs, slot, layout, first);

	slot->data_before = qp->plan.data_done;
	if (recipe->has_blocks)
		mlx5sig_post_psvs(sq, recipe, recipe->mkey_side, recipe->signed_sides, slot, first,
				  signature_bsf);
	else if (recipe->has_message)
		start_message(qp, recipe, share, signature_bsf);
	first->tweak[1] += __builtin_add_overflow(first->tweak[0], step, &first->tweak[0]);
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++)
		first->ref_tags[side] +=
			recipe->formats[side].signature.ref_counts ? share.grains : 0;
	return slot->mkeys[recipe->bsfs - 1].object.number;
}

static __rte_always_inline void
post_group(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_recipe *recipe)
{
	const struct share share = next_share(qp->crypto, &qp->plan, recipe);
	const enum mlx5sig_side wire_side = !recipe->mkey_side;
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_wqe_flags flags = MLX5SIG_FENCED;
	struct slice memory, wire;
	uint32_t rkey;

	take_slice(&qp->plan, recipe, recipe->mkey_side, share, &memory);
	if (recipe->check_only) {
		wire.pieces[0] =
			(struct mlx5sig_piece){ 0, share.data, queue->device->sink.number };
		wire.layout.count = 1;
	} else {
		take_slice(&qp->plan, recipe, wire_side, share, &wire);
		if (unlikely(wire.layout.cycles != 0 || (wire_side == MLX5SIG_DESTINATION &&
							 wire.layout.count > PRM_MAX_READ_SGES))) {
			wire.pieces[0] = mlx5sig_map(queue, &qp->maps, wire_side, &wire.layout);
			wire.layout.count = 1;
		}
	}
	if (likely(recipe->bsfs != 0))
		rkey = post_mkey(qp, recipe, share, &memory.layout);
	else
		rkey = mlx5sig_map(queue, &qp->maps, recipe->mkey_side, &memory.layout).lkey;
	/* The parts of a message add to one running CRC, so each waits for the one before. */
	if (recipe->has_message && qp->plan.data_done != 0)
		flags.fence = PRM_FENCE_STRONG;
	mlx5sig_wqe_rdma(&queue->rings.sq, flags,
			 wire_side == MLX5SIG_SOURCE ? PRM_OPCODE_RDMA_WRITE : PRM_OPCODE_RDMA_READ,
			 rkey, 0, wire.pieces, wire.layout.count);
	mlx5sig_queue_end_group(queue);
	qp->plan.data_done += share.data;
	qp->plan.data_left -= share.data;
}

enum mlx5sig_outcome
mlx5sig_post_blocks(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_recipe *recipe)
{
	do {
		post_group(qp, recipe);
		if (qp->plan.data_left == 0)
			return MLX5SIG_SUCCEEDED;
	} while (mlx5sig_queue_has_room(&qp->queue));
	return MLX5SIG_PENDING;
}
