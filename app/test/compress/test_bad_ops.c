/* SPDX-License-Identifier: BSD-3-Clause */

/* Too little room, bad streams and bad ops: each fails alone, and writes nothing past its room. */

#include <zlib.h>

#include "task.h"

#define DIGITS ((const uint8_t *)"123456789")
#define DIGITS_DEFLATED "33343236313533b7b00400"
#define DIGITS_DEFLATED_LEN 11

/* In the middle of one burst of good ops. */
static void
assert_fails_alone(struct task *bad, int status)
{
	struct task **tasks = TASKS(bad->dev, 5, COPY, 300, .sum = BOTH_SUMS);

	tasks[2] = bad;
	tasks_pump(tasks, 5);
	tasks_check_but(tasks, 5, bad, status);
	xforms_free(bad->dev);
}

static void
output_that_does_not_fit_is_out_of_space_and_logs_no_error(void **state __rte_unused)
{
	FOR_EACH(args, every_compressor) {
		struct compressor *dev = compressor_open(*args, 8);

		FOR_EACH(way, every_way) {
			const uint8_t *plain = *way == INFLATE ? filled('a', 4096) : prose(4096);

			if (!adapter_can(*args, *way))
				continue;
			assert_fails_alone(TASK(dev, *way, 4096, plain, .room = 100), NO_ROOM);
			assert_fails_alone(TASK(dev, *way, 4096, plain, .room = 100,
						.dst_offset = 7, .dst_cuts = CUTS(3, 50, 106)),
					   NO_ROOM);
			RUN_TASK(dev, *way, 4096, plain);
		}
		assert_int_equal(log_driver_lines(), 0);
		compressor_remove(dev);
	}
}

static void
exact_room_is_enough_and_one_byte_less_is_not(void **state __rte_unused)
{
	static const struct xform_spec specs[] = {
		{ INFLATE, 5000 },
		{ COPY, 5000 },
		{ DEFLATE, 5000, .huffman = FIXED },
		{ DEFLATE, 5000, .huffman = FIXED, .level = 1 },
		{ DEFLATE, 5000, .huffman = DYNAMIC, .level = 1 },
		{ DEFLATE, 5000, .huffman = DYNAMIC, .level = 6 },
		{ DEFLATE, 5000, .huffman = DYNAMIC, .level = 9, .window = 10 },
	};
	struct compressor *dev = compressor_open("", 8);

	FOR_EACH(given, specs) {
		const struct task *roomy = task_run(task_new(dev, *given));
		struct xform_spec spec = roomy->spec;
		struct task *tight;

		spec.room = roomy->op.produced;
		task_run(task_new(dev, spec));
		spec.room--;
		tight = task_new(dev, spec);
		/* Deflate may have a second way to do it that is a little smaller. */
		if (task_pump(tight) == STATUS(SUCCESS))
			task_check(tight);
		else
			task_check_failed(tight, NO_ROOM);
	}
}

static void
queue_full_of_ops_without_room_gives_them_all_back(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct compressor *dev = compressor_open(*args, 128);
		struct task **tasks = TASKS(dev, 150, INFLATE, 200, .room = 199);

		tasks_pump(tasks, 150);
		for (unsigned int i = 0; i < 150; i++)
			task_check_failed(tasks[i], NO_ROOM);
		RUN_TASK(dev, INFLATE, 200);
		assert_int_equal(log_driver_lines(), 0);
		compressor_remove(dev);
	}
}

static void
stream_cut_short_is_an_error_for_that_op_alone(void **state __rte_unused)
{
	FOR_EACH(args, every_compressor) {
		struct compressor *dev = compressor_open(*args, 8);

		for (uint32_t len = 1; len < DIGITS_DEFLATED_LEN; len++)
			assert_fails_alone(TASK(dev, INFLATE, 9, DIGITS, bytes_of(DIGITS_DEFLATED),
						len, .room = 512),
					   STATUS(ERROR));
		assert_logged(dev->name, "cut short");
		compressor_remove(dev);
	}
}

