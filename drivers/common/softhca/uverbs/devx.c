/* SPDX-License-Identifier: BSD-3-Clause */

/* DevX: a program's own mailboxes. A command is accepted only by the method that Linux allows. */

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "prm/prm_names.h"
#include "prm/prm_port.h"
#include "uverbs/events.h"
#include "uverbs/methods.h"
#include "uverbs/subscriptions.h"

#define FIRST_GENERAL_COMMAND 0xb00
#define LAST_GENERAL_COMMAND 0xcff

enum channel {
	KERNEL_ONLY,
	GENERAL,
	CREATE,
	MODIFY,
	QUERY,
};

static const char *const senders[] = {
	[KERNEL_ONLY] = "its own driver",      [GENERAL] = "mlx5dv_devx_general_cmd()",
	[CREATE] = "mlx5dv_devx_obj_create()", [MODIFY] = "mlx5dv_devx_obj_modify()",
	[QUERY] = "mlx5dv_devx_obj_query()",
};

struct rule {
	uint16_t opcode;
	enum channel channel;
	uint16_t made_by; /* the command that made the object which this one names */
};

static const struct rule rules[] = {
	{ PRM_CMD_QUERY_HCA_CAP, GENERAL },
	{ PRM_CMD_QUERY_VPORT, GENERAL },
	{ PRM_CMD_QUERY_LAG, GENERAL },
	{ PRM_CMD_QUERY_ROCE_ADDRESS, GENERAL },
	{ PRM_CMD_ALLOC_PD, CREATE },
	{ PRM_CMD_ALLOC_XRCD, CREATE },
	{ PRM_CMD_ALLOC_COUNTERS, CREATE },
	{ PRM_CMD_CREATE_RQ, CREATE },
	{ PRM_CMD_CREATE_RMP, CREATE },
	{ PRM_CMD_CREATE_XRC_SRQ, CREATE },
	{ PRM_CMD_CREATE_MKEY, CREATE },
	{ PRM_CMD_CREATE_PSV, CREATE },
	{ PRM_CMD_CREATE_CQ, CREATE },
	{ PRM_CMD_CREATE_QP, CREATE },
	{ PRM_CMD_CREATE_OBJECT, CREATE },
	{ PRM_CMD_RST2INIT_QP, MODIFY, PRM_CMD_CREATE_QP },
	{ PRM_CMD_INIT2INIT_QP, MODIFY, PRM_CMD_CREATE_QP },
	{ PRM_CMD_INIT2RTR_QP, MODIFY, PRM_CMD_CREATE_QP },
	{ PRM_CMD_RTR2RTS_QP, MODIFY, PRM_CMD_CREATE_QP },
	{ PRM_CMD_RTS2RTS_QP, MODIFY, PRM_CMD_CREATE_QP },
	{ PRM_CMD_SQERR2RTS_QP, MODIFY, PRM_CMD_CREATE_QP },
	{ PRM_CMD_2ERR_QP, MODIFY, PRM_CMD_CREATE_QP },
	{ PRM_CMD_2RST_QP, MODIFY, PRM_CMD_CREATE_QP },
	{ PRM_CMD_MODIFY_OBJECT, MODIFY, PRM_CMD_CREATE_OBJECT },
	{ PRM_CMD_MODIFY_CQ, MODIFY, PRM_CMD_CREATE_CQ },
	{ PRM_CMD_MODIFY_RQ, MODIFY, PRM_CMD_CREATE_RQ },
	{ PRM_CMD_MODIFY_RMP, MODIFY, PRM_CMD_CREATE_RMP },
	{ PRM_CMD_ARM_XRC_SRQ, MODIFY, PRM_CMD_CREATE_XRC_SRQ },
	{ PRM_CMD_QUERY_RQ, QUERY, PRM_CMD_CREATE_RQ },
	{ PRM_CMD_QUERY_RMP, QUERY, PRM_CMD_CREATE_RMP },
	{ PRM_CMD_QUERY_XRC_SRQ, QUERY, PRM_CMD_CREATE_XRC_SRQ },
	{ PRM_CMD_QUERY_COUNTERS, QUERY, PRM_CMD_ALLOC_COUNTERS },
	{ PRM_CMD_QUERY_MKEY, QUERY, PRM_CMD_CREATE_MKEY },
	{ PRM_CMD_QUERY_CQ, QUERY, PRM_CMD_CREATE_CQ },
	{ PRM_CMD_QUERY_QP, QUERY, PRM_CMD_CREATE_QP },
	{ PRM_CMD_QUERY_OBJECT, QUERY, PRM_CMD_CREATE_OBJECT },
	{ PRM_CMD_SQD2RTS_QP, KERNEL_ONLY },
	{ PRM_CMD_ACCESS_REG, KERNEL_ONLY },
	{ PRM_CMD_ALLOC_UAR, KERNEL_ONLY },
	{ PRM_CMD_CREATE_UMEM, KERNEL_ONLY },
	{ PRM_CMD_RTS2SQD_QP, KERNEL_ONLY },
	{ PRM_CMD_SET_ROCE_ADDRESS, KERNEL_ONLY },
	{ PRM_CMD_DEALLOC_UAR, KERNEL_ONLY },
	{ PRM_CMD_DESTROY_UMEM, KERNEL_ONLY },
};

