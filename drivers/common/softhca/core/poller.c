/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds the queues that have work, at a cost per round that does not grow with their number.
 *
 * A UAR names the queue that was rung last, but stores to it overwrite each other. So queues that
 * had work lately are polled in every round, and a slow sweep of all records finds the rest.
 * Their doorbells came before the one that the UAR holds, so that one runs last.
 */

#include "core/poller.h"

#include <stddef.h>

/* The further records that a round searches for an overwritten doorbell. */
#define SWEEP_AFTER_DOORBELL 64

void
shca_watch_start(struct shca_watches *list, struct shca_watch *watch, struct shca_object *object,
		 bool (*poll)(void *object))
{
	watch->object = object;
	watch->poll = poll;
	LIST_INSERT_HEAD(list, watch, link);
}

void
shca_watch_stop(struct shca_poller *poller, struct shca_watch *watch)
{
	if (watch->poll == NULL)
		return;
	watch->poll = NULL;
	if (poller->swept == watch)
		poller->swept = LIST_NEXT(watch, link);
	for (size_t i = 0; i < SHCA_RECENT_WATCHES; i++)
		if (poller->recent[i] == watch)
			poller->recent[i] = NULL;
	LIST_REMOVE(watch, link);
}

static bool
poll_one(struct shca_poller *poller, struct shca_watch *watch)
{
	poller->current = watch;
	return watch->poll(watch->object);
}

bool
shca_watch_visit(struct shca_poller *poller, struct shca_watch *watch)
{
	if (watch->poll == NULL || !poll_one(poller, watch))
		return false;
	for (size_t i = 0; i < SHCA_RECENT_WATCHES; i++)
		if (poller->recent[i] == watch)
			return true;
	poller->recent[poller->next_recent++ % SHCA_RECENT_WATCHES] = watch;
	return true;
}

static bool
is_rung(const struct shca_poller *poller, const struct shca_watch *watch)
{
	return watch->rung_in == poller->round;
}

void
shca_watch_visit_last(struct shca_poller *poller, struct shca_watch *watch)
{
	if (is_rung(poller, watch))
		return;
	watch->rung_in = poller->round;
	watch->next_rung = poller->rung;
	poller->rung = watch;
}

/* Goes on from where the last sweep ended, and at most once around. */
static bool
sweep(struct shca_poller *poller, unsigned int count)
{
	const struct shca_watch *first = NULL;
	bool worked = false;

	for (; count > 0; count--) {
		struct shca_watch *watch =
			poller->swept != NULL ? poller->swept : LIST_FIRST(&poller->records);

		if (watch == NULL || watch == first)
			break;
		if (first == NULL)
			first = watch;
		poller->swept = LIST_NEXT(watch, link);
		if (!is_rung(poller, watch))
			worked |= shca_watch_visit(poller, watch);
	}
	return worked;
}

bool
shca_poller_round(struct shca_poller *poller, unsigned int others)
{
	struct shca_watch *watch;
	bool worked = false;

	poller->round++;
	poller->rung = NULL;
	LIST_FOREACH(watch, &poller->uars, link)
		worked |= poll_one(poller, watch);
	for (size_t i = 0; i < SHCA_RECENT_WATCHES; i++)
		if (poller->recent[i] != NULL && !is_rung(poller, poller->recent[i]))
			worked |= poll_one(poller, poller->recent[i]);
	worked |= sweep(poller, others + (poller->rung != NULL ? SWEEP_AFTER_DOORBELL : 0));
	for (watch = poller->rung; watch != NULL; watch = watch->next_rung)
		worked |= shca_watch_visit(poller, watch);
	return worked;
}
