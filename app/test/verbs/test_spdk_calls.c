/* SPDX-License-Identifier: BSD-3-Clause */

/* The order of calls in SPDK's mlx5 accel module, and the reuse of keys that it relies on. */

#include <sys/mman.h>
#include <unistd.h>

#include "peers.h"
#include "prm/prm_qpc.h"

#define MAP_ACCESS \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | \
	 IBV_ACCESS_RELAXED_ORDERING)
#define SEGMENTS 3
#define SIZE 4096
#define PSN 0x4242

static _Alignas(SIZE) char memory[SEGMENTS][SIZE];

static void
modify(struct ibv_qp *qp, enum prm_command opcode, struct prm_qpc qpc)
{
	uint8_t in[PRM_MAILBOX_SIZE] = { 0 }, out[PRM_HEADER_SIZE];

	PRM_STORE(prm_in, in, .opcode = opcode, .number = qp->qp_num);
	prm_qpc_store(in + PRM_QPC_OFFSET, &qpc);
	assert_int_equal(mlx5dv_devx_qp_modify(qp, in, sizeof(in), out, sizeof(out)), 0);
}

/* As lib/mlx5/mlx5_qp.c: verbs make the QP, the QP names its port, and DevX connects it. */
static struct peer
new_channel(void)
{
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_RC, new_cq(NULL));
	struct ibv_qp_attr attributes;
	struct ibv_port_attr port;
	struct peer peer;

	init_attr.cap.max_recv_wr = init_attr.cap.max_recv_sge = 0;
	peer = new_peer(init_attr);
	assert_int_equal(ibv_query_qp(peer.qp, &attributes, IBV_QP_PKEY_INDEX | IBV_QP_PORT,
				      &(struct ibv_qp_init_attr){ 0 }),
			 0);
	assert_int_equal(ibv_query_port(context, attributes.port_num, &port), 0);
	modify(peer.qp, PRM_CMD_RST2INIT_QP,
	       (struct prm_qpc){ .path_migration = PRM_PATH_MIGRATED,
				 .pkey_index = attributes.pkey_index,
				 .port = attributes.port_num,
				 .remote_read = 1,
				 .remote_write = 1 });
	modify(peer.qp, PRM_CMD_INIT2RTR_QP,
	       (struct prm_qpc){ .log_max_message = 30,
				 .mtu = IBV_MTU_4096,
				 .remote_qpn = peer.qp->qp_num,
				 .next_recv_psn = PSN,
				 .log_reads_responder = 4,
				 .min_rnr_nak = 12,
				 .force_loopback = 1 });
	modify(peer.qp, PRM_CMD_RTR2RTS_QP,
	       (struct prm_qpc){ .ack_timeout = 14,
				 .retry_count = 7,
				 .next_send_psn = PSN,
				 .rnr_retry = 7,
				 .log_reads_requester = 4 });
	return peer;
}

static struct ibv_mr *
register_segment(int segment)
{
	return KEEP(ibv_reg_mr(pd, memory[segment], SIZE, MAP_ACCESS), ibv_dereg_mr);
}

/* Deregisters the region, and gives the key that it had. */
static uint32_t
spend(struct ibv_mr *mr)
{
	const uint32_t key = mr->lkey;

	assert_int_equal(drop(mr), 0);
	return key;
}

/* As accel_mlx5_psvs_create(): it keeps the keys of a map of all memory, and frees the map. */
static void
keep_keys_across_two_maps(struct ibv_sge *kept)
{
	struct ibv_mr *map[SEGMENTS];

	memset(memory, 0, sizeof(memory));
	for (int i = 0; i < SEGMENTS; i++)
		map[i] = register_segment(i);
	for (int i = 0; i < SEGMENTS; i++)
		kept[i] = (struct ibv_sge){ (uintptr_t)memory[i], 4, spend(map[i]) };
	for (int i = 0; i < SEGMENTS; i++)
		register_segment(i);
}

