/* SPDX-License-Identifier: BSD-3-Clause */

/* The capability pages that QUERY_HCA_CAP returns. */

#ifndef PRM_CAP_H
#define PRM_CAP_H

#include "prm/prm_layout.h"

#define PRM_CAP_PAGE_SIZE 4096

/* The command's op_mod is twice the page, plus 1 for current values rather than maxima. */
enum prm_cap_page {
	PRM_CAP_PAGE_GENERAL = 0x00,
	PRM_CAP_PAGE_ATOMIC = 0x03,
	PRM_CAP_PAGE_ROCE = 0x04,
	PRM_CAP_PAGE_CRYPTO = 0x1a,
	PRM_CAP_PAGE_GENERAL_2 = 0x20,
	PRM_CAP_PAGE_SOFT = 0x7fff, /* exists if object_types has PRM_OBJECT_SOFT */
};

/*
 * An engine's "_sq" bit offers it on any QP, its "_qp" bit on one with the mmo extension.
 *
 * struct mlx5_ifc_cmd_hca_cap_bits in DPDK's mlx5_prm.h: has_general_2 = hca_cap_2,
 * lz4_data_only = decompress_lz4_data_only_v2, lz4_no_checksum = decompress_lz4_no_checksum_v2,
 * lz4_checksum = decompress_lz4_checksum_v2, log_max_srq_size = log_max_srq_sz,
 * log_max_qp_size = log_max_qp_sz, log_max_cq_size = log_max_cq_sz,
 * ksm = fixed_buffer_size, log_max_mkey_size = log_max_mrw_sz, umr_long_offset =
 * umr_extended_translation_offset, log_max_klm_list_size = log_maxklm_list_size,
 * log_max_reads_requester = log_max_ra_req_qp, log_max_reads_responder = log_max_ra_res_qp,
 * end_padding = end_pad, cache_line_128 = cache_line_128byte, max_counter_sets = max_qp_cnt,
 * port_is_ethernet = port_type, ports = num_ports, log_max_message = log_max_msg,
 * strided_blocks_disabled = repeated_block_disabled,
 * umr_page_size_disabled = umr_modify_entity_size_disabled,
 * umr_atomic_disabled = umr_modify_atomic_disabled, wqe_signature = wq_signature,
 * signature_offload = sho, cq_ignore_overrun = cq_oi, managed_queues = cd,
 * log_page_size = log_pg_sz, blueflame = bf, log_blueflame_size = log_bf_reg_size,
 * max_sq_wqe_size = max_wqe_sz_sq, max_rq_wqe_size = max_wqe_sz_rq,
 * mkey_order_read_after_write = mkc_order_read_after_write,
 * mkey_needs_relaxed_ordering = mkc_order_write_after_write_ro_only,
 * log_max_wq_size = log_max_wq_sz, xts_single_block_le_tweak = aes_xts_single_block_le_tweak,
 * xts_multi_block_be_tweak = aes_xts_multi_block_be_tweak, object_types = general_obj_types,
 * sq_timestamps = sq_ts_format, clock_khz = device_frequency_khz. From rdma-core's mlx5_ifc.h:
 * qpc_extension, sig_crc64 = sig_crc64_xp10, sig_crc32c, sig_block_4048,
 * loopback_when_roce_disabled = fl_rc_qp_when_roce_disabled, sigerr_domain_and_sig_type. From
 * NVIDIA SPDK's mlx5_ifc.h: relaxed_ordering_write_umr, relaxed_ordering_read_umr,
 * xts_tweak_counts_64 = aes_xts_tweak_inc_64.
 */
