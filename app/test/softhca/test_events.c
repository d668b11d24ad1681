/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion events, resizing, timestamps, and the events that tell of a QP's state. */

#include <time.h>

#include "rig_peers.h"

static void
arm(struct peer *peer, bool solicited_only)
{
	uint32_t words[2];

	PRM_STORE(prm_cq_arm, words, .solicited_only = solicited_only,
		  .consumer_counter = peer->cq.consumer);
	peer->rings.cq_record[PRM_CQ_RECORD_ARM] = words[0];
}

static void
send_one(bool solicited)
{
	peer_receive(server, rig_sge(rig.data.dst, 8));
	peer_run(client, MESSAGE(SEND, .solicited = solicited, FROM_SRC(8)));
}

static void
an_armed_cq_gives_one_event(void **state __rte_unused)
{
	arm(server, false); /* the first time, that is all zeros */
	send_one(false);
	peers_expect_event(PRM_EVENT_COMPLETION, server->cqn);
	send_one(true);
	peers_expect_no_event();
}

static void
a_cq_armed_for_solicited_events_waits_for_one_or_for_an_error(void **state __rte_unused)
{
	for (int fails = 0; fails < 2; fails++) {
		arm(server, true);
		send_one(false);
		peer_cqe(server, PRM_CQE_SEND);
		peers_expect_no_event();
		if (fails) {
			peer_receive(server, rig_sge(rig.data.dst, 8));
			peer_move(server, PRM_CMD_2ERR_QP);
		} else {
			send_one(true);
			peer_cqe(server, PRM_CQE_SEND);
		}
		peers_expect_event(PRM_EVENT_COMPLETION, server->cqn);
	}
}

static void
an_overrun_stops_the_cq_and_its_qp(void **state __rte_unused)
{
	for (int i = 0; i < 1 << RIG_LOG_RING; i++)
		send_one(false);
	peers_expect_no_event();
	send_one(false);
	peers_expect_event(PRM_EVENT_CQ_ERROR, server->cqn);
	peers_expect_event(PRM_EVENT_QP_FATAL, server->qpn);
	assert_int_equal(peer_state(server), PRM_QP_ERROR);
}

static struct rig_mailbox
resize_mailbox(const struct peer *lender, uint32_t log_size)
{
	struct rig_mailbox mailbox = { .length = PRM_MAILBOX_SIZE };

	PRM_STORE(prm_modify_cq, mailbox.in, .opcode = PRM_CMD_MODIFY_CQ, .change = PRM_CQ_RESIZE,
		  .cqn = server->cqn, .field_mask = PRM_CQ_RESIZE_LOG_SIZE, .umem = lender->umem,
		  .umem_offset = offsetof(struct peer_rings, cq));
	PRM_SET(prm_cqc, mailbox.in + PRM_HEADER_SIZE, log_size, log_size);
	return mailbox;
}

static void
a_resized_cq_marks_the_old_ring_and_goes_on_in_the_new(void **state __rte_unused)
{
	const struct peer *lender = PEER_NEW(0);

	for (int i = 0; i < 4; i++)
		send_one(false);
	rig_command_refused(resize_mailbox(lender, 2), PRM_STATUS_BAD_CQ_SIZE, "has 4 entries");
	rig_command(resize_mailbox(lender, 3));
	for (int i = 0; i < 4; i++)
		peer_cqe(server, PRM_CQE_SEND);
	peer_cqe(server, PRM_CQE_RESIZE);
	server->cq.first_cqe = lender->rings.cq;
	server->cq.log_size = 3;
	for (int i = 4; i < 30; i++) {
		send_one(false);
		assert_int_equal(PRM_GET(prm_cqe, peer_cqe(server, PRM_CQE_SEND), wqe_index), i);
	}
}

static uint64_t
now(bool is_real)
{
	struct timespec time;

	clock_gettime(is_real ? CLOCK_REALTIME : CLOCK_MONOTONIC, &time);
	return time.tv_sec * (is_real ? UINT64_C(1) << 32 : UINT64_C(1000000000)) + time.tv_nsec;
}

