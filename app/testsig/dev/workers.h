/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Threads that run one function together, each with its own queue pair. Worker 0 is the caller, so
 * one worker needs no thread.
 */

#ifndef TESTSIG_DEV_WORKERS_H
#define TESTSIG_DEV_WORKERS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#define MAX_WORKERS 16

/* A count that threads wait for. A waiter sees all that was done before each counter_add(). */
struct counter {
	_Atomic uint64_t value;
	pthread_mutex_t lock;
	pthread_cond_t has_grown;
};

#define COUNTER_INIT \
	((struct counter){ .lock = PTHREAD_MUTEX_INITIALIZER, \
			   .has_grown = PTHREAD_COND_INITIALIZER })

void counter_add(struct counter *counter);
void counter_wait(struct counter *counter, uint64_t least);

typedef void worker_fn(void *context, unsigned int worker);

struct worker_thread {
	struct workers *workers;
	pthread_t id;
};

/* A zeroed one counts as stopped. It may not move while it is started. */
struct workers {
	unsigned int count;
	struct worker_thread threads[MAX_WORKERS]; /* The first is not used. */
	worker_fn *function; /* NULL ends the threads. */
	void *context;
	struct counter runs_begun;
	struct counter calls_ended; /* On the threads, in all runs. */
};

/* Starts up to eal_core_count() workers: fewer than asked if the system has no more threads. */
void workers_start(struct workers *workers, unsigned int count);

/* Calls the function once on each worker, and waits for them all. */
void workers_run(struct workers *workers, worker_fn *function, void *context);

void workers_stop(struct workers *workers);

#endif
