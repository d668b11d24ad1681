/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs the adapter's rounds on the program's own threads. Without an adapter's thread that is the
 * only way. With one it saves waking that thread, and finding it a CPU while the program spins.
 */

#include <errno.h>
#include <limits.h>

#include "core/clock.h"
#include "core/transport.h"
#include "softhca/round.h"
#include "softhca/thread.h"

/* Posts this close together are a stream. All but its first few wait, to share system calls. */
#define STREAM_GAP_NS 3000
#define PROMPT_POSTS 2
/* A program that arms a CQ may poll once more, but is about to sleep. */
#define UNPARKED_AFTER_ARMING_NS 10000000

/* What the calling thread has posted. */
static _Thread_local struct {
	const void *unserved; /* the queue whose doorbell it has left to a later round, or NULL */
	uint64_t last;
	unsigned int in_a_row;
} posts __attribute__((tls_model("initial-exec")));

/* What a borrowed thread gets back. */
struct loan {
	sigset_t signals;
	int cancel_state;
	int error;
};

static bool
try_lock(struct softhca *hca)
{
	/* Commands and doorbells that wait for the lock go first. */
	return atomic_load(&hca->lock_grants) == atomic_load(&hca->lock_requests) &&
	       pthread_mutex_trylock(&hca->lock) == 0;
}

void
softhca_progress(struct softhca *hca)
{
	if (hca->has_thread || hca->transport == NULL || !try_lock(hca))
		return;
	shca_run_round(hca, SHCA_SWEEP);
	shca_unlock(hca);
}

/* While it has the lock, a thread must not be cancelled, nor exit from a signal handler. */
static void
borrow_thread(struct loan *loan)
{
	loan->error = errno;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &loan->cancel_state);
	shca_block_signals(&loan->signals);
}

static void
return_thread(const struct loan *loan)
{
	pthread_sigmask(SIG_SETMASK, &loan->signals, NULL);
	pthread_setcancelstate(loan->cancel_state, NULL);
	errno = loan->error;
}

static void
note_poll(struct softhca *hca, uint64_t time)
{
	atomic_store_explicit(&hca->handover.last_poll, time, memory_order_relaxed);
}

void
softhca_on_empty_poll(struct softhca *hca)
{
	struct shca_round round = { 0 };
	struct loan loan;

	posts.in_a_row = 0;
	borrow_thread(&loan);
	if (try_lock(hca)) {
		note_poll(hca, SHCA_POLLING);
		round = shca_run_round(hca, SHCA_SWEEP);
		posts.unserved = NULL;
		shca_unlock(hca);
	} else {
		sched_yield(); /* whoever has the lock may be waiting for this CPU */
	}
	note_poll(hca, shca_now());
	/* This may be the program's last poll, and the round may have left packets to send. */
	if (round.awaits_peer && (round.queues_worked || round.netdev_worked))
		shca_thread_prompt(hca);
	return_thread(&loan);
}

/* A UAR holds one doorbell, so the next would hide which came first. */
void
softhca_before_post(struct softhca *hca, const void *queue)
{
	struct loan loan;

	if (posts.unserved == NULL || posts.unserved == queue)
		return;
	posts.unserved = NULL;
	borrow_thread(&loan);
	shca_lock(hca);
	shca_poll_queues(hca, SHCA_SWEEP);
	shca_unlock(hca);
	return_thread(&loan);
	posts.last = shca_now();
}

/* Returns whether nothing is left for a later round. */
static bool
serve_post(struct softhca *hca, uint64_t now)
{
	/* The time that this takes is no sign that the program has stopped polling. */
	const bool spins = shca_program_spins(&hca->handover, now);
	struct loan loan;
	bool is_done = false;

	borrow_thread(&loan);
	if (try_lock(hca)) {
		if (spins)
			note_poll(hca, SHCA_POLLING);
		shca_poll_queues(hca, SHCA_SWEEP);
		posts.unserved = NULL;
		is_done = hca->transport == NULL || hca->transport->send(hca->netdev);
		if (spins)
			note_poll(hca, shca_now());
		shca_unlock(hca);
	}
	return_thread(&loan);
	return is_done;
}

void
softhca_after_post(struct softhca *hca, const void *queue)
{
	uint64_t now;

	/* Doorbells are then left to pile up, so that a later one can overtake. */
	if (hca->config.strict)
		return;
	now = shca_now();
	posts.in_a_row = now - posts.last < STREAM_GAP_NS ? posts.in_a_row + 1 : 1;
	posts.unserved = queue;
	posts.last = now;
	if (posts.in_a_row > PROMPT_POSTS) {
		shca_thread_prompt(hca);
		return;
	}
	if (!serve_post(hca, now))
		shca_thread_prompt(hca);
	posts.last = shca_now();
}

void
softhca_take_armings(struct softhca *hca)
{
	struct loan loan;

	borrow_thread(&loan);
	shca_lock(hca);
	hca->poller.swept = NULL; /* so that the sweep covers all records */
	shca_run_round(hca, UINT_MAX);
	shca_unlock(hca);
	return_thread(&loan);
}

void
softhca_on_arm(struct softhca *hca)
{
	atomic_store(&hca->handover.no_parking_until, shca_now() + UNPARKED_AFTER_ARMING_NS);
	if (atomic_load(&hca->handover.is_parked))
		shca_thread_wake(hca);
}
