/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * InfiniBand's transport headers (volume 1, chapter 9), in the order in which they follow UDP.
 *
 * A layout is whole quadwords and these are not: SHCA_*_SIZE is the size on the wire. A store may
 * zero four bytes more, which the next header, the payload or the ICRC then overwrites.
 */

#ifndef SHCA_ROCE_HEADERS_H
#define SHCA_ROCE_HEADERS_H

#include "prm/prm_layout.h"

#define PRM_BTH(F) \
	F(transport, 0x00, 3) \
	F(operation, 0x03, 5) \
	F(solicited, 0x08, 1) \
	F(pad, 0x0a, 2) \
	F(version, 0x0c, 4) \
	F(pkey, 0x10, 16) \
	F(congestion, 0x20, 8) \
	F(qpn, 0x28, 24) \
	F(ack_request, 0x40, 1) \
	F(psn, 0x48, 24)
PRM_LAYOUT(prm_bth, 16, PRM_BTH);
#define SHCA_BTH_SIZE 12

#define PRM_DETH(F) \
	F(qkey, 0x00, 32) \
	F(source_qpn, 0x28, 24)
PRM_LAYOUT(prm_deth, 8, PRM_DETH);
#define SHCA_DETH_SIZE 8

#define PRM_XRCETH(F) F(srqn, 0x08, 24)
PRM_LAYOUT(prm_xrceth, 8, PRM_XRCETH);
#define SHCA_XRCETH_SIZE 4

/* An atomic's header starts like it, and has its operands in place of the length. */
#define PRM_RETH(F) \
	F(address, 0x00, 64) \
	F(rkey, 0x40, 32) \
	F(length, 0x60, 32)
PRM_LAYOUT(prm_reth, 16, PRM_RETH);
#define SHCA_RETH_SIZE 16
#define SHCA_ATOMIC_OPERANDS_OFFSET 12
#define SHCA_ATOMIC_ETH_SIZE 28

/* softhca's own, after the header of a masked atomic. What a card sends is not public. */
#define PRM_ATOMIC_MASKS(F) \
	F(swap_mask, 0x00, 64) \
	F(compare_mask, 0x40, 64) \
	F(boundaries, 0x80, 64) \
	F(length, 0xc0, 32)
PRM_LAYOUT(prm_atomic_masks, 32, PRM_ATOMIC_MASKS);
#define SHCA_ATOMIC_MASKS_SIZE 28

#define PRM_AETH(F) \
	F(kind, 0x01, 2) \
	F(code, 0x03, 5) \
	F(msn, 0x08, 24)
PRM_LAYOUT(prm_aeth, 8, PRM_AETH);
#define SHCA_AETH_SIZE 4

enum shca_ack_kind {
	SHCA_ACK,
	SHCA_RNR_NAK, /* the code is the time to wait */
	SHCA_NAK = 3,
};

/* An ACK's code, from a responder that does not announce its receive WQEs. */
#define SHCA_NO_CREDITS 0x1f

enum shca_nak_code {
	SHCA_NAK_SEQUENCE,
	SHCA_NAK_INVALID_REQUEST,
	SHCA_NAK_ACCESS,
	SHCA_NAK_OPERATION,
};

#define PRM_ATOMIC_ACK(F) F(found, 0x00, 64)
PRM_LAYOUT(prm_atomic_ack, 8, PRM_ATOMIC_ACK);
#define SHCA_ATOMIC_ACK_SIZE 8

/* Immediate data, or a key to invalidate. */
#define PRM_OPERAND(F) F(operand, 0x00, 32)
PRM_LAYOUT(prm_operand, 8, PRM_OPERAND);
#define SHCA_OPERAND_SIZE 4

#define SHCA_ICRC_SIZE 4

#endif
