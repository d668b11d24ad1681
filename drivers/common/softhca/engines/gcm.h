/* SPDX-License-Identifier: BSD-3-Clause */

/* The AES-GCM engine. */

#ifndef SHCA_ENGINES_GCM_H
#define SHCA_ENGINES_GCM_H

#include "engines/engines.h"

#define SHCA_GCM_IV_SIZE 12

/* src and dst are the same memory or disjoint. */
struct shca_gcm_job {
	const struct shca_key *key;
	const uint8_t *iv;
	const uint8_t *aad;
	const uint8_t *src;
	uint8_t *dst;
	uint8_t *tag;
	uint32_t aad_len;
	uint32_t len;
	uint32_t tag_len; /* 12 or 16 */
};

/* The two calls below, as one vector path makes them. */
struct shca_gcm_kernel {
	void (*encrypt)(const struct shca_gcm_job *job);
	bool (*decrypt)(const struct shca_gcm_job *job);
};

/* False if libgcrypt refuses: in FIPS mode, some releases take no IV from their caller. */
bool shca_gcm_encrypt(struct shca_engines *engines, const struct shca_gcm_job *job);
/* Returns whether the tag is right. dst is written either way. */
bool shca_gcm_decrypt(struct shca_engines *engines, const struct shca_gcm_job *job);

#endif
