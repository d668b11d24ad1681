/* SPDX-License-Identifier: BSD-3-Clause */

/* softhca refuses invalid and unsupported WQEs, and writes nothing for them. */

#include "core/hca.h"
#include "prm/prm_soft.h"
#include "rig.h"

#define LENGTH PRM_SYNDROME_LOCAL_LENGTH
#define MALFORMED PRM_SYNDROME_LOCAL_QP_OPERATION
#define LOCAL PRM_SYNDROME_LOCAL_PROTECTION
#define BIND PRM_SYNDROME_BIND
#define REMOTE PRM_SYNDROME_REMOTE_ACCESS

/* Where post_protect() puts each part in an empty ring. */
enum part {
	UMR = 0,
	UMR_CTRL = 16,
	MKC = 64,
	KLM = 128,
	SIG = 192,
	DIF = SIG + PRM_BSF_WIRE_SECTION,
	CIPHER = 256,
	PSV = 320,
	PSV_SEGMENT = 336,
	READ = 384,
	RADDR = 400,
	DATA = 416,
};

/* Reads two blocks, encrypted with their T10-DIF fields. */
static void
post_protect(void)
{
	struct rig_mapping mapping = {
		.layout = RIG_LIST(rig_sge(rig.data.src, 1024)),
		.signature.domains[PRM_DOMAIN_WIRE] = RIG_DIF,
		.order = PRM_ORDER_WIRE_WITH_FIELDS,
		.unit = 520,
	};

	rig_map(&mapping);
	rig_read(mapping.mkey, 0, rig_sge(rig.data.dst, 1040));
}

#define SPOIL(part, layout, field) part, &layout##_map.field

