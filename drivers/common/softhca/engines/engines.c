/* SPDX-License-Identifier: BSD-3-Clause */

/* Paths, keys and contexts. */

#include <stdlib.h>
#include <string.h>

#include "internal.h"

const char *
shca_path_name(enum shca_path path)
{
	static const char *const names[SHCA_PATH_COUNT] = { "portable", "avx2", "avx512" };

	return names[path];
}

bool
shca_path_usable(enum shca_path path)
{
	return path == SHCA_PATH_PORTABLE;
}

enum shca_path
shca_path_best(void)
{
	enum shca_path path = SHCA_PATH_COUNT - 1;

	while (!shca_path_usable(path))
		path--;
	return path;
}

static struct shca_key *
key_new(const uint8_t *bytes, size_t len, bool aes256)
{
	struct shca_key *key = aligned_alloc(_Alignof(struct shca_key), sizeof(*key));

	if (key != NULL) {
		*key = (struct shca_key){ .len = len, .aes256 = aes256 };
		memcpy(key->bytes, bytes, len);
	}
	return key;
}

struct shca_key *
shca_key_new_xts(const uint8_t *bytes, size_t len)
{
	return key_new(bytes, len, len == 64);
}

struct shca_key *
shca_key_new_gcm(const uint8_t *bytes, size_t len)
{
	return key_new(bytes, len, len == 32);
}

void
shca_key_free(struct shca_key *key)
{
	if (key != NULL)
		explicit_bzero(key, sizeof(*key));
	free(key);
}

struct shca_engines *
shca_engines_new(enum shca_path path)
{
	struct shca_engines *engines = shca_path_usable(path) ? calloc(1, sizeof(*engines)) : NULL;

	if (engines == NULL)
		return NULL;
	shca_checksum_init();
	engines->portable = shca_portable_new();
	if (engines->portable == NULL) {
		free(engines);
		return NULL;
	}
	return engines;
}

void
shca_engines_free(struct shca_engines *engines)
{
	if (engines != NULL)
		shca_portable_free(engines->portable);
	free(engines);
}

bool
shca_engines_holds(const struct shca_engines *engines, const struct shca_key *key)
{
	return shca_portable_holds(engines->portable, key);
}

void
shca_engines_forget(struct shca_engines *engines, const struct shca_key *key)
{
	shca_portable_forget(engines->portable, key);
}

void
shca_gcm_encrypt(struct shca_engines *engines, const struct shca_gcm_job *job)
{
	shca_portable_gcm_encrypt(engines->portable, job);
}

bool
shca_gcm_decrypt(struct shca_engines *engines, const struct shca_gcm_job *job)
{
	return shca_portable_gcm_decrypt(engines->portable, job);
}
