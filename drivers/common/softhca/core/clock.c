/* SPDX-License-Identifier: BSD-3-Clause */

/* The free-running clock, as programs read it from their mappings of the adapter's registers. */

#include "core/clock.h"
#include "core/hca.h"

void
softhca_clock_show(struct softhca *hca, struct softhca_clock *clock)
{
	shca_lock(hca);
	LIST_INSERT_HEAD(&hca->clocks, clock, link);
	shca_clock_tick(hca);
	shca_unlock(hca);
}

void
softhca_clock_hide(struct softhca *hca, struct softhca_clock *clock)
{
	shca_lock(hca);
	LIST_REMOVE(clock, link);
	shca_unlock(hca);
}

uint64_t
shca_clock_tick(const struct softhca *hca)
{
	const uint64_t now = shca_now();
	const struct softhca_clock *clock;

	/* A CQE's release makes this visible: no timestamp is ahead of the clock. */
	LIST_FOREACH(clock, &hca->clocks, link)
		atomic_store_explicit(clock->time, htobe64(now), memory_order_relaxed);
	return now;
}
