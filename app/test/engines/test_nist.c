/* SPDX-License-Identifier: BSD-3-Clause */

/* NIST's vectors, from Debian's python3-cryptography-vectors. */

#include <endian.h>
#include <string.h>

#include "engines/gcm.h"
#include "nist.h"
#include "paths.h"

static void
drop(struct shca_key *key)
{
	shca_engines_forget(engines, key);
	shca_key_free(key);
}

static bool
try_xts(const struct nist_vector *vector, void *argument __attribute__((unused)))
{
	const struct nist_value *secret = nist_get(vector, "Key");
	struct nist_value data = *nist_get(vector, "PT");
	struct shca_block_job job = {
		.src.data = data.bytes, .dst.data = data.bytes, .block_size = data.len, .blocks = 1
	};
	struct shca_key *key;

	if (nist_get(vector, "DataUnitLen")->number % 8 != 0)
		return false;
	/* A vector has its tweak in one of two forms. The other is zero. */
	memcpy(job.tweak, nist_get(vector, "i")->bytes, sizeof(job.tweak));
	job.tweak[0] = le64toh(job.tweak[0]) | nist_get(vector, "DataUnitSeqNumber")->number;
	job.tweak[1] = le64toh(job.tweak[1]);
	job.key = key = shca_key_new_xts(secret->bytes, secret->len);
	for (job.cipher = SHCA_CIPHER_ENCRYPT; job.cipher <= SHCA_CIPHER_DECRYPT; job.cipher++) {
		const struct nist_value *want =
			nist_get(vector, job.cipher == SHCA_CIPHER_ENCRYPT ? "CT" : "PT");

		shca_run_blocks(engines, &job, 1);
		assert_memory_equal(data.bytes, want->bytes, want->len);
	}
	drop(key);
	return true;
}

static bool
try_gcm(const struct nist_vector *vector, void *argument __attribute__((unused)))
{
	const struct nist_value *secret = nist_get(vector, "Key"), *iv = nist_get(vector, "IV");
	const struct nist_value *plain = nist_get(vector, "PT"), *cipher = nist_get(vector, "CT");
	const struct nist_value *aad = nist_get(vector, "AAD");
	struct nist_value tag = *nist_get(vector, "Tag");
	uint8_t out[NIST_MAX_BYTES], out_tag[16];
	struct shca_gcm_job job = { NULL,      iv->bytes, aad->bytes,  cipher->bytes, out,
				    tag.bytes, aad->len,  cipher->len, tag.len };
	struct shca_key *key;

	if (iv->len != SHCA_GCM_IV_SIZE || (tag.len != 12 && tag.len != 16))
		return false;
	job.key = key = shca_key_new_gcm(secret->bytes, secret->len);
	assert_int_equal(shca_gcm_decrypt(engines, &job), !vector->fails);
	if (!vector->fails) {
		assert_memory_equal(out, plain->bytes, plain->len);
		job.src = plain->bytes;
		job.tag = out_tag;
		shca_gcm_encrypt(engines, &job);
		assert_memory_equal(out, cipher->bytes, cipher->len);
		assert_memory_equal(out_tag, tag.bytes, tag.len);
	}
	drop(key);
	return true;
}

static bool
try_unwrap(const struct nist_vector *vector, void *argument __attribute__((unused)))
{
	const struct nist_value *kek = nist_get(vector, "K"), *wrapped = nist_get(vector, "C");
	uint8_t out[NIST_MAX_BYTES];

	memset(out, 0xff, sizeof(out));
	assert_int_equal(shca_key_unwrap(kek->bytes, kek->len, wrapped->bytes, wrapped->len, out),
			 !vector->fails);
	/* A forged vector has no P, so zeros are expected. */
	assert_memory_equal(out, nist_get(vector, "P")->bytes, wrapped->len - 8);
	return true;
}

static void
xts_vectors_of_whole_bytes_pass(void **state __attribute__((unused)))
{
	assert_int_equal(
		nist_each("ciphers/AES/XTS/tweak-128hexstr/XTSGenAES128.rsp", try_xts, NULL), 800);
	assert_int_equal(
		nist_each("ciphers/AES/XTS/tweak-128hexstr/XTSGenAES256.rsp", try_xts, NULL), 600);
	assert_int_equal(
		nist_each("ciphers/AES/XTS/tweak-dataunitseqno/XTSGenAES128.rsp", try_xts, NULL),
		800);
	assert_int_equal(
		nist_each("ciphers/AES/XTS/tweak-dataunitseqno/XTSGenAES256.rsp", try_xts, NULL),
		600);
}

static void
gcm_vectors_pass(void **state __attribute__((unused)))
{
	assert_int_equal(nist_each("ciphers/AES/GCM/gcmEncryptExtIV128.rsp", try_gcm, NULL), 750);
	assert_int_equal(nist_each("ciphers/AES/GCM/gcmEncryptExtIV256.rsp", try_gcm, NULL), 750);
	assert_int_equal(nist_each("ciphers/AES/GCM/gcmDecrypt128.rsp", try_gcm, NULL), 750);
	assert_int_equal(nist_each("ciphers/AES/GCM/gcmDecrypt256.rsp", try_gcm, NULL), 750);
}

static void
key_wrap_vectors_pass(void **state __attribute__((unused)))
{
	assert_int_equal(nist_each("keywrap/kwtestvectors/KW_AD_128.txt", try_unwrap, NULL), 500);
	assert_int_equal(nist_each("keywrap/kwtestvectors/KW_AD_256.txt", try_unwrap, NULL), 500);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(xts_vectors_of_whole_bytes_pass),
		cmocka_unit_test(gcm_vectors_pass),
		cmocka_unit_test(key_wrap_vectors_pass),
	};

	open_path(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