#define PRM_CAPS(F) \
	F(has_general_2, 0x20, 1) \
	F(log_dma_mmo_size, 0x6b, 5) \
	F(log_compress_mmo_size, 0x73, 5) \
	F(lz4_data_only, 0x78, 1) \
	F(lz4_no_checksum, 0x79, 1) \
	F(lz4_checksum, 0x7a, 1) \
	F(log_decompress_mmo_size, 0x7b, 5) \
	F(log_max_srq_size, 0x80, 8) \
	F(log_max_qp_size, 0x88, 8) \
	F(log_max_qp, 0x9b, 5) \
	F(log_max_srq, 0xab, 5) \
	F(log_max_cq_size, 0xc8, 8) \
	F(relaxed_ordering_write_umr, 0xd0, 1) \
	F(relaxed_ordering_read_umr, 0xd1, 1) \
	F(log_max_cq, 0xdb, 5) \
	F(relaxed_ordering_write, 0xe8, 1) \
	F(relaxed_ordering_read, 0xe9, 1) \
	F(log_max_mkey, 0xea, 6) \
	F(max_indirection, 0x100, 8) \
	F(ksm, 0x108, 1) \
	F(log_max_mkey_size, 0x109, 7) \
	F(log_max_bsf_list_size, 0x112, 6) \
	F(umr_long_offset, 0x118, 1) \
	F(log_max_klm_list_size, 0x11a, 6) \
	F(qpc_extension, 0x122, 1) \
	F(sig_crc64, 0x147, 1) \
	F(sig_crc32c, 0x148, 1) \
	F(log_max_reads_requester, 0x14a, 6) \
	F(dma_mmo_sq, 0x153, 1) \
	F(compress_min_block_size, 0x154, 4) \
	F(compress_mmo_sq, 0x158, 1) \
	F(decompress_mmo_sq, 0x159, 1) \
	F(log_max_reads_responder, 0x15a, 6) \
	F(end_padding, 0x160, 1) \
	F(cache_line_128, 0x164, 1) \
	F(max_counter_sets, 0x186, 10) \
	F(port_is_ethernet, 0x1b6, 2) \
	F(ports, 0x1b8, 8) \
	F(log_max_message, 0x1c3, 5) \
	F(sig_block_4048, 0x1f0, 1) \
	F(cqe_version, 0x1fc, 4) \
	F(strided_blocks_disabled, 0x206, 1) \
	F(umr_page_size_disabled, 0x207, 1) \
	F(umr_atomic_disabled, 0x208, 1) \
	F(umr_indirect_mkey_disabled, 0x209, 1) \
	F(umr_fence, 0x20a, 2) \
	F(drain_sigerr, 0x20f, 1) \
	F(sigerr_cqe, 0x212, 1) \
	F(wqe_signature, 0x214, 1) \
	F(signature_offload, 0x217, 1) \
	F(roce, 0x21d, 1) \
	F(atomic, 0x21e, 1) \
	F(cq_ignore_overrun, 0x220, 1) \
	F(cq_resize, 0x221, 1) \
	F(managed_queues, 0x22c, 1) \
	F(xrc, 0x23c, 1) \
	F(ud, 0x23d, 1) \
	F(uc, 0x23e, 1) \
	F(rc, 0x23f, 1) \
	F(loopback_when_roce_disabled, 0x248, 1) \
	F(log_page_size, 0x258, 8) \
	F(blueflame, 0x260, 1) \
	F(log_blueflame_size, 0x26b, 5) \
	F(max_sq_wqe_size, 0x290, 16) \
	F(max_rq_wqe_size, 0x2b0, 16) \
	F(pci_relaxed_ordered_read, 0x32a, 1) \
	F(log_max_pd, 0x32b, 5) \
	F(log_max_xrcd, 0x33b, 5) \
	F(log_max_rq, 0x363, 5) \
	F(log_max_rmp, 0x383, 5) \
	F(mkey_order_read_after_write, 0x3a8, 1) \
	F(mkey_needs_relaxed_ordering, 0x3a9, 1) \
	F(log_max_wq_size, 0x3db, 5) \
	F(xts_tweak_counts_64, 0x3f0, 1) \
	F(xts_single_block_le_tweak, 0x3f1, 1) \
	F(xts_multi_block_be_tweak, 0x3f2, 1) \
	F(object_types, 0x400, 64) \
	F(sq_timestamps, 0x440, 2) \
	F(aes_xts, 0x468, 1) \
	F(crypto, 0x469, 1) \
	F(sigerr_domain_and_sig_type, 0x480, 1) \
	F(clock_khz, 0x4e0, 32) \
	F(log_max_dek, 0x5b3, 5) \
	F(dma_mmo_qp, 0x748, 1) \
	F(compress_mmo_qp, 0x74a, 1) \
	F(decompress_deflate_v1, 0x74b, 1) \
	F(decompress_deflate_v2, 0x750, 1)
PRM_LAYOUT(prm_caps, 256, PRM_CAPS);

/* The fence that a UMR itself must carry. */
enum prm_umr_fence {
	PRM_UMR_FENCE_STRONG,
	PRM_UMR_FENCE_SMALL,
	PRM_UMR_FENCE_NONE,
};

