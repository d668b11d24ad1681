/* SPDX-License-Identifier: BSD-3-Clause */

/* Injected faults, as they strike a WQE. */

#ifndef SHCA_EXEC_FAULTS_H
#define SHCA_EXEC_FAULTS_H

#include "exec/slow_path.h"

static inline bool
shca_is_transfer(unsigned int opcode)
{
	return opcode != PRM_OPCODE_NOP && opcode != PRM_OPCODE_UMR &&
	       opcode != PRM_OPCODE_SET_PSV && opcode != PRM_OPCODE_GET_PSV;
}

/* In place of execute, while any fault is armed. */
enum shca_wqe_status shca_execute_amid_faults(struct shca_qp *qp, const struct prm_ctrl *ctrl,
					      shca_handler_t *execute);

#endif
