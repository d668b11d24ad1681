/* SPDX-License-Identifier: BSD-3-Clause */

/* For the benchmarks that go through rte_cryptodev: a device with one queue pair, and its bursts.
 */

#ifndef DEVTOOLS_MEASURE_CRYPTODEV_H
#define DEVTOOLS_MEASURE_CRYPTODEV_H

#include <rte_cryptodev.h>

#include "measure.h"

#define MAX_BURST 32
#define DESCRIPTORS 256
#define OP_PRIVATE_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

struct device {
	uint8_t id;
	struct rte_mempool *sessions;
};

/* Starts the device that the EAL options made under this name. */
static inline struct device
device_start(const char *name, unsigned int sessions)
{
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY, .nb_queue_pairs = 1 };
	struct rte_cryptodev_qp_conf queue = { .nb_descriptors = DESCRIPTORS };
	const int id = rte_cryptodev_get_dev_id(name);

	if (id < 0)
		errx(EXIT_FAILURE, "there is no %s; give --vdev %s", name, name);
	require(rte_cryptodev_configure(id, &config) == 0, "cannot configure the device");
	queue.mp_session = rte_cryptodev_sym_session_pool_create(
		name, sessions, rte_cryptodev_sym_get_private_session_size(id), 0, 0,
		SOCKET_ID_ANY);
	require(queue.mp_session != NULL &&
			rte_cryptodev_queue_pair_setup(id, 0, &queue, SOCKET_ID_ANY) == 0 &&
			rte_cryptodev_start(id) == 0,
		"cannot start the device");
	return (struct device){ id, queue.mp_session };
}

static inline void
ops_alloc(struct rte_crypto_op *ops[MAX_BURST], uint16_t private_bytes)
{
	struct rte_mempool *pool = rte_crypto_op_pool_create(
		"ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, MAX_BURST, 0, private_bytes, SOCKET_ID_ANY);

	require(pool != NULL && rte_crypto_op_bulk_alloc(pool, RTE_CRYPTO_OP_TYPE_SYMMETRIC, ops,
							 MAX_BURST),
		"cannot allocate the ops");
	for (size_t i = 0; i < MAX_BURST; i++) {
		ops[i]->sess_type = RTE_CRYPTO_OP_WITH_SESSION;
		memset(RTE_PTR_ADD(ops[i], OP_PRIVATE_OFFSET), 0, private_bytes);
	}
}

/* Returns once every op is back. */
static inline void
device_run(struct device device, struct rte_crypto_op **ops, uint16_t count)
{
	struct rte_crypto_op *done[MAX_BURST];

	for (uint16_t sent = 0, received = 0; received < count;) {
		if (sent < count)
			sent += rte_cryptodev_enqueue_burst(device.id, 0, ops + sent, count - sent);
		received += rte_cryptodev_dequeue_burst(device.id, 0, done, count - received);
	}
}

#endif
