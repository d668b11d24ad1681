/* SPDX-License-Identifier: BSD-3-Clause */

/* A device's arguments and life, alone and beside a crypto device. */

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_bus_vdev.h>

#include "allocations.h"
#include "device.h"
#include "task.h"

static void
bad_argument_is_named_and_leaves_no_device(void **state __rte_unused)
{
	static const char *const cases[][2] = {
		{ "log-block-size=big", "big" },
		{ "log-block-size=", "log-block-size" },
		{ "log_block_sise=9", "log_block_sise" },
		{ "model=bf9", "bf9" },
		{ "model=cx6dx", "no DMA, compress or decompress engine" },
	};

	harness_need_own_adapters("give it bad arguments");
	FOR_EACH(c, cases) {
		if (compressor_probe((*c)[0]) != NULL)
			fail_msg("%s was accepted", (*c)[0]);
		assert_logged((*c)[1]);
		assert_int_equal(rte_compressdev_count(), 0);
	}
}

static void
device_is_found_by_its_driver_name_and_takes_the_stock_arguments(void **state __rte_unused)
{
	static const char *const cases[] = {
		NULL,
		"class=compress,log-block-size=15,sq_db_nc=1,mr_ext_memseg_en=0,sys_mem_en=1",
		"cqe_size=128,socket_id=0",
	};

	FOR_EACH(args, cases) {
		struct compressor *dev = compressor_open(*args, 8);
		uint8_t ids[2];

		assert_int_equal(rte_compressdev_devices_get("compress_mlx5sig", ids, 2), 1);
		assert_int_equal(ids[0], dev->id);
		RUN_TASK(dev, DEFLATE, 1000);
		assert_int_equal(task_pump(TASK(dev, INFLATE, 1000, .room = 9)), NO_ROOM);
		compressor_remove(dev);
	}
}

static void
queue_takes_as_many_ops_as_it_is_deep_and_rings_once(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 32);
	struct burst_queue queue = compressor_queue(dev, 0);
	struct task **tasks = TASKS(dev, 40, DEFLATE, 200);

	assert_int_equal(queue.enqueue(dev->id, 0, tasks, 40), 32);
	assert_int_equal(compressor_counters(dev).doorbells, 1);
	assert_int_equal(queue.enqueue(dev->id, 0, tasks + 32, 8), 0);
	assert_true(pump(queue, tasks, 40, 32));
	tasks_check_but(tasks, 40, NULL, 0);
}

static void
statistics_of_queues_that_were_never_set_up_are_zero(void **state __rte_unused)
{
	struct compressor *dev = compressor_probe("");

	assert_int_equal(compressor_stats(dev).enqueued_count, 0);
	assert_int_equal(compressor_configure(dev, 3), 0);
	rte_compressdev_stats_reset(dev->id);
	assert_int_equal(compressor_stats(dev).enqueued_count, 0);
}

/* Regions outlast a close. */
static void
assert_close_leaves(struct compressor *dev, uint64_t objects)
{
	compressor_close(dev);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister((void *)1, SIZE_MAX / 2), 0);
	assert_int_equal(compressor_counters(dev).adapter_objects, objects);
}

static void
hundred_device_lives_leak_nothing(void **state __rte_unused)
{
	const size_t bytes = allocated_bytes();
	const unsigned int files = open_files();

	for (unsigned int life = 0; life < harness_rounds(100); life++) {
		const char *args = every_compressor[life % RTE_DIM(every_compressor)];
		struct compressor *dev = compressor_probe(args);
		const uint64_t objects = compressor_counters(dev).adapter_objects;

		assert_int_equal(compressor_start(dev, 2, 64), 0);
		FOR_EACH(way, every_way) {
			if (adapter_can(args, *way))
				RUN_TASK(dev, *way, 1000, .dst_cuts = CUTS(100));
		}
		harness_skip_if_card_lacks(objects == 0, "a count of its objects");
		assert_true(compressor_counters(dev).adapter_objects > objects);
		assert_close_leaves(dev, objects);
		compressor_remove(dev);
		assert_int_equal(allocated_bytes(), bytes);
	}
	assert_int_equal(open_files(), files);
	assert_int_equal(rte_compressdev_count(), 0);
}

