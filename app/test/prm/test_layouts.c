/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Driver and adapter share the layouts, so a wrong offset would survive any round trip. These
 * bytes and positions were worked out from the headers of other mlx5 drivers.
 */

#include "prm/prm_cap.h"
#include "prm/prm_cmd.h"
#include "reference.h"
#include "testing.h"
#include "wqe/bsf.h"
#include "wqe/wqe.h"

#define ZERO8 "0000000000000000"
#define ZERO16 ZERO8 ZERO8

static uint8_t bytes[256];

static void
assert_bytes(const char *hex)
{
	uint8_t expected[sizeof(bytes)];

	assert_memory_equal(bytes, expected, ref_from_hex(hex, expected, sizeof(expected)));
	memset(bytes, 0xee, sizeof(bytes));
}

static struct mlx5sig_sq
ring_at(uint32_t head)
{
	return (struct mlx5sig_sq){
		.ring = bytes, .offset_mask = sizeof(bytes) - 1, .qpn = 0xabcdef, .head = head
	};
}

static void
completions_have_the_wire_layout(void **state UNUSED)
{
	PRM_STORE(prm_cqe, bytes, .user_index = 0x010203, .immediate = 0x04050607,
		  .byte_count = 0x08090a0b, .timestamp = 0x1112131415161718, .wqe_opcode = 0x10,
		  .qpn = 0xabcdef, .wqe_index = 0x2122, .signature = 0x23,
		  .opcode = PRM_CQE_INVALID, .format = 2, .owner = 1);
	assert_bytes(ZERO16 ZERO16 "00010203040506070000000008090a0b"
				   "111213141516171810abcdef212223f9");
	PRM_STORE(prm_error_cqe, bytes, .user_index = 0x010203, .byte_count = 0x08090a0b,
		  .hardware_syndrome = 0x84, .hardware_syndrome_type = 1, .vendor_syndrome = 0x9d,
		  .syndrome = PRM_SYNDROME_LOCAL_QP_OPERATION, .wqe_opcode = PRM_OPCODE_MMO,
		  .qpn = 0xabcdef, .wqe_index = 0x2122, .opcode = PRM_CQE_REQUESTER_ERROR,
		  .solicited = 1);
	assert_bytes(ZERO16 ZERO16 "00010203000000000000000008090a0b"
				   "0000000084019d022fabcdef212200d2");
	PRM_STORE(prm_sig_error_cqe, bytes, .computed_high = 0x99165678, .stored_high = 0xec7d5678,
		  .computed_low = 0xf0debc9a, .stored_low = 0x0fdebc9a,
		  .syndrome = PRM_SIG_BAD_GUARD, .sig_type = PRM_SIG_TYPE_MESSAGE, .domain = 5,
		  .mkey = 0x12345600, .offset = 0x100000207, .qpn = 0xabcdef,
		  .opcode = PRM_CQE_SIGNATURE_ERROR, .owner = 1);
	assert_bytes(ZERO16 "99165678ec7d5678f0debc9a0fdebc9a"
			    "20000105123456000000000100000207" ZERO8 "00abcdef000000c1");
}

static void
gcm_has_the_wire_layout(void **state UNUSED)
{
	struct mlx5sig_sq sq = ring_at(0x11234);
	uint8_t params[prm_gcm_params_size];

	PRM_STORE(prm_gcm_params, params, .cipher = PRM_MMO_CIPHER_GCM, .decrypt = 1,
		  .dek = 0x515253);
	mlx5sig_wqe_mmo(&sq, (struct mlx5sig_wqe_flags){ PRM_FENCE_SMALL, PRM_CQE_ALWAYS },
			PRM_MMO_CRYPTO, params,
			&(struct mlx5sig_sge){ 0xa1a2a3a4a5a6a7a8, 64, 0xa900 },
			&(struct mlx5sig_sge){ 0xb1b2b3b4b5b6b7b8, 0x130, 0xb900 },
			&(struct mlx5sig_sge){ 0xc1c2c3c4c5c6c7c8, 0x120, 0xc900 });
	assert_bytes("0612342fabcdef040000002803100000"
		     "005152530000a900a1a2a3a4a5a6a7a8"
		     "000001300000b900b1b2b3b4b5b6b7b8"
		     "000001200000c900c1c2c3c4c5c6c7c8");
	PRM_STORE(prm_gcm_metadata, bytes, .syndrome = 0xd1d2d3d4,
		  .iv = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 }, .tag_length = 16,
		  .aad_length = 0xfffe);
	assert_bytes("d1d2d3d4" ZERO8 "0102030405060708090a0b0c000000100000fffe" ZERO16 ZERO16);
}

