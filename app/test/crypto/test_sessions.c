/* SPDX-License-Identifier: BSD-3-Clause */

/* What sessions refuse and why, and how the public structures may grow. */

#include <rte_errno.h>

#include "trial.h"

static void
assert_xform_refused(struct device *dev, struct rte_crypto_sym_xform xform, const char *reason)
{
	uint64_t objects = device_counters(dev).adapter_objects;

	assert_null(session_try(dev, xform));
	assert_true(rte_errno == EINVAL || rte_errno == ENOTSUP);
	assert_int_equal(log_driver_lines(), 1);
	assert_logged(reason);
	assert_int_equal(device_counters(dev).keys, 0);
	assert_int_equal(device_counters(dev).adapter_objects, objects);
}

static void
bad_xform_is_refused_by_value_and_leaves_no_key(void **state __rte_unused)
{
	const struct rte_crypto_sym_xform good = xts_xform(counting_key, 32, 512);
	struct rte_crypto_sym_xform xform, second = good;
	struct device *dev = device_open("", 8);

	assert_xform_refused(dev, xts_xform(counting_key, 32, 15), "is 15");
	assert_xform_refused(dev, xts_xform(counting_key, 32, 1048592), "1048592");
	assert_xform_refused(dev, xts_xform(counting_key, 16, 512), "16");
	assert_xform_refused(dev, xts_xform(NULL, 32, 512), "key");
	harness_skip_if_card_lacks(rte_cryptodev_sym_capability_get(
					   dev->id,
					   &(struct rte_cryptodev_sym_capability_idx){
						   .type = RTE_CRYPTO_SYM_XFORM_AEAD,
						   .algo.aead = RTE_CRYPTO_AEAD_AES_GCM }) == NULL,
				   "AES-GCM");
	assert_xform_refused(dev, gcm_xform(counting_key, 24, 0, 16), "24");
	assert_xform_refused(dev, gcm_xform(counting_key, 16, 0, 8), "8");

	xform = good;
	xform.cipher.iv.length = 8;
	assert_xform_refused(dev, xform, "IV");
	xform = gcm_xform(counting_key, 16, 0, 16);
	xform.aead.iv.length = 16;
	assert_xform_refused(dev, xform, "IV");
	xform = good;
	xform.cipher.algo = RTE_CRYPTO_CIPHER_AES_CBC;
	assert_xform_refused(dev, xform, "XTS");
	xform = gcm_xform(counting_key, 16, 0, 16);
	xform.aead.algo = RTE_CRYPTO_AEAD_AES_CCM;
	assert_xform_refused(dev, xform, "GCM");
	xform = good;
	xform.type = RTE_CRYPTO_SYM_XFORM_NOT_SPECIFIED;
	assert_xform_refused(dev, xform, "cipher");
	xform = good;
	xform.next = &second;
	assert_xform_refused(dev, xform, "chain");
}

