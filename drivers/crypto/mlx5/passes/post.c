/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Posts an op in passes. Each pass over a chunk is one group of WQEs, which waits for the pass
 * before it. A group's input and output are lists of pieces: of the op's buffers, zeros, or trash.
 * In a chunk of several blocks the pieces describe the first block, and each has a stride.
 */

#include "passes/passes.h"

#include <stdlib.h>

#include "queue/umem.h"

#define SOURCE MLX5SIG_SOURCE
#define DESTINATION MLX5SIG_DESTINATION
#define STEALING_STEPS 3

struct pieces {
	struct mlx5sig_sge sges[PRM_MAX_DS];
	uint16_t strides[PRM_MAX_DS];
	uint32_t count;
	uint32_t length;
};

/* Arrays are by side: a group's input is its SOURCE, even if it lies in the op's destination. */
struct group {
	struct mlx5sig_crypto_qp *qp;
	const struct mlx5sig_binding *binding;
	uint32_t cycles; /* how often the pieces repeat */
	uint32_t unit; /* the cipher's, or 0 */
	enum mlx5sig_side mapped; /* by the mkey with the BSFs */
	const struct mlx5sig_domain *signatures[MLX5SIG_SIDES]; /* or NULL */
	struct pieces pieces[MLX5SIG_SIDES];
};

static void
add_piece(struct pieces *pieces, struct mlx5sig_sge sge, uint16_t stride)
{
	const uint32_t last = pieces->count - 1;

	if (sge.length == 0)
		return;
	pieces->length += sge.length;
	if (pieces->count != 0 && pieces->strides[last] == stride &&
	    pieces->sges[last].lkey == sge.lkey &&
	    pieces->sges[last].address + pieces->sges[last].length == sge.address) {
		pieces->sges[last].length += sge.length;
		return;
	}
	pieces->strides[pieces->count] = stride;
	pieces->sges[pieces->count++] = sge;
}

/* Bytes of the driver's own memory. */
static void
add_own(const struct group *group, struct pieces *pieces, const uint8_t *bytes, uint32_t length,
	uint16_t stride)
{
	add_piece(pieces,
		  (struct mlx5sig_sge){ (uintptr_t)bytes, length,
					group->qp->passes->umem.object.number },
		  stride);
}

/* Bytes of the chunk's part of a side's chain. */
static void
add_slice(const struct group *group, struct pieces *pieces, enum mlx5sig_side side, uint32_t offset,
	  uint32_t length)
{
	const uint16_t stride = group->cycles > 1 ? group->qp->state.cursors[side].stride : 0;

	for (const struct mlx5sig_sge *sge = group->qp->passes->sgls[side].sges; length > 0;
	     sge++) {
		const uint32_t skipped = RTE_MIN(offset, sge->length);
		const uint32_t part = RTE_MIN(length, sge->length - skipped);

		add_piece(pieces, (struct mlx5sig_sge){ sge->address + skipped, part, sge->lkey },
			  stride);
		offset -= skipped;
		length -= part;
	}
}

/* Bytes of a block's metadata, wherever the side keeps it. */
static void
add_metadata(const struct group *group, struct pieces *pieces, enum mlx5sig_side side,
	     uint32_t offset, uint32_t length)
{
	const struct mlx5sig_format *format = &group->binding->tmpl.formats[side];
	const struct mlx5sig_op_state *state = &group->qp->state;
	const struct mlx5sig_sge *fields = &state->cursors[side].fields;

	if (format->separate)
		add_piece(pieces,
			  (struct mlx5sig_sge){ fields->address + offset, length, fields->lkey },
			  format->metadata_size);
	else
		add_slice(group, pieces, side, state->unit_size + offset, length);
}

/* Output that nobody wants. Each byte of a block has its own place, so neighbours join. */
static void
discard(struct group *group, uint32_t length)
{
	struct pieces *output = &group->pieces[DESTINATION];

	add_own(group, output, mlx5sig_pass_memory(group->qp)->trash + output->length, length, 0);
}

/* The same for the start of an RDMA read's own SGL, which can name the sink. */
static void
discard_by_read(struct group *group, uint32_t length)
{
	group->mapped = SOURCE;
	add_piece(&group->pieces[DESTINATION],
		  (struct mlx5sig_sge){ 0, length, group->qp->queue.device->sink.number }, length);
}

/*
 * The input is a block as the guard covers it. The adapter checks a source's T10-DIF field itself.
 * For a wide field it only makes the guard, which goes to the slot's array for wide.c to compare.
 */
