/* SPDX-License-Identifier: BSD-3-Clause */

/* Segments of messages: addressing, atomics, and receive WQEs. */

#ifndef PRM_TRANSPORT_H
#define PRM_TRANSPORT_H

#include "prm/prm_wqe.h"

/*
 * On an XRC QP this segment follows the control segment, except in a UMR.
 *
 * struct mlx5_wqe_xrc_seg in rdma-core's wqe.h: srqn = xrc_srqn.
 */
#define PRM_XRC(F) F(srqn, 0x08, 24)
PRM_LAYOUT(prm_xrc, 16, PRM_XRC);

#define PRM_AV_PATH(F) \
	F(is_long, 0x40, 1) \
	F(remote_qpn, 0x48, 24) \
	F(rate, 0x60, 4) \
	F(service_level, 0x64, 4) \
	F(force_loopback, 0x68, 1) \
	F(source_lid_bits, 0x69, 7) \
	F(remote_lid, 0x70, 16) \
	F(remote_mac_high, 0xa0, 32) \
	F(remote_mac_low, 0xc0, 16) \
	F(traffic_class, 0xd0, 8) \
	F(hop_limit, 0xd8, 8) \
	F(has_grh, 0xe1, 1) \
	F(gid_index, 0xe4, 8) \
	F(flow_label, 0xec, 20) \
	F(remote_gid, 0x100, 128)

/*
 * The address vector, which follows the control segment on a UD QP and on a DC one.
 *
 * struct mlx5_wqe_av in rdma-core's mlx5dv.h: is_long and remote_qpn = dqp_dct, rate and
 * service_level = stat_rate_sl, force_loopback and source_lid_bits = fl_mlid, remote_lid = rlid,
 * remote_mac_high and remote_mac_low = rmac, traffic_class = tclass, has_grh to
 * flow_label = grh_gid_fl, remote_gid = rgid.
 */
#define PRM_DATAGRAM(F) \
	F(qkey, 0x00, 32) \
	PRM_AV_PATH(F)
PRM_LAYOUT(prm_datagram, 48, PRM_DATAGRAM);

/* struct mlx5_wqe_av in rdma-core's mlx5dv.h, with the names of prm_datagram. */
#define PRM_DC_ADDRESS(F) \
	F(dc_key, 0x00, 64) \
	PRM_AV_PATH(F)
PRM_LAYOUT(prm_dc_address, 48, PRM_DC_ADDRESS);

/*
 * IPoIB has this padding between the address vector and the Ethernet segment.
 *
 * struct mlx5_wqe_eth_pad in rdma-core's wqe.h: zeros = rsvd0.
 */
#define PRM_ETH_PAD(F) F(zeros, 0x00, 128)
PRM_LAYOUT(prm_eth_pad, 16, PRM_ETH_PAD);

/*
 * The packet's headers, or a VLAN tag, start in its last two bytes and run on.
 *
 * struct mlx5_wqe_eseg in DPDK's mlx5_prm.h: parser_offsets = swp_offs, the checksum
 * bits = cs_flags, parser_flags = swp_flags, insert_vlan and header_size = inline_hdr_sz.
 */
#define PRM_ETH(F) \
	F(parser_offsets, 0x00, 32) \
	F(l4_checksum, 0x20, 1) \
	F(l3_checksum, 0x21, 1) \
	F(inner_l4_checksum, 0x22, 1) \
	F(inner_l3_checksum, 0x23, 1) \
	F(parser_flags, 0x28, 8) \
	F(mss, 0x30, 16) \
	F(metadata, 0x40, 32) \
	F(insert_vlan, 0x60, 1) \
	F(header_size, 0x66, 10)
PRM_LAYOUT(prm_eth, 16, PRM_ETH);
#define PRM_ETH_HEADER_OFFSET 14

/* struct mlx5_wqe_atomic_seg in rdma-core's mlx5dv.h: swap_or_add = swap_add. */
#define PRM_ATOMIC(F) \
	F(swap_or_add, 0x00, 64) \
	F(compare, 0x40, 64)
PRM_LAYOUT(prm_atomic, 16, PRM_ATOMIC);

/* The opmod of a masked atomic. */
enum prm_atomic_width {
	PRM_ATOMIC_32 = 8,
	PRM_ATOMIC_64 = 9,
};

/*
 * struct mlx5_wqe_masked_atomic_seg in rdma-core's wqe.h: swap = swap_add,
 * swap_mask = swap_add_mask.
 */
#define PRM_MASKED_SWAP64(F) \
	F(swap, 0x00, 64) \
	F(compare, 0x40, 64) \
	F(swap_mask, 0x80, 64) \
	F(compare_mask, 0xc0, 64)
PRM_LAYOUT(prm_masked_swap64, 32, PRM_MASKED_SWAP64);

/* struct uct_ib_mlx5_atomic_masked_cswap32_seg in UCX's ib_mlx5.h. */
#define PRM_MASKED_SWAP32(F) \
	F(swap, 0x00, 32) \
	F(compare, 0x20, 32) \
	F(swap_mask, 0x40, 32) \
	F(compare_mask, 0x60, 32)
PRM_LAYOUT(prm_masked_swap32, 16, PRM_MASKED_SWAP32);

/*
 * No carry leaves a bit that is set in boundaries.
 *
 * struct uct_ib_mlx5_atomic_masked_fadd64_seg in UCX's ib_mlx5.h: boundaries = filed_boundary
 * (sic).
 */
#define PRM_MASKED_ADD64(F) \
	F(add, 0x00, 64) \
	F(boundaries, 0x40, 64)
PRM_LAYOUT(prm_masked_add64, 16, PRM_MASKED_ADD64);

/*
 * struct uct_ib_mlx5_atomic_masked_fadd32_seg in UCX's ib_mlx5.h: boundaries = filed_boundary
 * (sic).
 */
#define PRM_MASKED_ADD32(F) \
	F(add, 0x00, 32) \
	F(boundaries, 0x20, 32)
PRM_LAYOUT(prm_masked_add32, 16, PRM_MASKED_ADD32);

/* A receive WQE is data pointers. One with this key ends a short list. */
#define PRM_LKEY_END_OF_LIST 0x100

/*
 * Before the pointers in an SRQ's WQE, and in an RQ's if the QP has wqe_signature.
 *
 * struct mlx5_wqe_srq_next_seg in rdma-core's mlx5dv.h.
 */
#define PRM_RECV_HEADER(F) \
	F(next_wqe_index, 0x10, 16) \
	F(signature, 0x20, 8)
PRM_LAYOUT(prm_recv_header, 16, PRM_RECV_HEADER);

/*
 * The values of any of the atomic layouts. A plain atomic is a masked one that has every bit in its
 * masks, and no boundary. The WQE's one SGE gets the old value, and gives the width.
 */
struct prm_atomic_operands {
	uint64_t swap_or_add;
	uint64_t compare;
	uint64_t swap_mask;
	uint64_t compare_mask;
	uint64_t boundaries;
};

#endif
