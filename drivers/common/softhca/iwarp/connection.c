/* SPDX-License-Identifier: BSD-3-Clause */

/* Joins a QP to an endpoint, and ends the stream when either fails. */

#include "iwarp/connection.h"

#include <errno.h>
#include <stdlib.h>

#include "core/sigsegv.h"
#include "rdma/guard.h"

static struct shiw_endpoint *
endpoint_for(struct shca_qp *qp, const struct prm_qpc *context)
{
	struct shiw_endpoint *endpoint = shiw_endpoint_find(qp->hca->netdev, context->remote_qpn);

	if (endpoint == NULL || endpoint->is_destroyed ||
	    memcmp(context->remote_gid, &endpoint->peer.address, PRM_GID_SIZE) != 0)
		shca_note_failure(
			qp,
			"QP 0x%x names a peer's QP, 0x%x, but iWARP connects only through librdmacm: use rdma_connect() and rdma_accept(), or perftest's -R",
			qp->object.number, context->remote_qpn);
	else if (endpoint->connection != NULL)
		shca_note_failure(qp, "the connection with %s has a QP already",
				  SHIW_PEER(endpoint));
	else if (endpoint->state != SHIW_AWAITS_ANSWER && endpoint->state != SHIW_OPEN)
		shca_note_failure(qp, "the connection with %s has ended; make a new one",
				  SHIW_PEER(endpoint));
	else
		return endpoint;
	return NULL;
}

static void
init_inbound(struct shiw_inbound *inbound, struct shca_qp *qp)
{
	inbound->delivery.worker = inbound->delivery.qp = qp;
	inbound->delivery.request = &inbound->request;
}

int
shiw_connection_new(struct shca_qp *qp, const struct prm_qpc *context)
{
	struct shiw_endpoint *endpoint = endpoint_for(qp, context);
	struct shiw_connection *connection;

	if (endpoint == NULL)
		return -EINVAL;
	connection = calloc(1, sizeof(*connection));
	if (connection == NULL || !shca_outbox_init(&connection->outbox, qp)) {
		free(connection);
		return -ENOMEM;
	}
	connection->qp = qp;
	connection->netdev = endpoint->netdev;
	connection->endpoint = endpoint;
	connection->error = SHIW_NO_ERROR;
	init_inbound(&connection->send, qp);
	init_inbound(&connection->write, qp);
	qp->connection = endpoint->connection = connection;
	shiw_endpoint_watch(endpoint);
	return 0;
}

void
shiw_connection_wake(struct shiw_connection *connection)
{
	if (!connection->is_busy)
		TAILQ_INSERT_TAIL(&connection->netdev->busy, connection, link);
	connection->is_busy = true;
}

static void
set_idle(struct shiw_connection *connection)
{
	if (connection->is_busy)
		TAILQ_REMOVE(&connection->netdev->busy, connection, link);
	connection->is_busy = false;
}

/* An endpoint that is not open yet stays as it is, for the manager to reject. */
static void
end_stream(struct shiw_connection *connection)
{
	struct shiw_endpoint *endpoint = connection->endpoint;

	set_idle(connection);
	if (endpoint == NULL)
		return;
	connection->endpoint = NULL;
	endpoint->connection = NULL;
	if (endpoint->state != SHIW_OPEN)
		return;
	if (connection->error != SHIW_NO_ERROR && !connection->is_lost && endpoint->may_send)
		shiw_stream_terminate(endpoint, connection->error, connection->offender);
	shiw_stream_close(endpoint);
}

void
shiw_connection_free(void *opaque)
{
	struct shiw_connection *connection = opaque;

	end_stream(connection);
	shca_outbox_free(&connection->outbox);
	shca_buffer_free(&connection->send.stage.buffer);
	shca_buffer_free(&connection->write.stage.buffer);
	shca_buffer_free(&connection->response_stage.buffer);
	free(connection);
}

void
shiw_connection_drain(void *opaque)
{
	struct shiw_connection *connection = opaque;

	connection->outbox.is_draining = true;
	shiw_connection_wake(connection);
}

/* The stream ends later, as a caller may be in the middle of an FPDU. */
void
shiw_connection_flush(void *opaque)
{
	struct shiw_connection *connection = opaque;

	if (connection->error == SHIW_NO_ERROR && !connection->qp->is_stopped_on_purpose)
		connection->error = SHIW_RDMAP_LOCAL;
	shiw_connection_wake(connection);
	shca_outbox_flush(&connection->outbox);
	if (!connection->is_delivering)
		shca_responder_flush(&connection->send.delivery);
}

