/* SPDX-License-Identifier: BSD-3-Clause */

/* The requester's sending: takes WQEs, cuts them into packets, and completes them in order. */

#include "core/cqe.h"
#include "mem/use.h"
#include "prm/prm_names.h"
#include "roce/connection.h"

/* In the QP's retry.at: the executor waits for a message to complete, not for a time. */
#define UNTIL_WOKEN UINT64_MAX
#define WOKEN 1

void
shca_sender_start(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;

	sender->acked_psn = shca_first_psn(connection->qp->context.next_send_psn);
	sender->next_psn = sender->sent_psn = sender->end_psn = sender->acked_psn;
	sender->max_in_flight = connection->netdev->max_in_flight;
}

bool
shca_sender_is_busy(const struct shca_connection *connection)
{
	return connection != NULL && connection->sender.oldest != connection->sender.end;
}

void
shca_sender_drain(struct shca_connection *connection)
{
	connection->sender.is_draining = true;
	shca_connection_wake(connection);
}

bool
shca_sender_holds_back(struct shca_connection *connection)
{
	if (!shca_sender_is_busy(connection))
		return false;
	connection->qp->sq.retry.at = UNTIL_WOKEN;
	return true;
}

static void
wake_executor(struct shca_qp *qp)
{
	if (qp->sq.retry.at == UNTIL_WOKEN)
		qp->sq.retry.at = WOKEN;
}

static bool
is_fenced_off(const struct shca_sender *sender, const struct prm_ctrl *ctrl)
{
	return prm_fence_awaits(ctrl->fence,
				sender->reads != 0 ? PRM_OPCODE_RDMA_READ : PRM_OPCODE_RDMA_WRITE);
}

bool
shca_sender_holds_back_for(struct shca_connection *connection, const struct prm_ctrl *ctrl,
			   uint64_t serial)
{
	const struct shca_sender *sender = &connection->sender;

	return (is_fenced_off(sender, ctrl) ||
		shca_message_at(sender, sender->oldest)->serial <= serial) &&
	       shca_sender_holds_back(connection);
}

/* Whether the newest message has blocks yet to be sent, of which a bad one must stop the queue. */
static bool
may_yet_drain(const struct shca_connection *connection)
{
	const struct shca_sender *sender = &connection->sender;
	const struct shca_message *newest = shca_message_at(sender, sender->end - 1);

	return connection->qp->context.drain_sigerr && newest->stream.stage == &sender->outgoing &&
	       newest->stream.done < newest->wr.request.length;
}

/* For room in the ring, the WQE's fence, a check, or the QP's limit on outstanding reads. */
static bool
must_wait(const struct shca_connection *connection, const struct prm_ctrl *ctrl,
	  const struct shca_request *request)
{
	const struct shca_sender *sender = &connection->sender;

	if (sender->end - sender->oldest == sender->capacity || is_fenced_off(sender, ctrl) ||
	    may_yet_drain(connection) || shca_message_at(sender, sender->end - 1)->wr.has_bad_keys)
		return true;
	return request->action >= SHCA_READ &&
	       sender->reads >> connection->qp->context.log_reads_requester != 0;
}

enum shca_wqe_status
shca_sender_post(struct shca_connection *connection, const struct prm_ctrl *ctrl,
		 struct shca_wr *wr, bool transforms)
{
	struct shca_sender *sender = &connection->sender;
	struct shca_message *message = shca_message_at(sender, sender->end);
	struct shca_qp *qp = connection->qp;

	if (must_wait(connection, ctrl, &wr->request) && shca_sender_holds_back(connection))
		return SHCA_UNFINISHED;
	*message = (struct shca_message){
		.wr = *wr,
		.psn = sender->end_psn,
		.end_psn = sender->end_psn + shca_packets_in(connection, wr->request.length),
		.serial = qp->sq.serial,
		.wqe_index = qp->sq.consumer,
		.opcode = ctrl->opcode,
		.cqe_mode = ctrl->cqe_mode,
	};
	if (transforms)
		message->stream.stage =
			shca_message_fetches(message) ? &sender->incoming : &sender->outgoing;
	if (shca_connection_is_broken(connection)) {
		qp->failure = (struct shca_failure){ PRM_SYNDROME_FLUSHED, .is_result = true };
		return SHCA_FAILED;
	}
	shca_sgl_note_use(&wr->local);
	sender->end++;
	sender->end_psn = message->end_psn;
	sender->reads += shca_message_fetches(message);
	shca_connection_wake(connection);
	return SHCA_SENT;
}

