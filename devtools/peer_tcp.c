/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * peer_tcp SECONDS: the speed of plain TCP between two processes on loopback, 64 KiB to a call. It
 * prints the Gb/s that arrive. No CRC is made or checked.
 */

#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "measure.h"

static char message[64 << 10];

static _Noreturn void
send_to(const struct sockaddr_in *address)
{
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0)
		while (send(fd, message, sizeof(message), 0) > 0)
			;
	_exit(EXIT_FAILURE);
}

int
main(int argc, char *argv[])
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	const size_t seconds = number(argc == 2 ? argv[1] : "", 1, 3600);
	const int listener = socket(AF_INET, SOCK_STREAM, 0);
	double bytes = 0, start;
	int fd;

	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) != 0 ||
	    listen(listener, 1) != 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }))
		err(EXIT_FAILURE, "cannot listen");
	if (fork() == 0)
		send_to(&address);
	alarm(seconds + 10);
	fd = accept(listener, NULL, NULL);
	require(fd >= 0, "the sender has not connected");
	for (start = now_ns(); now_ns() - start < (double)seconds * 1e9;) {
		const ssize_t size = recv(fd, message, sizeof(message), 0);

		require(size > 0, "nothing arrives");
		bytes += (double)size;
	}
	printf("%.2f\n", bytes * 8 / (now_ns() - start));
	return EXIT_SUCCESS;
}
