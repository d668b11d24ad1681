/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Who may use an mkey, a PSV or a DEK. Every WQE goes through these checks, and none remembers
 * another's answer.
 */

#ifndef SHCA_MEM_KEYS_H
#define SHCA_MEM_KEYS_H

#include "core/qp.h"

/* One use of a key. */
struct shca_access {
	struct shca_qp *qp; /* whose WQE is executing; it gets the reason for a failure */
	const struct shca_qp *owner; /* the QP whose key it is: the same, or the responder */
	uint32_t right; /* one of the access bits of enum prm_umr_mask */
	uint32_t pd; /* the owner's, or its SRQ's */
	struct shca_cq *cq; /* for signature errors */
	struct shca_iovs *iovs; /* where the memory is appended */
};

static inline bool
shca_access_writes(const struct shca_access *access)
{
	return (access->right & (PRM_UMR_LOCAL_WRITE | PRM_UMR_REMOTE_WRITE | PRM_UMR_ATOMIC)) != 0;
}

const char *shca_right_name(uint32_t right);
COLD void shca_note_missing_key(struct shca_qp *qp, uint32_t key);

static SPECIALIZED bool
shca_mkey_may_use(const struct shca_access *access, const struct shca_mkey *mkey, uint32_t key,
		  uint32_t right)
{
	const struct shca_qp *owner = access->owner;
	struct shca_qp *qp = access->qp;

	if (mkey == NULL || mkey->key != key) {
		shca_note_missing_key(qp, key);
		return false;
	}
	if (mkey->flags & PRM_UMR_FREE)
		return SHCA_REFUSE(qp, "mkey 0x%x is free; a UMR must set it up first", key);
	if (!(mkey->flags & right))
		return SHCA_REFUSE(qp, "mkey 0x%x lacks the right to %s", key,
				   shca_right_name(right));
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

static SPECIALIZED struct shca_mkey *
shca_mkey_find(const struct shca_access *access, uint32_t key, uint32_t right)
{
	struct shca_mkey *mkey = shca_find(access->qp->hca, SHCA_MKEY, key >> PRM_KEY_TAG_BITS);

	return shca_mkey_may_use(access, mkey, key, right) ? mkey : NULL;
}

/* The mkey, if this access may use it; otherwise NULL. */
static SPECIALIZED struct shca_mkey *
shca_mkey_check(const struct shca_access *access, uint32_t key)
{
	return shca_mkey_find(access, key, access->right);
}

/* The PSV, if it belongs to the PD; otherwise NULL. */
static SPECIALIZED struct shca_psv *
shca_psv_check(struct shca_qp *qp, uint32_t pd, uint32_t index)
{
	struct shca_psv *psv = shca_find(qp->hca, SHCA_PSV, index);

	if (psv != NULL && psv->pd == pd)
		return psv;
	shca_note_failure(qp, "PD 0x%x has no PSV 0x%x", pd, index);
	return NULL;
}

/* The DEK, if it belongs to the PD and has that purpose; otherwise NULL. */
static SPECIALIZED const struct shca_dek *
shca_dek_check(struct shca_qp *qp, uint32_t pd, uint32_t id, enum prm_key_purpose purpose)
{
	const struct shca_dek *dek = shca_find(qp->hca, SHCA_DEK, id);

	if (dek != NULL && dek->pd == pd && dek->purpose == purpose)
		return dek;
	shca_note_failure(qp, "PD 0x%x has no %s key with the id 0x%x", pd,
			  purpose == PRM_PURPOSE_XTS ? "XTS" : "GCM", id);
	return NULL;
}

#endif
