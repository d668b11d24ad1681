/* SPDX-License-Identifier: BSD-3-Clause */

/* A send ring and its completion ring, as one loopback QP and one CQ of the adapter. */

#ifndef MLX5SIG_QUEUE_HW_QP_H
#define MLX5SIG_QUEUE_HW_QP_H

#include <rte_atomic.h>
#include <rte_bitops.h>

#include "dev/cmd.h"
#include "prm/prm_cqe.h"
#include "queue/umem.h"
#include "wqe/send.h"

struct mlx5sig_cq {
	const uint8_t *first_cqe;
	uint32_t *record;
	uint32_t entry_size;
	uint32_t log_size;
	uint32_t consumer;
};

struct mlx5sig_hw_qp {
	struct mlx5sig_sq sq;
	struct mlx5sig_cq cq;
	uint32_t *sq_record;
	struct mlx5sig_device *device;
	struct mlx5sig_wqe_flags umr_flags; /* with the fence that this adapter wants on a UMR */
	struct mlx5sig_umem umem;
	struct mlx5sig_umem cq_umem;
	struct mlx5sig_object cq_object;
	struct mlx5sig_object qp_object;
	struct mlx5sig_ring_spec sq_spec;
	struct mlx5sig_qp_spec qp_spec;
	struct mlx5sig_rq rq; /* if the spec asks for receives */
};

/* Sizes are powers of two. The QP is ready to send afterwards. */
int mlx5sig_hw_qp_create(struct mlx5sig_hw_qp *hw, struct mlx5sig_device *device, uint32_t wqebbs,
			 uint32_t cqes, const struct mlx5sig_qp_spec *qp_spec, int socket);
/* Also after a failed create. */
void mlx5sig_hw_qp_destroy(struct mlx5sig_hw_qp *hw);

/*
 * Moves the QP to the error state or to reset, by PRM_CMD_2ERR_QP or PRM_CMD_2RST_QP. If the
 * adapter refuses, the QP is destroyed. Either way it touches no memory afterwards.
 */
void mlx5sig_hw_qp_halt(struct mlx5sig_hw_qp *hw, enum prm_command opcode);
/* Makes a QP that is reset or destroyed ready to send, from an empty ring. */
int mlx5sig_hw_qp_start(struct mlx5sig_hw_qp *hw);

static inline void
mlx5sig_hw_qp_doorbell(struct mlx5sig_hw_qp *hw)
{
	const struct mlx5sig_device *device = hw->device;
	uint64_t value;

	memcpy(&value, hw->sq.last_wqe, sizeof(value));
	/* WQEs before the record: the barrier for a card, the release for softhca's acquire. */
	rte_io_wmb();
	__atomic_store_n(&hw->sq_record[PRM_QP_RECORD_SEND], htobe32(hw->sq.head & UINT16_MAX),
			 __ATOMIC_RELEASE);
	device->backend->doorbell(device->context, &device->uar, value);
}

static inline const uint8_t *
mlx5sig_cq_entry(const struct mlx5sig_cq *cq, uint32_t position)
{
	return cq->first_cqe + (size_t)(position & (RTE_BIT32(cq->log_size) - 1)) * cq->entry_size;
}

/* Takes the next CQE, or gives NULL. It stays valid until mlx5sig_cq_acknowledge(). */
static inline const uint8_t *
mlx5sig_cq_next(struct mlx5sig_cq *cq)
{
	const uint8_t *cqe = mlx5sig_cq_entry(cq, cq->consumer);
	uint8_t ownership[PRM_CQE_SIZE];

	/* The owner byte before the rest: the acquire for softhca's release, the barrier for a
	 * card. */
	memset(ownership, 0, sizeof(ownership));
	ownership[PRM_CQE_SIZE - 1] = __atomic_load_n(&cqe[PRM_CQE_SIZE - 1], __ATOMIC_ACQUIRE);
	if (PRM_GET(prm_cqe, ownership, owner) != (cq->consumer >> cq->log_size & 1) ||
	    PRM_GET(prm_cqe, ownership, opcode) == PRM_CQE_INVALID)
		return NULL;
	rte_io_rmb();
	cq->consumer++;
	return cqe;
}

/* Gives the CQEs taken so far back. Release pairs with the adapter's read of the record. */
static inline void
mlx5sig_cq_acknowledge(struct mlx5sig_cq *cq)
{
	__atomic_store_n(&cq->record[PRM_CQ_RECORD_CONSUMER],
			 htobe32(cq->consumer & PRM_CQ_COUNTER_MASK), __ATOMIC_RELEASE);
}

#endif
