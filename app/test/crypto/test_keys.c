/* SPDX-License-Identifier: BSD-3-Clause */

/* Plain and wrapped keys, logins and key tags. */

#include <ctype.h>

#include <rte_errno.h>

#include "nist.h"
#include "trial.h"

#define CREDENTIAL_SIZE 40
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define KEYTAG "0x0102030405060708"

static const uint8_t tag_bytes[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };
static const uint8_t zeros[CREDENTIAL_SIZE];

static const char *
file_of_text(const char *content)
{
	return scratch_file(content, strlen(content));
}

/* Device arguments for an adapter that was commissioned with the KEK and the credential. */
static const char *
commissioned(const uint8_t *kek, size_t kek_len, const uint8_t *credential, const char *login)
{
	return text("keys=wrapped,kek_file=%s,credential_file=%s,wcs_file=%s",
		    scratch_file(kek, kek_len), file_of_text(hex_of(credential, CREDENTIAL_SIZE)),
		    file_of_text(login));
}

static const char *
login_text(const uint8_t *kek, size_t kek_len, const uint8_t *credential)
{
	uint8_t wrapped[CREDENTIAL_SIZE + 8];

	ref_key_wrap(kek, kek_len, credential, CREDENTIAL_SIZE, wrapped);
	return hex_of(wrapped, sizeof(wrapped));
}

static struct rte_crypto_sym_xform
wrapped_xform(const uint8_t *kek, size_t kek_len, const uint8_t *key, size_t key_len,
	      const uint8_t *tag)
{
	uint8_t *wrapped = scratch_alloc(key_len + 16);
	uint8_t plain[64 + 8];

	memcpy(plain, key, key_len);
	memcpy(plain + key_len, tag, 8);
	ref_key_wrap(kek, kek_len, plain, key_len + 8, wrapped);
	return xts_xform(wrapped, key_len + 16, 512);
}

static void
wrapped_keys_encrypt_like_plain_ones(void **state __rte_unused)
{
	FOR_EACH(args, every_adapter) {
		size_t kek_len = (args - every_adapter) % 2 ? 32 : 16;
		const uint8_t *kek = random_bytes(kek_len);
		const uint8_t *credential = random_bytes(CREDENTIAL_SIZE);
		const char *login = login_text(kek, kek_len, credential);
		struct device *dev =
			device_open(text("%s,keytag=" KEYTAG ",%s", *args,
					 commissioned(kek, kek_len, credential, login)),
				    8);

		for (uint16_t key_len = 32; key_len <= 64; key_len += 32) {
			const uint8_t *key = random_bytes(key_len);

			RUN(dev, XTS_JOB, .key = key, .key_len = key_len, .len = 2048,
			    .session = session_new(
				    dev, wrapped_xform(kek, kek_len, key, key_len, tag_bytes)));
		}
		device_remove(dev);
	}
}

static void
known_wrapping_opens_to_the_known_key(void **state __rte_unused)
{
	const uint8_t *wrapped = bytes_of("345daad0acbdd27c50efbce6bcc014ef0c4455ae48227bef"
					  "a073a04fea2e4563cc021c0a8264e34d61652e8e5fbb9ca5");
	const char *args =
		commissioned(counting_key, 16, zeros, login_text(counting_key, 16, zeros));
	struct device *dev = device_open(text("keytag=" KEYTAG ",%s", args), 8);
	struct trial *trial = RUN(dev, XTS_JOB, .len = 512, .data = filled(0, 512), .tweak = 1,
				  .session = session_new(dev, xts_xform(wrapped, 48, 512)));

	assert_hex(trial->output, "a8ce33a288a21125");
}

