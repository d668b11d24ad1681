/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands that create mkeys and PSVs. It includes those for CQs, QPs and crypto objects. */

#ifndef PRM_CMD_H
#define PRM_CMD_H

#include "prm/prm_cqc.h"
#include "prm/prm_crypto.h"
#include "prm/prm_mailbox.h"
#include "prm/prm_mkey.h"
#include "prm/prm_qpc.h"

/*
 * The mkey context follows the header, and KLMs follow the mailbox.
 *
 * struct mlx5_ifc_create_mkey_in_bits in DPDK's mlx5_prm.h: page_access = pg_access,
 * entries = translations_octword_actual_size, umem = mkey_umem_id, umem_offset = mkey_umem_offset.
 * From Linux's mlx5_ifc.h: umem_valid = mkey_umem_valid.
 */
#define PRM_CREATE_MKEY(F) \
	PRM_COMMAND(F) \
	F(page_access, 0x60, 1) \
	F(umem_valid, 0x61, 1) \
	F(entries, 0x300, 32) \
	F(umem, 0x320, 32) \
	F(umem_offset, 0x340, 64)
PRM_LAYOUT(prm_create_mkey, PRM_MAILBOX_SIZE, PRM_CREATE_MKEY);

/* struct mlx5_ifc_create_psv_in_bits in rdma-core's mlx5_ifc.h: count = num_psv. */
#define PRM_CREATE_PSV(F) \
	PRM_COMMAND(F) \
	F(count, 0x40, 4) \
	F(pd, 0x48, 24)
PRM_LAYOUT(prm_create_psv, PRM_HEADER_SIZE, PRM_CREATE_PSV);

/*
 * struct mlx5_ifc_create_psv_out_bits in rdma-core's mlx5_ifc.h: psv = psv0_index,
 * psv1 = psv1_index, psv2 = psv2_index, psv3 = psv3_index.
 */
#define PRM_CREATE_PSV_OUT(F) \
	F(status, 0x00, 8) \
	F(syndrome, 0x20, 32) \
	F(psv, 0x88, 24) \
	F(psv1, 0xa8, 24) \
	F(psv2, 0xc8, 24) \
	F(psv3, 0xe8, 24)
PRM_LAYOUT(prm_create_psv_out, 32, PRM_CREATE_PSV_OUT);

#endif
