/* SPDX-License-Identifier: BSD-3-Clause */

#include "pmd/devargs.h"

#include <errno.h>

#include <rte_kvargs.h>
#include <rte_lcore.h>
#include <rte_string_fns.h>

#include "prm/prm_cqe.h"

#define DEFAULT_TIMEOUT_MS 10000
#define LONGEST_TIMEOUT_MS 3600000

static bool
is_one_of(const char *key, const char *keys)
{
	uint32_t position;

	return mlx5sig_arg_choice(&(struct mlx5sig_arg){ .key = "", .value = key }, keys,
				  &position);
}

static bool
set_name(struct mlx5sig_device *device, struct mlx5sig_arg *arg)
{
	if (arg->value == NULL || arg->value[0] == '\0' ||
	    strlen(arg->value) >= sizeof(device->name))
		return mlx5sig_arg_refuse(arg, "give a name of 1 to %zu characters",
					  sizeof(device->name) - 1);
	rte_strscpy(device->name, arg->value, sizeof(device->name));
	return true;
}

static int
set_common(struct mlx5sig_device *device, struct mlx5sig_arg *arg)
{
	struct mlx5sig_args *args = &device->args;
	uint32_t choice = 0;
	bool good;

	if (strcmp(arg->key, "name") == 0) {
		good = set_name(device, arg);
	} else if (strcmp(arg->key, "socket_id") == 0) {
		good = mlx5sig_arg_u32(arg, 0, RTE_MAX_NUMA_NODES - 1, &args->socket_id);
	} else if (strcmp(arg->key, "timeout_ms") == 0) {
		good = mlx5sig_arg_u32(arg, 1, LONGEST_TIMEOUT_MS, &args->timeout_ms);
	} else if (strcmp(arg->key, "trace") == 0) {
		good = mlx5sig_arg_u32(arg, 0, 1, &args->trace);
	} else if (strcmp(arg->key, "cqe_size") == 0) {
		good = mlx5sig_arg_choice(arg, "64|128", &choice);
		args->cqe_size = PRM_CQE_SIZE << choice;
	} else if (strcmp(arg->key, "mr_ext_memseg_en") == 0) {
		good = mlx5sig_arg_u32(arg, 0, 1, &args->extend_regions);
	} else if (strcmp(arg->key, "mr_mempool_reg_en") == 0) {
		good = mlx5sig_arg_u32(arg, 0, 1, &args->register_mempools);
	} else if (strcmp(arg->key, "sys_mem_en") == 0) {
		good = mlx5sig_arg_u32(arg, 0, 1, &args->system_memory);
	} else if (is_one_of(arg->key, "sq_db_nc|tx_db_nc")) {
		good = mlx5sig_arg_u32(arg, 0, 2, &args->doorbell_mapping);
	} else if (is_one_of(arg->key, "class|driver|probe_opt_en")) {
		/* They steer the stock drivers' bus, and a vdev's name has done that. */
		good = (arg->value != NULL && arg->value[0] != '\0') ||
		       mlx5sig_arg_refuse(arg, "give a value");
	} else {
		return -ENOENT;
	}
	return good ? 0 : -EINVAL;
}

static int
set_any(struct mlx5sig_device *device, struct mlx5sig_arg *arg,
	const struct mlx5sig_pmd_args *pmd_args, struct mlx5sig_adapter_args *adapter,
	const char **soft_key)
{
	int ret = set_common(device, arg);

	if (ret == -ENOENT)
		ret = mlx5sig_card_set(&adapter->card, arg);
	if (ret == -ENOENT) {
		ret = softhca_config_set(&adapter->soft, arg);
		if (ret == 0)
			*soft_key = arg->key;
	}
	if (ret == -ENOENT)
		ret = pmd_args->set(pmd_args->values, arg);
	if (ret == -ENOENT)
		return MLX5SIG_FAIL(EINVAL,
				    "%s: unknown device argument \"%s\"; the known ones are %s",
				    device->name, arg->key, pmd_args->keys);
	return ret == 0 ? 0 : MLX5SIG_FAIL(EINVAL, "%s: %s", device->name, arg->problem);
}

int
mlx5sig_args_parse(struct mlx5sig_device *device, const char *text,
		   const struct mlx5sig_pmd_args *pmd_args, struct mlx5sig_adapter_args *adapter)
{
	struct rte_kvargs *list = rte_kvargs_parse(text != NULL ? text : "", NULL);
	const char *soft_key = NULL;
	int ret = 0;

	device->args = (struct mlx5sig_args){
		.socket_id = rte_socket_id(),
		.timeout_ms = DEFAULT_TIMEOUT_MS,
		.cqe_size = PRM_CQE_SIZE << (RTE_CACHE_LINE_SIZE == 2 * PRM_CQE_SIZE),
		.extend_regions = 1,
		.register_mempools = 1,
	};
	if (list == NULL)
		return MLX5SIG_FAIL(EINVAL,
				    "%s: give at most %d device arguments, as key=value,key=value",
				    device->name, RTE_KVARGS_MAX);
	/* Not rte_kvargs_process(): newer releases fail there, without a word, on a lone key. */
	for (unsigned int i = 0; i < list->count && ret == 0; i++) {
		struct mlx5sig_arg arg = { .key = list->pairs[i].key,
					   .value = list->pairs[i].value };

		ret = set_any(device, &arg, pmd_args, adapter, &soft_key);
	}
	if (ret == 0 && soft_key != NULL && mlx5sig_card_is_named(&adapter->card))
		ret = MLX5SIG_FAIL(
			EINVAL,
			"%s: \"%s\" is an argument of softhca, but a card is named; leave it out, or give it to softhca-run --devargs",
			device->name, soft_key);
	rte_kvargs_free(list);
	return ret;
}
