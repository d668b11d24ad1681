/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The enqueue path, in the order that an XTS or signature op takes it:
 *   1. check the op;
 *   2. build the SGLs of its source and destination;
 *   3. emit a group of WQEs, or one for each chunk if chunk.c must cut the op.
 * A group is a UMR that gives an mkey one side's memory and the BSFs, a SET_PSV for each signed
 * side, and an RDMA between that mkey and the other side. GCM ops branch off to gcm.c. An op for a
 * peer takes the same steps, with the peer's memory as that other side. A bind leaves out the RDMA.
 * An op that no single mkey can describe goes to passes/ for step 3.
 *
 * post_op() joins the steps, and is compiled several times. Its general instance takes any op. Each
 * of the others has a session's shape as a constant, and makes no call. Where it would have to (for
 * a second segment or group, an lkey that is not at hand, or a refusal) it has changed nothing yet,
 * and leaves the op to the general one.
 */

#include <rte_cpuflags.h>

#include "passes/passes.h"
#include "peer/remote.h"
#include "refusal.h"

#define SOURCE MLX5SIG_SOURCE
#define DESTINATION MLX5SIG_DESTINATION

/* What the steps share. */
struct posting {
	bool is_general;
	unsigned int shape; /* the template's, but a constant unless is_general */
	struct mlx5sig_crypto_qp *qp;
	const struct mlx5sig_binding *binding;
	struct rte_crypto_op *op;
	struct mlx5sig_op_state *state;
	struct mlx5sig_sgl source; /* each has room for one more SGE, of separate fields */
	struct mlx5sig_sgl destination;
	uint32_t units; /* whole ones */
	uint32_t output; /* bytes in the destination's chain */
	const struct mlx5sig_umr *grant; /* for a bind: its rights, tag and QP */
	bool needs_chunks;
	bool lacks_m_dst; /* if false, the op may have one or not */
};

static SPECIALIZED bool
has_blocks(const struct posting *p)
{
	return (p->shape & (MLX5SIG_BSF_SIGNATURE | MLX5SIG_HAS_MESSAGE)) == MLX5SIG_BSF_SIGNATURE;
}

static SPECIALIZED enum mlx5sig_side
mapped_side(const struct posting *p)
{
	return p->shape & MLX5SIG_MAPS_SOURCE ? SOURCE : DESTINATION;
}

static SPECIALIZED bool
is_signed(const struct posting *p, enum mlx5sig_side side)
{
	return (p->shape & MLX5SIG_SIGNED_SOURCE << side) != 0;
}

static SPECIALIZED bool
is_separate(const struct posting *p, enum mlx5sig_side side)
{
	return (p->shape & MLX5SIG_SEPARATE_SOURCE << side) != 0;
}

/* Whether a side's mbuf chain holds fields as well as data. */
static SPECIALIZED bool
is_interleaved(const struct posting *p, enum mlx5sig_side side)
{
	return is_signed(p, side) && !is_separate(p, side);
}

static SPECIALIZED uint32_t
tail_of(const struct posting *p, enum mlx5sig_side side)
{
	return p->shape & MLX5SIG_HAS_MESSAGE ? p->binding->tmpl.tails[side] : 0;
}

static SPECIALIZED struct rte_pmd_mlx5sig_op *
values_of(const struct posting *p)
{
	return mlx5sig_op_values(p->op, &p->binding->tmpl);
}

/* Step 1: check the op. */

/* Reserved members must be zero, so that a later release can give them a meaning. */
static SPECIALIZED uint32_t
reserved_bits(const struct posting *p, enum mlx5sig_side side)
{
	const struct rte_pmd_mlx5sig_side *given =
		side == SOURCE ? &values_of(p)->src : &values_of(p)->dst;
	uint32_t high = given->ref_tag_high;

	if (p->shape & MLX5SIG_IN_PASSES) {
		const uint8_t guard_size = p->binding->tmpl.formats[side].wide_guard_size;

		if (guard_size != 0)
			high = guard_size == sizeof(uint64_t) ? high >> 16 : 0;
	}
	return given->reserved0 | high;
}

static SPECIALIZED int
check_values(const struct posting *p)
{
	const struct rte_pmd_mlx5sig_op *values = values_of(p);

	if (!(p->shape & MLX5SIG_HAS_VALUES))
		return 0;
	if (unlikely(!mlx5sig_op_has_values(p->op, p->binding->tmpl.op_offset,
					    MLX5SIG_LOCAL_OP_SIZE)))
		return NO_VALUES;
	if (unlikely((p->is_general ? 0 : values->action) | reserved_bits(p, SOURCE) |
		     reserved_bits(p, DESTINATION)))
		return RESERVED_SET;
	return 0;
}

/* Notes that one group cannot carry the op. */
static SPECIALIZED int
ask_for_chunks(struct posting *p)
{
	p->needs_chunks = true;
	return p->is_general ? 0 : NEEDS_GENERAL;
}

/* For a data unit that the adapter's rule for lengths forbids. Only the cipher alone can have one.
 */
static SPECIALIZED int
ask_for_stealing(struct posting *p, uint32_t unit, enum mlx5sig_obstacle otherwise)
{
	if (!p->is_general)
		return NEEDS_GENERAL;
	if ((p->shape & MLX5SIG_BSF_BOTH) != MLX5SIG_BSF_CIPHER || unit < PRM_AES_BLOCK ||
	    unit > MLX5SIG_MAX_DATA_UNIT)
		return otherwise;
	p->shape |= MLX5SIG_IN_PASSES;
	return 0;
}

/* For a session without a data unit size: the whole op is one data unit. */
static SPECIALIZED int
measure_one_unit(struct posting *p, uint32_t length)
{
	struct mlx5sig_op_state *state = p->state;
	const uint32_t selector = mlx5sig_selector_for_one_unit(length);

	state->unit_size = state->data_left = length;
	state->cursors[SOURCE].stride = state->cursors[DESTINATION].stride = length;
	state->first.selector = selector;
	p->units = 1;
	if (unlikely(length == 0))
		return NO_DATA;
	return likely(selector != 0) ? 0 : ask_for_stealing(p, length, NO_SUCH_UNIT);
}

