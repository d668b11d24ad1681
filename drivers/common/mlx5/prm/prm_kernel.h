/* SPDX-License-Identifier: BSD-3-Clause */

/* Mailboxes that the kernel composes for a card, and that softhca's hosts compose in its place. */

#ifndef PRM_KERNEL_H
#define PRM_KERNEL_H

#include "prm/prm_soft.h"

static ALWAYS_INLINE unsigned int
prm_destroy_command(unsigned int create)
{
	switch (create) {
	case PRM_CMD_CREATE_MKEY:
		return PRM_CMD_DESTROY_MKEY;
	case PRM_CMD_CREATE_OBJECT:
		return PRM_CMD_DESTROY_OBJECT;
	case PRM_CMD_CREATE_UMEM:
		return PRM_CMD_DESTROY_UMEM;
	case PRM_CMD_CREATE_RQ:
		return PRM_CMD_DESTROY_RQ;
	case PRM_CMD_CREATE_RMP:
		return PRM_CMD_DESTROY_RMP;
	default:
		return create + 1;
	}
}

/* Builds the command that destroys the object which in and out created. Returns its number. */
static ALWAYS_INLINE uint32_t
prm_store_undo(uint8_t undo[PRM_HEADER_SIZE], const void *in, const void *out)
{
	const struct prm_object command = prm_object_load(in);
	const uint32_t number = command.opcode == PRM_CMD_CREATE_PSV ?
					PRM_GET(prm_create_psv_out, out, psv) :
					PRM_GET(prm_out, out, number);

	PRM_STORE(prm_object, undo, .opcode = prm_destroy_command(command.opcode),
		  .uid = command.uid,
		  .type = command.opcode == PRM_CMD_CREATE_OBJECT ? command.type : 0, .id = number);
	return number;
}

/* A memory region is a direct mkey for all of a UMEM. The context has its PD, range and rights. */
static ALWAYS_INLINE void
prm_store_region(uint8_t in[PRM_MAILBOX_SIZE], uint32_t umem, struct prm_mkc context)
{
	context.local_read = 1;
	context.access_mode = PRM_ACCESS_MODE_MTT;
	context.qpn = PRM_ANY_QP;
	PRM_STORE(prm_create_mkey, in, .opcode = PRM_CMD_CREATE_MKEY, .umem_valid = 1,
		  .umem = umem);
	prm_mkc_store(in + PRM_HEADER_SIZE, &context);
}

#endif
