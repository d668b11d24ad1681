/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Cuts the QP's messages, and the responses to its peer's reads, into FPDUs. A send or a write is
 * complete once TCP has it, since iWARP acknowledges nothing itself.
 */

#include "core/clock.h"
#include "iwarp/connection.h"
#include "iwarp/tcp.h"

#define PATIENCE_NS (1000 * SHCA_NS_PER_MS)

enum shca_wqe_status
shiw_post(void *opaque, const struct prm_ctrl *ctrl, struct shca_wr *wr, bool transforms)
{
	struct shiw_connection *connection = opaque;
	const struct shca_request *request = &wr->request;
	struct shca_outbox *outbox = &connection->outbox;
	struct shca_qp *qp = connection->qp;
	enum shca_wqe_status status = SHCA_FAILED;

	if (connection->endpoint != NULL)
		outbox->max_reads = connection->endpoint->record.ord;
	if (request->action == SHCA_ATOMIC)
		shca_note_failure(qp, "iWARP has no atomics; use --transport roce");
	else if (request->has_immediate)
		shca_note_failure(qp, "iWARP has no immediate data; follow it with a send instead");
	else if (request->action == SHCA_READ && outbox->max_reads == 0)
		shca_note_failure(
			qp,
			"the connection allows no reads; give an initiator_depth here, and responder_resources at the peer");
	else
		status = shca_outbox_post(outbox, ctrl, wr, transforms);
	if (status == SHCA_SENT)
		shiw_connection_wake(connection);
	return status;
}

/* Gives the segment as much of the rest as lets its FPDU fit one TCP segment. */
static void
cut(struct shiw_connection *connection, struct shiw_segment *segment, uint32_t done, uint32_t total)
{
	const uint32_t overhead = shiw_header_size(segment->opcode) + SHIW_CRC_SIZE;

	if (done == 0 && total + overhead > connection->segment_size)
		connection->segment_size =
			shiw_tcp_segment_size(connection->endpoint->socket) & ~UINT32_C(3);
	segment->length = MIN(total - done, connection->segment_size - overhead);
	segment->is_last = done + segment->length == total;
}

static enum shiw_opcode
send_opcode(const struct shca_request *request)
{
	if (request->solicited)
		return request->invalidates ? SHIW_SEND_SOLICITED_INVALIDATE : SHIW_SEND_SOLICITED;
	return request->invalidates ? SHIW_SEND_INVALIDATE : SHIW_SEND;
}

static struct shiw_segment
next_segment(struct shiw_connection *connection, struct shca_message *message)
{
	const struct shca_request *request = &message->wr.request;
	struct shiw_segment segment = { .offset = connection->sent };

	if (request->action == SHCA_READ) {
		message->msn = ++connection->reads_sent;
		return (struct shiw_segment){ SHIW_READ_REQUEST, .is_last = true,
					      .msn = message->msn,
					      .read = { .sink_stag = shiw_sink_stag(message->msn),
							.length = request->length,
							.source_stag = request->rkey,
							.source_offset = request->address } };
	}
	if (request->action == SHCA_WRITE) {
		segment.opcode = SHIW_WRITE;
		segment.stag = request->rkey;
		segment.offset += request->address;
	} else {
		segment.opcode = send_opcode(request);
		segment.stag = request->invalidates ? request->operand : 0;
		connection->sends_sent += connection->sent == 0;
		segment.msn = connection->sends_sent;
	}
	cut(connection, &segment, connection->sent, request->length);
	return segment;
}

static void
build_request(struct shiw_connection *connection, struct shca_message *message, uint8_t *fpdu)
{
	const struct shiw_segment segment = next_segment(connection, message);
	uint8_t *payload = shiw_fpdu_begin(&segment, fpdu);

	/* The CRC is of this copy, so it is right even if the program changes its memory. */
	if (!shca_message_fetches(message) &&
	    !shca_stream_move(&message->stream, &message->wr.local, connection->sent, payload,
			      segment.length, segment.is_last)) {
		explicit_bzero(payload, segment.length);
		shca_message_note_failure(connection->qp, message, PRM_SYNDROME_LOCAL_PROTECTION);
		return;
	}
	shca_corrupt_if_due(connection->qp, message->serial, connection->sent, payload,
			    segment.length);
	message->end_offset = shiw_stream_commit(connection->endpoint);
	connection->sent = segment.is_last ? 0 : connection->sent + segment.length;
	connection->outbox.current += segment.is_last;
	connection->responds_next = segment.is_last;
}

