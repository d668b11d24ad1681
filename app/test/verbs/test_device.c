/* SPDX-License-Identifier: BSD-3-Clause */

/* The device as a process sees it: its life, its memory, its limits, and what DevX lets through. */

#include <dirent.h>
#include <glob.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peers.h"
#include "prm/prm_cap.h"
#include "prm/prm_port.h"
#include "prm/prm_soft.h"

static unsigned int
entries_in(const char *folder)
{
	DIR *listing = opendir(folder);
	unsigned int count = 0;

	while (readdir(listing) != NULL)
		count++;
	closedir(listing);
	return count;
}

static int
general_command(unsigned int opcode, unsigned int op_mod, uint8_t out[PRM_HEADER_SIZE])
{
	uint8_t in[PRM_HEADER_SIZE];

	PRM_STORE(prm_in, in, .opcode = opcode, .op_mod = op_mod);
	return mlx5dv_devx_general_cmd(context, in, sizeof(in), out, PRM_HEADER_SIZE);
}

static unsigned int
adapter_objects(void)
{
	uint8_t out[PRM_HEADER_SIZE];

	assert_int_equal(general_command(PRM_CMD_COUNT_OBJECTS, 0, out), 0);
	return PRM_GET(prm_out, out, number);
}

static void
assert_copies(struct peer peer)
{
	const struct ibv_mr *to = new_region(5, ALL_ACCESS);

	assert_int_equal(rdma(peer, IBV_WR_RDMA_WRITE, all_of(region_with("hello", 5)), all_of(to)),
			 IBV_WC_SUCCESS);
	assert_memory_equal(to->addr, "hello", 5);
}