static void
setting_a_device_up_again_leaks_nothing_and_keeps_its_xforms(void **state __rte_unused)
{
	const size_t bytes = allocated_bytes();
	struct compressor *dev = compressor_open("", 64);
	void *xform = RUN_TASK(dev, DEFLATE, 500)->spec.xform;
	const uint64_t objects = compressor_counters(dev).adapter_objects;

	for (unsigned int round = 0; round < 10; round++) {
		rte_compressdev_stop(dev->id);
		assert_int_equal(compressor_configure(dev, 3), 0);
		assert_int_equal(rte_compressdev_queue_pair_setup(dev->id, 2, 4096, 0), 0);
		assert_int_equal(rte_compressdev_queue_pair_setup(dev->id, 2, 8, 0), 0);
		if (round % 2 == 0)
			assert_int_equal(rte_compressdev_close(dev->id), 0);
		assert_int_equal(compressor_start(dev, 1, 64), 0);
		RUN_TASK(dev, DEFLATE, 500, .xform = xform);
		assert_int_equal(compressor_counters(dev).adapter_objects, objects);
	}
	compressor_remove(dev);
	assert_int_equal(allocated_bytes(), bytes);
}

/* As rte_eal_cleanup() does after a program that just exits. */
static void
running_devices_can_be_removed_oldest_first_with_ops_in_flight(void **state __rte_unused)
{
	const size_t bytes = allocated_bytes();
	struct compressor *devs[3];

	FOR_EACH(dev, devs) {
		struct task **tasks;

		*dev = compressor_open("exec=thread", 128);
		tasks = TASKS(*dev, 100, DEFLATE, 4000);
		assert_int_equal(compressor_queue(*dev, 0).enqueue((*dev)->id, 0, tasks, 100), 100);
	}
	FOR_EACH(dev, devs) {
		xforms_free(*dev);
		(*dev)->exists = false;
	}
	FOR_EACH(dev, devs)
		assert_int_equal(rte_vdev_uninit((*dev)->name), 0);
	assert_int_equal(rte_compressdev_count(), 0);
	assert_int_equal(allocated_bytes(), bytes);
}

/* Whatever fails must say so, and work at the second attempt. Returns whether anything did. */
static bool
live_despite_one_failure(const char *args, size_t bytes)
{
	struct compressor *dev;

	log_clear();
	dev = compressor_probe(args);
	if (dev != NULL) {
		const uint64_t objects = compressor_counters(dev).adapter_objects;
		struct task *task;

		if (compressor_start(dev, 1, 4) != 0) {
			assert_true(log_driver_lines() > 0);
			assert_int_equal(compressor_start(dev, 1, 4), 0);
		}
		task = TASK(dev, DEFLATE, 1000, .dst_cuts = CUTS(100),
			    .xform = xform_try(dev, XFORM(DEFLATE)));
		if (task_pump(task) != STATUS(SUCCESS))
			assert_true(log_driver_lines() > 0);
		task_run(task);
		assert_close_leaves(dev, objects);
		compressor_remove(dev);
	}
	assert_true(dev != NULL || log_driver_lines() > 0);
	assert_int_equal(rte_compressdev_count(), 0);
	assert_int_equal(allocated_bytes(), bytes);
	scratch_reset();
	return log_driver_lines() > 0;
}

static void
each_step_of_the_set_up_may_fail_without_a_leak(void **state __rte_unused)
{
	static const char *const arguments[] = { "fail_command", "fail_allocation" };
	const size_t bytes = allocated_bytes();
	unsigned int nth;

	FOR_EACH(argument, arguments) {
		unsigned int last_strike = 0;

		for (nth = 1; nth <= last_strike + 5; nth++) {
			if (live_despite_one_failure(text("%s=%u", *argument, nth), bytes))
				last_strike = nth;
		}
		assert_true(last_strike >= 10);
	}
	for (nth = 1; allocations_until_failure == 0; nth++) {
		allocations_until_failure = nth;
		live_despite_one_failure("", bytes);
	}
	allocations_until_failure = 0;
	assert_true(nth > 4);
}

