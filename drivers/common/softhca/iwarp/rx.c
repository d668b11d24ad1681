/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Takes the peer's FPDUs: hands its sends, writes and reads to rdma/responder.c, and stores the
 * responses to our reads. An FPDU is checked whole before a byte of it lands.
 */

#include <errno.h>

#include "core/clock.h"
#include "core/cq.h"
#include "iwarp/connection.h"

/* The reads of the socket in one turn, so that other streams are not starved. */
#define FILLS_A_TURN 4
#define LONGEST_PAUSE_NS (500 * SHCA_NS_PER_MS)

#define WRONG(connection, error, ...) (shca_note_failure((connection)->qp, __VA_ARGS__), error)

static enum shiw_error
check_msn(struct shiw_connection *connection, const struct shiw_segment *segment, uint32_t before)
{
	if (segment->msn == before + 1)
		return SHIW_NO_ERROR;
	return WRONG(connection, SHIW_UNTAGGED_BAD_MSN, "its sequence number is %u, not %u",
		     segment->msn, before + 1);
}

static enum shca_resp_status
store(struct shiw_inbound *inbound, const struct shiw_segment *segment)
{
	enum shca_resp_status resp_status = SHCA_ACCEPTED;

	/* A stage lands a segment piece by piece, so a last block that is cut must show before. */
	if (segment->is_last && inbound->stream.stage != NULL)
		resp_status = shca_responder_open(&inbound->delivery, 0,
						  inbound->received + segment->length,
						  &(struct shca_resolved_sgl){ 0 });
	if (resp_status == SHCA_ACCEPTED)
		resp_status = shca_responder_stream(&inbound->delivery, &inbound->stream,
						    inbound->received, segment->payload,
						    segment->length, segment->is_last);
	inbound->received += segment->length;
	inbound->is_in_message = resp_status == SHCA_ACCEPTED && !segment->is_last;
	if (resp_status != SHCA_ACCEPTED || !segment->is_last)
		return resp_status;
	inbound->request.length = inbound->received;
	inbound->received = 0;
	return shca_responder_end(&inbound->delivery);
}

/* Blocks straddle segments, so a message of several goes through a stage if its keys transform. */
static enum shca_resp_status
begin(struct shiw_inbound *inbound, const struct shiw_segment *segment)
{
	const enum shca_resp_status resp_status = shca_responder_begin(&inbound->delivery);

	inbound->stream.stage = NULL;
	if (resp_status == SHCA_ACCEPTED && !segment->is_last &&
	    shca_sgl_may_transform(&inbound->delivery.memory))
		inbound->stream = (struct shca_stream){ .stage = &inbound->stage };
	return resp_status;
}

static enum shca_resp_status
deliver_send(struct shiw_inbound *send, const struct shiw_segment *segment)
{
	enum shca_resp_status resp_status = SHCA_ACCEPTED;

	send->request = (struct shca_request){
		SHCA_SEND,
		.invalidates = segment->opcode == SHIW_SEND_INVALIDATE ||
			       segment->opcode == SHIW_SEND_SOLICITED_INVALIDATE,
		.solicited = segment->opcode >= SHIW_SEND_SOLICITED,
		.operand = segment->stag,
	};
	if (!send->is_in_message)
		resp_status = begin(send, segment);
	else if (send->request.invalidates)
		resp_status = shca_responder_may_invalidate(&send->delivery);
	return resp_status == SHCA_ACCEPTED ? store(send, segment) : resp_status;
}