static const struct {
	enum part part;
	const struct prm_position *field;
	uint64_t flips; /* XORed into the sound value */
	enum prm_syndrome syndrome;
	const char *words;
} spoilers[] = {
	{ SPOIL(READ, prm_ctrl, opcode), 0x67, MALFORMED, "opcode 0x77" },
	{ SPOIL(READ, prm_ctrl, opcode), 0x32, MALFORMED, "opcode 0x22" }, /* CHECK_PSV */
	{ SPOIL(READ, prm_ctrl, wqe_index), 1, MALFORMED, "calls itself WQE 7" },
	{ SPOIL(READ, prm_ctrl, qpn), 1, MALFORMED, "calls itself" },
	{ SPOIL(READ, prm_ctrl, ds_count), 3, MALFORMED, "0 segments" },
	{ SPOIL(READ, prm_ctrl, ds_count), 2, MALFORMED, "lacks the remote address" },
	{ SPOIL(READ, prm_ctrl, ds_count), 4, MALFORMED, "7 segments, with 1 WQEBBs posted" },
	{ SPOIL(READ, prm_ctrl, fence), 4, MALFORMED, "no fence mode 5" },
	{ SPOIL(READ, prm_ctrl, fence), 1, REMOTE, "after its SET_PSV without a small fence" },
	{ SPOIL(READ, prm_ctrl, fence), 3, REMOTE, "without a small fence" },
	{ SPOIL(RADDR, prm_raddr, rkey), 1, REMOTE, "there is no key" },
	{ SPOIL(RADDR, prm_raddr, rkey), 0xff000000, REMOTE, "there is no key" },
	{ SPOIL(RADDR, prm_raddr, address), 520, REMOTE, "outside mkey" },
	{ SPOIL(RADDR, prm_raddr, address), 512, REMOTE, "not whole blocks of 520" },
	{ SPOIL(DATA, prm_data, lkey), 1, LOCAL, "there is no key" },
	{ SPOIL(DATA, prm_data, address), UINT64_C(1) << 63, LOCAL, "outside mkey" },
	{ SPOIL(DATA, prm_data, byte_count), 1040, LENGTH, "0 means 2 GiB" },
	{ SPOIL(DATA, prm_data, byte_count), 1, REMOTE, "not whole blocks" },
	{ SPOIL(UMR, prm_ctrl, operand), 1, BIND, "has no mkey" },
	{ SPOIL(UMR, prm_ctrl, ds_count), 7, MALFORMED, "does not suit its header" },
	{ SPOIL(UMR_CTRL, prm_umr_ctrl, translation_octowords), 12, MALFORMED, "does not suit" },
	{ SPOIL(UMR_CTRL, prm_umr_ctrl, free_check), 2, BIND, "is free, which fails" },
	{ SPOIL(UMR_CTRL, prm_umr_ctrl, mask), PRM_UMR_PD, BIND, "another PD" },
	{ SPOIL(UMR_CTRL, prm_umr_ctrl, mask), PRM_UMR_FREE, REMOTE, "is free" },
	{ SPOIL(UMR_CTRL, prm_umr_ctrl, mask), PRM_UMR_REMOTE_READ, REMOTE,
	  "right to remote read" },
	{ SPOIL(UMR_CTRL, prm_umr_ctrl, mask), PRM_UMR_QPN, REMOTE, "bound to QP 0x0" },
	{ SPOIL(UMR_CTRL, prm_umr_ctrl, mask), PRM_UMR_BSF_ENABLE, REMOTE, "no crypto BSF" },
	{ SPOIL(MKC, prm_mkc, free), 1, REMOTE, "is free" },
	{ SPOIL(MKC, prm_mkc, length), 1024 ^ 1023, REMOTE, "which has 1023" },
	{ SPOIL(KLM, prm_klm, byte_count), 1024 ^ 1023, REMOTE, "end before its 1024 bytes" },
	{ SPOIL(KLM, prm_klm, mkey), 1, REMOTE, "there is no key" },
	{ SPOIL(KLM, prm_klm, address), UINT64_C(1) << 63, REMOTE, "outside mkey" },
	{ SPOIL(PSV, prm_ctrl, ds_count), 1, MALFORMED, "3 segments" },
	{ SPOIL(PSV_SEGMENT, prm_set_psv, psv), 0x800000, MALFORMED, "has no PSV" },
	{ SPOIL(PSV_SEGMENT, prm_set_psv, syndrome), 1, MALFORMED, "syndrome or status" },
	{ SPOIL(SIG, prm_sig_bsf, size), 1, REMOTE, "no crypto BSF" },
	{ SPOIL(SIG, prm_sig_bsf, type), 2, REMOTE, "do not suit their header" },
	{ SPOIL(SIG, prm_sig_bsf, same_blocks), 1, REMOTE, "alike, and they differ" },
	{ SPOIL(SIG, prm_sig_bsf, wire_selector), 1, REMOTE, "size selector 0" },
	{ SPOIL(SIG, prm_sig_bsf, wire_selector), 4, REMOTE, "size selector 5" },
	{ SPOIL(SIG, prm_sig_bsf, wire_format), 0x22, REMOTE, "beside a T10-DIF section" },
	{ SPOIL(SIG, prm_sig_bsf, mem_format), 0x08, REMOTE, "block format 0x08" },
	{ SPOIL(SIG, prm_sig_bsf, wire_psv), 0x800000, REMOTE, "has no PSV" },
	{ SPOIL(SIG, prm_sig_bsf, raw_size), ~UINT32_C(1023), REMOTE, "raw data size, 1023" },
	{ SPOIL(SIG, prm_sig_bsf, prologue_size), 8, REMOTE, "prologue" },
	{ SPOIL(SIG, prm_sig_bsf, wire_message_format), 0x40, REMOTE, "only signature" },
	{ SPOIL(DIF, prm_dif, guard), 2, REMOTE, "guard type 3" },
	{ SPOIL(DIF, prm_dif, each_block), 1, REMOTE, "repeat 0" },
	{ SPOIL(DIF, prm_dif, escape), 3, REMOTE, "escape 3" },
	{ SPOIL(CIPHER, prm_crypto_bsf, size), 1, REMOTE, "size code 2, not 1 and 3" },
	{ SPOIL(CIPHER, prm_crypto_bsf, order), 4, REMOTE, "encryption order 4" },
	{ SPOIL(CIPHER, prm_crypto_bsf, standard), 1, REMOTE, "no cipher 1" },
	{ SPOIL(CIPHER, prm_crypto_bsf, unit_selector), 5, REMOTE, "size selector 7" },
	{ SPOIL(CIPHER, prm_crypto_bsf, dek), 0x800000, REMOTE, "no XTS key" },
	{ SPOIL(CIPHER, prm_crypto_bsf, keytag), 1, REMOTE, "key tag" },
};

