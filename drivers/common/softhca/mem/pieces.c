/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Signed blocks without a cipher that lie in several places, as those of a strided mkey with three
 * or more entries do. A checksum runs on from piece to piece, so each byte is copied only once.
 */

#include "mem/transform.h"

#define MAX_PIECES 8

/* A cursor, and contiguous bytes that it has already passed but that are not yet used. */
struct side {
	struct shca_cursor cursor;
	uint8_t *at; /* NULL for the null key */
	uint64_t length;
};

/* At least one more byte must be left. */
static ALWAYS_INLINE void
refill(struct side *side)
{
	if (side->length != 0)
		return;
	side->length = UINT64_MAX;
	side->at = shca_cursor_take(&side->cursor, &side->length);
}

static ALWAYS_INLINE uint8_t *
use(struct side *side, size_t length)
{
	uint8_t *at = side->at;

	side->at = at != NULL ? at + length : NULL;
	side->length -= length;
	return at;
}

/* Gives the unused bytes back to the cursor. */
static ALWAYS_INLINE struct shca_cursor
cursor_of(const struct side *side)
{
	return (struct shca_cursor){ side->cursor.iov, side->cursor.offset - side->length };
}

/* The next few bytes: where they lie, or else gathered into spare. */
static ALWAYS_INLINE const uint8_t *
read_bytes(struct side *side, size_t length, uint8_t *spare)
{
	struct shca_cursor cursor;

	refill(side);
	if (LIKELY(side->length >= length && side->at != NULL))
		return use(side, length);
	cursor = cursor_of(side);
	shca_cursor_read(&cursor, spare, length);
	*side = (struct side){ cursor };
	return spare;
}

/* At most a word. */
static ALWAYS_INLINE void
write_bytes(struct side *side, const uint8_t *bytes, size_t length)
{
	struct shca_cursor cursor;

	refill(side);
	if (LIKELY(length == sizeof(uint64_t) && side->length >= length && side->at != NULL)) {
		memmove(use(side, length), bytes, sizeof(uint64_t));
		return;
	}
	cursor = cursor_of(side);
	shca_cursor_write(&cursor, bytes, length);
	*side = (struct side){ cursor };
}

/* Copies a block's data, and returns its checksums. */
static ALWAYS_INLINE struct shca_running_sums
move_data(const struct shca_engines *engines, const struct shca_block_job *job, struct side *to,
	  struct side *from, struct shca_running_sums sums)
{
	struct shca_piece pieces[MAX_PIECES];
	unsigned int count = 0;

	for (uint64_t left = job->block_size; left > 0;) {
		struct shca_piece *piece = &pieces[count++];
		uint8_t word[SHCA_PIECE_ALIGN];
		size_t size;

		refill(from);
		refill(to);
		size = MIN(left, MIN(from->length, to->length)) / sizeof(word) * sizeof(word);
		if (UNLIKELY(size == 0 || from->at == NULL)) {
			/* A word that is cut itself. */
			*piece = (struct shca_piece){ read_bytes(from, sizeof(word), word), NULL,
						      sizeof(word) };
			shca_pieces_add(engines, job, &sums, pieces, count);
			write_bytes(to, piece->src, sizeof(word));
			left -= sizeof(word);
			count = 0;
			continue;
		}
		piece->dst = to->at != from->at ? to->at : NULL;
		piece->src = use(from, size);
		piece->size = size;
		use(to, size);
		left -= size;
		if (left == 0 || count == MAX_PIECES) {
			shca_pieces_add(engines, job, &sums, pieces, count);
			count = 0;
		}
	}
	return sums;
}

/* Whether the next block and its field are in one place on that side. */
static ALWAYS_INLINE bool
is_whole(const struct side *side, uint32_t size, uint32_t stride)
{
	struct shca_cursor cursor = cursor_of(side);

	return shca_count_blocks(&cursor, size, stride, 1) != 0;
}

void
shca_run_in_pieces(struct shca_qp *qp, const struct shca_transform *transform,
		   struct shca_pass *pass, uint32_t end)
{
	const uint32_t size = pass->tmpl->block_size, first = pass->done;
	const uint32_t src_field_size = pass->tmpl->src.data_stride - size;
	const uint32_t dst_field_size = pass->tmpl->dst.data_stride - size;
	const struct shca_running_sums start = shca_pieces_begin(pass->tmpl);
	struct side to = { pass->to }, from = { pass->from };
	struct shca_block_job job;

	shca_batch_flush(qp);
	job = *shca_job_begin(qp, transform, pass);
	job.fault.part = SHCA_PART_NONE;
	do {
		const struct shca_running_sums sums =
			move_data(qp->ws.engines, &job, &to, &from, start);
		uint8_t spare[sizeof(uint64_t)], made[sizeof(uint64_t)];

		shca_pieces_end(&job, pass->done++ - first, sums,
				src_field_size != 0 ? read_bytes(&from, src_field_size, spare) :
						      NULL,
				made);
		if (dst_field_size != 0)
			write_bytes(&to, made, dst_field_size);
	} while (pass->done < end && !(is_whole(&from, size, size + src_field_size) &&
				       is_whole(&to, size, size + dst_field_size)));
	pass->to = cursor_of(&to);
	pass->from = cursor_of(&from);
	if (UNLIKELY(job.fault.part != SHCA_PART_NONE)) {
		struct shca_check check = transform->check;

		check.first_block += first;
		shca_report_fault(qp, &check, &job.fault, PRM_SIG_TYPE_BLOCK);
	}
}