static enum shiw_error
take_send(struct shiw_connection *connection, const struct shiw_segment *segment)
{
	struct shiw_inbound *send = &connection->send;
	enum shca_resp_status resp_status;
	bool had_receive;

	if (check_msn(connection, segment, connection->sends_received) != SHIW_NO_ERROR)
		return SHIW_UNTAGGED_BAD_MSN;
	if (segment->offset != send->received)
		return WRONG(connection, SHIW_UNTAGGED_BAD_OFFSET,
			     "a segment is at offset %" PRIu64 ", not %u", segment->offset,
			     send->received);
	if (segment->length > connection->qp->max_message - send->received)
		return WRONG(connection, SHIW_UNTAGGED_TOO_LONG,
			     "it is longer than the QP's %u bytes", connection->qp->max_message);
	connection->is_delivering = true;
	resp_status = deliver_send(send, segment);
	connection->is_delivering = false;
	had_receive = send->delivery.has_receive;
	send->delivery.has_receive &= resp_status == SHCA_ACCEPTED && !segment->is_last;
	connection->sends_received += segment->is_last;
	if (resp_status == SHCA_ACCEPTED)
		return SHIW_NO_ERROR;
	if (!had_receive)
		return WRONG(connection, SHIW_UNTAGGED_NO_BUFFER,
			     "no receive is posted, and iWARP does not try again: post it earlier");
	if (resp_status == SHCA_ACCESS_ERROR)
		return SHIW_RDMAP_CANNOT_INVALIDATE;
	return resp_status == SHCA_INVALID_REQUEST ? SHIW_UNTAGGED_TOO_LONG : SHIW_DDP_LOCAL;
}

/*
 * A write does not announce its length, so one of several segments gets all the room from its first
 * address on. If the key has too little for this segment, the responder's check of that says why.
 */
static enum shca_resp_status
begin_write(struct shiw_connection *connection, const struct shiw_segment *segment)
{
	struct shiw_inbound *write = &connection->write;
	uint64_t room = 0;

	if (!segment->is_last)
		room = MIN(shca_stream_room(connection->qp, segment->stag, segment->offset),
			   connection->qp->max_message);
	write->request = (struct shca_request){ SHCA_WRITE, .rkey = segment->stag,
						.address = segment->offset,
						.length = MAX(room, segment->length) };
	if (room >= segment->length && !segment->is_last)
		return begin(write, segment);
	return begin(write, &(struct shiw_segment){ .is_last = true });
}

static enum shiw_error
take_write(struct shiw_connection *connection, const struct shiw_segment *segment)
{
	struct shiw_inbound *write = &connection->write;
	const struct shca_request *request = &write->request;
	enum shca_resp_status resp_status = SHCA_ACCEPTED;

	if (!write->is_in_message)
		resp_status = begin_write(connection, segment);
	else if (segment->stag != request->rkey)
		return WRONG(connection, SHIW_TAGGED_BAD_STAG,
			     "a write goes on with the STag 0x%x, not 0x%x", segment->stag,
			     request->rkey);
	else if (segment->offset != request->address + write->received)
		return WRONG(connection, SHIW_TAGGED_BAD_BOUNDS,
			     "a write goes on at 0x%" PRIx64 ", not 0x%" PRIx64, segment->offset,
			     request->address + write->received);
	else if (segment->length > request->length - write->received)
		return WRONG(connection, shiw_access_error(&write->delivery),
			     "a write goes on past the %u bytes that STag 0x%x has for it",
			     request->length, request->rkey);
	if (resp_status == SHCA_ACCEPTED)
		resp_status = store(write, segment);
	if (resp_status == SHCA_OPERATION_ERROR)
		return SHIW_DDP_LOCAL;
	return resp_status == SHCA_ACCEPTED ? SHIW_NO_ERROR : shiw_access_error(&write->delivery);
}

static void
queue_response(struct shiw_connection *connection, const uint8_t *fpdu, bool transforms)
{
	struct shiw_response *response = shiw_response_at(connection, connection->reads_received++);

	*response =
		(struct shiw_response){ .stream.stage =
						transforms ? &connection->response_stage : NULL };
	memcpy(response->request, fpdu, sizeof(response->request));
	shiw_connection_wake(connection);
	/* At once, so that a short read does not see the writes that follow it. */
	shiw_build_fpdus(connection);
}

