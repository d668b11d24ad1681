/* SPDX-License-Identifier: BSD-3-Clause */

/* The UMR (user-mode memory registration) WQE: new entries, BSFs or fields for an mkey. */

#ifndef SHCA_EXEC_UMR_H
#define SHCA_EXEC_UMR_H

#include "mem/batch.h"
#include "mem/mw.h"
#include "mem/translate.h"

#define SHCA_UMR_FLAG_BITS \
	(PRM_UMR_REMOTE_INVALIDATE | PRM_UMR_SIGERR_COUNT | PRM_UMR_BSF_ENABLE | \
	 PRM_UMR_LOCAL_READ | PRM_UMR_LOCAL_WRITE | PRM_UMR_REMOTE_READ | PRM_UMR_REMOTE_WRITE | \
	 PRM_UMR_ATOMIC | PRM_UMR_FREE)
/* All that a driver changes from op to op. */
#define SHCA_UMR_USUAL_BITS (PRM_UMR_LENGTH | PRM_UMR_FREE | PRM_UMR_SIGERR_COUNT)

/* libmlx5 binds a free window by the key that it first had, whatever its tag has become. */
static SPECIALIZED bool
shca_umr_names(const struct shca_mkey *mkey, uint32_t key, const struct prm_umr_ctrl *umr)
{
	return mkey->key == key || ((mkey->flags & PRM_UMR_FREE) && (umr->mask & PRM_UMR_KEY_TAG));
}

static SPECIALIZED bool
shca_umr_may_change(struct shca_qp *qp, const struct shca_mkey *mkey, uint32_t key,
		    const struct prm_umr_ctrl *umr)
{
	if (mkey == NULL || !shca_umr_names(mkey, key, umr) || mkey->pd != qp->context.pd)
		return SHCA_REFUSE(qp, "PD 0x%x has no mkey 0x%x", qp->context.pd, key);
	if (!mkey->umr_enabled)
		return SHCA_REFUSE(qp, "mkey 0x%x was made without umr_en", key);
	if (umr->free_check != PRM_FREE_CHECK_NONE &&
	    umr->free_check != (mkey->flags & PRM_UMR_FREE ? PRM_FREE_CHECK_MUST_BE_FREE :
							     PRM_FREE_CHECK_MUST_BE_IN_USE))
		return SHCA_REFUSE(qp, "mkey 0x%x is %s, which fails free check %u", key,
				   mkey->flags & PRM_UMR_FREE ? "free" : "in use", umr->free_check);
	if (umr->check_qpn && mkey->qpn != PRM_ANY_QP && mkey->qpn != qp->object.number)
		return SHCA_REFUSE(qp, "mkey 0x%x is bound to QP 0x%x", key, mkey->qpn);
	if (umr->mask & PRM_UMR_PD)
		return SHCA_REFUSE(qp, "only the kernel may move an mkey to another PD");
	if (umr->has_offset && (umr->bsf_octowords | umr->offset_high))
		return SHCA_REFUSE(qp, "the adapter does not replace part of a translation list");
	if (umr->translation_octowords % PRM_ENTRY_ALIGN != 0 ||
	    umr->translation_octowords > mkey->entry_capacity)
		return SHCA_REFUSE(qp, "%u entries: mkey 0x%x takes a multiple of 4 up to %u",
				   umr->translation_octowords, key, mkey->entry_capacity);
	if (umr->bsf_octowords % PRM_BSF_DS != 0 || umr->bsf_octowords > mkey->bsf_capacity)
		return SHCA_REFUSE(qp, "%u BSF octowords: mkey 0x%x takes a multiple of 4 up to %u",
				   umr->bsf_octowords, key, mkey->bsf_capacity);
	return true;
}

/* The pointer's byte count is ignored: drivers disagree on what it holds. */
static inline bool
shca_umr_fetch_entries(struct shca_qp *qp, struct shca_mkey *mkey, struct prm_umr_ctrl umr)
{
	const struct prm_data list = prm_data_load(shca_wqe_segment(qp, PRM_UMR_HEADER_DS));
	const size_t size = (size_t)umr.translation_octowords * PRM_DS_SIZE;

	if (umr.bsf_octowords != 0)
		return SHCA_REFUSE(qp, "a BSF must be inline");
	if (list.address % PRM_LIST_ALIGN != 0)
		return SHCA_REFUSE(qp, "the list of entries is not aligned to %d bytes",
				   PRM_LIST_ALIGN);
	if (UNLIKELY(!shca_translate_local(qp, &qp->ws.source, list.lkey, list.address, size,
					   false)))
		return false;
	shca_batch_flush(qp);
	shca_cursor_read(&(struct shca_cursor){ qp->ws.source.at }, mkey->entries[0], size);
	return true;
}

