/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of the engines share. */

#ifndef SHCA_ENGINES_INTERNAL_H
#define SHCA_ENGINES_INTERNAL_H

#include <stdatomic.h>

#include "engines/gcm.h"

#define AES_BLOCK 16
#define AES_128_ROUNDS 10
#define AES_256_ROUNDS 14
#define FIRST_COMMON_ROUND (1 + AES_256_ROUNDS - AES_128_ROUNDS)

/* The rounds that all key sizes have are at the same places: AES-128 leaves out 1 to 4. */
struct aes_schedule {
	_Alignas(AES_BLOCK) uint8_t round[AES_256_ROUNDS + 1][AES_BLOCK];
};

/* The same with each round key four times over: on Zen 5 a load that broadcasts holds up AES. */
struct aes_wide_schedule {
	_Alignas(64) uint8_t round[AES_256_ROUNDS + 1][4][AES_BLOCK];
};

/* The widest kernel hashes 32 blocks and the lengths at a time. Three more keep H^32 aligned. */
#define GCM_POWERS 36

/* simd/vector_gcm.h explains these. A vector that starts at H has zeros in its other lanes. */
struct gcm_schedule {
	_Alignas(64) uint8_t round[AES_256_ROUNDS + 1][4 * AES_BLOCK]; /* once for each lane */
	uint8_t powers[GCM_POWERS + 4][AES_BLOCK]; /* from H^GCM_POWERS down to H */
	uint8_t folded_powers[GCM_POWERS + 4][AES_BLOCK]; /* the XOR of each one's halves */
};

struct shca_key {
	uint8_t bytes[64];
	uint8_t len;
	bool aes256;
	atomic_bool is_cached; /* set once libgcrypt has had it; the only member that changes */
	/* For the vector paths. */
	union {
		struct {
			struct aes_schedule encrypt, decrypt, tweak;
			struct aes_wide_schedule wide_encrypt, wide_decrypt;
		};
		struct gcm_schedule gcm;
	};
};

#define CRC_POWERS 33

/* simd/vector_crc.h explains these. */
struct crc_constants {
	unsigned int width;
	uint64_t powers[CRC_POWERS]; /* x^(64 n) mod P, from n = CRC_POWERS down to 1 */
	uint64_t barrett[2];
};

/* The entry points of one vector path. */
struct shca_kernels {
	/* Runs as many of the first jobs as it can do in a single pass, and returns how many. */
	unsigned int (*run_fused)(struct shca_block_job *jobs, unsigned int count);
	/* The same as shca_checksum(). */
	uint64_t (*checksum)(const struct shca_sig *sig, const uint8_t *data, size_t len);
	/* shca_checksum_extend() for each piece in turn. It also copies them if told to. */
	uint64_t (*sum_pieces)(unsigned int kind, uint64_t checksum,
			       const struct shca_piece *pieces, unsigned int count, bool copies);
	/* Whether run_fused() takes such a job in parts. */
	bool (*can_resume)(const struct shca_block_job *job);
	/* The same kernels as tuned for the other maker's CPUs, or NULL if these suit both. */
	const struct shca_kernels *twin;
};

/* libgcrypt's handles, each with the key that it used last. */
struct shca_portable;

struct shca_engines {
	const struct shca_kernels *kernels; /* NULL on the portable path */
	const struct shca_gcm_kernel *gcm; /* likewise */
	struct shca_portable *portable;
};

/* portable/ciphers.c */
struct shca_portable *shca_portable_new(void);
void shca_portable_free(struct shca_portable *portable);
bool shca_portable_holds(const struct shca_portable *portable, const struct shca_key *key);
void shca_portable_forget(struct shca_portable *portable, const struct shca_key *key);
/* Runs the job's cipher and ignores its signatures. */
void shca_portable_xts(struct shca_portable *portable, const struct shca_block_job *job);
bool shca_portable_gcm_encrypt(struct shca_portable *portable, const struct shca_gcm_job *job);
bool shca_portable_gcm_decrypt(struct shca_portable *portable, const struct shca_gcm_job *job);

/* portable/checksum.c */
void shca_checksum_init(void);
/* The checksum as a field holds it, with the first byte of the stream in the top byte. */
uint64_t shca_checksum(const struct shca_sig *sig, const uint8_t *data, size_t len);
/* The same for more bytes, after those with that checksum. */
uint64_t shca_checksum_extend(unsigned int kind, uint64_t checksum, const uint8_t *data,
			      size_t len);

static inline void
tweak_add(uint64_t tweak[2], uint64_t units)
{
	tweak[0] += units;
	tweak[1] += tweak[0] < units;
}

#endif
