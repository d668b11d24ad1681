/* SPDX-License-Identifier: BSD-3-Clause */

/* Blocks that an mkey's entries cut: their bytes, their faults, and their order among other jobs.
 */

#include "rig.h"

#define BLOCK ((size_t)512)
#define SIGNED ((size_t)520)
#define BLOCKS ((size_t)56)
#define MAX_ENTRIES 40

/* The first entry's length, and that of those after it. The last takes what is left. */
struct cutting {
	uint32_t first;
	uint32_t next;
};

static const struct cutting cuttings[] = {
	{ UINT32_MAX }, /* no cut, so its job is still queued when the next op starts */
	{ 100, 777 }, /* more than the buffer holds at once */
	{ BLOCK, SIGNED }, /* before each field: no buffer, so the batch fills */
	{ BLOCK + 3, SIGNED }, /* inside each field */
	{ 20 * SIGNED + 1, 13 }, /* one block in many pieces, after whole ones */
};

/* Maps contiguous memory by such entries. */
static uint32_t
map_cut(struct rig_mapping mapping, uint8_t *memory, uint32_t length, struct cutting cutting)
{
	struct mlx5sig_sge sges[MAX_ENTRIES];

	mapping.layout = (struct mlx5sig_layout){ .sges = sges };
	for (uint32_t part = cutting.first; length > 0; part = cutting.next) {
		part = mapping.layout.count == MAX_ENTRIES - 1 ? length : RTE_MIN(part, length);
		sges[mapping.layout.count++] = rig_sge(memory, part);
		memory += part;
		length -= part;
	}
	rig_map(&mapping);
	return mapping.mkey;
}

static struct rig_mapping
protection(uint32_t unit)
{
	return (struct rig_mapping){
		.signature = { .domains[PRM_DOMAIN_MEMORY] = RIG_DIF, .check_mask = UINT8_MAX },
		.order = unit == BLOCK ? PRM_ORDER_MEMORY_RAW : PRM_ORDER_MEMORY_WITH_FIELDS,
		.unit = unit,
	};
}

static void
encrypt(const uint8_t *plain, uint8_t *out, size_t length, size_t unit)
{
	for (size_t at = 0; at < length; at += unit) {
		uint8_t tweak[16] = { 0 };

		ref_tweak_add(tweak, RIG_TWEAK + at / unit);
		ref_xts(true, rig.secret, 32, tweak, plain + at, out + at, unit);
	}
}

/* What protection() makes of the source. */
static void
protect(uint8_t *out, uint32_t unit)
{
	uint8_t data[BLOCKS * BLOCK];

	memcpy(data, rig.data.src, sizeof(data));
	if (unit == BLOCK)
		encrypt(data, data, sizeof(data), unit);
	for (size_t i = 0; i < BLOCKS; i++) {
		memcpy(out + i * SIGNED, data + i * BLOCK, BLOCK);
		ref_field(REF_SIG_DIF_CRC, true, RIG_APP_TAG, RIG_REF_TAG + i, data + i * BLOCK,
			  BLOCK, out + i * SIGNED + BLOCK);
	}
	if (unit > BLOCK)
		encrypt(out, out, BLOCKS * SIGNED, unit);
}

static void
post_ordered(enum prm_opcode opcode, uint32_t mkey, uint8_t *wire)
{
	const struct mlx5sig_sge sge = rig_sge(wire, BLOCKS * BLOCK);

	mlx5sig_wqe_rdma(&rig.sq, (struct mlx5sig_wqe_flags){ PRM_FENCE_STRONG }, opcode, mkey, 0,
			 &sge, 1);
}

/* Protects src into aux, recovers that into dst, and encrypts dst in place. */
static void
run_chain(uint32_t unit, struct cutting outer, struct cutting middle)
{
	const struct rig_mapping cipher = { .order = PRM_ORDER_MEMORY_RAW, .unit = BLOCK };
	uint8_t *const aux = rig.data.aux, *const dst = rig.data.dst;

	memset(aux, 0, sizeof(rig.data.aux));
	memset(dst, 0, sizeof(rig.data.dst));
	post_ordered(PRM_OPCODE_RDMA_WRITE, map_cut(protection(unit), aux, BLOCKS * SIGNED, outer),
		     rig.data.src);
	post_ordered(PRM_OPCODE_RDMA_READ, map_cut(protection(unit), aux, BLOCKS * SIGNED, middle),
		     dst);
	post_ordered(PRM_OPCODE_RDMA_WRITE, map_cut(cipher, dst, BLOCKS * BLOCK, outer), dst);
	PRM_SET(prm_ctrl, rig.sq.last_wqe, cqe_mode, PRM_CQE_ALWAYS);
	rig_run();
	protect(rig.before.aux, unit);
	encrypt(rig.data.src, rig.before.dst, BLOCKS * BLOCK, BLOCK);
	assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
}

