/* SPDX-License-Identifier: BSD-3-Clause */

/* Ops come back once, with a true status, amid corruption, a port that is down and a removal. */

#include "trial.h"

#define OPS 8
/* Enough WQEs to get past the self-test, which the arguments count too. */
#define ROUNDS 200

static void
corruption_is_caught_by_the_guard_and_spares_unchecked_ops(void **state __rte_unused)
{
	struct device *dev = device_open("", OPS);
	struct batch batch = BATCH(dev, OPS, RECOVER_JOB, .len = 1024);

	device_inject(dev, RTE_PMD_MLX5SIG_FAULT_CORRUPTION, 3, 0);
	batch_run(BATCH(dev, OPS, PROTECT_JOB, .len = 1024));
	batch_pump(batch);
	for (unsigned int i = 0; i < OPS; i++)
		if (i == 2)
			assert_int_equal(batch.ops[i]->status, AUTH_FAILED);
		else
			trial_check(batch.trials[i]);
}

static void
local_ops_need_no_port(void **state __rte_unused)
{
	struct device *dev = device_open("port_down=1", OPS);

	batch_run(BATCH(dev, OPS, PROTECT_JOB, .len = 1024));
}

/* Runs batches until one has an ERROR. Returns how many it has; its other ops are right. */
static unsigned int
run_until_error(struct device *dev)
{
	unsigned int errors = 0;

	for (unsigned int round = 0; errors == 0; round++) {
		struct batch batch = BATCH(dev, OPS, XTS_JOB, .len = 512, .in_place = true);

		assert_true(round < ROUNDS);
		batch_pump(batch);
		for (unsigned int i = 0; i < OPS; i++)
			if (batch.ops[i]->status == OP_ERROR)
				errors++;
			else
				trial_check(batch.trials[i]);
	}
	return errors;
}

static void
failed_wqe_costs_one_op(void **state __rte_unused)
{
	struct device *dev = device_open("fail_wqe=1000", OPS);

	assert_int_equal(run_until_error(dev), 1);
	batch_run(BATCH(dev, OPS, XTS_JOB, .len = 512));
}

static void
after_a_removal_every_op_fails_untouched(void **state __rte_unused)
{
	struct device *dev = device_open("remove_device=1000", OPS);
	struct batch batch = BATCH(dev, OPS, XTS_JOB, .len = 512);

	run_until_error(dev);
	batch_pump(batch);
	for (unsigned int i = 0; i < OPS; i++)
		trial_check_untouched(batch.trials[i], OP_ERROR);
	device_remove(dev);
}

static const struct CMUnitTest tests[] = {
	TEST(corruption_is_caught_by_the_guard_and_spares_unchecked_ops),
	TEST(local_ops_need_no_port),
	TEST(failed_wqe_costs_one_op),
	TEST(after_a_removal_every_op_fails_untouched),
};

TEST_MAIN(tests)
