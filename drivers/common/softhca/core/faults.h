/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Injected faults: when each kind fires, and those that strike the whole adapter. Device arguments
 * and the command INJECT_FAULT arm the same schedules.
 */

#ifndef SHCA_CORE_FAULTS_H
#define SHCA_CORE_FAULTS_H

#include "core/objects.h"
#include "core/poller.h"
#include "prm/prm_soft.h"

#include <stdatomic.h>
#include <stdbool.h>

struct softhca;

struct shca_fault_schedule {
	atomic_uint countdown;
	atomic_uint period;
	_Atomic uint64_t deadline; /* for a fault that the clock fires; 0 for none */
};

/* Has rounds look at the clock, and finish a removal. */
struct shca_fault_watch {
	struct shca_object object; /* in no table */
	struct shca_watch watch;
	struct softhca *hca; /* NULL until the watch is started */
	bool has_stopped_qps;
};

/* Arms the faults that the device arguments ask for. */
void shca_faults_start(struct softhca *hca);
/*
 * The fault fires at its nth chance, then at every period-th. 0 means never, for either, and an nth
 * of 0 also ends a fault that lasts. Under the adapter's lock.
 */
void shca_fault_arm(struct softhca *hca, enum prm_fault fault, uint32_t nth, uint32_t period);
/* Counts one chance for the fault, and returns whether it fires. */
bool shca_fault_fires(struct softhca *hca, enum prm_fault fault);
/* Says on standard error that the fault fires, if a device argument has asked for it. */
void shca_fault_announce(const struct softhca *hca, enum prm_fault fault, const char *where);

/* These two need no lock. The first takes PRM_FAULT_PORT_DOWN or PRM_FAULT_REMOVAL. */
void shca_fault_strike_adapter(struct softhca *hca, enum prm_fault fault);
/* Fires the faults whose time has come, and ends an outage that has lasted long enough. */
void shca_faults_check_clock(struct softhca *hca);

#endif
