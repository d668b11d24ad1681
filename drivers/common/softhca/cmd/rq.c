/* SPDX-License-Identifier: BSD-3-Clause */

/* Commands for the receive queues that stand alone: RMPs, XRC SRQs and WQs. */

#include "core/rq.h"
#include "cmd/command.h"
#include "prm/prm_receive.h"

void
shca_check_end_padding(struct shca_command *command, unsigned int mode)
{
	SHCA_REQUIRE(command, mode <= PRM_END_PADDING_ALIGN * command->hca->caps.end_padding,
		     "end padding mode %u: give 0, or 1 if the capabilities offer it", mode);
}

static void
check_limit(struct shca_command *command, uint32_t limit, unsigned int log_size)
{
	SHCA_REQUIRE(command, limit >> log_size == 0, "a limit of %u: the queue has 2^%u WQEs",
		     limit, log_size);
}

static void
release(struct softhca *hca, struct shca_object *object)
{
	shca_watch_stop(&hca->poller, &((struct shca_standalone_rq *)object)->watch);
}

/* The caller has made its own checks, and publishes the queue. */
static struct shca_standalone_rq *
new_queue(struct shca_command *command, enum shca_type type, const struct prm_wqc *wqc)
{
	const bool is_list = wqc->type == PRM_WQ_LINKED_LIST;
	const unsigned int log_max_size = command->hca->caps.log_max_srq_size;
	struct shca_object *pd = shca_command_find(command, SHCA_PD, wqc->pd);
	struct shca_umem *ring_umem = shca_command_find(command, SHCA_UMEM, wqc->umem);
	struct shca_umem *record_umem = shca_command_find(command, SHCA_UMEM, wqc->record_umem);
	const _Atomic uint32_t *record =
		shca_umem_record(command, record_umem, wqc->record_offset, false);
	struct shca_standalone_rq *queue;
	const uint8_t *ring;

	SHCA_REQUIRE(command, wqc->type == PRM_WQ_CYCLIC || (is_list && type == SHCA_SRQ),
		     "queue type %u: give a ring (1), or for an RMP a list (0)", wqc->type);
	SHCA_REQUIRE(command, wqc->log_size <= log_max_size, "2^%u WQEs: the most is 2^%u",
		     wqc->log_size, log_max_size);
	SHCA_REQUIRE(command,
		     wqc->log_stride >= PRM_LOG_DS_SIZE &&
			     1u << wqc->log_stride <= SHCA_MAX_RECV_WQE_SIZE,
		     "WQEs of 2^%u bytes: give 16 to %u", wqc->log_stride, SHCA_MAX_RECV_WQE_SIZE);
	check_limit(command, wqc->limit, wqc->log_size);
	ring = shca_umem_range(command, ring_umem, wqc->umem_offset,
			       UINT64_C(1) << wqc->log_stride << wqc->log_size, false, PRM_DS_SIZE);
	queue = shca_command_new(command, type, sizeof(*queue));
	if (queue == NULL)
		return NULL;
	/* wqe_signature has no effect: libmlx5 may ask for it on an SRQ, but signs no WQE. */
	queue->rq = (struct shca_rq){
		.ring = ring,
		.record = record,
		.pd = wqc->pd,
		.log_size = wqc->log_size,
		.log_stride = wqc->log_stride,
		.is_list = is_list,
		.has_link = is_list,
		.limit = wqc->limit,
		.number = queue->object.number,
	};
	queue->state = PRM_RQ_READY;
	queue->object.release = release;
	shca_object_needs(&queue->object, pd);
	shca_object_needs(&queue->object, &ring_umem->object);
	shca_object_needs(&queue->object, &record_umem->object);
	return queue;
}

static void
attach_cq(struct shca_standalone_rq *queue, struct shca_cq *cq, uint32_t user_index)
{
	queue->rq.cq = cq;
	queue->rq.user_index = user_index;
	shca_object_needs(&queue->object, &cq->object);
}

void
shca_create_rmp(struct shca_command *command)
{
	const struct prm_wqc wqc = prm_wqc_load(command->in + PRM_WQC_OFFSET);
	const struct prm_rmpc rmpc = prm_rmpc_load(command->in + PRM_RQC_OFFSET);
	struct shca_standalone_rq *queue;

	SHCA_REQUIRE(command, rmpc.state == PRM_RQ_READY, "a new RMP must be ready (state 1)");
	SHCA_REQUIRE(command, !wqc.end_padding, "the QPs of an RMP choose its end padding");
	queue = new_queue(command, SHCA_SRQ, &wqc);
	if (queue == NULL)
		return;
	queue->rq.has_link |= !rmpc.no_link;
	shca_command_created(command, &queue->object);
}

void
shca_create_xrc_srq(struct shca_command *command)
{
	const struct prm_create_xrc_srq request = prm_create_xrc_srq_load(command->in);
	const struct prm_xrc_srqc context = prm_xrc_srqc_load(command->in + PRM_HEADER_SIZE);
	const struct prm_wqc wqc = {
		.limit = context.limit,
		.pd = context.pd,
		.record_offset = context.record_offset,
		.log_stride = PRM_LOG_DS_SIZE + context.log_rq_stride,
		.log_size = context.log_size,
		.record_umem = context.record_umem,
		.umem = request.umem,
		.umem_offset = request.umem_offset,
	};
	struct shca_object *xrcd = shca_command_find(command, SHCA_XRCD, context.xrcd);
	struct shca_cq *cq = shca_command_find(command, SHCA_CQ, context.cqn);
	struct shca_standalone_rq *queue = new_queue(command, SHCA_SRQ, &wqc);

	if (queue == NULL)
		return;
	queue->xrcd = context.xrcd;
	shca_object_needs(&queue->object, xrcd);
	attach_cq(queue, cq, context.user_index);
	shca_command_created(command, &queue->object);
}

