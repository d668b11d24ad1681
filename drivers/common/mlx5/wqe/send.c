/* SPDX-License-Identifier: BSD-3-Clause */

/* A work request's size, local invalidation, and WQE signatures. */

#include "wqe/send.h"

uint32_t
mlx5sig_send_wr_ds(const struct mlx5sig_send_wr *wr)
{
	uint8_t header[MLX5SIG_MAX_HEADER_DS * PRM_DS_SIZE];

	return 1 + mlx5sig_store_send_header(header, wr) / PRM_DS_SIZE + mlx5sig_send_data_ds(wr);
}

void
mlx5sig_wqe_invalidate(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, uint32_t key)
{
	PRM_STORE(prm_umr_ctrl, mlx5sig_wqe_segment(sq, 1), .is_inline = 1, .has_offset = 1,
		  .check_qpn = 1, .mask = PRM_UMR_FREE | PRM_UMR_KEY_TAG | PRM_UMR_QPN);
	PRM_STORE(prm_mkc, mlx5sig_wqe_segment(sq, PRM_DS_PER_WQEBB), .free = 1, .qpn = PRM_ANY_QP);
	mlx5sig_wqe_finish(sq, flags, PRM_OPCODE_UMR, 0, PRM_UMR_HEADER_DS, key);
}

void
mlx5sig_wqe_sign(const struct mlx5sig_sq *sq)
{
	const size_t start = sq->last_wqe - sq->ring;
	const size_t ds_count = PRM_GET(prm_ctrl, sq->last_wqe, ds_count);
	uint8_t signature = PRM_WQE_PARITY ^ PRM_GET(prm_ctrl, sq->last_wqe, signature);

	for (size_t ds = 0; ds < ds_count; ds++)
		signature ^= prm_parity(sq->ring + ((start + ds * PRM_DS_SIZE) & sq->offset_mask),
					PRM_DS_SIZE);
	PRM_SET(prm_ctrl, sq->last_wqe, signature, signature);
}
