/* SPDX-License-Identifier: BSD-3-Clause */

/* Commands for completion queues, and for queue pairs and their states. */

#include <stdlib.h>

#include "command.h"
#include "prm_names.h"
#include "qp.h"

/* Holds the largest data unit, or AAD and a payload of that size. Untouched, it costs nothing. */
#define FIRST_BUFFER_SIZE ((1 << 20) + (1 << 17))

static const _Atomic uint32_t *
find_record(struct shca_command *command, const struct shca_umem *umem, uint64_t offset)
{
	return (const _Atomic uint32_t *)shca_umem_range(command, umem, offset, PRM_RECORD_SIZE,
							 false, sizeof(uint32_t));
}

void
shca_create_cq(struct shca_command *command)
{
	const struct prm_create_cq request = prm_create_cq_load(command->in);
	const struct prm_cqc cqc = prm_cqc_load(command->in + PRM_HEADER_SIZE);
	const uint32_t entry_size = PRM_CQE_SIZE << cqc.cqe_size_128;
	struct shca_object *uar = shca_command_find(command, SHCA_UAR, cqc.uar_page);
	struct shca_umem *ring_umem = shca_command_find(command, SHCA_UMEM, request.umem);
	struct shca_umem *record_umem = shca_command_find(command, SHCA_UMEM, cqc.record_umem);
	const _Atomic uint32_t *record = find_record(command, record_umem, cqc.record_offset);
	struct shca_cq *cq;
	uint8_t *ring;

	if (cqc.log_size > command->hca->caps.log_max_cq_size)
		shca_reject(command, PRM_STATUS_BAD_CQ_SIZE, "2^%u entries: the most is 2^%u",
			    cqc.log_size, command->hca->caps.log_max_cq_size);
	SHCA_REQUIRE(command, cqc.cqe_size_128 <= 1 && !cqc.collapsed && !cqc.compression,
		     "the adapter has plain entries of 64 or 128 bytes only");
	ring = shca_umem_range(command, ring_umem, request.umem_offset,
			       (uint64_t)entry_size << cqc.log_size, true, PRM_CQE_SIZE);
	cq = shca_command_new(command, SHCA_CQ, sizeof(*cq));
	if (cq == NULL)
		return;
	cq->ring = ring;
	cq->record = record;
	cq->entry_size = entry_size;
	cq->log_size = cqc.log_size;
	cq->ignore_overrun = cqc.ignore_overrun;
	shca_object_needs(&cq->object, uar);
	shca_object_needs(&cq->object, &ring_umem->object);
	shca_object_needs(&cq->object, &record_umem->object);
	shca_command_created(command, &cq->object);
}

void
shca_query_cq(struct shca_command *command)
{
	struct shca_cq *cq =
		shca_command_find(command, SHCA_CQ, PRM_GET(prm_in, command->in, number));

	if (cq == NULL)
		return;
	PRM_STORE(prm_cqc, command->out + PRM_HEADER_SIZE,
		  .status = atomic_load(&cq->overflowed) ? PRM_CQ_STATUS_OVERFLOW : 0,
		  .cqe_size_128 = cq->entry_size > PRM_CQE_SIZE,
		  .ignore_overrun = cq->ignore_overrun, .log_size = cq->log_size,
		  .consumer_counter = be32toh(atomic_load(&cq->record[PRM_CQ_RECORD_CONSUMER])),
		  .producer_counter = atomic_load(&cq->producer));
}

static bool
allocate_workspace(struct shca_qp *qp)
{
	qp->engines = shca_engines_new(qp->hca->path);
	qp->codecs = shca_codecs_new(qp->hca->path);
	return qp->engines != NULL && qp->codecs != NULL && shca_spans_grow(&qp->source) &&
	       shca_spans_grow(&qp->destination) &&
	       shca_buffer_reserve(&qp->gathered, FIRST_BUFFER_SIZE) &&
	       shca_buffer_reserve(&qp->staged, FIRST_BUFFER_SIZE);
}

static void
free_workspace(struct shca_qp *qp)
{
	if (qp->engines != NULL)
		shca_engines_free(qp->engines);
	if (qp->codecs != NULL)
		shca_codecs_free(qp->codecs);
	explicit_bzero(qp->wqe, sizeof(qp->wqe)); /* it may hold a key tag */
	free(qp->source.at);
	free(qp->destination.at);
	shca_buffer_free(&qp->gathered);
	shca_buffer_free(&qp->staged);
	shca_buffer_free(&qp->message);
}

