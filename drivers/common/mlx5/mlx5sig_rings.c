/* SPDX-License-Identifier: BSD-3-Clause */

#include "mlx5sig_rings.h"

#include <unistd.h>

/* One area holds the QP's rings, the completion ring on a new page, and a line for each record. */
int
mlx5sig_rings_create(struct mlx5sig_rings *rings, struct mlx5sig_device *device, uint32_t wqebbs,
		     uint32_t cqes, const struct mlx5sig_qp_spec *qp_spec, int socket)
{
	const size_t entry_size = device->args.cqe_size;
	const size_t sq_offset = (size_t)qp_spec->receives * MLX5SIG_RECV_WQE_DS * PRM_DS_SIZE;
	const size_t cq_offset =
		RTE_ALIGN_CEIL(sq_offset + (size_t)wqebbs * PRM_WQEBB_SIZE, (size_t)getpagesize());
	const size_t cq_record = RTE_ALIGN_CEIL(cq_offset + cqes * entry_size, RTE_CACHE_LINE_SIZE);
	const size_t sq_record = cq_record + RTE_CACHE_LINE_SIZE;
	uint8_t *memory, *first_cqe;
	int ret;

	*rings = (struct mlx5sig_rings){ .device = device, .qp_spec = *qp_spec };
	ret = mlx5sig_area_alloc(device, sq_record + PRM_RECORD_SIZE, socket, MLX5SIG_AREA_RINGS,
				 &rings->area);
	if (ret != 0)
		return ret;
	memory = rings->area.memory;
	first_cqe = memory + cq_offset + entry_size - PRM_CQE_SIZE;
	for (size_t i = 0; i < cqes; i++)
		PRM_STORE(prm_cqe, first_cqe + i * entry_size, .opcode = PRM_CQE_INVALID,
			  .owner = 1);
	rings->cq = (struct mlx5sig_cq){
		.first_cqe = first_cqe,
		.record = (uint32_t *)(memory + cq_record),
		.entry_size = entry_size,
		.log_size = rte_log2_u32(cqes),
	};
	rings->sq = (struct mlx5sig_sq){ .ring = memory + sq_offset,
					 .offset_mask = wqebbs * PRM_WQEBB_SIZE - 1 };
	rings->sq_record = (uint32_t *)(memory + sq_record);
	rings->rq = (struct mlx5sig_rq){
		.ring = memory,
		.record = rings->sq_record,
		.log_size = rte_log2_u32(qp_spec->receives),
		.wqe_ds = MLX5SIG_RECV_WQE_DS,
	};
	rings->sq_spec = (struct mlx5sig_ring_spec){
		.umem = rings->area.object.number,
		.log_size = rte_log2_u32(wqebbs),
		.record_offset = sq_record,
	};
	ret = mlx5sig_create_cq(device,
				&(struct mlx5sig_ring_spec){
					.umem = rings->area.object.number,
					.log_size = rings->cq.log_size,
					.offset = cq_offset,
					.record_offset = cq_record,
				},
				&rings->cq_object);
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
