/* SPDX-License-Identifier: BSD-3-Clause */

/* A worker's loop: fill free slots, enqueue, dequeue, check the results, and publish counts. */

#include "shell/worker.h"

#include <sched.h>
#include <string.h>

#include <rte_cycles.h>
#include <rte_lcore.h>

struct result {
	struct slot *slot;
	enum outcome outcome;
	struct bad_block bad;
	bool is_compared;
};

static struct slot *
slot_of(const struct worker *worker, void *op)
{
	return RTE_PTR_ADD(op, worker->qp.config->workload->slot_offset);
}

static bool
may_begin_trip(struct worker *worker)
{
	return worker->trips_left > 0 &&
	       !atomic_load_explicit(&worker->must_stop, memory_order_relaxed);
}

static struct slot *
next_slot(struct worker *worker)
{
	struct slot *slot = STAILQ_FIRST(&worker->halfway);

	if (slot != NULL) {
		STAILQ_REMOVE_HEAD(&worker->halfway, link);
		slot->goes_back = true;
		return slot;
	}
	slot = STAILQ_FIRST(&worker->idle);
	if (slot == NULL || !may_begin_trip(worker))
		return NULL;
	STAILQ_REMOVE_HEAD(&worker->idle, link);
	worker->trips_left--;
	slot->trip = ++worker->trips;
	slot->goes_back = worker->route == ROUTE_BACK;
	if (worker->route == ROUTE_BOTH)
		slot_stamp(slot);
	return slot;
}

static void
flip_sealed(const struct worker *worker, struct slot *slot)
{
	const struct traffic_config *config = worker->qp.config;

	if (config->peer == NULL)
		slot_flip_sealed(slot, worker->flip);
	else if (!worker->has_lost_peer)
		peer_flip(config->peer, slot_peer_offset(config, slot) * CHAR_BIT + worker->flip);
}

static void
fill_batch(struct worker *worker)
{
	const struct traffic_config *config = worker->qp.config;

	while (worker->batched < config->settings.burst) {
		struct slot *slot = next_slot(worker);

		if (slot == NULL)
			return;
		if (slot->goes_back && worker->flipped == NULL && worker->flip != NO_FLIP) {
			flip_sealed(worker, slot);
			worker->flipped = slot;
		}
		config->workload->fill_op(&worker->qp, slot);
		worker->batch[worker->batched++] = slot->op;
	}
}

static void
check_result(struct worker *worker, struct slot *slot, struct result *result)
{
	*result = (struct result){ slot };
	result->outcome = worker->qp.config->workload->outcome(&worker->qp, slot, &result->bad);
	if (result->outcome == OUTCOME_OK && worker->route == ROUTE_BOTH) {
		if (!slot->goes_back) {
			STAILQ_INSERT_TAIL(&worker->halfway, slot, link);
			return;
		}
		result->is_compared = slot_came_back_same(slot);
		if (!result->is_compared)
			result->outcome = OUTCOME_MISMATCH;
	}
	STAILQ_INSERT_TAIL(&worker->idle, slot, link);
}

static bool
repeats_last_report(const struct progress *progress, const struct result *result)
{
	return result->bad.field == NULL && progress->report_count > 0 &&
	       progress->reports[progress->report_count - 1].outcome == result->outcome;
}

static void
count_failure(struct worker *worker, const struct result *result)
{
	struct progress *progress = &worker->progress;
	const bool is_injected = result->slot == worker->flipped ||
				 (worker->expects_faults && result->outcome == OUTCOME_DEVICE);

	/* A connection does not outlive an error, and the driver refuses ops once it is undone. */
	if (worker->qp.config->peer != NULL &&
	    (result->outcome == OUTCOME_DEVICE || result->outcome == OUTCOME_REFUSED)) {
		worker->trips_left = 0;
		STAILQ_INIT(&worker->halfway);
		worker->has_lost_peer = true;
	}
	progress->failures++;
	progress->unexpected_failures += !is_injected;
	if (progress->report_count < MAX_REPORTS && !repeats_last_report(progress, result))
		progress->reports[progress->report_count++] = (struct failure){
			result->outcome,
			result->slot->first_block,
			result->bad,
		};
}

static void
count(struct worker *worker, const struct result *result, uint64_t nanoseconds)
{
	struct stats *stats = &worker->progress.stats;

	stats->outcomes[result->outcome]++;
	stats->compared += result->is_compared;
	stats_add_latency(stats, nanoseconds);
	worker->progress.is_failing = result->outcome != OUTCOME_OK;
	if (result->outcome == OUTCOME_OK) {
		stats->bytes += worker->qp.config->plain_len;
		stats->sealed_bytes += result->slot->sealed_len;
	} else {
		count_failure(worker, result);
	}
	if (result->slot == worker->flipped) {
		flip_sealed(worker, worker->flipped);
		worker->flipped = NULL;
		worker->flip = NO_FLIP;
	}
}

