/* SPDX-License-Identifier: BSD-3-Clause */

/* Under softhca-run: the CPU time of a small RDMA write, among many QPs and regions. */

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "peers.h"

#define SIZE 64
#define SAMPLES 20
#define BURSTS 500 /* of DEPTH writes, all posted before any is awaited */

struct load {
	struct ibv_cq *cq;
	struct ibv_qp **qps;
	uint32_t *keys;
	size_t qp_count, key_count, bursts;
	struct ibv_mr *memory;
};

/* With the adapter's thread. Unlike wall time, it does not count waiting for a busy CPU. */
static double
cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void
post_burst(struct load *load)
{
	const uintptr_t address = (uintptr_t)load->memory->addr;
	struct ibv_sge source = { address, SIZE, load->memory->lkey };
	struct ibv_send_wr writes[DEPTH], *bad;

	for (size_t i = 0; i < DEPTH; i++)
		writes[i] = (struct ibv_send_wr){
			.next = i + 1 < DEPTH ? &writes[i + 1] : NULL,
			.sg_list = &source,
			.num_sge = 1,
			.opcode = IBV_WR_RDMA_WRITE,
			.send_flags = i + 1 < DEPTH ? 0 : IBV_SEND_SIGNALED,
			.wr.rdma = { address + SIZE,
				     load->keys[(load->bursts * DEPTH + i) % load->key_count] },
		};
	assert_int_equal(ibv_post_send(load->qps[load->bursts++ % load->qp_count], writes, &bad),
			 0);
}

static void
await_bursts(const struct load *load)
{
	struct ibv_wc completion;

	for (int burst = 0; burst < BURSTS; burst++) {
		while (ibv_poll_cq(load->cq, 1, &completion) == 0)
			nanosleep(&(struct timespec){ .tv_nsec = 200000 }, NULL);
		assert_int_equal(completion.status, IBV_WC_SUCCESS);
	}
}

static double
best_ns_per_op(struct load *load)
{
	double best = INFINITY;

	for (int sample = 0; sample < SAMPLES; sample++) {
		const double start = cpu_ns();

		for (int burst = 0; burst < BURSTS; burst++)
			post_burst(load);
		await_bursts(load);
		best = fmin(best, (cpu_ns() - start) / (BURSTS * DEPTH));
	}
	return best;
}

int
main(int argc, char *argv[])
{
	struct load load = { 0 };
	size_t qps, regions;

	if (argc != 5)
		errx(2, "give the numbers of QPs and of regions, and how many of each take turns");
	qps = strtoul(argv[1], NULL, 0);
	regions = strtoul(argv[2], NULL, 0);
	load.qp_count = strtoul(argv[3], NULL, 0);
	load.key_count = strtoul(argv[4], NULL, 0);
	assert_in_range(load.qp_count, 1, qps);
	assert_in_range(load.key_count, 1, regions);

	setenv("CMOCKA_TEST_ABORT", "1", 1); /* or a failed assertion says nothing */
	restart("");
	load.cq = KEEP(ibv_create_cq(context, BURSTS, NULL, NULL, 0), ibv_destroy_cq);
	load.memory = new_region(2 * SIZE, ALL_ACCESS);
	load.qps = calloc(qps, sizeof(struct ibv_qp *));
	load.keys = calloc(regions, sizeof(*load.keys));
	for (size_t i = 0; i < qps; i++) {
		struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_RC, load.cq);

		if (i < load.qp_count)
			init_attr.cap.max_send_wr *= (BURSTS + load.qp_count - 1) / load.qp_count;
		load.qps[i] = new_peer(init_attr).qp;
		bring_up(load.qps[i], load.qps[i]->qp_num);
	}
	for (size_t i = 0; i < regions; i++)
		load.keys[i] =
			KEEP(ibv_reg_mr(pd, load.memory->addr, load.memory->length, ALL_ACCESS),
			     ibv_dereg_mr)
				->rkey;
	printf("%.1f ns\n", best_ns_per_op(&load));
	free(load.keys);
	free(load.qps);
	return peers_teardown(NULL);
}
