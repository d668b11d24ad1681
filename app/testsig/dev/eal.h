/* SPDX-License-Identifier: BSD-3-Clause */

/* DPDK's start and end, and its log. */

#ifndef TESTSIG_DEV_EAL_H
#define TESTSIG_DEV_EAL_H

#include "cli/options.h"

/* Harmless if EAL has started. */
int eal_start(const struct device_options *options);

/* Harmless if EAL did not start. */
void eal_stop(void);

/* After this call, all that our drivers log goes to standard error. */
void eal_show_log(void);

/* Why a DPDK call failed: the reason that was logged, or else the one for this errno. */
const char *eal_reason(int error);

/* Reports a failed DPDK call with that reason. */
int eal_fail(const char *what, int error);

/* What was logged so far is not the reason for a later failure. */
void eal_forget_reason(void);

#endif
