/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Converts a range of an mkey's wire domain, in which WQEs count bytes, into one of its memory
 * domain. The two differ by their signature fields.
 */

#ifndef SHCA_MEM_RANGE_H
#define SHCA_MEM_RANGE_H

#include "mem/bsf.h"
#include "mem/translate.h"

struct shca_range {
	uint64_t offset;
	uint64_t length;
};

/* The source or the destination of a transfer. */
struct shca_xfer_buf {
	const struct shca_iov *memory;
	struct shca_transform transform;
};

/* Each shca_measure_*() checks the range. data is the range without any signature fields. */
static SPECIALIZED bool
shca_measure_blocks(struct shca_qp *qp, struct shca_transform *transform, struct shca_range wire,
		    struct shca_range *memory, struct shca_range *data)
{
	const struct shca_format *format = transform->format;
	const uint32_t size = format->block_size, stride = format->wire_stride;
	const uint32_t rest = (uint32_t)wire.length % stride;
	uint64_t count = (uint32_t)wire.length / stride;

	transform->blocks = count;
	transform->has_tail = rest != 0;
	if (UNLIKELY((wire.offset | rest) != 0)) {
		const uint64_t first = wire.offset / stride;

		if (wire.offset % stride != 0 || first > UINT32_MAX || (rest != 0 && rest != size))
			return SHCA_REFUSE(qp,
					   "%" PRIu64 " bytes at offset %" PRIu64
					   " are not whole blocks of %u",
					   wire.length, wire.offset, stride);
		transform->check.first_block = first;
		memory->offset = first * format->memory_stride;
		data->offset = first * size;
		count += rest != 0;
	}
	memory->length = count * format->memory_stride;
	data->length = count * size;
	return true;
}

static SPECIALIZED bool
shca_measure_message(struct shca_qp *qp, struct shca_transform *transform, struct shca_range wire,
		     struct shca_range *memory, struct shca_range *data)
{
	const struct shca_message_crc *message = &transform->format->message;
	const uint32_t payload = PRM_GET(prm_sig_bsf, transform->check.mkey->bsf, raw_size);
	const uint64_t field = message->ends ? sizeof(uint32_t) : 0;
	const uint64_t wire_size = payload + (message->in_memory ? 0 : field);
	const uint64_t end = wire.offset + wire.length;

	if (wire.offset > payload || (end > payload && end != wire_size))
		return SHCA_REFUSE(qp,
				   "%" PRIu64 " bytes at offset %" PRIu64
				   " do not suit a message of %u bytes and its CRC",
				   wire.length, wire.offset, payload);
	transform->starts_message = message->starts && wire.offset == 0;
	transform->ends_message = message->ends && end == wire_size;
	*data = (struct shca_range){ wire.offset, MIN(end, payload) - wire.offset };
	*memory = *data;
	if (transform->ends_message && message->in_memory)
		memory->length += field;
	return true;
}

/* For a range that ends that many bytes, at least one, into the ciphertext. */
static SPECIALIZED bool
shca_check_tweak(struct shca_qp *qp, const struct shca_transform *transform, uint64_t end)
{
	const uint64_t tweak = shca_bsf_tweak(qp->hca, transform, 0);

	if (UNLIKELY(tweak + end < tweak) && tweak + (end - 1) / transform->format->unit < tweak)
		return SHCA_REFUSE(qp, "the tweak would carry past 64 bits; end the mkey there");
	return true;
}

static SPECIALIZED bool
shca_measure_cipher(struct shca_qp *qp, struct shca_transform *transform,
		    struct shca_range ciphered)
{
	const struct shca_format *format = transform->format;
	const uint64_t end = ciphered.offset + ciphered.length;
	const uint32_t unit = format->unit;

	if (format->block_size == 0) {
		transform->blocks = (uint32_t)ciphered.length / unit;
		transform->has_tail = (uint32_t)ciphered.length % unit != 0;
	}
	if (ciphered.length == 0)
		return true;
	/* Otherwise it is whole data units from the first on. */
	if (UNLIKELY(!format->is_one_pass || transform->has_tail || ciphered.offset != 0)) {
		if (!prm_xts_length_is_valid(ciphered.length, unit) || ciphered.offset % unit != 0)
			return SHCA_REFUSE(qp,
					   "AES-XTS cannot cut %" PRIu64 " bytes at offset %" PRIu64
					   " into units of %u",
					   ciphered.length, ciphered.offset, unit);
		transform->first_unit = ciphered.offset / unit;
	}
	if (!qp->hca->caps.xts_multi_block_be_tweak && end > unit)
		return SHCA_REFUSE(
			qp,
			"this adapter takes one data unit (%u bytes) an mkey, not %" PRIu64
			" bytes",
			unit, end);
	return shca_check_tweak(qp, transform, end);
}

/* The data that an mkey's BSFs cover. Both kinds of BSF have it at the same place. */
static SPECIALIZED uint32_t
shca_raw_size(const struct shca_format *format, const uint8_t *bsf)
{
	return MIN(PRM_GET(prm_sig_bsf, bsf, raw_size),
		   PRM_GET(prm_crypto_bsf, bsf + format->cipher_at, raw_size));
}

/* memory starts out as the wire's range. */
static SPECIALIZED bool
shca_measure(struct shca_qp *qp, struct shca_transform *transform, struct shca_range wire,
	     struct shca_range *memory)
{
	const struct shca_format *format = transform->format;
	const uint32_t raw_size = shca_raw_size(format, transform->check.mkey->bsf);
	struct shca_range data = wire, ciphered;

	if (format->block_size != 0) {
		if (UNLIKELY(!shca_measure_blocks(qp, transform, wire, memory, &data)))
			return false;
	} else if (UNLIKELY(format->has_message) &&
		   !shca_measure_message(qp, transform, wire, memory, &data)) {
		return false;
	}
	if (data.offset > raw_size || data.length > raw_size - data.offset)
		return SHCA_REFUSE(qp, "the transfer ends beyond the BSF's raw data size, %u",
				   raw_size);
	if (format->order >= PRM_ORDER_WIRE_RAW)
		ciphered = data;
	else
		ciphered = format->order == PRM_ORDER_WIRE_WITH_FIELDS ? wire : *memory;
	transform->cipher_length = ciphered.length;
	return format->unit == 0 || shca_measure_cipher(qp, transform, ciphered);
}

/* Checks a range of wire bytes, and appends its memory to the access's iovs. */
static SPECIALIZED bool
shca_xfer_buf_open(struct shca_xfer_buf *buf, const struct shca_access *access,
		   struct shca_mkey *mkey, uint64_t address, uint32_t length)
{
	const struct shca_range wire = { address - mkey->start, length };
	struct shca_range memory = wire;

	buf->transform.format = NULL;
	if (shca_mkey_transforms(mkey)) {
		const struct shca_format *format =
			shca_bsf_format(access->qp, mkey, shca_access_writes(access));

		if (UNLIKELY(format == NULL ||
			     !shca_bsf_bind(access, mkey, format, &buf->transform)) ||
		    (UNLIKELY(format->has_message) &&
		     !shca_bsf_bind_message(access, mkey->bsf, &buf->transform)) ||
		    UNLIKELY(!shca_measure(access->qp, &buf->transform, wire, &memory)))
			return false;
	}
	if (UNLIKELY(!shca_translate(access, mkey, memory.offset, memory.length, 0)))
		return false;
	buf->memory = access->iovs->at;
	return true;
}

#endif
