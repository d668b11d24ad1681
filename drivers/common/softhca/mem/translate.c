/* SPDX-License-Identifier: BSD-3-Clause */

/* The walks from keys to host memory that are too rare to be inlined. */

#include "mem/translate.h"

#define MAX_STRANDS 8

const char *
shca_right_name(uint32_t right)
{
	switch (right) {
	case PRM_UMR_LOCAL_READ:
		return "local read";
	case PRM_UMR_LOCAL_WRITE:
		return "local write";
	case PRM_UMR_REMOTE_READ:
		return "remote read";
	case PRM_UMR_ATOMIC:
		return "atomics";
	default:
		return "remote write";
	}
}

void
shca_note_missing_key(struct shca_qp *qp, uint32_t key)
{
	const bool is_stale = shca_is_retired(qp->hca, SHCA_MKEY, key >> PRM_KEY_TAG_BITS);

	shca_note_failure(qp, "there is no key 0x%x%s", key,
			  is_stale ? ": it was deregistered; give the key of a live region" : "");
}

/* An entry of a strided block, resolved for all the cycles of a range. */
struct strand {
	uint8_t *memory;
	uint32_t count;
	uint32_t stride;
};

/* False unless each entry lies in a direct mkey, for all of those cycles. */
static bool
find_strands(const struct shca_access *access, const struct shca_mkey *mkey, uint32_t entries,
	     uint64_t first_cycle, uint64_t cycles, struct strand *strands)
{
	for (uint32_t i = 0; i < entries; i++) {
		const struct prm_strided_entry entry = prm_strided_entry_load(mkey->entries[1 + i]);
		const struct shca_mkey *inner = NULL;

		strands[i] = (struct strand){ NULL, entry.byte_count, entry.stride };
		if (entry.byte_count == 0 ||
		    !shca_resolve_strided_entry(access, &inner, entry, first_cycle, cycles,
						&strands[i].memory))
			return false;
	}
	return true;
}

static bool
append_strands(const struct shca_access *access, const struct strand *strands, uint32_t entries,
	       uint64_t cycles)
{
	for (uint64_t cycle = 0; cycle < cycles; cycle++) {
		for (const struct strand *strand = strands; strand < strands + entries; strand++) {
			struct shca_iov *iov = shca_access_append(access);

			if (UNLIKELY(iov == NULL))
				return false;
			iov->base[0] = strand->memory + cycle * strand->stride;
			iov->base[1] = NULL;
			iov->length = strand->count;
		}
	}
	return true;
}

bool
shca_walk_cycles(struct shca_access access, const struct shca_mkey *mkey, uint64_t offset,
		 uint64_t length, unsigned int depth)
{
	const struct prm_strided_header header = prm_strided_header_load(mkey->entries[0]);
	const struct shca_mkey *inner = NULL;
	const uint64_t cycles = length / header.cycle_bytes;
	uint64_t cycle = offset / header.cycle_bytes;
	struct strand strands[MAX_STRANDS];

	/* Whole cycles need each entry checked only once. */
	if (cycles > 1 && header.entries <= MAX_STRANDS && offset % header.cycle_bytes == 0 &&
	    find_strands(&access, mkey, header.entries, cycle, cycles, strands)) {
		if (!append_strands(&access, strands, header.entries, cycles))
			return false;
		cycle += cycles;
		length %= header.cycle_bytes;
	}
	for (offset %= header.cycle_bytes; length > 0 && cycle < header.cycles; cycle++) {
		for (uint32_t i = 1; i <= header.entries && length > 0; i++) {
			const struct prm_strided_entry entry =
				prm_strided_entry_load(mkey->entries[i]);
			uint64_t part;

			if (offset >= entry.byte_count) {
				offset -= entry.byte_count;
				continue;
			}
			part = MIN(entry.byte_count - offset, length);
			if (!shca_translate_entry(&access, &inner, entry.mkey,
						  entry.address + cycle * entry.stride + offset,
						  part, depth))
				return false;
			offset = 0;
			length -= part;
		}
	}
	if (length != 0)
		return shca_refuse_short_list(access.qp, mkey);
	return true;
}

bool
shca_translate_nested(struct shca_access access, const struct shca_mkey *mkey, uint64_t offset,
		      uint64_t length, unsigned int depth)
{
	return shca_translate(&access, mkey, offset, length, depth);
}

bool
shca_translate_local(struct shca_qp *qp, struct shca_iovs *iovs, uint32_t lkey, uint64_t address,
		     uint64_t length, bool writes)
{
	const struct shca_access access = {
		.qp = qp,
		.owner = qp,
		.right = writes ? PRM_UMR_LOCAL_WRITE : PRM_UMR_LOCAL_READ,
		.pd = qp->context.pd,
		.iovs = iovs,
	};
	const struct shca_mkey *mkey = NULL;

	iovs->count = 0;
	if (length != 0 && !shca_translate_entry(&access, &mkey, lkey, address, length, 0))
		return shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_PROTECTION);
	return true;
}
