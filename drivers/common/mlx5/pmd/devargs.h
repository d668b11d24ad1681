/* SPDX-License-Identifier: BSD-3-Clause */

/* The device arguments that all PMDs take. util/devargs.h explains the tables. */

#ifndef MLX5SIG_PMD_DEVARGS_H
#define MLX5SIG_PMD_DEVARGS_H

#include "dev/device.h"
#include "util/soft_args.h"

/* What DPDK's own mlx5 drivers report as their driver_name. */
#define MLX5SIG_STOCK_NAME "mlx5_pci"

/* pmd/devargs.c expands the parsers of these two tables. */
/* clang-format off */
#define MLX5SIG_CARD_ARG_TABLE(ARG, UNLISTED) \
	ARG("ibdev", "<name>", set_ibdev(card, arg)) \
	ARG("pci", "<address>", set_pci(card, arg)) \
	ARG("cmd_fd", "<n>", set_optional(arg, INT_MAX, &card->cmd_fd, &card->has_cmd_fd)) \
	ARG("pd_handle", "<n>", set_optional(arg, UINT32_MAX, &card->pd_handle, &card->has_pd_handle))
/* clang-format on */

/* clang-format off */
#define MLX5SIG_COMMON_ARG_TABLE(ARG, UNLISTED) \
	ARG("name", "<text>", set_name(device, arg)) \
	ARG("driver_name", MLX5SIG_STOCK_NAME, set_driver_name(args, arg)) \
	ARG("socket_id", "<n>", mlx5sig_arg_u32(arg, 0, RTE_MAX_NUMA_NODES - 1, &args->socket_id)) \
	ARG("timeout_ms", "<n>", mlx5sig_arg_u32(arg, 1, MAX_TIMEOUT_MS, &args->timeout_ms)) \
	ARG("trace", "0|1", mlx5sig_arg_u32(arg, 0, 1, &args->trace)) \
	ARG("cqe_size", "64|128", set_cqe_size(args, arg)) \
	ARG("mr_ext_memseg_en", "0|1", mlx5sig_arg_u32(arg, 0, 1, &args->extend_regions)) \
	ARG("mr_mempool_reg_en", "0|1", mlx5sig_arg_u32(arg, 0, 1, &args->register_mempools)) \
	ARG("sys_mem_en", "0|1", mlx5sig_arg_u32(arg, 0, 1, &args->system_memory)) \
	ARG("sq_db_nc", "0|1|2", mlx5sig_arg_u32(arg, 0, 2, &args->doorbell_mapping)) \
	UNLISTED("tx_db_nc", mlx5sig_arg_u32(arg, 0, 2, &args->doorbell_mapping)) \
	UNLISTED("class", ignore_bus_arg(arg)) \
	UNLISTED("driver", ignore_bus_arg(arg)) \
	UNLISTED("probe_opt_en", ignore_bus_arg(arg))
/* clang-format on */

/* All the arguments of a PMD that has this table of its own. */
#define MLX5SIG_PMD_USAGE(TABLE) \
	MLX5SIG_ARGS_USAGE(MLX5SIG_CARD_ARG_TABLE) \
	SOFTHCA_ARGS MLX5SIG_ARGS_USAGE(TABLE) MLX5SIG_ARGS_USAGE(MLX5SIG_COMMON_ARG_TABLE)

/*
 * For dpdk-pmdinfo.py: the generator of these strings exists only in DPDK's own build. The script
 * would miss a string that follows printable bytes, hence the zero.
 */
#define MLX5SIG_PMD_INFO(name, usage) \
	static const char name##_pmd_info[] __rte_used = \
		"\0PMD_INFO_STRING= {\"name\": \"" #name "\", \"params\": \"" usage \
		"\", \"pci_ids\": []}"

/*
 * Sets the device's name and args and the PMD's own values. Then opens the back end: the card if
 * one is named, or else a softhca.
 */
int mlx5sig_devargs_apply(struct mlx5sig_device *device, const char *text,
			  const struct mlx5sig_pmd_args *pmd_args);

#endif
