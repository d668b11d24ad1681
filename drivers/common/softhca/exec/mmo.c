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
	const struct shca_mmo_wqe wqe = shca_mmo_load(qp);

	if (!shca_mmo_check(qp, ctrl, engine, &wqe, mmo))
		return false;
	if (!open_metadata(qp, &wqe.segment, engine->metadata_size, mmo) ||
	    !shca_translate_local(qp, &qp->ws.source, wqe.source.lkey, wqe.source.address,
				  mmo->source_length, false) ||
	    !shca_translate_local(qp, &qp->ws.destination, wqe.destination.lkey,
				  wqe.destination.address, mmo->destination_length, true))
		return false;
	mmo->source = (struct shca_cursor){ qp->ws.source.at };
	mmo->destination = (struct shca_cursor){ qp->ws.destination.at };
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
