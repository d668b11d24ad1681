/* SPDX-License-Identifier: BSD-3-Clause */

/* Depths, bursts, bad ops, overlaps, statistics and threads. */

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include <cryptodev_pmd.h>

#include "queue/queue.h"
#include "trial.h"

static void
seventy_thousand_ops_pass_a_queue_of_four(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, 4);
		struct batch batch = BATCH(dev, 7, PROTECT_JOB, .len = 512);

		for (unsigned int round = 0; round < 10000; round++) {
			batch_pump(batch);
			for (unsigned int i = 0; i < batch.count; i++) {
				assert_int_equal(batch.ops[i]->status, SUCCESS);
				if (round < 9999)
					batch.ops[i]->status = NOT_PROCESSED;
			}
		}
		batch_check(batch);
		assert_int_equal(device_stats(dev).dequeued_count, 70000);
		device_remove(dev);
	}
}

static void
queue_holds_its_depth_rounded_up_to_a_power_of_two(void **state __rte_unused)
{
	static const uint32_t depths[] = { 1, 3, 100, 4096 };

	FOR_EACH(depth, depths) {
		struct device *dev = device_open("", *depth);
		uint32_t room = rte_align32pow2(*depth);
		struct batch batch = BATCH(dev, room + 1, PROTECT_JOB, .len = 512);

		assert_int_equal(
			rte_cryptodev_enqueue_burst(dev->id, 0, batch_ops(batch), room + 1), room);
		assert_int_equal(rte_cryptodev_enqueue_burst(dev->id, 0, batch.ops + room, 1), 0);
		batch.count = room;
		ops_collect(dev, batch.ops, room);
		batch_check(batch);
		device_remove(dev);
	}
}

static void
absurd_depths_are_refused(void **state __rte_unused)
{
	static const uint32_t depths[] = { 0, 65537, 1u << 31, UINT32_MAX };
	struct device *dev = device_probe("");

	assert_int_equal(device_configure(dev, 1), 0);
	FOR_EACH(depth, depths) {
		assert_int_equal(device_queue_setup(dev, 0, *depth), -EINVAL);
		assert_logged(text("%u", *depth), "65536");
	}
	assert_int_equal(device_start(dev, 1, 65536), 0);
	RUN(dev, XTS_JOB, .len = 512);
}

static void
ops_that_a_full_queue_leaves_are_untouched_and_run_once_later(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, 4);
		struct batch batch = BATCH(dev, 6, XTS_JOB, .len = 1024, .in_place = true);

		assert_int_equal(rte_cryptodev_enqueue_burst(dev->id, 0, batch_ops(batch), 6), 4);
		ops_collect(dev, batch.ops, 4);
		trial_check_untouched(batch.trials[4], NOT_PROCESSED);
		trial_check_untouched(batch.trials[5], NOT_PROCESSED);
		ops_enqueue(dev, batch.ops + 4, 2);
		ops_collect(dev, batch.ops + 4, 2);
		batch_check(batch);
		assert_int_equal(device_stats(dev).enqueue_err_count, 0);
		device_remove(dev);
	}
}

static void
dequeue_gives_no_more_than_asked(void **state __rte_unused)
{
	struct device *dev = device_open("exec=inline", 8);
	struct batch batch = BATCH(dev, 5, XTS_JOB, .len = 512);
	struct rte_crypto_op **back = scratch_alloc(2 * sizeof(void *));

	harness_need_own_adapters("have ops done when the enqueue returns");
	ops_enqueue(dev, batch_ops(batch), 5);
	assert_int_equal(rte_cryptodev_dequeue_burst(dev->id, 0, back, 0), 0);
	assert_int_equal(rte_cryptodev_dequeue_burst(dev->id, 0, back, 2), 2);
	assert_memory_equal(back, batch.ops, 2 * sizeof(void *));
	ops_collect(dev, batch.ops + 2, 3);
}