/* A vector of 40 bytes serves both as a credential and as a key of 32 bytes with its tag. */
static bool
try_wrapping(const struct nist_vector *vector, void *argument __rte_unused)
{
	const struct nist_value *kek = nist_get(vector, "K");
	const struct nist_value *wrapped = nist_get(vector, "C");
	const uint8_t *plain = nist_get(vector, "P")->bytes;
	const char *login;
	struct device *dev;
	void *session;

	if (wrapped->len != 48)
		return false;
	login = vector->fails ? login_text(kek->bytes, kek->len, plain) :
				hex_of(wrapped->bytes, 48);
	dev = device_open(text("keytag=0x%s,%s", hex_of(plain + 32, 8),
			       commissioned(kek->bytes, kek->len, plain, login)),
			  1);
	session = session_try(dev, xts_xform(wrapped->bytes, 48, 512));
	assert_int_equal(session == NULL, vector->fails);
	if (session != NULL)
		RUN(dev, XTS_JOB, .session = session, .key = plain, .len = 512);
	device_remove(dev);
	scratch_reset();
	return true;
}

static void
nist_key_wrap_vectors_pass(void **state __rte_unused)
{
	assert_int_equal(nist_each("keywrap/kwtestvectors/KW_AD_128.txt", try_wrapping, NULL), 100);
	assert_int_equal(nist_each("keywrap/kwtestvectors/KW_AD_256.txt", try_wrapping, NULL), 100);
}

static void
mixed_up_key_modes_are_refused_with_the_mode_and_its_sizes(void **state __rte_unused)
{
	struct device *dev = device_open("keys=wrapped", 8);

	assert_null(session_try(dev, xts_xform(counting_key, 32, 512)));
	assert_int_equal(rte_errno, EMSGSIZE);
	assert_logged("wrapped", "48", "80");
	assert_null(session_try(dev, wrapped_xform(counting_key, 16, counting_key, 32, zeros)));
	assert_int_equal(rte_errno, EINVAL);
	assert_logged("KEK");
	assert_int_equal(device_counters(dev).keys, 0);
	device_remove(dev);

	dev = device_open("keys=plain", 8);
	assert_null(session_try(dev, wrapped_xform(zeros, 16, counting_key, 32, zeros)));
	assert_int_equal(rte_errno, EINVAL);
	assert_logged("plain", "32", "64");
	assert_int_equal(device_counters(dev).keys, 0);
}

static void
key_with_another_tag_is_refused_with_its_session(void **state __rte_unused)
{
	struct device *dev = device_open("keys=wrapped,keytag=" KEYTAG, 8);

	/* As the device's first key, and after a good one. */
	for (int round = 0; round < 2; round++) {
		assert_null(session_try(dev, wrapped_xform(zeros, 16, counting_key, 32, zeros)));
		assert_int_equal(rte_errno, EINVAL);
		assert_logged("session refused", "keytag");
		assert_int_equal(device_counters(dev).keys, round);
		RUN(dev, XTS_JOB, .len = 512,
		    .session = session_new(dev,
					   wrapped_xform(zeros, 16, counting_key, 32, tag_bytes)));
	}
}

static void
uncommissioned_adapter_warns_and_takes_the_zero_kek(void **state __rte_unused)
{
	struct device *dev = device_probe("keys=wrapped");
	/* DPDK's own vectors have equal halves, too. */
	const uint8_t *key = filled(0x11, 32);

	/* softhca-run's adapter warns on standard error. */
	if (harness_owns_adapters())
		assert_logged("zero");
	assert_int_equal(device_start(dev, 1, 8), 0);
	RUN(dev, XTS_JOB, .key = key, .len = 512,
	    .session = session_new(dev, wrapped_xform(zeros, 16, key, 32, zeros)));
}

