/* SPDX-License-Identifier: BSD-3-Clause */

/* softhca_command(): the table of commands, and the handlers that need no file of their own. */

#include "cmd/command.h"
#include "core/sigsegv.h"
#include "core/trace.h"

/* PDs and XRC domains are nothing but a number. */
static void
allocate_number(struct shca_command *command)
{
	const enum shca_type type = command->opcode == PRM_CMD_ALLOC_PD ? SHCA_PD : SHCA_XRCD;
	struct shca_object *object = shca_command_new(command, type, sizeof(*object));

	if (object != NULL)
		shca_command_created(command, object);
}

/* Pages that the adapter lacks read as zeros. rdma-core's tests ask for only the start of one. */
static void
query_caps(struct shca_command *command)
{
	const struct softhca *hca = command->hca;
	uint8_t *page = command->out + PRM_HEADER_SIZE;

	/* The low bit chooses maximum or current values, which are the same here. */
	switch (PRM_GET(prm_in, command->in, op_mod) / 2) {
	case PRM_CAP_PAGE_GENERAL:
		prm_caps_store(page, &hca->caps);
		shca_add_port_caps(hca, page);
		break;
	case PRM_CAP_PAGE_ATOMIC:
		prm_atomic_caps_store(page, &hca->atomic_caps);
		break;
	case PRM_CAP_PAGE_ROCE:
		shca_store_port_page(hca, page);
		break;
	case PRM_CAP_PAGE_CRYPTO:
		prm_crypto_caps_store(page, &hca->crypto_caps);
		break;
	case PRM_CAP_PAGE_SOFT:
		prm_soft_caps_store(page, &hca->soft_caps);
		break;
	default:
		break;
	}
}

/* The one port is in no bond, which an answer of zeros says. */
static void
query_lag(struct shca_command *command UNUSED)
{
}

static void
query_null_key(struct shca_command *command)
{
	PRM_SET(prm_out, command->out, number, command->hca->null_key_index);
}

static void
count_objects(struct shca_command *command)
{
	uint32_t count = 0;

	for (enum shca_type type = 0; type < SHCA_TYPE_COUNT; type++)
		count += command->hca->tables[type].count;
	PRM_SET(prm_out, command->out, number, count);
}

static void
inject_fault(struct shca_command *command)
{
	const struct prm_inject_fault request = prm_inject_fault_load(command->in);

	SHCA_REQUIRE(command, request.fault < PRM_FAULT_COUNT, "no fault has the number %u",
		     request.fault);
	if (command->status == PRM_STATUS_OK)
		shca_fault_arm(command->hca, request.fault, request.nth, request.period);
}

struct handler {
	void (*run)(struct shca_command *command); /* NULL: destroy the object of that number */
	uint16_t opcode;
	uint16_t in_len;
	uint16_t out_len;
	bool never_fails; /* neither by injection nor on a dead adapter, so cleaning up works */
	enum shca_type type;
};

#define SMALL PRM_HEADER_SIZE
#define LARGE PRM_MAILBOX_SIZE
#define ENDPOINT (PRM_HEADER_SIZE + prm_endpoint_size)

