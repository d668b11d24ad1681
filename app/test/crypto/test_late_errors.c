/* SPDX-License-Identifier: BSD-3-Clause */

/* An adapter may run later WQEs before it reports a failure. No op may then be wrong. */

#include "trial.h"

#define FAULT(name) RTE_PMD_MLX5SIG_FAULT_##name
#define OPS 8
#define LEN 1024
#define TAG_LEN 16

static const enum rte_pmd_mlx5sig_fault faults[] = { FAULT(WQE), FAULT(BEFORE_WRITES),
						     FAULT(MIDWAY), FAULT(AFTER_WRITES) };

enum kind {
	SEAL,
	OPEN,
	XTS,
	RECOVER,
	KINDS,
};

struct bench {
	struct device *dev;
	void *sessions[KINDS];
};

/* An op of any kind, and what it must give. */
struct item {
	struct rte_crypto_op *op;
	struct trial *trial; /* NULL for GCM */
	uint8_t *due;
	uint8_t tag[TAG_LEN];
};

static struct bench
bench_open(const char *args)
{
	struct rte_crypto_sym_xform gcm = gcm_xform(counting_key, 32, 0, TAG_LEN);
	struct bench bench = { device_open(args, 2 * OPS) };

	bench.sessions[SEAL] = session_new(bench.dev, gcm);
	gcm.aead.op = RTE_CRYPTO_AEAD_OP_DECRYPT;
	bench.sessions[OPEN] = session_new(bench.dev, gcm);
	bench.sessions[XTS] = job_session(bench.dev, &(struct job){ XTS_JOB });
	bench.sessions[RECOVER] = job_session(bench.dev, &(struct job){ RECOVER_JOB });
	device_inject(bench.dev, FAULT(LATE_ERROR), 1, 1);
	return bench;
}

static struct item
gcm_item(const struct bench *bench, enum kind kind, bool in_place, const uint32_t *cuts)
{
	uint8_t *plain = random_bytes(LEN), *sealed = scratch_alloc(LEN);
	struct item item = { op_new(bench->sessions[kind]), .due = kind == SEAL ? sealed : plain };
	struct rte_crypto_sym_op *sym = item.op->sym;

	memcpy(op_iv(item.op), random_bytes(12), 12);
	ref_gcm_encrypt(counting_key, 32, op_iv(item.op), NULL, 0, plain, sealed, LEN, item.tag);
	sym->m_src = chain_new(kind == SEAL ? plain : sealed, LEN, cuts);
	sym->m_dst = in_place ? NULL : chain_new(filled(0, LEN), LEN, cuts);
	sym->aead.data.length = LEN;
	sym->aead.digest.data =
		kind == SEAL ? scratch_alloc(TAG_LEN) : scratch_copy(item.tag, TAG_LEN);
	return item;
}

static struct item
item_new(const struct bench *bench, enum kind kind, bool in_place, const uint32_t *cuts)
{
	struct job job = kind == XTS ? (struct job){ XTS_JOB, .in_place = in_place } :
				       (struct job){ RECOVER_JOB };
	struct trial *trial;

	if (kind == SEAL || kind == OPEN)
		return gcm_item(bench, kind, in_place, cuts);
	job.session = bench->sessions[kind];
	job.len = LEN;
	job.src_cuts = cuts;
	trial = trial_new(bench->dev, job);
	return (struct item){ trial_op(trial), trial };
}

static uint8_t *
gcm_output(const struct item *item)
{
	const struct rte_crypto_sym_op *sym = item->op->sym;

	return chain_bytes(sym->m_dst != NULL ? sym->m_dst : sym->m_src, LEN);
}

static void
item_check(const struct item *item)
{
	if (item->trial != NULL) {
		trial_check(item->trial);
		return;
	}
	assert_int_equal(item->op->status, SUCCESS);
	assert_memory_equal(gcm_output(item), item->due, LEN);
	assert_memory_equal(item->op->sym->aead.digest.data, item->tag, TAG_LEN);
}

/* As one burst. Each op is right or has that status; returns how many have it. */
static unsigned int
run_counting(const struct bench *bench, const struct item *items, unsigned int count, int status)
{
	struct rte_crypto_op *ops[OPS];
	unsigned int failed = 0;

	for (unsigned int i = 0; i < count; i++)
		ops[i] = items[i].op;
	ops_enqueue(bench->dev, ops, count);
	ops_collect(bench->dev, ops, count);
	for (unsigned int i = 0; i < count; i++) {
		if (ops[i]->status == status)
			failed++;
		else
			item_check(&items[i]);
	}
	return failed;
}

static void
fill_at_random(const struct bench *bench, struct item items[OPS], bool in_place)
{
	for (unsigned int i = 0; i < OPS; i++)
		items[i] = item_new(bench, random_below(KINDS), in_place,
				    one_in(3) ? cuts_every(16, 2 + 60 * one_in(3)) : NULL);
}