static void
login_files_work_as_people_save_them(void **state __rte_unused)
{
	const uint8_t *credential = random_bytes(CREDENTIAL_SIZE);
	const char *login = login_text(counting_key, 16, credential);
	char *upper = scratch_copy(login, strlen(login) + 1);
	const char *kek_texts[] = { "000102030405060708090a0b0c0d0e0f",
				    "000102030405060708090A0B0C0D0E0F\r\n" };

	for (char *c = upper; *c != '\0'; c++)
		*c = toupper(*c);

	const char *logins[] = {
		text("%s\n", login),
		text("%s\r\n", upper),
		text(BYTE_ORDER_MARK "%s\r\n", login),
		text("\n%.48s\r\n%s\r\n\r\n", login, upper + 48),
	};

	FOR_EACH(content, logins) {
		FOR_EACH(kek, kek_texts) {
			device_remove(device_open(
				text("keys=wrapped,kek_file=%s,credential_file=%s,wcs_file=%s",
				     file_of_text(*kek), scratch_file(credential, CREDENTIAL_SIZE),
				     file_of_text(*content)),
				8));
		}
	}
}

static void
bad_login_is_refused_and_shows_no_secret(void **state __rte_unused)
{
	const uint8_t *credential = random_bytes(CREDENTIAL_SIZE);
	const char *login = login_text(counting_key, 16, credential);
	const char *cases[][2] = {
		{ commissioned(counting_key, 16, credential, ""), "48" },
		{ commissioned(counting_key, 16, credential, login + 2), "48" },
		{ commissioned(counting_key, 16, credential, text("%s00", login)), "48" },
		{ commissioned(counting_key, 16, credential, text("zz%s", login + 2)), "hex" },
		{ commissioned(counting_key, 20, credential, login),
		  harness_owns_adapters() ? "kek_file" : "cannot open" },
		{ commissioned(counting_key + 1, 16, credential, login), "log" },
		{ commissioned(counting_key, 16, zeros, login), "log" },
		{ text("%s,credential_id=1", commissioned(counting_key, 16, credential, login)),
		  "log" },
		{ text("%s,import_kek_id=1", commissioned(counting_key, 16, credential, login)),
		  "log" },
		{ text("keys=wrapped,kek_file=%s", scratch_file(counting_key, 16)), "wcs_file" },
	};

	FOR_EACH(c, cases) {
		if (device_probe((*c)[0]) != NULL)
			fail_msg("case %td was accepted", c - cases);
		assert_null(strcasestr(log_text(), text("%.12s", login + 2)));
		assert_null(strcasestr(log_text(), hex_of(credential, 6)));
		assert_logged((*c)[1]);
	}
}

static void
sessions_with_one_key_share_it_until_the_last_is_freed(void **state __rte_unused)
{
	for (unsigned int wrapped = 0; wrapped <= 1; wrapped++) {
		struct device *dev = device_open(wrapped ? "keys=wrapped" : "keys=plain", 8);
		struct rte_crypto_sym_xform xform =
			wrapped ? wrapped_xform(zeros, 16, counting_key, 32, zeros) :
				  xts_xform(counting_key, 32, 512);
		uint64_t objects = device_counters(dev).adapter_objects;
		void *first = session_new(dev, xform);

		for (unsigned int i = 1; i < 10; i++) {
			xform.cipher.op =
				i % 2 ? RTE_CRYPTO_CIPHER_OP_DECRYPT : RTE_CRYPTO_CIPHER_OP_ENCRYPT;
			session_new(dev, xform);
		}
		assert_int_equal(device_counters(dev).keys, 1);
		assert_int_equal(device_counters(dev).adapter_objects, objects + 1);
		while (dev->session_count > 1)
			session_free_last(dev);
		RUN(dev, XTS_JOB, .session = first, .len = 512);
		objects = device_counters(dev).adapter_objects;
		session_free_last(dev);
		assert_int_equal(device_counters(dev).keys, 0);
		assert_int_equal(device_counters(dev).adapter_objects, objects - 1);
		device_remove(dev);
	}
}

static void
keys_that_differ_in_length_purpose_or_one_bit_are_kept_apart(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	uint8_t *neighbour = scratch_copy(counting_key, 64);

	neighbour[63] ^= 1;
	session_new(dev, gcm_xform(counting_key, 32, 0, 16));
	RUN(dev, XTS_JOB, .len = 512);
	RUN(dev, XTS_JOB, .len = 512, .key_len = 64);
	RUN(dev, XTS_JOB, .len = 512, .key_len = 64, .key = neighbour);
	assert_int_equal(device_counters(dev).keys, 4);
}

