/* SPDX-License-Identifier: BSD-3-Clause */

/* Signature errors, and the state that a PSV carries from one WQE to the next. */

#include "prm/prm_soft.h"
#include "rig.h"

/* Rings. There must be one signature error, and then the transfer's success. */
static const uint8_t *
run_with_signature_error(void)
{
	const uint8_t *cqe;

	rig_doorbell(rig.uar);
	cqe = rig_cqe(PRM_CQE_SIGNATURE_ERROR);
	rig_cqe(PRM_CQE_REQUESTER);
	assert_null(mlx5sig_cq_next(&rig.cq));
	return cqe;
}

static void
signature_error_cqes_hold_what_cards_report(void **state __rte_unused)
{
	/* The block is 512 times 0xa5. The values are those that ibverbs-tests expects of a card.
	 */
	static const struct {
		bool is_dif;
		size_t inverted;
		const char *report; /* bytes 0x10 to 0x21 */
	} cases[] = {
		{ true, 0, "99165678ec7d5678f0debc9af0debc9a2000" },
		{ true, 514, "ec7d5678ec7da978f0debc9af0debc9a1000" },
		{ true, 516, "ec7d5678ec7d5678f0debc9a0fdebc9a0800" },
		{ false, 0, "e33cb35a699aca2100000000000000002000" },
		{ false, 512, "699aca21969aca2100000000000000002000" },
	};
	static const struct mlx5sig_domain dif = RIG_DIF;
	static const struct mlx5sig_domain crc32 = { .crc = PRM_FORMAT_CRC32, .block_size = 512 };

	for (size_t i = 0; i < 2 * RTE_DIM(cases); i++) {
		const enum prm_domain which = i % 2;
		const bool is_dif = cases[i / 2].is_dif, in_memory = which == PRM_DOMAIN_MEMORY;
		const struct mlx5sig_sge stored = rig_sge(rig.data.src, is_dif ? 520 : 516);
		const struct mlx5sig_sge bare = rig_sge(rig.data.dst, 512);
		struct rig_mapping mapping = { .layout = RIG_LIST(in_memory ? stored : bare),
					       .signature.check_mask = 0xff };
		uint8_t wanted[PRM_CQE_SIZE] = { [0x23] = in_memory, [0x2e] = 2, [0x3f] = 0xc0 };

		memset(rig.data.src, 0xa5, 512);
		memset(rig.data.dst, 0, 512);
		ref_from_hex(is_dif ? "ec7d5678f0debc9a" : "699aca21", rig.data.src + 512, 8);
		rig.data.src[cases[i / 2].inverted] ^= 0xff;
		mapping.signature.domains[which] = is_dif ? dif : crc32;
		rig_map(&mapping);
		(in_memory ? rig_read : rig_write)(mapping.mkey, 0, in_memory ? bare : stored);

		ref_from_hex(cases[i / 2].report, wanted + 0x10, 18);
		memcpy(wanted + 0x24, &(uint32_t){ htobe32(mapping.mkey) }, 4);
		wanted[0x2f] = is_dif ? 0x07 : 0x03;
		memcpy(wanted + 0x38, &(uint32_t){ htobe32(rig.sq.qpn) }, 4);
		assert_memory_equal(run_with_signature_error(), wanted, sizeof(wanted));
		rig_assert_written(rig.data.dst, rig.data.src, 512);
	}
}

static struct prm_psv_state
get_psv(uint32_t psv)
{
	const struct mlx5sig_sge result = rig_sge(rig.data.aux, prm_psv_state_size);

	mlx5sig_wqe_get_psv(&rig.sq, RIG_SIGNALLED, psv, &result);
	rig_run();
	assert_int_equal(PRM_GET(prm_psv_state, rig.data.aux, psv), psv);
	return prm_psv_state_load(rig.data.aux);
}

/* The source is random, so both of its blocks are bad. */
static void
post_bad_blocks(struct rig_mapping *mapping)
{
	rig_map(mapping);
	rig_write(mapping->mkey, 0, rig_sge(rig.data.src, 1040));
}