static void
nop_and_psv_wqes_have_the_wire_layout(void **state UNUSED)
{
	struct mlx5sig_sq sq = ring_at(4);

	mlx5sig_wqe_nop(&sq, (struct mlx5sig_wqe_flags){ 0, PRM_CQE_ALWAYS_WITH_EVENT }, 13);
	assert_bytes("00000400abcdef0d0000000c00000000");
	mlx5sig_wqe_get_psv(&sq,
			    (struct mlx5sig_wqe_flags){ PRM_FENCE_STRONG, PRM_CQE_ON_FIRST_ERROR },
			    0x515253, &(struct mlx5sig_sge){ 0xa1a2a3a4a5a6a7a8, 16, 0xa900 });
	assert_bytes("00000821abcdef040000006400000000" ZERO16 "000000100000a900a1a2a3a4a5a6a7a8"
		     "0051525300000000" ZERO8);
	PRM_STORE(prm_check_psv, bytes, .error_coalescing_op = 0x0102, .transport_error_op = 0x0304,
		  .transport_error_mask = 0x0506, .count = 4, .lkey = 0xa900,
		  .address = 0xa1a2a3a4a5a6a7a8, .psv0 = 0x11, .psv1 = 0x22, .psv2 = 0x33,
		  .psv3 = 0x44);
	assert_bytes("00000102000003040000050600000000"
		     "000000400000a900a1a2a3a4a5a6a7a8"
		     "00000011000000220000003300000044");
}

static void
transaction_bsfs_have_the_wire_layout(void **state UNUSED)
{
	static const struct {
		enum prm_domain which;
		bool seed_ones, starts, ends, is_pair;
		const char *hex;
	} cases[] = {
		{ PRM_DOMAIN_WIRE, true, true, true, false,
		  "40ff000000001234" ZERO8 "30000000000000004051525300000000" ZERO16 ZERO16 },
		{ PRM_DOMAIN_WIRE, false, true, false, true,
		  "c0ff000000001234" ZERO8 "20000000000000004151525300000000" ZERO16 ZERO16 },
		{ PRM_DOMAIN_MEMORY, true, false, true, false,
		  "40ff000000001234" ZERO8 "01000000000000000000000040515253" ZERO16 ZERO16 },
		{ PRM_DOMAIN_MEMORY, false, true, false, false,
		  "40ff000000001234" ZERO8 "02000000000000000000000041515253" ZERO16 ZERO16 },
	};

	for (size_t i = 0; i < ARRAY_DIM(cases); i++) {
		struct mlx5sig_signature signature = { .check_mask = 0xff };

		signature.domains[cases[i].which].crc = PRM_FORMAT_CRC32C;
		signature.domains[cases[i].which].seed_ones = cases[i].seed_ones;
		mlx5sig_bsf_build_signature(bytes, &signature, cases[i].is_pair);
		mlx5sig_bsf_set_message(bytes, cases[i].which, 0x515253, 0x1234, cases[i].starts,
					cases[i].ends);
		assert_bytes(cases[i].hex);
	}
}

/* With all its bits set, the field is this mask from this byte on, and nothing else. */
static void
check_field(const char *name, struct prm_position field, size_t byte, const char *mask)
{
	uint8_t got[sizeof(bytes)] = { 0 }, wanted[sizeof(bytes)] = { 0 };

	prm_set(got, field, UINT64_MAX);
	ref_from_hex(mask, wanted + byte, sizeof(wanted) - byte);
	if (memcmp(got, wanted, sizeof(got)) != 0)
		fail_msg("%s is not 0x%s at byte %zu", name, mask, byte);
}

#define assert_field(layout, field, byte, mask) check_field(#field, layout##_map.field, byte, mask)

