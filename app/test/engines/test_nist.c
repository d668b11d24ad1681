/* SPDX-License-Identifier: BSD-3-Clause */

/* NIST's vectors, from Debian's python3-cryptography-vectors. */

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "paths.h"

#define VECTORS "/usr/lib/python3/dist-packages/cryptography_vectors/"
#define MOST_BYTES 520

/* The lines of the current vector, each after a newline. */
static char record[4096];

struct bytes {
	uint8_t at[MOST_BYTES];
	size_t len;
};

/* NULL if the vector has no such line. */
static const char *
text_of(const char *name)
{
	static char value[2 * MOST_BYTES + 1];
	char start[32];
	const char *line;

	snprintf(start, sizeof(start), "\n%s = ", name);
	line = strstr(record, start);
	if (line == NULL)
		return NULL;
	line += strlen(start);
	snprintf(value, sizeof(value), "%.*s", (int)strcspn(line, "\n"), line);
	return value;
}

static struct bytes
bytes_of(const char *name)
{
	const char *hex = text_of(name);
	struct bytes bytes = { .len = 0 };

	if (hex != NULL)
		bytes.len = ref_from_hex(hex, bytes.at, sizeof(bytes.at));
	return bytes;
}

/* Returns how many of the file's vectors try_vector took. */
static unsigned int
try_file(const char *path, bool (*try_vector)(void))
{
	FILE *file = fopen(path, "r");
	unsigned int taken = 0;
	char line[2048];
	size_t used = 0;

	if (file == NULL) {
		print_message("%s is missing: install python3-cryptography-vectors\n", path);
		assert_null(getenv("CI"));
		skip();
	}
	for (bool more = true; more;) {
		more = fgets(line, sizeof(line), file) != NULL;
		line[more ? strcspn(line, "\r\n") : 0] = '\0';
		if (line[0] == '\0') {
			taken += used > 0 && try_vector();
			used = 0;
		} else if (line[0] != '#' && line[0] != '[') {
			used += snprintf(record + used, sizeof(record) - used, "\n%s", line);
			assert_true(used < sizeof(record));
		}
	}
	fclose(file);
	return taken;
}

static void
drop(struct shca_key *key)
{
	shca_engines_forget(engines, key);
	shca_key_free(key);
}

static bool
try_xts(void)
{
	struct bytes secret = bytes_of("Key"), tweak = bytes_of("i"), data = bytes_of("PT");
	struct shca_block_job job = {
		.src.data = data.at, .dst.data = data.at, .block_size = data.len, .blocks = 1
	};
	struct shca_key *key;

	if (strtoul(text_of("DataUnitLen"), NULL, 10) % 8 != 0)
		return false;
	memcpy(job.tweak, tweak.at, sizeof(job.tweak));
	job.tweak[0] = tweak.len > 0 ? le64toh(job.tweak[0]) :
				       strtoul(text_of("DataUnitSeqNumber"), NULL, 10);
	job.tweak[1] = le64toh(job.tweak[1]);
	job.key = key = shca_key_new_xts(secret.at, secret.len);
	for (job.cipher = SHCA_CIPHER_ENCRYPT; job.cipher <= SHCA_CIPHER_DECRYPT; job.cipher++) {
		struct bytes want = bytes_of(job.cipher == SHCA_CIPHER_ENCRYPT ? "CT" : "PT");

		shca_run_blocks(engines, &job, 1);
		assert_memory_equal(data.at, want.at, want.len);
	}
	drop(key);
	return true;
}

static bool
try_gcm(void)
{
	struct bytes secret = bytes_of("Key"), iv = bytes_of("IV"), aad = bytes_of("AAD");
	struct bytes plain = bytes_of("PT"), cipher = bytes_of("CT"), tag = bytes_of("Tag");
	uint8_t out[MOST_BYTES], out_tag[16];
	struct shca_gcm_job job = { NULL,   iv.at,   aad.at,	 cipher.at, out,
				    tag.at, aad.len, cipher.len, tag.len };
	bool genuine = strstr(record, "\nFAIL") == NULL;
	struct shca_key *key;

	if (iv.len != SHCA_GCM_IV_SIZE || (tag.len != 12 && tag.len != 16))
		return false;
	job.key = key = shca_key_new_gcm(secret.at, secret.len);
	assert_int_equal(shca_gcm_decrypt(engines, &job), genuine);
	if (genuine) {
		assert_memory_equal(out, plain.at, plain.len);
		job.src = plain.at;
		job.tag = out_tag;
		shca_gcm_encrypt(engines, &job);
		assert_memory_equal(out, cipher.at, cipher.len);
		assert_memory_equal(out_tag, tag.at, tag.len);
	}
	drop(key);
	return true;
}

static bool
try_unwrap(void)
{
	/* A forged vector has no P, so zeros are expected. */
	struct bytes kek = bytes_of("K"), wrapped = bytes_of("C"), plain = bytes_of("P");
	uint8_t out[MOST_BYTES];

	memset(out, 0xff, sizeof(out));
	assert_int_equal(shca_key_unwrap(kek.at, kek.len, wrapped.at, wrapped.len, out),
			 plain.len > 0);
	assert_memory_equal(out, plain.at, wrapped.len - 8);
	return true;
}

static void
xts_vectors_of_whole_bytes_pass(void **state __attribute__((unused)))
{
	assert_int_equal(
		try_file(VECTORS "ciphers/AES/XTS/tweak-128hexstr/XTSGenAES128.rsp", try_xts), 800);
	assert_int_equal(
		try_file(VECTORS "ciphers/AES/XTS/tweak-128hexstr/XTSGenAES256.rsp", try_xts), 600);
	assert_int_equal(
		try_file(VECTORS "ciphers/AES/XTS/tweak-dataunitseqno/XTSGenAES128.rsp", try_xts),
		800);
	assert_int_equal(
		try_file(VECTORS "ciphers/AES/XTS/tweak-dataunitseqno/XTSGenAES256.rsp", try_xts),
		600);
}

static void
gcm_vectors_pass(void **state __attribute__((unused)))
{
	assert_int_equal(try_file(VECTORS "ciphers/AES/GCM/gcmEncryptExtIV128.rsp", try_gcm), 750);
	assert_int_equal(try_file(VECTORS "ciphers/AES/GCM/gcmEncryptExtIV256.rsp", try_gcm), 750);
	assert_int_equal(try_file(VECTORS "ciphers/AES/GCM/gcmDecrypt128.rsp", try_gcm), 750);
	assert_int_equal(try_file(VECTORS "ciphers/AES/GCM/gcmDecrypt256.rsp", try_gcm), 750);
}

static void
key_wrap_vectors_pass(void **state __attribute__((unused)))
{
	assert_int_equal(try_file(VECTORS "keywrap/kwtestvectors/KW_AD_128.txt", try_unwrap), 500);
	assert_int_equal(try_file(VECTORS "keywrap/kwtestvectors/KW_AD_256.txt", try_unwrap), 500);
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
