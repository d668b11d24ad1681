/* SPDX-License-Identifier: BSD-3-Clause */

/* What softhca-run and the preload library agree on: the device's names, and the environment. */

#ifndef SHCA_IDENTITY_H
#define SHCA_IDENTITY_H

#include <netinet/in.h>
#include <stdint.h>
#include <stdio.h>

#define SHUV_LIBRARY "libsofthca-uverbs.so"

#define SHUV_SYSFS_VARIABLE "SYSFS_PATH"
#define SHUV_DEVARGS_VARIABLE "SOFTHCA_DEVARGS"
#define SHUV_ADDRESS_VARIABLE "SOFTHCA_ADDR"
#define SHUV_TRANSPORT_VARIABLE "SOFTHCA_TRANSPORT"
#define SHUV_ROCE "roce"
#define SHUV_IWARP "iwarp"
#define SHUV_MPA_REVISION_VARIABLE "SOFTHCA_MPA_REVISION"
#define SHUV_MPA_CRC_VARIABLE "SOFTHCA_MPA_CRC"
#define SHUV_MPA_CRC_OFF "off"
#define SHUV_CAPTURE_VARIABLE "SOFTHCA_CAPTURE"
#define SHUV_COUNTERS_VARIABLE "SOFTHCA_COUNTERS"
#define SHUV_DENY_VARIABLE "SOFTHCA_DENY"
#define SHUV_DENY_PERMISSION "permission"
#define SHUV_DENY_DEVX "devx"

#define SHUV_DEVICE "mlx5_0"
#define SHUV_DEVICE_INDEX 0
#define SHUV_FIRMWARE "0.0.0000"
#define SHUV_PCI_ADDRESS "0000:03:00.0"
#define SHUV_NODE "uverbs0"
#define SHUV_MAJOR 231
#define SHUV_MINOR 192
#define SHUV_CM_NODE "rdma_cm"
#define SHUV_CM_MAJOR 10
#define SHUV_CM_MINOR 122
#define SHUV_PORT 1
#define SHUV_GIDS 8
#define SHUV_PKEY 0xffff
/* A locally administered EUI-64. */
#define SHUV_GUID UINT64_C(0x020000fffe000001)
/* The first address that an adapter tries if it was given none. */
#define SHUV_FIRST_ADDRESS "127.0.0.1"

/* Places in the tree. No machine has the platform, so it hides nothing. */
#define SHUV_NODE_FOLDER "dev/infiniband"
#define SHUV_SYSFS_PLATFORM "devices/softhca"
#define SHUV_SYSFS_PORT "class/infiniband/" SHUV_DEVICE "/ports/1"
/* The port's files as they read in an outage, and one that a process locks during its own. */
#define SHUV_SYSFS_OUTAGE "outage"
#define SHUV_SYSFS_OUTAGE_LOCK SHUV_SYSFS_OUTAGE "/lock"
/* As InfiniBand encodes a link's physical states. */
#define SHUV_LINK_DISABLED 3
#define SHUV_LINK_UP 5
/* A GID as sysfs shows it: eight groups of four digits, with colons between. */
#define SHUV_GID_TEXT_SIZE 40

static inline const char *
shuv_gid_text(const struct in6_addr *gid, char text[SHUV_GID_TEXT_SIZE])
{
	char *next = text;

	for (size_t i = 0; i < sizeof(*gid) / sizeof(uint16_t); i++)
		next += sprintf(next, "%s%04x", i > 0 ? ":" : "", ntohs(gid->s6_addr16[i]));
	return text;
}

/*
 * The PCI id of each of SOFTHCA_MODELS. Stock software binds by id and then goes by capabilities.
 * UCX 1.13 and DPDK 22.11's crypto driver do not know BlueField-3's, so BlueField-2's stands in.
 */
static inline unsigned int
shuv_pci_device(uint32_t model)
{
	static const uint16_t ids[] = { 0xa2d6, 0x101d, 0xa2d6, 0xa2d6 };

	return ids[model];
}

#endif
