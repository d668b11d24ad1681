/* SPDX-License-Identifier: BSD-3-Clause */

/* Resolves an SGL's keys, and moves bytes between SGLs or between one and flat memory. */

#include "mem/sgl.h"
#include "core/sigsegv.h"

bool
shca_sgl_open_inline(struct shca_sgl *sgl, struct shca_sge part, struct shca_xfer_buf *buf)
{
	struct shca_iovs *iovs = sgl->access.iovs;

	if (iovs->capacity == 0 && !shca_iovs_grow(iovs))
		return SHCA_REFUSE(sgl->access.qp, "no memory to list its buffers");
	iovs->at[iovs->count++] = shca_iov_of(sgl->bytes + part.address, part.length);
	buf->memory = iovs->at;
	return true;
}

bool
shca_sgl_prepare_worker(const struct shca_resolved_sgl *resolved)
{
	const struct shca_access *access = &resolved->sgl->access;

	return (!resolved->transforms || shca_workspace_alloc(access->qp)) &&
	       (!access->qp->hca->config.guard_memory || shca_probe(access->qp, access->iovs));
}

bool
shca_sgl_open(struct shca_sgl *sgl, uint32_t offset, uint32_t length,
	      struct shca_resolved_sgl *resolved)
{
	return shca_sgl_resolve(sgl, offset, length, resolved);
}

static bool
move_resolved(struct shca_resolved_sgl *memory, uint8_t *bytes, uint32_t length)
{
	const struct shca_access *access = &memory->sgl->access;
	const struct shca_iov iov = shca_iov_of(bytes, length);
	const bool writes = shca_access_writes(access);
	struct shca_xfer_buf wire;

	/* Zeroing its unused transform would cost a packet as much as its checks. */
	wire.memory = &iov;
	wire.transform.format = NULL;
	if (!shca_move(access->qp, writes ? &memory->buf : &wire, writes ? &wire : &memory->buf,
		       length))
		return false;
	shca_batch_flush(access->qp);
	return true;
}

bool
shca_sgl_move(struct shca_sgl *sgl, uint32_t offset, uint8_t *bytes, uint32_t length)
{
	struct shca_sgl_walk walk = { sgl->sges, offset, length };

	while (walk.left > 0) {
		const uint32_t done = length - walk.left;
		const uint32_t part = shca_sgl_next_part(&walk).length;
		struct shca_resolved_sgl memory;

		if (!shca_sgl_open(sgl, offset + done, part, &memory) ||
		    !move_resolved(&memory, bytes + done, part))
			return false;
		walk.left = length - done - part;
	}
	return true;
}

bool
shca_resolved_sgl_move(struct shca_resolved_sgl *resolved, uint8_t *bytes, uint32_t length)
{
	return resolved->sges == 1 ? move_resolved(resolved, bytes, length) :
				     shca_sgl_move(resolved->sgl, resolved->offset, bytes, length);
}

static SPECIALIZED bool
move_through_buffer(struct shca_resolved_sgl *to, struct shca_resolved_sgl *from, uint32_t length,
		    bool is_corrupted)
{
	struct shca_qp *worker = to->sgl->access.qp;

	if (!shca_buffer_reserve(&worker->ws.message, length))
		return SHCA_REFUSE(worker, "no memory for a message of %u bytes", length);
	if (!shca_sgl_move(from->sgl, from->offset, worker->ws.message.memory, length))
		return false;
	if (is_corrupted)
		shca_corrupt_if_due(worker, worker->sq.serial, 0, worker->ws.message.memory,
				    length);
	return shca_sgl_move(to->sgl, to->offset, worker->ws.message.memory, length);
}

bool
shca_transfer_through_buffer(struct shca_resolved_sgl *to, struct shca_resolved_sgl *from,
			     uint32_t length)
{
	return move_through_buffer(to, from, length, false);
}

COLD bool
shca_transfer_corrupted(struct shca_resolved_sgl *to, struct shca_resolved_sgl *from,
			uint32_t length)
{
	return move_through_buffer(to, from, length, true);
}

void
shca_sgl_pad(struct shca_sgl *sgl, uint32_t end)
{
	struct shca_sgl_walk walk = { sgl->sges, end - 1, SHCA_CACHE_LINE };
	struct shca_resolved_sgl tail;
	uint64_t length;
	uint8_t *last;

	if (end == 0)
		return;
	/* Start at the message's last byte, so that padding never enters another SGE or iov. */
	length = shca_sgl_next_part(&walk).length;
	if (!shca_sgl_open(sgl, end - 1, length, &tail) || tail.transforms ||
	    tail.buf.memory == NULL)
		return;
	last = shca_cursor_take(&(struct shca_cursor){ tail.buf.memory }, &length);
	if (last != NULL)
		memset(last + 1, 0, MIN(length - 1, ~(uintptr_t)last % SHCA_CACHE_LINE));
}

bool
shca_sgl_may_transform(const struct shca_sgl *sgl)
{
	for (uint32_t i = 0; i < sgl->count; i++) {
		const struct shca_mkey *mkey = shca_find(sgl->access.qp->hca, SHCA_MKEY,
							 sgl->sges[i].key >> PRM_KEY_TAG_BITS);

		if (mkey != NULL && shca_mkey_transforms(mkey))
			return true;
	}
	return false;
}
