/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The requester of a send, an RDMA or an atomic. A message for another adapter goes to the
 * transport. One for a QP of this adapter goes straight to the responder, with no packets, but with
 * the retries and syndromes that InfiniBand prescribes.
 */

#ifndef SHCA_EXEC_REQUESTER_H
#define SHCA_EXEC_REQUESTER_H

#include "rdma/responder.h"
#include "rdma/wr.h"

/* shca_execute_message(), not inlined. */
enum shca_wqe_status shca_execute_any_message(struct shca_qp *qp, struct prm_ctrl ctrl);
/* The same by way of shca_route_message(), even if the QP is its own peer. */
enum shca_wqe_status shca_execute_routed(struct shca_qp *qp, struct prm_ctrl ctrl);
/*
 * Finds the peer or the transport, and hands the message over. local is NULL for a read or an
 * atomic whose local keys have failed their check.
 */
enum shca_wqe_status shca_route_message(struct shca_qp *qp, struct prm_ctrl ctrl,
					struct shca_wr *wr, struct shca_resolved_sgl *local);
/* What a responder's status other than SHCA_ACCEPTED means for the requester's WQE. */
COLD enum shca_wqe_status shca_conclude_refusal(const struct shca_delivery *delivery,
						enum shca_resp_status resp_status);

static SPECIALIZED enum shca_wqe_status
shca_deliver(struct shca_qp *qp, struct shca_qp *peer, struct shca_wr *wr, enum shca_action action,
	     struct shca_resolved_sgl *local, bool may_be_corrupted)
{
	const struct shca_request *request = &wr->request;
	struct shca_delivery delivery;
	struct shca_resolved_sgl remote;
	enum shca_resp_status resp_status;
	uint8_t found[sizeof(uint64_t)];
	bool moved;

	delivery.worker = qp;
	delivery.qp = peer;
	delivery.request = request;
	resp_status = shca_responder_begin(&delivery);
	if (LIKELY(resp_status == SHCA_ACCEPTED))
		resp_status = action == SHCA_ATOMIC ?
				      shca_responder_atomic(&delivery, found) :
				      shca_responder_open(&delivery, 0, request->length, &remote);
	if (UNLIKELY(resp_status != SHCA_ACCEPTED))
		return shca_conclude_refusal(&delivery, resp_status);

	if (action == SHCA_ATOMIC)
		moved = shca_sgl_move(&wr->local, 0, found, request->length);
	else if (may_be_corrupted && UNLIKELY(qp->sq.serial == qp->sq.corrupted))
		moved = shca_transfer_corrupted(action == SHCA_READ ? local : &remote,
						action == SHCA_READ ? &remote : local,
						request->length);
	else
		moved = shca_transfer(action == SHCA_READ ? local : &remote,
				      action == SHCA_READ ? &remote : local, request->length);
	if (UNLIKELY(!moved)) {
		shca_responder_abort(&delivery);
		return SHCA_FAILED;
	}
	resp_status = shca_responder_end(&delivery);
	return LIKELY(resp_status == SHCA_ACCEPTED) ? SHCA_DONE :
						      shca_conclude_refusal(&delivery, resp_status);
}

static SPECIALIZED enum shca_wqe_status
shca_start_message(struct shca_qp *qp, const struct prm_ctrl *ctrl, bool may_skip_routing)
{
	struct shca_resolved_sgl local;
	struct shca_wr wr;

	if (UNLIKELY(!shca_wr_parse(qp, ctrl, &wr)))
		return SHCA_FAILED;
	qp->sq.byte_count = wr.request.length;
	if (UNLIKELY(!shca_sgl_resolve(&wr.local, 0, wr.request.length, &local))) {
		shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_PROTECTION);
		/* A card needs the local keys of a read or an atomic only for the response. */
		return wr.request.action >= SHCA_READ ? shca_route_message(qp, *ctrl, &wr, NULL) :
							SHCA_FAILED;
	}
	if (may_skip_routing && LIKELY(qp->is_own_peer))
		return shca_deliver(qp, qp, &wr, shca_wr_kinds[ctrl->opcode].action, &local, false);
	return shca_route_message(qp, *ctrl, &wr, &local);
}

static SPECIALIZED enum shca_wqe_status
shca_execute_message(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	return shca_start_message(qp, ctrl, true);
}

#endif
