/* SPDX-License-Identifier: BSD-3-Clause */

/* Signature and crypto transfers that softhca supports but our PMDs never post. */

#include <sys/mman.h>

#include "core/workspace.h"
#include "rig_peers.h"

#define BLOCK ((size_t)512)
#define SIGNED ((size_t)520)

static uint8_t expected[RIG_BUFFER_SIZE];

/* The blocks, each with its RIG_DIF field. */
static void
sign(const uint8_t *data, size_t blocks, uint8_t *out)
{
	for (size_t i = 0; i < blocks; i++, data += BLOCK, out += SIGNED) {
		memcpy(out, data, BLOCK);
		ref_field(REF_SIG_DIF_CRC, true, RIG_APP_TAG, RIG_REF_TAG + i, data, BLOCK,
			  out + BLOCK);
	}
}

static void
encrypt(uint8_t *data, size_t length, size_t unit)
{
	for (size_t at = 0; at < length; at += unit) {
		uint8_t tweak[16] = { 0 };

		ref_tweak_add(tweak, RIG_TWEAK + at / unit);
		ref_xts(true, rig.secret, 32, tweak, data + at, data + at,
			RTE_MIN(unit, length - at));
	}
}

/* The wire has T10-DIF fields, and is encrypted with them. */
static struct rig_mapping
protection(const struct mlx5sig_sge *memory, uint32_t unit)
{
	return (struct rig_mapping){
		.layout = { .sges = memory, .count = 1 },
		.signature = { .domains[PRM_DOMAIN_WIRE] = RIG_DIF, .check_mask = 0xff },
		.order = PRM_ORDER_WIRE_WITH_FIELDS,
		.unit = unit,
	};
}

static uint32_t
map_protected(uint8_t *data, size_t blocks, uint32_t unit)
{
	const struct mlx5sig_sge memory = rig_sge(data, blocks * BLOCK);
	struct rig_mapping mapping = protection(&memory, unit);

	rig_map(&mapping);
	return mapping.mkey;
}

static void
expect_protected(const uint8_t *data, size_t blocks, uint32_t unit)
{
	sign(data, blocks, expected);
	encrypt(expected, blocks * SIGNED, unit);
}

static void
a_umr_runs_on_past_the_end_of_the_ring(void **state __rte_unused)
{
	for (uint32_t left = 1; left <= 6; left++) {
		uint8_t *data = rig.data.src + left;

		while ((rig.sq.head + left) % (1 << RIG_LOG_RING) != 0)
			mlx5sig_wqe_nop(&rig.sq, RIG_QUIET, 1);
		PRM_SET(prm_ctrl, rig.sq.last_wqe, cqe_mode, PRM_CQE_ALWAYS);
		rig_run();
		rig_read(map_protected(data, 2, SIGNED), 0, rig_sge(rig.data.dst, 2 * SIGNED));
		rig_run();
		expect_protected(data, 2, SIGNED);
		rig_assert_written(rig.data.dst, expected, 2 * SIGNED);
	}
}

