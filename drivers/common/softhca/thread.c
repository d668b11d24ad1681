/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds work in the doorbell records and on the network, as a card would. It works in rounds: take
 * the adapter's lock, poll the queues, poll the transport, release the lock. With exec=thread a
 * thread runs them. With exec=inline each call of softhca_progress() runs one.
 */

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/sigsegv.h"
#include "core/transport.h"
#include "softhca/thread.h"

/*
 * When idle it spins, then sleeps a little longer each round. It never yields: on a busy CPU that
 * costs a whole time slice, while a thread that wakes goes first.
 */
#define SPIN_ROUNDS 200
/* With a socket each round costs a system call, and the peer may be waiting for this CPU. */
#define SPIN_ROUNDS_WITH_NETDEV 4
#define NAP_STEP_NS 1000
#define SHORTEST_NAP_STEPS 10
#define LONGEST_NAP_STEPS 1000
/* After this many wake-ups by packets and no doorbell, the program only receives: nap longer. */
#define STREAM_WAKEUPS 16
#define SHORTEST_SLICE_NS 100000
/* Doorbell records that a round polls unprompted; after a nap, one more for each step of it. */
#define SWEEP 4

struct round {
	struct shca_poller *poller;
	unsigned int sweep;
	bool worked;
	const struct shca_transport *transport;
	bool netdev_worked;
	bool awaits_peer;
};

struct pacing {
	long idle; /* rounds */
	long nap;
	unsigned int packet_wakeups; /* the times that packets woke it since the last doorbell */
};

static void
poll_queues(void *argument)
{
	struct round *round = argument;

	round->worked = shca_poller_round(round->poller, round->sweep);
}

/* Under the adapter's lock. */
static struct round
run_round(struct softhca *hca, unsigned int sweep)
{
	struct round round = { &hca->poller, sweep };

	if (!LIST_EMPTY(&hca->clocks))
		shca_clock_tick(hca);
	if (!shca_catch_bad_access(poll_queues, &round)) {
		const struct shca_object *object = hca->poller.current->object;

		shca_log(hca, "%s 0x%x from now on: its rings have been unmapped",
			 shca_type_name(object->type), object->number);
		shca_watch_stop(&hca->poller, hca->poller.current);
	}
	round.transport = hca->transport;
	if (round.transport != NULL) {
		round.netdev_worked = round.transport->poll(hca->netdev);
		round.awaits_peer = round.transport->awaits_peer(hca->netdev);
	}
	return round;
}

static struct round
serve_queues(struct softhca *hca, unsigned int sweep)
{
	const unsigned int requests = atomic_load(&hca->lock_requests);
	struct round round;

	/* The mutex is not fair: without this wait a spinning thread would starve commands. */
	while ((int)(atomic_load(&hca->lock_grants) - requests) < 0)
		sched_yield();
	pthread_mutex_lock(&hca->lock);
	round = run_round(hca, sweep);
	pthread_mutex_unlock(&hca->lock);
	return round;
}

void
softhca_progress(struct softhca *hca)
{
	if (hca->has_thread || hca->transport == NULL)
		return;
	/* Commands and doorbells that wait for the lock go first. */
	if (atomic_load(&hca->lock_grants) != atomic_load(&hca->lock_requests) ||
	    pthread_mutex_trylock(&hca->lock) != 0)
		return;
	run_round(hca, SWEEP);
	pthread_mutex_unlock(&hca->lock);
}

/*
 * Since Linux 6.12 a waking thread with a short time slice need not wait for the end of a spinning
 * one's. Its share of the CPU stays the same, and older kernels ignore the request.
 */
static void
ask_for_prompt_wakeups(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice, unused[2];
	} request = { sizeof(request), SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
		      .slice = SHORTEST_SLICE_NS };

	prctl(PR_SET_TIMERSLACK, NAP_STEP_NS);
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &request, 0);
}

/* Returns the steps to sleep for after a round; 0 to go on at once. */
static long
pace(struct pacing *pacing, const struct round *round)
{
	const long spin = round->transport != NULL ? SPIN_ROUNDS_WITH_NETDEV : SPIN_ROUNDS;

	if (round->worked)
		pacing->packet_wakeups = 0;
	else if (round->netdev_worked && pacing->idle > spin &&
		 pacing->packet_wakeups < STREAM_WAKEUPS)
		pacing->packet_wakeups++;
	if (round->worked || round->netdev_worked) {
		pacing->idle = 0;
		pacing->nap = pacing->packet_wakeups < STREAM_WAKEUPS ? SHORTEST_NAP_STEPS :
									LONGEST_NAP_STEPS;
		return 0;
	}
	if (++pacing->idle <= spin)
		return 0;
	pacing->nap = MIN(pacing->nap + 1 + pacing->nap / 32, LONGEST_NAP_STEPS);
	/* The peer's packet ends the nap, and each timer that fires takes CPU time from it. */
	return round->awaits_peer ? LONGEST_NAP_STEPS : pacing->nap;
}

static void *
thread_main(void *adapter)
{
	struct softhca *hca = adapter;
	struct pacing pacing = { 0 };
	long nap = 0;

	ask_for_prompt_wakeups();
	while (!atomic_load(&hca->thread_stops)) {
		const struct round round = serve_queues(hca, SWEEP + nap);

		nap = pace(&pacing, &round);
		if (nap != 0 && round.transport != NULL)
			round.transport->wait(hca->netdev, nap * NAP_STEP_NS);
		else if (nap != 0)
			nanosleep(&(struct timespec){ .tv_nsec = nap * NAP_STEP_NS }, NULL);
	}
	return NULL;
}

int
shca_thread_start(struct softhca *hca)
{
	sigset_t all, before;
	int error;

	/* The thread takes none of the program's signals, but catches its own bad accesses. */
	sigfillset(&all);
	sigdelset(&all, SIGSEGV);
	sigdelset(&all, SIGBUS);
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
