/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * From keys to host memory. Every key, right and range is checked before a byte moves.
 *
 * mem/ reads from the bottom up: keys.h checks an object; this file turns a range of an mkey
 * into iovs; bsf.h and range.h work out what its BSFs do to the range; transform.h cuts that into
 * jobs, which batch.c gives to the engines; sgl.h does all of it for each SGE of a message. What
 * most WQEs need is in the headers, so that the executor gets it as one function.
 *
 * Errors in mem/. A function returns false or NULL with the reason in the failure of the QP that is
 * executing. A wrong signature is not such an error: the WQE succeeds, and a CQE of its own reports
 * the block.
 */

#ifndef SHCA_MEM_TRANSLATE_H
#define SHCA_MEM_TRANSLATE_H

#include <inttypes.h>

#include "mem/keys.h"

/* Replaces the iovs with a range of a local key that does not transform. */
bool shca_translate_local(struct shca_qp *qp, struct shca_iovs *iovs, uint32_t lkey,
			  uint64_t address, uint64_t length, bool writes);
/* shca_translate(), for an indirect mkey that another's entry names. */
bool shca_translate_nested(struct shca_access access, const struct shca_mkey *mkey, uint64_t offset,
			   uint64_t length, unsigned int depth);
/* Any range of a strided block that has been checked, with an iov for each entry of each cycle. */
bool shca_walk_cycles(struct shca_access access, const struct shca_mkey *mkey, uint64_t offset,
		      uint64_t length, unsigned int depth);

/* The keys inside an indirect mkey are used locally, whoever uses that one. */
static SPECIALIZED const struct shca_mkey *
shca_mkey_find_inner(const struct shca_access *access, uint32_t key)
{
	const struct shca_mkey *mkey = shca_mkey_find(
		access, key, shca_access_writes(access) ? PRM_UMR_LOCAL_WRITE : PRM_UMR_LOCAL_READ);

	if (mkey == NULL || !shca_mkey_transforms(mkey))
		return mkey;
	shca_note_failure(access->qp, "mkey 0x%x has a BSF, which only an RDMA's own keys may",
			  key);
	return NULL;
}

static SPECIALIZED bool
shca_mkey_check_range(const struct shca_access *access, const struct shca_mkey *mkey,
		      uint64_t offset, uint64_t length)
{
	if (!shca_mkey_has_range(mkey, offset, length))
		return SHCA_REFUSE(access->qp,
				   "%" PRIu64 " bytes at 0x%" PRIx64
				   " are outside mkey 0x%x, which has %" PRIu64 " at 0x%" PRIx64,
				   length, mkey->start + offset, mkey->key, mkey->length,
				   mkey->start);
	return true;
}

/* An iov to fill in place: building it elsewhere and copying it stalls the store buffer. */
static SPECIALIZED struct shca_iov *
shca_access_append(const struct shca_access *access)
{
	struct shca_iovs *iovs = access->iovs;

	if (UNLIKELY(iovs->count == iovs->capacity) && !shca_iovs_grow(iovs)) {
		shca_note_failure(access->qp, "the memory is in more than %u fragments",
				  iovs->count);
		return NULL;
	}
	return &iovs->at[iovs->count++];
}

/* A range of a direct mkey, or of the null key. */
static SPECIALIZED bool
shca_translate_direct(const struct shca_access *access, const struct shca_mkey *mkey,
		      uint64_t offset, uint64_t length)
{
	struct shca_iov *iov = shca_access_append(access);

	if (UNLIKELY(iov == NULL))
		return false;
	iov->base[0] = mkey->kind == SHCA_MKEY_NULL ? NULL : mkey->memory + offset;
	iov->base[1] = NULL;
	iov->length = length;
	return true;
}

/* *inner is the mkey of the entry before, or NULL: a list mostly repeats one key. */
static SPECIALIZED bool
shca_translate_entry(const struct shca_access *access, const struct shca_mkey **inner, uint32_t key,
		     uint64_t address, uint64_t length, unsigned int depth)
{
	const struct shca_mkey *mkey = *inner;

	if (mkey == NULL || mkey->key != key)
		*inner = mkey = shca_mkey_find_inner(access, key);
	if (UNLIKELY(mkey == NULL))
		return false;
	if (UNLIKELY(mkey->kind == SHCA_MKEY_INDIRECT))
		return shca_translate_nested(*access, mkey, address - mkey->start, length, depth);
	/* Linux has another key for the holes of an indirect mkey, which programs do not get. */
	if (mkey->kind == SHCA_MKEY_NULL && depth > 0)
		return SHCA_REFUSE(access->qp,
				   "an mkey's entry names the null key; give it memory");
	return shca_mkey_check_range(access, mkey, address - mkey->start, length) &&
	       shca_translate_direct(access, mkey, address - mkey->start, length);
}

static inline bool
shca_refuse_short_list(struct shca_qp *qp, const struct shca_mkey *mkey)
{
	return SHCA_REFUSE(qp, "the entries of mkey 0x%x end before its %" PRIu64 " bytes do",
			   mkey->key, mkey->length);
}

