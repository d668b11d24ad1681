/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion queue entries. In a 128-byte entry the CQE is the second half. */

#ifndef PRM_CQE_H
#define PRM_CQE_H

#include "prm/prm_layout.h"

#define PRM_CQE_SIZE 64

/* The 32-bit big-endian words of a CQ's doorbell record. */
enum prm_cq_record {
	PRM_CQ_RECORD_CONSUMER,
	PRM_CQ_RECORD_ARM,
};

#define PRM_CQ_COUNTER_MASK 0xffffff

/*
 * Arming stores this at the UAR's offset below. Its first word also goes in the record.
 *
 * The doorbell of mlx5_arm_cq() in rdma-core's cq.c: sequence = sn, solicited_only = cmd,
 * consumer_counter = ci.
 */
#define PRM_CQ_ARM(F) \
	F(sequence, 0x02, 2) \
	F(solicited_only, 0x07, 1) \
	F(consumer_counter, 0x08, 24) \
	F(cqn, 0x28, 24)
PRM_LAYOUT(prm_cq_arm, 8, PRM_CQ_ARM);
#define PRM_UAR_ARM_OFFSET 0x20

enum prm_cqe_opcode {
	PRM_CQE_REQUESTER = 0,
	PRM_CQE_WRITE_IMMEDIATE = 1,
	PRM_CQE_SEND = 2,
	PRM_CQE_SEND_IMMEDIATE = 3,
	PRM_CQE_SEND_INVALIDATE = 4,
	PRM_CQE_RESIZE = 5,
	PRM_CQE_NO_PACKET = 6,
	PRM_CQE_SIGNATURE_ERROR = 12,
	PRM_CQE_REQUESTER_ERROR = 13,
	PRM_CQE_RESPONDER_ERROR = 14,
	PRM_CQE_INVALID = 15,
};

enum prm_syndrome {
	PRM_SYNDROME_NONE = 0x00,
	PRM_SYNDROME_LOCAL_LENGTH = 0x01,
	PRM_SYNDROME_LOCAL_QP_OPERATION = 0x02,
	PRM_SYNDROME_LOCAL_PROTECTION = 0x04,
	PRM_SYNDROME_FLUSHED = 0x05,
	PRM_SYNDROME_BIND = 0x06,
	PRM_SYNDROME_BAD_RESPONSE = 0x10,
	PRM_SYNDROME_LOCAL_ACCESS = 0x11,
	PRM_SYNDROME_REMOTE_INVALID_REQUEST = 0x12,
	PRM_SYNDROME_REMOTE_ACCESS = 0x13,
	PRM_SYNDROME_REMOTE_OPERATION = 0x14,
	PRM_SYNDROME_RETRIES_EXHAUSTED = 0x15,
	PRM_SYNDROME_RNR_RETRIES_EXHAUSTED = 0x16,
	PRM_SYNDROME_REMOTE_ABORTED = 0x22,
};

enum prm_cqe_format {
	PRM_CQE_FORMAT_PLAIN,
	PRM_CQE_FORMAT_DATA_32, /* the message is in the CQE's first half */
	PRM_CQE_FORMAT_DATA_64, /* or in the first half of a 128-byte entry */
	PRM_CQE_FORMAT_COMPRESSED,
};

/* The last byte, which is written last. The owner is the parity of the ring's lap. */
#define PRM_CQE_OWNERSHIP(F) \
	F(opcode, 0x1f8, 4) \
	F(format, 0x1fc, 2) \
	F(solicited, 0x1fe, 1) \
	F(owner, 0x1ff, 1)

#define PRM_CQE_ORIGIN(F) \
	F(wqe_opcode, 0x1c0, 8) \
	F(qpn, 0x1c8, 24) \
	F(wqe_index, 0x1e0, 16) \
	F(signature, 0x1f0, 8) \
	PRM_CQE_OWNERSHIP(F)

/*
 * Where a received message came from. The rest of a responder's CQE is a prm_cqe.
 *
 * struct mlx5_cqe64 in rdma-core's mlx5dv.h: source_lid = slid, grh to source_qpn = flags_rqpn,
 * ethernet_flags = hds_ip_ext and l4_hdr_type_etc, vlan = vlan_info.
 */
