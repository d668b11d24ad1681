/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The messages that arrive. One that is malformed, comes from another address than the id's peer,
 * or does not suit the id's state, is dropped.
 */

#include "uverbs/cm/ib/ib.h"

/* What we ask of a peer whose message the program has not answered yet: 69 s, as Linux does. */
#define SERVICE_TIME 24

struct message {
	struct shcm_manager *manager;
	struct in6_addr from;
	const uint8_t *mad;
	uint32_t sender_id;
	uint32_t receiver_id;
};

static bool
is_from_peer(const struct message *message, const struct shcm_id *id)
{
	return id->state >= SHCM_REQ_SENT && IN6_ARE_ADDR_EQUAL(&id->peer.gid, &message->from);
}

static struct shcm_id *
find_by_number(const struct message *message, uint32_t number, bool is_datagram)
{
	struct shcm_id *id = message->manager->by_handle[number % SHCM_MAX_IDS];

	return id != NULL && id->number == number && id->is_datagram == is_datagram &&
			       is_from_peer(message, id) ?
		       id :
		       NULL;
}

/* The first answer to a request is what tells us the peer's number. */
static struct shcm_id *
find_receiver(const struct message *message)
{
	struct shcm_id *id = find_by_number(message, message->receiver_id, false);

	return id != NULL && (id->state == SHCM_REQ_SENT || id->peer_number == message->sender_id) ?
		       id :
		       NULL;
}

static struct shcm_id *
find_request(const struct message *message, bool is_datagram)
{
	struct shcm_id *id;

	LIST_FOREACH(id, shcm_requests_of(message->manager, message->sender_id), bucket_link)
		if (id->is_datagram == is_datagram && id->peer_number == message->sender_id &&
		    is_from_peer(message, id))
			break;
	return id;
}

static struct shcm_id *
find_listener(const struct message *message, uint64_t service)
{
	return shcm_find_listener(message->manager, service >> MAD_PORT_BITS, (uint16_t)service);
}

/* Stands in for an id that we do not have, for one answer. */
static struct shcm_id
temporary_id(const struct message *message)
{
	return (struct shcm_id){ .manager = message->manager,
				 .number = message->receiver_id,
				 .peer_number = message->sender_id,
				 .peer.gid = message->from,
				 .transaction = PRM_GET(mad_header, message->mad, transaction) };
}

static void
refuse(const struct message *message, enum mad_subject subject, enum mad_reason reason)
{
	struct shcm_id id = temporary_id(message);

	PRM_STORE(mad_rej, id.last_sent, .sender_id = subject == MAD_ABOUT_REQ ? 0 : id.number,
		  .receiver_id = id.peer_number, .subject = subject, .reason = reason);
	shcm_send(&id, MAD_REJ, id.last_sent);
}

static void
send_mra(const struct shcm_id *id, enum mad_subject subject)
{
	uint8_t mad[MAD_SIZE];

	PRM_STORE(mad_mra, mad, .sender_id = id->number, .receiver_id = id->peer_number,
		  .subject = subject, .service_time = SERVICE_TIME);
	shcm_send(id, MAD_MRA, mad);
}

/* The program gets all the room for private data: a message does not say how much of it is used. */
#define TAKE_PRIVATE_DATA(parameters, message, offset) \
	memcpy((parameters).private_data, (message)->mad + (offset), \
	       (parameters).private_data_len = MAD_SIZE - (offset))

static bool
has_ip_header(const struct message *message, size_t offset)
{
	const struct mad_ip header = mad_ip_load(message->mad + offset);

	return header.version == 0 &&
	       header.ip_version == (shcm_family(&message->from) == AF_INET ? 4 : 6);
}

/* Only a client on this machine can have used another address for either adapter. */
static void
take_aliases(struct shcm_id *id, const uint8_t *ip_header)
{
	const struct mad_ip header = mad_ip_load(ip_header);
	const size_t at = sizeof(header.source) - sizeof(in_addr_t);

	if (id->peer.family != AF_INET || !shcm_is_loopback(&id->peer.gid))
		return;
	memcpy(&id->peer.alias, header.source + at, sizeof(in_addr_t));
	memcpy(&id->local.alias, header.destination + at, sizeof(in_addr_t));
}

