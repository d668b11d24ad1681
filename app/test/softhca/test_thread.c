/* SPDX-License-Identifier: BSD-3-Clause */

/* What needs the adapter's thread: finding work, timers, many objects, and memory that has gone. */

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "prm/prm_soft.h"
#include "rig_peers.h"

#define MANY_QPS 1000
#define MANY_MKEYS 100000
#define SHORT_TIMEOUT 8 /* 1 ms */

static void
open_with_thread(void)
{
	peers_open((struct rig_options){ .thread = true });
	PEERS_PAIR(0);
}

static void
drop_doorbells(uint32_t period)
{
	struct rig_mailbox mailbox = { .length = prm_inject_fault_size };

	PRM_STORE(prm_inject_fault, mailbox.in, .opcode = PRM_CMD_INJECT_FAULT,
		  .fault = PRM_FAULT_DOORBELL, .nth = 1, .period = period);
	rig_command(mailbox);
}

static void
the_next_doorbell_finds_the_work_of_a_dropped_one(void **state __rte_unused)
{
	drop_doorbells(0);
	peer_post(client, MESSAGE(RDMA_WRITE, AT(rig.data.dst), FROM_SRC(8)));
	peer_expect_silence(client);
	peer_post(client, MESSAGE(RDMA_WRITE, AT(rig.data.dst)));
	peer_cqe(client, PRM_CQE_REQUESTER);
	peer_cqe(client, PRM_CQE_REQUESTER);
	rig_assert_written(rig.data.dst, rig.data.src, 8);
}

static void
the_thread_finds_work_though_every_doorbell_is_dropped(void **state __rte_unused)
{
	open_with_thread();
	drop_doorbells(1);
	for (size_t i = 0; i < 20; i++) {
		PEERS_PAIR(0);
		peer_run(client, MESSAGE(RDMA_WRITE, AT(rig.data.dst + 8 * i), FROM_SRC(8)));
		rig_assert_written(rig.data.dst + 8 * i, rig.data.src, 8);
	}
}

static void
the_thread_sees_late_arming_and_late_receives(void **state __rte_unused)
{
	open_with_thread();
	peer_run(client, MESSAGE(RDMA_WRITE, AT(rig.data.dst), FROM_SRC(8)));
	/* As a driver that had not seen that entry yet. */
	__atomic_store_n(&client->rings.cq_record[PRM_CQ_RECORD_ARM], 0, __ATOMIC_RELEASE);
	peers_expect_event(PRM_EVENT_COMPLETION, client->cqn);
	peer_move(server, PRM_CMD_2ERR_QP);
	peer_receive(server, rig_sge(rig.data.dst, 8));
	peer_expect_error(server, PRM_CQE_RESPONDER_ERROR, PRM_SYNDROME_FLUSHED);
}

static struct prm_counters
read_counters(uint32_t set)
{
	struct rig_mailbox query = { .length = prm_query_counters_size };

	PRM_STORE(prm_query_counters, query.in, .opcode = PRM_CMD_QUERY_COUNTERS,
		  .counter_set = set);
	rig_command(query);
	return prm_counters_load(rig.out + PRM_HEADER_SIZE);
}

static void
a_message_is_tried_as_often_as_its_qp_says(void **state __rte_unused)
{
	uint32_t set;

	open_with_thread();
	set = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_COUNTERS, 0));
	PEERS_PAIR(.counter_set = set, .rnr_retry = 3, .min_rnr_nak = 1, .retry_count = 2,
		   .ack_timeout = SHORT_TIMEOUT);
	peer_post(client, MESSAGE(SEND, FROM_SRC(8)));
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, PRM_SYNDROME_RNR_RETRIES_EXHAUSTED);
	peer_post(server, MESSAGE(SEND, FROM_SRC(8)));
	peer_expect_error(server, PRM_CQE_REQUESTER_ERROR, PRM_SYNDROME_RETRIES_EXHAUSTED);
	assert_int_equal(read_counters(set).rnr_naks_received, 1 + 3);
	assert_int_equal(read_counters(set).ack_timeouts, 1 + 2);
}

static void
a_send_waits_for_its_peer_to_connect_and_to_post(void **state __rte_unused)
{
	uint32_t set;

	open_with_thread();
	set = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_COUNTERS, 0));
	client = PEER_NEW(.counter_set = set, .rnr_retry = PRM_RNR_RETRY_FOR_EVER);
	server = PEER_NEW(.min_rnr_nak = 1);
	peer_connect(client, server);
	peer_post(client, MESSAGE(SEND, FROM_SRC(8)));
	peer_connect(server, client);
	while (read_counters(set).rnr_naks_received <= PRM_RNR_RETRY_FOR_EVER + 1) {
		peer_expect_silence(client);
		sched_yield();
	}
	peer_receive(server, rig_sge(rig.data.dst, 8));
	peer_cqe(client, PRM_CQE_REQUESTER);
	rig_assert_written(rig.data.dst, rig.data.src, 8);
}

