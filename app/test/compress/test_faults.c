/* SPDX-License-Identifier: BSD-3-Clause */

/* No op is lost, doubled, out of order or wrong, whatever the adapter does. */

#include "task.h"

#define FAULT(name) RTE_PMD_MLX5SIG_FAULT_##name
#define OPS 6

static const enum rte_pmd_mlx5sig_fault transfer_faults[] = {
	FAULT(BEFORE_WRITES),
	FAULT(MIDWAY),
	FAULT(AFTER_WRITES),
};

static void
inject(const struct compressor *dev, enum rte_pmd_mlx5sig_fault fault, uint32_t nth,
       uint32_t period)
{
	const int ret = rte_pmd_mlx5sig_fault_inject(dev->name, fault, nth, period);

	harness_skip_if_card_lacks(ret == -ENOTSUP, "fault injection");
	assert_int_equal(ret, 0);
}

/* Each op is either right or an ERROR. Returns how many are the latter. */
static unsigned int
pump_counting_errors(struct task **tasks, unsigned int count)
{
	unsigned int errors = 0;

	tasks_pump(tasks, count);
	for (unsigned int i = 0; i < count; i++) {
		const bool failed = tasks[i]->op.status == STATUS(ERROR);

		tasks_check_but(&tasks[i], 1, failed ? tasks[i] : NULL, STATUS(ERROR));
		errors += failed;
	}
	return errors;
}

static void
strike_each_op(struct compressor *dev, enum way way, enum rte_pmd_mlx5sig_fault fault)
{
	for (unsigned int victim = 0; victim < OPS; victim++) {
		struct task **tasks = TASKS(dev, OPS, way, 600, .sum = BOTH_SUMS);

		inject(dev, fault, victim + 1, 0);
		tasks_pump(tasks, OPS);
		tasks_check_but(tasks, OPS, tasks[victim], STATUS(ERROR));
	}
}

static void
failed_transfer_costs_its_op_alone(void **state __rte_unused)
{
	FOR_EACH(args, every_compressor) {
		struct compressor *dev = compressor_open(*args, 8);
		unsigned int strikes = 0;

		FOR_EACH(way, every_way) {
			if (!adapter_can(*args, *way))
				continue;
			FOR_EACH(fault, transfer_faults) {
				strike_each_op(dev, *way, *fault);
				strikes += OPS;
			}
		}
		assert_logged(dev->name, "queue pair 0", "syndrome");
		assert_int_equal(compressor_stats(dev).dequeue_err_count, strikes);
		assert_int_equal(compressor_counters(dev).recoveries, strikes);
		compressor_remove(dev);
	}
}

/* Each op is two UMRs and an MMO. */
static void
failure_of_any_wqe_of_a_chained_op_costs_that_op_alone(void **state __rte_unused)
{
	static const unsigned int segments[] = { 2, 129 };

	FOR_EACH(args, every_exec_mode) {
		struct compressor *dev = compressor_open(*args, 8);

		FOR_EACH(count, segments) {
			const uint32_t *cuts = cuts_every(4, *count);

			for (unsigned int wqe = 0; wqe < 3 * OPS; wqe++) {
				struct task **tasks =
					TASKS(dev, OPS, DEFLATE, 600, .src_cuts = cuts,
					      .dst_cuts = cuts, .sum = BOTH_SUMS);

				inject(dev, FAULT(WQE), wqe + 1, 0);
				tasks_pump(tasks, OPS);
				tasks_check_but(tasks, OPS, tasks[wqe / 3], STATUS(ERROR));
			}
		}
		compressor_remove(dev);
	}
}

static void
fault_is_not_taken_for_an_earlier_lack_of_room(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 16);

	tasks_pump(TASKS(dev, 64, INFLATE, 600, .room = 10), 64);
	strike_each_op(dev, INFLATE, FAULT(BEFORE_WRITES));
}

static void
flush_silence_or_death_fails_the_ops_in_flight_and_the_queue_lives_on(void **state __rte_unused)
{
	static const enum rte_pmd_mlx5sig_fault faults[] = { FAULT(FLUSH), FAULT(STALL),
							     FAULT(DEATH) };

	FOR_EACH(args, every_exec_mode) {
		struct compressor *dev = compressor_open(text("timeout_ms=300,%s", *args), 8);

		FOR_EACH(fault, faults) {
			struct task **tasks = TASKS(dev, OPS, DEFLATE, 600, .sum = BOTH_SUMS);

			inject(dev, *fault, 3, 0);
			assert_in_range(pump_counting_errors(tasks, OPS), OPS - 2, OPS);
			inject(dev, *fault, 0, 0);
			tasks_run(tasks, OPS);
		}
		assert_int_equal(compressor_counters(dev).timeouts, 2);
		compressor_remove(dev);
	}
}

