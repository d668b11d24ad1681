/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens and closes a device: its adapter, PD, UAR and sink mkey. */

#include "dev/device.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_malloc.h>
#include <rte_string_fns.h>

#include "dev/caps.h"
#include "dev/cmd.h"
#include "dev/trace.h"
#include "pmd/devargs.h"
#include "pmd/registry.h"
#include "queue/umem.h"

#define DOORBELL_UNCACHED 1

static int
open_sink(struct mlx5sig_device *device)
{
	struct prm_klm entries[MLX5SIG_SINK_SIZE / MLX5SIG_SINK_UMEM_SIZE];
	int ret = mlx5sig_umem_alloc(device, MLX5SIG_SINK_UMEM_SIZE, device->args.socket_id,
				     MLX5SIG_UMEM_DATA, &device->sink_umem);

	if (ret != 0)
		return ret;
	ret = device->backend->alloc_null_key(device->context, &device->pd, &device->sink);
	mlx5sig_trace_call(device, ret, "get the null key 0x%x", device->sink.number);
	if (ret == 0)
		return 0;
	for (size_t i = 0; i < RTE_DIM(entries); i++)
		entries[i] = (struct prm_klm){
			.byte_count = MLX5SIG_SINK_UMEM_SIZE,
			.mkey = device->sink_umem.object.number,
			.address = (uintptr_t)device->sink_umem.memory,
		};
	return mlx5sig_create_mkey(
		device,
		&(struct mlx5sig_mkey_spec){ .capacity = RTE_DIM(entries), .entries = entries },
		&device->sink);
}

static int
prepare_adapter(struct mlx5sig_device *device)
{
	const struct mlx5sig_backend *backend = device->backend;
	int ret = mlx5sig_query_caps(device);

	if (ret != 0)
		return ret;
	mlx5sig_info_fill(device);
	ret = backend->alloc_pd(device->context, &device->pd);
	if (ret == 0)
		ret = backend->alloc_uar(device->context,
					 device->args.doorbell_mapping == DOORBELL_UNCACHED,
					 &device->uar);
	if (ret == 0)
		ret = backend->query_eqn(device->context, &device->eqn);
	mlx5sig_trace_call(device, ret, "get PD 0x%x, UAR 0x%x and EQ 0x%x", device->pd.number,
			   device->uar.number, device->eqn);
	if (ret != 0)
		return MLX5SIG_FAIL(
			-ret,
			"%s: cannot get a protection domain, doorbell page and event queue: %s",
			device->name, strerror(-ret));
	return open_sink(device);
}

int
mlx5sig_device_open(struct rte_vdev_device *vdev, const struct mlx5sig_pmd_args *pmd_args,
		    struct mlx5sig_device **opened)
{
	static uint64_t serials;
	const char *name = rte_vdev_device_name(vdev);
	struct mlx5sig_device *device;
	int ret;

	device = calloc(1, sizeof(*device));
	if (device == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: out of memory", name);
	rte_strscpy(device->name, name, sizeof(device->name));
	device->vdev = vdev;
	device->serial = __atomic_add_fetch(&serials, 1, __ATOMIC_RELAXED);
	mlx5sig_mr_init(&device->memory);

	ret = mlx5sig_devargs_apply(device, rte_vdev_device_args(vdev), pmd_args);
	if (ret == 0)
		ret = prepare_adapter(device);
	if (ret == 0)
		ret = mlx5sig_registry_add(device);
	if (ret != 0) {
		mlx5sig_device_close(device);
		return ret;
	}
	*opened = device;
	return 0;
}

void
mlx5sig_device_close(struct mlx5sig_device *device)
{
	if (device == NULL)
		return;
	mlx5sig_registry_remove(device);
	mlx5sig_mr_fini(device);
	mlx5sig_destroy(device, "sink key", &device->sink);
	mlx5sig_umem_free(device, &device->sink_umem);
	mlx5sig_destroy(device, "UAR", &device->uar);
	mlx5sig_destroy(device, "PD", &device->pd);
	if (device->backend != NULL)
		device->backend->close(device->context);
	free(device);
}
