/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The short way for the usual ops: each side in one segment with a cached key, whole blocks, and
 * one group. Neighbours with the same session, length and keys are posted as a run, which works out
 * only once what they share. It writes the same WQEs as enqueue.c would, and refuses nothing:
 * whatever it does not take goes to enqueue.c, which says what is wrong.
 */

#include "enqueue.h"

#define SIGNED_SOURCE RTE_BIT32(MLX5SIG_SOURCE)
#define SIGNED_DESTINATION RTE_BIT32(MLX5SIG_DESTINATION)

/* What the ops of a run share. The first three are constants, so each set gets a loop of its own.
 */
struct run {
	enum mlx5sig_bsfs bsfs;
	unsigned int signed_sides;
	bool lacks_m_dst; /* if false, an op may have one or not */
	const struct mlx5sig_binding *binding;
	uint32_t length;
	uint32_t output;
	uint32_t selector;
};

/* The addresses at which an SGE may start. */
struct reach {
	uintptr_t start;
	uintptr_t spread;
};

/* Sets the output length and the selector. False unless the op is one group. */
static __rte_always_inline bool
measure(struct run *run)
{
	const struct mlx5sig_wqe_template *tmpl = &run->binding->tmpl;
	uint32_t units;

	run->output = run->length;
	if (run->signed_sides == 0 && tmpl->unit_size == 0) {
		run->selector = mlx5sig_selector_for_op(run->length);
		return run->selector != 0;
	}
	units = run->length / tmpl->strides[MLX5SIG_SOURCE];
	if (run->signed_sides != 0)
		run->output = units * tmpl->strides[MLX5SIG_DESTINATION];
	return units != 0 && run->length % tmpl->strides[MLX5SIG_SOURCE] == 0 &&
	       units * tmpl->unit_size <= tmpl->group_data;
}

/* An address that no key covers, unless the bytes are in the first segment. */
static __rte_always_inline uintptr_t
address_in(const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length)
{
	return likely((uint64_t)offset + length <= mbuf->data_len) ?
		       rte_pktmbuf_mtod(mbuf, uintptr_t) + offset :
		       UINTPTR_MAX;
}

/* Sets the SGEs'  addresses. False if the op's sides overlap in part, or it has bad values. */
static __rte_always_inline bool
locate(const struct run *run, struct rte_crypto_op *op, struct mlx5sig_sge *source,
       struct mlx5sig_sge *destination)
{
	const struct mlx5sig_wqe_template *tmpl = &run->binding->tmpl;
	const struct rte_pmd_mlx5sig_op *values = mlx5sig_op_values(op, tmpl);
	const struct rte_crypto_sym_op *sym = op->sym;
	const uint32_t offset = sym->cipher.data.offset;
	uint64_t tweak[2] = { 0 };

	if (run->bsfs & MLX5SIG_BSF_CIPHER)
		mlx5sig_read_tweak(op, run->binding, tweak);
	if (unlikely(sym->m_src == NULL || tweak[0] > UINT64_MAX - MLX5SIG_MAX_GROUP_DATA))
		return false;
	if (run->signed_sides != 0 && unlikely(!mlx5sig_op_has_values(op, tmpl->op_offset) ||
					       !mlx5sig_reserved_is_zero(values)))
		return false;
	destination->address = source->address = address_in(sym->m_src, offset, source->length);
	if (run->lacks_m_dst)
		return sym->m_dst == NULL;
	if (sym->m_dst != NULL)
		destination->address =
			address_in(sym->m_dst, run->signed_sides != 0 ? values->dst_offset : offset,
				   destination->length);
	return source->address == destination->address ? destination->length == source->length :
							 !mlx5sig_sges_overlap(source, destination);
}

/* Gives an SGE its lkey, and tells where else that key is good for as many bytes. */
static __rte_always_inline bool
find_key(const struct mlx5sig_queue *queue, struct mlx5sig_sge *sge, bool writes,
	 struct reach *reach)
{
	const struct mlx5sig_range *range =
		mlx5sig_mr_cache_find_recent(&queue->cache, sge->address, sge->length, writes);

	if (unlikely(range == NULL))
		return false;
	sge->lkey = range->lkey;
	*reach = (struct reach){ range->start, range->end - range->start - sge->length };
	return true;
}

static __rte_always_inline bool
is_within(struct reach reach, const struct mlx5sig_sge *sge)
{
	return sge->address - reach.start <= reach.spread;
}

