/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * AES-GCM ops. The engine wants AAD, payload and tag as one range on each side. The usual packet
 * has them so, or can be given its AAD in its headroom, and is one WQE. Other ops also need a UMR.
 */

#include "gcm.h"

int
mlx5sig_check_empty_gcm(struct mlx5sig_queue *queue)
{
	if (mlx5sig_withheld_features(queue->device) & MLX5SIG_FEATURE_BIT(EMPTY_GCM))
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"it has neither data nor AAD, which failed this adapter's self-test");
	return 0;
}

static int
check_op(struct mlx5sig_queue *queue, const struct rte_crypto_sym_op *sym,
	 const struct mlx5sig_binding *binding)
{
	const uint32_t most = mlx5sig_crypto_qp_of(queue)->crypto->max_gcm_size;

	if (sym->aead.digest.data == NULL ||
	    (sym->aead.aad.data == NULL && binding->aad_length != 0))
		return MLX5SIG_OP_FAIL(queue, EINVAL,
				       "its aead.digest.data or aead.aad.data is NULL");
	if (unlikely(sym->aead.data.length == 0) && binding->aad_length == 0)
		return mlx5sig_check_empty_gcm(queue);
	if ((uint64_t)binding->aad_length + sym->aead.data.length + binding->tag_length > most)
		return MLX5SIG_OP_FAIL(queue, EINVAL,
				       "its %u bytes, with AAD and tag, exceed the GCM engine's %u",
				       sym->aead.data.length, most);
	return 0;
}

int
mlx5sig_prepare_gcm(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
		    const struct mlx5sig_binding *binding)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const struct mlx5sig_sge aad = { (uintptr_t)mlx5sig_aad_of(qp, sym, binding),
					 binding->aad_length };
	const uint32_t offset = sym->aead.data.offset, length = sym->aead.data.length;
	struct mlx5sig_sgl *source = &queue->source, *destination = &queue->destination;
	struct mlx5sig_sge tag = { (uintptr_t)sym->aead.digest.data, binding->tag_length };
	struct mlx5sig_sgl read;
	bool in_place, aad_in_front;
	int ret;

	source->count = destination->count = 0;
	ret = check_op(queue, sym, binding);
	if (ret == 0)
		ret = mlx5sig_sgl_add_chain(queue, source, sym->m_src, offset, length);
	if (ret == 0)
		ret = mlx5sig_sgl_add_chain(queue, destination, mlx5sig_output_mbuf(sym), offset,
					    length);
	if (ret != 0)
		return ret;
	in_place = mlx5sig_sgl_start_alike(source, destination, length);
	aad_in_front =
		in_place && length != 0 && aad.address + aad.length == source->sges[0].address;
	mlx5sig_sgl_add(binding->encrypts ? destination : source, sym->aead.digest.data,
			tag.length);
	read = in_place ? (struct mlx5sig_sgl){ &tag, !binding->encrypts } : *source;
	ret = mlx5sig_sgl_check_overlap(queue, &read, destination);
	if (ret != 0)
		return ret;

	/* The engine's output starts with the AAD too. It goes over itself, or else to the sink. */
	mlx5sig_prepend(source, aad, true);
	if (aad_in_front)
		mlx5sig_prepend(destination, aad, true);
	ret = mlx5sig_sgl_find_op_lkeys(queue);
	if (ret != 0)
		return ret;
	if (!aad_in_front)
		mlx5sig_prepend(destination, mlx5sig_aad_sink(qp, aad.length), false);
	return 0;
}

/* Looks only among the regions that were used last. */
static __rte_always_inline bool
find_recent_lkey(const struct mlx5sig_queue *queue, struct mlx5sig_sge *sge, bool writes)
{
	const struct mlx5sig_range *range =
		mlx5sig_mr_cache_find_recent(&queue->cache, sge->address, sge->length, writes);

	if (unlikely(range == NULL))
		return false;
	sge->lkey = range->lkey;
	return true;
}

/* An op with a payload, in one segment on each side. */
struct packet {
	struct mlx5sig_sge source; /* from the AAD's place before the payload on */
	struct mlx5sig_sge destination;
	struct mlx5sig_sge aad; /* where it really lies */
	struct mlx5sig_sge tag; /* empty if it follows the ciphertext, whose SGE then includes it */
};

