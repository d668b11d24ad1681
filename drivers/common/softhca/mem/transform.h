/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Cuts a transfer into jobs for the engines. A job takes as many blocks as lie at fixed strides in
 * both the source and the destination.
 */

#ifndef SHCA_MEM_TRANSFORM_H
#define SHCA_MEM_TRANSFORM_H

#include "mem/batch.h"
#include "mem/range.h"

/* A pass of one kind of job over a transfer, and how far it has got. */
struct shca_pass {
	const struct shca_block_job *tmpl; /* with the strides of shca_job_pack() */
	struct shca_cursor to;
	struct shca_cursor from;
	uint32_t done; /* blocks */
};

/*
 * cut.c: the rest of a pass whose next block is not in one place. jobs_before were in the batch
 * when the pass began.
 */
struct shca_pass shca_queue_cut_blocks(struct shca_qp *qp, const struct shca_transform *transform,
				       struct shca_pass pass, uint32_t end,
				       unsigned int jobs_before);
/* pieces.c: does the next block of a pass without a cipher, and the cut ones after it, at once. */
void shca_run_in_pieces(struct shca_qp *qp, const struct shca_transform *transform,
			struct shca_pass *pass, uint32_t end);
/* transform.c: any transfer but one pass over whole blocks. */
bool shca_move_in_steps(struct shca_qp *qp, const struct shca_transform *transform,
			const struct shca_iov *to, const struct shca_iov *from, uint32_t length);

/* All of the amount, unless an injected fault cuts the transfer short. */
static inline uint64_t
shca_to_be_written(const struct shca_qp *qp, uint64_t amount)
{
	return UNLIKELY(qp->sq.cut_short) ? amount / 2 : amount;
}

/*
 * Touches each page of a job's memory before it joins the batch. If the program has protected one,
 * that fails this very WQE, and not whichever is current when the batch runs.
 */
static ALWAYS_INLINE void
shca_touch(volatile uint8_t *bytes, size_t length, bool writes)
{
	volatile uint8_t *const last = bytes + length - 1;

	for (;;) {
		const uint8_t byte = *bytes;

		if (writes)
			*bytes = byte;
		if (((uintptr_t)bytes ^ (uintptr_t)last) < SHCA_SMALLEST_PAGE)
			return;
		bytes += SHCA_SMALLEST_PAGE - (uintptr_t)bytes % SHCA_SMALLEST_PAGE;
	}
}

/* It skips the gaps between the items: another thread may be writing them. */
static ALWAYS_INLINE void
shca_touch_strided(uint8_t *bytes, size_t size, size_t stride, size_t count, bool writes)
{
	if (stride == size)
		shca_touch(bytes, count * size, writes);
	else
		for (size_t i = 0; i < count; i++)
			shca_touch(bytes + i * stride, size, writes);
}

/* How many of the wanted blocks lie at fixed strides from the cursor on. */
static SPECIALIZED uint32_t
shca_count_blocks(struct shca_cursor *cursor, uint32_t size, uint32_t stride, uint32_t wanted)
{
	const struct shca_iov *iov = shca_cursor_iov(cursor);
	const uint64_t left = iov->length - cursor->offset;

	if (iov->base[1] != NULL && (iov->count[0] != size || size + iov->count[1] != stride ||
				     (cursor->offset != 0 && cursor->offset % stride != 0)))
		return 0;
	if (left >= (uint64_t)wanted * stride)
		return wanted;
	return left == stride ? 1 : left / stride;
}

/* Gives a job that many of them, and moves the cursor past. They are not the null key's. */
static SPECIALIZED void
shca_take_blocks(struct shca_cursor *cursor, uint32_t size, uint32_t stride, uint32_t count,
		 struct shca_blocks *blocks, bool writes)
{
	const struct shca_iov *iov = cursor->iov;

	if (iov->base[1] == NULL) {
		uint8_t *const data = iov->base[0] + cursor->offset;

		blocks->data = data;
		blocks->fields = data + size;
		shca_touch(data, (size_t)count * stride, writes);
	} else {
		const uint64_t first = LIKELY(cursor->offset == 0) ? 0 : cursor->offset / stride;

		blocks->data = iov->base[0] + first * iov->stride[0];
		blocks->fields = iov->base[1] + first * iov->stride[1];
		blocks->data_stride = iov->stride[0];
		blocks->field_stride = iov->stride[1];
		shca_touch_strided(blocks->data, size, iov->stride[0], count, writes);
		if (stride != size)
			shca_touch_strided(blocks->fields, stride - size, iov->stride[1], count,
					   writes);
	}
	cursor->offset += (uint64_t)count * stride;
}

static SPECIALIZED void
shca_set_tags(struct shca_sig *sig, const struct shca_sig *tmpl, const uint8_t *section,
	      uint32_t block)
{
	if (tmpl->kind == SHCA_SIG_NONE)
		return;
	sig->app_tag = PRM_GET(prm_dif, section, app_tag);
	sig->ref_tag = PRM_GET(prm_dif, section, ref_tag) + block * tmpl->ref_counts;
}

