/* SPDX-License-Identifier: BSD-3-Clause */

/* Puts a process's adapter on the network, as softhca-run's options say. */

#ifndef SHCA_NETWORK_H
#define SHCA_NETWORK_H

#include "uverbs/device.h"

struct shuv_transport {
	bool is_iwarp;
	bool mpa_wants_crc;
	uint8_t mpa_revision;
};

/* As it was when the process started. */
const struct shuv_transport *shuv_transport(void);
/* Returns 0, or an errno whose reason has been printed. */
int shuv_network_join(struct shuv_device *device);
/* Prints the network counters, if they were asked for. */
void shuv_network_report(const struct shuv_device *device);

#endif
