/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Beside a plain verbs QP, under softhca-run: connecting by librdmacm as doc/guide/remote.md says,
 * and keys for the application's own QP.
 */

#include <rdma/rdma_verbs.h>

#include "trial.h"

#define PORT 7175
#define WAIT_MS 10000
#define BLOCKS 24
#define ON_WIRE (BLOCKS * 520)

static struct rdma_event_channel *channel;
static struct rdma_cm_id *listener, *active, *passive;

static struct rdma_cm_id *
expect(enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	assert_int_equal(rdma_get_cm_event(channel, &event), 0);
	assert_string_equal(rdma_event_str(event->event), rdma_event_str(type));
	id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

/* Both ends are on one adapter, so the route leads to the listener's own address. */
static void
find_route(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	struct ibv_context **contexts = rdma_get_devices(NULL);
	union ibv_gid gid;

	assert_non_null(contexts);
	assert_int_equal(ibv_query_gid(contexts[0], 1, 0, &gid), 0);
	rdma_free_devices(contexts);
	memcpy(&address.sin_addr, gid.raw + sizeof(gid) - sizeof(address.sin_addr),
	       sizeof(address.sin_addr));
	channel = rdma_create_event_channel();
	assert_non_null(channel);
	assert_int_equal(rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP), 0);
	assert_int_equal(rdma_bind_addr(listener, (struct sockaddr *)&address), 0);
	assert_int_equal(rdma_listen(listener, 1), 0);
	assert_int_equal(rdma_create_id(channel, &active, NULL, RDMA_PS_TCP), 0);
	assert_int_equal(rdma_resolve_addr(active, NULL, (struct sockaddr *)&address, WAIT_MS), 0);
	expect(RDMA_CM_EVENT_ADDR_RESOLVED);
	assert_int_equal(rdma_resolve_route(active, WAIT_MS), 0);
	expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
}

static void
destroy_ids(void)
{
	struct rdma_cm_id *const ids[] = { active, passive, listener };

	FOR_EACH(id, ids) {
		if ((*id)->qp != NULL)
			rdma_destroy_qp(*id);
		assert_int_equal(rdma_destroy_id(*id), 0);
	}
	rdma_destroy_event_channel(channel);
}

static struct rdma_conn_param *
terms_with_qp(struct rdma_cm_id *id)
{
	static struct rdma_conn_param terms = { .responder_resources = 2,
						.initiator_depth = 2,
						.retry_count = 7 };
	struct ibv_qp_init_attr attributes = { .cap = { 1, 1, 1, 1 },
					       .qp_type = IBV_QPT_RC,
					       .sq_sig_all = 1 };

	assert_int_equal(rdma_create_qp(id, NULL, &attributes), 0);
	return &terms;
}

/* The guide's recipe: this function and the next. */
static struct rdma_conn_param
terms_of(const struct rte_pmd_mlx5sig_address *own)
{
	return (struct rdma_conn_param){ .qp_num = own->qp_num,
					 .responder_resources = own->max_reads,
					 .initiator_depth = 2,
					 .retry_count = 7 };
}

static void
connect_as_told(const struct device *dev, struct rte_pmd_mlx5sig_connection *connection,
		struct rdma_cm_id *id)
{
	struct ibv_qp_attr rtr = { .qp_state = IBV_QPS_RTR }, rts = { .qp_state = IBV_QPS_RTS };
	int mask;

	assert_int_equal(rdma_init_qp_attr(id, &rtr, &mask), 0);
	assert_int_equal(rdma_init_qp_attr(id, &rts, &mask), 0);
	memcpy(connection->peer.gid, rtr.ah_attr.grh.dgid.raw, sizeof(connection->peer.gid));
	connection->peer.qp_num = rtr.dest_qp_num;
	connection->peer.psn = rtr.rq_psn;
	connection->peer.mtu = 128 << rtr.path_mtu;
	connection->peer.max_reads = rts.max_rd_atomic;
	connection->own.psn = rts.sq_psn;
	assert_int_equal(rte_pmd_mlx5sig_qp_connect(dev->id, 0, connection), 0);
}

