/* SPDX-License-Identifier: BSD-3-Clause */

/* The messages that a program's commands send, and their retransmission until answered. */

#include <stdlib.h>

#include "uverbs/cm/ib/ib.h"
#include "uverbs/identity.h"

/* How long the adapter may take to acknowledge: 134 ms. */
#define ACK_DELAY 15
#define MAX_RETRY_COUNT 7

static void
transmit(const struct shcm_id *id, const uint8_t *mad)
{
	shcm_gsi_send(id->manager->attachment, &id->peer.gid, id->terms.traffic_class, mad);
}

void
shcm_send(const struct shcm_id *id, enum mad_kind kind, uint8_t mad[MAD_SIZE])
{
	PRM_STORE(mad_header, mad, .base_version = MAD_BASE_VERSION,
		  .management_class = MAD_CLASS_CM, .class_version = MAD_CLASS_VERSION,
		  .method = MAD_METHOD_SEND, .transaction = id->transaction, .kind = kind);
	transmit(id, mad);
}

void
shcm_repeat(const struct shcm_id *id)
{
	transmit(id, id->last_sent);
}

/* A finished id keeps a timer too, so that late duplicates of a request are recognised. */
void
shcm_enter(struct shcm_id *id, enum shcm_state state)
{
	shcm_set_state(id, state);
	if (state == SHCM_REQ_SENT || state == SHCM_REP_SENT || state == SHCM_DREQ_SENT)
		shcm_set_timer(id, id->response_time);
	else if (state >= SHCM_TIMEWAIT)
		shcm_set_timer(id, SHCM_RESPONSE_TIME + 2);
}

/* The message is in last_sent. */
static int
send_and_enter(struct shcm_id *id, enum mad_kind kind, enum shcm_state state)
{
	shcm_send(id, kind, id->last_sent);
	shcm_enter(id, state);
	return 0;
}

void
shcm_time_out(struct shcm_id *id)
{
	if (id->state == SHCM_TIMEWAIT) {
		id->state = SHCM_CLOSED;
		shcm_report(id, SHCM_EVENT_TIMEWAIT_EXIT, 0);
	} else if (id->state > SHCM_TIMEWAIT) {
		return;
	} else if (id->retries_left > 0) {
		id->retries_left--;
		shcm_repeat(id);
		shcm_set_timer(id, id->response_time);
	} else if (id->state == SHCM_DREQ_SENT) {
		shcm_enter(id, SHCM_TIMEWAIT);
		shcm_report(id, SHCM_EVENT_DISCONNECTED, -ETIMEDOUT);
	} else {
		shcm_enter(id, SHCM_CLOSED);
		shcm_report(id, SHCM_EVENT_UNREACHABLE, -ETIMEDOUT);
	}
}

static void
begin_transaction(struct shcm_id *id)
{
	id->transaction = (uint64_t)arc4random() << 32 | id->number;
}

static uint64_t
service_of(const struct shcm_id *id)
{
	return (uint64_t)id->port_space << MAD_PORT_BITS |
	       (id->is_passive ? id->local.port : id->peer.port);
}

static unsigned int
retries(unsigned int count)
{
	return MIN(count, MAX_RETRY_COUNT);
}

static void
put_address(uint8_t field[sizeof(struct in6_addr)], const struct shcm_address *address, bool is_v4)
{
	const struct in6_addr v4 = { .s6_addr32[3] = shcm_ipv4_of(address) };

	memcpy(field, is_v4 ? &v4 : &address->gid, sizeof(v4));
}

static void
put_ip_header(const struct shcm_id *id, uint8_t *at)
{
	const bool is_v4 = shcm_family(&id->peer.gid) == AF_INET;
	struct mad_ip header = { .ip_version = is_v4 ? 4 : 6, .source_port = id->local.port };

	put_address(header.source, &id->local, is_v4);
	put_address(header.destination, &id->peer, is_v4);
	mad_ip_store(at, &header);
}