static void
a_second_error_needs_set_psv_and_the_error_count(void **state __rte_unused)
{
	struct rig_mapping mapping = {
		.layout = RIG_LIST(rig_sge(rig.data.dst, 1024)),
		.signature = { .domains[PRM_DOMAIN_WIRE] = RIG_DIF, .check_mask = 0xff },
	};

	for (int round = 0; round < 3; round++) {
		post_bad_blocks(&mapping);
		assert_int_equal(PRM_GET(prm_sig_error_cqe, run_with_signature_error(), offset),
				 519);
		assert_int_equal(get_psv(mapping.psvs[PRM_DOMAIN_WIRE]).syndrome,
				 PRM_SIG_BAD_GUARD);

		/* SET_PSV, with the old count. */
		post_bad_blocks(&mapping);
		rig_run();

		/* The new count, with the PSV still in its error state. */
		mapping.errors++;
		mapping.keeps_psvs = true;
		post_bad_blocks(&mapping);
		rig_run();
		mapping.keeps_psvs = false;
	}
	mlx5sig_wqe_set_psv(&rig.sq, RIG_QUIET, mapping.psvs[PRM_DOMAIN_WIRE], 0x0102030405060708);
	assert_int_equal(get_psv(mapping.psvs[PRM_DOMAIN_WIRE]).syndrome, 0);
	assert_int_equal(get_psv(mapping.psvs[PRM_DOMAIN_WIRE]).value, 0x0102030405060708);
}

static void
get_psv_writes_nothing_for_an_unknown_psv(void **state __rte_unused)
{
	const struct mlx5sig_sge result = rig_sge(rig.data.aux, prm_psv_state_size);

	mlx5sig_wqe_get_psv(&rig.sq, RIG_SIGNALLED, 0x999, &result);
	rig_run_refused(PRM_SYNDROME_LOCAL_QP_OPERATION, "no PSV 0x999");
}

#define PAYLOAD 1001

/* Maps a part of a message with a CRC32C on the wire. All parts go through the one PSV. */
static uint32_t
map_message(uint32_t psv, uint8_t *part, uint32_t length, bool starts, bool ends)
{
	struct rig_mapping mapping = {
		.layout = RIG_LIST(rig_sge(part, length)),
		.signature = { .domains[PRM_DOMAIN_WIRE] = { .crc = PRM_FORMAT_CRC32C,
							     .seed_ones = true },
			       .check_mask = 0xff },
	};

	mlx5sig_bsf_set_message(rig_map(&mapping), PRM_DOMAIN_WIRE, psv, length, starts, ends);
	return mapping.mkey;
}

static void
a_transaction_crc_may_be_read_apart_from_its_payload(void **state __rte_unused)
{
	const uint32_t psv = rig_command(rig_psv_mailbox(rig.pd));
	const uint32_t key = map_message(psv, rig.data.src, PAYLOAD, true, true);
	uint8_t crc[4];

	rig_read(key, 0, rig_sge(rig.data.dst, PAYLOAD));
	rig_run();
	rig_assert_written(rig.data.dst, rig.data.src, PAYLOAD);
	rig_read(key, PAYLOAD, rig_sge(rig.data.aux, sizeof(crc)));
	rig_run();
	ref_field(REF_SIG_CRC32C, true, 0, 0, rig.data.src, PAYLOAD, crc);
	rig_assert_written(rig.data.aux, crc, sizeof(crc));
	rig_read(key, PAYLOAD, rig_sge(rig.data.aux, 2));
	rig_run_refused(PRM_SYNDROME_REMOTE_ACCESS, "do not suit a message of 1001 bytes");
}

static void
a_transaction_crc_is_checked_across_two_mkeys(void **state __rte_unused)
{
	const uint32_t psv = rig_command(rig_psv_mailbox(rig.pd));
	const uint32_t head = map_message(psv, rig.data.dst, 300, true, false);
	const uint32_t tail = map_message(psv, rig.data.dst + 300, PAYLOAD - 300, false, true);

	ref_field(REF_SIG_CRC32C, true, 0, 0, rig.data.src, PAYLOAD, rig.data.src + PAYLOAD);
	for (int spoiled = 0; spoiled <= 1; spoiled++) {
		rig.data.src[0] ^= spoiled;
		rig_write(head, 0, rig_sge(rig.data.src, 300));
		PRM_SET(prm_ctrl, rig.sq.last_wqe, cqe_mode, PRM_CQE_ON_ERROR);
		rig_write(tail, 0, rig_sge(rig.data.src + 300, PAYLOAD - 300 + 4));
		PRM_SET(prm_ctrl, rig.sq.last_wqe, fence, PRM_FENCE_STRONG);
		if (spoiled)
			assert_int_equal(
				PRM_GET(prm_sig_error_cqe, run_with_signature_error(), sig_type),
				PRM_SIG_TYPE_MESSAGE);
		else
			rig_run();
		rig_assert_written(rig.data.dst, rig.data.src, PAYLOAD);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(signature_error_cqes_hold_what_cards_report),
		rig_test(a_second_error_needs_set_psv_and_the_error_count),
		rig_test(get_psv_writes_nothing_for_an_unknown_psv),
		rig_test(a_transaction_crc_may_be_read_apart_from_its_payload),
		rig_test(a_transaction_crc_is_checked_across_two_mkeys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
