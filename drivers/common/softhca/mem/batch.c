/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs a batch of jobs, and writes CQEs in the order of their WQEs. */

#include "mem/batch.h"
#include "core/cqe.h"
#include "core/qp.h"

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

	if (check->psv->syndrome != 0 || qp->hca->config.flaw == SOFTHCA_FLAW_LOST_SIGERR)
		return;
	check->psv->syndrome = syndromes[fault->part];
	check->psv->block = check->first_block + fault->block;
	if (mkey->error_parity == ((mkey->flags & PRM_UMR_SIGERR_COUNT) != 0))
		return;
	mkey->error_parity = !mkey->error_parity;
	if (check->cq == NULL) {
		shca_log(qp->hca,
			 "to report a signature error of mkey 0x%x: QP 0x%x has no receive CQ",
			 mkey->key, check->qpn);
		return;
	}
	PRM_STORE(prm_sig_error_cqe, cqe, .computed_high = fault->computed >> 32,
		  .stored_high = fault->stored >> 32, .computed_low = fault->computed,
		  .stored_low = fault->stored, .syndrome = syndromes[fault->part], .sig_type = type,
		  .domain = check->domain, .mkey = mkey->key,
		  .offset = (check->first_block + fault->block + 1) * check->stride - 1,
		  .qpn = check->qpn, .opcode = PRM_CQE_SIGNATURE_ERROR);
	shca_qp_post(qp, check->cq, cqe);
	if (qp->context.drain_sigerr && check->qpn == qp->object.number)
		shca_qp_drain(qp);
}

void
shca_batch_flush(struct shca_qp *qp)
{
	struct shca_batch *batch = &qp->ws.batch;
	unsigned int posted = 0;

	if (batch->job_count == 0)
		return;
	batch->is_running = true;
	shca_run_blocks(qp->ws.engines, batch->jobs, batch->job_count);
	batch->is_running = false;
	for (unsigned int i = 0; i < batch->job_count; i++) {
		const struct shca_check *check = &batch->checks[i];

		if (check->psv != NULL) {
			check->psv->change.awaited = check->mkey->change.awaited = false;
			if (UNLIKELY(batch->jobs[i].fault.part != SHCA_PART_NONE))
				shca_report_fault(qp, check, &batch->jobs[i].fault,
						  PRM_SIG_TYPE_BLOCK);
		}
		while (posted < batch->completion_count &&
		       batch->completions[posted].jobs_before == i + 1)
			shca_post_completion(qp, &batch->completions[posted++]);
	}
	batch->job_count = 0;
	batch->completion_count = 0;
}

void
shca_batch_drop(struct shca_qp *qp)
{
	struct shca_batch *batch = &qp->ws.batch;

	for (unsigned int i = 0; i < batch->job_count; i++)
		if (batch->checks[i].psv != NULL)
			batch->checks[i].psv->change.awaited =
				batch->checks[i].mkey->change.awaited = false;
	batch->job_count = batch->completion_count = 0;
	batch->is_running = false;
}

void
shca_complete(struct shca_qp *qp, unsigned int opcode)
{
	struct shca_batch *batch = &qp->ws.batch;
	const struct shca_completion completion = {
		.jobs_before = batch->job_count,
		.byte_count = qp->sq.byte_count,
		.wqe_index = qp->sq.consumer,
		.opcode = opcode,
	};

	if (batch->completion_count == ARRAY_DIM(batch->completions))
		shca_batch_flush(qp);
	if (batch->job_count == 0)
		shca_post_completion(qp, &completion);
	else
		batch->completions[batch->completion_count++] = completion;
}

void
shca_complete_in_error(struct shca_qp *qp, unsigned int opcode)
{
	shca_batch_flush(qp);
	shca_post_error(qp, &qp->failure, qp->sq.consumer, opcode);
}
