/* SPDX-License-Identifier: BSD-3-Clause */

/* RMPs, XRC SRQs and WQs. Each borrows the receive ring of a QP that stays in RESET. */

#include "prm/prm_receive.h"
#include "rig_peers.h"

#define USER_INDEX 0x77

static struct peer *lender;

static struct rig_mailbox
wq_mailbox(enum prm_command opcode)
{
	lender = PEER_NEW(0);
	return peer_wq_mailbox(lender, opcode);
}

static uint32_t
create_xrc_srq(uint32_t xrcd, uint32_t pd)
{
	lender = PEER_NEW(0);
	return rig_command(peer_xrc_srq_mailbox(lender, xrcd, pd, USER_INDEX));
}

static struct rig_mailbox
limit_mailbox(uint32_t srqn, uint32_t limit)
{
	struct rig_mailbox mailbox = { .length = PRM_MAILBOX_SIZE };

	PRM_STORE(prm_modify_wq, mailbox.in, .opcode = PRM_CMD_MODIFY_RMP, .state = PRM_RQ_READY,
		  .number = srqn, .field_mask = PRM_MODIFY_WQ_LIMIT);
	PRM_SET(prm_wqc, mailbox.in + PRM_WQC_OFFSET, limit, limit);
	return mailbox;
}

static void
qps_share_a_list_that_warns_once_below_its_limit(void **state __rte_unused)
{
	static const uint16_t order[] = { 0, 9, 3, 63, 1, 2 };
	const uint32_t srqn = rig_command(wq_mailbox(PRM_CMD_CREATE_RMP));

	PEERS_PAIR(.rq_type = PRM_RQ_SHARED, .srqn = srqn);
	for (size_t i = 0; i < 5; i++)
		peer_post_to_list(lender, order[i], order[i + 1], rig_sge(rig.data.dst + 8 * i, 8));
	rig_command_refused(limit_mailbox(srqn, 64), PRM_STATUS_BAD_PARAMETER, "a limit of 64");
	rig_command(limit_mailbox(srqn, 3));
	for (size_t i = 0; i < 5; i++) {
		peer_run(i % 2 ? server : client, MESSAGE(SEND, FROM_SRC(8)));
		assert_int_equal(PRM_GET(prm_cqe, peer_cqe(i % 2 ? client : server, PRM_CQE_SEND),
					 wqe_index),
				 order[i]);
		rig_assert_written(rig.data.dst + 8 * i, rig.data.src, 8);
		if (i == 2)
			peers_expect_event(PRM_EVENT_SRQ_LIMIT, srqn);
		peers_expect_no_event();
		rig_command(rig_header_mailbox(PRM_CMD_QUERY_RMP, srqn));
		assert_int_equal(PRM_GET(prm_wqc, rig.out + PRM_WQC_OFFSET, limit), i < 2 ? 3 : 0);
	}
}

/* As UCX makes it. Each WQE names WQE 9 as the next, which a ring ignores. */
static void
an_rmp_that_is_a_ring_gives_its_wqes_in_order(void **state __rte_unused)
{
	struct rig_mailbox rmp = wq_mailbox(PRM_CMD_CREATE_RMP);
	uint32_t srqn;

	PRM_SET(prm_wqc, rmp.in + PRM_WQC_OFFSET, type, PRM_WQ_CYCLIC);
	srqn = rig_command(rmp);
	PEERS_PAIR(.rq_type = PRM_RQ_SHARED, .srqn = srqn);
	for (size_t i = 0; i < 70; i++) {
		peer_post_to_list(lender, i % 64, 9, rig_sge(rig.data.dst + 8 * i, 8));
		peer_run(client, MESSAGE(SEND, FROM_SRC(8)));
		assert_int_equal(PRM_GET(prm_cqe, peer_cqe(server, PRM_CQE_SEND), wqe_index), i);
		rig_assert_written(rig.data.dst + 8 * i, rig.data.src, 8);
	}
}

static void
a_failed_qp_leaves_the_shared_wqes_to_the_others(void **state __rte_unused)
{
	const uint32_t srqn = rig_command(wq_mailbox(PRM_CMD_CREATE_RMP));
	struct peer *failed = PEER_NEW(.rq_type = PRM_RQ_SHARED, .srqn = srqn);

	PEERS_PAIR(.rq_type = PRM_RQ_SHARED, .srqn = srqn);
	peer_post_to_list(lender, 0, 1, rig_sge(rig.data.dst, 8));
	peer_move(failed, PRM_CMD_2ERR_QP);
	peers_expect_event(PRM_EVENT_LAST_WQE, failed->qpn);
	peer_expect_silence(failed);
	peer_run(client, MESSAGE(SEND, FROM_SRC(8)));
	peer_cqe(server, PRM_CQE_SEND);
	rig_command_refused(rig_header_mailbox(PRM_CMD_DESTROY_RMP, srqn), PRM_STATUS_RESOURCE_BUSY,
			    "3 users");
}

