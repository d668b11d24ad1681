/* SPDX-License-Identifier: BSD-3-Clause */

/* The adapter's free-running clock. */

#ifndef SHCA_CORE_CLOCK_H
#define SHCA_CORE_CLOCK_H

#include "core/hca.h"

#include <time.h>

#define SHCA_NS_PER_MS UINT64_C(1000000)

/* The free-running clock, in nanoseconds. */
static inline uint64_t
shca_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* Returns shca_now(), and writes it to every mapping of the clock register. */
uint64_t shca_clock_tick(const struct softhca *hca);

#endif
