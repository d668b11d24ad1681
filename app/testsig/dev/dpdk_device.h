/* SPDX-License-Identifier: BSD-3-Clause */

/* The cryptodev and compressdev that a command runs on. */

#ifndef TESTSIG_DEV_DPDK_DEVICE_H
#define TESTSIG_DEV_DPDK_DEVICE_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_mempool.h>

#include "cli/options.h"

#define BURST 32
#define CRYPTO_DRIVER "crypto_mlx5sig"
#define COMPRESS_DRIVER "compress_mlx5sig"

struct device_size {
	uint16_t queues;
	uint32_t depth;
	uint32_t sessions; /* Or private xforms; for all the queues together. */
};

/* The first device of our driver of that kind. */
bool device_find(bool is_compress, uint8_t *id);

/* That device, or else a new one. Refuses devargs for one that the EAL options made. */
int device_find_or_create(bool is_compress, const char *devargs, uint8_t *id);

/* For a device of any driver. These give a negative errno. The caller frees the pool. */
int device_start_crypto(uint8_t id, struct device_size size, struct rte_mempool **session_pool);
int device_start_compress(uint8_t id, struct device_size size);

/* A crypto device, a compress device or both, started. All zeros is neither. */
struct device {
	bool has_crypto;
	uint8_t id;
	bool takes_wrapped_keys;
	struct rte_mempool *sessions;
	uint32_t sessions_per_queue;
	bool has_compress;
	uint8_t compress_id;
	uint16_t queues;
};

/* Starts DPDK, and takes the crypto_mlx5sig that the EAL options made, or else makes one. */
int device_open(struct device *device, const struct device_options *options,
		const struct block_options *blocks, struct device_size size);

/* The same with a queue pair and a session for each core, up to most_queues. */
int device_open_per_core(struct device *device, const struct device_options *options,
			 const struct block_options *blocks, unsigned int most_queues);

/* The same for compress_mlx5sig, with one xform for all queue pairs. */
int device_open_compress(struct device *device, const struct device_options *options,
			 unsigned int most_queues);

/* Safe after a failed open. Stops DPDK. */
void device_close(struct device *device);

#endif
