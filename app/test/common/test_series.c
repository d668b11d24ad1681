/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A series of like groups must do exactly what its WQEs do one by one, also when they are spoiled.
 * An armed fault that never strikes makes the adapter take them one by one.
 */

#include <malloc.h>

#include "rig.h"

#define GROUPS 3
#define BLOCKS 2
#define SPACING 2048
#define ALL_GROUPS GROUPS

struct kind {
	const char *name;
	bool signs_wire;
	bool signs_memory;
	uint32_t unit;
	enum prm_crypto_order order;
};

struct flaw {
	unsigned int group; /* or ALL_GROUPS */
	unsigned int bit; /* past the group's end for none */
};

struct outcome {
	struct rig_data data;
	uint8_t cqes[RIG_RING_SIZE];
	char reason[sizeof(rig.reason)];
};

static void
arm_distant_fault(void)
{
	struct rig_mailbox mailbox = { .length = prm_inject_fault_size };

	PRM_STORE(prm_inject_fault, mailbox.in, .opcode = PRM_CMD_INJECT_FAULT,
		  .fault = PRM_FAULT_WQE, .nth = 1000);
	rig_command(mailbox);
}

/* The source is noise, so a check fails, and its CQE tells which tags were expected. */
static void
post_groups(const struct kind *kind, struct rig_mapping mappings[GROUPS])
{
	static const struct mlx5sig_domain dif = RIG_DIF;

	for (size_t i = 0; i < GROUPS; i++) {
		const struct mlx5sig_piece memory = rig_piece(
			rig.data.dst + i * SPACING, BLOCKS * (512 + 8 * kind->signs_memory));
		const struct mlx5sig_piece wire = rig_piece(rig.data.src + i * SPACING,
							    BLOCKS * (512 + 8 * kind->signs_wire));
		struct rig_mapping *mapping = &mappings[i];

		*mapping = (struct rig_mapping){ .layout = { .pieces = &memory, .count = 1 },
						 .signature.check_mask = UINT8_MAX,
						 .order = kind->order,
						 .unit = kind->unit };
		if (kind->signs_wire)
			mapping->signature.domains[PRM_DOMAIN_WIRE] = dif;
		if (kind->signs_memory)
			mapping->signature.domains[PRM_DOMAIN_MEMORY] = dif;
		rig_map(mapping);
		mapping->layout.pieces = NULL;
		mlx5sig_wqe_rdma(&rig.sq, MLX5SIG_FENCED, PRM_OPCODE_RDMA_WRITE, mapping->mkey, 0,
				 &wire, 1);
	}
}

/* Makes what the groups have left in their mkeys and PSVs show in memory. */
static void
post_readings(const struct kind *kind, const struct rig_mapping mappings[GROUPS])
{
	for (size_t i = 0; i < GROUPS; i++) {
		uint8_t *room = rig.data.aux + i * SPACING;

		for (size_t domain = 0; domain < 2 && mappings[i].psvs[domain] != 0; domain++) {
			const struct mlx5sig_piece state =
				rig_piece(room + SPACING - (domain + 1) * prm_psv_state_size,
					  prm_psv_state_size);

			mlx5sig_wqe_get_psv(&rig.sq, RIG_SIGNALLED, mappings[i].psvs[domain],
					    &state);
		}
		rig_read(mappings[i].mkey, 0,
			 rig_piece(room, BLOCKS * (512 + 8 * kind->signs_wire)));
	}
}

/* Returns the bits in a group. */
static unsigned int
run(const struct kind *kind, const char *cpu, struct flaw flaw, bool one_by_one,
    struct outcome *outcome)
{
	struct rig_mapping mappings[GROUPS];
	unsigned int group_bytes;

	RIG_OPEN(.cpu = cpu);
	if (one_by_one)
		arm_distant_fault();
	post_groups(kind, mappings);
	group_bytes = rig.sq.head / GROUPS * PRM_WQEBB_SIZE;
	post_readings(kind, mappings);
	for (unsigned int i = 0; i < GROUPS && flaw.bit / 8 < group_bytes; i++)
		if (flaw.group == i || flaw.group == ALL_GROUPS)
			rig.rings.sq[i * group_bytes + flaw.bit / 8] ^= 1 << flaw.bit % 8;
	rig_doorbell(rig.uar);

	outcome->data = rig.data;
	memcpy(outcome->cqes, rig.rings.cq, sizeof(outcome->cqes));
	for (uint8_t *cqe = outcome->cqes; cqe < outcome->cqes + RIG_RING_SIZE; cqe += PRM_CQE_SIZE)
		if (PRM_GET(prm_cqe, cqe, opcode) == PRM_CQE_REQUESTER)
			PRM_SET(prm_cqe, cqe, timestamp, 0);
	memcpy(outcome->reason, rig.reason, sizeof(outcome->reason));
	return group_bytes * 8;
}

static unsigned int
compare(const struct kind *kind, const char *cpu, struct flaw flaw)
{
	static struct outcome singly, together;
	const unsigned int bits = run(kind, cpu, flaw, true, &singly);

	run(kind, cpu, flaw, false, &together);
	if (strcmp(singly.reason, together.reason) != 0 ||
	    memcmp(singly.cqes, together.cqes, sizeof(singly.cqes)) != 0 ||
	    memcmp(&singly.data, &together.data, sizeof(singly.data)) != 0)
		fail_msg("%s, cpu=%s, bit %u of group %u: \"%s\" one by one, \"%s\" as a series",
			 kind->name, cpu, flaw.bit, flaw.group, singly.reason, together.reason);
	return bits;
}

static void
series_does_what_its_wqes_do_one_by_one(void **state __rte_unused)
{
	static const struct kind kinds[] = {
		{ "cipher", false, false, 512, PRM_ORDER_MEMORY_RAW },
		{ "protect", false, true, 512, PRM_ORDER_MEMORY_RAW },
		{ "recover", true, false, 512, PRM_ORDER_WIRE_RAW },
		{ "re-tag", true, true },
		{ "re-tag and encrypt", true, true, 520, PRM_ORDER_MEMORY_WITH_FIELDS },
	};
	uint64_t seed = 1;

	for (const struct kind *kind = kinds; kind < kinds + RTE_DIM(kinds); kind++) {
		const unsigned int bits = compare(kind, "auto", (struct flaw){ 0, UINT32_MAX });

		assert_string_equal(rig.reason, "");
		for (unsigned int bit = 0; bit < bits; bit += 1 + ref_random_below(&seed, 47))
			compare(kind, bit % 2 == 0 ? "auto" : "portable",
				(struct flaw){ ref_random_below(&seed, 3) == 0 ? ALL_GROUPS : 1,
					       bit });
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = { rig_test(series_does_what_its_wqes_do_one_by_one) };

	/* Each adapter reuses the last one's memory, but gets its large tables untouched. */
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 64 << 20);
	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
