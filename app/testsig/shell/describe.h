/* SPDX-License-Identifier: BSD-3-Clause */

/* What a device says of itself, for the show commands. */

#ifndef TESTSIG_SHELL_DESCRIBE_H
#define TESTSIG_SHELL_DESCRIBE_H

#include "shell/devices.h"

void describe_info(const struct listed_device *device);
void describe_caps(const struct listed_device *device);

/* The driver's own counters. */
void describe_stats(const struct listed_device *device);

#endif
