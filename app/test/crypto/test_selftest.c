/* SPDX-License-Identifier: BSD-3-Clause */

/* The self-test's answers are the model's, and it finds an adapter that is wrong on purpose. */

#include <rte_bitops.h>

#include "selftest_cases.h"
#include "trial.h"

static uint8_t *
pattern(void)
{
	uint8_t *bytes = scratch_alloc(MLX5SIG_CASE_MAX_BYTES);

	mlx5sig_case_pattern(bytes, MLX5SIG_CASE_MAX_BYTES);
	return bytes;
}

static uint32_t
model_answer(const struct mlx5sig_block_case *test)
{
	const struct job job = {
		.cipher = (enum cipher)test->cipher,
		.key = pattern(),
		.key_len = test->has_long_key ? 64 : 32,
		.unit = test->unit,
		.conf = test->conf,
		.len = test->length,
		.data = pattern(),
		.src_before = pattern(),
		.dst_before = pattern(),
		.tweak = test->carries ? UINT64_MAX - 1 : MLX5SIG_CASE_TWEAK,
		.src_tags = { MLX5SIG_CASE_SRC_APP_TAG, MLX5SIG_CASE_SRC_REF_TAG },
		.dst_tags = { MLX5SIG_CASE_DST_APP_TAG, MLX5SIG_CASE_DST_REF_TAG },
	};
	const struct shape shape = model_shape(&job, &job.conf.dst);
	struct rte_pmd_mlx5sig_error error;
	const uint8_t *stream = model_output(&job, model_source(&job), &error);
	uint8_t *output = scratch_alloc(shape.len + sizeof(uint32_t));

	assert_int_equal(error.field, RTE_PMD_MLX5SIG_FIELD_NONE);
	if (!(job.conf.flags & CHECK_ONLY))
		memcpy(output, stream, shape.len);
	for (size_t i = 0; i < shape.blocks && (job.conf.dst.flags & SEPARATE); i++) {
		memcpy(output + i * shape.block_size, stream + i * shape.stride, shape.block_size);
		memcpy(output + job.len + i * shape.field_size,
		       stream + i * shape.stride + shape.block_size, shape.field_size);
	}
	return mlx5sig_case_digest(output, shape.len);
}

static bool
is_answer(const char *name, uint32_t answer, uint32_t due)
{
	if (answer != due)
		print_error("the answer for \"%s\" is 0x%08x\n", name, due);
	return answer == due;
}

static void
answers_are_those_of_openssl_and_bitwise_crcs(void **state __rte_unused)
{
	const uint8_t *bytes = pattern();
	bool all_right = true;

	for (const struct mlx5sig_block_case *test = mlx5sig_block_cases; test->name != NULL;
	     test++)
		all_right &= is_answer(test->name, test->answer, model_answer(test));
	for (const struct mlx5sig_gcm_case *test = mlx5sig_gcm_cases; test->name != NULL; test++) {
		uint8_t *sealed = scratch_alloc(test->length + 16);

		ref_gcm_encrypt(bytes, test->key_length, bytes, bytes, test->aad_length, bytes,
				sealed, test->length, sealed + test->length);
		assert_memory_equal(test->sealed, sealed, test->length + test->tag_length);
	}
	assert_true(all_right);
}

static const char *
withheld(const struct device *dev)
{
	struct rte_pmd_mlx5sig_withheld one;
	const char *all = "";

	for (unsigned int i = 0; rte_pmd_mlx5sig_withheld_get(dev->name, i, &one) == 0; i++) {
		assert_non_null(strstr(one.reason, ": "));
		all = text("%s%s%s", all, i > 0 ? " " : "", one.feature);
	}
	return all;
}

static void
sound_adapters_have_nothing_withheld(void **state __rte_unused)
{
	static const char *const others[] = {
		"quirk=tweak_inc_64", "quirk=no_roce,model=bf3",
		"quirk=no_strided",   "quirk=umr_fence",
		"quirk=tag_syndrome", "strict=1",
		"max_segs_num=1",     "data_unit=4096,bench_sig=crc32"
	};

	for (size_t i = 0; i < RTE_DIM(every_adapter) + RTE_DIM(others); i++) {
		struct device *dev = device_probe(
			i < RTE_DIM(others) ? others[i] : every_adapter[i - RTE_DIM(others)]);

		assert_non_null(dev);
		assert_string_equal(withheld(dev), "");
		assert_int_equal(log_driver_lines(), 0);
		assert_int_equal(device_counters(dev).regions + device_counters(dev).keys, 0);
		device_remove(dev);
	}
}

