/* SPDX-License-Identifier: BSD-3-Clause */

/* The crypto PMD's own declarations. */

#ifndef MLX5SIG_CRYPTO_PMD_H
#define MLX5SIG_CRYPTO_PMD_H

#include <cryptodev_pmd.h>

#include "queue/mmo.h"
#include "rte_pmd_mlx5sig.h"
#include "wqe/bsf.h"

#define MLX5SIG_XTS_IV_SIZE 16
#define MLX5SIG_MAX_KEY_SIZE 80
/* Each slot has this much after its GCM metadata, for a copy of the AAD that nobody wants. */
#define MLX5SIG_SLOT_AAD_SIZE 64
/* The most data in one group. Its wire bytes fit the sink, and its fields the bench buffer. */
#define MLX5SIG_MAX_GROUP_DATA (MLX5SIG_SINK_SIZE / 2)
#define MLX5SIG_BENCH_FIELDS_SIZE (MLX5SIG_MAX_GROUP_DATA / 512 * 8)

struct mlx5sig_crypto_args {
	uint64_t keytag;
	uint32_t max_queue_pairs;
	uint32_t max_segments;
	uint32_t credential_id;
	uint32_t kek_id;
	uint32_t data_unit;
	bool has_data_unit;
	bool has_credential;
	bool xts_only; /* algo=0 */
	enum rte_pmd_mlx5sig_kind bench_kind;
	uint8_t credential[PRM_WRAPPED_CREDENTIAL_SIZE];
};

/* A key in the adapter, shared by all sessions with the same bytes. */
struct mlx5sig_key {
	LIST_ENTRY(mlx5sig_key) link;
	struct mlx5sig_object dek;
	uint32_t users;
	enum prm_key_purpose purpose;
	uint16_t size;
	_Alignas(uint32_t) uint8_t bytes[MLX5SIG_MAX_KEY_SIZE]; /* rte_jhash() reads words */
};

LIST_HEAD(mlx5sig_key_list, mlx5sig_key);

struct mlx5sig_crypto {
	struct mlx5sig_device *device;
	struct mlx5sig_crypto_args args;
	/* What the adapter offers. */
	bool has_xts;
	bool has_gcm;
	bool has_signatures;
	bool wrapped_keys;
	uint32_t mkey_capacity;
	struct rte_cryptodev_capabilities capabilities[4];

	struct mlx5sig_object login;
	/* These three are under the lock of mlx5sig_crypto_session.c. */
	struct mlx5sig_key_list *keys;
	size_t key_buckets;
	LIST_ENTRY(mlx5sig_crypto) link;

	uint64_t wrong_tag; /* its syndromes, as the self-test saw them; 0 before that */
	pthread_mutex_t self_test_lock;
	bool awaits_key; /* the self-test of XTS needs a wrapped key of the application's */
};

/* Which BSFs an mkey takes. A card fixes that when the mkey is made. */
enum mlx5sig_bsfs {
	MLX5SIG_BSF_SIGNATURE = 1,
	MLX5SIG_BSF_CIPHER = 2,
	MLX5SIG_BSF_BOTH = MLX5SIG_BSF_SIGNATURE | MLX5SIG_BSF_CIPHER,
};

/* The format of the source or the destination, as the data path needs it. */
struct mlx5sig_format {
	struct mlx5sig_domain signature;
	enum prm_domain domain;
	uint8_t field_size; /* after each block, or after the message */
	bool separate;
};

/* How a session's ops become WQEs. The mkey with the BSFs maps one side: the memory domain. */
struct mlx5sig_wqe_template {
	uint8_t signature_bsf[PRM_BSF_SIZE];
	uint8_t cipher_bsf[PRM_BSF_SIZE];
	struct mlx5sig_format formats[MLX5SIG_SIDES];
	enum mlx5sig_side mkey_side;
	enum mlx5sig_bsfs bsfs;
	unsigned int signed_sides; /* a bit for each side that has fields */
	/* The data bytes that cannot be split between groups; 0 if the op is one data unit. */
	uint32_t unit_size;
	uint32_t group_data; /* the most in one group */
	uint32_t tweak_step;
	uint32_t op_offset; /* of struct rte_pmd_mlx5sig_op; 0 if ops have none */
	uint32_t strides[MLX5SIG_SIDES]; /* of a grain with its field */
	bool big_endian_tweak;
	bool may_be_flat; /* see mlx5sig_crypto_flat.c */
	bool has_blocks;
	bool has_message;
	bool check_only;
	bool bench; /* the destination's fields go to the queue's own buffer */
};

