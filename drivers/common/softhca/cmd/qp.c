/* SPDX-License-Identifier: BSD-3-Clause */

/* Commands that make and describe queue pairs. */

#include <stdlib.h>

#include "cmd/command.h"
#include "core/sigsegv.h"
#include "core/transport.h"
#include "exec/sq.h"
#include "rdma/outbox.h"

/* The objects that a new QP's context names. Those that its queues do not need are NULL. */
struct parts {
	struct shca_object *pd;
	struct shca_object *uar;
	struct shca_object *xrcd;
	struct shca_cq *send_cq;
	struct shca_cq *recv_cq;
	struct shca_standalone_rq *srq;
	struct shca_umem *ring_umem;
	struct shca_umem *record_umem;
	const _Atomic uint32_t *record;
	const uint8_t *rings;
	uint64_t rq_size;
};

/* The default format stands for whichever clock the adapter has. */
static bool
has_clock_for(unsigned int timestamps, unsigned int format)
{
	if (format == PRM_TIMESTAMP_FREE_RUNNING)
		return timestamps != PRM_TIMESTAMPS_REAL_TIME;
	if (format == PRM_TIMESTAMP_REAL_TIME)
		return timestamps != PRM_TIMESTAMPS_FREE_RUNNING;
	return format == PRM_TIMESTAMP_DEFAULT;
}

static void
check_context(struct shca_command *command, const struct prm_qpc *qpc)
{
	const unsigned int timestamps = command->hca->caps.sq_timestamps;

	SHCA_REQUIRE(command, qpc->service <= PRM_SERVICE_XRC || qpc->service == PRM_SERVICE_GSI,
		     "service type %u: the adapter has RC, UC, UD, XRC (0 to 3) and GSI (8)",
		     qpc->service);
	SHCA_REQUIRE(command,
		     qpc->service == PRM_SERVICE_RC || command->hca->transport == NULL ||
			     !command->hca->transport->is_reliable_only,
		     "service type %u: the adapter's transport has only RC (0)", qpc->service);
	SHCA_REQUIRE(command,
		     qpc->service != PRM_SERVICE_GSI ||
			     shca_find(command->hca, SHCA_QP, PRM_GSI_QPN) == NULL,
		     "the port has its GSI QP already");
	SHCA_REQUIRE(command, qpc->rq_type <= PRM_RQ_SHARED || qpc->rq_type == PRM_RQ_NONE,
		     "receive queue type %u: give 0, 1 or 3", qpc->rq_type);
	SHCA_REQUIRE(command, qpc->service != PRM_SERVICE_XRC || qpc->rq_type != PRM_RQ_OWN,
		     "an XRC QP has no receive queue of its own");
	SHCA_REQUIRE(command,
		     qpc->rq_type != PRM_RQ_OWN ||
			     (PRM_DS_SIZE << qpc->log_rq_stride <= SHCA_MAX_RECV_WQE_SIZE &&
			      qpc->log_rq_stride >= qpc->wqe_signature),
		     "receive WQEs of %u bytes: give 16 to %u, and 32 or more with signatures",
		     PRM_DS_SIZE << qpc->log_rq_stride, SHCA_MAX_RECV_WQE_SIZE);
	shca_check_end_padding(command, qpc->end_padding);
	SHCA_REQUIRE(command, !qpc->managed_recv && !qpc->managed_send && !qpc->manages_others,
		     "the context asks for managed queues, which the capabilities do not offer");
	SHCA_REQUIRE(command, has_clock_for(timestamps, qpc->timestamp_format),
		     "timestamp format %u does not suit qp_ts_format %u; give 1, the default",
		     qpc->timestamp_format, timestamps);
}

static void
find_rings(struct shca_command *command, const struct prm_qpc *qpc, struct parts *parts)
{
	const uint64_t sq_size = qpc->no_sq ? 0 : (uint64_t)PRM_WQEBB_SIZE << qpc->log_sq_size;

	/* The send ring starts on a WQEBB. */
	if (qpc->rq_type == PRM_RQ_OWN)
		parts->rq_size = (uint64_t)PRM_WQEBB_SIZE *
				 prm_wqebbs(1u << qpc->log_rq_stride << qpc->log_rq_size);
	if (parts->rq_size + sq_size == 0)
		return;
	parts->ring_umem =
		shca_command_find(command, SHCA_UMEM, PRM_GET(prm_create_qp, command->in, umem));
	parts->record_umem = shca_command_find(command, SHCA_UMEM, qpc->record_umem);
	parts->record = shca_umem_record(command, parts->record_umem, qpc->record_offset, false);
	parts->rings = shca_umem_ring(command, parts->ring_umem,
				      PRM_GET(prm_create_qp, command->in, umem_offset),
				      parts->rq_size + sq_size, false);
}

static void
find_parts(struct shca_command *command, const struct prm_qpc *qpc, struct parts *parts)
{
	const bool is_xrc = qpc->service == PRM_SERVICE_XRC;

	if (is_xrc && qpc->no_sq) {
		parts->xrcd = shca_command_find(command, SHCA_XRCD, qpc->xrcd);
		return;
	}
	parts->pd = shca_command_find(command, SHCA_PD, qpc->pd);
	if (!qpc->no_sq) {
		parts->uar = shca_command_find(command, SHCA_UAR, qpc->uar_page);
		parts->send_cq = shca_command_find(command, SHCA_CQ, qpc->send_cqn);
	}
	if (qpc->recv_cqn != 0 || (qpc->rq_type != PRM_RQ_NONE && !is_xrc))
		parts->recv_cq = shca_command_find(command, SHCA_CQ, qpc->recv_cqn);
	if (qpc->rq_type == PRM_RQ_SHARED && !is_xrc) {
		parts->srq = shca_command_find(command, SHCA_SRQ, qpc->srqn);
		SHCA_REQUIRE(command, parts->srq == NULL || parts->srq->xrcd == 0,
			     "SRQ 0x%x serves an XRC domain; give an RMP", qpc->srqn);
	}
	find_rings(command, qpc, parts);
}

