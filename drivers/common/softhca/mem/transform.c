/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Cuts a transfer into jobs for the engines. A job takes as many blocks as lie at fixed strides in
 * both the source and the destination.
 */

#include "mem/transform.h"
#include "mem/batch.h"

#define MAX_FIELD_SIZE 8

static const struct shca_check no_check;

/* All of the amount, unless an injected fault cuts the transfer short. */
static inline uint64_t
to_be_written(const struct shca_qp *qp, uint64_t amount)
{
	return qp->sq.cut_short ? amount / 2 : amount;
}

/* How many of the wanted blocks lie at fixed strides from the cursor on, and where. */
static inline uint32_t
find_blocks(struct shca_cursor *cursor, uint32_t block_size, uint32_t wanted,
	    struct shca_blocks *blocks)
{
	const struct shca_iov *iov = shca_cursor_iov(cursor);
	const uint32_t stride = block_size + shca_sig_field_size(blocks->sig.kind);
	const uint64_t left = iov->length - cursor->offset;

	if (iov->base[1] == NULL) {
		blocks->data = iov->base[0] != NULL ? iov->base[0] + cursor->offset : NULL;
		blocks->fields = blocks->data != NULL ? blocks->data + block_size : NULL;
		blocks->data_stride = blocks->field_stride = stride;
	} else if (iov->count[0] == block_size && block_size + iov->count[1] == stride &&
		   cursor->offset % stride == 0) {
		blocks->data = iov->base[0] + cursor->offset / stride * iov->stride[0];
		blocks->fields = iov->base[1] + cursor->offset / stride * iov->stride[1];
		blocks->data_stride = iov->stride[0];
		blocks->field_stride = iov->stride[1];
	} else {
		return 0;
	}
	return left >= (uint64_t)wanted * stride ? wanted : left / stride;
}

static inline void
queue_job(struct shca_qp *qp, const struct shca_check *check)
{
	struct shca_batch *batch = &qp->ws.batch;

	batch->checks[batch->job_count] = *check;
	if (check->psv != NULL)
		check->psv->change.awaited = check->mkey->change.awaited = true;
	if (++batch->job_count == SHCA_BATCH_JOBS)
		shca_batch_flush(qp);
}

/* With the null key as its destination, a job keeps only what its check needs. */
static void
drop_output(struct shca_block_job *job)
{
	job->dst.sig.kind = SHCA_SIG_NONE;
	job->copy_mask = 0;
	if (job->cipher == SHCA_CIPHER_DECRYPT && job->field_in_unit)
		return;
	job->cipher = SHCA_CIPHER_NONE;
	job->field_in_unit = false;
}

/* A block that straddles iovs goes through a buffer, after all earlier jobs. */
static void
run_split_block(struct shca_qp *qp, const struct shca_block_job *tmpl,
		const struct shca_check *check, struct shca_cursor *to, struct shca_cursor *from)
{
	struct shca_block_job *job = &qp->ws.batch.jobs[0];
	uint8_t *const data = qp->ws.gathered.memory;
	uint8_t *const src_field = data + tmpl->block_size;
	uint8_t *const dst_field = src_field + MAX_FIELD_SIZE;

	shca_batch_flush(qp);
	shca_cursor_read(from, data, tmpl->block_size + shca_sig_field_size(tmpl->src.sig.kind));
	*job = *tmpl;
	job->src = (struct shca_blocks){ data, src_field, tmpl->block_size, MAX_FIELD_SIZE,
					 tmpl->src.sig };
	job->dst = (struct shca_blocks){ data, dst_field, tmpl->block_size, MAX_FIELD_SIZE,
					 tmpl->dst.sig };
	job->blocks = 1;
	queue_job(qp, check);
	shca_batch_flush(qp);
	shca_cursor_write(to, data, tmpl->block_size);
	shca_cursor_write(to, dst_field, shca_sig_field_size(tmpl->dst.sig.kind));
}

/* Leaves the job template, the check and the cursors ready for the block that follows. */
static void
run_blocks(struct shca_qp *qp, struct shca_block_job *tmpl, struct shca_check *check,
	   struct shca_cursor *to, struct shca_cursor *from, uint32_t count)
{
	const uint64_t size = tmpl->block_size;

