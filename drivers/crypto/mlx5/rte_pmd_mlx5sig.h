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
 * A queue pair can also be connected to a peer's RC QP. Its ops then move the blocks by RDMA, or
 * bind them to a key for the peer to use: see enum rte_pmd_mlx5sig_action.
 *
 * With cryptodev's raw data-path API, an op's digest points to its struct rte_pmd_mlx5sig_op, which
 * must stay until the op is dequeued.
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

/** Stored tags that exempt a block of the source from every check. */
enum rte_pmd_mlx5sig_escape {
	RTE_PMD_MLX5SIG_ESCAPE_NONE,
	RTE_PMD_MLX5SIG_ESCAPE_APP, /**< Application tag 0xffff (protection types 1 and 2). */
	RTE_PMD_MLX5SIG_ESCAPE_APP_REF, /**< That, and a reference tag of all ones (type 3). */
};

/** The blocks' metadata lies back to back in a buffer of its own (DIX), not after each block. */
#define RTE_PMD_MLX5SIG_FORMAT_SEPARATE (1u << 0)
/** All blocks have the same reference tag. Otherwise it grows by one a block. */
#define RTE_PMD_MLX5SIG_FORMAT_FIXED_REF_TAG (1u << 1)
/**
 * On the ciphertext side: the field covers the plaintext, and is encrypted with its block as one
 * data unit (512 + 8 bytes only). Otherwise it covers the ciphertext, and is not encrypted.
 */
#define RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED (1u << 2)
/**
 * The field starts the metadata, and its guard covers the data alone. Otherwise it ends the
 * metadata, and its guard also covers the metadata before it.
 */
#define RTE_PMD_MLX5SIG_FORMAT_FIELD_FIRST (1u << 3)

/** The format of the source or of the destination. */
struct rte_pmd_mlx5sig_format {
	uint8_t kind; /**< enum rte_pmd_mlx5sig_kind */
	uint8_t seed; /**< enum rte_pmd_mlx5sig_seed */
	uint8_t escape; /**< enum rte_pmd_mlx5sig_escape */
	union {
		/**
		 * Bytes of metadata for each block, a multiple of 8 with the field in it; 0 for the
		 * field alone. Only for T10-DIF and NVMe's kinds. The destination's other bytes are
		 * left as they are, and the cipher covers none of them.
		 */
		uint8_t metadata_size;
		uint8_t reserved0; /**< The same byte. */
	};
	uint32_t flags; /**< RTE_PMD_MLX5SIG_FORMAT_* */
	uint32_t reserved1[2];
};

/*
 * Masks have one bit for each byte of a field: bit 7 for the first. For a 16-byte field, each of
 * these three stands for its whole part.
 */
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
	void *fields; /**< With RTE_PMD_MLX5SIG_FORMAT_SEPARATE: the buffer of metadata. */
	uint32_t fields_len; /**< Its size in bytes; it may be longer than the op needs. */
	uint32_t ref_tag; /**< Of the op's first block. */
	uint16_t app_tag;
	union {
		__extension__ struct __attribute__((packed)) {
			uint16_t reserved0;
			/** The bits above ref_tag's: 32 for NVME32, 16 for NVME64, and else none.
			 */
			uint32_t ref_tag_high;
		};
		uint16_t reserved[3]; /**< The same bytes. */
	};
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
 * What an op does. For all but the first, one side of the session is the wire: bytes that an RDMA
 * carries. That side cannot have separate fields, and the session cannot be CHECK_ONLY.
 * cipher.data.length still counts the source's bytes, wherever they are.
 */
