/* SPDX-License-Identifier: BSD-3-Clause */

/* Memory windows: what a bind is checked for, and how long it holds its region. */

#include "peers.h"

#define BINDABLE (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND)
#define SIZE 8

static struct ibv_mw *
new_window(enum ibv_mw_type type)
{
	return KEEP(ibv_alloc_mw(pd, type), ibv_dealloc_mw);
}

static enum ibv_wc_status
run(struct peer peer, struct ibv_send_wr wr)
{
	struct ibv_send_wr *bad;

	wr.send_flags = IBV_SEND_SIGNALED;
	assert_int_equal(ibv_post_send(peer.qp, &wr, &bad), 0);
	return await_completion(peer.cq).status;
}

static enum ibv_wc_status
bind_to(struct peer peer, struct ibv_mw *window, struct ibv_mr *mr, size_t length)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED,
				    .bind_info = { mr, (uintptr_t)mr->addr, length,
						   IBV_ACCESS_REMOTE_WRITE } };
	enum ibv_wc_status status;

	if (window->type == IBV_MW_TYPE_1) {
		assert_int_equal(ibv_bind_mw(peer.qp, window, &bind), 0);
		return await_completion(peer.cq).status;
	}
	status = run(peer, (struct ibv_send_wr){ .opcode = IBV_WR_BIND_MW,
						 .bind_mw = { window, ibv_inc_rkey(window->rkey),
							      bind.bind_info } });
	window->rkey = ibv_inc_rkey(window->rkey);
	return status;
}

static void
a_bound_window_keeps_its_region_as_it_is(void **state __attribute__((unused)))
{
	struct ibv_mr *mr = new_region(SIZE, BINDABLE);
	struct ibv_mw *window = new_window(IBV_MW_TYPE_1);
	const struct peer peer = new_loop();

	assert_int_equal(bind_to(peer, window, mr, SIZE), IBV_WC_SUCCESS);
	assert_int_equal(drop(mr), EBUSY);
	assert_int_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0),
			 IBV_REREG_MR_ERR_CMD);
	assert_int_equal(rdma(peer, IBV_WR_RDMA_WRITE, all_of(region_with("window", 6)),
			      (struct ibv_sge){ (uintptr_t)mr->addr, 6, window->rkey }),
			 IBV_WC_SUCCESS);
	assert_memory_equal(mr->addr, "window", 6);
	assert_int_equal(drop(window), 0);
	assert_int_equal(drop(mr), 0);
}

static void
binding_elsewhere_or_to_nothing_lets_the_region_go(void **state __attribute__((unused)))
{
	struct ibv_mr *first = new_region(SIZE, BINDABLE), *second = new_region(SIZE, BINDABLE);
	struct ibv_mw *window = new_window(IBV_MW_TYPE_1);
	const struct peer peer = new_loop();

	assert_int_equal(bind_to(peer, window, first, SIZE), IBV_WC_SUCCESS);
	assert_int_equal(bind_to(peer, window, second, SIZE), IBV_WC_SUCCESS);
	assert_int_equal(drop(first), 0);
	assert_int_equal(drop(second), EBUSY);
	assert_int_equal(bind_to(peer, window, second, 0), IBV_WC_SUCCESS);
	assert_int_equal(drop(second), 0);
}

static void
invalidating_lets_the_region_go(void **state __attribute__((unused)))
{
	static const enum ibv_wr_opcode ways[] = { IBV_WR_LOCAL_INV, IBV_WR_SEND_WITH_INV };

	FOR_EACH(way, ways) {
		struct ibv_mr *mr = new_region(SIZE, BINDABLE);
		struct ibv_mw *window = new_window(IBV_MW_TYPE_2);
		const struct peer peer = new_loop();

		post_recv(peer.qp, all_of(new_region(SIZE, ALL_ACCESS)));
		assert_int_equal(bind_to(peer, window, mr, SIZE), IBV_WC_SUCCESS);
		assert_int_equal(drop(mr), EBUSY);
		assert_int_equal(run(peer, (struct ibv_send_wr){ .opcode = *way,
								 .invalidate_rkey = window->rkey }),
				 IBV_WC_SUCCESS);
		assert_int_equal(drop(mr), 0);
	}
}

static void
a_bind_that_the_region_does_not_allow_fails(void **state __attribute__((unused)))
{
	static const struct {
		int access;
		size_t length;
	} slips[] = { { ALL_ACCESS, SIZE }, { IBV_ACCESS_MW_BIND, SIZE }, { BINDABLE, SIZE + 1 } };

	FOR_EACH(slip, slips) {
		struct ibv_mr *mr = new_region(SIZE, slip->access);

		assert_int_equal(bind_to(new_loop(), new_window(IBV_MW_TYPE_2), mr, slip->length),
				 IBV_WC_MW_BIND_ERR);
		assert_int_equal(drop(mr), 0);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(a_bound_window_keeps_its_region_as_it_is),
	TEST(binding_elsewhere_or_to_nothing_lets_the_region_go),
	TEST(invalidating_lets_the_region_go),
	TEST(a_bind_that_the_region_does_not_allow_fails),
};

TEST_MAIN(tests)
