/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts and stops the workers, gathers their statistics, and prints their failures. */

#include "shell/traffic.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "dev/eal.h"
#include "shell/describe.h"

#define FOR_EACH_WORKER(worker, traffic) \
	for (struct worker *worker = (struct worker *)(traffic)->workers; \
	     worker < (traffic)->workers + (traffic)->worker_count; worker++)

static const char *const failure_texts[] = {
	[OUTCOME_AUTH] = "the GCM tag is wrong",
	[OUTCOME_MISMATCH] = "an op succeeded, but the data that came back differs",
	[OUTCOME_NO_ROOM] = "an op's output did not fit",
	[OUTCOME_REFUSED] = "the driver refused an op",
	[OUTCOME_DEVICE] = "the device failed an op",
};

static int
open_all(struct traffic *traffic)
{
	const struct traffic_config *config = &traffic->config;
	const unsigned int cores = config->settings.cores;
	/* The rings of DPDK's software drivers hold one op less than their size. */
	const uint32_t ring_size = rte_align32pow2(config->settings.depth + 1);
	int ret = devices_start(config->device, cores, ring_size, &traffic->session_pool);

	if (ret == 0 && config->peer != NULL)
		ret = peer_link(&traffic->peer, cores,
				cores * config->settings.depth * config->sealed_len);
	for (unsigned int i = 0; ret == 0 && i < cores; i++) {
		traffic->worker_count++;
		ret = worker_open(&traffic->workers[i], config, traffic->session_pool, i);
		if (ret == 0 && config->route == ROUTE_BACK)
			ret = worker_seal_slots(&traffic->workers[i]);
	}
	return ret;
}

static void
join_all(struct traffic *traffic)
{
	FOR_EACH_WORKER(worker, traffic)
	worker->must_stop = true;
	FOR_EACH_WORKER(worker, traffic)
	{
		worker_join(worker);
		traffic->unexpected_failures += worker->progress.unexpected_failures;
	}
	traffic->is_running = false;
}

static int
launch_all(struct traffic *traffic, uint64_t trips)
{
	const struct traffic_config *config = &traffic->config;
	const struct settings *settings = &config->settings;
	const unsigned int cores = traffic->worker_count;

	printf("Started %s on %s: %s\n  %u-byte ops, segments %u, burst %" PRIu64
	       ", queue depth %" PRIu64 ", cores %u\n",
	       mode_names[settings->mode], config->device->name, config->summary, config->plain_len,
	       config->segments, RTE_MIN(settings->burst, settings->depth), settings->depth, cores);
	if (config->peer != NULL)
		printf("  the protected blocks are in the memory of %s\n", config->peer->name);
	traffic_clear_stats(traffic);
	traffic->is_running = true;
	traffic->is_endless = trips == ENDLESS;
	for (unsigned int i = 0; i < cores; i++)
		if (worker_launch(&traffic->workers[i], trips / cores + (i < trips % cores)) != 0)
			return -1;
	return 0;
}

static bool
has_lost_peer(const struct traffic *traffic)
{
	FOR_EACH_WORKER(worker, traffic)
	if (worker->has_lost_peer)
		return true;
	return false;
}

static void
close_lost_peer(struct peer *peer)
{
	if (peer->is_connected)
		printf("Lost the peer %s: %s. Runs are local until the next connect\n", peer->name,
		       peer_has_left(peer) ? "it has left" : "the connection broke");
	peer_close(peer);
}

int
traffic_start(struct traffic *traffic, const struct traffic_config *config, uint64_t trips)
{
	traffic_close(traffic);
	eal_forget_reason();
	traffic->config = *config;
	if (open_all(traffic) == 0 && launch_all(traffic, trips) == 0)
		return 0;
	join_all(traffic);
	if (has_lost_peer(traffic))
		close_lost_peer(&traffic->peer);
	traffic_close(traffic);
	return -1;
}

void
traffic_stop(struct traffic *traffic)
{
	join_all(traffic);
	traffic_print_reports(traffic);
	if (has_lost_peer(traffic))
		close_lost_peer(&traffic->peer);
	traffic_print_stats(traffic);
}

void
traffic_drop_peer(struct traffic *traffic)
{
	/* Otherwise the ops in flight would wait out all their retries. */
	peer_unlink(&traffic->peer);
	/* Each op now fails at once. A run that is cut short must not look like a success. */
	while (traffic->is_running && !traffic_has_ended(traffic))
		sched_yield();
	if (traffic->is_running)
		traffic_stop(traffic);
	close_lost_peer(&traffic->peer);
}

