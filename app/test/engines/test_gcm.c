/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-GCM against OpenSSL, on random bytes. Each buffer touches a guard page. */

#include <string.h>

#include "engines/gcm.h"
#include "paths.h"

/* More than two chunks of the widest kernel. */
#define LONGEST 1100

static uint64_t seed = 1;

static struct fenced
random_buffer(size_t len, bool at_start)
{
	const struct fenced buffer = fenced_new(len, at_start);

	ref_random_fill(&seed, buffer.bytes, len);
	return buffer;
}

static void
compare(uint32_t aad_len, uint32_t len)
{
	static uint8_t plain[1 << 17], cipher[sizeof(plain)];
	const size_t key_len = 16 << ref_random_below(&seed, 2);
	const uint32_t tag_len = 12 + 4 * ref_random_below(&seed, 2);
	const bool in_place = ref_random_below(&seed, 2), at_start = !ref_random_below(&seed, 4);
	struct fenced buffers[] = { random_buffer(SHCA_GCM_IV_SIZE, at_start),
				    random_buffer(aad_len, at_start), random_buffer(len, at_start),
				    random_buffer(len, at_start),
				    random_buffer(tag_len, at_start) };
	uint8_t *const src = buffers[2].bytes;
	struct shca_gcm_job job = {
		.iv = buffers[0].bytes,
		.aad = buffers[1].bytes,
		.src = src,
		.dst = in_place ? src : buffers[3].bytes,
		.tag = buffers[4].bytes,
		.aad_len = aad_len,
		.len = len,
		.tag_len = tag_len,
	};
	uint8_t secret[32], tag[16];
	struct shca_key *key;

	ref_random_fill(&seed, secret, key_len);
	job.key = key = shca_key_new_gcm(secret, key_len);
	memcpy(plain, src, len);
	ref_gcm_encrypt(secret, key_len, job.iv, job.aad, aad_len, plain, cipher, len, tag);
	assert_true(shca_gcm_encrypt(engines, &job));
	if (memcmp(job.dst, cipher, len) != 0 || memcmp(job.tag, tag, tag_len) != 0)
		fail_msg("%u bytes with %u of AAD and %zu of key", len, aad_len, key_len);

	memcpy(src, cipher, len);
	assert_true(shca_gcm_decrypt(engines, &job));
	assert_true(memcmp(job.dst, plain, len) == 0);
	memcpy(src, cipher, len);
	job.tag[ref_random_below(&seed, tag_len)] ^= 1 << ref_random_below(&seed, 8);
	assert_false(shca_gcm_decrypt(engines, &job));

	shca_engines_forget(engines, key);
	shca_key_free(key);
	FOR_EACH(buffer, buffers)
		fenced_free(buffer);
}

static void
every_payload_length_agrees(void **state UNUSED)
{
	for (uint32_t len = 0; len <= LONGEST; len++) {
		compare(0, len);
		compare(ref_random_below(&seed, 40), len);
	}
}

static void
every_aad_length_agrees(void **state UNUSED)
{
	for (uint32_t aad_len = 0; aad_len <= LONGEST; aad_len++)
		compare(aad_len, aad_len % 5 == 0 ? 0 : ref_random_below(&seed, LONGEST));
}

/* The counter carries out of its last byte after 4 KiB. */
static void
long_messages_agree(void **state UNUSED)
{
	for (unsigned int i = 0; i < 20; i++)
		compare(ref_random_below(&seed, 1 << 16), ref_random_below(&seed, 1 << 17));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_payload_length_agrees),
		cmocka_unit_test(every_aad_length_agrees),
		cmocka_unit_test(long_messages_agree),
	};

	open_path(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