static void
a_thousand_qps_and_a_hundred_thousand_mkeys_work(void **state __rte_unused)
{
	static struct peer *qps[MANY_QPS];
	static uint32_t keys[MANY_MKEYS];
	struct rig_mailbox mkey = { .length = PRM_MAILBOX_SIZE };

	open_with_thread();
	for (size_t i = 0; i < MANY_QPS; i += 2)
		peers_connect(qps[i] = PEER_NEW(0), qps[i + 1] = PEER_NEW(0));
	PRM_STORE(prm_create_mkey, mkey.in, .opcode = PRM_CMD_CREATE_MKEY, .umem_valid = 1,
		  .umem = rig_umem(rig.data.dst, RIG_BUFFER_SIZE));
	PRM_STORE(prm_mkc, mkey.in + PRM_HEADER_SIZE, .access_mode = PRM_ACCESS_MODE_MTT,
		  .qpn = PRM_ANY_QP, .local_write = 1, .pd = rig.pd, .length = 8);
	for (size_t i = 0; i < MANY_MKEYS; i++) {
		PRM_SET(prm_create_mkey, mkey.in, umem_offset, i / (MANY_MKEYS / MANY_QPS) * 8);
		keys[i] = rig_command(mkey) << PRM_KEY_TAG_BITS;
	}
	rig.before = rig.data;
	for (size_t i = 0; i < MANY_QPS; i++) {
		peer_receive(qps[i ^ 1],
			     (struct mlx5sig_sge){ 0, 8, keys[i * (MANY_MKEYS / MANY_QPS)] });
		mlx5sig_wqe_send_wr(&qps[i]->sq, RIG_QUIET,
				    MESSAGE(SEND, SGES(rig_sge(rig.data.src + 8 * i, 8))));
		softhca_doorbell(rig.hca, rig.uar, peer_announce(qps[i]));
	}
	for (size_t i = 0; i < MANY_QPS; i++)
		peer_cqe(qps[i], PRM_CQE_SEND);
	rig_assert_written(rig.data.dst, rig.data.src, (size_t)8 * MANY_QPS);
}

static uint8_t *
map_pages(size_t count)
{
	uint8_t *memory = mmap(NULL, count * getpagesize(), PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(memory != MAP_FAILED);
	return memory;
}

static void
memory_that_has_gone_fails_the_side_that_named_it(void **state __rte_unused)
{
	const size_t page = getpagesize();
	uint8_t *memory = map_pages(3);
	struct mlx5sig_sge gone, read_only;

	open_with_thread();
	gone = (struct mlx5sig_sge){ (uintptr_t)memory + page - 8, 16,
				     rig_register(memory, 3 * page, rig.pd, RIG_ALL_RIGHTS) };
	read_only = (struct mlx5sig_sge){ (uintptr_t)memory + 2 * page, 16, gone.lkey };
	assert_int_equal(munmap(memory + page, page), 0);
	assert_int_equal(mprotect(memory + 2 * page, page, PROT_READ), 0);

	peer_post(client, MESSAGE(RDMA_WRITE, AT(rig.data.dst), SGES(gone)));
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, PRM_SYNDROME_LOCAL_PROTECTION);
	rig_assert_reason("unmapped");
	peers_expect_no_writes();
	PEERS_PAIR(0);
	peer_post(client, MESSAGE(RDMA_WRITE, .rkey = gone.lkey, .remote_address = gone.address,
				  FROM_SRC(16)));
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, PRM_SYNDROME_REMOTE_ACCESS);
	assert_memory_equal(memory + page - 8, (uint8_t[8]){ 0 }, 8);
	PEERS_PAIR(0);
	peer_post(client, MESSAGE(RDMA_READ, AT(rig.data.src), SGES(read_only)));
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, PRM_SYNDROME_LOCAL_PROTECTION);
	munmap(memory, page);
	munmap(memory + 2 * page, page);
}

static void
a_queue_whose_record_has_gone_is_left_alone(void **state __rte_unused)
{
	uint8_t *record = map_pages(1);

	open_with_thread();
	client->context.record_umem = rig_umem(record, PRM_RECORD_SIZE);
	client->context.record_offset = 0;
	client->qpn = rig_command(peer_qp_mailbox(client));
	peer_move(client, PRM_CMD_RST2INIT_QP);
	assert_int_equal(mprotect(record, getpagesize(), PROT_NONE), 0);
	while (strstr(rig.reason, "rings have been unmapped") == NULL)
		usleep(1000);
	mlx5sig_wqe_nop(&server->sq, RIG_SIGNALLED, 1);
	peer_ring(server);
	peer_cqe(server, PRM_CQE_REQUESTER);
	rig_command(rig_header_mailbox(PRM_CMD_DESTROY_QP, client->qpn));
	munmap(record, getpagesize());
}

static sigjmp_buf after_fault;

static void
on_own_fault(int number)
{
	siglongjmp(after_fault, number);
}

static void
the_programs_own_faults_reach_its_handler(void **state __rte_unused)
{
	volatile uint8_t *memory = map_pages(1);

	signal(SIGSEGV, on_own_fault);
	open_with_thread();
	assert_int_equal(mprotect((void *)memory, 1, PROT_NONE), 0);
	if (sigsetjmp(after_fault, 1) == 0) {
		*memory = 1;
		fail_msg("the store went through");
	}
	munmap((void *)memory, 1);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		peers_test(the_next_doorbell_finds_the_work_of_a_dropped_one),
		peers_test(the_thread_finds_work_though_every_doorbell_is_dropped),
		peers_test(the_thread_sees_late_arming_and_late_receives),
		peers_test(a_message_is_tried_as_often_as_its_qp_says),
		peers_test(a_send_waits_for_its_peer_to_connect_and_to_post),
		peers_test(a_thousand_qps_and_a_hundred_thousand_mkeys_work),
		peers_test(memory_that_has_gone_fails_the_side_that_named_it),
		peers_test(a_queue_whose_record_has_gone_is_left_alone),
		peers_test(the_programs_own_faults_reach_its_handler),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
