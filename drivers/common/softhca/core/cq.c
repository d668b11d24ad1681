/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A CQ's events: overflow, and completion once the driver has armed it.
 *
 * Stores to a UAR overwrite each other, so the adapter takes each arming from the arm word of the
 * doorbell record. It marks a word that it has taken with NOT_ARMED. Where it may not write, a
 * change of the word is an arming: a driver counts the events that it has read in that word.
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

static struct prm_cq_arm
decode(uint32_t word)
{
	return prm_cq_arm_load((const uint32_t[2]){ word });
}

/* NOT_ARMED unless the driver has armed the CQ since the last call. */
static uint32_t
take_word(struct shca_cq *cq)
{
	_Atomic uint32_t *place = &cq->record[PRM_CQ_RECORD_ARM];
	const uint32_t word = atomic_load(place);

	if (word == atomic_load(&cq->taken_word))
		return NOT_ARMED;
	if (cq->marks_record)
		return atomic_exchange(place, NOT_ARMED);
	return atomic_exchange(&cq->taken_word, word) != word ? word : NOT_ARMED;
}

/* An arming for solicited entries does not narrow one for all that has not fired yet. */
static uint32_t
update_arming(struct shca_cq *cq)
{
	uint32_t words[2] = { take_word(cq) };
	const uint32_t before = atomic_load(&cq->arming);

	if (words[0] == NOT_ARMED)
		return before;
	if (before != NOT_ARMED && !decode(before).solicited_only)
		PRM_SET(prm_cq_arm, words, solicited_only, 0);
	atomic_store(&cq->arming, words[0]);
	return words[0];
}

/*
 * Entries that the driver had not taken when it armed the CQ count, unless an event has told of
 * them: a driver may arm before it polls. One that takes a batch for each event would then never
 * hear of the rest, so several entries that are left over from a batch count again.
 */
static bool
is_due(struct shca_cq *cq, struct prm_cq_arm arm, uint32_t producer)
{
	const uint32_t untaken = (producer - arm.consumer_counter) & PRM_CQ_COUNTER_MASK;
	const uint32_t news = MIN(untaken, producer - atomic_load(&cq->notified_producer));

	if (arm.solicited_only)
		return news > producer - atomic_load(&cq->solicited);
	return news > 0 ||
	       (untaken > 1 && arm.consumer_counter != atomic_load(&cq->notified_consumer));
}

static bool
fire_if_armed(void *object)
{
	struct shca_cq *cq = object;
	uint32_t arming = update_arming(cq);
	const struct prm_cq_arm arm = decode(arming);
	const uint32_t producer = atomic_load(&cq->producer);

	if (arming == NOT_ARMED || !is_due(cq, arm, producer) ||
	    !atomic_compare_exchange_strong(&cq->arming, &arming, NOT_ARMED))
		return false;
	atomic_store(&cq->notified_producer, producer);
	atomic_store(&cq->notified_consumer, arm.consumer_counter);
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

/* A first arming is all zeros, so an unmarked word of zeros must count as one. */
uint32_t
shca_cq_disarm(_Atomic uint32_t *record, bool is_writable)
{
	if (is_writable)
		atomic_store(&record[PRM_CQ_RECORD_ARM], NOT_ARMED);
	return atomic_load(&record[PRM_CQ_RECORD_ARM]) ?: NOT_ARMED;
}

void
shca_cq_watch(struct shca_cq *cq, uint32_t taken_word)
{
	atomic_init(&cq->arming, NOT_ARMED);
	atomic_init(&cq->taken_word, taken_word);
	shca_watch_start(&cq->hca->poller.records, &cq->watch, &cq->object, fire_if_armed);
}
