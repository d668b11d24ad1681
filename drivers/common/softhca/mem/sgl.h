/* SPDX-License-Identifier: BSD-3-Clause */

/* A message's scatter/gather list, read or written by offset and length in the wire domain. */

#ifndef SHCA_MEM_SGL_H
#define SHCA_MEM_SGL_H

#include "mem/transform.h"

struct shca_sge {
	uint64_t address;
	uint32_t key;
	uint32_t length;
};

struct shca_sgl {
	struct shca_access access;
	uint64_t length;
	uint32_t count;
	bool has_inline; /* the first SGE's address is then an offset into bytes */
	union {
		struct shca_sge sges[PRM_MAX_DS];
		uint8_t bytes[PRM_MAX_DS * PRM_DS_SIZE];
	};
};

/*
 * A range of an SGL whose keys are checked. Its iovs are in the worker's workspace, and last until
 * the worker opens another range in the same direction.
 */
struct shca_resolved_sgl {
	struct shca_xfer_buf buf;
	struct shca_sgl *sgl;
	uint32_t offset;
	uint32_t sges; /* that the range touches */
	bool transforms; /* the mkey of any SGE does */
};

/* The worker is the QP whose executor moves the bytes, and gets the reason for a failure. */
static inline void
shca_sgl_init(struct shca_sgl *sgl, struct shca_qp *worker, const struct shca_qp *owner,
	      uint32_t right, uint32_t pd, struct shca_cq *cq)
{
	sgl->access = (struct shca_access){
		.qp = worker, .owner = owner, .right = right, .pd = pd, .cq = cq
	};
	sgl->access.iovs =
		shca_access_writes(&sgl->access) ? &worker->ws.destination : &worker->ws.source;
	sgl->length = 0;
	sgl->count = 0;
	sgl->has_inline = false;
}

static inline void
shca_sgl_add(struct shca_sgl *sgl, uint32_t key, uint64_t address, uint32_t length)
{
	sgl->sges[sgl->count++] = (struct shca_sge){ address, key, length };
	sgl->length += length;
}

/* The bytes go at the union's end: their WQE has too few segments left for SGEs to reach it. */
static inline void
shca_sgl_add_inline(struct shca_sgl *sgl, const uint8_t *bytes, uint32_t length)
{
	memcpy(sgl->bytes + sizeof(sgl->bytes) - length, bytes, length);
	shca_sgl_add(sgl, 0, sizeof(sgl->bytes) - length, length);
	sgl->has_inline = true;
}

static inline void
shca_sgl_add_pointer(struct shca_sgl *sgl, const struct prm_data *pointer)
{
	shca_sgl_add(sgl, pointer->lkey, pointer->address,
		     pointer->byte_count == 0 ? PRM_MAX_BYTE_COUNT : pointer->byte_count);
}

/*
 * Resolves a range, which must lie within the SGL. Where a key transforms, the range must also
 * start and end on that key's blocks and data units.
 */
bool shca_sgl_open(struct shca_sgl *sgl, uint32_t offset, uint32_t length,
		   struct shca_resolved_sgl *resolved);
/* Moves a range into or out of the SGL, as its access right says. No job is left queued. */
bool shca_sgl_move(struct shca_sgl *sgl, uint32_t offset, uint8_t *bytes, uint32_t length);
/* The same for the range that was opened last. */
bool shca_resolved_sgl_move(struct shca_resolved_sgl *resolved, uint8_t *bytes, uint32_t length);
/* From one SGL straight to another with the same worker. Jobs may be left queued. */
bool shca_transfer(struct shca_resolved_sgl *to, struct shca_resolved_sgl *from, uint32_t length);
/* End padding: zeroes from the end of a message to the next cache line, within its last SGE. */
void shca_sgl_pad(struct shca_sgl *sgl, uint32_t end);

#endif
