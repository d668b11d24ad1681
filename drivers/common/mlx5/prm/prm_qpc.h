/* SPDX-License-Identifier: BSD-3-Clause */

/* The QP and work queue contexts, and the commands that create and modify a QP. */

#ifndef PRM_QPC_H
#define PRM_QPC_H

#include "prm/prm_mailbox.h"

/* Where the QP context lies in CREATE_QP, in the transitions and in QUERY_QP's output. */
#define PRM_QPC_OFFSET 24

/*
 * Without has_extension the mailbox may end at PRM_MAILBOX_SIZE.
 *
 * struct mlx5_ifc_create_qp_in_bits in DPDK's mlx5_prm.h: has_extension = qpc_ext,
 * optional_mask = opt_param_mask, umem_offset = wq_umem_offset, umem = wq_umem_id,
 * umem_valid = wq_umem_valid.
 */
#define PRM_CREATE_QP(F) \
	PRM_COMMAND(F) \
	F(has_extension, 0x40, 1) \
	F(optional_mask, 0x80, 32) \
	F(umem_offset, 0x800, 64) \
	F(umem, 0x840, 32) \
	F(umem_valid, 0x860, 1) \
	F(mmo, 0x882, 1)
PRM_LAYOUT(prm_create_qp, 464, PRM_CREATE_QP);

/*
 * Every transition that carries a context. It too may end at PRM_MAILBOX_SIZE.
 *
 * struct mlx5_ifc_init2init_qp_in_bits in rdma-core's mlx5_ifc.h: has_extension = qpc_ext,
 * optional_mask = opt_param_mask, optional_mask_high = opt_param_mask_95_32.
 */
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

/*
 * struct mlx5_ifc_qpc_bits in rdma-core's mlx5_ifc.h: service = st, path_migration = pm_state,
 * end_padding = end_padding_mode, wqe_signature = wq_signature, log_max_message = log_msg_max,
 * timestamp_format = ts_format, counter_set = counter_set_id, force_loopback = fl, has_grh = grh,
 * gid_index = src_addr_index, traffic_class = tclass, remote_gid = rgid_rip,
 * udp_source_port = udp_sport, service_level = sl, port = vhca_port_num,
 * remote_mac_high = rmac_47_32, remote_mac_low = rmac_31_0, log_ack_frequency = log_ack_req_freq,
 * log_reads_requester = log_sra_max, send_cqn = cqn_snd, log_reads_responder = log_rra_max,
 * remote_read = rre, remote_write = rwe, remote_atomic = rae, managed_recv = cd_slave_receive,
 * managed_send = cd_slave_send, manages_others = cd_master, next_recv_psn = next_rcv_psn,
 * recv_cqn = cqn_rcv, record_offset = dbr_addr, qkey = q_key, srqn = srqn_rmpn_xrqn,
 * hw_sq_counter = hw_sq_wqebb_counter, sw_sq_counter = sw_sq_wqebb_counter,
 * scatter_to_cqe_requester = cs_req, scatter_to_cqe_responder = cs_res,
 * record_umem_valid = dbr_umem_valid, record_umem = dbr_umem_id. The fields from force_loopback to
 * remote_mac_low are in its primary_address_path.
 */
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

/*
 * struct mlx5_ifc_wq_bits in DPDK's mlx5_prm.h: type = wq_type, wqe_signature = wq_signature,
 * end_padding = end_padding_mode, limit = lwm, record_offset = dbr_addr,
 * log_stride = log_wq_stride, log_page_size = log_wq_pg_sz, log_size = log_wq_sz,
 * record_umem_valid = dbr_umem_valid, umem_valid = wq_umem_valid, record_umem = dbr_umem_id,
 * umem = wq_umem_id, umem_offset = wq_umem_offset.
 */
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

#endif