enum flaw {
	SESSIONLESS,
	NULL_SESSION,
	FOREIGN_SESSION,
	ZERO_LENGTH,
	HUGE_LENGTH,
	HUGE_OFFSET,
	NO_SOURCE,
	SHORT_SOURCE,
	SHORT_DESTINATION,
	UNMAPPED_SOURCE,
	UNMAPPED_DESTINATION,
	FLAW_COUNT,
};

static void
give_flaw(struct rte_crypto_op *op, enum flaw flaw, void *foreign_session, void *hole)
{
	struct rte_crypto_sym_op *sym = op->sym;

	switch (flaw) {
	case SESSIONLESS:
		op->sess_type = RTE_CRYPTO_OP_SESSIONLESS;
		sym->xform = scratch_alloc(sizeof(*sym->xform));
		*sym->xform = xts_xform(counting_key, 32, 512);
		break;
	case NULL_SESSION:
		sym->session = NULL;
		break;
	case FOREIGN_SESSION:
		sym->session = foreign_session;
		break;
	case ZERO_LENGTH:
		sym->cipher.data.length = 0;
		break;
	case HUGE_LENGTH:
		sym->cipher.data.length = UINT32_MAX - 511;
		break;
	case HUGE_OFFSET:
		sym->cipher.data.offset = UINT32_MAX - 511;
		break;
	case NO_SOURCE:
		sym->m_src = NULL;
		break;
	case SHORT_SOURCE:
		sym->m_src = chain_new(filled(0, 1023), 1023, CUTS(600));
		break;
	case SHORT_DESTINATION:
		/* The first segment is the trial's own, so that a write to it is seen. */
		sym->m_dst = chain_over(sym->m_dst->buf_addr, 1023);
		break;
	case UNMAPPED_SOURCE:
		sym->m_src = chain_over(hole, 1024);
		break;
	default:
		sym->m_dst = chain_over(sym->m_dst->buf_addr, 512);
		sym->m_dst->next = chain_over(hole, 512);
	}
}

static void
bad_op_comes_back_in_order_and_harms_no_other(void **state __rte_unused)
{
	/* The page after the lowest address is never mapped. */
	void *hole = (void *)(uintptr_t)4096;

	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		void *foreign = filled(0xff, 256); /* its driver_id is not ours */

		for (unsigned int pass = 0; pass < 3 * FLAW_COUNT; pass++) {
			static const unsigned int places[] = { 0, 3, 7 };
			struct batch batch = BATCH(dev, 8, XTS_JOB, .len = 1024);
			struct trial *bad = batch.trials[places[pass % 3]];

			bad->label = text("flaw %u", pass / 3);
			give_flaw(trial_op(bad), pass / 3, foreign, hole);
			ops_enqueue(dev, batch_ops(batch), 8);
			ops_collect(dev, batch.ops, 8);
			batch_check_but(batch, bad,
					pass / 3 <= FOREIGN_SESSION ? INVALID_SESSION :
								      INVALID_ARGS);
		}
		assert_int_equal(device_stats(dev).enqueue_err_count, 3 * FLAW_COUNT);
		assert_int_equal(device_stats(dev).dequeue_err_count, 0);
		assert_int_equal(device_counters(dev).recoveries, 0);
		device_remove(dev);
	}
}

/* WQEs of different lengths leave different bytes behind in the ring. */
static void
no_op_is_reported_before_it_has_run(void **state __rte_unused)
{
	struct device *dev = device_open("exec=thread", 8);

	for (unsigned int round = 0; round < 300; round++) {
		struct batch batch = BATCH(dev, 8, XTS_JOB, .len = 4096, .in_place = true,
					   .src_cuts = cuts_every(100, 1 + round % 7));

		batch_run(batch);
	}
}

