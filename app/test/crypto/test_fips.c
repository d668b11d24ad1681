/* SPDX-License-Identifier: BSD-3-Clause */

/* What libgcrypt refuses in FIPS mode costs a session, and not the process. */

#include "trial.h"

static void
xts_key_with_equal_halves_is_refused_and_others_work(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);

	for (uint16_t len = 32; len <= 64; len += 32) {
		assert_null(session_try(dev, xts_xform(filled(0x11, len), len, 512)));
		assert_logged("FIPS", "halves");
		assert_int_equal(device_counters(dev).keys, 0);
		RUN(dev, PROTECT_JOB, .key_len = len, .len = 1024);
		RUN(dev, RECOVER_JOB, .key_len = len, .len = 1024);
		sessions_free(dev);
	}
}

/* The second test case of the GCM specification: key, IV and plaintext are zeros. */
#define CIPHERTEXT "0388dace60b6a392f328c2b971b2fe78"
#define TAG "ab6e47d42cec13bdf53a67b21257bddf"

static int
run_gcm(struct device *dev, enum rte_crypto_aead_operation way, uint8_t *data, uint8_t *tag)
{
	struct rte_crypto_sym_xform xform = gcm_xform(filled(0, 16), 16, 0, 16);
	struct rte_crypto_op *op;
	void *session;

	xform.aead.op = way;
	session = session_try(dev, xform);
	if (session == NULL)
		return -rte_errno;
	op = op_new(session);
	op->sym->m_src = chain_over(data, 16);
	op->sym->aead.data.length = 16;
	op->sym->aead.digest.data = tag;
	return op_run(dev, op);
}

/* Whether it encrypts depends on the release of libgcrypt. */
static void
gcm_encrypts_or_says_why_not_and_still_decrypts(void **state __rte_unused)
{
	struct device *dev = device_open("cpu=portable", 8);
	uint8_t *data = filled(0, 16), *tag = filled(0, 16);
	const int status = run_gcm(dev, RTE_CRYPTO_AEAD_OP_ENCRYPT, data, tag);

	if (status == SUCCESS) {
		assert_hex(data, CIPHERTEXT);
		assert_hex(tag, TAG);
	} else {
		assert_int_equal(status, -ENOTSUP);
		assert_logged("FIPS", "GCM");
	}
	data = bytes_of(CIPHERTEXT);
	assert_int_equal(run_gcm(dev, RTE_CRYPTO_AEAD_OP_DECRYPT, data, bytes_of(TAG)), SUCCESS);
	assert_memory_equal(data, filled(0, 16), 16);
}

static const struct CMUnitTest tests[] = {
	TEST(xts_key_with_equal_halves_is_refused_and_others_work),
	TEST(gcm_encrypts_or_says_why_not_and_still_decrypts),
};

TEST_MAIN(tests)
