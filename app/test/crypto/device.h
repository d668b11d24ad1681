/* SPDX-License-Identifier: BSD-3-Clause */

/* Devices, sessions and bursts, as an application has them. */

#ifndef TEST_CRYPTO_DEVICE_H
#define TEST_CRYPTO_DEVICE_H

#include <rte_cryptodev.h>
#include <rte_pmd_mlx5sig.h>

#include "suite.h"

#define MAX_SESSIONS 1024

/* An op's private area holds the IV, and then the signature half. */
#define IV_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))
#define SIG_OFFSET (IV_OFFSET + 16)

#define SUCCESS RTE_CRYPTO_OP_STATUS_SUCCESS
#define AUTH_FAILED RTE_CRYPTO_OP_STATUS_AUTH_FAILED
#define INVALID_ARGS RTE_CRYPTO_OP_STATUS_INVALID_ARGS
#define INVALID_SESSION RTE_CRYPTO_OP_STATUS_INVALID_SESSION
#define NOT_PROCESSED RTE_CRYPTO_OP_STATUS_NOT_PROCESSED
#define OP_ERROR RTE_CRYPTO_OP_STATUS_ERROR

struct device {
	char name[RTE_CRYPTODEV_NAME_MAX_LEN];
	uint8_t id;
	bool exists;
	struct rte_mempool *session_pool;
	void *sessions[MAX_SESSIONS];
	unsigned int session_count;
};

/* The bytes 0, 1, 2 and so on. */
extern const uint8_t counting_key[64];

/* NULL if the driver refuses. */
struct device *device_probe(const char *args);
int device_configure(struct device *dev, uint16_t queues);
int device_queue_setup(struct device *dev, uint16_t queue, uint32_t depth);
/* Configures the queues and starts the device. Returns the first failure. */
int device_start(struct device *dev, uint16_t queues, uint32_t depth);
/* A started device with one queue. */
struct device *device_open(const char *args, uint32_t depth);
/* Frees its sessions, then stops, closes and removes it. */
void device_remove(struct device *dev);

struct rte_cryptodev_info device_info(const struct device *dev);
struct rte_cryptodev_stats device_stats(const struct device *dev);
struct rte_pmd_mlx5sig_counters device_counters(const struct device *dev);
void device_inject(const struct device *dev, enum rte_pmd_mlx5sig_fault fault, uint32_t nth,
		   uint32_t period);

/* For encryption. */
struct rte_crypto_sym_xform xts_xform(const uint8_t *key, uint16_t key_len, uint32_t unit);
struct rte_crypto_sym_xform gcm_xform(const uint8_t *key, uint16_t key_len, uint16_t aad_len,
				      uint16_t tag_len);
/* NULL if the driver refuses. */
void *session_try(struct device *dev, struct rte_crypto_sym_xform xform);
void *session_new(struct device *dev, struct rte_crypto_sym_xform xform);
void session_free_last(struct device *dev);
void sessions_free(struct device *dev);

/* In scratch memory, with room for a signature half that has grown. */
struct rte_crypto_op *op_new(void *session);

static inline uint8_t *
op_iv(struct rte_crypto_op *op)
{
	return rte_crypto_op_ctod_offset(op, uint8_t *, IV_OFFSET);
}

static inline struct rte_pmd_mlx5sig_op *
op_sig(struct rte_crypto_op *op)
{
	return rte_crypto_op_ctod_offset(op, struct rte_pmd_mlx5sig_op *, SIG_OFFSET);
}

/* Queue 0 must take all of them at once. */
void ops_enqueue(const struct device *dev, struct rte_crypto_op **ops, unsigned int count);
/* Exactly these must come back from queue 0, in order. */
void ops_collect(const struct device *dev, struct rte_crypto_op **ops, unsigned int count);
/* Passes any number of ops through a queue; false if one is lost, doubled or out of turn. */
bool ops_pump(const struct device *dev, uint16_t queue, struct rte_crypto_op **ops,
	      unsigned int count);
/* Returns the op's status. */
int op_run(const struct device *dev, struct rte_crypto_op *op);

#endif