	count = to_be_written(qp, count);
	while (count > 0) {
		struct shca_block_job *job = &qp->ws.batch.jobs[qp->ws.batch.job_count];
		uint32_t found;

		*job = *tmpl;
		found = find_blocks(from, size, qp->hca->tweak_counts_64 ? 1 : count, &job->src);
		found = find_blocks(to, size, found, &job->dst);
		if (found > 0 && job->src.data != NULL) {
			from->offset += found * (size + shca_sig_field_size(job->src.sig.kind));
			to->offset += found * (size + shca_sig_field_size(job->dst.sig.kind));
			job->blocks = found;
			if (job->dst.data == NULL)
				drop_output(job);
			shca_job_probe(job);
			queue_job(qp, check);
		} else {
			found = 1;
			run_split_block(qp, tmpl, check, to, from);
		}
		shca_job_advance_tags(tmpl, found);
		shca_job_advance_tweak(qp->hca, tmpl, found);
		check->first_block += found;
		count -= found;
	}
}

/* The cipher alone. A short last unit is a unit of its own length. */
static void
run_cipher(struct shca_qp *qp, const struct shca_transform *transform, struct shca_cursor *to,
	   struct shca_cursor *from)
{
	struct shca_check check = no_check;
	struct shca_block_job job = {
		.block_size = transform->unit,
		.cipher = transform->job.cipher,
		.key = transform->job.key,
		.tweak = { transform->job.tweak[0], transform->job.tweak[1] },
	};

	run_blocks(qp, &job, &check, to, from, transform->cipher_length / transform->unit);
	job.block_size = transform->cipher_length % transform->unit;
	if (job.block_size != 0)
		run_blocks(qp, &job, &check, to, from, 1);
}

/* The signatures, with whatever cipher the job has. */
static void
run_signatures(struct shca_qp *qp, struct shca_transform *transform, struct shca_cursor *to,
	       struct shca_cursor *from)
{
	run_blocks(qp, &transform->job, &transform->check, to, from, transform->blocks);
	if (!transform->bare_tail)
		return;
	shca_wire_blocks(transform)->sig.kind = SHCA_SIG_NONE;
	transform->job.copy_mask = 0;
	run_blocks(qp, &transform->job, &transform->check, to, from, 1);
}

/* The size of the fields that the cipher covers along with the data. */
static inline unsigned int
encrypted_field_size(struct shca_transform *transform)
{
	if (transform->order == PRM_ORDER_WIRE_WITH_FIELDS)
		return shca_sig_field_size(shca_wire_blocks(transform)->sig.kind);
	if (transform->order == PRM_ORDER_MEMORY_WITH_FIELDS)
		return shca_sig_field_size(shca_memory_blocks(transform)->sig.kind);
	return 0;
}

/* Data units that are not the blocks need a pass of their own, through a buffer. */
static bool
run_two_passes(struct shca_qp *qp, struct shca_transform *transform, struct shca_cursor *to,
	       struct shca_cursor *from)
{
	const bool decrypts = transform->job.cipher == SHCA_CIPHER_DECRYPT;
	/* A field that is not encrypted is checked before the cipher, and made after it. */
	const bool cipher_first = encrypted_field_size(transform) != 0 ?
					  decrypts :
					  transform->job.src.sig.kind == SHCA_SIG_NONE;
	struct shca_transform signatures = *transform;
	struct shca_cursor writer, reader;
	struct shca_iov between;

	if (!shca_buffer_reserve(&qp->ws.staged, transform->cipher_length))
		return SHCA_REFUSE(qp, "no memory to stage %u bytes", transform->cipher_length);
	between = shca_iov_of(qp->ws.staged.memory, transform->cipher_length);
	writer = reader = (struct shca_cursor){ &between };
	signatures.job.cipher = SHCA_CIPHER_NONE;
	if (cipher_first) {
		run_cipher(qp, transform, &writer, from);
		run_signatures(qp, &signatures, to, &reader);
	} else {
		run_signatures(qp, &signatures, &writer, from);
		run_cipher(qp, transform, to, &reader);
	}
	shca_batch_flush(qp);
	return true;
}

