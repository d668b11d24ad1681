/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * peer_udp SECONDS: the speed of plain UDP between two processes on loopback, with GSO and GRO and
 * datagrams of 4 KiB. It prints the Gb/s that arrive. Nothing is checked, acknowledged or resent.
 */

#include <err.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define DATAGRAM 4096
#define DATAGRAMS_A_CALL 15
/* As softhca asks for. */
#define SOCKET_BUFFER (4 << 20)

static char buffer[1 << 16];

static double
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int
open_socket(int udp_option, int value)
{
	const int fd = socket(AF_INET, SOCK_DGRAM, 0), size = SOCKET_BUFFER;

	if (fd < 0 || setsockopt(fd, SOL_UDP, udp_option, &value, sizeof(value)) != 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size)) != 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size)) != 0)
		err(EXIT_FAILURE, "cannot make a socket");
	return fd;
}

/* It ends with the receiver, at the latest when the kernel reports the port closed. */
static _Noreturn void
send_to(const struct sockaddr_in *address)
{
	const int fd = open_socket(UDP_SEGMENT, DATAGRAM);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0)
		while (send(fd, buffer, (size_t)DATAGRAMS_A_CALL * DATAGRAM, 0) > 0)
			;
	_exit(EXIT_FAILURE);
}

int
main(int argc, char *argv[])
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	const double seconds = argc == 2 ? strtod(argv[1], NULL) : 0;
	const int fd = open_socket(UDP_GRO, 1);
	double bytes = 0, start;

	if (!(seconds > 0))
		errx(EXIT_FAILURE, "give the seconds to run for");
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) != 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 10 },
		       sizeof(struct timeval)) != 0)
		err(EXIT_FAILURE, "cannot bind");
	if (fork() == 0) {
		close(fd);
		send_to(&address);
	}
	for (start = now(); now() - start < seconds;) {
		const ssize_t size = recv(fd, buffer, sizeof(buffer), 0);

		if (size < 0)
			err(EXIT_FAILURE, "nothing arrives");
		bytes += (double)size;
	}
	printf("%.2f\n", bytes * 8 / 1e9 / (now() - start));
	return EXIT_SUCCESS;
}
