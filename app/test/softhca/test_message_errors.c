/* SPDX-License-Identifier: BSD-3-Clause */

/* A bad message gets InfiniBand's status at the right QP, and touches no memory. */

#include "rig_peers.h"

#define NO_KEY 0xdead00
#define SYNDROME(name) PRM_SYNDROME_##name

static void
expect_failed_request(enum prm_syndrome syndrome, const char *words)
{
	rig_assert_reason(words);
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, syndrome);
	peers_expect_no_writes();
}

static void
a_requesters_own_fault_leaves_the_responder_alone(void **state __rte_unused)
{
	const uint32_t read_only = rig_register(rig.data.dst, 64, rig.pd, PRM_UMR_LOCAL_READ);
	const struct mlx5sig_sge unwritable = { (uintptr_t)rig.data.dst, 8, read_only };
	const struct {
		const struct mlx5sig_send_wr *message;
		enum prm_syndrome syndrome;
		const char *words;
	} cases[] = {
		{ MESSAGE(SEND, SGES(rig_sge(rig.data.src, 8), { 0, 8, NO_KEY })),
		  SYNDROME(LOCAL_PROTECTION), "no key" },
		{ MESSAGE(SEND, SGES({ (uintptr_t)rig.data.dst, 65, read_only })),
		  SYNDROME(LOCAL_PROTECTION), "outside" },
		{ MESSAGE(RDMA_READ, AT(rig.data.src), SGES(unwritable)),
		  SYNDROME(LOCAL_PROTECTION), "local write" },
		{ MESSAGE(FETCH_ADD, AT(rig.data.dst), .atomic = { 1 }, FROM_SRC(4)),
		  SYNDROME(LOCAL_LENGTH), "4 bytes for the result" },
		{ MESSAGE(SEND, FROM_SRC(0)), SYNDROME(LOCAL_LENGTH), "2 GiB" },
		{ MESSAGE(RDMA_READ, AT(rig.data.src), .inline_data = "x", .inline_length = 1),
		  SYNDROME(LOCAL_QP_OPERATION), "inline" },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		PEERS_PAIR(0);
		peer_receive(server, rig_sge(rig.data.aux, 100));
		peer_receive(client, rig_sge(rig.data.aux, 100));
		peer_post(client, cases[i].message);
		expect_failed_request(cases[i].syndrome, cases[i].words);
		peer_expect_error(client, PRM_CQE_RESPONDER_ERROR, SYNDROME(FLUSHED));
		peer_expect_silence(server);
		assert_int_equal(peer_state(client), PRM_QP_ERROR);
		assert_int_equal(peer_state(server), PRM_QP_RTS);
	}
	peers_expect_no_event();
}

static void
a_bad_remote_access_stops_both_sides(void **state __rte_unused)
{
	const uint32_t other_pd = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_PD, 0));
	const uint64_t dst = (uintptr_t)rig.data.dst;
	const uint32_t small =
		rig_register(rig.data.dst, 64, rig.pd, RIG_ALL_RIGHTS & ~PRM_UMR_ATOMIC);
	const uint32_t local = rig_register(rig.data.dst, 64, rig.pd, PRM_UMR_LOCAL_WRITE);
	const uint32_t foreign = rig_register(rig.data.dst, 64, other_pd, RIG_ALL_RIGHTS);
	const struct {
		enum prm_opcode opcode;
		uint32_t rkey;
		uint64_t address;
		const char *words;
		bool is_invalid;
	} cases[] = {
		{ PRM_OPCODE_RDMA_WRITE, NO_KEY, dst, "no key" },
		{ PRM_OPCODE_RDMA_WRITE, small, dst + 57, "outside" },
		{ PRM_OPCODE_RDMA_WRITE, local, dst, "remote write" },
		{ PRM_OPCODE_RDMA_READ, local, dst, "remote read" },
		{ PRM_OPCODE_RDMA_READ, foreign, dst, "belongs to PD" },
		{ PRM_OPCODE_FETCH_ADD, small, dst, "right to atomics" },
		{ PRM_OPCODE_FETCH_ADD, rig.key, dst + 4, "not aligned", true },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		PEERS_PAIR(0);
		peer_receive(server, rig_sge(rig.data.aux, 100));
		peer_post(client, &(struct mlx5sig_send_wr){ .opcode = cases[i].opcode,
							     .rkey = cases[i].rkey,
							     .remote_address = cases[i].address,
							     .atomic = { 1 },
							     FROM_SRC(8) });
		expect_failed_request(cases[i].is_invalid ? SYNDROME(REMOTE_INVALID_REQUEST) :
							    SYNDROME(REMOTE_ACCESS),
				      cases[i].words);
		peers_expect_event(cases[i].is_invalid ? PRM_EVENT_INVALID_REQUEST :
							 PRM_EVENT_ACCESS_ERROR,
				   server->qpn);
		peer_expect_error(server, PRM_CQE_RESPONDER_ERROR, SYNDROME(FLUSHED));
		assert_int_equal(peer_state(server), PRM_QP_ERROR);
	}
}