static void
bad_formats_are_refused_with_the_reason_and_change_nothing(void **state __rte_unused)
{
#define BLOCKS .block_size = 512
	static const struct {
		enum cipher cipher;
		uint32_t unit;
		struct rte_pmd_mlx5sig_conf conf;
		int error;
		const char *reason;
	} cases[] = {
		{ NO_CIPHER, 0, { BLOCKS, .dst = { 77 } }, EINVAL, "77" },
		{ NO_CIPHER, 0, { BLOCKS, .src = { T10DIF, 78 } }, EINVAL, "78" },
		{ NO_CIPHER, 0, { BLOCKS, .src = { T10DIF, .escape = 79 } }, EINVAL, "79" },
		{ NO_CIPHER, 0, { BLOCKS, .src = { T10DIF, .flags = 0x80 } }, EINVAL, "flags" },
		{ NO_CIPHER, 0, { BLOCKS, .src = { T10DIF }, .flags = 0x80 }, EINVAL, "flags" },
		{ NO_CIPHER,
		  0,
		  { BLOCKS, .dst = { T10DIF, .reserved1[1] = 1 } },
		  EINVAL,
		  "reserved" },
		{ NO_CIPHER, 0, { .dst = { T10DIF } }, EINVAL, "block" },
		{ NO_CIPHER, 0, { .block_size = 1024, .dst = { T10DIF } }, EINVAL, "1024" },
		/* 4096 + 64 with the field last: its guard would cover 4152 bytes. */
		{ NO_CIPHER, 0, { .block_size = 4152, .dst = { T10DIF } }, EINVAL, "4152" },
		{ NO_CIPHER,
		  0,
		  { BLOCKS, .src = { T10DIF }, .dst = { T10DIF }, .flags = CHECK_ONLY },
		  EINVAL,
		  "check" },
		{ NO_CIPHER,
		  0,
		  { BLOCKS, .src = { CRC32 }, .dst = { CRC32C }, .copy_mask = 0xf0 },
		  EINVAL,
		  "copy_mask" },
		{ NO_CIPHER,
		  0,
		  { BLOCKS, .dst = { T10DIF }, .copy_mask = 0x0f },
		  EINVAL,
		  "copy_mask" },
		{ NO_CIPHER,
		  0,
		  { BLOCKS, .dst = { T10DIF, .flags = ENCRYPTED } },
		  EINVAL,
		  "ENCRYPTED" },
		{ ENCRYPT,
		  0,
		  { BLOCKS, .src = { T10DIF, .flags = ENCRYPTED } },
		  EINVAL,
		  "ENCRYPTED" },
		{ DECRYPT,
		  0,
		  { BLOCKS, .dst = { T10DIF, .flags = ENCRYPTED } },
		  EINVAL,
		  "ENCRYPTED" },
		{ ENCRYPT, 4096, { BLOCKS, .dst = { T10DIF } }, ENOTSUP, "4096" },
		{ ENCRYPT, 512, { BLOCKS, .dst = { T10DIF, .flags = ENCRYPTED } }, ENOTSUP, "520" },
		{ ENCRYPT,
		  0,
		  { BLOCKS, .src = { T10DIF }, .dst = { T10DIF } },
		  ENOTSUP,
		  "ENCRYPTED" },
		{ DECRYPT,
		  0,
		  { BLOCKS, .src = { CRC64 }, .dst = { T10DIF } },
		  ENOTSUP,
		  "ENCRYPTED" },
		{ ENCRYPT,
		  0,
		  { .block_size = 4096, .dst = { T10DIF, .flags = ENCRYPTED } },
		  ENOTSUP,
		  "512" },
		{ ENCRYPT, 0, { BLOCKS, .dst = { CRC32C, .flags = ENCRYPTED } }, ENOTSUP, "512" },
		{ ENCRYPT, 0, { .src = { MESSAGE_CRC } }, ENOTSUP, "ciphertext" },
		{ DECRYPT, 0, { .dst = { MESSAGE_CRC } }, ENOTSUP, "ciphertext" },
		{ NO_CIPHER,
		  0,
		  { BLOCKS, .src = { T10DIF }, .dst = { MESSAGE_CRC } },
		  ENOTSUP,
		  "message" },
	};
	struct device *dev = device_open("", 8);

	FOR_EACH(c, cases) {
		struct trial *trial = TRIAL(
			dev, .cipher = c->cipher, .unit = c->unit, .len = 4096,
			.conf = { .block_size = c->unit != 0 ? c->unit : 512, .dst = { CRC32 } });
		struct rte_pmd_mlx5sig_conf conf = conf_complete(c->conf);
		int ret = rte_pmd_mlx5sig_session_set(dev->id, trial->job.session, &conf);

		if (ret != -c->error)
			fail_msg("case %td gives %d:\n%s", c - cases, ret, log_text());
		assert_int_equal(log_driver_lines(), 1);
		assert_logged(c->reason);
		trial_run(trial);
	}
}