static void
put_req(struct shcm_id *id, const struct rdma_ucm_conn_param *given)
{
	struct shcm_terms *terms = &id->terms;

	terms->qpn = given->qp_num;
	terms->responder_resources = given->responder_resources;
	terms->initiator_depth = given->initiator_depth;
	terms->retry_count = retries(given->retry_count);
	PRM_STORE(mad_req, id->last_sent, .sender_id = id->number, .service = service_of(id),
		  .guid = id->manager->guid, .qpn = terms->qpn,
		  .responder_resources = terms->responder_resources,
		  .initiator_depth = terms->initiator_depth,
		  .receiver_response_time = id->response_time, .transport = MAD_TRANSPORT_RC,
		  .flow_control = given->flow_control != 0, .psn = terms->receive_psn,
		  .sender_response_time = id->response_time, .retry_count = terms->retry_count,
		  .pkey = SHUV_PKEY, .mtu = terms->mtu,
		  .rnr_retry = retries(given->rnr_retry_count), .cm_retries = id->max_retries,
		  .srq = given->srq != 0, .sender_lid = MAD_PERMISSIVE_LID,
		  .receiver_lid = MAD_PERMISSIVE_LID, .traffic_class = terms->traffic_class,
		  .hop_limit = SHCM_HOP_LIMIT, .ack_timeout = terms->ack_timeout);
	memcpy(id->last_sent + PRM_OFFSET(mad_req, sender_gid), &id->local.gid,
	       sizeof(id->local.gid));
	memcpy(id->last_sent + PRM_OFFSET(mad_req, receiver_gid), &id->peer.gid,
	       sizeof(id->peer.gid));
}

int
shcm_connect(struct shcm_id *id, const struct rdma_ucm_conn_param *given)
{
	const size_t header = id->is_datagram ? MAD_PRIVATE(mad_sidr_req) : MAD_PRIVATE(mad_req);

	if (id->state != SHCM_ROUTE_RESOLVED || !given->valid)
		return shcm_out_of_turn(id, "rdma_connect", "it follows rdma_resolve_route");
	if (shcm_check_private_data("rdma_connect", given->private_data_len,
				    MAD_SIZE - header - MAD_IP_SIZE) != 0)
		return EINVAL;
	shcm_follow_loopback(id);
	if (id->is_datagram)
		PRM_STORE(mad_sidr_req, id->last_sent, .request_id = id->number, .pkey = SHUV_PKEY,
			  .service = service_of(id));
	else
		put_req(id, given);
	put_ip_header(id, id->last_sent + header);
	memcpy(id->last_sent + header + MAD_IP_SIZE, given->private_data, given->private_data_len);
	begin_transaction(id);
	return send_and_enter(id, id->is_datagram ? MAD_SIDR_REQ : MAD_REQ, SHCM_REQ_SENT);
}

static int
send_sidr_rep(struct shcm_id *id, enum mad_sidr_status status, const uint8_t *data, size_t size)
{
	const char *call = status == MAD_SIDR_FOUND ? "rdma_accept" : "rdma_reject";

	if (id->state != SHCM_REQ_RECEIVED)
		return shcm_out_of_turn(id, call, "it answers a request");
	if (shcm_check_private_data(call, size, MAD_SIZE - MAD_PRIVATE(mad_sidr_rep)) != 0)
		return EINVAL;
	PRM_STORE(mad_sidr_rep, id->last_sent, .request_id = id->peer_number, .status = status,
		  .qpn = id->terms.qpn, .service_high = service_of(id) >> 32,
		  .service_low = service_of(id), .qkey = SHCM_UDP_QKEY);
	memcpy(id->last_sent + MAD_PRIVATE(mad_sidr_rep), data, size);
	return send_and_enter(id, MAD_SIDR_REP, SHCM_ANSWERED);
}

static int
send_ids(struct shcm_id *id, enum mad_kind kind, enum shcm_state state)
{
	PRM_STORE(mad_ids, id->last_sent, .sender_id = id->number, .receiver_id = id->peer_number);
	return send_and_enter(id, kind, state);
}

