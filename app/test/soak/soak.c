/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * soak OPS DEVARGS: two threads run that many ops through both PMDs, in ten rounds. It fails on a
 * wrong output, on more failed ops than the faults explain, and on memory that grows.
 */

#include "soak.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_bus_vdev.h>
#include <rte_eal.h>
#include <rte_malloc.h>

#define WORKERS 2
#define ROUNDS 10
#define WARM_ROUNDS 2
#define RESIDENT_SLACK_KIB 2048
#define LARGE_BLOCK (128 << 10)

struct usage {
	uint64_t resident_kib;
	uint64_t heap_bytes;
	struct rte_pmd_mlx5sig_counters counters; /* of both devices */
};

void
soak_fail(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	fputs("soak: ", stderr);
	vfprintf(stderr, format, values);
	fputs("\n", stderr);
	va_end(values);
	_exit(EXIT_FAILURE);
}

static void
start_eal(void)
{
	char *args[] = { "soak",
			 "--no-huge",
			 "-m",
			 "128",
			 "--no-pci",
			 "--no-shconf",
			 "--no-telemetry",
			 "--log-level=*:critical" };
	rte_cpuset_t cpus;

	/* The EAL pins this thread, and the others would inherit that. */
	REQUIRE(sched_getaffinity(0, sizeof(cpus), &cpus) == 0 &&
			rte_eal_init(RTE_DIM(args), args) >= 0 &&
			sched_setaffinity(0, sizeof(cpus), &cpus) == 0,
		"cannot start the EAL");
}

static void
start_devices(const char *devargs, struct worker workers[WORKERS])
{
	struct rte_cryptodev_config crypto = { SOCKET_ID_ANY, WORKERS };
	struct rte_compressdev_config compress = { SOCKET_ID_ANY, WORKERS, WORKLOADS };

	REQUIRE(rte_vdev_init(CRYPTO_NAME, devargs) == 0 &&
			rte_vdev_init(COMPRESS_NAME, devargs) == 0,
		"no devices with the arguments '%s'", devargs);
	REQUIRE(rte_cryptodev_configure(DEV, &crypto) == 0 &&
			rte_compressdev_configure(DEV, &compress) == 0,
		"cannot configure the devices");
	for (uint16_t i = 0; i < WORKERS; i++) {
		const char name[] = { 's', (char)('0' + i), '\0' };
		const struct rte_cryptodev_qp_conf queue = {
			BURST,
			rte_cryptodev_sym_session_pool_create(
				name, WORKLOADS, rte_cryptodev_sym_get_private_session_size(DEV), 0,
				0, SOCKET_ID_ANY)
		};

		workers[i] =
			(struct worker){ .queue = i, .seed = i, .session_pool = queue.mp_session };
		REQUIRE(rte_cryptodev_queue_pair_setup(DEV, i, &queue, SOCKET_ID_ANY) == 0 &&
				rte_compressdev_queue_pair_setup(DEV, i, BURST, SOCKET_ID_ANY) == 0,
			"cannot set up queue pair %u", i);
	}
	REQUIRE(rte_cryptodev_start(DEV) == 0 && rte_compressdev_start(DEV) == 0,
		"cannot start the devices");
}

static struct usage
measure(void)
{
	struct rte_pmd_mlx5sig_counters other;
	struct rte_malloc_socket_stats heap;
	struct usage usage = { 0 };
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	REQUIRE(status != NULL, "cannot read /proc/self/status");
	while (fgets(line, sizeof(line), status) != NULL)
		if (strncmp(line, "RssAnon:", strlen("RssAnon:")) == 0)
			usage.resident_kib = strtoull(line + strlen("RssAnon:"), NULL, 10);
	fclose(status);
	for (unsigned int i = 0; i < rte_socket_count(); i++)
		if (rte_malloc_get_socket_stats(rte_socket_id_by_idx(i), &heap) == 0)
			usage.heap_bytes += heap.heap_allocsz_bytes;
	rte_pmd_mlx5sig_counters_get(CRYPTO_NAME, &usage.counters, sizeof(usage.counters));
	rte_pmd_mlx5sig_counters_get(COMPRESS_NAME, &other, sizeof(other));
	usage.counters.recoveries += other.recoveries;
	usage.counters.timeouts += other.timeouts;
	usage.counters.regions += other.regions;
	usage.counters.adapter_objects += other.adapter_objects;
	return usage;
}

