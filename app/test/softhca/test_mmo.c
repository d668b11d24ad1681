/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * DMA, compress and decompress WQEs on softhca. Parameter words, result offsets and syndromes are
 * written out as numbers, so that the shared layouts are checked too.
 */

#include <lz4.h>
#include <lz4frame.h>
#include <xxhash.h>
#include <zlib.h>

#include "rig.h"
#include "samples.h"
#include "suite.h"

#define DMA 1
#define COMPRESS 2
#define DECOMPRESS 3
#define DYNAMIC_32K 0x00ff5000
#define INFLATE 0
#define LZ4_BARE 0x00400200
#define LZ4_LINKED 0x00100200
#define LZ4_BLOCKS 0x00500200
#define LZ4_CHECKED 0x00600200

#define NO_ROOM 0x84
#define TRUNCATED 0x11
#define CORRUPT PRM_CODEC_CORRUPT
#define MALFORMED PRM_SYNDROME_LOCAL_QP_OPERATION

#define LEN 12000
#define ROOM 16000
#define METADATA_SIZE 256

static uint8_t plain[LEN];

static const struct model {
	const char *name;
	bool compresses;
	bool second_layout; /* and LZ4 */
} models[] = { { "soft", true, true }, { "bf2", true, false }, { "bf3", false, true } };

static void
open_model(const char *model)
{
	RIG_OPEN(.model = model, .mmo = true);
	sample_prose(1, plain, LEN);
	memcpy(rig.data.src, plain, LEN);
}

static void
post_sges(unsigned int engine, uint32_t word, struct mlx5sig_sge from, struct mlx5sig_sge to)
{
	const struct mlx5sig_sge metadata = rig_sge(rig.data.aux, METADATA_SIZE);
	const uint32_t params[2] = { htobe32(word) };

	mlx5sig_wqe_mmo(&rig.sq, RIG_SIGNALLED, engine, (const uint8_t *)params, &metadata, &from,
			&to);
}

static void
post(unsigned int engine, uint32_t word, uint32_t length, uint32_t room)
{
	post_sges(engine, word, rig_sge(rig.data.src, length), rig_sge(rig.data.dst, room));
}

static uint32_t
word_at(const uint8_t *bytes, size_t offset)
{
	uint32_t word;

	memcpy(&word, bytes + offset, sizeof(word));
	return be32toh(word);
}

static void
assert_only_room_and_metadata_written(uint32_t room)
{
	memcpy(rig.before.aux, rig.data.aux, METADATA_SIZE);
	rig_assert_written(rig.data.dst, rig.data.dst, room);
}

/* Rings, checks the result block against the plain bytes, and returns the output's length. */
static uint32_t
run(const struct model *model, uint32_t room)
{
	const uint8_t *result = rig.data.aux;
	uint32_t produced;

	rig_doorbell(rig.uar);
	produced = word_at(rig_cqe(PRM_CQE_REQUESTER), 0x2c);
	assert_int_equal(word_at(result, 0x00), 0);
	assert_int_equal(word_at(result, 0x08), produced);
	assert_int_equal(word_at(result, model->second_layout ? 0x0c : 0x20), crc32(0, plain, LEN));
	assert_int_equal(word_at(result, model->second_layout ? 0x10 : 0x24),
			 adler32(1, plain, LEN));
	if (model->second_layout)
		assert_int_equal(word_at(result, 0x14),
				 ref_checksum(REF_SIG_CRC32C, true, plain, LEN));
	assert_only_room_and_metadata_written(room);
	return produced;
}

static void
run_to_plain(const struct model *model, uint32_t room)
{
	assert_int_equal(run(model, room), LEN);
	assert_memory_equal(rig.data.dst, plain, LEN);
}

/* The QP is in error afterwards, so this brings it back. */
static void
run_failing(uint8_t syndrome, uint32_t room)
{
	rig_doorbell(rig.uar);
	assert_int_equal(word_at(rig_cqe(PRM_CQE_REQUESTER_ERROR), 0x34),
			 (uint32_t)syndrome << 24 | 0x9d02);
	assert_int_not_equal(word_at(rig.data.aux, 0), 0);
	assert_only_room_and_metadata_written(room);
	assert_int_equal(rig_qp_state(), PRM_QP_ERROR);
	rig_reset();
	rig_connect();
}

static uint32_t
deflate_source(void)
{
	return zlib_deflate(plain, LEN, 6, MAX_WBITS, rig.data.src, RIG_BUFFER_SIZE);
}