static struct shcm_id *
admit(const struct message *message, struct shcm_id *listener, size_t ip_header,
      const struct rdma_ucm_event_resp *event)
{
	const sa_family_t family = shcm_family(&message->from);
	struct shcm_id *id = shcm_admit(listener, message->sender_id, event);

	if (id == NULL)
		return NULL;
	id->transaction = PRM_GET(mad_header, message->mad, transaction);
	id->local = (struct shcm_address){ family, listener->local.port,
					   *shcm_gsi_gid(message->manager->attachment) };
	id->peer = (struct shcm_address){ family,
					  PRM_GET(mad_ip, message->mad + ip_header, source_port),
					  message->from };
	take_aliases(id, message->mad + ip_header);
	return id;
}

static void
admit_req(const struct message *message, const struct mad_req *req, struct shcm_id *listener)
{
	struct rdma_ucm_event_resp event = {
		.event = SHCM_EVENT_REQUEST,
		.param.conn = { .qp_num = req->qpn,
				.srq = req->srq,
				.responder_resources = req->initiator_depth,
				.initiator_depth = req->responder_resources,
				.flow_control = req->flow_control,
				.retry_count = req->retry_count,
				.rnr_retry_count = req->rnr_retry },
	};
	struct shcm_id *id;

	TAKE_PRIVATE_DATA(event.param.conn, message, MAD_PRIVATE(mad_req) + MAD_IP_SIZE);
	id = admit(message, listener, MAD_PRIVATE(mad_req), &event);
	if (id == NULL) {
		refuse(message, MAD_ABOUT_REQ, MAD_REJ_NO_RESOURCES);
		return;
	}
	id->response_time = req->sender_response_time;
	id->max_retries = req->cm_retries;
	id->terms = (struct shcm_terms){
		.peer_qpn = req->qpn,
		.receive_psn = id->terms.receive_psn,
		.send_psn = req->psn,
		.flow_label = req->flow_label,
		.traffic_class = req->traffic_class,
		.mtu = req->mtu,
		.ack_timeout = listener->has_own_ack_timeout ? listener->terms.ack_timeout :
							       req->ack_timeout,
		.responder_resources = req->initiator_depth,
		.initiator_depth = req->responder_resources,
		.retry_count = req->retry_count,
		.rnr_retry = req->rnr_retry,
	};
}

static void
take_repeated_request(const struct shcm_id *id)
{
	if (id->state == SHCM_REP_SENT || id->state == SHCM_ANSWERED)
		shcm_repeat(id);
	else if (id->state == SHCM_REQ_RECEIVED && !id->is_datagram)
		send_mra(id, MAD_ABOUT_REQ);
}

static void
take_req(const struct message *message)
{
	const struct mad_req req = mad_req_load(message->mad);
	struct shcm_id *listener = find_listener(message, req.service);
	const struct shcm_id *known = find_request(message, false);
	uint8_t mtu;

	if (memcmp(req.sender_gid, &message->from, sizeof(req.sender_gid)) != 0 ||
	    memcmp(req.receiver_gid, shcm_gsi_gid(message->manager->attachment),
		   sizeof(req.receiver_gid)) != 0 ||
	    shcm_path_mtu(message->manager, &message->from, &mtu) != 0)
		return;
	if (known != NULL)
		take_repeated_request(known);
	else if (listener == NULL || listener->is_datagram)
		refuse(message, MAD_ABOUT_REQ, MAD_REJ_INVALID_SERVICE);
	else if (req.transport != MAD_TRANSPORT_RC)
		refuse(message, MAD_ABOUT_REQ, MAD_REJ_INVALID_TRANSPORT);
	else if (req.mtu < IBV_MTU_256 || req.mtu > mtu)
		refuse(message, MAD_ABOUT_REQ, MAD_REJ_INVALID_MTU);
	else if (has_ip_header(message, MAD_PRIVATE(mad_req)))
		admit_req(message, &req, listener);
}