static struct tally
run_round(struct worker workers[WORKERS], uint64_t goal)
{
	pthread_t threads[WORKERS];
	struct tally sum = { 0 };

	for (size_t i = 0; i < WORKERS; i++) {
		workers[i].goal = goal;
		REQUIRE(pthread_create(&threads[i], NULL, worker_run, &workers[i]) == 0,
			"no thread");
	}
	for (size_t i = 0; i < WORKERS; i++) {
		const struct tally *tally = &workers[i].tally;

		pthread_join(threads[i], NULL);
		for (size_t workload = 0; workload < WORKLOADS; workload++)
			sum.good[workload] += tally->good[workload];
		sum.failed += tally->failed;
		sum.faults += tally->faults;
		sum.sessions += tally->sessions;
		sum.regions += tally->regions;
	}
	return sum;
}

/* A region, which is a umem and an mkey, may be evicted at any time. */
static uint64_t
lasting_objects(const struct usage *usage)
{
	return usage->counters.adapter_objects - 2 * usage->counters.regions;
}

static void
check_totals(const struct tally *sum, const struct usage *warm, const struct usage *last)
{
	for (size_t i = 0; i < WORKLOADS; i++) {
		printf("%12" PRIu64 " %s\n", sum->good[i], workloads[i].name);
		REQUIRE(sum->good[i] > 0, "too few ops to run one of each kind");
	}
	printf("%" PRIu64 " faults armed, %" PRIu64 " recoveries, %" PRIu64 " time-outs, %" PRIu64
	       " sessions, %" PRIu64 " mappings\n",
	       sum->faults, last->counters.recoveries, last->counters.timeouts, sum->sessions,
	       sum->regions);
	REQUIRE(sum->failed > 0, "too few ops for a fault to fire");
	REQUIRE(sum->failed <= (sum->faults + last->counters.timeouts) * BURST,
		"the faults cannot explain that many failed ops");
	REQUIRE(last->counters.keys == 0, "keys are left");
	REQUIRE(last->counters.regions <= warm->counters.regions, "regions are left");
	REQUIRE(lasting_objects(last) == lasting_objects(warm), "the adapters' objects have grown");
	REQUIRE(last->heap_bytes <= warm->heap_bytes, "DPDK's heap has grown");
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
	REQUIRE(last->resident_kib <= warm->resident_kib + RESIDENT_SLACK_KIB,
		"resident memory has grown");
#endif
}

int
main(int argc, char **argv)
{
	struct worker workers[WORKERS];
	struct usage warm = { 0 }, now = { 0 };
	struct tally sum = { 0 };
	uint64_t ops;

	REQUIRE(argc == 3, "usage: soak OPS DEVARGS");
	ops = strtoull(argv[1], NULL, 10);
	setvbuf(stdout, NULL, _IOLBF, 0);
	/* Or glibc keeps some 30 MiB of the buffers of QPs that recovery has replaced. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
	start_eal();
	start_devices(argv[2], workers);
	samples_make();
	puts("    good ops  failed ops  resident KiB  DPDK's heap  adapter objects");
	for (unsigned int round = 1; round <= ROUNDS; round++) {
		sum = run_round(workers, ops * round / ROUNDS / WORKERS);
		now = measure();
		if (round == WARM_ROUNDS)
			warm = now;
		printf("%12" PRIu64 "%12" PRIu64 "%14" PRIu64 "%13" PRIu64 "%17" PRIu64 "\n",
		       tally_good(&sum), sum.failed, now.resident_kib, now.heap_bytes,
		       now.counters.adapter_objects);
	}
	check_totals(&sum, &warm, &now);
	rte_cryptodev_stop(DEV);
	rte_compressdev_stop(DEV);
	REQUIRE(rte_cryptodev_close(DEV) == 0 && rte_compressdev_close(DEV) == 0,
		"cannot close the devices");
	return rte_eal_cleanup();
}
