/* SPDX-License-Identifier: BSD-3-Clause */

/* A crypto device: its arguments, what its adapter offers, and its keys. */

#ifndef MLX5SIG_CRYPTO_PMD_H
#define MLX5SIG_CRYPTO_PMD_H

#include <cryptodev_pmd.h>

#include "queue/mmo.h"
#include "rte_pmd_mlx5sig.h"
#include "wqe/bsf.h"

#define MLX5SIG_MAX_QUEUE_PAIRS 1024
#define MLX5SIG_XTS_IV_SIZE 16
#define MLX5SIG_MAX_KEY_SIZE 80
#define MLX5SIG_MAX_DATA_UNIT (1 << 20)
/* The most entries that a pass adds to the SGEs of a block or data unit. */
#define MLX5SIG_PASS_ENTRIES 4
/* Each slot has this much after its GCM metadata, for the engine's unwanted copy of the AAD. */
#define MLX5SIG_SLOT_AAD_SIZE 64
/* The most data in one group. Its wire bytes fit the sink. */
#define MLX5SIG_MAX_GROUP_DATA (MLX5SIG_SINK_SIZE / 2)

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
	bool ipsec_opt;
	uint32_t bench_kind; /* enum rte_pmd_mlx5sig_kind */
	uint32_t bench_job; /* enum mlx5sig_bench_job */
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
	struct rte_cryptodev *dev;
	struct mlx5sig_crypto_args args;
	/* What the adapter offers. */
	bool has_xts;
	bool has_gcm;
	bool has_signatures;
	bool wrapped_keys;
	uint32_t mkey_capacity;
	uint32_t max_gcm_size; /* of AAD, payload and tag together */
	struct rte_cryptodev_capabilities capabilities[6];

	struct mlx5sig_object login;
	/* These three are under the lock in session.c. */
	struct mlx5sig_key_list *keys;
	size_t key_buckets;
	LIST_ENTRY(mlx5sig_crypto) link;

	uint64_t wrong_tag; /* the syndromes of a wrong GCM tag; 0 until the self-test has run */
	bool refuses_gcm_encryption; /* as the self-test found */
	pthread_mutex_t self_test_lock;
	bool awaits_key; /* the self-test of XTS needs a wrapped key of the application's */
	uint16_t tried_key_size;
	uint8_t tried_key[MLX5SIG_MAX_KEY_SIZE]; /* the last one that worked, still wrapped */
};

static inline struct mlx5sig_crypto *
mlx5sig_crypto_of(const struct rte_cryptodev *dev)
{
	return *(struct mlx5sig_crypto **)dev->data->dev_private;
}

/* ids.c. Every device has this id, whatever its driver_name, so a session is valid on all. */
extern uint8_t mlx5sig_crypto_driver_id;
/* For a public call: finds a device of ours, on which this process may take that action. */
int mlx5sig_cryptodev_get(uint8_t dev_id, const char *action, struct rte_cryptodev **found);
/* While a device holds it, rte_cryptodev_driver_id_get("crypto_mlx5") gives that id. */
void mlx5sig_crypto_take_stock_name(void);
void mlx5sig_crypto_return_stock_name(void);

/* view.c */
extern const struct mlx5sig_view_ops mlx5sig_crypto_view_ops;

/* dek.c: all but mlx5sig_login() need the lock in session.c. */
int mlx5sig_login(struct mlx5sig_crypto *crypto);
int mlx5sig_key_get(struct mlx5sig_crypto *crypto, enum prm_key_purpose purpose,
		    const uint8_t *bytes, size_t size, struct mlx5sig_key **found);
void mlx5sig_key_put(struct mlx5sig_crypto *crypto, struct mlx5sig_key *key);
/* Destroys the keys of sessions that were never freed, and the login. */
void mlx5sig_keys_destroy(struct mlx5sig_crypto *crypto);

/* selftest.c: a wrong answer withholds a feature, and is no failure of the call. */
int mlx5sig_crypto_self_test(struct mlx5sig_crypto *crypto);
/* Refuses a wrapped key with which ops fail. The first good one serves to test the adapter's XTS.
 */
int mlx5sig_crypto_self_test_key(struct mlx5sig_crypto *crypto,
				 const struct rte_crypto_sym_xform *xform);

#endif
