/* SPDX-License-Identifier: BSD-3-Clause */

/* A work request: a parsed send, RDMA or atomic WQE. It may outlive its slot in the ring. */

#ifndef SHCA_RDMA_WR_H
#define SHCA_RDMA_WR_H

#include "mem/sgl.h"
#include "prm/prm_names.h"
#include "rdma/request.h"

struct shca_wr {
	struct shca_request request;
	struct prm_datagram destination; /* on a UD QP */
	/* Of a read or an atomic: a transport checks local again when the response arrives. */
	bool has_bad_keys;
	struct shca_sgl local;
};

#define SHCA_RELIABLE (1 << PRM_SERVICE_RC | 1 << PRM_SERVICE_XRC)
#define SHCA_CONNECTED (SHCA_RELIABLE | 1 << PRM_SERVICE_UC)
#define SHCA_ANY_SERVICE (SHCA_CONNECTED | 1 << PRM_SERVICE_UD)

/* By WQE opcode: the services on which InfiniBand allows it, and what it asks for. */
static const struct shca_wr_kind {
	uint8_t services;
	uint8_t action;
	bool has_immediate;
	bool invalidates;
} shca_wr_kinds[UINT8_MAX + 1] = {
	[PRM_OPCODE_SEND] = { SHCA_ANY_SERVICE, SHCA_SEND },
	[PRM_OPCODE_SEND_IMMEDIATE] = { SHCA_ANY_SERVICE, SHCA_SEND, .has_immediate = true },
	[PRM_OPCODE_SEND_INVALIDATE] = { SHCA_RELIABLE, SHCA_SEND, .invalidates = true },
	[PRM_OPCODE_RDMA_WRITE] = { SHCA_CONNECTED, SHCA_WRITE },
	[PRM_OPCODE_RDMA_WRITE_IMMEDIATE] = { SHCA_CONNECTED, SHCA_WRITE, .has_immediate = true },
	[PRM_OPCODE_RDMA_READ] = { SHCA_RELIABLE, SHCA_READ },
	[PRM_OPCODE_COMPARE_SWAP] = { SHCA_RELIABLE, SHCA_ATOMIC },
	[PRM_OPCODE_FETCH_ADD] = { SHCA_RELIABLE, SHCA_ATOMIC },
	[PRM_OPCODE_MASKED_COMPARE_SWAP] = { SHCA_RELIABLE, SHCA_ATOMIC },
	[PRM_OPCODE_MASKED_FETCH_ADD] = { SHCA_RELIABLE, SHCA_ATOMIC },
};

/* Each reads from segment ds on, and returns the segment that follows, or 0 if it refuses. */
unsigned int shca_wr_read_atomic(struct shca_qp *qp, struct prm_ctrl ctrl, unsigned int ds,
				 struct shca_request *request);
unsigned int shca_wr_read_datagram(const struct shca_qp *qp, unsigned int ds, struct shca_wr *wr);
unsigned int shca_wr_read_inline(struct shca_qp *qp, struct prm_ctrl ctrl, unsigned int ds,
				 struct shca_sgl *local);

/* The next segment. One past the WQE's end is safe to read; the caller refuses the WQE later. */
static SPECIALIZED const uint8_t *
shca_wr_take(const struct shca_qp *qp, unsigned int *ds, unsigned int size)
{
	const uint8_t *segment = shca_wqe_segment(qp, *ds);

	*ds += size / PRM_DS_SIZE;
	return segment;
}

static SPECIALIZED bool
shca_wr_read_data(struct shca_qp *qp, const struct prm_ctrl *ctrl, unsigned int ds,
		  struct shca_sgl *local)
{
	if (ctrl->opcode == PRM_OPCODE_RDMA_READ && ctrl->ds_count - ds > PRM_MAX_READ_SGES)
		return SHCA_REFUSE(qp, "an RDMA read takes %d data pointers, not %u",
				   PRM_MAX_READ_SGES, ctrl->ds_count - ds);
	while (ds < ctrl->ds_count) {
		const struct prm_data pointer = prm_data_load(shca_wqe_segment(qp, ds));

		if (!UNLIKELY(pointer.is_inline)) {
			shca_sgl_add_pointer(local, &pointer);
			ds++;
		} else if (UNLIKELY((ds = shca_wr_read_inline(qp, *ctrl, ds, local)) == 0)) {
			return false;
		}
	}
	return true;
}

static SPECIALIZED bool
shca_wr_measure(struct shca_qp *qp, struct shca_wr *wr)
{
	const uint64_t length = wr->local.length;

	if (wr->request.action == SHCA_ATOMIC && length != wr->request.length) {
		shca_note_failure(qp, "it has %" PRIu64 " bytes for the result of an atomic of %u",
				  length, wr->request.length);
	} else if (length > qp->max_message) {
		shca_note_failure(qp,
				  "%" PRIu64 " bytes exceed the QP's %u (a count of 0 means 2 GiB)",
				  length, qp->max_message);
	} else {
		wr->request.length = length;
		return true;
	}
	return shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_LENGTH);
}

/* From the QP's current WQE. The keys have not been looked at yet. */
static SPECIALIZED bool
shca_wr_parse(struct shca_qp *qp, const struct prm_ctrl *ctrl, struct shca_wr *wr)
{
	const struct shca_wr_kind kind = shca_wr_kinds[ctrl->opcode];
	const unsigned int service = qp->context.service;
	struct shca_request *request = &wr->request;
	unsigned int ds = 1;

	if (UNLIKELY(!(kind.services >> service & 1)))
		return SHCA_REFUSE(qp, "%s QPs do not execute opcode 0x%02x",
				   prm_service_name(service), ctrl->opcode);
	request->action = kind.action;
	request->has_immediate = kind.has_immediate;
	request->invalidates = kind.invalidates;
	request->solicited = ctrl->solicited;
	request->operand = ctrl->operand;
	if (UNLIKELY(service == PRM_SERVICE_XRC))
		request->srqn = PRM_GET(prm_xrc, shca_wr_take(qp, &ds, prm_xrc_size), srqn);
	else if (UNLIKELY(service == PRM_SERVICE_UD))
		ds = shca_wr_read_datagram(qp, ds, wr);
	if (kind.action != SHCA_SEND) {
		const struct prm_raddr raddr =
			prm_raddr_load(shca_wr_take(qp, &ds, prm_raddr_size));

		request->address = raddr.address;
		request->rkey = raddr.rkey;
	}
	if (UNLIKELY(kind.action == SHCA_ATOMIC &&
		     (ds = shca_wr_read_atomic(qp, *ctrl, ds, request)) == 0))
		return false;
	if (ds > ctrl->ds_count)
		return SHCA_REFUSE(
			qp, "it lacks the remote address or the operands, with %u segments of %u",
			ctrl->ds_count, ds);
	shca_sgl_init(&wr->local, qp, qp,
		      kind.action >= SHCA_READ ? PRM_UMR_LOCAL_WRITE : PRM_UMR_LOCAL_READ,
		      qp->context.pd, qp->send_cq);
	return shca_wr_read_data(qp, ctrl, ds, &wr->local) && shca_wr_measure(qp, wr);
}

#endif
