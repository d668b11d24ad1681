/* SPDX-License-Identifier: BSD-3-Clause */

/* Lets two shells meet over TCP, and carries their messages in network byte order. */

#include "shell/channel.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/text.h"
#include <rte_byteorder.h>
#include <rte_string_fns.h>

#include "cli/report.h"
#include "shell/refusal.h"

#define ACCEPT_SECONDS 600
#define ANSWER_SECONDS 20
#define KEEPALIVE_SECONDS 5
#define KEEPALIVE_PROBES 4
#define MAGIC "testsig1"

/* Both ends send the structure as it is, so it may have no padding. */
static_assert(sizeof(struct queue_end) == 80 && offsetof(struct message, ends) == 16,
	      "a new layout needs a new MAGIC");

struct endpoint {
	struct sockaddr_storage address;
	socklen_t len;
};

/* IP, IPv4:PORT or [IPv6]:PORT. No host names: looking one up is a wait without a bound. */
static int
parse_endpoint(const char *text, struct endpoint *endpoint)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	char copy[CHANNEL_NAME_SIZE], service[sizeof("65535")];
	char *host = copy, *colon;
	uint64_t port = DEFAULT_PORT;
	struct addrinfo *found;
	size_t len;

	strlcpy(copy, text, sizeof(copy));
	colon = strrchr(copy, ':');
	if (colon != NULL && (colon == strchr(copy, ':') || colon[-1] == ']')) {
		*colon = '\0';
		if (!mlx5sig_text_number(colon + 1, MLX5SIG_NUMBER_DECIMAL, &port) || port == 0 ||
		    port > UINT16_MAX)
			return REFUSE("address '%s': give a port from 1 to %u", text, UINT16_MAX);
	}
	len = strlen(copy);
	if (copy[0] == '[' && copy[len - 1] == ']') {
		copy[len - 1] = '\0';
		host++;
	}
	snprintf(service, sizeof(service), "%u", (uint16_t)port);
	if (getaddrinfo(host, service, &hints, &found) != 0)
		return REFUSE("address '%s': give IP, IPv4:PORT or [IPv6]:PORT, in numbers", text);
	endpoint->len = found->ai_addrlen;
	memcpy(&endpoint->address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return 0;
}

static void
name_endpoint(const struct endpoint *endpoint, char name[CHANNEL_NAME_SIZE])
{
	char host[CHANNEL_NAME_SIZE / 2] = "", service[sizeof("65535")] = "";

	getnameinfo((const struct sockaddr *)&endpoint->address, endpoint->len, host, sizeof(host),
		    service, sizeof(service), NI_NUMERICHOST | NI_NUMERICSERV);
	snprintf(name, CHANNEL_NAME_SIZE,
		 endpoint->address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, service);
}

static int
await(int fd, short events, int cancel, double deadline)
{
	struct pollfd waits[] = { { fd, events }, { cancel, POLLIN } };
	double left;

	while ((left = deadline - seconds_now()) > 0) {
		if (poll(waits, RTE_DIM(waits), (int)(left * 1e3) + 1) > 0)
			return waits[1].revents != 0 ? -ECANCELED : 0;
	}
	return -ETIMEDOUT;
}

static void
set_option(int fd, int level, int option, int value)
{
	setsockopt(fd, level, option, &value, sizeof(value));
}

/* The connection is idle during a run, so only probes show that the peer's machine is gone. */
static int
tune(int fd)
{
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_SECONDS);
	set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	return fd;
}

static int
open_socket(const char *address, struct endpoint *endpoint, char name[CHANNEL_NAME_SIZE])
{
	int fd;

	if (parse_endpoint(address, endpoint) != 0)
		return -1;
	name_endpoint(endpoint, name);
	fd = socket(endpoint->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return fd >= 0 ? fd : REFUSE("cannot open a socket for %s: %s", name, strerror(errno));
}

static int
accept_one(int listener, struct endpoint *endpoint, int cancel, char name[CHANNEL_NAME_SIZE])
{
	struct sockaddr *address = (struct sockaddr *)&endpoint->address;
	int ret, fd;

	set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
	if (address->sa_family == AF_INET6)
		set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 1);
	if (bind(listener, address, endpoint->len) != 0 || listen(listener, 1) != 0)
		return REFUSE(
			"cannot listen on %s: %s; give an address of this machine, and a free port",
			name, strerror(errno));
	printf("Listening on %s for %u s; Ctrl-C ends it\n", name, ACCEPT_SECONDS);
	ret = await(listener, POLLIN, cancel, seconds_now() + ACCEPT_SECONDS);
	if (ret != 0)
		return REFUSE("nobody connected to %s: %s", name, channel_reason(-ret));
	fd = accept4(listener, address, &endpoint->len, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd < 0)
		return REFUSE("cannot accept a peer on %s: %s", name, strerror(errno));
	name_endpoint(endpoint, name);
	return tune(fd);
}

