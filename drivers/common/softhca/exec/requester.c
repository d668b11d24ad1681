/* SPDX-License-Identifier: BSD-3-Clause */

/* The requester's way to a peer other than itself, and its retries. */

#include "exec/requester.h"
#include "core/clock.h"
#include "core/port.h"
#include "core/transport.h"
#include "rdma/ip_header.h"

static const uint8_t syndromes[] = {
	[SHCA_INVALID_REQUEST] = PRM_SYNDROME_REMOTE_INVALID_REQUEST,
	[SHCA_ACCESS_ERROR] = PRM_SYNDROME_REMOTE_ACCESS,
	[SHCA_OPERATION_ERROR] = PRM_SYNDROME_REMOTE_OPERATION,
};

static enum shca_wqe_status
fail_with(struct shca_qp *qp, enum prm_syndrome syndrome)
{
	shca_set_syndrome(qp, syndrome);
	return SHCA_FAILED;
}

/* Whether rounds poll the QP: the thread's, or those of softhca_progress(). */
static bool
has_timers(const struct shca_qp *qp)
{
	return qp->hca->has_thread || (qp->hca->transport != NULL && !qp->is_loopback_only);
}

/* RNR retries. Without timers, a finite count expires at once. */
static COLD enum shca_wqe_status
await_receiver(struct shca_qp *qp, const struct shca_qp *peer)
{
	const unsigned int limit = qp->context.rnr_retry;

	shca_count(qp, SHCA_RNR_NAKS_RECEIVED, 1);
	if (limit == PRM_RNR_RETRY_FOR_EVER ||
	    (has_timers(qp) && qp->sq.retry.rnr_naks++ < limit)) {
		qp->sq.retry.at = shca_now() + shca_rnr_delay(peer->context.min_rnr_nak);
		return SHCA_UNFINISHED;
	}
	shca_note_failure(qp, "the peer, QP 0x%x, has no receive posted", peer->object.number);
	return fail_with(qp, PRM_SYNDROME_RNR_RETRIES_EXHAUSTED);
}

/* Retries when the peer is silent. A time-out of 0 is infinite, with a retry every 10 us. */
static COLD enum shca_wqe_status
await_peer(struct shca_qp *qp)
{
	const struct prm_qpc *context = &qp->context;

	if (!shca_qp_is_reliable(qp))
		return SHCA_DONE;
	if (has_timers(qp) && !qp->is_loopback_only &&
	    (context->ack_timeout == 0 || qp->sq.retry.timeouts++ <= context->retry_count)) {
		shca_count(qp, SHCA_ACK_TIMEOUTS, context->ack_timeout != 0);
		qp->sq.retry.at =
			shca_now() + (context->ack_timeout == 0 ?
					      SHCA_RNR_TIMER_UNIT_NS :
					      SHCA_ACK_TIMEOUT_UNIT_NS << context->ack_timeout);
		return SHCA_UNFINISHED;
	}
	if (shca_port_is_down(qp->hca))
		shca_note_failure(qp, "the port is down");
	else
		shca_note_failure(qp, "the peer, QP 0x%x, is not ready to receive this QP's PSNs",
				  context->remote_qpn);
	return fail_with(qp, PRM_SYNDROME_RETRIES_EXHAUSTED);
}

static bool
is_for_this_adapter(const struct softhca *hca, const struct prm_datagram *to)
{
	return to->force_loopback || shca_is_own_gid(hca, to->remote_gid);
}

/* The IP header that a datagram with that many bytes after its DETH would have come with. */
static void
build_grh(const struct softhca *hca, const struct prm_datagram *to, uint32_t payload, uint8_t *grh)
{
	struct shca_route route = { .flow_label = to->flow_label,
				    .traffic_class = to->traffic_class,
				    .hop_limit = to->hop_limit };

	if (to->gid_index < SHCA_GIDS)
		memcpy(&route.source, hca->gids[to->gid_index].gid, PRM_GID_SIZE);
	memcpy(&route.destination, to->remote_gid, PRM_GID_SIZE);
	shca_route_grh(&route, payload, grh);
}

