/* SPDX-License-Identifier: BSD-3-Clause */

/* The text of --help, which follows from the tables of commands and options. */

#ifndef TESTSIG_CLI_HELP_H
#define TESTSIG_CLI_HELP_H

#include <stddef.h>

#include "cli/options.h"

/* For one command, or for all if only is NULL. */
void help_print(const struct command *commands, const struct command *only,
		const struct option_spec *specs, size_t spec_count);

#endif
