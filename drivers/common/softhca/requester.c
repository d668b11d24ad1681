/* SPDX-License-Identifier: BSD-3-Clause */

/* The near side of RDMA writes and reads. */

#include <inttypes.h>

#include "responder.h"

#define FIRST_DATA_DS 2

static inline uint32_t
entry_length(const struct prm_data *entry)
{
	return entry->byte_count == 0 ? PRM_MAX_BYTE_COUNT : entry->byte_count;
}

static inline bool
sum_entries(struct shca_qp *qp, const struct prm_ctrl *ctrl, uint32_t *length)
{
	uint64_t sum = 0;

	if (ctrl->ds_count < FIRST_DATA_DS)
		return SHCA_REFUSE(qp, "it lacks the remote address segment");
	for (unsigned int ds = FIRST_DATA_DS; ds < ctrl->ds_count; ds++) {
		const struct prm_data entry = prm_data_load(shca_wqe_segment(qp, ds));

		if (entry.is_inline)
			return SHCA_REFUSE(qp, "the adapter takes no inline data");
		sum += entry_length(&entry);
	}
	*length = sum;
	if (sum <= UINT64_C(1) << qp->context.log_max_message)
		return true;
	shca_note_failure(qp, "%" PRIu64 " bytes exceed the QP's 2^%u (a count of 0 means 2 GiB)",
			  sum, qp->context.log_max_message);
	return shca_blame(qp, PRM_SYNDROME_LOCAL_LENGTH);
}

static inline bool
open_entry(const struct shca_access *access, const struct prm_data *entry, struct shca_end *end)
{
	struct shca_mkey *mkey = shca_mkey_check(access, entry->lkey);

	return (mkey != NULL &&
		shca_end_open(end, access, mkey, entry->address, entry_length(entry))) ||
	       shca_blame(access->qp, PRM_SYNDROME_LOCAL_PROTECTION);
}

/* Moves each local entry, through its own BSF, to or from its part of the message. */
static bool
move_entries(const struct shca_access *access, const struct prm_ctrl *ctrl, uint8_t *message)
{
	struct shca_qp *qp = access->qp;

	for (unsigned int ds = FIRST_DATA_DS; ds < ctrl->ds_count; ds++) {
		const struct prm_data entry = prm_data_load(shca_wqe_segment(qp, ds));
		const struct shca_span part = shca_span_of(message, entry_length(&entry));
		struct shca_end local, wire = { .memory = &part };

		access->spans->count = 0;
		if (!open_entry(access, &entry, &local) ||
		    !(shca_access_writes(access) ? shca_move(qp, &local, &wire, part.length) :
						   shca_move(qp, &wire, &local, part.length)))
			return false;
		message += part.length;
	}
	return true;
}

/* When several keys of a transfer transform, its wire bytes have to exist somewhere. */
static bool
move_through_message(const struct shca_access *access, const struct prm_ctrl *ctrl,
		     struct shca_end *remote, uint32_t length)
{
	struct shca_qp *qp = access->qp;
	struct shca_span whole;
	struct shca_end wire = { .memory = &whole };

	shca_batch_flush(qp);
	if (!shca_buffer_reserve(&qp->message, length))
		return SHCA_REFUSE(qp, "no memory for a message of %u bytes", length);
	whole = shca_span_of(qp->message.memory, length);
	if (shca_access_writes(access))
		return shca_move(qp, &wire, remote, length) &&
		       move_entries(access, ctrl, qp->message.memory);
	return move_entries(access, ctrl, qp->message.memory) &&
	       shca_move(qp, remote, &wire, length);
}

bool
shca_execute_rdma(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const bool writes = ctrl->opcode == PRM_OPCODE_RDMA_WRITE;
	const struct prm_raddr raddr = prm_raddr_load(shca_wqe_segment(qp, 1));
	const struct shca_access access = {
		.qp = qp,
		.owner = qp,
		.right = writes ? PRM_UMR_LOCAL_READ : PRM_UMR_LOCAL_WRITE,
		.pd = qp->context.pd,
		.cq = qp->send_cq,
		.spans = writes ? &qp->source : &qp->destination,
	};
	struct shca_request request = { raddr.address, raddr.rkey, 0, writes };
	struct shca_end local, remote;
	bool local_transforms = false;

	if (!sum_entries(qp, ctrl, &request.length))
		return false;
	access.spans->count = 0;
	for (unsigned int ds = FIRST_DATA_DS; ds < ctrl->ds_count; ds++) {
		const struct prm_data entry = prm_data_load(shca_wqe_segment(qp, ds));

		if (!open_entry(&access, &entry, &local))
			return false;
		local_transforms |= local.transforms;
	}
	if (!shca_respond(qp, &request, &remote))
		return false;
	qp->byte_count = request.length;
	if (request.length == 0)
		return true;
	if (local_transforms && (remote.transforms || ctrl->ds_count > FIRST_DATA_DS + 1))
		return move_through_message(&access, ctrl, &remote, request.length);
	return writes ? shca_move(qp, &remote, &local, request.length) :
			shca_move(qp, &local, &remote, request.length);
}
