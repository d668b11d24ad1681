/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds the CQE of a send WQE, for success or for an error. */

#include "core/cqe.h"

void
shca_post_completion(struct shca_qp *qp, const struct shca_completion *completion)
{
	uint8_t cqe[PRM_CQE_SIZE];

	PRM_STORE(prm_cqe, cqe, .user_index = qp->context.user_index,
		  .byte_count = completion->byte_count, .wqe_opcode = completion->opcode,
		  .qpn = qp->object.number, .wqe_index = completion->wqe_index,
		  .opcode = PRM_CQE_REQUESTER);
	/* Reading the clock would be a large part of an op's cost on a loopback-only QP. */
	if (UNLIKELY(qp->needs_slow_path))
		PRM_SET(prm_cqe, cqe, timestamp, shca_qp_timestamp(qp));
	shca_qp_post(qp, qp->send_cq, cqe);
}

void
shca_post_error(struct shca_qp *qp, const struct shca_failure *failure, uint16_t wqe_index,
		unsigned int opcode)
{
	uint8_t cqe[PRM_CQE_SIZE];

	shca_count(qp,
		   failure->syndrome == PRM_SYNDROME_FLUSHED ? SHCA_REQUESTER_FLUSHES :
							       SHCA_REQUESTER_ERRORS,
		   1);
	PRM_STORE(prm_error_cqe, cqe, .user_index = qp->context.user_index,
		  .hardware_syndrome = failure->hardware_syndrome,
		  .vendor_syndrome = failure->vendor_syndrome, .syndrome = failure->syndrome,
		  .wqe_opcode = opcode, .qpn = qp->object.number, .wqe_index = wqe_index,
		  .opcode = PRM_CQE_REQUESTER_ERROR);
	shca_qp_post(qp, qp->send_cq, cqe);
}
