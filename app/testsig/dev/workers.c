/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts a thread on each further core, hands the threads their work, and waits for them. */

#include "dev/workers.h"

#include <signal.h>

#include <rte_pause.h>

#include "cli/report.h"
#include "dev/eal.h"

/* Most waits are for one read() or write(), which takes no longer than to sleep and be woken. */
#define SPIN_SECONDS 100e-6

void
counter_add(struct counter *counter)
{
	pthread_mutex_lock(&counter->lock);
	counter->value++;
	pthread_cond_broadcast(&counter->has_grown);
	pthread_mutex_unlock(&counter->lock);
}

void
counter_wait(struct counter *counter, uint64_t least)
{
	const double spin_end = seconds_now() + SPIN_SECONDS;

	while (counter->value < least && seconds_now() < spin_end)
		rte_pause();
	if (counter->value >= least)
		return;
	pthread_mutex_lock(&counter->lock);
	while (counter->value < least)
		pthread_cond_wait(&counter->has_grown, &counter->lock);
	pthread_mutex_unlock(&counter->lock);
}

static void *
serve(void *argument)
{
	const struct worker_thread *thread = argument;
	struct workers *workers = thread->workers;
	const unsigned int worker = thread - workers->threads;

	eal_move_to_core(worker);
	for (uint64_t run = 1;; run++) {
		counter_wait(&workers->runs_begun, run);
		if (workers->function == NULL)
			return NULL;
		workers->function(workers->context, worker);
		counter_add(&workers->calls_ended);
	}
}

void
workers_start(struct workers *workers, unsigned int count)
{
	sigset_t blocked, before;

	*workers = (struct workers){ .runs_begun = COUNTER_INIT, .calls_ended = COUNTER_INIT };
	/*
	 * The handler that discards the outputs must interrupt the thread that commits them, so the
	 * new threads take only the signals that they cause themselves.
	 */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGSEGV);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	for (workers->count = 1; workers->count < count; workers->count++) {
		struct worker_thread *thread = &workers->threads[workers->count];

		thread->workers = workers;
		if (pthread_create(&thread->id, NULL, serve, thread) != 0)
			break;
		pthread_setname_np(thread->id, "testsig-worker");
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void
workers_run(struct workers *workers, worker_fn *function, void *context)
{
	workers->function = function;
	workers->context = context;
	counter_add(&workers->runs_begun);
	function(context, 0);
	counter_wait(&workers->calls_ended, workers->runs_begun.value * (workers->count - 1));
}

void
workers_stop(struct workers *workers)
{
	if (workers->count == 0)
		return;
	workers->function = NULL;
	counter_add(&workers->runs_begun);
	while (--workers->count > 0)
		pthread_join(workers->threads[workers->count].id, NULL);
}
