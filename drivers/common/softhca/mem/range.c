/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Converts a range of an mkey's wire domain, in which WQEs count bytes, into one of its memory
 * domain. The two differ by their signature fields.
 */

#include <inttypes.h>

#include "mem/transform.h"

struct range {
	uint64_t offset;
	uint64_t length;
};

/* Each measure_*() checks the range. data is the range without any signature fields. */
static inline bool
measure_blocks(struct shca_qp *qp, struct shca_transform *transform, struct range wire,
	       struct range *memory, struct range *data)
{
	const uint32_t size = transform->job.block_size;
	const uint32_t wire_stride =
		size + shca_sig_field_size(shca_wire_blocks(transform)->sig.kind);
	const uint32_t memory_stride =
		size + shca_sig_field_size(shca_memory_blocks(transform)->sig.kind);
	const uint64_t first = wire.offset == 0 ? 0 : wire.offset / wire_stride;
	const uint32_t rest = (uint32_t)wire.length % wire_stride;
	uint64_t count;

	if (first * wire_stride != wire.offset || first > UINT32_MAX || (rest != 0 && rest != size))
		return SHCA_REFUSE(
			qp, "%" PRIu64 " bytes at offset %" PRIu64 " are not whole blocks of %u",
			wire.length, wire.offset, wire_stride);
	transform->blocks = (uint32_t)wire.length / wire_stride;
	transform->bare_tail = rest != 0;
	transform->check.first_block = first;
	transform->check.stride = transform->to_memory ? wire_stride : memory_stride;
	shca_job_advance_tags(&transform->job, first);
	count = transform->blocks + transform->bare_tail;
	*memory = (struct range){ first * memory_stride, count * memory_stride };
	*data = (struct range){ first * size, count * size };
	return true;
}

static bool
measure_message(struct shca_qp *qp, struct shca_message_crc *message, struct range wire,
		struct range *memory, struct range *data)
{
	const uint64_t field = message->ends ? sizeof(uint32_t) : 0;
	const uint64_t wire_size = message->payload + (message->in_memory ? 0 : field);
	const uint64_t end = wire.offset + wire.length;

	if (wire.offset > message->payload || (end > message->payload && end != wire_size))
		return SHCA_REFUSE(qp,
				   "%" PRIu64 " bytes at offset %" PRIu64
				   " do not suit a message of %u bytes and its CRC",
				   wire.length, wire.offset, message->payload);
	message->starts = message->starts && wire.offset == 0;
	message->ends = message->ends && end == wire_size;
	*data = (struct range){ wire.offset, MIN(end, message->payload) - wire.offset };
	*memory = *data;
	if (message->ends && message->in_memory)
		memory->length += field;
	return true;
}

static inline bool
measure_cipher(struct shca_qp *qp, struct shca_transform *transform, struct range ciphered)
{
	const uint32_t unit = transform->unit;

	if (ciphered.length == 0)
		return true;
	if (!prm_xts_length_is_valid(ciphered.length, unit) ||
	    (ciphered.offset != 0 && ciphered.offset % unit != 0))
		return SHCA_REFUSE(qp,
				   "AES-XTS cannot cut %" PRIu64 " bytes at offset %" PRIu64
				   " into units of %u",
				   ciphered.length, ciphered.offset, unit);
	if (!qp->hca->caps.xts_multi_block_be_tweak && ciphered.offset + ciphered.length > unit)
		return SHCA_REFUSE(
			qp,
			"this adapter takes one data unit (%u bytes) an mkey, not %" PRIu64
			" bytes",
			unit, ciphered.offset + ciphered.length);
	if (UNLIKELY(shca_tweak_carries(&transform->job, ciphered.offset + ciphered.length)) &&
	    shca_tweak_carries(&transform->job,
			       (ciphered.offset + ciphered.length + unit - 1) / unit))
		return SHCA_REFUSE(qp, "the tweak would carry past 64 bits; end the mkey there");
	if (ciphered.offset != 0)
		shca_job_advance_tweak(qp->hca, &transform->job, ciphered.offset / unit);
	return true;
}

static inline bool
measure(struct shca_qp *qp, struct shca_transform *transform, struct range wire,
	struct range *memory)
{
	struct range data = wire, ciphered;

	if (transform->job.block_size != 0 && !measure_blocks(qp, transform, wire, memory, &data))
		return false;
	if (transform->message.psv != NULL &&
	    !measure_message(qp, &transform->message, wire, memory, &data))
		return false;
	if (data.offset > transform->raw_size || data.length > transform->raw_size - data.offset)
		return SHCA_REFUSE(qp, "the transfer ends beyond the BSF's raw data size, %u",
				   transform->raw_size);
	if (transform->order == PRM_ORDER_WIRE_WITH_FIELDS)
		ciphered = wire;
	else if (transform->order == PRM_ORDER_MEMORY_WITH_FIELDS)
		ciphered = *memory;
	else
		ciphered = data;
	transform->cipher_length = ciphered.length;
	return transform->unit == 0 || measure_cipher(qp, transform, ciphered);
}

bool
shca_xfer_buf_open(struct shca_xfer_buf *buf, const struct shca_access *access,
		   struct shca_mkey *mkey, uint64_t address, uint32_t length)
{
	const struct range wire = { address - mkey->start, length };
	struct range memory = wire;

	buf->transforms = shca_mkey_transforms(mkey);
	if (buf->transforms && (!shca_bsf_read(access, mkey, &buf->transform) ||
				!measure(access->qp, &buf->transform, wire, &memory)))
		return false;
	if (!shca_translate(access, mkey, memory.offset, memory.length))
		return false;
	buf->memory = access->iovs->at;
	return true;
}