/* Without parameters, the program accepts a REP rather than a REQ. */
int
shcm_accept(struct shcm_id *id, const struct rdma_ucm_conn_param *given)
{
	struct shcm_terms *terms = &id->terms;

	if (!given->valid)
		return id->state == SHCM_REP_RECEIVED ?
			       send_ids(id, MAD_RTU, SHCM_ESTABLISHED) :
			       shcm_out_of_turn(id, "rdma_establish", "it answers a reply");
	if (id->state != SHCM_REQ_RECEIVED)
		return shcm_out_of_turn(id, "rdma_accept", "it answers a request");
	if (!id->is_datagram && shcm_check_private_data("rdma_accept", given->private_data_len,
							MAD_SIZE - MAD_PRIVATE(mad_rep)) != 0)
		return EINVAL;
	terms->qpn = given->qp_num;
	if (id->is_datagram)
		return send_sidr_rep(id, MAD_SIDR_FOUND, given->private_data,
				     given->private_data_len);
	terms->responder_resources = given->responder_resources;
	terms->initiator_depth = given->initiator_depth;
	PRM_STORE(mad_rep, id->last_sent, .sender_id = id->number, .receiver_id = id->peer_number,
		  .qpn = terms->qpn, .psn = terms->receive_psn,
		  .responder_resources = terms->responder_resources,
		  .initiator_depth = terms->initiator_depth, .ack_delay = ACK_DELAY,
		  .flow_control = given->flow_control != 0,
		  .rnr_retry = retries(given->rnr_retry_count), .srq = given->srq != 0,
		  .guid_high = id->manager->guid >> 32, .guid_low = id->manager->guid);
	memcpy(id->last_sent + MAD_PRIVATE(mad_rep), given->private_data, given->private_data_len);
	return send_and_enter(id, MAD_REP, SHCM_REP_SENT);
}

int
shcm_reject(struct shcm_id *id, enum mad_reason reason, const uint8_t *data, size_t size)
{
	const uint64_t guid = reason == MAD_REJ_TIMEOUT ? id->manager->guid : 0;

	if (id->is_datagram)
		return send_sidr_rep(id, MAD_SIDR_REJECTED, data, size);
	if (id->state < SHCM_REQ_SENT || id->state > SHCM_REP_RECEIVED)
		return shcm_out_of_turn(id, "rdma_reject", "it answers a request or a reply");
	if (shcm_check_private_data("rdma_reject", size, MAD_SIZE - MAD_PRIVATE(mad_rej)) != 0)
		return EINVAL;
	PRM_STORE(mad_rej, id->last_sent, .sender_id = id->number, .receiver_id = id->peer_number,
		  .subject = id->state == SHCM_REQ_RECEIVED ? MAD_ABOUT_REQ :
			     id->state == SHCM_REP_RECEIVED ? MAD_ABOUT_REP :
							      MAD_ABOUT_OTHER,
		  .information_size = guid != 0 ? sizeof(guid) : 0, .reason = reason,
		  .guid_high = guid >> 32, .guid_low = guid);
	memcpy(id->last_sent + MAD_PRIVATE(mad_rej), data, size);
	return send_and_enter(id, MAD_REJ, SHCM_ANSWERED);
}

int
shcm_disconnect(struct shcm_id *id)
{
	if (id->state < SHCM_REQ_SENT)
		return shcm_out_of_turn(id, "rdma_disconnect", "it has no connection");
	if (id->state == SHCM_DREQ_RECEIVED)
		return send_ids(id, MAD_DREP, SHCM_TIMEWAIT);
	if (id->state != SHCM_ESTABLISHED)
		return 0;
	PRM_STORE(mad_dreq, id->last_sent, .sender_id = id->number, .receiver_id = id->peer_number,
		  .receiver_qpn = id->terms.peer_qpn);
	begin_transaction(id);
	return send_and_enter(id, MAD_DREQ, SHCM_DREQ_SENT);
}

void
shcm_abort(struct shcm_id *id)
{
	if (id->state == SHCM_REQ_SENT && id->is_datagram)
		shcm_enter(id, SHCM_CLOSED);
	else if (id->state >= SHCM_ESTABLISHED)
		shcm_disconnect(id);
	else if (id->state >= SHCM_REQ_SENT)
		shcm_reject(id, id->state == SHCM_REQ_SENT ? MAD_REJ_TIMEOUT : MAD_REJ_CONSUMER,
			    (const uint8_t *)"", 0);
}