static __rte_always_inline void
post_group(struct mlx5sig_sq *sq, const struct run *run, struct rte_crypto_op *op,
	   struct mlx5sig_crypto_slot *slot, const struct mlx5sig_sge *source,
	   const struct mlx5sig_sge *destination)
{
	const struct mlx5sig_wqe_template *tmpl = &run->binding->tmpl;
	struct rte_pmd_mlx5sig_op *values = mlx5sig_op_values(op, tmpl);
	struct mlx5sig_first_block first = { .selector = run->selector };
	const uint32_t mkey = slot->mkeys[run->bsfs - 1].object.number;
	uint8_t *bsf;

	if (run->bsfs & MLX5SIG_BSF_CIPHER)
		mlx5sig_read_tweak(op, run->binding, first.tweak);
	bsf = mlx5sig_post_umr(sq, MLX5SIG_UNFENCED, tmpl, run->bsfs, slot,
			       &(struct mlx5sig_layout){ .sges = destination, .count = 1 }, &first);
	if (run->signed_sides != 0) {
		first.ref_tags[MLX5SIG_SOURCE] = values->src.ref_tag;
		first.ref_tags[MLX5SIG_DESTINATION] = values->dst.ref_tag;
		first.app_tags[MLX5SIG_SOURCE] = values->src.app_tag;
		first.app_tags[MLX5SIG_DESTINATION] = values->dst.app_tag;
		mlx5sig_post_psvs(sq, tmpl, MLX5SIG_DESTINATION, run->signed_sides, slot, &first,
				  bsf);
		slot->data_before = 0;
		values->produced = run->output;
		values->error = (struct rte_pmd_mlx5sig_error){ 0 };
	}
	mlx5sig_wqe_rdma(sq, MLX5SIG_FENCED, PRM_OPCODE_RDMA_WRITE, mkey, 0, source, 1);
}

/* The UMR's header and entries, its BSFs, a SET_PSV for each signed side, and the RDMA write. */
static __rte_always_inline uint32_t
group_wqebbs(const struct run *run)
{
	return prm_wqebbs(PRM_UMR_HEADER_DS + PRM_ENTRY_ALIGN) + __builtin_popcount(run->bsfs) +
	       __builtin_popcount(run->signed_sides) + 1;
}

static __rte_always_inline bool
post_run(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *const ops[], enum mlx5sig_bsfs bsfs,
	 unsigned int signed_sides, bool lacks_m_dst)
{
	struct mlx5sig_queue *queue = &qp->queue;
	struct run run = { bsfs, signed_sides, lacks_m_dst, qp->binding,
			   ops[0]->sym->cipher.data.length };
	struct mlx5sig_crypto_slot *slot = &qp->slots[mlx5sig_queue_next_slot(queue)];
	const uint32_t qpn = queue->hw.sq.qpn;
	const void *const generic_session = ops[0]->sym->session;
	struct reach source_reach, destination_reach;
	struct rte_crypto_op *const *next = ops, *const * end;
	struct mlx5sig_sge source, destination;
	struct rte_crypto_op *op = *next;
	uint8_t *place;
	uint32_t head;

	if (unlikely(!measure(&run)))
		return false;
	source.length = run.length;
	destination.length = run.output;
	if (unlikely(!locate(&run, op, &source, &destination) ||
		     !find_key(queue, &source, lacks_m_dst, &source_reach) ||
		     !find_key(queue, &destination, true, &destination_reach)))
		return false;
	if (lacks_m_dst)
		destination = source;
	end = ops + mlx5sig_queue_begin_run(queue, group_wqebbs(&run));
	place = mlx5sig_wqe_segment(&queue->hw.sq, 0);
	head = queue->hw.sq.head;
	do {
		struct mlx5sig_sq sq = mlx5sig_sq_stretch(place, qpn, head);

		post_group(&sq, &run, op, slot++, &source, &destination);
		place += (size_t)group_wqebbs(&run) * PRM_WQEBB_SIZE;
		head = sq.head;
		if (++next == end)
			break;
		op = *next;
	} while (likely(mlx5sig_op_is_symmetric(op) && op->sym->session == generic_session &&
			op->sym->cipher.data.length == run.length &&
			locate(&run, op, &source, &destination) &&
			is_within(source_reach, &source) &&
			(lacks_m_dst || is_within(destination_reach, &destination))));
	mlx5sig_queue_end_run(queue, next - ops, group_wqebbs(&run));
	return true;
}

static __rte_always_inline bool
post_signed_run(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *const ops[],
		enum mlx5sig_bsfs bsfs, unsigned int signed_sides)
{
	if (signed_sides == SIGNED_DESTINATION)
		return post_run(qp, ops, bsfs, SIGNED_DESTINATION, false);
	if (signed_sides == SIGNED_SOURCE)
		return post_run(qp, ops, bsfs, SIGNED_SOURCE, false);
	return post_run(qp, ops, bsfs, SIGNED_SOURCE | SIGNED_DESTINATION, false);
}

bool
mlx5sig_post_flat(struct mlx5sig_queue *queue, void *const generic[])
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	struct rte_crypto_op *const *ops = (struct rte_crypto_op *const *)generic;
	const struct mlx5sig_wqe_template *tmpl;

	if (unlikely(!mlx5sig_op_has_session(ops[0]) || qp->fence_is_due))
		return false;
	qp->binding = mlx5sig_find_binding(mlx5sig_session_of(ops[0]), qp->serial);
	if (unlikely(qp->binding == NULL))
		return false;
	tmpl = &qp->binding->tmpl;
	if (!tmpl->may_be_flat)
		return false;
	if (tmpl->bsfs == MLX5SIG_BSF_CIPHER)
		return ops[0]->sym->m_dst == NULL ? post_run(qp, ops, MLX5SIG_BSF_CIPHER, 0, true) :
						    post_run(qp, ops, MLX5SIG_BSF_CIPHER, 0, false);
	if (tmpl->bsfs == MLX5SIG_BSF_BOTH)
		return post_signed_run(qp, ops, MLX5SIG_BSF_BOTH, tmpl->signed_sides);
	return post_signed_run(qp, ops, MLX5SIG_BSF_SIGNATURE, tmpl->signed_sides);
}
