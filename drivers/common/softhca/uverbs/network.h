/* SPDX-License-Identifier: BSD-3-Clause */

/* Puts a process's adapter on the network, as softhca-run's options say. */

#ifndef SHCA_NETWORK_H
#define SHCA_NETWORK_H

#include "uverbs/device.h"

/* Returns 0, or an errno whose reason has been printed. */
int shuv_network_join(struct shuv_device *device);
/* Prints the network counters, if they were asked for. */
void shuv_network_report(const struct shuv_device *device);

#endif