static void
an_op_with_one_bad_field_is_refused(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(spoilers); i++) {
		uint8_t *part = rig.sq.ring + spoilers[i].part;

		post_protect();
		prm_set(part, *spoilers[i].field,
			prm_get(part, *spoilers[i].field) ^ spoilers[i].flips);
		rig_run_refused(spoilers[i].syndrome, spoilers[i].words);
	}
	post_protect();
	rig_run();
}

static void
an_mkey_needs_a_fence_or_a_completion_after_its_umr(void **state __rte_unused)
{
	struct rig_mapping mapping = { .layout = RIG_LIST(rig_sge(rig.data.src, 64)) };

	rig_map(&mapping);
	rig_read(mapping.mkey, 0, rig_sge(rig.data.dst, 64));
	PRM_SET(prm_ctrl, rig.sq.last_wqe, fence, PRM_FENCE_NONE);
	rig_run_refused(REMOTE, "after its UMR without a small fence");

	rig_map(&mapping);
	PRM_SET(prm_ctrl, rig.sq.last_wqe, cqe_mode, PRM_CQE_ALWAYS);
	rig_run();
	rig_read(mapping.mkey, 0, rig_sge(rig.data.dst, 64));
	PRM_SET(prm_ctrl, rig.sq.last_wqe, fence, PRM_FENCE_NONE);
	rig_run();
	rig_assert_written(rig.data.dst, rig.data.src, 64);
}

static void
a_key_must_have_the_right_the_pd_and_the_range(void **state __rte_unused)
{
	static const struct {
		uint32_t right;
		bool reads;
		enum prm_syndrome syndrome;
		const char *words;
	} uses[] = {
		{ PRM_UMR_LOCAL_READ, false, LOCAL, "right to local read" },
		{ PRM_UMR_LOCAL_WRITE, true, LOCAL, "right to local write" },
		{ PRM_UMR_REMOTE_READ, true, REMOTE, "right to remote read" },
		{ PRM_UMR_REMOTE_WRITE, false, REMOTE, "right to remote write" },
	};
	const uint32_t other_pd = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_PD, 0));
	uint8_t *const memory = rig.data.src;

	for (size_t i = 0; i < RTE_DIM(uses); i++) {
		const struct {
			uint32_t key;
			const char *words;
		} bad[] = {
			{ rig_register(memory, 64, rig.pd, RIG_ALL_RIGHTS & ~uses[i].right),
			  uses[i].words },
			{ rig_register(memory, 64, other_pd, RIG_ALL_RIGHTS), "belongs to PD" },
			{ rig_register(memory, 63, rig.pd, RIG_ALL_RIGHTS), "outside mkey" },
			{ rig_register(memory + 1, 64, rig.pd, RIG_ALL_RIGHTS), "outside mkey" },
		};

		for (size_t k = 0; k < RTE_DIM(bad); k++) {
			const struct mlx5sig_sge tried = { (uintptr_t)memory, 64, bad[k].key };
			const struct mlx5sig_sge good = rig_sge(rig.data.dst, 64);
			const bool is_local = uses[i].syndrome == LOCAL;
			const struct mlx5sig_sge remote = is_local ? good : tried;

			(uses[i].reads ? rig_read : rig_write)(remote.lkey, remote.address,
							       is_local ? tried : good);
			rig_run_refused(uses[i].syndrome, bad[k].words);
		}
	}
}

static void
a_dek_or_psv_of_another_pd_is_refused(void **state __rte_unused)
{
	const uint32_t pd = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_PD, 0));

	post_protect();
	PRM_SET(prm_crypto_bsf, rig.sq.ring + CIPHER, dek,
		rig_command(rig_dek_mailbox(PRM_PURPOSE_XTS, pd)));
	rig_run_refused(REMOTE, "no XTS key");
	post_protect();
	PRM_SET(prm_sig_bsf, rig.sq.ring + SIG, wire_psv, rig_command(rig_psv_mailbox(pd)));
	rig_run_refused(REMOTE, "has no PSV");
}

