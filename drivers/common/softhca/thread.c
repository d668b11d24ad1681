/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The adapter's thread, for exec=thread: it runs rounds, and naps when they find no work.
 *
 * While the program spins on a CQ, its polls run the rounds (progress.c). The thread then parks: it
 * sleeps where packets do not wake it, and only looks now and then whether the polls go on.
 */

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/transport.h"
#include "softhca/round.h"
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

#define SHORTEST_PARK_NS 50000
#define LONGEST_PARK_NS 1000000
/* If work had to wait for a parked thread, it stays unparked this long, doubled for each repeat. */
#define SHORTEST_DISTRUST_NS UINT64_C(250000)
#define MOST_DISTRUST 10

struct parking {
	unsigned int distrust;
	uint64_t not_before;
};

struct pacing {
	long idle; /* rounds */
	long nap;
	unsigned int packet_wakeups; /* the times that packets woke it since the last doorbell */
};

static struct shca_round
serve_queues(struct softhca *hca, unsigned int sweep)
{
	const unsigned int requests = atomic_load(&hca->lock_requests);
	struct shca_round round;

	/* The mutex is not fair: without this wait a spinning thread would starve commands. */
	while ((int)(atomic_load(&hca->lock_grants) - requests) < 0)
		sched_yield();
	pthread_mutex_lock(&hca->lock);
	round = shca_run_round(hca, sweep);
	pthread_mutex_unlock(&hca->lock);
	return round;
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
pace(struct pacing *pacing, const struct shca_round *round)
{
	const long spin = round->transport != NULL ? SPIN_ROUNDS_WITH_NETDEV : SPIN_ROUNDS;

	if (round->queues_worked)
		pacing->packet_wakeups = 0;
	else if (round->netdev_worked && pacing->idle > spin &&
		 pacing->packet_wakeups < STREAM_WAKEUPS)
		pacing->packet_wakeups++;
	if (round->queues_worked || round->netdev_worked) {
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

void
shca_thread_wake(struct softhca *hca)
{
	struct shca_handover *handover = &hca->handover;

	/* Not write(), at which the program's thread could be cancelled. */
	if (!atomic_load(&handover->is_woken) && !atomic_exchange(&handover->is_woken, true))
		syscall(SYS_write, handover->wakeup, &(uint64_t){ 1 }, sizeof(uint64_t));
}

void
shca_thread_prompt(struct softhca *hca)
{
	/* Publish the work, then look: the thread unparks or takes its wake-up, and then polls. */
	atomic_thread_fence(memory_order_seq_cst);
	if (!atomic_load(&hca->handover.is_parked))
		shca_thread_wake(hca);
}

static bool
take_wakeup(struct shca_handover *handover)
{
	eventfd_t count;

	if (!atomic_load(&handover->is_woken) || eventfd_read(handover->wakeup, &count) != 0)
		return false;
	atomic_store(&handover->is_woken, false);
	return true;
}

/* With a transport, a packet ends the sleep too. */
static void
sleep_for(struct softhca *hca, const struct shca_transport *transport, long nanoseconds)
{
	if (take_wakeup(&hca->handover))
		return;
	if (transport != NULL)
		transport->wait(hca->netdev, hca->handover.wakeup, nanoseconds);
	else
		ppoll(&(struct pollfd){ .fd = hca->handover.wakeup, .events = POLLIN }, 1,
		      &(struct timespec){ .tv_nsec = nanoseconds }, NULL);
}

static bool
may_park(const struct shca_handover *handover, const struct parking *parking)
{
	const uint64_t now = shca_now();

	return shca_program_spins(handover, now) && now >= parking->not_before &&
	       now >= atomic_load(&handover->no_parking_until);
}

/* Sleeps for as long as the program's polls do the work. Returns whether it slept. */
static bool
park(struct softhca *hca, struct parking *parking)
{
	struct shca_handover *handover = &hca->handover;
	long length = SHORTEST_PARK_NS;

	if (!may_park(handover, parking))
		return false;
	atomic_store(&handover->is_parked, true);
	while (may_park(handover, parking) && !atomic_load(&hca->thread_stops)) {
		parking->distrust -= length == LONGEST_PARK_NS && parking->distrust > 0;
		sleep_for(hca, NULL, length);
		length = MIN(2 * length, LONGEST_PARK_NS);
	}
	atomic_store(&handover->is_parked, false);
	return true;
}

/* The program stopped polling with work left. It may spin on memory between its polls. */
static void
distrust_polls(struct parking *parking)
{
	parking->not_before = shca_now() + (SHORTEST_DISTRUST_NS << parking->distrust);
	parking->distrust = MIN(parking->distrust + 1, MOST_DISTRUST);
}

static void *
thread_main(void *adapter)
{
	struct softhca *hca = adapter;
	struct parking parking = { 0 };
	struct pacing pacing = { 0 };
	long nap = 0;

	ask_for_prompt_wakeups();
	while (!atomic_load(&hca->thread_stops)) {
		const bool was_parked = park(hca, &parking);
		const struct shca_round round = serve_queues(hca, SHCA_SWEEP + nap);

		if (was_parked && (round.queues_worked || round.netdev_worked))
			distrust_polls(&parking);
		nap = pace(&pacing, &round);
		if (nap != 0)
			sleep_for(hca, round.transport, nap * NAP_STEP_NS);
	}
	return NULL;
}

void
shca_block_signals(sigset_t *before)
{
	sigset_t all;

	sigfillset(&all);
	sigdelset(&all, SIGSEGV);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, before);
}

int
shca_thread_start(struct softhca *hca)
{
	sigset_t before;
	int error;

	hca->handover.wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (hca->handover.wakeup < 0)
		return errno;
	shca_block_signals(&before);
	hca->has_thread = true;
	error = pthread_create(&hca->thread, NULL, thread_main, hca);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error != 0) {
		hca->has_thread = false;
		close(hca->handover.wakeup);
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
	shca_thread_wake(hca);
	pthread_join(hca->thread, NULL);
}