static void
an_atomic_with_a_bad_local_key_has_run_at_the_target(void **state __rte_unused)
{
	const uint64_t sum = *(uint64_t *)rig.data.dst + 5;

	peer_post(client,
		  MESSAGE(FETCH_ADD, AT(rig.data.dst), .atomic = { 5 }, SGES({ 0, 8, NO_KEY })));
	rig_assert_reason("no key 0xdead00");
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, SYNDROME(LOCAL_PROTECTION));
	rig_assert_written(rig.data.dst, (const uint8_t *)&sum, sizeof(sum));
	assert_int_equal(peer_state(server), PRM_QP_RTS);
}

static void
with_two_bad_keys_the_one_that_is_needed_first_fails(void **state __rte_unused)
{
	static const struct {
		enum prm_opcode opcode;
		enum prm_syndrome syndrome;
	} cases[] = {
		{ PRM_OPCODE_RDMA_WRITE, SYNDROME(LOCAL_PROTECTION) },
		{ PRM_OPCODE_RDMA_READ, SYNDROME(REMOTE_ACCESS) },
		{ PRM_OPCODE_FETCH_ADD, SYNDROME(REMOTE_ACCESS) },
		{ PRM_OPCODE_COMPARE_SWAP, SYNDROME(REMOTE_ACCESS) },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		PEERS_PAIR(0);
		peer_post(client, &(struct mlx5sig_send_wr){ .opcode = cases[i].opcode,
							     .rkey = NO_KEY,
							     SGES({ 0, 8, NO_KEY }) });
		expect_failed_request(cases[i].syndrome, "no key");
		if (cases[i].syndrome == SYNDROME(REMOTE_ACCESS))
			peers_expect_event(PRM_EVENT_ACCESS_ERROR, server->qpn);
	}
}

static void
a_denied_write_with_immediate_fails_its_receive(void **state __rte_unused)
{
	for (int i = 0; i < 2; i++)
		peer_receive(server, rig_sge(rig.data.aux, 100));
	peer_post(client, MESSAGE(RDMA_WRITE_IMMEDIATE, .rkey = NO_KEY, FROM_SRC(8)));
	expect_failed_request(SYNDROME(REMOTE_ACCESS), "no key");
	peer_expect_error(server, PRM_CQE_RESPONDER_ERROR, SYNDROME(LOCAL_ACCESS));
	peer_expect_error(server, PRM_CQE_RESPONDER_ERROR, SYNDROME(FLUSHED));
	peers_expect_no_event();
}

static void
a_right_taken_from_a_qp_makes_the_request_invalid(void **state __rte_unused)
{
	struct rig_mailbox change;

	server->context.remote_write = server->context.remote_read = 0;
	change = peer_transition_mailbox(server, PRM_CMD_RTS2RTS_QP);
	PRM_SET(prm_modify_qp, change.in, optional_mask, PRM_QP_OPTION_PORT);
	rig_command_refused(change, PRM_STATUS_BAD_PARAMETER, "optional fields 0x10000");
	PRM_SET(prm_modify_qp, change.in, optional_mask, PRM_QP_OPTION_REMOTE_WRITE);
	rig_command(change);
	peer_run(client, MESSAGE(RDMA_READ, AT(rig.data.dst), FROM_SRC(8)));
	peer_post(client, MESSAGE(RDMA_WRITE, AT(rig.data.aux), FROM_SRC(8)));
	expect_failed_request(SYNDROME(REMOTE_INVALID_REQUEST), "allows no RDMA write");
}

