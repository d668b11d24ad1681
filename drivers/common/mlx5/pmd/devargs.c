/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses a vdev's arguments, and opens the adapter that they choose. */

#include "pmd/devargs.h"

#include <errno.h>
#include <limits.h>

#include <rte_kvargs.h>
#include <rte_lcore.h>
#include <rte_string_fns.h>

#include "backend/devx.h"
#include "backend/soft.h"
#include "prm/prm_cqe.h"
#include "softhca/softhca.h"

#define DEFAULT_TIMEOUT_MS 10000
#define MAX_TIMEOUT_MS 3600000

/* It holds secrets. */
struct adapter_args {
	struct mlx5sig_card card;
	struct softhca_config soft;
};

static int
set_name(struct mlx5sig_device *device, struct mlx5sig_arg *arg)
{
	if (arg->value == NULL || arg->value[0] == '\0' ||
	    strlen(arg->value) >= sizeof(device->name))
		return mlx5sig_arg_refuse(arg, "give a name of 1 to %zu characters",
					  sizeof(device->name) - 1);
	rte_strscpy(device->name, arg->value, sizeof(device->name));
	return 0;
}

static int
set_driver_name(struct mlx5sig_args *args, struct mlx5sig_arg *arg)
{
	uint32_t choice;

	args->has_stock_name = true;
	return mlx5sig_arg_choice(arg, MLX5SIG_STOCK_NAME, &choice);
}

static int
set_cqe_size(struct mlx5sig_args *args, struct mlx5sig_arg *arg)
{
	uint32_t choice = 0;
	const int ret = mlx5sig_arg_choice(arg, "64|128", &choice);

	args->cqe_size = PRM_CQE_SIZE << choice;
	return ret;
}

/* These select one of DPDK's own mlx5 drivers. Here the vdev's name has chosen the driver. */
static int
ignore_bus_arg(struct mlx5sig_arg *arg)
{
	if (arg->value == NULL || arg->value[0] == '\0')
		return mlx5sig_arg_refuse(arg, "give a value");
	return 0;
}

static int
set_common(struct mlx5sig_device *device, struct mlx5sig_arg *arg)
{
	struct mlx5sig_args *args = &device->args;

	return MLX5SIG_ARGS_PARSE(MLX5SIG_COMMON_ARG_TABLE);
}

static int
set_ibdev(struct mlx5sig_card *card, struct mlx5sig_arg *arg)
{
	if (arg->value == NULL || rte_strscpy(card->ibdev, arg->value, sizeof(card->ibdev)) <= 0)
		return mlx5sig_arg_refuse(arg,
					  "give a name as ibv_devices lists it, such as mlx5_0");
	return 0;
}

static int
set_pci(struct mlx5sig_card *card, struct mlx5sig_arg *arg)
{
	card->has_pci = true;
	if (arg->value == NULL || rte_pci_addr_parse(arg->value, &card->pci) != 0)
		return mlx5sig_arg_refuse(arg, "give an address such as 0000:03:00.0");
	return 0;
}

static int
set_optional(struct mlx5sig_arg *arg, uint32_t max, uint32_t *number, bool *is_given)
{
	*is_given = true;
	return mlx5sig_arg_u32(arg, 0, max, number);
}

static int
set_card(struct mlx5sig_card *card, struct mlx5sig_arg *arg)
{
	return MLX5SIG_ARGS_PARSE(MLX5SIG_CARD_ARG_TABLE);
}

static int
set_any(struct mlx5sig_device *device, struct mlx5sig_arg *arg,
	const struct mlx5sig_pmd_args *pmd_args, struct adapter_args *adapter,
	const char **soft_key)
{
	int ret = set_common(device, arg);

	if (ret == -ENOENT)
		ret = set_card(&adapter->card, arg);
	if (ret == -ENOENT) {
		ret = softhca_config_set(&adapter->soft, arg);
		/* This one is for a card too. */
		if (ret == 0 && strcmp(arg->key, "addr") == 0)
			adapter->card.address = adapter->soft.address;
		else if (ret == 0)
			*soft_key = arg->key;
	}
	if (ret == -ENOENT)
		ret = pmd_args->set(pmd_args->values, arg);
	if (ret == -ENOENT)
		return MLX5SIG_FAIL(
			EINVAL, "%s: unknown device argument \"%s\"; the known ones are %.*s",
			device->name, arg->key, (int)strlen(pmd_args->keys) - 1, pmd_args->keys);
	return ret == 0 ? 0 : MLX5SIG_FAIL(EINVAL, "%s: %s", device->name, arg->problem);
}

static int
parse_args(struct mlx5sig_device *device, const char *text, const struct mlx5sig_pmd_args *pmd_args,
	   struct adapter_args *adapter)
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

int
mlx5sig_devargs_apply(struct mlx5sig_device *device, const char *text,
		      const struct mlx5sig_pmd_args *pmd_args)
{
	struct adapter_args adapter = { 0 };
	int ret = parse_args(device, text, pmd_args, &adapter);

	device->soft_log.device_name = device->name;
	if (ret == 0 && mlx5sig_card_is_named(&adapter.card))
		ret = mlx5sig_devx_open(&adapter.card, device->name, &device->backend,
					&device->context);
	else if (ret == 0)
		ret = mlx5sig_soft_open(&device->soft_log, &adapter.soft, &device->backend,
					&device->context);
	explicit_bzero(&adapter, sizeof(adapter));
	return ret;
}
