/* SPDX-License-Identifier: BSD-3-Clause */

/* The send queue, and the segments of ordinary WQEs. */

#ifndef PRM_WQE_H
#define PRM_WQE_H

#include <stdbool.h>

#include "prm/prm_layout.h"

#define PRM_DS_SIZE 16 /* the unit of a WQE's size, also called an octoword */
#define PRM_LOG_DS_SIZE 4
#define PRM_WQEBB_SIZE 64 /* the unit of the ring */
#define PRM_DS_PER_WQEBB (PRM_WQEBB_SIZE / PRM_DS_SIZE)
#define PRM_MAX_DS 63
#define PRM_MAX_WQEBBS 16
/* An RDMA read ends at 512 bytes, whatever max_sq_wqe_size says (Linux's MLX5_MAX_SGE_RD). */
#define PRM_MAX_READ_SGES 30
#define PRM_MAX_LOG_SQ_SIZE 15
/* A data segment says this with a count of 0. */
#define PRM_MAX_BYTE_COUNT (UINT32_C(1) << 31)
#define PRM_UAR_SIZE 4096
#define PRM_UAR_DOORBELL_OFFSET 0x800

static ALWAYS_INLINE unsigned int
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
	PRM_OPCODE_SEND_INVALIDATE = 0x01,
	PRM_OPCODE_RDMA_WRITE = 0x08,
	PRM_OPCODE_RDMA_WRITE_IMMEDIATE = 0x09,
	PRM_OPCODE_SEND = 0x0a,
	PRM_OPCODE_SEND_IMMEDIATE = 0x0b,
	PRM_OPCODE_LSO = 0x0e,
	PRM_OPCODE_WAIT = 0x0f,
	PRM_OPCODE_RDMA_READ = 0x10,
	PRM_OPCODE_COMPARE_SWAP = 0x11,
	PRM_OPCODE_FETCH_ADD = 0x12,
	PRM_OPCODE_MASKED_COMPARE_SWAP = 0x14,
	PRM_OPCODE_MASKED_FETCH_ADD = 0x15,
	PRM_OPCODE_SEND_EN = 0x17,
	PRM_OPCODE_BIND_MW = 0x18,
	PRM_OPCODE_FMR = 0x19,
	PRM_OPCODE_LOCAL_INVALIDATE = 0x1b,
	PRM_OPCODE_CONFIG_CMD = 0x1f,
	PRM_OPCODE_SET_PSV = 0x20,
	PRM_OPCODE_GET_PSV = 0x21,
	PRM_OPCODE_CHECK_PSV = 0x22,
	PRM_OPCODE_DUMP = 0x23,
	PRM_OPCODE_UMR = 0x25,
	PRM_OPCODE_REMOTE_GET_PSV = 0x26,
	PRM_OPCODE_REMOTE_CHECK_PSV = 0x27,
	PRM_OPCODE_TAG_MATCHING = 0x28,
	PRM_OPCODE_MULTI_PACKET_SEND = 0x29,
	PRM_OPCODE_FLOW_TABLE_ACCESS = 0x2c,
	PRM_OPCODE_ACCESS_ASO = 0x2d,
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

/*
 * Whether a later WQE's fence keeps it from starting until an earlier one has succeeded. Whatever
 * follows it in the ring then waits too.
 */
static ALWAYS_INLINE bool
prm_fence_awaits(unsigned int fence, unsigned int earlier_opcode)
{
	switch (earlier_opcode) {
	case PRM_OPCODE_NOP:
	case PRM_OPCODE_UMR:
	case PRM_OPCODE_SET_PSV:
		return fence != PRM_FENCE_NONE && fence != PRM_FENCE_READS;
	case PRM_OPCODE_RDMA_READ:
		return fence >= PRM_FENCE_READS;
	default:
		return fence == PRM_FENCE_STRONG;
	}
}

/*
 * Whether a WQE that no fence holds back may have moved data by the time an earlier one fails.
 * RC delivers in order, so no RDMA passes a failed write. But a read can fail as its answer comes
 * in, and the MMO engines work beside the transport and beside each other.
 */
static ALWAYS_INLINE bool
prm_may_overtake(unsigned int opcode, unsigned int failed_opcode)
{
	if (opcode == PRM_OPCODE_RDMA_WRITE || opcode == PRM_OPCODE_RDMA_READ)
		return failed_opcode == PRM_OPCODE_RDMA_READ || failed_opcode == PRM_OPCODE_MMO;
	return opcode == PRM_OPCODE_MMO;
}

enum prm_cqe_mode {
	PRM_CQE_ON_ERROR, /* also when flushed */
	PRM_CQE_ON_FIRST_ERROR,
	PRM_CQE_ALWAYS,
	PRM_CQE_ALWAYS_WITH_EVENT,
};

/*
 * The operand is the immediate, the key to invalidate, the mkey of a UMR, the first control word of
 * an MMO, or an object's id.
 *
 * struct mlx5_wqe_ctrl_seg in rdma-core's mlx5dv.h: opmod to opcode = opmod_idx_opcode, qpn and
 * ds_count = qpn_ds, dci_stream = dci_stream_channel_id, fence to solicited = fm_ce_se,
 * operand = imm.
 */
#define PRM_CTRL(F) \
	F(opmod, 0x00, 8) \
	F(wqe_index, 0x08, 16) \
	F(opcode, 0x18, 8) \
	F(qpn, 0x20, 24) \
	F(ds_count, 0x3a, 6) \
	F(signature, 0x40, 8) \
	F(dci_stream, 0x48, 16) \
	F(fence, 0x58, 3) \
	F(cqe_mode, 0x5c, 2) \
	F(solicited, 0x5e, 1) \
	F(operand, 0x60, 32)
PRM_LAYOUT(prm_ctrl, 16, PRM_CTRL);

/* struct mlx5_wqe_raddr_seg in rdma-core's mlx5dv.h: address = raddr. */
#define PRM_RADDR(F) \
	F(address, 0x00, 64) \
	F(rkey, 0x40, 32)
PRM_LAYOUT(prm_raddr, 16, PRM_RADDR);

/*
 * struct mlx5_wqe_data_seg in rdma-core's mlx5dv.h: is_inline = the top bit of byte_count,
 * address = addr.
 */
#define PRM_DATA(F) \
	F(is_inline, 0x00, 1) \
	F(byte_count, 0x01, 31) \
	F(lkey, 0x20, 32) \
	F(address, 0x40, 64)
PRM_LAYOUT(prm_data, 16, PRM_DATA);

/* In place of data pointers: the payload follows the count, and is padded to whole octowords. */
#define PRM_INLINE_HEADER_SIZE 4

/* The XOR of the bytes. With its signature byte, a whole send WQE gives PRM_WQE_PARITY. */
#define PRM_WQE_PARITY 0xff

static ALWAYS_INLINE uint8_t
prm_parity(const void *bytes, size_t len)
{
	uint8_t parity = 0;

	for (size_t i = 0; i < len; i++)
		parity ^= ((const uint8_t *)bytes)[i];
	return parity;
}

/*
 * Rings the doorbell of a QP that has managed_send.
 *
 * struct mlx5_wqe_send_en_seg in DPDK's mlx5_prm.h: producer_counter = sqnpc.
 */
#define PRM_SEND_EN(F) \
	F(producer_counter, 0x40, 32) \
	F(qpn, 0x68, 24)
PRM_LAYOUT(prm_send_en, 16, PRM_SEND_EN);

#endif
