/* SPDX-License-Identifier: BSD-3-Clause */

/* Which xforms a device takes, and that its output keeps to them. */

#include <zlib.h>

#include "deflate_parser.h"
#include "mlx5/compat.h"
#include "task.h"

static const int levels[] = { RTE_COMP_LEVEL_PMD_DEFAULT, 1, 2, 3, 4, 5, 6, 7, 8, 9 };
static const enum rte_comp_huffman both_codes[] = { FIXED, DYNAMIC };

static struct deflate_shape
shape_of(const struct task *task)
{
	struct deflate_shape shape;

	assert_true(deflate_parse(task_output(task), task->op.produced, &shape));
	return shape;
}

/* An application tells "try another device" from "mend the xform" by the error. */
static void
assert_refused(struct compressor *dev, struct rte_comp_xform xform, int error, const char *word)
{
	void *made;

	assert_int_equal(rte_compressdev_private_xform_create(dev->id, &xform, &made), -error);
	assert_logged(dev->name, word);
}

static void
only_the_xform_whose_engine_the_model_lacks_is_refused(void **state __rte_unused)
{
	FOR_EACH(args, every_compressor) {
		struct compressor *dev = compressor_open(*args, 8);

		FOR_EACH(way, every_way) {
			if (!adapter_can(*args, *way))
				assert_refused(dev, XFORM(*way), ENOTSUP, "no engine");
			else
				RUN_TASK(dev, *way, 3000, .sum = BOTH_SUMS);
		}
		assert_non_null(rte_compressdev_capability_get(dev->id, RTE_COMP_ALGO_DEFLATE));
		compressor_remove(dev);
	}
}

static void
capabilities_say_what_works_and_no_more(void **state __rte_unused)
{
	const uint64_t copy = RTE_COMP_FF_OOP_SGL_IN_SGL_OUT | RTE_COMP_FF_OOP_SGL_IN_LB_OUT |
			      RTE_COMP_FF_OOP_LB_IN_SGL_OUT | RTE_COMP_FF_ADLER32_CHECKSUM |
			      RTE_COMP_FF_CRC32_CHECKSUM | RTE_COMP_FF_CRC32_ADLER32_CHECKSUM |
			      RTE_COMP_FF_MULTI_PKT_CHECKSUM | RTE_COMP_FF_SHAREABLE_PRIV_XFORM;
	struct compressor *dev = compressor_open("", 8);
	struct rte_comp_xform xform = XFORM(DEFLATE);
	void *stream;

	assert_int_equal(
		rte_compressdev_capability_get(dev->id, RTE_COMP_ALGO_NULL)->comp_feature_flags,
		copy);
	assert_int_equal(
		rte_compressdev_capability_get(dev->id, RTE_COMP_ALGO_DEFLATE)->comp_feature_flags,
		copy | RTE_COMP_FF_HUFFMAN_FIXED | RTE_COMP_FF_HUFFMAN_DYNAMIC);
	assert_null(rte_compressdev_capability_get(dev->id, RTE_COMP_ALGO_LZS));
	assert_int_equal(rte_compressdev_stream_create(dev->id, &xform, &stream), -ENOTSUP);
}

static void
advertised_windows_are_exactly_those_accepted(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	const struct rte_param_log2_range range =
		rte_compressdev_capability_get(dev->id, RTE_COMP_ALGO_DEFLATE)->window_size;

	assert_true(range.min == 10 && range.max == 15 && range.increment == 1);
	for (uint8_t window = 1; window <= 32; window++) {
		for (enum way way = DEFLATE; way <= INFLATE; way++) {
			if (window >= range.min && window <= range.max)
				RUN_TASK(dev, way, 3000, .window = window);
			else
				assert_refused(dev, XFORM(way, .window = window), ENOTSUP,
					       text("window_size is %u", window));
		}
	}
}

static void
decompress_xform_is_checked_by_its_own_half_of_the_union(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);

	for (unsigned int junk = 0; junk <= UINT8_MAX; junk += 51) {
		struct rte_comp_xform xform;

		memset(&xform, junk, sizeof(xform));
		xform.type = RTE_COMP_DECOMPRESS;
		xform.decompress.algo = RTE_COMP_ALGO_DEFLATE;
		xform.decompress.chksum = BOTH_SUMS;
		xform.decompress.window_size = 15;
		xform.decompress.hash_algo = RTE_COMP_HASH_ALGO_NONE;
#if MLX5SIG_HAS_DICTIONARIES
		xform.decompress.inflate = (struct rte_comp_inflate_params){ 0 };
#endif
		RUN_TASK(dev, INFLATE, 1000, .sum = BOTH_SUMS, .xform = xform_new(dev, xform));
		xform.decompress.hash_algo = RTE_COMP_HASH_ALGO_SHA1;
		assert_refused(dev, xform, ENOTSUP, "hash");
	}
}