static void
assemble(struct shca_qp *qp, const struct parts *parts)
{
	const struct prm_qpc *qpc = &qp->context;
	void *const needs[] = { parts->pd,	parts->uar, parts->xrcd,      parts->send_cq,
				parts->recv_cq, parts->srq, parts->ring_umem, parts->record_umem };

	for (size_t i = 0; i < ARRAY_DIM(needs); i++)
		if (needs[i] != NULL)
			shca_object_needs(&qp->object, needs[i]);
	qp->record = parts->record;
	qp->send_cq = parts->send_cq;
	qp->recv_cq = parts->recv_cq;
	if (!qpc->no_sq) {
		qp->sq.ring = parts->rings + parts->rq_size;
		qp->sq.ring_wqebbs = UINT32_C(1) << qpc->log_sq_size;
	}
	if (parts->srq != NULL) {
		qp->rq = &parts->srq->rq;
	} else if (parts->rq_size != 0) {
		qp->rq = &qp->own_rq;
		qp->own_rq = (struct shca_rq){
			.ring = parts->rings,
			.record = parts->record,
			.pd = qpc->pd,
			.log_size = qpc->log_rq_size,
			.log_stride = PRM_LOG_DS_SIZE + qpc->log_rq_stride,
			.has_signatures = qpc->wqe_signature,
			.number = qp->object.number,
			.cq = parts->recv_cq,
			.user_index = qpc->user_index,
		};
	}
}

static void
release_qp(struct softhca *hca, struct shca_object *object)
{
	struct shca_qp *qp = (struct shca_qp *)object;

	LIST_REMOVE(qp, link);
	shca_watch_stop(&hca->poller, &qp->watch);
	shca_transport_disconnect(qp);
	shca_workspace_free(qp);
}

void
shca_create_qp(struct shca_command *command)
{
	struct softhca *hca = command->hca;
	const struct prm_qpc qpc = prm_qpc_load(command->in + PRM_QPC_OFFSET);
	const bool extended = PRM_GET(prm_create_qp, command->in, has_extension);
	struct parts parts = { 0 };
	struct shca_qp *qp;

	check_context(command, &qpc);
	find_parts(command, &qpc, &parts);
	if (extended && command->in_len < prm_create_qp_size)
		shca_reject(command, PRM_STATUS_BAD_INPUT_LENGTH, "the input lacks the extension");
	qp = shca_command_new(command, SHCA_QP, sizeof(*qp));
	if (qp == NULL)
		return;
	qp->hca = hca;
	qp->context = qpc;
	qp->context.counter_set = 0;
	qp->context.port = 1; /* SPDK asks a QP in RESET which port to give it */
	if (qpc.service == PRM_SERVICE_GSI) {
		qp->object.number = PRM_GSI_QPN;
		qp->context.service = PRM_SERVICE_UD;
	}
	qp->has_mmo = extended && PRM_GET(prm_create_qp, command->in, mmo);
	/* A PMD's QP is of this kind, and its data path must not allocate. */
	if (shca_qp_may_be_loopback_only(qp) && !shca_workspace_alloc(qp)) {
		shca_reject(command, PRM_STATUS_NO_RESOURCES, "%s", qp->failure.reason);
		shca_workspace_free(qp);
		free(qp);
		return;
	}
	if (!hca->config.guard_memory)
		shca_guard_renew();
	assemble(qp, &parts);
	shca_qp_derive(qp);
	qp->object.release = release_qp;
	LIST_INSERT_HEAD(&hca->qps, qp, link);
	if (qp->record != NULL && hca->has_thread)
		shca_watch_start(&hca->poller.records, &qp->watch, &qp->object, shca_qp_poll);
	shca_command_created(command, &qp->object);
}

static void
note_posted(void *argument)
{
	struct shca_qp *qp = argument;

	qp->context.sw_sq_counter = shca_qp_producer(qp);
	if (qp->rq == &qp->own_rq)
		qp->context.sw_rq_counter = (uint16_t)(qp->rq->consumer + shca_rq_posted(qp->rq));
}

void
shca_query_qp(struct shca_command *command)
{
	struct shca_qp *qp = shca_command_subject(command, SHCA_QP);
	struct prm_qpc context;

	if (qp == NULL)
		return;
	shca_qp_lock(qp);
	shca_catch_bad_access(note_posted,
			      qp); /* if the record is unmapped, the old counters stay */
	context = qp->context;
	if (qp->object.number == PRM_GSI_QPN)
		context.service = PRM_SERVICE_GSI;
	context.state = atomic_load(&qp->state);
	if (context.state == PRM_QP_SQ_DRAINED && shca_outbox_is_busy(qp->outbox))
		context.state = PRM_QP_SQ_DRAINING;
	context.hw_sq_counter = qp->sq.consumer;
	context.hw_rq_counter = qp->own_rq.consumer;
	shca_qp_unlock(qp);
	prm_qpc_store(command->out + PRM_QPC_OFFSET, &context);
}