/* Returns the child's exit status. The child leaves without the leak check: it leaks on purpose. */
static int
in_child(bool (*run)(void))
{
	const pid_t child = fork();
	int status;

	if (child == 0) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		_exit(run() ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	return status;
}

static uint32_t
part_id(void)
{
	struct ibv_device_attr device;

	assert_int_equal(ibv_query_device(context, &device), 0);
	return device.vendor_part_id;
}

static void
each_start_reads_the_arguments_and_each_end_leaves_no_file(void **state)
{
	unsigned int files;

	peers_teardown(state);
	files = entries_in("/proc/self/fd");
	restart("model=cx6dx");
	assert_int_equal(part_id(), 0x101d);
	restart("model=bf2");
	assert_int_equal(part_id(), 0xa2d6);
	for (int i = 0; i < 100; i++)
		assert_int_equal(ibv_destroy_comp_channel(ibv_create_comp_channel(context)), 0);
	assert_in_range(entries_in("/proc/self/fd"), files, files + 10);
	peers_teardown(state);
	assert_int_equal(entries_in("/proc/self/fd"), files);
}

static bool
close_a_context_that_has_objects(void)
{
	struct ibv_context *watcher = context = open_device();
	const unsigned int before = adapter_objects();

	dup2(memfd_create("complaints", 0), STDERR_FILENO);
	context = open_device();
	pd = ibv_alloc_pd(context);
	assert_copies(new_loop());
	assert_true(adapter_objects() > before);
	ibv_close_device(context);
	context = watcher;
	return adapter_objects() == before && lseek(STDERR_FILENO, 0, SEEK_END) == 0;
}

static void
closing_a_context_destroys_its_objects_in_silence(void **state __attribute__((unused)))
{
	assert_int_equal(in_child(close_a_context_that_has_objects), 0);
}

static bool
use_an_adapter_of_its_own(void)
{
	assert_refused(ibv_alloc_pd(context), EIO);
	close(context->cmd_fd);
	context = open_device();
	pd = ibv_alloc_pd(context);
	assert_copies(new_loop());
	return true;
}

static void
a_child_gets_its_own_adapter_and_leaves_the_parents_alone(void **state __attribute__((unused)))
{
	const struct peer peer = new_loop();

	assert_int_equal(in_child(use_an_adapter_of_its_own), 0);
	assert_copies(peer);
}

static int
unimport(struct ibv_pd *imported)
{
	ibv_unimport_pd(imported);
	return 0;
}

static void
an_imported_context_shares_objects_and_can_close_first(void **state __attribute__((unused)))
{
	struct ibv_context *imported =
		KEEP(ibv_import_device(dup(context->cmd_fd)), ibv_close_device);
	struct ibv_pd *same = KEEP(ibv_import_pd(imported, pd->handle), unimport);
	const struct peer peer = new_loop();
	char text[] = "shared";
	struct ibv_mr *mr = KEEP(ibv_reg_mr(same, text, sizeof(text), 0), ibv_dereg_mr);
	const struct ibv_mr *to = new_region(sizeof(text), ALL_ACCESS);

	assert_refused(ibv_import_pd(imported, 1000), ENOENT);
	assert_int_equal(rdma(peer, IBV_WR_RDMA_WRITE, all_of(mr), all_of(to)), IBV_WC_SUCCESS);
	assert_string_equal(to->addr, text);
	assert_int_equal(drop(mr) | drop(same) | drop(imported), 0);
	assert_copies(peer);
}

static void
an_object_in_use_cannot_be_destroyed(void **state __attribute__((unused)))
{
	struct ibv_ah_attr address = own_address();
	struct ibv_ah *ah = KEEP(ibv_create_ah(pd, &address), ibv_destroy_ah);
	struct peer peer;

	assert_int_equal(drop(pd), EBUSY);
	peer = new_loop();
	assert_int_equal(drop(ah), 0);
	assert_int_equal(drop(pd), EBUSY);
	assert_int_equal(drop(peer.cq), EBUSY);
	assert_copies(peer);
}

static void
bad_registrations_are_refused_and_leave_nothing(void **state __attribute__((unused)))
{
	struct ibv_mr *mr = new_region(1, 0);
	const unsigned int before = adapter_objects();

	assert_refused(ibv_reg_mr(pd, NULL, 1, 0), EFAULT);
	assert_refused(ibv_reg_mr(pd, mr->addr, 0, 0), EINVAL);
	assert_refused(ibv_reg_mr(pd, mr->addr, 1, IBV_ACCESS_REMOTE_WRITE), EINVAL);
	assert_refused(ibv_reg_mr(pd, mr->addr, 1, IBV_ACCESS_ON_DEMAND), EOPNOTSUPP);
	assert_int_equal(mprotect(mr->addr, 1, PROT_READ), 0);
	assert_refused(ibv_reg_mr(pd, mr->addr, 1, IBV_ACCESS_LOCAL_WRITE), EFAULT);
	assert_int_equal(adapter_objects(), before);
}

static void
a_region_can_move_and_lose_its_rights(void **state __attribute__((unused)))
{
	const struct ibv_sge text = all_of(region_with("moved", 5));
	const struct peer peer = new_loop();
	static char first[5], second[5];
	struct ibv_mr *mr = KEEP(ibv_reg_mr(pd, first, sizeof(first), ALL_ACCESS), ibv_dereg_mr);
	const unsigned int before = adapter_objects();

	assert_int_equal(
		ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, second, sizeof(second), 0),
		0);
	assert_int_equal(rdma(peer, IBV_WR_RDMA_WRITE, text, all_of(mr)), IBV_WC_SUCCESS);
	assert_memory_equal(second, "moved", 5);
	assert_int_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0), 0);
	assert_int_equal(rdma(peer, IBV_WR_RDMA_WRITE, text, all_of(mr)), IBV_WC_REM_ACCESS_ERR);
	assert_int_equal(adapter_objects(), before);
}

