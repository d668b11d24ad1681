/* SPDX-License-Identifier: BSD-3-Clause */

/* What all commands share: opcodes, statuses, and the headers of their input and output. */

#ifndef PRM_MAILBOX_H
#define PRM_MAILBOX_H

#include "prm/prm_layout.h"

enum prm_command {
	PRM_CMD_QUERY_HCA_CAP = 0x100,
	PRM_CMD_CREATE_MKEY = 0x200,
	PRM_CMD_QUERY_MKEY = 0x201,
	PRM_CMD_DESTROY_MKEY = 0x202,
	PRM_CMD_CREATE_CQ = 0x400,
	PRM_CMD_DESTROY_CQ = 0x401,
	PRM_CMD_QUERY_CQ = 0x402,
	PRM_CMD_MODIFY_CQ = 0x403,
	PRM_CMD_CREATE_QP = 0x500,
	PRM_CMD_DESTROY_QP = 0x501,
	PRM_CMD_RST2INIT_QP = 0x502,
	PRM_CMD_INIT2RTR_QP = 0x503,
	PRM_CMD_RTR2RTS_QP = 0x504,
	PRM_CMD_RTS2RTS_QP = 0x505,
	PRM_CMD_SQERR2RTS_QP = 0x506,
	PRM_CMD_2ERR_QP = 0x507,
	PRM_CMD_RTS2SQD_QP = 0x508,
	PRM_CMD_2RST_QP = 0x50a,
	PRM_CMD_QUERY_QP = 0x50b,
	PRM_CMD_SQD2RTS_QP = 0x50c,
	PRM_CMD_INIT2INIT_QP = 0x50e,
	PRM_CMD_CREATE_PSV = 0x600,
	PRM_CMD_DESTROY_PSV = 0x601,
	PRM_CMD_CREATE_XRC_SRQ = 0x705,
	PRM_CMD_DESTROY_XRC_SRQ = 0x706,
	PRM_CMD_QUERY_XRC_SRQ = 0x707,
	PRM_CMD_ARM_XRC_SRQ = 0x708,
	PRM_CMD_QUERY_VPORT = 0x754,
	PRM_CMD_QUERY_ROCE_ADDRESS = 0x760,
	PRM_CMD_SET_ROCE_ADDRESS = 0x761,
	PRM_CMD_ALLOC_COUNTERS = 0x771,
	PRM_CMD_DEALLOC_COUNTERS = 0x772,
	PRM_CMD_QUERY_COUNTERS = 0x773,
	PRM_CMD_ALLOC_PD = 0x800,
	PRM_CMD_DEALLOC_PD = 0x801,
	PRM_CMD_ALLOC_UAR = 0x802,
	PRM_CMD_DEALLOC_UAR = 0x803,
	PRM_CMD_ACCESS_REG = 0x805,
	PRM_CMD_ALLOC_XRCD = 0x80e,
	PRM_CMD_DEALLOC_XRCD = 0x80f,
	PRM_CMD_QUERY_LAG = 0x842,
	PRM_CMD_CREATE_RQ = 0x908,
	PRM_CMD_MODIFY_RQ = 0x909,
	PRM_CMD_DESTROY_RQ = 0x90a,
	PRM_CMD_QUERY_RQ = 0x90b,
	PRM_CMD_CREATE_RMP = 0x90c,
	PRM_CMD_MODIFY_RMP = 0x90d,
	PRM_CMD_DESTROY_RMP = 0x90e,
	PRM_CMD_QUERY_RMP = 0x90f,
	PRM_CMD_CREATE_OBJECT = 0xa00,
	PRM_CMD_MODIFY_OBJECT = 0xa01,
	PRM_CMD_QUERY_OBJECT = 0xa02,
	PRM_CMD_DESTROY_OBJECT = 0xa03,
	PRM_CMD_CREATE_UMEM = 0xa08,
	PRM_CMD_DESTROY_UMEM = 0xa0a,
	PRM_CMD_ACCESS_REG_USER = 0xb0c,
};

enum prm_status {
	PRM_STATUS_OK = 0x00,
	PRM_STATUS_INTERNAL = 0x01,
	PRM_STATUS_BAD_OPCODE = 0x02,
	PRM_STATUS_BAD_PARAMETER = 0x03,
	PRM_STATUS_BAD_SYSTEM_STATE = 0x04,
	PRM_STATUS_BAD_RESOURCE = 0x05,
	PRM_STATUS_RESOURCE_BUSY = 0x06,
	PRM_STATUS_LIMIT_EXCEEDED = 0x08,
	PRM_STATUS_BAD_RESOURCE_STATE = 0x09,
	PRM_STATUS_BAD_INDEX = 0x0a,
	PRM_STATUS_NO_RESOURCES = 0x0f,
	PRM_STATUS_BAD_QP_STATE = 0x10,
	PRM_STATUS_BAD_PACKET = 0x30,
	PRM_STATUS_BAD_CQ_SIZE = 0x40,
	PRM_STATUS_BAD_INPUT_LENGTH = 0x50,
	PRM_STATUS_BAD_OUTPUT_LENGTH = 0x51,
};

/* Every mailbox starts with a header of this size, and most others are a header and a body. */
#define PRM_HEADER_SIZE 16
#define PRM_MAILBOX_SIZE 272

/* The kernel fills in the uid. */
#define PRM_COMMAND(F) \
	F(opcode, 0x00, 16) \
	F(uid, 0x10, 16)

/*
 * struct mlx5_ifc_destroy_qp_in_bits in Linux's mlx5_ifc.h: number = qpn. Other commands have their
 * own object's number there.
 */
#define PRM_IN(F) \
	PRM_COMMAND(F) \
	F(op_mod, 0x30, 16) \
	F(number, 0x48, 24)
PRM_LAYOUT(prm_in, PRM_HEADER_SIZE, PRM_IN);

/*
 * struct mlx5_ifc_create_cq_out_bits in DPDK's mlx5_prm.h: number = cqn. Other commands have their
 * own object's number there.
 */
#define PRM_OUT(F) \
	F(status, 0x00, 8) \
	F(syndrome, 0x20, 32) \
	F(number, 0x48, 24)
PRM_LAYOUT(prm_out, PRM_HEADER_SIZE, PRM_OUT);

/*
 * The output of a command on a general object.
 *
 * struct mlx5_ifc_general_obj_out_cmd_hdr_bits in rdma-core's mlx5_ifc.h: id = obj_id.
 */
#define PRM_OBJECT_OUT(F) \
	F(status, 0x00, 8) \
	F(syndrome, 0x20, 32) \
	F(id, 0x40, 32)
PRM_LAYOUT(prm_object_out, 16, PRM_OBJECT_OUT);

/* General objects. A type's number is also its bit in the object_types capability. */
enum prm_object_type {
	PRM_OBJECT_DEK = 0x0c,
	PRM_OBJECT_IMPORT_KEK = 0x1d,
	PRM_OBJECT_CREDENTIAL = 0x1e,
	PRM_OBJECT_LOGIN = 0x1f,
	PRM_OBJECT_SOFT = 0x3e, /* no object: softhca's mark, see prm_soft.h */
};

/*
 * The header of their commands; in an output only the id counts.
 *
 * struct mlx5_ifc_general_obj_in_cmd_hdr_bits in rdma-core's mlx5_ifc.h: type = obj_type,
 * id = obj_id.
 */
#define PRM_OBJECT(F) \
	PRM_COMMAND(F) \
	F(type, 0x30, 16) \
	F(id, 0x40, 32)
PRM_LAYOUT(prm_object, PRM_HEADER_SIZE, PRM_OBJECT);

#endif
