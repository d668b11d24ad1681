/* SPDX-License-Identifier: BSD-3-Clause */

/* A dead adapter raises one error event, and its queue pairs can be asked and reset. */

#include "mlx5/compat.h"
#include "trial.h"

#define OPS 4

static unsigned int events;

static void
count_event(uint8_t id, enum rte_cryptodev_event_type event __rte_unused, void *arg __rte_unused)
{
	/* This would wait for ever if the driver still held the queue's lock. */
	assert_int_equal(rte_pmd_mlx5sig_qp_state_get(id, 0), RTE_PMD_MLX5SIG_QP_LOCAL);
	events++;
}

static struct device *watched;

static void
stop_watching(void)
{
	if (watched != NULL)
		rte_cryptodev_callback_unregister(watched->id, RTE_CRYPTODEV_EVENT_ERROR,
						  count_event, NULL);
	watched = NULL;
}

/* With two queue pairs. */
static struct device *
open_watched(void)
{
	harness_need_own_adapters("it kills the adapter");
	watched = device_probe("exec=inline,timeout_ms=20");
	assert_non_null(watched);
	assert_int_equal(device_start(watched, 2, OPS), 0);
	assert_int_equal(rte_cryptodev_callback_register(watched->id, RTE_CRYPTODEV_EVENT_ERROR,
							 count_event, NULL),
			 0);
	events = 0;
	return watched;
}

static void
expect_failure(struct batch batch, uint16_t queue)
{
	assert_true(ops_pump(batch.trials[0]->dev, queue, batch_ops(batch), batch.count));
	for (unsigned int i = 0; i < batch.count; i++)
		assert_int_equal(batch.ops[i]->status, OP_ERROR);
}

static struct batch
some_ops(struct device *dev)
{
	struct batch batch = BATCH(dev, OPS, XTS_JOB, .len = 512);

	batch_ops(batch);
	return batch;
}

/* Returns with both queue pairs down. */
static void
kill_adapter(struct device *dev, enum rte_pmd_mlx5sig_fault fault)
{
	const struct batch batch = some_ops(dev);
	const unsigned int before = events;

	batch_run(some_ops(dev));
	device_inject(dev, fault, 1, 0);
	for (unsigned int round = 0; round < 4; round++) {
		expect_failure(batch, round % 2);
		assert_int_equal(events, before + 1);
	}
}

static void
each_death_raises_one_event(void **state __rte_unused)
{
	struct device *dev = open_watched();

	for (unsigned int deaths = 1; deaths <= 2; deaths++) {
		kill_adapter(dev, RTE_PMD_MLX5SIG_FAULT_DEATH);
		device_inject(dev, RTE_PMD_MLX5SIG_FAULT_DEATH, 0, 0);
		batch_run(some_ops(dev));
		assert_int_equal(events, deaths);
	}
	stop_watching();
}

static void
removal_raises_one_event(void **state __rte_unused)
{
	kill_adapter(open_watched(), RTE_PMD_MLX5SIG_FAULT_REMOVAL);
	stop_watching();
}

static void
qp_that_does_not_restart_raises_one_event(void **state __rte_unused)
{
	struct device *dev = open_watched();
	const struct batch batch = some_ops(dev);

	batch_run(some_ops(dev));
	device_inject(dev, RTE_PMD_MLX5SIG_FAULT_FLUSH, 1, 0);
	device_inject(dev, RTE_PMD_MLX5SIG_FAULT_COMMAND, 1, 1);
	expect_failure(batch, 0);
	assert_int_equal(events, 1);
	expect_failure(batch, 0);
	assert_int_equal(events, 1);
	device_inject(dev, RTE_PMD_MLX5SIG_FAULT_COMMAND, 0, 0);
	stop_watching();
}

static void
op_that_merely_fails_raises_none(void **state __rte_unused)
{
	static const enum rte_pmd_mlx5sig_fault faults[] = {
		RTE_PMD_MLX5SIG_FAULT_WQE,
		RTE_PMD_MLX5SIG_FAULT_FLUSH,
		RTE_PMD_MLX5SIG_FAULT_STALL,
	};
	struct device *dev = open_watched();

	FOR_EACH(fault, faults) {
		device_inject(dev, *fault, 1, 0);
		expect_failure(BATCH(dev, 1, XTS_JOB, .len = 512), 0);
	}
	assert_int_equal(op_run(dev, op_new(NULL)), INVALID_SESSION);
	assert_int_equal(events, 0);
	stop_watching();
}

#if MLX5SIG_HAS_QP_RESET
static void
error_is_pending_until_a_reset_succeeds(void **state __rte_unused)
{
	struct device *dev = open_watched();

	assert_int_equal(rte_cryptodev_queue_pair_event_error_query(dev->id, 0), 0);
	kill_adapter(dev, RTE_PMD_MLX5SIG_FAULT_DEATH);
	assert_int_equal(rte_cryptodev_queue_pair_reset(dev->id, 0, NULL, SOCKET_ID_ANY), -EIO);
	assert_int_equal(rte_cryptodev_queue_pair_event_error_query(dev->id, 0), 1);
	device_inject(dev, RTE_PMD_MLX5SIG_FAULT_DEATH, 0, 0);
	assert_int_equal(rte_cryptodev_queue_pair_reset(dev->id, 0, NULL, SOCKET_ID_ANY), 0);
	assert_int_equal(rte_cryptodev_queue_pair_event_error_query(dev->id, 0), 0);
	assert_int_equal(rte_cryptodev_queue_pair_event_error_query(dev->id, 1), 1);
	batch_run(some_ops(dev));
	stop_watching();
}

static void
reset_changes_the_depth_of_a_running_device_and_drops_no_op(void **state __rte_unused)
{
	const struct rte_cryptodev_qp_conf deeper = { .nb_descriptors = 4 * OPS };
	struct device *dev = device_open("", OPS);
	struct batch few = some_ops(dev), many = BATCH(dev, 4 * OPS, XTS_JOB, .len = 512);

	ops_enqueue(dev, few.ops, OPS);
	assert_int_equal(rte_cryptodev_qp_depth_used(dev->id, 0), OPS);
	assert_int_equal(rte_cryptodev_queue_pair_reset(dev->id, 0, NULL, SOCKET_ID_ANY), -EBUSY);
	assert_int_equal(rte_cryptodev_queue_pair_reset(dev->id, 0, &deeper, SOCKET_ID_ANY),
			 -EBUSY);
	assert_logged("dequeue them");
	ops_collect(dev, few.ops, OPS);
	batch_check(few);
	assert_int_equal(rte_cryptodev_qp_depth_used(dev->id, 0), 0);
	assert_int_equal(rte_cryptodev_queue_pair_reset(dev->id, 0, &deeper, SOCKET_ID_ANY), 0);
	ops_enqueue(dev, batch_ops(many), many.count);
	assert_int_equal(rte_cryptodev_qp_depth_used(dev->id, 0), many.count);
	ops_collect(dev, many.ops, many.count);
	batch_check(many);
}
#endif

static const struct CMUnitTest tests[] = {
	TEST(each_death_raises_one_event),
	TEST(removal_raises_one_event),
	TEST(qp_that_does_not_restart_raises_one_event),
	TEST(op_that_merely_fails_raises_none),
#if MLX5SIG_HAS_QP_RESET
	TEST(error_is_pending_until_a_reset_succeeds),
	TEST(reset_changes_the_depth_of_a_running_device_and_drops_no_op),
#endif
};

TEST_MAIN(tests)