/* Runs a job between two places of one buffer, and compares the whole buffer. */
static int
run_within(struct device *dev, struct job job, uint32_t src_at, uint32_t dst_at)
{
	enum {
		SIZE = 8192
	};
	struct trial *trial = trial_new(dev, job);
	struct rte_crypto_op *op = trial_op(trial);
	struct rte_pmd_mlx5sig_error error;
	uint8_t *memory = random_bytes(SIZE);
	uint8_t *due;

	memcpy(memory + src_at, trial->source, model_shape(&job, &job.conf.src).len);
	due = scratch_copy(memory, SIZE);
	op->sym->m_src = chain_over(memory + src_at, SIZE - src_at);
	op->sym->m_dst = chain_over(memory + dst_at, SIZE - dst_at);
	if (op_run(dev, op) == SUCCESS)
		memcpy(due + dst_at, model_output(&trial->job, trial->source, &error),
		       model_shape(&job, &job.conf.dst).len);
	assert_memory_equal(memory, due, SIZE);
	return op->status;
}

static void
sides_must_be_the_same_bytes_or_apart(void **state __rte_unused)
{
	const struct job xts = { XTS_JOB, .len = 1024 };
	const struct job protect = { PROTECT_JOB, .len = 1024 };
	const struct job retag = {
		.conf = { .block_size = 512, .src = { T10DIF }, .dst = { CRC64 } },
		.len = 1024,
	};
	struct device *dev = device_open("", 8);

	assert_int_equal(run_within(dev, xts, 2048, 2048), SUCCESS);
	assert_int_equal(run_within(dev, xts, 2048, 1024), SUCCESS);
	assert_int_equal(run_within(dev, xts, 2048, 3072), SUCCESS);
	assert_int_equal(run_within(dev, xts, 2048, 1025), INVALID_ARGS);
	assert_int_equal(run_within(dev, xts, 2048, 2049), INVALID_ARGS);
	assert_int_equal(run_within(dev, xts, 2048, 3071), INVALID_ARGS);
	assert_int_equal(run_within(dev, protect, 2048, 2048 - 1040), SUCCESS);
	assert_int_equal(run_within(dev, protect, 2048, 2048 - 1039), INVALID_ARGS);
	assert_int_equal(run_within(dev, protect, 2048, 2048), INVALID_ARGS);
	assert_int_equal(run_within(dev, retag, 2048, 2048), SUCCESS);
	assert_int_equal(run_within(dev, retag, 2048, 2048 + 520), INVALID_ARGS);
}

static void
in_place_needs_equal_strides(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);

	trial_refuse(TRIAL(dev, RECOVER_JOB, .len = 1024, .in_place = true));
	trial_refuse(TRIAL(dev, .conf = { .block_size = 512, .src = { T10DIF }, .dst = { CRC32 } },
			   .len = 1024, .in_place = true));
	RUN(dev, .cipher = ENCRYPT,
	    .conf = { .block_size = 512, .dst = { T10DIF, .flags = SEPARATE } }, .len = 1024,
	    .in_place = true);
}

static struct rte_mbuf *
two_segments(uint8_t *first, size_t first_len, uint8_t *second, size_t second_len)
{
	struct rte_mbuf *head = chain_over(first, first_len);

	head->next = chain_over(second, second_len);
	head->nb_segs++;
	head->pkt_len += second_len;
	return head;
}

static void
overlap_is_checked_by_bytes_and_not_by_segments(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct trial *same = TRIAL(dev, XTS_JOB, .len = 1024, .in_place = true);
	struct trial *swapped = TRIAL(dev, XTS_JOB, .len = 1024);
	uint8_t *bytes = trial_op(same)->sym->m_src->buf_addr;

	same->op->sym->m_dst = two_segments(bytes, 100, bytes + 100, 924);
	trial_run(same);

	bytes = trial_op(swapped)->sym->m_src->buf_addr;
	swapped->op->sym->m_dst = two_segments(bytes + 512, 512, bytes, 512);
	trial_refuse(swapped);
}

