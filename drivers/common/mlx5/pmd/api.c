/* SPDX-License-Identifier: BSD-3-Clause */

/* The public calls of rte_pmd_mlx5sig_common.h that act on devices. */

#include <errno.h>

#include <rte_string_fns.h>

#include "dev/cmd.h"
#include "pmd/registry.h"
#include "rte_pmd_mlx5sig_common.h"

static_assert((int)RTE_PMD_MLX5SIG_FAULT_REMOVAL == PRM_FAULT_REMOVAL,
	      "the faults are numbered alike");

int
rte_pmd_mlx5sig_memory_register(void *addr, size_t len)
{
	return mlx5sig_registry_set_registered(NULL, addr, len, true);
}

int
rte_pmd_mlx5sig_memory_unregister(void *addr, size_t len)
{
	return mlx5sig_registry_set_registered(NULL, addr, len, false);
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

struct fault_request {
	enum rte_pmd_mlx5sig_fault fault;
	uint32_t nth;
	uint32_t period;
};

static int
inject_fault(struct mlx5sig_device *device, void *context)
{
	const struct fault_request *request = context;

	if ((unsigned int)request->fault >= PRM_FAULT_COUNT)
		return -EINVAL;
	if (!device->soft_caps.fault_injection)
		return -ENOTSUP;
	return mlx5sig_inject_fault(device, (enum prm_fault)request->fault, request->nth,
				    request->period);
}

int
rte_pmd_mlx5sig_fault_inject(const char *name, enum rte_pmd_mlx5sig_fault fault, uint32_t nth,
			     uint32_t period)
{
	return mlx5sig_registry_visit(name, inject_fault,
				      &(struct fault_request){ fault, nth, period });
}
