/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses the segments of a send, RDMA or atomic WQE. */

#include "rdma/wr.h"

#include <inttypes.h>

#include "prm/prm_names.h"

#define RELIABLE (1 << PRM_SERVICE_RC | 1 << PRM_SERVICE_XRC)
#define CONNECTED (RELIABLE | 1 << PRM_SERVICE_UC)
#define ANY_SERVICE (CONNECTED | 1 << PRM_SERVICE_UD)
/* In a WQE's Q_Key: use the QP's own. */
#define CONTROLLED_QKEY (UINT32_C(1) << 31)

/* By WQE opcode: the services on which InfiniBand allows it, and what it asks for. */
static const struct kind {
	uint8_t services;
	uint8_t action;
	bool has_immediate;
	bool invalidates;
} kinds[UINT8_MAX + 1] = {
	[PRM_OPCODE_SEND] = { ANY_SERVICE, SHCA_SEND },
	[PRM_OPCODE_SEND_IMMEDIATE] = { ANY_SERVICE, SHCA_SEND, .has_immediate = true },
	[PRM_OPCODE_SEND_INVALIDATE] = { RELIABLE, SHCA_SEND, .invalidates = true },
	[PRM_OPCODE_RDMA_WRITE] = { CONNECTED, SHCA_WRITE },
	[PRM_OPCODE_RDMA_WRITE_IMMEDIATE] = { CONNECTED, SHCA_WRITE, .has_immediate = true },
	[PRM_OPCODE_RDMA_READ] = { RELIABLE, SHCA_READ },
	[PRM_OPCODE_COMPARE_SWAP] = { RELIABLE, SHCA_ATOMIC },
	[PRM_OPCODE_FETCH_ADD] = { RELIABLE, SHCA_ATOMIC },
	[PRM_OPCODE_MASKED_COMPARE_SWAP] = { RELIABLE, SHCA_ATOMIC },
	[PRM_OPCODE_MASKED_FETCH_ADD] = { RELIABLE, SHCA_ATOMIC },
};

/* The next segment. One past the WQE's end is safe to read; the caller refuses the WQE later. */
static inline const uint8_t *
take(const struct shca_qp *qp, unsigned int *ds, unsigned int size)
{
	const uint8_t *segment = shca_wqe_segment(qp, *ds);

	*ds += size / PRM_DS_SIZE;
	return segment;
}

static struct shca_atomic
read_masked_atomic(const struct shca_qp *qp, unsigned int *ds, bool adds, bool is_wide)
{
	const uint8_t *at = take(qp, ds, is_wide && !adds ? prm_masked_swap64_size : PRM_DS_SIZE);

	if (adds && is_wide)
		return (struct shca_atomic){ true,
					     { PRM_GET(prm_masked_add64, at, add),
					       .boundaries = PRM_GET(prm_masked_add64, at,
								     boundaries) } };
	if (adds)
		return (struct shca_atomic){ true,
					     { PRM_GET(prm_masked_add32, at, add),
					       .boundaries = PRM_GET(prm_masked_add32, at,
								     boundaries) } };
	if (is_wide) {
		const struct prm_masked_swap64 swap = prm_masked_swap64_load(at);

		return (struct shca_atomic){
			false, { swap.swap, swap.compare, swap.swap_mask, swap.compare_mask }
		};
	}
	const struct prm_masked_swap32 swap = prm_masked_swap32_load(at);

	return (struct shca_atomic){
		false, { swap.swap, swap.compare, swap.swap_mask, swap.compare_mask }
	};
}

static bool
read_atomic(struct shca_qp *qp, const struct prm_ctrl *ctrl, unsigned int *ds,
	    struct shca_request *request)
{
	request->length = sizeof(uint64_t);
	if (ctrl->opcode == PRM_OPCODE_COMPARE_SWAP || ctrl->opcode == PRM_OPCODE_FETCH_ADD) {
		const struct prm_atomic plain = prm_atomic_load(take(qp, ds, prm_atomic_size));

		request->atomic = (struct shca_atomic){ ctrl->opcode == PRM_OPCODE_FETCH_ADD,
							{ plain.swap_or_add, plain.compare,
							  UINT64_MAX, UINT64_MAX } };
		return true;
	}
	if (ctrl->opmod == PRM_ATOMIC_32)
		request->length = sizeof(uint32_t);
	else if (ctrl->opmod != PRM_ATOMIC_64)
		return SHCA_REFUSE(qp, "opmod %u: masked atomics have 4 bytes (8) or 8 bytes (9)",
				   ctrl->opmod);
	request->atomic = read_masked_atomic(qp, ds, ctrl->opcode == PRM_OPCODE_MASKED_FETCH_ADD,
					     ctrl->opmod == PRM_ATOMIC_64);
	return true;
}

