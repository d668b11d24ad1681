/* SPDX-License-Identifier: BSD-3-Clause */

/* Auth xforms: AES-GMAC, NULL, and the chains that have one. */

#include "nist.h"
#include "trial.h"

#define GENERATE RTE_CRYPTO_AUTH_OP_GENERATE
#define VERIFY RTE_CRYPTO_AUTH_OP_VERIFY
#define OFFSET 5

static struct rte_crypto_sym_xform
auth_xform(enum rte_crypto_auth_algorithm algo, enum rte_crypto_auth_operation way)
{
	return (struct rte_crypto_sym_xform){
		.type = RTE_CRYPTO_SYM_XFORM_AUTH,
		.auth = { way, algo, { counting_key, 32 }, { IV_OFFSET, 12 }, 16 }
	};
}

static void *
gmac_session(struct device *dev, enum rte_crypto_auth_operation way)
{
	return session_new(dev, auth_xform(RTE_CRYPTO_AUTH_AES_GMAC, way));
}

static struct rte_crypto_op *
auth_op(void *session, const uint8_t *data, uint32_t len, const uint32_t *cuts, uint8_t *tag)
{
	struct rte_crypto_op *op = op_new(session);
	uint8_t *image = filled(0xee, OFFSET + len);

	memcpy(image + OFFSET, data, len);
	memcpy(op_iv(op), counting_key, 12);
	op->sym->m_src = chain_new(image, OFFSET + len, cuts);
	op->sym->auth.data.offset = OFFSET;
	op->sym->auth.data.length = len;
	op->sym->auth.digest.data = tag;
	return op;
}

static uint8_t *
true_tag(const uint8_t *data, uint32_t len)
{
	uint8_t *tag = scratch_alloc(16);

	ref_gcm_encrypt(counting_key, 32, counting_key, data, len, data, tag, 0, tag);
	return tag;
}

static bool
try_vector(const struct nist_vector *vector, void *dev)
{
	const struct nist_value *key = nist_get(vector, "Key"), *aad = nist_get(vector, "AAD");
	const struct nist_value *tag = nist_get(vector, "Tag"), *iv = nist_get(vector, "IV");

	if (iv->len != 12 || (tag->len != 12 && tag->len != 16) || nist_get(vector, "CT")->len != 0)
		return false;
	for (int verifies = vector->fails; verifies <= 1; verifies++) {
		struct rte_crypto_sym_xform xform =
			auth_xform(RTE_CRYPTO_AUTH_AES_GMAC, verifies ? VERIFY : GENERATE);
		uint8_t *digest =
			verifies ? scratch_copy(tag->bytes, tag->len) : scratch_alloc(tag->len);
		struct rte_crypto_op *op;

		xform.auth.key.data = key->bytes;
		xform.auth.key.length = key->len;
		xform.auth.digest_length = tag->len;
		op = auth_op(session_new(dev, xform), aad->bytes, aad->len, NULL, digest);
		memcpy(op_iv(op), iv->bytes, 12);
		assert_int_equal(op_run(dev, op), vector->fails ? AUTH_FAILED : SUCCESS);
		assert_memory_equal(digest, tag->bytes, tag->len);
		session_free_last(dev);
	}
	scratch_reset();
	return true;
}

static void
nist_vectors_without_a_payload_pass_as_gmac(void **state __rte_unused)
{
	static const char *const files[] = { "EncryptExtIV128", "EncryptExtIV256", "Decrypt128",
					     "Decrypt256" };
	struct device *dev = device_open("", 8);

	FOR_EACH(file, files)
		assert_int_equal(
			nist_each(text("ciphers/AES/GCM/gcm%s.rsp", *file), try_vector, dev), 150);
}

