/* SPDX-License-Identifier: BSD-3-Clause */

/* The WQE that reads PSVs. */

#include "exec/psv.h"
#include "mem/translate.h"

bool
shca_execute_get_psv(struct shca_qp *qp, struct prm_ctrl ctrl)
{
	const struct prm_get_psv segment = prm_get_psv_load(shca_wqe_segment(qp, 1));
	const uint32_t indexes[PRM_MAX_PSVS] = { segment.psv0, segment.psv1, segment.psv2,
						 segment.psv3 };
	const size_t size = (size_t)segment.count * prm_psv_state_size;
	uint8_t states[PRM_MAX_PSVS][prm_psv_state_size];

	if (!shca_check_psv_wqe(qp, &ctrl, prm_get_psv_size))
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
			  .block = psv->syndrome != 0 ? psv->block : 0, .value = psv->value);
	}
	shca_cursor_write(&(struct shca_cursor){ qp->ws.destination.at }, states[0], size);
	return true;
}
