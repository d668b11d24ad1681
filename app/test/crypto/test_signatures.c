/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Signatures against literal values. Those for the block of 0xa5 bytes with tags 5678 f0debc9a
 * are the ones that NVIDIA's ibverbs-tests expect of a card.
 */

#include "trial.h"

#define GUARD RTE_PMD_MLX5SIG_FIELD_GUARD
#define APP_TAG RTE_PMD_MLX5SIG_FIELD_APP_TAG
#define REF_TAG RTE_PMD_MLX5SIG_FIELD_REF_TAG
#define KNOWN_TAGS \
	{ \
		0x5678, 0xf0debc9a \
	}
#define STRIP_DIF .conf = { .block_size = 512, .src = { T10DIF } }

static void
assert_report(struct trial *trial, uint32_t field, uint64_t block, uint64_t stored,
	      uint64_t computed)
{
	const struct rte_pmd_mlx5sig_error *error = &op_sig(trial_run(trial)->op)->error;

	assert_int_equal(trial->op->status, AUTH_FAILED);
	assert_int_equal(error->field, field);
	assert_int_equal(error->block, block);
	assert_int_equal(error->stored, stored);
	assert_int_equal(error->computed, computed);
}

static void
every_kind_and_seed_gives_its_known_field(void **state __rte_unused)
{
	/* For 0xa5 bytes, the same with 0x5a first, bytes that count, and zeros. */
	static const struct {
		struct rte_pmd_mlx5sig_format format;
		const char *fields[4];
	} cases[] = {
		{ { T10DIF }, { "9ec65678f0debc9a", "ebad", "4f10", "0000" } },
		{ { T10DIF, SEED_ZERO }, { "9ec6", "ebad", "4f10", "0000" } },
		{ { T10DIF, SEED_ONES }, { "ec7d5678f0debc9a", "9916", "3dab", "72bb" } },
		{ { T10DIF_IP }, { "5a5a5678f0debc9a", "", "7f80", "ffff" } },
		{ { T10DIF_IP, SEED_ONES }, { "5a5a", "", "7f80", "0000" } },
		{ { CRC32, SEED_ZERO }, { "699aca21", "e33cb35a", "ce232f94", "ffffffff" } },
		{ { CRC32, SEED_ONES }, { "88cb6093", "", "2f728526", "1eae554d" } },
		{ { CRC32 }, { "88cb6093", "", "2f728526", "1eae554d" } },
		{ { CRC32C, SEED_ZERO }, { "4207e6b4", "", "65fc1361", "ffffffff" } },
		{ { CRC32C, SEED_ONES }, { "7d15e57b", "", "5aee10ae", "c0edfc30" } },
		{ { CRC32C }, { "7d15e57b", "", "5aee10ae", "c0edfc30" } },
		{ { CRC64, SEED_ZERO },
		  { "8c8adb450cce85aa", "", "1166129ee577ed87", "ffffffffffffffff" } },
		{ { CRC64, SEED_ONES },
		  { "9af783d2db3f9c48", "", "071b4a093286f465", "e982a768280ee61d" } },
		{ { CRC64 }, { "9af783d2db3f9c48", "", "071b4a093286f465", "e982a768280ee61d" } },
	};
	uint8_t *data = filled(0, 2048);

	memset(data, 0xa5, 1024);
	data[512] = 0x5a;
	for (unsigned int i = 0; i < 512; i++)
		data[1024 + i] = i;
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);

		FOR_EACH(c, cases) {
			size_t stride = 512 + rte_pmd_mlx5sig_field_size(c->format.kind);
			struct trial *trial =
				RUN(dev, .conf = { .block_size = 512, .dst = c->format },
				    .len = 2048, .data = data, .dst_tags = KNOWN_TAGS);

			for (size_t i = 0; i < 4; i++)
				assert_hex(trial->output + i * stride + 512, c->fields[i]);
		}
		device_remove(dev);
	}
}

