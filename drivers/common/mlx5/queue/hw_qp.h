/* SPDX-License-Identifier: BSD-3-Clause */

/* One QP of the adapter with its CQ: their rings, doorbell records and objects. */

#ifndef MLX5SIG_QUEUE_HW_QP_H
#define MLX5SIG_QUEUE_HW_QP_H

#include "dev/cmd.h"
#include "queue/umem.h"
#include "wqe/cq.h"
#include "wqe/send.h"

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

/* wqebbs and cqes are powers of two. On success the QP is ready to send. */
int mlx5sig_hw_qp_create(struct mlx5sig_hw_qp *hw, struct mlx5sig_device *device, uint32_t wqebbs,
			 uint32_t cqes, const struct mlx5sig_qp_spec *qp_spec, int socket);
/* Must also be called after a failed create. */
void mlx5sig_hw_qp_destroy(struct mlx5sig_hw_qp *hw);

/*
 * Moves the QP to the error state or to reset, by PRM_CMD_2ERR_QP or PRM_CMD_2RST_QP. If the
 * adapter refuses, the QP is destroyed. Either way it touches no memory afterwards.
 */
void mlx5sig_hw_qp_halt(struct mlx5sig_hw_qp *hw, enum prm_command opcode);
/* Makes a QP that is reset or destroyed ready to send, from an empty ring. */
int mlx5sig_hw_qp_start(struct mlx5sig_hw_qp *hw);

/* Hands the WQEs posted so far to the adapter. */
static inline void
mlx5sig_hw_qp_doorbell(struct mlx5sig_hw_qp *hw)
{
	const struct mlx5sig_device *device = hw->device;
	const uint64_t value = mlx5sig_sq_publish(&hw->sq, hw->sq_record);

	device->backend->doorbell(device->context, &device->uar, value);
}

#endif
