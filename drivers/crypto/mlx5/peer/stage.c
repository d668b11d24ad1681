/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Ops for a peer that take several passes. A connected QP cannot run a pass on local memory, so a
 * second queue pair does that, between the op's buffers and a stage: a copy of the bytes on the
 * wire. The stage is then written, read or bound as plain memory.
 */

#include "peer/remote.h"

#include <stdlib.h>

#include <rte_malloc.h>
#include <rte_pause.h>

#include "raw.h"

#define MAX_STAGE_SIZE (4 << 20)

struct mlx5sig_stage {
	struct mlx5sig_raw_op op; /* the local one */
	uint8_t *bytes;
	struct mlx5sig_sge sge; /* of those */
	bool sends;
	struct mlx5sig_sge vectors[]; /* a bound key needs them after its op has come back */
};

void
mlx5sig_stage_free(struct mlx5sig_stage *stage)
{
	if (stage == NULL)
		return;
	/* It may hold plaintext. */
	if (stage->bytes != NULL)
		explicit_bzero(stage->bytes, stage->sge.length);
	rte_free(stage->bytes);
	free(stage);
}

/* Its other metadata is zeros, as the wire has none of its own to leave alone. */
static struct mlx5sig_stage *
new_stage(const struct mlx5sig_queue *queue, bool sends)
{
	const struct mlx5sig_sgl *chain = sends ? &queue->source : &queue->destination;
	const uint32_t length = (sends ? queue->destination : queue->source).sges[0].length;
	const size_t size = sizeof(struct mlx5sig_stage) + chain->count * sizeof(*chain->sges);
	struct mlx5sig_stage *stage =
		aligned_alloc(RTE_CACHE_LINE_SIZE, RTE_CACHE_LINE_ROUNDUP(size));

	if (stage == NULL)
		return NULL;
	memset(stage, 0, sizeof(*stage));
	stage->bytes = rte_zmalloc_socket("mlx5sig stage", length, 0, queue->socket);
	if (stage->bytes == NULL) {
		free(stage);
		return NULL;
	}
	stage->sge = (struct mlx5sig_sge){ (uintptr_t)stage->bytes, length };
	stage->sends = sends;
	memcpy(stage->vectors, chain->sges, chain->count * sizeof(*chain->sges));
	mlx5sig_vectors_init(&stage->op.buffers[sends ? MLX5SIG_SOURCE : MLX5SIG_DESTINATION],
			     stage->vectors, chain->count);
	mlx5sig_vectors_init(&stage->op.buffers[sends ? MLX5SIG_DESTINATION : MLX5SIG_SOURCE],
			     &stage->sge, 1);
	return stage;
}

static void
copy_op(struct mlx5sig_stage *stage, struct rte_crypto_op *op,
	const struct mlx5sig_binding *binding, struct rte_cryptodev_sym_session *session)
{
	struct rte_crypto_op *local = mlx5sig_raw_header(&stage->op);

	local->type = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
	rte_crypto_op_attach_sym_session(local, session);
	local->sym->m_src = &stage->op.buffers[MLX5SIG_SOURCE].mbuf;
	local->sym->m_dst = &stage->op.buffers[MLX5SIG_DESTINATION].mbuf;
	local->sym->cipher.data.length = op->sym->cipher.data.length;
	stage->op.values.src = mlx5sig_op_values(op, &binding->tmpl)->src;
	stage->op.values.dst = mlx5sig_op_values(op, &binding->tmpl)->dst;
	if (binding->algorithm == MLX5SIG_XTS)
		memcpy(stage->op.iv, RTE_PTR_ADD(op, binding->iv_offset), sizeof(stage->op.iv));
}

/* Waits for the adapter, at most as long as the second queue pair's timeout. */
static enum mlx5sig_status
run_locally(struct mlx5sig_crypto_qp *qp, struct mlx5sig_stage *stage)
{
	struct mlx5sig_queue_stats *stats = &qp->stager->queue.stats;
	struct rte_crypto_op *op = mlx5sig_raw_header(&stage->op);

	mlx5sig_enqueue_burst(qp->stager, &op, 1);
	while (mlx5sig_dequeue_burst(qp->stager, &op, 1) == 0)
		rte_pause();
	/* The application's op is what counts. */
	stats->enqueued = stats->dequeued = stats->refused = stats->failed = 0;
	if (op->status == RTE_CRYPTO_OP_STATUS_AUTH_FAILED)
		return MLX5SIG_CHECK_FAILED;
	if (op->status == RTE_CRYPTO_OP_STATUS_INVALID_ARGS)
		return MLX5SIG_REFUSED;
	return op->status == RTE_CRYPTO_OP_STATUS_SUCCESS ? MLX5SIG_SUCCEEDED : MLX5SIG_FAILED;
}

