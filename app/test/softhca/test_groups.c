/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A group that the adapter repeats from memory must do exactly what its WQEs do through their
 * handlers, also when they are corrupt. An armed fault that never fires makes it use the handlers.
 */

#include <malloc.h>
#include <sched.h>
#include <time.h>

#include "core/qp.h"
#include "prm/prm_soft.h"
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
	bool has_separate_fields;
	enum {
		WRITES,
		READS,
		READS_TO_NULL_KEY
	} rdma;
};

struct flaw {
	unsigned int group; /* or ALL_GROUPS */
	unsigned int bit; /* past the group's end for none */
};

struct outcome {
	struct rig_data data;
	uint8_t cqes[RIG_RING_SIZE];
	char reason[sizeof(rig.reason)];
	uint64_t repeats;
};

static void
arm_distant_fault(void)
{
	struct rig_mailbox mailbox = { .length = prm_inject_fault_size };

	PRM_STORE(prm_inject_fault, mailbox.in, .opcode = PRM_CMD_INJECT_FAULT,
		  .fault = PRM_FAULT_WQE, .nth = 1000);
	rig_command(mailbox);
}

/*
 * The source is noise, so a check fails, and its CQE tells which tags were expected. Where the mkey
 * is read, its first block is right, so that the CQE must also find the second.
 */
static void
post_groups(const struct kind *kind, struct rig_mapping mappings[GROUPS])
{
	static const struct mlx5sig_domain dif = RIG_DIF;
	static const uint16_t strides[] = { 512 + 16, 8 };
	const uint32_t null_key = rig_command(rig_header_mailbox(PRM_CMD_QUERY_NULL_KEY, 0))
				  << PRM_KEY_TAG_BITS;
	uint8_t *const mapped = kind->rdma == WRITES ? rig.data.dst : rig.data.src;
	uint8_t *const local = kind->rdma == WRITES ? rig.data.src : rig.data.dst;

	for (size_t i = 0; i < GROUPS; i++) {
		uint8_t *const data = mapped + i * SPACING;
		uint8_t *const field = data + (kind->has_separate_fields ? SPACING - 64 : 512);
		const struct mlx5sig_sge pair[] = { rig_sge(data, 512), rig_sge(field, 8) };
		const struct mlx5sig_sge memory =
			rig_sge(data, BLOCKS * (512 + 8 * kind->signs_memory));
		struct mlx5sig_sge wire =
			rig_sge(local + i * SPACING, BLOCKS * (512 + 8 * kind->signs_wire));
		struct rig_mapping *mapping = &mappings[i];

		*mapping = (struct rig_mapping){ .layout = { .sges = &memory, .count = 1 },
						 .signature.check_mask = UINT8_MAX,
						 .order = kind->order,
						 .unit = kind->unit };
		if (kind->has_separate_fields)
			mapping->layout = (struct mlx5sig_layout){ pair, strides, 2, BLOCKS };
		if (kind->signs_wire)
			mapping->signature.domains[PRM_DOMAIN_WIRE] = dif;
		if (kind->signs_memory)
			mapping->signature.domains[PRM_DOMAIN_MEMORY] = dif;
		if (kind->rdma != WRITES)
			ref_field(REF_SIG_DIF_CRC, true, RIG_APP_TAG, RIG_REF_TAG, data, 512,
				  field);
		if (kind->rdma == READS_TO_NULL_KEY)
			wire.lkey = null_key;
		rig_map(mapping);
		mapping->layout.sges = NULL;
		mlx5sig_wqe_rdma(&rig.sq, MLX5SIG_FENCED,
				 kind->rdma == WRITES ? PRM_OPCODE_RDMA_WRITE :
							PRM_OPCODE_RDMA_READ,
				 mapping->mkey, 0, &wire, 1);
	}
}

/* Makes what the groups have left in their mkeys and PSVs show in memory. */
static void
post_readings(const struct kind *kind, const struct rig_mapping mappings[GROUPS])
{
	for (size_t i = 0; i < GROUPS; i++) {
		uint8_t *room = rig.data.aux + i * SPACING;

		for (size_t domain = 0; domain < 2 && mappings[i].psvs[domain] != 0; domain++) {
			const struct mlx5sig_sge state =
				rig_sge(room + SPACING - (domain + 1) * prm_psv_state_size,
					prm_psv_state_size);

			mlx5sig_wqe_get_psv(&rig.sq, RIG_SIGNALLED, mappings[i].psvs[domain],
					    &state);
		}
		rig_read(mappings[i].mkey, 0, rig_sge(room, BLOCKS * (512 + 8 * kind->signs_wire)));
	}
}

