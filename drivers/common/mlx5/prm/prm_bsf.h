/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The byte stream format (BSF) of an mkey, and the WQEs for its signature state (PSV).
 *
 * The memory domain is what the mkey's entries yield, the wire domain what a WQE sees. Reading the
 * mkey (TX) converts memory to wire, and writing it (RX) converts back.
 */

#ifndef PRM_BSF_H
#define PRM_BSF_H

#include <stdbool.h>

#include "prm/prm_wqe.h"

#define PRM_BSF_SIZE 64
#define PRM_BSF_DS (PRM_BSF_SIZE / PRM_DS_SIZE)
#define PRM_RAW_SIZE_UNLIMITED UINT32_MAX

enum prm_bsf_size {
	PRM_BSF_SIZE_BASIC,
	PRM_BSF_SIZE_EXTENDED,
	PRM_BSF_SIZE_FULL,
	PRM_BSF_SIZE_PAIR, /* in both halves, when a crypto BSF follows a signature BSF */
};

enum prm_bsf_type {
	PRM_BSF_SIGNATURE,
	PRM_BSF_CRYPTO,
};

#define PRM_SIZE_SELECTORS 7
/* For data units only: sources disagree on what it means for signatures. */
#define PRM_SELECTOR_1M 5
#define PRM_SELECTOR_4048 6

/* The bytes in a block or data unit; 0 for "none" and for unknown selectors. */
static ALWAYS_INLINE uint32_t
prm_selector_bytes(unsigned int selector)
{
	static const uint32_t bytes[PRM_SIZE_SELECTORS] = {
		0, 512, 520, 4096, 4160, 1 << 20, 4048
	};

	return selector < PRM_SIZE_SELECTORS ? bytes[selector] : 0;
}

/* 0 if the size has no selector. */
static ALWAYS_INLINE unsigned int
prm_selector_for(uint32_t bytes)
{
	for (unsigned int selector = 1; selector < PRM_SIZE_SELECTORS; selector++)
		if (prm_selector_bytes(selector) == bytes)
			return selector;
	return 0;
}

#define PRM_AES_BLOCK 16

/* The adapter's rule for the length of an AES-XTS transfer. */
static ALWAYS_INLINE bool
prm_xts_length_is_valid(uint64_t length, uint32_t unit)
{
	const uint32_t rest = length % unit;

	return rest == 0 || (length % PRM_AES_BLOCK == 0 && rest >= PRM_AES_BLOCK &&
			     rest <= unit - PRM_AES_BLOCK);
}

/* A block format is a CRC plus flags, or 0 for none or for T10-DIF in the inline section. */
enum prm_sig_format {
	PRM_FORMAT_ZERO_SEED = 0x01,
	PRM_FORMAT_EACH_BLOCK = 0x02,
	PRM_FORMAT_CRC32 = 0x20,
	PRM_FORMAT_CRC32C = 0x40,
	PRM_FORMAT_CRC64 = 0x50,
};

/* How the first Linux driver chose T10-DIF. It gave the tags in SET_PSV alone. */
enum prm_old_format {
	PRM_OLD_FORMAT_CRC_COUNTING = 0x08,
	PRM_OLD_FORMAT_CRC_FIXED = 0x0c,
	PRM_OLD_FORMAT_IP_COUNTING = 0x0d,
	PRM_OLD_FORMAT_IP_FIXED = 0x0e,
};

/*
 * With same_blocks, mem_selector serves both domains and wire_selector is the copy mask. The
 * "message" fields describe a transaction signature: one CRC after the whole message.
 *
 * struct mlx5_bsf in rdma-core's wqe.h: size to type = bsf_size_sbs, check_mask = check_byte_mask,
 * wire_selector = wire.bs_selector, mem_selector = mem.bs_selector, raw_size = raw_data_size,
 * wire_format and wire_psv = w_bfs_psv, mem_format and mem_psv = m_bfs_psv, wire_message_starts to
 * prologue_size = t_init_gen_pro_size, epilogue_size = rsvd_epi_size, wire_message_format and
 * wire_message_psv = w_tfs_psv, mem_message_format and mem_message_psv = m_tfs_psv.
 */
#define PRM_SIG_BSF(F) \
	F(size, 0x00, 2) \
	F(same_blocks, 0x03, 1) \
	F(type, 0x06, 2) \
	F(check_mask, 0x08, 8) \
	F(wire_selector, 0x10, 8) \
	F(mem_selector, 0x18, 8) \
	F(raw_size, 0x20, 32) \
	F(wire_format, 0x40, 8) \
	F(wire_psv, 0x48, 24) \
	F(mem_format, 0x60, 8) \
	F(mem_psv, 0x68, 24) \
	F(wire_message_starts, 0x82, 1) \
	F(wire_message_ends, 0x83, 1) \
	F(mem_message_starts, 0x86, 1) \
	F(mem_message_ends, 0x87, 1) \
	F(prologue_size, 0x88, 24) \
	F(epilogue_size, 0xa0, 32) \
	F(wire_message_format, 0xc0, 8) \
	F(wire_message_psv, 0xc8, 24) \
	F(mem_message_format, 0xe0, 8) \
	F(mem_message_psv, 0xe8, 24)
PRM_LAYOUT(prm_sig_bsf, 32, PRM_SIG_BSF);

#define PRM_BSF_WIRE_SECTION 0x20
#define PRM_BSF_MEM_SECTION 0x30

