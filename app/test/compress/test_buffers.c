/* SPDX-License-Identifier: BSD-3-Clause */

/* Chained and external buffers on both sides, and ops of every shape at once. */

#include <sys/mman.h>

#include "task.h"

#define MAX_SGES 2048

static void
chained_destination_is_filled_segment_by_segment(void **state __rte_unused)
{
	FOR_EACH(args, every_compressor) {
		struct compressor *dev = compressor_open(*args, 8);

		FOR_EACH(way, every_way) {
			if (!adapter_can(*args, *way))
				continue;
			RUN_TASK(dev, *way, 4000, random_bytes(4000), .room = 4096,
				 .dst_cuts = CUTS(2048), .sum = BOTH_SUMS);
			RUN_TASK(dev, *way, 7900, random_bytes(7900), .room = 8000,
				 .src_cuts = CUTS(4000), .dst_cuts = CUTS(4000));
		}
		compressor_remove(dev);
	}
}

static void
offsets_may_skip_segments_and_segments_may_be_empty(void **state __rte_unused)
{
	static const uint32_t offsets[] = { 0, 99, 100, 101, 250, 300 };
	const uint32_t *cuts = CUTS(100, 100, 200, 300, 300, 301, 700);
	struct compressor *dev = compressor_open("", 8);

	FOR_EACH(way, every_way) {
		FOR_EACH(from, offsets) {
			FOR_EACH(to, offsets)
				RUN_TASK(dev, *way, 2000, .src_offset = *from, .dst_offset = *to,
					 .src_cuts = cuts, .dst_cuts = cuts, .sum = BOTH_SUMS);
		}
	}
}

static void
source_bytes_past_the_length_are_not_read(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	struct task *task = TASK(dev, DEFLATE, 1000, .sum = BOTH_SUMS);
	uint8_t *longer = memcpy(random_bytes(3000), task->spec.plain, 1000);

	task->op.m_src = chain_new(longer, 3000, CUTS(600, 2000));
	task_run(task);
}

/* Random bytes, so that the compressed side has as many segments as the other. */
static struct task *
task_of_segments(struct compressor *dev, enum way way, unsigned int sources,
		 unsigned int destinations)
{
	const uint32_t size = 24, len = size * RTE_MAX(sources, destinations);

	return TASK(dev, way, len, random_bytes(len), .src_cuts = cuts_every(size / 2, sources),
		    .dst_cuts = cuts_every(size / 2, destinations), .sum = BOTH_SUMS);
}

static void
chains_work_on_either_side_of_what_one_wqe_can_list(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);

	FOR_EACH(way, every_way) {
		for (unsigned int segments = 1; segments <= 70; segments++)
			task_run(task_of_segments(dev, *way, segments, 71 - segments));
	}
}

static void
many_ops_of_129_segments_may_be_in_flight(void **state __rte_unused)
{
	static const unsigned int shapes[][2] = {
		{ 129, 129 }, { 129, 129 }, { 129, 1 }, { 1, 129 },
		{ 1, 1 },     { 50, 50 },   { 3, 129 },
	};

	FOR_EACH(args, every_compressor) {
		struct compressor *dev = compressor_open(*args, 128);
		struct task *tasks[100];
		unsigned int count = 0;

		while (count < RTE_DIM(tasks)) {
			const unsigned int *shape = shapes[random_below(RTE_DIM(shapes))];
			const enum way way = every_way[random_below(RTE_DIM(every_way))];

			if (adapter_can(*args, way))
				tasks[count++] = task_of_segments(dev, way, shape[0], shape[1]);
		}
		tasks_run(tasks, count);
		assert_int_equal(compressor_counters(dev).recoveries, 0);
		compressor_remove(dev);
		scratch_reset();
	}
}

static void
longest_chain_works_and_one_more_segment_is_refused(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	struct task *too_long[] = {
		task_of_segments(dev, COPY, MAX_SGES + 1, 1),
		task_of_segments(dev, COPY, 1, MAX_SGES + 1),
	};

	FOR_EACH(task, too_long) {
		task_pump(*task);
		task_check_failed(*task, STATUS(INVALID_ARGS));
		assert_logged("2048");
	}
	FOR_EACH(way, every_way)
		task_run(task_of_segments(dev, *way, MAX_SGES, MAX_SGES));
}

static void
op_of_several_megabytes_works(void **state __rte_unused)
{
	const uint32_t len = 3 << 20;
	const uint8_t *plain = prose(len);
	struct compressor *dev = compressor_open("", 8);

	FOR_EACH(way, every_way)
		RUN_TASK(dev, *way, len, plain, .level = 1, .huffman = DYNAMIC, .sum = BOTH_SUMS);
}

static void
copy_past_the_engines_limit_is_refused_and_the_limit_named(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	struct task *task = TASK(dev, COPY, 100);
	const uint32_t len = (1 << 24) + 1;

	task->op.m_src = chain_over(scratch_alloc(len), len);
	task->op.src.length = len;
	task_pump(task);
	task_check_failed(task, STATUS(INVALID_ARGS));
	assert_logged("16777216");
}

static void
keep_buffer(void *address __rte_unused, void *opaque __rte_unused)
{
}

