/* SPDX-License-Identifier: BSD-3-Clause */

/* Takes messages from the executor, holds back the WQEs behind them, and completes them. */

#include "rdma/outbox.h"

#include <stdlib.h>

#include "core/cqe.h"
#include "mem/use.h"

#define MOST_MESSAGES 128
/* In the QP's retry.at: the executor waits for a message to complete, not for a time. */
#define UNTIL_WOKEN UINT64_MAX
#define WOKEN 1

bool
shca_outbox_init(struct shca_outbox *outbox, struct shca_qp *qp)
{
	outbox->qp = qp;
	outbox->capacity = MAX(MIN(qp->sq.ring_wqebbs, MOST_MESSAGES), 1);
	outbox->messages = calloc(outbox->capacity, sizeof(*outbox->messages));
	if (outbox->messages != NULL)
		qp->outbox = outbox;
	return outbox->messages != NULL;
}

void
shca_outbox_free(struct shca_outbox *outbox)
{
	/* A message may have inline data. */
	for (uint32_t i = 0; i < outbox->capacity; i++)
		explicit_bzero(&outbox->messages[i].wr.local, sizeof(struct shca_sgl));
	free(outbox->messages);
	shca_buffer_free(&outbox->outgoing.buffer);
	shca_buffer_free(&outbox->incoming.buffer);
	outbox->qp->outbox = NULL;
}

bool
shca_outbox_holds_back(struct shca_outbox *outbox)
{
	if (!shca_outbox_is_busy(outbox))
		return false;
	outbox->qp->sq.retry.at = UNTIL_WOKEN;
	return true;
}

static void
wake_executor(struct shca_qp *qp)
{
	if (qp->sq.retry.at == UNTIL_WOKEN)
		qp->sq.retry.at = WOKEN;
}

static bool
is_fenced_off(const struct shca_outbox *outbox, const struct prm_ctrl *ctrl)
{
	return prm_fence_awaits(ctrl->fence,
				outbox->reads != 0 ? PRM_OPCODE_RDMA_READ : PRM_OPCODE_RDMA_WRITE);
}

bool
shca_outbox_holds_back_for(struct shca_outbox *outbox, const struct prm_ctrl *ctrl, uint64_t serial)
{
	return (is_fenced_off(outbox, ctrl) || shca_outbox_oldest(outbox)->serial <= serial) &&
	       shca_outbox_holds_back(outbox);
}

/* Whether the newest message has blocks yet to be sent, of which a bad one must stop the queue. */
static bool
may_yet_drain(const struct shca_outbox *outbox)
{
	const struct shca_message *newest = shca_message_at(outbox, outbox->end - 1);

	return outbox->qp->context.drain_sigerr && newest->stream.stage == &outbox->outgoing &&
	       newest->stream.done < newest->wr.request.length;
}

/* For room in the ring, the WQE's fence, a check, or the QP's limit on outstanding reads. */
static bool
must_wait(const struct shca_outbox *outbox, const struct prm_ctrl *ctrl,
	  const struct shca_request *request)
{
	if (outbox->end - outbox->oldest == outbox->capacity || is_fenced_off(outbox, ctrl) ||
	    may_yet_drain(outbox) || shca_message_at(outbox, outbox->end - 1)->wr.has_bad_keys)
		return true;
	return request->action >= SHCA_READ && outbox->reads >= outbox->max_reads;
}

enum shca_wqe_status
shca_outbox_post(struct shca_outbox *outbox, const struct prm_ctrl *ctrl, struct shca_wr *wr,
		 bool transforms)
{
	struct shca_message *message = shca_message_at(outbox, outbox->end);
	struct shca_qp *qp = outbox->qp;

	if (must_wait(outbox, ctrl, &wr->request) && shca_outbox_holds_back(outbox))
		return SHCA_UNFINISHED;
	*message = (struct shca_message){
		.wr = *wr,
		.serial = qp->sq.serial,
		.wqe_index = qp->sq.consumer,
		.opcode = ctrl->opcode,
		.cqe_mode = ctrl->cqe_mode,
	};
	if (transforms)
		message->stream.stage =
			shca_message_fetches(message) ? &outbox->incoming : &outbox->outgoing;
	if (shca_qp_is_broken(qp)) {
		qp->failure = (struct shca_failure){ PRM_SYNDROME_FLUSHED, .is_result = true };
		return SHCA_FAILED;
	}
	shca_sgl_note_use(&wr->local);
	outbox->end++;
	outbox->reads += shca_message_fetches(message);
	return SHCA_SENT;
}

