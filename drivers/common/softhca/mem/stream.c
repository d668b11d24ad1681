/* SPDX-License-Identifier: BSD-3-Clause */

/* Cuts a message into pieces, and transforms each as its packets come or go. */

#include "mem/stream.h"
#include "engines/codec/codecs.h"

/* A piece and its memory fit the first-level cache together. */
#define PIECE_SIZE 16384

static uint64_t
common_divisor(uint64_t a, uint64_t b)
{
	while (b != 0) {
		const uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/*
 * The fewest wire bytes that are whole blocks and whole data units. They are whole AES blocks too,
 * so that the last piece may have a short unit exactly if the message may.
 */
static uint64_t
grain_of(const struct shca_format *format)
{
	const uint64_t unit = MAX(format->unit, 1);
	const uint64_t ciphered = unit * PRM_AES_BLOCK / common_divisor(unit, PRM_AES_BLOCK);
	const uint64_t block = format->block_size + shca_encrypted_field_size(format);

	if (format->block_size == 0)
		return ciphered;
	return ciphered / common_divisor(ciphered, block) * format->wire_stride;
}

/* For an SGE that starts at that address of the mkey. */
static uint64_t
piece_size(const struct shca_mkey *mkey, const struct shca_format *format, uint64_t address)
{
	const uint64_t grain = grain_of(format);
	const uint64_t to_field =
		PRM_GET(prm_sig_bsf, mkey->bsf, raw_size) - (address - mkey->start);
	/* Rounded up, so that 16 KiB of data make one piece even with their fields. */
	uint64_t size = (PIECE_SIZE + grain - 1) / grain * grain;

	/* No piece may end inside a transaction CRC. */
	while (format->has_message && size - to_field % size < sizeof(uint32_t))
		size += grain;
	return size;
}

static bool
is_inline(const struct shca_sgl *sgl, uint32_t sge)
{
	return sgl->has_inline && sge == 0;
}

/* For each packet, as the program may have invalidated the key, or set it up anew. */
static const struct shca_mkey *
check_key(struct shca_stream *stream, const struct shca_sgl *sgl, uint32_t sge)
{
	const struct shca_mkey *mkey = shca_mkey_check(&sgl->access, sgl->sges[sge].key);

	if (mkey == NULL)
		return NULL;
	if (sge >= stream->sges_begun) {
		stream->sges_begun = sge + 1;
		stream->key_serial = mkey->change.serial;
	} else if (sge + 1 == stream->sges_begun && stream->key_serial != mkey->change.serial) {
		shca_note_failure(sgl->access.qp, "a UMR has changed mkey 0x%x in mid-message",
				  mkey->key);
		return NULL;
	}
	return mkey;
}

/* Makes room in the stage for the piece that has the byte at that offset. */
static bool
choose_piece(struct shca_stream *stream, const struct shca_sgl *sgl, uint32_t offset)
{
	struct shca_sgl_walk walk = { sgl->sges, offset, 1 };
	const uint64_t address = shca_sgl_next_part(&walk).address;
	const struct shca_sge *sge = walk.next - 1;
	const uint32_t within = address - sge->address;
	struct shca_stage *stage = stream->stage;
	struct shca_qp *qp = sgl->access.qp;
	uint64_t size = PIECE_SIZE;
	uint32_t length;

	stage->sge = sge - sgl->sges;
	if (!is_inline(sgl, stage->sge)) {
		const struct shca_mkey *mkey = check_key(stream, sgl, stage->sge);

		if (mkey == NULL)
			return false;
		if (shca_mkey_transforms(mkey)) {
			const struct shca_format *format =
				shca_bsf_format(qp, mkey, shca_access_writes(&sgl->access));

			if (format == NULL)
				return false;
			size = piece_size(mkey, format, sge->address);
		}
	}
	length = MIN(size, sge->length - within / size * size);
	if (!shca_buffer_reserve(&stage->buffer, MAX(length, PIECE_SIZE)))
		return SHCA_REFUSE(qp, "no memory to stage %u bytes", length);
	stage->to_wipe = MAX(stage->to_wipe, length);
	stage->owner = stream;
	stage->start = offset - within % size;
	stage->end = stage->start + length;
	stage->starts_sge = within < size;
	return true;
}

/* Between the stage and memory. A send may end before its last piece does. */
static bool
transform_piece(struct shca_stream *stream, struct shca_sgl *sgl, uint32_t end)
{
	const struct shca_stage *stage = stream->stage;
	uint32_t *const crc_before = &stream->crcs_before[stage->sge];
	/* A PSV in the error state reports nothing. */
	struct shca_psv spent = { .syndrome = PRM_SIG_BAD_GUARD,
				  .value = (uint64_t)*crc_before << 32 };
	struct shca_resolved_sgl memory;
	struct shca_transform *transform = &memory.buf.transform;
	struct shca_psv *running = NULL;

	if (!shca_sgl_open(sgl, stage->start, end - stage->start, &memory))
		return false;
	if (end <= stream->done) {
		transform->check.psv = transform->message_psv = &spent;
	} else if (memory.transforms && transform->format->has_message) {
		running = transform->message_psv;
		/* Another QP may have used the key since the piece before. */
		if (!stage->starts_sge)
			running->value = (uint64_t)stream->crc << 32;
		*crc_before = running->value >> 32;
	}
	if (!shca_resolved_sgl_move(&memory, stage->buffer.memory, end - stage->start))
		return false;
	if (running != NULL)
		stream->crc = running->value >> 32;
	stream->done = MAX(stream->done, end);
	return true;
}

/* Has the stage hold the piece with that offset, filled if bytes come out of it. */
static bool
reach(struct shca_stream *stream, struct shca_sgl *sgl, uint32_t offset)
{
	const struct shca_stage *stage = stream->stage;
	/* A new message may lie where the stage's owner did. */
	const bool has_begun = offset != 0 || stream->done != 0;

	if (has_begun && stage->owner == stream && offset >= stage->start && offset < stage->end)
		return is_inline(sgl, stage->sge) || check_key(stream, sgl, stage->sge) != NULL;
	return choose_piece(stream, sgl, offset) &&
	       (shca_access_writes(&sgl->access) || transform_piece(stream, sgl, stage->end));
}

static bool
move_through_stage(struct shca_stream *stream, struct shca_sgl *sgl, uint32_t offset,
		   uint8_t *bytes, uint32_t length, bool is_last, uint32_t *crc)
{
	const struct shca_stage *stage = stream->stage;
	const uint32_t end = offset + length;

	/* An empty packet may end the message, and with it a piece that waits in the stage. */
	if (length == 0 && is_last && stream->done < offset && shca_access_writes(&sgl->access))
		return reach(stream, sgl, offset - 1) && transform_piece(stream, sgl, offset);
	while (offset < end) {
		uint32_t part;
		uint8_t *staged;

		if (!reach(stream, sgl, offset))
			return false;
		staged = stage->buffer.memory + (offset - stage->start);
		part = MIN(end, stage->end) - offset;
		offset += part;
		if (shca_access_writes(&sgl->access)) {
			memcpy(staged, bytes, part);
			if ((offset == stage->end || is_last) &&
			    !transform_piece(stream, sgl, offset))
				return false;
		} else if (crc != NULL) {
			*crc = shca_crc32_copy(*crc, bytes, staged, part);
		} else {
			memcpy(bytes, staged, part);
		}
		bytes += part;
	}
	return true;
}

/* Returns whether the move has succeeded. */
static bool
wipe_after(struct shca_stage *stage, bool moved, bool is_last)
{
	if ((is_last || !moved) && stage->to_wipe != 0) {
		explicit_bzero(stage->buffer.memory, stage->to_wipe);
		stage->to_wipe = 0;
		stage->owner = NULL;
	}
	return moved;
}

bool
shca_stream_move(struct shca_stream *stream, struct shca_sgl *sgl, uint32_t offset, uint8_t *bytes,
		 uint32_t length, bool is_last)
{
	if (stream->stage == NULL)
		return shca_sgl_move(sgl, offset, bytes, length);
	return wipe_after(stream->stage,
			  move_through_stage(stream, sgl, offset, bytes, length, is_last, NULL),
			  is_last);
}

static bool
sum_out_plainly(struct shca_sgl *sgl, uint32_t offset, uint8_t *bytes, uint32_t length,
		uint32_t *crc)
{
	struct shca_resolved_sgl memory;
	const uint8_t *whole = NULL;

	if (!shca_sgl_open(sgl, offset, length, &memory))
		return false;
	if (!memory.transforms)
		whole = shca_cursor_take_all(&(struct shca_cursor){ memory.buf.memory }, length);
	if (whole != NULL) {
		shca_batch_flush(sgl->access.qp); /* a queued job may write these bytes */
		*crc = shca_crc32_copy(*crc, bytes, whole, length);
		return true;
	}
	if (!shca_resolved_sgl_move(&memory, bytes, length))
		return false;
	*crc = shca_crc32(*crc, bytes, length);
	return true;
}

bool
shca_stream_sum_out(struct shca_stream *stream, struct shca_sgl *sgl, uint32_t offset,
		    uint8_t *bytes, uint32_t length, bool is_last, uint32_t *crc)
{
	if (stream->stage == NULL)
		return length == 0 || sum_out_plainly(sgl, offset, bytes, length, crc);
	return wipe_after(stream->stage,
			  move_through_stage(stream, sgl, offset, bytes, length, is_last, crc),
			  is_last);
}

static uint64_t
wire_length(struct shca_qp *qp, const struct shca_mkey *mkey)
{
	const struct shca_format *format;
	uint32_t raw_size;

	if (!shca_mkey_transforms(mkey))
		return mkey->length;
	format = shca_bsf_format(qp, mkey, true);
	if (format == NULL)
		return 0;
	raw_size = shca_raw_size(format, mkey->bsf);
	if (format->block_size != 0)
		return MIN(mkey->length / format->memory_stride, raw_size / format->block_size) *
		       format->wire_stride;
	if (format->has_message && format->message.ends && !format->message.in_memory)
		return MIN(mkey->length, raw_size) + sizeof(uint32_t);
	return MIN(mkey->length, raw_size);
}

uint64_t
shca_stream_room(struct shca_qp *qp, uint32_t key, uint64_t address)
{
	const struct shca_mkey *mkey = shca_find(qp->hca, SHCA_MKEY, key >> PRM_KEY_TAG_BITS);
	uint64_t length;

	if (mkey == NULL || mkey->key != key || (mkey->flags & PRM_UMR_FREE))
		return 0;
	length = wire_length(qp, mkey);
	return address - mkey->start < length ? length - (address - mkey->start) : 0;
}
