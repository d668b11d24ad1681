/* SPDX-License-Identifier: BSD-3-Clause */

/* Tables of names for the adapter's opcodes, syndromes, statuses, states and events. */

#include "prm/prm_names.h"

#include "prm/prm_cqe.h"
#include "prm/prm_eqe.h"
#include "prm/prm_mmo.h"
#include "prm/prm_soft.h"

const char prm_unknown[] = "unknown";

struct name {
	unsigned int value;
	const char *text;
};

static const char *
find(const struct name *names, unsigned int value)
{
	for (; names->text != NULL; names++)
		if (names->value == value)
			return names->text;
	return prm_unknown;
}

const char *
prm_opcode_name(unsigned int opcode)
{
	static const struct name names[] = {
		{ PRM_OPCODE_NOP, "NOP" },
		{ PRM_OPCODE_SEND_INVALIDATE, "SEND_INVALIDATE" },
		{ PRM_OPCODE_RDMA_WRITE, "RDMA_WRITE" },
		{ PRM_OPCODE_RDMA_WRITE_IMMEDIATE, "RDMA_WRITE_IMMEDIATE" },
		{ PRM_OPCODE_SEND, "SEND" },
		{ PRM_OPCODE_SEND_IMMEDIATE, "SEND_IMMEDIATE" },
		{ PRM_OPCODE_LSO, "LSO" },
		{ PRM_OPCODE_WAIT, "WAIT" },
		{ PRM_OPCODE_RDMA_READ, "RDMA_READ" },
		{ PRM_OPCODE_COMPARE_SWAP, "COMPARE_SWAP" },
		{ PRM_OPCODE_FETCH_ADD, "FETCH_ADD" },
		{ PRM_OPCODE_MASKED_COMPARE_SWAP, "MASKED_COMPARE_SWAP" },
		{ PRM_OPCODE_MASKED_FETCH_ADD, "MASKED_FETCH_ADD" },
		{ PRM_OPCODE_SEND_EN, "SEND_EN" },
		{ PRM_OPCODE_BIND_MW, "BIND_MW" },
		{ PRM_OPCODE_FMR, "FMR" },
		{ PRM_OPCODE_LOCAL_INVALIDATE, "LOCAL_INVALIDATE" },
		{ PRM_OPCODE_CONFIG_CMD, "CONFIG_CMD" },
		{ PRM_OPCODE_SET_PSV, "SET_PSV" },
		{ PRM_OPCODE_GET_PSV, "GET_PSV" },
		{ PRM_OPCODE_CHECK_PSV, "CHECK_PSV" },
		{ PRM_OPCODE_DUMP, "DUMP" },
		{ PRM_OPCODE_UMR, "UMR" },
		{ PRM_OPCODE_REMOTE_GET_PSV, "REMOTE_GET_PSV" },
		{ PRM_OPCODE_REMOTE_CHECK_PSV, "REMOTE_CHECK_PSV" },
		{ PRM_OPCODE_TAG_MATCHING, "TAG_MATCHING" },
		{ PRM_OPCODE_MULTI_PACKET_SEND, "MULTI_PACKET_SEND" },
		{ PRM_OPCODE_FLOW_TABLE_ACCESS, "FLOW_TABLE_ACCESS" },
		{ PRM_OPCODE_ACCESS_ASO, "ACCESS_ASO" },
		{ PRM_OPCODE_MMO, "MMO" },
		{ 0, NULL },
	};

	return find(names, opcode);
}

const char *
prm_syndrome_name(unsigned int syndrome)
{
	static const struct name names[] = {
		{ PRM_SYNDROME_LOCAL_LENGTH, "local length error" },
		{ PRM_SYNDROME_LOCAL_QP_OPERATION, "local QP operation error" },
		{ PRM_SYNDROME_LOCAL_PROTECTION, "local protection error" },
		{ PRM_SYNDROME_FLUSHED, "flushed" },
		{ PRM_SYNDROME_BIND, "memory key bind error" },
		{ PRM_SYNDROME_BAD_RESPONSE, "bad response" },
		{ PRM_SYNDROME_LOCAL_ACCESS, "local access error" },
		{ PRM_SYNDROME_REMOTE_INVALID_REQUEST, "remote invalid request" },
		{ PRM_SYNDROME_REMOTE_ACCESS, "remote access error" },
		{ PRM_SYNDROME_REMOTE_OPERATION, "remote operation error" },
		{ PRM_SYNDROME_RETRIES_EXHAUSTED, "transport retries exhausted" },
		{ PRM_SYNDROME_RNR_RETRIES_EXHAUSTED, "receiver-not-ready retries exhausted" },
		{ PRM_SYNDROME_REMOTE_ABORTED, "remote abort" },
		{ 0, NULL },
	};

	return find(names, syndrome);
}