/* The batch's next job, for the pass's next block, with all but its memory and its count. */
static SPECIALIZED struct shca_block_job *
shca_job_begin(struct shca_qp *qp, const struct shca_transform *transform,
	       const struct shca_pass *pass)
{
	struct shca_block_job *job = &qp->ws.batch.jobs[qp->ws.batch.job_count];
	const struct shca_format *format = transform->format;
	const uint32_t block = transform->check.first_block + pass->done;
	const uint8_t *bsf = transform->check.mkey->bsf;
	const uint64_t unit = transform->first_unit + pass->done;
	const uint64_t low = shca_bsf_tweak(qp->hca, transform, 0);
	const uint64_t high = shca_bsf_tweak(qp->hca, transform, 1);

	SHCA_KEEP_ADDRESS(job);
	shca_copy_chunks(job, pass->tmpl,
			 roundup(offsetof(struct shca_block_job, key), sizeof(shca_chunk)));
	shca_set_tags(&job->src.sig, &pass->tmpl->src.sig, bsf + format->src_section, block);
	shca_set_tags(&job->dst.sig, &pass->tmpl->dst.sig, bsf + format->dst_section, block);
	job->key = transform->key;
	job->tweak[0] = low;
	job->tweak[1] = high;
	if (unit != 0)
		job->tweak[qp->hca->tweak_counts_64] += unit;
	return job;
}

/* The job from shca_job_begin() joins the batch. A full batch runs. */
static SPECIALIZED void
shca_job_queue(struct shca_qp *qp, const struct shca_transform *transform,
	       const struct shca_pass *pass, bool reports)
{
	struct shca_batch *batch = &qp->ws.batch;
	struct shca_check *queued = &batch->checks[batch->job_count];
	const struct shca_check *check = &transform->check;

	queued->psv = NULL;
	if (reports && pass->tmpl->src.sig.kind != SHCA_SIG_NONE) {
		*queued = (struct shca_check){ check->psv,    check->mkey,
					       check->cq,     check->first_block + pass->done,
					       check->stride, check->qpn,
					       check->domain };
		check->psv->change.awaited = check->mkey->change.awaited = true;
	}
	if (UNLIKELY(++batch->job_count == SHCA_BATCH_JOBS))
		shca_batch_flush(qp);
}

/* With the null key as its destination, a job keeps only what its check needs. */
static SPECIALIZED void
shca_job_drop_output(struct shca_block_job *job)
{
	job->dst.sig.kind = SHCA_SIG_NONE;
	job->copy_mask = 0;
	if (job->cipher == SHCA_CIPHER_DECRYPT && job->field_in_unit)
		return;
	job->cipher = SHCA_CIPHER_NONE;
	job->field_in_unit = false;
}

/* Makes one job of the next blocks. False if the first is cut, or is read from the null key. */
static SPECIALIZED bool
shca_queue_whole_blocks(struct shca_qp *qp, const struct shca_transform *transform,
			struct shca_pass *pass, uint32_t end)
{
	const uint32_t size = pass->tmpl->block_size;
	const uint32_t src_stride = pass->tmpl->src.data_stride;
	const uint32_t dst_stride = pass->tmpl->dst.data_stride;
	uint32_t count = UNLIKELY(qp->hca->tweak_counts_64) ? 1 : end - pass->done;
	struct shca_block_job *job;

	count = shca_count_blocks(&pass->from, size, src_stride, count);
	count = shca_count_blocks(&pass->to, size, dst_stride, count);
	if (UNLIKELY(count == 0 || pass->from.iov->base[0] == NULL))
		return false;
	job = shca_job_begin(qp, transform, pass);
	job->blocks = count;
	shca_take_blocks(&pass->from, size, src_stride, count, &job->src, false);
	if (pass->to.iov->base[0] != NULL) {
		shca_take_blocks(&pass->to, size, dst_stride, count, &job->dst, true);
	} else {
		pass->to.offset += (uint64_t)count * dst_stride;
		shca_job_drop_output(job);
	}
	shca_job_queue(qp, transform, pass, true);
	pass->done += count;
	return true;
}

static SPECIALIZED void
shca_queue_blocks(struct shca_qp *qp, const struct shca_transform *transform,
		  struct shca_pass *pass, uint32_t count)
{
	const uint32_t end = pass->done + shca_to_be_written(qp, count);
	const unsigned int jobs_before = qp->ws.batch.job_count;

	while (pass->done < end)
		if (UNLIKELY(!shca_queue_whole_blocks(qp, transform, pass, end)))
			*pass = shca_queue_cut_blocks(qp, transform, *pass, end, jobs_before);
}

/* Moves length wire bytes. At most one buffer transforms. Jobs may stay queued. */
static SPECIALIZED bool
shca_move(struct shca_qp *qp, const struct shca_xfer_buf *to, const struct shca_xfer_buf *from,
	  uint32_t length)
{
	const struct shca_transform *transform =
		to->transform.format != NULL ? &to->transform : &from->transform;
	const struct shca_format *format = transform->format;
	struct shca_pass pass = { NULL, { to->memory, 0 }, { from->memory, 0 }, 0 };

	if (UNLIKELY(format == NULL || !format->is_one_pass || transform->has_tail))
		return shca_move_in_steps(qp, transform, to->memory, from->memory, length);
	pass.tmpl = &format->job;
	shca_queue_blocks(qp, transform, &pass, transform->blocks);
	return true;
}

#endif