/* Memory is read as each segment is built, with its key checked anew. */
static void
build_response(struct shiw_connection *connection, uint8_t *fpdu)
{
	struct shiw_response *response = shiw_response_at(connection, connection->reads_answered);
	const struct prm_read_request read = prm_read_request_load(response->request);
	const struct shca_request request = { SHCA_READ, .length = read.length,
					      .rkey = read.source_stag,
					      .address = read.source_offset };
	struct shiw_segment segment = { SHIW_READ_RESPONSE, .stag = read.sink_stag,
					.offset = read.sink_offset + response->sent };
	struct shca_delivery delivery;
	uint8_t *payload;

	delivery.worker = delivery.qp = connection->qp;
	delivery.request = &request;
	cut(connection, &segment, response->sent, read.length);
	payload = shiw_fpdu_begin(&segment, fpdu);
	if (read.length != 0 &&
	    (shca_responder_begin(&delivery) != SHCA_ACCEPTED ||
	     shca_responder_stream(&delivery, &response->stream, response->sent, payload,
				   segment.length, segment.is_last) != SHCA_ACCEPTED)) {
		explicit_bzero(payload, segment.length);
		shiw_connection_refuse(connection, shiw_access_error(&delivery), response->request);
		return;
	}
	shiw_stream_commit(connection->endpoint);
	response->sent += segment.length;
	connection->reads_answered += segment.is_last;
	connection->responds_next = !segment.is_last;
}

/* One message goes whole before the next starts: peers do not expect their segments mixed. */
bool
shiw_build_fpdus(struct shiw_connection *connection)
{
	struct shca_outbox *outbox = &connection->outbox;
	bool has_built = false;
	uint8_t *fpdu;

	while (!shca_qp_is_broken(connection->qp) &&
	       (fpdu = shiw_stream_draft(connection->endpoint)) != NULL) {
		struct shca_message *message = shca_message_at(outbox, outbox->current);
		const bool has_request =
			outbox->current != outbox->end && message->syndrome == PRM_SYNDROME_NONE;
		const bool has_response = connection->reads_answered != connection->reads_received;

		if (has_response && (connection->responds_next || !has_request))
			build_response(connection, fpdu);
		else if (has_request)
			build_request(connection, message, fpdu);
		else
			break;
		has_built = true;
	}
	return has_built;
}

void
shiw_retire_sent(struct shiw_connection *connection)
{
	struct shca_outbox *outbox = &connection->outbox;

	while (shca_outbox_is_busy(outbox)) {
		const struct shca_message *oldest = shca_outbox_oldest(outbox);

		/* A message that cannot be sent fails only when those before it are complete. */
		if (oldest->syndrome != PRM_SYNDROME_NONE)
			shca_qp_to_error(connection->qp);
		if (shca_qp_is_broken(connection->qp) || outbox->oldest == outbox->current ||
		    shca_message_fetches(oldest) ||
		    oldest->end_offset > connection->endpoint->bytes_sent)
			return;
		shca_outbox_retire(outbox);
	}
}

static void
say_why_it_waits(struct shiw_connection *connection)
{
	const struct shiw_endpoint *endpoint = connection->endpoint;

	if (connection->has_said_why_it_waits || endpoint->state != SHIW_OPEN ||
	    endpoint->rtr != 0 || !shca_outbox_is_busy(&connection->outbox) ||
	    shca_now() < endpoint->opened_at + PATIENCE_NS)
		return;
	connection->has_said_why_it_waits = true;
	shca_log(
		connection->qp->hca,
		"to send on QP 0x%x until %s has: without MPA's peer-to-peer mode, the side that connects must send first",
		connection->qp->object.number, SHIW_PEER(endpoint));
}

bool
shiw_transmit(struct shiw_connection *connection)
{
	bool worked = false;

	if (connection->endpoint->may_send) {
		worked = shiw_build_fpdus(connection);
		/* A full socket is tried again when epoll finds room in it. */
		if (!connection->endpoint->is_full)
			worked |= shiw_stream_flush(connection->endpoint);
		shiw_retire_sent(connection);
	} else {
		say_why_it_waits(connection);
	}
	return shca_outbox_resume(&connection->outbox, worked) || worked;
}
