/* SPDX-License-Identifier: BSD-3-Clause */

/* UD: each message is one packet, and nothing answers it. */

#include "core/clock.h"
#include "rdma/responder.h"
#include "roce/netdev.h"

/* NOLINTNEXTLINE(misc-redundant-expression): that they are equal is the point. */
static_assert(SHCA_UD_OVERHEAD == SHCA_BTH_SIZE + SHCA_DETH_SIZE + SHCA_ICRC_SIZE,
	      "a GRH must count the headers that are sent");

/* How soon to look again at a peer's socket that is full. */
#define FULL_PEER_RETRY_NS 20000

enum shca_wqe_status
shca_datagram_send(struct shca_qp *qp, struct shca_wr *wr)
{
	struct shca_netdev *netdev = qp->hca->netdev;
	const struct shca_request *request = &wr->request;
	const struct prm_datagram *to = &wr->destination;
	const struct shca_route route =
		shca_netdev_route(netdev, to->remote_gid, to->traffic_class, to->hop_limit);
	const struct shca_packet packet = {
		.service = PRM_SERVICE_UD,
		.traits = SHCA_IS_SEND | SHCA_ONLY |
			  (request->has_immediate ? SHCA_WITH_IMMEDIATE : 0),
		.solicited = request->solicited,
		.qpn = to->remote_qpn,
		.psn = qp->context.next_send_psn,
		.deth = { request->qkey, request->source_qpn },
		.operand = request->operand,
		.length = request->length,
	};
	uint8_t *payload;

	if (shca_flow_room(netdev, &route.destination, packet.length) == 0) {
		qp->sq.retry.at = shca_now() + FULL_PEER_RETRY_NS;
		return SHCA_UNFINISHED;
	}
	shca_flow_charge(netdev, &route.destination, packet.length, 1);
	payload = shca_netdev_draft(netdev, &route, &packet);
	if (!shca_sgl_move(&wr->local, 0, payload, packet.length)) {
		shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_PROTECTION);
		return SHCA_FAILED;
	}
	shca_corrupt_if_due(qp, qp->sq.serial, 0, payload, packet.length);
	shca_netdev_commit(netdev);
	/* Before its CQE, on which the program may exit. */
	shca_netdev_flush(netdev);
	qp->context.next_send_psn = (packet.psn + 1) & SHCA_PSN_MASK;
	return SHCA_DONE;
}

void
shca_datagram_receive(struct shca_qp *qp, const struct shca_route *route,
		      const struct shca_packet *packet)
{
	struct shca_request request = {
		.action = SHCA_SEND,
		.has_immediate = packet->traits & SHCA_WITH_IMMEDIATE,
		.solicited = packet->solicited,
		.length = packet->length,
		.operand = packet->operand,
		.qkey = packet->deth.qkey,
		.source_qpn = packet->deth.source_qpn,
	};
	struct shca_delivery delivery = { .worker = qp, .qp = qp, .request = &request };
	enum shca_resp_status resp_status;

	/* Anyone may send a datagram, so a wrong one gets no line in the log. */
	if (request.qkey != qp->context.qkey) {
		qp->hca->qkey_violations++;
		((struct shca_netdev *)qp->hca->netdev)->counters.bad_qkey++;
		return;
	}
	shca_route_grh(route, request.length + (request.has_immediate ? SHCA_OPERAND_SIZE : 0),
		       request.grh);
	resp_status = shca_responder_begin(&delivery);
	if (resp_status == SHCA_ACCEPTED)
		resp_status = shca_responder_move(&delivery, 0, packet->payload, packet->length);
	if (resp_status == SHCA_ACCEPTED)
		resp_status = shca_responder_end(&delivery);
	if (resp_status != SHCA_ACCEPTED)
		((struct shca_netdev *)qp->hca->netdev)->counters.undelivered++;
}