static void
use_memory_that_has_gone(void)
{
	const struct ibv_sge good = all_of(new_region(4096, ALL_ACCESS));
	const struct peer peers[] = { new_loop(), new_loop(), new_loop(), new_loop() };
	/* Far from where the next mapping would go. */
	void *page = mmap((void *)(good.addr / 2 / 4096 * 4096), 4096, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct ibv_sge gone =
		all_of(KEEP(ibv_reg_mr(pd, page, 4096, ALL_ACCESS), ibv_dereg_mr));

	assert_int_equal(munmap(page, 4096), 0);
	assert_int_equal(rdma(peers[0], IBV_WR_RDMA_WRITE, gone, good), IBV_WC_LOC_PROT_ERR);
	assert_int_equal(rdma(peers[1], IBV_WR_RDMA_READ, gone, good), IBV_WC_LOC_PROT_ERR);
	assert_int_not_equal(rdma(peers[2], IBV_WR_RDMA_WRITE, good, gone), IBV_WC_SUCCESS);
	assert_copies(peers[3]);
}

/* The adapter's handler of faults must come after the one that cmocka installs for each test. */
static void
memory_that_has_gone_gives_an_error_completion(void **state __attribute__((unused)))
{
	restart("");
	use_memory_that_has_gone();
}

static void
the_null_region_swallows_a_read(void **state __attribute__((unused)))
{
	const struct ibv_mr *null = KEEP(ibv_alloc_null_mr(pd), ibv_dereg_mr);

	assert_int_equal(rdma(new_loop(), IBV_WR_RDMA_READ, (struct ibv_sge){ 0, 64, null->lkey },
			      all_of(new_region(64, ALL_ACCESS))),
			 IBV_WC_SUCCESS);
}

static void
what_is_not_modelled_is_neither_offered_nor_accepted(void **state __attribute__((unused)))
{
	struct ibv_qp_init_attr_ex raw = qp_init_attr(IBV_QPT_RAW_PACKET, new_cq(NULL));
	struct ibv_qp *datagrams = new_peer(qp_init_attr(IBV_QPT_UD, raw.send_cq)).qp;
	struct ibv_device_attr_ex device;

	assert_int_equal(ibv_query_device_ex(context, NULL, &device), 0);
	assert_int_equal(device.raw_packet_caps | device.odp_caps.general_caps |
				 device.max_dm_size | device.cq_mod_caps.max_cq_count |
				 device.orig_attr.max_mcast_grp,
			 0);
	assert_refused(ibv_create_qp_ex(context, &raw), EOPNOTSUPP);
	assert_refused(mlx5dv_alloc_var(context, 0), EPROTONOSUPPORT);
	assert_int_equal(ibv_attach_mcast(datagrams, &(union ibv_gid){ .raw = { 0xff } }, 0),
			 EOPNOTSUPP);
	assert_int_equal(
		ibv_modify_cq(raw.send_cq,
			      &(struct ibv_modify_cq_attr){ IBV_CQ_ATTR_MODERATE, { 1, 1 } }),
		EOPNOTSUPP);
}

static void
queues_reach_the_advertised_sizes_and_no_further(void **state __attribute__((unused)))
{
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_RC, new_cq(NULL));
	struct ibv_device_attr most;

	assert_int_equal(ibv_query_device(context, &most), 0);
	assert_refused(ibv_create_cq(context, most.max_cqe + 1, NULL, NULL, 0), EINVAL);
	KEEP(ibv_create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { most.max_srq_wr, 1 } }),
	     ibv_destroy_srq);
	KEEP(ibv_create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { 1, most.max_srq_sge } }),
	     ibv_destroy_srq);
	assert_refused(
		ibv_create_srq(pd,
			       &(struct ibv_srq_init_attr){ .attr = { 1, most.max_srq_sge + 1 } }),
		EINVAL);
	init_attr.cap = (struct ibv_qp_cap){ 1, 1, most.max_sge, most.max_sge };
	new_peer(init_attr);
	init_attr.cap = (struct ibv_qp_cap){ 1, most.max_qp_wr, 1, 1 };
	new_peer(init_attr);
	init_attr.cap.max_recv_wr++;
	assert_refused(ibv_create_qp_ex(context, &init_attr), EINVAL);
}

static void
there_are_as_many_pds_as_advertised(void **state __attribute__((unused)))
{
	struct ibv_device_attr most;

	assert_int_equal(ibv_query_device(context, &most), 0);
	for (int count = 1; count < most.max_pd; count++)
		KEEP(ibv_alloc_pd(context), ibv_dealloc_pd);
	assert_refused(ibv_alloc_pd(context), ENOMEM);
}

static void
a_thousand_qps_work_among_many_regions(void **state __attribute__((unused)))
{
	const struct ibv_mr *to = new_region(1000, ALL_ACCESS);
	uint8_t *from = new_region(to->length, 0)->addr;
	struct ibv_cq *cq = new_cq(NULL);

	for (size_t i = 0; i < to->length; i++) {
		const struct peer peer = new_peer(qp_init_attr(IBV_QPT_RC, cq));
		const struct ibv_mr *byte = NULL;

		for (int copies = 0; copies < 100; copies++)
			byte = KEEP(ibv_reg_mr(pd, from + i, 1, 0), ibv_dereg_mr);
		from[i] = i;
		bring_up(peer.qp, peer.qp->qp_num);
		assert_int_equal(rdma(peer, IBV_WR_RDMA_WRITE, all_of(byte),
				      (struct ibv_sge){ (uintptr_t)to->addr + i, 1, to->rkey }),
				 IBV_WC_SUCCESS);
	}
	assert_memory_equal(to->addr, from, to->length);
}

