/* SPDX-License-Identifier: BSD-3-Clause */

#include "pmd/registry.h"

#include <errno.h>

#include <rte_errno.h>
#include <rte_string_fns.h>

#include "dev/cmd.h"
#include "rte_pmd_mlx5sig_common.h"

#define CALLBACK_NAME "mlx5sig"

static_assert((int)RTE_PMD_MLX5SIG_FAULT_LATE_ERROR == PRM_FAULT_LATE_ERROR,
	      "the faults are numbered alike");

static LIST_HEAD(, mlx5sig_device) devices = LIST_HEAD_INITIALIZER(devices);

static struct mlx5sig_device *
find_device(const char *name)
{
	struct mlx5sig_device *device;

	LIST_FOREACH(device, &devices, link) {
		if (name != NULL && strcmp(device->name, name) == 0)
			break;
	}
	return device;
}

/* A child shares DPDK's memory, and so the rings, with its parent. It must leave them alone. */
static void
disown_devices(void)
{
	struct mlx5sig_device *device;

	LIST_FOREACH(device, &devices, link) {
		device->is_inherited = true;
		device->backend = &mlx5sig_inherited_backend;
	}
	mlx5sig_lists_unlock();
}

RTE_INIT(watch_forks)
{
	pthread_atfork(mlx5sig_lists_lock, mlx5sig_lists_unlock, disown_devices);
}

static void
on_memory_event(enum rte_mem_event event, const void *addr, size_t len, void *device)
{
	if (event == RTE_MEM_EVENT_FREE)
		mlx5sig_mr_unregister(device, (uintptr_t)addr, len);
}

/* DPDK's calls stay outside our lock: a program's memory callback may take it under DPDK's. */
int
mlx5sig_registry_add(struct mlx5sig_device *device)
{
	bool is_taken;

	/* In legacy mode DPDK has no events, and frees none of its own memory. */
	if (rte_mem_event_callback_register(CALLBACK_NAME, on_memory_event, device) != 0 &&
	    rte_errno != ENOTSUP)
		return MLX5SIG_FAIL(ENOMEM, "%s: cannot follow DPDK's memory events: %s",
				    device->name, rte_strerror(rte_errno));
	mlx5sig_lists_lock();
	is_taken = find_device(device->name) != NULL;
	if (!is_taken)
		LIST_INSERT_HEAD(&devices, device, link);
	mlx5sig_lists_unlock();
	if (!is_taken)
		return 0;
	rte_mem_event_callback_unregister(CALLBACK_NAME, device);
	return MLX5SIG_FAIL(EEXIST,
			    "%s: that name is taken; give another with name=", device->name);
}

void
mlx5sig_registry_remove(struct mlx5sig_device *device)
{
	bool is_listed;

	mlx5sig_lists_lock();
	is_listed = find_device(device->name) == device;
	if (is_listed)
		LIST_REMOVE(device, link);
	mlx5sig_lists_unlock();
	if (is_listed)
		rte_mem_event_callback_unregister(CALLBACK_NAME, device);
}

const char *
mlx5sig_registry_name(const struct rte_vdev_device *vdev)
{
	const struct mlx5sig_device *device;

	mlx5sig_lists_lock();
	LIST_FOREACH(device, &devices, link) {
		if (device->vdev == vdev)
			break;
	}
	mlx5sig_lists_unlock();
	return device != NULL ? device->name : NULL;
}

int
mlx5sig_registry_visit(const char *name, mlx5sig_visit_t *visit, void *context)
{
	struct mlx5sig_device *device;
	int ret;

	mlx5sig_lists_lock();
	device = find_device(name);
	ret = device != NULL ? visit(device, context) : -ENODEV;
	mlx5sig_lists_unlock();
	return ret;
}

int
mlx5sig_registry_visit_all(mlx5sig_visit_t *visit, void *context)
{
	struct mlx5sig_device *device;
	int ret = 0;

	mlx5sig_lists_lock();
	for (device = LIST_FIRST(&devices); device != NULL && ret == 0;
	     device = LIST_NEXT(device, link))
		ret = visit(device, context);
	mlx5sig_lists_unlock();
	return ret;
}

/* On the vdev's device or, with NULL, on all. */
static int
set_registered(const struct rte_vdev_device *vdev, void *addr, size_t len, bool registered)
{
	struct mlx5sig_device *device;
	int ret = 0;

	if (addr == NULL || len == 0)
		return -EINVAL;
	mlx5sig_lists_lock();
	LIST_FOREACH(device, &devices, link) {
		if ((vdev != NULL && device->vdev != vdev) || device->is_inherited)
			continue;
		if (registered)
			ret = mlx5sig_mr_register(device, (uintptr_t)addr, len);
		else
			mlx5sig_mr_unregister(device, (uintptr_t)addr, len);
		if (ret != 0) {
			MLX5SIG_LOG(ERR, "%s: cannot register the %zu bytes at %p: %s%s",
				    device->name, len, addr, strerror(-ret),
				    mlx5sig_memlock_advice(ret));
			break;
		}
	}
	mlx5sig_lists_unlock();
	return ret;
}

