/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * From keys to host memory. Every key, right and range is checked before a byte moves.
 *
 * mem/ reads from the bottom up: translate.c turns a range of an mkey into iovs; bsf.c and range.c
 * work out what its BSFs do to the range; transform.c cuts that into jobs, which batch.c gives to
 * the engines; sgl.c does all of it for each SGE of a message.
 *
 * Errors in mem/. A function returns false or NULL with the reason in the failure of the QP that is
 * executing. A wrong signature is not such an error: the WQE succeeds, and a CQE of its own reports
 * the block.
 */

#ifndef SHCA_MEM_TRANSLATE_H
#define SHCA_MEM_TRANSLATE_H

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

/* The mkey, if this access may use it; otherwise NULL. */
struct shca_mkey *shca_mkey_check(const struct shca_access *access, uint32_t key);

/* Appends a range of the mkey's memory domain. The offset counts from the mkey's start. */
bool shca_translate(const struct shca_access *access, const struct shca_mkey *mkey, uint64_t offset,
		    uint64_t length);

/* Replaces the iovs with a range of a local key that does not transform. */
bool shca_translate_local(struct shca_qp *qp, struct shca_iovs *iovs, uint32_t lkey,
			  uint64_t address, uint64_t length, bool writes);

/* The PSV, if it belongs to the PD; otherwise NULL. */
struct shca_psv *shca_psv_check(struct shca_qp *qp, uint32_t pd, uint32_t index);

/* The DEK, if it belongs to the PD and has that purpose; otherwise NULL. */
const struct shca_dek *shca_dek_check(struct shca_qp *qp, uint32_t pd, uint32_t id,
				      enum prm_key_purpose purpose);

#endif
