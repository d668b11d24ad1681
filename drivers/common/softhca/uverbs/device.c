/* SPDX-License-Identifier: BSD-3-Clause */

/* The uverbs node. A process has one adapter, which lives from first open to last close. */

#include "uverbs/device.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <infiniband/verbs.h>

#include "prm/prm_eqe.h"
#include "uverbs/devargs.h"
#include "uverbs/events.h"
#include "uverbs/identity.h"
#include "uverbs/network.h"
#include "uverbs/node.h"
#include "uverbs/port.h"
#include "uverbs/preload/sysfs.h"
#include "uverbs/subscriptions.h"

/* Where libmlx5 looks in the file for the clock, and for its conversion to the time of day. */
#define CLOCK_PAGE (MLX5_IB_MMAP_CORE_CLOCK << 8)
#define CLOCK_INFO_PAGE (MLX5_IB_MMAP_CLOCK_INFO << 8)
#define NS_PER_SECOND UINT64_C(1000000000)

static struct shuv_device *running;
/* A child has its parent's adapters without their threads, so it can neither use nor free them. */
static struct shuv_device *inherited;

static atomic_bool was_removed;

void
shuv_note_device_event(struct shuv_device *device, const void *eqe)
{
	if (PRM_GET(prm_eqe, eqe, event) == PRM_EVENT_INTERNAL_ERROR) {
		device->is_removed = was_removed = true;
		shuv_broadcast(device, IBV_EVENT_DEVICE_FATAL, 0);
		return;
	}
	device->port_is_down = PRM_GET(prm_port_eqe, eqe, change) == PRM_PORT_DOWN;
	shuv_sysfs_show_port(device->port_is_down ? SHUV_OWN_PORT_DOWN : SHUV_OWN_PORT_UP);
	shuv_broadcast(device, device->port_is_down ? IBV_EVENT_PORT_ERR : IBV_EVENT_PORT_ACTIVE,
		       SHUV_PORT);
}

/* A program gets a new device by closing the old one and taking the fault out of its arguments. */
static bool
is_gone(void)
{
	const char *devargs = was_removed ? getenv(SHUV_DEVARGS_VARIABLE) : NULL;

	return was_removed &&
	       (running != NULL || (devargs != NULL && strstr(devargs, "remove_device=") != NULL));
}

struct softhca *
shuv_running_adapter(void)
{
	return running != NULL ? running->hca : NULL;
}

/* Returns the capability page, which lies in out. */
static const uint8_t *
query_caps(struct shuv_call *call, enum prm_cap_page page, uint8_t *out)
{
	uint8_t in[PRM_HEADER_SIZE];

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_HCA_CAP, .op_mod = 2 * page + 1);
	shuv_command(call, in, sizeof(in), out, PRM_HEADER_SIZE + PRM_CAP_PAGE_SIZE);
	return out + PRM_HEADER_SIZE;
}

/* What the kernel's driver does when it finds a card. Returns 0 or an errno. */
static int
probe(struct shuv_device *device)
{
	struct shuv_call call = { .context = &(struct shuv_context){ 0 }, .device = device };
	uint8_t in[PRM_HEADER_SIZE], out[PRM_HEADER_SIZE + PRM_CAP_PAGE_SIZE];

	device->caps = prm_caps_load(query_caps(&call, PRM_CAP_PAGE_GENERAL, out));
	device->roce_caps = prm_roce_caps_load(query_caps(&call, PRM_CAP_PAGE_ROCE, out));
	device->soft_caps = prm_soft_caps_load(query_caps(&call, PRM_CAP_PAGE_SOFT, out));
	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_NULL_KEY);
	shuv_command(&call, in, sizeof(in), out, PRM_HEADER_SIZE);
	device->null_key = PRM_GET(prm_out, out, number) << PRM_KEY_TAG_BITS;
	shuv_port_start(&call);
	return call.error;
}

/*
 * The CPUs that the process started with, for the adapter's thread. DPDK pins the thread that opens
 * the device, and a thread created from it would share its one CPU.
 */
static cpu_set_t first_cpus;

static __attribute__((constructor)) void
note_cpus(void)
{
	sched_getaffinity(0, sizeof(first_cpus), &first_cpus);
}

static int
open_adapter(struct shuv_device *device)
{
	struct softhca_config config = { .guard_memory = true,
					 .thread_cpus = first_cpus,
					 .log = shuv_log_refusal,
					 .event = shuv_route_event,
					 .context = device };
	char problem[MLX5SIG_ARG_PROBLEM_SIZE];
	int error = EINVAL;

	if (shuv_parse_devargs(getenv(SHUV_DEVARGS_VARIABLE), &config, problem)) {
		device->binding.address = config.address;
		device->hca = softhca_open(&config);
		error = device->hca == NULL ? errno : 0;
	} else {
		fprintf(stderr, "softhca: " SHUV_DEVARGS_VARIABLE ": %s\n", problem);
	}
	explicit_bzero(&config, sizeof(config));
	return error;
}

