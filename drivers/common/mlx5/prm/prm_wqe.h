/* SPDX-License-Identifier: BSD-3-Clause */

/* The send queue, and the segments of ordinary WQEs. */

#ifndef PRM_WQE_H
#define PRM_WQE_H

#include "prm_layout.h"

#define PRM_DS_SIZE 16 /* the unit of a WQE's size, also called an octoword */
#define PRM_WQEBB_SIZE 64 /* the unit of the ring */
#define PRM_DS_PER_WQEBB (PRM_WQEBB_SIZE / PRM_DS_SIZE)
#define PRM_MAX_DS 63
#define PRM_MAX_WQEBBS 16
#define PRM_MAX_LOG_SQ_SIZE 15
/* A data segment says this with a count of 0. */
#define PRM_MAX_BYTE_COUNT (UINT32_C(1) << 31)
#define PRM_UAR_SIZE 4096
#define PRM_UAR_DOORBELL_OFFSET 0x800

PRM_INLINE unsigned int
prm_wqebbs(unsigned int ds_count)
{
	return (ds_count + PRM_DS_PER_WQEBB - 1) / PRM_DS_PER_WQEBB;
}

/* The 32-bit big-endian counters of a QP's doorbell record; their low 16 bits count. */
enum prm_qp_record {
	PRM_QP_RECORD_RECV,
	PRM_QP_RECORD_SEND,
};

#define PRM_RECORD_SIZE 8

enum prm_opcode {
	PRM_OPCODE_NOP = 0x00,
	PRM_OPCODE_RDMA_WRITE = 0x08,
	PRM_OPCODE_RDMA_READ = 0x10,
	PRM_OPCODE_SET_PSV = 0x20,
	PRM_OPCODE_GET_PSV = 0x21,
	PRM_OPCODE_CHECK_PSV = 0x22,
	PRM_OPCODE_UMR = 0x25,
	PRM_OPCODE_MMO = 0x2f,
};

/* What a WQE waits for. */
enum prm_fence {
	PRM_FENCE_NONE,
	PRM_FENCE_SMALL, /* earlier local work, such as a UMR */
	PRM_FENCE_READS,
	PRM_FENCE_STRONG, /* the completion of all earlier WQEs */
	PRM_FENCE_SMALL_AND_READS,
};

enum prm_cqe_mode {
	PRM_CQE_ON_ERROR, /* also when flushed */
	PRM_CQE_ON_FIRST_ERROR,
	PRM_CQE_ALWAYS,
	PRM_CQE_ALWAYS_WITH_EVENT,
};

/* The operand is the immediate, the mkey of a UMR, or the first control word of an MMO. */
#define PRM_CTRL(F) \
	F(opmod, 0x00, 8) \
	F(wqe_index, 0x08, 16) \
	F(opcode, 0x18, 8) \
	F(qpn, 0x20, 24) \
	F(ds_count, 0x3a, 6) \
	F(signature, 0x40, 8) \
	F(fence, 0x58, 3) \
	F(cqe_mode, 0x5c, 2) \
	F(solicited, 0x5e, 1) \
	F(operand, 0x60, 32)
PRM_LAYOUT(prm_ctrl, 16, PRM_CTRL);

#define PRM_RADDR(F) \
	F(address, 0x00, 64) \
	F(rkey, 0x40, 32)
PRM_LAYOUT(prm_raddr, 16, PRM_RADDR);

#define PRM_DATA(F) \
	F(is_inline, 0x00, 1) \
	F(byte_count, 0x01, 31) \
	F(lkey, 0x20, 32) \
	F(address, 0x40, 64)
PRM_LAYOUT(prm_data, 16, PRM_DATA);

#endif
