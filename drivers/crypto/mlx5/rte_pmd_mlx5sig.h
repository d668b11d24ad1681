/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef RTE_PMD_MLX5SIG_H
#define RTE_PMD_MLX5SIG_H

/**
 * @file
 * Signatures (T10-DIF and CRCs) for sessions of the crypto_mlx5sig driver.
 *
 * Create an ordinary session for AES-XTS, or for the NULL cipher to get signatures alone.
 * Describe the source's and the destination's format with rte_pmd_mlx5sig_session_set(). Then fill
 * a struct rte_pmd_mlx5sig_op in each op's private area and use the ordinary burst calls.
 *
 * In every structure here zero is the default, and reserved members must be zero.
 */

#include <stdint.h>

#include <rte_pmd_mlx5sig_common.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The value that a guard or CRC starts from. */
enum rte_pmd_mlx5sig_seed {
	RTE_PMD_MLX5SIG_SEED_STANDARD, /**< Zero for T10-DIF, all ones for the CRCs. */
	RTE_PMD_MLX5SIG_SEED_ZERO,
	RTE_PMD_MLX5SIG_SEED_ONES,
};

/** Stored tags that exempt a T10-DIF block of the source from every check. */
enum rte_pmd_mlx5sig_escape {
	RTE_PMD_MLX5SIG_ESCAPE_NONE,
	RTE_PMD_MLX5SIG_ESCAPE_APP, /**< Application tag 0xffff (protection types 1 and 2). */
	RTE_PMD_MLX5SIG_ESCAPE_APP_REF, /**< That, and reference tag 0xffffffff (type 3). */
};

/** The fields lie back to back in a buffer of their own (DIX), not after their blocks. */
#define RTE_PMD_MLX5SIG_FORMAT_SEPARATE (1u << 0)
/** All blocks have the same reference tag. Otherwise it grows by one a block. */
#define RTE_PMD_MLX5SIG_FORMAT_FIXED_REF_TAG (1u << 1)
/**
 * On the ciphertext side: the field covers the plaintext, and is encrypted with its block as one
 * data unit (512 + 8 bytes only). Otherwise it covers the ciphertext, and is not encrypted.
 */
#define RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED (1u << 2)

/** The format of the source or of the destination. */
struct rte_pmd_mlx5sig_format {
	uint8_t kind; /**< enum rte_pmd_mlx5sig_kind */
	uint8_t seed; /**< enum rte_pmd_mlx5sig_seed */
	uint8_t escape; /**< enum rte_pmd_mlx5sig_escape */
	uint8_t reserved0;
	uint32_t flags; /**< RTE_PMD_MLX5SIG_FORMAT_* */
	uint32_t reserved1[2];
};

/* Masks have one bit for each byte of a field: bit 7 for the first. */
#define RTE_PMD_MLX5SIG_MASK_GUARD 0xc0
#define RTE_PMD_MLX5SIG_MASK_APP_TAG 0x30
#define RTE_PMD_MLX5SIG_MASK_REF_TAG 0x0f
#define RTE_PMD_MLX5SIG_MASK_ALL 0xff

/** Check the source and write nothing. The destination's format must be empty. */
#define RTE_PMD_MLX5SIG_CONF_CHECK_ONLY (1u << 0)

/** What a session does besides its cipher. Start it with RTE_PMD_MLX5SIG_CONF_INIT. */
struct rte_pmd_mlx5sig_conf {
	uint16_t size; /**< Of this structure, as the program was built. */
	uint16_t op_size; /**< Of struct rte_pmd_mlx5sig_op, likewise. */
	/** From the start of an op to its struct rte_pmd_mlx5sig_op; a multiple of 8. */
	uint32_t op_offset;
	uint32_t flags; /**< RTE_PMD_MLX5SIG_CONF_* */
	/**
	 * Data bytes in a block: 512, 520, 4048, 4096 or 4160. Each block is one XTS data unit, so
	 * the xform's dataunit_len must be 0 or that unit's size. Leave it 0 if neither side has a
	 * field for each block: the xform's data unit then holds.
	 */
	uint32_t block_size;
	struct rte_pmd_mlx5sig_format src; /**< Checked. */
	struct rte_pmd_mlx5sig_format dst; /**< Generated. */
	/** Bytes of the source's field that are not checked. */
	uint8_t ignore_mask;
	/**
	 * Bytes of the destination's field that are copied from the source's, right or wrong, and
	 * not generated. Both sides must be T10-DIF, or the same CRC.
	 */
	uint8_t copy_mask;
	/** Bits of the source's application tag that are not checked. */
	uint16_t app_tag_ignore_bits;
	/** What is added to the XTS tweak from one data unit to the next; 0 means 1. */
	uint32_t tweak_step;
};

