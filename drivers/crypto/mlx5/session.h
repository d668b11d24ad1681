/* SPDX-License-Identifier: BSD-3-Clause */

/* A session, and the WQE template that each device makes of it. */

#ifndef MLX5SIG_CRYPTO_SESSION_H
#define MLX5SIG_CRYPTO_SESSION_H

#include "pmd.h"

/* Which BSFs an mkey takes. A card fixes that when the mkey is made. */
enum mlx5sig_bsfs {
	MLX5SIG_BSF_SIGNATURE = 1,
	MLX5SIG_BSF_CIPHER = 2,
	MLX5SIG_BSF_BOTH = MLX5SIG_BSF_SIGNATURE | MLX5SIG_BSF_CIPHER,
};

/*
 * A session's shape is all that decides which steps its ops take: these flags, and in the lowest
 * bits its enum mlx5sig_bsfs. A flag for the destination is the source's, shifted by the side.
 */
enum mlx5sig_shape {
	MLX5SIG_SIGNED_SOURCE = 1 << 2,
	MLX5SIG_SIGNED_DESTINATION = MLX5SIG_SIGNED_SOURCE << MLX5SIG_DESTINATION,
	MLX5SIG_SEPARATE_SOURCE = 1 << 4,
	MLX5SIG_SEPARATE_DESTINATION = MLX5SIG_SEPARATE_SOURCE << MLX5SIG_DESTINATION,
	MLX5SIG_MAPS_SOURCE = 1 << 6, /* the mkey does, so a local op is an RDMA read */
	MLX5SIG_CHECK_ONLY = 1 << 7,
	MLX5SIG_HAS_VALUES = 1 << 8, /* ops have a struct rte_pmd_mlx5sig_op */
	MLX5SIG_HAS_MESSAGE = 1 << 9, /* the signature is one CRC for the op */
	MLX5SIG_OP_IS_UNIT = 1 << 10, /* the session has no data unit size */
	MLX5SIG_FENCED_UMR = 1 << 11,
	MLX5SIG_NO_STRIDES = 1 << 12, /* there are separate fields, but no strided blocks */
	MLX5SIG_IN_PASSES = 1 << 13, /* see passes/passes.h; an op's length can also ask for it */
	/* These are an op's own: the side that the mkey does not map is on the wire. */
	MLX5SIG_REMOTE = 1 << 14,
	MLX5SIG_BINDS = 1 << 15, /* and someone else posts the RDMA */
};

/* The format of the source or the destination, as the data path needs it. */
struct mlx5sig_format {
	struct mlx5sig_domain signature;
	uint8_t field_size; /* after each block, or after the message */
	uint8_t metadata_size; /* with the field in it */
	bool separate;
	/* The rest is zero unless the session is in passes. */
	uint8_t field_offset; /* in the metadata; the guard covers what comes before */
	uint8_t wide_guard_size; /* for a 16-byte field, whose guard alone the adapter makes */
	uint16_t padding; /* zeros in front, which make a block of the signature's size */
	uint64_t padding_crc; /* what they flip in a wide guard */
};

/* What one pass of the adapter over the blocks does. */
enum mlx5sig_pass {
	MLX5SIG_PASS_CHECKS = 1 << 0,
	MLX5SIG_PASS_MOVES = 1 << 1, /* the data, from the source to the destination */
	MLX5SIG_PASS_CIPHERS = 1 << 2,
	MLX5SIG_PASS_SIGNS = 1 << 3,
};

#define MLX5SIG_MAX_PASSES 3

struct mlx5sig_binding;
struct mlx5sig_crypto_qp;

/*
 * A copy of enqueue.c's post_op() for one shape. It posts the stretch's ops, the first of which has
 * that binding, and returns the binding of one that needs another copy. NULL if it stops otherwise.
 */
typedef const struct mlx5sig_binding *mlx5sig_instance_t(struct mlx5sig_crypto_qp *qp,
							 const struct mlx5sig_binding *binding,
							 struct mlx5sig_stretch *stretch);

