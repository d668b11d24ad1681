/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Receive queues that stand alone. An RMP is the shared receive queue of RC, UC and UD QPs, an XRC
 * SRQ that of an XRC domain, and an RQ is what verbs calls a WQ.
 */

#ifndef PRM_RECEIVE_H
#define PRM_RECEIVE_H

#include "prm/prm_cmd.h"

/* A work queue context's type. An RMP may be either, and an RQ is a ring. */
enum prm_wq_type {
	PRM_WQ_LINKED_LIST,
	PRM_WQ_CYCLIC,
};

enum prm_rq_state {
	PRM_RQ_RESET = 0,
	PRM_RQ_READY = 1,
	PRM_RQ_ERROR = 3,
};

/* Where the two contexts below lie in commands and their output. A prm_wqc follows. */
#define PRM_RQC_OFFSET 32

/*
 * With no_link, the WQEs of a ring lack the first segment, in which those of a list name the next.
 *
 * struct mlx5_ifc_rmpc_bits in DPDK's mlx5_prm.h: no_link = basic_cyclic_rcv_wqe.
 */
#define PRM_RMPC(F) \
	F(state, 0x08, 4) \
	F(no_link, 0x20, 1)
PRM_LAYOUT(prm_rmpc, 48, PRM_RMPC);

/* struct mlx5_ifc_rqc_bits in DPDK's mlx5_prm.h: flush_in_error = flush_in_error_en. */
#define PRM_RQC(F) \
	F(state, 0x08, 4) \
	F(flush_in_error, 0x0d, 1) \
	F(user_index, 0x28, 24) \
	F(cqn, 0x48, 24)
PRM_LAYOUT(prm_rqc, 48, PRM_RQC);

#define PRM_MODIFY_WQ_LIMIT 0x1

/*
 * MODIFY_RMP and MODIFY_RQ. The state is the present one, and the context has the next.
 *
 * struct mlx5_ifc_modify_rq_in_bits in DPDK's mlx5_prm.h: state = rq_state, number = rqn,
 * field_mask = modify_bitmask.
 */
#define PRM_MODIFY_WQ(F) \
	PRM_COMMAND(F) \
	F(state, 0x40, 4) \
	F(number, 0x48, 24) \
	F(field_mask, 0x80, 64)
PRM_LAYOUT(prm_modify_wq, PRM_MAILBOX_SIZE, PRM_MODIFY_WQ);

/*
 * The context follows the header, here and in QUERY_XRC_SRQ's output.
 *
 * struct mlx5_ifc_create_xrc_srq_in_bits in Linux's mlx5_ifc.h: umem_valid = xrc_srq_umem_valid.
 * umem and umem_offset are softhca's own: that structure reserves their bits, and they lie where
 * CREATE_CQ has them.
 */
#define PRM_CREATE_XRC_SRQ(F) \
	PRM_COMMAND(F) \
	F(umem_offset, 0x280, 64) \
	F(umem, 0x2c0, 32) \
	F(umem_valid, 0x2e0, 1)
PRM_LAYOUT(prm_create_xrc_srq, PRM_MAILBOX_SIZE, PRM_CREATE_XRC_SRQ);

/*
 * As in a QP, a WQE has 16 << log_rq_stride bytes.
 *
 * struct mlx5_ifc_xrc_srqc_bits in Linux's mlx5_ifc.h: log_size = log_xrc_srq_size,
 * wqe_signature = wq_signature, record_umem_valid = dbr_umem_valid, limit = lwm,
 * wqe_count = wqe_cnt. record_offset covers db_record_addr_h and db_record_addr_l. record_umem is
 * softhca's own, in bits that are reserved there.
 */
#define PRM_XRC_SRQC(F) \
	F(state, 0x00, 4) \
	F(log_size, 0x04, 4) \
	F(wqe_signature, 0x20, 1) \
	F(log_rq_stride, 0x25, 3) \
	F(xrcd, 0x28, 24) \
	F(record_umem_valid, 0x47, 1) \
	F(cqn, 0x48, 24) \
	F(record_umem, 0x60, 32) \
	F(user_index, 0x88, 24) \
	F(pd, 0xc8, 24) \
	F(limit, 0xe0, 16) \
	F(wqe_count, 0xf0, 16) \
	F(record_offset, 0x140, 64)
PRM_LAYOUT(prm_xrc_srqc, 64, PRM_XRC_SRQC);

/* struct mlx5_ifc_arm_xrc_srq_in_bits in Linux's mlx5_ifc.h: srqn = xrc_srqn, limit = lwm. */
#define PRM_ARM_XRC_SRQ(F) \
	PRM_COMMAND(F) \
	F(op_mod, 0x30, 16) \
	F(srqn, 0x48, 24) \
	F(limit, 0x70, 16)
PRM_LAYOUT(prm_arm_xrc_srq, PRM_HEADER_SIZE, PRM_ARM_XRC_SRQ);

#endif
