/* SPDX-License-Identifier: BSD-3-Clause */

/* Memory goes back to the C library with no key and no plaintext in it, and cores get no key. */

#include <dlfcn.h>
#include <malloc.h>

#include "trial.h"

#define SECRET_SIZE 16

static const uint8_t *secret; /* NULL while nothing is watched for */
static unsigned int blocks_with_secret;

/* Takes the place of the C library's. A sanitizer calls it before it is ready itself. */
void watching_free(void *memory) __asm__("free");

__attribute__((no_sanitize("address", "undefined"))) void
watching_free(void *memory)
{
	static void (*next)(void *);
	static bool is_looking_up;

	if (next == NULL && !is_looking_up) {
		is_looking_up = true;
		next = dlsym(RTLD_NEXT, "free");
	}
	if (secret != NULL && memory != NULL &&
	    memmem(memory, malloc_usable_size(memory), secret, SECRET_SIZE) != NULL)
		blocks_with_secret++;
	if (next != NULL)
		next(memory);
}

static void
watch_for(const uint8_t *bytes)
{
	blocks_with_secret = 0;
	secret = bytes;
}

static unsigned int
blocks_freed_with_secret(void)
{
	secret = NULL;
	return blocks_with_secret;
}

static void
watch_sees_what_a_library_frees(void **state __rte_unused)
{
	const char *words = "these bytes are not wiped";
	FILE *file = fopen("/dev/null", "w");

	watch_for((const uint8_t *)words);
	fputs(words, file);
	fclose(file);
	assert_int_equal(blocks_freed_with_secret(), 1);
}

static void
key_is_wiped_with_its_session_and_its_device(void **state __rte_unused)
{
	struct device *dev = device_open("cpu=portable", 8);
	const uint8_t *key = random_bytes(32);

	watch_for(key);
	RUN(dev, XTS_JOB, .key = key, .len = 512);
	device_remove(dev);
	assert_int_equal(blocks_freed_with_secret(), 0);
}

static void
block_gathered_from_segments_is_wiped_with_its_queue(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct trial *trial =
		RUN(dev, RECOVER_JOB, .len = 512, .src_cuts = CUTS(100), .dst_cuts = CUTS(200));

	watch_for(trial->output + 256);
	device_remove(dev);
	assert_int_equal(blocks_freed_with_secret(), 0);
}

/* The second op outgrows the adapter's working memory. */
static void
gcm_plaintext_is_wiped_when_working_memory_grows_and_goes(void **state __rte_unused)
{
	static const uint32_t lengths[] = { 4096, 5 << 18 };
	struct device *dev = device_open("", 8);
	void *session = session_new(dev, gcm_xform(counting_key, 16, 0, 16));
	const uint8_t *plain = random_bytes(lengths[1]);

	watch_for(plain + 256);
	FOR_EACH(len, lengths) {
		struct rte_crypto_op *op = op_new(session);

		op->sym->m_src = chain_new(plain, *len, cuts_every(*len / 32, 32));
		op->sym->aead.data.length = *len;
		op->sym->aead.digest.data = scratch_alloc(16);
		assert_int_equal(op_run(dev, op), SUCCESS);
	}
	device_remove(dev);
	assert_int_equal(blocks_freed_with_secret(), 0);
}

/* The private mappings that hold the bytes, by whether a core would have them. */
struct copies {
	unsigned int dumped;
	unsigned int hidden;
};

static __attribute__((no_sanitize("address"))) bool
holds(const uint8_t *start, size_t len, const uint8_t *bytes)
{
	for (const volatile uint8_t *at = start; at + SECRET_SIZE <= start + len; at++) {
		size_t same = 0;

		while (same < SECRET_SIZE && at[same] == bytes[same])
			same++;
		if (same == SECRET_SIZE && at != bytes)
			return true;
	}
	return false;
}

/* Stacks and a sanitizer's shadow, which is terabytes, are left out. */
static struct copies
find_copies(const uint8_t *bytes)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	struct copies copies = { 0 };
	uintptr_t start = 0, end = 0;
	char line[PATH_MAX + 128];

	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps) != NULL) {
		char *rest;
		const uintptr_t number = strtoull(line, &rest, 16);

		if (*rest == '-') {
			start = number;
			end = strtoull(rest + 1, NULL, 16);
		} else if (start != 0 && strncmp(line, "VmFlags: rd wr", 14) == 0 &&
			   end - start < (64 << 20) && strstr(line, " gd") == NULL &&
			   holds((const uint8_t *)start, end - start, bytes)) {
			*(strstr(line, " dd") != NULL ? &copies.hidden : &copies.dumped) += 1;
		}
	}
	fclose(maps);
	return copies;
}

static void
key_of_a_session_is_in_no_memory_that_is_dumped(void **state __rte_unused)
{
	const uint8_t *key = random_bytes(32);
	struct copies copies;

	harness_need_own_adapters("know of every copy");
	session_new(device_open("", 8), xts_xform(key, 32, 512));
	copies = find_copies(key);
	assert_int_equal(copies.dumped, 0);
	assert_true(copies.hidden > 0);
}

static const struct CMUnitTest tests[] = {
	TEST(key_of_a_session_is_in_no_memory_that_is_dumped),
	TEST(watch_sees_what_a_library_frees),
	TEST(key_is_wiped_with_its_session_and_its_device),
	TEST(block_gathered_from_segments_is_wiped_with_its_queue),
	TEST(gcm_plaintext_is_wiped_when_working_memory_grows_and_goes),
};

TEST_MAIN(tests)