/* The application takes few ops at a time, so slots are used again while results wait. */
static void
results_outlast_their_slots_and_a_recovery(void **state __rte_unused)
{
	enum {
		COUNT = 500
	};

	FOR_EACH(args, every_exec_mode) {
		struct compressor *dev = compressor_open(*args, 512);
		struct task **tasks = scratch_alloc(COUNT * sizeof(void *));
		struct burst_queue queue = compressor_queue(dev, 0);

		for (unsigned int i = 0; i < COUNT; i++)
			tasks[i] = TASK(dev, every_way[i % 3], 100 + i, .sum = BOTH_SUMS);
		inject(dev, FAULT(AFTER_WRITES), 200, 0);
		assert_int_equal(queue.enqueue(dev->id, 0, tasks, COUNT), COUNT);
		rte_compressdev_stop(dev->id);
		assert_int_equal(rte_compressdev_start(dev->id), 0);
		assert_true(pump(queue, tasks, COUNT, COUNT));
		tasks_check_but(tasks, COUNT, tasks[199], STATUS(ERROR));
		compressor_remove(dev);
	}
}

static void
long_run_with_a_fault_in_each_ten_ops_comes_back_right(void **state __rte_unused)
{
	enum {
		COUNT = 900
	};

	FOR_EACH(args, every_exec_mode) {
		struct compressor *dev = compressor_open(*args, 128);

		FOR_EACH(fault, transfer_faults) {
			struct task **tasks = scratch_alloc(COUNT * sizeof(void *));

			for (unsigned int i = 0; i < COUNT; i++) {
				const uint32_t *cuts = cuts_every(2, 1 << random_below(8));

				tasks[i] =
					TASK(dev, every_way[i % 3], 300 + i, .level = 1,
					     .src_cuts = cuts, .dst_cuts = cuts, .sum = BOTH_SUMS);
			}
			inject(dev, *fault, 5, 10);
			assert_int_equal(pump_counting_errors(tasks, COUNT), COUNT / 10);
			inject(dev, *fault, 0, 0);
			for (unsigned int i = 4; i < COUNT; i += 10)
				assert_int_equal(tasks[i]->op.status, STATUS(ERROR));
			xforms_free(dev);
			scratch_reset();
		}
		compressor_remove(dev);
	}
}

/* Block type 3 does not exist. */
static struct task *
corrupt_task(struct compressor *dev)
{
	return TASK(dev, INFLATE, 600, .stream = filled(0xff, 40), .stream_len = 40);
}

static void
corrupt_stream_that_is_reported_late_costs_its_op_alone(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct compressor *dev = compressor_open(*args, 8);

		inject(dev, FAULT(LATE_ERROR), 1, 1);
		for (unsigned int round = 0; round < 8 * OPS; round++) {
			struct task *tasks[OPS];

			FOR_EACH(task, tasks)
				*task = TASK(dev, every_way[random_below(3)], 600, .sum = BOTH_SUMS,
					     .src_cuts = cuts_every(2, 1 << random_below(8)));
			tasks[round % OPS] = corrupt_task(dev);
			tasks_pump(tasks, OPS);
			tasks_check_but(tasks, OPS, tasks[round % OPS], STATUS(ERROR));
		}
		compressor_remove(dev);
	}
}

static void
op_whose_source_a_later_op_overwrites_is_right_or_an_error(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	const uint8_t *plain = random_bytes(600);
	struct task *tasks[] = { corrupt_task(dev), TASK(dev, COPY, 600, .plain = plain),
				 TASK(dev, COPY, 600) };

	tasks[2]->op.m_dst = tasks[1]->op.m_src;
	inject(dev, FAULT(LATE_ERROR), 1, 1);
	tasks_pump(tasks, RTE_DIM(tasks));
	assert_int_equal(tasks[2]->op.status, STATUS(SUCCESS));
	if (tasks[1]->op.status != STATUS(ERROR))
		assert_memory_equal(task_output(tasks[1]), plain, 600);
}

static const struct CMUnitTest tests[] = {
	TEST(failed_transfer_costs_its_op_alone),
	TEST(failure_of_any_wqe_of_a_chained_op_costs_that_op_alone),
	TEST(fault_is_not_taken_for_an_earlier_lack_of_room),
	TEST(flush_silence_or_death_fails_the_ops_in_flight_and_the_queue_lives_on),
	TEST(results_outlast_their_slots_and_a_recovery),
	TEST(long_run_with_a_fault_in_each_ten_ops_comes_back_right),
	TEST(corrupt_stream_that_is_reported_late_costs_its_op_alone),
	TEST(op_whose_source_a_later_op_overwrites_is_right_or_an_error),
};

TEST_MAIN(tests)