static void
fail_nth_command(uint32_t nth)
{
	uint8_t in[PRM_HEADER_SIZE], out[PRM_HEADER_SIZE];

	PRM_STORE(prm_inject_fault, in, .opcode = PRM_CMD_INJECT_FAULT, .fault = PRM_FAULT_COMMAND,
		  .nth = nth);
	assert_int_equal(mlx5dv_devx_general_cmd(context, in, sizeof(in), out, sizeof(out)), 0);
}

/* Lets each of the call's commands fail in turn, and then none. */
#define SWEEP(commands, call, destroy) \
	do { \
		const unsigned int before = adapter_objects(); \
		for (uint32_t nth = 1; nth <= (commands); nth++) { \
			fail_nth_command(nth); \
			assert_refused(call, EIO); \
			assert_int_equal(adapter_objects(), before); \
		} \
		KEEP(call, destroy); \
	} while (0)

static void
a_call_that_fails_half_way_leaves_nothing(void **state __attribute__((unused)))
{
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_RC, new_loop().cq);
	struct ibv_srq_init_attr sizes = { .attr = { DEPTH, 1 } };
	static char byte;

	SWEEP(1, ibv_alloc_pd(context), ibv_dealloc_pd);
	SWEEP(1, ibv_alloc_mw(pd, IBV_MW_TYPE_2), ibv_dealloc_mw);
	SWEEP(2, ibv_reg_mr(pd, &byte, 1, 0), ibv_dereg_mr);
	SWEEP(3, ibv_create_cq(context, 1, NULL, NULL, 0), ibv_destroy_cq);
	SWEEP(3, ibv_create_qp_ex(context, &init_attr), ibv_destroy_qp);
	SWEEP(3, ibv_create_srq(pd, &sizes), ibv_destroy_srq);
}

static void
the_adapters_thread_may_use_more_cpus_than_a_pinned_opener(void **state __attribute__((unused)))
{
	cpu_set_t all, one, adapters;
	glob_t threads;

	assert_int_equal(sched_getaffinity(0, sizeof(all), &all), 0);
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	restart("");
	assert_int_equal(sched_setaffinity(0, sizeof(all), &all), 0);
	assert_int_equal(glob("/proc/self/task/*", 0, NULL, &threads), 0);
	assert_true(threads.gl_pathc > 1);
	for (size_t i = 0; i < threads.gl_pathc; i++)
		if (sched_getaffinity((pid_t)strtol(basename(threads.gl_pathv[i]), NULL, 10),
				      sizeof(adapters), &adapters) == 0)
			assert_true(CPU_EQUAL(&adapters, &all));
	globfree(&threads);
}

static void
devx_lets_through_only_what_linux_does(void **state __attribute__((unused)))
{
	static const unsigned int never[] = { PRM_CMD_ACCESS_REG,      PRM_CMD_ALLOC_UAR,
					      PRM_CMD_CREATE_UMEM,     PRM_CMD_DEALLOC_PD,
					      PRM_CMD_DESTROY_MKEY,    PRM_CMD_SQD2RTS_QP,
					      PRM_CMD_SET_ROCE_ADDRESS };
	struct ibv_qp *qp = new_loop().qp, *other = new_loop().qp;
	uint8_t in[PRM_MAILBOX_SIZE] = { 0 }, out[PRM_MAILBOX_SIZE];

	FOR_EACH(opcode, never) {
		PRM_STORE(prm_in, in, .opcode = *opcode, .number = qp->qp_num);
		assert_int_equal(mlx5dv_devx_general_cmd(context, in, sizeof(in), out, sizeof(out)),
				 EINVAL);
		assert_refused(mlx5dv_devx_obj_create(context, in, sizeof(in), out, sizeof(out)),
			       EINVAL);
		assert_int_equal(mlx5dv_devx_qp_modify(qp, in, sizeof(in), out, sizeof(out)),
				 EINVAL);
	}
	assert_int_equal(general_command(PRM_CMD_ALLOC_PD, 0, out), EINVAL);

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_2ERR_QP, .number = qp->qp_num);
	assert_int_equal(mlx5dv_devx_qp_modify(other, in, sizeof(in), out, sizeof(out)), EINVAL);
	assert_int_equal(state_of(qp), IBV_QPS_RTS);
	assert_int_equal(mlx5dv_devx_qp_modify(qp, in, sizeof(in), out, sizeof(out)), 0);
	assert_int_equal(state_of(qp), IBV_QPS_ERR);

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_RTR2RTS_QP, .number = qp->qp_num);
	assert_int_equal(mlx5dv_devx_qp_modify(qp, in, sizeof(in), out, sizeof(out)), EREMOTEIO);
	assert_int_equal(out[0], PRM_STATUS_BAD_QP_STATE);
}

