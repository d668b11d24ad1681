/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts and stops the EAL, without root or hugepages. */

#include <dlfcn.h>
#include <stdlib.h>

#include <rte_eal.h>
#include <rte_lcore.h>
#include <rte_malloc.h>

#include "harness.h"

/*
 * DPDK's own mlx5 drivers set this variable as they load, and libibverbs then reads all of
 * /proc/self/smaps for each region. The tests have no hugepages for it to find.
 */
int ibv_fork_init(void);

int
ibv_fork_init(void)
{
	int (*next)(void) = dlsym(RTLD_NEXT, "ibv_fork_init");

	unsetenv("RDMAV_HUGEPAGES_SAFE");
	return next();
}

static int
start(bool telemetry)
{
	char *args[] = { "test",
			 "--no-huge",
			 "-m",
			 "512",
			 "--no-pci",
			 "--no-shconf",
			 telemetry ? "--telemetry" : "--no-telemetry",
			 "--log-level=lib.eal:warning" };
	rte_cpuset_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) != 0 || rte_eal_init(RTE_DIM(args), args) < 0)
		return -1;
	/* The EAL pins this thread, and so would crowd parallel tests onto one CPU. */
	if (sched_setaffinity(0, sizeof(cpus), &cpus) != 0)
		return -1;
	log_capture_start();
	scratch_start();
	return 0;
}

int
harness_start(void **state __rte_unused)
{
	return start(false);
}

int
harness_start_with_telemetry(void **state __rte_unused)
{
	return start(true);
}

int
harness_stop(void **state __rte_unused)
{
	scratch_stop();
	log_capture_stop();
	return rte_eal_cleanup();
}

size_t
harness_heap_bytes(void)
{
	size_t total = 0;

	for (unsigned int i = 0; i < rte_socket_count(); i++) {
		struct rte_malloc_socket_stats stats;

		assert_int_equal(rte_malloc_get_socket_stats(rte_socket_id_by_idx(i), &stats), 0);
		total += stats.heap_allocsz_bytes;
	}
	return total;
}