static void
lay_out_blocks(struct group *group, unsigned int pass)
{
	const struct mlx5sig_format *formats = group->binding->tmpl.formats;
	const bool checks = pass & MLX5SIG_PASS_CHECKS, signs = pass & MLX5SIG_PASS_SIGNS;
	const enum mlx5sig_side guarded = signs ? DESTINATION : SOURCE;
	const struct mlx5sig_format *format = &formats[guarded];
	const uint32_t padding = checks || signs ? format->padding : 0;
	const uint32_t before = checks || signs ? format->field_offset : 0;
	const uint32_t data = group->qp->state.unit_size;
	struct pieces *input = &group->pieces[SOURCE], *output = &group->pieces[DESTINATION];
	struct mlx5sig_pass_memory *memory = mlx5sig_pass_memory(group->qp);

	add_own(group, input, memory->zeros, padding, 0);
	add_slice(group, input, pass == MLX5SIG_PASS_SIGNS ? DESTINATION : SOURCE, 0, data);
	add_metadata(group, input, guarded, 0, before);
	if (checks && formats[SOURCE].wide_guard_size == 0) {
		add_metadata(group, input, SOURCE, before, formats[SOURCE].field_size);
		group->signatures[SOURCE] = &formats[SOURCE].signature;
		group->mapped = signs ? DESTINATION : SOURCE;
		if (pass == MLX5SIG_PASS_CHECKS) {
			discard_by_read(group, padding + data + before);
			return;
		}
	}
	discard(group, padding);
	if (pass & MLX5SIG_PASS_MOVES)
		add_slice(group, output, DESTINATION, 0, data);
	else
		discard(group, data);
	discard(group, before);
	if (signs)
		add_metadata(group, output, DESTINATION, before,
			     format->wide_guard_size != 0 ? format->wide_guard_size :
							    format->field_size);
	else if (checks)
		add_own(group, output,
			memory->guards[mlx5sig_queue_next_slot(&group->qp->queue)][0],
			format->wide_guard_size, sizeof(memory->guards[0][0]));
	if (signs || (checks && format->wide_guard_size != 0))
		group->signatures[DESTINATION] = &format->signature;
	if (pass & MLX5SIG_PASS_CIPHERS)
		group->unit = data;
}

/* The adapter's data unit for a transfer of one unit, which may be a short one. */
static uint32_t
unit_for(uint32_t length)
{
	return prm_selector_bytes(mlx5sig_selector_for_one_unit(length));
}

/*
 * Ciphertext stealing (IEEE 1619) for a unit of a head, a last whole AES block and a tail. It takes
 * two AES blocks' worth of cipher, the second on bytes of the first's output, which is "stolen":
 *
 *   step 0  the head, and the last block -> stolen
 *   step 1  the tail and the rest of stolen -> the last block
 *   step 2  the start of stolen -> the tail, without the cipher
 *
 * A block's tweak depends on its place in the unit, and the adapter starts only at a unit's start.
 * So filler comes before a block to move it: encryption needs that in step 1, and decryption in 0.
 */
static void
lay_out_stealing(struct group *group, uint32_t length, unsigned int step)
{
	struct mlx5sig_passes *passes = group->qp->passes;
	struct mlx5sig_pass_memory *memory = mlx5sig_pass_memory(group->qp);
	const uint8_t *stolen = memory->stolen[passes->stolen_count % RTE_DIM(memory->stolen)];
	const uint32_t tail = length % PRM_AES_BLOCK, head = length - tail - PRM_AES_BLOCK;
	const uint32_t filler = group->binding->encrypts == (step == 1) ? PRM_AES_BLOCK : 0;
	struct pieces *input = &group->pieces[SOURCE], *output = &group->pieces[DESTINATION];

	if (step == 2) {
		add_own(group, input, stolen, tail, 0);
		add_slice(group, output, DESTINATION, head + PRM_AES_BLOCK, tail);
		passes->stolen_count++;
		return;
	}
	add_slice(group, input, SOURCE, 0, head);
	add_own(group, input, memory->zeros, filler, 0);
	if (step == 0) {
		add_slice(group, input, SOURCE, head, PRM_AES_BLOCK);
		add_slice(group, output, DESTINATION, 0, head);
		add_own(group, output, memory->trash, filler, 0);
		add_own(group, output, stolen, PRM_AES_BLOCK, 0);
	} else {
		add_slice(group, input, SOURCE, head + PRM_AES_BLOCK, tail);
		add_own(group, input, stolen + tail, PRM_AES_BLOCK - tail, 0);
		discard_by_read(group, head + filler);
		add_slice(group, output, DESTINATION, head, PRM_AES_BLOCK);
	}
	group->unit = unit_for(input->length);
}