static enum shiw_error
take_read(struct shiw_connection *connection, const struct shiw_segment *segment,
	  const uint8_t *fpdu)
{
	const unsigned int ird = connection->endpoint->record.ird;
	const struct shca_request request = { SHCA_READ, .length = segment->read.length,
					      .rkey = segment->read.source_stag,
					      .address = segment->read.source_offset };
	struct shca_resolved_sgl resolved = { 0 };
	struct shca_delivery delivery;

	delivery.worker = delivery.qp = connection->qp;
	delivery.request = &request;
	if (check_msn(connection, segment, connection->reads_received) != SHIW_NO_ERROR)
		return SHIW_UNTAGGED_BAD_MSN;
	if (connection->reads_received - connection->reads_answered >= ird)
		return WRONG(connection, SHIW_UNTAGGED_NO_BUFFER,
			     "more reads are outstanding than its responder_resources, %u", ird);
	if (request.length > connection->qp->max_message)
		return WRONG(connection, SHIW_RDMAP_BAD_BOUNDS,
			     "it is longer than the QP's %u bytes", connection->qp->max_message);
	if (shca_responder_begin(&delivery) != SHCA_ACCEPTED ||
	    shca_responder_open(&delivery, 0, request.length, &resolved) != SHCA_ACCEPTED)
		return shiw_access_error(&delivery);
	shca_responder_end(&delivery);
	queue_response(connection, fpdu, resolved.transforms);
	return SHIW_NO_ERROR;
}

/* Reads are answered in order, and all that was sent before this one is complete. */
static enum shiw_error
take_response(struct shiw_connection *connection, const struct shiw_segment *segment)
{
	struct shca_outbox *outbox = &connection->outbox;
	struct shca_message *read = shca_outbox_oldest(outbox);
	const uint32_t rest = read->wr.request.length - connection->fetched;
	enum shiw_error error = SHIW_NO_ERROR;

	if (outbox->oldest == outbox->current || !shca_message_fetches(read))
		return WRONG(connection, SHIW_TAGGED_BAD_STAG, "it answers no read");
	if (segment->stag != shiw_sink_stag(read->msn))
		error = WRONG(connection, SHIW_TAGGED_BAD_STAG,
			      "the response has the STag 0x%x, not 0x%x", segment->stag,
			      shiw_sink_stag(read->msn));
	else if (segment->offset != connection->fetched || segment->length > rest ||
		 (segment->is_last && segment->length != rest))
		error = WRONG(connection, SHIW_TAGGED_BAD_BOUNDS,
			      "the response has %u bytes at offset %" PRIu64 ", and lacks %u at %u",
			      segment->length, segment->offset, rest, connection->fetched);
	if (error != SHIW_NO_ERROR) {
		connection->netdev->counters.bad_responses++;
		read->syndrome = PRM_SYNDROME_BAD_RESPONSE;
	} else if (shca_message_store(connection->qp, read, connection->fetched, segment->payload,
				      segment->length)) {
		connection->fetched = segment->is_last ? 0 : connection->fetched + segment->length;
		if (segment->is_last)
			shca_outbox_retire(outbox);
		shiw_retire_sent(connection);
	}
	return error;
}

/* Only a read is still there to take the blame. For the rest the program gets an event. */
static void
take_terminate(struct shiw_connection *connection, const struct shiw_segment *segment)
{
	struct shca_outbox *outbox = &connection->outbox;
	struct shca_qp *qp = connection->qp;
	uint32_t msn;
	const enum shiw_error error = shiw_terminate_parse(segment, &msn);

	connection->netdev->counters.naks_received++;
	connection->is_lost = true;
	shca_note_failure(qp, "the peer, %s, terminates the stream with 0x%04x: %s",
			  SHIW_PEER(connection->endpoint), (uint16_t)error, shiw_error_text(error));
	for (uint32_t at = outbox->oldest; at != outbox->current; at++) {
		struct shca_message *message = shca_message_at(outbox, at);

		if (shca_message_fetches(message) && message->msn == msn) {
			shca_message_fail(qp, message,
					  error == SHIW_UNTAGGED_NO_BUFFER ?
						  PRM_SYNDROME_REMOTE_INVALID_REQUEST :
						  PRM_SYNDROME_REMOTE_ACCESS);
			return;
		}
	}
	shca_log(qp->hca, "to go on with QP 0x%x: %s", qp->object.number, qp->failure.reason);
	shca_raise(qp->hca, PRM_EVENT_QP_FATAL, qp->object.number);
	shca_qp_to_error(qp);
}

