/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The adapter's engines: functions of buffers that know nothing of queues.
 * Callers have checked every length and pointer; engines check only the data.
 */

#ifndef SHCA_ENGINES_H
#define SHCA_ENGINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/compiler.h"

/* Which instruction set does the work, from the slowest up. All paths give the same bytes. */
enum shca_path {
	SHCA_PATH_PORTABLE,
	SHCA_PATH_AESNI,
	SHCA_PATH_AVX2,
	SHCA_PATH_AVX512,
	SHCA_PATH_COUNT,
};

/* "portable", "aesni", "avx2" or "avx512". */
const char *shca_path_name(enum shca_path path);
bool shca_path_usable(enum shca_path path);
enum shca_path shca_path_best(void);

/* An expanded key. It never changes, so all threads may share it. */
struct shca_key;

/* False if libgcrypt, which every path may call, refuses the key: equal halves in FIPS mode. */
bool shca_xts_key_is_usable(const uint8_t *bytes, size_t len);
/* A usable key. len is 32 or 64: the data key, then the tweak key. NULL if out of memory. */
struct shca_key *shca_key_new_xts(const uint8_t *bytes, size_t len);
/* len is 16 or 32. NULL if out of memory. */
struct shca_key *shca_key_new_gcm(const uint8_t *bytes, size_t len);
/* Whether any context may hold a copy. */
bool shca_key_is_cached(const struct shca_key *key);
/* Wipes the key. Every context must have forgotten it. */
void shca_key_free(struct shca_key *key);

/* RFC 3394. Writes len - 8 bytes; on a failed integrity check returns false and leaves zeros. */
bool shca_key_unwrap(const uint8_t *kek, size_t kek_len, const uint8_t *wrapped, size_t len,
		     uint8_t *plain);

/* The working state of one executor, used by one thread at a time. Jobs allocate nothing. */
struct shca_engines;

struct shca_engines *shca_engines_new(enum shca_path path);
void shca_engines_free(struct shca_engines *engines);
/* Whether a copy of the key is cached. Unlike the other calls, safe from any thread. */
bool shca_engines_holds(const struct shca_engines *engines, const struct shca_key *key);
/* Wipes the cached copies of the key. */
void shca_engines_forget(struct shca_engines *engines, const struct shca_key *key);

enum shca_sig_kind {
	SHCA_SIG_NONE,
	SHCA_SIG_DIF_CRC,
	SHCA_SIG_DIF_IP,
	SHCA_SIG_CRC32,
	SHCA_SIG_CRC32C,
	SHCA_SIG_CRC64,
};

/* Stored tags that exempt a T10-DIF block from every check. */
enum shca_escape {
	SHCA_ESCAPE_NONE,
	SHCA_ESCAPE_APP, /* application tag 0xffff */
	SHCA_ESCAPE_APP_REF, /* that, and reference tag 0xffffffff */
};

struct shca_sig {
	uint8_t kind; /* enum shca_sig_kind */
	bool seed_ones;
	/* The rest is for T10-DIF. */
	bool ref_counts;
	uint8_t escape; /* enum shca_escape */
	uint16_t app_tag;
	uint16_t app_mask; /* the bits of the application tag that a check compares */
	uint32_t ref_tag; /* of the job's first block */
};

static inline unsigned int
shca_sig_field_size(unsigned int kind)
{
	if (kind == SHCA_SIG_NONE)
		return 0;
	return kind == SHCA_SIG_CRC32 || kind == SHCA_SIG_CRC32C ? 4 : 8;
}

/* Block i is at data + i * data_stride, and its field at fields + i * field_stride. */
struct shca_blocks {
	uint8_t *data;
	uint8_t *fields;
	uint32_t data_stride;
	uint32_t field_stride;
	struct shca_sig sig;
};

enum shca_cipher {
	SHCA_CIPHER_NONE,
	SHCA_CIPHER_ENCRYPT,
	SHCA_CIPHER_DECRYPT,
};