static const struct handler handlers[] = {
	{ query_caps, PRM_CMD_QUERY_HCA_CAP, SMALL, SMALL + prm_caps_size },
	{ allocate_number, PRM_CMD_ALLOC_PD, SMALL, SMALL },
	{ allocate_number, PRM_CMD_ALLOC_XRCD, SMALL, SMALL },
	{ shca_alloc_uar, PRM_CMD_ALLOC_UAR, SMALL, SMALL },
	{ shca_create_umem, PRM_CMD_CREATE_UMEM, prm_create_umem_size, SMALL },
	{ shca_create_mkey, PRM_CMD_CREATE_MKEY, LARGE, SMALL },
	{ shca_create_psv, PRM_CMD_CREATE_PSV, SMALL, prm_create_psv_out_size },
	{ shca_create_cq, PRM_CMD_CREATE_CQ, LARGE, SMALL },
	{ shca_modify_cq, PRM_CMD_MODIFY_CQ, LARGE, SMALL },
	{ shca_query_cq, PRM_CMD_QUERY_CQ, SMALL, LARGE },
	{ shca_create_qp, PRM_CMD_CREATE_QP, LARGE, SMALL },
	{ shca_modify_qp, PRM_CMD_RST2INIT_QP, LARGE, SMALL },
	{ shca_modify_qp, PRM_CMD_INIT2RTR_QP, LARGE, SMALL },
	{ shca_modify_qp, PRM_CMD_RTR2RTS_QP, LARGE, SMALL },
	{ shca_modify_qp, PRM_CMD_INIT2INIT_QP, LARGE, SMALL },
	{ shca_modify_qp, PRM_CMD_RTS2RTS_QP, LARGE, SMALL },
	{ shca_modify_qp, PRM_CMD_SQERR2RTS_QP, LARGE, SMALL },
	{ shca_modify_qp, PRM_CMD_SQD2RTS_QP, LARGE, SMALL },
	{ shca_modify_qp, PRM_CMD_RTS2SQD_QP, SMALL, SMALL },
	{ shca_modify_qp, PRM_CMD_2ERR_QP, SMALL, SMALL },
	{ shca_modify_qp, PRM_CMD_2RST_QP, SMALL, SMALL },
	{ shca_query_qp, PRM_CMD_QUERY_QP, SMALL, LARGE },
	{ shca_create_rmp, PRM_CMD_CREATE_RMP, LARGE, SMALL },
	{ shca_set_srq_limit, PRM_CMD_MODIFY_RMP, LARGE, SMALL },
	{ shca_query_wq, PRM_CMD_QUERY_RMP, SMALL, LARGE },
	{ shca_create_xrc_srq, PRM_CMD_CREATE_XRC_SRQ, LARGE, SMALL },
	{ shca_set_srq_limit, PRM_CMD_ARM_XRC_SRQ, SMALL, SMALL },
	{ shca_query_xrc_srq, PRM_CMD_QUERY_XRC_SRQ, SMALL, LARGE },
	{ shca_create_rq, PRM_CMD_CREATE_RQ, LARGE, SMALL },
	{ shca_modify_rq, PRM_CMD_MODIFY_RQ, LARGE, SMALL },
	{ shca_query_wq, PRM_CMD_QUERY_RQ, SMALL, LARGE },
	{ shca_set_gid, PRM_CMD_SET_ROCE_ADDRESS, SMALL + prm_roce_address_size, SMALL },
	{ shca_query_gid, PRM_CMD_QUERY_ROCE_ADDRESS, SMALL, SMALL + prm_roce_address_size },
	{ shca_query_vport, PRM_CMD_QUERY_VPORT, SMALL, LARGE },
	{ query_lag, PRM_CMD_QUERY_LAG, SMALL, SMALL },
	{ shca_alloc_counters, PRM_CMD_ALLOC_COUNTERS, SMALL, SMALL },
	{ shca_query_counters, PRM_CMD_QUERY_COUNTERS, prm_query_counters_size,
	  SMALL + prm_counters_size },
	{ shca_create_object, PRM_CMD_CREATE_OBJECT, LARGE, SMALL },
	{ shca_query_object, PRM_CMD_QUERY_OBJECT, SMALL, LARGE },
	{ query_null_key, PRM_CMD_QUERY_NULL_KEY, SMALL, SMALL },
	{ shca_query_wire, PRM_CMD_QUERY_WIRE, SMALL, SMALL + prm_wire_counters_size },
	{ shca_manage_endpoint, PRM_CMD_LISTEN, ENDPOINT, ENDPOINT, true },
	{ shca_manage_endpoint, PRM_CMD_CONNECT, ENDPOINT, ENDPOINT, true },
	{ shca_manage_endpoint, PRM_CMD_ACCEPT, ENDPOINT, ENDPOINT, true },
	{ shca_manage_endpoint, PRM_CMD_REJECT, ENDPOINT, ENDPOINT, true },
	{ shca_manage_endpoint, PRM_CMD_DISCONNECT, ENDPOINT, ENDPOINT, true },
	{ shca_manage_endpoint, PRM_CMD_DESTROY_ENDPOINT, ENDPOINT, ENDPOINT, true },
	{ shca_manage_endpoint, PRM_CMD_NEXT_ENDPOINT_EVENT, ENDPOINT, ENDPOINT, true },
	{ shca_manage_endpoint, PRM_CMD_QUERY_EVENT_FD, ENDPOINT, ENDPOINT, true },
	{ count_objects, PRM_CMD_COUNT_OBJECTS, SMALL, SMALL, true },
	{ inject_fault, PRM_CMD_INJECT_FAULT, SMALL, SMALL, true },
	{ shca_destroy_object, PRM_CMD_DESTROY_OBJECT, SMALL, SMALL, true },
	{ NULL, PRM_CMD_DEALLOC_PD, SMALL, SMALL, true, SHCA_PD },
	{ NULL, PRM_CMD_DEALLOC_UAR, SMALL, SMALL, true, SHCA_UAR },
	{ NULL, PRM_CMD_DESTROY_UMEM, SMALL, SMALL, true, SHCA_UMEM },
	{ NULL, PRM_CMD_DESTROY_MKEY, SMALL, SMALL, true, SHCA_MKEY },
	{ NULL, PRM_CMD_DESTROY_PSV, SMALL, SMALL, true, SHCA_PSV },
	{ NULL, PRM_CMD_DESTROY_CQ, SMALL, SMALL, true, SHCA_CQ },
	{ NULL, PRM_CMD_DEALLOC_XRCD, SMALL, SMALL, true, SHCA_XRCD },
	{ NULL, PRM_CMD_DEALLOC_COUNTERS, SMALL, SMALL, true, SHCA_COUNTERS },
	{ NULL, PRM_CMD_DESTROY_RMP, SMALL, SMALL, true, SHCA_SRQ },
	{ NULL, PRM_CMD_DESTROY_XRC_SRQ, SMALL, SMALL, true, SHCA_SRQ },
	{ NULL, PRM_CMD_DESTROY_RQ, SMALL, SMALL, true, SHCA_WQ },
	{ NULL, PRM_CMD_DESTROY_QP, SMALL, SMALL, true, SHCA_QP },
};