static void
contexts_have_the_wire_layout(void **state UNUSED)
{
	assert_field(prm_cqc, status, 0, "f0");
	assert_field(prm_cqc, cqe_size_128, 1, "e0");
	assert_field(prm_cqc, collapsed, 1, "10");
	assert_field(prm_cqc, ignore_overrun, 1, "02");
	assert_field(prm_cqc, compression, 2, "40");
	assert_field(prm_cqc, log_page_size, 24, "1f");
	assert_field(prm_cqc, consumer_counter, 41, "ffffff");
	assert_field(prm_cqc, producer_counter, 45, "ffffff");
	assert_field(prm_qpc, state, 0, "f0");
	assert_field(prm_qpc, service, 1, "ff");
	assert_field(prm_qpc, end_padding, 3, "0c");
	assert_field(prm_qpc, wqe_signature, 4, "80");
	assert_field(prm_qpc, drain_sigerr, 4, "04");
	assert_field(prm_qpc, no_sq, 10, "80");
	assert_field(prm_qpc, user_index, 17, "ffffff");
	assert_field(prm_qpc, log_page_size, 20, "1f");
	assert_field(prm_qpc, log_reads_requester, 113, "e0");
	assert_field(prm_qpc, next_send_psn, 121, "ffffff");
	assert_field(prm_qpc, log_reads_responder, 145, "e0");
	assert_field(prm_qpc, remote_read, 146, "80");
	assert_field(prm_qpc, remote_write, 146, "40");
	assert_field(prm_qpc, remote_atomic, 146, "20");
	assert_field(prm_qpc, managed_send, 147, "02");
	assert_field(prm_qpc, manages_others, 147, "01");
	assert_field(prm_qpc, min_rnr_nak, 148, "1f");
	assert_field(prm_qpc, next_recv_psn, 149, "ffffff");
	assert_field(prm_qpc, recv_cqn, 157, "ffffff");
	assert_field(prm_qpc, hw_sq_counter, 180, "ffff");
	assert_field(prm_qpc, sw_sq_counter, 182, "ffff");
	assert_field(prm_mkc, relaxed_ordering_write, 1, "04");
	assert_field(prm_mkc, key_tag, 7, "ff");
	assert_field(prm_mkc, length64, 12, "80");
	assert_field(prm_mkc, start_address, 16, "ffffffffffffffff");
	assert_field(prm_mkc, order_read_after_write, 58, "03");
	assert_field(prm_mkc, relaxed_ordering_read, 59, "40");
}

static void
capabilities_have_the_wire_layout(void **state UNUSED)
{
	assert_field(prm_caps, log_max_qp_size, 17, "ff");
	assert_field(prm_caps, log_max_cq_size, 25, "ff");
	assert_field(prm_caps, relaxed_ordering_write, 29, "80");
	assert_field(prm_caps, relaxed_ordering_read, 29, "40");
	assert_field(prm_caps, log_max_mkey, 29, "3f");
	assert_field(prm_caps, max_indirection, 32, "ff");
	assert_field(prm_caps, log_max_klm_list_size, 35, "3f");
	assert_field(prm_caps, sig_crc64, 40, "01");
	assert_field(prm_caps, sig_crc32c, 41, "80");
	assert_field(prm_caps, log_max_reads_requester, 41, "3f");
	assert_field(prm_caps, log_max_reads_responder, 43, "3f");
	assert_field(prm_caps, log_max_message, 56, "1f");
	assert_field(prm_caps, sig_block_4048, 62, "80");
	assert_field(prm_caps, umr_indirect_mkey_disabled, 65, "40");
	assert_field(prm_caps, umr_fence, 65, "30");
	assert_field(prm_caps, signature_offload, 66, "01");
	assert_field(prm_caps, roce, 67, "04");
	assert_field(prm_caps, max_sq_wqe_size, 82, "ffff");
	assert_field(prm_caps, pci_relaxed_ordered_read, 101, "20");
	assert_field(prm_caps, mkey_order_read_after_write, 117, "80");
	assert_field(prm_caps, mkey_needs_relaxed_ordering, 117, "40");
	assert_field(prm_caps, xts_single_block_le_tweak, 126, "40");
	assert_field(prm_caps, xts_multi_block_be_tweak, 126, "20");
	assert_field(prm_caps, object_types, 128, "ffffffffffffffff");
	assert_field(prm_caps, aes_xts, 141, "80");
	assert_field(prm_caps, crypto, 141, "40");
	assert_field(prm_caps, sigerr_domain_and_sig_type, 144, "80");
	assert_field(prm_caps, log_max_dek, 182, "1f");
	assert_field(prm_roce_caps, qp_timestamps, 3, "03");
	assert_field(prm_crypto_caps, wrapped_crypto_operational, 0, "80");
	assert_field(prm_crypto_caps, wrapped_import_method, 3, "ff");
	assert_field(prm_crypto_caps, failed_selftests, 8, "ffff");
	assert_field(prm_crypto_caps, gcm_mmo_qp, 32, "80");
	assert_field(prm_crypto_caps, gcm_256_encrypt, 32, "40");
	assert_field(prm_crypto_caps, gcm_128_encrypt, 32, "20");
	assert_field(prm_crypto_caps, gcm_256_decrypt, 32, "10");
	assert_field(prm_crypto_caps, gcm_128_decrypt, 32, "08");
	assert_field(prm_crypto_caps, gcm_tag_128, 32, "04");
	assert_field(prm_crypto_caps, gcm_tag_96, 32, "02");
	assert_field(prm_crypto_caps, log_gcm_max_size, 33, "3f");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(completions_have_the_wire_layout),
		cmocka_unit_test(gcm_has_the_wire_layout),
		cmocka_unit_test(nop_and_psv_wqes_have_the_wire_layout),
		cmocka_unit_test(transaction_bsfs_have_the_wire_layout),
		cmocka_unit_test(contexts_have_the_wire_layout),
		cmocka_unit_test(capabilities_have_the_wire_layout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
