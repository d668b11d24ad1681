/* SPDX-License-Identifier: BSD-3-Clause */

/* The trace, the log of error completions, and a device's description. */

#include <rte_byteorder.h>
#include <rte_log.h>

#include "trial.h"

#define CREDENTIAL_SIZE 40
#define KEYTAG_SIZE 8

static unsigned int
times_logged(const char *words)
{
	unsigned int count = 0;

	/* Not strstr(), which a sanitizer makes measure the whole log at each call. */
	for (const char *at = log_text(), *end = at + strlen(at);
	     (at = memmem(at, end - at, words, strlen(words))) != NULL; at++)
		count++;
	return count;
}

static void
trace_is_switched_while_the_device_runs(void **state __rte_unused)
{
	struct device *dev = device_open("", 8), *other = device_open("", 8);

	RUN(dev, PROTECT_JOB, .len = 512);
	assert_string_equal(log_text(), "");
	assert_int_equal(rte_pmd_mlx5sig_trace_set(dev->name, true), 0);
	RUN(other, PROTECT_JOB, .len = 512);
	assert_string_equal(log_text(), "");
	RUN(dev, PROTECT_JOB, .len = 512);
	assert_int_equal(times_logged("posts WQE"), 3);
	assert_int_equal(times_logged("rings the doorbell"), 1);
	assert_int_equal(times_logged("takes CQE"), 1);
	assert_logged(dev->name, "queue pair 0", "takes CQE 1");
	assert_int_equal(rte_pmd_mlx5sig_trace_set(dev->name, false), 0);
	RUN(dev, PROTECT_JOB, .len = 512);
	assert_string_equal(log_text(), "");
	assert_int_equal(rte_pmd_mlx5sig_trace_set("absent", true), -ENODEV);
	assert_int_equal(rte_pmd_mlx5sig_trace_set(NULL, true), -ENODEV);
}

/*
 * The WQEs of chained ops wrap. The reference tag is in the last WQEBBs, so it shows only if such a
 * WQE is rejoined.
 */
static void
every_wqe_and_cqe_is_traced_as_the_rings_wrap(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(text("%s,trace=1,cqe_size=128", *args), 1);
		struct batch batch =
			BATCH(dev, 130, PROTECT_JOB, .len = 512, .src_cuts = CUTS(100));
		unsigned int mentions = 0;

		for (unsigned int i = 0; i < batch.count; i++) {
			batch.trials[i]->job.dst_tags.ref = 0xabcd0000 + i;
			log_clear();
			trial_run(batch.trials[i]);
			if (i == 0)
				mentions = times_logged("abcd0000");
			assert_true(mentions >= 2); /* the BSF and the SET_PSV */
			assert_int_equal(times_logged(text("abcd%04x", i)), mentions);
			assert_int_equal(times_logged("posts WQE"), 3);
			assert_int_equal(times_logged("takes CQE"), 1);
		}
	}
}

static void
refused_command_is_traced_with_its_reply(void **state __rte_unused)
{
	struct device *dev = device_open("trace=1", 8);

	device_inject(dev, RTE_PMD_MLX5SIG_FAULT_COMMAND, 1, 0);
	log_clear();
	assert_null(session_try(dev, xts_xform(counting_key, 32, 512)));
	assert_int_equal(times_logged("status=1 (internal error)"), 1);
	assert_logged("command CREATE", "refused");
}

/* Any 4 bytes of it: in hex, however spaced, in either order, or as a decimal number. */
static void
assert_not_logged(const char *what, const uint8_t *secret, size_t len)
{
	char *packed = strdup(log_text()), *end = packed;
	const char *found = NULL;

	for (const char *at = packed; *at != '\0'; at++)
		if (strchr(" _:\n", *at) == NULL)
			*end++ = *at;
	*end = '\0';
	for (size_t i = 0; i + sizeof(uint32_t) <= len && found == NULL; i++) {
		uint32_t word;

		memcpy(&word, secret + i, sizeof(word));
		for (int order = 0; order < 2; order++, word = rte_bswap32(word))
			if (strcasestr(packed, text("%08x", word)) != NULL ||
			    (word >= 100000000 && times_logged(text("%u", word)) != 0))
				found = text("%08x", word);
	}
	free(packed);
	if (found != NULL)
		fail_msg("the log has %s, of the %s", found, what);
}

/* One op succeeds, and then its UMR fails, so that the error's log has that WQE too. */
static void
run_and_fail(struct device *dev, void *session, const uint8_t *key)
{
	RUN(dev, XTS_JOB, .session = session, .key = key, .key_len = 64, .len = 512);
	device_inject(dev, RTE_PMD_MLX5SIG_FAULT_WQE, 1, 0);
	assert_int_equal(op_run(dev, trial_op(TRIAL(dev, XTS_JOB, .session = session, .len = 512))),
			 OP_ERROR);
	assert_int_equal(times_logged("restarting the QP\nWQE UMR"), 1);
}

