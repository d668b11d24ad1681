/* SPDX-License-Identifier: BSD-3-Clause */

/* LZ4 through compressdev. The blocks, and the xxHash32 of their content, are from liblz4's frames.
 */

#include <lz4frame.h>

#include "mlx5/compat.h"
#include "task.h"

#if MLX5SIG_HAS_LZ4

#define CHECKED RTE_COMP_LZ4_FLAG_BLOCK_CHECKSUM
#define INDEPENDENT RTE_COMP_LZ4_FLAG_BLOCK_INDEPENDENCE
#define THREE_BLOCKS 150000
#define FRAME_TRAILER 8 /* the end mark, then the content's checksum */

static const char *const adapters[] = { "", "exec=thread", "model=bf3" };

static struct rte_comp_xform
lz4_xform(uint8_t flags, enum rte_comp_checksum_type sum)
{
	return (struct rte_comp_xform){
		.type = RTE_COMP_DECOMPRESS,
		.decompress = { RTE_COMP_ALGO_LZ4, sum, .window_size = 15, .lz4.flags = flags },
	};
}

/* Its stream is the frame's blocks, which the trailer follows in memory. */
static struct xform_spec
lz4_recipe(struct compressor *dev, uint8_t flags, enum rte_comp_checksum_type sum, uint32_t len)
{
	const LZ4F_preferences_t preferences = {
		.frameInfo = {
			.blockSizeID = LZ4F_max64KB,
			.blockMode = flags & INDEPENDENT ? LZ4F_blockIndependent : LZ4F_blockLinked,
			.contentChecksumFlag = LZ4F_contentChecksumEnabled,
			.blockChecksumFlag = (flags & CHECKED) != 0,
		},
	};
	const size_t room = LZ4F_compressFrameBound(len, &preferences);
	uint8_t *plain = prose(len), *frame = scratch_alloc(room);
	const size_t size = LZ4F_compressFrame(frame, room, plain, len, &preferences);

	assert_false(LZ4F_isError(size));
	return (struct xform_spec){
		.way = INFLATE,
		.len = len,
		.plain = plain,
		.stream = frame + LZ4F_HEADER_SIZE_MIN,
		.stream_len = size - LZ4F_HEADER_SIZE_MIN - FRAME_TRAILER,
		.sum = sum == RTE_COMP_CHECKSUM_XXHASH32 ? RTE_COMP_CHECKSUM_NONE : sum,
		.xform = xform_new(dev, lz4_xform(flags, sum)),
	};
}

static void
blocks_of_each_kind_of_frame_decompress(void **state __rte_unused)
{
	static const uint8_t kinds[] = { 0, CHECKED, INDEPENDENT, CHECKED | INDEPENDENT };
	static const uint32_t lengths[] = { 1, 3000, THREE_BLOCKS };

	FOR_EACH(args, adapters) {
		struct compressor *dev = compressor_open(*args, 8);

		FOR_EACH(flags, kinds)
			FOR_EACH(len, lengths)
				task_run(task_new(dev, lz4_recipe(dev, *flags, BOTH_SUMS, *len)));
		compressor_remove(dev);
	}
}

static void
xxhash32_is_the_content_checksum_of_the_frame(void **state __rte_unused)
{
	FOR_EACH(args, adapters) {
		struct compressor *dev = compressor_open(*args, 8);
		const struct xform_spec spec =
			lz4_recipe(dev, 0, RTE_COMP_CHECKSUM_XXHASH32, THREE_BLOCKS);
		rte_le32_t stored;

		memcpy(&stored, spec.stream + spec.stream_len + FRAME_TRAILER - sizeof(stored),
		       sizeof(stored));
		assert_int_equal(task_run(task_new(dev, spec))->op.output_chksum,
				 rte_le_to_cpu_32(stored));
		compressor_remove(dev);
	}
}

static void
assert_fails(struct compressor *dev, struct xform_spec spec, int status)
{
	struct task *task = task_new(dev, spec);

	task_pump(task);
	task_check_failed(task, status);
}

static void
bad_op_fails_and_the_next_succeeds(void **state __rte_unused)
{
	struct compressor *dev = compressor_open("", 8);
	const struct xform_spec good = lz4_recipe(dev, CHECKED, BOTH_SUMS, 3000);
	struct xform_spec cramped = good, cut = good, damaged = good;
	uint8_t *copy = memcpy(scratch_alloc(good.stream_len), good.stream, good.stream_len);

	cramped.room = good.len - 1;
	assert_fails(dev, cramped, NO_ROOM);
	cut.stream_len--;
	assert_fails(dev, cut, STATUS(ERROR));
	copy[good.stream_len - 1] ^= 1;
	damaged.stream = copy;
	assert_fails(dev, damaged, STATUS(ERROR));
	task_run(task_new(dev, good));
}

static void
what_the_adapter_lacks_is_refused(void **state __rte_unused)
{
	struct compressor *soft = compressor_open("", 8), *bf2 = compressor_open("model=bf2", 8);
	struct rte_comp_xform compress = XFORM(DEFLATE);

	assert_non_null(rte_compressdev_capability_get(soft->id, RTE_COMP_ALGO_LZ4));
	assert_null(rte_compressdev_capability_get(bf2->id, RTE_COMP_ALGO_LZ4));
	assert_null(xform_try(bf2, lz4_xform(0, BOTH_SUMS)));
	assert_logged(bf2->name, "no engine");
	assert_null(xform_try(soft, lz4_xform(RTE_COMP_LZ4_FLAG_DICT_ID, BOTH_SUMS)));
	assert_logged(soft->name, "lz4.flags");
	assert_null(xform_try(soft, XFORM(INFLATE, .sum = RTE_COMP_CHECKSUM_XXHASH32)));
	assert_logged(soft->name, "chksum");
	compress.compress.algo = RTE_COMP_ALGO_LZ4;
	assert_null(xform_try(soft, compress));
	assert_logged(soft->name, "cannot compress");
}

static const struct CMUnitTest tests[] = {
	TEST(blocks_of_each_kind_of_frame_decompress),
	TEST(xxhash32_is_the_content_checksum_of_the_frame),
	TEST(bad_op_fails_and_the_next_succeeds),
	TEST(what_the_adapter_lacks_is_refused),
};

TEST_MAIN(tests)

#else

int
main(void)
{
	const int skipped = 77;

	puts("compressdev has LZ4 from DPDK 23.03 on");
	return skipped;
}

#endif
