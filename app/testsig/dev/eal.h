/* SPDX-License-Identifier: BSD-3-Clause */

/* DPDK's start and end, its cores and its log. */

#ifndef TESTSIG_DEV_EAL_H
#define TESTSIG_DEV_EAL_H

#include "cli/options.h"

/* Harmless if EAL has started. */
int eal_start(const struct device_options *options);

/* Harmless if EAL did not start. */
void eal_stop(void);

/* The cores that we were given: the lcores of the user's EAL options, or else the CPU affinity. */
unsigned int eal_core_count(void);

/* Pins this thread like that lcore, if the user gave EAL options. Core 0 is the main lcore. */
void eal_move_to_core(unsigned int core);

/* After this call, all that our drivers log goes to standard error. */
void eal_show_log(void);

/* Why a DPDK call failed: the reason that was logged, or else the one for this errno. */
const char *eal_reason(int error);

/* Reports a failed DPDK call with that reason. */
int eal_fail(const char *what, int error);

/* What was logged so far is not the reason for a later failure. */
void eal_forget_reason(void);

#endif
