/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver's own memory that the adapter reaches: rings, KLM lists and metadata. */

#include "queue/umem.h"

#include <stdlib.h>
#include <unistd.h>

#include <rte_malloc.h>

#include "dev/cmd.h"
#include "dev/trace.h"
#include "queue/list.h"

static int
register_umem(struct mlx5sig_device *device, struct mlx5sig_umem *umem, size_t size,
	      enum mlx5sig_umem_use use)
{
	int ret;

	if (use == MLX5SIG_UMEM_DATA)
		return mlx5sig_register_region(device, umem->memory, size, true, &umem->object);
	ret = device->backend->register_umem(device->context, umem->memory, size, &umem->object);
	mlx5sig_trace_call(device, ret, "register %zu bytes at %p as UMEM 0x%x", size, umem->memory,
			   umem->object.number);
	return ret;
}

int
mlx5sig_umem_alloc(struct mlx5sig_device *device, size_t size, int socket,
		   enum mlx5sig_umem_use use, struct mlx5sig_umem *umem)
{
	const size_t page = (size_t)getpagesize();
	int ret;

	size = RTE_ALIGN_CEIL(size, page);
	*umem = (struct mlx5sig_umem){
		.memory = device->args.system_memory ?
				  aligned_alloc(page, size) :
				  rte_zmalloc_socket("mlx5sig", size, page, socket),
		.kind = use == MLX5SIG_UMEM_RINGS ? "UMEM" : "region",
	};
	if (umem->memory == NULL)
		return MLX5SIG_FAIL(
			ENOMEM, "%s: cannot allocate %zu bytes on socket %d; give DPDK more memory",
			device->name, size, socket);
	if (device->args.system_memory)
		memset(umem->memory, 0, size);
	ret = register_umem(device, umem, size, use);
	if (ret == -ENOMEM && mlx5sig_mr_has_regions(device)) {
		/* Under a limit on locked memory, the regions of past ops give way. */
		mlx5sig_queues_clear_caches(device);
		mlx5sig_mr_evict(device);
		ret = register_umem(device, umem, size, use);
	}
	if (ret == 0)
		return 0;
	mlx5sig_umem_free(device, umem);
	return MLX5SIG_FAIL(-ret, "%s: cannot register %zu bytes with the adapter: %s%s",
			    device->name, size, strerror(-ret), mlx5sig_memlock_advice(ret));
}

void
mlx5sig_umem_free(struct mlx5sig_device *device, struct mlx5sig_umem *umem)
{
	mlx5sig_destroy(device, umem->kind, &umem->object);
	if (device->args.system_memory)
		free(umem->memory);
	else
		rte_free(umem->memory);
	umem->memory = NULL;
}