static SPECIALIZED int
measure_units(struct posting *p, uint32_t length)
{
	const struct mlx5sig_wqe_template *tmpl = &p->binding->tmpl;
	struct mlx5sig_op_state *state = p->state;
	uint32_t rest;

	state->unit_size = tmpl->unit_size;
	state->cursors[SOURCE].stride =
		is_interleaved(p, SOURCE) ? tmpl->strides[SOURCE] : tmpl->unit_size;
	state->cursors[DESTINATION].stride =
		is_interleaved(p, DESTINATION) ? tmpl->strides[DESTINATION] : tmpl->unit_size;
	p->units = 1;
	state->data_left = tmpl->unit_size;
	if (likely(length == state->cursors[SOURCE].stride))
		return 0;
	if (unlikely(length == 0))
		return NO_DATA;
	p->units = length / state->cursors[SOURCE].stride;
	rest = length % state->cursors[SOURCE].stride;
	state->data_left =
		has_blocks(p) && is_interleaved(p, SOURCE) ? p->units * tmpl->unit_size : length;
	if (likely(rest == 0))
		return likely(state->data_left <= tmpl->group_data) ? 0 : ask_for_chunks(p);
	if (has_blocks(p))
		return PARTIAL_BLOCK;
	return prm_xts_length_is_valid(rest, tmpl->unit_size) ?
		       ask_for_chunks(p) :
		       ask_for_stealing(p, rest, BAD_LAST_UNIT);
}

/* Checks the op's length, and works out the sizes of its units, its data and its output. */
static SPECIALIZED int
measure(struct posting *p)
{
	struct mlx5sig_op_state *state = p->state;
	uint32_t length = p->op->sym->cipher.data.length;
	uint64_t output;
	int ret;

	length -= RTE_MIN(length, tail_of(p, SOURCE));
	ret = p->shape & MLX5SIG_OP_IS_UNIT ? measure_one_unit(p, length) :
					      measure_units(p, length);
	if (unlikely(ret != 0))
		return ret;
	state->data_done = 0;
	output = has_blocks(p) && is_interleaved(p, DESTINATION) ?
			 (uint64_t)p->units * state->cursors[DESTINATION].stride :
			 (uint64_t)state->data_left + tail_of(p, DESTINATION);
	p->output = output;
	return likely(output <= UINT32_MAX) ? 0 : OUTPUT_TOO_LONG;
}

static SPECIALIZED void
read_first_block(const struct posting *p)
{
	const uint8_t *iv = (const uint8_t *)p->op + p->binding->iv_offset;
	const bool has_tags = (p->shape & MLX5SIG_HAS_VALUES) != 0;
	const struct rte_pmd_mlx5sig_op *values = values_of(p);
	struct mlx5sig_first_block *first = &p->state->first;
	uint64_t low = 0, high = 0;

	if (p->shape & MLX5SIG_BSF_CIPHER) {
		memcpy(&low, iv, sizeof(low));
		memcpy(&high, iv + sizeof(low), sizeof(high));
	}
	first->tweak[0] = le64toh(low);
	first->tweak[1] = le64toh(high);
	first->ref_tags[SOURCE] = has_tags ? values->src.ref_tag : 0;
	first->app_tags[SOURCE] = has_tags ? values->src.app_tag : 0;
	first->ref_tags[DESTINATION] = has_tags ? values->dst.ref_tag : 0;
	first->app_tags[DESTINATION] = has_tags ? values->dst.app_tag : 0;
}

/* Step 2: build the SGLs. */

static SPECIALIZED int
list_chain(struct posting *p, enum mlx5sig_side side, const struct rte_mbuf *mbuf, uint32_t offset,
	   uint32_t length)
{
	struct mlx5sig_queue *queue = &p->qp->queue;
	struct mlx5sig_sgl *sgl = side == SOURCE ? &p->source : &p->destination;
	struct mlx5sig_sgl *chain = side == SOURCE ? &queue->source : &queue->destination;
	int ret;

	sgl->count = 1;
	if (likely(mbuf != NULL && mlx5sig_segment_holds(mbuf, offset, length, sgl->sges)))
		return 0;
	if (!p->is_general)
		return NEEDS_GENERAL;
	chain->count = 0;
	ret = mlx5sig_sgl_add_chain(queue, chain, mbuf, offset, length);
	sgl->count = chain->count;
	return ret;
}

/* As a rule one region holds the whole hull, and its lkey serves each SGE. */
static SPECIALIZED int
find_lkeys(const struct posting *p, struct mlx5sig_sge *sges, uint32_t count,
	   struct mlx5sig_hull hull, bool writes)
{
	struct mlx5sig_queue *queue = &p->qp->queue;
	const struct mlx5sig_range *range = mlx5sig_mr_cache_find_recent(
		&queue->cache, hull.start, hull.end - hull.start, writes);

	if (unlikely(range == NULL))
		return p->is_general ? mlx5sig_sgl_find_lkeys(queue, sges, count, writes) :
				       NEEDS_GENERAL;
	sges[0].lkey = range->lkey;
	for (uint32_t i = 1; p->is_general && i < count; i++)
		sges[i].lkey = sges[0].lkey;
	return 0;
}

/* Makes the SGE for a side's signature fields, if they lie apart from their data. */
static SPECIALIZED int
list_fields(const struct posting *p, enum mlx5sig_side side)
{
	const struct rte_pmd_mlx5sig_side *given =
		side == SOURCE ? &values_of(p)->src : &values_of(p)->dst;
	struct mlx5sig_sge *fields = &p->state->cursors[side].fields;

	if (!is_separate(p, side))
		return 0;
	fields->address = (uintptr_t)given->fields;
	fields->length =
		(has_blocks(p) ? p->units : 1) * p->binding->tmpl.formats[side].metadata_size;
	if (unlikely(given->fields == NULL || given->fields_len < fields->length))
		return side == SOURCE ? FEW_SOURCE_FIELDS : FEW_DESTINATION_FIELDS;
	return find_lkeys(p, fields, 1, mlx5sig_hull_of(fields, 1), side == DESTINATION);
}

