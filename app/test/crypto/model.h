/* SPDX-License-Identifier: BSD-3-Clause */

/* What the public header promises for an op, worked out with OpenSSL and bitwise CRCs. */

#ifndef TEST_CRYPTO_MODEL_H
#define TEST_CRYPTO_MODEL_H

#include "device.h"

#define T10DIF RTE_PMD_MLX5SIG_T10DIF
#define T10DIF_IP RTE_PMD_MLX5SIG_T10DIF_IP
#define CRC32 RTE_PMD_MLX5SIG_CRC32
#define CRC32C RTE_PMD_MLX5SIG_CRC32C
#define CRC64 RTE_PMD_MLX5SIG_CRC64
#define MESSAGE_CRC RTE_PMD_MLX5SIG_MESSAGE_CRC32C
#define NVME32 RTE_PMD_MLX5SIG_NVME32
#define NVME64 RTE_PMD_MLX5SIG_NVME64
#define SEED_ZERO RTE_PMD_MLX5SIG_SEED_ZERO
#define SEED_ONES RTE_PMD_MLX5SIG_SEED_ONES
#define SEPARATE RTE_PMD_MLX5SIG_FORMAT_SEPARATE
#define FIXED_REF_TAG RTE_PMD_MLX5SIG_FORMAT_FIXED_REF_TAG
#define ENCRYPTED RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED
#define FIELD_FIRST RTE_PMD_MLX5SIG_FORMAT_FIELD_FIRST
#define CHECK_ONLY RTE_PMD_MLX5SIG_CONF_CHECK_ONLY

enum cipher {
	NO_CIPHER,
	ENCRYPT,
	DECRYPT,
};

struct tags {
	uint16_t app;
	uint64_t ref;
};

/* A session and an op. Zero is a usable default throughout. */
struct job {
	void *session; /* NULL: make one from the members below */
	enum cipher cipher;
	const uint8_t *key; /* NULL: counting_key */
	uint16_t key_len; /* 0: 32 */
	uint32_t unit; /* dataunit_len */
	struct rte_pmd_mlx5sig_conf conf; /* without its sizes; all zero for a plain session */

	uint32_t len; /* of the data, without fields */
	const uint8_t *data; /* NULL: random */
	/* Streams that give each side its other metadata. NULL: random. */
	const uint8_t *src_before, *dst_before;
	unsigned __int128 tweak;
	struct tags src_tags, dst_tags;

	bool in_place;
	uint32_t src_offset, dst_offset;
	const uint32_t *src_cuts, *dst_cuts;
};

/* A side's stream is its data with each block's metadata after it, wherever that is kept. */
struct shape {
	uint32_t blocks;
	uint32_t block_size;
	uint32_t field_size;
	uint32_t metadata_size;
	uint32_t covered; /* by the guard; the field follows */
	uint32_t stride;
	uint32_t len;
};

bool is_dif(const struct rte_pmd_mlx5sig_format *format);
bool is_wide(const struct rte_pmd_mlx5sig_format *format);
void job_tweak(const struct job *job, uint8_t tweak[16]);
struct shape model_shape(const struct job *job, const struct rte_pmd_mlx5sig_format *format);
/* A source stream that passes every check. */
uint8_t *model_source(const struct job *job);
/* The destination's stream, and the first fault of the source. */
uint8_t *model_output(const struct job *job, const uint8_t *source,
		      struct rte_pmd_mlx5sig_error *error);

#endif