/* The second round finds the queue wary. */
static void
gmac_takes_any_length_and_chain_and_wrong_tags_cost_one_recovery(void **state __rte_unused)
{
	static const uint32_t lengths[] = { 0, 1, 64, 65, 1500, 65535 };
	struct device *dev = device_open("", 8);
	void *signer = gmac_session(dev, GENERATE), *checker = gmac_session(dev, VERIFY);

	for (int round = 0; round < 2; round++) {
		FOR_EACH(len, lengths) {
			const uint32_t *cuts = *len > 1000 ? cuts_every(*len / 100, 100) : NULL;
			uint8_t *data = random_bytes(*len), *tag = scratch_alloc(16);
			struct rte_crypto_op *ops[] = {
				auth_op(signer, data, *len, cuts, tag),
				auth_op(checker, data, *len, cuts, tag),
				auth_op(checker, data, *len, cuts, random_bytes(16)),
				auth_op(checker, data, *len, cuts, true_tag(data, *len)),
			};

			assert_true(ops_pump(dev, 0, ops, RTE_DIM(ops)));
			assert_memory_equal(tag, true_tag(data, *len), 16);
			for (size_t i = 0; i < RTE_DIM(ops); i++) {
				assert_int_equal(ops[i]->status, i == 2 ? AUTH_FAILED : SUCCESS);
				assert_true(memcmp(chain_bytes(ops[i]->sym->m_src, OFFSET + *len) +
							   OFFSET,
						   data, *len) == 0);
			}
		}
	}
	assert_int_equal(device_counters(dev).recoveries, 1);
}

static void
bad_gmac_ops_are_refused_and_counted_when_the_device_stops(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	void *signer = gmac_session(dev, GENERATE);
	uint8_t *data = random_bytes(65536), *tag = scratch_alloc(16);

	assert_int_equal(op_run(dev, auth_op(signer, data, 9, NULL, tag)), SUCCESS);
	log_clear();
	rte_cryptodev_stop(dev->id);
	assert_int_equal(log_driver_lines(), 0);
	assert_int_equal(rte_cryptodev_start(dev->id), 0);
	assert_int_equal(op_run(dev, auth_op(signer, data, 65536, CUTS(30000), tag)), INVALID_ARGS);
	assert_logged("65536", "GMAC", "65535");
	assert_int_equal(op_run(dev, auth_op(signer, data, 9, NULL, NULL)), INVALID_ARGS);
	assert_logged("auth.digest.data");
	assert_int_equal(op_run(dev, auth_op(gmac_session(dev, VERIFY), data, 8, NULL, tag)),
			 AUTH_FAILED);
	rte_cryptodev_stop(dev->id);
	assert_logged("of 3 ops", "2 were refused", "1 failed");
	device_remove(dev);
	assert_null(strstr(log_text(), "were refused"));
}

static void
count_at_a_stop_is_of_that_run_whatever_the_statistics_say(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	void *signer = gmac_session(dev, GENERATE);
	uint8_t *data = random_bytes(9);
	struct rte_crypto_op *late = auth_op(signer, data, 9, NULL, NULL);

	assert_int_equal(op_run(dev, auth_op(signer, data, 9, NULL, NULL)), INVALID_ARGS);
	rte_cryptodev_stats_reset(dev->id);
	ops_enqueue(dev, &late, 1);
	rte_cryptodev_stop(dev->id);
	assert_logged("of 2 ops", "2 were refused");
	assert_int_equal(rte_cryptodev_start(dev->id), 0);
	ops_collect(dev, &late, 1);
	assert_int_equal(op_run(dev, auth_op(signer, data, 9, NULL, scratch_alloc(16))), SUCCESS);
	rte_cryptodev_stop(dev->id);
	assert_null(strstr(log_text(), "were refused"));
}

/* The xforms are gone when it returns. */
static void *
chain_session(struct device *dev, struct rte_crypto_sym_xform cipher,
	      struct rte_crypto_sym_xform auth, bool cipher_is_first)
{
	cipher.next = cipher_is_first ? &auth : NULL;
	auth.next = cipher_is_first ? NULL : &cipher;
	return session_try(dev, cipher_is_first ? cipher : auth);
}

