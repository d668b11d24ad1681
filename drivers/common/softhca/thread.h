/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts, wakes and stops the adapter's thread, for exec=thread. */

#ifndef SHCA_THREAD_H
#define SHCA_THREAD_H

#include <signal.h>

#include "core/hca.h"

/* In handover.last_poll, while a spinning program is running a round. */
#define SHCA_POLLING UINT64_MAX
#define SHCA_SPINNING_NS 50000

static inline bool
shca_program_spins(const struct shca_handover *handover, uint64_t now)
{
	return atomic_load(&handover->last_poll) > now - SHCA_SPINNING_NS;
}

/* Returns 0 or an errno, as pthread_create() does. */
int shca_thread_start(struct softhca *hca);
void shca_thread_stop(struct softhca *hca);
/* Ends its sleep, or forestalls its next one. */
void shca_thread_wake(struct softhca *hca);
/* The same, unless it is parked: the program's next poll then does the work. */
void shca_thread_prompt(struct softhca *hca);
/* A thread that runs rounds takes none of the program's signals, but catches its bad accesses. */
void shca_block_signals(sigset_t *before);

#endif