static struct shca_qp *
find_datagram_peer(const struct shca_qp *qp, struct shca_wr *wr)
{
	const struct prm_datagram *to = &wr->destination;
	struct shca_qp *peer = shca_find(qp->hca, SHCA_QP, to->remote_qpn);

	if (peer == NULL || peer->context.service != PRM_SERVICE_UD || !shca_is_listening(peer) ||
	    !is_for_this_adapter(qp->hca, to))
		return NULL;
	build_grh(qp->hca, to,
		  wr->request.length + (wr->request.has_immediate ? sizeof(uint32_t) : 0),
		  wr->request.grh);
	return peer;
}

/* Inside the adapter there are no packets, so PSNs stay what they were set to. UC takes any. */
static inline struct shca_qp *
find_connected_peer(const struct shca_qp *qp)
{
	const struct prm_qpc *context = &qp->context;
	struct shca_qp *peer = shca_find(qp->hca, SHCA_QP, context->remote_qpn);

	/* A QP with a connection listens to another adapter, whose QP may have the same number. */
	if (peer == NULL || !qp->peer_is_local || !shca_is_listening(peer) ||
	    peer->connection != NULL || peer->context.service != context->service)
		return NULL;
	if (context->service == PRM_SERVICE_UC)
		return peer;
	return peer->context.remote_qpn == qp->object.number &&
			       peer->context.next_recv_psn == context->next_send_psn ?
		       peer :
		       NULL;
}

static bool
needs_port(const struct shca_qp *qp, const struct shca_wr *wr)
{
	return qp->context.service == PRM_SERVICE_UD ?
		       !wr->destination.force_loopback :
		       !qp->context.force_loopback && !qp->is_loopback_only;
}

enum shca_wqe_status
shca_conclude_refusal(const struct shca_delivery *delivery, enum shca_resp_status resp_status)
{
	if (resp_status == SHCA_DROPPED)
		return SHCA_DONE;
	if (resp_status == SHCA_NOT_READY)
		return await_receiver(delivery->worker, delivery->qp);
	return fail_with(delivery->worker, syndromes[resp_status]);
}

/* The peer carries the request out, or its refusal comes first. */
static COLD enum shca_wqe_status
deliver_and_lose_response(struct shca_qp *qp, struct shca_qp *peer, const struct shca_wr *wr)
{
	const struct shca_failure local_failure = qp->failure;
	struct shca_delivery delivery = { .worker = qp, .qp = peer, .request = &wr->request };
	struct shca_resolved_sgl remote;
	uint8_t found[sizeof(uint64_t)];
	enum shca_resp_status resp_status = shca_responder_begin(&delivery);

	if (resp_status == SHCA_ACCEPTED)
		resp_status =
			wr->request.action == SHCA_ATOMIC ?
				shca_responder_atomic(&delivery, found) :
				shca_responder_open(&delivery, 0, wr->request.length, &remote);
	if (resp_status != SHCA_ACCEPTED)
		return shca_conclude_refusal(&delivery, resp_status);
	shca_responder_end(&delivery);
	qp->failure = local_failure;
	return SHCA_FAILED;
}

enum shca_wqe_status
shca_route_message(struct shca_qp *qp, struct prm_ctrl ctrl, struct shca_wr *wr,
		   struct shca_resolved_sgl *local)
{
	struct shca_qp *peer;

	wr->has_bad_keys = local == NULL;
	if (qp->connection != NULL)
		return qp->hca->transport->post(qp->connection, &ctrl, wr,
						local == NULL || local->transforms);
	if (qp->context.service == PRM_SERVICE_UD && qp->hca->transport != NULL &&
	    qp->hca->transport->post_datagram != NULL &&
	    !is_for_this_adapter(qp->hca, &wr->destination))
		return qp->hca->transport->post_datagram(qp, wr);
	peer = qp->context.service == PRM_SERVICE_UD ? find_datagram_peer(qp, wr) :
						       find_connected_peer(qp);
	if (shca_port_is_down(qp->hca) && needs_port(qp, wr))
		peer = NULL;
	if (peer == NULL)
		return await_peer(qp);
	return local != NULL ? shca_deliver(qp, peer, wr, wr->request.action, local, true) :
			       deliver_and_lose_response(qp, peer, wr);
}

enum shca_wqe_status
shca_execute_any_message(struct shca_qp *qp, struct prm_ctrl ctrl)
{
	return shca_execute_message(qp, &ctrl);
}

COLD enum shca_wqe_status
shca_execute_routed(struct shca_qp *qp, struct prm_ctrl ctrl)
{
	return shca_start_message(qp, &ctrl, false);
}