/* A plain copy, or the cipher alone. */
static void
run_unsigned(struct shca_qp *qp, const struct shca_transform *transform, struct shca_cursor *to,
	     struct shca_cursor *from, uint32_t length)
{
	if (transform != NULL && transform->unit != 0) {
		run_cipher(qp, transform, to, from);
		return;
	}
	shca_batch_flush(qp);
	shca_cursor_copy(to, from, to_be_written(qp, length));
}

static uint32_t
sum_message(struct shca_qp *qp, uint32_t crc, struct shca_cursor cursor, uint64_t length)
{
	while (length > 0) {
		uint64_t part = MIN(length, qp->ws.gathered.size);
		struct shca_cursor peek = cursor;

		shca_cursor_take(&peek, &part);
		crc = shca_crc32c_update(
			crc, shca_cursor_view(&cursor, part, qp->ws.gathered.memory), part);
		length -= part;
	}
	return crc;
}

/* Compares the stored transaction CRC, in the bytes that the BSF's check mask selects. */
static void
check_message(struct shca_qp *qp, struct shca_transform *transform, struct shca_cursor *from,
	      uint32_t crc)
{
	struct shca_check *check = &transform->check;
	uint32_t stored, differences;
	uint8_t wrong_bytes = 0;

	shca_cursor_read(from, (uint8_t *)&stored, sizeof(stored));
	differences = le32toh(stored) ^ crc;
	for (unsigned int i = 0; i < sizeof(stored); i++)
		wrong_bytes |= (differences >> 8 * i & UINT8_MAX) != 0 ? 0x80 >> i : 0;
	if ((wrong_bytes & transform->job.check_mask) == 0)
		return;
	check->psv = transform->message.psv;
	check->stride = transform->message.payload + sizeof(stored);
	shca_report_fault(qp, check,
			  &(struct shca_sig_fault){
				  .part = SHCA_PART_GUARD,
				  .stored = (uint64_t)be32toh(stored) << 32,
				  .computed = (uint64_t)be32toh(htole32(crc)) << 32,
			  },
			  PRM_SIG_TYPE_MESSAGE);
}

/* The CRC covers the ciphertext, so it is summed after encryption and before decryption. */
static bool
run_message(struct shca_qp *qp, struct shca_transform *transform, struct shca_cursor *to,
	    struct shca_cursor *from)
{
	const struct shca_message_crc *message = &transform->message;
	const uint32_t length = transform->cipher_length;
	uint32_t crc = message->starts ? message->seed : message->psv->value >> 32;

	shca_batch_flush(qp);
	if (transform->job.cipher == SHCA_CIPHER_ENCRYPT) {
		const struct shca_cursor output = *to;

		run_unsigned(qp, transform, to, from, length);
		shca_batch_flush(qp);
		crc = sum_message(qp, crc, output, length);
	} else {
		crc = sum_message(qp, crc, *from, length);
		run_unsigned(qp, transform, to, from, length);
		shca_batch_flush(qp);
	}
	message->psv->value = (uint64_t)crc << 32;
	if (!message->ends || qp->sq.cut_short)
		return true;
	if (message->in_memory != transform->to_memory) {
		check_message(qp, transform, from, ~crc);
	} else {
		crc = htole32(~crc);
		shca_cursor_write(to, (const uint8_t *)&crc, sizeof(crc));
	}
	return true;
}

bool
shca_move(struct shca_qp *qp, struct shca_xfer_buf *to_buf, struct shca_xfer_buf *from_buf,
	  uint32_t length)
{
	struct shca_cursor to = { to_buf->memory }, from = { from_buf->memory };
	struct shca_transform *transform = NULL;
	unsigned int field_size;

	if (to_buf->transforms)
		transform = &to_buf->transform;
	else if (from_buf->transforms)
		transform = &from_buf->transform;

	if (transform != NULL && transform->message.psv != NULL)
		return run_message(qp, transform, &to, &from);
	if (transform == NULL || transform->job.block_size == 0) {
		run_unsigned(qp, transform, &to, &from, length);
		return true;
	}
	field_size = encrypted_field_size(transform);
	if (transform->unit != 0 && (transform->unit != transform->job.block_size + field_size ||
				     (field_size != 0 && transform->bare_tail)))
		return run_two_passes(qp, transform, &to, &from);
	if (field_size != 0)
		transform->job.field_in_unit = true;
	run_signatures(qp, transform, &to, &from);
	return true;
}
