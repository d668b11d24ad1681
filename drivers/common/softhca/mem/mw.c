/* SPDX-License-Identifier: BSD-3-Clause */

/* Memory windows: indirect mkeys that are checked when they are bound, and hold their region. */

#include <inttypes.h>

#include "core/qp.h"
#include "mem/mw.h"

void
shca_mw_unbind(const struct softhca *hca, struct shca_mkey *window)
{
	/* Only a closing adapter destroys the region first. */
	struct shca_object *region = shca_find(hca, SHCA_MKEY, window->region);

	if (region != NULL)
		region->users--;
	window->region = 0;
}

static bool
may_bind(struct shca_qp *qp, const struct shca_mkey *region, const struct prm_klm *range,
	 uint32_t rights)
{
	if (region == NULL || region->key != range->mkey || region->pd != qp->context.pd)
		return SHCA_REFUSE(qp, "PD 0x%x has no region 0x%x", qp->context.pd, range->mkey);
	if (!region->takes_windows)
		return SHCA_REFUSE(qp, "region 0x%x was registered without IBV_ACCESS_MW_BIND",
				   region->key);
	if ((rights & (PRM_UMR_REMOTE_WRITE | PRM_UMR_ATOMIC)) &&
	    !(region->flags & PRM_UMR_LOCAL_WRITE))
		return SHCA_REFUSE(qp, "the window allows writes, and region 0x%x no local ones",
				   region->key);
	if (!shca_mkey_has_range(region, range->address - region->start, range->byte_count))
		return SHCA_REFUSE(qp, "%u bytes at 0x%" PRIx64 " are outside region 0x%x",
				   range->byte_count, range->address, region->key);
	return true;
}

bool
shca_mw_bind(struct shca_qp *qp, struct shca_mkey *window, struct prm_umr_ctrl umr, uint32_t flags)
{
	const struct prm_klm range = prm_klm_load(shca_wqe_segment(qp, PRM_UMR_HEADER_DS));
	struct shca_mkey *region = shca_find(qp->hca, SHCA_MKEY, range.mkey >> PRM_KEY_TAG_BITS);

	if (flags & PRM_UMR_FREE) {
		shca_mw_unbind(qp->hca, window);
		return true;
	}
	if (!umr.is_inline || umr.translation_octowords == 0)
		return SHCA_REFUSE(qp, "window 0x%x needs its region as an inline entry",
				   window->key);
	if (!may_bind(qp, region, &range, flags))
		return false;
	shca_mw_unbind(qp->hca, window);
	window->region = region->object.number;
	region->object.users++;
	return true;
}
