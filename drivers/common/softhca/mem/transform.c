/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The transfers that are more than one pass over whole blocks: those with a short last block, with
 * data units that are not the signature's blocks, or with a transaction signature. And plain
 * copies.
 */

#include "mem/transform.h"

/* Goes on from block done, and leaves the cursors at the block that follows. */
static void
run_pass(struct shca_qp *qp, const struct shca_transform *transform, struct shca_block_job tmpl,
	 struct shca_cursor *to, struct shca_cursor *from, uint32_t done, uint32_t count)
{
	struct shca_pass pass = { &tmpl, *to, *from, done };

	shca_job_pack(&tmpl);
	shca_queue_blocks(qp, transform, &pass, count);
	*to = pass.to;
	*from = pass.from;
}

/* The cipher alone. A short last unit is a unit of its own length. */
static void
run_cipher(struct shca_qp *qp, const struct shca_transform *transform, struct shca_cursor *to,
	   struct shca_cursor *from)
{
	const uint32_t unit = transform->format->unit, units = transform->cipher_length / unit;
	struct shca_block_job job = { .block_size = unit, .cipher = transform->format->job.cipher };

	run_pass(qp, transform, job, to, from, 0, units);
	job.block_size = transform->cipher_length % unit;
	if (job.block_size != 0)
		run_pass(qp, transform, job, to, from, units, 1);
}

/* The signatures, with or without the format's cipher. A last block may have no field on the wire.
 */
static void
run_signatures(struct shca_qp *qp, const struct shca_transform *transform, bool with_cipher,
	       struct shca_cursor *to, struct shca_cursor *from)
{
	struct shca_block_job job = transform->format->job;

	if (!with_cipher) {
		job.cipher = SHCA_CIPHER_NONE;
		job.field_in_unit = false;
	}
	run_pass(qp, transform, job, to, from, 0, transform->blocks);
	if (!transform->has_tail)
		return;
	(transform->format->to_memory ? &job.src : &job.dst)->sig.kind = SHCA_SIG_NONE;
	job.copy_mask = 0;
	run_pass(qp, transform, job, to, from, transform->blocks, 1);
}

/* Data units that are not the blocks need a pass of their own, through a buffer. */
static bool
run_two_passes(struct shca_qp *qp, const struct shca_transform *transform, struct shca_cursor *to,
	       struct shca_cursor *from)
{
	const struct shca_block_job *job = &transform->format->job;
	/* A field that is not encrypted is checked before the cipher, and made after it. */
	const bool cipher_first = shca_encrypted_field_size(transform->format) != 0 ?
					  job->cipher == SHCA_CIPHER_DECRYPT :
					  job->src.sig.kind == SHCA_SIG_NONE;
	struct shca_cursor writer, reader;
	struct shca_iov between;

