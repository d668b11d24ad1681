/* SPDX-License-Identifier: BSD-3-Clause */

/* Command mailboxes and the contexts in them. */

#ifndef PRM_CMD_H
#define PRM_CMD_H

#include "prm/prm_mkey.h"

enum prm_command {
	PRM_CMD_QUERY_HCA_CAP = 0x100,
	PRM_CMD_CREATE_MKEY = 0x200,
	PRM_CMD_QUERY_MKEY = 0x201,
	PRM_CMD_DESTROY_MKEY = 0x202,
	PRM_CMD_CREATE_CQ = 0x400,
	PRM_CMD_DESTROY_CQ = 0x401,
	PRM_CMD_QUERY_CQ = 0x402,
	PRM_CMD_MODIFY_CQ = 0x403,
	PRM_CMD_CREATE_QP = 0x500,
	PRM_CMD_DESTROY_QP = 0x501,
	PRM_CMD_RST2INIT_QP = 0x502,
	PRM_CMD_INIT2RTR_QP = 0x503,
	PRM_CMD_RTR2RTS_QP = 0x504,
	PRM_CMD_RTS2RTS_QP = 0x505,
	PRM_CMD_SQERR2RTS_QP = 0x506,
	PRM_CMD_2ERR_QP = 0x507,
	PRM_CMD_RTS2SQD_QP = 0x508,
	PRM_CMD_2RST_QP = 0x50a,
	PRM_CMD_QUERY_QP = 0x50b,
	PRM_CMD_SQD2RTS_QP = 0x50c,
	PRM_CMD_INIT2INIT_QP = 0x50e,
	PRM_CMD_CREATE_PSV = 0x600,
	PRM_CMD_DESTROY_PSV = 0x601,
	PRM_CMD_CREATE_XRC_SRQ = 0x705,
	PRM_CMD_DESTROY_XRC_SRQ = 0x706,
	PRM_CMD_QUERY_XRC_SRQ = 0x707,
	PRM_CMD_ARM_XRC_SRQ = 0x708,
	PRM_CMD_QUERY_VPORT = 0x754,
	PRM_CMD_QUERY_ROCE_ADDRESS = 0x760,
	PRM_CMD_SET_ROCE_ADDRESS = 0x761,
	PRM_CMD_ALLOC_COUNTERS = 0x771,
	PRM_CMD_DEALLOC_COUNTERS = 0x772,
	PRM_CMD_QUERY_COUNTERS = 0x773,
	PRM_CMD_ALLOC_PD = 0x800,
	PRM_CMD_DEALLOC_PD = 0x801,
	PRM_CMD_ALLOC_UAR = 0x802,
	PRM_CMD_DEALLOC_UAR = 0x803,
	PRM_CMD_ACCESS_REG = 0x805,
	PRM_CMD_ALLOC_XRCD = 0x80e,
	PRM_CMD_DEALLOC_XRCD = 0x80f,
	PRM_CMD_CREATE_RQ = 0x908,
	PRM_CMD_MODIFY_RQ = 0x909,
	PRM_CMD_DESTROY_RQ = 0x90a,
	PRM_CMD_QUERY_RQ = 0x90b,
	PRM_CMD_CREATE_RMP = 0x90c,
	PRM_CMD_MODIFY_RMP = 0x90d,
	PRM_CMD_DESTROY_RMP = 0x90e,
	PRM_CMD_QUERY_RMP = 0x90f,
	PRM_CMD_CREATE_OBJECT = 0xa00,
	PRM_CMD_MODIFY_OBJECT = 0xa01,
	PRM_CMD_QUERY_OBJECT = 0xa02,
	PRM_CMD_DESTROY_OBJECT = 0xa03,
	PRM_CMD_CREATE_UMEM = 0xa08,
	PRM_CMD_DESTROY_UMEM = 0xa0a,
	PRM_CMD_ACCESS_REG_USER = 0xb0c,
};

