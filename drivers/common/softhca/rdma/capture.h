/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes a transport's packets to the file that softhca_capture_create() has made. */

#ifndef SHCA_RDMA_CAPTURE_H
#define SHCA_RDMA_CAPTURE_H

#include <sys/uio.h>

#include "core/hca.h"
#include "rdma/ip_header.h"

/* Returns a descriptor, or -1 if the binding names no file or it cannot be opened. */
int shca_capture_open(const struct softhca *hca, const struct softhca_binding *binding);
/* header is a UDP or TCP header with a checksum of 0. After a failure, *fd is closed and -1. */
void shca_capture(const struct softhca *hca, int *fd, const struct shca_route *route,
		  unsigned int protocol, struct iovec header, struct iovec payload);

#endif