static struct shca_message *
take_oldest(struct shca_outbox *outbox)
{
	struct shca_message *message = shca_message_at(outbox, outbox->oldest++);

	outbox->reads -= shca_message_fetches(message);
	wake_executor(outbox->qp);
	return message;
}

void
shca_outbox_retire(struct shca_outbox *outbox)
{
	struct shca_message *message = take_oldest(outbox);
	struct shca_qp *qp = outbox->qp;

	if (message->cqe_mode >= PRM_CQE_ALWAYS) {
		if (qp->sq.fenced_upto < message->serial)
			qp->sq.fenced_upto = message->serial;
		shca_post_completion(
			qp, &(struct shca_completion){ .byte_count = message->wr.request.length,
						       .wqe_index = message->wqe_index,
						       .opcode = message->opcode });
	}
}

void
shca_outbox_flush(struct shca_outbox *outbox)
{
	while (shca_outbox_is_busy(outbox)) {
		const struct shca_message *message = take_oldest(outbox);
		const bool has_failed = message->syndrome != PRM_SYNDROME_NONE;
		const struct shca_failure failure = { has_failed ? message->syndrome :
								   PRM_SYNDROME_FLUSHED };

		if (has_failed || message->cqe_mode != PRM_CQE_ON_FIRST_ERROR)
			shca_post_error(outbox->qp, &failure, message->wqe_index, message->opcode);
	}
}

bool
shca_outbox_resume(struct shca_outbox *outbox, bool has_sent)
{
	struct shca_qp *qp = outbox->qp;

	if (has_sent && qp->context.drain_sigerr && !may_yet_drain(outbox))
		wake_executor(qp);
	if (outbox->is_draining && !shca_outbox_is_busy(outbox)) {
		outbox->is_draining = false;
		if (atomic_load(&qp->state) == PRM_QP_SQ_DRAINED)
			shca_raise(qp->hca, PRM_EVENT_SQ_DRAINED, qp->object.number);
	}
	return qp->sq.retry.at == WOKEN && shca_watch_visit(&qp->hca->poller, &qp->watch);
}

void
shca_message_note_failure(struct shca_qp *qp, struct shca_message *message,
			  enum prm_syndrome syndrome)
{
	shca_log(qp->hca, "QP 0x%x, WQE %u (%s): %s", qp->object.number, message->wqe_index,
		 prm_opcode_name(message->opcode), qp->failure.reason);
	message->syndrome = syndrome;
}

void
shca_message_fail(struct shca_qp *qp, struct shca_message *message, enum prm_syndrome syndrome)
{
	shca_message_note_failure(qp, message, syndrome);
	shca_qp_to_error(qp);
}

/* All of them, before a byte lands. A UMR of another QP may have mended them since the post. */
static bool
check_keys_again(struct shca_wr *wr)
{
	wr->has_bad_keys =
		!shca_sgl_open(&wr->local, 0, wr->request.length, &(struct shca_resolved_sgl){ 0 });
	return !wr->has_bad_keys;
}

bool
shca_message_store(struct shca_qp *qp, struct shca_message *message, uint32_t offset,
		   uint8_t *bytes, uint32_t length)
{
	struct shca_wr *wr = &message->wr;

	shca_corrupt_if_due(qp, message->serial, offset, bytes, length);
	if ((wr->has_bad_keys && !check_keys_again(wr)) ||
	    !shca_stream_move(&message->stream, &wr->local, offset, bytes, length,
			      offset + length == wr->request.length))
		shca_message_fail(qp, message, PRM_SYNDROME_LOCAL_PROTECTION);
	return !shca_qp_is_broken(qp);
}