enum prm_status {
	PRM_STATUS_OK = 0x00,
	PRM_STATUS_INTERNAL = 0x01,
	PRM_STATUS_BAD_OPCODE = 0x02,
	PRM_STATUS_BAD_PARAMETER = 0x03,
	PRM_STATUS_BAD_SYSTEM_STATE = 0x04,
	PRM_STATUS_BAD_RESOURCE = 0x05,
	PRM_STATUS_RESOURCE_BUSY = 0x06,
	PRM_STATUS_LIMIT_EXCEEDED = 0x08,
	PRM_STATUS_BAD_RESOURCE_STATE = 0x09,
	PRM_STATUS_BAD_INDEX = 0x0a,
	PRM_STATUS_NO_RESOURCES = 0x0f,
	PRM_STATUS_BAD_QP_STATE = 0x10,
	PRM_STATUS_BAD_PACKET = 0x30,
	PRM_STATUS_BAD_CQ_SIZE = 0x40,
	PRM_STATUS_BAD_INPUT_LENGTH = 0x50,
	PRM_STATUS_BAD_OUTPUT_LENGTH = 0x51,
};

/* Every mailbox starts with a header of this size, and most others are a header and a body. */
#define PRM_HEADER_SIZE 16
#define PRM_MAILBOX_SIZE 272

/* The kernel fills in the uid. */
#define PRM_COMMAND(F) \
	F(opcode, 0x00, 16) \
	F(uid, 0x10, 16)

#define PRM_IN(F) \
	PRM_COMMAND(F) \
	F(op_mod, 0x30, 16) \
	F(number, 0x48, 24)
PRM_LAYOUT(prm_in, PRM_HEADER_SIZE, PRM_IN);

#define PRM_OUT(F) \
	F(status, 0x00, 8) \
	F(syndrome, 0x20, 32) \
	F(number, 0x48, 24)
PRM_LAYOUT(prm_out, PRM_HEADER_SIZE, PRM_OUT);

/* The mkey context follows the header, and KLMs follow the mailbox. */
#define PRM_CREATE_MKEY(F) \
	PRM_COMMAND(F) \
	F(page_access, 0x60, 1) \
	F(umem_valid, 0x61, 1) \
	F(entries, 0x300, 32) \
	F(umem, 0x320, 32) \
	F(umem_offset, 0x340, 64)
PRM_LAYOUT(prm_create_mkey, PRM_MAILBOX_SIZE, PRM_CREATE_MKEY);

/* The CQ context follows the header. */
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

/* The CQ context follows the header. A resize takes log_size and cqe_size_128 from it. */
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

/* Where the QP context lies in CREATE_QP, in the transitions and in QUERY_QP's output. */
#define PRM_QPC_OFFSET 24

/* Without has_extension the mailbox may end at PRM_MAILBOX_SIZE. */
#define PRM_CREATE_QP(F) \
	PRM_COMMAND(F) \
	F(has_extension, 0x40, 1) \
	F(optional_mask, 0x80, 32) \
	F(umem_offset, 0x800, 64) \
	F(umem, 0x840, 32) \
	F(umem_valid, 0x860, 1) \
	F(mmo, 0x882, 1)
PRM_LAYOUT(prm_create_qp, 464, PRM_CREATE_QP);

/* Every transition that carries a context. The same holds for its end. */
#define PRM_MODIFY_QP(F) \
	PRM_COMMAND(F) \
	F(has_extension, 0x40, 1) \
	F(qpn, 0x48, 24) \
	F(optional_mask, 0x80, 32) \
	F(optional_mask_high, 0x840, 64) \
	F(mmo, 0x882, 1)
PRM_LAYOUT(prm_modify_qp, 464, PRM_MODIFY_QP);

enum prm_qp_state {
	PRM_QP_RESET = 0,
	PRM_QP_INIT = 1,
	PRM_QP_RTR = 2,
	PRM_QP_RTS = 3,
	PRM_QP_SQ_ERROR = 4,
	PRM_QP_SQ_DRAINED = 5,
	PRM_QP_ERROR = 6,
	PRM_QP_SQ_DRAINING = 7,
	PRM_QP_SUSPENDED = 9,
};

/* An XRC QP with no_sq is a target, and any other an initiator. */
enum prm_service {
	PRM_SERVICE_RC,
	PRM_SERVICE_UC,
	PRM_SERVICE_UD,
	PRM_SERVICE_XRC,
	PRM_SERVICE_GSI = 8, /* the UD QP for management datagrams, whose number is fixed */
};

#define PRM_GSI_QPN 1

/* A QP's own receive ring lies before its send ring. */
enum prm_rq_type {
	PRM_RQ_OWN = 0,
	PRM_RQ_SHARED = 1,
	PRM_RQ_NONE = 3,
};