static struct mlx5sig_layout
layout_of(struct pieces *pieces, uint32_t cycles)
{
	if (pieces->count == 1 && pieces->strides[0] == pieces->length) {
		pieces->sges[0].length *= cycles;
		cycles = 1;
	}
	return (struct mlx5sig_layout){ pieces->sges, pieces->strides, pieces->count,
					cycles > 1 ? cycles : 0 };
}

static void
start_signatures(const struct group *group, const struct mlx5sig_crypto_slot *slot, uint8_t *bsf)
{
	const struct mlx5sig_first_block *first = &group->qp->state.first;
	struct mlx5sig_signature signature = { .check_mask = group->binding->tmpl.check_mask,
					       .copy_mask = group->binding->tmpl.copy_mask };
	enum prm_domain domains[MLX5SIG_SIDES];

	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		domains[side] = side == group->mapped ? PRM_DOMAIN_MEMORY : PRM_DOMAIN_WIRE;
		if (group->signatures[side] != NULL)
			signature.domains[domains[side]] = *group->signatures[side];
	}
	mlx5sig_bsf_build_signature(bsf, &signature, group->unit != 0);
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++)
		if (group->signatures[side] != NULL)
			mlx5sig_wqe_set_psv(&group->qp->queue.hw.sq, MLX5SIG_FENCED,
					    slot->psvs[side].number,
					    mlx5sig_bsf_start_blocks(
						    bsf, domains[side], group->signatures[side],
						    slot->psvs[side].number, first->app_tags[side],
						    first->ref_tags[side]));
}

static void
start_cipher(const struct group *group, bool is_pair, uint8_t *bsf)
{
	const struct mlx5sig_binding *binding = group->binding;
	const enum mlx5sig_side ciphertext = binding->encrypts ? DESTINATION : SOURCE;
	const uint64_t *tweak = group->qp->state.first.tweak;

	mlx5sig_bsf_build_cipher(bsf,
				 mlx5sig_cipher_order(ciphertext == group->mapped,
						      group->signatures[!ciphertext] == NULL),
				 group->unit, binding->key->dek.number,
				 binding->crypto->args.keytag, is_pair);
	mlx5sig_bsf_set_tweak(bsf, tweak[0], tweak[1], binding->tmpl.big_endian_tweak);
}

/* Posts the UMR and the SET_PSVs, and returns the mkey's key. */
static uint32_t
post_mkey(struct group *group)
{
	struct mlx5sig_queue *queue = &group->qp->queue;
	struct mlx5sig_crypto_slot *slot = &group->qp->slots[mlx5sig_queue_next_slot(queue)];
	const bool signs =
		group->signatures[SOURCE] != NULL || group->signatures[DESTINATION] != NULL;
	const bool ciphers = group->unit != 0;
	const struct mlx5sig_transform_mkey *mkey =
		&slot->mkeys[(signs ? MLX5SIG_BSF_SIGNATURE : 0) |
			     (ciphers ? MLX5SIG_BSF_CIPHER : 0)];
	const struct mlx5sig_umr umr = {
		.mkey = mkey->object.number,
		.mask = PRM_UMR_LENGTH | PRM_UMR_FREE | (signs ? PRM_UMR_SIGERR_COUNT : 0),
		.context = { .expected_sigerr_count = signs && mkey->error_count },
		.layout = layout_of(&group->pieces[group->mapped], group->cycles),
	};
	uint8_t *bsfs[2] = { NULL };

	slot->data_before = group->qp->state.data_done;
	mlx5sig_wqe_umr(&queue->hw.sq, queue->hw.umr_flags, &umr, signs + ciphers, bsfs);
	if (ciphers)
		start_cipher(group, signs, bsfs[signs]);
	if (signs)
		start_signatures(group, slot, bsfs[0]);
	return umr.mkey;
}

static void
post_local(struct group *group)
{
	struct mlx5sig_crypto_qp *qp = group->qp;
	const bool reads = group->mapped == SOURCE;
	struct mlx5sig_layout wire = layout_of(&group->pieces[!group->mapped], group->cycles);
	struct mlx5sig_wqe_flags flags = MLX5SIG_FENCED;
	struct mlx5sig_sge whole;
	uint32_t rkey;

	if (wire.cycles != 0 || (reads && wire.count > PRM_MAX_READ_SGES)) {
		whole = mlx5sig_mkey_pool_map(&qp->queue, &qp->pool, !group->mapped, &wire);
		wire = (struct mlx5sig_layout){ &whole, NULL, 1 };
	}
	if (qp->passes->step != 0)
		flags.fence = PRM_FENCE_STRONG;
	rkey = post_mkey(group);
	mlx5sig_wqe_rdma(&qp->queue.hw.sq, flags,
			 reads ? PRM_OPCODE_RDMA_READ : PRM_OPCODE_RDMA_WRITE, rkey, 0, wire.sges,
			 wire.count);
}