const char *
prm_error_name(const struct prm_error_cqe *cqe)
{
	static const struct name names[] = {
		{ PRM_CODEC_TRUNCATED, "the compressed stream is cut short" },
		{ PRM_CODEC_CORRUPT, "the compressed stream is corrupt" },
		{ PRM_CODEC_NO_ROOM, "the output does not fit" },
		{ 0, NULL },
	};

	if (prm_codec_error(cqe) == PRM_CODEC_NO_ERROR)
		return prm_syndrome_name(cqe->syndrome);
	return find(names, prm_codec_error(cqe));
}

const char *
prm_command_name(unsigned int opcode)
{
	static const struct name names[] = {
		{ PRM_CMD_QUERY_HCA_CAP, "QUERY_HCA_CAP" },
		{ PRM_CMD_CREATE_MKEY, "CREATE_MKEY" },
		{ PRM_CMD_QUERY_MKEY, "QUERY_MKEY" },
		{ PRM_CMD_DESTROY_MKEY, "DESTROY_MKEY" },
		{ PRM_CMD_CREATE_CQ, "CREATE_CQ" },
		{ PRM_CMD_DESTROY_CQ, "DESTROY_CQ" },
		{ PRM_CMD_QUERY_CQ, "QUERY_CQ" },
		{ PRM_CMD_MODIFY_CQ, "MODIFY_CQ" },
		{ PRM_CMD_CREATE_QP, "CREATE_QP" },
		{ PRM_CMD_DESTROY_QP, "DESTROY_QP" },
		{ PRM_CMD_RST2INIT_QP, "RST2INIT_QP" },
		{ PRM_CMD_INIT2RTR_QP, "INIT2RTR_QP" },
		{ PRM_CMD_RTR2RTS_QP, "RTR2RTS_QP" },
		{ PRM_CMD_RTS2RTS_QP, "RTS2RTS_QP" },
		{ PRM_CMD_SQERR2RTS_QP, "SQERR2RTS_QP" },
		{ PRM_CMD_2ERR_QP, "2ERR_QP" },
		{ PRM_CMD_RTS2SQD_QP, "RTS2SQD_QP" },
		{ PRM_CMD_2RST_QP, "2RST_QP" },
		{ PRM_CMD_QUERY_QP, "QUERY_QP" },
		{ PRM_CMD_SQD2RTS_QP, "SQD2RTS_QP" },
		{ PRM_CMD_INIT2INIT_QP, "INIT2INIT_QP" },
		{ PRM_CMD_CREATE_PSV, "CREATE_PSV" },
		{ PRM_CMD_DESTROY_PSV, "DESTROY_PSV" },
		{ PRM_CMD_CREATE_XRC_SRQ, "CREATE_XRC_SRQ" },
		{ PRM_CMD_DESTROY_XRC_SRQ, "DESTROY_XRC_SRQ" },
		{ PRM_CMD_QUERY_XRC_SRQ, "QUERY_XRC_SRQ" },
		{ PRM_CMD_ARM_XRC_SRQ, "ARM_XRC_SRQ" },
		{ PRM_CMD_QUERY_LAG, "QUERY_LAG" },
		{ PRM_CMD_QUERY_VPORT, "QUERY_VPORT" },
		{ PRM_CMD_QUERY_ROCE_ADDRESS, "QUERY_ROCE_ADDRESS" },
		{ PRM_CMD_SET_ROCE_ADDRESS, "SET_ROCE_ADDRESS" },
		{ PRM_CMD_ALLOC_COUNTERS, "ALLOC_COUNTERS" },
		{ PRM_CMD_DEALLOC_COUNTERS, "DEALLOC_COUNTERS" },
		{ PRM_CMD_QUERY_COUNTERS, "QUERY_COUNTERS" },
		{ PRM_CMD_ALLOC_PD, "ALLOC_PD" },
		{ PRM_CMD_DEALLOC_PD, "DEALLOC_PD" },
		{ PRM_CMD_ALLOC_UAR, "ALLOC_UAR" },
		{ PRM_CMD_DEALLOC_UAR, "DEALLOC_UAR" },
		{ PRM_CMD_ACCESS_REG, "ACCESS_REG" },
		{ PRM_CMD_ALLOC_XRCD, "ALLOC_XRCD" },
		{ PRM_CMD_DEALLOC_XRCD, "DEALLOC_XRCD" },
		{ PRM_CMD_CREATE_RQ, "CREATE_RQ" },
		{ PRM_CMD_MODIFY_RQ, "MODIFY_RQ" },
		{ PRM_CMD_DESTROY_RQ, "DESTROY_RQ" },
		{ PRM_CMD_QUERY_RQ, "QUERY_RQ" },
		{ PRM_CMD_CREATE_RMP, "CREATE_RMP" },
		{ PRM_CMD_MODIFY_RMP, "MODIFY_RMP" },
		{ PRM_CMD_DESTROY_RMP, "DESTROY_RMP" },
		{ PRM_CMD_QUERY_RMP, "QUERY_RMP" },
		{ PRM_CMD_CREATE_OBJECT, "CREATE_OBJECT" },
		{ PRM_CMD_MODIFY_OBJECT, "MODIFY_OBJECT" },
		{ PRM_CMD_QUERY_OBJECT, "QUERY_OBJECT" },
		{ PRM_CMD_DESTROY_OBJECT, "DESTROY_OBJECT" },
		{ PRM_CMD_CREATE_UMEM, "CREATE_UMEM" },
		{ PRM_CMD_DESTROY_UMEM, "DESTROY_UMEM" },
		{ PRM_CMD_ACCESS_REG_USER, "ACCESS_REG_USER" },
		{ PRM_CMD_INJECT_FAULT, "INJECT_FAULT" },
		{ PRM_CMD_COUNT_OBJECTS, "COUNT_OBJECTS" },
		{ PRM_CMD_QUERY_NULL_KEY, "QUERY_NULL_KEY" },
		{ PRM_CMD_QUERY_WIRE, "QUERY_WIRE" },
		{ PRM_CMD_LISTEN, "LISTEN" },
		{ PRM_CMD_CONNECT, "CONNECT" },
		{ PRM_CMD_ACCEPT, "ACCEPT" },
		{ PRM_CMD_REJECT, "REJECT" },
		{ PRM_CMD_DISCONNECT, "DISCONNECT" },
		{ PRM_CMD_DESTROY_ENDPOINT, "DESTROY_ENDPOINT" },
		{ PRM_CMD_NEXT_ENDPOINT_EVENT, "NEXT_ENDPOINT_EVENT" },
		{ PRM_CMD_QUERY_EVENT_FD, "QUERY_EVENT_FD" },
		{ 0, NULL },
	};

	return find(names, opcode);
}

