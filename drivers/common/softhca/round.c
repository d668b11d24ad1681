/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds work in the doorbell records and on the network, as a card would. It works in rounds, which
 * the adapter's thread runs (thread.c), or the program's own (progress.c).
 */

#include "softhca/round.h"
#include "core/clock.h"
#include "core/sigsegv.h"
#include "core/transport.h"

struct queue_poll {
	struct shca_poller *poller;
	unsigned int sweep;
	bool worked;
};

static void
run_poller(void *argument)
{
	struct queue_poll *poll = argument;

	poll->worked = shca_poller_round(poll->poller, poll->sweep);
}

bool
shca_poll_queues(struct softhca *hca, unsigned int sweep)
{
	struct queue_poll poll = { &hca->poller, sweep };

	if (!LIST_EMPTY(&hca->clocks))
		shca_clock_tick(hca);
	if (!shca_catch_bad_access(run_poller, &poll)) {
		const struct shca_object *object = hca->poller.current->object;

		shca_log(hca, "%s 0x%x from now on: its rings have been unmapped",
			 shca_type_name(object->type), object->number);
		shca_watch_stop(&hca->poller, hca->poller.current);
	}
	return poll.worked;
}

struct shca_round
shca_run_round(struct softhca *hca, unsigned int sweep)
{
	struct shca_round round = { shca_poll_queues(hca, sweep), hca->transport };

	if (round.transport != NULL) {
		round.netdev_worked = round.transport->poll(hca->netdev);
		round.awaits_peer = round.transport->awaits_peer(hca->netdev);
	}
	return round;
}
