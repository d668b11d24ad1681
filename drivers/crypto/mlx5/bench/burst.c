/* SPDX-License-Identifier: BSD-3-Clause */

/* The burst calls of a device with bench_sig: they swap each op for its stand-in, and back. */

#include "bench/stand_ins.h"
#include "gcm.h"

#define BURST 64

/* NULL for an op that runs, or is refused, as it is. */
static inline const struct mlx5sig_binding *
binding_with_job(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op)
{
	const struct mlx5sig_binding *binding;

	if (!mlx5sig_op_has_session(op))
		return NULL;
	binding = mlx5sig_binding_of(&qp->queue, op);
	if (unlikely(binding == NULL) &&
	    mlx5sig_session_bind(mlx5sig_session_of(op), qp->crypto) == 0)
		binding = mlx5sig_binding_of(&qp->queue, op);
	return binding != NULL && binding->bench != NULL ? binding : NULL;
}

static inline struct rte_crypto_op *
stand_in_for(struct rte_crypto_op *given, const struct mlx5sig_binding *binding,
	     struct stand_in *stand_in)
{
	struct mlx5sig_bench *bench = binding->bench;
	struct stand_in_session *session = bench->sessions;
	struct rte_crypto_op *op = (struct rte_crypto_op *)stand_in->header;
	struct rte_crypto_sym_op *sym = op->sym;
	const uint32_t length = given->sym->cipher.data.length;
	bool fits = true;

	stand_in->given = given;
	sym->m_src = given->sym->m_src;
	sym->m_dst = given->sym->m_dst;
	sym->cipher.data = given->sym->cipher.data;
	stand_in->values.dst_offset = sym->cipher.data.offset;
	if (bench->takes_iv)
		memcpy(stand_in->iv, (uint8_t *)given + binding->iv_offset, sizeof(stand_in->iv));
	else
		memset(stand_in->iv, 0, sizeof(stand_in->iv));
	if (bench->op_is_block) {
		while (session->block_size != length &&
		       session < &bench->sessions[bench->session_count - 1])
			session++;
		fits = session->block_size == length;
	} else if (bench->stride != 0) {
		fits = length % session->block_size == 0 && length <= SOURCE_DATA;
		sym->m_dst = sym->m_dst != NULL ? sym->m_dst : sym->m_src;
		sym->m_src = &bench->source.vectors.mbuf;
		sym->cipher.data.offset = 0;
		sym->cipher.data.length = length / session->block_size * bench->stride;
	}
	if (unlikely(!fits)) {
		sym->m_src = &bench->refusal.mbuf;
		sym->cipher.data.length = RTE_MAX(bench->stride, session->block_size);
	}
	sym->session = header_of(session);
	return op;
}

uint16_t
mlx5sig_bench_enqueue_burst(void *generic, struct rte_crypto_op **ops, uint16_t count)
{
	struct mlx5sig_crypto_qp *qp = generic;
	const struct mlx5sig_queue *queue = &qp->queue;
	const enqueue_pkt_burst_t enqueue =
		qp->crypto->args.ipsec_opt ? mlx5sig_ipsec_enqueue_burst : mlx5sig_enqueue_burst;
	/* Acquire pairs with the release in the dequeue below. */
	const uint32_t used =
		queue->op_accepted - __atomic_load_n(&qp->bench->op_head, __ATOMIC_ACQUIRE);
	uint16_t accepted = 0;

	if (unlikely(queue->device->is_inherited))
		return enqueue(qp, ops, count);
	count = RTE_MIN(count, queue->op_mask + 1 - used);
	while (accepted < count) {
		const uint16_t part = RTE_MIN(count - accepted, BURST);
		struct rte_crypto_op *burst[BURST];
		uint16_t taken;

		for (uint16_t i = 0; i < part; i++) {
			struct rte_crypto_op *op = ops[accepted + i];
			const struct mlx5sig_binding *binding = binding_with_job(qp, op);
			struct stand_in *stand_in =
				&qp->bench->ops[(queue->op_accepted + i) & queue->op_mask];

			burst[i] = binding != NULL ? stand_in_for(op, binding, stand_in) : op;
		}
		taken = enqueue(qp, burst, part);
		accepted += taken;
		if (taken < part)
			break;
	}
	return accepted;
}

uint16_t
mlx5sig_bench_dequeue_burst(void *generic, struct rte_crypto_op **ops, uint16_t count)
{
	struct mlx5sig_crypto_qp *qp = generic;
	struct mlx5sig_bench_ring *ring = qp->bench;
	const uint32_t first = qp->queue.op_head;

	count = qp->crypto->args.ipsec_opt ? mlx5sig_ipsec_dequeue_burst(qp, ops, count) :
					     mlx5sig_dequeue_burst(qp, ops, count);
	for (uint16_t i = 0; i < count; i++) {
		struct stand_in *stand_in = &ring->ops[(first + i) & qp->queue.op_mask];

		if ((void *)ops[i] == stand_in->header) {
			stand_in->given->status = ops[i]->status;
			ops[i] = stand_in->given;
		}
	}
	/* Release pairs with the acquire in the enqueue above: the stand-ins are free. */
	__atomic_store_n(&ring->op_head, qp->queue.op_head, __ATOMIC_RELEASE);
	return count;
}