/* One burst each way. Gives whether any op moved. */
static bool
poll_once(struct worker *worker, double ns_per_cycle)
{
	const struct queue_pair *qp = &worker->qp;
	const struct workload *workload = qp->config->workload;
	struct result results[MAX_BURST + 1];
	void *done[MAX_BURST + 1];
	const uint64_t began = rte_rdtsc();
	uint16_t sent = 0, received;
	uint64_t ended;

	if (worker->batched > 0)
		sent = workload->enqueue(qp, worker->batch, worker->batched);
	received = workload->dequeue(qp, done, qp->config->settings.burst);
	ended = rte_rdtsc();
	/* Some drivers end the burst at a bad op, and would never take it. */
	if (sent < worker->batched && workload->is_refused(worker->batch[sent]))
		done[received++] = worker->batch[sent++];
	if (sent == 0 && received == 0)
		return false;
	for (uint16_t i = 0; i < sent; i++)
		slot_of(worker, worker->batch[i])->sent_at = began;
	worker->batched -= sent;
	memmove(worker->batch, worker->batch + sent, worker->batched * sizeof(void *));
	worker->in_flight += sent - received;
	for (uint16_t i = 0; i < received; i++)
		check_result(worker, slot_of(worker, done[i]), &results[i]);

	pthread_mutex_lock(&worker->lock);
	worker->progress.stats.enqueued += sent;
	worker->progress.stats.cycles += ended - began;
	for (uint16_t i = 0; i < received; i++)
		count(worker, &results[i],
		      (uint64_t)((double)(ended - results[i].slot->sent_at) * ns_per_cycle));
	pthread_mutex_unlock(&worker->lock);
	return true;
}

static void
run(struct worker *worker, enum route route)
{
	const double ns_per_cycle = 1e9 / (double)rte_get_tsc_hz();

	worker->route = route;
	for (fill_batch(worker); worker->batched > 0 || worker->in_flight > 0; fill_batch(worker))
		/* The adapter's thread may be waiting for this very CPU. */
		if (!poll_once(worker, ns_per_cycle))
			sched_yield();
}

int
worker_open(struct worker *worker, const struct traffic_config *config,
	    struct rte_mempool *session_pool, uint16_t queue)
{
	*worker = (struct worker){
		.qp = { config, session_pool, queue },
		.flip = NO_FLIP,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	STAILQ_INIT(&worker->idle);
	STAILQ_INIT(&worker->halfway);
	return queue_pair_open(&worker->qp, &worker->idle);
}

int
worker_seal_slots(struct worker *worker)
{
	worker->trips_left = worker->qp.config->settings.depth;
	run(worker, ROUTE_FORTH);
	if (worker->progress.failures > 0)
		return REFUSE("%s failed to protect the blocks that it was to recover",
			      worker->qp.config->device->name);
	worker->progress = (struct progress){ 0 };
	return 0;
}

/* Workers take the CPUs of EAL's worker lcores in turn; without any, those of the prompt. */
static void
take_cpus(unsigned int index)
{
	unsigned int lcore = -1;

	for (unsigned int i = 0; i <= index; i++) {
		lcore = rte_get_next_lcore(lcore, true, false);
		if (lcore == RTE_MAX_LCORE)
			lcore = rte_get_next_lcore(-1, true, false);
	}
	if (lcore < RTE_MAX_LCORE) {
		const rte_cpuset_t cpus = rte_lcore_cpuset(lcore);

		pthread_setaffinity_np(pthread_self(), sizeof(cpus), &cpus);
	}
}

static void *
thread_main(void *argument)
{
	struct worker *worker = argument;

	take_cpus(worker->qp.queue);
	/* For drivers that keep state by lcore. */
	rte_thread_register();
	run(worker, worker->qp.config->route);
	rte_thread_unregister();
	worker->ended_at = seconds_now();
	worker->has_ended = true;
	return NULL;
}

int
worker_launch(struct worker *worker, uint64_t trips)
{
	int error;

	worker->trips_left = trips;
	error = pthread_create(&worker->thread, NULL, thread_main, worker);
	worker->has_thread = error == 0;
	return error == 0 ? 0 :
			    REFUSE("cannot start a worker: %s; set fewer cores", strerror(error));
}

void
worker_join(struct worker *worker)
{
	worker->must_stop = true;
	if (worker->has_thread)
		pthread_join(worker->thread, NULL);
	worker->has_thread = false;
}
