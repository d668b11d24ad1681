/* SPDX-License-Identifier: BSD-3-Clause */

/* Checks mkeys, PSVs and DEKs, and walks an indirect mkey's entries down to host memory. */

#include "mem/translate.h"

#include <inttypes.h>

static bool walk(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
		 uint64_t length, unsigned int depth);

static const char *
right_name(uint32_t right)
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

static inline bool
may_use(const struct shca_access *access, const struct shca_mkey *mkey, uint32_t key,
	uint32_t right)
{
	const struct shca_qp *owner = access->owner;
	struct shca_qp *qp = access->qp;

	if (mkey == NULL || mkey->key != key)
		return SHCA_REFUSE(qp, "there is no key 0x%x", key);
	if (mkey->flags & PRM_UMR_FREE)
		return SHCA_REFUSE(qp, "mkey 0x%x is free; a UMR must set it up first", key);
	if (!(mkey->flags & right))
		return SHCA_REFUSE(qp, "mkey 0x%x lacks the right to %s", key, right_name(right));
	if (mkey->pd != access->pd && mkey->kind != SHCA_MKEY_NULL)
		return SHCA_REFUSE(qp, "mkey 0x%x belongs to PD 0x%x, not 0x%x", key, mkey->pd,
				   access->pd);
	if (mkey->qpn != PRM_ANY_QP && mkey->qpn != owner->object.number)
		return SHCA_REFUSE(qp, "mkey 0x%x is bound to QP 0x%x", key, mkey->qpn);
	if (shca_is_unfenced(qp, &mkey->change))
		return SHCA_REFUSE(qp, "mkey 0x%x is used after its UMR without a small fence",
				   key);
	return true;
}

static inline struct shca_mkey *
find_mkey(const struct shca_access *access, uint32_t key, uint32_t right)
{
	struct shca_mkey *mkey = shca_find(access->qp->hca, SHCA_MKEY, key >> PRM_KEY_TAG_BITS);

	return may_use(access, mkey, key, right) ? mkey : NULL;
}

struct shca_mkey *
shca_mkey_check(const struct shca_access *access, uint32_t key)
{
	return find_mkey(access, key, access->right);
}

/* The keys inside an indirect mkey are used locally, whoever uses that one. */
static inline const struct shca_mkey *
find_inner(const struct shca_access *access, uint32_t key)
{
	const struct shca_mkey *mkey = find_mkey(
		access, key, shca_access_writes(access) ? PRM_UMR_LOCAL_WRITE : PRM_UMR_LOCAL_READ);

	if (mkey == NULL || !shca_mkey_transforms(mkey))
		return mkey;
	shca_note_failure(access->qp, "mkey 0x%x has a BSF, which only an RDMA's own keys may",
			  key);
	return NULL;
}

static inline bool
check_range(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
	    uint64_t length)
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
static inline struct shca_iov *
append(const struct shca_access *access)
{
	struct shca_iovs *iovs = access->iovs;

	if (UNLIKELY(iovs->count == iovs->capacity) && !shca_iovs_grow(iovs)) {
		shca_note_failure(access->qp, "the memory is in more than %u fragments",
				  iovs->count);
		return NULL;
	}
	return &iovs->at[iovs->count++];
}

static inline bool
translate(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
	  uint64_t length, unsigned int depth)
{
	struct shca_iov *iov;

	if (!check_range(access, mkey, offset, length))
		return false;
	if (length == 0)
		return true;
	if (mkey->kind == SHCA_MKEY_INDIRECT)
		return walk(access, mkey, offset, length, depth);
	iov = append(access);
	if (iov == NULL)
		return false;
	iov->base[0] = mkey->kind == SHCA_MKEY_NULL ? NULL : mkey->memory + offset;
	iov->base[1] = NULL;
	iov->length = length;
	return true;
}

static inline bool
translate_entry(const struct shca_access *access, uint32_t key, uint64_t address, uint64_t length,
		unsigned int depth)
{
	const struct shca_mkey *mkey = find_inner(access, key);

	/* Linux has another key for the holes of an indirect mkey, which programs do not get. */
	if (UNLIKELY(mkey != NULL && mkey->kind == SHCA_MKEY_NULL && depth > 0))
		return SHCA_REFUSE(access->qp,
				   "an mkey's entry names the null key; give it memory");
	return mkey != NULL && translate(access, mkey, address - mkey->start, length, depth);
}

static bool
refuse_short_list(const struct shca_access *access, const struct shca_mkey *mkey)
{
	return SHCA_REFUSE(access->qp,
			   "the entries of mkey 0x%x end before its %" PRIu64 " bytes do",
			   mkey->key, mkey->length);
}