static void
each_engine_leaves_its_result_in_the_layout_of_the_model(void **state __rte_unused)
{
	FOR_EACH(model, models) {
		open_model(model->name);
		post(DMA, 0, LEN, ROOM);
		run_to_plain(model, LEN);
		if (model->compresses) {
			post(COMPRESS, DYNAMIC_32K, LEN, ROOM);
			assert_inflates_to(rig.data.dst, run(model, ROOM), plain, LEN);
		}
		memset(rig.data.dst, 0, ROOM);
		post(DECOMPRESS, INFLATE, deflate_source(), ROOM);
		run_to_plain(model, ROOM);
	}
}

static void
bad_data_and_lack_of_room_have_their_syndromes(void **state __rte_unused)
{
	FOR_EACH(model, models) {
		uint32_t length;

		open_model(model->name);
		post(DMA, 0, LEN, LEN - 1);
		run_failing(NO_ROOM, 0);
		if (model->compresses) {
			post(COMPRESS, DYNAMIC_32K, LEN, 100);
			run_failing(NO_ROOM, 100);
		}
		length = deflate_source();
		post(DECOMPRESS, INFLATE, length, LEN - 1);
		run_failing(NO_ROOM, LEN - 1);
		post(DECOMPRESS, INFLATE, length - 3, ROOM);
		run_failing(TRUNCATED, ROOM);
		post(DECOMPRESS, INFLATE, length, LEN);
		run_to_plain(model, LEN);
		rig.data.src[0] |= 6; /* block type 3 */
		post(DECOMPRESS, INFLATE, length, ROOM);
		run_failing(CORRUPT, ROOM);
	}
}

static void
engines_read_and_write_through_indirect_mkeys(void **state __rte_unused)
{
	uint32_t length;

	open_model("soft");
	length = deflate_source();
	memmove(rig.data.src + 20000, rig.data.src + 77, length - 77);
	memset(rig.data.src + 77, 0, length - 77);

	struct rig_mapping from = { RIG_LIST(rig_sge(rig.data.src, 77),
					     rig_sge(rig.data.src + 20000, length - 77)) };
	struct rig_mapping to = { RIG_LIST(rig_sge(rig.data.dst + LEN - 500, 500),
					   rig_sge(rig.data.dst, LEN - 500)) };

	rig_map(&from);
	rig_map(&to);
	post_sges(DECOMPRESS, INFLATE, (struct mlx5sig_sge){ 0, length, from.mkey },
		  (struct mlx5sig_sge){ 0, LEN, to.mkey });
	assert_int_equal(run(&models[0], LEN), LEN);
	assert_memory_equal(rig.data.dst + LEN - 500, plain, 500);
	assert_memory_equal(rig.data.dst, plain + 500, LEN - 500);
}

static void
wqe_that_the_model_cannot_run_is_refused_with_a_reason(void **state __rte_unused)
{
	static const struct {
		const char *model;
		unsigned int engine;
		uint32_t word;
		const char *reason;
	} cases[] = {
		{ "bf3", COMPRESS, DYNAMIC_32K, "no compress engine" },
		{ "cx6dx", COMPRESS, DYNAMIC_32K, "no compress engine" },
		{ "cx6dx", DECOMPRESS, INFLATE, "no decompress engine" },
		{ "bf2", DECOMPRESS, LZ4_BLOCKS, "format 2" },
		{ "bf2", COMPRESS, DYNAMIC_32K | 1, "level 1" },
		{ "soft", COMPRESS, DYNAMIC_32K | 10, "level 10" },
		{ "soft", COMPRESS, 0x00f35000, "blocks of 2^3" },
		{ "soft", DECOMPRESS, 0x00000100, "format 1" },
		{ "soft", DECOMPRESS, 0x00300200, "framing 3" },
		{ "soft", 4, 0, "no MMO engine 4" },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		open_model(cases[i].model);
		post(cases[i].engine, cases[i].word, LEN, ROOM);
		rig_run_refused(MALFORMED, cases[i].reason);
	}
}

