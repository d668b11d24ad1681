/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Decryption after a wrong GCM tag. The adapter answers one by stopping the QP, and a peer can send
 * them at will. So the queue is wary for a while: it decrypts by two encryptions, which cannot
 * fail.
 *
 *   1. Encrypting the ciphertext gives the plaintext, as both directions XOR the same stream.
 *   2. Encrypting that, with the AAD, gives the tag that the op should have.
 *
 * Both write to the queue's scratch memory. On their completion the driver compares the tags, and
 * only then copies the plaintext to the op's destination. A wary queue has hooks of its own, so
 * that other queues pay nothing for this. A GMAC has no payload, and needs only step 2.
 */

#include "gcm.h"

/* The ops after the last wrong tag for which a queue stays wary: enough to dwarf one recovery. */
#define WARY_OPS 4096
/* It bounds the ops in flight. One that is too large for it takes longer than a recovery anyway. */
#define SCRATCH_SIZE (512u << 10)

/* The start of an op's scratch memory. The output of step 1 follows, and then that of step 2. */
struct mlx5sig_tag_check {
	uint8_t metadata[prm_gcm_metadata_size]; /* of step 2 */
	uint8_t *plaintext;
	uint8_t *true_tag;
	const uint8_t *given_tag;
	uint32_t length; /* of the plaintext */
	uint32_t tag_length;
} __rte_cache_aligned;

/* A step's output: AAD, payload and tag. */
static size_t
output_size(const struct rte_crypto_op *op, const struct mlx5sig_binding *binding)
{
	const size_t length = binding->algorithm == MLX5SIG_GMAC ? op->sym->auth.data.length :
								   op->sym->aead.data.length;

	return RTE_ALIGN_CEIL(binding->aad_length + length + PRM_GCM_MAX_TAG, RTE_CACHE_LINE_SIZE);
}

static size_t
scratch_size(const struct rte_crypto_op *op, const struct mlx5sig_binding *binding)
{
	return sizeof(struct mlx5sig_tag_check) + 2 * output_size(op, binding);
}

static struct mlx5sig_sge
in_scratch(const struct mlx5sig_crypto_qp *qp, const uint8_t *memory, uint32_t length)
{
	return (struct mlx5sig_sge){ (uintptr_t)memory, length, qp->pool.scratch.object.number };
}

static const struct mlx5sig_wqe_flags last_step = { PRM_FENCE_STRONG, PRM_CQE_ALWAYS };

/* Writes both steps. The op must fit. */
static int
write_gcm_steps(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
		const struct mlx5sig_binding *binding, const uint8_t *params,
		struct mlx5sig_tag_check *check)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const uint32_t slot = mlx5sig_queue_next_slot(queue), length = op->sym->aead.data.length;
	const uint32_t aad_length = binding->aad_length, tag_length = binding->tag_length;
	uint8_t *const opened = (uint8_t *)(check + 1), *sealed = opened + output_size(op, binding);
	const struct mlx5sig_sge metadata = in_scratch(qp, check->metadata, 0);
	const struct mlx5sig_sge source = in_scratch(qp, opened, aad_length + length);
	const struct mlx5sig_sge destination = in_scratch(qp, sealed, source.length + tag_length);
	const int ret = mlx5sig_prepare_gcm_payload(qp, op->sym, binding);

	if (ret != 0)
		return ret;
	if (length != 0) {
		queue->destination.sges[0] =
			in_scratch(qp, opened + aad_length, length + tag_length);
		queue->destination.count = 1;
		mlx5sig_store_gcm_metadata(mlx5sig_mmo_metadata(&qp->pool, slot), op, binding, 0);
		if (!mlx5sig_mmo_write(queue, &qp->pool, PRM_MMO_CRYPTO, params,
				       mlx5sig_gcm_flags(qp)))
			return -EINPROGRESS;
	}
	if (aad_length != 0)
		memcpy(opened, mlx5sig_aad_of(qp, op->sym, binding), aad_length);
	check->plaintext = opened + aad_length;
	check->true_tag = sealed + aad_length + length;
	check->given_tag = op->sym->aead.digest.data;
	check->length = length;
	mlx5sig_store_gcm_metadata(check->metadata, op, binding, aad_length);
	mlx5sig_wqe_mmo(&queue->hw.sq, last_step, PRM_MMO_CRYPTO, params, &metadata, &source,
			&destination);
	return 0;
}