/*
 * No byte may be written twice, or both read and written, but for data or fields that are in place.
 * Hulls that lie apart prove it; only otherwise are the SGEs compared.
 */
static SPECIALIZED int
check_overlap(const struct posting *p, struct mlx5sig_hull read, struct mlx5sig_hull written,
	      bool in_place)
{
	const struct mlx5sig_sge *old_fields = &p->state->cursors[SOURCE].fields;
	const struct mlx5sig_sge *new_fields = &p->state->cursors[DESTINATION].fields;
	const bool writes_fields = is_separate(p, DESTINATION);
	const bool reads_fields = is_separate(p, SOURCE) &&
				  !(writes_fields && old_fields->address == new_fields->address &&
				    old_fields->length == new_fields->length);
	bool may_overlap = written.is_tangled || (!in_place && mlx5sig_hulls_meet(read, written));
	struct mlx5sig_sgl reads, writes;

	if (reads_fields)
		may_overlap =
			may_overlap || mlx5sig_hulls_meet(mlx5sig_hull_of(old_fields, 1), written);
	if (writes_fields)
		may_overlap =
			may_overlap ||
			mlx5sig_hulls_meet(mlx5sig_hull_of(new_fields, 1), written) ||
			(!in_place && mlx5sig_hulls_meet(mlx5sig_hull_of(new_fields, 1), read)) ||
			(reads_fields && mlx5sig_sges_overlap(new_fields, old_fields));
	if (likely(!may_overlap))
		return 0;
	if (!p->is_general)
		return NEEDS_GENERAL;

	/* The fields are appended to copies, so that the real counts do not change. */
	reads = in_place ? (struct mlx5sig_sgl){ p->source.sges + p->source.count } : p->source;
	writes = p->destination;
	if (reads_fields)
		reads.sges[reads.count++] = *old_fields;
	if (writes_fields)
		writes.sges[writes.count++] = *new_fields;
	return mlx5sig_sgl_check_overlap(&p->qp->queue, &reads, &writes);
}

static SPECIALIZED bool
strides_differ(const struct posting *p)
{
	return p->state->cursors[SOURCE].stride != p->state->cursors[DESTINATION].stride;
}

/* For an op whose output takes exactly the place of its input. */
static SPECIALIZED int
list_source_again(struct posting *p, struct mlx5sig_hull hull)
{
	const struct mlx5sig_sgl *source = &p->source;
	int ret = check_overlap(p, hull, hull, true);

	if (likely(ret == 0))
		ret = find_lkeys(p, source->sges, source->count, hull, true);
	if (unlikely(ret != 0))
		return ret;
	p->destination.count = source->count;
	for (uint32_t i = 0; i < (p->is_general ? source->count : 1); i++) {
		p->destination.sges[i].address = source->sges[i].address;
		p->destination.sges[i].length = source->sges[i].length;
		p->destination.sges[i].lkey = source->sges[i].lkey;
	}
	return 0;
}

/* On copies, as the address of a posting must not escape if it is to stay in registers. */
static inline bool
start_alike(struct mlx5sig_sgl one, struct mlx5sig_sgl other, uint32_t length)
{
	return mlx5sig_sgl_start_alike(&one, &other, length);
}

static SPECIALIZED int
list_destination(struct posting *p, struct mlx5sig_hull read, const struct rte_mbuf *mbuf,
		 uint32_t offset)
{
	struct mlx5sig_sgl *source = &p->source, *destination = &p->destination;
	int ret = list_chain(p, DESTINATION, mbuf, offset, p->output);
	struct mlx5sig_hull written;
	bool in_place = false;

	if (unlikely(ret != 0))
		return ret;
	if (source->sges[0].address == destination->sges[0].address) {
		if (unlikely(strides_differ(p)))
			return STRIDES_DIFFER;
		/* A message's CRC may follow on one side. */
		in_place = !p->is_general ||
			   start_alike(*source, *destination, p->output - tail_of(p, DESTINATION));
	}
	written = mlx5sig_hull_of(destination->sges, destination->count);
	ret = check_overlap(p, read, written, in_place);
	/* The destination comes first: in place, its writable region serves the source too. */
	if (likely(ret == 0))
		ret = find_lkeys(p, destination->sges, destination->count, written, true);
	if (likely(ret == 0))
		ret = find_lkeys(p, source->sges, source->count, read, false);
	return ret;
}

static SPECIALIZED int
list_data(struct posting *p)
{
	const struct rte_crypto_sym_op *sym = p->op->sym;
	const uint32_t offset = sym->cipher.data.offset;
	const int ret = list_chain(p, SOURCE, sym->m_src, offset, sym->cipher.data.length);
	struct mlx5sig_hull hull;

	if (unlikely(ret != 0))
		return ret;
	hull = mlx5sig_hull_of(p->source.sges, p->source.count);
	if (p->shape & MLX5SIG_CHECK_ONLY) {
		p->destination.count = 0;
		return find_lkeys(p, p->source.sges, p->source.count, hull, false);
	}
	if (!p->lacks_m_dst && sym->m_dst != NULL)
		return list_destination(p, hull, sym->m_dst,
					p->shape & MLX5SIG_HAS_VALUES ? values_of(p)->dst_offset :
									offset);
	if (unlikely(strides_differ(p)))
		return STRIDES_DIFFER;
	if (p->shape & MLX5SIG_HAS_MESSAGE)
		return list_destination(p, hull, sym->m_src, offset);
	return list_source_again(p, hull);
}

