/* SPDX-License-Identifier: BSD-3-Clause */

/* Counts down to each injected fault. */

#include "core/hca.h"

void
shca_fault_arm(struct softhca *hca, enum prm_fault fault, uint32_t nth, uint32_t period)
{
	atomic_store(&hca->faults[fault].period, period);
	atomic_store(&hca->faults[fault].countdown, nth);
	if (nth != 0) {
		atomic_fetch_or(&hca->armed_faults, 1u << fault);
		return;
	}
	atomic_fetch_and(&hca->armed_faults, ~(1u << fault));
	if (fault == PRM_FAULT_DEATH)
		atomic_store(&hca->dead, false);
}

bool
shca_fault_fires(struct softhca *hca, enum prm_fault fault)
{
	struct shca_fault_schedule *schedule = &hca->faults[fault];
	unsigned int left = atomic_load(&schedule->countdown);

	while (left != 0 &&
	       !atomic_compare_exchange_weak(&schedule->countdown, &left,
					     left == 1 ? atomic_load(&schedule->period) : left - 1))
		;
	return left == 1;
}
