/* SPDX-License-Identifier: BSD-3-Clause */

/* The walks from keys to host memory that are too rare to be inlined. */

#include "mem/translate.h"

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

bool
shca_walk_cycles(struct shca_access access, const struct shca_mkey *mkey, uint64_t offset,
		 uint64_t length, unsigned int depth)
{
	const struct prm_strided_header header = prm_strided_header_load(mkey->entries[0]);
	const struct shca_mkey *inner = NULL;
	uint64_t cycle = offset / header.cycle_bytes;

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
