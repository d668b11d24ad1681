/* SPDX-License-Identifier: BSD-3-Clause */

/* The loop that keeps one queue pair busy, on a thread of its own. */

#ifndef TESTSIG_SHELL_WORKER_H
#define TESTSIG_SHELL_WORKER_H

#include <pthread.h>
#include <stdatomic.h>

#include "shell/slots.h"

#define MAX_REPORTS 8
#define ENDLESS UINT64_MAX
#define NO_FLIP UINT32_MAX

struct failure {
	enum outcome outcome;
	uint64_t lba; /* Of the op's first block. */
	struct bad_block bad; /* Has no field unless a signature check failed. */
};

/* What a worker tells the prompt. It takes the lock once a burst. */
struct progress {
	struct stats stats;
	uint64_t failures; /* Unlike the statistics, these two are never cleared. */
	uint64_t unexpected_failures; /* Failures that nobody injected. */
	bool is_failing; /* The last op failed. */
	struct failure reports[MAX_REPORTS]; /* The first few. */
	unsigned int report_count;
	unsigned int reports_shown;
};

/* A zeroed one counts as closed. */
struct worker {
	struct queue_pair qp;
	pthread_t thread;
	bool has_thread;

	/* The loop's own. */
	enum route route;
	uint64_t trips_left;
	uint64_t trips;
	struct slot_list idle;
	struct slot_list halfway;
	void *batch[MAX_BURST]; /* Filled, and not yet taken by the device. */
	uint16_t batched;
	uint32_t in_flight;
	struct slot *flipped;

	/* Shared with the prompt. */
	atomic_bool must_stop;
	atomic_bool expects_faults;
	/* Flipped in the sealed data of the next op that goes back; NO_FLIP once it is counted. */
	_Atomic uint32_t flip;
	atomic_bool has_lost_peer;
	atomic_bool has_ended;
	double ended_at;
	pthread_mutex_t lock;
	struct progress progress;
} __rte_cache_aligned;

/* Whether or not this fails, queue_pair_close() undoes it. */
int worker_open(struct worker *worker, const struct traffic_config *config,
		struct rte_mempool *session_pool, uint16_t queue);

/* ROUTE_BACK needs this first. It runs on the caller's thread. */
int worker_seal_slots(struct worker *worker);

/* A trip is one op, or two on ROUTE_BOTH. */
int worker_launch(struct worker *worker, uint64_t trips);

/* The trips that have begun are finished first. */
void worker_join(struct worker *worker);

#endif
