/* SPDX-License-Identifier: BSD-3-Clause */

/* The UARs and doorbell records that each round polls. Under the adapter's lock. */

#ifndef SHCA_CORE_POLLER_H
#define SHCA_CORE_POLLER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#define SHCA_RECENT_WATCHES 8

struct shca_object;

/* One polled object: a UAR, or a queue with a doorbell record. */
struct shca_watch {
	LIST_ENTRY(shca_watch) link;
	struct shca_object *object;
	/* Returns whether there was work. NULL if the object is not watched. */
	bool (*poll)(void *object);
	uint64_t rung_in; /* the last round in which a UAR named it */
	struct shca_watch *next_rung;
};

LIST_HEAD(shca_watches, shca_watch);

struct shca_poller {
	struct shca_watches uars;
	struct shca_watches records;
	struct shca_watch *swept; /* the record that the sweep polls next */
	struct shca_watch *recent[SHCA_RECENT_WATCHES];
	struct shca_watch *current;
	unsigned int next_recent;
	uint64_t round;
	struct shca_watch *rung; /* the records that wait for the end of this round */
};

void shca_watch_start(struct shca_watches *list, struct shca_watch *watch,
		      struct shca_object *object, bool (*poll)(void *object));
void shca_watch_stop(struct shca_poller *poller, struct shca_watch *watch);
/* Polls a record now, and every round for a while if it has work. */
bool shca_watch_visit(struct shca_poller *poller, struct shca_watch *watch);
/* The same at the end of this round, after the queues whose doorbells it may have overwritten. */
void shca_watch_visit_last(struct shca_poller *poller, struct shca_watch *watch);
/* Polls the UARs, the recent records and that many others. Returns whether any had work. */
bool shca_poller_round(struct shca_poller *poller, unsigned int others);

#endif
