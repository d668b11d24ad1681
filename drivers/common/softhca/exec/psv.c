/* SPDX-License-Identifier: BSD-3-Clause */

/* The WQEs that set and read a PSV. */

#include "exec/handlers.h"
#include "mem/batch.h"
#include "mem/translate.h"

static bool
check_size(struct shca_qp *qp, const struct prm_ctrl *ctrl, unsigned int segment_size)
{
	const unsigned int ds_count = 1 + segment_size / PRM_DS_SIZE;

	if (ctrl->ds_count != ds_count || ctrl->opmod != 0)
		return SHCA_REFUSE(qp, "it has %u segments and opmod %u, not %u and 0",
				   ctrl->ds_count, ctrl->opmod, ds_count);
	return true;
}

bool
shca_execute_set_psv(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const struct prm_set_psv segment = prm_set_psv_load(shca_wqe_segment(qp, 1));
	struct shca_psv *psv;

	if (!check_size(qp, ctrl, prm_set_psv_size))
		return false;
	if (segment.syndrome != 0 || segment.status != 0)
		return SHCA_REFUSE(qp, "a syndrome or status other than 0 is not supported");
	psv = shca_psv_check(qp, qp->context.pd, segment.psv);
	if (psv == NULL)
		return false;
	shca_note_change(qp, &psv->change);
	psv->syndrome = 0;
	psv->value = segment.value;
	return true;
}

bool
shca_execute_get_psv(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const struct prm_get_psv segment = prm_get_psv_load(shca_wqe_segment(qp, 1));
	const uint32_t indexes[PRM_MAX_PSVS] = { segment.psv0, segment.psv1, segment.psv2,
						 segment.psv3 };
	const size_t size = (size_t)segment.count * prm_psv_state_size;
	uint8_t states[PRM_MAX_PSVS][prm_psv_state_size];

	if (!check_size(qp, ctrl, prm_get_psv_size))
		return false;
	if (segment.count == 0 || segment.count > PRM_MAX_PSVS)
		return SHCA_REFUSE(qp, "it asks for %u PSVs, not 1 to %d", segment.count,
				   PRM_MAX_PSVS);
	if (!shca_translate_local(qp, &qp->ws.destination, segment.lkey, segment.address, size,
				  true))
		return false;
	shca_batch_flush(qp);
	for (uint32_t i = 0; i < segment.count; i++) {
		const struct shca_psv *psv = shca_psv_check(qp, qp->context.pd, indexes[i]);

		if (psv == NULL)
			return false;
		PRM_STORE(prm_psv_state, states[i], .psv = indexes[i], .syndrome = psv->syndrome,
			  .value = psv->value);
	}
	shca_cursor_write(&(struct shca_cursor){ qp->ws.destination.at }, states[0], size);
	return true;
}
