/* SPDX-License-Identifier: BSD-3-Clause */

/* The port: its addresses and its counters. */

#ifndef PRM_PORT_H
#define PRM_PORT_H

#include "prm/prm_cmd.h"

#define PRM_GID_SIZE 16
/* What a UD receive gets before the message: an IPv6 header, or 20 bytes and an IPv4 one. */
#define PRM_GRH_SIZE 40
#define PRM_ROCE_V2 2

/*
 * SET_ROCE_ADDRESS and QUERY_ROCE_ADDRESS. The address follows, or follows the output's header.
 *
 * struct mlx5_ifc_query_roce_address_in_bits in rdma-core's mlx5_ifc.h: index = roce_address_index,
 * port = vhca_port_num.
 */
#define PRM_GID_COMMAND(F) \
	PRM_COMMAND(F) \
	F(index, 0x40, 16) \
	F(port, 0x5c, 4)
PRM_LAYOUT(prm_gid_command, PRM_HEADER_SIZE, PRM_GID_COMMAND);

/*
 * A GID of zeros empties the slot. An IPv4 address is given as ::ffff:a.b.c.d.
 *
 * struct mlx5_ifc_roce_addr_layout_bits in rdma-core's mlx5_ifc.h: gid = source_l3_address,
 * mac_high = source_mac_47_32, mac_low = source_mac_31_0, is_ipv6 = roce_l3_type.
 */
#define PRM_ROCE_ADDRESS(F) \
	F(gid, 0x00, 128) \
	F(mac_high, 0x90, 16) \
	F(mac_low, 0xa0, 32) \
	F(is_ipv6, 0xd4, 4) \
	F(roce_version, 0xd8, 8)
PRM_LAYOUT(prm_roce_address, 32, PRM_ROCE_ADDRESS);

/*
 * The vport context follows the header of QUERY_VPORT's output.
 *
 * struct mlx5_ifc_nic_vport_context_bits in DPDK's mlx5_prm.h: roce_enabled = roce_en,
 * qkey_violations = qkey_violation_counter.
 */
#define PRM_VPORT(F) \
	F(roce_enabled, 0x1f, 1) \
	F(qkey_violations, 0x340, 16)
PRM_LAYOUT(prm_vport, 256, PRM_VPORT);

/* struct mlx5_ifc_query_q_counter_in_bits in DPDK's mlx5_prm.h: counter_set = counter_set_id. */
#define PRM_QUERY_COUNTERS(F) \
	PRM_COMMAND(F) \
	F(clear, 0xc0, 1) \
	F(counter_set, 0xf8, 8)
PRM_LAYOUT(prm_query_counters, 32, PRM_QUERY_COUNTERS);

/*
 * What the QPs of a counter set have seen. It follows the header of QUERY_COUNTERS's output.
 *
 * struct mlx5_ifc_query_q_counter_out_bits in DPDK's mlx5_prm.h:
 * writes_received = rx_write_requests, reads_received = rx_read_requests,
 * atomics_received = rx_atomic_requests, rnr_naks_received = rnr_nak_retry_err,
 * ack_timeouts = local_ack_timeout_err, responder_errors = resp_cqe_error,
 * requester_errors = req_cqe_error, responder_flushes = resp_cqe_flush_error,
 * requester_flushes = req_cqe_flush_error.
 */
#define PRM_COUNTERS(F) \
	F(writes_received, 0x00, 32) \
	F(reads_received, 0x40, 32) \
	F(atomics_received, 0x80, 32) \
	F(out_of_buffer, 0x100, 32) \
	F(rnr_naks_received, 0x1c0, 32) \
	F(ack_timeouts, 0x280, 32) \
	F(responder_errors, 0x400, 32) \
	F(requester_errors, 0x420, 32) \
	F(responder_flushes, 0x560, 32) \
	F(requester_flushes, 0x580, 32)
PRM_LAYOUT(prm_counters, 240, PRM_COUNTERS);

#endif
