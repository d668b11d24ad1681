/* SPDX-License-Identifier: BSD-3-Clause */

/* An open adapter, as both PMDs use it. Calls return 0 or a negative errno, and log why. */

#ifndef MLX5SIG_DEV_DEVICE_H
#define MLX5SIG_DEV_DEVICE_H

#include <errno.h>
#include <sys/queue.h>

#include <bus_vdev_driver.h>

#include "backend/backend.h"
#include "backend/soft.h"
#include "dev/features.h"
#include "dev/mr.h"
#include "mlx5/log.h"
#include "prm/prm_cap.h"
#include "prm/prm_soft.h"
#include "rte_pmd_mlx5sig_common.h"
#include "util/devargs.h"

/* Bytes that may be written to the sink, from address 0. */
#define MLX5SIG_SINK_SIZE (UINT32_C(4) << 20)
#define MLX5SIG_SINK_UMEM_SIZE (64 << 10)

/* The device arguments that all our drivers take. */
struct mlx5sig_args {
	uint32_t socket_id;
	uint32_t timeout_ms;
	uint32_t trace; /* atomic: it changes while traffic runs */
	uint32_t cqe_size;
	uint32_t extend_regions; /* mr_ext_memseg_en */
	uint32_t register_mempools; /* mr_mempool_reg_en */
	uint32_t system_memory; /* sys_mem_en */
	uint32_t doorbell_mapping; /* sq_db_nc */
	bool has_stock_name; /* driver_name=mlx5_pci */
};

/* A PMD's own device arguments. */
struct mlx5sig_pmd_args {
	const char *keys; /* MLX5SIG_PMD_USAGE(), for the message about an unknown one */
	/* Returns 0, -ENOENT for an unknown key, or -EINVAL with the problem in arg. */
	int (*set)(void *values, struct mlx5sig_arg *arg);
	void *values;
};

/* Zeroed, page-aligned memory of the driver's that the adapter can reach. */
struct mlx5sig_umem {
	uint8_t *memory;
	struct mlx5sig_object object;
	const char *kind; /* of the object: "UMEM" or "region" */
};

struct mlx5sig_queue;
struct mlx5sig_report;

struct mlx5sig_tally {
	uint64_t ops;
	uint64_t refused;
	uint64_t failed;
};

struct mlx5sig_device {
	char name[RTE_DEV_NAME_MAX_LEN];
	const struct rte_vdev_device *vdev;
	struct rte_vdev_device renamed; /* with driver_name=: the copy of vdev that programs see */
	uint64_t serial; /* never 0, and unlike the device's address never reused */
	bool is_inherited; /* this process is a child of the one that opened it */
	/* With the queues' own tallies, the ops since the last stop. Modulo 2^64. */
	struct mlx5sig_tally tally;
	const struct mlx5sig_backend *backend;
	void *context; /* the back end's */
	void *pmd_private;
	/* The PMD's, while the device is whole. It is under mlx5sig_lists_lock(). */
	void (*describe)(const void *priv, struct mlx5sig_report *report);
	bool is_dead; /* atomic: a queue has reported it, and no QP has started since */
	struct mlx5sig_args args;
	struct prm_caps caps;
	struct prm_roce_caps roce_caps;
	struct prm_crypto_caps crypto_caps;
	struct prm_soft_caps soft_caps;
	struct rte_pmd_mlx5sig_info info;
	struct mlx5sig_withheld withheld;
	struct mlx5sig_object pd;
	struct mlx5sig_object uar;
	uint32_t eqn;
	/*
	 * The mkey for discarded output: the null mkey, or else one that repeats sink_umem.
	 * An mkey's entry must name sink_umem itself.
	 */
	struct mlx5sig_object sink;
	struct mlx5sig_umem sink_umem;
	struct mlx5sig_mr_table memory;
	uint64_t key_count;
	struct mlx5sig_soft_log soft_log;
	struct mlx5sig_log_limit command_log_limit;
	/* Both lists are under mlx5sig_lists_lock(). */
	LIST_HEAD(, mlx5sig_queue) queues;
	LIST_ENTRY(mlx5sig_device) link;
};

/* The end of a message about memory that could not be registered. */
static inline const char *
mlx5sig_memlock_advice(int error)
{
	return error == -ENOMEM ? "; raise the limit on locked memory (ulimit -l)" : "";
}

/* pmd/probe.c: reads the vdev's arguments, and opens the adapter that they choose. */
int mlx5sig_device_open(struct rte_vdev_device *vdev, const struct mlx5sig_pmd_args *pmd_args,
			struct mlx5sig_device **opened);
/* Returns 0, or in a forked child logs that it cannot do that, and returns -EPERM. */
int mlx5sig_device_check_owner(const struct mlx5sig_device *device, const char *action);
/* pmd/probe.c: the queues and objects must be gone. device may be NULL. */
void mlx5sig_device_close(struct mlx5sig_device *device);

#endif
