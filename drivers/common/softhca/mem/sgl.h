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
/* Whether any SGE names an mkey that transforms. The keys need not have been checked. */
bool shca_sgl_may_transform(const struct shca_sgl *sgl);
/* End padding: zeroes from the end of a message to the next cache line, within its last SGE. */
void shca_sgl_pad(struct shca_sgl *sgl, uint32_t end);

/* The rare steps of the two functions below. */
bool shca_sgl_open_inline(struct shca_sgl *sgl, struct shca_sge part, struct shca_xfer_buf *buf);
bool shca_sgl_prepare_worker(const struct shca_resolved_sgl *resolved);
bool shca_transfer_through_buffer(struct shca_resolved_sgl *to, struct shca_resolved_sgl *from,
				  uint32_t length);

/* In place of shca_transfer(), for the message that an injected fault corrupts. */
bool shca_transfer_corrupted(struct shca_resolved_sgl *to, struct shca_resolved_sgl *from,
			     uint32_t length);

/* Cuts a range into parts that lie in one SGE each. */
struct shca_sgl_walk {
	const struct shca_sge *next;
	uint32_t skip;
	uint32_t left;
};

static SPECIALIZED struct shca_sge
shca_sgl_next_part(struct shca_sgl_walk *walk)
{
	const struct shca_sge *sge = walk->next;
	struct shca_sge part;

	for (; walk->skip >= sge->length; sge++)
		walk->skip -= sge->length;
	part = (struct shca_sge){ sge->address + walk->skip, sge->key,
				  MIN(sge->length - walk->skip, walk->left) };
	*walk = (struct shca_sgl_walk){ sge + 1, 0, walk->left - part.length };
	return part;
}

/* shca_sgl_open(), inlined. */
static SPECIALIZED bool
shca_sgl_resolve(struct shca_sgl *sgl, uint32_t offset, uint32_t length,
		 struct shca_resolved_sgl *resolved)
{
	const struct shca_access *access = &sgl->access;
	struct shca_sgl_walk walk = { sgl->sges, offset, length };
	const bool has_inline = sgl->has_inline;
	struct shca_mkey *mkey = NULL;
	bool transforms = false;
	uint32_t sges = 0;

	resolved->buf.memory = NULL;
	resolved->buf.transform.format = NULL;
	access->iovs->count = 0;
	for (; walk.left > 0; sges++) {
		const struct shca_sge part = shca_sgl_next_part(&walk);

		if (UNLIKELY(has_inline) && walk.next == &sgl->sges[1]) {
			if (UNLIKELY(!shca_sgl_open_inline(sgl, part, &resolved->buf)))
				return false;
			continue;
		}
		/* A list mostly repeats one key. */
		if (mkey == NULL || mkey->key != part.key)
			mkey = shca_mkey_check(access, part.key);
		if (UNLIKELY(mkey == NULL || !shca_xfer_buf_open(&resolved->buf, access, mkey,
								 part.address, part.length)))
			return false;
		transforms |= resolved->buf.transform.format != NULL;
	}
	resolved->sgl = sgl;
	resolved->offset = offset;
	resolved->sges = sges;
	resolved->transforms = transforms;
	return LIKELY(!access->qp->needs_slow_path) || shca_sgl_prepare_worker(resolved);
}

/* From one SGL straight to another with the same worker. Jobs may be left queued. */
static SPECIALIZED bool
shca_transfer(struct shca_resolved_sgl *to, struct shca_resolved_sgl *from, uint32_t length)
{
	if (length == 0)
		return true;
	/*
	 * When several keys transform, the wire bytes have to exist somewhere. And inline bytes
	 * would be gone before a queued job ran.
	 */
	if (UNLIKELY((from->transforms && from->sges > 1) ||
		     (to->transforms &&
		      (to->sges > 1 || from->transforms || from->sgl->has_inline))))
		return shca_transfer_through_buffer(to, from, length);
	return shca_move(to->sgl->access.qp, &to->buf, &from->buf, length);
}

#endif