/* False for any other op, and for one that mlx5sig_prepare_gcm() might refuse. Sets no lkeys. */
static __rte_always_inline bool
read_packet(const struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
	    const struct mlx5sig_binding *binding, bool encrypts, struct packet *packet)
{
	const uint32_t aad_length = binding->aad_length, length = sym->aead.data.length;
	const uint32_t plain = aad_length + length;
	uint32_t sealed = plain + binding->tag_length;
	uintptr_t from, to;

	if (unlikely(!mlx5sig_is_one_segment(sym) || length == 0 ||
		     sealed > qp->crypto->max_gcm_size))
		return false;
	from = (uintptr_t)mlx5sig_payload_in(sym->m_src, sym);
	to = (uintptr_t)mlx5sig_payload_in(mlx5sig_output_mbuf(sym), sym);
	packet->tag = (struct mlx5sig_sge){ (uintptr_t)sym->aead.digest.data };
	if (unlikely(packet->tag.address != (encrypts ? to : from) + length)) {
		packet->tag.length = binding->tag_length;
		sealed = plain;
	}
	packet->source = (struct mlx5sig_sge){ from - aad_length, encrypts ? plain : sealed };
	packet->destination = (struct mlx5sig_sge){ to - aad_length, encrypts ? sealed : plain };
	packet->aad = (struct mlx5sig_sge){
		aad_length == 0 ? from : (uintptr_t)mlx5sig_aad_of(qp, sym, binding), aad_length
	};
	if (unlikely(packet->tag.length != 0) &&
	    (packet->tag.address == 0 || mlx5sig_sges_overlap(&packet->tag, &packet->source) ||
	     mlx5sig_sges_overlap(&packet->tag, &packet->destination)))
		return false;
	return packet->aad.address != 0 &&
	       (from == to || !mlx5sig_sges_overlap(&packet->source, &packet->destination));
}

/* Whether the bytes before the output's payload are headroom that nothing else can be using. */
static __rte_always_inline bool
has_free_headroom(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
		  uint32_t aad_length)
{
	const struct rte_mbuf *mbuf = mlx5sig_output_mbuf(sym);

	return sym->aead.data.offset == 0 && aad_length <= MLX5SIG_GCM_HEADROOM &&
	       aad_length <= rte_pktmbuf_headroom(mbuf) && RTE_MBUF_DIRECT(mbuf) &&
	       rte_mbuf_refcnt_read(mbuf) == 1 && !mlx5sig_is_claimed(qp, mbuf);
}

/*
 * Whether the AAD is, or can be put, before the payload on both sides. A source that is not also
 * the destination is never written: other queues may be reading it.
 */
static __rte_always_inline bool
has_place_for_aad(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
		  const struct mlx5sig_binding *binding, const struct packet *packet)
{
	const bool in_place = packet->source.address == packet->destination.address;
	const uint32_t length = packet->aad.length;

	if (packet->aad.address != packet->source.address)
		return in_place && has_free_headroom(qp, sym, length) &&
		       !mlx5sig_sges_overlap(&packet->aad, &packet->destination);
	return in_place || length == 0 || has_free_headroom(qp, sym, length) ||
	       (qp->crypto->args.ipsec_opt && mlx5sig_is_esp(sym, length, binding->encrypts));
}

/* The driver reads the AAD itself, but refuses a bad address as the adapter would. */
static __rte_always_inline bool
find_recent_lkeys(const struct mlx5sig_queue *queue, struct packet *packet, bool encrypts)
{
	return find_recent_lkey(queue, &packet->destination, true) &&
	       find_recent_lkey(queue, &packet->source, false) &&
	       find_recent_lkey(queue, &packet->aad, false) &&
	       (likely(packet->tag.length == 0) || find_recent_lkey(queue, &packet->tag, encrypts));
}

static __rte_always_inline int
find_lkeys(struct mlx5sig_queue *queue, struct packet *packet, bool encrypts)
{
	struct mlx5sig_sge sges[] = { packet->destination, packet->source, packet->aad,
				      packet->tag };
	int ret = mlx5sig_sgl_find_lkeys(queue, sges, 1, true);

	if (ret == 0)
		ret = mlx5sig_sgl_find_lkeys(queue, &sges[1], packet->aad.length != 0 ? 2 : 1,
					     false);
	if (ret == 0 && packet->tag.length != 0)
		ret = mlx5sig_sgl_find_lkeys(queue, &sges[3], 1, encrypts);
	packet->tag.lkey = sges[3].lkey;
	packet->destination.lkey = sges[0].lkey;
	packet->source.lkey = sges[1].lkey;
	return ret;
}

/* For 1 to MLX5SIG_GCM_HEADROOM bytes. The usual lengths are not worth a call. */
static __rte_always_inline void
copy_aad(uint8_t *to, const uint8_t *from, size_t length)
{
	if (length >= 8 && length <= 16) {
		memcpy(to, from, 8);
		memcpy(to + length - 8, from + length - 8, 8);
	} else {
		memcpy(to, from, length);
	}
}

/* Posts a UMR that joins a tag to its ciphertext. */
static __rte_always_inline struct mlx5sig_sge
join_tag(struct mlx5sig_crypto_qp *qp, struct mlx5sig_sge ciphertext, struct mlx5sig_sge tag)
{
	const struct mlx5sig_sge sges[] = { ciphertext, tag };

	return mlx5sig_mkey_pool_map(
		&qp->queue, &qp->pool, MLX5SIG_SOURCE,
		&(struct mlx5sig_layout){ .sges = sges, .count = RTE_DIM(sges) });
}