static void
bad_member_of_an_xform_is_named(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	struct rte_comp_xform xform = XFORM(DEFLATE);

	assert_refused(dev, XFORM(DEFLATE, .level = 10), EINVAL, "level is 10");
	assert_refused(dev, XFORM(DEFLATE, .level = -2), EINVAL, "level is -2");
	assert_refused(dev, XFORM(DEFLATE, .huffman = 3), EINVAL, "huffman is 3");
	assert_refused(dev, XFORM(INFLATE, .sum = 9), ENOTSUP, "chksum is 9");
	xform.compress.level = RTE_COMP_LEVEL_NONE;
	assert_refused(dev, xform, ENOTSUP, "level is 0");
	xform.compress.algo = RTE_COMP_ALGO_LZS;
	assert_refused(dev, xform, ENOTSUP, "algorithm");
	xform.compress.hash_algo = RTE_COMP_HASH_ALGO_SHA2_256;
	assert_refused(dev, xform, ENOTSUP, "hash");
	xform.type = 2;
	assert_refused(dev, xform, EINVAL, "type is 2");
}

#if MLX5SIG_HAS_DICTIONARIES
static void
dictionary_is_refused_rather_than_ignored(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	struct rte_comp_xform deflating = XFORM(DEFLATE), inflating = XFORM(INFLATE);

	deflating.compress.deflate = (struct rte_comp_deflate_params){ FIXED, prose(100), 100 };
	assert_refused(dev, deflating, ENOTSUP, "dictionary");
	inflating.decompress.inflate = (struct rte_comp_inflate_params){ prose(100), 100 };
	assert_refused(dev, inflating, ENOTSUP, "dictionary");
}

static void
dictionary_of_zeros_counts_as_none(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	struct rte_comp_xform deflating = XFORM(DEFLATE), inflating = XFORM(INFLATE);
	uint8_t blank[100] = { 0 };

	deflating.compress.deflate.dictionary = inflating.decompress.inflate.dictionary = blank;
	deflating.compress.deflate.dictionary_len = sizeof(blank);
	inflating.decompress.inflate.dictionary_len = sizeof(blank);
	RUN_TASK(dev, DEFLATE, 1000, .xform = xform_new(dev, deflating));
	RUN_TASK(dev, INFLATE, 1000, .xform = xform_new(dev, inflating));
	blank[sizeof(blank) - 1] = 1;
	assert_refused(dev, inflating, ENOTSUP, "dictionary");
}
#endif

static void
copy_works_at_level_0_either_way_and_without_a_compress_engine(void **state __rte_unused)
{
	static const struct rte_comp_xform xforms[] = {
		{ RTE_COMP_COMPRESS, .compress = { RTE_COMP_ALGO_NULL, .chksum = BOTH_SUMS } },
		{ RTE_COMP_DECOMPRESS, .decompress = { RTE_COMP_ALGO_NULL, .chksum = BOTH_SUMS } },
	};
	struct compressor *dev = compressor_open("model=bf3", 8);

	FOR_EACH(xform, xforms)
		RUN_TASK(dev, COPY, 1000, .room = 2000, .sum = BOTH_SUMS,
			 .xform = xform_new(dev, *xform));
}

static void
every_level_is_accepted_and_none_sets_the_block_size(void **state __rte_unused)
{
	const uint8_t *plain = prose(20000);

	FOR_EACH(args, every_compressor) {
		struct compressor *dev;

		if (!adapter_can(*args, DEFLATE))
			continue;
		dev = compressor_open(*args, 8);
		FOR_EACH(level, levels) {
			FOR_EACH(codes, both_codes) {
				const struct task *task =
					RUN_TASK(dev, DEFLATE, 20000, plain, .level = *level,
						 .huffman = *codes);

				assert_in_range(shape_of(task).max_block, 4096, 20000);
			}
		}
		compressor_remove(dev);
	}
}