static void
take_first_rep(const struct message *message, struct shcm_id *id)
{
	const struct mad_rep rep = mad_rep_load(message->mad);
	struct rdma_ucm_event_resp event = {
		.event = SHCM_EVENT_RESPONSE,
		.param.conn = { .qp_num = rep.qpn,
				.srq = rep.srq,
				.responder_resources = rep.initiator_depth,
				.initiator_depth = rep.responder_resources,
				.flow_control = rep.flow_control,
				.rnr_retry_count = rep.rnr_retry },
	};

	id->peer_number = rep.sender_id;
	id->terms.peer_qpn = rep.qpn;
	id->terms.send_psn = rep.psn;
	id->terms.responder_resources = rep.initiator_depth;
	id->terms.initiator_depth = rep.responder_resources;
	id->terms.rnr_retry = rep.rnr_retry;
	shcm_enter(id, SHCM_REP_RECEIVED);
	TAKE_PRIVATE_DATA(event.param.conn, message, MAD_PRIVATE(mad_rep));
	shcm_post(id, NULL, &event);
}

static void
take_rep(const struct message *message)
{
	struct shcm_id *id = find_receiver(message);

	if (id == NULL)
		refuse(message, MAD_ABOUT_REP, MAD_REJ_INVALID_ID);
	else if (id->state == SHCM_REQ_SENT)
		take_first_rep(message, id);
	else if (id->state == SHCM_REP_RECEIVED)
		send_mra(id, MAD_ABOUT_REP);
	else if (!id->is_passive && (id->state == SHCM_ESTABLISHED || id->state == SHCM_ANSWERED))
		shcm_repeat(id);
}

int
shcm_notify(struct shcm_id *id, enum ibv_event_type event)
{
	if (event == IBV_EVENT_COMM_EST && id->state == SHCM_ESTABLISHED)
		return EISCONN;
	if (event != IBV_EVENT_COMM_EST || id->state != SHCM_REP_SENT)
		return shcm_out_of_turn(id, "rdma_notify",
					"it is for IBV_EVENT_COMM_EST after rdma_accept");
	shcm_enter(id, SHCM_ESTABLISHED);
	shcm_report(id, SHCM_EVENT_ESTABLISHED, 0);
	return 0;
}

static void
take_rtu(const struct message *message)
{
	struct shcm_id *id = find_receiver(message);

	if (id != NULL)
		shcm_notify(id, IBV_EVENT_COMM_EST);
}

static void
take_mra(const struct message *message)
{
	const struct mad_mra mra = mad_mra_load(message->mad);
	struct shcm_id *id = find_receiver(message);

	if (id != NULL &&
	    id->state == (mra.subject == MAD_ABOUT_REQ ? SHCM_REQ_SENT : SHCM_REP_SENT))
		shcm_set_timer(id, mra.service_time);
}

/* A peer that gives up before our answer does not know our number. */
static void
take_rej(const struct message *message)
{
	struct shcm_id *id =
		message->receiver_id == 0 ? find_request(message, false) : find_receiver(message);
	struct rdma_ucm_event_resp event = { .event = SHCM_EVENT_REJECTED,
					     .status = PRM_GET(mad_rej, message->mad, reason) };

	if (id == NULL || id->state > SHCM_DREQ_SENT ||
	    (event.status == MAD_REJ_INVALID_SERVICE && shcm_waits_for_listener(id)))
		return;
	shcm_enter(id, SHCM_CLOSED);
	TAKE_PRIVATE_DATA(event.param.conn, message, MAD_PRIVATE(mad_rej));
	shcm_post(id, NULL, &event);
}

/* The DREP is the program's to send, unless it has asked to disconnect already. */
static void
take_dreq(const struct message *message)
{
	struct shcm_id *id = find_receiver(message);
	struct shcm_id gone = temporary_id(message);
	bool has_asked;

	if (id == NULL || id->state >= SHCM_TIMEWAIT) {
		PRM_STORE(mad_ids, gone.last_sent, .sender_id = gone.number,
			  .receiver_id = gone.peer_number);
		shcm_send(&gone, MAD_DREP, gone.last_sent);
		return;
	}
	has_asked = id->state == SHCM_DREQ_SENT;
	if (PRM_GET(mad_dreq, message->mad, receiver_qpn) != id->terms.qpn ||
	    (id->state != SHCM_REP_SENT && id->state != SHCM_ESTABLISHED && !has_asked))
		return;
	id->transaction = gone.transaction;
	shcm_enter(id, SHCM_DREQ_RECEIVED);
	if (has_asked)
		shcm_disconnect(id);
	shcm_report(id, SHCM_EVENT_DISCONNECTED, 0);
}