static int
try_job(struct device *dev, struct job job)
{
	const struct rte_pmd_mlx5sig_conf conf = conf_complete(job.conf);
	void *session = session_try(dev, job_xform(&job));

	return session == NULL ? -rte_errno : rte_pmd_mlx5sig_session_set(dev->id, session, &conf);
}

static void
each_flaw_costs_its_features_and_no_other(void **state __rte_unused)
{
	static const struct job sign = { .conf = { .block_size = 512, .dst = { T10DIF } },
					 .len = 1024 };
	static const struct job xts = { XTS_JOB, .len = 2048 };
	static const struct job crc = { .conf = { .block_size = 512, .dst = { CRC32C } } };
	static const struct {
		const char *args, *withheld, *words;
		const struct job *refused, *works;
	} cases[] = {
		{ "flaw=tweak_order", "aes-xts", "the output is wrong", &xts, &sign },
		{ "flaw=tweak_order,model=cx6dx", "aes-xts", "the output is wrong", &xts, &sign },
		{ "flaw=tweak_step", "aes-xts", "three data units", &xts, &sign },
		{ "flaw=lost_sigerr", "t10dif t10dif-ip crc32 crc32c crc64 message-crc32c",
		  "spoiled data passed", &sign, &xts },
		{ "flaw=crc_seed", "crc32 crc32c crc64 nvme32 nvme64", "the output is wrong", &crc,
		  &sign },
		{ "flaw=unchecked_tag", "aes-gcm", "a wrong tag passed", NULL, &xts },
	};

	FOR_EACH(c, cases) {
		struct device *dev = device_probe(c->args);

		assert_logged("withheld", "self-test", c->words);
		assert_string_equal(withheld(dev), c->withheld);
		assert_int_equal(device_start(dev, 1, 8), 0);
		if (c->refused != NULL)
			assert_int_equal(try_job(dev, *c->refused), -ENOTSUP);
		else
			assert_null(session_try(dev, gcm_xform(counting_key, 16, 0, 16)));
		assert_logged("session refused", "withheld", c->words);
		trial_run(trial_new(dev, *c->works));
		device_remove(dev);
	}
}

static void
capabilities_and_info_leave_out_what_is_withheld(void **state __rte_unused)
{
	const struct rte_cryptodev_sym_capability_idx xts = { RTE_CRYPTO_SYM_XFORM_CIPHER,
							      { RTE_CRYPTO_CIPHER_AES_XTS } };
	struct device *dev = device_probe("flaw=tweak_step");
	struct rte_pmd_mlx5sig_info info;

	assert_null(rte_cryptodev_sym_capability_get(dev->id, &xts));
	assert_int_equal(rte_pmd_mlx5sig_info_get(dev->name, &info, sizeof(info)), 0);
	assert_int_equal(info.engines & 3, RTE_BIT32(RTE_PMD_MLX5SIG_ENGINE_AES_GCM));
	device_remove(dev);
	dev = device_probe("flaw=crc_seed");
	assert_int_equal(rte_pmd_mlx5sig_info_get(dev->name, &info, sizeof(info)), 0);
	assert_int_equal(info.signatures,
			 RTE_BIT32(T10DIF) | RTE_BIT32(T10DIF_IP) | RTE_BIT32(MESSAGE_CRC));
}

static void
first_wrapped_key_shows_a_wrong_count_of_tweaks(void **state __rte_unused)
{
	static const char *const flaws[] = { "none", "tweak_step", "tweak_order" };
	uint8_t plain[40] = { 1, 2, 3 }, wrapped[48];

	ref_key_wrap(filled(0, 16), 16, plain, sizeof(plain), wrapped);
	FOR_EACH(flaw, flaws) {
		struct device *dev = device_open(text("keys=wrapped,flaw=%s", *flaw), 8);

		assert_string_equal(withheld(dev), "");
		assert_int_equal(session_try(dev, xts_xform(wrapped, sizeof(wrapped), 512)) != NULL,
				 flaw == flaws);
		assert_string_equal(withheld(dev), flaw == flaws ? "" : "aes-xts");
		device_remove(dev);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(answers_are_those_of_openssl_and_bitwise_crcs),
	TEST(sound_adapters_have_nothing_withheld),
	TEST(each_flaw_costs_its_features_and_no_other),
	TEST(capabilities_and_info_leave_out_what_is_withheld),
	TEST(first_wrapped_key_shows_a_wrong_count_of_tweaks),
};

TEST_MAIN(tests)