static uint32_t
size_at_level(struct compressor *dev, const uint8_t *plain, int level)
{
	return RUN_TASK(dev, DEFLATE, 60000, plain, .level = level, .huffman = DYNAMIC)
		->op.produced;
}

static void
higher_level_is_smaller_on_the_soft_model_and_the_same_on_a_card(void **state __rte_unused)
{
	struct compressor *soft = compressor_open("model=soft", 8);
	const uint8_t *plain = prose(60000);
	struct compressor *card;

	assert_true(size_at_level(soft, plain, 9) < size_at_level(soft, plain, 1) * 0.95);
	assert_true(size_at_level(soft, plain, 9) <= size_at_level(soft, plain, 6));
	compressor_remove(soft);
	card = compressor_open("model=bf2", 8);
	assert_int_equal(size_at_level(card, plain, 9), size_at_level(card, plain, 1));
}

static void
fixed_codes_are_kept_to_and_are_the_default(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	const uint8_t *plain = prose(70000);

	FOR_EACH(level, levels) {
		for (enum rte_comp_huffman codes = RTE_COMP_HUFFMAN_DEFAULT; codes <= DYNAMIC;
		     codes++) {
			const struct deflate_shape shape = shape_of(RUN_TASK(
				dev, DEFLATE, 70000, plain, .level = *level, .huffman = codes));

			assert_int_equal(shape.dynamic_blocks > 0, codes == DYNAMIC);
			assert_true(shape.fixed_blocks > 0 || codes == DYNAMIC);
		}
	}
}

static void
no_match_reaches_past_the_window(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	const uint8_t *plain = prose(40000);

	for (uint8_t window = 10; window <= 15; window++) {
		FOR_EACH(level, levels) {
			FOR_EACH(codes, both_codes) {
				const struct task *task =
					RUN_TASK(dev, DEFLATE, 40000, plain, .level = *level,
						 .window = window, .huffman = *codes);

				/* Prose has words that recur at every distance. */
				assert_in_range(shape_of(task).max_distance, 1u << (window - 2),
						1u << window);
			}
		}
	}
}

static void
no_block_is_longer_than_log_block_size_allows(void **state __rte_unused)
{
	const uint8_t *contents[] = { prose(40000), random_bytes(40000) };

	for (unsigned int log_block = 4; log_block <= 14; log_block++) {
		struct compressor *dev = compressor_open(text("log-block-size=%u", log_block), 8);
		const uint32_t len = (2 << log_block) + 1000;

		FOR_EACH(plain, contents) {
			for (int level = 1; level <= 9; level += 4) {
				FOR_EACH(codes, both_codes) {
					const struct task *task =
						RUN_TASK(dev, DEFLATE, len, *plain, .room = 2 * len,
							 .level = level, .huffman = *codes);

					assert_in_range(shape_of(task).max_block,
							1u << (log_block - 1), 1u << log_block);
				}
			}
		}
		compressor_remove(dev);
	}
}

static void
log_block_size_out_of_range_warns_and_is_15(void **state __rte_unused)
{
	static const unsigned int sizes[] = { 0, 3, 16 };

	FOR_EACH(size, sizes) {
		const char *args = text("log-block-size=%u", *size);
		struct compressor *dev = compressor_probe(args);

		assert_logged(args, "using 15");
		assert_int_equal(compressor_start(dev, 1, 8), 0);
		assert_int_equal(shape_of(RUN_TASK(dev, DEFLATE, 3000)).max_block, 3000);
		compressor_remove(dev);
	}
}

/* dpdk-test-compress-perf gives a tenth more, or as much as takes the size to a power of two. */
static void
incompressible_data_grows_by_a_stored_header_for_each_block(void **state __rte_unused)
{
	static const uint32_t lengths[] = { 1, 3, 100, 2040, 8187, 32768, 59460, 200000 };
	struct compressor *dev = compressor_open("", 8);
	const uint8_t *noise = random_bytes(200000);

	FOR_EACH(len, lengths) {
		for (int level = 1; level <= 9; level += 4) {
			FOR_EACH(codes, both_codes) {
				for (uint8_t window = 10; window <= 15; window += 5)
					RUN_TASK(dev, DEFLATE, *len, noise,
						 .room = *len + 5 * (1 + *len / 32768),
						 .level = level, .window = window,
						 .huffman = *codes);
			}
		}
	}
}

