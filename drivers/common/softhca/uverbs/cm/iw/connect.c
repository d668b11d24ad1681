/* SPDX-License-Identifier: BSD-3-Clause */

/* An id's connection: the program's calls on it, and its endpoint's events. */

#include <stdio.h>

#include "util/ip.h"
#include "uverbs/cm/iw/iw.h"
#include "uverbs/network.h"

/* What an id keeps in last_sent, to ask again. */
struct request {
	uint8_t private_size;
	uint8_t private_data[UINT8_MAX];
};

static_assert(sizeof(struct request) <= SHCM_MESSAGE_SIZE, "an id must hold its request");

static void
put_private_data(struct prm_endpoint *record, const uint8_t *data, uint8_t size)
{
	record->private_size = size;
	memcpy(record->private_data, data, size);
}

/* As Linux's rdma_cm sorts them. */
static enum shcm_event_type
event_for(int error)
{
	if (error == ECONNREFUSED || error == ECONNRESET)
		return SHCM_EVENT_REJECTED;
	if (error == ETIMEDOUT || error == EHOSTUNREACH || error == ENETUNREACH)
		return SHCM_EVENT_UNREACHABLE;
	return SHCM_EVENT_CONNECT_ERROR;
}

static void
fail(struct shcm_id *id, int error)
{
	shcm_iw_destroy_endpoints(id);
	if (error == ECONNREFUSED && shcm_waits_for_listener(id))
		return;
	if (error == ECONNRESET && shuv_transport()->mpa_revision == 2)
		fprintf(stderr,
			"softhca: port %u of %s closed without an MPA reply; if it knows only revision 1, give softhca-run --mpa-revision 1\n",
			id->peer.port,
			mlx5sig_ip_format(&id->peer.gid, (char[INET6_ADDRSTRLEN]){ 0 }));
	shcm_set_state(id, SHCM_CLOSED);
	shcm_report(id, event_for(error), -error);
}

/*
 * A listener that was bound to another address of this machine is on loopback. So after a refusal
 * there, every other try goes to loopback.
 */
static int
dial(struct shcm_id *id)
{
	const struct request *request = (const struct request *)id->last_sent;
	struct prm_endpoint record = shcm_iw_record(id, &id->local.gid);
	const bool tries_loopback = (id->max_retries - id->retries_left) % 2 == 1 &&
				    !shcm_is_loopback(&id->peer.gid) &&
				    shcm_may_be_alias(id->manager, &id->peer.gid);
	struct prm_endpoint answer;
	int error;

	memcpy(record.peer_gid, tries_loopback ? shcm_own_gid(id->manager) : &id->peer.gid,
	       sizeof(record.peer_gid));
	record.peer_port = id->peer.port;
	record.ird = id->terms.responder_resources;
	record.ord = id->terms.initiator_depth;
	put_private_data(&record, request->private_data, request->private_size);
	answer = record;
	error = shcm_iw_command(id->manager, PRM_CMD_CONNECT, &answer);
	/* Nothing has held the port since it was picked. */
	if ((error == EADDRINUSE || error == EADDRNOTAVAIL) && !id->has_chosen_port) {
		answer = record;
		answer.local_port = 0;
		error = shcm_iw_command(id->manager, PRM_CMD_CONNECT, &answer);
	}
	id->endpoints[0] = error == 0 ? answer.number : 0;
	return error;
}

int
shcm_iw_connect(struct shcm_id *id, const struct rdma_ucm_conn_param *given)
{
	struct request *request = (struct request *)id->last_sent;
	int error;

	if (id->state != SHCM_ROUTE_RESOLVED || !given->valid)
		return shcm_out_of_turn(id, "rdma_connect", "it follows rdma_resolve_route");
	request->private_size = given->private_data_len;
	memcpy(request->private_data, given->private_data, given->private_data_len);
	id->terms.responder_resources = given->responder_resources;
	id->terms.initiator_depth = given->initiator_depth;
	id->retries_left = id->max_retries;
	error = dial(id);
	if (error != 0 && event_for(error) == SHCM_EVENT_CONNECT_ERROR)
		return shcm_refuse(error, "rdma_connect on id %u, from TCP port %u: %s",
				   shcm_handle(id), id->local.port, strerror(error));
	shcm_set_state(id, SHCM_REQ_SENT);
	if (error != 0)
		fail(id, error);
	return 0;
}

