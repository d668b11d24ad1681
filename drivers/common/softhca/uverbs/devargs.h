/* SPDX-License-Identifier: BSD-3-Clause */

/* The adapter's arguments under the preload library. softhca-run checks them the same way. */

#ifndef SHCA_DEVARGS_H
#define SHCA_DEVARGS_H

#include "softhca/softhca.h"

/* Reads "key=value,...", or NULL, into a zeroed config. */
bool shuv_parse_devargs(const char *list, struct softhca_config *config,
			char problem[MLX5SIG_ARG_PROBLEM_SIZE]);

#endif