static void
checksums_are_those_of_zlib_in_both_result_layouts(void **state __rte_unused)
{
	static const uint32_t lengths[] = { 1, 9, 5553, 70001 };

	FOR_EACH(args, every_compressor) {
		struct compressor *dev = compressor_open(*args, 8);

		FOR_EACH(way, every_way) {
			for (int sum = RTE_COMP_CHECKSUM_CRC32;
			     sum <= BOTH_SUMS && adapter_can(*args, *way); sum++) {
				FOR_EACH(len, lengths)
					RUN_TASK(dev, *way, *len, .level = 1, .sum = sum,
						 .src_offset = 3, .dst_offset = 5);
			}
		}
		compressor_remove(dev);
	}
}

static void
input_checksum_carries_a_sum_across_ops(void **state __rte_unused)
{
	const uint8_t *plain = prose(9000);
	const uint64_t crc = crc32(0, plain, 9000), adler = adler32(1, plain, 9000);
	const uint64_t due[] = { 0, crc, adler, adler << 32 | crc };
	struct compressor *dev = compressor_open("", 8);

	FOR_EACH(way, every_way) {
		for (int sum = RTE_COMP_CHECKSUM_CRC32; sum <= BOTH_SUMS; sum++) {
			uint64_t so_far = 0;

			for (uint32_t at = 0; at < 9000; at += 3000) {
				struct task *task = TASK(dev, *way, 3000, plain + at, .sum = sum);

				task->op.input_chksum = so_far;
				assert_int_equal(task_pump(task), STATUS(SUCCESS));
				so_far = task->op.output_chksum;
			}
			assert_int_equal(so_far, due[sum]);
		}
	}
}

/* The WQE has no flush control, so outputs cannot be joined into one stream. */
static void
full_flush_ends_the_stream_as_a_final_one_does(void **state __rte_unused)
{
	struct task *task = TASK(compressor_open("", 8), DEFLATE, 3000);

	task->op.flush_flag = RTE_COMP_FLUSH_FULL;
	task_run(task);
}

static void
xform_of_another_device_makes_an_op_invalid(void **state __rte_unused)
{
	void *xform = xform_new(compressor_open("", 8), XFORM(DEFLATE));
	struct task *task = TASK(compressor_open("", 8), DEFLATE, 100, .xform = xform);

	task_pump(task);
	task_check_failed(task, STATUS(INVALID_ARGS));
}

static void
decompression_takes_any_flush_flag(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	const struct rte_comp_xform copy = { RTE_COMP_DECOMPRESS,
					     .decompress.algo = RTE_COMP_ALGO_NULL };

	for (enum rte_comp_flush_flag flag = 0; flag <= RTE_COMP_FLUSH_FINAL; flag++) {
		struct task *tasks[] = { TASK(dev, INFLATE, 900),
					 TASK(dev, COPY, 900, .xform = xform_new(dev, copy)) };

		FOR_EACH(task, tasks) {
			(*task)->op.flush_flag = flag;
			task_run(*task);
		}
	}
}

static const struct CMUnitTest tests[] = {
	TEST(only_the_xform_whose_engine_the_model_lacks_is_refused),
	TEST(capabilities_say_what_works_and_no_more),
	TEST(advertised_windows_are_exactly_those_accepted),
	TEST(decompress_xform_is_checked_by_its_own_half_of_the_union),
	TEST(bad_member_of_an_xform_is_named),
#if MLX5SIG_HAS_DICTIONARIES
	TEST(dictionary_is_refused_rather_than_ignored),
	TEST(dictionary_of_zeros_counts_as_none),
#endif
	TEST(copy_works_at_level_0_either_way_and_without_a_compress_engine),
	TEST(every_level_is_accepted_and_none_sets_the_block_size),
	TEST(higher_level_is_smaller_on_the_soft_model_and_the_same_on_a_card),
	TEST(fixed_codes_are_kept_to_and_are_the_default),
	TEST(no_match_reaches_past_the_window),
	TEST(no_block_is_longer_than_log_block_size_allows),
	TEST(log_block_size_out_of_range_warns_and_is_15),
	TEST(incompressible_data_grows_by_a_stored_header_for_each_block),
	TEST(checksums_are_those_of_zlib_in_both_result_layouts),
	TEST(input_checksum_carries_a_sum_across_ops),
	TEST(full_flush_ends_the_stream_as_a_final_one_does),
	TEST(decompression_takes_any_flush_flag),
	TEST(xform_of_another_device_makes_an_op_invalid),
};

TEST_MAIN(tests)
