/* SPDX-License-Identifier: BSD-3-Clause */

/* softhca's device arguments. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/hca.h"
#include "util/soft_args.h"

static bool
set_cpu(struct softhca_config *config, struct mlx5sig_arg *arg)
{
	if (!mlx5sig_arg_choice(arg, "auto|" SOFTHCA_CPU_PATHS, &config->cpu))
		return false;
	if (config->cpu != 0 && !shca_path_usable(config->cpu - 1))
		return mlx5sig_arg_refuse(arg, "this CPU lacks instructions for it; its best is %s",
					  shca_path_name(shca_path_best()));
	return true;
}

int
softhca_config_set(struct softhca_config *config, struct mlx5sig_arg *arg)
{
	bool good;

	if (strcmp(arg->key, "model") == 0)
		good = mlx5sig_arg_choice(arg, SOFTHCA_MODELS, &config->model);
	else if (strcmp(arg->key, "exec") == 0)
		good = mlx5sig_arg_choice(arg, "inline|thread", &config->exec_on_thread);
	else if (strcmp(arg->key, "cpu") == 0)
		good = set_cpu(config, arg);
	else if (strcmp(arg->key, "keys") == 0)
		good = mlx5sig_arg_choice(arg, "plain|wrapped", &config->wrapped_keys);
	else if (strcmp(arg->key, "kek_file") == 0)
		good = mlx5sig_arg_secret(arg, SOFTHCA_MAX_KEK_SIZE / 2, SOFTHCA_MAX_KEK_SIZE,
					  config->kek, &config->kek_size);
	else if (strcmp(arg->key, "credential_file") == 0)
		good = mlx5sig_arg_secret(arg, PRM_CREDENTIAL_SIZE, PRM_CREDENTIAL_SIZE,
					  config->credential, &config->credential_size);
	else if (strcmp(arg->key, "fail_command") == 0)
		good = mlx5sig_arg_u32(arg, 0, UINT32_MAX, &config->fail_command);
	else if (strcmp(arg->key, "fail_allocation") == 0)
		good = mlx5sig_arg_u32(arg, 0, UINT32_MAX, &config->fail_allocation);
	else if (strcmp(arg->key, "memlock_kib") == 0)
		good = mlx5sig_arg_u32(arg, 0, UINT32_MAX, &config->memlock_kib);
	else if (strcmp(arg->key, "strict") == 0)
		good = mlx5sig_arg_u32(arg, 0, 1, &config->strict);
	else if (strcmp(arg->key, "quirk") == 0)
		good = mlx5sig_arg_choice(arg, SOFTHCA_QUIRKS, &config->quirk);
	else if (strcmp(arg->key, "flaw") == 0)
		good = mlx5sig_arg_choice(arg, SOFTHCA_FLAWS, &config->flaw);
	else if (strcmp(arg->key, "trace") == 0)
		good = mlx5sig_arg_u32(arg, 0, 1, &config->trace);
	else
		return -ENOENT;
	return good ? 0 : -EINVAL;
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
		mlx5sig_arg_refuse(&arg, "it is unknown; the known ones are %s trace=0|1",
				   SOFTHCA_ARGS);
	free(copy);
	if (ret == 0)
		return 0;
	memcpy(problem, arg.problem, sizeof(arg.problem));
	return -EINVAL;
}
