/* SPDX-License-Identifier: BSD-3-Clause */

/* Every cryptodev and compressdev that DPDK has, whatever its driver. */

#ifndef TESTSIG_SHELL_DEVICES_H
#define TESTSIG_SHELL_DEVICES_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_mempool.h>

#include "cli/options.h"

#define MAX_DEVICES 128
#define MAX_CORES 16
#define DEVICE_AUTO 0

struct listed_device {
	const char *name;
	const char *driver;
	uint8_t id;
	bool is_compress;
	bool is_ours;
	uint64_t features;
	unsigned int max_queues; /* 0 for no limit. */
};

/* The choices of an argument: "auto" or "all" at 0, then each device's name at its number. */
extern const char *auto_or_device[1 + MAX_DEVICES];
extern const char *all_or_device[1 + MAX_DEVICES];

/* Starts DPDK, and makes our two devices unless the EAL options made either. */
int devices_probe(const struct device_options *options);

/* NULL past the last. */
const struct listed_device *devices_get(unsigned int number);

/* What DEVICE_AUTO stands for: ours, or else the first of its kind, or else NULL. */
const struct listed_device *devices_default(bool is_compress);

/* Makes room for two sessions or xforms a queue. The caller frees a cryptodev's pool. */
int devices_start(const struct listed_device *device, uint16_t queues, uint32_t ring_size,
		  struct rte_mempool **session_pool);

/* Stops the one that was started, if any. */
void devices_stop(void);

void devices_clear_stats(const struct listed_device *device);

/* Closes our devices, and stops DPDK. */
void devices_close(void);

#endif