/* How a session's ops become WQEs. The mkey with the BSFs maps one side: the memory domain. */
struct mlx5sig_wqe_template {
	/* By the side that the mkey maps. With a peer, that is whichever is local. */
	uint8_t signature_bsf[MLX5SIG_SIDES][PRM_BSF_SIZE];
	uint8_t cipher_bsf[MLX5SIG_SIDES][PRM_BSF_SIZE];
	struct mlx5sig_format formats[MLX5SIG_SIDES];
	enum mlx5sig_side mkey_side;
	enum mlx5sig_bsfs bsfs;
	unsigned int shape; /* enum mlx5sig_shape */
	mlx5sig_instance_t *instance; /* NULL if only the general one takes this shape */
	/* The data bytes that cannot be split between groups; 0 if the op is one data unit. */
	uint32_t unit_size;
	uint32_t group_data; /* the most in one group */
	uint32_t tweak_step;
	uint32_t op_offset; /* of struct rte_pmd_mlx5sig_op; 0 if ops have none */
	uint32_t strides[MLX5SIG_SIDES]; /* the bytes of an mbuf chain for each unit */
	uint32_t tails[MLX5SIG_SIDES]; /* and after the last unit: a message's CRC */
	uint8_t passes[MLX5SIG_MAX_PASSES + 1]; /* enum mlx5sig_pass; a zero ends them */
	uint8_t check_mask;
	uint8_t copy_mask;
	bool big_endian_tweak;
	bool has_blocks;
	bool has_message;
	bool check_only;
};

enum mlx5sig_algorithm {
	MLX5SIG_NULL_CIPHER,
	MLX5SIG_XTS,
	MLX5SIG_GCM,
	MLX5SIG_GMAC,
	MLX5SIG_NULL_AUTH,
};

/* A session as one device runs it. */
struct mlx5sig_binding {
	struct mlx5sig_wqe_template tmpl;
	/* The device's serial, never 0. Atomic, as is next, and stored last to publish the rest. */
	uint64_t serial;
	struct mlx5sig_binding *next;
	struct mlx5sig_crypto *crypto;
	struct mlx5sig_key *key;
	enum mlx5sig_algorithm algorithm;
	uint32_t data_unit; /* the xform's */
	uint16_t iv_offset;
	uint16_t aad_length;
	uint8_t tag_length;
	bool encrypts; /* or makes a GMAC */
	bool has_null_cipher; /* chained with the GMAC */
	uint8_t gcm_params[prm_gcm_params_size];
	struct mlx5sig_bench *bench; /* NULL unless its ops have stand-ins: see bench/ */
};

/*
 * cryptodev checks only a session's driver, so a session may meet any of our devices, and outlive
 * them all. It keeps what is needed to bind it to another.
 */
struct mlx5sig_session {
	struct mlx5sig_binding first;
	struct rte_crypto_sym_xform xform; /* it points to key */
	struct rte_pmd_mlx5sig_conf conf; /* all zeros until rte_pmd_mlx5sig_session_set() */
	uint8_t *key; /* in secret memory, or NULL */
	struct rte_cryptodev_sym_session *twin; /* atomic; for raw ops. A twin's is itself */
	uint64_t refused_by; /* the serial of the last device that cannot run it */
	bool is_self_test; /* the device arguments for benchmarks do not apply */
};

/* NULL until the session has been bound to that device. Acquire pairs with add_binding(). */
static inline const struct mlx5sig_binding *
mlx5sig_find_binding(const struct mlx5sig_session *session, uint64_t serial)
{
	const struct mlx5sig_binding *binding = &session->first;

	while (binding != NULL &&
	       unlikely(__atomic_load_n(&binding->serial, __ATOMIC_ACQUIRE) != serial))
		binding = __atomic_load_n(&binding->next, __ATOMIC_ACQUIRE);
	return binding;
}

static inline bool
mlx5sig_only_authenticates(const struct mlx5sig_binding *binding)
{
	return binding->algorithm == MLX5SIG_GMAC || binding->algorithm == MLX5SIG_NULL_AUTH;
}

static inline bool
mlx5sig_op_is_symmetric(const struct rte_crypto_op *op)
{
	return op->type == RTE_CRYPTO_OP_TYPE_SYMMETRIC &&
	       op->sess_type == RTE_CRYPTO_OP_WITH_SESSION;
}

/* Whether the op has a session of this driver's. */
static inline bool
mlx5sig_op_has_session(const struct rte_crypto_op *op)
{
	const struct rte_cryptodev_sym_session *session =
		mlx5sig_op_is_symmetric(op) ? op->sym->session : NULL;

	return session != NULL && session->driver_id == mlx5sig_crypto_driver_id;
}

static inline struct mlx5sig_session *
mlx5sig_session_of(const struct rte_crypto_op *op)
{
	return CRYPTODEV_GET_SYM_SESS_PRIV(op->sym->session);
}

