/* SPDX-License-Identifier: BSD-3-Clause */

/* The WQE that updates the argument of a header-modify action. */

#ifndef PRM_FLOW_H
#define PRM_FLOW_H

#include "prm/prm_wqe.h"

/* The opmod of FLOW_TABLE_ACCESS. The operand is the argument object's id. */
#define PRM_FLOW_UPDATE_ARGUMENT 1

/*
 * struct mlx5_wqe_flow_update_ctrl_seg in rdma-core's wqe.h: flow_index = flow_idx_update,
 * destination = dest_handle.
 */
#define PRM_FLOW_UPDATE(F) \
	F(flow_index, 0x00, 32) \
	F(destination, 0x20, 32)
PRM_LAYOUT(prm_flow_update, 48, PRM_FLOW_UPDATE);

/*
 * struct mlx5_wqe_header_modify_argument_update_seg in rdma-core's wqe.h:
 * arguments = argument_list.
 */
#define PRM_MODIFY_ARGUMENT(F) F(arguments, 0x00, 512)
PRM_LAYOUT(prm_modify_argument, 64, PRM_MODIFY_ARGUMENT);

#endif
