/* SPDX-License-Identifier: BSD-3-Clause */

/* The WQEs that set and read a PSV. */

#ifndef SHCA_EXEC_PSV_H
#define SHCA_EXEC_PSV_H

#include "mem/batch.h"
#include "mem/keys.h"

bool shca_execute_get_psv(struct shca_qp *qp, struct prm_ctrl ctrl);

static SPECIALIZED bool
shca_check_psv_wqe(struct shca_qp *qp, const struct prm_ctrl *ctrl, unsigned int segment_size)
{
	const unsigned int ds_count = 1 + segment_size / PRM_DS_SIZE;

	if (ctrl->ds_count != ds_count || ctrl->opmod != 0)
		return SHCA_REFUSE(qp, "it has %u segments and opmod %u, not %u and 0",
				   ctrl->ds_count, ctrl->opmod, ds_count);
	return true;
}

static SPECIALIZED bool
shca_psv_set(struct shca_qp *qp, const uint8_t *segment)
{
	struct shca_psv *psv =
		shca_psv_check(qp, qp->context.pd, PRM_GET(prm_set_psv, segment, psv));

	if (UNLIKELY(psv == NULL))
		return false;
	shca_note_change(qp, &psv->change);
	psv->syndrome = 0;
	psv->value = PRM_GET(prm_set_psv, segment, value);
	return true;
}

static SPECIALIZED bool
shca_execute_set_psv(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const uint8_t *segment = shca_wqe_segment(qp, 1);

	if (UNLIKELY(!shca_check_psv_wqe(qp, ctrl, prm_set_psv_size)))
		return false;
	if (PRM_GET(prm_set_psv, segment, syndrome) != 0 ||
	    PRM_GET(prm_set_psv, segment, status) != 0)
		return SHCA_REFUSE(qp, "a syndrome or status other than 0 is not supported");
	return shca_psv_set(qp, segment);
}

#endif