/* Leading zeros leave a CRC with seed zero unchanged, so a block can carry the check string. */
static void
check_string_gives_the_catalogued_values(void **state __rte_unused)
{
	static const char *const fields[] = {
		[T10DIF] = "d0db",
		[CRC32] = "765e7680",
		[CRC32C] = "df051ca7",
		[CRC64] = "7bc8572b9b3fff87",
	};
	static const uint8_t digits[9] = "123456789";
	struct device *dev = device_open("", 8);
	uint8_t *block = filled(0, 512);
	struct trial *trial;

	memcpy(block + 512 - sizeof(digits), digits, sizeof(digits));
	for (size_t kind = 0; kind < RTE_DIM(fields); kind++) {
		if (fields[kind] == NULL)
			continue;
		trial = RUN(dev, .conf = { .block_size = 512, .dst = { kind, SEED_ZERO } },
			    .len = 512, .data = block);
		assert_hex(trial->output + 512, fields[kind]);
	}
	trial = RUN(dev, .conf.dst = { MESSAGE_CRC }, .len = 9, .data = digits);
	assert_hex(trial->output + 9, "839206e3");
	trial = RUN(dev, .conf.dst = { MESSAGE_CRC, SEED_ZERO }, .len = 9, .data = digits);
	assert_hex(trial->output + 9, "df051ca7");

	trial = TRIAL(dev, .conf.src = { MESSAGE_CRC }, .len = 9, .data = digits);
	trial->source[9] ^= 1;
	assert_report(trial, GUARD, 0, 0xe3069282, 0xe3069283);
}

/* A seed of ones is a seed of zero with the first bytes inverted: undo it, and do it again later.
 */
static void
check_string_gives_the_catalogued_values_for_a_seed_of_ones(void **state __rte_unused)
{
	static const struct {
		uint8_t kind;
		const char *field;
	} cases[] = {
		{ T10DIF, "8e3c" },
		{ CRC32, "fc891918" },
		{ CRC32C, "839206e3" },
		{ CRC64, "8898790a86148bae" },
	};
	struct device *dev = device_open("", 8);

	FOR_EACH(c, cases) {
		const size_t width = strlen(c->field) / 2;
		uint8_t *block = memset(filled(0, 512), 0xff, width);
		struct trial *trial;

		for (size_t i = 0; i < 9; i++)
			block[512 - 9 + i] = ('1' + i) ^ (i < width ? 0xff : 0);
		trial = RUN(dev, .conf = { .block_size = 512, .dst = { c->kind, SEED_ONES } },
			    .len = 512, .data = block);
		assert_hex(trial->output + 512, c->field);
	}
}

static void
failed_check_reports_the_known_values(void **state __rte_unused)
{
	static const struct {
		struct rte_pmd_mlx5sig_format format;
		unsigned int inverted_byte;
		uint32_t field;
		uint64_t stored, computed;
	} cases[] = {
		{ { T10DIF, SEED_ONES }, 0, GUARD, 0xec7d, 0x9916 },
		{ { T10DIF, SEED_ONES }, 514, APP_TAG, 0xa978, 0x5678 },
		{ { T10DIF, SEED_ONES }, 516, REF_TAG, 0x0fdebc9a, 0xf0debc9a },
		{ { CRC32, SEED_ZERO }, 0, GUARD, 0x699aca21, 0xe33cb35a },
		{ { CRC32, SEED_ZERO }, 512, GUARD, 0x969aca21, 0x699aca21 },
		{ { CRC32C, SEED_ZERO }, 512, GUARD, 0xb4e607bd, 0xb4e60742 },
		{ { CRC64, SEED_ZERO }, 519, GUARD, 0x5585ce0c45db8a8c, 0xaa85ce0c45db8a8c },
	};
	struct device *dev = device_open("", 8);

	FOR_EACH(c, cases) {
		for (uint32_t flags = 0; flags <= CHECK_ONLY; flags++) {
			struct trial *trial = TRIAL(
				dev,
				.conf = { .flags = flags, .block_size = 512, .src = c->format },
				.len = 512, .data = filled(0xa5, 512), .src_tags = KNOWN_TAGS);

			trial->source[c->inverted_byte] ^= 0xff;
			assert_report(trial, c->field, 0, c->stored, c->computed);
		}
	}
	assert_int_equal(device_counters(dev).signature_errors, 2 * RTE_DIM(cases));
	assert_int_equal(device_counters(dev).recoveries, 0);
	assert_int_equal(log_driver_lines(), 0);
}