/* The same chain, of a pool's mbufs that are attached to memory from *next on. */
static struct rte_mbuf *
external_copy(const struct rte_mbuf *chain, struct rte_mempool *pool, uint8_t **next)
{
	struct rte_mbuf *head = NULL;

	for (; chain != NULL; chain = chain->next) {
		struct rte_mbuf_ext_shared_info *info = scratch_alloc(sizeof(*info));
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);

		assert_non_null(mbuf);
		info->free_cb = keep_buffer;
		rte_mbuf_ext_refcnt_set(info, 1);
		rte_pktmbuf_attach_extbuf(mbuf, *next, RTE_BAD_IOVA, chain->data_len, info);
		memcpy(rte_pktmbuf_append(mbuf, chain->data_len), chain->buf_addr, chain->data_len);
		*next += chain->data_len + 1;
		if (head == NULL)
			head = mbuf;
		else
			assert_int_equal(rte_pktmbuf_chain(head, mbuf), 0);
	}
	return head;
}

static void
external_buffers_work_on_both_sides_registered_or_not(void **state __rte_unused)
{
	enum {
		MAPPING_SIZE = 1 << 20,
		OPS = 24
	};
	struct rte_mempool *pool =
		rte_pktmbuf_pool_create("headers", OPS * 2 * 129, 0, 0, 0, SOCKET_ID_ANY);
	uint8_t *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(pool != NULL && mapping != MAP_FAILED);
	for (unsigned int round = 0; round < 4; round++) {
		struct compressor *dev = compressor_open(every_exec_mode[round % 2], 32);
		struct task *tasks[OPS];
		uint8_t *next = mapping;

		if (round >= 2)
			assert_int_equal(rte_pmd_mlx5sig_memory_register(mapping, MAPPING_SIZE), 0);
		for (unsigned int i = 0; i < OPS; i++) {
			struct task *task = task_of_segments(dev, every_way[i % 3], i & 1 ? 129 : 1,
							     i & 2 ? 129 : 1);

			task->op.m_src = task->src = external_copy(task->src, pool, &next);
			task->op.m_dst = task->dst = external_copy(task->dst, pool, &next);
			tasks[i] = task;
		}
		tasks_run(tasks, OPS);
		FOR_EACH(task, tasks) {
			rte_pktmbuf_free((*task)->src);
			rte_pktmbuf_free((*task)->dst);
		}
		assert_int_equal(rte_pmd_mlx5sig_memory_unregister(mapping, MAPPING_SIZE), 0);
		compressor_remove(dev);
	}
	munmap(mapping, MAPPING_SIZE);
	rte_mempool_free(pool);
}

static const uint32_t *
random_cuts(uint32_t len)
{
	const unsigned int count = random_below(3) == 0 ? 0 : random_below(1 << random_below(9));
	uint32_t *cuts = scratch_alloc((count + 1) * sizeof(*cuts));

	for (unsigned int i = 0; i < count; i++)
		cuts[i] = (i == 0 ? 1 : cuts[i - 1]) + random_below(2 + len / count);
	return cuts;
}

/* Prose, with stretches of one byte and of noise. */
static const uint8_t *
random_content(uint32_t len)
{
	uint8_t *bytes = prose(len);

	for (unsigned int stretches = random_below(4); stretches > 0; stretches--) {
		const uint32_t at = random_below(len), run = 1 + random_below(len - at);

		memcpy(bytes + at, stretches % 2 ? random_bytes(run) : filled(at, run), run);
	}
	return bytes;
}

static struct task *
random_task(struct compressor *dev, const char *args)
{
	struct xform_spec spec = { .len = 1 + random_below(2 << random_below(17)) };

	do
		spec.way = every_way[random_below(RTE_DIM(every_way))];
	while (!adapter_can(args, spec.way));
	spec.plain = random_content(spec.len);
	spec.src_offset = random_below(1 << random_below(10));
	spec.dst_offset = random_below(1 << random_below(10));
	spec.src_cuts = random_cuts(spec.len);
	spec.dst_cuts = random_cuts(spec.len);
	spec.level = random_below(10);
	spec.window = 10 + random_below(6);
	spec.huffman = random_below(3);
	spec.sum = random_below(4);
	/* No output of that much input is so short. */
	if (spec.len > 1 && random_below(10) == 0)
		spec.room = spec.way == DEFLATE ? 1 : 1 + random_below(spec.len - 1);
	return task_new(dev, spec);
}

static void
random_ops_agree_with_zlib_on_every_adapter(void **state __rte_unused)
{
	FOR_EACH(args, every_compressor) {
		struct compressor *dev = compressor_open(*args, 1 << random_below(8));
		struct task *tasks[200];

		FOR_EACH(task, tasks)
			*task = random_task(dev, *args);
		tasks_pump(tasks, RTE_DIM(tasks));
		FOR_EACH(task, tasks) {
			if ((*task)->spec.room < (*task)->spec.len)
				task_check_failed(*task, NO_ROOM);
			else
				task_check(*task);
		}
		assert_int_equal(log_driver_lines(), 0);
		compressor_remove(dev);
		scratch_reset();
	}
}

static const struct CMUnitTest tests[] = {
	TEST(chained_destination_is_filled_segment_by_segment),
	TEST(offsets_may_skip_segments_and_segments_may_be_empty),
	TEST(source_bytes_past_the_length_are_not_read),
	TEST(chains_work_on_either_side_of_what_one_wqe_can_list),
	TEST(many_ops_of_129_segments_may_be_in_flight),
	TEST(longest_chain_works_and_one_more_segment_is_refused),
	TEST(op_of_several_megabytes_works),
	TEST(copy_past_the_engines_limit_is_refused_and_the_limit_named),
	TEST(external_buffers_work_on_both_sides_registered_or_not),
	TEST(random_ops_agree_with_zlib_on_every_adapter),
};

TEST_MAIN(tests)
