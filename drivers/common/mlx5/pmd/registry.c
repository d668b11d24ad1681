/* SPDX-License-Identifier: BSD-3-Clause */

/* The list of open devices, and what reaches all of them: fork() and DPDK's memory events. */

#include "pmd/registry.h"

#include <errno.h>

#include <rte_errno.h>

#define CALLBACK_NAME "mlx5sig"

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

struct mlx5sig_device *
mlx5sig_registry_find(const struct rte_vdev_device *vdev)
{
	struct mlx5sig_device *device;

	mlx5sig_lists_lock();
	LIST_FOREACH(device, &devices, link) {
		if (device->vdev == vdev)
			break;
	}
	mlx5sig_lists_unlock();
	return device;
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

int
mlx5sig_registry_set_registered(const struct rte_vdev_device *vdev, void *addr, size_t len,
				bool registered)
{
	struct mlx5sig_device *device;
	int ret = 0;

	if (addr == NULL || len == 0)
		return -EINVAL;
	mlx5sig_lists_lock();
	LIST_FOREACH(device, &devices, link) {
		if ((vdev != NULL && vdev != device->vdev && vdev != &device->renamed) ||
		    device->is_inherited)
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