/* The input is our copy, so that it stays as it was checked. */
struct mailbox {
	const struct rule *rule;
	uint8_t *in;
	size_t in_len;
	uint8_t *out;
	size_t out_len;
};

static const struct rule *
rule_for(unsigned int opcode)
{
	static const struct rule general = { .channel = GENERAL };
	static const struct rule destroy = { .channel = KERNEL_ONLY };

	if (opcode >= FIRST_GENERAL_COMMAND && opcode <= LAST_GENERAL_COMMAND)
		return &general;
	for (size_t i = 0; i < ARRAY_DIM(rules); i++) {
		if (rules[i].opcode == opcode)
			return &rules[i];
		if (rules[i].channel == CREATE && prm_destroy_command(rules[i].opcode) == opcode)
			return &destroy;
	}
	return NULL;
}

/* The caller has set the output. */
static bool
take_input(struct shuv_call *call, enum channel channel, unsigned int id, struct mailbox *box)
{
	unsigned int opcode;
	const void *in;

	in = shuv_input(call, id, &box->in_len);
	shuv_require_devx(call);
	if (!shuv_check(call, box->in_len >= PRM_HEADER_SIZE && box->out_len >= PRM_HEADER_SIZE,
			EINVAL, "DevX mailboxes of %zu and %zu bytes: each needs at least %u",
			box->in_len, box->out_len, PRM_HEADER_SIZE))
		return false;
	box->in = malloc(box->in_len);
	if (!shuv_require(call, box->in != NULL, ENOMEM))
		return false;
	memcpy(box->in, in, box->in_len);
	opcode = PRM_GET(prm_in, box->in, opcode);
	box->rule = rule_for(opcode);
	if (box->rule == NULL) {
		shuv_check(call, false, EOPNOTSUPP, "command 0x%x: the adapter has no such command",
			   opcode);
		return false;
	}
	return shuv_check(call, box->rule->channel == channel, EINVAL,
			  "command 0x%x (%s) from %s: Linux takes it only from %s", opcode,
			  prm_command_name(opcode), senders[channel], senders[box->rule->channel]);
}

/* The output's attribute follows the input's. */
static bool
open_mailbox(struct shuv_call *call, enum channel channel, unsigned int id, struct mailbox *box)
{
	*box = (struct mailbox){ 0 };
	box->out = shuv_output(call, id + 1, &box->out_len);
	return take_input(call, channel, id, box);
}

/* The program finds the reason for a refusal in the output. */
static void
send_mailbox(struct shuv_call *call, const struct mailbox *box)
{
	if (!shuv_good(call))
		return;
	shuv_command(call, box->in, box->in_len, box->out, box->out_len);
	if (!shuv_good(call) && call->error != EOPNOTSUPP)
		call->error = EREMOTEIO;
}

/* The mailbox may hold a key, so it is wiped. */
static void
close_mailbox(const struct mailbox *box)
{
	if (box->in != NULL)
		explicit_bzero(box->in, box->in_len);
	free(box->in);
}

void
shuv_devx_general(struct shuv_call *call)
{
	struct mailbox box;

	open_mailbox(call, GENERAL, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN, &box);
	send_mailbox(call, &box);
	close_mailbox(&box);
}