static void
post_remote(struct group *group)
{
	const bool sends = (group->qp->state.shape & MLX5SIG_MAPS_SOURCE) != 0;

	group->mapped = sends ? SOURCE : DESTINATION;
	mlx5sig_post_remote_transfer(&group->qp->queue.hw.sq, MLX5SIG_FENCED, sends,
				     group->qp->passes->sgls[!group->mapped].sges,
				     post_mkey(group));
}

/* Where the chunk has a side's fields. */
static struct mlx5sig_hull
find_fields(const struct group *group, enum mlx5sig_side side, struct pieces *field)
{
	const struct mlx5sig_format *format = &group->binding->tmpl.formats[side];
	struct mlx5sig_hull hull;

	field->count = field->length = 0;
	add_metadata(group, field, side, format->field_offset, format->field_size);
	if (field->count == 0)
		return (struct mlx5sig_hull){ 0 };
	hull = mlx5sig_hull_of(field->sges, field->count);
	hull.end += (uint64_t)(group->cycles - 1) * field->strides[0];
	return hull;
}

/* Notes the group's wide fields, if it has any. False if it would spoil some yet to be checked. */
static bool
note_wide_fields(const struct group *group, unsigned int pass)
{
	struct mlx5sig_crypto_qp *qp = group->qp;
	const uint32_t slot = mlx5sig_queue_next_slot(&qp->queue);
	const enum mlx5sig_side side = pass & MLX5SIG_PASS_SIGNS ? DESTINATION : SOURCE;
	struct mlx5sig_wide_fields *wide = &qp->passes->wide[slot];
	struct pieces field;

	if (!(pass & (MLX5SIG_PASS_CHECKS | MLX5SIG_PASS_SIGNS)))
		return true;
	wide->hull = find_fields(group, side, &field);
	if (side == DESTINATION && qp->passes->step != 0 &&
	    mlx5sig_wide_fields_claim(qp, wide->hull, true))
		return false;
	if (group->binding->tmpl.formats[side].wide_guard_size == 0)
		return true;
	wide->side = side;
	wide->first_block = qp->state.data_done / qp->state.unit_size;
	wide->blocks = group->cycles;
	wide->stride = field.strides[0];
	wide->part_count = field.count;
	memcpy(wide->parts, field.sges, field.count * sizeof(field.sges[0]));
	qp->wide_slots |= RTE_BIT64(slot);
	return true;
}

static bool
steals(const struct mlx5sig_wqe_template *tmpl, struct mlx5sig_chunk chunk)
{
	return !tmpl->has_blocks && chunk.units <= 1 && unit_for(chunk.data) == 0;
}

/* Posts the chunk's next group. False if it has to wait. */
static bool
post_step(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding)
{
	const struct mlx5sig_wqe_template *tmpl = &binding->tmpl;
	const struct mlx5sig_chunk chunk = qp->passes->chunk;
	const unsigned int step = qp->passes->step, pass = qp->passes->plan[step];
	struct group group;

	/* One by one, as the pieces are long and need no clearing. */
	group.qp = qp;
	group.binding = binding;
	group.cycles = tmpl->has_blocks ? chunk.units : 1;
	group.unit = 0;
	group.mapped = DESTINATION;
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		group.signatures[side] = NULL;
		group.pieces[side].count = group.pieces[side].length = 0;
	}
	if (tmpl->has_blocks) {
		if (!note_wide_fields(&group, pass))
			return false;
		lay_out_blocks(&group, pass);
	} else if (steals(tmpl, chunk)) {
		lay_out_stealing(&group, chunk.data, step);
	} else {
		for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++)
			add_slice(&group, &group.pieces[side], side, 0, chunk.data);
		group.unit = chunk.units > 1 ? qp->state.unit_size : unit_for(chunk.data);
	}
	mlx5sig_post_due_fence(qp);
	if (qp->state.shape & MLX5SIG_REMOTE)
		post_remote(&group);
	else
		post_local(&group);
	if (qp->wide_slots & RTE_BIT64(mlx5sig_queue_next_slot(&qp->queue)))
		PRM_SET(prm_ctrl, qp->queue.hw.sq.last_wqe, cqe_mode, PRM_CQE_ALWAYS);
	mlx5sig_queue_end_group(&qp->queue);
	return true;
}

/*
 * Whether a pass that moves and signs the chunk could have too many pieces. Each side's SGEs fit a
 * WQE, but that pass reads from both: the source's data, and the destination's other metadata.
 */