/* The mapped side is a chain, and the other is one SGE: the bytes on the wire. */
static SPECIALIZED int
list_remote_data(struct posting *p)
{
	const struct rte_crypto_sym_op *sym = p->op->sym;
	const struct rte_pmd_mlx5sig_remote *remote = &values_of(p)->remote;
	const bool sends = mapped_side(p) == SOURCE;
	struct mlx5sig_sgl chain, wire = sends ? p->destination : p->source;
	struct mlx5sig_hull hull;
	int ret;

	wire.count = 1;
	wire.sges[0] =
		(struct mlx5sig_sge){ remote->address, sends ? p->output : sym->cipher.data.length,
				      remote->key };
	if (!(p->shape & MLX5SIG_BINDS)) {
		ret = mlx5sig_check_remote_range(&p->qp->queue, remote, wire.sges[0].length);
		if (ret != 0)
			return ret;
	}
	if (sends) {
		p->destination = wire;
		ret = list_chain(p, SOURCE, sym->m_src, sym->cipher.data.offset,
				 sym->cipher.data.length);
	} else {
		p->source = wire;
		ret = list_chain(p, DESTINATION, sym->m_dst, values_of(p)->dst_offset, p->output);
	}
	if (ret != 0)
		return ret;
	chain = sends ? p->source : p->destination;
	hull = mlx5sig_hull_of(chain.sges, chain.count);
	if (!sends)
		ret = check_overlap(p, hull, hull, true);
	return ret != 0 ? ret : find_lkeys(p, chain.sges, chain.count, hull, !sends);
}

/* Steps 1 and 2, for the whole op before any of it is posted. */
static SPECIALIZED int
prepare_op(struct posting *p)
{
	int ret = check_values(p);

	if (likely(ret == 0))
		ret = measure(p);
	if (likely(ret == 0))
		ret = list_fields(p, SOURCE);
	if (likely(ret == 0))
		ret = list_fields(p, DESTINATION);
	if (likely(ret == 0))
		ret = p->shape & MLX5SIG_REMOTE ? list_remote_data(p) : list_data(p);
	if (unlikely(ret != 0))
		return ret;
	read_first_block(p);
	/* Close to the end of the tweak's lower half, chunk.c looks whether the op carries. */
	if (unlikely(p->state->first.tweak[0] > UINT64_MAX - MLX5SIG_MAX_GROUP_DATA))
		return ask_for_chunks(p);
	return 0;
}

/* Step 3: emit the WQEs. */

/* What one side of a chunk maps: its SGL, to which this adds the fields if they are separate. */
static SPECIALIZED struct mlx5sig_layout
lay_out(const struct posting *p, enum mlx5sig_side side, struct mlx5sig_chunk chunk,
	uint16_t strides[2])
{
	const struct mlx5sig_sgl *sgl = side == SOURCE ? &p->source : &p->destination;
	const struct mlx5sig_sge *fields = &p->state->cursors[side].fields;
	const uint32_t field_size = p->binding->tmpl.formats[side].field_size;
	struct mlx5sig_layout layout = { sgl->sges, strides, sgl->count };

	if (!is_separate(p, side) || !(has_blocks(p) || chunk.is_last))
		return layout;
	sgl->sges[layout.count++] =
		(struct mlx5sig_sge){ fields->address, field_size, fields->lkey };
	if (has_blocks(p) && sgl->count == 1 && !(p->shape & MLX5SIG_NO_STRIDES)) {
		/* A chunk of blocks has at least one. Knowing that, the compiler drops the list. */
		if (chunk.units == 0)
			__builtin_unreachable();
		layout.cycles = chunk.units;
		sgl->sges[0].length = strides[0] = p->state->unit_size;
		strides[1] = field_size;
	}
	return layout;
}

/* Returns the address of the UMR's first BSF. */
static SPECIALIZED uint8_t *
post_umr(const struct posting *p, struct mlx5sig_sq *sq, const struct mlx5sig_transform_mkey *mkey,
	 const struct mlx5sig_layout *layout)
{
	const struct mlx5sig_wqe_template *tmpl = &p->binding->tmpl;
	const struct mlx5sig_first_block *first = &p->state->first;
	const bool signs = p->shape & MLX5SIG_BSF_SIGNATURE,
		   ciphers = p->shape & MLX5SIG_BSF_CIPHER;
	struct mlx5sig_umr umr = {
		.mkey = mkey->object.number,
		.mask = PRM_UMR_LENGTH | PRM_UMR_FREE | (signs ? PRM_UMR_SIGERR_COUNT : 0),
		.context = { .expected_sigerr_count = signs && mkey->error_count },
		.layout = *layout,
	};
	uint8_t *bsfs[2] = { NULL };

	if (p->shape & MLX5SIG_BINDS) {
		umr.mask |= p->grant->mask;
		umr.context = p->grant->context;
	}
	mlx5sig_wqe_umr(
		sq, p->shape & MLX5SIG_FENCED_UMR ? p->qp->queue.hw.umr_flags : MLX5SIG_UNFENCED,
		&umr, signs + ciphers, bsfs);
	if (signs)
		memcpy(bsfs[0], tmpl->signature_bsf[mapped_side(p)], PRM_BSF_SIZE);
	if (ciphers) {
		uint8_t *bsf = signs ? bsfs[1] : bsfs[0];

		mlx5sig_bsf_copy_cipher(bsf, tmpl->cipher_bsf[mapped_side(p)]);
		if (p->shape & MLX5SIG_OP_IS_UNIT)
			PRM_SET(prm_crypto_bsf, bsf, unit_selector, first->selector);
		mlx5sig_bsf_set_tweak(bsf, first->tweak[0], first->tweak[1],
				      tmpl->big_endian_tweak);
	}
	return bsfs[0];
}

/* Completes a signed side's part of the BSF. Its SET_PSV also clears the PSV's error state. */
static SPECIALIZED void
start_blocks(const struct posting *p, struct mlx5sig_sq *sq, const struct mlx5sig_crypto_slot *slot,
	     enum mlx5sig_side side, enum prm_domain domain, uint8_t *bsf)
{
	const struct mlx5sig_first_block *first = &p->state->first;
	const uint32_t psv = slot->psvs[side].number;

	if (!is_signed(p, side))
		return;
	mlx5sig_wqe_set_psv(sq, MLX5SIG_FENCED, psv,
			    mlx5sig_bsf_start_blocks(bsf, domain,
						     &p->binding->tmpl.formats[side].signature, psv,
						     first->app_tags[side], first->ref_tags[side]));
}