static void
wrong_tag_costs_only_its_own_op(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		const struct bench bench = bench_open(*args);

		for (unsigned int round = 0; round < harness_rounds(400); round++) {
			const unsigned int victim = round % OPS;
			struct item items[OPS];

			fill_at_random(&bench, items, true);
			items[victim] = item_new(&bench, OPEN, one_in(2), NULL);
			items[victim].op->sym->aead.digest.data[3] ^= 1;
			assert_int_equal(run_counting(&bench, items, OPS, AUTH_FAILED), 1);
			assert_int_equal(items[victim].op->status, AUTH_FAILED);
			scratch_reset();
		}
		device_remove(bench.dev);
	}
}

/* The op behind has run exactly once, although it is reported as failed. */
static void
later_wqes_run_only_if_the_error_is_late(void **state __rte_unused)
{
	const struct bench bench = bench_open("");

	for (int is_late = 1; is_late >= 0; is_late--) {
		const struct item items[] = { item_new(&bench, SEAL, true, NULL),
					      item_new(&bench, SEAL, true, NULL) };
		const uint8_t *plain = gcm_output(&items[1]);

		device_inject(bench.dev, FAULT(LATE_ERROR), is_late, is_late);
		device_inject(bench.dev, FAULT(BEFORE_WRITES), 1, 0);
		assert_int_equal(run_counting(&bench, items, 2, OP_ERROR), 2);
		assert_memory_equal(gcm_output(&items[1]), is_late ? items[1].due : plain, LEN);
	}
}

static void
strike_mixed_bursts(const char *args, bool in_place)
{
	const struct bench bench = bench_open(args);

	for (unsigned int round = 0; round < harness_rounds(400); round++) {
		struct item items[OPS];

		fill_at_random(&bench, items, in_place);
		device_inject(bench.dev, faults[round % RTE_DIM(faults)], 1 + random_below(OPS), 0);
		assert_in_range(run_counting(&bench, items, OPS, OP_ERROR), 1, in_place ? OPS : 1);
		scratch_reset();
	}
	device_remove(bench.dev);
}

static void
op_in_place_behind_a_fault_is_right_or_an_error(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode)
		strike_mixed_bursts(*args, true);
}

static void
op_out_of_place_behind_a_fault_is_right(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode)
		strike_mixed_bursts(*args, false);
}

/* Between them, these jobs are RDMA reads and writes, with and without a cipher. */
static void
blocks_behind_a_failed_read_or_write_are_never_transformed_twice(void **state __rte_unused)
{
	static const struct job jobs[] = {
		{ XTS_JOB, .in_place = true },
		{ .cipher = DECRYPT, .unit = 512, .in_place = true },
		{ PROTECT_JOB },
		{ RECOVER_JOB },
		{ .conf = { .dst = { MESSAGE_CRC } } },
		{ .conf = { .block_size = 512, .src = { T10DIF, .flags = SEPARATE } } },
		{ .cipher = DECRYPT,
		  .conf = { .block_size = 512, .src = { T10DIF, .flags = SEPARATE } },
		  .in_place = true },
	};
	const struct bench bench = bench_open("");

	for (unsigned int round = 0; round < harness_rounds(300); round++) {
		struct item items[OPS];

		for (unsigned int i = 0; i < OPS; i++) {
			struct job job = jobs[random_below(RTE_DIM(jobs))];

			job.len = LEN;
			job.src_cuts = one_in(3) ? cuts_every(512, 2) : NULL;
			items[i].trial = trial_new(bench.dev, job);
			items[i].op = trial_op(items[i].trial);
		}
		device_inject(bench.dev, faults[round % RTE_DIM(faults)], 1 + random_below(OPS), 0);
		assert_in_range(run_counting(&bench, items, OPS, OP_ERROR), 1, OPS);
		sessions_free(bench.dev);
		scratch_reset();
	}
}

static void
op_whose_source_a_later_op_overwrites_is_not_repeated(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		const struct bench bench = bench_open(*args);
		struct item items[4];

		FOR_EACH(item, items)
			*item = item_new(&bench, SEAL, false, NULL);
		items[2].op->sym->m_dst = items[1].op->sym->m_src;
		device_inject(bench.dev, FAULT(BEFORE_WRITES), 1, 0);
		assert_int_equal(run_counting(&bench, items, RTE_DIM(items), OP_ERROR), 2);
		assert_int_equal(items[1].op->status, OP_ERROR);
		assert_logged(bench.dev->name, "may have run");
		device_remove(bench.dev);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(wrong_tag_costs_only_its_own_op),
	TEST(later_wqes_run_only_if_the_error_is_late),
	TEST(op_in_place_behind_a_fault_is_right_or_an_error),
	TEST(op_out_of_place_behind_a_fault_is_right),
	TEST(blocks_behind_a_failed_read_or_write_are_never_transformed_twice),
	TEST(op_whose_source_a_later_op_overwrites_is_not_repeated),
};

TEST_MAIN(tests)
