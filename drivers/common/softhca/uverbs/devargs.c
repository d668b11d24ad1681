/* SPDX-License-Identifier: BSD-3-Clause */

#include "devargs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "soft_args.h"

static bool
set_pair(char *pair, struct softhca_config *config, struct mlx5sig_arg *arg)
{
	int status;

	arg->key = strsep(&pair, "=");
	arg->value = pair;
	status = softhca_config_set(config, arg);
	if (status == -ENOENT)
		return mlx5sig_arg_refuse(arg, "it is unknown; give some of " SOFTHCA_ARGS);
	if (status == 0 && !config->exec_on_thread)
		return mlx5sig_arg_refuse(
			arg, "a verbs program's doorbell is only a store; give exec=thread");
	return status == 0;
}

bool
shuv_parse_devargs(const char *list, struct softhca_config *config, struct mlx5sig_arg *arg)
{
	char *copy = strdup(list != NULL ? list : "");
	char *rest = copy;
	bool good = true;

	if (copy == NULL) {
		snprintf(arg->problem, sizeof(arg->problem), "no memory for the device arguments");
		return false;
	}
	config->exec_on_thread = 1;
	for (char *pair; good && (pair = strsep(&rest, ",")) != NULL;)
		good = pair[0] == '\0' || set_pair(pair, config, arg);
	free(copy);
	if (good && !config->wrapped_keys && config->kek_size + config->credential_size != 0) {
		snprintf(arg->problem, sizeof(arg->problem),
			 "kek_file and credential_file need keys=wrapped");
		return false;
	}
	return good;
}
