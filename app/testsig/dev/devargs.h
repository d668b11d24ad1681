/* SPDX-License-Identifier: BSD-3-Clause */

/* What device arguments mean for a command, be they from --devargs, EAL options or softhca-run. */

#ifndef TESTSIG_DEV_DEVARGS_H
#define TESTSIG_DEV_DEVARGS_H

#include "cli/options.h"

/* Reserves the files that they name, before a device can open one. */
int devargs_reserve_files(const struct device_options *options);

/* Refuses those that would override the block options. */
int devargs_check_blocks(const struct device_options *options, const struct block_options *blocks);

/* Refuses a data_unit that keeps a protected file's key check from having that many bytes. */
int devargs_check_key_check(const struct device_options *options, size_t unit);

#endif
