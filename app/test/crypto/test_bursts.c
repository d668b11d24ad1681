/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Long seeded bursts of ops, mostly in one segment each, with every shape that has an instance of
 * post_op(). Neighbours are alike but for one thing, so that whatever the driver or softhca wrongly
 * keeps from the op before, or writes past the end of a ring, gives wrong bytes.
 */

#include <rte_cycles.h>

#include "trial.h"

#define OPS_PER_ROUND 300
#define LONGEST_RUN 40
#define LONGEST_BURST 100
/* With some 7 WQEBBs an op, the 16-bit WQE index wraps. */
#define ROUNDS_TO_WRAP 36
/* The last kinds, whose transfer is an RDMA read. */
#define READING_KINDS 7

/* Between them they have every size of group. Neighbours in the list differ little. */
static const struct job kinds[] = {
	{ XTS_JOB },
	{ XTS_JOB, .key = counting_key + 1 },
	{ XTS_JOB, .key_len = 64 },
	{ .cipher = DECRYPT, .unit = 512 },
	{ .cipher = DECRYPT },
	{ PROTECT_JOB },
	{ PROTECT_JOB, .key_len = 64 },
	{ .cipher = ENCRYPT, .conf = { .block_size = 512, .dst = { T10DIF, SEED_ONES } } },
	{ .cipher = ENCRYPT, .conf = { .block_size = 512, .dst = { T10DIF, .flags = ENCRYPTED } } },
	{ .cipher = ENCRYPT,
	  .conf = { .block_size = 512, .src = { T10DIF }, .dst = { CRC64, .flags = ENCRYPTED } } },
	{ RECOVER_JOB },
	{ RECOVER_JOB, .key = counting_key + 1 },
	{ .conf = { .block_size = 512, .src = { T10DIF } } },
	{ .conf = { .block_size = 512, .src = { T10DIF }, .dst = { T10DIF_IP } } },
	{ .conf = { .block_size = 512, .src = { CRC32C }, .dst = { CRC32C, SEED_ZERO } } },
	{ .conf = { .block_size = 512, .dst = { CRC32C } } },
	{ .conf = { .block_size = 512, .dst = { CRC32C, SEED_ZERO } } },
	{ XTS_JOB, .conf = { .tweak_step = 1 } },
	{ .cipher = ENCRYPT, .conf = { .block_size = 512, .dst = { T10DIF, .flags = SEPARATE } } },
	{ .conf = { .block_size = 512, .dst = { CRC32C, .flags = SEPARATE } } },
	/* The READING_KINDS. */
	{ .cipher = DECRYPT, .conf = { .block_size = 512, .src = { T10DIF, .flags = SEPARATE } } },
	{ .conf = { .block_size = 512, .src = { CRC64, .flags = SEPARATE } } },
	{ .conf = { .block_size = 512, .flags = CHECK_ONLY, .src = { T10DIF } } },
	{ .conf = { .block_size = 512,
		    .flags = CHECK_ONLY,
		    .src = { T10DIF, .flags = SEPARATE } } },
	{ .cipher = DECRYPT,
	  .conf = { .block_size = 512, .flags = CHECK_ONLY, .src = { T10DIF } } },
	{ .cipher = DECRYPT,
	  .conf = { .block_size = 512,
		    .flags = CHECK_ONLY,
		    .src = { T10DIF, .flags = SEPARATE } } },
	{ .conf = { .dst = { MESSAGE_CRC } } },
};

struct round {
	struct device *dev;
	uint32_t kind_count; /* ops are drawn from the first so many kinds */
	void *sessions[RTE_DIM(kinds)];
	struct trial *trials[OPS_PER_ROUND];
	struct rte_crypto_op *ops[OPS_PER_ROUND];
	bool is_bad[OPS_PER_ROUND];
};

/* The bytes of a block in that side's mbuf chain. */
static uint32_t
chain_stride(const struct job *job, const struct rte_pmd_mlx5sig_format *format)
{
	const struct shape shape = model_shape(job, format);

	return format->flags & SEPARATE ? shape.block_size : shape.stride;
}

static bool
keeps_its_stride(const struct job *job)
{
	return chain_stride(job, &job->conf.src) == chain_stride(job, &job->conf.dst);
}

static struct trial *
draw_trial(const struct round *round, size_t kind, uint32_t len)
{
	struct job job = kinds[kind];
	struct trial *trial;

	job.session = round->sessions[kind];
	job.len = len;
	memcpy(&job.tweak, random_bytes(sizeof(job.tweak)), sizeof(job.tweak));
	job.src_tags = (struct tags){ random_below(UINT16_MAX), random_below(UINT32_MAX) };
	job.dst_tags = (struct tags){ random_below(UINT16_MAX), random_below(UINT32_MAX) };
	job.src_offset = random_below(20);
	job.dst_offset = random_below(20);
	job.in_place = one_in(4) && keeps_its_stride(&job);
	if (one_in(30))
		*(one_in(2) ? &job.src_cuts : &job.dst_cuts) = cuts_every(300, 2);
	trial = trial_new(round->dev, job);
	if (job.conf.src.kind != 0 && one_in(10))
		trial->source[random_below(model_shape(&job, &job.conf.src).len)] ^= 1;
	return trial;
}

