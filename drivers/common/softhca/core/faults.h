/* SPDX-License-Identifier: BSD-3-Clause */

/* Injected faults: when each kind fires. */

#ifndef SHCA_CORE_FAULTS_H
#define SHCA_CORE_FAULTS_H

#include "prm/prm_soft.h"

#include <stdatomic.h>
#include <stdbool.h>

struct softhca;

struct shca_fault_schedule {
	atomic_uint countdown;
	atomic_uint period;
};

/* The fault fires at its nth chance, then at every period-th. 0 means never, for either. */
void shca_fault_arm(struct softhca *hca, enum prm_fault fault, uint32_t nth, uint32_t period);
/* Counts one chance for the fault, and returns whether it fires. */
bool shca_fault_fires(struct softhca *hca, enum prm_fault fault);

#endif
