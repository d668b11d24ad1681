/* SPDX-License-Identifier: BSD-3-Clause */

/* Event queue entries: completions that an armed CQ announces, and asynchronous events. */

#ifndef PRM_EQE_H
#define PRM_EQE_H

#include "prm/prm_layout.h"

#define PRM_EQE_SIZE 64

enum prm_event {
	PRM_EVENT_COMPLETION = 0x00,
	PRM_EVENT_ESTABLISHED = 0x02,
	PRM_EVENT_SQ_DRAINED = 0x03,
	PRM_EVENT_CQ_ERROR = 0x04,
	PRM_EVENT_QP_FATAL = 0x05,
	PRM_EVENT_INTERNAL_ERROR = 0x08,
	PRM_EVENT_PORT_CHANGE = 0x09,
	PRM_EVENT_INVALID_REQUEST = 0x10,
	PRM_EVENT_ACCESS_ERROR = 0x11,
	PRM_EVENT_LAST_WQE = 0x13,
	PRM_EVENT_SRQ_LIMIT = 0x14,
};

/*
 * The number is a CQ's for a completion, an SRQ's for a limit, and otherwise a QP's.
 *
 * struct mlx5_eqe in Linux's device.h: event = type, number = cqn of mlx5_eqe_comp or qp_srq_n of
 * mlx5_eqe_qp_srq.
 */
#define PRM_EQE(F) \
	F(event, 0x08, 8) \
	F(number, 0x1c8, 24)
PRM_LAYOUT(prm_eqe, PRM_EQE_SIZE, PRM_EQE);

#define PRM_PORT_DOWN 1
#define PRM_PORT_ACTIVE 4

/*
 * struct mlx5_eqe in Linux's device.h, with mlx5_eqe_port_state as its data: event = type,
 * change = sub_type.
 */
#define PRM_PORT_EQE(F) \
	F(event, 0x08, 8) \
	F(change, 0x18, 8) \
	F(port, 0x140, 4)
PRM_LAYOUT(prm_port_eqe, PRM_EQE_SIZE, PRM_PORT_EQE);

#define PRM_CQ_ERROR_OVERRUN 1

/* struct mlx5_eqe in Linux's device.h, with mlx5_eqe_cq_err as its data: event = type. */
#define PRM_CQ_ERROR_EQE(F) \
	F(event, 0x08, 8) \
	F(cqn, 0x108, 24) \
	F(syndrome, 0x158, 8)
PRM_LAYOUT(prm_cq_error_eqe, PRM_EQE_SIZE, PRM_CQ_ERROR_EQE);

#endif
