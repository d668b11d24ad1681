/* SPDX-License-Identifier: BSD-3-Clause */

/* Decodes CQEs: completions, errors and signature errors. */

#include <inttypes.h>

#include "decode/walk.h"

static void
walk_signature_error(struct prm_walk *walk, size_t at)
{
	const struct prm_sig_error_cqe cqe = prm_sig_error_cqe_load(walk->bytes + at);
	uint32_t stored = cqe.stored_high, computed = cqe.computed_high;
	const char *field = "guard or CRC";

	SHOW(walk, prm_sig_error_cqe, at);
	if (cqe.syndrome & PRM_SIG_BAD_GUARD) {
		/* The CQE does not say how wide the checksum is. */
		prm_walk_note(walk,
			      "bad %s in the field that ends at byte %" PRIu64
			      ": stored %08x %08x, computed %08x %08x",
			      field, cqe.offset, stored, cqe.stored_low, computed,
			      cqe.computed_low);
		return;
	}
	if (cqe.syndrome & PRM_SIG_BAD_APP_TAG) {
		field = "application tag";
		stored &= UINT16_MAX;
		computed &= UINT16_MAX;
	} else if (cqe.syndrome & PRM_SIG_BAD_REF_TAG) {
		field = "reference tag";
		stored = cqe.stored_low;
		computed = cqe.computed_low;
	} else {
		prm_walk_problem(walk, "syndrome 0x%x names no part of the field", cqe.syndrome);
		return;
	}
	prm_walk_note(walk,
		      "bad %s in the field that ends at byte %" PRIu64
		      ": stored 0x%x, expected 0x%x",
		      field, cqe.offset, stored, computed);
}

static void
walk_error(struct prm_walk *walk, size_t at)
{
	const struct prm_error_cqe cqe = prm_error_cqe_load(walk->bytes + at);

	SHOW(walk, prm_error_cqe, at);
	prm_walk_note(walk, "WQE %u (%s) of QP 0x%x failed: %s", cqe.wqe_index,
		      cqe.opcode == PRM_CQE_REQUESTER_ERROR ? prm_opcode_name(cqe.wqe_opcode) :
							      "receive",
		      cqe.qpn, prm_error_name(&cqe));
}

/* A short message may lie in the entry itself, at its start. */
static void
show_payload(struct prm_walk *walk, size_t at, size_t room, size_t count)
{
	walk->is_odd |= count > room;
	walk->sink->segment(walk->sink, "inline", at);
	prm_walk_string(walk, "payload", at, MIN(count, room));
	prm_walk_skip(walk, at, room);
}

static void
walk_completion(struct prm_walk *walk, size_t at)
{
	const struct prm_cqe cqe = prm_cqe_load(walk->bytes + at);

	if (cqe.format == PRM_CQE_FORMAT_DATA_64 && at > 0)
		show_payload(walk, 0, PRM_CQE_SIZE, cqe.byte_count);
	if (cqe.format == PRM_CQE_FORMAT_DATA_32)
		show_payload(walk, at, PRM_CQE_SIZE / 2, cqe.byte_count);
	else if (cqe.opcode >= PRM_CQE_WRITE_IMMEDIATE && cqe.opcode <= PRM_CQE_SEND_INVALIDATE)
		SHOW(walk, prm_cqe_source, at);
	SHOW(walk, prm_cqe, at);
	if (cqe.opcode == PRM_CQE_REQUESTER)
		prm_walk_note(walk, "WQE %u (%s) of QP 0x%x is done, and so are all before it",
			      cqe.wqe_index, prm_opcode_name(cqe.wqe_opcode), cqe.qpn);
	else if (prm_cqe_opcode_name(cqe.opcode) == prm_unknown)
		prm_walk_problem(walk, "no CQE has opcode %u", cqe.opcode);
}

void
prm_walk_cqe(struct prm_walk *walk)
{
	size_t at;
	unsigned int opcode;

	if (walk->len != PRM_CQE_SIZE && walk->len != 2 * (size_t)PRM_CQE_SIZE) {
		walk->sink->title(walk->sink, "CQE", prm_unknown);
		prm_walk_problem(walk, "it has %zu bytes, but a CQE has 64 or 128", walk->len);
		return;
	}
	at = walk->len - PRM_CQE_SIZE;
	opcode = PRM_GET(prm_cqe, walk->bytes + at, opcode);
	walk->sink->title(walk->sink, "CQE", prm_cqe_opcode_name(opcode));
	if (opcode == PRM_CQE_SIGNATURE_ERROR)
		walk_signature_error(walk, at);
	else if (opcode == PRM_CQE_REQUESTER_ERROR || opcode == PRM_CQE_RESPONDER_ERROR)
		walk_error(walk, at);
	else
		walk_completion(walk, at);
}