static void
release_qp(struct softhca *hca, struct shca_object *object)
{
	struct shca_qp *qp = (struct shca_qp *)object;
	_Atomic(struct shca_qp *) *link = &hca->qps;

	while (atomic_load(link) != qp)
		link = &atomic_load(link)->next;
	atomic_store(link, atomic_load(&qp->next));
	shca_await_turn(&hca->thread_turns);
	free_workspace(qp);
}

static void
check_qp_context(struct shca_command *command, const struct prm_qpc *qpc)
{
	const unsigned int timestamps = command->hca->roce_caps.qp_timestamps;
	const bool free_running = qpc->timestamp_format == PRM_TIMESTAMP_FREE_RUNNING;

	SHCA_REQUIRE(command, qpc->service == PRM_SERVICE_RC,
		     "service type %u: the adapter has RC (0) only", qpc->service);
	SHCA_REQUIRE(command, !qpc->no_sq && qpc->rq_type == PRM_RQ_NONE,
		     "a QP needs a send queue, and can have no receive queue");
	SHCA_REQUIRE(command,
		     !qpc->end_padding && !qpc->wqe_signature && !qpc->drain_sigerr &&
			     !qpc->managed_recv && !qpc->managed_send && !qpc->manages_others,
		     "the context asks for a feature that the capabilities do not offer");
	SHCA_REQUIRE(command,
		     free_running ? timestamps != PRM_TIMESTAMPS_REAL_TIME :
				    timestamps != PRM_TIMESTAMPS_FREE_RUNNING,
		     "timestamp format %u does not suit the capability qp_ts_format, which is %u",
		     qpc->timestamp_format, timestamps);
}

void
shca_create_qp(struct shca_command *command)
{
	struct softhca *hca = command->hca;
	const uint8_t *in = command->in;
	const struct prm_qpc qpc = prm_qpc_load(in + PRM_QPC_OFFSET);
	const bool extended = PRM_GET(prm_create_qp, in, has_extension);
	struct shca_object *needs[] = {
		shca_command_find(command, SHCA_PD, qpc.pd),
		shca_command_find(command, SHCA_UAR, qpc.uar_page),
	};
	struct shca_cq *send_cq = shca_command_find(command, SHCA_CQ, qpc.send_cqn);
	struct shca_cq *recv_cq =
		qpc.recv_cqn == 0 ? NULL : shca_command_find(command, SHCA_CQ, qpc.recv_cqn);
	struct shca_umem *ring_umem =
		shca_command_find(command, SHCA_UMEM, PRM_GET(prm_create_qp, in, umem));
	struct shca_umem *record_umem = shca_command_find(command, SHCA_UMEM, qpc.record_umem);
	const _Atomic uint32_t *record = find_record(command, record_umem, qpc.record_offset);
	const uint8_t *ring =
		shca_umem_range(command, ring_umem, PRM_GET(prm_create_qp, in, umem_offset),
				(uint64_t)PRM_WQEBB_SIZE << qpc.log_sq_size, false, PRM_WQEBB_SIZE);
	struct shca_qp *qp;

	check_qp_context(command, &qpc);
	if (extended && command->in_len < prm_create_qp_size)
		shca_reject(command, PRM_STATUS_BAD_INPUT_LENGTH, "the input lacks the extension");
	qp = shca_command_new(command, SHCA_QP, sizeof(*qp));
	if (qp == NULL)
		return;
	qp->hca = hca;
	if (!allocate_workspace(qp)) {
		free_workspace(qp);
		free(qp);
		shca_reject(command, PRM_STATUS_NO_RESOURCES, "no memory for the QP's workspace");
		return;
	}
	qp->ring = ring;
	qp->record = record;
	qp->send_cq = send_cq;
	qp->recv_cq = recv_cq;
	qp->ring_wqebbs = UINT32_C(1) << qpc.log_sq_size;
	qp->has_mmo = extended && PRM_GET(prm_create_qp, in, mmo);
	qp->context = qpc;
	qp->object.release = release_qp;
	for (size_t i = 0; i < SHCA_DIM(needs); i++)
		shca_object_needs(&qp->object, needs[i]);
	shca_object_needs(&qp->object, &send_cq->object);
	if (recv_cq != NULL)
		shca_object_needs(&qp->object, &recv_cq->object);
	shca_object_needs(&qp->object, &ring_umem->object);
	shca_object_needs(&qp->object, &record_umem->object);
	atomic_store(&qp->next, atomic_load(&hca->qps));
	atomic_store(&hca->qps, qp);
	shca_command_created(command, &qp->object);
}