static void
only_the_first_fault_of_an_op_is_reported(void **state __rte_unused)
{
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		struct trial *trial =
			TRIAL(dev, RECOVER_JOB, .len = 2048, .data = filled(0xa5, 2048));

		trial->source[2 * 520 + 512] ^= 0xff;
		trial->source[2 * 520 + 519] ^= 0xff;
		trial->source[3 * 520] ^= 0xff;
		assert_report(trial, GUARD, 2, 0x61c6, 0x9ec6);
		device_remove(dev);
	}
}

/* Far more ops than the queue has keys, so that each key sees bad, good and bad again. */
static void
each_bad_block_is_reported_whatever_came_before(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		for (uint32_t depth = 1; depth <= 128; depth *= 128) {
			struct device *dev = device_open(*args, depth);
			struct batch batch = BATCH(dev, 600, STRIP_DIF, .len = 512);

			for (unsigned int i = 0; i < batch.count; i++)
				batch.trials[i]->source[i % 520] ^= i % 3 != 1;
			batch_run(batch);
			assert_int_equal(device_counters(dev).signature_errors, 400);
			device_remove(dev);
		}
	}
}

static void
plain_op_after_a_signed_one_carries_no_signature(void **state __rte_unused)
{
	struct device *dev = device_open("", 1);

	for (unsigned int i = 0; i < 70; i++) {
		struct trial *bad = TRIAL(dev, RECOVER_JOB, .len = 1024);

		bad->source[0] ^= 1;
		trial_run(bad);
		RUN(dev, .len = 1040);
		RUN(dev, PROTECT_JOB, .len = 1024);
		RUN(dev, XTS_JOB, .len = 1024);
		RUN(dev, .conf.tweak_step = 1, .len = 1040);
	}
	assert_int_equal(device_counters(dev).signature_errors, 70);
}

static void
escape_tags_exempt_a_block_from_every_check(void **state __rte_unused)
{
	static const struct {
		const char *field;
		uint8_t escape;
		int status;
	} cases[] = {
		{ "deadffffffffffff", RTE_PMD_MLX5SIG_ESCAPE_NONE, AUTH_FAILED },
		{ "deadffff00000007", RTE_PMD_MLX5SIG_ESCAPE_APP, SUCCESS },
		{ "deadffffffffffff", RTE_PMD_MLX5SIG_ESCAPE_APP, SUCCESS },
		{ "deadfffeffffffff", RTE_PMD_MLX5SIG_ESCAPE_APP, AUTH_FAILED },
		{ "deadffffffffffff", RTE_PMD_MLX5SIG_ESCAPE_APP_REF, SUCCESS },
		{ "deadffff00000007", RTE_PMD_MLX5SIG_ESCAPE_APP_REF, AUTH_FAILED },
		{ "dead5678ffffffff", RTE_PMD_MLX5SIG_ESCAPE_APP_REF, AUTH_FAILED },
	};
	struct device *dev = device_open("", 8);

	FOR_EACH(c, cases) {
		struct trial *trial = TRIAL(
			dev, .conf = { .block_size = 512, .src = { T10DIF, .escape = c->escape } },
			.len = 1536, .src_tags = KNOWN_TAGS);

		memcpy(trial->source + 520 + 512, bytes_of(c->field), 8);
		assert_int_equal(trial_run(trial)->op->status, c->status);
	}
}

static void
app_tag_mask_applies_to_both_values(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct job job = { STRIP_DIF, .len = 512, .src_tags.app = 0x12cd };
	struct trial *trial;

	job.conf.app_tag_ignore_bits = 0x00ff;
	trial = trial_new(dev, job);
	trial->source[515] = 0xab;
	assert_int_equal(trial_run(trial)->op->status, SUCCESS);

	trial = trial_new(dev, job);
	trial->source[514] = 0x13;
	assert_report(trial, APP_TAG, 0, 0x13cd, 0x12cd);
}