static __rte_always_inline void
post_packet(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
	    const struct mlx5sig_binding *binding, struct packet *packet, bool encrypts)
{
	struct mlx5sig_queue *queue = &qp->queue;
	uint8_t *metadata = mlx5sig_mmo_metadata(&qp->pool, mlx5sig_queue_next_slot(queue));
	struct mlx5sig_wqe_flags flags = mlx5sig_gcm_flags(qp);
	struct mlx5sig_sq *sq = &queue->hw.sq, place;

	mlx5sig_claim(qp, mlx5sig_output_mbuf(op->sym));
	if (packet->aad.address != packet->source.address)
		copy_aad((uint8_t *)(uintptr_t)packet->source.address,
			 (const uint8_t *)(uintptr_t)packet->aad.address, packet->aad.length);
	mlx5sig_store_gcm_metadata(metadata, op, binding, packet->aad.length);
	if (unlikely(packet->tag.length != 0)) {
		struct mlx5sig_sge *sealed = encrypts ? &packet->destination : &packet->source;

		*sealed = join_tag(qp, *sealed, packet->tag);
		if (flags.fence == PRM_FENCE_NONE)
			flags.fence = PRM_FENCE_SMALL;
	}
	place = mlx5sig_sq_view(mlx5sig_wqe_segment(sq, 0), sq->qpn, sq->head);
	mlx5sig_wqe_mmo(
		&place, flags, PRM_MMO_CRYPTO, binding->gcm_params,
		&(struct mlx5sig_sge){ (uintptr_t)metadata, 0, qp->pool.umem.object.number },
		&packet->source, &packet->destination);
	sq->last_wqe = place.last_wqe;
	sq->head = place.head;
	mlx5sig_queue_end_group(queue);
	qp->fence_is_due = !encrypts;
}

int
mlx5sig_prepare_gcm_payload(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
			    const struct mlx5sig_binding *binding)
{
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_sgl *source = &queue->source;
	struct packet packet;
	int ret;

	if (read_packet(qp, sym, binding, false, &packet) &&
	    find_recent_lkeys(queue, &packet, false)) {
		source->sges[0] = (struct mlx5sig_sge){ packet.source.address + packet.aad.length,
							sym->aead.data.length, packet.source.lkey };
		source->count = 1;
		return 0;
	}
	ret = mlx5sig_prepare_gcm(qp, sym, binding);
	source->count = 0;
	if (ret == 0)
		ret = mlx5sig_sgl_add_chain(queue, source, sym->m_src, sym->aead.data.offset,
					    sym->aead.data.length);
	return ret != 0 ? ret : mlx5sig_sgl_find_lkeys(queue, source->sges, source->count, false);
}

int
mlx5sig_post_prepared_gcm(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
			  const struct mlx5sig_binding *binding, uint32_t aad_length)
{
	uint8_t *metadata = mlx5sig_mmo_metadata(&qp->pool, mlx5sig_queue_next_slot(&qp->queue));
	int ret;

	mlx5sig_store_gcm_metadata(metadata, op, binding, aad_length);
	ret = mlx5sig_mmo_post(&qp->queue, &qp->pool, PRM_MMO_CRYPTO, binding->gcm_params,
			       mlx5sig_gcm_flags(qp));
	/* A peer can send a wrong tag at will. A fence keeps later ops safe to post again. */
	if (ret == 0)
		qp->fence_is_due = !binding->encrypts;
	return ret;
}

/* For any op. */
static __rte_noinline int
post_scattered(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
	       const struct mlx5sig_binding *binding, bool begun)
{
	const int ret = begun ? 0 : mlx5sig_prepare_gcm(qp, op->sym, binding);

	return ret != 0 ? ret : mlx5sig_post_prepared_gcm(qp, op, binding, binding->aad_length);
}

/* Posts the op, and the packets of the same session that follow it. op_posted stays at the last. */
static __rte_always_inline int
post_packets(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
	     const struct mlx5sig_binding *binding, bool encrypts)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const void *const session = op->sym->session;

	for (bool is_first = true;; is_first = false) {
		struct packet packet;

		if (unlikely(!read_packet(qp, op->sym, binding, encrypts, &packet) ||
			     !has_place_for_aad(qp, op->sym, binding, &packet)))
			return is_first ? post_scattered(qp, op, binding, false) : 0;
		if (unlikely(!find_recent_lkeys(queue, &packet, encrypts))) {
			const int ret = is_first ? find_lkeys(queue, &packet, encrypts) : 0;

			if (!is_first || ret != 0)
				return ret;
		}
		queue->op_posted += !is_first;
		queue->statuses[queue->op_posted & queue->op_mask] = MLX5SIG_SUCCEEDED;
		post_packet(qp, op, binding, &packet, encrypts);
		if (queue->op_posted + 1 == queue->op_tail || !mlx5sig_queue_has_room(queue))
			return 0;
		op = queue->ops[(queue->op_posted + 1) & queue->op_mask];
		if (!mlx5sig_op_is_symmetric(op) || op->sym->session != session)
			return 0;
	}
}

int
mlx5sig_post_gcm(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		 const struct mlx5sig_binding *binding, bool begun)
{
	if (unlikely(begun))
		return post_scattered(qp, op, binding, true);
	return binding->encrypts ? post_packets(qp, op, binding, true) :
				   post_packets(qp, op, binding, false);
}