enum mlx5sig_algorithm {
	MLX5SIG_NULL_CIPHER,
	MLX5SIG_XTS,
	MLX5SIG_GCM,
};

/* A session as one device runs it. */
struct mlx5sig_binding {
	struct mlx5sig_wqe_template tmpl;
	/* Atomic, as is next. It is the device's, and is set last; no device has 0. */
	uint64_t serial;
	struct mlx5sig_binding *next;
	struct mlx5sig_crypto *crypto;
	struct mlx5sig_key *key;
	enum mlx5sig_algorithm algorithm;
	uint32_t data_unit; /* the xform's */
	uint16_t iv_offset;
	uint16_t aad_length;
	uint8_t tag_length;
	bool encrypts;
	uint8_t gcm_params[prm_gcm_params_size];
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
	uint64_t refused_by; /* the serial of the last device that cannot run it */
	bool is_self_test; /* the device arguments for benchmarks do not apply */
};

struct mlx5sig_transform_mkey {
	struct mlx5sig_object object;
	/* The low bit of a count that starts at 1. Each UMR must give it, or errors go unreported.
	 */
	bool error_count;
};

struct mlx5sig_crypto_slot {
	struct mlx5sig_transform_mkey mkeys[MLX5SIG_BSF_BOTH]; /* by enum mlx5sig_bsfs, less one */
	struct mlx5sig_object psvs[MLX5SIG_SIDES];
	struct mlx5sig_object
		message_psv; /* not the slot's: a message keeps it for all its groups */
	uint32_t data_before; /* of the op, in earlier groups */
};

/* What is left of one side of the op that is being posted. */
struct mlx5sig_sgl_cursor {
	const struct mlx5sig_sge *sge;
	uint32_t offset; /* within the piece */
	uint32_t stride; /* chain bytes for each grain */
	uint32_t tail; /* chain bytes after the last grain: a message's CRC */
	struct mlx5sig_sge fields; /* if separate */
};

/* What a group's BSFs take from its op: the values for its first block. */
struct mlx5sig_first_block {
	uint64_t tweak[2];
	uint32_t ref_tags[MLX5SIG_SIDES];
	uint16_t app_tags[MLX5SIG_SIDES];
	uint32_t selector; /* the size selector if the op is one data unit, or else 0 */
};

/* The op that is being posted. */
struct mlx5sig_op_state {
	struct mlx5sig_sgl_cursor cursors[MLX5SIG_SIDES];
	struct mlx5sig_first_block first;
	uint32_t data_done;
	uint32_t data_left;
	uint32_t unit_size;
	uint32_t group_data;
	uint32_t message_psv;
};

struct mlx5sig_crypto_qp {
	struct mlx5sig_queue queue;
	struct mlx5sig_crypto *crypto;
	struct mlx5sig_op_state state;
	uint64_t serial; /* the device's */
	const struct mlx5sig_binding *binding; /* of the op that is being posted */
	bool fence_is_due; /* the last WQE checks a GCM tag, and no other may overtake it */
	bool learns_wrong_tag; /* the self-test is sending a forgery */
	uint32_t messages;
	struct mlx5sig_crypto_slot slots[MLX5SIG_MAX_SLOTS];
	struct mlx5sig_mkey_pool pool;
	struct mlx5sig_umem bench_fields;
};

static inline struct mlx5sig_crypto *
mlx5sig_crypto_of(const struct rte_cryptodev *dev)
{
	return *(struct mlx5sig_crypto **)dev->data->dev_private;
}

static inline struct mlx5sig_crypto_qp *
mlx5sig_crypto_qp_of(struct mlx5sig_queue *queue)
{
	return container_of(queue, struct mlx5sig_crypto_qp, queue);
}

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

