/* SPDX-License-Identifier: BSD-3-Clause */

/* Every accepted op comes back once, in order and with a true status, whatever the adapter does. */

#include <rte_cycles.h>

#include "trial.h"

#define FAULT(name) RTE_PMD_MLX5SIG_FAULT_##name
/* Long enough that a busy machine causes no timeout of its own. */
#define SHORT_TIMEOUT "timeout_ms=300"

static const enum rte_pmd_mlx5sig_fault transfer_faults[] = {
	FAULT(BEFORE_WRITES),
	FAULT(MIDWAY),
	FAULT(AFTER_WRITES),
};

/* Each op is either right or an ERROR. Returns how many are the latter. */
static unsigned int
count_errors(struct batch batch)
{
	unsigned int errors = 0;

	for (unsigned int i = 0; i < batch.count; i++) {
		if (batch.ops[i]->status == OP_ERROR)
			errors++;
		else
			trial_check(batch.trials[i]);
	}
	return errors;
}

/* Reaches every key of the queue with a good and a bad block. */
static void
assert_queue_works(struct device *dev)
{
	struct batch batch = BATCH(dev, 140, RECOVER_JOB, .len = 512);

	for (unsigned int i = 0; i < batch.count / 2; i++)
		batch.trials[i]->source[i] ^= 1;
	batch_run(batch);
	session_free_last(dev);
}

static void
failed_op_alone_is_an_error_and_later_ones_are_encrypted_once(void **state __rte_unused)
{
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		unsigned int strikes = 0;

		FOR_EACH(fault, transfer_faults) {
			for (unsigned int victim = 0; victim < 8; victim++) {
				struct batch batch = BATCH(dev, 8, .cipher = ENCRYPT, .len = 4096,
							   .in_place = true);

				device_inject(dev, *fault, victim + 1, 0);
				batch_pump(batch);
				assert_int_equal(batch.ops[victim]->status, OP_ERROR);
				assert_int_equal(count_errors(batch), 1);
				if (*fault == FAULT(BEFORE_WRITES))
					trial_check_untouched(batch.trials[victim], OP_ERROR);
				strikes++;
			}
		}
		assert_logged(dev->name, "queue pair 0", "syndrome");
		assert_int_equal(device_stats(dev).dequeue_err_count, strikes);
		assert_int_equal(device_counters(dev).recoveries, strikes);
		assert_int_equal(device_counters(dev).timeouts, 0);
		device_remove(dev);
	}
}

static void
error_is_read_from_completions_of_128_bytes(void **state __rte_unused)
{
	struct device *dev = device_open("cqe_size=128", 4);

	for (unsigned int round = 0; round < 100; round++) {
		struct batch batch = BATCH(dev, 3, RECOVER_JOB, .len = 512);

		batch.trials[2]->source[9] ^= 1;
		device_inject(dev, FAULT(BEFORE_WRITES), 2, 0);
		batch_pump(batch);
		batch_check_but(batch, batch.trials[1], OP_ERROR);
	}
	assert_int_equal(device_counters(dev).timeouts, 0);
}

/* Each op is a UMR, a SET_PSV and a transfer; the spoilt blocks must be caught all the same. */
static void
failure_of_any_wqe_costs_one_op_and_hides_no_corruption(void **state __rte_unused)
{
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);

		for (unsigned int nth = 1; nth <= 18; nth++) {
			struct batch batch = BATCH(dev, 6, RECOVER_JOB, .len = 512);

			for (unsigned int i = nth % 2; i < batch.count; i += 2)
				batch.trials[i]->source[100] ^= 1;
			device_inject(dev, FAULT(WQE), nth, 0);
			batch_pump(batch);
			assert_int_equal(count_errors(batch), 1);
		}
		assert_queue_works(dev);
		device_remove(dev);
	}
}

static void
corruption_is_reported_after_a_failed_op_met_corruption_itself(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, 8);

		FOR_EACH(fault, transfer_faults) {
			struct batch batch = BATCH(dev, 8, RECOVER_JOB, .len = 2048);

			for (unsigned int i = 0; i < batch.count; i++)
				batch.trials[i]->source[0] ^= 1;
			device_inject(dev, *fault, 4, 0);
			batch_pump(batch);
			assert_int_equal(count_errors(batch), 1);
			assert_queue_works(dev);
		}
		device_remove(dev);
	}
}

static void
failure_inside_an_op_of_many_transfers_costs_that_op_alone(void **state __rte_unused)
{
	static const struct job jobs[] = {
		{ XTS_JOB, .len = 100 * 512, .in_place = true },
		{ XTS_JOB, .len = 100 * 512, .conf.dst = { MESSAGE_CRC } },
		{ RECOVER_JOB, .len = 100 * 512 },
	};
	static const unsigned int transfers[] = { 1, 64, 100, 101, 150, 300 };

	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(text("model=cx6dx,%s", *args), 8);

		FOR_EACH(job, jobs) {
			FOR_EACH(nth, transfers) {
				struct batch batch = batch_new(dev, 3, *job);

				device_inject(dev, FAULT(MIDWAY), *nth, 0);
				batch_pump(batch);
				assert_int_equal(batch.ops[(*nth - 1) / 100]->status, OP_ERROR);
				assert_int_equal(count_errors(batch), 1);
			}
		}
		device_remove(dev);
	}
}

