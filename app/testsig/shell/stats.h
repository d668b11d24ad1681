/* SPDX-License-Identifier: BSD-3-Clause */

/* The statistics of traffic: outcomes, bytes, cycles and latencies. */

#ifndef TESTSIG_SHELL_STATS_H
#define TESTSIG_SHELL_STATS_H

#include <stdint.h>

/* The first column of all that the shell shows. */
#define LABEL "  %-13s "
#define LABEL_WIDTH 16

enum outcome {
	OUTCOME_OK,
	OUTCOME_GUARD,
	OUTCOME_APP_TAG,
	OUTCOME_REF_TAG,
	OUTCOME_AUTH, /* A wrong GCM tag. */
	OUTCOME_MISMATCH, /* The op succeeded, but other data came back. */
	OUTCOME_NO_ROOM,
	OUTCOME_REFUSED,
	OUTCOME_DEVICE,
	OUTCOME_COUNT
};

/* Each power of two of nanoseconds is cut into 2^LATENCY_STEP_BITS buckets. */
#define LATENCY_STEP_BITS 4
#define LATENCY_BUCKETS (64 << LATENCY_STEP_BITS)

struct stats {
	uint64_t enqueued;
	uint64_t outcomes[OUTCOME_COUNT];
	uint64_t compared; /* Round trips whose data came back the same. */
	uint64_t bytes; /* Plain bytes of the ops that succeeded. */
	uint64_t sealed_bytes; /* What those are when sealed. */
	uint64_t cycles; /* In the burst calls that moved ops. */
	uint64_t max_latency;
	uint64_t latencies[LATENCY_BUCKETS];
};

void stats_add_latency(struct stats *stats, uint64_t nanoseconds);
void stats_merge(struct stats *sum, const struct stats *stats);
uint64_t stats_dequeued(const struct stats *stats);

void stats_print_counts(const struct stats *stats);
void stats_print_rate(const char *label, uint64_t ops, uint64_t bytes, double seconds);
void stats_print_latency(const struct stats *stats);

#endif
