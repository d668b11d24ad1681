/* SPDX-License-Identifier: BSD-3-Clause */

/* Commands: sound mailboxes that are spoiled, cut short or sent out of order, with WQEs between. */

#include "prm/prm_receive.h"
#include "prm/prm_soft.h"
#include "world.h"

#define MAX_OUTPUT 512
#define NUMBERS 16

static uint32_t
any_number(void)
{
	return PRM_RESERVED_NUMBERS + below(NUMBERS);
}

static struct rig_mailbox
any_by_number(void)
{
	struct rig_mailbox mailbox =
		rig_header_mailbox(ONE_OF(0x100, 0x200, 0x400, 0x500, 0x600, 0x700, 0x750, 0x760,
					  0x770, 0x800, 0x900, 0xa00, 0xcf0) +
					   below(16),
				   any_number());

	PRM_SET(prm_in, mailbox.in, op_mod, ONE_OF(0, PRM_OBJECT_DEK, PRM_OBJECT_LOGIN));
	mailbox.length = PRM_MAILBOX_SIZE;
	return mailbox;
}

static struct rig_mailbox
any_change(void)
{
	struct rig_mailbox mailbox = rig_cq_mailbox();

	if (below(2) == 0) {
		PRM_STORE(prm_in, mailbox.in, .opcode = PRM_CMD_MODIFY_CQ, .op_mod = PRM_CQ_RESIZE,
			  .number = any_number());
		PRM_SET(prm_modify_cq, mailbox.in, field_mask, PRM_CQ_RESIZE_LOG_SIZE);
		PRM_SET(prm_cqc, mailbox.in + PRM_HEADER_SIZE, log_size, below(8));
		return mailbox;
	}
	PRM_STORE(prm_modify_wq, mailbox.in,
		  .opcode = ONE_OF(PRM_CMD_MODIFY_RMP, PRM_CMD_MODIFY_RQ), .state = below(4),
		  .number = any_number(), .field_mask = below(2));
	PRM_SET(prm_rqc, mailbox.in + PRM_RQC_OFFSET, state, below(4));
	PRM_SET(prm_wqc, mailbox.in + PRM_WQC_OFFSET, limit, below(4));
	return mailbox;
}

static struct rig_mailbox
any_mkey(void)
{
	struct rig_mailbox mailbox = rig_mkey_mailbox(below(2), below(2));
	const uint32_t entries = below(PRM_ENTRY_ALIGN + 1);

	if (entries == 0) {
		PRM_STORE(prm_create_mkey, mailbox.in, .opcode = PRM_CMD_CREATE_MKEY,
			  .umem_valid = 1, .umem = any_number(), .umem_offset = below(2));
		PRM_STORE(prm_mkc, mailbox.in + PRM_HEADER_SIZE, .access_mode = PRM_ACCESS_MODE_MTT,
			  .qpn = PRM_ANY_QP, .local_read = 1, .local_write = 1, .pd = rig.pd,
			  .length = any_length());
		return mailbox;
	}
	PRM_SET(prm_create_mkey, mailbox.in, entries, entries);
	PRM_SET(prm_mkc, mailbox.in + PRM_HEADER_SIZE, free, 0);
	PRM_SET(prm_mkc, mailbox.in + PRM_HEADER_SIZE, length, any_length());
	for (uint32_t i = 0; i < entries; i++, mailbox.length += PRM_DS_SIZE) {
		const struct mlx5sig_sge sge = any_sge(any_length());

		mlx5sig_store_klm(mailbox.in + mailbox.length, &sge);
	}
	return mailbox;
}

static struct rig_mailbox
any_mailbox(struct peer *peer)
{
	struct rig_mailbox mailbox;

	switch (below(12)) {
	case 0:
		return rig_cq_mailbox();
	case 1:
		return peer_qp_mailbox(peer);
	case 2:
	case 3:
		return peer_transition_mailbox(peer, PRM_CMD_RST2INIT_QP + below(13));
	case 4:
		return any_mkey();
	case 5:
		return rig_psv_mailbox(any_number());
	case 6:
		mailbox = rig_dek_mailbox(ONE_OF(PRM_PURPOSE_XTS, PRM_PURPOSE_GCM), rig.pd);
		PRM_SET(prm_object, mailbox.in, type, ONE_OF(PRM_OBJECT_DEK, PRM_OBJECT_LOGIN));
		return mailbox;
	case 7:
		return world_wq_mailbox(ONE_OF(PRM_CMD_CREATE_RMP, PRM_CMD_CREATE_RQ));
	case 8:
		return world_xrc_srq_mailbox();
	case 9:
		return any_change();
	default:
		return any_by_number();
	}
}

/* Moves act on what the last command has made. */
static void
adopt(struct peer *peer, unsigned int opcode, uint32_t number)
{
	if (opcode == PRM_CMD_CREATE_QP)
		peer->qpn = peer->sq.qpn = peer->rq.qpn = number;
	else if (opcode == PRM_CMD_CREATE_CQ)
		peer->context.send_cqn = peer->context.recv_cqn = number;
	else if (opcode == PRM_CMD_CREATE_MKEY)
		world.mkeys[number % WORLD_MKEYS] = number << PRM_KEY_TAG_BITS;
	else if (opcode == PRM_CMD_CREATE_RMP || opcode == PRM_CMD_CREATE_XRC_SRQ)
		peer->context.srqn = world.srqn = number;
}

static uint32_t
count_objects(void)
{
	return rig_command(rig_header_mailbox(PRM_CMD_COUNT_OBJECTS, 0));
}

static void
move_command(struct peer *peer)
{
	const uint32_t objects = count_objects();
	struct rig_mailbox mailbox = any_mailbox(peer);
	const size_t in_len = rarely() ? below(sizeof(mailbox.in)) : mailbox.length;
	const size_t out_len = rarely() ? PRM_HEADER_SIZE + below(MAX_OUTPUT) : MAX_OUTPUT;
	uint8_t *in, *out = malloc(out_len);
	unsigned int opcode;

	while (below(2) == 1)
		spoil(mailbox.in, mailbox.length);
	/* These two say which memory the adapter may use. Only the kernel's stand-in sends them. */
	opcode = PRM_GET(prm_in, mailbox.in, opcode);
	if (opcode == PRM_CMD_CREATE_UMEM) {
		PRM_SET(prm_create_umem, mailbox.in, address, (uintptr_t)region_start(REGION_MAIN));
		PRM_SET(prm_create_umem, mailbox.in, length, below(REGION_SIZE + 1));
	} else if (opcode == PRM_CMD_ALLOC_UAR) {
		PRM_SET(prm_alloc_uar, mailbox.in, address, 0);
	}
	in = exact_copy(mailbox.in, in_len);
	if (softhca_command(rig.hca, in, in_len, out, out_len) == PRM_STATUS_OK)
		adopt(peer, opcode, PRM_GET(prm_out, out, number));
	else
		FUZZ_REQUIRE(count_objects() == objects);
	free(in);
	free(out);
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	static void (*const moves[])(
		struct peer * peer) = { move_command,  move_command, move_command, move_command,
					world_connect, move_post,    move_receive, move_ring };

	input_start(bytes, len);
	world_open();
	while (input_left() > 0) {
		struct peer *peer = world.ends[below(2)];

		moves[below(RTE_DIM(moves))](peer);
	}
	world_close();
	return 0;
}
