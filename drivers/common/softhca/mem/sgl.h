/* SPDX-License-Identifier: BSD-3-Clause */

/* One side of a message: ranges of keys in a row, read or written by wire offset and length. */

#ifndef SHCA_MEM_SGL_H
#define SHCA_MEM_SGL_H

#include "mem/transform.h"

struct shca_place {
	uint64_t address;
	uint32_t key;
	uint32_t length;
};

struct shca_side {
	struct shca_access access;
	uint64_t length;
	uint32_t count;
	bool has_inline; /* the first place is then in bytes, at the offset that its address gives
			  */
	union {
		struct shca_place places[PRM_MAX_DS];
		uint8_t bytes[PRM_MAX_DS * PRM_DS_SIZE];
	};
};

/* A range of a side whose keys have been checked. It holds until its worker opens another. */
struct shca_opening {
	struct shca_end end;
	struct shca_side *side;
	uint32_t offset;
	uint32_t places;
	bool transforms; /* in any of its places */
};

/* The worker is the QP whose executor moves the bytes, and gets the reason for a failure. */
static inline void
shca_side_init(struct shca_side *side, struct shca_qp *worker, const struct shca_qp *owner,
	       uint32_t right, uint32_t pd, struct shca_cq *cq)
{
	side->access = (struct shca_access){
		.qp = worker, .owner = owner, .right = right, .pd = pd, .cq = cq
	};
	side->access.spans =
		shca_access_writes(&side->access) ? &worker->ws.destination : &worker->ws.source;
	side->length = 0;
	side->count = 0;
	side->has_inline = false;
}

static inline void
shca_side_add(struct shca_side *side, uint32_t key, uint64_t address, uint32_t length)
{
	side->places[side->count++] = (struct shca_place){ address, key, length };
	side->length += length;
}

/* At the far end of the union: a WQE has too few segments left for its places to reach them. */
static inline void
shca_side_add_inline(struct shca_side *side, const uint8_t *bytes, uint32_t length)
{
	memcpy(side->bytes + sizeof(side->bytes) - length, bytes, length);
	shca_side_add(side, 0, sizeof(side->bytes) - length, length);
	side->has_inline = true;
}

static inline void
shca_side_add_pointer(struct shca_side *side, const struct prm_data *pointer)
{
	shca_side_add(side, pointer->lkey, pointer->address,
		      pointer->byte_count == 0 ? PRM_MAX_BYTE_COUNT : pointer->byte_count);
}

/*
 * A range must lie within the side's length. Where a key transforms, it must also start and end on
 * that key's blocks and data units.
 */
bool shca_side_open(struct shca_side *side, uint32_t offset, uint32_t length,
		    struct shca_opening *opening);
/* Moves a range into or out of the side, as its right says. No job is left queued. */
bool shca_side_move(struct shca_side *side, uint32_t offset, uint8_t *bytes, uint32_t length);
/* The same for the range that was opened last. */
bool shca_opening_move(struct shca_opening *opening, uint8_t *bytes, uint32_t length);
/* From one side straight to another with the same worker. Jobs may be left queued. */
bool shca_transfer(struct shca_opening *to, struct shca_opening *from, uint32_t length);
/* Zeroes from the end of a message to the next cache line, within the place that it ends in. */
void shca_side_pad(struct shca_side *side, uint32_t end);

#endif
