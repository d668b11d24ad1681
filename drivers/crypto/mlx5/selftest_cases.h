/* SPDX-License-Identifier: BSD-3-Clause */

/* The self-test's cases. Their answers come from OpenSSL and bitwise CRCs: see test_selftest.c. */

#ifndef MLX5SIG_CRYPTO_SELFTEST_CASES_H
#define MLX5SIG_CRYPTO_SELFTEST_CASES_H

#include <stddef.h>

#include <rte_jhash.h>

#include "dev/features.h"
#include "rte_pmd_mlx5sig.h"

/* The reference tags wrap inside every case with three blocks or more. */
#define MLX5SIG_CASE_SRC_REF_TAG 0xfffffffe
#define MLX5SIG_CASE_DST_REF_TAG 0xffffffff
#define MLX5SIG_CASE_SRC_APP_TAG 0x1234
#define MLX5SIG_CASE_DST_APP_TAG 0x8765
#define MLX5SIG_CASE_TWEAK UINT64_C(0x0102030405060708)
#define MLX5SIG_CASE_MAX_BYTES (66 * 520)

enum mlx5sig_case_cipher {
	MLX5SIG_CASE_PLAIN,
	MLX5SIG_CASE_ENCRYPT,
	MLX5SIG_CASE_DECRYPT,
};

/* What may be spoiled in the last block of the source. */
#define MLX5SIG_SPOIL(field) (1u << RTE_PMD_MLX5SIG_FIELD_##field)

/* One op on the first bytes of the pattern, with the pattern's first bytes as the key. */
struct mlx5sig_block_case {
	enum mlx5sig_feature feature; /* that is withheld if it fails */
	const char *name;
	uint32_t answer; /* the digest of the output chain, followed by any separate fields */
	uint32_t length; /* without fields */
	enum mlx5sig_case_cipher cipher;
	struct rte_pmd_mlx5sig_conf conf;
	uint32_t unit;
	bool has_long_key;
	bool in_place;
	bool carries; /* the tweak starts at 2^64 - 2 */
	uint8_t must_fail; /* MLX5SIG_SPOIL() bits */
	uint8_t must_pass;
};

/* The same for AES-GCM. The IV, the AAD and the message all start the pattern. A case for
 * the feature GMAC has no message, and runs as an auth xform. */
struct mlx5sig_gcm_case {
	enum mlx5sig_feature feature;
	const char *name;
	uint16_t key_length;
	uint16_t tag_length;
	uint16_t aad_length;
	uint16_t length;
	const char *sealed; /* the ciphertext, followed by the tag */
};

/* In an order in which a case needs only its own feature and earlier ones. A NULL name ends it. */
extern const struct mlx5sig_block_case mlx5sig_block_cases[];
extern const struct mlx5sig_gcm_case mlx5sig_gcm_cases[];

void mlx5sig_case_pattern(uint8_t *bytes, size_t length);

/* Not a CRC, which would be blind to a block that ends in its own CRC. */
static inline uint32_t
mlx5sig_case_digest(const uint8_t *bytes, size_t length)
{
	return rte_jhash(bytes, length, 0);
}

#endif