static void
an_mkey_that_maps_itself_is_refused(void **state __rte_unused)
{
	const uint32_t key = rig_command(rig_mkey_mailbox(false, false)) << PRM_KEY_TAG_BITS;

	rig_map(&(struct rig_mapping){ .mkey = key, .layout = RIG_LIST({ 0, 64, key }) });
	rig_read(key, 0, rig_sge(rig.data.dst, 64));
	rig_run_refused(REMOTE, "indirect mkeys");
}

static void
undefined_orders_are_refused(void **state __rte_unused)
{
	static const struct rig_mapping cases[] = {
		{ .order = PRM_ORDER_WIRE_RAW, .signature.domains = { RIG_DIF, RIG_DIF } },
		{ .order = PRM_ORDER_MEMORY_RAW, .signature.domains = { RIG_DIF, RIG_DIF } },
		{ .order = PRM_ORDER_WIRE_RAW, .signature.domains[PRM_DOMAIN_MEMORY] = RIG_DIF },
		{ .order = PRM_ORDER_MEMORY_RAW,
		  .signature.domains[PRM_DOMAIN_WIRE].crc = PRM_FORMAT_CRC32C },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		const struct mlx5sig_sge memory = rig_sge(rig.data.src, 520);
		struct rig_mapping mapping = cases[i];
		uint8_t *bsf;

		mapping.layout = (struct mlx5sig_layout){ .sges = &memory, .count = 1 };
		mapping.unit = 512;
		bsf = rig_map(&mapping);
		if (mapping.signature.domains[PRM_DOMAIN_WIRE].crc != 0)
			mlx5sig_bsf_set_message(bsf, PRM_DOMAIN_WIRE, mapping.psvs[PRM_DOMAIN_WIRE],
						512, true, true);
		rig_read(mapping.mkey, 0, rig_sge(rig.data.dst, 512));
		rig_run_refused(REMOTE, "is not supported with these signatures");
	}
}

static void
xts_takes_only_the_lengths_that_the_model_does(void **state __rte_unused)
{
	static const struct {
		const char *model;
		uint32_t unit, offset, length;
		const char *words; /* NULL if it is valid */
	} cases[] = {
		{ "soft", 512, 0, 128 },
		{ "soft", 512, 0, 47, "cannot cut 47 bytes" },
		{ "soft", 520, 0, 496 },
		{ "soft", 520, 0, 512, "cannot cut 512 bytes" },
		{ "soft", 4096, 0, 4104, "cannot cut 4104 bytes" },
		{ "soft", 512, 16, 496, "at offset 16" },
		{ "bf3", 512, 512, 512 },
		{ "cx6dx", 512, 0, 512 },
		{ "cx6dx", 512, 0, 1024, "one data unit" },
		{ "bf2", 520, 0, 520 },
		{ "bf2", 512, 512, 512, "one data unit" },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		const uint32_t offset = cases[i].offset, length = cases[i].length;
		struct mlx5sig_sge memory;
		struct rig_mapping mapping = { .layout = { .sges = &memory, .count = 1 },
					       .unit = cases[i].unit };
		uint8_t expected[520], tweak[16] = { 0 };

		RIG_OPEN(.model = cases[i].model);
		memory = rig_sge(rig.data.src, 8192);
		rig_map(&mapping);
		rig_read(mapping.mkey, offset, rig_sge(rig.data.dst, length));
		if (cases[i].words != NULL) {
			rig_run_refused(REMOTE, cases[i].words);
			continue;
		}
		rig_run();
		ref_tweak_add(tweak, RIG_TWEAK + offset / mapping.unit);
		ref_xts(true, rig.secret, 32, tweak, rig.data.src + offset, expected, length);
		rig_assert_written(rig.data.dst, expected, length);
	}
}

static void
post_gcm(uint32_t dek, uint32_t tag_length, uint32_t room)
{
	const struct mlx5sig_sge metadata = rig_sge(rig.data.aux, prm_gcm_metadata_size);
	const struct mlx5sig_sge source = rig_sge(rig.data.src, 64);
	const struct mlx5sig_sge destination = rig_sge(rig.data.dst, room);
	uint8_t params[prm_gcm_params_size];

	PRM_STORE(prm_gcm_params, params, .cipher = PRM_MMO_CIPHER_GCM, .dek = dek);
	PRM_STORE(prm_gcm_metadata, rig.data.aux, .tag_length = tag_length);
	mlx5sig_wqe_mmo(&rig.sq, RIG_SIGNALLED, PRM_MMO_CRYPTO, params, &metadata, &source,
			&destination);
}

