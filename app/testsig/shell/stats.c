/* SPDX-License-Identifier: BSD-3-Clause */

/* Adds up and prints the traffic's counts, rates and latency histogram. */

#include "shell/stats.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#include <rte_bitops.h>
#include <rte_common.h>

#define STEPS (1u << LATENCY_STEP_BITS)
#define HISTOGRAM_ROWS 6
#define BAR "########################################"

static const char *const outcome_names[] = {
	[OUTCOME_GUARD] = "guard",	 [OUTCOME_APP_TAG] = "app_tag",
	[OUTCOME_REF_TAG] = "ref_tag",	 [OUTCOME_AUTH] = "auth",
	[OUTCOME_MISMATCH] = "mismatch", [OUTCOME_NO_ROOM] = "no_room",
	[OUTCOME_REFUSED] = "refused",	 [OUTCOME_DEVICE] = "device",
};

/* The least latency that a bucket holds. */
static uint64_t
bucket_start(unsigned int bucket)
{
	return bucket < STEPS ? bucket : (uint64_t)(STEPS + bucket % STEPS) << (bucket / STEPS - 1);
}

void
stats_add_latency(struct stats *stats, uint64_t nanoseconds)
{
	const unsigned int shift = rte_fls_u64(nanoseconds >> (LATENCY_STEP_BITS + 1));

	stats->latencies[shift * STEPS + (nanoseconds >> shift)]++;
	stats->max_latency = RTE_MAX(stats->max_latency, nanoseconds);
}

void
stats_merge(struct stats *sum, const struct stats *stats)
{
	sum->enqueued += stats->enqueued;
	sum->compared += stats->compared;
	sum->bytes += stats->bytes;
	sum->sealed_bytes += stats->sealed_bytes;
	sum->cycles += stats->cycles;
	sum->max_latency = RTE_MAX(sum->max_latency, stats->max_latency);
	for (unsigned int i = 0; i < OUTCOME_COUNT; i++)
		sum->outcomes[i] += stats->outcomes[i];
	for (unsigned int i = 0; i < LATENCY_BUCKETS; i++)
		sum->latencies[i] += stats->latencies[i];
}

static uint64_t
total(const uint64_t *counts, unsigned int len)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < len; i++)
		sum += counts[i];
	return sum;
}

uint64_t
stats_dequeued(const struct stats *stats)
{
	return total(stats->outcomes, OUTCOME_COUNT);
}

void
stats_print_counts(const struct stats *stats)
{
	const uint64_t dequeued = stats_dequeued(stats);
	const uint64_t ok = stats->outcomes[OUTCOME_OK];
	const char *separator = "";

	printf(LABEL "enqueued %" PRIu64 ", dequeued %" PRIu64 ", ok %" PRIu64 ", failed %" PRIu64
		     "\n" LABEL "%s",
	       "ops", stats->enqueued, dequeued, ok, dequeued - ok, "errors",
	       ok == dequeued ? "none" : "");
	for (unsigned int i = OUTCOME_OK + 1; i < OUTCOME_COUNT; i++) {
		if (stats->outcomes[i] == 0)
			continue;
		printf("%s%s %" PRIu64, separator, outcome_names[i], stats->outcomes[i]);
		separator = ", ";
	}
	putchar('\n');
	if (stats->compared > 0)
		printf(LABEL "%" PRIu64 " round trips gave back their data\n", "checked",
		       stats->compared);
	if (stats->sealed_bytes < stats->bytes)
		printf(LABEL "to %.1f%%\n", "compressed",
		       100.0 * (double)stats->sealed_bytes / (double)stats->bytes);
	if (dequeued > 0)
		printf(LABEL "%" PRIu64 " cycles an op\n", "cost", stats->cycles / dequeued);
}

void
stats_print_rate(const char *label, uint64_t ops, uint64_t bytes, double seconds)
{
	if (seconds > 0)
		printf(LABEL "%.0f ops/s, %.2f Gb/s over %.3f s\n", label, (double)ops / seconds,
		       8e-9 * (double)bytes / seconds, seconds);
}

/* The upper end of its bucket, in microseconds. */
static double
percentile(const struct stats *stats, double share)
{
	const double wanted = share * (double)stats_dequeued(stats);
	uint64_t seen = 0;
	unsigned int bucket = 0;

	while ((double)seen < wanted)
		seen += stats->latencies[bucket++];
	return (double)RTE_MIN(bucket_start(bucket), stats->max_latency) / 1e3;
}

/* A row is a power of two, from the first that has any. The last row takes all that is left. */
static void
print_histogram(const struct stats *stats)
{
	const uint64_t all = stats_dequeued(stats);
	uint64_t left = all;

	for (unsigned int first = 0, rows = 0; left > 0; first += STEPS) {
		const bool is_last = rows == HISTOGRAM_ROWS - 1;
		const uint64_t count = is_last ? left : total(stats->latencies + first, STEPS);
		const int bar = (int)((double)count / (double)all * (sizeof(BAR) - 1));

		if (count == 0 && rows == 0)
			continue;
		printf("  %2s %9.1f us %10" PRIu64 "%s%.*s\n", is_last ? ">=" : "<",
		       (double)bucket_start(is_last ? first : first + STEPS) / 1e3, count,
		       bar > 0 ? " " : "", bar, BAR);
		left -= count;
		rows++;
	}
}

void
stats_print_latency(const struct stats *stats)
{
	if (stats_dequeued(stats) == 0)
		return;
	printf(LABEL "p50 %.1f, p90 %.1f, p99 %.1f, p99.9 %.1f, max %.1f\n", "latency, us",
	       percentile(stats, 0.5), percentile(stats, 0.9), percentile(stats, 0.99),
	       percentile(stats, 0.999), (double)stats->max_latency / 1e3);
	print_histogram(stats);
}