int
rte_pmd_mlx5sig_memory_register(void *addr, size_t len)
{
	return set_registered(NULL, addr, len, true);
}

int
rte_pmd_mlx5sig_memory_unregister(void *addr, size_t len)
{
	return set_registered(NULL, addr, len, false);
}

static int
to_rte_errno(int ret)
{
	if (ret == 0)
		return 0;
	rte_errno = -ret;
	return -1;
}

int
mlx5sig_dma_map(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t len)
{
	return to_rte_errno(set_registered(vdev, addr, len, true));
}

int
mlx5sig_dma_unmap(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t len)
{
	return to_rte_errno(set_registered(vdev, addr, len, false));
}

static int
read_counters(struct mlx5sig_device *device, void *context)
{
	struct rte_pmd_mlx5sig_counters *counters = context;
	const struct mlx5sig_queue_stats sum = mlx5sig_queues_stats_locked(device);

	counters->doorbells = sum.doorbells;
	counters->wqe_groups = sum.groups;
	counters->signature_errors = sum.signature_errors;
	counters->recoveries = sum.recoveries;
	counters->timeouts = sum.timeouts;
	counters->regions = __atomic_load_n(&device->memory.region_count, __ATOMIC_RELAXED);
	counters->keys = __atomic_load_n(&device->key_count, __ATOMIC_RELAXED);
	if (!device->soft_caps.object_count)
		return 0;
	return mlx5sig_count_objects(device, &counters->adapter_objects);
}

/* The caller's structure may be older or newer than ours. */
static int
read_growable(const char *name, mlx5sig_visit_t *read, void *ours, size_t our_size, void *theirs,
	      size_t size)
{
	int ret;

	if (theirs == NULL)
		return -EINVAL;
	ret = mlx5sig_registry_visit(name, read, ours);
	memset(theirs, 0, size);
	memcpy(theirs, ours, RTE_MIN(size, our_size));
	return ret;
}

int
rte_pmd_mlx5sig_counters_get(const char *name, struct rte_pmd_mlx5sig_counters *counters,
			     size_t size)
{
	struct rte_pmd_mlx5sig_counters all = { 0 };

	return read_growable(name, read_counters, &all, sizeof(all), counters, size);
}

static int
read_info(struct mlx5sig_device *device, void *info)
{
	*(struct rte_pmd_mlx5sig_info *)info = mlx5sig_usable_info(device);
	return 0;
}

int
rte_pmd_mlx5sig_info_get(const char *name, struct rte_pmd_mlx5sig_info *info, size_t size)
{
	struct rte_pmd_mlx5sig_info all = { 0 };

	return read_growable(name, read_info, &all, sizeof(all), info, size);
}

struct withheld_request {
	unsigned int index;
	struct rte_pmd_mlx5sig_withheld *result;
};

static int
read_withheld(struct mlx5sig_device *device, void *context)
{
	struct withheld_request *request = context;
	struct rte_pmd_mlx5sig_withheld *result = request->result;

	for (enum mlx5sig_feature feature = 0; feature < MLX5SIG_FEATURE_COUNT; feature++) {
		if (!(mlx5sig_withheld_features(device) & RTE_BIT32(feature)) ||
		    request->index-- > 0)
			continue;
		rte_strscpy(result->feature, mlx5sig_feature_name(feature),
			    sizeof(result->feature));
		rte_strscpy(result->reason, device->withheld.reasons[feature],
			    sizeof(result->reason));
		return 0;
	}
	return -ENOENT;
}

int
rte_pmd_mlx5sig_withheld_get(const char *name, unsigned int index,
			     struct rte_pmd_mlx5sig_withheld *withheld)
{
	if (withheld == NULL)
		return -EINVAL;
	return mlx5sig_registry_visit(name, read_withheld,
				      &(struct withheld_request){ index, withheld });
}

static int
set_trace(struct mlx5sig_device *device, void *on)
{
	__atomic_store_n(&device->args.trace, *(const bool *)on, __ATOMIC_RELAXED);
	return 0;
}

int
rte_pmd_mlx5sig_trace_set(const char *name, bool on)
{
	return mlx5sig_registry_visit(name, set_trace, &on);
}

int
rte_pmd_mlx5sig_fault_inject(const char *name, enum rte_pmd_mlx5sig_fault fault, uint32_t nth,
			     uint32_t period)
{
	struct mlx5sig_device *device;
	int ret;

	mlx5sig_lists_lock();
	device = find_device(name);
	if (device == NULL)
		ret = -ENODEV;
	else if ((unsigned int)fault >= PRM_FAULT_COUNT)
		ret = -EINVAL;
	else if (!device->soft_caps.fault_injection)
		ret = -ENOTSUP;
	else
		ret = mlx5sig_inject_fault(device, (enum prm_fault)fault, nth, period);
	mlx5sig_lists_unlock();
	return ret;
}
