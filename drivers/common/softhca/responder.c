/* SPDX-License-Identifier: BSD-3-Clause */

#include "responder.h"

static inline bool
is_listening(const struct shca_qp *responder, const struct shca_qp *requester)
{
	const unsigned int state = atomic_load_explicit(&responder->state, memory_order_acquire);

	return (state == PRM_QP_RTR || state == PRM_QP_RTS) &&
	       responder->context.remote_qpn == requester->object.number &&
	       responder->context.next_recv_psn == requester->context.next_send_psn;
}

static bool
refuse_access(struct shca_qp *requester, struct shca_qp *responder, enum prm_syndrome syndrome)
{
	atomic_store(&responder->state, PRM_QP_ERROR);
	return shca_blame(requester, syndrome);
}

bool
shca_respond(struct shca_qp *requester, const struct shca_request *request, struct shca_end *end)
{
	const uint32_t qpn = requester->context.remote_qpn;
	struct shca_qp *responder = shca_find(requester->hca, SHCA_QP, qpn);
	struct shca_access access = {
		.qp = requester,
		.owner = responder,
		.right = request->writes ? PRM_UMR_REMOTE_WRITE : PRM_UMR_REMOTE_READ,
		.spans = request->writes ? &requester->destination : &requester->source,
	};
	struct shca_mkey *mkey;

	if (responder == NULL || !is_listening(responder, requester)) {
		shca_note_failure(requester,
				  "the peer, QP 0x%x, is not ready to receive this QP's PSNs", qpn);
		return shca_blame(requester, PRM_SYNDROME_RETRIES_EXHAUSTED);
	}
	if (!(request->writes ? responder->context.remote_write : responder->context.remote_read)) {
		shca_note_failure(requester, "the peer, QP 0x%x, allows no RDMA %s", qpn,
				  request->writes ? "write" : "read");
		return refuse_access(requester, responder, PRM_SYNDROME_REMOTE_INVALID_REQUEST);
	}
	access.pd = responder->context.pd;
	access.cq = responder->recv_cq;
	access.spans->count = 0;
	/* InfiniBand does not look at the key of an empty message. */
	if (request->length == 0)
		return true;
	mkey = shca_mkey_check(&access, request->rkey);
	return (mkey != NULL &&
		shca_end_open(end, &access, mkey, request->address, request->length)) ||
	       refuse_access(requester, responder, PRM_SYNDROME_REMOTE_ACCESS);
}