/* Entries beyond the range are not checked: existing drivers leave stale ones there. */
static SPECIALIZED bool
shca_walk_list(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
	       uint64_t length, unsigned int depth)
{
	const struct shca_mkey *inner = NULL;

	for (uint32_t i = 0; i < mkey->entry_count; i++) {
		const struct prm_klm klm = prm_klm_load(mkey->entries[i]);
		uint64_t part;

		if (offset >= klm.byte_count) {
			offset -= klm.byte_count;
			continue;
		}
		part = MIN(klm.byte_count - offset, length);
		if (UNLIKELY(!shca_translate_entry(access, &inner, klm.mkey, klm.address + offset,
						   part, depth)))
			return false;
		offset = 0;
		length -= part;
		if (length == 0)
			return true;
	}
	return shca_refuse_short_list(access->qp, mkey);
}

/* Where those cycles of an entry start, if they lie in a direct mkey. *inner is as above. */
static SPECIALIZED bool
shca_resolve_strided_entry(const struct shca_access *access, const struct shca_mkey **inner,
			   struct prm_strided_entry entry, uint64_t first_cycle, uint64_t cycles,
			   uint8_t **memory)
{
	uint64_t offset;

	if (*inner == NULL || (*inner)->key != entry.mkey)
		*inner = shca_mkey_find_inner(access, entry.mkey);
	if (UNLIKELY(*inner == NULL || (*inner)->kind != SHCA_MKEY_DIRECT))
		return false;
	offset = entry.address - (*inner)->start + first_cycle * entry.stride;
	if (UNLIKELY(!shca_mkey_check_range(access, *inner, offset,
					    (cycles - 1) * entry.stride + entry.byte_count)))
		return false;
	*memory = (*inner)->memory + offset;
	return true;
}

/* Whole cycles of two entries in direct mkeys make one iov. False for anything else. */
static SPECIALIZED bool
shca_interleave(const struct shca_access *access, const struct shca_mkey *mkey,
		uint64_t first_cycle, uint64_t cycles, struct shca_iov *iov)
{
	const struct shca_mkey *inner = NULL;

#pragma GCC unroll 2
	for (size_t i = 0; i < ARRAY_DIM(iov->base); i++) {
		const struct prm_strided_entry entry = prm_strided_entry_load(mkey->entries[1 + i]);

		if (UNLIKELY(!shca_resolve_strided_entry(access, &inner, entry, first_cycle, cycles,
							 &iov->base[i])))
			return false;
		iov->count[i] = entry.byte_count;
		iov->stride[i] = entry.stride;
	}
	return true;
}

static SPECIALIZED bool
shca_check_strided(const struct shca_access *access, const struct shca_mkey *mkey,
		   const struct prm_strided_header *header)
{
	uint64_t sum = 0;

	if (access->qp->hca->caps.strided_blocks_disabled)
		return SHCA_REFUSE(access->qp,
				   "mkey 0x%x has a strided block, and this adapter none",
				   mkey->key);
	if (header->entries >= mkey->entry_count)
		return SHCA_REFUSE(access->qp,
				   "the strided block of mkey 0x%x lacks some of its %u entries",
				   mkey->key, header->entries);
	for (uint32_t i = 1; i <= header->entries; i++)
		sum += PRM_GET(prm_strided_entry, mkey->entries[i], byte_count);
	if (sum != header->cycle_bytes || sum == 0)
		return SHCA_REFUSE(
			access->qp,
			"the strided block of mkey 0x%x says %u bytes a cycle, and its entries %" PRIu64,
			mkey->key, header->cycle_bytes, sum);
	return true;
}

/* A strided block (mlx5dv's interleaved layout) repeats its entries, each at its own stride. */
static SPECIALIZED bool
shca_walk_strided(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
		  uint64_t length, unsigned int depth)
{
	const struct prm_strided_header header = prm_strided_header_load(mkey->entries[0]);
	struct shca_iov *iov;

	if (UNLIKELY(!shca_check_strided(access, mkey, &header)))
		return false;
	if (UNLIKELY(offset + length > (uint64_t)header.cycles * header.cycle_bytes))
		return shca_refuse_short_list(access->qp, mkey);
	if (header.entries == ARRAY_DIM(iov->base) && length % header.cycle_bytes == 0 &&
	    (LIKELY(offset == 0) || offset % header.cycle_bytes == 0)) {
		iov = shca_access_append(access);
		if (UNLIKELY(iov == NULL))
			return false;
		iov->length = length;
		if (shca_interleave(access, mkey,
				    LIKELY(offset == 0) ? 0 : offset / header.cycle_bytes,
				    length / header.cycle_bytes, iov))
			return true;
		access->iovs->count--;
	}
	return shca_walk_cycles(*access, mkey, offset, length, depth);
}

/*
 * Appends a range of the mkey's memory domain. The offset counts from the mkey's start, and depth
 * the indirect mkeys that led to this one.
 */
static SPECIALIZED bool
shca_translate(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
	       uint64_t length, unsigned int depth)
{
	if (UNLIKELY(!shca_mkey_check_range(access, mkey, offset, length)))
		return false;
	if (UNLIKELY(length == 0))
		return true;
	if (mkey->kind != SHCA_MKEY_INDIRECT)
		return shca_translate_direct(access, mkey, offset, length);
	if (depth > 0 && depth == access->qp->hca->caps.max_indirection)
		return SHCA_REFUSE(access->qp, "mkey 0x%x lies behind more than %u indirect mkeys",
				   mkey->key, depth - 1);
	if (mkey->entry_count > 0 &&
	    PRM_GET(prm_strided_header, mkey->entries[0], marker) == PRM_STRIDED_MARKER)
		return shca_walk_strided(access, mkey, offset, length, depth + 1);
	return shca_walk_list(access, mkey, offset, length, depth + 1);
}

#endif
