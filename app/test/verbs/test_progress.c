/* SPDX-License-Identifier: BSD-3-Clause */

/* Which thread does the adapter's work, and in what order doorbells run. */

#include "peers.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define TRIES 100
#define PAGES 64
#define QPS 12
/* strict=1 asks for relaxed ordering. */
#define ACCESS (ALL_ACCESS | IBV_ACCESS_RELAXED_ORDERING)

static void
post_write(struct peer peer, struct ibv_sge from, const struct ibv_mr *to)
{
	post_send(peer.qp,
		  (struct ibv_send_wr){ .opcode = IBV_WR_RDMA_WRITE,
					.wr.rdma = { (uintptr_t)to->addr, to->rkey } },
		  from);
}

static struct ibv_sge
byte_of(const struct ibv_mr *mr, size_t offset)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr + offset, 1, mr->lkey };
}

static long
own_page_faults(void)
{
	struct rusage usage;

	assert_int_equal(getrusage(RUSAGE_THREAD, &usage), 0);
	return usage.ru_minflt;
}

static void
spin_on_poll_cq(struct ibv_cq_ex *cq)
{
	while (ibv_poll_cq(ibv_cq_ex_to_cq(cq), 1, &(struct ibv_wc){ 0 }) == 0)
		;
}

static void
spin_on_start_poll(struct ibv_cq_ex *cq)
{
	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 }) == ENOENT)
		;
	ibv_end_poll(cq);
}

/* Whoever copies into fresh pages takes their faults. Without a spin, only the post counts. */
static bool
caller_ever_copies(bool with_wr_calls, void (*spin)(struct ibv_cq_ex *cq))
{
	const size_t size = PAGES * sysconf(_SC_PAGESIZE);
	struct ibv_mr *from = new_region(size, ACCESS), *to = new_region(size, ACCESS);
	struct ibv_cq_ex *cq = ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){ DEPTH });
	struct ibv_qp_init_attr_ex init_attr =
		qp_init_attr(IBV_QPT_RC, KEEP(ibv_cq_ex_to_cq(cq), ibv_destroy_cq));
	struct ibv_qp_ex *qp;
	struct peer peer;
	long faults = 0;

	init_attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	init_attr.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE;
	peer = new_peer(init_attr);
	bring_up(peer.qp, peer.qp->qp_num);
	qp = ibv_qp_to_qp_ex(peer.qp);
	for (int i = 0; i < TRIES && faults < PAGES / 2; i++) {
		assert_int_equal(madvise(to->addr, size, MADV_DONTNEED), 0);
		faults = -own_page_faults();
		if (with_wr_calls) {
			ibv_wr_start(qp);
			qp->wr_flags = IBV_SEND_SIGNALED;
			ibv_wr_rdma_write(qp, to->rkey, (uintptr_t)to->addr);
			ibv_wr_set_sge(qp, from->lkey, (uintptr_t)from->addr, size);
			assert_int_equal(ibv_wr_complete(qp), 0);
		} else {
			post_write(peer, all_of(from), to);
		}
		if (spin != NULL)
			spin(cq);
		faults += own_page_faults();
		if (spin == NULL)
			await_completion(peer.cq);
		assert_memory_equal(to->addr, from->addr, size);
	}
	return faults >= PAGES / 2;
}

static void
a_post_does_its_own_work(void **state __attribute__((unused)))
{
	assert_true(caller_ever_copies(false, NULL));
	assert_true(caller_ever_copies(true, NULL));
}

static void
a_poll_does_the_work_that_a_post_has_left(void **state __attribute__((unused)))
{
	restart("strict=1");
	assert_true(caller_ever_copies(false, spin_on_poll_cq));
	assert_true(caller_ever_copies(false, spin_on_start_poll));
}

/* Long enough for the adapter's thread to park. */
static void
spin_idly(struct ibv_cq *cq)
{
	for (int i = 0; i < 20000; i++)
		assert_int_equal(ibv_poll_cq(cq, 1, &(struct ibv_wc){ 0 }), 0);
}

static void
work_goes_on_when_the_polls_stop(void **state __attribute__((unused)))
{
	struct ibv_comp_channel *channel =
		KEEP(ibv_create_comp_channel(context), ibv_destroy_comp_channel);
	const struct peer peer = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(channel)));
	struct ibv_mr *from = region_with("0123456789", 10), *to = new_region(1, ACCESS);
	const time_t deadline = time(NULL) + LONG_WAIT_MS / 1000;

	bring_up(peer.qp, peer.qp->qp_num);
	spin_idly(peer.cq);
	for (size_t i = 0; i < 10; i++)
		post_write(peer, byte_of(from, i), to);
	while (*(volatile char *)to->addr != '9')
		assert_true(time(NULL) < deadline);
	for (size_t i = 0; i < 10; i++)
		await_completion(peer.cq);

	spin_idly(peer.cq);
	assert_int_equal(ibv_req_notify_cq(peer.cq, 0), 0);
	post_write(peer, byte_of(from, 0), to);
	await_readable(channel->fd);
}

/* Each QP in turn writes its number to the same byte. Counts the times that the last one lost. */
static int
count_overtakings(size_t qps)
{
	struct ibv_mr *from = new_region(QPS, ACCESS), *to = new_region(1, ACCESS);
	struct peer peers[QPS];
	int count = 0;

	for (size_t i = 0; i < qps; i++) {
		peers[i] = new_loop();
		((uint8_t *)from->addr)[i] = i;
	}
	for (int try = 0; try < TRIES; try++) {
		usleep(500); /* so that the adapter is idle */
		for (size_t i = 0; i < qps; i++)
			post_write(peers[i], byte_of(from, i), to);
		for (size_t i = 0; i < qps; i++)
			assert_int_equal(await_completion(peers[i].cq).status, IBV_WC_SUCCESS);
		count += *(uint8_t *)to->addr != qps - 1;
	}
	return count;
}

static void
doorbells_run_in_order(void **state __attribute__((unused)))
{
	assert_int_equal(count_overtakings(QPS), 0);
}

/* A context that is opened through dlsym() stands for a program that rings its own doorbells. */
static void
the_thread_runs_the_latest_doorbell_last(void **state __attribute__((unused)))
{
	void *library = KEEP(dlopen("libibverbs.so.1", RTLD_LAZY), dlclose);
	__typeof__(&ibv_open_device) open_unseen = dlsym(library, "ibv_open_device");

	context = KEEP(open_unseen(context->device), ibv_close_device);
	pd = KEEP(ibv_alloc_pd(context), ibv_dealloc_pd);
	/* Both doorbells can fall between the thread's looks at the two queues. */
	assert_in_range(count_overtakings(2), 0, TRIES / 4);
}

static void
strict_lets_a_later_doorbell_overtake(void **state __attribute__((unused)))
{
	restart("strict=1");
	assert_int_not_equal(count_overtakings(2), 0);
}

static const struct CMUnitTest tests[] = {
	TEST(a_post_does_its_own_work),
	TEST(a_poll_does_the_work_that_a_post_has_left),
	TEST(work_goes_on_when_the_polls_stop),
	TEST(doorbells_run_in_order),
	TEST(the_thread_runs_the_latest_doorbell_last),
	TEST(strict_lets_a_later_doorbell_overtake),
};

TEST_MAIN(tests)