static void
bad_op_keeps_its_status_through_a_recovery(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct batch batch = BATCH(dev, 4, XTS_JOB, .len = 512, .in_place = true);

	batch_ops(batch)[2]->sym->cipher.data.length = 0;
	device_inject(dev, FAULT(BEFORE_WRITES), 2, 0);
	batch_pump(batch);
	trial_check(batch.trials[0]);
	trial_check_untouched(batch.trials[1], OP_ERROR);
	trial_check_untouched(batch.trials[2], INVALID_ARGS);
	trial_check(batch.trials[3]);
}

/*
 * The third of eight in-place ops writes its output and gets no completion of its own. It and all
 * after it must fail, since the driver cannot know which of them ran.
 */
static void
strike_without_a_culprit(struct device *dev, enum rte_pmd_mlx5sig_fault fault)
{
	struct batch batch = BATCH(dev, 8, XTS_JOB, .len = 512, .in_place = true);

	device_inject(dev, fault, 3, 0);
	ops_enqueue(dev, batch_ops(batch), 8);
	ops_collect(dev, batch.ops, 8);
	assert_in_range(count_errors(batch), 6, 8);
	for (unsigned int i = 3; i < 8; i++)
		trial_check_untouched(batch.trials[i], OP_ERROR);
	assert_int_equal(batch.ops[2]->status, OP_ERROR);
	if (fault != FAULT(DEATH)) {
		batch.ops[2]->status = SUCCESS;
		trial_check(batch.trials[2]);
	}
}

static void
unexplained_flush_fails_the_ops_in_flight_and_repeats_none(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, 8);

		strike_without_a_culprit(dev, FAULT(FLUSH));
		assert_logged("flush");
		assert_int_equal(device_counters(dev).recoveries, 1);
		assert_int_equal(device_counters(dev).timeouts, 0);
		assert_queue_works(dev);
		device_remove(dev);
	}
}

static void
silent_adapter_times_out_and_repeats_no_op(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(text(SHORT_TIMEOUT ",%s", *args), 8);

		strike_without_a_culprit(dev, FAULT(STALL));
		assert_logged("300");
		assert_int_equal(device_counters(dev).timeouts, 1);
		assert_queue_works(dev);
		device_remove(dev);
	}
}

static void
dead_adapter_gives_errors_until_it_lives_again(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(text(SHORT_TIMEOUT ",%s", *args), 8);
		struct batch later = BATCH(dev, 40, XTS_JOB, .len = 512, .in_place = true);

		strike_without_a_culprit(dev, FAULT(DEATH));
		batch_pump(later);
		for (unsigned int i = 0; i < later.count; i++)
			trial_check_untouched(later.trials[i], OP_ERROR);
		assert_null(session_try(dev, xts_xform(random_bytes(32), 32, 0)));

		device_inject(dev, FAULT(DEATH), 0, 0);
		assert_queue_works(dev);
		/* Nothing that was given back may run late. */
		for (unsigned int i = 0; i < later.count; i++)
			trial_check_untouched(later.trials[i], OP_ERROR);
		device_remove(dev);
	}
}

static void
dead_adapter_can_be_stopped_and_removed(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(text(SHORT_TIMEOUT ",%s", *args), 8);

		device_inject(dev, FAULT(DEATH), 1, 0);
		ops_enqueue(dev, batch_ops(BATCH(dev, 8, PROTECT_JOB, .len = 512)), 8);
		device_remove(dev);
		assert_int_equal(rte_cryptodev_count(), 0);
	}
}

static void
idle_queue_and_slow_caller_cause_no_timeout(void **state __rte_unused)
{
	struct device *dev = device_open("exec=inline,timeout_ms=20", 256);
	struct batch batch = BATCH(dev, 200, XTS_JOB, .len = 512);

	RUN(dev, XTS_JOB, .len = 512);
	rte_delay_us_sleep(50000);
	ops_enqueue(dev, batch_ops(batch), batch.count);
	rte_delay_us_sleep(50000);
	ops_collect(dev, batch.ops, batch.count);
	batch_check(batch);
	assert_int_equal(device_counters(dev).recoveries, 0);
}

static void
command_that_fails_during_recovery_does_not_end_the_queue(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, 8);
		uint64_t objects;

		assert_queue_works(dev);
		objects = device_counters(dev).adapter_objects;
		for (unsigned int nth = 1; nth <= 8; nth++) {
			struct batch batch = BATCH(dev, 8, XTS_JOB, .len = 512, .in_place = true);

			device_inject(dev, FAULT(AFTER_WRITES), 3, 0);
			device_inject(dev, FAULT(COMMAND), nth, 0);
			batch_pump(batch);
			device_inject(dev, FAULT(COMMAND), 0, 0);
			assert_in_range(count_errors(batch), 1, 6);
			sessions_free(dev);
			assert_queue_works(dev);
			assert_int_equal(device_counters(dev).adapter_objects, objects);
		}
		device_remove(dev);
	}
}

