/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens TCP sockets that notice a dead peer, and send each FPDU at once. */

#include "iwarp/tcp.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/compiler.h"

/* A peer is dead if it neither answers nor takes a byte for this long. */
#define SILENCE_S 30
#define PROBE_EVERY_S 5
/* What any IP path carries (RFC 9293). */
#define LEAST_SEGMENT_SIZE 536

/* An accepted socket inherits them. */
static const struct {
	int level, name, value;
} options[] = {
	{ SOL_SOCKET, SO_REUSEADDR, 1 },
	{ SOL_SOCKET, SO_KEEPALIVE, 1 },
	{ SOL_TCP, TCP_NODELAY, 1 },
	{ SOL_TCP, TCP_KEEPIDLE, PROBE_EVERY_S },
	{ SOL_TCP, TCP_KEEPINTVL, PROBE_EVERY_S },
	{ SOL_TCP, TCP_USER_TIMEOUT, SILENCE_S * 1000 },
};

static int
give_up(int fd)
{
	const int error = errno;

	close(fd);
	return -error;
}

static int
open_bound(const struct mlx5sig_ip_port *local, unsigned int traffic_class)
{
	const union mlx5sig_sockaddr name = mlx5sig_sockaddr_of(local);
	const bool is_ipv4 = name.any.sa_family == AF_INET;
	const int fd = socket(name.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -errno;
	for (size_t i = 0; i < ARRAY_DIM(options); i++)
		if (setsockopt(fd, options[i].level, options[i].name, &options[i].value,
			       sizeof(options[i].value)) != 0)
			return give_up(fd);
	if (setsockopt(fd, is_ipv4 ? SOL_IP : SOL_IPV6, is_ipv4 ? IP_TOS : IPV6_TCLASS,
		       &traffic_class, sizeof(traffic_class)) != 0 ||
	    bind(fd, &name.any, sizeof(name)) != 0)
		return give_up(fd);
	return fd;
}

int
shiw_tcp_check_address(const struct in6_addr *address)
{
	const int fd = open_bound(&(struct mlx5sig_ip_port){ *address }, 0);

	return fd < 0 ? fd : close(fd);
}

int
shiw_tcp_listen(const struct mlx5sig_ip_port *local, unsigned int traffic_class)
{
	const int fd = open_bound(local, traffic_class);

	return fd < 0 || listen(fd, SOMAXCONN) == 0 ? fd : give_up(fd);
}

int
shiw_tcp_connect(struct mlx5sig_ip_port *local, const struct mlx5sig_ip_port *peer,
		 unsigned int traffic_class)
{
	union mlx5sig_sockaddr name = mlx5sig_sockaddr_of(peer);
	const int fd = open_bound(local, traffic_class);

	if (fd < 0)
		return fd;
	if ((connect(fd, &name.any, sizeof(name)) != 0 && errno != EINPROGRESS) ||
	    getsockname(fd, &name.any, &(socklen_t){ sizeof(name) }) != 0)
		return give_up(fd);
	*local = mlx5sig_ip_port_of(&name);
	return fd;
}

int
shiw_tcp_accept(int listener, struct mlx5sig_ip_port *peer)
{
	union mlx5sig_sockaddr name = { .v6 = { 0 } };
	const int fd = accept4(listener, &name.any, &(socklen_t){ sizeof(name) },
			       SOCK_NONBLOCK | SOCK_CLOEXEC);

	*peer = mlx5sig_ip_port_of(&name);
	return fd < 0 ? -errno : fd;
}

int
shiw_tcp_result(int fd)
{
	int error = 0;

	getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	return -error;
}

unsigned int
shiw_tcp_segment_size(int fd)
{
	int size = 0;

	getsockopt(fd, SOL_TCP, TCP_MAXSEG, &size, &(socklen_t){ sizeof(size) });
	return MIN(MAX(size, LEAST_SEGMENT_SIZE), UINT16_MAX);
}

unsigned int
shiw_tcp_unacknowledged(int fd)
{
	int count = 0;

	ioctl(fd, SIOCOUTQ, &count);
	return count;
}

void
shiw_tcp_abort_on_close(int fd)
{
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
		   sizeof(struct linger));
}