static void
read_datagram(const struct shca_qp *qp, unsigned int *ds, struct shca_wr *wr)
{
	wr->destination = prm_datagram_load(take(qp, ds, prm_datagram_size));
	wr->request.qkey =
		wr->destination.qkey & CONTROLLED_QKEY ? qp->context.qkey : wr->destination.qkey;
	wr->request.source_qpn = qp->object.number;
}

/* Moves past the segments that the data fills. */
static bool
read_inline(struct shca_qp *qp, const struct prm_ctrl *ctrl, unsigned int *ds,
	    struct shca_sgl *local)
{
	const uint8_t *segment = shca_wqe_segment(qp, *ds);
	const uint32_t length = PRM_GET(prm_data, segment, byte_count);

	if (local->count != 0 || shca_access_writes(&local->access))
		return SHCA_REFUSE(qp, "inline data must be the first data of a send or a write");
	if (length > (ctrl->ds_count - *ds) * PRM_DS_SIZE - PRM_INLINE_HEADER_SIZE)
		return SHCA_REFUSE(qp, "its %u bytes of inline data overrun its %u segments",
				   length, ctrl->ds_count);
	shca_sgl_add_inline(local, segment + PRM_INLINE_HEADER_SIZE, length);
	*ds += (PRM_INLINE_HEADER_SIZE + length + PRM_DS_SIZE - 1) / PRM_DS_SIZE;
	return true;
}

static inline bool
read_data(struct shca_qp *qp, const struct prm_ctrl *ctrl, unsigned int ds, struct shca_sgl *local)
{
	if (ctrl->opcode == PRM_OPCODE_RDMA_READ && ctrl->ds_count - ds > PRM_MAX_READ_SGES)
		return SHCA_REFUSE(qp, "an RDMA read takes %d data pointers, not %u",
				   PRM_MAX_READ_SGES, ctrl->ds_count - ds);
	while (ds < ctrl->ds_count) {
		const struct prm_data pointer = prm_data_load(shca_wqe_segment(qp, ds));

		if (!UNLIKELY(pointer.is_inline)) {
			shca_sgl_add_pointer(local, &pointer);
			ds++;
		} else if (!read_inline(qp, ctrl, &ds, local)) {
			return false;
		}
	}
	return true;
}

static inline bool
measure(struct shca_qp *qp, struct shca_wr *wr)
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

bool
shca_wr_parse(struct shca_qp *qp, const struct prm_ctrl *ctrl, struct shca_wr *wr)
{
	const struct kind kind = kinds[ctrl->opcode];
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
	if (service == PRM_SERVICE_XRC)
		request->srqn = PRM_GET(prm_xrc, take(qp, &ds, prm_xrc_size), srqn);
	else if (service == PRM_SERVICE_UD)
		read_datagram(qp, &ds, wr);
	if (kind.action != SHCA_SEND) {
		const struct prm_raddr raddr = prm_raddr_load(take(qp, &ds, prm_raddr_size));

		request->address = raddr.address;
		request->rkey = raddr.rkey;
	}
	if (kind.action == SHCA_ATOMIC && !read_atomic(qp, ctrl, &ds, request))
		return false;
	if (ds > ctrl->ds_count)
		return SHCA_REFUSE(
			qp, "it lacks the remote address or the operands, with %u segments of %u",
			ctrl->ds_count, ds);
	shca_sgl_init(&wr->local, qp, qp,
		      kind.action >= SHCA_READ ? PRM_UMR_LOCAL_WRITE : PRM_UMR_LOCAL_READ,
		      qp->context.pd, qp->send_cq);
	return read_data(qp, ctrl, ds, &wr->local) && measure(qp, wr);
}