static void
unknown_fault_or_device_is_refused(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);

	assert_int_equal(rte_pmd_mlx5sig_fault_inject(dev->name, 99, 1, 0), -EINVAL);
	assert_int_equal(rte_pmd_mlx5sig_fault_inject("nobody", FAULT(WQE), 1, 0), -ENODEV);
}

#define SOAK_OPS 1000
#define SOAK_ROUNDS 1000

/* An op that runs again and again on one flat buffer for each side. */
struct soak_op {
	uint8_t *target;
	uint8_t *before;
	const uint8_t *after;
	uint32_t len;
	int status;
};

/* Half of the ops are in place, and half of the others have a bad block. */
static struct batch
soak_batch(struct device *dev, struct soak_op *soak_ops)
{
	struct batch batch = BATCH(dev, SOAK_OPS, XTS_JOB, .len = 64, .in_place = true);
	struct batch checked = BATCH(dev, SOAK_OPS, RECOVER_JOB, .len = 512);

	for (unsigned int i = 0; i < SOAK_OPS; i++) {
		struct rte_pmd_mlx5sig_error error;
		struct placement *side;
		struct trial *trial;

		if (random_below(2) == 0) {
			batch.trials[i] = checked.trials[i];
			batch.trials[i]->source[random_below(520)] ^= random_below(2);
		}
		trial = batch.trials[i];
		batch.ops[i] = trial_op(trial);
		side = trial->job.in_place ? &trial->src : &trial->dst;
		soak_ops[i] = (struct soak_op){
			.target = side->chain->buf_addr,
			.before = side->image,
			.after = model_output(&trial->job, trial->source, &error),
			.len = trial->job.len,
		};
		soak_ops[i].status =
			error.field != RTE_PMD_MLX5SIG_FIELD_NONE ? AUTH_FAILED : SUCCESS;
	}
	return batch;
}

/* Each round arms another kind of fault, for exactly one op in a hundred. */
static void
soak(const char *args, unsigned int rounds)
{
	struct device *dev = device_open(args, 128);
	struct soak_op *soak_ops = scratch_alloc(SOAK_OPS * sizeof(*soak_ops));
	struct batch batch = soak_batch(dev, soak_ops);

	for (unsigned int round = 0; round < rounds; round++) {
		enum rte_pmd_mlx5sig_fault fault =
			transfer_faults[round % RTE_DIM(transfer_faults)];
		unsigned int first_victim = random_below(100);

		device_inject(dev, fault, first_victim + 1, 100);
		assert_true(ops_pump(dev, 0, batch.ops, SOAK_OPS));
		device_inject(dev, fault, 0, 0);
		for (unsigned int i = 0; i < SOAK_OPS; i++) {
			bool victim = i % 100 == first_victim;

			assert_int_equal(batch.ops[i]->status,
					 victim ? OP_ERROR : soak_ops[i].status);
			assert_true(victim || memcmp(soak_ops[i].target, soak_ops[i].after,
						     soak_ops[i].len) == 0);
			memcpy(soak_ops[i].target, soak_ops[i].before, soak_ops[i].len);
			batch.ops[i]->status = NOT_PROCESSED;
		}
	}
	assert_int_equal(device_stats(dev).dequeued_count, rounds * SOAK_OPS);
	assert_int_equal(device_counters(dev).recoveries, rounds * SOAK_OPS / 100);
}

static void
million_ops_with_a_fault_in_each_hundred_all_come_back_right(void **state __rte_unused)
{
	soak("exec=inline", harness_rounds(SOAK_ROUNDS));
}

static void
adapter_on_its_own_thread_survives_the_same_faults(void **state __rte_unused)
{
	soak("exec=thread", SOAK_ROUNDS / 20);
}

static const struct CMUnitTest tests[] = {
	TEST(failed_op_alone_is_an_error_and_later_ones_are_encrypted_once),
	TEST(error_is_read_from_completions_of_128_bytes),
	TEST(failure_of_any_wqe_costs_one_op_and_hides_no_corruption),
	TEST(corruption_is_reported_after_a_failed_op_met_corruption_itself),
	TEST(failure_inside_an_op_of_many_transfers_costs_that_op_alone),
	TEST(bad_op_keeps_its_status_through_a_recovery),
	TEST(unexplained_flush_fails_the_ops_in_flight_and_repeats_none),
	TEST(silent_adapter_times_out_and_repeats_no_op),
	TEST(dead_adapter_gives_errors_until_it_lives_again),
	TEST(dead_adapter_can_be_stopped_and_removed),
	TEST(idle_queue_and_slow_caller_cause_no_timeout),
	TEST(command_that_fails_during_recovery_does_not_end_the_queue),
	TEST(unknown_fault_or_device_is_refused),
	TEST(million_ops_with_a_fault_in_each_hundred_all_come_back_right),
	TEST(adapter_on_its_own_thread_survives_the_same_faults),
};

TEST_MAIN(tests)