static struct shca_message *
take_oldest(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;
	struct shca_message *message = shca_message_at(sender, sender->oldest++);

	sender->reads -= shca_message_fetches(message);
	wake_executor(connection->qp);
	return message;
}

void
shca_sender_retire(struct shca_connection *connection)
{
	struct shca_message *message = take_oldest(connection);
	struct shca_qp *qp = connection->qp;

	if (message->cqe_mode >= PRM_CQE_ALWAYS) {
		if (qp->sq.fenced_upto < message->serial)
			qp->sq.fenced_upto = message->serial;
		shca_post_completion(
			qp, &(struct shca_completion){ .byte_count = message->wr.request.length,
						       .wqe_index = message->wqe_index,
						       .opcode = message->opcode });
	}
}

static void
note_failure(struct shca_qp *qp, struct shca_message *message, enum prm_syndrome syndrome)
{
	shca_log(qp->hca, "QP 0x%x, WQE %u (%s): %s", qp->object.number, message->wqe_index,
		 prm_opcode_name(message->opcode), qp->failure.reason);
	message->syndrome = syndrome;
}

void
shca_sender_fail(struct shca_connection *connection, struct shca_message *message,
		 enum prm_syndrome syndrome)
{
	note_failure(connection->qp, message, syndrome);
	shca_qp_to_error(connection->qp);
}

void
shca_sender_flush(struct shca_connection *connection)
{
	while (shca_sender_is_busy(connection)) {
		const struct shca_message *message = take_oldest(connection);
		const bool has_failed = message->syndrome != PRM_SYNDROME_NONE;
		const struct shca_failure failure = { has_failed ? message->syndrome :
								   PRM_SYNDROME_FLUSHED };

		if (has_failed || message->cqe_mode != PRM_CQE_ON_FIRST_ERROR)
			shca_post_error(connection->qp, &failure, message->wqe_index,
					message->opcode);
	}
}

void
shca_sender_seek(struct shca_sender *sender, uint64_t psn)
{
	sender->next_psn = psn;
	sender->current = sender->oldest;
	while (sender->current != sender->end &&
	       shca_message_at(sender, sender->current)->end_psn <= psn)
		sender->current++;
}

/* Whether InfiniBand's own atomics cannot do it. */
static bool
is_masked(const struct shca_request *request)
{
	const struct prm_atomic_operands *operands = &request->atomic.operands;

	return request->length != sizeof(uint64_t) ||
	       (request->atomic.adds ?
			operands->boundaries != 0 :
			(operands->swap_mask & operands->compare_mask) != UINT64_MAX);
}

static unsigned int
traits_of(const struct shca_request *request, bool starts, bool ends)
{
	const unsigned int traits = (request->action == SHCA_SEND ? SHCA_IS_SEND : SHCA_IS_WRITE) |
				    (starts ? SHCA_STARTS : 0);

	if (request->action == SHCA_READ)
		return SHCA_IS_READ | SHCA_ONLY;
	if (request->action == SHCA_ATOMIC)
		return SHCA_IS_ATOMIC | SHCA_ONLY | (request->atomic.adds ? SHCA_ADDS : 0) |
		       (is_masked(request) ? SHCA_MASKED : 0);
	if (!ends)
		return traits;
	return traits | SHCA_ENDS | (request->has_immediate ? SHCA_WITH_IMMEDIATE : 0) |
	       (request->invalidates ? SHCA_WITH_INVALIDATE : 0);
}

static bool
fill_payload(struct shca_connection *connection, struct shca_message *message, uint32_t offset,
	     uint8_t *payload, uint32_t length)
{
	const bool ends = offset + length == message->wr.request.length;
	struct shca_qp *qp = connection->qp;

	if (LIKELY(message->serial != qp->sq.corrupted))
		return shca_stream_sum_out(
			&message->stream, &message->wr.local, offset, payload, length, ends,
			shca_netdev_payload_crc(connection->netdev, payload, length));
	/* The ICRC must cover the flipped bit. */
	if (!shca_stream_move(&message->stream, &message->wr.local, offset, payload, length, ends))
		return false;
	shca_corrupt_if_due(qp, message->serial, offset, payload, length);
	return true;
}

