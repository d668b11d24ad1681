/* SPDX-License-Identifier: BSD-3-Clause */

/* The general services QP (QP 1). Like the kernel's driver, it uses only mailboxes and WQEs. */

#ifndef SHCA_UVERBS_CM_IB_GSI_H
#define SHCA_UVERBS_CM_IB_GSI_H

#include <netinet/in.h>

#include "uverbs/cm/ib/mad.h"

struct shcm_gsi;

/* These two need the preload library's lock. The first returns 0 or an errno. */
int shcm_gsi_open(struct shcm_gsi **opened);
void shcm_gsi_close(struct shcm_gsi *gsi);

const struct in6_addr *shcm_gsi_gid(const struct shcm_gsi *gsi);
/* Becomes readable when there may be something to receive. */
int shcm_gsi_fd(const struct shcm_gsi *gsi);
/* Returns when the adapter has sent it, so a program may exit at once. */
void shcm_gsi_send(struct shcm_gsi *gsi, const struct in6_addr *to, unsigned int traffic_class,
		   const uint8_t mad[MAD_SIZE]);
/* False if nothing is waiting. A datagram that is not the size of a MAD is dropped. */
bool shcm_gsi_receive(struct shcm_gsi *gsi, struct in6_addr *from, uint8_t mad[MAD_SIZE]);

#define SHCM_HOP_LIMIT 64

/* A removal flushes the receives, which makes the descriptor readable. */
bool shcm_gsi_is_removed(const struct shcm_gsi *gsi);

#endif
