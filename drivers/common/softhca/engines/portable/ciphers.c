/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-XTS, AES-GCM and key unwrapping for any CPU, by libgcrypt. */

#include <endian.h>
#include <gcrypt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engines/internal.h"

#define KEY_WRAP_OVERHEAD 8

enum slot_index {
	XTS_128,
	XTS_256,
	GCM_128,
	GCM_256,
	SLOTS
};

struct slot {
	gcry_cipher_hd_t handle;
	_Atomic(const struct shca_key *) key; /* other threads only compare it */
	bool decrypted; /* so the handle has made a second key schedule */
};

struct shca_portable {
	struct slot slots[SLOTS];
};

/*
 * This is all the set-up that ciphers need. Secure memory, and declaring the set-up finished, are
 * the application's business.
 */
static void
start_libgcrypt(void)
{
	gcry_check_version(NULL);
}

static gcry_cipher_hd_t
open_aes(size_t key_len, int mode)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int algorithm = key_len == 32 ? GCRY_CIPHER_AES256 : GCRY_CIPHER_AES128;
	gcry_cipher_hd_t handle;

	pthread_once(&once, start_libgcrypt);
	return gcry_cipher_open(&handle, algorithm, mode, 0) == 0 ? handle : NULL;
}

/*
 * For calls that fail only if the library has broken down: lengths and keys have been checked.
 * Going on could pass plaintext off as ciphertext.
 */
static void
must(gcry_error_t error)
{
	if (error != 0) {
		fprintf(stderr, "softhca: libgcrypt failed: %s\n", gcry_strerror(error));
		abort();
	}
}

bool
shca_xts_key_is_usable(const uint8_t *bytes, size_t len)
{
	gcry_cipher_hd_t handle = open_aes(len / 2, GCRY_CIPHER_MODE_XTS);
	bool usable = handle != NULL && gcry_cipher_setkey(handle, bytes, len) == 0;

	gcry_cipher_close(handle);
	return usable;
}

struct shca_portable *
shca_portable_new(void)
{
	struct shca_portable *portable = calloc(1, sizeof(*portable));

	for (int i = 0; portable != NULL && i < SLOTS; i++) {
		portable->slots[i].handle =
			open_aes(i == XTS_256 || i == GCM_256 ? 32 : 16,
				 i < GCM_128 ? GCRY_CIPHER_MODE_XTS : GCRY_CIPHER_MODE_GCM);
		if (portable->slots[i].handle == NULL) {
			shca_portable_free(portable);
			return NULL;
		}
	}
	return portable;
}

void
shca_portable_free(struct shca_portable *portable)
{
	/* Closing a handle wipes it. */
	for (int i = 0; portable != NULL && i < SLOTS; i++)
		gcry_cipher_close(portable->slots[i].handle);
	free(portable);
}

/*
 * Overwrites the key with a public one, since opening a new handle could fail. libgcrypt replaces
 * the schedule for decryption only when it next decrypts.
 */
static void
wipe_slot(struct slot *slot, size_t key_len)
{
	static const uint8_t blank[64] = { 1 };
	uint8_t block[AES_BLOCK] = { 0 };

	must(gcry_cipher_setkey(slot->handle, blank, key_len));
	if (slot->decrypted)
		must(gcry_cipher_decrypt(slot->handle, block, sizeof(block), NULL, 0));
	must(gcry_cipher_reset(slot->handle));
	slot->decrypted = false;
}

static struct slot *
load_key(struct shca_portable *portable, enum slot_index aes128, const struct shca_key *key)
{
	struct slot *slot = &portable->slots[aes128 + key->aes256];

	if (atomic_load_explicit(&slot->key, memory_order_relaxed) != key) {
		if (slot->decrypted)
			wipe_slot(slot, key->len);
		must(gcry_cipher_setkey(slot->handle, key->bytes, key->len));
		atomic_store_explicit(&slot->key, key, memory_order_release);
		if (!atomic_load(&key->is_cached))
			atomic_store(&((struct shca_key *)key)->is_cached, true);
	}
	return slot;
}