/* A read that has had part of its response asks for the rest. */
static bool
send_packet(struct shca_connection *connection, struct shca_message *message)
{
	struct shca_sender *sender = &connection->sender;
	const struct shca_request *request = &message->wr.request;
	const bool fetches = shca_message_fetches(message);
	const uint32_t index = sender->next_psn - message->psn, offset = index * connection->mtu;
	const uint64_t end_psn = fetches ? message->end_psn : sender->next_psn + 1;
	const bool ends = end_psn == message->end_psn;
	struct shca_packet packet = {
		.traits = traits_of(request, index == 0, ends),
		.solicited = ends && request->solicited &&
			     (request->action == SHCA_SEND || request->has_immediate),
		/* Twice in max_in_flight packets, so that an ACK comes before the sender stalls. */
		.ack_request = shca_qp_is_reliable(connection->qp) &&
			       (ends || end_psn % (sender->max_in_flight / 2) == 0 ||
				end_psn - sender->acked_psn >= sender->max_in_flight),
		.psn = sender->next_psn,
		.srqn = request->srqn,
		.reth = { request->address + offset, request->rkey, request->length - offset },
		.atomic = request->atomic.operands,
		.operand = request->operand,
		.length = fetches ? 0 : shca_payload_of(connection, request->length, index),
	};
	uint8_t *payload = shca_connection_draft(connection, &packet);

	if (!fetches && !fill_payload(connection, message, offset, payload, packet.length))
		return false;
	shca_netdev_commit(connection->netdev);
	if (end_psn > sender->sent_psn)
		sender->sent_psn = end_psn;
	else if (sender->next_psn < sender->sent_psn)
		connection->netdev->counters.resent++;
	sender->next_psn = end_psn;
	sender->current += ends;
	return true;
}

/* A message that cannot be sent fails only when those before it are complete. */
static bool
send_next(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;
	struct shca_message *message = shca_message_at(sender, sender->current);

	if (sender->current == sender->end || sender->is_paused ||
	    sender->next_psn - sender->acked_psn >= sender->max_in_flight)
		return false;
	if (message->syndrome == PRM_SYNDROME_NONE) {
		if (send_packet(connection, message))
			return true;
		note_failure(connection->qp, message, PRM_SYNDROME_LOCAL_PROTECTION);
	}
	if (sender->current == sender->oldest)
		shca_qp_to_error(connection->qp);
	return false;
}

/* UC is done with a message once the kernel has it. */
static void
retire_unreliable(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;

	shca_netdev_flush(connection->netdev);
	sender->acked_psn = sender->next_psn;
	while (!shca_connection_is_broken(connection) && sender->oldest != sender->current)
		shca_sender_retire(connection);
}

static void
finish_draining(struct shca_connection *connection)
{
	struct shca_qp *qp = connection->qp;

	connection->sender.is_draining = false;
	if (atomic_load(&qp->state) == PRM_QP_SQ_DRAINED)
		shca_raise(qp->hca, PRM_EVENT_SQ_DRAINED, qp->object.number);
}

bool
shca_sender_poll(struct shca_connection *connection)
{
	struct shca_sender *sender = &connection->sender;
	struct shca_qp *qp = connection->qp;
	unsigned int sent = 0;

	if (sender->deadline != 0 && connection->netdev->now >= sender->deadline)
		shca_sender_expire(connection);
	while (sent < SHCA_BURST && !shca_connection_is_broken(connection) && send_next(connection))
		sent++;
	if (!shca_qp_is_reliable(qp))
		retire_unreliable(connection);
	else if (sent != 0 && sender->deadline == 0)
		shca_sender_restart_timer(connection);
	if (sent != 0 && qp->context.drain_sigerr && !may_yet_drain(connection))
		wake_executor(qp);
	if (sender->is_draining && !shca_sender_is_busy(connection))
		finish_draining(connection);
	if (qp->sq.retry.at == WOKEN)
		return shca_watch_visit(&qp->hca->poller, &qp->watch) || sent != 0;
	return sent != 0;
}