static SPECIALIZED uint32_t
shca_umr_flags(const struct shca_mkey *mkey, const uint8_t *mkc, uint64_t mask)
{
	const struct prm_mkc context = prm_mkc_load(mkc);
	const uint32_t changed = mask & SHCA_UMR_FLAG_BITS;

	return (mkey->flags & ~changed) | shca_mkey_flags(&context, changed);
}

static SPECIALIZED void
shca_umr_apply(struct shca_mkey *mkey, const uint8_t *mkc, uint64_t mask)
{
	mkey->flags = shca_umr_flags(mkey, mkc, mask);
	if (mask & PRM_UMR_LENGTH)
		mkey->length = PRM_GET(prm_mkc, mkc, length);
	if (mask & PRM_UMR_START_ADDRESS)
		mkey->start = PRM_GET(prm_mkc, mkc, start_address);
	if (mask & PRM_UMR_KEY_TAG)
		mkey->key =
			mkey->object.number << PRM_KEY_TAG_BITS | PRM_GET(prm_mkc, mkc, key_tag);
	if (mask & PRM_UMR_QPN)
		mkey->qpn = PRM_GET(prm_mkc, mkc, qpn);
}

static __attribute__((noinline, unused)) void
shca_umr_apply_any(struct shca_mkey *mkey, const uint8_t *mkc, uint64_t mask)
{
	shca_umr_apply(mkey, mkc, mask);
}

/* Changes the mkey, once the UMR has passed its checks. */
static SPECIALIZED void
shca_umr_commit(struct shca_qp *qp, struct shca_mkey *mkey, const struct prm_umr_ctrl *umr,
		const uint8_t *wqe)
{
	const uint8_t *mkc = wqe + prm_ctrl_size + prm_umr_ctrl_size;
	const uint32_t entries = umr->translation_octowords;

	shca_note_change(qp, &mkey->change);
	if (umr->is_inline)
		shca_copy_wqebbs(mkey->entries[0], wqe + PRM_UMR_HEADER_SIZE,
				 entries / PRM_DS_PER_WQEBB);
	if (entries != 0)
		mkey->entry_count = entries;
	if (umr->bsf_octowords != 0) {
		const uint8_t *bsf = wqe + PRM_UMR_HEADER_SIZE + (size_t)entries * PRM_DS_SIZE;

		shca_copy_wqebbs(mkey->bsf, bsf, 1);
		if (umr->bsf_octowords > PRM_BSF_DS)
			shca_copy_wqebbs(mkey->bsf + PRM_BSF_SIZE, bsf + PRM_BSF_SIZE, 1);
		mkey->bsf_octowords = umr->bsf_octowords;
	}
	/* The compiler drops the other fields from the first call. */
	if (LIKELY((umr->mask & ~SHCA_UMR_USUAL_BITS) == 0))
		shca_umr_apply(mkey, mkc, (uint32_t)umr->mask & SHCA_UMR_USUAL_BITS);
	else
		shca_umr_apply_any(mkey, mkc, umr->mask);
}

static SPECIALIZED bool
shca_execute_umr(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const struct prm_umr_ctrl umr = prm_umr_ctrl_load(qp->sq.wqe + prm_ctrl_size);
	const uint8_t *mkc = qp->sq.wqe + prm_ctrl_size + prm_umr_ctrl_size;
	const uint32_t entries = umr.translation_octowords;
	const uint32_t body = umr.is_inline ? entries + umr.bsf_octowords : 1;
	struct shca_mkey *mkey = shca_find(qp->hca, SHCA_MKEY, ctrl->operand >> PRM_KEY_TAG_BITS);

	if (ctrl->ds_count != PRM_UMR_HEADER_DS + body)
		return SHCA_REFUSE(qp, "it has %u segments, which does not suit its header",
				   ctrl->ds_count);
	if (qp->hca->caps.umr_fence == PRM_UMR_FENCE_STRONG && ctrl->fence != PRM_FENCE_STRONG)
		return SHCA_REFUSE(qp, "this adapter needs a strong fence on a UMR");
	if (!shca_umr_may_change(qp, mkey, ctrl->operand, &umr) ||
	    (UNLIKELY(mkey->is_window) &&
	     !shca_mw_bind(qp, mkey, umr, shca_umr_flags(mkey, mkc, umr.mask))))
		return shca_set_syndrome(qp, PRM_SYNDROME_BIND);
	if (UNLIKELY(!umr.is_inline) && !shca_umr_fetch_entries(qp, mkey, umr))
		return false;
	shca_umr_commit(qp, mkey, &umr, qp->sq.wqe);
	return true;
}

#endif
