/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The short way of an RDMA from a QP to itself, which is all that the PMDs post. It takes only what
 * will succeed in one move. Anything else goes the long way, which finds the fault and reports it.
 */

#include "exec/handlers.h"
#include "mem/transform.h"

#define FIRST_DATA_DS 2

static inline bool
open_range(const struct shca_access *access, uint32_t key, uint64_t address, uint32_t length,
	   struct shca_xfer_buf *end)
{
	struct shca_mkey *mkey = shca_mkey_check(access, key);

	return mkey != NULL && shca_xfer_buf_open(end, access, mkey, address, length);
}

/* Returns the length, or 0. */
static inline uint64_t
open_local(const struct shca_access *access, unsigned int ds_count, struct shca_xfer_buf *end)
{
	uint64_t length = 0;

	access->iovs->count = 0;
	for (unsigned int ds = FIRST_DATA_DS; ds < ds_count; ds++) {
		const struct prm_data pointer = prm_data_load(shca_wqe_segment(access->qp, ds));

		if (pointer.is_inline || pointer.byte_count == 0 ||
		    !open_range(access, pointer.lkey, pointer.address, pointer.byte_count, end) ||
		    end->transforms)
			return 0;
		length += pointer.byte_count;
	}
	return length;
}

enum shca_wqe_status
shca_execute_loopback(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const bool writes = ctrl->opcode == PRM_OPCODE_RDMA_WRITE;
	const struct prm_raddr raddr = prm_raddr_load(shca_wqe_segment(qp, 1));
	struct shca_access access = {
		.qp = qp,
		.owner = qp,
		.right = writes ? PRM_UMR_LOCAL_READ : PRM_UMR_LOCAL_WRITE,
		.pd = qp->context.pd,
		.cq = qp->recv_cq,
		.iovs = writes ? &qp->ws.source : &qp->ws.destination,
	};
	struct shca_xfer_buf local, remote;
	const uint64_t length = open_local(&access, ctrl->ds_count, &local);

	access.right = writes ? PRM_UMR_REMOTE_WRITE : PRM_UMR_REMOTE_READ;
	access.iovs = writes ? &qp->ws.destination : &qp->ws.source;
	access.iovs->count = 0;
	if (UNLIKELY(length == 0 || length > qp->max_message ||
		     (!writes && ctrl->ds_count > FIRST_DATA_DS + PRM_MAX_READ_SGES) ||
		     !(qp->remote_rights & access.right) ||
		     !open_range(&access, raddr.rkey, raddr.address, length, &remote)))
		return shca_execute_message(qp, ctrl);
	qp->sq.byte_count = length;
	return shca_move(qp, writes ? &remote : &local, writes ? &local : &remote, length) ?
		       SHCA_DONE :
		       SHCA_FAILED;
}
