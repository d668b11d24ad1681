/* SPDX-License-Identifier: BSD-3-Clause */

/* Endpoints for dpdk-telemetry.py. They only read, and send the adapter no command. */

#include <errno.h>

#include <rte_telemetry.h>

#include "mlx5/compat.h"
#include "pmd/registry.h"

struct queue_request {
	uint32_t id;
	struct rte_tel_data *reply;
};

static int
add_name(struct mlx5sig_device *device, void *reply)
{
	return rte_tel_data_add_array_string(reply, device->name);
}

static int
handle_list(const char *command __rte_unused, const char *params __rte_unused,
	    struct rte_tel_data *reply)
{
	rte_tel_data_start_array(reply, RTE_TEL_STRING_VAL);
	return mlx5sig_registry_visit_all(add_name, reply);
}

static int
add_info(struct mlx5sig_device *device, void *reply)
{
	const struct rte_pmd_mlx5sig_info *info = &device->info;
	const struct mlx5sig_queue *queue;
	unsigned int queues = 0;

	LIST_FOREACH(queue, &device->queues, link)
		queues++;
	rte_tel_data_add_dict_string(reply, "adapter", info->is_softhca ? "softhca" : "card");
	rte_tel_data_add_dict_string(reply, "model", info->model);
	rte_tel_data_add_dict_string(reply, "cpu_path", info->cpu_path);
	rte_tel_data_add_dict_string(reply, "key_mode", info->wrapped_keys ? "wrapped" : "plain");
	rte_tel_data_add_dict_uint(reply, "queue_pairs", queues);
	return 0;
}

static int
handle_info(const char *command __rte_unused, const char *name, struct rte_tel_data *reply)
{
	rte_tel_data_start_dict(reply);
	return mlx5sig_registry_visit(name, add_info, reply);
}

static void
add_counters(struct rte_tel_data *reply, struct mlx5sig_queue_stats stats)
{
	rte_tel_data_add_dict_uint(reply, "enqueued", stats.enqueued);
	rte_tel_data_add_dict_uint(reply, "dequeued", stats.dequeued);
	rte_tel_data_add_dict_uint(reply, "refused", stats.refused);
	rte_tel_data_add_dict_uint(reply, "failed", stats.failed);
	rte_tel_data_add_dict_uint(reply, "doorbells", stats.doorbells);
	rte_tel_data_add_dict_uint(reply, "wqe_groups", stats.groups);
	rte_tel_data_add_dict_uint(reply, "signature_errors", stats.signature_errors);
	rte_tel_data_add_dict_uint(reply, "recoveries", stats.recoveries);
	rte_tel_data_add_dict_uint(reply, "timeouts", stats.timeouts);
}

static int
add_device_stats(struct mlx5sig_device *device, void *reply)
{
	add_counters(reply, mlx5sig_queues_stats_locked(device));
	rte_tel_data_add_dict_uint(reply, "regions",
				   __atomic_load_n(&device->memory.region_count, __ATOMIC_RELAXED));
	rte_tel_data_add_dict_uint(reply, "keys",
				   __atomic_load_n(&device->key_count, __ATOMIC_RELAXED));
	return 0;
}

static int
handle_stats(const char *command __rte_unused, const char *name, struct rte_tel_data *reply)
{
	rte_tel_data_start_dict(reply);
	return mlx5sig_registry_visit(name, add_device_stats, reply);
}

static int
add_queue_stats(struct mlx5sig_device *device, void *context)
{
	const struct queue_request *request = context;
	const struct mlx5sig_queue *queue;

	LIST_FOREACH(queue, &device->queues, link) {
		if (queue->id == request->id) {
			add_counters(request->reply, queue->stats);
			return 0;
		}
	}
	return -ENOENT;
}

static int
handle_queue_stats(const char *command __rte_unused, const char *params, struct rte_tel_data *reply)
{
	const char *comma = params != NULL ? strrchr(params, ',') : NULL;
	struct queue_request request = { .reply = reply };
	char name[RTE_DEV_NAME_MAX_LEN];

	if (comma == NULL || (size_t)(comma - params) >= sizeof(name) ||
	    mlx5sig_arg_u32(&(struct mlx5sig_arg){ .key = "", .value = comma + 1 }, 0, UINT16_MAX,
			    &request.id) != 0)
		return -EINVAL;
	snprintf(name, sizeof(name), "%.*s", (int)(comma - params), params);
	rte_tel_data_start_dict(reply);
	return mlx5sig_registry_visit(name, add_queue_stats, &request);
}

RTE_INIT(register_endpoints)
{
	rte_telemetry_register_cmd("/mlx5sig/list", handle_list,
				   "Returns the names of the mlx5sig devices. No parameters.");
	rte_telemetry_register_cmd("/mlx5sig/info", handle_info,
				   "Returns a device's adapter and key mode. Parameters: name");
	rte_telemetry_register_cmd(
		"/mlx5sig/stats", handle_stats,
		"Returns a device's counters, regions and keys. Parameters: name");
	rte_telemetry_register_cmd("/mlx5sig/queue_stats", handle_queue_stats,
				   "Returns a queue pair's counters. Parameters: name,queue pair");
}
