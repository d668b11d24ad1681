/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses, prints and converts an adapter's IP address, and puts the errors of binding it into
 * words. */

#include "util/ip.h"

#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>

union mlx5sig_sockaddr
mlx5sig_sockaddr_of(const struct mlx5sig_ip_port *place)
{
	union mlx5sig_sockaddr name = { .v6 = { AF_INET6, htobe16(place->port),
						.sin6_addr = place->address } };

	if (IN6_IS_ADDR_V4MAPPED(&place->address))
		name.v4 = (struct sockaddr_in){ AF_INET,
						htobe16(place->port),
						{ place->address.s6_addr32[3] } };
	return name;
}

struct mlx5sig_ip_port
mlx5sig_ip_port_of(const union mlx5sig_sockaddr *name)
{
	const struct in6_addr mapped = mlx5sig_ip_of_ipv4(name->v4.sin_addr.s_addr);

	return (struct mlx5sig_ip_port){ name->any.sa_family == AF_INET6 ? name->v6.sin6_addr :
									   mapped,
					 be16toh(name->v4.sin_port) };
}

static bool
is_unicast(const struct in6_addr *address)
{
	const in_addr_t v4 = be32toh(address->s6_addr32[3]);

	if (IN6_IS_ADDR_V4MAPPED(address))
		return v4 != INADDR_ANY && v4 != INADDR_BROADCAST && !IN_MULTICAST(v4);
	return !IN6_IS_ADDR_UNSPECIFIED(address) && !IN6_IS_ADDR_MULTICAST(address);
}

const char *
mlx5sig_ip_parse(const char *text, struct in6_addr *address)
{
	*address = (struct in6_addr){ .s6_addr32 = { [2] = htobe32(UINT16_MAX) } };
	if (inet_pton(AF_INET, text, &address->s6_addr32[3]) != 1 &&
	    inet_pton(AF_INET6, text, address) != 1)
		return "give an IPv4 or IPv6 address in numbers, such as 127.0.0.2";
	if (!is_unicast(address))
		return "it becomes the adapter's GID, so give one address of this machine";
	if (IN6_IS_ADDR_LINKLOCAL(address))
		return "a link-local address names no interface; give another";
	return NULL;
}

const char *
mlx5sig_ip_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN])
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		inet_ntop(AF_INET, &address->s6_addr32[3], text, INET6_ADDRSTRLEN);
	else
		inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
	return text;
}

bool
mlx5sig_ip_can_pair(const void *own_gid, const void *peer_gid)
{
	struct in6_addr own, peer;

	memcpy(&own, own_gid, sizeof(own));
	memcpy(&peer, peer_gid, sizeof(peer));
	return is_unicast(&peer) && IN6_IS_ADDR_V4MAPPED(&own) == IN6_IS_ADDR_V4MAPPED(&peer);
}

const char *
mlx5sig_ip_bind_problem(int error)
{
	if (error == EADDRINUSE)
		return "its UDP port 4791 is taken; each adapter needs an address of its own";
	if (error == EADDRNOTAVAIL)
		return "this machine has no such address; 'ip address' lists those it has";
	return strerror(error);
}