static void
fields_may_not_overlap_data_but_may_be_rewritten_in_place(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct batch batch = BATCH(dev, 5, .len = 1024,
				   .conf = { .block_size = 512,
					     .src = { T10DIF, .flags = SEPARATE },
					     .dst = { T10DIF, .flags = SEPARATE } });
	struct rte_crypto_op **ops = batch_ops(batch);
	struct trial *retag = batch.trials[4];

	op_sig(ops[0])->dst.fields = rte_pktmbuf_mtod_offset(ops[0]->sym->m_src, void *, 1008);
	op_sig(ops[1])->dst.fields = rte_pktmbuf_mtod_offset(ops[1]->sym->m_dst, void *, 1008);
	op_sig(ops[2])->src.fields = rte_pktmbuf_mtod_offset(ops[2]->sym->m_dst, void *, 0);
	op_sig(ops[3])->dst.fields = batch.trials[3]->src.fields + 8;
	for (unsigned int i = 0; i < 4; i++)
		trial_refuse(batch.trials[i]);

	op_sig(retag->op)->dst.fields = retag->dst.fields = retag->src.fields;
	retag->src.fields_len = 0;
	trial_run(retag);
}

static void
burst_rings_one_doorbell(void **state __rte_unused)
{
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 64);

		for (unsigned int burst = 1; burst <= 20; burst++) {
			struct batch batch = BATCH(dev, 32, PROTECT_JOB, .len = 512);

			ops_enqueue(dev, batch_ops(batch), 32);
			ops_enqueue(dev, batch.ops, 0);
			ops_collect(dev, batch.ops, 32);
			assert_int_equal(device_counters(dev).doorbells, burst);
			assert_int_equal(device_counters(dev).wqe_groups, 32 * burst);
		}
		device_remove(dev);
	}
}

static void
statistics_count_each_op_once_and_can_be_cleared(void **state __rte_unused)
{
	struct device *dev = device_open("", 16);
	struct batch batch = BATCH(dev, 10, RECOVER_JOB, .len = 512);
	struct rte_cryptodev_stats stats;

	batch.trials[1]->source[0] ^= 1;
	batch.trials[2]->source[0] ^= 1;
	batch_ops(batch)[5]->sym->cipher.data.length = 0;
	ops_enqueue(dev, batch.ops, 10);
	assert_int_equal(device_stats(dev).enqueued_count, 10);
	assert_int_equal(device_stats(dev).dequeued_count, 0);
	ops_collect(dev, batch.ops, 10);
	stats = device_stats(dev);
	assert_int_equal(stats.dequeued_count, 10);
	assert_int_equal(stats.enqueue_err_count, 1);
	assert_int_equal(stats.dequeue_err_count, 2);

	rte_cryptodev_stats_reset(dev->id);
	stats = device_stats(dev);
	assert_memory_equal(&stats, &(struct rte_cryptodev_stats){ 0 }, sizeof(stats));
	assert_int_equal(device_counters(dev).doorbells + device_counters(dev).signature_errors, 0);
	assert_int_equal(device_counters(dev).keys, 1);
}

static void
statistics_skip_a_queue_that_was_never_set_up(void **state __rte_unused)
{
	struct device *dev = device_probe("");

	assert_int_equal(device_configure(dev, 3), 0);
	assert_int_equal(device_queue_setup(dev, 0, 8), 0);
	rte_cryptodev_stats_reset(dev->id);
	assert_int_equal(rte_cryptodev_start(dev->id), 0);
	RUN(dev, XTS_JOB, .len = 512);
	assert_int_equal(device_stats(dev).dequeued_count, 1);
	assert_int_equal(device_counters(dev).doorbells, 1);
}