enum rte_pmd_mlx5sig_action {
	/** From m_src to m_dst. A connected queue pair refuses it. */
	RTE_PMD_MLX5SIG_ACTION_LOCAL,
	/** From m_src to the peer's memory, by RDMA write. */
	RTE_PMD_MLX5SIG_ACTION_WRITE,
	/** From the peer's memory to m_dst at dst_offset, by RDMA read. */
	RTE_PMD_MLX5SIG_ACTION_READ,
	/** Bind m_src to a key. Reading the key gives the session's output. */
	RTE_PMD_MLX5SIG_ACTION_BIND_SOURCE,
	/** Bind m_dst, at dst_offset, to a key. A write to the key is the session's input. */
	RTE_PMD_MLX5SIG_ACTION_BIND_DESTINATION,
	/**
	 * End the binding of remote.key, and report the check of the blocks that went through it.
	 * Unless the status is INVALID_ARGS, the key is dead and its buffers are free afterwards.
	 * rte_cryptodev_stop() ends all bindings too.
	 */
	RTE_PMD_MLX5SIG_ACTION_INVALIDATE,
};

/** The key is an lkey for the application's own verbs QPs, on the PD that it shares. */
#define RTE_PMD_MLX5SIG_KEY_SHARED_LOCAL (1u << 0)
/** The key is an rkey for the peers of those QPs. */
#define RTE_PMD_MLX5SIG_KEY_SHARED_REMOTE (1u << 1)

/** The wire side of an op. WRITE and READ take it, and a bind sets all but its flags. */
struct rte_pmd_mlx5sig_remote {
	uint64_t address;
	uint32_t key;
	/** The bytes there, with any fields. An op that needs more is refused; 0 sets no limit. */
	uint32_t length;
	/** For a bind: RTE_PMD_MLX5SIG_KEY_*, or 0 for a key for this queue pair's peer alone. */
	uint32_t flags;
	uint32_t reserved;
};

/**
 * The signature half of an op, in its private area.
 *
 * cipher.data.offset and cipher.data.length count source bytes, interleaved metadata included, and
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
	union {
		uint32_t action; /**< enum rte_pmd_mlx5sig_action */
		uint32_t reserved; /**< The same word: zero, a local op. */
	};
	/** Result: bytes of output, without separate fields; 0 unless SUCCESS or AUTH_FAILED. */
	uint64_t produced;
	/** Result: its field is RTE_PMD_MLX5SIG_FIELD_NONE unless AUTH_FAILED. */
	struct rte_pmd_mlx5sig_error error;
	struct rte_pmd_mlx5sig_remote remote; /**< Unused by a local op. */
};

/** The first initialisers of a struct rte_pmd_mlx5sig_conf. They let both structures grow. */
#define RTE_PMD_MLX5SIG_CONF_INIT \
	.size = sizeof(struct rte_pmd_mlx5sig_conf), .op_size = sizeof(struct rte_pmd_mlx5sig_op)

