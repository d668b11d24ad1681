/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * peer_udp_latency sleep|spin: the latency of plain UDP between two processes on loopback, each on
 * a CPU of its own. Like ib_send_lat, it prints half the median round trip, in microseconds.
 */

#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define TRIPS 20000
#define LONGEST_RUN_S 60

static char message[64];

static long
nanoseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int
open_socket(struct sockaddr_in *address)
{
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);

	*address = (struct sockaddr_in){ AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	if (fd < 0 || bind(fd, (struct sockaddr *)address, sizeof(*address)) != 0 ||
	    getsockname(fd, (struct sockaddr *)address, &(socklen_t){ sizeof(*address) }) != 0)
		err(EXIT_FAILURE, "cannot bind");
	return fd;
}

/* Two sleepers would otherwise take turns on one CPU, which no spinning program can. */
static void
take_cpu(int nth)
{
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && nth-- != 0)
			CPU_CLR(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) != 0)
		errx(EXIT_FAILURE, "it needs two CPUs");
}

static void
put(int fd, const struct sockaddr_in *to)
{
	if (sendto(fd, message, sizeof(message), 0, (const struct sockaddr *)to, sizeof(*to)) < 0)
		err(EXIT_FAILURE, "cannot send");
}

static void
get(int fd, int flags)
{
	while (recv(fd, message, sizeof(message), flags) < 0)
		if (errno != EAGAIN)
			err(EXIT_FAILURE, "cannot receive");
}

static int
compare(const void *one, const void *other)
{
	const long a = *(const long *)one, b = *(const long *)other;

	return (a > b) - (a < b);
}

int
main(int argc, char *argv[])
{
	static long trips[TRIPS];
	struct sockaddr_in client_address, server_address;
	const int client = open_socket(&client_address), server = open_socket(&server_address);
	long median;
	int flags;

	if (argc != 2 || (strcmp(argv[1], "sleep") != 0 && strcmp(argv[1], "spin") != 0))
		errx(EXIT_FAILURE, "give sleep or spin");
	flags = strcmp(argv[1], "spin") == 0 ? MSG_DONTWAIT : 0;
	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		alarm(LONGEST_RUN_S);
		take_cpu(1);
		for (int i = 0; i < TRIPS; i++) {
			get(server, flags);
			put(server, &client_address);
		}
		return EXIT_SUCCESS;
	}
	alarm(LONGEST_RUN_S);
	take_cpu(0);
	for (int i = 0; i < TRIPS; i++) {
		const long start = nanoseconds();

		put(client, &server_address);
		get(client, flags);
		trips[i] = nanoseconds() - start;
	}
	qsort(trips, TRIPS, sizeof(*trips), compare);
	median = trips[TRIPS / 2];
	printf("%.2f\n", (double)median / 2e3);
	return EXIT_SUCCESS;
}
