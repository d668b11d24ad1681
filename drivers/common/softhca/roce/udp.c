/* SPDX-License-Identifier: BSD-3-Clause */

/* The system calls on the UDP socket, with Linux's UDP_SEGMENT and UDP_GRO for batches. */

#include "roce/udp.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/compiler.h"
#include "util/ip.h"

/* The kernel lowers it to net.core.rmem_max and wmem_max. */
#define BUFFER_SIZE (4 << 20)

/* Room for the packet size, the traffic class and the hop limit. */
struct control {
	_Alignas(struct cmsghdr) uint8_t bytes[3 * CMSG_SPACE(sizeof(int))];
};

static const struct {
	int family; /* or AF_UNSPEC for both */
	int level, name, value;
} options[] = {
	{ AF_UNSPEC, SOL_SOCKET, SO_RCVBUF, BUFFER_SIZE },
	{ AF_UNSPEC, SOL_SOCKET, SO_SNDBUF, BUFFER_SIZE },
	{ AF_UNSPEC, SOL_UDP, UDP_GRO, 1 },
	/* On a socket that is not connected this makes the id 0, and the ICRC must know the id. */
	{ AF_INET, SOL_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO },
	{ AF_INET, SOL_IP, IP_RECVTOS, 1 },
	{ AF_INET, SOL_IP, IP_RECVTTL, 1 },
	{ AF_INET6, SOL_IPV6, IPV6_V6ONLY, 1 },
	{ AF_INET6, SOL_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_DO },
	{ AF_INET6, SOL_IPV6, IPV6_RECVTCLASS, 1 },
	{ AF_INET6, SOL_IPV6, IPV6_RECVHOPLIMIT, 1 },
	/* Other RoCE devices send no UDP checksum. */
	{ AF_INET6, SOL_UDP, UDP_NO_CHECK6_RX, 1 },
};

static union mlx5sig_sockaddr
address_of(const struct in6_addr *gid)
{
	return mlx5sig_sockaddr_of(&(struct mlx5sig_ip_port){ *gid, SHCA_ROCE_PORT });
}

