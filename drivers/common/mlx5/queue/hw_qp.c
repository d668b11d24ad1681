/* SPDX-License-Identifier: BSD-3-Clause */

#include "queue/hw_qp.h"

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
	   struct mlx5sig_area *area, struct mlx5sig_ring_spec *spec)
{
	const size_t record = RTE_CACHE_LINE_ROUNDUP(size);
	const int ret = mlx5sig_area_alloc(device, record + PRM_RECORD_SIZE, socket,
					   MLX5SIG_AREA_RINGS, area);

	*spec = (struct mlx5sig_ring_spec){ area->object.number, rte_log2_u32(entries), record };
	return ret;
}

static int
create_cq(struct mlx5sig_rings *rings, uint32_t cqes, int socket)
{
	const size_t entry_size = rings->device->args.cqe_size;
	struct mlx5sig_ring_spec spec;
	const int ret =
		alloc_ring(rings->device, cqes * entry_size, cqes, socket, &rings->cq_area, &spec);
	uint8_t *first_cqe;

	if (ret != 0)
		return ret;
	first_cqe = rings->cq_area.memory + entry_size - PRM_CQE_SIZE;
	for (size_t i = 0; i < cqes; i++)
		PRM_STORE(prm_cqe, first_cqe + i * entry_size, .opcode = PRM_CQE_INVALID,
			  .owner = 1);
	rings->cq = (struct mlx5sig_cq){
		.first_cqe = first_cqe,
		.record = (uint32_t *)(rings->cq_area.memory + spec.record_offset),
		.entry_size = entry_size,
		.log_size = spec.log_size,
	};
	return mlx5sig_create_cq(rings->device, &spec, &rings->cq_object);
}

int
mlx5sig_rings_create(struct mlx5sig_rings *rings, struct mlx5sig_device *device, uint32_t wqebbs,
		     uint32_t cqes, const struct mlx5sig_qp_spec *qp_spec, int socket)
{
	const size_t sq_offset = (size_t)qp_spec->receives * MLX5SIG_RECV_WQE_DS * PRM_DS_SIZE;
	int ret;

	*rings = (struct mlx5sig_rings){ .device = device, .qp_spec = *qp_spec };
	ret = alloc_ring(device, sq_offset + (size_t)wqebbs * PRM_WQEBB_SIZE, wqebbs, socket,
			 &rings->area, &rings->sq_spec);
	if (ret != 0)
		return ret;
	rings->sq = (struct mlx5sig_sq){ .ring = rings->area.memory + sq_offset,
					 .offset_mask = wqebbs * PRM_WQEBB_SIZE - 1 };
	rings->umr_flags =
		(struct mlx5sig_wqe_flags){ umr_fence(&device->caps), PRM_CQE_ON_FIRST_ERROR };
	rings->sq_record = (uint32_t *)(rings->area.memory + rings->sq_spec.record_offset);
	rings->rq = (struct mlx5sig_rq){
		.ring = rings->area.memory,
		.record = rings->sq_record,
		.log_size = rte_log2_u32(qp_spec->receives),
		.wqe_ds = MLX5SIG_RECV_WQE_DS,
	};
	ret = create_cq(rings, cqes, socket);
	return ret != 0 ? ret : mlx5sig_rings_start(rings);
}

void
mlx5sig_rings_destroy(struct mlx5sig_rings *rings)
{
	if (rings->device == NULL)
		return;
	mlx5sig_destroy(rings->device, "QP", &rings->qp_object);
	mlx5sig_destroy(rings->device, "CQ", &rings->cq_object);
	/* Old UMRs hold key tags. */
	if (rings->area.memory != NULL)
		explicit_bzero(rings->sq.ring, rings->sq.offset_mask + 1);
	mlx5sig_area_free(rings->device, &rings->area);
	mlx5sig_area_free(rings->device, &rings->cq_area);
}

void
mlx5sig_rings_halt(struct mlx5sig_rings *rings, enum prm_command opcode)
{
	if (rings->qp_object.handle != NULL &&
	    mlx5sig_halt_qp(rings->device, &rings->qp_object, opcode) != 0)
		mlx5sig_destroy(rings->device, "QP", &rings->qp_object);
}

int
mlx5sig_rings_start(struct mlx5sig_rings *rings)
{
	int ret = 0;

	rings->sq.head = rings->rq.head = 0;
	__atomic_store_n(&rings->sq_record[PRM_QP_RECORD_RECV], 0, __ATOMIC_RELEASE);
	__atomic_store_n(&rings->sq_record[PRM_QP_RECORD_SEND], 0, __ATOMIC_RELEASE);
	if (rings->qp_object.handle == NULL)
		ret = mlx5sig_create_qp(rings->device, &rings->sq_spec, rings->cq_object.number,
					&rings->qp_spec, &rings->qp_object);
	if (ret == 0)
		ret = mlx5sig_connect_qp(rings->device, &rings->qp_spec, &rings->qp_object);
	if (ret != 0)
		mlx5sig_destroy(rings->device, "QP", &rings->qp_object);
	rings->sq.qpn = rings->rq.qpn = rings->qp_object.number;
	return ret;
}
