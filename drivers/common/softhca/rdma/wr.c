/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses the segments that few WQEs have: atomics, datagram addresses and inline data. */

#include "rdma/wr.h"

/* In a WQE's Q_Key: use the QP's own. */
#define CONTROLLED_QKEY (UINT32_C(1) << 31)

static struct shca_atomic
read_masked_atomic(const struct shca_qp *qp, unsigned int *ds, bool adds, bool is_wide)
{
	const uint8_t *at =
		shca_wr_take(qp, ds, is_wide && !adds ? prm_masked_swap64_size : PRM_DS_SIZE);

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

unsigned int
shca_wr_read_atomic(struct shca_qp *qp, struct prm_ctrl ctrl, unsigned int ds,
		    struct shca_request *request)
{
	request->length = sizeof(uint64_t);
	if (ctrl.opcode == PRM_OPCODE_COMPARE_SWAP || ctrl.opcode == PRM_OPCODE_FETCH_ADD) {
		const struct prm_atomic plain =
			prm_atomic_load(shca_wr_take(qp, &ds, prm_atomic_size));

		request->atomic = (struct shca_atomic){ ctrl.opcode == PRM_OPCODE_FETCH_ADD,
							{ plain.swap_or_add, plain.compare,
							  UINT64_MAX, UINT64_MAX } };
		return ds;
	}
	if (ctrl.opmod == PRM_ATOMIC_32)
		request->length = sizeof(uint32_t);
	else if (ctrl.opmod != PRM_ATOMIC_64)
		return SHCA_REFUSE(qp, "opmod %u: masked atomics have 4 bytes (8) or 8 bytes (9)",
				   ctrl.opmod);
	request->atomic = read_masked_atomic(qp, &ds, ctrl.opcode == PRM_OPCODE_MASKED_FETCH_ADD,
					     ctrl.opmod == PRM_ATOMIC_64);
	return ds;
}

unsigned int
shca_wr_read_datagram(const struct shca_qp *qp, unsigned int ds, struct shca_wr *wr)
{
	wr->destination = prm_datagram_load(shca_wr_take(qp, &ds, prm_datagram_size));
	wr->request.qkey =
		wr->destination.qkey & CONTROLLED_QKEY ? qp->context.qkey : wr->destination.qkey;
	wr->request.source_qpn = qp->object.number;
	return ds;
}

unsigned int
shca_wr_read_inline(struct shca_qp *qp, struct prm_ctrl ctrl, unsigned int ds,
		    struct shca_sgl *local)
{
	const uint8_t *segment = shca_wqe_segment(qp, ds);
	const uint32_t length = PRM_GET(prm_data, segment, byte_count);

	if (local->count != 0 || shca_access_writes(&local->access))
		return SHCA_REFUSE(qp, "inline data must be the first data of a send or a write");
	if (length > (ctrl.ds_count - ds) * PRM_DS_SIZE - PRM_INLINE_HEADER_SIZE)
		return SHCA_REFUSE(qp, "its %u bytes of inline data overrun its %u segments",
				   length, ctrl.ds_count);
	shca_sgl_add_inline(local, segment + PRM_INLINE_HEADER_SIZE, length);
	ds += (PRM_INLINE_HEADER_SIZE + length + PRM_DS_SIZE - 1) / PRM_DS_SIZE;
	return ds;
}