static int
write_gmac_step(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
		const struct mlx5sig_binding *binding, const uint8_t *params,
		struct mlx5sig_tag_check *check)
{
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_sgl *source = &queue->source;
	const uint32_t length = op->sym->auth.data.length;
	uint8_t *const output = (uint8_t *)(check + 1);
	const int ret = mlx5sig_prepare_auth(qp, op->sym, binding);

	if (ret != 0)
		return ret;
	/* The given tag ends the source's last SGE, and is left out. */
	source->sges[source->count - 1].length -= binding->tag_length;
	source->count -= source->sges[source->count - 1].length == 0;
	queue->destination.sges[0] = in_scratch(qp, output, length + binding->tag_length);
	queue->destination.count = 1;
	*check = (struct mlx5sig_tag_check){ .plaintext = output,
					     .true_tag = output + length,
					     .given_tag = op->sym->auth.digest.data };
	mlx5sig_store_gcm_metadata(mlx5sig_mmo_metadata(&qp->pool, mlx5sig_queue_next_slot(queue)),
				   op, binding, length);
	return mlx5sig_mmo_write(queue, &qp->pool, PRM_MMO_CRYPTO, params, last_step) ?
		       0 :
		       -EINPROGRESS;
}

/* Posts the steps as one group. */
static int
post_steps(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
	   const struct mlx5sig_binding *binding)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const uint32_t slot = mlx5sig_queue_next_slot(queue);
	struct mlx5sig_tag_check *check =
		RTE_PTR_ADD(qp->pool.scratch.memory, qp->gcm.scratch_used);
	uint8_t params[prm_gcm_params_size];
	int ret;

	memcpy(params, binding->gcm_params, sizeof(params));
	PRM_SET(prm_gcm_params, params, decrypt, 0);
	ret = binding->algorithm == MLX5SIG_GMAC ? write_gmac_step(qp, op, binding, params, check) :
						   write_gcm_steps(qp, op, binding, params, check);
	if (ret != 0)
		return ret;
	check->tag_length = binding->tag_length;
	mlx5sig_claim(qp, op->sym->m_src);
	mlx5sig_claim(qp, mlx5sig_output_mbuf(op->sym));
	mlx5sig_queue_end_group(queue);
	qp->fence_is_due = true;
	qp->gcm.scratch_used += scratch_size(op, binding);
	qp->gcm.checks[slot] = check;
	qp->gcm.checking |= RTE_BIT64(slot);
	return 0;
}

/* False if the op has to wait. */
static bool
post_decryption(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
		const struct mlx5sig_binding *binding)
{
	struct mlx5sig_queue *queue = &qp->queue;
	int ret;

	if (qp->gcm.checking == 0)
		qp->gcm.scratch_used = 0;
	if (scratch_size(op, binding) > SCRATCH_SIZE - qp->gcm.scratch_used)
		return false;
	ret = post_steps(qp, op, binding);
	if (ret == -EAGAIN || ret == -EINPROGRESS)
		return false;
	/* It counts as failed until its tag has been compared. */
	queue->statuses[queue->op_posted++ & queue->op_mask] =
		ret == 0 ? MLX5SIG_FAILED : mlx5sig_status_of_error(ret);
	return true;
}

/* Has the usual hook post the next op, and no more. False if it has to wait. */
static bool
post_as_usual(struct mlx5sig_crypto_qp *qp)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const uint32_t tail = queue->op_tail, next = queue->op_posted + 1;

	queue->op_tail = next;
	qp->gcm.usual_hooks->post(queue);
	queue->op_tail = tail;
	return queue->op_posted == next;
}

/* NULL unless it is a GCM or GMAC op with a source, whose session has been used on this device. */
static const struct mlx5sig_binding *
gcm_binding_of(struct mlx5sig_queue *queue, const struct rte_crypto_op *op)
{
	const struct mlx5sig_binding *binding =
		mlx5sig_op_has_session(op) ? mlx5sig_binding_of(queue, op) : NULL;

	if (binding == NULL ||
	    (binding->algorithm != MLX5SIG_GCM && binding->algorithm != MLX5SIG_GMAC) ||
	    op->sym->m_src == NULL)
		return NULL;
	return binding;
}

/* False if the op has to wait. One does if it may share a buffer with a check in flight. */
static bool
post_next(struct mlx5sig_crypto_qp *qp)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const struct rte_crypto_op *op = mlx5sig_queue_next_op(queue);
	const struct mlx5sig_binding *binding = gcm_binding_of(queue, op);

	if (qp->gcm.checking != 0 && (binding == NULL || mlx5sig_is_claimed(qp, op->sym->m_src) ||
				      mlx5sig_is_claimed(qp, mlx5sig_output_mbuf(op->sym))))
		return false;
	if (binding == NULL || binding->encrypts || queue->op_begun || qp->wide_slots != 0 ||
	    scratch_size(op, binding) > SCRATCH_SIZE)
		return post_as_usual(qp);
	return post_decryption(qp, op, binding);
}