enum prm_timestamp_caps {
	PRM_TIMESTAMPS_FREE_RUNNING,
	PRM_TIMESTAMPS_REAL_TIME,
	PRM_TIMESTAMPS_BOTH,
};

/*
 * struct mlx5_ifc_roce_cap_bits in Linux's mlx5_ifc.h:
 * loopback_when_roce_disabled = fl_rc_qp_when_roce_disabled,
 * loopback_when_roce_enabled = fl_rc_qp_when_roce_enabled, qp_timestamps = qp_ts_format,
 * gids = roce_address_table_size.
 */
#define PRM_ROCE_CAPS(F) \
	F(loopback_when_roce_disabled, 0x05, 1) \
	F(loopback_when_roce_enabled, 0x06, 1) \
	F(qp_timestamps, 0x1e, 2) \
	F(gids, 0xf0, 16)
PRM_LAYOUT(prm_roce_caps, 32, PRM_ROCE_CAPS);

/*
 * In sizes, bit n stands for operands of 2^n bytes.
 *
 * struct mlx5_ifc_atomic_caps_bits in rdma-core's mlx5_ifc.h:
 * host_order = atomic_req_8B_endianness_mode,
 * can_use_host_order = supported_atomic_req_8B_endianness_mode_1, sizes = atomic_size_qp,
 * dc_sizes = atomic_size_dc. The four operations are bits of atomic_operations (MLX5_ATOMIC_OPS_*
 * in Linux's driver.h).
 */
#define PRM_ATOMIC_CAPS(F) \
	F(host_order, 0x40, 2) \
	F(can_use_host_order, 0x46, 1) \
	F(masked_fetch_add, 0x9c, 1) \
	F(masked_compare_swap, 0x9d, 1) \
	F(fetch_add, 0x9e, 1) \
	F(compare_swap, 0x9f, 1) \
	F(sizes, 0xb0, 16) \
	F(dc_sizes, 0xd0, 16)
PRM_LAYOUT(prm_atomic_caps, 32, PRM_ATOMIC_CAPS);

/* In wrapped_import_method: XTS keys must be wrapped. Otherwise they must be plain. */
#define PRM_IMPORT_WRAPPED_XTS 0x4

/*
 * struct mlx5_ifc_crypto_caps_bits in DPDK's mlx5_prm.h:
 * going_to_commissioning = wrapped_crypto_going_to_commissioning, log_max_deks = log_max_num_deks,
 * log_max_import_keks = log_max_num_import_keks, log_max_credentials = log_max_num_creds,
 * import_keks = num_nv_import_keks, credentials = num_nv_credentials, gcm_mmo_qp = crypto_mmo_qp,
 * gcm_256_encrypt = crypto_aes_gcm_256_encrypt, gcm_128_encrypt = crypto_aes_gcm_128_encrypt,
 * gcm_256_decrypt = crypto_aes_gcm_256_decrypt, gcm_128_decrypt = crypto_aes_gcm_128_decrypt,
 * gcm_tag_128 = gcm_auth_tag_128, gcm_tag_96 = gcm_auth_tag_96,
 * log_gcm_max_size = log_crypto_mmo_max_size. From NVIDIA SPDK's mlx5_ifc.h: large_mtu_tweak_64.
 */
#define PRM_CRYPTO_CAPS(F) \
	F(wrapped_crypto_operational, 0x00, 1) \
	F(going_to_commissioning, 0x01, 1) \
	F(large_mtu_tweak_64, 0x10, 1) \
	F(wrapped_import_method, 0x18, 8) \
	F(log_max_deks, 0x2b, 5) \
	F(log_max_import_keks, 0x33, 5) \
	F(log_max_credentials, 0x3b, 5) \
	F(failed_selftests, 0x40, 16) \
	F(import_keks, 0x50, 8) \
	F(credentials, 0x58, 8) \
	F(gcm_mmo_qp, 0x100, 1) \
	F(gcm_256_encrypt, 0x101, 1) \
	F(gcm_128_encrypt, 0x102, 1) \
	F(gcm_256_decrypt, 0x103, 1) \
	F(gcm_128_decrypt, 0x104, 1) \
	F(gcm_tag_128, 0x105, 1) \
	F(gcm_tag_96, 0x106, 1) \
	F(log_gcm_max_size, 0x10a, 6)
PRM_LAYOUT(prm_crypto_caps, 40, PRM_CRYPTO_CAPS);

#endif
