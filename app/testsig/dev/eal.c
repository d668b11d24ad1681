/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts EAL, without privileges by default, and keeps the logged reason for a failed call. */

#include "dev/eal.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_lcore.h>
#include <rte_log.h>
#include <rte_pmd_mlx5sig_common.h>

#include "cli/report.h"

#define DRIVER_PREFIX "mlx5sig: "
/* File descriptors: enough for EAL, and then for rdma-core to open a card. */
#define SPARE_DESCRIPTORS 16

static struct {
	bool is_started;
	bool is_quiet; /* The user gave no EAL options. */
	bool shows_ours;
	int trace_logtype;
	/* A driver's first error is the cause; those that follow it are consequences. */
	char driver_reason[1024];
	char dpdk_reason[256];
} eal;

/* DPDK flushes after each message, so this gets one at a time. */
static ssize_t
on_log_message(void *cookie __rte_unused, const char *text, size_t size)
{
	const uint32_t level = rte_log_cur_msg_loglevel();
	const int prefix_len = strlen(DRIVER_PREFIX);
	const bool is_ours =
		size > (size_t)prefix_len && memcmp(text, DRIVER_PREFIX, prefix_len) == 0;
	/* A reason is one line; a decoded WQE may follow it. */
	const char *line_end = memchr(text, '\n', size);
	const int len = line_end != NULL ? (int)(line_end - text) : (int)size;
	const bool has_more = (size_t)len + 1 < size;

	if (is_ours && level <= RTE_LOG_ERR && eal.driver_reason[0] == '\0') {
		snprintf(eal.driver_reason, sizeof(eal.driver_reason), "%.*s", len - prefix_len,
			 text + prefix_len);
		if (!has_more && !eal.shows_ours)
			return (ssize_t)size;
	}
	if (!eal.is_quiet || (is_ours && eal.shows_ours) ||
	    rte_log_cur_msg_logtype() == eal.trace_logtype)
		fwrite(text, 1, size, stderr);
	else if (is_ours && level == RTE_LOG_WARNING)
		report_warning("%.*s", len - prefix_len, text + prefix_len);
	else if (level <= RTE_LOG_ERR)
		snprintf(eal.dpdk_reason, sizeof(eal.dpdk_reason), "%.*s", len, text);
	return (ssize_t)size;
}

void
eal_show_log(void)
{
	eal.shows_ours = true;
}

const char *
eal_reason(int error)
{
	const char *reason = eal.driver_reason[0] != '\0' ? eal.driver_reason : eal.dpdk_reason;

	return reason[0] != '\0' ? reason : rte_strerror(error);
}

int
eal_fail(const char *what, int error)
{
	return FAIL("%s: %s", what, eal_reason(error));
}

void
eal_forget_reason(void)
{
	eal.driver_reason[0] = eal.dpdk_reason[0] = '\0';
}

static int
init_with(char *const *args, int count)
{
	/* EAL reorders its arguments. */
	char **argv = calloc(count + 2, sizeof(*argv));
	int used;

	if (argv == NULL)
		return FAIL("out of memory");
	argv[0] = program_invocation_name;
	memcpy(argv + 1, args, count * sizeof(*argv));
	/* Only 0 makes getopt forget the order that our own options asked for. */
	optind = 0;
	(void)getopt(1, argv, "");
	used = rte_eal_init(count + 1, argv);
	eal.is_started = used >= 0;
	if (used < 0)
		eal_fail("cannot start DPDK", rte_errno);
	else if (used < count)
		report_error("'%s' is not an EAL option; the command goes after --",
			     argv[used + 1]);
	free(argv);
	eal.dpdk_reason[0] = '\0';
	return used == count ? 0 : -1;
}

static int
init_unprivileged(unsigned int mib)
{
	char lcores[32], memory[16];
	char *const args[] = {
		lcores, "--no-huge", "-m", memory, "--no-pci", "--no-shconf", "--no-telemetry",
	};
	cpu_set_t allowed;
	const bool has_affinity = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
	int ret;

	snprintf(memory, sizeof(memory), "%u", mib);
	/* One lcore, on a CPU that we may use. */
	snprintf(lcores, sizeof(lcores), "--lcores=0@%d", sched_getcpu());
	/* EAL makes a runtime folder even if it has no use for it, and lives without one. */
	setenv("RUNTIME_DIRECTORY", "/dev/null", 1);
	ret = init_with(args, RTE_DIM(args));
	/* EAL pinned this thread. If it stayed pinned, many processes at once could crowd on one
	 * CPU. */
	if (has_affinity)
		sched_setaffinity(0, sizeof(allowed), &allowed);
	return ret;
}

/* Without enough file descriptors, DPDK and rdma-core may abort, or skip a plug-in or a card
 * without a word. */
static int
check_descriptors(void)
{
	int fds[SPARE_DESCRIPTORS], count = 0;

	while (count < SPARE_DESCRIPTORS && (fds[count] = dup(STDERR_FILENO)) >= 0)
		count++;
	for (int i = 0; i < count; i++)
		close(fds[i]);
	if (count == SPARE_DESCRIPTORS)
		return 0;
	return FAIL("too few file descriptors to start DPDK; raise ulimit -n by %d or more",
		    SPARE_DESCRIPTORS - count);
}

int
eal_start(const struct device_options *options)
{
	FILE *log;

	if (eal.is_started)
		return 0;
	if (check_descriptors() != 0)
		return -1;
	log = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = on_log_message });
	if (log == NULL)
		return FAIL("out of memory");
	eal.trace_logtype = rte_log_register(RTE_PMD_MLX5SIG_TRACE_LOG);
	rte_openlog_stream(log);
	eal.is_quiet = options->eal_arg_count == 0;
	return eal.is_quiet ? init_unprivileged(options->eal_mib) :
			      init_with(options->eal_args, options->eal_arg_count);
}

unsigned int
eal_core_count(void)
{
	cpu_set_t allowed;

	if (eal.is_quiet && sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		return CPU_COUNT(&allowed);
	return rte_lcore_count();
}

void
eal_move_to_core(unsigned int core)
{
	unsigned int lcore;

	RTE_LCORE_FOREACH_WORKER(lcore) {
		if (--core == 0) {
			const rte_cpuset_t cpus = rte_lcore_cpuset(lcore);

			sched_setaffinity(0, sizeof(cpus), &cpus);
			return;
		}
	}
}

void
eal_stop(void)
{
	if (eal.is_started)
		rte_eal_cleanup();
	eal.is_started = false;
}
