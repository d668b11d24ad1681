/* SPDX-License-Identifier: BSD-3-Clause */

/* What softhca-run and the preload library agree on: the device's names, and the environment. */

#ifndef SHCA_IDENTITY_H
#define SHCA_IDENTITY_H

#include <stdint.h>

#define SHUV_LIBRARY "libsofthca-uverbs.so"

#define SHUV_DEVARGS_VARIABLE "SOFTHCA_DEVARGS"
#define SHUV_ADDRESS_VARIABLE "SOFTHCA_ADDR"
#define SHUV_CAPTURE_VARIABLE "SOFTHCA_CAPTURE"
#define SHUV_COUNTERS_VARIABLE "SOFTHCA_COUNTERS"
#define SHUV_DENY_VARIABLE "SOFTHCA_DENY"
#define SHUV_DENY_PERMISSION "permission"
#define SHUV_DENY_DEVX "devx"

#define SHUV_DEVICE "mlx5_0"
#define SHUV_PCI_ADDRESS "0000:03:00.0"
#define SHUV_NODE "uverbs0"
#define SHUV_MAJOR 231
#define SHUV_MINOR 192
#define SHUV_CM_NODE "rdma_cm"
#define SHUV_CM_MAJOR 10
#define SHUV_CM_MINOR 122
#define SHUV_PORT 1
#define SHUV_PKEY 0xffff
/* A locally administered EUI-64. */
#define SHUV_GUID UINT64_C(0x020000fffe000001)

/* The PCI id of each of SOFTHCA_MODELS. Both stock DPDK drivers bind to the one that soft takes. */
static inline unsigned int
shuv_pci_device(uint32_t model)
{
	static const uint16_t ids[] = { 0xa2dc, 0x101d, 0xa2d6, 0xa2dc };

	return ids[model];
}

#endif