static void
formats_need_an_xts_or_null_session_of_this_driver(void **state __rte_unused)
{
	struct rte_pmd_mlx5sig_conf conf = conf_complete(
		(struct rte_pmd_mlx5sig_conf){ .block_size = 512, .dst = { T10DIF } });
	struct device *dev = device_open("", 8);
	void *xts = session_new(dev, xts_xform(counting_key, 32, 0));
	void *gcm = session_new(dev, gcm_xform(counting_key, 32, 0, 16));

	assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, gcm, &conf), -ENOTSUP);
	assert_logged("GCM");
	assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, NULL, &conf), -EINVAL);
	assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, xts, NULL), -EINVAL);
	assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id + 1, xts, &conf), -ENODEV);
	assert_int_equal(rte_pmd_mlx5sig_session_set(UINT8_MAX, xts, &conf), -ENODEV);
	/* Its driver_id is not ours. */
	assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, filled(0xff, 256), &conf), -EINVAL);
	assert_int_equal(rte_pmd_mlx5sig_session_set(device_open("", 8)->id, xts, &conf), 0);
}

static void
formats_can_be_replaced(void **state __rte_unused)
{
	static const struct rte_pmd_mlx5sig_conf confs[] = {
		{ .block_size = 512, .dst = { T10DIF, .flags = ENCRYPTED } },
		{ .block_size = 4096, .src = { CRC64 }, .tweak_step = 8 },
		{ .dst = { MESSAGE_CRC } },
		{ .tweak_step = 1 },
	};
	struct device *dev = device_open("", 8);
	void *session = session_new(dev, xts_xform(counting_key, 32, 0));

	FOR_EACH(formats, confs) {
		struct rte_pmd_mlx5sig_conf conf = conf_complete(*formats);

		assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, session, &conf), 0);
		RUN(dev, .session = session, .cipher = ENCRYPT, .conf = *formats, .len = 8192);
	}
}

static void
larger_structures_work_while_their_new_members_are_zero(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct trial *trial = TRIAL(dev, PROTECT_JOB, .len = 1024,
				    .session = session_new(dev, xts_xform(counting_key, 32, 0)));
	struct {
		struct rte_pmd_mlx5sig_conf conf;
		uint32_t later[4];
	} grown = { conf_complete(trial->job.conf) };

	grown.conf.size = sizeof(grown);
	grown.conf.op_size += 16;
	grown.later[3] = 1;
	assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, trial->job.session, &grown.conf),
			 -ENOTSUP);
	assert_logged("newer");
	grown.later[3] = 0;
	assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, trial->job.session, &grown.conf), 0);
	trial_run(trial);
}

static void
unset_sizes_and_a_misplaced_op_are_refused(void **state __rte_unused)
{
	const struct rte_pmd_mlx5sig_conf good = conf_complete(
		(struct rte_pmd_mlx5sig_conf){ .block_size = 512, .dst = { T10DIF } });
	struct rte_pmd_mlx5sig_conf bad[] = { good, good, good, good, good, good, good };
	static const char *const reasons[] = {
		"CONF_INIT", "CONF_INIT", "CONF_INIT", "CONF_INIT",
		"op_offset", "op_offset", "op_offset",
	};
	struct device *dev = device_open("", 8);
	void *session = session_new(dev, xts_xform(counting_key, 32, 0));

	bad[0].size = 0;
	bad[1].size -= 4;
	bad[2].op_size = 0;
	bad[3].op_size = offsetof(struct rte_pmd_mlx5sig_op, remote) - 8;
	bad[4].op_offset += 4;
	bad[5].op_offset = 0;
	bad[6].op_offset = IV_OFFSET;
	FOR_EACH(conf, bad) {
		assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, session, conf), -EINVAL);
		assert_logged(reasons[conf - bad]);
	}
}

static void
op_with_a_reserved_member_set_is_refused(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct batch batch = BATCH(dev, 3, PROTECT_JOB, .len = 512);
	struct rte_crypto_op **ops = batch_ops(batch);

	op_sig(ops[0])->reserved = 1;
	op_sig(ops[1])->src.reserved[0] = 1;
	op_sig(ops[2])->dst.reserved[2] = 1;
	for (unsigned int i = 0; i < batch.count; i++)
		trial_refuse(batch.trials[i]);
}