enum prm_guard {
	PRM_GUARD_CRC = 1,
	PRM_GUARD_IP = 2,
};

enum prm_escape {
	PRM_ESCAPE_NONE,
	PRM_ESCAPE_APP,
	PRM_ESCAPE_APP_REF,
};

/*
 * The inline section of one domain.
 *
 * struct mlx5_bsf_inl in rdma-core's wqe.h: valid and refresh = vld_refresh, app_tag = dif_apptag,
 * ref_tag = dif_reftag, guard = sig_type, each_block and seed_ones = rp_inv_seed, ref_counts and
 * escape = dif_inc_ref_guard_check, app_mask = dif_app_bitmask_check.
 */
#define PRM_DIF(F) \
	F(valid, 0x00, 1) \
	F(refresh, 0x01, 1) \
	F(app_tag, 0x10, 16) \
	F(ref_tag, 0x20, 32) \
	F(guard, 0x40, 8) \
	F(each_block, 0x48, 1) \
	F(seed_ones, 0x4c, 1) \
	F(ref_counts, 0x69, 1) \
	F(escape, 0x6e, 2) \
	F(app_mask, 0x70, 16)
PRM_LAYOUT(prm_dif, 16, PRM_DIF);

/*
 * The same bytes as the first Linux driver named them. That driver left them unused.
 *
 * Half of struct mlx5_bsf_inl in Linux's qp.h, as of the commit "IB/mlx5: Support
 * IB_WR_REG_SIG_MR": valid = w_inl_vld or m_inl_vld, block_format = w_block_format or
 * m_block_format.
 */
#define PRM_OLD_SECTION(F) \
	F(valid, 0x00, 32) \
	F(block_format, 0x40, 64)
PRM_LAYOUT(prm_old_section, 16, PRM_OLD_SECTION);

/* Where the ciphertext is, and whether that domain's fields are part of it. */
enum prm_crypto_order {
	PRM_ORDER_WIRE_WITH_FIELDS,
	PRM_ORDER_MEMORY_WITH_FIELDS,
	PRM_ORDER_WIRE_RAW,
	PRM_ORDER_MEMORY_RAW,
};

#define PRM_STANDARD_AES_XTS 0

/*
 * The tweak is big-endian on adapters with xts_multi_block_be_tweak, else little-endian.
 *
 * struct mlx5_crypto_bsf in rdma-core's wqe.h: size and type = bsf_size_type, order = enc_order,
 * standard = enc_standard, raw_size = raw_data_size, unit_selector = bs_pointer,
 * tweak = xts_init_tweak, dek = rsvd_dek_ptr.
 */
#define PRM_CRYPTO_BSF(F) \
	F(size, 0x00, 2) \
	F(type, 0x06, 2) \
	F(order, 0x0c, 4) \
	F(standard, 0x1c, 4) \
	F(raw_size, 0x20, 32) \
	F(unit_selector, 0x40, 8) \
	F(tweak, 0x80, 128) \
	F(dek, 0x108, 24) \
	F(keytag, 0x140, 64)
PRM_LAYOUT(prm_crypto_bsf, 64, PRM_CRYPTO_BSF);

/*
 * The value is seed, application tag and reference tag for T10-DIF, or a left-aligned CRC seed.
 *
 * struct mlx5_seg_set_psv in Linux's qp.h: psv = psv_num, value = transient_sig and ref_tag.
 */
#define PRM_SET_PSV(F) \
	F(psv, 0x08, 24) \
	F(syndrome, 0x20, 16) \
	F(status, 0x30, 16) \
	F(value, 0x40, 64)
PRM_LAYOUT(prm_set_psv, 16, PRM_SET_PSV);

/*
 * An older form, which no known driver sends.
 *
 * struct mlx5_seg_set_psv in rdma-core's wqe.h: guard = block_guard, address = va.
 */
#define PRM_OLD_SET_PSV(F) \
	F(syndrome, 0x20, 16) \
	F(status, 0x30, 16) \
	F(guard, 0x40, 16) \
	F(app_tag, 0x50, 16) \
	F(ref_tag, 0x60, 32) \
	F(mkey, 0x80, 32) \
	F(address, 0xc0, 64)
PRM_LAYOUT(prm_old_set_psv, 32, PRM_OLD_SET_PSV);

#define PRM_MAX_PSVS 4

/*
 * struct mlx5_seg_get_psv in rdma-core's wqe.h: count = num_psv, lkey = l_key, address = va, psv0
 * to psv3 = psv_index[].
 */
#define PRM_PSV_LIST(F) \
	F(count, 0x98, 4) \
	F(lkey, 0xa0, 32) \
	F(address, 0xc0, 64) \
	F(psv0, 0x108, 24) \
	F(psv1, 0x128, 24) \
	F(psv2, 0x148, 24) \
	F(psv3, 0x168, 24)
PRM_LAYOUT(prm_get_psv, 48, PRM_PSV_LIST);

/*
 * struct mlx5_seg_check_psv in rdma-core's wqe.h: error_coalescing_op = err_coalescing_op,
 * transport_error_op = xport_err_op, transport_error_mask = xport_err_mask; the rest as in
 * prm_get_psv.
 */
#define PRM_CHECK_PSV(F) \
	F(error_coalescing_op, 0x10, 16) \
	F(transport_error_op, 0x30, 16) \
	F(transport_error_mask, 0x50, 16) \
	PRM_PSV_LIST(F)
PRM_LAYOUT(prm_check_psv, 48, PRM_CHECK_PSV);

#endif