void
traffic_close(struct traffic *traffic)
{
	peer_unlink(&traffic->peer);
	FOR_EACH_WORKER(worker, traffic)
	queue_pair_close(&worker->qp);
	traffic->worker_count = 0;
	devices_stop();
	rte_mempool_free(traffic->session_pool);
	traffic->session_pool = NULL;
}

bool
traffic_has_ended(const struct traffic *traffic)
{
	FOR_EACH_WORKER(worker, traffic)
	if (!worker->has_ended)
		return traffic->is_running && has_lost_peer(traffic);
	return traffic->is_running;
}

struct health
traffic_health(struct traffic *traffic)
{
	struct health health = { 0 };

	FOR_EACH_WORKER(worker, traffic)
	{
		pthread_mutex_lock(&worker->lock);
		health.failures += worker->progress.failures;
		health.is_failing |= worker->progress.is_failing;
		pthread_mutex_unlock(&worker->lock);
	}
	return health;
}

/* Reports are only appended, so those before this count can be read without the lock. */
static unsigned int
report_count(struct worker *worker)
{
	unsigned int count;

	pthread_mutex_lock(&worker->lock);
	count = worker->progress.report_count;
	pthread_mutex_unlock(&worker->lock);
	return count;
}

bool
traffic_has_reports(struct traffic *traffic)
{
	FOR_EACH_WORKER(worker, traffic)
	if (worker->progress.reports_shown < report_count(worker))
		return true;
	return false;
}

static void
print_failure(unsigned int queue, const struct failure *failure)
{
	const struct bad_block *bad = &failure->bad;

	if (bad->field != NULL)
		printf("queue %u: op at LBA %" PRIu64 ": " BAD_BLOCK_FORMAT "\n", queue,
		       failure->lba, BAD_BLOCK_VALUES(bad));
	else
		printf("queue %u: %s\n", queue, failure_texts[failure->outcome]);
}

void
traffic_print_reports(struct traffic *traffic)
{
	FOR_EACH_WORKER(worker, traffic)
	{
		struct progress *progress = &worker->progress;
		const unsigned int queue = worker->qp.queue;

		while (progress->reports_shown < report_count(worker)) {
			print_failure(queue, &progress->reports[progress->reports_shown++]);
			if (progress->reports_shown == MAX_REPORTS)
				printf("queue %u: further failures are only counted\n", queue);
		}
	}
}

void
traffic_renew_reports(struct traffic *traffic)
{
	traffic_print_reports(traffic);
	FOR_EACH_WORKER(worker, traffic)
	{
		pthread_mutex_lock(&worker->lock);
		worker->progress.report_count = worker->progress.reports_shown = 0;
		pthread_mutex_unlock(&worker->lock);
	}
}

void
traffic_print_stats(struct traffic *traffic)
{
	struct stats sum = { 0 };
	double until = 0;
	uint64_t ops;

	if (traffic->worker_count == 0) {
		puts("No traffic has run; type start");
		return;
	}
	FOR_EACH_WORKER(worker, traffic)
	{
		const double counted_until = worker->has_ended ? worker->ended_at : seconds_now();

		until = RTE_MAX(until, counted_until);
		pthread_mutex_lock(&worker->lock);
		stats_merge(&sum, &worker->progress.stats);
		pthread_mutex_unlock(&worker->lock);
	}
	ops = stats_dequeued(&sum);
	printf("Statistics of %s on %s (%s)\n", mode_names[traffic->config.settings.mode],
	       traffic->config.device->name, traffic->is_running ? "running" : "stopped");
	stats_print_counts(&sum);
	stats_print_rate("rate", ops, sum.bytes, until - traffic->counted_since);
	if (traffic->is_running && traffic->last_shown.ops > 0)
		stats_print_rate("since shown", ops - traffic->last_shown.ops,
				 sum.bytes - traffic->last_shown.bytes,
				 until - traffic->last_shown.at);
	stats_print_latency(&sum);
	describe_stats(traffic->config.device);
	traffic->last_shown.at = until;
	traffic->last_shown.ops = ops;
	traffic->last_shown.bytes = sum.bytes;
}

void
traffic_clear_stats(struct traffic *traffic)
{
	if (traffic->worker_count == 0)
		return;
	traffic_renew_reports(traffic);
	devices_clear_stats(traffic->config.device);
	FOR_EACH_WORKER(worker, traffic)
	{
		struct stats *stats = &worker->progress.stats;

		pthread_mutex_lock(&worker->lock);
		/* The ops in flight will be counted as dequeued. */
		*stats = (struct stats){ .enqueued = stats->enqueued - stats_dequeued(stats) };
		pthread_mutex_unlock(&worker->lock);
	}
	traffic->counted_since = seconds_now();
	traffic->last_shown.ops = 0;
}