static bool
reads_too_many_pieces(const struct mlx5sig_crypto_qp *qp, const struct mlx5sig_format *format)
{
	const struct mlx5sig_sgl *sgls = qp->passes->sgls;

	return format->field_offset != 0 && !format->separate &&
	       1 + sgls[SOURCE].count + sgls[DESTINATION].count > qp->crypto->mkey_capacity;
}

static void
take_chunk(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl)
{
	struct mlx5sig_passes *passes = qp->passes;

	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++)
		passes->sgls[side] = (struct mlx5sig_sgl){ passes->sges[side] };
	passes->chunk = mlx5sig_chunk_take(qp->crypto, &qp->state, tmpl, passes->sgls);
	passes->step = 0;
	memcpy(passes->plan, tmpl->passes, sizeof(passes->plan));
	if (unlikely(reads_too_many_pieces(qp, &tmpl->formats[DESTINATION]))) {
		uint8_t *moves = &passes->plan[passes->plan[0] == MLX5SIG_PASS_CHECKS];

		moves[0] &= ~MLX5SIG_PASS_SIGNS;
		moves[1] = MLX5SIG_PASS_SIGNS;
	}
}

int
mlx5sig_passes_post(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding)
{
	const struct mlx5sig_wqe_template *tmpl = &binding->tmpl;
	struct mlx5sig_passes *passes = qp->passes;

	while (mlx5sig_queue_has_room(&qp->queue) && post_step(qp, binding)) {
		passes->step++;
		if (steals(tmpl, passes->chunk) ? passes->step < STEALING_STEPS :
						  passes->plan[passes->step] != 0)
			continue;
		if (passes->chunk.is_last)
			return 0;
		mlx5sig_chunk_advance(&qp->state, tmpl, passes->chunk);
		take_chunk(qp, tmpl);
	}
	return -EINPROGRESS;
}

static int
create(struct mlx5sig_crypto_qp *qp)
{
	struct mlx5sig_queue *queue = &qp->queue;

	qp->passes = calloc(1, sizeof(*qp->passes));
	if (qp->passes != NULL &&
	    mlx5sig_umem_alloc(queue->device, sizeof(struct mlx5sig_pass_memory), queue->socket,
			       MLX5SIG_UMEM_DATA, &qp->passes->umem) == 0)
		return 0;
	mlx5sig_passes_destroy(qp);
	return MLX5SIG_OP_FAIL(queue, EIO, "there is no memory for the passes that it needs");
}

void
mlx5sig_passes_destroy(struct mlx5sig_crypto_qp *qp)
{
	if (qp->passes == NULL)
		return;
	/* It may hold plaintext. */
	if (qp->passes->umem.memory != NULL)
		explicit_bzero(qp->passes->umem.memory, sizeof(struct mlx5sig_pass_memory));
	mlx5sig_umem_free(qp->queue.device, &qp->passes->umem);
	free(qp->passes);
	qp->passes = NULL;
}

/* Whether an earlier op's wide fields lie in this op's buffers. */
static bool
meets_wide_fields(const struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl)
{
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		const struct mlx5sig_sgl *sgl =
			side == SOURCE ? &qp->queue.source : &qp->queue.destination;
		const struct mlx5sig_sge *fields = &qp->state.cursors[side].fields;

		if (sgl->count != 0 &&
		    mlx5sig_wide_fields_claim(qp, mlx5sig_hull_of(sgl->sges, sgl->count),
					      side == DESTINATION))
			return true;
		if (tmpl->formats[side].separate &&
		    mlx5sig_wide_fields_claim(qp, mlx5sig_hull_of(fields, 1), side == DESTINATION))
			return true;
	}
	return false;
}

int
mlx5sig_passes_begin(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding)
{
	const bool is_withheld =
		mlx5sig_withheld_features(qp->queue.device) & MLX5SIG_FEATURE_BIT(XTS_ANY_UNIT);

	if (is_withheld && !binding->tmpl.has_blocks)
		return MLX5SIG_OP_FAIL(
			&qp->queue, EINVAL,
			"its %u bytes need %s, which the self-test has withheld; give a multiple of 16",
			qp->state.data_left, mlx5sig_feature_name(MLX5SIG_FEATURE_XTS_ANY_UNIT));
	if (qp->passes == NULL && create(qp) != 0)
		return -EIO;
	if (qp->wide_slots != 0 && meets_wide_fields(qp, &binding->tmpl))
		return -EAGAIN;
	take_chunk(qp, &binding->tmpl);
	return mlx5sig_passes_post(qp, binding);
}
