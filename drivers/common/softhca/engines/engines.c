/* SPDX-License-Identifier: BSD-3-Clause */

/* Chooses the CPU path, makes keys and executors' contexts, and dispatches AES-GCM. */

#include <stdlib.h>
#include <string.h>

#include "engines/arch.h"
#include "engines/internal.h"
#include "util/secret.h"

const char *
shca_path_name(enum shca_path path)
{
	static const char *const names[SHCA_PATH_COUNT] = { "portable", "aesni", "avx2", "avx512" };

	return names[path];
}

static const struct shca_kernels *
kernels_of(enum shca_path path)
{
	return shca_arch.kernels != NULL ? shca_arch.kernels(path) : NULL;
}

bool
shca_path_usable(enum shca_path path)
{
	return path == SHCA_PATH_PORTABLE || kernels_of(path) != NULL;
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
	struct shca_key *key = mlx5sig_secret_alloc(sizeof(*key));

	if (key != NULL) {
		*key = (struct shca_key){ .len = len, .aes256 = aes256 };
		memcpy(key->bytes, bytes, len);
	}
	return key;
}

struct shca_key *
shca_key_new_xts(const uint8_t *bytes, size_t len)
{
	struct shca_key *key = key_new(bytes, len, len == 64);

	if (key != NULL && shca_arch.expand_xts != NULL)
		shca_arch.expand_xts(key);
	return key;
}

struct shca_key *
shca_key_new_gcm(const uint8_t *bytes, size_t len)
{
	struct shca_key *key = key_new(bytes, len, len == 32);

	if (key != NULL && shca_arch.expand_gcm != NULL && shca_path_best() != SHCA_PATH_PORTABLE)
		shca_arch.expand_gcm(key);
	return key;
}

bool
shca_key_is_cached(const struct shca_key *key)
{
	return atomic_load(&key->is_cached);
}

void
shca_key_free(struct shca_key *key)
{
	mlx5sig_secret_free(key, sizeof(*key));
}

struct shca_engines *
shca_engines_new(enum shca_path path)
{
	struct shca_engines *engines = shca_path_usable(path) ? calloc(1, sizeof(*engines)) : NULL;

	if (engines == NULL)
		return NULL;
	shca_checksum_init();
	engines->kernels = kernels_of(path);
	engines->gcm = shca_arch.gcm_kernel != NULL ? shca_arch.gcm_kernel(path) : NULL;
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

bool
shca_gcm_encrypt(struct shca_engines *engines, const struct shca_gcm_job *job)
{
	if (engines->gcm != NULL) {
		engines->gcm->encrypt(job);
		return true;
	}
	return shca_portable_gcm_encrypt(engines->portable, job);
}

bool
shca_gcm_decrypt(struct shca_engines *engines, const struct shca_gcm_job *job)
{
	if (engines->gcm != NULL)
		return engines->gcm->decrypt(job);
	return shca_portable_gcm_decrypt(engines->portable, job);
}
