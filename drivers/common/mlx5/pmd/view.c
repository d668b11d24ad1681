/* SPDX-License-Identifier: BSD-3-Clause */

/* A secondary process's views of devices, and the messages by which the primary fills them. */

#include "pmd/view.h"

#include <stdlib.h>

#include <rte_devargs.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_string_fns.h>

#include "pmd/glue.h"
#include "pmd/registry.h"

#define ACTION "mlx5sig_report"
#define TIMEOUT_S 5
#define PIECE_SIZE 176

/* Both request and reply. A report takes several, as DPDK's messages are short. */
struct message {
	char vdev_name[RTE_DEV_NAME_MAX_LEN];
	uint32_t offset;
	uint32_t report_size; /* in a reply; 0 if there is no such device */
	uint8_t piece[PIECE_SIZE];
};

static_assert(sizeof(struct message) <= RTE_MP_MAX_PARAM_LEN, "a message fits");

static LIST_HEAD(, mlx5sig_view) views = LIST_HEAD_INITIALIZER(views);

static int
answer_for(struct mlx5sig_device *device, void *context)
{
	struct message *message = context;
	struct mlx5sig_queue_stats sum;
	struct mlx5sig_report report;

	if (device->describe == NULL || message->offset >= sizeof(report) ||
	    strncmp(rte_vdev_device_name(device->vdev), message->vdev_name,
		    sizeof(message->vdev_name)) != 0)
		return 0;
	sum = mlx5sig_queues_stats_locked(device);
	memset(&report, 0, sizeof(report));
	report.activity.serial = device->serial;
	report.activity.enqueued = sum.enqueued;
	report.activity.dequeued = sum.dequeued;
	report.activity.refused = sum.refused;
	report.activity.failed = sum.failed;
	rte_strscpy(report.name, device->name, sizeof(report.name));
	report.socket_id = device->args.socket_id;
	report.has_stock_name = device->args.has_stock_name;
	device->describe(device->pmd_private, &report);
	memcpy(message->piece, (const uint8_t *)&report + message->offset,
	       RTE_MIN(sizeof(message->piece), sizeof(report) - message->offset));
	message->report_size = sizeof(report);
	return 1;
}

/* Runs in the primary, on DPDK's thread for messages. */
static int
answer(const struct rte_mp_msg *request, const void *peer)
{
	struct rte_mp_msg reply = { .name = ACTION, .len_param = sizeof(struct message) };
	struct message message;

	memcpy(&message, request->param, sizeof(message));
	mlx5sig_registry_visit_all(answer_for, &message);
	memcpy(reply.param, &message, sizeof(message));
	return rte_mp_reply(&reply, peer);
}

RTE_INIT(await_secondaries)
{
	rte_mp_action_register(ACTION, answer);
}