static void
take_drep(const struct message *message)
{
	struct shcm_id *id = find_receiver(message);

	if (id == NULL || id->state != SHCM_DREQ_SENT)
		return;
	shcm_enter(id, SHCM_TIMEWAIT);
	shcm_report(id, SHCM_EVENT_DISCONNECTED, 0);
}

static void
refuse_sidr(const struct message *message, enum mad_sidr_status status)
{
	const uint64_t service = PRM_GET(mad_sidr_req, message->mad, service);
	struct shcm_id id = temporary_id(message);

	PRM_STORE(mad_sidr_rep, id.last_sent, .request_id = id.peer_number, .status = status,
		  .service_high = service >> 32, .service_low = service);
	shcm_send(&id, MAD_SIDR_REP, id.last_sent);
}

static void
take_sidr_req(const struct message *message)
{
	struct shcm_id *listener =
		find_listener(message, PRM_GET(mad_sidr_req, message->mad, service));
	struct rdma_ucm_event_resp event = { .event = SHCM_EVENT_REQUEST };
	const struct shcm_id *known = find_request(message, true);

	TAKE_PRIVATE_DATA(event.param.ud, message, MAD_PRIVATE(mad_sidr_req) + MAD_IP_SIZE);
	if (known != NULL)
		take_repeated_request(known);
	else if (listener == NULL || !listener->is_datagram)
		refuse_sidr(message, MAD_SIDR_UNSUPPORTED);
	else if (has_ip_header(message, MAD_PRIVATE(mad_sidr_req)) &&
		 admit(message, listener, MAD_PRIVATE(mad_sidr_req), &event) == NULL)
		refuse_sidr(message, MAD_SIDR_REJECTED);
}

static void
take_sidr_rep(const struct message *message)
{
	const struct mad_sidr_rep rep = mad_sidr_rep_load(message->mad);
	struct shcm_id *id = find_by_number(message, rep.request_id, true);
	struct rdma_ucm_event_resp event = {
		.event = rep.status == MAD_SIDR_FOUND ? SHCM_EVENT_ESTABLISHED :
							SHCM_EVENT_UNREACHABLE,
		.status = rep.status,
		.param.ud = { .qp_num = rep.qpn, .qkey = rep.qkey },
	};

	if (id == NULL || id->state != SHCM_REQ_SENT)
		return;
	shcm_enter(id, SHCM_CLOSED);
	event.param.ud.ah_attr = shcm_address_vector(id);
	TAKE_PRIVATE_DATA(event.param.ud, message, MAD_PRIVATE(mad_sidr_rep));
	shcm_post(id, NULL, &event);
}

void
shcm_receive(struct shcm_manager *manager, const struct in6_addr *from, const uint8_t mad[MAD_SIZE])
{
	static void (*const handlers[])(const struct message *) = {
		[MAD_REQ] = take_req,		[MAD_MRA] = take_mra,
		[MAD_REJ] = take_rej,		[MAD_REP] = take_rep,
		[MAD_RTU] = take_rtu,		[MAD_DREQ] = take_dreq,
		[MAD_DREP] = take_drep,		[MAD_SIDR_REQ] = take_sidr_req,
		[MAD_SIDR_REP] = take_sidr_rep,
	};
	const struct mad_header header = mad_header_load(mad);
	const struct mad_ids ids = mad_ids_load(mad);

	if (header.base_version == MAD_BASE_VERSION && header.management_class == MAD_CLASS_CM &&
	    header.class_version == MAD_CLASS_VERSION && header.method == MAD_METHOD_SEND &&
	    header.status == 0 && header.kind >= MAD_REQ && header.kind <= MAD_SIDR_REP)
		handlers[header.kind](
			&(struct message){ manager, *from, mad, ids.sender_id, ids.receiver_id });
}