/* The bits of optional_mask: what a transition changes besides its own fields. */
enum prm_qp_option {
	PRM_QP_OPTION_REMOTE_READ = 1 << 1,
	PRM_QP_OPTION_REMOTE_ATOMIC = 1 << 2,
	PRM_QP_OPTION_REMOTE_WRITE = 1 << 3,
	PRM_QP_OPTION_PKEY_INDEX = 1 << 4,
	PRM_QP_OPTION_QKEY = 1 << 5,
	PRM_QP_OPTION_MIN_RNR_NAK = 1 << 6,
	PRM_QP_OPTION_PATH_MIGRATION = 1 << 10,
	PRM_QP_OPTION_DRAIN_SIGERR = 1 << 11,
	PRM_QP_OPTION_PORT = 1 << 16,
	PRM_QP_OPTION_COUNTER_SET = 1 << 25,
};

#define PRM_QP_OPTION_HIGH_MMO 0x8
#define PRM_END_PADDING_ALIGN 1
#define PRM_ATOMIC_MODE_8_BYTES 3
#define PRM_RNR_RETRY_FOR_EVER 7
#define PRM_PATH_MIGRATED 3
#define PRM_MTU_256 1
#define PRM_MTU_4096 5

enum prm_timestamp_format {
	PRM_TIMESTAMP_FREE_RUNNING,
	PRM_TIMESTAMP_DEFAULT,
	PRM_TIMESTAMP_REAL_TIME,
};

#define PRM_QPC(F) \
	F(state, 0x00, 4) \
	F(service, 0x08, 8) \
	F(path_migration, 0x13, 2) \
	F(end_padding, 0x1c, 2) \
	F(wqe_signature, 0x20, 1) \
	F(drain_sigerr, 0x25, 1) \
	F(pd, 0x28, 24) \
	F(mtu, 0x40, 3) \
	F(log_max_message, 0x43, 5) \
	F(log_rq_size, 0x49, 4) \
	F(log_rq_stride, 0x4d, 3) \
	F(no_sq, 0x50, 1) \
	F(log_sq_size, 0x51, 4) \
	F(timestamp_format, 0x58, 2) \
	F(counter_set, 0x60, 8) \
	F(uar_page, 0x68, 24) \
	F(user_index, 0x88, 24) \
	F(log_page_size, 0xa3, 5) \
	F(remote_qpn, 0xa8, 24) \
	F(force_loopback, 0xc0, 1) \
	F(pkey_index, 0xd0, 16) \
	F(has_grh, 0xe8, 1) \
	F(ack_timeout, 0x100, 5) \
	F(gid_index, 0x108, 8) \
	F(hop_limit, 0x118, 8) \
	F(traffic_class, 0x124, 8) \
	F(flow_label, 0x12c, 20) \
	F(remote_gid, 0x140, 128) \
	F(udp_source_port, 0x1d0, 16) \
	F(service_level, 0x1e4, 4) \
	F(port, 0x1e8, 8) \
	F(remote_mac_high, 0x1f0, 16) \
	F(remote_mac_low, 0x200, 32) \
	F(log_ack_frequency, 0x380, 4) \
	F(log_reads_requester, 0x388, 3) \
	F(retry_count, 0x38d, 3) \
	F(rnr_retry, 0x390, 3) \
	F(next_send_psn, 0x3c8, 24) \
	F(send_cqn, 0x3e8, 24) \
	F(log_reads_responder, 0x488, 3) \
	F(atomic_mode, 0x48c, 4) \
	F(remote_read, 0x490, 1) \
	F(remote_write, 0x491, 1) \
	F(remote_atomic, 0x492, 1) \
	F(managed_recv, 0x49d, 1) \
	F(managed_send, 0x49e, 1) \
	F(manages_others, 0x49f, 1) \
	F(min_rnr_nak, 0x4a3, 5) \
	F(next_recv_psn, 0x4a8, 24) \
	F(xrcd, 0x4c8, 24) \
	F(recv_cqn, 0x4e8, 24) \
	F(record_offset, 0x500, 64) \
	F(qkey, 0x540, 32) \
	F(rq_type, 0x565, 3) \
	F(srqn, 0x568, 24) \
	F(hw_sq_counter, 0x5a0, 16) \
	F(sw_sq_counter, 0x5b0, 16) \
	F(hw_rq_counter, 0x5c0, 32) \
	F(sw_rq_counter, 0x5e0, 32) \
	F(scatter_to_cqe_requester, 0x630, 8) \
	F(scatter_to_cqe_responder, 0x638, 8) \
	F(record_umem_valid, 0x683, 1) \
	F(record_umem, 0x720, 32)
