/* SPDX-License-Identifier: BSD-3-Clause */

/* Decodes command mailboxes and their replies. */

#include "decode/walk.h"
#include "prm/prm_admin.h"
#include "prm/prm_port.h"
#include "prm/prm_receive.h"
#include "prm/prm_soft.h"

struct part {
	const struct prm_layout *layout;
	size_t at;
};

/* A mailbox's own fields, up to three contexts, and then KLMs. */
struct shape {
	const struct prm_layout *header;
	struct part parts[3];
	size_t size;
	size_t klm_offset; /* 0 if it has none */
	size_t klms;
	bool has_token;
};

static void
add_body(struct shape *shape, const struct prm_layout *layout, size_t at)
{
	struct part *part = shape->parts;

	if (layout == NULL)
		return;
	while (part->layout != NULL)
		part++;
	*part = (struct part){ layout, at };
	if (shape->size < at + layout->size)
		shape->size = at + layout->size;
}

static void
add_context(struct shape *shape, const struct prm_layout *layout, size_t at)
{
	shape->size = PRM_MAILBOX_SIZE;
	add_body(shape, layout, at);
}

static const struct prm_layout *
object_layout(const uint8_t *command)
{
	switch (PRM_GET(prm_object, command, type)) {
	case PRM_OBJECT_DEK:
		return &prm_dek_layout;
	case PRM_OBJECT_IMPORT_KEK:
		return &prm_import_kek_layout;
	case PRM_OBJECT_CREDENTIAL:
		return &prm_credential_layout;
	case PRM_OBJECT_LOGIN:
		return &prm_login_layout;
	default:
		return NULL;
	}
}

static const struct prm_layout *
cap_layout(const uint8_t *command)
{
	switch (PRM_GET(prm_in, command, op_mod) >> 1) {
	case PRM_CAP_PAGE_GENERAL:
		return &prm_caps_layout;
	case PRM_CAP_PAGE_ATOMIC:
		return &prm_atomic_caps_layout;
	case PRM_CAP_PAGE_ROCE:
		return &prm_roce_caps_layout;
	case PRM_CAP_PAGE_CRYPTO:
		return &prm_crypto_caps_layout;
	case PRM_CAP_PAGE_SOFT:
		return &prm_soft_caps_layout;
	default:
		return NULL;
	}
}

static void
add_register(struct shape *shape, const uint8_t *command)
{
	const unsigned int id = PRM_GET(prm_access_reg, command, register_id);

	shape->has_token = id == PRM_REG_CRYPTO_COMMISSIONING;
	if (id == PRM_REG_CRYPTO_OPERATIONAL)
		add_body(shape, &prm_crypto_operational_layout, shape->size);
	if (id != PRM_REG_IMPORT_KEK_HANDLE && id != PRM_REG_CREDENTIAL_HANDLE)
		return;
	add_body(shape, &prm_login_layout, shape->size);
	add_body(shape,
		 id == PRM_REG_IMPORT_KEK_HANDLE ? &prm_import_kek_layout : &prm_credential_layout,
		 shape->size);
	add_body(shape, &prm_key_handle_layout, shape->size);
}

static void
add_work_queue(struct shape *shape, unsigned int opcode)
{
	add_context(shape, opcode < PRM_CMD_CREATE_RMP ? &prm_rqc_layout : &prm_rmpc_layout,
		    PRM_RQC_OFFSET);
	add_body(shape, &prm_wqc_layout, PRM_WQC_OFFSET);
}