enum mlx5sig_status
mlx5sig_stage_end(struct mlx5sig_crypto_qp *qp, struct mlx5sig_stage *stage,
		  struct rte_pmd_mlx5sig_error *error)
{
	enum mlx5sig_status status = stage->sends ? MLX5SIG_SUCCEEDED : run_locally(qp, stage);

	*error = stage->op.values.error;
	if (status == MLX5SIG_SUCCEEDED && error->field != RTE_PMD_MLX5SIG_FIELD_NONE)
		status = MLX5SIG_CHECK_FAILED;
	mlx5sig_stage_free(stage);
	return status == MLX5SIG_REFUSED ? MLX5SIG_FAILED : status;
}

/* All that comes before the WQEs. */
static int
prepare(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
	const struct mlx5sig_binding *binding, struct mlx5sig_stage *stage)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const struct mlx5sig_queue_conf conf = { .depth = 1,
						 .socket = queue->socket,
						 .id = queue->id };
	struct rte_cryptodev_sym_session *session;
	enum mlx5sig_status status;
	int ret;

	if ((qp->stager == NULL && mlx5sig_crypto_qp_create(qp->crypto, conf, &qp->stager) != 0) ||
	    mlx5sig_session_for_raw_ops(mlx5sig_session_of(op), qp->crypto, &session) != 0)
		return MLX5SIG_OP_FAIL(queue, EIO, "the queue pair for its passes cannot be made");
	copy_op(stage, op, binding, session);
	ret = mlx5sig_sgl_find_lkeys(queue, &stage->sge, 1, true);
	if (ret != 0 || !stage->sends)
		return ret;
	status = run_locally(qp, stage);
	if (status == MLX5SIG_REFUSED)
		return -EINVAL;
	return status == MLX5SIG_FAILED ? -EIO : 0;
}

static void
post_transfer(struct mlx5sig_crypto_qp *qp, struct mlx5sig_stage *stage)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const struct mlx5sig_sge *wire = (stage->sends ? queue->destination : queue->source).sges;

	qp->stages[mlx5sig_queue_next_slot(queue)] = stage;
	mlx5sig_wqe_rdma(&queue->hw.sq, (struct mlx5sig_wqe_flags){ .cqe_mode = PRM_CQE_ALWAYS },
			 stage->sends ? PRM_OPCODE_RDMA_WRITE : PRM_OPCODE_RDMA_READ, wire->lkey,
			 wire->address, &stage->sge, 1);
	mlx5sig_queue_end_group(queue);
}

int
mlx5sig_post_staged(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		    const struct mlx5sig_binding *binding)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const bool sends = (qp->state.shape & MLX5SIG_MAPS_SOURCE) != 0;
	const bool is_idle = queue->group_head == queue->group_tail;
	const uint32_t length = (sends ? queue->destination : queue->source).sges[0].length;
	struct mlx5sig_stage *stage;
	int ret;

	if (length > MAX_STAGE_SIZE)
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"it has %u bytes on the wire, and an op that takes several passes can have %d; split it",
			length, MAX_STAGE_SIZE);
	/* Local ops in flight may still be writing its source. */
	if (!is_idle && !mlx5sig_queue_has_peer(queue))
		return -EAGAIN;
	stage = new_stage(queue, sends);
	if (stage == NULL && !is_idle)
		return -EAGAIN;
	if (stage == NULL)
		return MLX5SIG_OP_FAIL(queue, EIO,
				       "cannot stage its %u bytes; give DPDK more memory", length);
	ret = prepare(qp, op, binding, stage);
	if (ret == 0 && (qp->state.shape & MLX5SIG_BINDS))
		ret = mlx5sig_bind_stage(qp, mlx5sig_op_values(op, &binding->tmpl), stage,
					 &stage->sge, !sends);
	else if (ret == 0)
		post_transfer(qp, stage);
	if (ret != 0)
		mlx5sig_stage_free(stage);
	return ret;
}

void
mlx5sig_staged_completed(struct mlx5sig_crypto_qp *qp, uint32_t slot)
{
	struct mlx5sig_queue *queue = &qp->queue;
	const uint32_t index = mlx5sig_queue_slot_op(queue, slot);
	struct rte_crypto_op *op = queue->ops[index];

	if (qp->stages[slot] == NULL)
		return;
	queue->statuses[index] = mlx5sig_stage_end(
		qp, qp->stages[slot],
		&mlx5sig_op_values(op, &mlx5sig_binding_of(queue, op)->tmpl)->error);
	qp->stages[slot] = NULL;
}

void
mlx5sig_stages_drop(struct mlx5sig_crypto_qp *qp)
{
	for (size_t slot = 0; slot < RTE_DIM(qp->stages); slot++) {
		mlx5sig_stage_free(qp->stages[slot]);
		qp->stages[slot] = NULL;
	}
}