static enum ibv_wc_status
transfer(struct rdma_cm_id *id, enum ibv_wr_opcode opcode, struct ibv_sge local, uint64_t address,
	 uint32_t rkey)
{
	struct ibv_send_wr request = {
		.sg_list = &local, .num_sge = 1, .opcode = opcode, .wr.rdma = { address, rkey }
	};
	struct ibv_send_wr *bad;
	struct ibv_wc done;

	assert_int_equal(ibv_post_send(id->qp, &request, &bad), 0);
	assert_int_equal(rdma_get_send_comp(id, &done), 1);
	return done.status;
}

static struct ibv_mr *
new_region(struct rdma_cm_id *id)
{
	struct ibv_mr *region = ibv_reg_mr(id->pd, scratch_alloc(ON_WIRE), ON_WIRE,
					   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
						   IBV_ACCESS_REMOTE_READ);

	assert_non_null(region);
	return region;
}

static struct ibv_sge
all_of(const struct ibv_mr *region)
{
	return (struct ibv_sge){ (uintptr_t)region->addr, ON_WIRE, region->lkey };
}

static struct trial *
protect(struct device *dev, enum rte_pmd_mlx5sig_action action,
	struct rte_pmd_mlx5sig_remote remote)
{
	struct trial *trial = TRIAL(dev, PROTECT_JOB, .len = BLOCKS * 512);
	struct rte_crypto_op *op = trial_op(trial);

	op_sig(op)->action = action;
	op_sig(op)->remote = remote;
	assert_int_equal(op_run(dev, op), SUCCESS);
	return trial;
}

static void
assert_holds_output(const struct ibv_mr *region, const struct trial *trial)
{
	struct rte_pmd_mlx5sig_error error;

	assert_memory_equal(region->addr, model_output(&trial->job, trial->source, &error),
			    ON_WIRE);
}

static void
exchange_by_librdmacm(bool is_active)
{
	struct device *dev = device_open("ibdev=mlx5_0", 8);
	struct rte_pmd_mlx5sig_connection connection = { 0 };
	struct rdma_conn_param terms;
	struct rdma_cm_id *peer;
	struct ibv_mr *region;
	struct trial *trial;

	assert_int_equal(rte_pmd_mlx5sig_qp_reserve_keys(dev->id, 0, 1), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_address_get(dev->id, 0, &connection.own), 0);
	terms = terms_of(&connection.own);
	find_route();
	assert_int_equal(rdma_connect(active, is_active ? &terms : terms_with_qp(active)), 0);
	passive = expect(RDMA_CM_EVENT_CONNECT_REQUEST);
	if (is_active) {
		assert_int_equal(rdma_accept(passive, terms_with_qp(passive)), 0);
		expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
		connect_as_told(dev, &connection, active);
		assert_int_equal(rdma_establish(active), 0);
	} else {
		connect_as_told(dev, &connection, passive);
		assert_int_equal(rdma_accept(passive, &terms), 0);
		expect(RDMA_CM_EVENT_ESTABLISHED);
	}
	expect(RDMA_CM_EVENT_ESTABLISHED);

	/* Each end makes a request, so both PSNs count. */
	peer = is_active ? passive : active;
	region = new_region(peer);
	trial = protect(dev, RTE_PMD_MLX5SIG_ACTION_WRITE,
			(struct rte_pmd_mlx5sig_remote){ (uintptr_t)region->addr, region->rkey });
	assert_holds_output(region, trial);
	trial = protect(dev, RTE_PMD_MLX5SIG_ACTION_BIND_SOURCE,
			(struct rte_pmd_mlx5sig_remote){ 0 });
	assert_int_equal(transfer(peer, IBV_WR_RDMA_READ, all_of(region),
				  op_sig(trial->op)->remote.address, op_sig(trial->op)->remote.key),
			 IBV_WC_SUCCESS);
	assert_holds_output(region, trial);
	ibv_dereg_mr(region);
	destroy_ids();
}