bool
shca_portable_holds(const struct shca_portable *portable, const struct shca_key *key)
{
	/* Pairs with the stores that follow the overwriting of a key. */
	for (int i = 0; i < SLOTS; i++)
		if (atomic_load_explicit(&portable->slots[i].key, memory_order_acquire) == key)
			return true;
	return false;
}

void
shca_portable_forget(struct shca_portable *portable, const struct shca_key *key)
{
	for (struct slot *slot = portable->slots; slot < portable->slots + SLOTS; slot++) {
		if (atomic_load_explicit(&slot->key, memory_order_relaxed) == key) {
			wipe_slot(slot, key->len);
			atomic_store_explicit(&slot->key, NULL, memory_order_release);
		}
	}
}

void
shca_portable_xts(struct shca_portable *portable, const struct shca_block_job *job)
{
	struct slot *slot = load_key(portable, XTS_128, job->key);
	uint64_t tweak[2] = { job->tweak[0], job->tweak[1] };
	bool decrypt = job->cipher == SHCA_CIPHER_DECRYPT;

	slot->decrypted |= decrypt;
	for (size_t i = 0; i < job->blocks; i++) {
		/* A vector, because two stores would stall the library's one load. */
		uint64_t iv __attribute__((vector_size(AES_BLOCK))) = { htole64(tweak[0]),
									htole64(tweak[1]) };

		must(gcry_cipher_setiv(slot->handle, &iv, sizeof(iv)));
		must((decrypt ? gcry_cipher_decrypt : gcry_cipher_encrypt)(
			slot->handle, job->dst.data + i * job->dst.data_stride, job->block_size,
			job->src.data + i * job->src.data_stride, job->block_size));
		tweak_add(tweak, 1);
	}
}

static gcry_cipher_hd_t
start_gcm(struct shca_portable *portable, const struct shca_gcm_job *job)
{
	gcry_cipher_hd_t handle = load_key(portable, GCM_128, job->key)->handle;

	must(gcry_cipher_setiv(handle, job->iv, SHCA_GCM_IV_SIZE));
	if (job->aad_len > 0)
		must(gcry_cipher_authenticate(handle, job->aad, job->aad_len));
	return handle;
}

bool
shca_portable_gcm_encrypt(struct shca_portable *portable, const struct shca_gcm_job *job)
{
	gcry_cipher_hd_t handle = start_gcm(portable, job);

	if (job->len > 0 &&
	    gcry_cipher_encrypt(handle, job->dst, job->len, job->src, job->len) != 0)
		return false;
	return gcry_cipher_gettag(handle, job->tag, job->tag_len) == 0;
}

bool
shca_portable_gcm_decrypt(struct shca_portable *portable, const struct shca_gcm_job *job)
{
	gcry_cipher_hd_t handle = start_gcm(portable, job);

	if (job->len > 0)
		must(gcry_cipher_decrypt(handle, job->dst, job->len, job->src, job->len));
	return gcry_cipher_checktag(handle, job->tag, job->tag_len) == 0;
}

bool
shca_key_unwrap(const uint8_t *kek, size_t kek_len, const uint8_t *wrapped, size_t len,
		uint8_t *plain)
{
	gcry_cipher_hd_t handle = open_aes(kek_len, GCRY_CIPHER_MODE_AESWRAP);
	size_t plain_len = len - KEY_WRAP_OVERHEAD;
	bool intact = handle != NULL && gcry_cipher_setkey(handle, kek, kek_len) == 0 &&
		      gcry_cipher_decrypt(handle, plain, plain_len, wrapped, len) == 0;

	gcry_cipher_close(handle);
	if (!intact)
		explicit_bzero(plain, plain_len);
	return intact;
}
