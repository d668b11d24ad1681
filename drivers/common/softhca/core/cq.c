/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A CQ's events: overflow, and completion once the driver has armed it.
 *
 * Stores to a UAR overwrite each other, so the arm word of the doorbell record says whether a CQ is
 * armed. The first arming writes zeros there, so the adapter marks a disarmed word with NOT_ARMED.
 */

#include "core/cq.h"
#include "core/trace.h"

#define NOT_ARMED UINT32_MAX

void
shca_cq_overflow(struct shca_cq *cq)
{
	if (atomic_exchange(&cq->overflowed, true))
		return;
	shca_log(cq->hca, "more entries for CQ 0x%x: it has overflowed its 2^%u", cq->object.number,
		 cq->log_size);
	shca_raise(cq->hca, PRM_EVENT_CQ_ERROR, cq->object.number);
}

/* As on a card, entries that the driver had not taken when it armed the CQ count too. */
static bool
fire_if_armed(void *object)
{
	struct shca_cq *cq = object;
	uint32_t words[2] = { atomic_load(&cq->record[PRM_CQ_RECORD_ARM]) };
	const struct prm_cq_arm arm = prm_cq_arm_load(words);
	const uint32_t producer = atomic_load(&cq->producer);
	const uint32_t unseen = (producer - arm.consumer_counter) & PRM_CQ_COUNTER_MASK;
	const uint32_t ignored = arm.solicited_only ? producer - atomic_load(&cq->solicited) : 0;

	if (words[0] == NOT_ARMED || unseen <= ignored ||
	    !atomic_compare_exchange_strong(&cq->record[PRM_CQ_RECORD_ARM], &words[0], NOT_ARMED))
		return false;
	shca_raise(cq->hca, PRM_EVENT_COMPLETION, cq->object.number);
	return true;
}

void
shca_cq_announce(struct shca_cq *cq, const uint8_t *cqe, uint32_t position)
{
	const unsigned int opcode = PRM_GET(prm_cqe, cqe, opcode);

	shca_trace(cq->hca, &(struct prm_item){ PRM_KIND_CQE, cqe, PRM_CQE_SIZE },
		   "CQ 0x%x gets entry %u", cq->object.number, position);
	if (cq->hca->config.event == NULL || opcode == PRM_CQE_RESIZE)
		return;
	if (PRM_GET(prm_cqe, cqe, solicited) || opcode >= PRM_CQE_SIGNATURE_ERROR)
		atomic_store(&cq->solicited, position + 1);
	/* Write the CQE, then read the arm word: a driver arms first, and then polls the ring. */
	atomic_thread_fence(memory_order_seq_cst);
	fire_if_armed(cq);
}

void
shca_cq_disarm(_Atomic uint32_t *record)
{
	atomic_store(&record[PRM_CQ_RECORD_ARM], NOT_ARMED);
}

void
shca_cq_watch(struct shca_cq *cq)
{
	shca_watch_start(&cq->hca->poller.records, &cq->watch, &cq->object, fire_if_armed);
}