static void
engines_check_the_qp_the_counts_and_the_keys(void **state __rte_unused)
{
	for (unsigned int engine = DMA; engine <= DECOMPRESS; engine++) {
		const uint32_t word = engine == COMPRESS ? DYNAMIC_32K : 0;
		struct mlx5sig_sge to;

		RIG_OPEN(.model = "soft");
		post(engine, word, LEN, ROOM);
		rig_run_refused(MALFORMED, "needs a QP with the mmo extension");
		open_model("soft");
		post(engine, word, 0, ROOM);
		rig_run_refused(PRM_SYNDROME_LOCAL_LENGTH, "2 GiB");
		post(engine, word, LEN, 0);
		rig_run_refused(PRM_SYNDROME_LOCAL_LENGTH, "2 GiB");
		post(engine, word, LEN, RIG_BUFFER_SIZE + 1);
		rig_run_refused(PRM_SYNDROME_LOCAL_PROTECTION, "key");
		to = rig_sge(rig.data.dst, ROOM);
		to.lkey = rig_register(rig.data.dst, ROOM, rig.pd, PRM_UMR_LOCAL_READ);
		post_sges(engine, word, rig_sge(rig.data.src, LEN), to);
		rig_run_refused(PRM_SYNDROME_LOCAL_PROTECTION, "key");
	}
}

/* What liblz4 makes of the plain bytes: a bare block, or a frame's three blocks and its end mark.
 */
static uint32_t
lz4_source(uint32_t word)
{
	const LZ4F_preferences_t preferences = {
		.frameInfo.blockMode =
			word == LZ4_LINKED ? LZ4F_blockLinked : LZ4F_blockIndependent,
		.frameInfo.blockChecksumFlag = word == LZ4_CHECKED,
		.autoFlush = 1,
	};
	uint8_t *const out = rig.data.src;
	LZ4F_cctx *context;
	size_t length = 0;

	if (word == LZ4_BARE)
		return LZ4_compress_default((const char *)plain, (char *)out, LEN, ROOM);
	assert_int_equal(LZ4F_createCompressionContext(&context, LZ4F_VERSION), 0);
	/* The blocks overwrite the frame's header. */
	assert_false(LZ4F_isError(LZ4F_compressBegin(context, out, ROOM, &preferences)));
	for (size_t at = 0; at < LEN; at += LEN / 3) {
		length +=
			LZ4F_compressUpdate(context, out + length, ROOM, plain + at, LEN / 3, NULL);
		assert_in_range(length, 1, ROOM);
	}
	length += LZ4F_compressEnd(context, out + length, ROOM, NULL);
	LZ4F_freeCompressionContext(context);
	return length;
}

static void
lz4_of_each_framing_is_decoded_with_its_xxhash32(void **state __rte_unused)
{
	static const uint32_t words[] = { LZ4_BARE, LZ4_LINKED, LZ4_BLOCKS, LZ4_CHECKED };

	FOR_EACH(model, models) {
		for (size_t i = 0; i < RTE_DIM(words) && model->second_layout; i++) {
			uint32_t length;

			open_model(model->name);
			length = lz4_source(words[i]);
			post(DECOMPRESS, words[i], length, LEN);
			run_to_plain(model, LEN);
			assert_int_equal(word_at(rig.data.aux, 0x18), XXH32(plain, LEN, 0));
			post(DECOMPRESS, words[i], length, LEN - 1);
			run_failing(NO_ROOM, LEN - 1);
		}
	}
}

static void
bad_lz4_blocks_are_errors(void **state __rte_unused)
{
	uint32_t length;

	open_model("bf3");
	post(DECOMPRESS, LZ4_BLOCKS, lz4_source(LZ4_BLOCKS) - 10, ROOM);
	run_failing(TRUNCATED, ROOM);
	/* Blocks that refer to each other, said to be independent. */
	post(DECOMPRESS, LZ4_BLOCKS, lz4_source(LZ4_LINKED), ROOM);
	run_failing(CORRUPT, ROOM);
	length = lz4_source(LZ4_CHECKED);
	rig.data.src[length - 5] ^= 1; /* in the last block's checksum */
	post(DECOMPRESS, LZ4_CHECKED, length, ROOM);
	run_failing(CORRUPT, ROOM);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(each_engine_leaves_its_result_in_the_layout_of_the_model),
		rig_test(bad_data_and_lack_of_room_have_their_syndromes),
		rig_test(engines_read_and_write_through_indirect_mkeys),
		rig_test(wqe_that_the_model_cannot_run_is_refused_with_a_reason),
		rig_test(engines_check_the_qp_the_counts_and_the_keys),
		rig_test(lz4_of_each_framing_is_decoded_with_its_xxhash32),
		rig_test(bad_lz4_blocks_are_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
