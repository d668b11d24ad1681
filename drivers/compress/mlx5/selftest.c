/* SPDX-License-Identifier: BSD-3-Clause */

/* Tries each engine with ordinary ops on a queue of their own. zlib checks the results. */

#include <zlib.h>

#include "dev/caps.h"
#include "pmd.h"
#include "queue/selftest.h"

#define PHRASE "0123456789abcdef"
#define TEXT_SIZE 1024
#define ROOM (2 * TEXT_SIZE)
#define CUT 9
#define UNWRITTEN 0xa5
#define SMALLEST_ZLIB_MEMORY 1

#if MLX5SIG_HAS_LZ4
/* The text as liblz4 gives it, after its size word, and its sum by libxxhash. */
static const uint8_t lz4_block[] = "\x1e\0\0\0\xff\x01" PHRASE "\x10\0\xff\xff\xff\xdb\x50"
				   "bcdef";
#define TEXT_XXHASH32 0xfe768421
#endif

/* A chained buffer has a gap after its first CUT bytes, or the driver would join its segments. */
struct memory {
	uint8_t text[TEXT_SIZE];
	uint8_t stream[ROOM];
	uint8_t buffers[MLX5SIG_SIDES][ROOM + 1];
	struct rte_mbuf mbufs[MLX5SIG_SIDES][2];
};

struct tester {
	struct mlx5sig_self_test test;
	const struct mlx5sig_compress *compress;
	struct mlx5sig_queue *queue;
	struct memory *memory;
	/* Of the engine that is being tried. */
	struct rte_comp_xform wanted;
	struct mlx5sig_xform xform;
	const uint8_t *input;
	uint32_t input_length;
	struct rte_comp_op op;
};

static void
place(struct rte_mbuf mbufs[2], uint8_t *buffer, uint32_t length, bool is_chained)
{
	if (!is_chained) {
		mlx5sig_self_test_mbuf(mbufs, buffer, length, NULL);
		return;
	}
	memmove(buffer + CUT + 1, buffer + CUT, length - CUT);
	mlx5sig_self_test_mbuf(&mbufs[0], buffer, CUT, &mbufs[1]);
	mlx5sig_self_test_mbuf(&mbufs[1], buffer + CUT + 1, length - CUT, NULL);
}

/* Leaves the output, contiguous, at the start of the destination's buffer. */
static enum mlx5sig_status
run(struct tester *tester, enum rte_comp_checksum_type checksum, uint32_t room, bool is_chained)
{
	struct memory *memory = tester->memory;
	uint8_t *const output = memory->buffers[MLX5SIG_DESTINATION];
	enum mlx5sig_status status;

	memcpy(memory->buffers[MLX5SIG_SOURCE], tester->input, tester->input_length);
	memset(output, UNWRITTEN, ROOM + 1);
	place(memory->mbufs[MLX5SIG_SOURCE], memory->buffers[MLX5SIG_SOURCE], tester->input_length,
	      is_chained);
	place(memory->mbufs[MLX5SIG_DESTINATION], output, room, is_chained);
	tester->xform.checksum = checksum;
	tester->op = (struct rte_comp_op){ .private_xform = &tester->xform,
					   .m_src = memory->mbufs[MLX5SIG_SOURCE],
					   .m_dst = memory->mbufs[MLX5SIG_DESTINATION],
					   .src.length = tester->input_length,
					   .flush_flag = RTE_COMP_FLUSH_FINAL };
	mlx5sig_compress_qp_clear_results(tester->queue);
	status = mlx5sig_self_test_run(&tester->test, tester->queue, &tester->op);
	if (is_chained)
		memmove(output + CUT, output + CUT + 1, room - CUT);
	return status;
}

static bool
output_is_right(struct tester *tester)
{
	uint8_t *output = tester->memory->buffers[MLX5SIG_DESTINATION];
	z_stream zlib = { .next_in = output,
			  .avail_in = tester->op.produced,
			  .next_out = tester->memory->stream,
			  .avail_out = ROOM };
	bool is_whole = true;

	zlib.total_out = tester->op.produced;
	if (tester->op.produced > ROOM)
		return false;
	if (tester->xform.engine == PRM_MMO_COMPRESS) {
		output = tester->memory->stream;
		is_whole = inflateInit2(&zlib, -MAX_WBITS) == Z_OK &&
			   inflate(&zlib, Z_FINISH) == Z_STREAM_END;
		inflateEnd(&zlib);
	}
	return is_whole && zlib.total_out == TEXT_SIZE &&
	       memcmp(output, tester->memory->text, TEXT_SIZE) == 0;
}

static void
expect(struct tester *tester, bool holds, enum mlx5sig_feature feature, enum mlx5sig_feature engine,
       const char *problem)
{
	if (!holds && tester->test.error == 0)
		mlx5sig_withhold(tester->test.device, feature, "%s: %s",
				 mlx5sig_feature_name(engine), problem);
}