static void
a_bad_receive_fails_on_both_sides(void **state __rte_unused)
{
	const struct {
		struct mlx5sig_sge second;
		enum prm_opcode opcode;
		enum prm_syndrome receiver, sender;
		const char *words;
	} cases[] = {
		{ rig_sge(rig.data.aux, 7), PRM_OPCODE_SEND, SYNDROME(LOCAL_LENGTH),
		  SYNDROME(REMOTE_INVALID_REQUEST), "do not fit" },
		{ { 0, 8, NO_KEY },
		  PRM_OPCODE_SEND,
		  SYNDROME(LOCAL_PROTECTION),
		  SYNDROME(REMOTE_OPERATION),
		  "no key" },
		{ rig_sge(rig.data.aux, 8), PRM_OPCODE_SEND_INVALIDATE, SYNDROME(LOCAL_ACCESS),
		  SYNDROME(REMOTE_ACCESS), "may invalidate" },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		PEERS_PAIR(0);
		mlx5sig_rq_post(&server->rq,
				(struct mlx5sig_sge[]){ rig_sge(rig.data.dst, 8), cases[i].second },
				2);
		peer_receive(server, rig_sge(rig.data.dst, 100));
		peer_post(client, &(struct mlx5sig_send_wr){ .opcode = cases[i].opcode,
							     .operand = rig.key,
							     FROM_SRC(16) });
		expect_failed_request(cases[i].sender, cases[i].words);
		peer_expect_error(server, PRM_CQE_RESPONDER_ERROR, cases[i].receiver);
		peer_expect_error(server, PRM_CQE_RESPONDER_ERROR, SYNDROME(FLUSHED));
	}
	peers_expect_no_event();
}

static void
a_peer_that_does_not_answer_uses_up_the_retries(void **state __rte_unused)
{
	for (int fault = 0; fault < 5; fault++) {
		client = PEER_NEW(0);
		server = PEER_NEW(.service = fault == 0 ? PRM_SERVICE_UC : PRM_SERVICE_RC);
		client->context.next_send_psn += fault == 1;
		client->context.remote_gid[15] += fault == 2;
		peer_connect(client, server);
		peer_connect(server, fault == 3 ? server : client);
		if (fault == 4)
			peer_move(server, PRM_CMD_2ERR_QP);
		peer_post(client, MESSAGE(RDMA_WRITE, AT(rig.data.dst), FROM_SRC(8)));
		expect_failed_request(SYNDROME(RETRIES_EXHAUSTED), "not ready");
	}
}

static void
a_send_without_a_receive_fails_or_waits(void **state __rte_unused)
{
	peer_post(client, MESSAGE(RDMA_WRITE_IMMEDIATE, AT(rig.data.dst), FROM_SRC(8)));
	expect_failed_request(SYNDROME(RNR_RETRIES_EXHAUSTED), "no receive posted");
	assert_int_equal(peer_state(server), PRM_QP_RTS);

	PEERS_PAIR(.rnr_retry = PRM_RNR_RETRY_FOR_EVER);
	peer_post(client, MESSAGE(SEND, FROM_SRC(8)));
	peer_post(client,
		  MESSAGE(RDMA_WRITE, AT(rig.data.dst + 8), SGES(rig_sge(rig.data.src + 8, 8))));
	peer_expect_silence(client);
	peers_expect_no_writes();
	peer_receive(server, rig_sge(rig.data.dst, 8));
	peer_ring(client);
	assert_int_equal(PRM_GET(prm_cqe, peer_cqe(client, PRM_CQE_REQUESTER), wqe_opcode),
			 PRM_OPCODE_SEND);
	peer_cqe(client, PRM_CQE_REQUESTER);
	rig_assert_written(rig.data.dst, rig.data.src, 16);

	peer_post(client, MESSAGE(SEND, FROM_SRC(8)));
	peer_move(client, PRM_CMD_2ERR_QP);
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, SYNDROME(FLUSHED));
}

static void
an_unreliable_receiver_drops_what_is_wrong_and_goes_on(void **state __rte_unused)
{
	struct prm_datagram address;

	PEERS_PAIR(.service = PRM_SERVICE_UC);
	peer_run(client, MESSAGE(SEND, FROM_SRC(8)));
	peer_receive(server, rig_sge(rig.data.dst, 8));
	peer_run(client, MESSAGE(RDMA_WRITE_IMMEDIATE, .rkey = NO_KEY, FROM_SRC(8)));
	peer_expect_silence(server);
	assert_int_equal(peer_state(server), PRM_QP_RTS);

	PEERS_PAIR(.service = PRM_SERVICE_UD);
	address = peer_address(server);
	address.qkey++;
	peer_receive(server, rig_sge(rig.data.dst, PRM_GRH_SIZE + 7));
	peer_run(client, MESSAGE(SEND, .destination = &address, FROM_SRC(7)));
	peer_expect_silence(server);
	peers_expect_no_writes();
	rig_command(rig_header_mailbox(PRM_CMD_QUERY_VPORT, 0));
	assert_int_equal(PRM_GET(prm_vport, rig.out + PRM_HEADER_SIZE, qkey_violations), 1);
	address.qkey--;
	peer_run(client, MESSAGE(SEND, .destination = &address, FROM_SRC(8)));
	peer_expect_error(server, PRM_CQE_RESPONDER_ERROR, SYNDROME(LOCAL_LENGTH));
	peers_expect_no_writes();
	assert_int_equal(peer_state(server), PRM_QP_RTS);
	peers_expect_no_event();
}