static void
a_counter_set_counts_for_a_verbs_qp(void **state __attribute__((unused)))
{
	uint8_t in[PRM_MAILBOX_SIZE] = { 0 }, out[PRM_MAILBOX_SIZE];
	struct mlx5dv_devx_obj *counters;
	struct peer peer;
	uint32_t set;

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_ALLOC_COUNTERS);
	counters = KEEP(mlx5dv_devx_obj_create(context, in, sizeof(in), out, sizeof(out)),
			mlx5dv_devx_obj_destroy);
	set = PRM_GET(prm_out, out, number);
	peer = new_loop();
	PRM_STORE(prm_in, in, .opcode = PRM_CMD_RTS2RTS_QP, .number = peer.qp->qp_num);
	PRM_SET(prm_modify_qp, in, optional_mask, PRM_QP_OPTION_COUNTER_SET);
	PRM_SET(prm_qpc, in + PRM_QPC_OFFSET, counter_set, set);
	assert_int_equal(mlx5dv_devx_qp_modify(peer.qp, in, sizeof(in), out, sizeof(out)), 0);
	assert_copies(peer);
	assert_copies(peer);
	PRM_STORE(prm_query_counters, in, .opcode = PRM_CMD_QUERY_COUNTERS, .counter_set = set);
	assert_int_equal(mlx5dv_devx_obj_query(counters, in, sizeof(in), out, sizeof(out)), 0);
	assert_int_equal(PRM_GET(prm_counters, out + PRM_HEADER_SIZE, writes_received), 2);
}

static void
a_context_without_devx_still_does_verbs(void **state __attribute__((unused)))
{
	uint8_t out[PRM_HEADER_SIZE];

	setenv("SOFTHCA_DENY", "devx", 1);
	restart("");
	assert_refused(mlx5dv_open_device(
			       context->device,
			       &(struct mlx5dv_context_attr){ .flags = MLX5DV_CONTEXT_FLAGS_DEVX }),
		       EINVAL);
	unsetenv("SOFTHCA_DENY");
	assert_int_equal(general_command(PRM_CMD_COUNT_OBJECTS, 0, out), EINVAL);
	assert_copies(new_loop());
}

static const struct CMUnitTest tests[] = {
	TEST(each_start_reads_the_arguments_and_each_end_leaves_no_file),
	TEST(closing_a_context_destroys_its_objects_in_silence),
	TEST(a_child_gets_its_own_adapter_and_leaves_the_parents_alone),
	TEST(an_imported_context_shares_objects_and_can_close_first),
	TEST(an_object_in_use_cannot_be_destroyed),
	TEST(bad_registrations_are_refused_and_leave_nothing),
	TEST(a_region_can_move_and_lose_its_rights),
	TEST(memory_that_has_gone_gives_an_error_completion),
	TEST(the_null_region_swallows_a_read),
	TEST(what_is_not_modelled_is_neither_offered_nor_accepted),
	TEST(queues_reach_the_advertised_sizes_and_no_further),
	TEST(there_are_as_many_pds_as_advertised),
	TEST(a_thousand_qps_work_among_many_regions),
	TEST(a_call_that_fails_half_way_leaves_nothing),
	TEST(the_adapters_thread_may_use_more_cpus_than_a_pinned_opener),
	TEST(devx_lets_through_only_what_linux_does),
	TEST(a_counter_set_counts_for_a_verbs_qp),
	TEST(a_context_without_devx_still_does_verbs),
};

TEST_MAIN(tests)
