/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files that handle AES-GCM and AES-GMAC ops share. */

#ifndef MLX5SIG_CRYPTO_GCM_H
#define MLX5SIG_CRYPTO_GCM_H

#include "qp.h"

/* The longest AAD that is copied into an mbuf's headroom. */
#define MLX5SIG_GCM_HEADROOM 64
/* The most bytes between the AAD and the payload with crypto_mode=ipsec_opt: ESP's IV. */
#define MLX5SIG_MAX_ESP_IV 16

static inline struct rte_mbuf *
mlx5sig_output_mbuf(const struct rte_crypto_sym_op *sym)
{
	return sym->m_dst != NULL ? sym->m_dst : sym->m_src;
}

static inline uint8_t *
mlx5sig_payload_in(const struct rte_mbuf *mbuf, const struct rte_crypto_sym_op *sym)
{
	return rte_pktmbuf_mtod_offset(mbuf, uint8_t *, sym->aead.data.offset);
}

/* Whether the source's payload and the destination's each lie in the first segment. */
static inline bool
mlx5sig_is_one_segment(const struct rte_crypto_sym_op *sym)
{
	const uint64_t end = (uint64_t)sym->aead.data.offset + sym->aead.data.length;

	return sym->m_src != NULL && end <= sym->m_src->data_len &&
	       end <= mlx5sig_output_mbuf(sym)->data_len;
}

/* Whether the op is AAD, IV, payload and tag in a row, with room for the same in its destination.
 */
static inline bool
mlx5sig_is_esp(const struct rte_crypto_sym_op *sym, uint32_t aad_length, bool encrypts)
{
	const struct rte_mbuf *source = sym->m_src, *destination = mlx5sig_output_mbuf(sym);
	uintptr_t header;

	if (aad_length == 0 || !mlx5sig_is_one_segment(sym))
		return false;
	header = (uintptr_t)mlx5sig_payload_in(source, sym) - (uintptr_t)sym->aead.aad.data;
	return header - aad_length <= MLX5SIG_MAX_ESP_IV &&
	       header <= RTE_MIN(source->data_off, destination->data_off) + sym->aead.data.offset &&
	       sym->aead.digest.data == mlx5sig_payload_in(encrypts ? destination : source, sym) +
						sym->aead.data.length;
}

/* Where the op's AAD lies while it is in the queue: ipsec.c may have moved it. */
static inline uint8_t *
mlx5sig_aad_of(const struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
	       const struct mlx5sig_binding *binding)
{
	if (qp->crypto->args.ipsec_opt &&
	    mlx5sig_is_esp(sym, binding->aad_length, binding->encrypts))
		return mlx5sig_payload_in(sym->m_src, sym) - binding->aad_length;
	return sym->aead.aad.data;
}

/*
 * The driver sometimes writes to an op's buffer itself, which is out of order with the WQEs in
 * flight. So such a group claims the buffer. Buffers with the same hash share a claim.
 */
static inline uint32_t *
mlx5sig_claim_of(struct mlx5sig_crypto_qp *qp, const struct rte_mbuf *mbuf)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);

	return &qp->gcm.claims[(uintptr_t)mbuf->buf_addr * golden_ratio >>
			       (64 - MLX5SIG_LOG_CLAIMS)];
}

/* For the group that is being written. */
static inline void
mlx5sig_claim(struct mlx5sig_crypto_qp *qp, const struct rte_mbuf *mbuf)
{
	*mlx5sig_claim_of(qp, mbuf) = qp->queue.group_tail + 1;
}

/* Whether a group in flight may have claimed the mbuf's buffer. */
static inline bool
mlx5sig_is_claimed(struct mlx5sig_crypto_qp *qp, const struct rte_mbuf *mbuf)
{
	return *mlx5sig_claim_of(qp, mbuf) - 1 - qp->queue.group_head <
	       qp->queue.group_tail - qp->queue.group_head;
}

static inline void
mlx5sig_store_gcm_metadata(uint8_t *metadata, const struct rte_crypto_op *op,
			   const struct mlx5sig_binding *binding, uint32_t aad_length)
{
	const uint32_t tag_length = binding->tag_length;

	memset(metadata, 0, prm_gcm_metadata_size);
	PRM_SET(prm_gcm_metadata, metadata, tag_length, tag_length);
	PRM_SET(prm_gcm_metadata, metadata, aad_length, aad_length);
	memcpy(metadata + PRM_OFFSET(prm_gcm_metadata, iv),
	       rte_crypto_op_ctod_offset(op, const uint8_t *, binding->iv_offset), PRM_GCM_IV_SIZE);
}

/* The flags of an op's first MMO WQE. */
static inline struct mlx5sig_wqe_flags
mlx5sig_gcm_flags(const struct mlx5sig_crypto_qp *qp)
{
	return (struct mlx5sig_wqe_flags){ qp->fence_is_due ? PRM_FENCE_STRONG : PRM_FENCE_NONE,
					   PRM_CQE_ON_FIRST_ERROR };
}

/* Puts an SGE in front of an SGL. With may_join, it joins the first SGE if it is adjacent. */
static inline void
mlx5sig_prepend(struct mlx5sig_sgl *sgl, struct mlx5sig_sge sge, bool may_join)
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
static inline struct mlx5sig_sge
mlx5sig_aad_sink(const struct mlx5sig_crypto_qp *qp, uint32_t length)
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

/* gcm.c. Each returns as mlx5sig_post_t does. The first is for an op with no data and no AAD. */
int mlx5sig_check_empty_gcm(struct mlx5sig_queue *queue);
/* Posts an op whose SGLs the queue holds. */
int mlx5sig_post_prepared_gcm(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
			      const struct mlx5sig_binding *binding, uint32_t aad_length);
/* Checks a decryption, and gives queue->source its payload alone. */
int mlx5sig_prepare_gcm_payload(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
				const struct mlx5sig_binding *binding);

/* gcm_wary.c: call it when the adapter has reported a wrong tag. */
__rte_cold void mlx5sig_become_wary(struct mlx5sig_crypto_qp *qp);

/* ipsec.c: the burst functions for crypto_mode=ipsec_opt. */
uint16_t mlx5sig_ipsec_enqueue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count);
uint16_t mlx5sig_ipsec_dequeue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count);

#endif