/* The last takes two passes. */
static const uint32_t units[] = { 0, BLOCK, SIGNED, 8 * SIGNED };

static void
an_op_sees_what_the_one_before_wrote_however_they_are_cut(void **state __rte_unused)
{
	for (size_t i = 0; i < 2 * RTE_DIM(units); i++) {
		RIG_OPEN(.cpu = i % 2 == 0 ? "auto" : "portable");
		for (size_t outer = 0; outer < RTE_DIM(cuttings); outer++)
			for (size_t middle = 0; middle < RTE_DIM(cuttings); middle++)
				run_chain(units[i / 2], cuttings[outer], cuttings[middle]);
	}
}

static void
check_with_bad_block(uint32_t unit, struct cutting cutting, size_t bad, struct mlx5sig_sge to)
{
	uint8_t *const byte = rig.data.aux + bad * SIGNED + 200;

	*byte ^= 1;
	rig_read(map_cut(protection(unit), rig.data.aux, BLOCKS * SIGNED, cutting), 0, to);
	rig_doorbell(rig.uar);
	assert_int_equal(PRM_GET(prm_sig_error_cqe, rig_cqe(PRM_CQE_SIGNATURE_ERROR), offset),
			 (bad + 1) * SIGNED - 1);
	rig_cqe(PRM_CQE_REQUESTER);
	*byte ^= 1;
}

static void
a_signature_error_names_its_block_however_it_is_cut(void **state __rte_unused)
{
	static const size_t bad_blocks[] = { 0, 19, 20, 21, BLOCKS - 1 };
	const struct mlx5sig_sge memory = rig_sge(rig.data.dst, BLOCKS * BLOCK);
	struct mlx5sig_sge nowhere = memory;

	nowhere.lkey = rig_command(rig_header_mailbox(PRM_CMD_QUERY_NULL_KEY, 0))
		       << PRM_KEY_TAG_BITS;
	for (const uint32_t *unit = units; unit < units + RTE_DIM(units); unit++) {
		protect(rig.data.aux, *unit);
		for (size_t i = 0; i < RTE_DIM(cuttings); i++) {
			for (size_t j = 0; j < RTE_DIM(bad_blocks); j++) {
				check_with_bad_block(*unit, cuttings[i], bad_blocks[j], memory);
				check_with_bad_block(*unit, cuttings[i], bad_blocks[j], nowhere);
			}
		}
	}
}

static void
a_unit_of_any_length_is_encrypted_however_it_is_cut(void **state __rte_unused)
{
	static const uint32_t lengths[] = { 528, 1008, 4080, 4112, 4160 };
	static const struct cutting places[] = { { 16, 4000 }, { 512, 4000 }, { 513, 1024 },
						 { 992, 16 },  { 4064, 16 },  { 4096, 16 } };
	const struct rig_mapping cipher = { .order = PRM_ORDER_MEMORY_RAW, .unit = 4160 };
	uint8_t expected[4160];

	for (const uint32_t *length = lengths; length < lengths + RTE_DIM(lengths); length++) {
		encrypt(rig.data.src, expected, *length, *length);
		for (size_t i = 0; i < RTE_DIM(places); i++) {
			memset(rig.data.dst, 0, *length);
			rig_write(map_cut(cipher, rig.data.dst, *length, places[i]), 0,
				  rig_sge(rig.data.src, *length));
			rig_run();
			rig_assert_written(rig.data.dst, expected, *length);
		}
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(an_op_sees_what_the_one_before_wrote_however_they_are_cut),
		rig_test(a_signature_error_names_its_block_however_it_is_cut),
		rig_test(a_unit_of_any_length_is_encrypted_however_it_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