/* The caller has checked that the header is there. */
static struct shape
command_shape(const uint8_t *in, size_t len)
{
	const unsigned int opcode = PRM_GET(prm_in, in, opcode);
	struct shape shape = { .header = &prm_in_layout, .size = PRM_HEADER_SIZE };

	switch (opcode) {
	case PRM_CMD_CREATE_MKEY:
		shape.header = &prm_create_mkey_layout;
		add_context(&shape, &prm_mkc_layout, PRM_HEADER_SIZE);
		if (len >= PRM_MAILBOX_SIZE &&
		    PRM_GET(prm_mkc, in + PRM_HEADER_SIZE, access_mode) != PRM_ACCESS_MODE_MTT) {
			shape.klm_offset = PRM_MAILBOX_SIZE;
			shape.klms = PRM_GET(prm_create_mkey, in, entries);
			shape.size += shape.klms * prm_klm_size;
		}
		break;
	case PRM_CMD_CREATE_CQ:
	case PRM_CMD_MODIFY_CQ:
		shape.header =
			opcode == PRM_CMD_CREATE_CQ ? &prm_create_cq_layout : &prm_modify_cq_layout;
		add_context(&shape, &prm_cqc_layout, PRM_HEADER_SIZE);
		break;
	case PRM_CMD_CREATE_QP:
	case PRM_CMD_RST2INIT_QP:
	case PRM_CMD_INIT2RTR_QP:
	case PRM_CMD_RTR2RTS_QP:
	case PRM_CMD_RTS2RTS_QP:
	case PRM_CMD_SQERR2RTS_QP:
	case PRM_CMD_SQD2RTS_QP:
	case PRM_CMD_INIT2INIT_QP:
		shape.header =
			opcode == PRM_CMD_CREATE_QP ? &prm_create_qp_layout : &prm_modify_qp_layout;
		add_context(&shape, &prm_qpc_layout, PRM_QPC_OFFSET);
		if (PRM_GET(prm_create_qp, in, has_extension))
			shape.size = prm_create_qp_size;
		break;
	case PRM_CMD_MODIFY_RQ:
	case PRM_CMD_MODIFY_RMP:
		shape.header = &prm_modify_wq_layout;
		/* fall through */
	case PRM_CMD_CREATE_RQ:
	case PRM_CMD_CREATE_RMP:
		add_work_queue(&shape, opcode);
		break;
	case PRM_CMD_CREATE_XRC_SRQ:
		shape.header = &prm_create_xrc_srq_layout;
		add_context(&shape, &prm_xrc_srqc_layout, PRM_HEADER_SIZE);
		break;
	case PRM_CMD_ARM_XRC_SRQ:
		shape.header = &prm_arm_xrc_srq_layout;
		break;
	case PRM_CMD_SET_ROCE_ADDRESS:
		add_body(&shape, &prm_roce_address_layout, PRM_HEADER_SIZE);
		/* fall through */
	case PRM_CMD_QUERY_ROCE_ADDRESS:
		shape.header = &prm_gid_command_layout;
		break;
	case PRM_CMD_QUERY_COUNTERS:
		shape.header = &prm_query_counters_layout;
		shape.size = prm_query_counters_size;
		break;
	case PRM_CMD_ALLOC_UAR:
		shape.header = &prm_alloc_uar_layout;
		break;
	case PRM_CMD_CREATE_PSV:
		shape.header = &prm_create_psv_layout;
		break;
	case PRM_CMD_CREATE_OBJECT:
	case PRM_CMD_MODIFY_OBJECT:
		add_body(&shape, object_layout(in), PRM_HEADER_SIZE);
		/* fall through */
	case PRM_CMD_QUERY_OBJECT:
	case PRM_CMD_DESTROY_OBJECT:
		shape.header = &prm_object_layout;
		break;
	case PRM_CMD_ACCESS_REG:
	case PRM_CMD_ACCESS_REG_USER:
		shape.header = &prm_access_reg_layout;
		if (!PRM_GET(prm_access_reg, in, is_read))
			add_register(&shape, in);
		break;
	case PRM_CMD_CREATE_UMEM:
		shape.header = &prm_create_umem_layout;
		shape.size = prm_create_umem_size;
		break;
	case PRM_CMD_INJECT_FAULT:
		shape.header = &prm_inject_fault_layout;
		break;
	default:
		break;
	}
	return shape;
}

static unsigned int
opcode_of(const uint8_t *command, size_t len)
{
	return len >= PRM_HEADER_SIZE ? PRM_GET(prm_in, command, opcode) : 0;
}

