/* SPDX-License-Identifier: BSD-3-Clause */

/* What a verbs program sees of injected faults, with its peer on the same adapter or on another. */

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peers.h"

#define SIZE 4096
#define FLIPPED 511
#define GRH_SIZE 40
/* 17 ms, for seven tries; and 1 ms, for one. */
#define PATIENT 12, 7
#define IMPATIENT 8, 0

struct end {
	struct ibv_ah_attr address;
	uint32_t qpn, rkey, datagram_qpn;
};

static struct peer near;
static struct end far;
/* The far end's memory, which both processes see. */
static uint8_t *target;
static struct ibv_mr *local;
static bool has_two_adapters;
static bool far_port_is_down;
static int line;
static pid_t child;

static void
connect_to(struct ibv_qp *qp, const struct end *end, uint8_t timeout, uint8_t retries)
{
	struct ibv_qp_attr attributes = { .qp_state = IBV_QPS_RTR,
					  .path_mtu = IBV_MTU_256,
					  .dest_qp_num = end->qpn,
					  .ah_attr = end->address,
					  .max_rd_atomic = 4,
					  .max_dest_rd_atomic = 4,
					  .min_rnr_timer = 1,
					  .timeout = timeout,
					  .retry_cnt = retries,
					  .rnr_retry = 7 };

	assert_int_equal(step_to(qp, IBV_QPS_INIT, 0, 0), 0);
	assert_int_equal(ibv_modify_qp(qp, &attributes,
				       IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
					       IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
					       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
			 0);
	attributes.qp_state = IBV_QPS_RTS;
	assert_int_equal(ibv_modify_qp(qp, &attributes,
				       IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC |
					       IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
					       IBV_QP_TIMEOUT),
			 0);
}

static struct peer
new_rc(void)
{
	return new_peer(qp_init_attr(IBV_QPT_RC, new_cq(NULL)));
}

static struct peer
new_ud(void)
{
	const struct peer peer = new_peer(qp_init_attr(IBV_QPT_UD, new_cq(NULL)));

	bring_up(peer.qp, 0);
	return peer;
}

static struct end
make_far_end(const struct end *other)
{
	const struct ibv_mr *mr = KEEP(ibv_reg_mr(pd, target, SIZE, ALL_ACCESS), ibv_dereg_mr);
	const struct peer peer = new_rc(), datagrams = new_ud();

	connect_to(peer.qp, other, PATIENT);
	post_recv(datagrams.qp, all_of(mr));
	return (struct end){ own_address(), peer.qp->qp_num, mr->rkey, datagrams.qp->qp_num };
}

static enum ibv_port_state
port_state(void)
{
	struct ibv_port_attr port;

	assert_int_equal(ibv_query_port(context, 1, &port), 0);
	return port.state;
}

static _Noreturn void
be_other_adapter(void)
{
	struct end end;

	restart(far_port_is_down ? "port_down=5ms" : "");
	while (far_port_is_down && port_state() != IBV_PORT_DOWN)
		usleep(1000);
	if (read(line, &end, sizeof(end)) != sizeof(end))
		_exit(EXIT_FAILURE);
	end = make_far_end(&end);
	_exit(write(line, &end, sizeof(end)) != sizeof(end) || read(line, &end, 1) != 0);
}

static void
start(const char *devargs, uint8_t timeout, uint8_t retries)
{
	struct end end;
	int ends[2];

	if (has_two_adapters) {
		assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
		child = fork();
		assert_true(child >= 0);
		line = ends[child == 0];
		close(ends[child != 0]);
		if (child == 0)
			be_other_adapter();
	}
	restart(devargs);
	local = new_region(SIZE, ALL_ACCESS);
	near = new_rc();
	end = (struct end){ own_address(), near.qp->qp_num };
	if (has_two_adapters) {
		assert_int_equal(write(line, &end, sizeof(end)), sizeof(end));
		assert_int_equal(read(line, &far, sizeof(far)), sizeof(far));
	} else {
		far = make_far_end(&end);
	}
	connect_to(near.qp, &far, timeout, retries);
}

static int
on_one_adapter(void **state UNUSED)
{
	target = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	has_two_adapters = far_port_is_down = false;
	return target == MAP_FAILED;
}

static int
on_two_adapters(void **state)
{
	const int failed = on_one_adapter(state);

	has_two_adapters = true;
	return failed;
}

/* This asserts that every object can be destroyed, whatever has happened. */
static int
finish(void **state)
{
	int status = 0;

	if (has_two_adapters) {
		close(line);
		waitpid(child, &status, 0);
	}
	peers_teardown(state);
	return munmap(target, SIZE) != 0 || status != 0;
}

static void
post(enum ibv_wr_opcode opcode, uint32_t offset, uint32_t length)
{
	post_send(near.qp,
		  (struct ibv_send_wr){ .wr_id = offset,
					.opcode = opcode,
					.wr.rdma = { (uintptr_t)target + offset, far.rkey } },
		  (struct ibv_sge){ (uintptr_t)local->addr + offset, length, local->lkey });
}

static enum ibv_wc_status
run(enum ibv_wr_opcode opcode, uint32_t length)
{
	post(opcode, 0, length);
	return await_completion(near.cq).status;
}

static void
expect_device_event(struct ibv_context *listener, enum ibv_event_type type, int port)
{
	struct ibv_async_event event;

	do {
		await_readable(listener->async_fd);
		assert_int_equal(ibv_get_async_event(listener, &event), 0);
		ibv_ack_async_event(&event);
	} while (event.event_type == IBV_EVENT_COMM_EST);
	assert_string_equal(ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	assert_int_equal(event.element.port_num, port);
}

/* Posts four writes of a byte. The third must have the status, and must not have run. */
static void
third_write_ends_in(enum ibv_wc_status status)
{
	const enum ibv_wc_status due[] = { IBV_WC_SUCCESS, IBV_WC_SUCCESS, status,
					   IBV_WC_WR_FLUSH_ERR };

	for (size_t i = 0; i < ARRAY_DIM(due); i++)
		post(IBV_WR_RDMA_WRITE, i, 1);
	for (size_t i = 0; i < ARRAY_DIM(due); i++) {
		const struct ibv_wc completion = await_completion(near.cq);

		assert_int_equal(completion.wr_id, i);
		assert_int_equal(completion.status, due[i]);
	}
	assert_memory_equal(target, ((uint8_t[]){ UNTOUCHED, UNTOUCHED, 0, 0 }), ARRAY_DIM(due));
}

static void
failed_wqe_stops_its_qp(void **state UNUSED)
{
	start("fail_wqe=3", PATIENT);
	third_write_ends_in(IBV_WC_LOC_QP_OP_ERR);
	assert_int_equal(state_of(near.qp), IBV_QPS_ERR);
}

static void
assert_one_flip(const uint8_t *bytes, bool is_flipped)
{
	for (size_t i = 0; i < SIZE; i++)
		assert_int_equal(bytes[i], UNTOUCHED ^ (is_flipped && i == FLIPPED));
}

static void
every_second_block_is_corrupted_and_short_messages_are_spared(void **state UNUSED)
{
	start("corrupt_block=2+2", PATIENT);
	for (int nth = 1; nth <= 4; nth++) {
		assert_int_equal(run(IBV_WR_RDMA_WRITE, FLIPPED), IBV_WC_SUCCESS);
		assert_int_equal(run(IBV_WR_RDMA_WRITE, SIZE), IBV_WC_SUCCESS);
		assert_one_flip(target, nth % 2 == 0);
		assert_one_flip(local->addr, false);
	}
	memset(target, UNTOUCHED, SIZE);
	for (int nth = 5; nth <= 7; nth++) {
		assert_int_equal(run(IBV_WR_RDMA_READ, SIZE), IBV_WC_SUCCESS);
		assert_one_flip(local->addr, nth % 2 == 0);
		assert_one_flip(target, false);
	}
}

static void
datagram_is_corrupted(void **state UNUSED)
{
	const uint8_t *payload = target + GRH_SIZE;
	struct peer sender;

	start("corrupt_block=1", PATIENT);
	sender = new_ud();
	post_send(sender.qp,
		  (struct ibv_send_wr){
			  .opcode = IBV_WR_SEND,
			  .wr.ud = { KEEP(ibv_create_ah(pd, &far.address), ibv_destroy_ah),
				     far.datagram_qpn, QKEY } },
		  (struct ibv_sge){ (uintptr_t)local->addr, FLIPPED + 1, local->lkey });
	assert_int_equal(await_completion(sender.cq).status, IBV_WC_SUCCESS);
	/* The far end serves its packets in order, so it has the datagram once this is done. */
	assert_int_equal(run(IBV_WR_RDMA_WRITE, 1), IBV_WC_SUCCESS);
	assert_memory_equal(payload, local->addr, FLIPPED);
	assert_int_equal(payload[FLIPPED], UNTOUCHED ^ 1);
}

static void
traffic_times_out_while_the_port_is_down(void **state UNUSED)
{
	start("port_down=1", IMPATIENT);
	assert_int_equal(port_state(), IBV_PORT_ACTIVE);
	assert_int_equal(run(IBV_WR_RDMA_WRITE, 1), IBV_WC_RETRY_EXC_ERR);
	expect_device_event(context, IBV_EVENT_PORT_ERR, 1);
	assert_int_equal(port_state(), IBV_PORT_DOWN);
	assert_int_equal(state_of(near.qp), IBV_QPS_ERR);
	assert_int_equal(target[0], 0);
}

/* The retries must not count as WQEs, or the second fault would strike the first write. */
static void
retries_outlast_a_short_outage(void **state UNUSED)
{
	start("port_down=1,outage_ms=20,fail_wqe=3", PATIENT);
	third_write_ends_in(IBV_WC_LOC_QP_OP_ERR);
	expect_device_event(context, IBV_EVENT_PORT_ERR, 1);
	expect_device_event(context, IBV_EVENT_PORT_ACTIVE, 1);
	assert_int_equal(port_state(), IBV_PORT_ACTIVE);
}

static void
removal_flushes_all_and_leaves_only_clean_up(void **state UNUSED)
{
	struct ibv_device_attr attributes;
	struct ibv_context *second;
	struct ibv_device **devices;
	struct peer idle;

	start("remove_device=3", PATIENT);
	second = KEEP(open_device(), ibv_close_device);
	idle = new_loop();
	post_recv(idle.qp, all_of(local));
	third_write_ends_in(IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(await_completion(idle.cq).status, IBV_WC_WR_FLUSH_ERR);
	expect_device_event(context, IBV_EVENT_DEVICE_FATAL, 0);
	expect_device_event(second, IBV_EVENT_DEVICE_FATAL, 0);

	assert_int_equal(ibv_query_device(context, &attributes), EIO);
	assert_int_equal(ibv_modify_qp(near.qp, &(struct ibv_qp_attr){ 0 }, IBV_QP_STATE), EIO);
	assert_refused(ibv_alloc_pd(context), EIO);
	assert_refused(ibv_reg_mr(pd, target, SIZE, 0), EIO);
	assert_refused(ibv_create_comp_channel(context), EIO);

	peers_teardown(NULL);
	devices = ibv_get_device_list(NULL);
	assert_non_null(devices);
	assert_null(devices[0]);
	ibv_free_device_list(devices);
	assert_int_equal(open("/dev/infiniband/uverbs0", O_RDWR) < 0 ? errno : 0, ENOENT);

	restart("");
	assert_int_equal(port_state(), IBV_PORT_ACTIVE);
}

static void
idle_adapter_whose_port_goes_down_by_the_clock_takes_no_write(void **state UNUSED)
{
	far_port_is_down = true;
	start("", IMPATIENT);
	assert_int_equal(run(IBV_WR_RDMA_WRITE, 1), IBV_WC_RETRY_EXC_ERR);
	assert_int_equal(port_state(), IBV_PORT_ACTIVE);
	assert_int_equal(target[0], 0);
}

/* clang-format off */
#define TWICE(name) \
	{ #name "_on_one_adapter", name, on_one_adapter, finish }, \
	{ #name "_between_two", name, on_two_adapters, finish }
/* clang-format on */

static const struct CMUnitTest tests[] = {
	TWICE(failed_wqe_stops_its_qp),
	TWICE(every_second_block_is_corrupted_and_short_messages_are_spared),
	TWICE(traffic_times_out_while_the_port_is_down),
	TWICE(retries_outlast_a_short_outage),
	TWICE(removal_flushes_all_and_leaves_only_clean_up),
	TWICE(datagram_is_corrupted),
	cmocka_unit_test_setup_teardown(
		idle_adapter_whose_port_goes_down_by_the_clock_takes_no_write, on_two_adapters,
		finish),
};

TEST_MAIN(tests)
