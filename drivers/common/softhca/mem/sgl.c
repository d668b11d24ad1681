/* SPDX-License-Identifier: BSD-3-Clause */

#include "mem/sgl.h"
#include "core/sigsegv.h"
#include "mem/batch.h"

/* Walks the parts of a range that lie in one place each. */
struct walk {
	const struct shca_place *next;
	uint32_t skip;
	uint32_t left;
};

static inline struct shca_place
next_part(struct walk *walk)
{
	const struct shca_place *place = walk->next;
	struct shca_place part;

	for (; walk->skip >= place->length; place++)
		walk->skip -= place->length;
	part = (struct shca_place){ place->address + walk->skip, place->key,
				    MIN(place->length - walk->skip, walk->left) };
	*walk = (struct walk){ place + 1, 0, walk->left - part.length };
	return part;
}

static inline bool
open_part(const struct shca_access *access, const struct shca_place *part, struct shca_end *end)
{
	struct shca_mkey *mkey = shca_mkey_check(access, part->key);

	return mkey != NULL && shca_end_open(end, access, mkey, part->address, part->length);
}

static bool
open_inline(struct shca_side *side, const struct shca_place *part, struct shca_end *end)
{
	struct shca_spans *spans = side->access.spans;

	if (spans->capacity == 0 && !shca_spans_grow(spans))
		return SHCA_REFUSE(side->access.qp, "no memory to list its buffers");
	spans->at[spans->count++] = shca_span_of(side->bytes + part->address, part->length);
	end->memory = spans->at;
	return true;
}

bool
shca_side_open(struct shca_side *side, uint32_t offset, uint32_t length,
	       struct shca_opening *opening)
{
	struct shca_qp *worker = side->access.qp;
	struct walk walk = { side->places, offset, length };

	opening->side = side;
	opening->offset = offset;
	opening->places = 0;
	opening->transforms = opening->end.transforms = false;
	side->access.spans->count = 0;
	for (; walk.left > 0; opening->places++) {
		const struct shca_place part = next_part(&walk);
		const bool is_inline = side->has_inline && walk.next == &side->places[1];

		if (!(UNLIKELY(is_inline) ? open_inline(side, &part, &opening->end) :
					    open_part(&side->access, &part, &opening->end)))
			return false;
		opening->transforms |= opening->end.transforms;
	}
	if (!UNLIKELY(worker->is_careful))
		return true;
	return (!opening->transforms || shca_workspace_equip(worker)) &&
	       (!worker->hca->config.guard_memory || shca_probe(worker, side->access.spans));
}

static bool
move_opened(struct shca_opening *memory, uint8_t *bytes, uint32_t length)
{
	const struct shca_access *access = &memory->side->access;
	const struct shca_span span = shca_span_of(bytes, length);
	struct shca_end wire;

	/* Zeroing its unused transform would cost a packet as much as its checks. */
	wire.memory = &span;
	wire.transforms = false;
	if (!(shca_access_writes(access) ? shca_move(access->qp, &memory->end, &wire, length) :
					   shca_move(access->qp, &wire, &memory->end, length)))
		return false;
	shca_batch_flush(access->qp);
	return true;
}

bool
shca_side_move(struct shca_side *side, uint32_t offset, uint8_t *bytes, uint32_t length)
{
	struct walk walk = { side->places, offset, length };

	while (walk.left > 0) {
		const uint32_t done = length - walk.left;
		const uint32_t part = next_part(&walk).length;
		struct shca_opening memory;

		if (!shca_side_open(side, offset + done, part, &memory) ||
		    !move_opened(&memory, bytes + done, part))
			return false;
		walk.left = length - done - part;
	}
	return true;
}

bool
shca_opening_move(struct shca_opening *opening, uint8_t *bytes, uint32_t length)
{
	return opening->places == 1 ? move_opened(opening, bytes, length) :
				      shca_side_move(opening->side, opening->offset, bytes, length);
}

/* When several keys of a transfer transform, its wire bytes have to exist somewhere. */
static bool
transfer_through_buffer(struct shca_opening *to, struct shca_opening *from, uint32_t length)
{
	struct shca_qp *worker = to->side->access.qp;

	if (!shca_buffer_reserve(&worker->ws.message, length))
		return SHCA_REFUSE(worker, "no memory for a message of %u bytes", length);
	return shca_side_move(from->side, from->offset, worker->ws.message.memory, length) &&
	       shca_side_move(to->side, to->offset, worker->ws.message.memory, length);
}

bool
shca_transfer(struct shca_opening *to, struct shca_opening *from, uint32_t length)
{
	if (length == 0)
		return true;
	/* Inline bytes would be gone before a queued job ran. */
	if (UNLIKELY((from->transforms && from->places > 1) ||
		     (to->transforms &&
		      (to->places > 1 || from->transforms || from->side->has_inline))))
		return transfer_through_buffer(to, from, length);
	return shca_move(to->side->access.qp, &to->end, &from->end, length);
}

void
shca_side_pad(struct shca_side *side, uint32_t end)
{
	struct walk walk = { side->places, end - 1, SHCA_CACHE_LINE };
	struct shca_opening tail;
	uint64_t length;
	uint8_t *last;

	if (end == 0)
		return;
	/* From the message's last byte on, so that padding never starts a place or a piece of one.
	 */
	length = next_part(&walk).length;
	if (!shca_side_open(side, end - 1, length, &tail) || tail.transforms)
		return;
	last = shca_cursor_take(&(struct shca_cursor){ tail.end.memory }, &length);
	if (last != NULL)
		memset(last + 1, 0, MIN(length - 1, ~(uintptr_t)last % SHCA_CACHE_LINE));
}