void
shca_set_srq_limit(struct shca_command *command)
{
	const bool is_xrc = command->opcode == PRM_CMD_ARM_XRC_SRQ;
	const uint32_t limit = is_xrc ? PRM_GET(prm_arm_xrc_srq, command->in, limit) :
					PRM_GET(prm_wqc, command->in + PRM_WQC_OFFSET, limit);
	struct shca_standalone_rq *queue = shca_command_subject(command, SHCA_SRQ);

	if (queue == NULL)
		return;
	SHCA_REQUIRE(command,
		     is_xrc ||
			     PRM_GET(prm_modify_wq, command->in, field_mask) == PRM_MODIFY_WQ_LIMIT,
		     "only the limit of an RMP can change");
	check_limit(command, limit, queue->rq.log_size);
	if (command->status == PRM_STATUS_OK)
		queue->rq.limit = limit;
}

void
shca_query_xrc_srq(struct shca_command *command)
{
	const struct shca_standalone_rq *queue = shca_command_subject(command, SHCA_SRQ);

	if (queue == NULL)
		return;
	PRM_STORE(prm_xrc_srqc, command->out + PRM_HEADER_SIZE, .log_size = queue->rq.log_size,
		  .log_rq_stride = queue->rq.log_stride - PRM_LOG_DS_SIZE, .xrcd = queue->xrcd,
		  .cqn = queue->rq.cq != NULL ? queue->rq.cq->object.number : 0,
		  .user_index = queue->rq.user_index, .pd = queue->rq.pd, .limit = queue->rq.limit,
		  .wqe_count = shca_rq_posted(&queue->rq));
}

/* An RMP's context is an RQ's with only the state in it. */
void
shca_query_wq(struct shca_command *command)
{
	const struct shca_standalone_rq *queue = shca_command_subject(
		command, command->opcode == PRM_CMD_QUERY_RQ ? SHCA_WQ : SHCA_SRQ);
	const struct shca_rq *rq;

	if (queue == NULL)
		return;
	rq = &queue->rq;
	PRM_STORE(prm_rqc, command->out + PRM_RQC_OFFSET, .state = queue->state,
		  .user_index = rq->user_index, .cqn = rq->cq != NULL ? rq->cq->object.number : 0);
	PRM_STORE(prm_wqc, command->out + PRM_WQC_OFFSET,
		  .type = rq->is_list ? PRM_WQ_LINKED_LIST : PRM_WQ_CYCLIC,
		  .end_padding = queue->end_padding, .limit = rq->limit, .pd = rq->pd,
		  .hw_counter = rq->consumer,
		  .sw_counter = (uint16_t)(rq->consumer + shca_rq_posted(rq)),
		  .log_stride = rq->log_stride, .log_size = rq->log_size);
}

/* The adapter steers no packets, so flushing is all that happens to a WQ's WQEs. */
static bool
poll_wq(void *object)
{
	struct shca_standalone_rq *queue = object;

	return queue->state == PRM_RQ_ERROR && shca_rq_flush(&queue->rq) != 0;
}

void
shca_create_rq(struct shca_command *command)
{
	const struct prm_rqc rqc = prm_rqc_load(command->in + PRM_RQC_OFFSET);
	const struct prm_wqc wqc = prm_wqc_load(command->in + PRM_WQC_OFFSET);
	struct shca_cq *cq = shca_command_find(command, SHCA_CQ, rqc.cqn);
	struct shca_standalone_rq *queue;

	SHCA_REQUIRE(command, rqc.state == PRM_RQ_RESET, "a new RQ must be in reset (state 0)");
	shca_check_end_padding(command, wqc.end_padding);
	queue = new_queue(command, SHCA_WQ, &wqc);
	if (queue == NULL)
		return;
	queue->state = PRM_RQ_RESET;
	queue->end_padding = wqc.end_padding;
	attach_cq(queue, cq, rqc.user_index);
	shca_watch_start(&command->hca->poller.records, &queue->watch, &queue->object, poll_wq);
	shca_command_created(command, &queue->object);
}

void
shca_modify_rq(struct shca_command *command)
{
	const struct prm_modify_wq request = prm_modify_wq_load(command->in);
	const unsigned int next = PRM_GET(prm_rqc, command->in + PRM_RQC_OFFSET, state);
	struct shca_standalone_rq *queue = shca_command_subject(command, SHCA_WQ);

	if (queue == NULL)
		return;
	SHCA_REQUIRE(command,
		     request.field_mask == 0 &&
			     !PRM_GET(prm_wqc, command->in + PRM_WQC_OFFSET, end_padding),
		     "only the state of an RQ can change; end padding is chosen when it is made");
	if (request.state != queue->state ||
	    !(next == PRM_RQ_RESET || next == PRM_RQ_ERROR ||
	      (next == PRM_RQ_READY && queue->state != PRM_RQ_ERROR)))
		shca_reject(command, PRM_STATUS_BAD_RESOURCE_STATE,
			    "RQ 0x%x is in state %u, and cannot go from %u to %u", request.number,
			    queue->state, request.state, next);
	if (command->status != PRM_STATUS_OK)
		return;
	queue->state = next;
	if (next == PRM_RQ_RESET)
		queue->rq.consumer = 0;
	poll_wq(queue);
}