const char *
prm_status_name(unsigned int status)
{
	static const struct name names[] = {
		{ PRM_STATUS_OK, "success" },
		{ PRM_STATUS_INTERNAL, "internal error" },
		{ PRM_STATUS_BAD_OPCODE, "bad opcode" },
		{ PRM_STATUS_BAD_PARAMETER, "bad parameter" },
		{ PRM_STATUS_BAD_SYSTEM_STATE, "bad system state" },
		{ PRM_STATUS_BAD_RESOURCE, "no such object" },
		{ PRM_STATUS_RESOURCE_BUSY, "object in use" },
		{ PRM_STATUS_LIMIT_EXCEEDED, "limit exceeded" },
		{ PRM_STATUS_BAD_RESOURCE_STATE, "bad object state" },
		{ PRM_STATUS_BAD_INDEX, "bad index" },
		{ PRM_STATUS_NO_RESOURCES, "out of resources" },
		{ PRM_STATUS_BAD_QP_STATE, "bad QP state" },
		{ PRM_STATUS_BAD_PACKET, "bad packet" },
		{ PRM_STATUS_BAD_CQ_SIZE, "bad CQ size" },
		{ PRM_STATUS_BAD_INPUT_LENGTH, "bad input length" },
		{ PRM_STATUS_BAD_OUTPUT_LENGTH, "bad output length" },
		{ 0, NULL },
	};

	return find(names, status);
}

const char *
prm_qp_state_name(unsigned int state)
{
	static const struct name names[] = {
		{ PRM_QP_RESET, "RESET" },
		{ PRM_QP_INIT, "INIT" },
		{ PRM_QP_RTR, "RTR" },
		{ PRM_QP_RTS, "RTS" },
		{ PRM_QP_ERROR, "ERROR" },
		{ PRM_QP_SQ_ERROR, "SQ error" },
		{ PRM_QP_SQ_DRAINED, "SQ drained" },
		{ PRM_QP_SQ_DRAINING, "SQ draining" },
		{ PRM_QP_SUSPENDED, "suspended" },
		{ 0, NULL },
	};

	return find(names, state);
}

const char *
prm_service_name(unsigned int service)
{
	static const struct name names[] = {
		{ PRM_SERVICE_RC, "RC" },   { PRM_SERVICE_UC, "UC" },	{ PRM_SERVICE_UD, "UD" },
		{ PRM_SERVICE_XRC, "XRC" }, { PRM_SERVICE_GSI, "GSI" }, { 0, NULL },
	};

	return find(names, service);
}

const char *
prm_event_name(unsigned int event)
{
	static const struct name names[] = {
		{ PRM_EVENT_COMPLETION, "completion" },
		{ PRM_EVENT_ESTABLISHED, "communication established" },
		{ PRM_EVENT_SQ_DRAINED, "send queue drained" },
		{ PRM_EVENT_CQ_ERROR, "CQ error" },
		{ PRM_EVENT_QP_FATAL, "fatal QP error" },
		{ PRM_EVENT_INTERNAL_ERROR, "internal error" },
		{ PRM_EVENT_PORT_CHANGE, "port change" },
		{ PRM_EVENT_INVALID_REQUEST, "invalid request" },
		{ PRM_EVENT_ACCESS_ERROR, "access error" },
		{ PRM_EVENT_LAST_WQE, "last WQE reached" },
		{ PRM_EVENT_SRQ_LIMIT, "SRQ limit reached" },
		{ 0, NULL },
	};

	return find(names, event);
}
