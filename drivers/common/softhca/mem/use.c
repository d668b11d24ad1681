/* SPDX-License-Identifier: BSD-3-Clause */

/* Follows a message's keys to their inner keys and PSVs, and marks each. */

#include "mem/use.h"

static struct shca_mkey *
note_key(const struct shca_qp *qp, uint32_t key)
{
	struct shca_mkey *mkey = shca_find(qp->hca, SHCA_MKEY, key >> PRM_KEY_TAG_BITS);

	if (mkey != NULL)
		mkey->use = (struct shca_use){ qp->sq.serial, qp->object.number };
	return mkey;
}

static void
note_inner_keys(struct shca_qp *qp, const struct shca_mkey *mkey)
{
	const bool is_strided =
		mkey->entry_count > 0 &&
		PRM_GET(prm_strided_header, mkey->entries[0], marker) == PRM_STRIDED_MARKER;

	for (uint32_t i = is_strided; i < mkey->entry_count; i++) {
		const struct shca_mkey *inner = note_key(
			qp, is_strided ? PRM_GET(prm_strided_entry, mkey->entries[i], mkey) :
					 PRM_GET(prm_klm, mkey->entries[i], mkey));

		if (inner != NULL && inner->kind == SHCA_MKEY_INDIRECT)
			qp->sq.untracked_upto = qp->sq.serial;
	}
}

/* A field that the BSF does not use can only cause a needless wait. */
static void
note_psvs(const struct shca_qp *qp, const uint8_t *bytes)
{
	const struct prm_sig_bsf bsf = prm_sig_bsf_load(bytes);
	const uint32_t indexes[] = { bsf.mem_psv, bsf.wire_psv, bsf.mem_message_psv,
				     bsf.wire_message_psv };

	for (size_t i = 0; i < ARRAY_DIM(indexes) && bsf.type == PRM_BSF_SIGNATURE; i++) {
		struct shca_psv *psv = shca_find(qp->hca, SHCA_PSV, indexes[i]);

		if (psv != NULL)
			psv->use = (struct shca_use){ qp->sq.serial, qp->object.number };
	}
}

void
shca_sgl_note_use(const struct shca_sgl *sgl)
{
	struct shca_qp *qp = sgl->access.qp;

	for (uint32_t i = sgl->has_inline; i < sgl->count; i++) {
		const struct shca_mkey *mkey = note_key(qp, sgl->sges[i].key);

		if (mkey == NULL || mkey->kind != SHCA_MKEY_INDIRECT)
			continue;
		note_inner_keys(qp, mkey);
		if (shca_mkey_transforms(mkey))
			note_psvs(qp, mkey->bsf);
	}
}
