/* SPDX-License-Identifier: BSD-3-Clause */

/* Resolves an SGL's keys, and moves bytes between SGLs or between one and flat memory. */

#include "mem/sgl.h"
#include "core/sigsegv.h"
#include "mem/batch.h"

/* Cuts a range into parts that lie in one SGE each. */
struct walk {
	const struct shca_sge *next;
	uint32_t skip;
	uint32_t left;
};

static inline struct shca_sge
next_part(struct walk *walk)
{
	const struct shca_sge *sge = walk->next;
	struct shca_sge part;

	for (; walk->skip >= sge->length; sge++)
		walk->skip -= sge->length;
	part = (struct shca_sge){ sge->address + walk->skip, sge->key,
				  MIN(sge->length - walk->skip, walk->left) };
	*walk = (struct walk){ sge + 1, 0, walk->left - part.length };
	return part;
}

static inline bool
open_part(const struct shca_access *access, const struct shca_sge *part, struct shca_xfer_buf *buf)
{
	struct shca_mkey *mkey = shca_mkey_check(access, part->key);

	return mkey != NULL && shca_xfer_buf_open(buf, access, mkey, part->address, part->length);
}

static bool
open_inline(struct shca_sgl *sgl, const struct shca_sge *part, struct shca_xfer_buf *buf)
{
	struct shca_iovs *iovs = sgl->access.iovs;

	if (iovs->capacity == 0 && !shca_iovs_grow(iovs))
		return SHCA_REFUSE(sgl->access.qp, "no memory to list its buffers");
	iovs->at[iovs->count++] = shca_iov_of(sgl->bytes + part->address, part->length);
	buf->memory = iovs->at;
	return true;
}

bool
shca_sgl_open(struct shca_sgl *sgl, uint32_t offset, uint32_t length,
	      struct shca_resolved_sgl *resolved)
{
	struct shca_qp *worker = sgl->access.qp;
	struct walk walk = { sgl->sges, offset, length };

	resolved->sgl = sgl;
	resolved->offset = offset;
	resolved->sges = 0;
	resolved->transforms = resolved->buf.transforms = false;
	sgl->access.iovs->count = 0;
	for (; walk.left > 0; resolved->sges++) {
		const struct shca_sge part = next_part(&walk);
		const bool is_inline = sgl->has_inline && walk.next == &sgl->sges[1];

		if (!(UNLIKELY(is_inline) ? open_inline(sgl, &part, &resolved->buf) :
					    open_part(&sgl->access, &part, &resolved->buf)))
			return false;
		resolved->transforms |= resolved->buf.transforms;
	}
	if (!UNLIKELY(worker->needs_slow_path))
		return true;
	return (!resolved->transforms || shca_workspace_alloc(worker)) &&
	       (!worker->hca->config.guard_memory || shca_probe(worker, sgl->access.iovs));
}

static bool
move_resolved(struct shca_resolved_sgl *memory, uint8_t *bytes, uint32_t length)
{
	const struct shca_access *access = &memory->sgl->access;
	const struct shca_iov iov = shca_iov_of(bytes, length);
	struct shca_xfer_buf wire;

	/* Zeroing its unused transform would cost a packet as much as its checks. */
	wire.memory = &iov;
	wire.transforms = false;
	if (!(shca_access_writes(access) ? shca_move(access->qp, &memory->buf, &wire, length) :
					   shca_move(access->qp, &wire, &memory->buf, length)))
		return false;
	shca_batch_flush(access->qp);
	return true;
}

bool
shca_sgl_move(struct shca_sgl *sgl, uint32_t offset, uint8_t *bytes, uint32_t length)
{
	struct walk walk = { sgl->sges, offset, length };

	while (walk.left > 0) {
		const uint32_t done = length - walk.left;
		const uint32_t part = next_part(&walk).length;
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

/* When several keys of a transfer transform, its wire bytes have to exist somewhere. */
static bool
transfer_through_buffer(struct shca_resolved_sgl *to, struct shca_resolved_sgl *from,
			uint32_t length)
{
	struct shca_qp *worker = to->sgl->access.qp;

	if (!shca_buffer_reserve(&worker->ws.message, length))
		return SHCA_REFUSE(worker, "no memory for a message of %u bytes", length);
	return shca_sgl_move(from->sgl, from->offset, worker->ws.message.memory, length) &&
	       shca_sgl_move(to->sgl, to->offset, worker->ws.message.memory, length);
}

bool
shca_transfer(struct shca_resolved_sgl *to, struct shca_resolved_sgl *from, uint32_t length)
{
	if (length == 0)
		return true;
	/* Inline bytes would be gone before a queued job ran. */
	if (UNLIKELY((from->transforms && from->sges > 1) ||
		     (to->transforms &&
		      (to->sges > 1 || from->transforms || from->sgl->has_inline))))
		return transfer_through_buffer(to, from, length);
	return shca_move(to->sgl->access.qp, &to->buf, &from->buf, length);
}

void
shca_sgl_pad(struct shca_sgl *sgl, uint32_t end)
{
	struct walk walk = { sgl->sges, end - 1, SHCA_CACHE_LINE };
	struct shca_resolved_sgl tail;
	uint64_t length;
	uint8_t *last;

	if (end == 0)
		return;
	/* Start at the message's last byte, so that padding never enters another SGE or iov. */
	length = next_part(&walk).length;
	if (!shca_sgl_open(sgl, end - 1, length, &tail) || tail.transforms)
		return;
	last = shca_cursor_take(&(struct shca_cursor){ tail.buf.memory }, &length);
	if (last != NULL)
		memset(last + 1, 0, MIN(length - 1, ~(uintptr_t)last % SHCA_CACHE_LINE));
}
