/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * All that differs between the releases of DPDK since 22.11. Enumerators and members cannot be
 * tested for, so the version tells.
 */

#ifndef MLX5SIG_COMPAT_H
#define MLX5SIG_COMPAT_H

#include <rte_version.h>

#define MLX5SIG_DPDK_SINCE(year, month) (RTE_VERSION >= RTE_VERSION_NUM(year, month, 0, 0))

#define MLX5SIG_HAS_LZ4 MLX5SIG_DPDK_SINCE(23, 3)
#define MLX5SIG_HAS_QP_ERROR_QUERY MLX5SIG_DPDK_SINCE(23, 3)
#define MLX5SIG_HAS_QP_DEPTH MLX5SIG_DPDK_SINCE(24, 7)
#define MLX5SIG_HAS_QP_RESET MLX5SIG_DPDK_SINCE(24, 11)
#define MLX5SIG_HAS_DICTIONARIES MLX5SIG_DPDK_SINCE(25, 11)

#if !MLX5SIG_DPDK_SINCE(23, 3)
#define rte_cryptodev_get_aead_algo_string(algo) rte_crypto_aead_algorithm_strings[algo]
#define rte_cryptodev_get_cipher_algo_string(algo) rte_crypto_cipher_algorithm_strings[algo]
#define rte_tel_data_add_dict_uint rte_tel_data_add_dict_u64
#endif

#endif