struct worker {
	pthread_t thread;
	struct burst_queue queue;
	struct task **tasks;
	bool in_order;
};

#define WORKER_OPS 300

static void *
work(void *argument)
{
	struct worker *worker = argument;

	worker->in_order = pump(worker->queue, worker->tasks, WORKER_OPS, 0);
	return NULL;
}

static void
queues_on_several_threads_share_one_xform(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct compressor *dev = compressor_probe(*args);
		struct worker workers[3];
		void *xform;

		assert_int_equal(compressor_start(dev, RTE_DIM(workers), 32), 0);
		xform = xform_new(dev, XFORM(DEFLATE, .huffman = DYNAMIC, .sum = BOTH_SUMS));
		FOR_EACH(worker, workers) {
			worker->queue = compressor_queue(dev, worker - workers);
			worker->tasks = TASKS(dev, WORKER_OPS, DEFLATE, 2000, .src_cuts = CUTS(700),
					      .sum = BOTH_SUMS, .xform = xform);
		}
		FOR_EACH(worker, workers)
			assert_int_equal(pthread_create(&worker->thread, NULL, work, worker), 0);
		FOR_EACH(worker, workers)
			assert_int_equal(pthread_join(worker->thread, NULL), 0);
		FOR_EACH(worker, workers) {
			assert_true(worker->in_order);
			tasks_check_but(worker->tasks, WORKER_OPS, NULL, 0);
		}
		assert_int_equal(compressor_stats(dev).dequeued_count,
				 RTE_DIM(workers) * WORKER_OPS);
		compressor_remove(dev);
	}
}

static void
encrypt_in_place(struct device *cipher, const struct task *task)
{
	const uint32_t len = task->op.produced;
	struct rte_crypto_op *op = op_new(session_new(cipher, xts_xform(counting_key, 64, 0)));
	uint8_t *due = task_output(task);

	op->sym->m_src = task->dst;
	op->sym->cipher.data.length = len;
	ref_xts(true, counting_key, 64, op_iv(op), due, due, len);
	assert_int_equal(op_run(cipher, op), SUCCESS);
	assert_memory_equal(task_output(task), due, len);
}

static void
crypto_and_compress_devices_share_buffers_and_outlive_each_other(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *cipher = device_open(*args, 8);
		struct compressor *dev = compressor_open(*args, 8);
		const struct task *task = RUN_TASK(dev, COPY, 4096, .dst_cuts = CUTS(1000));

		encrypt_in_place(cipher, task);
		assert_int_equal(compressor_counters(dev).keys, 0);
		assert_int_equal(device_counters(cipher).keys, 1);

		/* A fault that is staged for one does not strike the other. */
		if (harness_owns_adapters())
			device_inject(cipher, RTE_PMD_MLX5SIG_FAULT_WQE, 1, 0);
		RUN_TASK(dev, DEFLATE, 4096);
		device_remove(cipher);
		task = RUN_TASK(dev, INFLATE, 512);

		cipher = device_open(*args, 8);
		compressor_remove(dev);
		encrypt_in_place(cipher, task);
		device_remove(cipher);
	}
}

static void
softhca_does_not_claim_to_be_hardware(void **state __rte_unused)
{
	struct rte_compressdev_info info;

	/* A model skips the test on a card. */
	rte_compressdev_info_get(compressor_probe("model=soft")->id, &info);
	assert_false(info.feature_flags & RTE_COMPDEV_FF_HW_ACCELERATED);
}

static void
every_quirk_leaves_every_engine_whole(void **state __rte_unused)
{
	static const char *const cases[] = { "strict=1", "quirk=no_roce", "quirk=no_strided",
					     "quirk=umr_fence", "memlock_kib=1024" };

	FOR_EACH(args, cases) {
		struct compressor *dev = compressor_open(*args, 8);

		FOR_EACH(way, every_way)
			tasks_run(TASKS(dev, 3, *way, 3000, .src_cuts = CUTS(100),
					.dst_cuts = CUTS(200), .sum = BOTH_SUMS),
				  3);
		assert_int_equal(log_driver_lines(), 0);
		compressor_remove(dev);
	}
}

