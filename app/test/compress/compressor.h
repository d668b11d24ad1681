/* SPDX-License-Identifier: BSD-3-Clause */

/* Compress devices, xforms and bursts, as an application has them. */

#ifndef TEST_COMPRESSOR_H
#define TEST_COMPRESSOR_H

#include <rte_compressdev.h>
#include <rte_dev.h>
#include <rte_pmd_mlx5sig_common.h>

#include "suite.h"

#define MAX_XFORMS 1024
#define STATUS(name) RTE_COMP_OP_STATUS_##name
#define NO_ROOM STATUS(OUT_OF_SPACE_TERMINATED)

struct compressor {
	char name[RTE_DEV_NAME_MAX_LEN];
	uint8_t id;
	bool exists;
	void *xforms[MAX_XFORMS];
	unsigned int xform_count;
};

/* Device arguments for each model that has an engine, in each exec mode. */
extern const char *const every_compressor[6];

/* NULL if the driver refuses. */
struct compressor *compressor_probe(const char *args);
int compressor_configure(struct compressor *dev, uint16_t queues);
/* Configures the queues and starts the device. Returns the first failure. */
int compressor_start(struct compressor *dev, uint16_t queues, uint32_t depth);
/* A started device with one queue. */
struct compressor *compressor_open(const char *args, uint32_t depth);
/* Frees its xforms, then stops and closes it. */
void compressor_close(struct compressor *dev);
void compressor_remove(struct compressor *dev);

struct rte_compressdev_stats compressor_stats(const struct compressor *dev);
struct rte_pmd_mlx5sig_counters compressor_counters(const struct compressor *dev);
struct burst_queue compressor_queue(const struct compressor *dev, uint16_t queue);

/* NULL if the driver refuses. */
void *xform_try(struct compressor *dev, struct rte_comp_xform xform);
void *xform_new(struct compressor *dev, struct rte_comp_xform xform);
void xforms_free(struct compressor *dev);

#endif