/* In the order in which faults of one block are ranked. A CRC counts as a guard. */
enum shca_sig_part {
	SHCA_PART_NONE,
	SHCA_PART_GUARD,
	SHCA_PART_APP_TAG,
	SHCA_PART_REF_TAG,
};

struct shca_sig_fault {
	uint8_t part; /* enum shca_sig_part; the rest is valid unless SHCA_PART_NONE */
	uint32_t block;
	/* Whole fields, with the first byte of the stream in the top byte. */
	uint64_t stored;
	uint64_t computed;
};

/* The largest block_size of a job with field_in_unit. Others keep to IEEE 1619's 16 MiB. */
#define SHCA_MAX_BLOCK_WITH_FIELD 4160u

/*
 * For each block: check the source's field, run the cipher, make the destination's field. So a
 * field covers the data as it is stored beside it. With field_in_unit, the ciphertext's field
 * (8 bytes, anywhere in memory) covers the plaintext instead, and is the tail of the data unit.
 *
 * Each block is one XTS data unit of at least 16 bytes; with a signature its size is a multiple
 * of 8. Source and destination data are the same memory or disjoint, and so are their fields.
 */
struct shca_block_job {
	struct shca_blocks src;
	struct shca_blocks dst; /* data is NULL to check without output */
	uint32_t block_size;
	uint32_t blocks;
	/* One bit for each byte of a field, bit 7 for the first. */
	uint8_t check_mask;
	uint8_t copy_mask; /* taken from the source's field; 0 unless the field sizes are equal */
	uint8_t cipher; /* enum shca_cipher */
	bool field_in_unit;
	/* Both are 0 unless the job is a part of a block: see shca_job_can_resume(). */
	uint16_t part_start;
	uint16_t part_size;
	const struct shca_key *key;
	uint64_t tweak[2]; /* of the first block: low half, high half */
	struct shca_sig_fault fault; /* result: the first fault. It does not stop the job */
};

/* Memory ends up as if the jobs had run one after another, even if one reads another's output. */
void shca_run_blocks(struct shca_engines *engines, struct shca_block_job *jobs, unsigned int count);

#define SHCA_PART_ALIGN 512u

/*
 * Whether a block of such a job may be given in parts, which need not be side by side in memory.
 * Each part is a job of one block, for part_size bytes from byte part_start on, a multiple of
 * SHCA_PART_ALIGN; its data pointers are those of the part. The parts follow each other in one
 * call, and are alike otherwise. Each has a destination. The last has the fields, and gets the
 * fault. The answer does not depend on the job's pointers, key or number of blocks.
 */
bool shca_job_can_resume(const struct shca_engines *engines, const struct shca_block_job *job);

#define SHCA_PIECE_ALIGN 8u

/* Bytes of a block that lie in one place on each side. */
struct shca_piece {
	const uint8_t *src;
	uint8_t *dst; /* NULL to copy nothing; else apart from src */
	size_t size; /* a multiple of SHCA_PIECE_ALIGN, and not 0 */
};

/* The checksums of a block without a cipher that is given in pieces, as far as they have come. */
struct shca_running_sums {
	uint64_t src;
	uint64_t dst;
};

/*
 * These three do a job's work for one block. They take its signatures and masks, and none of its
 * memory. The last reads and writes a field where the job has one, and sets the job's fault unless
 * it has one already.
 */
struct shca_running_sums shca_pieces_begin(const struct shca_block_job *job);
void shca_pieces_add(const struct shca_engines *engines, const struct shca_block_job *job,
		     struct shca_running_sums *sums, const struct shca_piece *pieces,
		     unsigned int count);
void shca_pieces_end(struct shca_block_job *job, uint32_t block, struct shca_running_sums sums,
		     const uint8_t *src_field, uint8_t *dst_field);

/* Advances a bare CRC32C register: the caller seeds it and inverts the result. */
uint32_t shca_crc32c_update(uint32_t state, const uint8_t *data, size_t len);

#endif
