/* SPDX-License-Identifier: BSD-3-Clause */

/* Plain and masked atomics, with results worked out by hand. */

#include "rig_peers.h"

#define SWAP PRM_OPCODE_COMPARE_SWAP
#define ADD PRM_OPCODE_FETCH_ADD
#define MASKED_SWAP PRM_OPCODE_MASKED_COMPARE_SWAP
#define MASKED_ADD PRM_OPCODE_MASKED_FETCH_ADD

static void
store(uint8_t *at, uint64_t value, uint32_t width)
{
	const uint32_t narrow = value;

	memcpy(at, width == sizeof(narrow) ? (const void *)&narrow : &value, width);
}

static void
each_atomic_gives_the_old_value_and_leaves_the_new(void **state __rte_unused)
{
	static const struct {
		enum prm_opcode opcode;
		uint32_t width;
		uint64_t old;
		struct prm_atomic_operands operands;
		uint64_t new;
	} cases[] = {
		{ ADD, 8, 0xffffffff, { 1 }, 0x100000000 },
		{ ADD, 8, UINT64_MAX, { 3 }, 2 },
		{ SWAP, 8, 0x0102030405060708, { 9, 0x0102030405060708 }, 9 },
		{ SWAP, 8, 0x0102030405060708, { 9, 0x8102030405060708 }, 0x0102030405060708 },
		/* Only the bits in the masks are compared, and swapped. */
		{ MASKED_SWAP,
		  8,
		  0xaabbccdd11223344,
		  { UINT64_MAX, 0xaa00000000000000, 0xff0000ff00, 0xff00000000000000 },
		  0xaabbccff1122ff44 },
		{ MASKED_SWAP,
		  8,
		  0xaabbccdd11223344,
		  { 0, 0xab00000000000000, UINT64_MAX, 0xff00000000000000 },
		  0xaabbccdd11223344 },
		{ MASKED_SWAP, 8, 5, { 6, 7, UINT64_MAX, 0 }, 6 },
		{ MASKED_SWAP, 4, 0x11223344, { 0x55667788, 0x44, 0xffff0000, 0xff }, 0x55663344 },
		{ MASKED_SWAP, 4, 0x11223344, { 0x55667788, 0x45, 0xffff0000, 0xff }, 0x11223344 },
		/* Each field wraps by itself. */
		{ MASKED_ADD,
		  8,
		  0x00000001ffffffff,
		  { 0x0000000200000001, .boundaries = 0x80000000 },
		  0x0000000300000000 },
		{ MASKED_ADD,
		  8,
		  0x00ff80ff7f0102ff,
		  { 0x0101800101010102, .boundaries = 0x8080808080808080 },
		  0x0100000080020301 },
		{ MASKED_ADD, 8, 0xf0, { 0x3c, .boundaries = UINT64_MAX }, 0xcc },
		{ MASKED_ADD, 4, 0x0001ffff, { 0x00010002, .boundaries = 0x8000 }, 0x00020001 },
		{ MASKED_ADD, 4, 0xffffffff, { 2 }, 1 },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		const uint32_t width = cases[i].width;
		uint8_t *word = rig.data.dst + width, new[sizeof(uint64_t)];

		store(word, cases[i].old, width);
		peer_run(client,
			 &(struct mlx5sig_send_wr){ .opcode = cases[i].opcode,
						    AT(word),
						    .atomic = cases[i].operands,
						    SGES(rig_sge(rig.data.aux + 1, width)) });
		store(rig.before.aux + 1, cases[i].old, width);
		store(new, cases[i].new, width);
		rig_assert_written(word, new, width);
	}
}

static void
masked_atomics_have_ucxs_layout(void **state __rte_unused)
{
	uint8_t expected[5 * PRM_DS_SIZE];

	mlx5sig_wqe_send_wr(
		&(struct mlx5sig_sq){
			.ring = rig.data.dst, .offset_mask = RIG_RING_SIZE - 1, .qpn = 0x42 },
		RIG_QUIET,
		MESSAGE(MASKED_COMPARE_SWAP, .rkey = 6, .remote_address = 5,
			.atomic = { 1, 2, 3, 4 }, SGES({ .address = 7, .length = 8, .lkey = 9 })));
	ref_from_hex("09000014000042050000000000000000"
		     "00000000000000050000000600000000"
		     "00000000000000010000000000000002"
		     "00000000000000030000000000000004"
		     "00000008000000090000000000000007",
		     expected, sizeof(expected));
	assert_memory_equal(rig.data.dst, expected, sizeof(expected));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		peers_test(each_atomic_gives_the_old_value_and_leaves_the_new),
		peers_test(masked_atomics_have_ucxs_layout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