/* Returns the bits in a group. */
static unsigned int
run(const struct kind *kind, const char *cpu, struct flaw flaw, bool one_by_one,
    struct outcome *outcome)
{
	struct rig_mapping mappings[GROUPS];
	const struct shca_qp *qp;
	unsigned int group_bytes;

	RIG_OPEN(.cpu = cpu);
	qp = shca_find(rig.hca, SHCA_QP, rig.sq.qpn);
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
	outcome->repeats = qp->ws.groups->repeats;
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
		fail_msg("%s, cpu=%s, bit %u of group %u: \"%s\" one by one, \"%s\" repeated",
			 kind->name, cpu, flaw.bit, flaw.group, singly.reason, together.reason);
	assert_int_equal(singly.repeats, 0);
	if (flaw.bit >= bits)
		assert_int_equal(together.repeats, GROUPS - 1);
	return bits;
}

static void
repeated_group_does_what_its_wqes_do_one_by_one(void **state __rte_unused)
{
	static const struct kind kinds[] = {
		{ "cipher", false, false, 512, PRM_ORDER_MEMORY_RAW },
		{ "protect", false, true, 512, PRM_ORDER_MEMORY_RAW },
		{ "recover", true, false, 512, PRM_ORDER_WIRE_RAW },
		{ "re-tag", true, true },
		{ "re-tag and encrypt", true, true, 520, PRM_ORDER_MEMORY_WITH_FIELDS },
		{ "protect apart", false, true, 512, PRM_ORDER_MEMORY_RAW, true },
		{ "recover by a read", false, true, 512, PRM_ORDER_MEMORY_RAW, false, READS },
		{ "recover apart", false, true, 512, PRM_ORDER_MEMORY_RAW, true, READS },
		{ "verify", false, true, .rdma = READS_TO_NULL_KEY },
		{ "verify apart", false, true, .has_separate_fields = true, READS_TO_NULL_KEY },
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

/* What sets the objects of the second group apart. */
enum oddity {
	NONE,
	WINDOW,
	MKEY_PD,
	BOUND_QP,
	NO_UMR,
	NO_CRYPTO,
	NO_ENTRIES,
	ONE_BSF,
	START,
	DIRECT,
	RIGHTS,
	KEY_TAG,
	PSV_PD,
	DEK_PD,
	DEK_PURPOSE,
	DEK_TAG,
	SOURCE_PD,
	SHORT_SOURCE,
	READ_ONLY_MEMORY,
	ODDITIES,
};

static const char *const refusals[ODDITIES] = {
	[NONE] = "",
	[WINDOW] = "MW_BIND",
	[MKEY_PD] = "has no mkey",
	[BOUND_QP] = "bound to QP",
	[NO_UMR] = "without umr_en",
	[NO_CRYPTO] = "no crypto_en",
	[NO_ENTRIES] = "4 entries",
	[ONE_BSF] = "8 BSF octowords",
	[START] = "not whole blocks",
	[DIRECT] = "without umr_en",
	[RIGHTS] = "remote write",
	[KEY_TAG] = "has no mkey",
	[PSV_PD] = "PSV",
	[DEK_PD] = "no XTS key",
	[DEK_PURPOSE] = "no XTS key",
	[DEK_TAG] = "key tag",
	[SOURCE_PD] = "belongs to PD",
	[SHORT_SOURCE] = "outside mkey",
	[READ_ONLY_MEMORY] = "local write",
};

static const uint8_t *
await_cqe(void)
{
	const time_t deadline = time(NULL) + 60;
	const uint8_t *cqe;

	while ((cqe = mlx5sig_cq_next(&rig.cq)) == NULL) {
		assert_true(time(NULL) < deadline);
		sched_yield();
	}
	return cqe;
}

static uint32_t
make_mkey(enum oddity oddity, uint32_t other_pd)
{
	struct rig_mailbox mailbox = rig_mkey_mailbox(true, true);
	uint8_t *context = mailbox.in + PRM_HEADER_SIZE;
	uint32_t key;

	if (oddity == DIRECT)
		return rig.key;
	PRM_SET(prm_mkc, context, pd, oddity == MKEY_PD ? other_pd : rig.pd);
	PRM_SET(prm_mkc, context, umr_enable, oddity != NO_UMR);
	PRM_SET(prm_mkc, context, crypto_enable, oddity != NO_CRYPTO);
	PRM_SET(prm_mkc, context, translation_octowords, oddity == NO_ENTRIES ? 0 : 4);
	PRM_SET(prm_mkc, context, bsf_octowords, oddity == ONE_BSF ? 4 : 8);
	PRM_SET(prm_mkc, context, start_address, oddity == START ? 512 : 0);
	PRM_SET(prm_mkc, context, remote_write, oddity != RIGHTS);
	PRM_SET(prm_soft_mkey, mailbox.in, is_window, oddity == WINDOW);
	key = rig_command(mailbox) << PRM_KEY_TAG_BITS;
	if (oddity == BOUND_QP) {
		const struct mlx5sig_umr umr = { .mkey = key,
						 .mask = PRM_UMR_QPN,
						 .context.qpn = rig_command(rig_qp_mailbox()),
						 .layout = RIG_LIST(rig_sge(rig.data.aux, 1)) };

		mlx5sig_wqe_umr(&rig.sq, RIG_SIGNALLED, &umr, 0, NULL);
		rig_run();
	}
	return key | (oddity == KEY_TAG);
}

static uint32_t
make_dek(enum oddity oddity, uint32_t other_pd)
{
	struct rig_mailbox mailbox =
		rig_dek_mailbox(oddity == DEK_PURPOSE ? PRM_PURPOSE_GCM : PRM_PURPOSE_XTS,
				oddity == DEK_PD ? other_pd : rig.pd);

	mailbox.in[PRM_HEADER_SIZE + PRM_OFFSET(prm_dek, key) + 32] ^= oddity == DEK_TAG;
	return rig_command(mailbox);
}

static void
post_protecting_group(size_t nth, uint32_t mkey, enum oddity oddity, uint32_t other_pd)
{
	struct mlx5sig_sge memory = rig_sge(rig.data.dst + nth * SPACING, 520);
	struct mlx5sig_sge wire = rig_sge(rig.data.src + nth * SPACING, 512);
	struct rig_mapping mapping = {
		.layout = { .sges = &memory, .count = 1 },
		.signature.domains[PRM_DOMAIN_MEMORY] = RIG_DIF,
		.order = PRM_ORDER_MEMORY_RAW,
		.unit = 512,
		.mkey = mkey,
		.dek = make_dek(oddity, other_pd),
		.psvs[PRM_DOMAIN_MEMORY] =
			rig_command(rig_psv_mailbox(oddity == PSV_PD ? other_pd : rig.pd)),
	};

	if (oddity == SOURCE_PD)
		wire.lkey = rig_register(&rig.data, sizeof(rig.data), other_pd, RIG_ALL_RIGHTS);
	if (oddity == SHORT_SOURCE)
		wire.lkey = rig_register(rig.data.src, nth * SPACING + 511, rig.pd, RIG_ALL_RIGHTS);
	if (oddity == READ_ONLY_MEMORY)
		memory.lkey = rig_register(&rig.data, sizeof(rig.data), rig.pd, PRM_UMR_LOCAL_READ);
	rig_map(&mapping);
	mlx5sig_wqe_rdma(&rig.sq, MLX5SIG_FENCED, PRM_OPCODE_RDMA_WRITE, mkey, 0, &wire, 1);
}

static void
expect_protected(size_t nth)
{
	const uint8_t tweak[16] = { RIG_TWEAK & UINT8_MAX, RIG_TWEAK >> 8 };
	uint8_t *block = rig.before.dst + nth * SPACING;

	ref_xts(true, rig.secret, 32, tweak, rig.data.src + nth * SPACING, block, 512);
	ref_field(REF_SIG_DIF_CRC, true, RIG_APP_TAG, RIG_REF_TAG, block, 512, block + 512);
}

static void
group_whose_object_differs_from_the_last_groups_is_refused(void **state __rte_unused)
{
	for (enum oddity oddity = NONE; oddity < ODDITIES; oddity++) {
		uint32_t other_pd, mkeys[GROUPS];
		unsigned int opcode;

		RIG_OPEN(.thread = oddity == WINDOW, .unguarded = true);
		other_pd = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_PD, 0));
		for (size_t i = 0; i < GROUPS; i++)
			mkeys[i] = make_mkey(i == 1 ? oddity : NONE, other_pd);
		for (size_t i = 0; i < GROUPS; i++)
			post_protecting_group(i, mkeys[i], i == 1 ? oddity : NONE, other_pd);
		PRM_SET(prm_ctrl, rig.sq.last_wqe, cqe_mode, PRM_CQE_ALWAYS);
		rig_doorbell(rig.uar);
		opcode = PRM_GET(prm_cqe, await_cqe(), opcode);
		rig_assert_reason(refusals[oddity]);
		assert_int_equal(opcode,
				 oddity == NONE ? PRM_CQE_REQUESTER : PRM_CQE_REQUESTER_ERROR);
		for (size_t i = 0; i < (oddity == NONE ? GROUPS : 1); i++)
			expect_protected(i);
		assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(repeated_group_does_what_its_wqes_do_one_by_one),
		rig_test(group_whose_object_differs_from_the_last_groups_is_refused),
	};

	/* Each adapter reuses the last one's memory, but gets its large tables untouched. */
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 64 << 20);
	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