static void
stop_if_unused(void)
{
	if (running->context_count > 0)
		return;
	if (running->hca != NULL) {
		shuv_network_report(running);
		softhca_close(running->hca);
	}
	shuv_sysfs_show_port(SHUV_NO_OWN_PORT);
	free(running->routes);
	free(running);
	running = NULL;
}

static int
start(void)
{
	struct shuv_call call = { 0 };
	int error;

	was_removed = false;
	running = call.device = calloc(1, sizeof(*running));
	if (running == NULL)
		return ENOMEM;
	/* First, since a fault on a timer can raise its event at once. */
	shuv_routes_start(&call);
	shuv_sysfs_show_port(SHUV_OWN_PORT_UP);
	error = shuv_good(&call) ? open_adapter(running) : call.error;
	if (error == 0)
		error = shuv_network_join(running);
	if (error == 0)
		error = probe(running);
	if (error != 0)
		stop_if_unused();
	return error;
}

static size_t
page_offset(size_t page)
{
	return page * sysconf(_SC_PAGESIZE);
}

static uint64_t
nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* The adapter's timestamps are nanoseconds of the monotonic clock. */
static int
map_pages(struct shuv_context *context, int fd)
{
	const size_t size = page_offset(CLOCK_INFO_PAGE + 1);
	const struct mlx5_ib_clock_info clock = { .nsec = nanoseconds(CLOCK_REALTIME),
						  .cycles = nanoseconds(CLOCK_MONOTONIC),
						  .mult = 1,
						  .mask = UINT64_MAX,
						  .overflow_period = INT64_MAX };
	uint8_t *pages;

	if (ftruncate(fd, (off_t)size) != 0)
		return errno;
	pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (pages == MAP_FAILED)
		return errno;
	memcpy(pages + page_offset(CLOCK_INFO_PAGE), &clock, sizeof(clock));
	context->pages = pages;
	context->clock.time = (_Atomic uint64_t *)(pages + page_offset(CLOCK_PAGE));
	return 0;
}

static void
release_file(void *file)
{
	struct shuv_context *context = file;

	shuv_objects_free(context);
	if (context->has_devx)
		shuv_end_subscriptions(context, NULL);
	shuv_queues_free(context);
	if (context->device != NULL) {
		softhca_clock_hide(running->hca, &context->clock);
		running->context_count--;
		stop_if_unused();
	}
	if (context->pages != NULL)
		munmap(context->pages, page_offset(CLOCK_INFO_PAGE + 1));
	free(context);
}

static int
open_file(void **file)
{
	struct shuv_context *context;
	int fd, error;

	if (is_gone())
		return -ENOENT;
	context = calloc(1, sizeof(*context));
	if (context == NULL)
		return -ENOMEM;
	fd = memfd_create(SHUV_NODE, MFD_CLOEXEC);
	error = fd < 0 ? errno : map_pages(context, fd);
	if (error == 0 && running == NULL)
		error = start();
	if (error != 0) {
		if (fd >= 0)
			close(fd);
		release_file(context);
		return -error;
	}
	context->device = running;
	running->context_count++;
	softhca_clock_show(running->hca, &context->clock);
	*file = context;
	return fd;
}

static int
control_file(void *file, unsigned long request, void *argument)
{
	/* The kernel takes 32 bits, and some callers extend their sign. */
	if ((uint32_t)request != RDMA_VERBS_IOCTL)
		return -ENOTTY;
	return argument != NULL ? -shuv_dispatch(file, argument) : -EFAULT;
}

static void
disown_adapter(void)
{
	if (running == NULL)
		return;
	softhca_disown(running->hca);
	shuv_sysfs_show_port(SHUV_NO_OWN_PORT);
	running->forked_from = inherited;
	inherited = running;
	running = NULL;
}

static void
leave_network(void)
{
	if (running == NULL)
		return;
	softhca_settle(running->hca);
	shuv_network_report(running);
}

const struct shuv_node shuv_uverbs_node = {
	.name = SHUV_NODE,
	.major = SHUV_MAJOR,
	.minor = SHUV_MINOR,
	.is_gone = is_gone,
	.open = open_file,
	.ioctl = control_file,
	.release = release_file,
	.forked = disown_adapter,
	.exiting = leave_network,
};
