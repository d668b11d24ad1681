/* SPDX-License-Identifier: BSD-3-Clause */

/* Counts down to each injected fault, and takes the port or the whole adapter away. */

#include <stdio.h>

#include "core/clock.h"
#include "core/port.h"
#include "core/qp.h"
#include "core/sigsegv.h"

void
shca_fault_announce(const struct softhca *hca, enum prm_fault fault, const char *where)
{
	static const char *const effects[PRM_FAULT_COUNT] = {
		[PRM_FAULT_WQE] = "fail_wqe: the WQE fails",
		[PRM_FAULT_CORRUPTION] = "corrupt_block: a bit of its data flips",
		[PRM_FAULT_PORT_DOWN] = "port_down: the port goes down",
		[PRM_FAULT_REMOVAL] = "remove_device: the device is gone",
	};
	const struct softhca_fault *asked = &hca->config.faults[fault];

	if (effects[fault] != NULL && (asked->nth != 0 || asked->after_ms != 0))
		fprintf(stderr, "softhca: %s, %s\n", where, effects[fault]);
}

/* Returns whether the deadline has passed, to only one caller. */
static bool
take_deadline(_Atomic uint64_t *deadline)
{
	uint64_t due = atomic_load(deadline);

	return due != 0 && shca_now() >= due && atomic_compare_exchange_strong(deadline, &due, 0);
}

void
shca_fault_strike_adapter(struct softhca *hca, enum prm_fault fault)
{
	if (fault == PRM_FAULT_PORT_DOWN) {
		shca_port_set_down(hca, true);
		if (hca->config.outage_ms != 0)
			atomic_store(&hca->outage_end,
				     shca_now() + hca->config.outage_ms * SHCA_NS_PER_MS);
	} else if (!atomic_exchange(&hca->is_removed, true)) {
		atomic_store(&hca->dead, true);
		atomic_store(&hca->port_is_down, true);
		shca_raise(hca, PRM_EVENT_INTERNAL_ERROR, 0);
	}
}

void
shca_faults_check_clock(struct softhca *hca)
{
	for (enum prm_fault fault = PRM_FAULT_PORT_DOWN; fault <= PRM_FAULT_REMOVAL; fault++) {
		char where[32];

		if (!take_deadline(&hca->faults[fault].deadline) || atomic_load(&hca->is_removed))
			continue;
		snprintf(where, sizeof(where), "after %u ms", hca->config.faults[fault].after_ms);
		shca_fault_announce(hca, fault, where);
		shca_fault_strike_adapter(hca, fault);
	}
	if (take_deadline(&hca->outage_end) && !atomic_load(&hca->is_removed)) {
		fprintf(stderr, "softhca: after %u ms, outage_ms: the port is up again\n",
			hca->config.outage_ms);
		shca_port_set_down(hca, false);
	}
}

static void
stop_qp(void *argument)
{
	struct shca_qp *qp = argument;

	qp->sq.stalled = false;
	if (atomic_load(&qp->state) != PRM_QP_RESET)
		shca_qp_to_error(qp);
}

/* Rounds call this. After a removal it stops the QPs, whose own polls then flush their work. */
static bool
poll_faults(void *object)
{
	struct softhca *hca = ((struct shca_fault_watch *)object)->hca;
	struct shca_qp *qp;

	shca_faults_check_clock(hca);
	if (!atomic_load(&hca->is_removed) || hca->fault_watch.has_stopped_qps)
		return false;
	hca->fault_watch.has_stopped_qps = true;
	LIST_FOREACH(qp, &hca->qps, link) {
		shca_qp_lock(qp);
		shca_catch_bad_access(stop_qp, qp);
		shca_qp_unlock(qp);
	}
	return true;
}

/* Only now is there anything to poll, so rounds cost no more while no fault is asked for. */
static void
mark_armed(struct softhca *hca, enum prm_fault fault)
{
	struct shca_fault_watch *watch = &hca->fault_watch;

	atomic_fetch_or(&hca->armed_faults, 1u << fault);
	if (watch->hca != NULL || (fault != PRM_FAULT_PORT_DOWN && fault != PRM_FAULT_REMOVAL))
		return;
	watch->hca = hca;
	shca_watch_start(&hca->poller.records, &watch->watch, &watch->object, poll_faults);
}

static void
disarm(struct softhca *hca, enum prm_fault fault)
{
	atomic_fetch_and(&hca->armed_faults, ~(1u << fault));
	if (fault == PRM_FAULT_REMOVAL && atomic_exchange(&hca->is_removed, false)) {
		hca->fault_watch.has_stopped_qps = false;
		atomic_store(&hca->dead, false);
		shca_port_set_down(hca, false);
	}
	if (atomic_load(&hca->is_removed))
		return;
	if (fault == PRM_FAULT_DEATH)
		atomic_store(&hca->dead, false);
	if (fault == PRM_FAULT_PORT_DOWN) {
		atomic_store(&hca->outage_end, 0);
		shca_port_set_down(hca, false);
	}
}

void
shca_fault_arm(struct softhca *hca, enum prm_fault fault, uint32_t nth, uint32_t period)
{
	atomic_store(&hca->faults[fault].deadline, 0);
	atomic_store(&hca->faults[fault].period, period);
	atomic_store(&hca->faults[fault].countdown, nth);
	if (nth != 0)
		mark_armed(hca, fault);
	else
		disarm(hca, fault);
}

void
shca_faults_start(struct softhca *hca)
{
	shca_lock(hca);
	for (enum prm_fault fault = 0; fault < PRM_FAULT_COUNT; fault++) {
		const struct softhca_fault *asked = &hca->config.faults[fault];

		if (asked->nth != 0)
			shca_fault_arm(hca, fault, asked->nth, asked->period);
		if (asked->after_ms != 0) {
			atomic_store(&hca->faults[fault].deadline,
				     shca_now() + asked->after_ms * SHCA_NS_PER_MS);
			mark_armed(hca, fault);
		}
	}
	shca_unlock(hca);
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