static void
a_qp_in_reset_names_the_port_to_connect_it_by(void **state __attribute__((unused)))
{
	static const char *const models[] = { "", "model=cx6dx", "model=bf2", "model=bf3" };

	FOR_EACH(model, models) {
		const struct ibv_mr *to;

		restart(*model);
		to = new_region(4, ALL_ACCESS);
		assert_int_equal(rdma(new_channel(), IBV_WR_RDMA_WRITE,
				      all_of(region_with("copy", 4)), all_of(to)),
				 IBV_WC_SUCCESS);
		assert_memory_equal(to->addr, "copy", 4);
	}
}

static void
a_key_of_a_freed_map_works_with_the_next_map(void **state __attribute__((unused)))
{
	struct ibv_sge kept[SEGMENTS];
	struct peer channel;

	keep_keys_across_two_maps(kept);
	channel = new_channel();
	for (int i = 0; i < SEGMENTS; i++) {
		assert_int_equal(
			rdma(channel, IBV_WR_RDMA_READ, kept[i], all_of(region_with("sums", 4))),
			IBV_WC_SUCCESS);
		assert_memory_equal(memory[i], "sums", 4);
	}
}

static void
a_strict_adapter_says_that_the_key_was_deregistered(void **state __attribute__((unused)))
{
	const int log = memfd_create("log", 0), saved = dup(STDERR_FILENO);
	struct ibv_sge kept[SEGMENTS], sums;
	enum ibv_wc_status status;
	struct peer channel;
	char text[1024] = "";

	restart("strict=1");
	keep_keys_across_two_maps(kept);
	channel = new_channel();
	sums = all_of(new_region(4, MAP_ACCESS));
	dup2(log, STDERR_FILENO);
	status = rdma(channel, IBV_WR_RDMA_READ, kept[0], sums);
	/* A query waits until the adapter is done with the WQE, and so with its log. */
	state_of(channel.qp);
	dup2(saved, STDERR_FILENO);
	assert_true(pread(log, text, sizeof(text) - 1, 0) > 0);
	close(saved);
	close(log);
	assert_int_equal(status, IBV_WC_LOC_PROT_ERR);
	assert_non_null(strstr(text, "it was deregistered"));
	assert_int_equal(memory[0][0], 0);
}

static void
a_freed_key_goes_to_no_other_range_rights_or_pd(void **state __attribute__((unused)))
{
	const uint32_t key = spend(register_segment(0));
	struct ibv_pd *other_pd = KEEP(ibv_alloc_pd(context), ibv_dealloc_pd);
	struct ibv_mr *const others[] = {
		ibv_reg_mr(pd, memory[1], SIZE, MAP_ACCESS),
		ibv_reg_mr(pd, memory[0], SIZE + 1, MAP_ACCESS),
		ibv_reg_mr(pd, memory[0], SIZE, MAP_ACCESS | IBV_ACCESS_REMOTE_ATOMIC),
		ibv_reg_mr_iova2(pd, memory[0], SIZE, 0, MAP_ACCESS),
		ibv_reg_mr(other_pd, memory[0], SIZE, MAP_ACCESS),
	};

	FOR_EACH(other, others)
		assert_int_not_equal(KEEP(*other, ibv_dereg_mr)->lkey, key);
	assert_int_equal(register_segment(0)->lkey, key);
	assert_int_not_equal(register_segment(0)->lkey, key);
}

static void
a_key_that_was_moved_comes_back_for_its_last_range(void **state __attribute__((unused)))
{
	struct ibv_mr *mr = register_segment(0);
	uint32_t key;

	assert_int_equal(
		ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, memory[1], SIZE, 0), 0);
	key = spend(mr);
	assert_int_not_equal(register_segment(0)->lkey, key);
	assert_int_equal(register_segment(1)->lkey, key);
}

static const struct CMUnitTest tests[] = {
	TEST(a_qp_in_reset_names_the_port_to_connect_it_by),
	TEST(a_key_of_a_freed_map_works_with_the_next_map),
	TEST(a_strict_adapter_says_that_the_key_was_deregistered),
	TEST(a_freed_key_goes_to_no_other_range_rights_or_pd),
	TEST(a_key_that_was_moved_comes_back_for_its_last_range),
};

TEST_MAIN(tests)