static void
stop_finishes_outstanding_ops_and_keeps_them_for_the_next_start(void **state __rte_unused)
{
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 256);
		struct batch batch = BATCH(dev, 200, XTS_JOB, .len = 2048, .in_place = true);

		ops_enqueue(dev, batch_ops(batch), batch.count);
		rte_cryptodev_stop(dev->id);
		for (unsigned int i = 0; i < batch.count; i++) {
			struct placement *side = &batch.trials[i]->src;

			assert_memory_not_equal(side->chain->buf_addr, side->image, 16);
		}
		assert_int_equal(rte_cryptodev_start(dev->id), 0);
		ops_collect(dev, batch.ops, batch.count);
		batch_check(batch);
		device_remove(dev);
	}
}

#define WORKER_ROUNDS 100

struct worker {
	pthread_t thread;
	struct device *dev;
	uint16_t queue;
	struct batch batch;
	unsigned int failures;
};

static void *
work(void *argument)
{
	struct worker *worker = argument;
	struct batch batch = worker->batch;

	for (unsigned int round = 0; round < WORKER_ROUNDS && worker->failures == 0; round++) {
		worker->failures += !ops_pump(worker->dev, worker->queue, batch.ops, batch.count);
		for (unsigned int i = 0; i < batch.count; i++)
			worker->failures +=
				batch.ops[i]->status != (i == 7 ? AUTH_FAILED : SUCCESS);
	}
	return NULL;
}

static void
two_threads_share_a_session_while_keys_and_regions_come_and_go(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_probe(*args);
		struct job job = { RECOVER_JOB, .len = 2048 };
		struct worker workers[2];
		void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0);

		assert_int_equal(device_start(dev, RTE_DIM(workers), 32), 0);
		job.session = job_session(dev, &job);
		FOR_EACH(worker, workers) {
			*worker = (struct worker){ .dev = dev,
						   .queue = worker - workers,
						   .batch = batch_new(dev, 200, job) };
			worker->batch.trials[7]->source[600] ^= 1;
			batch_ops(worker->batch);
		}
		FOR_EACH(worker, workers)
			assert_int_equal(pthread_create(&worker->thread, NULL, work, worker), 0);
		for (unsigned int i = 0; i < harness_rounds(200); i++) {
			session_new(dev, xts_xform(random_bytes(32), 32, 512));
			session_free_last(dev);
			assert_int_equal(rte_pmd_mlx5sig_memory_register(page, 4096), 0);
			assert_int_equal(rte_pmd_mlx5sig_memory_unregister(page, 4096), 0);
		}
		FOR_EACH(worker, workers)
			assert_int_equal(pthread_join(worker->thread, NULL), 0);
		FOR_EACH(worker, workers) {
			assert_int_equal(worker->failures, 0);
			batch_check(worker->batch);
		}
		assert_int_equal(device_stats(dev).dequeued_count, 2 * 200 * WORKER_ROUNDS);
		munmap(page, 4096);
		device_remove(dev);
	}
}

#define FEEDER_BURST 5

struct feeder {
	struct device *dev;
	struct batch batch;
	unsigned int total;
	atomic_bool stop;
};

/* Goes round a batch that is so much longer than the queue that no op is in it twice. */
static void *
feed(void *argument)
{
	struct feeder *feeder = argument;
	const struct batch batch = feeder->batch;

	for (unsigned int sent = 0; sent < feeder->total && !feeder->stop;) {
		const unsigned int at = sent % batch.count;
		const uint16_t taken =
			rte_cryptodev_enqueue_burst(feeder->dev->id, 0, batch.ops + at,
						    RTE_MIN(batch.count - at, FEEDER_BURST));

		sent += taken;
		if (taken == 0)
			sched_yield();
	}
	return NULL;
}

/* How many ops come back in order with the right status, before one does not. */
static unsigned int
count_fed_ops(const struct feeder *feeder, const struct rte_crypto_op *spoilt)
{
	const struct batch batch = feeder->batch;
	unsigned int good = 0;

	while (good < feeder->total) {
		struct rte_crypto_op *back[8];
		const uint16_t count =
			rte_cryptodev_dequeue_burst(feeder->dev->id, 0, back, RTE_DIM(back));

		for (unsigned int i = 0; i < count; i++, good++)
			if (back[i] != batch.ops[good % batch.count] ||
			    back[i]->status != (back[i] == spoilt ? AUTH_FAILED : SUCCESS))
				return good;
		if (count == 0)
			sched_yield();
	}
	return good;
}

