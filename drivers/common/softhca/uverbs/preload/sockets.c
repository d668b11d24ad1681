/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The libc calls that reach RDMA netlink. The program gets a socket of NETLINK_USERSOCK instead,
 * which binds, polls and receives like any netlink socket, but has no kernel behind it. A send to
 * the kernel therefore fails, and is then answered here. Sends that succeed cost nothing more.
 */

#include <errno.h>
#include <linux/netlink.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>

#include "uverbs/preload/netlink.h"
#include "uverbs/preload/preload.h"

#define LONGEST_REQUEST 4096

static atomic_bool has_stand_in;

static int
option_of(int fd, int name)
{
	int value = -1;

	getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

static bool
was_for_kernel(ssize_t result, int fd, const struct sockaddr_nl *to)
{
	bool is_ours;

	if (result >= 0 || errno != ECONNREFUSED || !has_stand_in)
		return false;
	is_ours = option_of(fd, SO_DOMAIN) == AF_NETLINK &&
		  option_of(fd, SO_PROTOCOL) == NETLINK_USERSOCK && (to == NULL || to->nl_pid == 0);
	errno = ECONNREFUSED;
	return is_ours;
}

ssize_t
shuv_after_send(ssize_t result, int fd, const void *to, const void *bytes, size_t size)
{
	if (!was_for_kernel(result, fd, to))
		return result;
	shuv_netlink_answer(fd, bytes, size);
	return (ssize_t)size;
}

static ssize_t
answer_gathered(int fd, const struct msghdr *message)
{
	uint8_t bytes[LONGEST_REQUEST];
	size_t size = 0;

	for (size_t i = 0; i < message->msg_iovlen; i++) {
		const struct iovec *part = &message->msg_iov[i];

		if (part->iov_len > sizeof(bytes) - size) {
			errno = EMSGSIZE;
			return -1;
		}
		if (part->iov_len > 0)
			memcpy(bytes + size, part->iov_base, part->iov_len);
		size += part->iov_len;
	}
	shuv_netlink_answer(fd, bytes, size);
	return (ssize_t)size;
}

/* The C library names its parameters with words that are reserved to it. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int
socket(int domain, int type, int protocol)
{
	if (domain != AF_NETLINK || protocol != NETLINK_RDMA)
		return NEXT(socket)(domain, type, protocol);
	has_stand_in = true;
	return NEXT(socket)(domain, type, NETLINK_USERSOCK);
}

ssize_t
send(int fd, const void *bytes, size_t size, int flags)
{
	return shuv_after_send(NEXT(send)(fd, bytes, size, flags), fd, NULL, bytes, size);
}

ssize_t
sendto(int fd, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length)
{
	return shuv_after_send(NEXT(sendto)(fd, bytes, size, flags, to, length), fd,
			       length > 0 ? to.__sockaddr__ : NULL, bytes, size);
}

ssize_t
sendmsg(int fd, const struct msghdr *message, int flags)
{
	const ssize_t result = NEXT(sendmsg)(fd, message, flags);

	if (result >= 0 || errno != ECONNREFUSED ||
	    !was_for_kernel(result, fd, message->msg_namelen > 0 ? message->msg_name : NULL))
		return result;
	return answer_gathered(fd, message);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