static int
ask(struct message *message)
{
	/* DPDK allows one request of a name at a time. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct rte_mp_msg request = { .name = ACTION, .len_param = sizeof(*message) };
	struct rte_mp_reply replies = { 0 };
	int ret;

	memcpy(request.param, message, sizeof(*message));
	pthread_mutex_lock(&lock);
	ret = rte_mp_request_sync(&request, &replies, &(struct timespec){ .tv_sec = TIMEOUT_S });
	pthread_mutex_unlock(&lock);
	if (ret != 0 || replies.nb_received != 1)
		return -ETIMEDOUT;
	memcpy(message, replies.msgs[0].param, sizeof(*message));
	free(replies.msgs);
	if (message->report_size == 0)
		return -ENODEV;
	return message->report_size == sizeof(struct mlx5sig_report) ? 0 : -EPROTO;
}

/* Gets the first bytes of the device's report. */
static int
fetch(const struct rte_vdev_device *vdev, void *report, size_t size)
{
	for (size_t offset = 0; offset < size; offset += PIECE_SIZE) {
		struct message message = { .offset = offset };
		int ret;

		rte_strscpy(message.vdev_name, rte_vdev_device_name(vdev),
			    sizeof(message.vdev_name));
		ret = ask(&message);
		if (ret != 0)
			return ret;
		memcpy(RTE_PTR_ADD(report, offset), message.piece,
		       RTE_MIN(sizeof(message.piece), size - offset));
	}
	return 0;
}

/* If not, the bus has learnt of it from the primary, which may have removed it since. */
static bool
was_asked_for(const struct rte_vdev_device *vdev)
{
	const struct rte_devargs *devargs;

	RTE_EAL_DEVARGS_FOREACH("vdev", devargs)
	{
		if (strcmp(devargs->name, rte_vdev_device_name(vdev)) == 0)
			return true;
	}
	return false;
}

int
mlx5sig_view_probe(const struct mlx5sig_view_ops *ops, struct rte_vdev_device *vdev)
{
	struct mlx5sig_view *view =
		aligned_alloc(RTE_CACHE_LINE_SIZE, RTE_CACHE_LINE_ROUNDUP(ops->size));
	int ret = -ENOMEM;

	if (view != NULL) {
		memset(view, 0, ops->size);
		view->vdev = vdev;
		ret = fetch(vdev, &view->report, sizeof(view->report));
	}
	if (ret == 0 && ops->attach(view, view->report.has_stock_name ?
						  mlx5sig_pmd_rename(&view->renamed, vdev) :
						  &vdev->device)) {
		mlx5sig_lists_lock();
		LIST_INSERT_HEAD(&views, view, link);
		mlx5sig_lists_unlock();
		return 0;
	}
	free(view);
	if (ret == -ENODEV && was_asked_for(vdev))
		return MLX5SIG_FAIL(
			ENODEV,
			"%s: the primary process has no such device, and only it can make one",
			rte_vdev_device_name(vdev));
	/* On this error the bus says nothing, and will probe again if the device comes back. */
	if (ret == -ENODEV)
		return -EEXIST;
	MLX5SIG_LOG(WARNING, "%s: this secondary process will not list it: %s",
		    rte_vdev_device_name(vdev),
		    ret == 0 ? "DPDK has no free id for it here" : strerror(-ret));
	return 0;
}

int
mlx5sig_view_remove(const struct mlx5sig_view_ops *ops, const struct rte_vdev_device *vdev)
{
	struct mlx5sig_view *view;

	mlx5sig_lists_lock();
	LIST_FOREACH(view, &views, link) {
		if (view->vdev == vdev) {
			LIST_REMOVE(view, link);
			break;
		}
	}
	mlx5sig_lists_unlock();
	if (view != NULL)
		ops->detach(view);
	free(view);
	return 0;
}

struct mlx5sig_activity
mlx5sig_view_activity(const struct mlx5sig_view *view)
{
	struct mlx5sig_activity activity;

	if (fetch(view->vdev, &activity, sizeof(activity)) == 0 &&
	    activity.serial == view->report.activity.serial)
		return activity;
	MLX5SIG_LOG(WARNING, "%s: the primary process has removed it, or does not answer",
		    view->report.name);
	return (struct mlx5sig_activity){ 0 };
}

int
mlx5sig_view_refuse(const char *name, const char *action)
{
	return MLX5SIG_FAIL(ENOTSUP, "%s: a secondary process cannot %s; do that in the primary",
			    name, action);
}

uint16_t
mlx5sig_view_refuse_burst(void)
{
	static struct mlx5sig_log_limit limit;

	if (mlx5sig_log_allowed(&limit))
		MLX5SIG_LOG(ERR, "a secondary process cannot run ops; do that in the primary");
	rte_errno = ENOTSUP;
	return 0;
}

const struct rte_memzone *
mlx5sig_view_stand_in(const char *prefix, unsigned int id, size_t size)
{
	char name[RTE_MEMZONE_NAMESIZE];

	snprintf(name, sizeof(name), "%s%u", prefix, id);
	return rte_memzone_reserve(name, size, SOCKET_ID_ANY, 0);
}