/** Bytes in a field of the given kind. */
static inline unsigned int
rte_pmd_mlx5sig_field_size(enum rte_pmd_mlx5sig_kind kind)
{
	switch (kind) {
	case RTE_PMD_MLX5SIG_NVME32:
	case RTE_PMD_MLX5SIG_NVME64:
		return 16;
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
 * decrypting. If both sides have a signature, that side's must be ENCRYPTED, as the adapter has no
 * other order for it; unless a side has a 16-byte field or more metadata than its field.
 *
 * @param session
 *   From rte_cryptodev_sym_session_create() on any device of this driver, for AES-XTS or the NULL
 *   cipher. The formats are checked against dev_id, and hold on every device.
 *   Or dev_id and the session are a crypto_scheduler's, whose workers are all of this driver.
 * @return
 *   0; -ENODEV if the device is not a crypto_mlx5sig; -EINVAL for a bad value; -ENOTSUP for what
 *   the adapter cannot do, for another driver's worker, and in a secondary process; -EPERM in a
 *   forked child. On failure the reason is logged and the session is unchanged.
 */
int rte_pmd_mlx5sig_session_set(uint8_t dev_id, void *session,
				const struct rte_pmd_mlx5sig_conf *conf);

/** One end of a connection. The application passes it to the other, by a socket or librdmacm. */
struct rte_pmd_mlx5sig_address {
	uint8_t gid[16]; /**< RoCEv2's: an IPv6 address, or ::ffff:a.b.c.d. */
	uint32_t qp_num;
	uint32_t psn; /**< Of the first packet that this end sends; 24 bits. */
	/** 256, 512, 1024, 2048 or 4096. A connection uses the smaller of its two ends'. */
	uint32_t mtu;
	uint32_t max_reads; /**< RDMA reads that this end answers at a time; 0 means 1. */
};

struct rte_pmd_mlx5sig_connection {
	/** From rte_pmd_mlx5sig_qp_address_get(). Its psn may be changed, and its mtu lowered. */
	struct rte_pmd_mlx5sig_address own;
	struct rte_pmd_mlx5sig_address peer;
	/** The wait for an ACK is 4.096 us times 2 to this power, at most 31; 0 means 16. */
	uint8_t ack_timeout;
	/** How often to send again before the peer counts as lost, at most 7; 0 means 7. */
	uint8_t retry_count;
	uint8_t traffic_class; /**< Of the IP header. */
	uint8_t reserved[13];
};

enum rte_pmd_mlx5sig_qp_state {
	RTE_PMD_MLX5SIG_QP_LOCAL,
	RTE_PMD_MLX5SIG_QP_CONNECTED,
	/** The connection has broken. All ops end with ERROR, until a connect or a disconnect. */
	RTE_PMD_MLX5SIG_QP_LOST,
};

/** The most keys that one queue pair can have bound at a time. */
#define RTE_PMD_MLX5SIG_MAX_BOUND_KEYS 4096

/*
 * The calls below take a queue pair that has been set up, on a device that is started or not. They
 * return 0, or log why not and return -ENODEV if the device is not a crypto_mlx5sig, -EINVAL for a
 * bad value, -EPERM in a forked child, -ENOMEM, -EIO, or what each one names.
 */

/**
 * Let that many keys be bound at a time, in place of the number so far, which is 0 at first. It
 * changes the QP number, so call it before rte_pmd_mlx5sig_qp_address_get().
 *
 * @return
 *   -EBUSY if the queue pair has a peer, unfinished ops or bound keys.
 */
int rte_pmd_mlx5sig_qp_reserve_keys(uint8_t dev_id, uint16_t qp_id, uint32_t count);

/**
 * Get what the peer must know, with a new random PSN.
 *
 * @return
 *   -ENETDOWN if the adapter has no IP address. softhca gets one from the device argument addr=.
 */
int rte_pmd_mlx5sig_qp_address_get(uint8_t dev_id, uint16_t qp_id,
				   struct rte_pmd_mlx5sig_address *own);

/**
 * Connect the queue pair to a peer's RC QP. It sends nothing, and does not wait for the peer.
 *
 * If the peer stops answering, or refuses a key or a range, the connection is lost. The ops in
 * flight then end with RTE_CRYPTO_OP_STATUS_ERROR and are never repeated, all bound keys die, and
 * the dequeue call that finds it raises RTE_CRYPTODEV_EVENT_ERROR.
 *
 * @return
 *   -EISCONN if it is connected; -EBUSY if it has unfinished ops; -EHOSTUNREACH if the peer's GID
 *   cannot be resolved.
 */
int rte_pmd_mlx5sig_qp_connect(uint8_t dev_id, uint16_t qp_id,
			       const struct rte_pmd_mlx5sig_connection *connection);

/** Make the queue pair local again. Unfinished ops end with ERROR, and all bound keys die. */
int rte_pmd_mlx5sig_qp_disconnect(uint8_t dev_id, uint16_t qp_id);

/** Returns an enum rte_pmd_mlx5sig_qp_state, or a negative errno. */
int rte_pmd_mlx5sig_qp_state_get(uint8_t dev_id, uint16_t qp_id);

#ifdef __cplusplus
}
#endif

#endif
