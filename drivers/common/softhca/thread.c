/* SPDX-License-Identifier: BSD-3-Clause */

/* exec=thread: a thread that finds work in the doorbell records, as a card would. */

#include <signal.h>
#include <time.h>

#include "adapter.h"
#include "qp.h"

/* When idle it spins, then yields, then sleeps a little longer each round. */
#define SPIN_ROUNDS 200
#define YIELD_ROUNDS 1000
#define NAP_STEP_NS 1000
#define LONGEST_NAP_NS 1000000

static bool
serve_queues(struct softhca *hca)
{
	bool worked = false;

	atomic_fetch_add(&hca->thread_turns, 1);
	for (struct shca_qp *qp = atomic_load(&hca->qps); qp != NULL; qp = atomic_load(&qp->next)) {
		if (shca_qp_producer(qp) == atomic_load_explicit(&qp->served, memory_order_relaxed))
			continue;
		shca_qp_serve(qp);
		worked = true;
	}
	atomic_fetch_add(&hca->thread_turns, 1);
	return worked;
}

static void *
thread_main(void *adapter)
{
	struct softhca *hca = adapter;
	long idle = 0;

	while (!atomic_load(&hca->thread_stops)) {
		if (serve_queues(hca))
			idle = 0;
		else if (idle < YIELD_ROUNDS + LONGEST_NAP_NS / NAP_STEP_NS)
			idle++;

		if (idle > YIELD_ROUNDS)
			nanosleep(&(struct timespec){ .tv_nsec =
							      (idle - YIELD_ROUNDS) * NAP_STEP_NS },
				  NULL);
		else if (idle > SPIN_ROUNDS)
			sched_yield();
	}
	return NULL;
}

int
shca_thread_start(struct softhca *hca)
{
	sigset_t all, before;
	int error;

	/* The program's signals are for the program's threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&hca->thread, NULL, thread_main, hca);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error != 0)
		return error;
	hca->has_thread = true;
	pthread_setname_np(hca->thread, "softhca");
	/* If the set is empty or forbidden, the thread stays where it is. */
	pthread_setaffinity_np(hca->thread, sizeof(cpu_set_t), &hca->config.thread_cpus);
	return 0;
}

void
shca_thread_stop(struct softhca *hca)
{
	if (!hca->has_thread)
		return;
	atomic_store(&hca->thread_stops, true);
	pthread_join(hca->thread, NULL);
}