/* Completes the BSFs for a chunk of a message with one CRC. The first chunk seeds the PSV. */
static void
start_message(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
	      enum mlx5sig_side mapped, struct mlx5sig_chunk chunk, uint8_t *bsf)
{
	const struct mlx5sig_op_state *state = &qp->state;
	const enum mlx5sig_side side = tmpl->formats[SOURCE].field_size != 0 ? SOURCE : DESTINATION;
	const struct mlx5sig_format *format = &tmpl->formats[side];
	const bool is_first = state->data_done == 0;

	mlx5sig_bsf_set_message(bsf, side == mapped ? PRM_DOMAIN_MEMORY : PRM_DOMAIN_WIRE,
				state->message_psv, chunk.data, is_first, chunk.is_last);
	if (tmpl->bsfs == MLX5SIG_BSF_BOTH)
		PRM_SET(prm_crypto_bsf, mlx5sig_sq_after(&qp->queue.hw.sq, bsf, PRM_BSF_SIZE),
			raw_size, chunk.data);
	if (is_first)
		mlx5sig_wqe_set_psv(&qp->queue.hw.sq, MLX5SIG_FENCED, state->message_psv,
				    format->signature.seed_ones ? (uint64_t)UINT32_MAX << 32 : 0);
}

/* Posts the UMR and the SET_PSVs, and returns the mkey's key. */
static SPECIALIZED uint32_t
post_mkey(const struct posting *p, struct mlx5sig_sq *sq, struct mlx5sig_crypto_slot *slot,
	  enum mlx5sig_side side, struct mlx5sig_chunk chunk)
{
	const unsigned int bsfs = p->shape & MLX5SIG_BSF_BOTH;
	uint16_t strides[2];
	const struct mlx5sig_layout layout = lay_out(p, side, chunk, strides);
	uint32_t rkey;
	uint8_t *bsf;

	rkey = slot->mkeys[bsfs].object.number;
	bsf = post_umr(p, sq, &slot->mkeys[bsfs], &layout);
	if (has_blocks(p)) {
		slot->data_before = p->state->data_done;
		start_blocks(p, sq, slot, side, PRM_DOMAIN_MEMORY, bsf);
		start_blocks(p, sq, slot, !side, PRM_DOMAIN_WIRE, bsf);
	} else if (p->shape & MLX5SIG_HAS_MESSAGE) {
		struct mlx5sig_crypto_qp *qp = p->qp;

		if (p->shape & MLX5SIG_BINDS)
			p->state->message_psv = slot->message_psv.number;
		else if (p->state->data_done == 0)
			p->state->message_psv =
				qp->slots[qp->messages++ & qp->queue.slot_mask].message_psv.number;
		start_message(qp, &p->binding->tmpl, side, chunk, bsf);
	}
	return rkey;
}

/* The parts of a message add to one running CRC, so each waits for the one before. */
static SPECIALIZED struct mlx5sig_wqe_flags
transfer_flags(const struct posting *p)
{
	struct mlx5sig_wqe_flags flags = MLX5SIG_FENCED;

	if ((p->shape & MLX5SIG_HAS_MESSAGE) && p->state->data_done != 0)
		flags.fence = PRM_FENCE_STRONG;
	return flags;
}

/* The mkey maps one side, the memory domain. The RDMA's own SGL is the other, the wire domain. */
static SPECIALIZED void
post_group(const struct posting *p, struct mlx5sig_sq *sq, struct mlx5sig_crypto_slot *slot,
	   struct mlx5sig_chunk chunk)
{
	const bool reads = (p->shape & MLX5SIG_MAPS_SOURCE) != 0;
	const enum mlx5sig_side wire_side = reads ? DESTINATION : SOURCE;
	struct mlx5sig_queue *queue = &p->qp->queue;
	struct mlx5sig_sge whole;
	struct mlx5sig_layout wire = { &whole, NULL, 1 };
	uint16_t strides[2];
	uint32_t rkey;

	if (p->shape & MLX5SIG_CHECK_ONLY) {
		whole = (struct mlx5sig_sge){ 0, chunk.data, queue->device->sink.number };
	} else {
		const struct mlx5sig_layout layout = lay_out(p, wire_side, chunk, strides);

		if (p->is_general &&
		    unlikely(layout.cycles != 0 || (reads && layout.count > PRM_MAX_READ_SGES)))
			whole = mlx5sig_mkey_pool_map(queue, &p->qp->pool, wire_side, &layout);
		else
			wire = layout;
	}
	rkey = post_mkey(p, sq, slot, !wire_side, chunk);
	mlx5sig_wqe_rdma(sq, transfer_flags(p),
			 reads ? PRM_OPCODE_RDMA_READ : PRM_OPCODE_RDMA_WRITE, rkey, 0, wire.sges,
			 wire.count);
}

static SPECIALIZED void
post_remote_group(const struct posting *p, struct mlx5sig_sq *sq, struct mlx5sig_crypto_slot *slot,
		  struct mlx5sig_chunk chunk)
{
	const bool sends = mapped_side(p) == SOURCE;

	mlx5sig_post_remote_transfer(sq, transfer_flags(p), sends,
				     sends ? p->destination.sges : p->source.sges,
				     post_mkey(p, sq, slot, mapped_side(p), chunk));
}

/* A group of any size, at the head of the send queue. */
static SPECIALIZED void
post_any_group(const struct posting *p, struct mlx5sig_chunk chunk)
{
	struct mlx5sig_crypto_qp *qp = p->qp;
	struct mlx5sig_queue *queue = &qp->queue;

	mlx5sig_post_due_fence(qp);
	if (unlikely(p->shape & MLX5SIG_REMOTE))
		post_remote_group(p, &queue->hw.sq, &qp->slots[mlx5sig_queue_next_slot(queue)],
				  chunk);
	else
		post_group(p, &queue->hw.sq, &qp->slots[mlx5sig_queue_next_slot(queue)], chunk);
	mlx5sig_queue_end_group(queue);
}

static SPECIALIZED struct posting
general_posting(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding,
		struct rte_crypto_op *op)
{
	struct posting p;