PRM_LAYOUT(prm_qpc, 232, PRM_QPC);

/* Where the work queue's context lies in the commands for RQs and RMPs, and in their output. */
#define PRM_WQC_OFFSET 80

#define PRM_WQC(F) \
	F(type, 0x00, 4) \
	F(wqe_signature, 0x04, 1) \
	F(end_padding, 0x05, 2) \
	F(limit, 0x30, 16) \
	F(pd, 0x48, 24) \
	F(uar_page, 0x68, 24) \
	F(record_offset, 0x80, 64) \
	F(hw_counter, 0xc0, 32) \
	F(sw_counter, 0xe0, 32) \
	F(log_stride, 0x10c, 4) \
	F(log_page_size, 0x113, 5) \
	F(log_size, 0x11b, 5) \
	F(record_umem_valid, 0x120, 1) \
	F(umem_valid, 0x121, 1) \
	F(record_umem, 0x140, 32) \
	F(umem, 0x160, 32) \
	F(umem_offset, 0x180, 64)
PRM_LAYOUT(prm_wqc, 192, PRM_WQC);

#define PRM_CREATE_PSV(F) \
	PRM_COMMAND(F) \
	F(count, 0x40, 4) \
	F(pd, 0x48, 24)
PRM_LAYOUT(prm_create_psv, PRM_HEADER_SIZE, PRM_CREATE_PSV);

#define PRM_CREATE_PSV_OUT(F) \
	F(status, 0x00, 8) \
	F(syndrome, 0x20, 32) \
	F(psv, 0x88, 24) \
	F(psv1, 0xa8, 24) \
	F(psv2, 0xc8, 24) \
	F(psv3, 0xe8, 24)
PRM_LAYOUT(prm_create_psv_out, 32, PRM_CREATE_PSV_OUT);

/* The output of a command on a general object. */
#define PRM_OBJECT_OUT(F) \
	F(status, 0x00, 8) \
	F(syndrome, 0x20, 32) \
	F(id, 0x40, 32)
PRM_LAYOUT(prm_object_out, 16, PRM_OBJECT_OUT);

/* General objects. A type's number is also its bit in the object_types capability. */
enum prm_object_type {
	PRM_OBJECT_DEK = 0x0c,
	PRM_OBJECT_IMPORT_KEK = 0x1d,
	PRM_OBJECT_CREDENTIAL = 0x1e,
	PRM_OBJECT_LOGIN = 0x1f,
	PRM_OBJECT_SOFT = 0x3e, /* no object: softhca's mark, see prm_soft.h */
};

/* The header of their commands; in an output only the id counts. */
#define PRM_OBJECT(F) \
	PRM_COMMAND(F) \
	F(type, 0x30, 16) \
	F(id, 0x40, 32)
PRM_LAYOUT(prm_object, PRM_HEADER_SIZE, PRM_OBJECT);

enum prm_key_size {
	PRM_KEY_128,
	PRM_KEY_256,
};

enum prm_key_purpose {
	PRM_PURPOSE_XTS = 3,
	PRM_PURPOSE_GCM = 5,
};

#define PRM_KEYTAG_SIZE 8
#define PRM_WRAP_OVERHEAD 8
#define PRM_CREDENTIAL_SIZE 40
#define PRM_WRAPPED_CREDENTIAL_SIZE (PRM_CREDENTIAL_SIZE + PRM_WRAP_OVERHEAD)
/* A GCM key ends at this byte of the key field; an XTS key starts at the first. */
#define PRM_GCM_KEY_END 32
#define PRM_DEK_KEY_SIZE 128

#define PRM_DEK(F) \
	F(modify_mask, 0x00, 64) \
	F(state, 0x40, 8) \
	F(key_size, 0x54, 4) \
	F(has_keytag, 0x58, 1) \
	F(purpose, 0x5c, 4) \
	F(pd, 0x68, 24) \
	F(opaque, 0x180, 64) \
	F(key, 0x200, 1024)
PRM_LAYOUT(prm_dek, 256, PRM_DEK);

#define PRM_LOGIN(F) \
	F(modify_mask, 0x00, 64) \
	F(state, 0x84, 4) \
	F(credential_id, 0x88, 24) \
	F(kek_id, 0xa8, 24) \
	F(credential, 0x200, 384)
PRM_LAYOUT(prm_login, 256, PRM_LOGIN);

#endif