void
shcm_iw_time_out(struct shcm_id *id)
{
	int error;

	id->retries_left--;
	error = dial(id);
	if (error != 0)
		fail(id, error);
}

void
shcm_iw_take_event(struct shcm_id *id, const struct prm_endpoint *record)
{
	const bool is_reply = record->event == PRM_ENDPOINT_REPLY;
	const struct rdma_ucm_event_resp event =
		shcm_iw_event(is_reply ? SHCM_EVENT_RESPONSE : SHCM_EVENT_REJECTED, record);

	if (record->event == PRM_ENDPOINT_FAILED) {
		fail(id, (int)record->error);
	} else if (record->event == PRM_ENDPOINT_CLOSED) {
		shcm_set_state(id, SHCM_CLOSED);
		shcm_report(id, SHCM_EVENT_DISCONNECTED, 0);
	} else {
		if (is_reply)
			shcm_iw_take_terms(id, record);
		shcm_set_state(id, is_reply ? SHCM_REP_RECEIVED : SHCM_CLOSED);
		shcm_post(id, NULL, &event);
	}
}

/* Without parameters, the program accepts a reply rather than a request. */
int
shcm_iw_accept(struct shcm_id *id, const struct rdma_ucm_conn_param *given)
{
	struct prm_endpoint record = { .number = id->endpoints[0],
				       .cookie = id->number,
				       .ird = given->responder_resources,
				       .ord = given->initiator_depth };
	int error;

	if (!given->valid && id->state != SHCM_REP_RECEIVED)
		return shcm_out_of_turn(id, "rdma_establish", "it answers a reply");
	if (given->valid && id->state != SHCM_REQ_RECEIVED)
		return shcm_out_of_turn(id, "rdma_accept", "it answers a request");
	put_private_data(&record, given->private_data, given->private_data_len);
	error = shcm_iw_command(id->manager, PRM_CMD_ACCEPT, &record);
	shcm_set_state(id, error == 0 ? SHCM_ESTABLISHED : SHCM_CLOSED);
	if (error != 0)
		return shcm_refuse(error, "to accept on id %u: %s", shcm_handle(id),
				   strerror(error));
	/* No third message comes in MPA, and the adapter holds sends until the peer is ready. */
	if (id->is_passive)
		shcm_report(id, SHCM_EVENT_ESTABLISHED, 0);
	return 0;
}

int
shcm_iw_reject(struct shcm_id *id, const struct rdma_ucm_reject *request)
{
	struct prm_endpoint record = { .number = id->endpoints[0] };

	if (id->state != SHCM_REQ_RECEIVED && id->state != SHCM_REP_RECEIVED)
		return shcm_out_of_turn(id, "rdma_reject", "it answers a request or a reply");
	put_private_data(&record, request->private_data, request->private_data_len);
	shcm_set_state(id, SHCM_ANSWERED);
	return shcm_iw_command(id->manager, PRM_CMD_REJECT, &record);
}

/* librdmacm has closed the stream by now, unless the QP is the program's own. */
int
shcm_iw_disconnect(struct shcm_id *id)
{
	if (id->state < SHCM_REQ_SENT)
		return shcm_out_of_turn(id, "rdma_disconnect", "it has no connection");
	if (id->state != SHCM_ESTABLISHED)
		return 0;
	return shcm_iw_command(id->manager, PRM_CMD_DISCONNECT,
			       &(struct prm_endpoint){ .number = id->endpoints[0] });
}

int
shcm_iw_notify(struct shcm_id *id, enum ibv_event_type event)
{
	if (event == IBV_EVENT_COMM_EST && id->state == SHCM_ESTABLISHED)
		return EISCONN;
	return shcm_out_of_turn(id, "rdma_notify", "iWARP needs none");
}

/* At exit the kernel closes the sockets. A flush now could alarm the threads that still run. */
void
shcm_iw_abort(struct shcm_id *id)
{
	if (id->channel != NULL)
		return;
	shcm_iw_destroy_endpoints(id);
	if (id->state != SHCM_IDLE)
		shcm_set_state(id, SHCM_CLOSED);
}