	/* One by one, as gcc would clear the whole with a slow string instruction. */
	p.is_general = true;
	p.shape = binding->tmpl.shape;
	p.qp = qp;
	p.binding = binding;
	p.op = op;
	p.state = &qp->state;
	p.source = qp->queue.source;
	p.destination = qp->queue.destination;
	p.units = p.output = 0;
	p.needs_chunks = p.lacks_m_dst = false;
	return p;
}

/* Posts a group for each chunk of what is left in qp->state, while the queue has room. */
static __rte_noinline int
post_chunks(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding)
{
	struct posting p = general_posting(qp, binding, NULL);
	struct mlx5sig_sge sges[MLX5SIG_SIDES][PRM_MAX_DS];

	p.shape = qp->state.shape;
	do {
		struct mlx5sig_sgl sgls[MLX5SIG_SIDES] = { { sges[SOURCE] },
							   { sges[DESTINATION] } };
		const struct mlx5sig_chunk chunk =
			mlx5sig_chunk_take(qp->crypto, p.state, &binding->tmpl, sgls);

		p.source = sgls[SOURCE];
		p.destination = sgls[DESTINATION];
		post_any_group(&p, chunk);
		if (chunk.is_last)
			return 0;
		mlx5sig_chunk_advance(p.state, &binding->tmpl, chunk);
	} while (mlx5sig_queue_has_room(&qp->queue));
	return -EINPROGRESS;
}

/* Sets the cursors for post_chunks(), and checks that it can cut the op. */
static SPECIALIZED int
prepare_chunks(const struct posting *p)
{
	const struct mlx5sig_crypto *crypto = p->qp->crypto;
	struct mlx5sig_sgl_cursor *cursors = p->state->cursors;

	p->state->shape = p->shape;
	p->state->group_data =
		p->shape & MLX5SIG_OP_IS_UNIT ? p->state->unit_size : p->binding->tmpl.group_data;
	cursors[SOURCE].sge = p->source.sges;
	cursors[DESTINATION].sge = p->destination.sges;
	cursors[SOURCE].offset = cursors[DESTINATION].offset = 0;
	if (RTE_MAX(p->source.count, p->destination.count) + MLX5SIG_PASS_ENTRIES >=
		    crypto->args.max_segments &&
	    !mlx5sig_chunks_fit(crypto, *p->state, &p->binding->tmpl))
		return TOO_SCATTERED;
	return 0;
}

static SPECIALIZED void
set_results(const struct posting *p)
{
	struct rte_pmd_mlx5sig_op *results = values_of(p);

	if (!(p->shape & MLX5SIG_HAS_VALUES))
		return;
	results->produced = p->shape & MLX5SIG_CHECK_ONLY ? 0 : p->output;
	results->error = (struct rte_pmd_mlx5sig_error){ 0 };
}

/* A strided block, which separate fields need, takes its data from one SGE. */
static SPECIALIZED bool
fits_one_wqe(const struct posting *p, enum mlx5sig_side side, uint32_t sges)
{
	return sges <= (is_separate(p, side) ? 1 : p->qp->crypto->args.max_segments);
}

/* In place of step 3: the group has the mkey of a bound key, and no RDMA. */
static __rte_noinline int
post_bind(struct posting p)
{
	const enum mlx5sig_side side = mapped_side(&p);
	struct mlx5sig_sgl *chain = side == SOURCE ? &p.source : &p.destination;
	const struct mlx5sig_sgl *wire = side == SOURCE ? &p.destination : &p.source;
	struct mlx5sig_crypto_slot *slot;
	struct mlx5sig_umr grant;
	const int ret =
		mlx5sig_bind_begin(p.qp, p.op, &p.binding->tmpl, side, chain, &grant, &slot);

	if (ret != 0)
		return ret;
	p.grant = &grant;
	post_mkey(&p, &p.qp->queue.hw.sq, slot, side,
		  (struct mlx5sig_chunk){ p.state->data_left, p.units, true });
	mlx5sig_bind_end(&p.qp->queue);
	set_results(&p);
	values_of(&p)->remote.length = wire->sges[0].length;
	return 0;
}

/* In place of step 3. */
static __rte_noinline int
post_in_passes(struct posting p)
{
	const int ret = prepare_chunks(&p);

	if (ret != 0)
		return ret;
	set_results(&p);
	p.qp->queue.source = p.source;
	p.qp->queue.destination = p.destination;
	if ((p.shape & MLX5SIG_REMOTE) && !mlx5sig_is_one_pass_with_peer(&p.binding->tmpl, p.shape))
		return mlx5sig_post_staged(p.qp, p.op, p.binding);
	return mlx5sig_passes_begin(p.qp, p.binding);
}

/* All three steps. The general instance has no stretch. */
static SPECIALIZED int
post_op(struct posting *p, struct mlx5sig_stretch *stretch)
{
	int ret = prepare_op(p);
	struct mlx5sig_chunk all;

	if (unlikely(ret != 0))
		return ret;
	if (p->is_general && unlikely(p->shape & MLX5SIG_IN_PASSES))
		return post_in_passes(*p);
	if (unlikely(p->shape & MLX5SIG_BINDS))
		return post_bind(*p);
	if (p->is_general && (p->needs_chunks || !fits_one_wqe(p, SOURCE, p->source.count) ||
			      !fits_one_wqe(p, DESTINATION, p->destination.count))) {
		ret = prepare_chunks(p);
		if (ret != 0)
			return ret;
		set_results(p);
		return post_chunks(p->qp, p->binding);
	}
	set_results(p);
	all = (struct mlx5sig_chunk){ p->state->data_left, p->units, true };
	if (stretch == NULL) {
		post_any_group(p, all);
	} else {
		struct mlx5sig_sq sq = mlx5sig_stretch_begin_group(&p->qp->queue, stretch);

		post_group(p, &sq, &p->qp->slots[stretch->slot], all);
		mlx5sig_stretch_end_group(&p->qp->queue, stretch, &sq);
	}
	return 0;
}

/* The instances of post_op(), and the loop that gives each op to its own. */

static __rte_noinline int
post_general(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding,
	     struct rte_crypto_op *op)
{
	const enum rte_pmd_mlx5sig_action action = mlx5sig_op_action(op, &binding->tmpl);
	struct posting p = general_posting(qp, binding, op);
	int ret;