static void
padding_after_the_final_block_is_ignored_and_counts_as_consumed(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	uint8_t *paddings[] = { filled(0, 512), filled(0xff, 512), random_bytes(512) };

	FOR_EACH(padded, paddings) {
		const struct task *task;

		memcpy(*padded, bytes_of(DIGITS_DEFLATED), DIGITS_DEFLATED_LEN);
		task = RUN_TASK(dev, INFLATE, 9, DIGITS, *padded, 512, .sum = BOTH_SUMS);
		assert_int_equal(task->op.consumed, 512);
		assert_int_equal(task->op.output_chksum, 0x091e01decbf43926);
	}
}

static void
malformed_stream_is_an_error_for_that_op_alone(void **state __rte_unused)
{
	static const char *const streams[] = {
		"0700000000", /* block type 3 */
		"010100000061", /* a stored length that its complement denies */
		"030200", /* a match before the first byte */
		"000100feff61", /* a whole block, but not a final one */
		"fdff000000000000", /* too many codes */
	};
	struct compressor *dev = compressor_open("", 8);

	FOR_EACH(hex, streams)
		assert_fails_alone(
			TASK(dev, INFLATE, 512, .stream = bytes_of(*hex), strlen(*hex) / 2),
			STATUS(ERROR));
	assert_logged(dev->name, "corrupt");
}

/* A flipped bit often leaves a sound stream of other bytes. */
static void
damaged_stream_gets_the_verdict_that_zlib_gives(void **state __rte_unused)
{
	enum {
		ROOM = 16384
	};
	struct compressor *dev = compressor_open("", 8);
	const struct xform_spec sound = TASK(dev, INFLATE, 600, .room = ROOM)->spec;
	unsigned int errors = 0;

	for (uint32_t at = 0; at < sound.stream_len; at++) {
		uint8_t *stream = scratch_copy(sound.stream, sound.stream_len);
		uint8_t *plain = scratch_alloc(ROOM);
		z_stream z = { .next_in = stream, sound.stream_len, .next_out = plain, ROOM };
		struct task *task;
		int zlib_status;

		stream[at] ^= 1 << random_below(8);
		assert_int_equal(inflateInit2(&z, -MAX_WBITS), Z_OK);
		zlib_status = inflate(&z, Z_FINISH);
		inflateEnd(&z);
		task = TASK(dev, INFLATE, z.total_out, plain, stream, sound.stream_len, ROOM,
			    .xform = sound.xform);
		task_pump(task);
		if (zlib_status == Z_STREAM_END)
			task_check(task);
		else
			task_check_failed(task, STATUS(ERROR));
		errors += zlib_status != Z_STREAM_END;
	}
	assert_in_range(errors, 20, sound.stream_len - 20);
}

enum flaw {
	NO_SOURCE,
	NO_DESTINATION,
	NO_XFORM,
	STATEFUL,
	FLUSH_NONE,
	FLUSH_SYNC,
	LENGTH_ZERO,
	LENGTH_PAST_THE_END,
	LENGTH_HUGE,
	SOURCE_OFFSET_AT_THE_END,
	SOURCE_OFFSET_WRAPS,
	DESTINATION_OFFSET_AT_THE_END,
	DESTINATION_OFFSET_PAST_THE_END,
	DESTINATION_OFFSET_WRAPS,
	IN_PLACE,
	FLAW_COUNT,
};

