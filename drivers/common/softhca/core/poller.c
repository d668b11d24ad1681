/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds the queues that have work, at a cost per round that does not grow with their number.
 *
 * A UAR names the queue that was rung last, but stores to it overwrite each other. So queues that
 * had work lately are polled in every round, and a slow sweep of all records finds the rest.
 */

#include "core/poller.h"

#include <stddef.h>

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

bool
shca_poller_round(struct shca_poller *poller, unsigned int others)
{
	struct shca_watch *watch;
	bool worked = false;

	LIST_FOREACH(watch, &poller->uars, link)
		worked |= poll_one(poller, watch);
	for (size_t i = 0; i < SHCA_RECENT_WATCHES; i++)
		if (poller->recent[i] != NULL)
			worked |= poll_one(poller, poller->recent[i]);
	if (poller->swept == NULL)
		poller->swept = LIST_FIRST(&poller->records);
	for (; others > 0 && poller->swept != NULL; others--) {
		watch = poller->swept;
		poller->swept = LIST_NEXT(watch, link);
		worked |= shca_watch_visit(poller, watch);
	}
	return worked;
}
