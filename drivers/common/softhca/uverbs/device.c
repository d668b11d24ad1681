/* SPDX-License-Identifier: BSD-3-Clause */

/* The uverbs node: one adapter a process, which lives from the first open to the last close. */

#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "devargs.h"
#include "events.h"
#include "identity.h"
#include "node.h"

static struct shuv_device *running;
/* A child has its parent's adapters without their threads, so it can neither use nor free them. */
static struct shuv_device *inherited;

static void
explain(void *context __attribute__((unused)), const char *reason)
{
	fprintf(stderr, "softhca refuses %s\n", reason);
}

int
shuv_errno(enum prm_status status)
{
	switch (status) {
	case PRM_STATUS_OK:
		return 0;
	case PRM_STATUS_BAD_OPCODE:
		return EOPNOTSUPP;
	case PRM_STATUS_RESOURCE_BUSY:
		return EBUSY;
	case PRM_STATUS_LIMIT_EXCEEDED:
	case PRM_STATUS_NO_RESOURCES:
		return ENOMEM;
	case PRM_STATUS_INTERNAL:
	case PRM_STATUS_BAD_SYSTEM_STATE:
		return EIO;
	default:
		return EINVAL;
	}
}

void
shuv_command(struct shuv_call *call, void *in, size_t in_len, void *out, size_t out_len)
{
	if (!shuv_good(call)) {
		memset(out, 0, out_len);
		return;
	}
	PRM_SET(prm_in, in, uid, call->context->uid);
	call->error = shuv_errno(softhca_command(call->device->hca, in, in_len, out, out_len));
}

/* Returns 0 or an errno. */
static int
ask_adapter(struct shuv_device *device)
{
	struct shuv_call call = { .context = &(struct shuv_context){ 0 }, .device = device };
	uint8_t in[PRM_HEADER_SIZE], out[PRM_HEADER_SIZE + PRM_CAP_PAGE_SIZE];

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_HCA_CAP,
		  .op_mod = 2 * PRM_CAP_PAGE_GENERAL + 1);
	shuv_command(&call, in, sizeof(in), out, sizeof(out));
	device->caps = prm_caps_load(out + PRM_HEADER_SIZE);

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_HCA_CAP, .op_mod = 2 * PRM_CAP_PAGE_SOFT + 1);
	shuv_command(&call, in, sizeof(in), out, sizeof(out));
	device->soft_caps = prm_soft_caps_load(out + PRM_HEADER_SIZE);

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_NULL_KEY);
	shuv_command(&call, in, sizeof(in), out, PRM_HEADER_SIZE);
	device->null_key = PRM_GET(prm_out, out, number) << PRM_KEY_TAG_BITS;
	return call.error;
}

static int
open_adapter(struct shuv_device *device)
{
	struct softhca_config config = { .explain = explain, .context = device };
	struct mlx5sig_arg arg;
	int error = EINVAL;

	if (shuv_parse_devargs(getenv(SHUV_DEVARGS_VARIABLE), &config, &arg)) {
		device->hca = softhca_open(&config);
		error = device->hca == NULL ? errno : 0;
	} else {
		fprintf(stderr, "softhca: " SHUV_DEVARGS_VARIABLE ": %s\n", arg.problem);
	}
	explicit_bzero(&config, sizeof(config));
	return error;
}

static void
stop_if_unused(void)
{
	if (running->context_count > 0)
		return;
	if (running->hca != NULL)
		softhca_close(running->hca);
	free(running);
	running = NULL;
}

static int
start(void)
{
	int error;

	running = calloc(1, sizeof(*running));
	if (running == NULL)
		return ENOMEM;
	error = open_adapter(running);
	if (error == 0)
		error = ask_adapter(running);
	if (error != 0)
		stop_if_unused();
	return error;
}

struct shuv_context *
shuv_context_new(void)
{
	struct shuv_context *context = calloc(1, sizeof(*context));
	const int error = context == NULL ? ENOMEM : running == NULL ? start() : 0;

	if (error != 0) {
		free(context);
		errno = error;
		return NULL;
	}
	context->device = running;
	running->context_count++;
	return context;
}

void
shuv_context_free(struct shuv_context *context)
{
	shuv_objects_free(context);
	shuv_queues_free(context);
	free(context);
	running->context_count--;
	stop_if_unused();
}

/* The file is what the program maps. Every UAR is its first page, which nobody reads. */
static int
open_file(void **file)
{
	const int fd = memfd_create(SHUV_NODE, MFD_CLOEXEC);
	int error;

	if (fd < 0)
		return -errno;
	*file = ftruncate(fd, sysconf(_SC_PAGESIZE)) == 0 ? shuv_context_new() : NULL;
	if (*file != NULL)
		return fd;
	error = errno;
	close(fd);
	return -error;
}

static int
control_file(void *file, unsigned long request, void *argument)
{
	/* The kernel takes 32 bits, and some callers extend their sign. */
	if ((uint32_t)request != RDMA_VERBS_IOCTL)
		return -ENOTTY;
	return argument != NULL ? shuv_dispatch(file, argument) : -EFAULT;
}

static void
release_file(void *file)
{
	shuv_context_free(file);
}

static void
disown_adapter(void)
{
	if (running == NULL)
		return;
	running->forked_from = inherited;
	inherited = running;
	running = NULL;
}

const struct shuv_node shuv_uverbs_node = {
	.name = SHUV_NODE,
	.major = SHUV_MAJOR,
	.minor = SHUV_MINOR,
	.open = open_file,
	.ioctl = control_file,
	.release = release_file,
	.forked = disown_adapter,
};