static void
completions_bear_the_time_in_the_qps_format(void **state __rte_unused)
{
	for (int is_real = 0; is_real < 2; is_real++) {
		const uint64_t before = now(is_real);

		PEERS_PAIR(.timestamp_format =
				   is_real ? PRM_TIMESTAMP_REAL_TIME : PRM_TIMESTAMP_FREE_RUNNING);
		peer_receive(server, rig_sge(rig.data.dst, 8));
		peer_post(client, MESSAGE(SEND, FROM_SRC(8)));
		assert_in_range(PRM_GET(prm_cqe, peer_cqe(server, PRM_CQE_SEND), timestamp), before,
				now(is_real));
		assert_in_range(PRM_GET(prm_cqe, peer_cqe(client, PRM_CQE_REQUESTER), timestamp),
				before, now(is_real));
	}
}

static void
the_first_message_in_rtr_establishes_communication(void **state __rte_unused)
{
	peer_move(server, PRM_CMD_2RST_QP);
	peer_move(server, PRM_CMD_RST2INIT_QP);
	peer_move(server, PRM_CMD_INIT2RTR_QP);
	send_one(false);
	send_one(false);
	peers_expect_event(PRM_EVENT_ESTABLISHED, server->qpn);
	peers_expect_no_event();
}

static void
a_drained_qp_receives_and_holds_its_sends(void **state __rte_unused)
{
	peer_move(server, PRM_CMD_RTS2SQD_QP);
	peers_expect_event(PRM_EVENT_SQ_DRAINED, server->qpn);
	peer_post(server, MESSAGE(RDMA_WRITE, AT(rig.data.aux), FROM_SRC(8)));
	send_one(false);
	peer_cqe(server, PRM_CQE_SEND);
	peer_expect_silence(server);
	peer_move(server, PRM_CMD_SQD2RTS_QP);
	peer_cqe(server, PRM_CQE_REQUESTER);
}

static void
a_signature_error_drains_the_queue_so_that_the_reply_can_be_cancelled(void **state __rte_unused)
{
	struct rig_mapping mapping = {
		.layout = RIG_LIST(rig_sge(rig.data.src, 520)),
		.signature = { .domains[PRM_DOMAIN_MEMORY] = RIG_DIF, .check_mask = 0xff },
	};

	rig_map(&mapping);
	mlx5sig_wqe_nop(&rig.sq, RIG_SIGNALLED, 1);
	rig_run();
	PEERS_PAIR(.drain_sigerr = 1);
	peer_receive(server, rig_sge(rig.data.aux, 8));
	mlx5sig_wqe_send_wr(&client->sq, RIG_QUIET,
			    MESSAGE(RDMA_WRITE, AT(rig.data.dst), SGES({ 0, 512, mapping.mkey })));
	peer_post(client, MESSAGE(SEND, FROM_SRC(8)));
	peers_expect_event(PRM_EVENT_SQ_DRAINED, client->qpn);
	peer_cqe(client, PRM_CQE_SIGNATURE_ERROR);
	peer_expect_silence(client);
	assert_int_equal(peer_state(client), PRM_QP_SQ_DRAINED);
	assert_int_equal(PRM_GET(prm_qpc, rig.out + PRM_QPC_OFFSET, hw_sq_counter), 1);

	PRM_SET(prm_ctrl, client->sq.last_wqe, opcode, PRM_OPCODE_NOP);
	peer_move(client, PRM_CMD_SQD2RTS_QP);
	assert_int_equal(PRM_GET(prm_cqe, peer_cqe(client, PRM_CQE_REQUESTER), wqe_opcode),
			 PRM_OPCODE_NOP);
	peer_expect_silence(server);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		peers_test(an_armed_cq_gives_one_event),
		peers_test(a_cq_armed_for_solicited_events_waits_for_one_or_for_an_error),
		peers_test(an_overrun_stops_the_cq_and_its_qp),
		peers_test(a_resized_cq_marks_the_old_ring_and_goes_on_in_the_new),
		peers_test(completions_bear_the_time_in_the_qps_format),
		peers_test(the_first_message_in_rtr_establishes_communication),
		peers_test(a_drained_qp_receives_and_holds_its_sends),
		peers_test(a_signature_error_drains_the_queue_so_that_the_reply_can_be_cancelled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