	if (unlikely(action != RTE_PMD_MLX5SIG_ACTION_LOCAL ||
		     mlx5sig_queue_has_peer(&qp->queue))) {
		ret = mlx5sig_check_action(qp, op, &binding->tmpl, action);
		if (ret != 0)
			return ret;
		if (action == RTE_PMD_MLX5SIG_ACTION_INVALIDATE)
			return mlx5sig_post_invalidate(qp, mlx5sig_op_values(op, &binding->tmpl));
		p.shape = mlx5sig_remote_shape(p.shape, action);
	}
	ret = post_op(&p, NULL);
	return ret > 0 ? mlx5sig_refuse(qp, op, &binding->tmpl, ret) : ret;
}

/* NULL if the op has no session of this driver, or one that is not yet bound to this device. */
static __rte_always_inline const struct mlx5sig_binding *
find_binding(struct mlx5sig_queue *queue, const struct rte_crypto_op *op)
{
	return likely(mlx5sig_op_has_session(op)) ? mlx5sig_binding_of(queue, op) : NULL;
}

static SPECIALIZED const struct mlx5sig_binding *
post_while_shape_lasts(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding,
		       struct mlx5sig_stretch *shared, unsigned int shape, bool lacks_m_dst)
{
	struct mlx5sig_stretch stretch = *shared;
	struct rte_crypto_op *op = *stretch.op;
	const void *session = op->sym->session;

	do {
		struct mlx5sig_sge source[2], destination[2];
		struct mlx5sig_op_state state;
		struct posting p = { .shape = shape,
				     .lacks_m_dst = lacks_m_dst,
				     .qp = qp,
				     .binding = binding,
				     .op = op,
				     .state = &state,
				     .source = { source },
				     .destination = { destination } };

		if (unlikely(post_op(&p, &stretch) != 0 || stretch.op == stretch.end)) {
			binding = NULL;
			break;
		}
		op = *stretch.op;
		if (unlikely(!mlx5sig_op_is_symmetric(op) || op->sym->session != session)) {
			binding = find_binding(&qp->queue, op);
			if (binding == NULL || binding->tmpl.shape != shape)
				break;
			session = op->sym->session;
		}
	} while (!lacks_m_dst || likely(op->sym->m_dst == NULL));
	shared->op = stretch.op;
	shared->slot = stretch.slot;
	shared->head = stretch.head;
	shared->place = stretch.place;
	return binding;
}

/* The body of each mlx5sig_instance_t. Plain XTS is mostly in place, and has a copy for that. */
static SPECIALIZED const struct mlx5sig_binding *
post_shape(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding,
	   struct mlx5sig_stretch *stretch, unsigned int shape)
{
	const struct rte_crypto_op *op = *stretch->op;

	if (!(shape & MLX5SIG_HAS_VALUES) && op->sym->m_dst == NULL)
		return post_while_shape_lasts(qp, binding, stretch, shape, true);
	return post_while_shape_lasts(qp, binding, stretch, shape, false);
}

#define SIGNS (MLX5SIG_BSF_SIGNATURE | MLX5SIG_HAS_VALUES)
#define ADDS (SIGNS | MLX5SIG_SIGNED_DESTINATION)
#define STRIPS (SIGNS | MLX5SIG_SIGNED_SOURCE)
#define CHECKS (STRIPS | MLX5SIG_MAPS_SOURCE | MLX5SIG_CHECK_ONLY)
#define XTS MLX5SIG_BSF_CIPHER

/* The shapes that have an instance. The group of each must be a short one. */
/* clang-format off */
#define INSTANCES(X) \
	X(post_xts, XTS) \
	X(post_xts_unit, XTS | MLX5SIG_OP_IS_UNIT) \
	X(post_xts_values, XTS | MLX5SIG_HAS_VALUES) \
	X(post_xts_add, XTS | ADDS) \
	X(post_xts_add_separate, XTS | ADDS | MLX5SIG_SEPARATE_DESTINATION) \
	X(post_xts_strip, XTS | STRIPS) \
	X(post_xts_strip_separate, XTS | STRIPS | MLX5SIG_SEPARATE_SOURCE | MLX5SIG_MAPS_SOURCE) \
	X(post_xts_replace, XTS | STRIPS | ADDS) \
	X(post_xts_check, XTS | CHECKS) \
	X(post_xts_check_separate, XTS | CHECKS | MLX5SIG_SEPARATE_SOURCE) \
	X(post_add, ADDS) \
	X(post_add_separate, ADDS | MLX5SIG_SEPARATE_DESTINATION) \
	X(post_strip, STRIPS) \
	X(post_strip_separate, STRIPS | MLX5SIG_SEPARATE_SOURCE | MLX5SIG_MAPS_SOURCE) \
	X(post_replace, STRIPS | ADDS) \
	X(post_check, CHECKS) \
	X(post_check_separate, CHECKS | MLX5SIG_SEPARATE_SOURCE)
/* clang-format on */

/* On x86 each has a copy for newer CPUs, which swap bytes as they store and copy more at once. */
#if defined(RTE_ARCH_X86_64) && !defined(MLX5SIG_SMALL_CODE)
#define WIDE __attribute__((target("avx2,bmi,bmi2,movbe")))
#define CPU_IS_WIDE \
	(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && \
	 __builtin_cpu_supports("bmi2") && rte_cpu_get_flag_enabled(RTE_CPUFLAG_MOVBE) > 0)
#else
#define WIDE __rte_unused
#define CPU_IS_WIDE false
#endif

#define DEFINE_AS(attribute, name, shape) \
	static attribute const struct mlx5sig_binding *name(struct mlx5sig_crypto_qp *qp, \
							    const struct mlx5sig_binding *binding, \
							    struct mlx5sig_stretch *stretch) \
	{ \
		return post_shape(qp, binding, stretch, shape); \
	}
#define DEFINE(name, shape) DEFINE_AS(, name, shape) DEFINE_AS(WIDE, name##_wide, shape)
INSTANCES(DEFINE)