/* The reply has at least its header, which is all that a failure gives. */
static struct shape
reply_shape(const struct prm_item *reply)
{
	struct shape shape = { .header = &prm_out_layout, .size = PRM_HEADER_SIZE };

	if (PRM_GET(prm_out, reply->bytes, status) != PRM_STATUS_OK)
		return shape;
	switch (opcode_of(reply->command, reply->command_len)) {
	case PRM_CMD_QUERY_HCA_CAP:
		/* A caller may ask for less than the page. */
		shape.parts[0] = (struct part){ cap_layout(reply->command), PRM_HEADER_SIZE };
		break;
	case PRM_CMD_QUERY_MKEY:
		add_context(&shape, &prm_mkc_layout, PRM_HEADER_SIZE);
		if (reply->len > PRM_MAILBOX_SIZE) {
			shape.klm_offset = PRM_MAILBOX_SIZE;
			shape.klms = (reply->len - PRM_MAILBOX_SIZE) / prm_klm_size;
		}
		break;
	case PRM_CMD_QUERY_CQ:
		add_context(&shape, &prm_cqc_layout, PRM_HEADER_SIZE);
		break;
	case PRM_CMD_QUERY_QP:
		add_context(&shape, &prm_qpc_layout, PRM_QPC_OFFSET);
		break;
	case PRM_CMD_QUERY_RQ:
	case PRM_CMD_QUERY_RMP:
		add_work_queue(&shape, opcode_of(reply->command, reply->command_len));
		break;
	case PRM_CMD_QUERY_XRC_SRQ:
		add_context(&shape, &prm_xrc_srqc_layout, PRM_HEADER_SIZE);
		break;
	case PRM_CMD_QUERY_ROCE_ADDRESS:
		add_body(&shape, &prm_roce_address_layout, PRM_HEADER_SIZE);
		break;
	case PRM_CMD_QUERY_VPORT:
		add_body(&shape, &prm_vport_layout, PRM_HEADER_SIZE);
		break;
	case PRM_CMD_QUERY_COUNTERS:
		add_body(&shape, &prm_counters_layout, PRM_HEADER_SIZE);
		break;
	case PRM_CMD_CREATE_PSV:
		shape.header = &prm_create_psv_out_layout;
		shape.size = prm_create_psv_out_size;
		break;
	case PRM_CMD_QUERY_OBJECT:
		add_body(&shape, object_layout(reply->command), PRM_HEADER_SIZE);
		/* fall through */
	case PRM_CMD_CREATE_OBJECT:
		shape.header = &prm_object_out_layout;
		break;
	case PRM_CMD_ACCESS_REG:
	case PRM_CMD_ACCESS_REG_USER:
		if (PRM_GET(prm_access_reg, reply->command, is_read))
			add_register(&shape, reply->command);
		break;
	default:
		break;
	}
	return shape;
}

static struct shape
shape_of(const struct prm_item *item)
{
	const bool is_reply = item->kind == PRM_KIND_REPLY;

	if (item->len < PRM_HEADER_SIZE)
		return (struct shape){ .header = is_reply ? &prm_out_layout : &prm_in_layout,
				       .size = PRM_HEADER_SIZE };
	return is_reply ? reply_shape(item) : command_shape(item->bytes, item->len);
}

size_t
prm_mailbox_size(const struct prm_item *item)
{
	return shape_of(item).size;
}

static void
walk_mailbox(struct prm_walk *walk)
{
	const struct shape shape = shape_of(walk->item);

	prm_walk_show_part(walk, "header", shape.header, 0);
	for (size_t i = 0; i < ARRAY_DIM(shape.parts); i++)
		if (shape.parts[i].layout != NULL)
			prm_walk_show_part(walk, shape.parts[i].layout->name, shape.parts[i].layout,
					   shape.parts[i].at);
	if (shape.has_token) {
		walk->sink->segment(walk->sink, "commissioning", PRM_HEADER_SIZE);
		prm_walk_string(walk, "token", PRM_HEADER_SIZE, walk->len - PRM_HEADER_SIZE);
	}
	prm_walk_has(walk, "this mailbox", 0, shape.size);
	prm_walk_entries(walk, shape.klm_offset, shape.klms);
}

void
prm_walk_command(struct prm_walk *walk)
{
	const unsigned int opcode = opcode_of(walk->bytes, walk->len);

	walk->sink->title(walk->sink, "command", prm_command_name(opcode));
	walk_mailbox(walk);
	if (prm_command_name(opcode) == prm_unknown && !walk->is_cut_short)
		prm_walk_problem(walk, "no known command has opcode 0x%x", opcode);
}

void
prm_walk_reply(struct prm_walk *walk)
{
	walk->sink->title(
		walk->sink, "reply",
		prm_command_name(opcode_of(walk->item->command, walk->item->command_len)));
	walk_mailbox(walk);
}
