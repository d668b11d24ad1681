/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses the adapter's arguments, and refuses those that a verbs program cannot use. */

#include "uverbs/devargs.h"

#include <stdio.h>

bool
shuv_parse_devargs(const char *list, struct softhca_config *config,
		   char problem[MLX5SIG_ARG_PROBLEM_SIZE])
{
	const struct softhca_fault *down = &config->faults[PRM_FAULT_PORT_DOWN];
	const char *conflict = NULL;

	config->exec_on_thread = 1;
	if (list != NULL && softhca_config_parse(config, list, problem) != 0)
		return false;
	if (!config->exec_on_thread)
		conflict = "exec=inline: a verbs program's doorbell is only a store; leave it out";
	else if (!config->wrapped_keys && config->kek_size + config->credential_size != 0)
		conflict = "kek_file and credential_file need keys=wrapped";
	else if (config->outage_ms != 0 && down->nth == 0 && down->after_ms == 0)
		conflict = "outage_ms needs port_down, which says when the outage starts";
	if (conflict != NULL)
		snprintf(problem, MLX5SIG_ARG_PROBLEM_SIZE, "%s", conflict);
	return conflict == NULL;
}
