/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses softhca's device arguments, whose table is in util/soft_args.h. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/hca.h"
#include "util/ip.h"
#include "util/soft_args.h"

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