static void
try_engine(struct tester *tester, enum mlx5sig_feature engine, const uint8_t *input,
	   uint32_t length)
{
	const struct mlx5sig_device *device = tester->test.device;
	const uint8_t *const text = tester->memory->text;
	const uint64_t sums =
		(uint64_t)adler32(1, text, TEXT_SIZE) << 32 | crc32(0, text, TEXT_SIZE);
	enum mlx5sig_status status;

	if (tester->test.error != 0 || !(mlx5sig_usable_info(device).engines & RTE_BIT32(engine)))
		return;
	tester->input = input;
	tester->input_length = length;
	tester->test.error = mlx5sig_xform_init(&tester->xform, tester->compress, &tester->wanted);
	status = run(tester, RTE_COMP_CHECKSUM_CRC32_ADLER32, ROOM, false);
	expect(tester, status == MLX5SIG_SUCCEEDED && output_is_right(tester), engine, engine,
	       "the output is wrong");
	if (mlx5sig_withheld_features(device) & RTE_BIT32(engine))
		return;
	expect(tester, tester->op.output_chksum == sums,
	       engine == MLX5SIG_FEATURE_LZ4 ? MLX5SIG_FEATURE_LZ4_SUMS :
					       MLX5SIG_FEATURE_CODEC_SUMS,
	       engine, "the CRC32 or the Adler-32 is wrong");
	status = run(tester, RTE_COMP_CHECKSUM_NONE, CUT, false);
	expect(tester,
	       status != MLX5SIG_SUCCEEDED &&
		       tester->memory->buffers[MLX5SIG_DESTINATION][CUT] == UNWRITTEN,
	       engine, engine, "an op with too little room succeeded, or wrote past it");
	if (mlx5sig_withheld_features(device) & MLX5SIG_FEATURE_BIT(CODEC_CHAINS))
		return;
	status = run(tester, RTE_COMP_CHECKSUM_NONE, ROOM, true);
	expect(tester, status == MLX5SIG_SUCCEEDED && output_is_right(tester),
	       MLX5SIG_FEATURE_CODEC_CHAINS, engine, "the output is wrong");
}

static void
try_inflate(struct tester *tester)
{
	z_stream zlib = { .next_in = tester->memory->text,
			  .avail_in = TEXT_SIZE,
			  .next_out = tester->memory->stream,
			  .avail_out = ROOM };

	if (deflateInit2(&zlib, Z_BEST_SPEED, Z_DEFLATED, -(int)PRM_MIN_LOG_WINDOW,
			 SMALLEST_ZLIB_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK) {
		tester->test.error =
			MLX5SIG_FAIL(ENOMEM, "%s: out of memory", tester->test.device->name);
		return;
	}
	deflate(&zlib, Z_FINISH);
	deflateEnd(&zlib);
	tester->wanted =
		(struct rte_comp_xform){ .type = RTE_COMP_DECOMPRESS,
					 .decompress = { .algo = RTE_COMP_ALGO_DEFLATE,
							 .window_size = PRM_MAX_LOG_WINDOW } };
	try_engine(tester, MLX5SIG_FEATURE_INFLATE, tester->memory->stream, zlib.total_out);
}

static void
try_lz4(struct tester *tester __rte_unused)
{
#if MLX5SIG_HAS_LZ4
	const struct mlx5sig_device *device = tester->test.device;

	if (!device->caps.lz4_no_checksum)
		return;
	tester->wanted = (struct rte_comp_xform){ .type = RTE_COMP_DECOMPRESS,
						  .decompress.algo = RTE_COMP_ALGO_LZ4 };
	try_engine(tester, MLX5SIG_FEATURE_LZ4, lz4_block, sizeof(lz4_block) - 1);
	if (MLX5SIG_HAS_ENGINE(device, DECOMPRESS_LZ4))
		expect(tester,
		       run(tester, RTE_COMP_CHECKSUM_XXHASH32, ROOM, false) == MLX5SIG_SUCCEEDED &&
			       tester->op.output_chksum == TEXT_XXHASH32,
		       MLX5SIG_FEATURE_LZ4, MLX5SIG_FEATURE_LZ4, "the xxHash32 is wrong");
#endif
}

static void
try_engines(struct tester *tester)
{
	uint8_t *const text = tester->memory->text;

	for (size_t i = 0; i < TEXT_SIZE; i++)
		text[i] = PHRASE[i % strlen(PHRASE)];
	tester->wanted = (struct rte_comp_xform){ .type = RTE_COMP_COMPRESS,
						  .compress.algo = RTE_COMP_ALGO_NULL };
	try_engine(tester, MLX5SIG_FEATURE_DMA, text, TEXT_SIZE);
	tester->wanted.compress =
		(struct rte_comp_compress_xform){ .algo = RTE_COMP_ALGO_DEFLATE,
						  .level = RTE_COMP_LEVEL_MIN,
						  .window_size = PRM_MAX_LOG_WINDOW };
	try_engine(tester, MLX5SIG_FEATURE_DEFLATE, text, TEXT_SIZE);
	tester->wanted.compress.deflate.huffman = RTE_COMP_HUFFMAN_DYNAMIC;
	try_engine(tester, MLX5SIG_FEATURE_DEFLATE, text, TEXT_SIZE);
	try_inflate(tester);
	try_lz4(tester);
}

int
mlx5sig_compress_self_test(struct mlx5sig_compress *compress)
{
	/* The smallest blocks would make the text grow past the room. */
	struct mlx5sig_compress settings = { .device = compress->device,
					     .log_block_size = PRM_MAX_LOG_BLOCK };
	struct tester tester = { .compress = &settings };

	if (mlx5sig_self_test_begin(&tester.test, compress->device, sizeof(struct memory)) == 0)
		tester.test.error = mlx5sig_compress_qp_create(compress, MLX5SIG_SELF_TEST_QUEUE,
							       &tester.queue);
	if (tester.test.error == 0) {
		tester.memory = (struct memory *)tester.test.memory;
		try_engines(&tester);
		mlx5sig_compress_qp_destroy(tester.queue);
	}
	return mlx5sig_self_test_end(&tester.test);
}
