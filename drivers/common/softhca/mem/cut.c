/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Blocks that the end of an iov cuts. Where the engines can resume inside a block, it becomes a job
 * for each part that lies in one place. Only what still straddles a cut goes through a buffer: it
 * is gathered before its job is queued, and scattered once the batch has run. Signed blocks without
 * a cipher need no buffer, and go to pieces.c.
 */

#include "mem/transform.h"

#define MAX_PARTS 16
#define MAX_SCATTERS 32
/* What the buffer may hold before it is emptied, so that it stays in the first-level cache. */
#define BUFFER_IN_CACHE 8192

/* Bytes of the buffer, and where they come from or go. */
struct bounce {
	struct shca_cursor cursor;
	uint8_t *buffer;
	uint32_t length;
};

struct part {
	uint8_t *src;
	uint8_t *dst;
	uint32_t size;
};

struct cuts {
	struct shca_qp *qp;
	bool has_earlier_jobs; /* of other passes, which may write what this one reads */
	size_t buffer_used;
	unsigned int gather_count;
	unsigned int scatter_count;
	/* A block adds one for each part, and one for its field. */
	struct bounce gathers[MAX_PARTS + 1];
	struct bounce scatters[MAX_SCATTERS + MAX_PARTS + 1];
};

/* The next bytes of the cursor in one place: where they are, or else in spare or the buffer. */
static inline uint8_t *
take(struct cuts *cuts, struct shca_cursor *cursor, uint32_t length, bool writes, uint8_t *spare)
{
	uint8_t *memory = shca_cursor_take_all(cursor, length);

	if (memory != NULL) {
		shca_touch(memory, length, writes);
		return memory;
	}
	if (length == 0)
		return NULL;
	if (spare == NULL) {
		spare = cuts->qp->ws.gathered.memory + cuts->buffer_used;
		cuts->buffer_used += roundup(length, SHCA_CACHE_LINE);
	}
	*(writes ? &cuts->scatters[cuts->scatter_count++] : &cuts->gathers[cuts->gather_count++]) =
		(struct bounce){ *cursor, spare, length };
	cursor->offset += length;
	return spare;
}

/* The null key's count too: they go through the buffer in one piece. */
static inline uint64_t
contiguous_bytes(struct shca_cursor cursor, uint64_t most)
{
	shca_cursor_take(&cursor, &most);
	return most;
}

/* Returns how many parts the next block has. All but its last are a multiple of step bytes. */
static unsigned int
find_parts(struct cuts *cuts, struct shca_pass *pass, uint32_t step, struct part *parts)
{
	unsigned int count = 0;

	for (uint32_t left = pass->tmpl->block_size; left > 0; left -= parts[count++].size) {
		const unsigned int gathers = cuts->gather_count;
		struct part *part = &parts[count];

		part->size = left;
		if (step < left) {
			const uint32_t reach = MIN(contiguous_bytes(pass->to, left),
						   contiguous_bytes(pass->from, left));

			part->size = reach == left ? left : MAX(step, reach / step * step);
		}
		part->src = take(cuts, &pass->from, part->size, false, NULL);
		/* What is gathered and also scattered is worked on in place. */
		part->dst = take(cuts, &pass->to, part->size, true,
				 cuts->gather_count > gathers ? part->src : NULL);
	}
	return count;
}

static void
gather(struct cuts *cuts)
{
	if (cuts->gather_count > 0 && cuts->has_earlier_jobs) {
		shca_batch_flush(cuts->qp);
		cuts->has_earlier_jobs = false;
	}
	for (struct bounce *bounce = cuts->gathers; cuts->gather_count > 0;
	     bounce++, cuts->gather_count--)
		shca_cursor_read(&bounce->cursor, bounce->buffer, bounce->length);
}

/* Runs the jobs that use the buffer, and empties it. */
static void
scatter(struct cuts *cuts)
{
	if (cuts->buffer_used == 0)
		return;
	shca_batch_flush(cuts->qp);
	for (struct bounce *bounce = cuts->scatters; cuts->scatter_count > 0;
	     bounce++, cuts->scatter_count--)
		shca_cursor_write(&bounce->cursor, bounce->buffer, bounce->length);
	cuts->has_earlier_jobs = false;
	cuts->buffer_used = 0;
}

static void
queue_cut_block(struct cuts *cuts, const struct shca_transform *transform, struct shca_pass *pass,
		uint32_t step)
{
	const struct shca_block_job *tmpl = pass->tmpl;
	struct shca_qp *qp = cuts->qp;
	struct part parts[MAX_PARTS];
	const unsigned int count = find_parts(cuts, pass, step, parts);
	uint8_t *const src_field =
		take(cuts, &pass->from, tmpl->src.data_stride - tmpl->block_size, false, NULL);
	uint8_t *const dst_field =
		take(cuts, &pass->to, tmpl->dst.data_stride - tmpl->block_size, true, NULL);

	gather(cuts);
	/* The parts of a block run in one batch. */
	if (qp->ws.batch.job_count + count > SHCA_BATCH_JOBS)
		shca_batch_flush(qp);
	for (uint32_t i = 0, start = 0; i < count; start += parts[i++].size) {
		struct shca_block_job *job = shca_job_begin(qp, transform, pass);

		job->src.data = parts[i].src;
		job->src.fields = src_field;
		job->dst.data = parts[i].dst;
		job->dst.fields = dst_field;
		job->blocks = 1;
		job->part_start = start;
		job->part_size = count > 1 ? parts[i].size : 0;
		shca_job_queue(qp, transform, pass, i == count - 1);
	}
	pass->done++;
}

struct shca_pass
shca_queue_cut_blocks(struct shca_qp *qp, const struct shca_transform *transform,
		      struct shca_pass pass, uint32_t end, unsigned int jobs_before)
{
	const uint32_t size = pass.tmpl->block_size;
	const bool has_parts = size > SHCA_PART_ALIGN && size <= MAX_PARTS * SHCA_PART_ALIGN &&
			       shca_job_can_resume(qp->ws.engines, pass.tmpl);
	struct cuts cuts;

	if (pass.tmpl->cipher == SHCA_CIPHER_NONE && (pass.tmpl->src.sig.kind != SHCA_SIG_NONE ||
						      pass.tmpl->dst.sig.kind != SHCA_SIG_NONE)) {
		shca_run_in_pieces(qp, transform, &pass, end);
		return pass;
	}
	cuts.qp = qp;
	cuts.has_earlier_jobs = jobs_before != 0;
	cuts.buffer_used = cuts.gather_count = cuts.scatter_count = 0;
	do {
		queue_cut_block(&cuts, transform, &pass, has_parts ? SHCA_PART_ALIGN : size);
		if (cuts.buffer_used >= BUFFER_IN_CACHE || cuts.scatter_count >= MAX_SCATTERS)
			scatter(&cuts);
		while (pass.done < end && shca_queue_whole_blocks(qp, transform, &pass, end))
			continue;
	} while (pass.done < end);
	scatter(&cuts);
	return pass;
}
