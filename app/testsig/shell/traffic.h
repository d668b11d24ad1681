/* SPDX-License-Identifier: BSD-3-Clause */

/* Traffic: a started device and its workers. It is kept after its end, for its statistics. */

#ifndef TESTSIG_SHELL_TRAFFIC_H
#define TESTSIG_SHELL_TRAFFIC_H

#include "shell/worker.h"

/* Zeroed until traffic first starts. */
struct traffic {
	struct traffic_config config;
	struct peer peer;
	struct rte_mempool *session_pool;
	struct worker workers[MAX_CORES];
	unsigned int worker_count;
	bool is_running;
	bool is_endless;
	double counted_since;
	struct {
		double at;
		uint64_t ops, bytes;
	} last_shown;
	uint64_t unexpected_failures; /* In all the runs that have ended. */
};

/* Sums over the workers. */
struct health {
	uint64_t failures;
	bool is_failing;
};

/* The trips are shared out among the cores; they may be ENDLESS. */
int traffic_start(struct traffic *traffic, const struct traffic_config *config, uint64_t trips);

/* Waits for the ops in flight, and prints the statistics. */
void traffic_stop(struct traffic *traffic);

/* Releases the device. Traffic must not be running. */
void traffic_close(struct traffic *traffic);

/* Whether a bounded run is through, or any run has lost its peer, and wants traffic_stop(). */
bool traffic_has_ended(const struct traffic *traffic);

/* For a peer that has left: fails the ops in flight, stops any traffic, and says so. */
void traffic_drop_peer(struct traffic *traffic);

struct health traffic_health(struct traffic *traffic);

bool traffic_has_reports(struct traffic *traffic);
void traffic_print_reports(struct traffic *traffic);

/* A worker reports only its first few failures. This lets it begin again. */
void traffic_renew_reports(struct traffic *traffic);

void traffic_print_stats(struct traffic *traffic);
void traffic_clear_stats(struct traffic *traffic);

#endif