static void
plain_keys_stay_out_of_the_trace(void **state __rte_unused)
{
	const uint8_t *key = random_bytes(64), *gcm_key = random_bytes(32);
	const uint8_t *tag = random_bytes(KEYTAG_SIZE);
	struct device *dev = device_open(text("trace=1,keytag=0x%s", hex_of(tag, KEYTAG_SIZE)), 1);

	session_new(dev, gcm_xform(gcm_key, 32, 0, 16));
	run_and_fail(dev, session_new(dev, xts_xform(key, 64, 512)), key);
	assert_int_equal(times_logged("CREATE_OBJECT: done"), 2);
	assert_not_logged("XTS key", key, 64);
	assert_not_logged("GCM key", gcm_key, 32);
	assert_not_logged("key tag", tag, KEYTAG_SIZE);
}

static void
wrapped_keys_and_credentials_stay_out_of_the_trace(void **state __rte_unused)
{
	const uint8_t *kek = random_bytes(32), *credential = random_bytes(CREDENTIAL_SIZE);
	const uint8_t *key_and_tag = random_bytes(64 + KEYTAG_SIZE);
	uint8_t login[CREDENTIAL_SIZE + 8], wrapped[64 + KEYTAG_SIZE + 8];
	struct device *dev;

	ref_key_wrap(kek, 32, credential, CREDENTIAL_SIZE, login);
	ref_key_wrap(kek, 32, key_and_tag, 64 + KEYTAG_SIZE, wrapped);
	dev = device_probe(text(
		"trace=1,keys=wrapped,keytag=0x%s,kek_file=%s,credential_file=%s,wcs_file=%s",
		hex_of(key_and_tag + 64, KEYTAG_SIZE), scratch_file(kek, 32),
		scratch_file(credential, CREDENTIAL_SIZE), scratch_file(login, sizeof(login))));
	assert_int_equal(device_start(dev, 1, 1), 0);
	run_and_fail(dev, session_new(dev, xts_xform(wrapped, sizeof(wrapped), 512)), key_and_tag);
	assert_int_equal(times_logged("CREATE_OBJECT: done"), 2);
	assert_not_logged("KEK", kek, 32);
	assert_not_logged("credential", credential, CREDENTIAL_SIZE);
	assert_not_logged("wrapped credential", login, sizeof(login));
	assert_not_logged("key or its tag", key_and_tag, 64 + KEYTAG_SIZE);
	assert_not_logged("wrapped key", wrapped, sizeof(wrapped));
}

static void
errors_are_logged_with_their_wqe_at_a_limited_rate(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct batch batch = BATCH(dev, 500, PROTECT_JOB, .len = 512);

	device_inject(dev, RTE_PMD_MLX5SIG_FAULT_WQE, 1, 1);
	batch_pump(batch);
	assert_int_equal(device_counters(dev).recoveries, batch.count);
	assert_in_range(times_logged("restarting the QP"), 1, batch.count / 2);
	assert_int_equal(times_logged("crypto_bsf"), times_logged("restarting the QP"));
}

static void
restore_log_level(void)
{
	rte_log_set_level_pattern("pmd.common.mlx5sig", RTE_LOG_NOTICE);
}

static void
failed_checks_are_logged_at_level_info(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct trial *trial = TRIAL(dev, RECOVER_JOB, .len = 512);
	struct rte_crypto_sym_xform xform = gcm_xform(counting_key, 16, 0, 16);
	struct rte_crypto_op *op;

	test_defer(restore_log_level);
	rte_log_set_level_pattern("pmd.common.mlx5sig", RTE_LOG_INFO);
	trial->source[0] ^= 1;
	trial_run(trial);
	assert_logged(dev->name, "signature check has failed");

	xform.aead.op = RTE_CRYPTO_AEAD_OP_DECRYPT;
	op = op_new(session_new(dev, xform));
	op->sym->m_src = chain_new(counting_key, 16, NULL);
	op->sym->aead.data.length = 16;
	op->sym->aead.digest.data = filled(0, 16);
	assert_int_equal(op_run(dev, op), AUTH_FAILED);
	assert_logged(dev->name, "MMO", "tag is wrong");
}

static void
info_fits_older_and_newer_callers(void **state __rte_unused)
{
	struct device *dev = device_open("model=bf2", 1);
	const size_t size = sizeof(struct rte_pmd_mlx5sig_info);
	struct rte_pmd_mlx5sig_info *info = (void *)filled(0xff, size + 8);

	assert_int_equal(rte_pmd_mlx5sig_info_get(dev->name, info, sizeof(info->model)), 0);
	assert_string_equal(info->model, "bf2");
	assert_int_equal(info->engines, UINT32_MAX);
	assert_int_equal(rte_pmd_mlx5sig_info_get(dev->name, info, size + 8), 0);
	assert_true(info->is_softhca);
	assert_hex((const uint8_t *)(info + 1), "0000000000000000");
	assert_int_equal(rte_pmd_mlx5sig_info_get("absent", info, size), -ENODEV);
}

static const struct CMUnitTest tests[] = {
	TEST(trace_is_switched_while_the_device_runs),
	TEST(every_wqe_and_cqe_is_traced_as_the_rings_wrap),
	TEST(refused_command_is_traced_with_its_reply),
	TEST(plain_keys_stay_out_of_the_trace),
	TEST(wrapped_keys_and_credentials_stay_out_of_the_trace),
	TEST(errors_are_logged_with_their_wqe_at_a_limited_rate),
	TEST(failed_checks_are_logged_at_level_info),
	TEST(info_fits_older_and_newer_callers),
};

TEST_MAIN(tests)