static void
freed_key_is_not_used_for_the_one_that_takes_its_place(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(text("cpu=portable,%s", *args), 8);

		for (unsigned int i = 0; i < 50; i++) {
			RUN(dev, XTS_JOB, .len = 512, .key = random_bytes(32));
			session_free_last(dev);
		}
		device_remove(dev);
	}
}

/* Each file has the size of a raw secret, and would pass for one. */
static void
slip_in_hex_text_is_not_taken_for_a_raw_secret(void **state __rte_unused)
{
	static const char *const cases[][2] = {
		{ "kek_file", "O00102030405060708090a0b0c0d0e0f" },
		{ "kek_file", "00102030405060708090a0b0c0d0e0f\n" },
		{ "kek_file", BYTE_ORDER_MARK "102030405060708090a0b0c0d0e0f" },
		{ "credential_file", "00.01.02.03.04.05.06.07.08.09.0a.0b.0c.\n" },
		{ "wcs_file", "00-01-02-03-04-05-06-07-08-09-0a-0b-0c-0d-0e-0f\n" },
	};

	harness_need_own_adapters("give it bad arguments");
	FOR_EACH(c, cases) {
		assert_null(
			device_probe(text("keys=wrapped,%s=%s", (*c)[0], file_of_text((*c)[1]))));
		assert_logged((*c)[0], "not pairs of hex digits");
	}
}

static void
raw_secret_may_begin_like_a_byte_order_mark(void **state __rte_unused)
{
	const uint8_t *kek = bytes_of("efbbbf000102030405060708090a0b0c");

	device_open(commissioned(kek, 16, zeros, login_text(kek, 16, zeros)), 8);
}

/* dpdk-test has these cases, but cannot build their destination. */
static void
wrapped_key_takes_4096_bytes_from_three_segments_to_one(void **state __rte_unused)
{
	struct device *dev = device_open("keys=wrapped", 8);
	const uint8_t *key = filled(0x11, 64);
	struct rte_crypto_sym_xform xform = wrapped_xform(zeros, 16, key, 64, zeros);

	for (uint32_t unit = 0; unit <= 4096; unit += 4096) {
		for (enum cipher way = ENCRYPT; way <= DECRYPT; way++) {
			xform.cipher.dataunit_len = unit;
			xform.cipher.op = way == ENCRYPT ? RTE_CRYPTO_CIPHER_OP_ENCRYPT :
							   RTE_CRYPTO_CIPHER_OP_DECRYPT;
			RUN(dev, .session = session_new(dev, xform), .cipher = way, .unit = unit,
			    .key = key, .key_len = 64, .len = 4096, .src_cuts = CUTS(1365, 2730));
		}
	}
}

static const struct CMUnitTest tests[] = {
	TEST(wrapped_keys_encrypt_like_plain_ones),
	TEST(known_wrapping_opens_to_the_known_key),
	TEST(nist_key_wrap_vectors_pass),
	TEST(mixed_up_key_modes_are_refused_with_the_mode_and_its_sizes),
	TEST(key_with_another_tag_is_refused_with_its_session),
	TEST(uncommissioned_adapter_warns_and_takes_the_zero_kek),
	TEST(login_files_work_as_people_save_them),
	TEST(bad_login_is_refused_and_shows_no_secret),
	TEST(sessions_with_one_key_share_it_until_the_last_is_freed),
	TEST(keys_that_differ_in_length_purpose_or_one_bit_are_kept_apart),
	TEST(freed_key_is_not_used_for_the_one_that_takes_its_place),
	TEST(slip_in_hex_text_is_not_taken_for_a_raw_secret),
	TEST(raw_secret_may_begin_like_a_byte_order_mark),
	TEST(wrapped_key_takes_4096_bytes_from_three_segments_to_one),
};

TEST_MAIN(tests)