static void
gcm_needs_its_engine_its_key_and_the_mmo_bit(void **state __rte_unused)
{
	static const uint8_t iv[PRM_GCM_IV_SIZE];
	uint8_t expected[80];
	uint32_t dek;

	post_gcm(rig_command(rig_dek_mailbox(PRM_PURPOSE_GCM, rig.pd)), 16, 80);
	rig_run_refused(MALFORMED, "needs a QP with the mmo extension");
	RIG_OPEN(.model = "cx6dx", .mmo = true);
	post_gcm(0, 16, 80);
	rig_run_refused(MALFORMED, "no GCM engine");

	RIG_OPEN(.mmo = true);
	post_gcm(rig_command(rig_dek_mailbox(PRM_PURPOSE_XTS, rig.pd)), 16, 80);
	rig_run_refused(MALFORMED, "no GCM key");
	dek = rig_command(rig_dek_mailbox(PRM_PURPOSE_GCM, rig.pd));
	post_gcm(dek, 8, 72);
	rig_run_refused(MALFORMED, "12 or 16 bytes, not 8");
	post_gcm(dek, 16, 79);
	rig_run_refused(LENGTH, "64 bytes in and 79 out");
	post_gcm(dek, 16, 80);
	rig_run();
	ref_gcm_encrypt(rig.secret + 16, 16, iv, NULL, 0, rig.data.src, expected, 64,
			expected + 64);
	rig_assert_written(rig.data.dst, expected, sizeof(expected));
}

/* 512 bytes of ciphertext, with a CRC32C on the wire. */
static uint32_t
map_encrypted_message(uint32_t cipher_size)
{
	struct rig_mapping mapping = {
		.layout = RIG_LIST(rig_sge(rig.data.src, 512)),
		.signature.domains[PRM_DOMAIN_WIRE].crc = PRM_FORMAT_CRC32C,
		.order = PRM_ORDER_WIRE_RAW,
		.unit = 512,
	};
	uint8_t *bsf = rig_map(&mapping);

	mlx5sig_bsf_set_message(bsf, PRM_DOMAIN_WIRE, rig_command(rig_psv_mailbox(rig.pd)), 512,
				true, true);
	PRM_SET(prm_crypto_bsf, bsf + PRM_BSF_SIZE, raw_size, cipher_size);
	return mapping.mkey;
}

static void
an_mkey_with_a_cipher_and_a_message_crc_can_only_be_read(void **state __rte_unused)
{
	const struct mlx5sig_sge wire = rig_sge(rig.data.dst, 516);

	rig_write(map_encrypted_message(512), 0, wire);
	rig_run_refused(REMOTE, "can only be read");
	rig_read(map_encrypted_message(UINT32_MAX), 0, wire);
	rig_run_refused(REMOTE, "its payload's size");
	rig_read(map_encrypted_message(512), 0, wire);
	rig_run();
}

static void
the_null_key_serves_in_a_data_pointer_and_not_in_a_klm(void **state __rte_unused)
{
	const uint32_t key = rig_command(rig_header_mailbox(PRM_CMD_QUERY_NULL_KEY, 0))
			     << PRM_KEY_TAG_BITS;
	struct rig_mapping mapping = { .layout = RIG_LIST({ 0, 64, key }) };

	rig_map(&mapping);
	rig_write(mapping.mkey, 0, rig_sge(rig.data.src, 64));
	rig_run_refused(REMOTE, "names the null key");
	rig_read(rig.key, (uintptr_t)rig.data.src, (struct mlx5sig_sge){ 0, 64, key });
	rig_run();
}

static void
a_tweak_may_reach_the_end_of_its_lower_half_and_not_pass_it(void **state __rte_unused)
{
	for (uint32_t units = 3; units >= 2; units--) {
		struct rig_mapping mapping = { .layout =
						       RIG_LIST(rig_sge(rig.data.src, units * 512)),
					       .unit = 512 };

		mlx5sig_bsf_set_tweak(rig_map(&mapping), UINT64_MAX - 1, 0, true);
		rig_read(mapping.mkey, 0, rig_sge(rig.data.dst, units * 512));
		if (units == 3)
			rig_run_refused(REMOTE, "carry past 64 bits");
		else
			rig_run();
	}
}

