/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs a batch of jobs, and writes CQEs in the order of their WQEs. */

#include "qp.h"

#define OWNERSHIP_BYTE (PRM_CQE_SIZE - 1)
/* Stock DPDK keeps only 16 bits of the consumer counter. They tell enough about a smaller CQ. */
#define SHORT_COUNTER_BITS 16

static bool
has_room(const struct shca_cq *cq, uint32_t producer)
{
	/* Acquire pairs with the driver's release once it has read the CQEs. */
	const uint32_t consumer = be32toh(
		atomic_load_explicit(&cq->record[PRM_CQ_RECORD_CONSUMER], memory_order_acquire));
	const uint32_t mask = cq->log_size < SHORT_COUNTER_BITS ? UINT16_MAX : PRM_CQ_COUNTER_MASK;

	return ((producer - consumer) & mask) >> cq->log_size == 0;
}

static void
post_cqe(struct shca_qp *qp, struct shca_cq *cq, uint8_t *cqe)
{
	const uint32_t producer = atomic_fetch_add_explicit(&cq->producer, 1, memory_order_relaxed);
	const size_t slot = producer & ((UINT32_C(1) << cq->log_size) - 1);
	uint8_t *entry = cq->ring + (slot + 1) * cq->entry_size - PRM_CQE_SIZE;

	if (SHCA_UNLIKELY(atomic_load_explicit(&cq->overflowed, memory_order_relaxed) ||
			  (!cq->ignore_overrun && !has_room(cq, producer)))) {
		if (!atomic_exchange(&cq->overflowed, true))
			shca_explain(qp->hca, "CQ 0x%x has overflowed its 2^%u entries",
				     cq->object.number, cq->log_size);
		atomic_store(&qp->state, PRM_QP_ERROR);
		return;
	}
	PRM_SET(prm_cqe, cqe, owner, producer >> cq->log_size & 1);
	memcpy(entry, cqe, OWNERSHIP_BYTE);
	/* Release pairs with the driver's acquire of this byte, and covers the WQE's output too. */
	atomic_store_explicit((_Atomic uint8_t *)&entry[OWNERSHIP_BYTE], cqe[OWNERSHIP_BYTE],
			      memory_order_release);
}

static void
post_completion(struct shca_qp *qp, const struct shca_completion *completion)
{
	uint8_t cqe[PRM_CQE_SIZE];

	PRM_STORE(prm_cqe, cqe, .user_index = qp->context.user_index,
		  .byte_count = completion->byte_count, .wqe_opcode = completion->opcode,
		  .qpn = qp->object.number, .wqe_index = completion->wqe_index,
		  .opcode = PRM_CQE_REQUESTER);
	post_cqe(qp, qp->send_cq, cqe);
}

void
shca_report_fault(struct shca_qp *qp, const struct shca_check *check,
		  const struct shca_sig_fault *fault, enum prm_sig_type type)
{
	static const uint16_t syndromes[] = {
		[SHCA_PART_GUARD] = PRM_SIG_BAD_GUARD,
		[SHCA_PART_APP_TAG] = PRM_SIG_BAD_APP_TAG,
		[SHCA_PART_REF_TAG] = PRM_SIG_BAD_REF_TAG,
	};
	struct shca_mkey *mkey = check->mkey;
	uint8_t cqe[PRM_CQE_SIZE];

	if (check->psv->syndrome != 0)
		return;
	check->psv->syndrome = syndromes[fault->part];
	if (mkey->error_parity == ((mkey->flags & PRM_UMR_SIGERR_COUNT) != 0))
		return;
	mkey->error_parity = !mkey->error_parity;
	if (check->cq == NULL) {
		shca_explain(qp->hca,
			     "QP 0x%x has no receive CQ for the signature error of mkey 0x%x",
			     check->qpn, mkey->key);
		return;
	}
	PRM_STORE(prm_sig_error_cqe, cqe, .computed_high = fault->computed >> 32,
		  .stored_high = fault->stored >> 32, .computed_low = fault->computed,
		  .stored_low = fault->stored, .syndrome = syndromes[fault->part], .sig_type = type,
		  .domain = check->domain, .mkey = mkey->key,
		  .offset = (check->first_block + fault->block + 1) * check->stride - 1,
		  .qpn = check->qpn, .opcode = PRM_CQE_SIGNATURE_ERROR);
	post_cqe(qp, check->cq, cqe);
}

void
shca_batch_flush(struct shca_qp *qp)
{
	struct shca_batch *batch = &qp->batch;
	unsigned int posted = 0;

	if (batch->job_count == 0)
		return;
	shca_run_blocks(qp->engines, batch->jobs, batch->job_count);
	for (unsigned int i = 0; i < batch->job_count; i++) {
		const struct shca_check *check = &batch->checks[i];

		if (check->psv != NULL) {
			check->psv->change.awaited = check->mkey->change.awaited = false;
			if (SHCA_UNLIKELY(batch->jobs[i].fault.part != SHCA_PART_NONE))
				shca_report_fault(qp, check, &batch->jobs[i].fault,
						  PRM_SIG_TYPE_BLOCK);
		}
		while (posted < batch->completion_count &&
		       batch->completions[posted].jobs_before == i + 1)
			post_completion(qp, &batch->completions[posted++]);
	}
	batch->job_count = 0;
	batch->completion_count = 0;
}

void
shca_complete(struct shca_qp *qp, unsigned int opcode)
{
	struct shca_batch *batch = &qp->batch;
	const struct shca_completion completion = {
		.jobs_before = batch->job_count,
		.byte_count = qp->byte_count,
		.wqe_index = qp->consumer,
		.opcode = opcode,
	};

	if (batch->completion_count == SHCA_DIM(batch->completions))
		shca_batch_flush(qp);
	if (batch->job_count == 0)
		post_completion(qp, &completion);
	else
		batch->completions[batch->completion_count++] = completion;
}

void
shca_complete_in_error(struct shca_qp *qp, unsigned int opcode)
{
	const struct shca_failure *failure = &qp->failure;
	uint8_t cqe[PRM_CQE_SIZE];

	shca_batch_flush(qp);
	PRM_STORE(prm_error_cqe, cqe, .user_index = qp->context.user_index,
		  .hardware_syndrome = failure->hardware_syndrome,
		  .vendor_syndrome = failure->vendor_syndrome, .syndrome = failure->syndrome,
		  .wqe_opcode = opcode, .qpn = qp->object.number, .wqe_index = qp->consumer,
		  .opcode = PRM_CQE_REQUESTER_ERROR);
	post_cqe(qp, qp->send_cq, cqe);
}
