/* SPDX-License-Identifier: BSD-3-Clause */

/* What a device can do, and how a driver describes itself. */

#ifndef MLX5SIG_DEV_CAPS_H
#define MLX5SIG_DEV_CAPS_H

#include "dev/device.h"
#include "util/soft_args.h"

#define MLX5SIG_COMMON_ARGS \
	"name=<text> socket_id=<n> timeout_ms=<n> trace=0|1 cqe_size=64|128 mr_ext_memseg_en=0|1 " \
	"mr_mempool_reg_en=0|1 sys_mem_en=0|1 sq_db_nc=0|1|2"
#define MLX5SIG_CARD_ARGS "ibdev=<name> pci=<address> cmd_fd=<n> pd_handle=<n>"
#define MLX5SIG_ALL_ARGS(own) MLX5SIG_CARD_ARGS " " SOFTHCA_ARGS " " own " " MLX5SIG_COMMON_ARGS

/*
 * For dpdk-pmdinfo.py: the generator of these strings exists only in DPDK's own build. The script
 * would miss a string that follows printable bytes, hence the zero.
 */
#define MLX5SIG_PMD_INFO(name, args) \
	static const char name##_pmd_info[] __rte_used = \
		"\0PMD_INFO_STRING= {\"name\": \"" #name "\", \"params\": \"" args \
		"\", \"pci_ids\": []}"

#define MLX5SIG_HAS_ENGINE(device, name) \
	((mlx5sig_usable_info(device).engines >> RTE_PMD_MLX5SIG_ENGINE_##name & 1) != 0)

/* Sets the device's info from its capabilities. */
void mlx5sig_info_fill(struct mlx5sig_device *device);

#endif
