/* SPDX-License-Identifier: BSD-3-Clause */

/* The CQ context, and the commands that carry it. */

#ifndef PRM_CQC_H
#define PRM_CQC_H

#include "prm/prm_mailbox.h"

/*
 * The CQ context follows the header.
 *
 * struct mlx5_ifc_create_cq_in_bits in DPDK's mlx5_prm.h: umem_offset = cq_umem_offset,
 * umem = cq_umem_id, umem_valid = cq_umem_valid.
 */
#define PRM_CREATE_CQ(F) \
	PRM_COMMAND(F) \
	F(umem_offset, 0x280, 64) \
	F(umem, 0x2c0, 32) \
	F(umem_valid, 0x2e0, 1)
PRM_LAYOUT(prm_create_cq, PRM_MAILBOX_SIZE, PRM_CREATE_CQ);

enum prm_cq_change {
	PRM_CQ_MODERATE,
	PRM_CQ_RESIZE,
};

#define PRM_CQ_RESIZE_LOG_SIZE 0x1

/*
 * The CQ context follows the header. A resize takes log_size and cqe_size_128 from it.
 *
 * struct mlx5_ifc_modify_cq_in_bits in Linux's mlx5_ifc.h: change = op_mod,
 * field_mask = modify_field_select, umem_valid = cq_umem_valid. umem and umem_offset are softhca's
 * own: that structure reserves their bits, and they lie where CREATE_CQ has them.
 */
#define PRM_MODIFY_CQ(F) \
	PRM_COMMAND(F) \
	F(change, 0x30, 16) \
	F(cqn, 0x48, 24) \
	F(field_mask, 0x60, 32) \
	F(umem_offset, 0x280, 64) \
	F(umem, 0x2c0, 32) \
	F(umem_valid, 0x2e0, 1)
PRM_LAYOUT(prm_modify_cq, PRM_MAILBOX_SIZE, PRM_MODIFY_CQ);

#define PRM_CQ_STATUS_OVERFLOW 9
#define PRM_LOG_ADAPTER_PAGE 12

/*
 * struct mlx5_ifc_cqc_bits in DPDK's mlx5_prm.h: record_umem_valid = dbr_umem_valid,
 * cqe_size_128 = cqe_sz, collapsed = cc, ignore_overrun = oi, compression = cqe_comp_en,
 * record_umem = dbr_umem_id, log_size = log_cq_size, eqn = c_eqn, record_offset = dbr_addr.
 */
#define PRM_CQC(F) \
	F(status, 0x00, 4) \
	F(record_umem_valid, 0x06, 1) \
	F(cqe_size_128, 0x08, 3) \
	F(collapsed, 0x0b, 1) \
	F(ignore_overrun, 0x0e, 1) \
	F(compression, 0x11, 1) \
	F(record_umem, 0x20, 32) \
	F(log_size, 0x63, 5) \
	F(uar_page, 0x68, 24) \
	F(eqn, 0xb8, 8) \
	F(log_page_size, 0xc3, 5) \
	F(consumer_counter, 0x148, 24) \
	F(producer_counter, 0x168, 24) \
	F(record_offset, 0x1c0, 64)
PRM_LAYOUT(prm_cqc, 64, PRM_CQC);

#endif
