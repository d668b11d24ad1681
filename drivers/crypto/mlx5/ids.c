/* SPDX-License-Identifier: BSD-3-Clause */

/* The numbers that DPDK gives this driver. Most files need them, and none should need pmd.c. */

#include "pmd.h"

RTE_LOG_REGISTER(crypto_mlx5sig_logtype, pmd.crypto.mlx5sig, NOTICE)

uint8_t mlx5sig_crypto_driver_id;