	if (!shca_buffer_reserve(&qp->ws.staged, transform->cipher_length))
		return SHCA_REFUSE(qp, "no memory to stage %u bytes", transform->cipher_length);
	between = shca_iov_of(qp->ws.staged.memory, transform->cipher_length);
	writer = reader = (struct shca_cursor){ &between };
	if (cipher_first) {
		run_cipher(qp, transform, &writer, from);
		run_signatures(qp, transform, false, to, &reader);
	} else {
		run_signatures(qp, transform, false, &writer, from);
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
	if (transform->format != NULL && transform->format->unit != 0) {
		run_cipher(qp, transform, to, from);
		return;
	}
	shca_batch_flush(qp);
	shca_cursor_copy(to, from, shca_to_be_written(qp, length));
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
check_message(struct shca_qp *qp, const struct shca_transform *transform, struct shca_cursor *from,
	      uint32_t crc)
{
	struct shca_check check = transform->check;
	uint32_t stored, differences;
	uint8_t wrong_bytes = 0;

	shca_cursor_read(from, (uint8_t *)&stored, sizeof(stored));
	differences = le32toh(stored) ^ crc;
	for (unsigned int i = 0; i < sizeof(stored); i++)
		wrong_bytes |= (differences >> 8 * i & UINT8_MAX) != 0 ? 0x80 >> i : 0;
	if ((wrong_bytes & transform->format->job.check_mask) == 0)
		return;
	check.psv = transform->message_psv;
	check.stride = PRM_GET(prm_sig_bsf, check.mkey->bsf, raw_size) + sizeof(stored);
	shca_report_fault(qp, &check,
			  &(struct shca_sig_fault){
				  .part = SHCA_PART_GUARD,
				  .stored = (uint64_t)be32toh(stored) << 32,
				  .computed = (uint64_t)be32toh(htole32(crc)) << 32,
			  },
			  PRM_SIG_TYPE_MESSAGE);
}

/* Whether what is written there can be read back: it is memory, and at rising addresses. */
static bool
keeps_output(struct shca_cursor cursor, uint64_t length)
{
	for (uintptr_t end = 1; length > 0;) {
		uint64_t part = length;
		const uintptr_t start = (uintptr_t)shca_cursor_take(&cursor, &part);

		if (start < end)
			return false;
		end = start + part;
		length -= part;
	}
	return true;
}

/* Encrypts a message, and adds its ciphertext to the CRC. */
static bool
encrypt_message(struct shca_qp *qp, const struct shca_transform *transform, struct shca_cursor *to,
		struct shca_cursor *from, uint32_t *crc)
{
	const uint32_t length = transform->cipher_length;
	const bool is_staged = !keeps_output(*to, length);
	struct shca_cursor writer, reader = *to;
	struct shca_iov between;

	if (is_staged) {
		if (!shca_buffer_reserve(&qp->ws.staged, length))
			return SHCA_REFUSE(qp, "no memory to stage %u bytes", length);
		between = shca_iov_of(qp->ws.staged.memory, length);
		writer = reader = (struct shca_cursor){ &between };
	}
	run_unsigned(qp, transform, is_staged ? &writer : to, from, length);
	shca_batch_flush(qp);
	*crc = sum_message(qp, *crc, reader, length);
	if (is_staged)
		shca_cursor_copy(to, &reader, shca_to_be_written(qp, length));
	return true;
}

/* The CRC covers the ciphertext, so it is summed after encryption and before decryption. */
static bool
run_message(struct shca_qp *qp, const struct shca_transform *transform, struct shca_cursor *to,
	    struct shca_cursor *from)
{
	const struct shca_message_crc *message = &transform->format->message;
	struct shca_psv *psv = transform->message_psv;
	const uint32_t length = transform->cipher_length;
	uint32_t crc = transform->starts_message ? message->seed : psv->value >> 32;

	shca_batch_flush(qp);
	if (transform->format->job.cipher == SHCA_CIPHER_ENCRYPT) {
		if (!encrypt_message(qp, transform, to, from, &crc))
			return false;
	} else {
		crc = sum_message(qp, crc, *from, length);
		run_unsigned(qp, transform, to, from, length);
		shca_batch_flush(qp);
	}
	psv->value = (uint64_t)crc << 32;
	if (!transform->ends_message || qp->sq.cut_short)
		return true;
	if (message->in_memory != transform->format->to_memory) {
		check_message(qp, transform, from, ~crc);
	} else {
		crc = htole32(~crc);
		shca_cursor_write(to, (const uint8_t *)&crc, sizeof(crc));
	}
	return true;
}

bool
shca_move_in_steps(struct shca_qp *qp, const struct shca_transform *transform,
		   const struct shca_iov *to_memory, const struct shca_iov *from_memory,
		   uint32_t length)
{
	const struct shca_format *format = transform->format;
	struct shca_cursor to = { to_memory }, from = { from_memory };

	if (format != NULL && format->has_message)
		return run_message(qp, transform, &to, &from);
	if (format == NULL || format->block_size == 0)
		run_unsigned(qp, transform, &to, &from, length);
	else if (format->is_one_pass && !format->job.field_in_unit)
		run_signatures(qp, transform, true, &to, &from);
	else
		return run_two_passes(qp, transform, &to, &from);
	return true;
}
