/* SPDX-License-Identifier: BSD-3-Clause */

/* A round of the adapter's work, for whichever thread holds the adapter's lock. */

#ifndef SHCA_ROUND_H
#define SHCA_ROUND_H

#include "core/hca.h"

/* Doorbell records that a round polls unprompted; after a nap, one more for each step of it. */
#define SHCA_SWEEP 4

struct shca_round {
	bool queues_worked;
	const struct shca_transport *transport;
	bool netdev_worked;
	bool awaits_peer;
};

/* Polls the queues, and then the transport. */
struct shca_round shca_run_round(struct softhca *hca, unsigned int sweep);
/* The first half alone. Returns whether there was work. */
bool shca_poll_queues(struct softhca *hca, unsigned int sweep);

#endif
