/* SPDX-License-Identifier: BSD-3-Clause */

/* Binds and unbinds memory windows. */

#ifndef SHCA_MEM_MW_H
#define SHCA_MEM_MW_H

#include "core/qp.h"

/* Takes the current WQE, a UMR that leaves the window with these flags. */
bool shca_mw_bind(struct shca_qp *qp, struct shca_mkey *window, struct prm_umr_ctrl umr,
		  uint32_t flags);
/* Does nothing to an mkey that is no bound window. */
void shca_mw_unbind(const struct softhca *hca, struct shca_mkey *window);

#endif
