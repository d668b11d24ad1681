/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of the engines share. */

#ifndef SHCA_ENGINES_INTERNAL_H
#define SHCA_ENGINES_INTERNAL_H

#include "engines.h"

#define AES_BLOCK 16

struct shca_key {
	uint8_t bytes[64];
	uint8_t len;
	bool aes256;
};

/* libgcrypt's handles, each with the key that it used last. */
struct shca_portable;

struct shca_engines {
	struct shca_portable *portable;
};

/* portable.c */
struct shca_portable *shca_portable_new(void);
void shca_portable_free(struct shca_portable *portable);
bool shca_portable_holds(const struct shca_portable *portable, const struct shca_key *key);
void shca_portable_forget(struct shca_portable *portable, const struct shca_key *key);
/* Runs the job's cipher and ignores its signatures. */
void shca_portable_xts(struct shca_portable *portable, const struct shca_block_job *job);
void shca_portable_gcm_encrypt(struct shca_portable *portable, const struct shca_gcm_job *job);
bool shca_portable_gcm_decrypt(struct shca_portable *portable, const struct shca_gcm_job *job);

/* checksum.c */
void shca_checksum_init(void);
/* The checksum as a field holds it, with the first byte of the stream in the top byte. */
uint64_t shca_checksum(const struct shca_sig *sig, const uint8_t *data, size_t len);

static inline void
tweak_add(uint64_t tweak[2], uint64_t units)
{
	tweak[0] += units;
	tweak[1] += tweak[0] < units;
}

#endif