static void
an_unreliable_senders_fault_stops_only_its_send_queue(void **state __rte_unused)
{
	struct prm_datagram address;

	PEERS_PAIR(.service = PRM_SERVICE_UC);
	peer_post(client, MESSAGE(RDMA_READ, AT(rig.data.dst), FROM_SRC(8)));
	expect_failed_request(SYNDROME(LOCAL_QP_OPERATION), "UC QPs do not execute");
	assert_int_equal(peer_state(client), PRM_QP_SQ_ERROR);
	peer_post(client, MESSAGE(SEND, FROM_SRC(8)));
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, SYNDROME(FLUSHED));
	peer_receive(client, rig_sge(rig.data.dst, 8));
	peer_run(server, MESSAGE(SEND, FROM_SRC(8)));
	peer_cqe(client, PRM_CQE_SEND);
	peer_move(client, PRM_CMD_SQERR2RTS_QP);
	peer_run(client, MESSAGE(SEND, FROM_SRC(8)));

	PEERS_PAIR(.service = PRM_SERVICE_UD);
	address = peer_address(server);
	peer_post(client, MESSAGE(SEND, .destination = &address, FROM_SRC(4097)));
	expect_failed_request(SYNDROME(LOCAL_LENGTH), "exceed the QP's 4096");
}

static void
a_counter_set_counts_what_its_qps_see(void **state __rte_unused)
{
	const uint32_t set = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_COUNTERS, 0));
	struct rig_mailbox query = { .length = prm_query_counters_size };
	struct prm_counters counters;

	PEERS_PAIR(.counter_set = set);
	peer_receive(client, rig_sge(rig.data.dst, 8));
	for (int i = 0; i < 3; i++)
		peer_run(client, MESSAGE(RDMA_WRITE, AT(rig.data.dst), FROM_SRC(8)));
	for (int i = 0; i < 2; i++)
		peer_run(client, MESSAGE(RDMA_READ, AT(rig.data.dst), FROM_SRC(8)));
	peer_run(client, MESSAGE(FETCH_ADD, AT(rig.data.dst), FROM_SRC(8)));
	for (int i = 0; i < 3; i++)
		peer_post(client, MESSAGE(SEND, FROM_SRC(8)));
	PRM_STORE(prm_query_counters, query.in, .opcode = PRM_CMD_QUERY_COUNTERS, .clear = 1,
		  .counter_set = set);
	rig_command(query);
	counters = prm_counters_load(rig.out + PRM_HEADER_SIZE);
	assert_memory_equal(&counters,
			    (&(struct prm_counters){ .writes_received = 3,
						     .reads_received = 2,
						     .atomics_received = 1,
						     .out_of_buffer = 1,
						     .rnr_naks_received = 1,
						     .requester_errors = 1,
						     .responder_flushes = 1,
						     .requester_flushes = 2 }),
			    sizeof(counters));
	rig_command(query);
	assert_int_equal(PRM_GET(prm_counters, rig.out + PRM_HEADER_SIZE, writes_received), 0);
	rig_command_refused(rig_header_mailbox(PRM_CMD_DEALLOC_COUNTERS, set),
			    PRM_STATUS_RESOURCE_BUSY, "2 users");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		peers_test(a_requesters_own_fault_leaves_the_responder_alone),
		peers_test(a_bad_remote_access_stops_both_sides),
		peers_test(an_atomic_with_a_bad_local_key_has_run_at_the_target),
		peers_test(with_two_bad_keys_the_one_that_is_needed_first_fails),
		peers_test(a_denied_write_with_immediate_fails_its_receive),
		peers_test(a_right_taken_from_a_qp_makes_the_request_invalid),
		peers_test(a_bad_receive_fails_on_both_sides),
		peers_test(a_peer_that_does_not_answer_uses_up_the_retries),
		peers_test(a_send_without_a_receive_fails_or_waits),
		peers_test(an_unreliable_receiver_drops_what_is_wrong_and_goes_on),
		peers_test(an_unreliable_senders_fault_stops_only_its_send_queue),
		peers_test(a_counter_set_counts_what_its_qps_see),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