static void
an_mkey_may_be_longer_than_2_gib(void **state __rte_unused)
{
	const size_t half = (size_t)3 << 29;
	uint8_t *memory = mmap(NULL, 2 * half, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct mlx5sig_sge halves[2];
	struct rig_mapping mapping = { .layout = { .sges = halves, .count = 2 } };
	uint32_t key;

	assert_ptr_not_equal(memory, MAP_FAILED);
	key = rig_register(memory, 2 * half, rig.pd, RIG_ALL_RIGHTS);
	halves[0] = (struct mlx5sig_sge){ (uintptr_t)memory + half, half, key };
	halves[1] = (struct mlx5sig_sge){ (uintptr_t)memory, half, key };
	rig_map(&mapping);
	rig_write(mapping.mkey, half - 64, rig_sge(rig.data.src, 128));
	rig_run();
	assert_memory_equal(memory + 2 * half - 64, rig.data.src, 64);
	assert_memory_equal(memory, rig.data.src + 64, 64);
	rig_write(mapping.mkey, 2 * half - 64, rig_sge(rig.data.aux, 64));
	rig_run();
	assert_memory_equal(memory + half - 64, rig.data.aux, 64);
	rig_read(mapping.mkey, 2 * half - 63, rig_sge(rig.data.dst, 64));
	rig_run_refused(PRM_SYNDROME_REMOTE_ACCESS, "which has 3221225472");
	munmap(memory, 2 * half);
}

static void
a_local_key_transforms_both_ways(void **state __rte_unused)
{
	const struct mlx5sig_sge from = { 0, 3 * SIGNED, map_protected(rig.data.src, 3, SIGNED) };
	const struct mlx5sig_sge to = { 0, 3 * SIGNED, map_protected(rig.data.aux, 3, SIGNED) };

	rig_write(rig.key, (uintptr_t)rig.data.dst, from);
	rig_run();
	expect_protected(rig.data.src, 3, SIGNED);
	rig_assert_written(rig.data.dst, expected, 3 * SIGNED);
	rig_read(rig.key, (uintptr_t)rig.data.dst, to);
	rig_run();
	rig_assert_written(rig.data.aux, rig.data.src, 3 * BLOCK);
}

static void
plain_and_transforming_keys_share_a_gather_list(void **state __rte_unused)
{
	const struct mlx5sig_sge list[] = {
		{ 0, 2 * SIGNED, map_protected(rig.data.src, 2, SIGNED) },
		rig_sge(rig.data.aux, 7),
	};

	mlx5sig_wqe_rdma(&rig.sq, RIG_SIGNALLED, PRM_OPCODE_RDMA_WRITE, rig.key,
			 (uintptr_t)rig.data.dst, list, RTE_DIM(list));
	rig_run();
	expect_protected(rig.data.src, 2, SIGNED);
	memcpy(expected + 2 * SIGNED, rig.data.aux, 7);
	rig_assert_written(rig.data.dst, expected, 2 * SIGNED + 7);
}

static void
both_keys_of_a_transfer_transform(void **state __rte_unused)
{
	for (int reads = 0; reads <= 1; reads++) {
		uint8_t *data = rig.data.src + reads;
		struct rig_mapping signer = { .layout = RIG_LIST(rig_sge(data, 3 * BLOCK)),
					      .signature.domains[PRM_DOMAIN_WIRE] = RIG_DIF };
		struct rig_mapping cipher = {
			.layout = RIG_LIST(rig_sge(rig.data.dst, 3 * SIGNED)),
			.order = PRM_ORDER_MEMORY_RAW,
			.unit = SIGNED,
		};

		rig_map(&signer);
		rig_map(&cipher);
		if (reads)
			rig_read(signer.mkey, 0,
				 (struct mlx5sig_sge){ 0, 3 * SIGNED, cipher.mkey });
		else
			rig_write(cipher.mkey, 0,
				  (struct mlx5sig_sge){ 0, 3 * SIGNED, signer.mkey });
		rig_run();
		expect_protected(data, 3, SIGNED);
		rig_assert_written(rig.data.dst, expected, 3 * SIGNED);
	}
}

static void
a_wqe_sees_what_an_earlier_one_of_its_doorbell_wrote(void **state __rte_unused)
{
	for (size_t blocks = 1; blocks <= 9; blocks++) {
		uint8_t *data = rig.data.src + blocks;
		const struct mlx5sig_sge wire = rig_sge(rig.data.aux, blocks * SIGNED);
		const uint32_t from = map_protected(data, blocks, SIGNED);
		const uint32_t to = map_protected(rig.data.dst, blocks, SIGNED);

		rig_read(from, 0, wire);
		PRM_SET(prm_ctrl, rig.sq.last_wqe, cqe_mode, PRM_CQE_ON_ERROR);
		rig_write(to, 0, wire);
		PRM_SET(prm_ctrl, rig.sq.last_wqe, fence, PRM_FENCE_STRONG);
		rig_run();
		assert_memory_equal(rig.data.dst, data, blocks * BLOCK);
	}
}

static void
tags_and_tweaks_count_from_the_start_of_the_mkey(void **state __rte_unused)
{
	const uint32_t from = map_protected(rig.data.src, 8, SIGNED);
	const uint32_t to = map_protected(rig.data.aux, 8, SIGNED);
	static const size_t firsts[] = { 5, 0, 6, 1 };

	expect_protected(rig.data.src, 8, SIGNED);
	for (size_t i = 0; i < RTE_DIM(firsts); i++) {
		const size_t first = firsts[i];

		rig_read(from, first * SIGNED, rig_sge(rig.data.dst, 2 * SIGNED));
		rig_run();
		rig_assert_written(rig.data.dst, expected + first * SIGNED, 2 * SIGNED);
		rig_write(to, first * SIGNED, rig_sge(rig.data.dst, 2 * SIGNED));
		rig_run();
		rig_assert_written(rig.data.aux + first * BLOCK, rig.data.src + first * BLOCK,
				   2 * BLOCK);
	}
}

static void
a_transfer_may_stop_short_of_the_last_field(void **state __rte_unused)
{
	const uint32_t from = map_protected(rig.data.src, 3, 0);
	const uint32_t to = map_protected(rig.data.aux, 3, 0);

	sign(rig.data.src, 3, expected);
	for (size_t whole = 0; whole < 3; whole++) {
		const struct mlx5sig_sge wire = rig_sge(rig.data.dst, whole * SIGNED + BLOCK);

		rig_read(from, 0, wire);
		rig_run();
		rig_assert_written(rig.data.dst, expected, wire.length);
		rig_write(to, 0, wire);
		rig_run();
		rig_assert_written(rig.data.aux, rig.data.src, (whole + 1) * BLOCK);
	}
}

static void
data_units_need_not_be_the_blocks(void **state __rte_unused)
{
	static const struct {
		enum prm_crypto_order order;
		uint32_t unit, blocks;
	} cases[] = {
		{ PRM_ORDER_WIRE_WITH_FIELDS, 512, 4 },	  { PRM_ORDER_WIRE_WITH_FIELDS, 4160, 16 },
		{ PRM_ORDER_WIRE_WITH_FIELDS, 4096, 10 }, { PRM_ORDER_WIRE_RAW, 4096, 17 },
		{ PRM_ORDER_WIRE_RAW, 520, 3 },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		const size_t blocks = cases[i].blocks;
		const struct mlx5sig_sge wire = rig_sge(rig.data.dst, blocks * SIGNED);
		struct mlx5sig_sge memory = rig_sge(rig.data.src + i, blocks * BLOCK);
		struct rig_mapping mapping = protection(&memory, cases[i].unit);

		if (cases[i].order == PRM_ORDER_WIRE_RAW) {
			memcpy(rig.data.aux, rig.data.src + i, memory.length);
			encrypt(rig.data.aux, memory.length, mapping.unit);
			sign(rig.data.aux, blocks, expected);
		} else {
			expect_protected(rig.data.src + i, blocks, mapping.unit);
		}
		mapping.order = cases[i].order;
		rig_map(&mapping);
		rig_read(mapping.mkey, 0, wire);
		rig_run();
		rig_assert_written(rig.data.dst, expected, wire.length);

		memory.address = (uintptr_t)rig.data.aux;
		rig_map(&mapping);
		rig_write(mapping.mkey, 0, wire);
		rig_run();
		rig_assert_written(rig.data.aux, rig.data.src + i, memory.length);
	}
}

static void
an_mkey_may_map_a_strided_one_of_three_entries(void **state __rte_unused)
{
	enum {
		CYCLES = 20,
		SKIPPED = 5
	};
	static const uint16_t strides[] = { 150, 7, 0 };
	const uint8_t *starts[] = { rig.data.src, rig.data.aux, rig.data.aux + 999 };
	const struct mlx5sig_sge lanes[] = { rig_sge(starts[0], 100), rig_sge(starts[1], 7),
					     rig_sge(starts[2], 30) };
	struct rig_mapping inner = { .layout = { lanes, strides, RTE_DIM(lanes), CYCLES } };
	struct mlx5sig_sge middle;
	struct rig_mapping outer = protection(&middle, SIGNED);
	uint8_t flat[CYCLES * 137], *end = flat;

	for (size_t cycle = 0; cycle < CYCLES; cycle++)
		for (size_t i = 0; i < RTE_DIM(lanes); i++)
			end = mempcpy(end, starts[i] + cycle * strides[i], lanes[i].length);
	rig_map(&inner);
	rig_read(inner.mkey, 0, rig_sge(rig.data.dst, sizeof(flat)));
	rig_run();
	rig_assert_written(rig.data.dst, flat, sizeof(flat));

	middle = (struct mlx5sig_sge){ SKIPPED, 5 * BLOCK, inner.mkey };
	rig_map(&outer);
	rig_read(outer.mkey, 0, rig_sge(rig.data.dst, 5 * SIGNED));
	rig_run();
	expect_protected(flat + SKIPPED, 5, SIGNED);
	rig_assert_written(rig.data.dst, expected, 5 * SIGNED);
}

static void
a_umr_may_point_to_its_entries(void **state __rte_unused)
{
	struct mlx5sig_sge sges[101];
	const struct mlx5sig_umr umr = {
		.mkey = rig_command(rig_mkey_mailbox(false, false)) << PRM_KEY_TAG_BITS,
		.mask = PRM_UMR_LENGTH | PRM_UMR_FREE,
		.layout = { .sges = sges, .count = RTE_DIM(sges) },
	};
	size_t length = 0;

	for (size_t i = 0; i < RTE_DIM(sges); length += i++) {
		sges[i] = rig_sge(rig.data.src + 200 * i, i);
		memcpy(expected + length, rig.data.src + 200 * i, i);
	}
	mlx5sig_wqe_umr_by_pointer(&rig.sq, RIG_QUIET, &umr, rig.data.aux + 1024, rig.key);
	rig_run_refused(PRM_SYNDROME_LOCAL_QP_OPERATION, "not aligned to 2048");
	mlx5sig_wqe_umr_by_pointer(&rig.sq, RIG_QUIET, &umr, rig.data.aux, rig.key + 1);
	rig_run_refused(PRM_SYNDROME_LOCAL_PROTECTION, "there is no key");
	mlx5sig_wqe_umr_by_pointer(&rig.sq, RIG_QUIET, &umr, rig.data.aux, rig.key);
	rig_read(umr.mkey, 0, rig_sge(rig.data.dst, length));
	rig_run();
	rig_assert_written(rig.data.dst, expected, length);
}

/* What it leaves in the destination is undefined, as on a card. */
static void
a_transfer_onto_its_own_source_stays_in_bounds(void **state __rte_unused)
{
	struct mlx5sig_sge memory;
	struct rig_mapping mapping = { .layout = { .sges = &memory, .count = 1 },
				       .signature.domains[PRM_DOMAIN_WIRE] = RIG_DIF };

	RIG_OPEN(.cpu = "portable");
	memory = rig_sge(rig.data.src, 2 * BLOCK);
	rig_map(&mapping);
	rig_read(mapping.mkey, 0, rig_sge(rig.data.src + 100, 2 * SIGNED));
	rig_run();
	rig_assert_written(rig.data.src + 100, rig.data.src + 100, 2 * SIGNED);
}

/* Each has a format of its own. The mkey's two entries keep it from being a repeated group. */
static void
read_in_format(size_t nth)
{
	static const struct {
		enum ref_sig kind;
		struct mlx5sig_domain domain;
	} kinds[] = {
		{ REF_SIG_DIF_CRC, { .guard = PRM_GUARD_CRC } },
		{ REF_SIG_CRC32, { .crc = PRM_FORMAT_CRC32 } },
		{ REF_SIG_CRC32C, { .crc = PRM_FORMAT_CRC32C } },
		{ REF_SIG_CRC64, { .crc = PRM_FORMAT_CRC64 } },
	};
	const bool seed_ones = nth & 1, encrypts = nth & 2;
	struct rig_mapping mapping = {
		.layout = RIG_LIST(rig_sge(rig.data.src, BLOCK), rig_sge(rig.data.aux, BLOCK)),
		.signature.domains[PRM_DOMAIN_WIRE] = kinds[nth / 4].domain,
		.order = PRM_ORDER_WIRE_RAW,
		.unit = encrypts * BLOCK,
	};
	uint8_t data[2 * BLOCK], *end = expected;

	mapping.signature.domains[PRM_DOMAIN_WIRE].block_size = BLOCK;
	mapping.signature.domains[PRM_DOMAIN_WIRE].seed_ones = seed_ones;
	memcpy(mempcpy(data, rig.data.src, BLOCK), rig.data.aux, BLOCK);
	if (encrypts)
		encrypt(data, sizeof(data), BLOCK);
	for (const uint8_t *block = data; block < data + sizeof(data); block += BLOCK) {
		end = mempcpy(end, block, BLOCK);
		end += ref_field(kinds[nth / 4].kind, seed_ones, RIG_APP_TAG, RIG_REF_TAG, block,
				 BLOCK, end);
	}
	rig_map(&mapping);
	rig_read(mapping.mkey, 0, rig_sge(rig.data.dst, end - expected));
	rig_run();
	rig_assert_written(rig.data.dst, expected, end - expected);
}

static void
a_qp_may_use_more_formats_than_it_keeps(void **state __rte_unused)
{
	enum {
		FORMATS = 16
	};
	uint64_t seed = 1;

	assert_true(FORMATS > SHCA_FORMATS);
	for (size_t i = 0; i < 2 * (size_t)FORMATS; i++)
		read_in_format(i % FORMATS);
	for (size_t i = 0; i < 200; i++)
		read_in_format(ref_random_below(&seed, FORMATS));
}

static void
send_datagram(uint32_t from, struct mlx5sig_sge header)
{
	const struct mlx5sig_sge receive[] = { header, rig_sge(rig.data.dst, SIGNED) };
	const struct prm_datagram address = peer_address(server);

	memset(rig.data.dst, 0, SIGNED);
	mlx5sig_rq_post(&server->rq, receive, RTE_DIM(receive));
	peer_run(client, MESSAGE(SEND, .destination = &address, SGES({ 0, SIGNED, from })));
	peer_cqe(server, PRM_CQE_SEND);
	assert_memory_equal(rig.data.dst, expected, SIGNED);
}

/* The sender's format is the QP's oldest, so that the header's takes its place. */
static void
the_key_for_a_datagrams_header_leaves_the_senders_format_alone(void **state __rte_unused)
{
	const struct mlx5sig_sge memory = rig_sge(rig.data.src, BLOCK);
	const struct mlx5sig_sge header = rig_sge(rig.data.aux, PRM_GRH_SIZE);
	struct rig_mapping unsigned_header = protection(&header, 0);
	uint32_t keys[SHCA_FORMATS];

	PEERS_PAIR(.service = PRM_SERVICE_UD);
	expect_protected(rig.data.src, 1, SIGNED);
	PRM_SET(prm_dif, rig_map(&unsigned_header) + PRM_BSF_WIRE_SECTION, valid, 0);
	for (size_t i = 0; i < RTE_DIM(keys); i++) {
		struct rig_mapping mapping = protection(&memory, SIGNED);

		mapping.signature.check_mask = i;
		rig_map(&mapping);
		mlx5sig_wqe_nop(&rig.sq, RIG_SIGNALLED, 1);
		rig_run();
		keys[i] = mapping.mkey;
		send_datagram(keys[i], header);
	}
	send_datagram(keys[0], (struct mlx5sig_sge){ 0, PRM_GRH_SIZE, unsigned_header.mkey });
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_umr_runs_on_past_the_end_of_the_ring),
		rig_test(an_mkey_may_be_longer_than_2_gib),
		rig_test(a_local_key_transforms_both_ways),
		rig_test(plain_and_transforming_keys_share_a_gather_list),
		rig_test(both_keys_of_a_transfer_transform),
		rig_test(a_wqe_sees_what_an_earlier_one_of_its_doorbell_wrote),
		rig_test(tags_and_tweaks_count_from_the_start_of_the_mkey),
		rig_test(a_transfer_may_stop_short_of_the_last_field),
		rig_test(data_units_need_not_be_the_blocks),
		rig_test(an_mkey_may_map_a_strided_one_of_three_entries),
		rig_test(a_umr_may_point_to_its_entries),
		rig_test(a_transfer_onto_its_own_source_stays_in_bounds),
		rig_test(a_qp_may_use_more_formats_than_it_keeps),
		peers_test(the_key_for_a_datagrams_header_leaves_the_senders_format_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