static void
ignore_mask_exempts_single_bytes(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);

	for (unsigned int ignored = 0; ignored < 8; ignored++) {
		struct job job = { STRIP_DIF, .len = 512 };
		struct batch batch;

		job.conf.ignore_mask = 0x80 >> ignored;
		batch = batch_new(dev, 8, job);
		for (unsigned int i = 0; i < 8; i++)
			batch.trials[i]->source[512 + i] ^= 0x10;
		batch_run(batch);
		for (unsigned int i = 0; i < 8; i++)
			assert_int_equal(batch.ops[i]->status,
					 i == ignored ? SUCCESS : AUTH_FAILED);
	}
}

static void
copy_mask_takes_bytes_from_the_source_even_if_wrong(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct job job = {
		.conf = { .block_size = 512,
			  .src = { T10DIF },
			  .dst = { T10DIF },
			  .copy_mask = 0xef },
		.len = 512,
		.data = filled(0xa5, 512),
		.src_tags = { 0x5600, 0xf0debc9a },
		.dst_tags = { 0x0078, 1 },
	};
	struct trial *trial = trial_new(dev, job);

	assert_hex(trial_run(trial)->output + 512, "9ec65678f0debc9a");

	trial = trial_new(dev, job);
	trial->source[512] = 0;
	assert_report(trial, GUARD, 0, 0x00c6, 0x9ec6);
	assert_hex(trial->output + 512, "00c65678f0debc9a");
}

static void
whole_field_is_written_and_data_copied_with_every_check_off(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);

	for (uint32_t cut = 510; cut <= 520; cut++) {
		struct trial *trial =
			TRIAL(dev,
			      .conf = { .block_size = 512,
					.src = { CRC64 },
					.dst = { T10DIF },
					.ignore_mask = RTE_PMD_MLX5SIG_MASK_ALL },
			      .len = 512, .data = filled(0xa5, 512), .dst_cuts = CUTS(cut));

		memset(trial->source + 512, 0x77, 8);
		assert_int_equal(trial_run(trial)->op->status, SUCCESS);
		assert_hex(trial->output + 510, "a5a59ec6000000000000");
	}
}

static void
reference_tag_wraps_or_stays_fixed(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct job job = { PROTECT_JOB, .len = 1024, .dst_tags.ref = UINT32_MAX };

	assert_hex(trial_run(trial_new(dev, job))->output + 1036, "00000000");
	job.conf.dst.flags = FIXED_REF_TAG;
	assert_hex(trial_run(trial_new(dev, job))->output + 1036, "ffffffff");
}

static void
blocks_and_fields_may_be_cut_anywhere(void **state __rte_unused)
{
	const uint32_t *cuts = CUTS(3, 515, 700);

	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		struct trial *bad = TRIAL(dev, STRIP_DIF, .len = 1024, .src_cuts = cuts);

		RUN(dev, PROTECT_JOB, .len = 1024, .src_cuts = cuts, .dst_cuts = cuts);
		RUN(dev, RECOVER_JOB, .len = 1024, .src_cuts = cuts, .dst_cuts = cuts);
		bad->source[515] ^= 1;
		assert_report(bad, APP_TAG, 0, 1, 0);
		device_remove(dev);
	}
}

static void
missing_or_short_field_buffer_is_refused(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct job job = {
		.conf = { .block_size = 512,
			  .src = { T10DIF, .flags = SEPARATE },
			  .dst = { T10DIF, .flags = SEPARATE } },
		.len = 2048,
	};

	for (unsigned int i = 0; i < 6; i++) {
		struct trial *trial = trial_new(dev, job);
		struct rte_pmd_mlx5sig_op *sig = op_sig(trial_op(trial));
		struct rte_pmd_mlx5sig_side *side = i % 2 ? &sig->src : &sig->dst;

		side->fields_len = i / 2 == 0 ? 31 : 32;
		if (i / 2 == 1)
			side->fields = NULL;
		if (i / 2 == 2)
			trial_run(trial);
		else
			trial_refuse(trial);
	}
}

