/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel's side of RDMA netlink. */

#ifndef SHCA_NETLINK_H
#define SHCA_NETLINK_H

#include <stddef.h>

/* Sends a netlink socket the answers to the requests in a datagram. */
void shuv_netlink_answer(int fd, const void *requests, size_t size);

#endif