static struct task *
flawed(struct task *task, enum flaw flaw)
{
	struct rte_comp_op *op = &task->op;

	switch (flaw) {
	case NO_SOURCE:
		op->m_src = NULL;
		break;
	case NO_DESTINATION:
		op->m_dst = NULL;
		break;
	case NO_XFORM:
		op->private_xform = NULL;
		break;
	case STATEFUL:
		op->op_type = RTE_COMP_OP_STATEFUL;
		break;
	case FLUSH_NONE:
		op->flush_flag = RTE_COMP_FLUSH_NONE;
		break;
	case FLUSH_SYNC:
		op->flush_flag = RTE_COMP_FLUSH_SYNC;
		break;
	case LENGTH_ZERO:
		op->src.length = 0;
		break;
	case LENGTH_PAST_THE_END:
		op->src.length++;
		break;
	case LENGTH_HUGE:
		op->src.length = UINT32_MAX;
		break;
	case SOURCE_OFFSET_AT_THE_END:
		op->src.offset = op->src.length;
		break;
	case SOURCE_OFFSET_WRAPS:
		op->src.offset = UINT32_MAX;
		break;
	case DESTINATION_OFFSET_AT_THE_END:
		op->dst.offset = task->spec.room;
		break;
	case DESTINATION_OFFSET_PAST_THE_END:
		op->dst.offset = task->spec.room + 1;
		break;
	case DESTINATION_OFFSET_WRAPS:
		op->dst.offset = UINT32_MAX;
		break;
	default:
		op->m_dst = op->m_src;
	}
	return task;
}

static void
bad_op_is_invalid_in_order_and_the_log_says_why(void **state __rte_unused)
{
	for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
		struct compressor *dev = compressor_open(every_exec_mode[flaw % 2], 8);

		assert_fails_alone(flawed(TASK(dev, DEFLATE, 900), flaw), STATUS(INVALID_ARGS));
		assert_logged(dev->name, "queue pair 0", "refused");
		assert_fails_alone(flawed(TASK(dev, COPY, 900, .src_cuts = CUTS(10, 500),
					       .dst_cuts = CUTS(400)),
					  flaw),
				   STATUS(INVALID_ARGS));
		assert_int_equal(compressor_counters(dev).recoveries, 0);
		compressor_remove(dev);
	}
}

static void
bad_op_anywhere_in_a_burst_holds_no_other_back_and_is_counted(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct compressor *dev = compressor_open(*args, 8);

		for (unsigned int bad = 0; bad < 8; bad++) {
			struct task **tasks = TASKS(dev, 8, DEFLATE, 500);

			flawed(tasks[bad], FLUSH_NONE);
			tasks_pump(tasks, 8);
			tasks_check_but(tasks, 8, tasks[bad], STATUS(INVALID_ARGS));
			assert_int_equal(compressor_stats(dev).enqueue_err_count, bad + 1);
			assert_int_equal(compressor_counters(dev).wqe_groups, 7 * (bad + 1));
		}
		compressor_remove(dev);
	}
}

static void
statistics_count_every_op_and_can_be_reset(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	struct task **tasks = TASKS(dev, 20, INFLATE, 500);
	const struct rte_compressdev_stats due = { 20, 20, 1, 2 }, zeros = { 0 };
	struct rte_compressdev_stats stats;

	flawed(tasks[3], NO_DESTINATION);
	tasks[7]->op.src.length -= 5;
	tasks[11] = TASK(dev, INFLATE, 500, .room = 10);
	tasks_pump(tasks, 20);
	stats = compressor_stats(dev);
	assert_memory_equal(&stats, &due, sizeof(stats));
	rte_compressdev_stats_reset(dev->id);
	stats = compressor_stats(dev);
	assert_memory_equal(&stats, &zeros, sizeof(stats));
	assert_int_equal(compressor_counters(dev).doorbells, 0);
}

static const struct CMUnitTest tests[] = {
	TEST(output_that_does_not_fit_is_out_of_space_and_logs_no_error),
	TEST(exact_room_is_enough_and_one_byte_less_is_not),
	TEST(queue_full_of_ops_without_room_gives_them_all_back),
	TEST(stream_cut_short_is_an_error_for_that_op_alone),
	TEST(padding_after_the_final_block_is_ignored_and_counts_as_consumed),
	TEST(malformed_stream_is_an_error_for_that_op_alone),
	TEST(damaged_stream_gets_the_verdict_that_zlib_gives),
	TEST(bad_op_is_invalid_in_order_and_the_log_says_why),
	TEST(bad_op_anywhere_in_a_burst_holds_no_other_back_and_is_counted),
	TEST(statistics_count_every_op_and_can_be_reset),
};

TEST_MAIN(tests)