static void
dispatch(void *argument)
{
	struct shca_command *command = argument;
	const struct handler *handler = handlers;

	while (handler < handlers + ARRAY_DIM(handlers) && handler->opcode != command->opcode)
		handler++;
	if (handler == handlers + ARRAY_DIM(handlers))
		shca_reject(command, PRM_STATUS_BAD_OPCODE, "the adapter has no such command");
	else if (command->in_len < handler->in_len)
		shca_reject(command, PRM_STATUS_BAD_INPUT_LENGTH, "the input has %zu bytes, not %u",
			    command->in_len, handler->in_len);
	else if (command->out_len < handler->out_len)
		shca_reject(command, PRM_STATUS_BAD_OUTPUT_LENGTH,
			    "the output has %zu bytes, not %u", command->out_len, handler->out_len);
	else if (!handler->never_fails && (atomic_load(&command->hca->dead) ||
					   shca_fault_fires(command->hca, PRM_FAULT_COMMAND)))
		shca_reject(command, PRM_STATUS_INTERNAL, "an injected fault");
	else if (handler->run == NULL)
		shca_command_destroy(command, handler->type, PRM_GET(prm_in, command->in, number));
	else
		handler->run(command);
}

int
softhca_command(struct softhca *hca, const void *in, size_t in_len, void *out, size_t out_len)
{
	struct shca_command command = {
		.hca = hca, .in = in, .out = out, .in_len = in_len, .out_len = out_len
	};

	if (out_len < PRM_HEADER_SIZE)
		return PRM_STATUS_BAD_OUTPUT_LENGTH;
	memset(out, 0, out_len);
	if (in_len < PRM_HEADER_SIZE) {
		shca_reject(&command, PRM_STATUS_BAD_INPUT_LENGTH, "the input has no whole header");
	} else {
		command.opcode = PRM_GET(prm_in, in, opcode);
		shca_trace(hca, &(struct prm_item){ PRM_KIND_COMMAND, in, in_len },
			   "takes a command");
		shca_lock(hca);
		if (!shca_catch_bad_access(dispatch, &command))
			shca_reject_unmapped(&command);
		shca_unlock(hca);
	}
	PRM_SET(prm_out, out, status, command.status);
	shca_trace(hca,
		   &(struct prm_item){ PRM_KIND_REPLY, out, out_len, .command = in,
				       .command_len = in_len },
		   "answers it");
	return command.status;
}
