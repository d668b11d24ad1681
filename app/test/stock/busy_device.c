/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs a known set of ops with telemetry on, and says "ready". Then a second device comes and goes
 * until standard input ends.
 */

#include <poll.h>
#include <unistd.h>

#include <rte_eal.h>

#include "../crypto/trial.h"

/* Seven ops: the first two fail their check, and the adapter fails the last. */
static void
run_ops(struct device *dev)
{
	struct batch batch = BATCH(dev, 7, RECOVER_JOB, .len = 512);

	batch.trials[0]->source[0] ^= 1;
	batch.trials[1]->source[0] ^= 1;
	device_inject(dev, RTE_PMD_MLX5SIG_FAULT_BEFORE_WRITES, batch.count, 0);
	for (unsigned int i = 0; i < batch.count; i++)
		op_run(dev, trial_op(batch.trials[i]));
}

static void
serve(void **state __rte_unused)
{
	struct device *busy = device_probe("model=bf3,cpu=portable,exec=inline");
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	assert_int_equal(device_start(busy, 2, 8), 0);
	run_ops(busy);
	puts("ready");
	fflush(stdout);
	while (poll(&input, 1, 5) == 0) {
		struct device *fleeting = device_open("", 1);

		poll(&input, 1, 5);
		device_remove(fleeting);
	}
}

int
main(void)
{
	static const struct CMUnitTest tests[] = { TEST(serve) };

	return cmocka_run_group_tests(tests, harness_start_with_telemetry, harness_stop) != 0;
}
