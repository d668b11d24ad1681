/* SPDX-License-Identifier: BSD-3-Clause */

/* Queues whose rings and doorbell records the program has taken away. A card would keep them. */

#include <sys/mman.h>

#include "peers.h"

#define ARENA_SIZE (1 << 20)
#define PAGE (1 << 16)

static uint8_t *arena;
static size_t used;

static void *
allocate(struct ibv_pd *domain __attribute__((unused)), void *cookie __attribute__((unused)),
	 size_t size, size_t alignment __attribute__((unused)),
	 uint64_t type __attribute__((unused)))
{
	assert_true(size <= PAGE && used < ARENA_SIZE);
	used += PAGE;
	return arena + used - PAGE;
}

static void
release(struct ibv_pd *domain __attribute__((unused)), void *cookie __attribute__((unused)),
	void *memory __attribute__((unused)), uint64_t type __attribute__((unused)))
{
}

static int
free_arena(void *memory)
{
	return munmap(memory, ARENA_SIZE);
}

/* The adapter's handler of faults must come after the one that cmocka installs for each test. */
static struct ibv_pd *
domain_with_own_rings(void)
{
	struct ibv_parent_domain_init_attr init_attr = {
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS,
		.alloc = allocate,
		.free = release
	};

	restart("");
	init_attr.pd = pd;
	used = 0;
	arena = KEEP(
		mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		free_arena);
	return KEEP(ibv_alloc_parent_domain(context, &init_attr), ibv_dealloc_pd);
}

/* As good as unmapping them, and nothing else can come to lie there. */
static void
take_rings_away(void)
{
	assert_int_equal(mprotect(arena, used, PROT_NONE), 0);
}

static void
assert_adapter_works(void)
{
	const struct ibv_sge buffer = all_of(new_region(8, ALL_ACCESS));

	assert_int_equal(rdma(new_loop(), IBV_WR_RDMA_WRITE, buffer, buffer), IBV_WC_SUCCESS);
}

static void
a_qp_can_be_queried_stopped_and_destroyed(void **state __attribute__((unused)))
{
	struct ibv_pd *domain = domain_with_own_rings();
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_RC, new_cq(NULL));
	struct ibv_qp *qp;

	init_attr.pd = domain;
	qp = new_peer(init_attr).qp;
	bring_up(qp, qp->qp_num);
	post_recv(qp, all_of(new_region(8, ALL_ACCESS)));
	take_rings_away();
	assert_int_equal(state_of(qp), IBV_QPS_RTS);
	assert_int_equal(step_to(qp, IBV_QPS_ERR, 0, 0), 0);
	assert_int_equal(state_of(qp), IBV_QPS_ERR);
	assert_int_equal(drop(qp), 0);
	assert_adapter_works();
}

static void
a_send_to_such_a_qp_fails(void **state __attribute__((unused)))
{
	struct ibv_pd *domain = domain_with_own_rings();
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_RC, new_cq(NULL));
	const struct peer sender = new_peer(init_attr);

	init_attr.pd = domain;
	join(sender, new_peer(init_attr));
	take_rings_away();
	post_send(sender.qp, (struct ibv_send_wr){ .opcode = IBV_WR_SEND },
		  all_of(new_region(8, 0)));
	assert_int_not_equal(await_completion(sender.cq).status, IBV_WC_SUCCESS);
	assert_adapter_works();
}

static void
a_cq_takes_no_flush_and_no_new_size(void **state __attribute__((unused)))
{
	struct ibv_cq_init_attr_ex init_attr = { .cqe = DEPTH,
						 .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
						 .parent_domain = domain_with_own_rings() };
	struct ibv_cq *cq =
		ibv_cq_ex_to_cq(KEEP(ibv_create_cq_ex(context, &init_attr), ibv_destroy_cq));
	struct ibv_qp *qp = new_peer(qp_init_attr(IBV_QPT_RC, cq)).qp;

	bring_up(qp, qp->qp_num);
	post_recv(qp, all_of(new_region(8, ALL_ACCESS)));
	take_rings_away();
	assert_int_equal(ibv_resize_cq(cq, 4 * DEPTH), EINVAL);
	assert_int_equal(step_to(qp, IBV_QPS_ERR, 0, 0), 0);
	assert_adapter_works();
	/* The library reads the CQ as it destroys the QP. */
	assert_int_equal(mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE), 0);
}

static void
querying_an_srq_fails(void **state __attribute__((unused)))
{
	struct ibv_pd *domain = domain_with_own_rings();
	struct ibv_srq_init_attr init_attr = { .attr = { DEPTH, 1 } };
	struct ibv_srq *srq = KEEP(ibv_create_srq(domain, &init_attr), ibv_destroy_srq);

	take_rings_away();
	assert_int_equal(ibv_query_srq(srq, &init_attr.attr), EINVAL);
	assert_adapter_works();
}

static const struct CMUnitTest tests[] = {
	TEST(a_qp_can_be_queried_stopped_and_destroyed),
	TEST(a_send_to_such_a_qp_fails),
	TEST(a_cq_takes_no_flush_and_no_new_size),
	TEST(querying_an_srq_fails),
};

TEST_MAIN(tests)
