/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates, halts, restarts and destroys a QP and its CQ. */

#include "queue/hw_qp.h"

#include <rte_bitops.h>
#include <rte_common.h>

static enum prm_fence
umr_fence(const struct prm_caps *caps)
{
	if (caps->umr_fence == PRM_UMR_FENCE_NONE)
		return PRM_FENCE_NONE;
	return caps->umr_fence == PRM_UMR_FENCE_SMALL ? PRM_FENCE_SMALL : PRM_FENCE_STRONG;
}

/* The doorbell record gets a cache line of its own, after the ring. */
static int
alloc_ring(struct mlx5sig_device *device, size_t size, uint32_t entries, int socket,
	   struct mlx5sig_umem *umem, struct mlx5sig_ring_spec *spec)
{
	const size_t record = RTE_CACHE_LINE_ROUNDUP(size);
	const int ret = mlx5sig_umem_alloc(device, record + PRM_RECORD_SIZE, socket,
					   MLX5SIG_UMEM_RINGS, umem);

	*spec = (struct mlx5sig_ring_spec){ umem->object.number, rte_log2_u32(entries), record };
	return ret;
}

static int
create_cq(struct mlx5sig_hw_qp *hw, uint32_t cqes, int socket)
{
	const size_t entry_size = hw->device->args.cqe_size;
	struct mlx5sig_ring_spec spec;
	const int ret =
		alloc_ring(hw->device, cqes * entry_size, cqes, socket, &hw->cq_umem, &spec);

	if (ret != 0)
		return ret;
	mlx5sig_cq_init(&hw->cq, hw->cq_umem.memory, entry_size, spec.log_size,
			(uint32_t *)(hw->cq_umem.memory + spec.record_offset));
	return mlx5sig_create_cq(hw->device, &spec, &hw->cq_object);
}

int
mlx5sig_hw_qp_create(struct mlx5sig_hw_qp *hw, struct mlx5sig_device *device, uint32_t wqebbs,
		     uint32_t cqes, const struct mlx5sig_qp_spec *qp_spec, int socket)
{
	const size_t sq_offset = (size_t)qp_spec->receives * MLX5SIG_RECV_WQE_DS * PRM_DS_SIZE;
	int ret;

	*hw = (struct mlx5sig_hw_qp){ .device = device, .qp_spec = *qp_spec };
	ret = alloc_ring(device, sq_offset + (size_t)wqebbs * PRM_WQEBB_SIZE, wqebbs, socket,
			 &hw->umem, &hw->sq_spec);
	if (ret != 0)
		return ret;
	hw->sq = (struct mlx5sig_sq){ .ring = hw->umem.memory + sq_offset,
				      .offset_mask = wqebbs * PRM_WQEBB_SIZE - 1 };
	hw->umr_flags =
		(struct mlx5sig_wqe_flags){ umr_fence(&device->caps), PRM_CQE_ON_FIRST_ERROR };
	hw->sq_record = (uint32_t *)(hw->umem.memory + hw->sq_spec.record_offset);
	hw->rq = (struct mlx5sig_rq){
		.ring = hw->umem.memory,
		.record = hw->sq_record,
		.log_size = rte_log2_u32(qp_spec->receives),
		.wqe_ds = MLX5SIG_RECV_WQE_DS,
	};
	ret = create_cq(hw, cqes, socket);
	return ret != 0 ? ret : mlx5sig_hw_qp_start(hw);
}

void
mlx5sig_hw_qp_destroy(struct mlx5sig_hw_qp *hw)
{
	if (hw->device == NULL)
		return;
	mlx5sig_destroy(hw->device, "QP", &hw->qp_object);
	mlx5sig_destroy(hw->device, "CQ", &hw->cq_object);
	/* Old UMRs hold key tags. */
	if (hw->umem.memory != NULL)
		explicit_bzero(hw->sq.ring, hw->sq.offset_mask + 1);
	mlx5sig_umem_free(hw->device, &hw->umem);
	mlx5sig_umem_free(hw->device, &hw->cq_umem);
}

void
mlx5sig_hw_qp_halt(struct mlx5sig_hw_qp *hw, enum prm_command opcode)
{
	if (hw->qp_object.handle != NULL &&
	    mlx5sig_halt_qp(hw->device, &hw->qp_object, opcode) != 0)
		mlx5sig_destroy(hw->device, "QP", &hw->qp_object);
}

int
mlx5sig_hw_qp_start(struct mlx5sig_hw_qp *hw)
{
	int ret = 0;

	hw->sq.head = hw->rq.head = 0;
	__atomic_store_n(&hw->sq_record[PRM_QP_RECORD_RECV], 0, __ATOMIC_RELEASE);
	__atomic_store_n(&hw->sq_record[PRM_QP_RECORD_SEND], 0, __ATOMIC_RELEASE);
	if (hw->qp_object.handle == NULL)
		ret = mlx5sig_create_qp(hw->device, &hw->sq_spec, hw->cq_object.number,
					&hw->qp_spec, &hw->qp_object);
	if (ret == 0)
		ret = mlx5sig_connect_qp(hw->device, &hw->qp_spec, &hw->qp_object);
	if (ret != 0)
		mlx5sig_destroy(hw->device, "QP", &hw->qp_object);
	hw->sq.qpn = hw->rq.qpn = hw->qp_object.number;
	return ret;
}