static void
queue_pair_connects_by_librdmacm(void **state __rte_unused)
{
	exchange_by_librdmacm(true);
}

static void
queue_pair_accepts_by_librdmacm(void **state __rte_unused)
{
	exchange_by_librdmacm(false);
}

/* The active end is the application's QP. The key gets used as its lkey, or as its peer's rkey. */
static enum ibv_wc_status
use_shared_key(uint32_t flags, bool as_lkey, bool too_late)
{
	struct rte_pmd_mlx5sig_remote *key;
	enum ibv_wc_status status;
	struct ibv_mr *region;
	struct trial *trial;
	struct device *dev;

	find_route();
	assert_int_equal(rdma_connect(active, terms_with_qp(active)), 0);
	passive = expect(RDMA_CM_EVENT_CONNECT_REQUEST);
	assert_int_equal(rdma_accept(passive, terms_with_qp(passive)), 0);
	expect(RDMA_CM_EVENT_ESTABLISHED);
	expect(RDMA_CM_EVENT_ESTABLISHED);
	region = new_region(passive);
	dev = device_open(text("cmd_fd=%d,pd_handle=%u", active->verbs->cmd_fd, active->pd->handle),
			  8);
	assert_int_equal(rte_pmd_mlx5sig_qp_reserve_keys(dev->id, 0, 1), 0);
	trial = protect(dev, RTE_PMD_MLX5SIG_ACTION_BIND_SOURCE,
			(struct rte_pmd_mlx5sig_remote){ .flags = flags });
	key = &op_sig(trial->op)->remote;
	op_sig(trial->op)->action = RTE_PMD_MLX5SIG_ACTION_INVALIDATE;
	if (too_late)
		assert_int_equal(op_run(dev, trial->op), SUCCESS);
	if (as_lkey)
		status = transfer(active, IBV_WR_RDMA_WRITE,
				  (struct ibv_sge){ key->address, key->length, key->key },
				  (uintptr_t)region->addr, region->rkey);
	else
		status =
			transfer(passive, IBV_WR_RDMA_READ, all_of(region), key->address, key->key);
	if (status == IBV_WC_SUCCESS)
		assert_holds_output(region, trial);
	else
		assert_memory_equal(region->addr, filled(0, ON_WIRE), ON_WIRE);
	assert_int_equal(op_run(dev, trial->op), too_late ? INVALID_ARGS : SUCCESS);
	device_remove(dev);
	ibv_dereg_mr(region);
	destroy_ids();
	return status;
}

static void
shared_key_serves_the_applications_qp_as_asked(void **state __rte_unused)
{
	const uint32_t local = RTE_PMD_MLX5SIG_KEY_SHARED_LOCAL;
	const uint32_t remote = RTE_PMD_MLX5SIG_KEY_SHARED_REMOTE;

	assert_int_equal(use_shared_key(local, true, false), IBV_WC_SUCCESS);
	assert_int_equal(use_shared_key(remote, false, false), IBV_WC_SUCCESS);
	assert_int_equal(use_shared_key(local, false, false), IBV_WC_REM_ACCESS_ERR);
	assert_int_equal(use_shared_key(local, true, true), IBV_WC_LOC_PROT_ERR);
	assert_int_equal(use_shared_key(remote, false, true), IBV_WC_REM_ACCESS_ERR);
}

static const struct CMUnitTest tests[] = {
	TEST(queue_pair_connects_by_librdmacm),
	TEST(queue_pair_accepts_by_librdmacm),
	TEST(shared_key_serves_the_applications_qp_as_asked),
};

TEST_MAIN(tests)
