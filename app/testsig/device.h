/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TESTSIG_DEVICE_H
#define TESTSIG_DEVICE_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_mempool.h>

#include "options.h"

#define BURST 32

/* A started crypto device with one queue pair. All zeros is a closed one. */
struct device {
	bool is_open;
	uint8_t id;
	bool takes_wrapped_keys;
	struct rte_mempool *sessions;
};

/* Starts DPDK, and takes the crypto_mlx5sig that the EAL options made, or else makes one. */
int device_open(struct device *device, const struct options *options);

/* Also after device_open() failed. */
void device_close(struct device *device);

#endif