mlx5sig_instance_t *
mlx5sig_instance_for(unsigned int shape)
{
	const bool is_wide = CPU_IS_WIDE;

#define CHOOSE(name, its_shape) \
	if (shape == (its_shape)) \
		return is_wide ? name##_wide : name;
	INSTANCES(CHOOSE)
	return NULL;
}

/* binding is that of the queue's next op. False if it stops at an op that no instance takes. */
static __rte_always_inline bool
post_stretch(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding)
{
	struct mlx5sig_stretch stretch = mlx5sig_stretch_open(&qp->queue);

	do
		binding = binding->tmpl.instance(qp, binding, &stretch);
	while (binding != NULL && binding->tmpl.instance != NULL);
	mlx5sig_stretch_close(&qp->queue, &stretch);
	return stretch.op == stretch.end;
}

/* For the first op on this device of a session that was created on another. */
static __rte_cold int
bind_session(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op)
{
	int ret;

	if (!mlx5sig_op_has_session(op))
		return MLX5SIG_OP_FAIL(&qp->queue,
				       op->type == RTE_CRYPTO_OP_TYPE_SYMMETRIC ? ENOKEY : EINVAL,
				       "it needs a symmetric session of this driver");
	ret = mlx5sig_session_bind(mlx5sig_session_of(op), qp->crypto);
	if (ret != 0)
		return MLX5SIG_OP_FAIL(&qp->queue, ret == -ENOTSUP ? ENOKEY : EIO,
				       "this device cannot run its session");
	return 0;
}

static __rte_always_inline int
post_any_op(struct mlx5sig_queue *queue, void *op, bool begun)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	const struct mlx5sig_binding *binding = find_binding(queue, op);

	if (unlikely(binding == NULL)) {
		const int ret = bind_session(qp, op);

		if (ret != 0)
			return ret;
		binding = mlx5sig_binding_of(queue, op);
	}
	/* Only ops in passes look out for the wide fields that the driver has yet to write. */
	if (unlikely(qp->wide_slots != 0) && !begun && !(binding->tmpl.shape & MLX5SIG_IN_PASSES))
		return -EAGAIN;
	if (binding->algorithm == MLX5SIG_GCM)
		return mlx5sig_post_gcm(qp, op, binding, begun);
	if (unlikely(mlx5sig_only_authenticates(binding)))
		return mlx5sig_post_auth(qp, op, binding, begun);
	if (!begun)
		return post_general(qp, binding, op);
	return qp->state.shape & MLX5SIG_IN_PASSES ? mlx5sig_passes_post(qp, binding) :
						     post_chunks(qp, binding);
}

/* A chained source is seen here already, which saves opening a stretch in vain. */
static __rte_always_inline bool
may_open_stretch(const struct mlx5sig_crypto_qp *qp, const struct mlx5sig_binding *binding,
		 const struct rte_crypto_sym_op *sym)
{
	return binding != NULL && binding->tmpl.instance != NULL && !qp->queue.op_begun &&
	       !qp->fence_is_due && qp->wide_slots == 0 && sym->m_src != NULL &&
	       sym->cipher.data.length <= sym->m_src->data_len;
}

void
mlx5sig_crypto_post(struct mlx5sig_queue *queue)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);

	while (mlx5sig_queue_may_post(queue)) {
		const struct rte_crypto_op *op = mlx5sig_queue_next_op(queue);
		const struct mlx5sig_binding *binding = find_binding(queue, op);

		if (may_open_stretch(qp, binding, op->sym) &&
		    (post_stretch(qp, binding) || !mlx5sig_queue_has_room(queue)))
			continue;
		if (!mlx5sig_queue_post_next(queue, post_any_op))
			return;
	}
}

static __rte_noinline int
post_connected_op(struct mlx5sig_queue *queue, void *op, bool begun)
{
	/* A wrong tag would break the connection. */
	if (mlx5sig_op_has_session(op) &&
	    (mlx5sig_session_of(op)->xform.type == RTE_CRYPTO_SYM_XFORM_AEAD ||
	     mlx5sig_session_of(op)->xform.type == RTE_CRYPTO_SYM_XFORM_AUTH))
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"a connected queue pair runs no AES-GCM or authentication; use another");
	return post_any_op(queue, op, begun);
}

/* The post hook once a queue pair has keys or a peer. The instances know only local ops. */
void
mlx5sig_crypto_post_any(struct mlx5sig_queue *queue)
{
	mlx5sig_bound_renew(mlx5sig_crypto_qp_of(queue));
	if (mlx5sig_queue_has_peer(queue))
		mlx5sig_queue_post_each(queue, post_connected_op);
	else
		mlx5sig_crypto_post(queue);
}

/* The queue stores the ops, calls mlx5sig_crypto_post(), and rings the doorbell. */
uint16_t
mlx5sig_enqueue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count)
{
	return mlx5sig_queue_enqueue(qp, (void **)ops, count);
}

/* For recovery, which must know all that an op in flight reads and writes. */
__rte_cold int
mlx5sig_crypto_list_buffers(struct mlx5sig_queue *queue, void *generic)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	struct rte_crypto_op *op = generic;
	const struct mlx5sig_binding *binding = mlx5sig_binding_of(queue, op);
	struct posting p = general_posting(qp, binding, op);
	int ret;

	if (binding->algorithm == MLX5SIG_GCM)
		return mlx5sig_prepare_gcm(qp, op->sym, binding);
	if (mlx5sig_only_authenticates(binding))
		return mlx5sig_prepare_auth(qp, op->sym, binding);
	ret = prepare_op(&p);
	if (ret != 0)
		return ret > 0 ? mlx5sig_refuse(qp, op, &binding->tmpl, ret) : ret;
	if (is_separate(&p, SOURCE))
		p.source.sges[p.source.count++] = qp->state.cursors[SOURCE].fields;
	if (is_separate(&p, DESTINATION))
		p.destination.sges[p.destination.count++] = qp->state.cursors[DESTINATION].fields;
	queue->source = p.source;
	queue->destination = p.destination;
	return 0;
}