static void
length_that_is_no_whole_number_of_blocks_is_refused(void **state __rte_unused)
{
	static const uint32_t lengths[] = { 0, 8, 512, 519, 521, 1024, 1032 };
	struct device *dev = device_open("", 8);

	FOR_EACH(len, lengths) {
		struct trial *trial = TRIAL(dev, STRIP_DIF, .len = 1024);

		trial_op(trial)->sym->cipher.data.length = *len;
		trial_refuse(trial);
	}
}

static void
field_covers_the_ciphertext_unless_it_is_encrypted(void **state __rte_unused)
{
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		struct job job = { PROTECT_JOB, .len = 512, .data = filled(0xa5, 512),
				   .tweak = 0x1ff, .dst_tags = KNOWN_TAGS };
		struct trial *trial = trial_run(trial_new(dev, job));

		assert_hex(trial->output, "395cf4c499d0115072995be81ff979a9");
		assert_hex(trial->output + 504, "f81e31a48684aff7653d5678f0debc9a");

		job.conf.dst.flags = ENCRYPTED;
		trial = trial_run(trial_new(dev, job));
		assert_hex(trial->output, "395cf4c499d0115072995be81ff979a9");
		assert_hex(trial->output + 512, "9c674b91ebb036c8");
		device_remove(dev);
	}
}

static void
only_an_encrypted_field_detects_a_wrong_key(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);

	for (uint32_t flags = 0; flags <= ENCRYPTED; flags += ENCRYPTED) {
		struct job job = { RECOVER_JOB, .len = 512 };
		struct trial *trial;

		job.conf.src.flags = flags;
		trial = trial_new(dev, job);
		job.key = counting_key + 1;
		trial_op(trial)->sym->session = job_session(dev, &job);
		assert_int_equal(op_run(dev, trial->op), flags != 0 ? AUTH_FAILED : SUCCESS);
	}
}

static void
many_blocks_with_separate_fields_need_no_entry_each(void **state __rte_unused)
{
	static const uint32_t lengths[] = { 31 * 512, 128 * 1024 };
	struct device *dev = device_open("model=soft", 1);

	FOR_EACH(len, lengths) {
		for (uint32_t flags = 0; flags <= SEPARATE; flags++) {
			struct rte_pmd_mlx5sig_format dif = { T10DIF, .flags = flags };

			rte_cryptodev_stats_reset(dev->id);
			RUN(dev, .conf = { .block_size = 512, .dst = dif }, .len = *len);
			RUN(dev, .conf = { .block_size = 512, .src = dif }, .len = *len);
			/* At most a transfer for each of the chain's four segments and its three
			 * cuts. */
			assert_in_range(device_counters(dev).wqe_groups, 2, 2 * 8);
		}
	}
}

static const struct CMUnitTest tests[] = {
	TEST(every_kind_and_seed_gives_its_known_field),
	TEST(check_string_gives_the_catalogued_values),
	TEST(check_string_gives_the_catalogued_values_for_a_seed_of_ones),
	TEST(failed_check_reports_the_known_values),
	TEST(only_the_first_fault_of_an_op_is_reported),
	TEST(each_bad_block_is_reported_whatever_came_before),
	TEST(plain_op_after_a_signed_one_carries_no_signature),
	TEST(escape_tags_exempt_a_block_from_every_check),
	TEST(app_tag_mask_applies_to_both_values),
	TEST(ignore_mask_exempts_single_bytes),
	TEST(copy_mask_takes_bytes_from_the_source_even_if_wrong),
	TEST(whole_field_is_written_and_data_copied_with_every_check_off),
	TEST(reference_tag_wraps_or_stays_fixed),
	TEST(blocks_and_fields_may_be_cut_anywhere),
	TEST(missing_or_short_field_buffer_is_refused),
	TEST(length_that_is_no_whole_number_of_blocks_is_refused),
	TEST(field_covers_the_ciphertext_unless_it_is_encrypted),
	TEST(only_an_encrypted_field_detects_a_wrong_key),
	TEST(many_blocks_with_separate_fields_need_no_entry_each),
};

TEST_MAIN(tests)
