/* SPDX-License-Identifier: BSD-3-Clause */

/* A forked child shares DPDK's memory with its parent. Its ops fail, and harm neither. */

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trial.h"

#define DEPTH 8
#define PATIENCE_S 60
/* The leak check cannot see the pointers that a live device keeps in DPDK's memory. */
#ifdef __SANITIZE_ADDRESS__
#define EXIT _exit
#else
#define EXIT exit
#endif

/* The child must not assert: a failure would go on to the next test there. */
static void
in_child(bool (*act)(struct batch batch), struct batch batch)
{
	int status;
	pid_t child;

	batch_ops(batch);
	fflush(NULL);
	child = fork();
	if (child == 0) {
		signal(SIGSEGV, SIG_DFL);
		alarm(PATIENCE_S);
		EXIT(act != NULL && !act(batch));
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

/* After ibv_fork_init(), which DPDK's own drivers call, a child has no registered memory. */
static void
need_memory_in_the_child(void)
{
	harness_need_own_adapters("reach DPDK's memory in a child");
}

static void
child_that_only_exits_leaves_the_device_alone(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, DEPTH);
		struct batch batch = BATCH(dev, DEPTH, XTS_JOB, .len = 4096, .in_place = true);

		ops_enqueue(dev, batch_ops(batch), DEPTH);
		in_child(NULL, batch);
		ops_collect(dev, batch.ops, DEPTH);
		batch_check(batch);
		RUN(dev, PROTECT_JOB, .len = 512);
		device_remove(dev);
	}
}

static bool
ops_fail(struct batch batch)
{
	bool is_right = ops_pump(batch.trials[0]->dev, 0, batch.ops, batch.count);

	for (unsigned int i = 0; i < batch.count; i++)
		is_right &= batch.ops[i]->status == OP_ERROR;
	return is_right;
}

static void
childs_ops_fail_and_parents_ops_in_flight_come_back_to_the_parent(void **state __rte_unused)
{
	need_memory_in_the_child();
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, DEPTH);
		struct batch ours = BATCH(dev, DEPTH, XTS_JOB, .len = 4096, .in_place = true);
		struct batch theirs = BATCH(dev, 3 * DEPTH, XTS_JOB, .len = 512, .in_place = true);

		ops_enqueue(dev, batch_ops(ours), DEPTH);
		in_child(ops_fail, theirs);
		ops_collect(dev, ours.ops, DEPTH);
		batch_check(ours);
		assert_int_equal(device_stats(dev).enqueued_count, DEPTH);
		assert_int_equal(device_counters(dev).recoveries, 0);
		/* Had the child's ops run, these would be encrypted twice. */
		batch_run(theirs);
		device_remove(dev);
	}
}

static bool
changes_are_refused(struct batch batch)
{
	struct device *dev = batch.trials[0]->dev;
	const struct rte_pmd_mlx5sig_conf conf = conf_complete((struct job){ PROTECT_JOB }.conf);

	return session_try(dev, xts_xform(counting_key, 64, 512)) == NULL &&
	       rte_pmd_mlx5sig_session_set(dev->id, batch.trials[0]->job.session, &conf) != 0;
}

static void
child_cannot_make_or_change_a_session(void **state __rte_unused)
{
	need_memory_in_the_child();
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, DEPTH);
		struct batch batch = BATCH(dev, DEPTH, XTS_JOB, .len = 512);

		in_child(changes_are_refused, batch);
		batch_run(batch);
		assert_int_equal(device_counters(dev).keys, 1);
		device_remove(dev);
	}
}

static bool
stop_and_close(struct batch batch)
{
	const uint8_t id = batch.trials[0]->dev->id;

	rte_cryptodev_stop(id);
	rte_cryptodev_close(id);
	return true;
}

static void
child_may_stop_and_close_the_device(void **state __rte_unused)
{
	need_memory_in_the_child();
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, DEPTH);
		struct batch batch = BATCH(dev, DEPTH, XTS_JOB, .len = 4096, .in_place = true);

		ops_enqueue(dev, batch_ops(batch), DEPTH);
		in_child(stop_and_close, batch);
		ops_collect(dev, batch.ops, DEPTH);
		batch_check(batch);
		batch_run(BATCH(dev, 3 * DEPTH, PROTECT_JOB, .len = 512));
		device_remove(dev);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(child_that_only_exits_leaves_the_device_alone),
	TEST(childs_ops_fail_and_parents_ops_in_flight_come_back_to_the_parent),
	TEST(child_cannot_make_or_change_a_session),
	TEST(child_may_stop_and_close_the_device),
};

TEST_MAIN(tests)