#define PRM_CQE_SOURCE(F) \
	F(source_lid, 0xb0, 16) \
	F(grh, 0xc2, 2) \
	F(service_level, 0xc4, 4) \
	F(source_qpn, 0xc8, 24) \
	F(ethernet_flags, 0xe0, 16) \
	F(vlan, 0xf0, 16)
PRM_LAYOUT(prm_cqe_source, 32, PRM_CQE_SOURCE);

/*
 * The immediate is also the invalidated key, or the P_Key index.
 *
 * struct mlx5_cqe64 in rdma-core's mlx5dv.h: user_index = srqn_uidx, immediate = imm_inval_pkey,
 * tag_matching = app to app_info, byte_count = byte_cnt, wqe_opcode and qpn = sop_drop_qpn,
 * wqe_index = wqe_counter, opcode to owner = op_own.
 */
#define PRM_CQE(F) \
	F(user_index, 0x108, 24) \
	F(immediate, 0x120, 32) \
	F(tag_matching, 0x140, 32) \
	F(byte_count, 0x160, 32) \
	F(timestamp, 0x180, 64) \
	PRM_CQE_ORIGIN(F)
PRM_LAYOUT(prm_cqe, PRM_CQE_SIZE, PRM_CQE);

/*
 * struct mlx5_error_cqe in DPDK's mlx5_prm.h: user_index = srqn, byte_count = byte_cnt,
 * hardware_syndrome = hw_err_synd, hardware_syndrome_type = hw_synd_type,
 * vendor_syndrome = vendor_err_synd, wqe_opcode and qpn = s_wqe_opcode_qpn,
 * wqe_index = wqe_counter, opcode to owner = op_own.
 */
#define PRM_ERROR_CQE(F) \
	F(user_index, 0x108, 24) \
	F(byte_count, 0x160, 32) \
	F(hardware_syndrome, 0x1a0, 8) \
	F(hardware_syndrome_type, 0x1a8, 8) \
	F(vendor_syndrome, 0x1b0, 8) \
	F(syndrome, 0x1b8, 8) \
	PRM_CQE_ORIGIN(F)
PRM_LAYOUT(prm_error_cqe, PRM_CQE_SIZE, PRM_ERROR_CQE);

enum prm_sig_syndrome {
	PRM_SIG_BAD_REF_TAG = 0x0800,
	PRM_SIG_BAD_APP_TAG = 0x1000,
	PRM_SIG_BAD_GUARD = 0x2000,
};

enum prm_sig_type {
	PRM_SIG_TYPE_BLOCK,
	PRM_SIG_TYPE_MESSAGE,
};

enum prm_domain {
	PRM_DOMAIN_WIRE,
	PRM_DOMAIN_MEMORY,
};

/*
 * A signature error CQE completes no WQE. High and low are the first and last four bytes of the
 * field. The offset is that of the field's last byte, with fields counted.
 *
 * struct mlx5_sigerr_cqe in rdma-core's cq.c: computed_high = expected_trans_sig,
 * stored_high = actual_trans_sig, computed_low = expected_ref_tag, stored_low = actual_ref_tag,
 * offset = sig_err_offset, opcode to owner = op_own. qpn is from struct mlx5_sig_err_cqe in Linux's
 * device.h.
 */
#define PRM_SIG_ERROR_CQE(F) \
	F(computed_high, 0x80, 32) \
	F(stored_high, 0xa0, 32) \
	F(computed_low, 0xc0, 32) \
	F(stored_low, 0xe0, 32) \
	F(syndrome, 0x100, 16) \
	F(sig_type, 0x115, 3) \
	F(domain, 0x11d, 3) \
	F(mkey, 0x120, 32) \
	F(offset, 0x140, 64) \
	F(qpn, 0x1c8, 24) \
	F(signature, 0x1f0, 8) \
	PRM_CQE_OWNERSHIP(F)
PRM_LAYOUT(prm_sig_error_cqe, PRM_CQE_SIZE, PRM_SIG_ERROR_CQE);

#endif