/* All of a struct rte_pmd_mlx5sig_op that a local op needs. */
#define MLX5SIG_LOCAL_OP_SIZE offsetof(struct rte_pmd_mlx5sig_op, remote)

/* Whether the op is long enough for that much of the structure, as far as its pool tells. */
static inline bool
mlx5sig_op_has_values(const struct rte_crypto_op *op, uint32_t op_offset, size_t size)
{
	return op->mempool == NULL || op_offset + size <= op->mempool->elt_size;
}

static inline struct rte_pmd_mlx5sig_op *
mlx5sig_op_values(struct rte_crypto_op *op, const struct mlx5sig_wqe_template *tmpl)
{
	return rte_crypto_op_ctod_offset(op, struct rte_pmd_mlx5sig_op *, tmpl->op_offset);
}

/* Whether the adapter has data units of that size; but for the largest, also blocks. */
static inline bool
mlx5sig_has_size(const struct prm_caps *caps, uint32_t size)
{
	const unsigned int selector = prm_selector_for(size);

	return selector != 0 && (selector != PRM_SELECTOR_4048 || caps->sig_block_4048);
}

/*
 * The smallest data unit in which that many bytes are a whole unit, or a short last one; 0 if there
 * is none. Not all adapters have 4048, and it is a short 4096.
 */
static SPECIALIZED uint32_t
mlx5sig_selector_for_one_unit(uint32_t length)
{
#pragma GCC unroll 8
	for (uint32_t selector = 1; selector <= PRM_SELECTOR_1M; selector++) {
		const uint32_t unit = prm_selector_bytes(selector);

		if (length == unit || (length < unit && prm_xts_length_is_valid(length, unit)))
			return selector;
	}
	return 0;
}

/* The raw orders keep the fields out of the cipher, and allow no signature on the plaintext. */
static inline enum prm_crypto_order
mlx5sig_cipher_order(bool maps_ciphertext, bool is_raw)
{
	if (maps_ciphertext)
		return is_raw ? PRM_ORDER_MEMORY_RAW : PRM_ORDER_MEMORY_WITH_FIELDS;
	return is_raw ? PRM_ORDER_WIRE_RAW : PRM_ORDER_WIRE_WITH_FIELDS;
}

#define SESSION_FAIL(binding, error, format, ...) \
	MLX5SIG_FAIL(error, "%s: session refused: " format, (binding)->crypto->device->name, \
		     ##__VA_ARGS__)

/* session.c */
int mlx5sig_session_configure(struct rte_cryptodev *dev, struct rte_crypto_sym_xform *xform,
			      struct rte_cryptodev_sym_session *generic);
void mlx5sig_session_clear(struct rte_cryptodev *dev, struct rte_cryptodev_sym_session *generic);
/* conf may be NULL. A failure leaves nothing to clear. */
int mlx5sig_session_init(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto,
			 const struct rte_crypto_sym_xform *xform,
			 const struct rte_pmd_mlx5sig_conf *conf);
void mlx5sig_session_fini(struct mlx5sig_session *session);
/* For a session's first op on a device. Returns 0, or a negative errno. */
int mlx5sig_session_bind(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto);
/* Sessions can bind to a device between these calls. The second destroys the DEKs left. */
void mlx5sig_sessions_admit(struct mlx5sig_crypto *crypto);
void mlx5sig_sessions_dismiss(struct mlx5sig_crypto *crypto);

/* binding.c: sets all but the serial and next. A failure leaves no key behind. */
int mlx5sig_binding_build(struct mlx5sig_binding *binding, struct mlx5sig_crypto *crypto,
			  const struct mlx5sig_session *session);
/* The xform that does a chain's work, if the other one is NULL. Otherwise the first, as it is. */
struct rte_crypto_sym_xform mlx5sig_xform_of_chain(const struct rte_crypto_sym_xform *chain);
/* The features that the self-test must have passed for an xform with that description. */
uint32_t mlx5sig_features_of(enum mlx5sig_algorithm algorithm,
			     const struct rte_pmd_mlx5sig_conf *conf);

/* enqueue.c */
mlx5sig_instance_t *mlx5sig_instance_for(unsigned int shape);

/* template.c: sets binding->tmpl. */
int mlx5sig_template_build(struct mlx5sig_binding *binding,
			   const struct rte_pmd_mlx5sig_conf *conf);

#endif