static void
flush_queues(void *argument)
{
	struct shca_qp *qp = argument;

	shca_watch_visit(&qp->hca->poller, &qp->watch);
}

/* The CQEs come first: a program may take the manager's event to mean that they are there. */
void
shiw_connection_settle(struct shiw_connection *connection)
{
	if (shca_qp_is_broken(connection->qp)) {
		shca_catch_bad_access(flush_queues, connection->qp);
		end_stream(connection);
	} else if (!shca_outbox_is_busy(&connection->outbox) && !connection->outbox.is_draining &&
		   connection->reads_answered == connection->reads_received &&
		   (connection->endpoint == NULL ||
		    (connection->endpoint->out.end == 0 && !connection->endpoint->is_paused))) {
		set_idle(connection);
	}
}

void
shiw_connection_stop(struct shiw_connection *connection)
{
	connection->qp->is_stopped_on_purpose = true;
	shca_stop_qp(connection->qp);
	shiw_connection_settle(connection);
}

void
shiw_connection_lose(struct shiw_connection *connection, int error)
{
	const struct shiw_endpoint *endpoint = connection->endpoint;
	const bool is_cut = endpoint->in.start != endpoint->in.end ||
			    connection->send.is_in_message || connection->write.is_in_message;
	struct shca_qp *qp = connection->qp;

	connection->is_lost = true;
	/* A program that exits resets its streams if it has bytes unread, which is no news. */
	if (error != 0 && error != ECONNRESET) {
		connection->netdev->counters.timeouts++;
		shca_note_failure(qp, "the peer, %s, does not answer: %s", SHIW_PEER(endpoint),
				  strerror(error));
		if (shca_outbox_is_busy(&connection->outbox))
			shca_message_note_failure(qp, shca_outbox_oldest(&connection->outbox),
						  PRM_SYNDROME_RETRIES_EXHAUSTED);
	} else if (is_cut) {
		shca_log(qp->hca,
			 "a message to QP 0x%x: %s has closed the stream in the middle of it",
			 qp->object.number, SHIW_PEER(endpoint));
	}
	shca_stop_qp(qp);
}

static enum prm_event
event_for(enum shiw_error error)
{
	if (shiw_error_layer(error) == SHIW_LAYER_MPA)
		return PRM_EVENT_QP_FATAL;
	return shiw_error_is_of_access(error) ? PRM_EVENT_ACCESS_ERROR : PRM_EVENT_INVALID_REQUEST;
}

void
shiw_connection_refuse(struct shiw_connection *connection, enum shiw_error error,
		       const uint8_t *fpdu)
{
	struct shca_qp *qp = connection->qp;

	shca_log(qp->hca, "a message from %s to QP 0x%x: %s; it terminates the stream with 0x%04x",
		 SHIW_PEER(connection->endpoint), qp->object.number, qp->failure.reason, error);
	connection->error = error;
	memcpy(connection->offender, fpdu, MIN(shiw_fpdu_size(fpdu), sizeof(connection->offender)));
	if (shca_qp_is_broken(qp))
		return;
	shca_raise(qp->hca, event_for(error), qp->object.number);
	shca_qp_to_error(qp);
}

/* The responder has made the checks. This only finds which of the RFCs' codes names the fault. */
enum shiw_error
shiw_access_error(const struct shca_delivery *delivery)
{
	const struct shca_request *request = delivery->request;
	const struct shca_qp *qp = delivery->qp;
	const struct shca_mkey *mkey =
		shca_find(qp->hca, SHCA_MKEY, request->rkey >> PRM_KEY_TAG_BITS);
	const uint32_t right = shca_accesses[request->action].right;
	const bool writes = request->action == SHCA_WRITE;

	if (mkey == NULL || mkey->key != request->rkey || (mkey->flags & PRM_UMR_FREE))
		return writes ? SHIW_TAGGED_BAD_STAG : SHIW_RDMAP_BAD_STAG;
	if (mkey->pd != qp->context.pd ||
	    (mkey->qpn != PRM_ANY_QP && mkey->qpn != qp->object.number))
		return writes ? SHIW_TAGGED_FOREIGN_STAG : SHIW_RDMAP_FOREIGN_STAG;
	if (!(mkey->flags & qp->remote_rights & right))
		return SHIW_RDMAP_NO_RIGHT;
	if (request->address + request->length < request->address)
		return writes ? SHIW_TAGGED_WRAP : SHIW_RDMAP_WRAP;
	return writes ? SHIW_TAGGED_BAD_BOUNDS : SHIW_RDMAP_BAD_BOUNDS;
}