/* As Linux does, require a direct mkey to name its memory by UMEM. */
static void
restrict_create(struct shuv_call *call, const struct mailbox *box)
{
	uint8_t *in = box->in;

	if (box->rule->opcode == PRM_CMD_CREATE_PSV)
		shuv_check(call, PRM_GET(prm_create_psv, in, count) == 1, EINVAL,
			   "CREATE_PSV for %u PSVs: make one at a time",
			   (unsigned int)PRM_GET(prm_create_psv, in, count));
	if (box->rule->opcode == PRM_CMD_CREATE_MKEY && box->in_len >= PRM_MAILBOX_SIZE)
		PRM_SET(prm_create_mkey, in, umem_valid,
			PRM_GET(prm_mkc, in + PRM_HEADER_SIZE, access_mode) == PRM_ACCESS_MODE_MTT);
}

void
shuv_devx_create(struct shuv_call *call)
{
	struct shuv_object *object;
	struct mailbox box;

	if (open_mailbox(call, CREATE, MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN, &box))
		restrict_create(call, &box);
	object = shuv_object_new(call, SHUV_DEVX, sizeof(*object));
	send_mailbox(call, &box);
	if (shuv_good(call)) {
		shuv_object_made(object, box.in, box.out);
		shuv_write_handle(call, MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE, object->handle);
	}
	close_mailbox(&box);
}

/* The last command in an object's undo[] tells its type, whether DevX or verbs created it. */
static bool
names(const struct mailbox *box, const struct shuv_object *object)
{
	struct prm_object undo;

	if (object->undo_count == 0)
		return false;
	undo = prm_object_load(object->undo[object->undo_count - 1]);
	if (undo.opcode != prm_destroy_command(box->rule->made_by))
		return false;
	if (box->rule->made_by == PRM_CMD_ALLOC_COUNTERS)
		return box->in_len >= prm_query_counters_size &&
		       PRM_GET(prm_query_counters, box->in, counter_set) == undo.id;
	if (box->rule->made_by != PRM_CMD_CREATE_OBJECT)
		return PRM_GET(prm_in, box->in, number) == undo.id;
	return PRM_GET(prm_object, box->in, type) == undo.type &&
	       PRM_GET(prm_object, box->in, id) == undo.id;
}

static void
check_object(struct shuv_call *call, const struct mailbox *box, const struct shuv_object *object)
{
	shuv_check(call, names(box, object), EINVAL,
		   "%s: its mailbox must name the object of its handle, 0x%x",
		   prm_command_name(box->rule->opcode), object->number);
}

/* In both methods the input's attribute follows the handle's. */
static void
send_to_object(struct shuv_call *call, enum channel channel, unsigned int handle_id)
{
	const struct shuv_object *object = shuv_object_in(call, SHUV_ANY, handle_id);
	struct mailbox box;

	if (open_mailbox(call, channel, handle_id + 1, &box))
		check_object(call, &box, object);
	send_mailbox(call, &box);
	close_mailbox(&box);
}

void
shuv_devx_modify(struct shuv_call *call)
{
	send_to_object(call, MODIFY, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_HANDLE);
}

void
shuv_devx_query(struct shuv_call *call)
{
	send_to_object(call, QUERY, MLX5_IB_ATTR_DEVX_OBJ_QUERY_HANDLE);
}

/* The command runs at once. Its status, good or bad, is in the completion. */
void
shuv_devx_query_async(struct shuv_call *call)
{
	const struct shuv_object *object =
		shuv_object_in(call, SHUV_ANY, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_HANDLE);
	struct {
		uint64_t request;
		uint8_t out[PIPE_BUF - sizeof(uint64_t)];
	} answer = { shuv_number(call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_WR_ID) };
	struct mailbox box = { .out = answer.out,
			       .out_len = shuv_number(call,
						      MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_OUT_LEN) };

	shuv_check(call, box.out_len <= sizeof(answer.out), EINVAL,
		   "an asynchronous query with an output of %zu bytes: give at most %zu",
		   box.out_len, sizeof(answer.out));
	if (take_input(call, QUERY, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_CMD_IN, &box))
		check_object(call, &box, object);
	send_mailbox(call, &box);
	if (call->error == EREMOTEIO)
		call->error = 0;
	shuv_post_answer(call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_FD, &answer,
			 sizeof(answer.request) + box.out_len);
	close_mailbox(&box);
}

/* The adapter has one event queue, number 0. */
void
shuv_devx_query_eqn(struct shuv_call *call)
{
	const uint64_t vector = shuv_number(call, MLX5_IB_ATTR_DEVX_QUERY_EQN_USER_VEC);

	shuv_check(call, vector < SHUV_COMP_VECTORS, ENOENT,
		   "the event queue of vector %" PRIu64 ": there is only vector 0", vector);
	shuv_write_u32(call, MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN, 0);
}
