/* SPDX-License-Identifier: BSD-3-Clause */

/* The TCP sockets. No call waits, and those that can fail return a negative errno. */

#ifndef SHCA_IWARP_TCP_H
#define SHCA_IWARP_TCP_H

#include "util/ip.h"

/* The address is this machine's, if a socket can be bound to it. */
int shiw_tcp_check_address(const struct in6_addr *address);
/* These three return a socket. A local port of 0 is any. */
int shiw_tcp_listen(const struct mlx5sig_ip_port *local, unsigned int traffic_class);
int shiw_tcp_connect(struct mlx5sig_ip_port *local, const struct mlx5sig_ip_port *peer,
		     unsigned int traffic_class);
int shiw_tcp_accept(int listener, struct mlx5sig_ip_port *peer);
/* Once a connecting socket is writable: how that has ended. */
int shiw_tcp_result(int fd);
/* The most bytes in one of its TCP segments. It grows with the peer's window. */
unsigned int shiw_tcp_segment_size(int fd);
/* The bytes that the peer has yet to acknowledge. */
unsigned int shiw_tcp_unacknowledged(int fd);
/* Makes close() send a reset. */
void shiw_tcp_abort_on_close(int fd);

#endif