static void
adapter_with_stale_sums_loses_its_checksums_and_nothing_else(void **state __rte_unused)
{
	struct compressor *dev = compressor_probe("flaw=stale_sums");
	const struct rte_compressdev_capabilities *deflate =
		rte_compressdev_capability_get(dev->id, RTE_COMP_ALGO_DEFLATE);
	struct rte_pmd_mlx5sig_withheld withheld;

	assert_logged("codec-checksums is withheld", "CRC32");
	assert_int_equal(compressor_start(dev, 1, 8), 0);
	/* Releases of DPDK that know LZ4 lose it too, as its xxHash32 is wrong. */
	for (unsigned int i = 0; rte_pmd_mlx5sig_withheld_get(dev->name, i, &withheld) == 0; i++)
		if (strstr(withheld.feature, "lz4") == NULL)
			assert_string_equal(withheld.feature, "codec-checksums");
	assert_false(deflate->comp_feature_flags &
		     (RTE_COMP_FF_CRC32_CHECKSUM | RTE_COMP_FF_ADLER32_CHECKSUM |
		      RTE_COMP_FF_CRC32_ADLER32_CHECKSUM));
	FOR_EACH(way, every_way) {
		for (int sum = RTE_COMP_CHECKSUM_CRC32; sum <= BOTH_SUMS; sum++) {
			assert_null(xform_try(dev, XFORM(*way, .sum = sum)));
			assert_logged("codec-checksums is withheld");
		}
		RUN_TASK(dev, *way, 3000);
		RUN_TASK(dev, *way, 2000, .src_cuts = CUTS(100), .dst_cuts = CUTS(200));
	}
}

static void
protect_the_middle_page(struct compressor *dev, enum way way, bool was_used)
{
	const size_t page = sysconf(_SC_PAGESIZE), len = 3 * page;
	struct task **tasks = TASKS(dev, 3, way, len, .plain = random_bytes(len));
	struct task *odd = tasks[1];
	const size_t size = odd->dst->pkt_len;
	uint8_t *mapping =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(mapping, MAP_FAILED);
	memcpy(mapping, chain_bytes(odd->dst, size), size);
	odd->op.m_dst = odd->dst = chain_over(mapping, size);
	if (was_used)
		task_run(odd);
	assert_int_equal(mprotect(mapping + page, page, PROT_READ), 0);
	tasks_pump(tasks, 3);
	tasks_check_but(tasks, 3, odd, STATUS(ERROR));
	assert_int_equal(mprotect(mapping + page, page, PROT_READ | PROT_WRITE), 0);
	task_run(odd);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(mapping, size), 0);
	munmap(mapping, size);
}

static void
read_only_page_fails_its_op_alone_until_it_is_writable(void **state __rte_unused)
{
	harness_need_own_adapters("write to pages that nobody has pinned");
	FOR_EACH(args, every_exec_mode) {
		struct compressor *dev = compressor_open(*args, 8);

		FOR_EACH(way, every_way) {
			protect_the_middle_page(dev, *way, false);
			protect_the_middle_page(dev, *way, true);
		}
		compressor_remove(dev);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(bad_argument_is_named_and_leaves_no_device),
	TEST(device_is_found_by_its_driver_name_and_takes_the_stock_arguments),
	TEST(queue_takes_as_many_ops_as_it_is_deep_and_rings_once),
	TEST(statistics_of_queues_that_were_never_set_up_are_zero),
	TEST(hundred_device_lives_leak_nothing),
	TEST(setting_a_device_up_again_leaks_nothing_and_keeps_its_xforms),
	TEST(running_devices_can_be_removed_oldest_first_with_ops_in_flight),
	TEST(each_step_of_the_set_up_may_fail_without_a_leak),
	TEST(queues_on_several_threads_share_one_xform),
	TEST(crypto_and_compress_devices_share_buffers_and_outlive_each_other),
	TEST(softhca_does_not_claim_to_be_hardware),
	TEST(every_quirk_leaves_every_engine_whole),
	TEST(adapter_with_stale_sums_loses_its_checksums_and_nothing_else),
	TEST(read_only_page_fails_its_op_alone_until_it_is_writable),
};

TEST_MAIN(tests)
