/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-GCM ops. The engine wants AAD, payload and tag as one range, wherever they lie. */

#include "qp.h"

#define LOG_MAX_SIZE 30u

static int
check_op(struct mlx5sig_queue *queue, const struct rte_crypto_sym_op *sym,
	 const struct mlx5sig_binding *binding)
{
	const unsigned int log_size = queue->device->crypto_caps.log_gcm_max_size; /* 0: no limit */
	const uint64_t most =
		RTE_BIT64(log_size == 0 ? LOG_MAX_SIZE : RTE_MIN(log_size, LOG_MAX_SIZE));

	if (sym->aead.digest.data == NULL ||
	    (sym->aead.aad.data == NULL && binding->aad_length != 0))
		return MLX5SIG_OP_FAIL(queue, EINVAL,
				       "its aead.digest.data or aead.aad.data is NULL");
	if (unlikely(sym->aead.data.length == 0) && binding->aad_length == 0 &&
	    (mlx5sig_withheld_features(queue->device) & MLX5SIG_FEATURE_BIT(EMPTY_GCM)))
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"it has neither data nor AAD, which failed this adapter's self-test");
	if ((uint64_t)binding->aad_length + sym->aead.data.length + binding->tag_length > most)
		return MLX5SIG_OP_FAIL(queue, EINVAL,
				       "its %u bytes, with AAD and tag, exceed the GCM engine's %u",
				       sym->aead.data.length, (uint32_t)most);
	return 0;
}

/* Puts an SGE in front of an SGL. With may_join, it joins the first SGE if it is adjacent. */
static void
prepend(struct mlx5sig_sgl *sgl, struct mlx5sig_sge sge, bool may_join)
{
	if (sge.length == 0)
		return;
	if (may_join && sgl->count > 0 && sge.address + sge.length == sgl->sges[0].address) {
		sge.length += sgl->sges[0].length;
	} else {
		memmove(&sgl->sges[1], &sgl->sges[0], sgl->count * sizeof(sge));
		sgl->count++;
	}
	sgl->sges[0] = sge;
}

/* Where the AAD's copy goes. As in DPDK's driver it is real memory, not the null mkey. */
static struct mlx5sig_sge
aad_sink(const struct mlx5sig_crypto_qp *qp, uint32_t length)
{
	const uint8_t *metadata =
		mlx5sig_mmo_metadata(&qp->pool, mlx5sig_queue_next_slot(&qp->queue));
	const struct mlx5sig_umem *shared = &qp->queue.device->sink_umem;

	if (length > MLX5SIG_SLOT_AAD_SIZE)
		return (struct mlx5sig_sge){ (uintptr_t)shared->memory, length,
					     shared->object.number };
	return (struct mlx5sig_sge){ (uintptr_t)metadata + prm_gcm_metadata_size, length,
				     qp->pool.umem.object.number };
}

int
mlx5sig_prepare_gcm(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
		    const struct mlx5sig_binding *binding)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const struct mlx5sig_sge aad = { (uintptr_t)sym->aead.aad.data, binding->aad_length };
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
		ret = mlx5sig_sgl_add_chain(queue, destination,
					    sym->m_dst != NULL ? sym->m_dst : sym->m_src, offset,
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
	prepend(source, aad, true);
	if (aad_in_front)
		prepend(destination, aad, true);
	ret = mlx5sig_sgl_find_op_lkeys(queue);
	if (ret != 0)
		return ret;
	if (!aad_in_front)
		prepend(destination, aad_sink(qp, aad.length), false);
	return 0;
}

int
mlx5sig_post_gcm(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		 const struct mlx5sig_binding *binding, bool begun)
{
	uint8_t *metadata = mlx5sig_mmo_metadata(&qp->pool, mlx5sig_queue_next_slot(&qp->queue));
	const struct mlx5sig_wqe_flags flags = { qp->fence_is_due ? PRM_FENCE_STRONG :
								    PRM_FENCE_NONE,
						 PRM_CQE_ON_FIRST_ERROR };
	int ret;

	if (!begun) {
		ret = mlx5sig_prepare_gcm(qp, op->sym, binding);
		if (ret != 0)
			return ret;
	}
	PRM_STORE(prm_gcm_metadata, metadata, .tag_length = binding->tag_length,
		  .aad_length = binding->aad_length);
	memcpy(metadata + PRM_OFFSET(prm_gcm_metadata, iv),
	       rte_crypto_op_ctod_offset(op, uint8_t *, binding->iv_offset), PRM_GCM_IV_SIZE);
	ret = mlx5sig_mmo_post(&qp->queue, &qp->pool, PRM_MMO_CRYPTO, binding->gcm_params, flags);
	if (ret != 0)
		return ret;
	/* A peer can send a wrong tag at will. A fence keeps later ops safe to post again. */
	qp->fence_is_due = !binding->encrypts;
	return 0;
}