static void
cipher_chained_with_null_authentication_works_as_it_does_alone(void **state __rte_unused)
{
	const struct job jobs[] = {
		{ XTS_JOB, .len = 1024 },
		{ .len = 77 },
		{ RECOVER_JOB, .len = 1024 },
		{ .conf = { .block_size = 512, .dst = { CRC32C } }, .len = 1024 },
	};
	struct device *dev = device_open("", 8);

	assert_true(device_info(dev).feature_flags & RTE_CRYPTODEV_FF_SYM_OPERATION_CHAINING);
	for (size_t i = 0; i < 2 * RTE_DIM(jobs); i++) {
		struct job job = jobs[i / 2];
		const struct rte_pmd_mlx5sig_conf conf = conf_complete(job.conf);

		job.session = chain_session(dev, job_xform(&job),
					    auth_xform(RTE_CRYPTO_AUTH_NULL, GENERATE), i % 2);
		assert_non_null(job.session);
		if (job.conf.block_size != 0)
			assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, job.session, &conf),
					 0);
		trial_run(trial_new(dev, job));
	}
}

static void
gmac_is_chained_only_with_the_null_cipher_and_in_place(void **state __rte_unused)
{
	const struct rte_crypto_sym_xform gmac = auth_xform(RTE_CRYPTO_AUTH_AES_GMAC, GENERATE);
	const struct rte_crypto_sym_xform null = job_xform(&(struct job){ 0 });
	struct device *dev = device_open("", 8);

	for (int order = 0; order < 2; order++) {
		uint8_t *data = random_bytes(40), *tag = scratch_alloc(16);
		struct rte_crypto_op *op =
			auth_op(chain_session(dev, null, gmac, order), data, 40, NULL, tag);

		assert_int_equal(op_run(dev, op), SUCCESS);
		assert_memory_equal(tag, true_tag(data, 40), 16);
		op->sym->m_dst = chain_new(data, 40, NULL);
		assert_int_equal(op_run(dev, op), INVALID_ARGS);
		assert_logged("m_dst");
		assert_null(chain_session(dev, xts_xform(counting_key, 32, 512), gmac, order));
		assert_logged("chain");
		assert_null(chain_session(dev, null, auth_xform(RTE_CRYPTO_AUTH_SHA1_HMAC, VERIFY),
					  order));
		assert_logged("neither AES-GMAC nor NULL");
	}
}

static void
null_authentication_alone_changes_nothing_and_keeps_its_turn(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	void *null = session_new(dev, auth_xform(RTE_CRYPTO_AUTH_NULL, GENERATE));
	uint8_t *data = random_bytes(40), *tag = filled(7, 16);
	struct rte_crypto_op *ops[] = {
		auth_op(null, data, 40, NULL, tag),
		auth_op(gmac_session(dev, VERIFY), data, 40, NULL, tag),
		auth_op(null, data, 40, NULL, tag),
		auth_op(gmac_session(dev, VERIFY), data, 40, NULL, true_tag(data, 40)),
	};

	assert_true(ops_pump(dev, 0, ops, RTE_DIM(ops)));
	for (size_t i = 0; i < RTE_DIM(ops); i++)
		assert_int_equal(ops[i]->status, i == 1 ? AUTH_FAILED : SUCCESS);
	assert_memory_equal(tag, filled(7, 16), 16);
}

static const struct CMUnitTest tests[] = {
	TEST(nist_vectors_without_a_payload_pass_as_gmac),
	TEST(gmac_takes_any_length_and_chain_and_wrong_tags_cost_one_recovery),
	TEST(bad_gmac_ops_are_refused_and_counted_when_the_device_stops),
	TEST(count_at_a_stop_is_of_that_run_whatever_the_statistics_say),
	TEST(cipher_chained_with_null_authentication_works_as_it_does_alone),
	TEST(gmac_is_chained_only_with_the_null_cipher_and_in_place),
	TEST(null_authentication_alone_changes_nothing_and_keeps_its_turn),
};

TEST_MAIN(tests)