static void
a_read_takes_30_data_pointers(void **state __rte_unused)
{
	struct mlx5sig_sge sges[31];

	for (size_t i = 0; i < RTE_DIM(sges); i++)
		sges[i] = rig_sge(rig.data.dst + 8 * i, 8);
	mlx5sig_wqe_rdma(&rig.sq, RIG_SIGNALLED, PRM_OPCODE_RDMA_READ, rig.key,
			 (uintptr_t)rig.data.src, sges, 31);
	rig_run_refused(MALFORMED, "takes 30 data pointers");
	mlx5sig_wqe_rdma(&rig.sq, RIG_SIGNALLED, PRM_OPCODE_RDMA_READ, rig.key,
			 (uintptr_t)rig.data.src, sges, 30);
	rig_run();
	rig_assert_written(rig.data.dst, rig.data.src, 30 * 8);
}

static void
a_ring_must_start_a_umem_of_any_page_size(void **state __rte_unused)
{
	struct rig_mailbox umem = { .length = prm_create_umem_size };

	PRM_STORE(prm_create_umem, umem.in, .opcode = PRM_CMD_CREATE_UMEM, .writable = 1,
		  .any_page_size = 1, .address = (uintptr_t)&rig.rings,
		  .length = sizeof(rig.rings));
	rig.rings_umem = rig_command(umem);
	rig_command_refused(rig_cq_mailbox(), PRM_STATUS_BAD_PARAMETER, "its page size");
	rig_command(rig_qp_mailbox());
}

static void
a_region_needs_relaxed_ordering_where_the_adapter_says_so(void **state __rte_unused)
{
	struct rig_mailbox mkey = { .length = PRM_MAILBOX_SIZE };

	rig.hca->caps.mkey_needs_relaxed_ordering = 1;
	PRM_STORE(prm_create_mkey, mkey.in, .opcode = PRM_CMD_CREATE_MKEY, .umem_valid = 1,
		  .umem = rig_umem(rig.data.src, 64));
	PRM_STORE(prm_mkc, mkey.in + PRM_HEADER_SIZE, .access_mode = PRM_ACCESS_MODE_MTT,
		  .qpn = PRM_ANY_QP, .local_read = 1, .pd = rig.pd,
		  .start_address = (uintptr_t)rig.data.src, .length = 64);
	rig_command_refused(mkey, PRM_STATUS_BAD_PARAMETER, "relaxed_ordering_write");
	PRM_SET(prm_mkc, mkey.in + PRM_HEADER_SIZE, relaxed_ordering_write, 1);
	rig_command(mkey);
}

static void
a_umr_needs_the_fence_that_the_adapter_names(void **state __rte_unused)
{
	rig.hca->caps.umr_fence = PRM_UMR_FENCE_STRONG;
	post_protect();
	rig_run_refused(MALFORMED, "strong fence on a UMR");
	post_protect();
	PRM_SET(prm_ctrl, rig.sq.ring + UMR, fence, PRM_FENCE_STRONG);
	rig_run();
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(an_op_with_one_bad_field_is_refused),
		rig_test(an_mkey_needs_a_fence_or_a_completion_after_its_umr),
		rig_test(a_key_must_have_the_right_the_pd_and_the_range),
		rig_test(a_dek_or_psv_of_another_pd_is_refused),
		rig_test(an_mkey_that_maps_itself_is_refused),
		rig_test(undefined_orders_are_refused),
		rig_test(xts_takes_only_the_lengths_that_the_model_does),
		rig_test(gcm_needs_its_engine_its_key_and_the_mmo_bit),
		rig_test(an_mkey_with_a_cipher_and_a_message_crc_can_only_be_read),
		rig_test(the_null_key_serves_in_a_data_pointer_and_not_in_a_klm),
		rig_test(a_tweak_may_reach_the_end_of_its_lower_half_and_not_pass_it),
		rig_test(a_read_takes_30_data_pointers),
		rig_test(a_ring_must_start_a_umem_of_any_page_size),
		rig_test(a_region_needs_relaxed_ordering_where_the_adapter_says_so),
		rig_test(a_umr_needs_the_fence_that_the_adapter_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