static void
draw_ops(struct round *round)
{
	uint32_t kind = 0, len = 512, run_left = 0;

	for (unsigned int i = 0; i < OPS_PER_ROUND; i++, run_left--) {
		if (run_left == 0) {
			run_left = 1 + random_below(one_in(2) ? 3 : LONGEST_RUN);
			if (one_in(4))
				len = 512 * (1 + random_below(2));
			else
				kind = (kind + (one_in(2) ? 1 : random_below(round->kind_count))) %
				       round->kind_count;
		}
		round->trials[i] = draw_trial(round, kind, len);
		round->trials[i]->label = text("op %u, of kind %u and %u bytes", i, kind, len);
		round->ops[i] = trial_op(round->trials[i]);
		round->is_bad[i] = one_in(50);
		if (round->is_bad[i])
			round->ops[i]->sym->cipher.data.offset += 100;
	}
}

/* Bursts of any size each way, so that the three rings end at different ops. */
static void
pump_unevenly(struct round *round)
{
	struct rte_crypto_op *back[LONGEST_BURST];

	for (unsigned int sent = 0, done = 0; done < OPS_PER_ROUND;) {
		const unsigned int burst = random_below(LONGEST_BURST);
		unsigned int got;

		sent += rte_cryptodev_enqueue_burst(round->dev->id, 0, round->ops + sent,
						    RTE_MIN(burst, OPS_PER_ROUND - sent));
		got = rte_cryptodev_dequeue_burst(round->dev->id, 0, back,
						  random_below(LONGEST_BURST));
		for (unsigned int i = 0; i < got; i++)
			assert_ptr_equal(back[i], round->ops[done++]);
		/* On a busy machine a yield to the adapter's thread costs a whole time slice. */
		if (got == 0)
			rte_delay_us_sleep(20);
	}
}

/* Returns how many ops the adapter failed. */
static unsigned int
run_round(struct round *round)
{
	unsigned int failed = 0;

	draw_ops(round);
	pump_unevenly(round);
	for (unsigned int i = 0; i < OPS_PER_ROUND; i++) {
		if (round->is_bad[i])
			trial_check_untouched(round->trials[i], INVALID_ARGS);
		else if (round->ops[i]->status == OP_ERROR)
			failed++;
		else
			trial_check(round->trials[i]);
	}
	scratch_reset();
	return failed;
}

static void
open_round(struct round *round, const char *args, uint32_t depth)
{
	round->dev = device_open(args, depth);
	round->kind_count = RTE_DIM(kinds);
	for (size_t kind = 0; kind < RTE_DIM(kinds); kind++)
		round->sessions[kind] = job_session(round->dev, &kinds[kind]);
}

static void
run_rounds(const char *args, uint32_t depth, unsigned int rounds)
{
	struct round round;

	open_round(&round, args, depth);
	while (rounds-- > 0)
		assert_int_equal(run_round(&round), 0);
	assert_int_equal(device_counters(round.dev).recoveries, 0);
	device_remove(round.dev);
}

static void
mixed_bursts_match_the_model_past_a_wrap_of_the_wqe_index(void **state __rte_unused)
{
	run_rounds("", 256, ROUNDS_TO_WRAP);
}

static void
mixed_bursts_match_the_model_on_every_adapter(void **state __rte_unused)
{
	FOR_EACH(args, every_adapter)
		run_rounds(*args, 16 << (args - every_adapter) % 3 * 2, 2);
}

static void
mixed_bursts_match_the_model_on_the_portable_engines(void **state __rte_unused)
{
	run_rounds("cpu=portable", 64, 4);
}

static void
mixed_bursts_match_the_model_across_many_regions(void **state __rte_unused)
{
	run_rounds("mr_ext_memseg_en=0", 128, 4);
}

static void
failed_wqe_in_a_mixed_burst_costs_one_op(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct round round;

		open_round(&round, *args, 128);
		/* If a read fails, so do ops in place that may overtake it. */
		round.kind_count -= READING_KINDS;
		for (unsigned int i = 0; i < 5; i++) {
			device_inject(round.dev, RTE_PMD_MLX5SIG_FAULT_WQE,
				      1 + random_below(OPS_PER_ROUND), 0);
			assert_int_equal(run_round(&round), 1);
		}
		device_remove(round.dev);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(mixed_bursts_match_the_model_past_a_wrap_of_the_wqe_index),
	TEST(mixed_bursts_match_the_model_on_every_adapter),
	TEST(mixed_bursts_match_the_model_on_the_portable_engines),
	TEST(mixed_bursts_match_the_model_across_many_regions),
	TEST(failed_wqe_in_a_mixed_burst_costs_one_op),
};

TEST_MAIN(tests)