/* Entries beyond the range are not checked: existing drivers leave stale ones there. */
static inline bool
walk_list(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
	  uint64_t length, unsigned int depth)
{
	for (uint32_t i = 0; i < mkey->entry_count; i++) {
		const struct prm_klm klm = prm_klm_load(mkey->entries[i]);
		uint64_t part;

		if (offset >= klm.byte_count) {
			offset -= klm.byte_count;
			continue;
		}
		part = MIN(klm.byte_count - offset, length);
		if (!translate_entry(access, klm.mkey, klm.address + offset, part, depth))
			return false;
		offset = 0;
		length -= part;
		if (length == 0)
			return true;
	}
	return refuse_short_list(access, mkey);
}

/* Whole cycles of two entries in direct mkeys make one iov. False for anything else. */
static bool
interleave(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t first_cycle,
	   uint64_t cycles, struct shca_iov *iov)
{
	iov->length = 0;
	for (size_t i = 0; i < ARRAY_DIM(iov->base); i++) {
		const struct prm_strided_entry entry = prm_strided_entry_load(mkey->entries[1 + i]);
		const struct shca_mkey *inner = find_inner(access, entry.mkey);
		uint64_t offset;

		if (inner == NULL || inner->kind != SHCA_MKEY_DIRECT)
			return false;
		offset = entry.address - inner->start + first_cycle * entry.stride;
		if (!check_range(access, inner, offset,
				 (cycles - 1) * entry.stride + entry.byte_count))
			return false;
		iov->base[i] = inner->memory + offset;
		iov->count[i] = entry.byte_count;
		iov->stride[i] = entry.stride;
		iov->length += cycles * entry.byte_count;
	}
	return true;
}

static bool
check_strided(const struct shca_access *access, const struct shca_mkey *mkey,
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
static bool
walk_strided(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
	     uint64_t length, unsigned int depth)
{
	const struct prm_strided_header header = prm_strided_header_load(mkey->entries[0]);
	struct shca_iov iov;
	uint64_t cycle;

	if (!check_strided(access, mkey, &header))
		return false;
	if (offset + length > (uint64_t)header.cycles * header.cycle_bytes)
		return refuse_short_list(access, mkey);
	cycle = offset / header.cycle_bytes;
	offset %= header.cycle_bytes;
	if (header.entries == ARRAY_DIM(iov.base) && offset == 0 &&
	    length % header.cycle_bytes == 0 &&
	    interleave(access, mkey, cycle, length / header.cycle_bytes, &iov) &&
	    iov.length == length) {
		struct shca_iov *last = append(access);

		if (last != NULL)
			*last = iov;
		return last != NULL;
	}

	for (; length > 0 && cycle < header.cycles; cycle++) {
		for (uint32_t i = 1; i <= header.entries && length > 0; i++) {
			const struct prm_strided_entry entry =
				prm_strided_entry_load(mkey->entries[i]);
			uint64_t part;

			if (offset >= entry.byte_count) {
				offset -= entry.byte_count;
				continue;
			}
			part = MIN(entry.byte_count - offset, length);
			if (!translate_entry(access, entry.mkey,
					     entry.address + cycle * entry.stride + offset, part,
					     depth))
				return false;
			offset = 0;
			length -= part;
		}
	}
	if (length != 0)
		return refuse_short_list(access, mkey);
	return true;
}

static bool
walk(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
     uint64_t length, unsigned int depth)
{
	if (depth == access->qp->hca->caps.max_indirection)
		return SHCA_REFUSE(access->qp, "mkey 0x%x lies behind more than %u indirect mkeys",
				   mkey->key, depth - 1);
	if (mkey->entry_count > 0 &&
	    PRM_GET(prm_strided_header, mkey->entries[0], marker) == PRM_STRIDED_MARKER)
		return walk_strided(access, mkey, offset, length, depth + 1);
	return walk_list(access, mkey, offset, length, depth + 1);
}

bool
shca_translate(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
	       uint64_t length)
{
	return translate(access, mkey, offset, length, 0);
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

	iovs->count = 0;
	if (length != 0 && !translate_entry(&access, lkey, address, length, 0))
		return shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_PROTECTION);
	return true;
}

struct shca_psv *
shca_psv_check(struct shca_qp *qp, uint32_t pd, uint32_t index)
{
	struct shca_psv *psv = shca_find(qp->hca, SHCA_PSV, index);

	if (psv != NULL && psv->pd == pd)
		return psv;
	shca_note_failure(qp, "PD 0x%x has no PSV 0x%x", pd, index);
	return NULL;
}

const struct shca_dek *
shca_dek_check(struct shca_qp *qp, uint32_t pd, uint32_t id, enum prm_key_purpose purpose)
{
	const struct shca_dek *dek = shca_find(qp->hca, SHCA_DEK, id);

	if (dek != NULL && dek->pd == pd && dek->purpose == purpose)
		return dek;
	shca_note_failure(qp, "PD 0x%x has no %s key with the id 0x%x", pd,
			  purpose == PRM_PURPOSE_XTS ? "XTS" : "GCM", id);
	return NULL;
}