static void
one_thread_may_enqueue_while_another_dequeues(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, 512);
		struct feeder feeder = { dev, BATCH(dev, 1024, RECOVER_JOB, .len = 512) };
		const struct batch batch = feeder.batch;
		unsigned int good;
		pthread_t thread;

		feeder.total = harness_rounds(50) * batch.count;
		batch.trials[7]->source[100] ^= 1;
		batch_ops(batch);
		assert_int_equal(pthread_create(&thread, NULL, feed, &feeder), 0);
		good = count_fed_ops(&feeder, batch.ops[7]);
		feeder.stop = true;
		assert_int_equal(pthread_join(thread, NULL), 0);
		assert_int_equal(good, feeder.total);
		assert_int_equal(device_counters(dev).wqe_groups, feeder.total);
		batch_check(batch);
		device_remove(dev);
	}
}

/* The test holds the try-lock, as an enqueuing lcore does that is preempted while it posts. */
static void
dequeue_that_misses_the_try_lock_returns_finished_ops(void **state __rte_unused)
{
	struct device *dev = device_open("exec=inline", 16);
	struct mlx5sig_queue *queue = rte_cryptodev_pmd_get_dev(dev->id)->data->queue_pairs[0];
	struct batch batch = BATCH(dev, 8, PROTECT_JOB, .len = 512);
	struct rte_crypto_op *back[8];
	uint16_t count;

	/* This dequeue finds six ops finished, and takes one. */
	ops_enqueue(dev, batch_ops(batch), 6);
	while (rte_cryptodev_dequeue_burst(dev->id, 0, back, 1) == 0)
		sched_yield();

	queue->sq_lock = true;
	ops_enqueue(dev, batch.ops + 6, 2);
	count = rte_cryptodev_dequeue_burst(dev->id, 0, back + 1, 7);
	queue->sq_lock = false;
	assert_int_equal(count, 5);
	assert_memory_equal(back, batch.ops, 6 * sizeof(void *));

	/* The last two could not be posted, and go out with the next dequeue. */
	assert_int_equal(device_counters(dev).wqe_groups, 6);
	ops_collect(dev, batch.ops + 6, 2);
	batch_check(batch);
}

static const struct CMUnitTest tests[] = {
	TEST(seventy_thousand_ops_pass_a_queue_of_four),
	TEST(queue_holds_its_depth_rounded_up_to_a_power_of_two),
	TEST(absurd_depths_are_refused),
	TEST(ops_that_a_full_queue_leaves_are_untouched_and_run_once_later),
	TEST(dequeue_gives_no_more_than_asked),
	TEST(bad_op_comes_back_in_order_and_harms_no_other),
	TEST(no_op_is_reported_before_it_has_run),
	TEST(sides_must_be_the_same_bytes_or_apart),
	TEST(in_place_needs_equal_strides),
	TEST(overlap_is_checked_by_bytes_and_not_by_segments),
	TEST(fields_may_not_overlap_data_but_may_be_rewritten_in_place),
	TEST(burst_rings_one_doorbell),
	TEST(statistics_count_each_op_once_and_can_be_cleared),
	TEST(statistics_skip_a_queue_that_was_never_set_up),
	TEST(stop_finishes_outstanding_ops_and_keeps_them_for_the_next_start),
	TEST(two_threads_share_a_session_while_keys_and_regions_come_and_go),
	TEST(one_thread_may_enqueue_while_another_dequeues),
	TEST(dequeue_that_misses_the_try_lock_returns_finished_ops),
};

TEST_MAIN(tests)
