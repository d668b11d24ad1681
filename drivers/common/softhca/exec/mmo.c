/* SPDX-License-Identifier: BSD-3-Clause */

/* Checks what all MMO WQEs have in common, and chooses the engine by the WQE's opmod. */

#include "exec/mmo.h"
#include "mem/batch.h"

static bool
open_metadata(struct shca_qp *qp, const struct prm_mmo *segment, unsigned int size,
	      struct shca_mmo *mmo)
{
	if (!shca_translate_local(qp, &qp->ws.source, segment->metadata_lkey,
				  segment->metadata_address, size, true))
		return false;
	mmo->metadata = shca_cursor_take_all(&(struct shca_cursor){ qp->ws.source.at }, size);
	if (mmo->metadata == NULL)
		return SHCA_REFUSE(qp, "its %u bytes of metadata are not contiguous memory", size);
	return true;
}

bool
shca_mmo_open(struct shca_qp *qp, const struct prm_ctrl *ctrl, const struct shca_mmo_engine *engine,
	      struct shca_mmo *mmo)
{
	const struct prm_mmo segment = prm_mmo_load(shca_wqe_segment(qp, 1));
	const struct prm_data source = prm_data_load(shca_wqe_segment(qp, 2));
	const struct prm_data destination = prm_data_load(shca_wqe_segment(qp, 3));
	const uint32_t params[] = { htobe32(ctrl->operand), htobe32(segment.operand) };

	if (!engine->on_any_qp && !engine->on_mmo_qp)
		return SHCA_REFUSE(qp, "this model has no %s engine", engine->name);
	if (!engine->on_any_qp && !qp->has_mmo)
		return SHCA_REFUSE(qp, "the %s engine needs a QP with the mmo extension",
				   engine->name);
	if (ctrl->ds_count != PRM_MMO_DS || source.is_inline || destination.is_inline)
		return SHCA_REFUSE(qp, "it must have %d segments, and no inline data", PRM_MMO_DS);
	if (engine->log_max_size != 0 && source.byte_count > UINT32_C(1) << engine->log_max_size) {
		shca_note_failure(qp, "%u bytes exceed the %s engine's 2^%u", source.byte_count,
				  engine->name, engine->log_max_size);
		return shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_LENGTH);
	}
	if (!shca_workspace_alloc(qp) || !open_metadata(qp, &segment, engine->metadata_size, mmo) ||
	    !shca_translate_local(qp, &qp->ws.source, source.lkey, source.address,
				  source.byte_count, false) ||
	    !shca_translate_local(qp, &qp->ws.destination, destination.lkey, destination.address,
				  destination.byte_count, true))
		return false;
	memcpy(mmo->params, params, sizeof(mmo->params));
	mmo->source = (struct shca_cursor){ qp->ws.source.at };
	mmo->destination = (struct shca_cursor){ qp->ws.destination.at };
	mmo->source_length = source.byte_count;
	mmo->destination_length = destination.byte_count;
	shca_batch_flush(qp);
	return true;
}

bool
shca_mmo_reserve(struct shca_qp *qp, size_t gathered, size_t staged)
{
	if (!shca_buffer_reserve(&qp->ws.gathered, gathered) ||
	    !shca_buffer_reserve(&qp->ws.staged, staged))
		return SHCA_REFUSE(qp, "no memory to stage %zu bytes", gathered + staged);
	return true;
}

bool
shca_execute_mmo(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	switch (ctrl->opmod) {
	case PRM_MMO_DMA:
		return shca_execute_dma(qp, ctrl);
	case PRM_MMO_COMPRESS:
		return shca_execute_compress(qp, ctrl);
	case PRM_MMO_DECOMPRESS:
		return shca_execute_decompress(qp, ctrl);
	case PRM_MMO_CRYPTO:
		return shca_execute_gcm(qp, ctrl);
	default:
		return SHCA_REFUSE(qp, "the adapter has no MMO engine %u", ctrl->opmod);
	}
}