#define SESSION_FAIL(binding, error, format, ...) \
	MLX5SIG_FAIL(error, "%s: session refused: " format, (binding)->crypto->device->name, \
		     ##__VA_ARGS__)

extern uint8_t mlx5sig_crypto_driver_id;

/* mlx5sig_crypto_keys.c: the caller has the lock of mlx5sig_crypto_session.c, but for the login. */
int mlx5sig_login(struct mlx5sig_crypto *crypto);
int mlx5sig_key_get(struct mlx5sig_crypto *crypto, enum prm_key_purpose purpose,
		    const uint8_t *bytes, size_t size, struct mlx5sig_key **found);
void mlx5sig_key_put(struct mlx5sig_crypto *crypto, struct mlx5sig_key *key);
/* Destroys the keys of sessions that were never freed, and the login. */
void mlx5sig_keys_destroy(struct mlx5sig_crypto *crypto);

/* mlx5sig_crypto_session.c */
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
/* Between these calls, sessions may have keys in the device. The second destroys those left. */
void mlx5sig_sessions_admit(struct mlx5sig_crypto *crypto);
void mlx5sig_sessions_dismiss(struct mlx5sig_crypto *crypto);

/* mlx5sig_crypto_binding.c: sets all but the serial and next. A failure leaves no key behind. */
int mlx5sig_binding_build(struct mlx5sig_binding *binding, struct mlx5sig_crypto *crypto,
			  const struct mlx5sig_session *session);
/* The features that the self-test must have passed for an xform with that description. */
uint32_t mlx5sig_features_of(enum mlx5sig_algorithm algorithm,
			     const struct rte_pmd_mlx5sig_conf *conf);

/* mlx5sig_crypto_recipe.c: bench_kind is for a conf that is all zeros. */
int mlx5sig_template_build(struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf,
			   enum rte_pmd_mlx5sig_kind bench_kind);

/* mlx5sig_crypto_selftest.c: a wrong answer withholds a feature, and is no failure of the call. */
int mlx5sig_crypto_self_test(struct mlx5sig_crypto *crypto);
/* Before an XTS xform is bound, on an adapter that takes wrapped keys. */
int mlx5sig_crypto_self_test_key(struct mlx5sig_crypto *crypto,
				 const struct rte_crypto_sym_xform *xform);

/* mlx5sig_crypto_qp.c: conf needs only the depth, socket, id and is_self_test. */
int mlx5sig_crypto_qp_create(struct mlx5sig_crypto *crypto, struct mlx5sig_queue_conf conf,
			     struct mlx5sig_crypto_qp **created);
void mlx5sig_crypto_qp_destroy(struct mlx5sig_crypto_qp *qp);
int mlx5sig_crypto_qp_setup(struct rte_cryptodev *dev, uint16_t id,
			    const struct rte_cryptodev_qp_conf *conf, int socket);
int mlx5sig_crypto_qp_release(struct rte_cryptodev *dev, uint16_t id);

/* mlx5sig_crypto_burst.c */
extern const struct mlx5sig_queue_ops mlx5sig_crypto_hooks;
uint16_t mlx5sig_enqueue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count);
uint16_t mlx5sig_dequeue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count);

/* mlx5sig_crypto_flat.c */
mlx5sig_post_run_t mlx5sig_post_flat;

/* mlx5sig_crypto_plan.c: checks an op for XTS or the NULL cipher, and sets qp->plan. */
bool mlx5sig_prepare_op(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
			const struct mlx5sig_binding *binding);

/* mlx5sig_crypto_blocks.c */
/* Whether every grain of the planned op fits in a WQE. */
bool mlx5sig_op_fits(const struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl);
enum mlx5sig_status mlx5sig_post_blocks(struct mlx5sig_crypto_qp *qp,
					const struct mlx5sig_wqe_template *tmpl);

/* mlx5sig_crypto_gcm.c */
bool mlx5sig_prepare_gcm(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
			 const struct mlx5sig_binding *binding);
enum mlx5sig_status mlx5sig_post_gcm(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
				     const struct mlx5sig_binding *binding, bool begun);

#endif
