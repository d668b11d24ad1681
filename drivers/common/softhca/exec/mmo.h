/* SPDX-License-Identifier: BSD-3-Clause */

/* What the handlers of MMO (memory-to-memory offload) WQEs share: DMA, compression and AES-GCM. */

#ifndef SHCA_EXEC_MMO_H
#define SHCA_EXEC_MMO_H

#include "mem/translate.h"
#include "prm/prm_mmo.h"

/* An MMO WQE whose keys have been checked, and whose predecessors have run. */
struct shca_mmo {
	uint8_t params[2 * sizeof(uint32_t)];
	uint8_t *metadata;
	struct shca_cursor source;
	struct shca_cursor destination;
	uint32_t source_length;
	uint32_t destination_length;
};

/* What a model says of one engine. */
struct shca_mmo_engine {
	const char *name;
	bool on_any_qp;
	bool on_mmo_qp;
	unsigned int log_max_size; /* 0 for no limit */
	unsigned int metadata_size;
};

/* The segments after the control segment. */
struct shca_mmo_wqe {
	struct prm_mmo segment;
	struct prm_data source;
	struct prm_data destination;
};

static SPECIALIZED struct shca_mmo_wqe
shca_mmo_load(struct shca_qp *qp)
{
	return (struct shca_mmo_wqe){ prm_mmo_load(shca_wqe_segment(qp, 1)),
				      prm_data_load(shca_wqe_segment(qp, 2)),
				      prm_data_load(shca_wqe_segment(qp, 3)) };
}

/* Checks the WQE against the engine's limits, and sets mmo's parameters and lengths. */
static SPECIALIZED bool
shca_mmo_check(struct shca_qp *qp, const struct prm_ctrl *ctrl,
	       const struct shca_mmo_engine *engine, const struct shca_mmo_wqe *wqe,
	       struct shca_mmo *mmo)
{
	const uint32_t params[] = { htobe32(ctrl->operand), htobe32(wqe->segment.operand) };

	memcpy(mmo->params, params, sizeof(mmo->params));
	mmo->source_length = wqe->source.byte_count;
	mmo->destination_length = wqe->destination.byte_count;
	if (!engine->on_any_qp && !engine->on_mmo_qp)
		return SHCA_REFUSE(qp, "this model has no %s engine", engine->name);
	if (!engine->on_any_qp && !qp->has_mmo)
		return SHCA_REFUSE(qp, "the %s engine needs a QP with the mmo extension",
				   engine->name);
	if (ctrl->ds_count != PRM_MMO_DS || wqe->source.is_inline || wqe->destination.is_inline)
		return SHCA_REFUSE(qp, "it must have %d segments, and no inline data", PRM_MMO_DS);
	if (engine->log_max_size != 0 && mmo->source_length > UINT32_C(1) << engine->log_max_size) {
		shca_note_failure(qp, "%u bytes exceed the %s engine's 2^%u", mmo->source_length,
				  engine->name, engine->log_max_size);
		return shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_LENGTH);
	}
	return LIKELY(qp->ws.is_allocated) || shca_workspace_alloc(qp);
}

/* The same, and resolves the WQE's source, destination and metadata. */
bool shca_mmo_open(struct shca_qp *qp, const struct prm_ctrl *ctrl,
		   const struct shca_mmo_engine *engine, struct shca_mmo *mmo);
/* Makes sure that qp->ws.gathered and qp->ws.staged have these sizes. */
bool shca_mmo_reserve(struct shca_qp *qp, size_t gathered, size_t staged);

/* mmo_codec.c */
bool shca_execute_dma(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_compress(struct shca_qp *qp, const struct prm_ctrl *ctrl);
bool shca_execute_decompress(struct shca_qp *qp, const struct prm_ctrl *ctrl);

/* mmo_gcm.c */
bool shca_execute_gcm(struct shca_qp *qp, const struct prm_ctrl *ctrl);

bool shca_execute_mmo(struct shca_qp *qp, const struct prm_ctrl *ctrl);

#endif
