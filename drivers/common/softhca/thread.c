/* SPDX-License-Identifier: BSD-3-Clause */

/* exec=thread: a thread that finds work in the doorbell records, as a card would. */

#include "adapter.h"

/*
 * When idle it spins, then sleeps a little longer each round. It never yields: on a busy CPU that
 * costs a whole time slice, while a thread that wakes goes first.
 */
#define SPIN_ROUNDS 200
#define NAP_STEP_NS 1000
#define LONGEST_NAP_NS 1000000
/* The records that a round looks at for no reason; after a nap, one more for each step of it. */
#define SWEEP 4

struct round {
	struct shca_poller *poller;
	unsigned int sweep;
	bool worked;
};

static void
run_round(void *argument)
{
	struct round *round = argument;

	round->worked = shca_poller_round(round->poller, round->sweep);
}

static bool
serve_queues(struct softhca *hca, unsigned int sweep)
{
	const unsigned int requests = atomic_load(&hca->lock_requests);
	struct round round = { &hca->poller, sweep };

	while ((int)(atomic_load(&hca->lock_grants) - requests) < 0)
		sched_yield();
	pthread_mutex_lock(&hca->lock);
	if (!shca_guarded(run_round, &round)) {
		const struct shca_object *object = hca->poller.current->object;

		shca_explain(hca, "%s 0x%x from now on: its rings have been unmapped",
			     shca_type_name(object->type), object->number);
		shca_watch_stop(&hca->poller, hca->poller.current);
	}
	pthread_mutex_unlock(&hca->lock);
	return round.worked;
}

static void *
thread_main(void *adapter)
{
	struct softhca *hca = adapter;
	long idle = 0;

	while (!atomic_load(&hca->thread_stops)) {
		if (serve_queues(hca, SWEEP + (idle > SPIN_ROUNDS ? idle - SPIN_ROUNDS : 0)))
			idle = 0;
		else if (idle < SPIN_ROUNDS + LONGEST_NAP_NS / NAP_STEP_NS)
			idle++;

		if (idle > SPIN_ROUNDS)
			nanosleep(
				&(struct timespec){ .tv_nsec = (idle - SPIN_ROUNDS) * NAP_STEP_NS },
				NULL);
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
	if (hca->config.guard_memory)
		shca_guard_install(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	hca->has_thread = true;
	error = pthread_create(&hca->thread, NULL, thread_main, hca);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error != 0) {
		hca->has_thread = false;
		return error;
	}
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