static void
released_structures_keep_their_layout(void **state __rte_unused)
{
	assert_int_equal(offsetof(struct rte_pmd_mlx5sig_conf, src), 16);
	assert_int_equal(offsetof(struct rte_pmd_mlx5sig_conf, dst), 32);
	assert_int_equal(offsetof(struct rte_pmd_mlx5sig_conf, tweak_step), 52);
	assert_int_equal(offsetof(struct rte_pmd_mlx5sig_op, dst), 24);
	assert_int_equal(offsetof(struct rte_pmd_mlx5sig_op, produced), 56);
	assert_int_equal(offsetof(struct rte_pmd_mlx5sig_op, error.field), 88);
	assert_int_equal(offsetof(struct rte_pmd_mlx5sig_counters, adapter_objects), 56);
}

static void
counters_fill_exactly_the_size_given(void **state __rte_unused)
{
	enum {
		WORDS = sizeof(struct rte_pmd_mlx5sig_counters) / sizeof(uint64_t)
	};
	struct device *dev = device_open("", 8);
	uint64_t *older = scratch_alloc(sizeof(uint64_t));
	uint64_t *newer = (uint64_t *)filled(0xff, (WORDS + 1) * sizeof(uint64_t));

	RUN(dev, XTS_JOB, .len = 512);
	assert_int_equal(rte_pmd_mlx5sig_counters_get(dev->name, (void *)older, sizeof(*older)), 0);
	assert_int_equal(*older, 1);
	assert_int_equal(rte_pmd_mlx5sig_counters_get(dev->name, (void *)newer,
						      (WORDS + 1) * sizeof(*newer)),
			 0);
	assert_int_equal(newer[WORDS], 0);
	assert_int_equal(rte_pmd_mlx5sig_counters_get("nobody", (void *)older, sizeof(*older)),
			 -ENODEV);
}

/* The first op fills the queue's cache of keys, so that the others could go the short way. */
static void
op_from_a_pool_too_small_for_its_values_is_refused_and_not_overrun(void **state __rte_unused)
{
	const size_t size = SIG_OFFSET + offsetof(struct rte_pmd_mlx5sig_op, remote);
	struct rte_mempool *exact = scratch_alloc(sizeof(*exact));
	struct rte_mempool *small = scratch_alloc(sizeof(*small));
	struct device *dev = device_open("", 8);

	exact->elt_size = size;
	small->elt_size = size - 1;
	for (unsigned int segments = 1; segments <= 2; segments++) {
		struct batch batch = BATCH(dev, 2, PROTECT_JOB, .len = 512,
					   .src_cuts = cuts_every(100, segments));
		struct rte_crypto_op **ops = batch_ops(batch);
		const void *values =
			scratch_copy(op_sig(ops[1]), sizeof(struct rte_pmd_mlx5sig_op));

		ops[0]->mempool = exact;
		ops[1]->mempool = small;
		trial_run(batch.trials[0]);
		assert_int_equal(op_run(dev, ops[1]), INVALID_ARGS);
		assert_logged("pool", text("%zu", size - 1), "private area");
		assert_memory_equal(op_sig(ops[1]), values, sizeof(struct rte_pmd_mlx5sig_op));
	}
}

static const struct CMUnitTest tests[] = {
	TEST(bad_xform_is_refused_by_value_and_leaves_no_key),
	TEST(bad_formats_are_refused_with_the_reason_and_change_nothing),
	TEST(formats_need_an_xts_or_null_session_of_this_driver),
	TEST(formats_can_be_replaced),
	TEST(larger_structures_work_while_their_new_members_are_zero),
	TEST(unset_sizes_and_a_misplaced_op_are_refused),
	TEST(op_with_a_reserved_member_set_is_refused),
	TEST(released_structures_keep_their_layout),
	TEST(counters_fill_exactly_the_size_given),
	TEST(op_from_a_pool_too_small_for_its_values_is_refused_and_not_overrun),
};

TEST_MAIN(tests)
