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

/* Checks the WQE against the engine's limits, and resolves its source, destination and metadata. */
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