/* An RTR is the transport's own: it takes no receive, and needs no right. */
static bool
take_rtr(struct shiw_connection *connection, const struct shiw_segment *segment,
	 const uint8_t *fpdu)
{
	const enum shiw_rtr rtr = connection->endpoint->rtr;

	if (!segment->is_last || segment->length != 0 || segment->opcode == SHIW_WRITE)
		return segment->is_last && segment->length == 0 && rtr == SHIW_RTR_WRITE;
	if (segment->msn != 1 || segment->offset != 0)
		return false;
	if (rtr == SHIW_RTR_SEND && segment->opcode == SHIW_SEND)
		connection->sends_received++;
	else if (rtr == SHIW_RTR_READ && segment->opcode == SHIW_READ_REQUEST &&
		 segment->read.length == 0)
		queue_response(connection, fpdu, false);
	else
		return false;
	return true;
}

static enum shiw_error
take_fpdu(struct shiw_connection *connection, uint8_t *fpdu)
{
	struct shiw_endpoint *endpoint = connection->endpoint;
	const bool is_first = !endpoint->may_send;
	struct shiw_segment segment;
	const enum shiw_error error = shiw_fpdu_parse(&segment, fpdu, endpoint->has_crc);

	endpoint->may_send = true;
	if (is_first)
		shiw_endpoint_enter(endpoint, SHIW_OPEN); /* ends the wait for an RTR */
	if (error != SHIW_NO_ERROR)
		return WRONG(connection, error, "%s", shiw_error_text(error));
	if (is_first && take_rtr(connection, &segment, fpdu))
		return SHIW_NO_ERROR;
	switch (segment.opcode) {
	case SHIW_WRITE:
		return take_write(connection, &segment);
	case SHIW_READ_REQUEST:
		return take_read(connection, &segment, fpdu);
	case SHIW_READ_RESPONSE:
		return take_response(connection, &segment);
	case SHIW_TERMINATE:
		take_terminate(connection, &segment);
		return SHIW_NO_ERROR;
	default:
		return take_send(connection, &segment);
	}
}

/*
 * A send that finds no receive ends the stream. But the program shares CPUs with its peer, so one
 * that is in the middle of receiving gets a moment to post more.
 */
static bool
waits_for_receive(struct shiw_connection *connection, const uint8_t *fpdu)
{
	const struct shca_qp *qp = connection->qp;

	if (!shiw_fpdu_is_send(fpdu) || connection->send.is_in_message || qp->rq == NULL ||
	    shca_rq_posted(qp->rq) != 0 || qp->hca->config.strict)
		return false;
	if (connection->endpoint->is_paused)
		return shca_now() < connection->waits_until;
	connection->waits_until = shca_now() + LONGEST_PAUSE_NS;
	return connection->sends_received != 0 ||
	       shca_cq_backlog(qp->recv_cq, atomic_load(&qp->recv_cq->producer)) != 0;
}

/* Returns whether it has taken all that are whole, and wants more. */
static bool
take_fpdus(struct shiw_connection *connection)
{
	struct shiw_endpoint *endpoint = connection->endpoint;
	uint8_t *fpdu;

	while (!shca_qp_is_broken(connection->qp) && (fpdu = shiw_stream_next(endpoint)) != NULL) {
		enum shiw_error error;

		endpoint->is_paused = waits_for_receive(connection, fpdu);
		shiw_endpoint_watch(endpoint);
		if (endpoint->is_paused) {
			shiw_connection_wake(connection);
			return false;
		}
		shiw_stream_consume(endpoint);
		error = take_fpdu(connection, fpdu);
		if (error != SHIW_NO_ERROR)
			shiw_connection_refuse(connection, error, fpdu);
	}
	return !shca_qp_is_broken(connection->qp);
}

void
shiw_receive(struct shiw_connection *connection)
{
	struct shiw_endpoint *endpoint = connection->endpoint;

	if (!take_fpdus(connection))
		return;
	for (int i = 0; i < FILLS_A_TURN; i++) {
		const ssize_t count = shiw_stream_fill(endpoint);

		if (count <= 0 && count != -EAGAIN)
			shiw_connection_lose(connection, (int)-count);
		/* A read that did not fill the batch has emptied the socket. */
		if (count <= 0 || !take_fpdus(connection) || endpoint->in.end < SHIW_BATCH_SIZE)
			return;
	}
}