static void
post(struct mlx5sig_queue *queue)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);

	/* A recovery ends groups without a completion. */
	if (queue->group_head == queue->group_tail)
		qp->gcm.checking = 0;
	while (qp->gcm.wary_ops != 0 && mlx5sig_queue_may_post(queue) && post_next(qp))
		qp->gcm.wary_ops--;
	if (qp->gcm.wary_ops == 0 && qp->gcm.checking == 0) {
		queue->hooks = qp->gcm.usual_hooks;
		queue->hooks->post(queue);
	}
}

/* In constant time. A tag has 12 or 16 bytes, so its first and last 8 cover it. */
static bool
tags_match(const struct mlx5sig_tag_check *check)
{
	uint64_t difference = 0;

	for (size_t half = 0; half < 2; half++) {
		const size_t at = half * (check->tag_length - sizeof(uint64_t));
		uint64_t given, wanted;

		memcpy(&given, check->given_tag + at, sizeof(given));
		memcpy(&wanted, check->true_tag + at, sizeof(wanted));
		difference |= given ^ wanted;
	}
	return difference == 0;
}

static void
copy_to_chain(const struct rte_mbuf *mbuf, uint32_t offset, const uint8_t *from, uint32_t length)
{
	const struct mlx5sig_vectors *vectors = mlx5sig_vectors_of(mbuf);

	for (uint32_t i = 0; length > 0; i++, mbuf = mbuf->next) {
		const struct mlx5sig_sge segment =
			vectors != NULL ? vectors->sges[i] :
					  (struct mlx5sig_sge){ rte_pktmbuf_mtod(mbuf, uintptr_t),
								mbuf->data_len };
		const uint32_t skipped = RTE_MIN(offset, segment.length);
		const uint32_t part = RTE_MIN(length, segment.length - skipped);

		if (part != 0)
			memcpy((uint8_t *)(uintptr_t)segment.address + skipped, from, part);
		offset -= skipped;
		from += part;
		length -= part;
	}
}

/* Gives the op its plaintext, if its tag is right. */
static void
deliver(struct mlx5sig_queue *queue, uint32_t slot)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	const uint32_t index = mlx5sig_queue_slot_op(queue, slot);
	const struct rte_crypto_sym_op *sym = ((struct rte_crypto_op *)queue->ops[index])->sym;
	const struct mlx5sig_tag_check *check = qp->gcm.checks[slot];

	if (tags_match(check)) {
		copy_to_chain(mlx5sig_output_mbuf(sym), sym->aead.data.offset, check->plaintext,
			      check->length);
		queue->statuses[index] = MLX5SIG_SUCCEEDED;
	} else {
		queue->statuses[index] = MLX5SIG_CHECK_FAILED;
		qp->gcm.wary_ops = WARY_OPS;
	}
}

static void
completed(struct mlx5sig_queue *queue, uint32_t slot, uint32_t byte_count)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	const struct mlx5sig_tag_check *check = qp->gcm.checks[slot];

	qp->gcm.usual_hooks->completed(queue, slot, byte_count);
	if (!(qp->gcm.checking & RTE_BIT64(slot)))
		return;
	qp->gcm.checking &= ~RTE_BIT64(slot);
	mlx5sig_queue_access_buffers(queue, slot, deliver);
	/* Tags of other messages under the same IV would give away the hash key. */
	memset(check->plaintext + check->length, 0, PRM_GCM_MAX_TAG);
	memset(check->true_tag, 0, PRM_GCM_MAX_TAG);
}

void
mlx5sig_become_wary(struct mlx5sig_crypto_qp *qp)
{
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_gcm_state *gcm = &qp->gcm;

	/* The first time. Without the memory, each wrong tag costs a recovery. */
	if (gcm->usual_hooks == NULL) {
		gcm->usual_hooks = queue->hooks;
		gcm->wary_hooks = *queue->hooks;
		gcm->wary_hooks.post = post;
		gcm->wary_hooks.completed = completed;
		mlx5sig_mkey_pool_add_scratch(queue, &qp->pool, SCRATCH_SIZE);
	}
	if (qp->pool.scratch.memory != NULL) {
		gcm->wary_ops = WARY_OPS;
		queue->hooks = &gcm->wary_hooks;
	}
}