int
shca_udp_open(const struct in6_addr *address)
{
	const union mlx5sig_sockaddr own = address_of(address);
	const int fd = socket(own.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	bool good = true;
	int error;

	if (fd < 0)
		return -errno;
	for (size_t i = 0; good && i < ARRAY_DIM(options); i++)
		if (options[i].family == AF_UNSPEC || options[i].family == own.any.sa_family)
			good = setsockopt(fd, options[i].level, options[i].name, &options[i].value,
					  sizeof(options[i].value)) == 0;
	if (good && bind(fd, &own.any, sizeof(own)) == 0)
		return fd;
	error = errno;
	close(fd);
	return -error;
}

static void
add_control(struct msghdr *message, int level, int type, const void *value, size_t size)
{
	struct cmsghdr *control =
		(struct cmsghdr *)((uint8_t *)message->msg_control + message->msg_controllen);

	control->cmsg_len = CMSG_LEN(size);
	control->cmsg_level = level;
	control->cmsg_type = type;
	memcpy(CMSG_DATA(control), value, size);
	message->msg_controllen += CMSG_SPACE(size);
}

int
shca_udp_send(int fd, struct shca_gso_batch *gso_batch)
{
	const bool is_ipv4 = shca_route_is_ipv4(&gso_batch->route);
	const int level = is_ipv4 ? SOL_IP : SOL_IPV6;
	const int traffic_class = gso_batch->route.traffic_class,
		  hop_limit = gso_batch->route.hop_limit;
	const uint16_t packet_size = gso_batch->packet_size;
	union mlx5sig_sockaddr to = address_of(&gso_batch->route.destination);
	struct control control = { 0 };
	struct msghdr message = { .msg_name = &to,
				  .msg_namelen = sizeof(to),
				  .msg_iov = &(struct iovec){ gso_batch->bytes, gso_batch->size },
				  .msg_iovlen = 1,
				  .msg_control = control.bytes };

	if (is_ipv4 != IN6_IS_ADDR_V4MAPPED(&gso_batch->route.source))
		return -EAFNOSUPPORT;
	/* Linux would take these for this machine. */
	if (is_ipv4 ? to.v4.sin_addr.s_addr == 0 : IN6_IS_ADDR_UNSPECIFIED(&to.v6.sin6_addr))
		return -EDESTADDRREQ;
	if (gso_batch->size > packet_size)
		add_control(&message, SOL_UDP, UDP_SEGMENT, &packet_size, sizeof(packet_size));
	add_control(&message, level, is_ipv4 ? IP_TOS : IPV6_TCLASS, &traffic_class, sizeof(int));
	add_control(&message, level, is_ipv4 ? IP_TTL : IPV6_HOPLIMIT, &hop_limit, sizeof(int));
	return sendmsg(fd, &message, 0) < 0 ? -errno : 0;
}

static void
read_control(struct shca_gso_batch *gso_batch, const struct cmsghdr *control)
{
	const int level = control->cmsg_level, type = control->cmsg_type;
	int value;

	if (level == SOL_IP && type == IP_TOS) {
		gso_batch->route.traffic_class = *CMSG_DATA(control);
		return;
	}
	memcpy(&value, CMSG_DATA(control), sizeof(value));
	if (level == SOL_UDP)
		gso_batch->packet_size = value;
	else if (level == SOL_IPV6 && type == IPV6_TCLASS)
		gso_batch->route.traffic_class = value;
	else
		gso_batch->route.hop_limit = value;
}

int
shca_udp_receive(int fd, struct shca_gso_batch *gso_batch)
{
	union mlx5sig_sockaddr from;
	struct control control;
	struct msghdr message = { .msg_name = &from,
				  .msg_namelen = sizeof(from),
				  .msg_iov = &(struct iovec){ gso_batch->bytes,
							      sizeof(gso_batch->bytes) },
				  .msg_iovlen = 1,
				  .msg_control = control.bytes,
				  .msg_controllen = sizeof(control.bytes) };
	const ssize_t size = recvmsg(fd, &message, 0);

	if (size < 0)
		return -errno;
	gso_batch->size = gso_batch->packet_size = size;
	gso_batch->route.source = mlx5sig_ip_port_of(&from).address;
	gso_batch->route.source_port = ntohs(from.v4.sin_port);
	for (struct cmsghdr *at = CMSG_FIRSTHDR(&message); at != NULL;
	     at = CMSG_NXTHDR(&message, at))
		read_control(gso_batch, at);
	return 0;
}

static uint32_t
memory_figure(int fd, unsigned int which)
{
	uint32_t figures[SK_MEMINFO_VARS] = { 0 };

	getsockopt(fd, SOL_SOCKET, SO_MEMINFO, figures, &(socklen_t){ sizeof(figures) });
	return figures[which];
}

size_t
shca_udp_buffer_size(int fd)
{
	return memory_figure(fd, SK_MEMINFO_RCVBUF);
}

uint32_t
shca_udp_overruns(int fd)
{
	return memory_figure(fd, SK_MEMINFO_DROPS);
}

int
shca_udp_open_monitor(void)
{
	const int fd =
		socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	return fd < 0 ? -errno : fd;
}

static ssize_t
room_in(const struct nlmsghdr *answer)
{
	const size_t fixed = NLMSG_SPACE(sizeof(struct inet_diag_msg));
	const struct rtattr *attribute = (const void *)((const uint8_t *)answer + fixed);

	for (int left = (int)(answer->nlmsg_len - fixed); RTA_OK(attribute, left);
	     attribute = RTA_NEXT(attribute, left)) {
		const uint32_t *figures = RTA_DATA(attribute);

		if (attribute->rta_type == INET_DIAG_SKMEMINFO)
			return figures[SK_MEMINFO_RCVBUF] -
			       MIN(figures[SK_MEMINFO_RCVBUF], figures[SK_MEMINFO_RMEM_ALLOC]);
	}
	return -ENODATA;
}

/* As ss(8) asks, which any user may. Linux has answered by the time that send() returns. */
ssize_t
shca_udp_room_at(int monitor, const struct in6_addr *address)
{
	const bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(address);
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		{ .sdiag_family = is_ipv4 ? AF_INET : AF_INET6,
		  .sdiag_protocol = IPPROTO_UDP,
		  .idiag_ext = 1 << (INET_DIAG_SKMEMINFO - 1),
		  .id = { .idiag_dport = htons(SHCA_ROCE_PORT),
			  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
	};
	union {
		struct nlmsghdr header;
		uint8_t bytes[1024];
	} answer;
	ssize_t size;

	if (is_ipv4)
		request.body.id.idiag_dst[0] = address->s6_addr32[3];
	else
		memcpy(request.body.id.idiag_dst, address, sizeof(*address));
	if (send(monitor, &request, sizeof(request), 0) < 0)
		return -errno;
	size = recv(monitor, &answer, sizeof(answer), 0);
	if (!NLMSG_OK(&answer.header, size) || answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return -ENOENT;
	return room_in(&answer.header);
}

static bool
has_address(const struct ifaddrs *interface, const struct in6_addr *address)
{
	const union mlx5sig_sockaddr *own = (const union mlx5sig_sockaddr *)interface->ifa_addr;
	struct in6_addr gid;

	if (own == NULL || (own->any.sa_family != AF_INET && own->any.sa_family != AF_INET6))
		return false;
	gid = mlx5sig_ip_port_of(own).address;
	return IN6_ARE_ADDR_EQUAL(&gid, address);
}

unsigned int
shca_udp_link_mtu(int fd, const struct in6_addr *address)
{
	struct ifreq request = { 0 };
	struct ifaddrs *all;

	if (getifaddrs(&all) != 0)
		return 0;
	for (const struct ifaddrs *interface = all; interface != NULL;
	     interface = interface->ifa_next)
		if (has_address(interface, address))
			snprintf(request.ifr_name, sizeof(request.ifr_name), "%s",
				 interface->ifa_name);
	freeifaddrs(all);
	return request.ifr_name[0] != '\0' && ioctl(fd, SIOCGIFMTU, &request) == 0 ?
		       request.ifr_mtu :
		       0;
}