int
channel_accept(const char *address, int cancel, char name[CHANNEL_NAME_SIZE])
{
	struct endpoint endpoint;
	const int listener = open_socket(address, &endpoint, name);
	int fd;

	if (listener < 0)
		return -1;
	fd = accept_one(listener, &endpoint, cancel, name);
	close(listener);
	return fd;
}

int
channel_connect(const char *address, int cancel, char name[CHANNEL_NAME_SIZE])
{
	struct endpoint endpoint;
	const int fd = open_socket(address, &endpoint, name);
	socklen_t len = sizeof(int);
	int error;

	if (fd < 0)
		return -1;
	error = connect(fd, (struct sockaddr *)&endpoint.address, endpoint.len) == 0 ? 0 : errno;
	if (error == EINPROGRESS)
		error = -await(fd, POLLOUT, cancel, seconds_now() + ANSWER_SECONDS);
	if (error == 0 && getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &len) != 0)
		error = errno;
	if (error == 0)
		return tune(fd);
	close(fd);
	return REFUSE("cannot connect to %s: %s; type listen in a shell there first", name,
		      channel_reason(error));
}

static int
transfer(int fd, int cancel, bool sends, void *bytes, size_t len)
{
	const double deadline = seconds_now() + ANSWER_SECONDS;

	for (size_t done = 0; done < len;) {
		const int ret = await(fd, sends ? POLLOUT : POLLIN, cancel, deadline);
		char *rest = (char *)bytes + done;
		ssize_t moved;

		if (ret != 0)
			return ret;
		moved = sends ? send(fd, rest, len - done, MSG_NOSIGNAL) :
				recv(fd, rest, len - done, 0);
		if (moved > 0)
			done += moved;
		else if (moved == 0 || errno == EPIPE)
			return -ECONNRESET;
		else if (errno != EAGAIN && errno != EINTR)
			return -errno;
	}
	return 0;
}

/* To network byte order, or back. It leaves the unused members zero. */
static void
swap_bytes(struct message *to, const struct message *from)
{
	memset(to, 0, sizeof(*to));
	to->kind = rte_cpu_to_be_32(from->kind);
	to->number = rte_cpu_to_be_32(from->number);
	to->queues = rte_cpu_to_be_32(from->queues);
	for (size_t i = 0; i < RTE_DIM(to->ends); i++) {
		const struct queue_end *old = &from->ends[i];
		struct queue_end *end = &to->ends[i];

		memcpy(end->address.gid, old->address.gid, sizeof(end->address.gid));
		end->address.qp_num = rte_cpu_to_be_32(old->address.qp_num);
		end->address.psn = rte_cpu_to_be_32(old->address.psn);
		end->address.mtu = rte_cpu_to_be_32(old->address.mtu);
		end->address.max_reads = rte_cpu_to_be_32(old->address.max_reads);
		for (int kind = 0; kind < ACCESS_KINDS; kind++) {
			end->keys[kind].address = rte_cpu_to_be_64(old->keys[kind].address);
			end->keys[kind].key = rte_cpu_to_be_32(old->keys[kind].key);
			end->keys[kind].length = rte_cpu_to_be_32(old->keys[kind].length);
		}
	}
}

int
channel_send(int fd, int cancel, const struct message *message)
{
	char magic[] = MAGIC;
	const int ret = transfer(fd, cancel, true, magic, strlen(MAGIC));
	struct message wire;

	swap_bytes(&wire, message);
	return ret != 0 ? ret : transfer(fd, cancel, true, &wire, sizeof(wire));
}

int
channel_receive(int fd, int cancel, struct message *message)
{
	char magic[sizeof(MAGIC)] = "";
	struct message wire = { 0 };
	int ret = transfer(fd, cancel, false, magic, strlen(MAGIC));

	if (ret == 0)
		ret = strcmp(magic, MAGIC) == 0 ? transfer(fd, cancel, false, &wire, sizeof(wire)) :
						  -EPROTO;
	swap_bytes(message, &wire);
	return ret;
}

const char *
channel_reason(int error)
{
	switch (error) {
	case ECANCELED:
		return "interrupted";
	case ECONNRESET:
		return "it has left";
	case ETIMEDOUT:
		return "the time is up";
	case EPROTO:
		return "it is not a dpdk-testsig shell of this version";
	default:
		return strerror(error);
	}
}