static void
an_xrc_message_goes_to_its_srq_and_uses_that_pd(void **state __rte_unused)
{
	const uint32_t xrcd = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_XRCD, 0));
	const uint32_t pd = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_PD, 0));
	const uint32_t key = rig_register(rig.data.dst, 64, pd, RIG_ALL_RIGHTS);
	const uint32_t stranger =
		create_xrc_srq(rig_command(rig_header_mailbox(PRM_CMD_ALLOC_XRCD, 0)), pd);
	const uint32_t srqn = create_xrc_srq(xrcd, pd);
	struct rig_mailbox arm = { .length = PRM_HEADER_SIZE };

	client = PEER_NEW(.service = PRM_SERVICE_XRC, .rq_type = PRM_RQ_NONE);
	server = PEER_NEW(.service = PRM_SERVICE_XRC, .rq_type = PRM_RQ_NONE, .no_sq = 1,
			  .xrcd = xrcd);
	peers_connect(client, server);
	peer_post_to_list(lender, 0, 1, (struct mlx5sig_sge){ (uintptr_t)rig.data.dst, 8, key });
	PRM_STORE(prm_arm_xrc_srq, arm.in, .opcode = PRM_CMD_ARM_XRC_SRQ, .op_mod = 1, .srqn = srqn,
		  .limit = 1);
	rig_command(arm);
	peer_run(client, MESSAGE(SEND, .srqn = srqn, FROM_SRC(8)));
	assert_int_equal(PRM_GET(prm_cqe, peer_cqe(lender, PRM_CQE_SEND), user_index), USER_INDEX);
	rig_assert_written(rig.data.dst, rig.data.src, 8);
	peers_expect_event(PRM_EVENT_SRQ_LIMIT, srqn);
	peer_run(client, MESSAGE(RDMA_WRITE, .srqn = srqn, .rkey = key,
				 .remote_address = (uintptr_t)rig.data.dst, FROM_SRC(64)));
	rig_assert_written(rig.data.dst, rig.data.src, 64);
	peer_post(client, MESSAGE(SEND, .srqn = stranger, FROM_SRC(8)));
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, PRM_SYNDROME_REMOTE_INVALID_REQUEST);
	rig_command_refused(rig_header_mailbox(PRM_CMD_DEALLOC_XRCD, xrcd),
			    PRM_STATUS_RESOURCE_BUSY, "2 users");
}

static struct rig_mailbox
state_mailbox(uint32_t rqn, enum prm_rq_state from, enum prm_rq_state to)
{
	struct rig_mailbox mailbox = { .length = PRM_MAILBOX_SIZE };

	PRM_STORE(prm_modify_wq, mailbox.in, .opcode = PRM_CMD_MODIFY_RQ, .state = from,
		  .number = rqn);
	PRM_SET(prm_rqc, mailbox.in + PRM_RQC_OFFSET, state, to);
	return mailbox;
}

static void
a_wq_keeps_its_end_padding_and_is_flushed(void **state __rte_unused)
{
	const uint32_t rqn = rig_command(wq_mailbox(PRM_CMD_CREATE_RQ));
	struct rig_mailbox padded = state_mailbox(rqn, PRM_RQ_RESET, PRM_RQ_READY);

	PRM_SET(prm_wqc, padded.in + PRM_WQC_OFFSET, end_padding, PRM_END_PADDING_ALIGN);
	rig_command_refused(padded, PRM_STATUS_BAD_PARAMETER, "end padding");
	rig_command(state_mailbox(rqn, PRM_RQ_RESET, PRM_RQ_READY));
	rig_command(rig_header_mailbox(PRM_CMD_QUERY_RQ, rqn));
	assert_int_equal(PRM_GET(prm_wqc, rig.out + PRM_WQC_OFFSET, end_padding),
			 PRM_END_PADDING_ALIGN);
	peer_receive(lender, rig_sge(rig.data.dst, 8));
	rig_command(state_mailbox(rqn, PRM_RQ_READY, PRM_RQ_ERROR));
	assert_int_equal(
		PRM_GET(prm_error_cqe, peer_cqe(lender, PRM_CQE_RESPONDER_ERROR), syndrome),
		PRM_SYNDROME_FLUSHED);
	rig_command_refused(state_mailbox(rqn, PRM_RQ_ERROR, PRM_RQ_READY),
			    PRM_STATUS_BAD_RESOURCE_STATE, "from 3 to 1");

	peers_open((struct rig_options){ .model = "cx6dx" });
	rig_command_refused(wq_mailbox(PRM_CMD_CREATE_RQ), PRM_STATUS_BAD_PARAMETER, "end padding");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		peers_test(qps_share_a_list_that_warns_once_below_its_limit),
		peers_test(an_rmp_that_is_a_ring_gives_its_wqes_in_order),
		peers_test(a_failed_qp_leaves_the_shared_wqes_to_the_others),
		peers_test(an_xrc_message_goes_to_its_srq_and_uses_that_pd),
		peers_test(a_wq_keeps_its_end_padding_and_is_flushed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
