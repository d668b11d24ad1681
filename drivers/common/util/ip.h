/* SPDX-License-Identifier: BSD-3-Clause */

/* An adapter's IP address, which is also its GID. IPv4 is held as ::ffff:a.b.c.d. */

#ifndef MLX5SIG_UTIL_IP_H
#define MLX5SIG_UTIL_IP_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

struct mlx5sig_ip_port {
	struct in6_addr address;
	uint16_t port; /* in host order */
};

/* What the socket calls take and give. */
union mlx5sig_sockaddr {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static inline struct in6_addr
mlx5sig_ip_of_ipv4(in_addr_t address)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(UINT16_MAX), address } };
}

union mlx5sig_sockaddr mlx5sig_sockaddr_of(const struct mlx5sig_ip_port *place);
struct mlx5sig_ip_port mlx5sig_ip_port_of(const union mlx5sig_sockaddr *name);
/* Returns NULL, or what is wrong with it. */
const char *mlx5sig_ip_parse(const char *text, struct in6_addr *address);
/* Returns text. */
const char *mlx5sig_ip_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN]);
/* Whether the peer's GID is one machine's, and of the same IP version as our own. */
bool mlx5sig_ip_can_pair(const void *own_gid, const void *peer_gid);
/* What an error of softhca_bind() means. */
const char *mlx5sig_ip_bind_problem(int error);

#endif