/** Values for one side of one op. */
struct rte_pmd_mlx5sig_side {
	void *fields; /**< With RTE_PMD_MLX5SIG_FORMAT_SEPARATE: the buffer of fields. */
	uint32_t fields_len; /**< Its size in bytes; it may be longer than the op needs. */
	uint32_t ref_tag; /**< Of the op's first block. */
	uint16_t app_tag;
	uint16_t reserved[3];
};

/** The part of a field that failed its check. A CRC counts as a guard. */
enum rte_pmd_mlx5sig_field {
	RTE_PMD_MLX5SIG_FIELD_NONE,
	RTE_PMD_MLX5SIG_FIELD_GUARD,
	RTE_PMD_MLX5SIG_FIELD_APP_TAG,
	RTE_PMD_MLX5SIG_FIELD_REF_TAG,
};

/** The first fault of an op. Within a block the guard ranks first, the reference tag last. */
struct rte_pmd_mlx5sig_error {
	uint64_t block; /**< Counted from 0 within the op. */
	uint64_t stored; /**< The number found in the source. */
	uint64_t computed; /**< The number that was due. */
	uint32_t field; /**< enum rte_pmd_mlx5sig_field */
	uint32_t reserved;
};

/**
 * The signature half of an op, in its private area.
 *
 * cipher.data.offset and cipher.data.length count source bytes, interleaved fields included, and
 * the length must be a whole number of blocks. The driver never changes an mbuf's lengths, so the
 * destination's data_len must already cover the output.
 *
 * An op is in place if m_dst is NULL or names the same bytes as m_src. That needs blocks that are
 * equally far apart on both sides. Any other overlap is RTE_CRYPTO_OP_STATUS_INVALID_ARGS.
 *
 * A failed check is RTE_CRYPTO_OP_STATUS_AUTH_FAILED. All blocks have still been processed, so the
 * destination then holds unchecked data.
 */
struct rte_pmd_mlx5sig_op {
	struct rte_pmd_mlx5sig_side src;
	struct rte_pmd_mlx5sig_side dst;
	uint32_t dst_offset; /**< Where the output starts in m_dst. Unused if m_dst is NULL. */
	uint32_t reserved;
	/** Result: bytes of output in the mbuf chain; 0 unless SUCCESS or AUTH_FAILED. */
	uint64_t produced;
	/** Result: its field is RTE_PMD_MLX5SIG_FIELD_NONE unless AUTH_FAILED. */
	struct rte_pmd_mlx5sig_error error;
};

/** The first initialisers of a struct rte_pmd_mlx5sig_conf. They let both structures grow. */
#define RTE_PMD_MLX5SIG_CONF_INIT \
	.size = sizeof(struct rte_pmd_mlx5sig_conf), .op_size = sizeof(struct rte_pmd_mlx5sig_op)

/** Bytes in a field of the given kind. */
static inline unsigned int
rte_pmd_mlx5sig_field_size(enum rte_pmd_mlx5sig_kind kind)
{
	switch (kind) {
	case RTE_PMD_MLX5SIG_T10DIF:
	case RTE_PMD_MLX5SIG_T10DIF_IP:
	case RTE_PMD_MLX5SIG_CRC64:
		return 8;
	case RTE_PMD_MLX5SIG_CRC32:
	case RTE_PMD_MLX5SIG_CRC32C:
	case RTE_PMD_MLX5SIG_MESSAGE_CRC32C:
		return 4;
	default:
		return 0;
	}
}

/**
 * Give a session its signature formats, or replace them. None of its ops may be in flight.
 *
 * With a cipher, the ciphertext side is the destination when encrypting and the source when
 * decrypting. If both sides have a signature, that side's must be ENCRYPTED: the adapter has no
 * other order for it.
 *
 * @param session
 *   From rte_cryptodev_sym_session_create() on any device of this driver, for AES-XTS or the NULL
 *   cipher. The formats are checked against dev_id, and hold on every device.
 * @return
 *   0; -ENODEV if the device is not a crypto_mlx5sig; -EINVAL for a bad value; -ENOTSUP for what
 *   the adapter cannot do; -EPERM in a forked child. On failure the reason is logged and the
 * session is unchanged.
 */
int rte_pmd_mlx5sig_session_set(uint8_t dev_id, void *session,
				const struct rte_pmd_mlx5sig_conf *conf);

#ifdef __cplusplus
}
#endif

#endif
