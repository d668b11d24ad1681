/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses softhca's device arguments, whose table is in util/soft_args.h. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/hca.h"
#include "util/ip.h"
#include "util/soft_args.h"
#include "util/text.h"

static int
set_address(struct softhca_config *config, struct mlx5sig_arg *arg)
{
	const char *problem =
		mlx5sig_ip_parse(arg->value != NULL ? arg->value : "", &config->address);

	return problem == NULL ? 0 : mlx5sig_arg_refuse(arg, "%s", problem);
}

static int
set_cpu(struct softhca_config *config, struct mlx5sig_arg *arg)
{
	if (mlx5sig_arg_choice(arg, "auto|" SOFTHCA_CPU_PATHS, &config->cpu) != 0)
		return -EINVAL;
	if (config->cpu != 0 && !shca_path_usable(config->cpu - 1))
		return mlx5sig_arg_refuse(arg, "this CPU lacks instructions for it; its best is %s",
					  shca_path_name(shca_path_best()));
	return 0;
}

static int
set_kek(struct softhca_config *config, struct mlx5sig_arg *arg)
{
	return mlx5sig_arg_secret(arg, SOFTHCA_MAX_KEK_SIZE / 2, SOFTHCA_MAX_KEK_SIZE, config->kek,
				  &config->kek_size);
}

static int
set_credential(struct softhca_config *config, struct mlx5sig_arg *arg)
{
	return mlx5sig_arg_secret(arg, PRM_CREDENTIAL_SIZE, PRM_CREDENTIAL_SIZE, config->credential,
				  &config->credential_size);
}

/* Returns what follows the number, or NULL if there is none that fits. */
static const char *
scan_u32(const char *text, uint32_t *number)
{
	uint64_t wide = 0;
	const char *rest = mlx5sig_text_scan_number(text, MLX5SIG_NUMBER_C, &wide);

	*number = wide;
	return wide <= UINT32_MAX ? rest : NULL;
}

/* N, N+P or Tms. An idle adapter has no WQEs to count, so the faults that need none take a time. */
static int
set_fault(struct softhca_config *config, struct mlx5sig_arg *arg, enum prm_fault fault)
{
	const bool takes_time = fault == PRM_FAULT_PORT_DOWN || fault == PRM_FAULT_REMOVAL;
	const bool repeats = fault != PRM_FAULT_REMOVAL;
	struct softhca_fault when = { 0 };
	const char *rest = scan_u32(arg->value != NULL ? arg->value : "", &when.nth);

	if (rest != NULL && when.nth != 0 && takes_time && strcmp(rest, "ms") == 0) {
		config->faults[fault] = (struct softhca_fault){ .after_ms = when.nth };
		return 0;
	}
	if (rest != NULL && when.nth != 0 && repeats && *rest == '+')
		rest = scan_u32(rest + 1, &when.period);
	if (rest == NULL || *rest != '\0')
		return mlx5sig_arg_refuse(
			arg, "give a number from 1 to %u%s%s, or 0 for no fault", UINT32_MAX,
			repeats ? ", N+P to strike at the Nth and at every Pth after it" : "",
			takes_time ? ", a time such as 500ms" : "");
	config->faults[fault] = when;
	return 0;
}

int
softhca_config_set(struct softhca_config *config, struct mlx5sig_arg *arg)
{
	return MLX5SIG_ARGS_PARSE(SOFTHCA_ARG_TABLE);
}

int
softhca_config_parse(struct softhca_config *config, const char *list,
		     char problem[MLX5SIG_ARG_PROBLEM_SIZE])
{
	struct mlx5sig_arg arg = { .problem = "no memory for the device arguments" };
	char *copy = strdup(list), *rest = copy;
	int ret = copy == NULL ? -ENOMEM : 0;

	while (ret == 0 && rest != NULL) {
		char *pair = strsep(&rest, ",");

		if (*pair == '\0')
			continue;
		arg.key = strsep(&pair, "=");
		arg.value = pair;
		ret = softhca_config_set(config, &arg);
	}
	if (ret == -ENOENT)
		mlx5sig_arg_refuse(&arg, "it is unknown; the known ones are %s",
				   SOFTHCA_ARGS "trace=0|1");
	free(copy);
	if (ret == 0)
		return 0;
	memcpy(problem, arg.problem, sizeof(arg.problem));
	return -EINVAL;
}
