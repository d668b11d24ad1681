/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Which mkeys and PSVs the messages on the wire still need. A UMR or SET_PSV that changes none of
 * them does not have to wait for the peer.
 */

#ifndef SHCA_MEM_USE_H
#define SHCA_MEM_USE_H

#include "mem/sgl.h"

/* Marks all that the SGL leads to as used by its QP's current WQE. */
void shca_sgl_note_use(const struct shca_sgl *sgl);

/* The serial of the QP's last message that may need the object. use may be NULL. */
static inline uint64_t
shca_last_use(const struct shca_qp *qp, const struct shca_use *use)
{
	if (use == NULL || use->serial == 0)
		return qp->sq.untracked_upto;
	/* Another QP's mark may have replaced this one's. */
	return use->qpn == qp->object.number ? MAX(use->serial, qp->sq.untracked_upto) : UINT64_MAX;
}

#endif
