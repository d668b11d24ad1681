/* SPDX-License-Identifier: BSD-3-Clause */

/* Memory keys: their context, their translation entries, and the UMR WQE that changes them. */

#ifndef PRM_MKEY_H
#define PRM_MKEY_H

#include "prm/prm_wqe.h"

/* A key is its mkey's index and an 8-bit tag. */
#define PRM_KEY_TAG_BITS 8
#define PRM_ANY_QP 0xffffff
/* Translation lists are padded with zeros to a multiple of this many entries. */
#define PRM_ENTRY_ALIGN 4
/* A list that a UMR points to starts at a multiple of this. */
#define PRM_LIST_ALIGN 2048

enum prm_access_mode {
	PRM_ACCESS_MODE_MTT = 1, /* direct */
	PRM_ACCESS_MODE_KLM = 2, /* indirect */
	PRM_ACCESS_MODE_KSM = 3, /* indirect, and each entry has 2^log_page_size bytes */
};

#define PRM_ORDER_READ_AFTER_WRITE_RELAXED 2

/*
 * struct mlx5_ifc_mkc_bits in DPDK's mlx5_prm.h: access_mode_high = access_mode_4_2,
 * small_fence_on_read_response = small_fence_on_rdma_read_response, umr_enable = umr_en,
 * atomic = a, remote_write = rw, remote_read = rr, local_write = lw, local_read = lr,
 * access_mode = access_mode_1_0, key_tag = mkey_7_0, bsf_enable = bsf_en,
 * remote_invalidate = en_rinval, start_address = start_addr, length = len,
 * bsf_octowords = bsf_octword_size, translation_octowords = translations_octword_size,
 * crypto_enable = crypto_en.
 */
#define PRM_MKC(F) \
	F(free, 0x01, 1) \
	F(access_mode_high, 0x03, 3) \
	F(relaxed_ordering_write, 0x0d, 1) \
	F(small_fence_on_read_response, 0x0f, 1) \
	F(umr_enable, 0x10, 1) \
	F(atomic, 0x11, 1) \
	F(remote_write, 0x12, 1) \
	F(remote_read, 0x13, 1) \
	F(local_write, 0x14, 1) \
	F(local_read, 0x15, 1) \
	F(access_mode, 0x16, 2) \
	F(qpn, 0x20, 24) \
	F(key_tag, 0x38, 8) \
	F(length64, 0x60, 1) \
	F(bsf_enable, 0x61, 1) \
	F(sync_umr, 0x62, 1) \
	F(expected_sigerr_count, 0x65, 1) \
	F(remote_invalidate, 0x67, 1) \
	F(pd, 0x68, 24) \
	F(start_address, 0x80, 64) \
	F(length, 0xc0, 64) \
	F(bsf_octowords, 0x100, 32) \
	F(translation_octowords, 0x1a0, 32) \
	F(order_read_after_write, 0x1d6, 2) \
	F(relaxed_ordering_read, 0x1d9, 1) \
	F(log_page_size, 0x1db, 5) \
	F(crypto_enable, 0x1e3, 2)
PRM_LAYOUT(prm_mkc, 64, PRM_MKC);

enum prm_free_check {
	PRM_FREE_CHECK_NONE,
	PRM_FREE_CHECK_MUST_BE_FREE,
	PRM_FREE_CHECK_MUST_BE_IN_USE,
};

/* The bits of a UMR's mask: which fields of the context it changes. */
enum prm_umr_mask {
	PRM_UMR_LENGTH = 1 << 0,
	PRM_UMR_START_ADDRESS = 1 << 6,
	PRM_UMR_PD = 1 << 7,
	PRM_UMR_REMOTE_INVALIDATE = 1 << 8,
	PRM_UMR_SIGERR_COUNT = 1 << 9,
	PRM_UMR_BSF_ENABLE = 1 << 12,
	PRM_UMR_KEY_TAG = 1 << 13,
	PRM_UMR_QPN = 1 << 14,
	PRM_UMR_LOCAL_READ = 1 << 17,
	PRM_UMR_LOCAL_WRITE = 1 << 18,
	PRM_UMR_REMOTE_READ = 1 << 19,
	PRM_UMR_REMOTE_WRITE = 1 << 20,
	PRM_UMR_ATOMIC = 1 << 21,
	PRM_UMR_FREE = 1 << 29,
};

/*
 * With has_offset, bsf_octowords is the low part of an offset into the translation list.
 *
 * struct mlx5_wqe_umr_ctrl_seg in Linux's qp.h: is_inline to check_qpn = flags,
 * translation_octowords = xlt_octowords, mask = mkey_mask, offset_high = xlt_offset_47_16.
 */
#define PRM_UMR_CTRL(F) \
	F(is_inline, 0x00, 1) \
	F(free_check, 0x01, 2) \
	F(has_offset, 0x03, 1) \
	F(check_qpn, 0x04, 1) \
	F(translation_octowords, 0x20, 16) \
	F(bsf_octowords, 0x30, 16) \
	F(mask, 0x40, 64) \
	F(offset_high, 0x80, 32)
PRM_LAYOUT(prm_umr_ctrl, 48, PRM_UMR_CTRL);

/* Control, UMR control and context. Then come entries and BSFs, or a pointer to the entries. */
#define PRM_UMR_HEADER_SIZE (prm_ctrl_size + prm_umr_ctrl_size + prm_mkc_size)
#define PRM_UMR_HEADER_DS (PRM_UMR_HEADER_SIZE / PRM_DS_SIZE)

/* struct mlx5_ifc_klm_bits in DPDK's mlx5_prm.h. */
#define PRM_KLM(F) \
	F(byte_count, 0x00, 32) \
	F(mkey, 0x20, 32) \
	F(address, 0x40, 64)
PRM_LAYOUT(prm_klm, 16, PRM_KLM);

/* A strided block stands in place of a KLM list, and has this where a KLM has its mkey. */
#define PRM_STRIDED_MARKER 0x400

/*
 * struct mlx5_wqe_umr_repeat_block_seg in rdma-core's mlx5dv.h: cycle_bytes = byte_count,
 * marker = op, cycles = repeat_count, entries = num_ent.
 */
#define PRM_STRIDED_HEADER(F) \
	F(cycle_bytes, 0x00, 32) \
	F(marker, 0x20, 32) \
	F(cycles, 0x40, 32) \
	F(entries, 0x70, 16)
PRM_LAYOUT(prm_strided_header, 16, PRM_STRIDED_HEADER);

/*
 * In cycle c, an entry supplies byte_count bytes from address + c * stride.
 *
 * struct mlx5_wqe_umr_repeat_ent_seg in rdma-core's mlx5dv.h: mkey = memkey, address = va.
 */
#define PRM_STRIDED_ENTRY(F) \
	F(stride, 0x00, 16) \
	F(byte_count, 0x10, 16) \
	F(mkey, 0x20, 32) \
	F(address, 0x40, 64)
PRM_LAYOUT(prm_strided_entry, 16, PRM_STRIDED_ENTRY);

#endif