/* Each transition carries its own fields of the context, and zeros for the others. */
static void
take_transition(struct shca_command *command, struct prm_qpc *context)
{
	const struct prm_qpc given = prm_qpc_load(command->in + PRM_QPC_OFFSET);

	if (command->opcode == PRM_CMD_RST2INIT_QP) {
		SHCA_REQUIRE(command, given.port == 1, "port %u: the adapter has port 1",
			     given.port);
		context->port = given.port;
		context->pkey_index = given.pkey_index;
		context->remote_read = given.remote_read;
		context->remote_write = given.remote_write;
		context->remote_atomic = given.remote_atomic;
	} else if (command->opcode == PRM_CMD_INIT2RTR_QP) {
		SHCA_REQUIRE(command, given.mtu >= PRM_MTU_256 && given.mtu <= PRM_MTU_4096,
			     "MTU code %u: give 1 to 5", given.mtu);
		SHCA_REQUIRE(command, given.log_max_message <= command->hca->caps.log_max_message,
			     "messages of 2^%u bytes are too long", given.log_max_message);
		context->mtu = given.mtu;
		context->log_max_message = given.log_max_message;
		context->remote_qpn = given.remote_qpn;
		context->force_loopback = given.force_loopback;
		context->log_reads_responder = given.log_reads_responder;
		context->min_rnr_nak = given.min_rnr_nak;
		context->next_recv_psn = given.next_recv_psn;
	} else {
		context->ack_timeout = given.ack_timeout;
		context->log_reads_requester = given.log_reads_requester;
		context->retry_count = given.retry_count;
		context->rnr_retry = given.rnr_retry;
		context->next_send_psn = given.next_send_psn;
	}
}

/* One step on the way from RESET to RTS: the commands and the states are both in that order. */
static void
advance_qp(struct shca_command *command, struct shca_qp *qp)
{
	const unsigned int from = PRM_QP_RESET + (command->opcode - PRM_CMD_RST2INIT_QP);
	const unsigned int state = atomic_load(&qp->state);
	struct prm_qpc context = qp->context;

	if (state != from)
		shca_reject(command, PRM_STATUS_BAD_QP_STATE, "QP 0x%x is in state %s, not %s",
			    qp->object.number, prm_qp_state_name(state), prm_qp_state_name(from));
	take_transition(command, &context);
	if (command->status != PRM_STATUS_OK)
		return;
	qp->context = context;
	atomic_store(&qp->state, from + 1);
}

void
shca_modify_qp(struct shca_command *command)
{
	struct shca_qp *qp =
		shca_command_find(command, SHCA_QP, PRM_GET(prm_in, command->in, number));

	if (qp == NULL)
		return;
	/* With the claim, no WQE is running: after 2ERR or 2RST none touches memory again. */
	shca_qp_claim(qp);
	if (command->opcode == PRM_CMD_2ERR_QP) {
		atomic_store(&qp->state, PRM_QP_ERROR);
		qp->stalled = false;
	} else if (command->opcode == PRM_CMD_2RST_QP) {
		atomic_store(&qp->state, PRM_QP_RESET);
		qp->stalled = false;
		qp->consumer = 0;
		qp->settled = qp->serial;
	} else {
		advance_qp(command, qp);
		atomic_store(&qp->served, qp->consumer);
	}
	shca_qp_release(qp);
	if (command->opcode == PRM_CMD_2ERR_QP)
		shca_qp_serve(qp);
}

void
shca_query_qp(struct shca_command *command)
{
	struct shca_qp *qp =
		shca_command_find(command, SHCA_QP, PRM_GET(prm_in, command->in, number));
	struct prm_qpc context;

	if (qp == NULL)
		return;
	shca_qp_claim(qp);
	context = qp->context;
	context.state = atomic_load(&qp->state);
	context.hw_sq_counter = qp->consumer;
	context.sw_sq_counter = shca_qp_producer(qp);
	shca_qp_release(qp);
	prm_qpc_store(command->out + PRM_QPC_OFFSET, &context);
}
