/* SPDX-License-Identifier: BSD-3-Clause */

/* When an armed CQ gives an event, and how DevX programs get theirs. */

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "peers.h"
#include "prm/prm_cqc.h"
#include "prm/prm_cqe.h"
#include "prm/prm_eqe.h"
#include "prm/prm_receive.h"

#define PAGE 4096
/* Longer than the adapter's longest nap. */
#define SETTLE_MS 30
#define COOKIE UINT64_C(0x1122334455667788)

static struct ibv_comp_channel *channel;
static struct peer sender, receiver;
static struct ibv_sge buffer;

static void
expect_silence(int fd)
{
	assert_int_equal(poll(&(struct pollfd){ fd, POLLIN }, 1, SETTLE_MS), 0);
}

static void
make_pair(void)
{
	channel = KEEP(ibv_create_comp_channel(context), ibv_destroy_comp_channel);
	sender = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(NULL)));
	receiver = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(channel)));
	buffer = all_of(new_region(8, ALL_ACCESS));
	join(sender, receiver);
}

static void
send_one(void)
{
	post_recv(receiver.qp, buffer);
	post_send(sender.qp, (struct ibv_send_wr){ .opcode = IBV_WR_SEND }, buffer);
	assert_int_equal(await_completion(sender.cq).status, IBV_WC_SUCCESS);
}

static void
arm(bool solicited_only)
{
	assert_int_equal(ibv_req_notify_cq(receiver.cq, solicited_only), 0);
}

static void
take_event(void)
{
	struct ibv_cq *woken;
	void *cookie;

	await_readable(channel->fd);
	assert_int_equal(ibv_get_cq_event(channel, &woken, &cookie), 0);
	ibv_ack_cq_events(woken, 1);
}

/* perftest's order of calls, in which an event without a new entry is an error. */
static void
arming_before_polling_gives_one_event_for_each_entry(void **state __attribute__((unused)))
{
	make_pair();
	arm(false);
	for (int i = 0; i < 5; i++) {
		send_one();
		take_event();
		arm(false);
		expect_silence(channel->fd);
		await_completion(receiver.cq);
	}
}

static void
an_entry_that_came_just_before_the_arming_gives_an_event(void **state __attribute__((unused)))
{
	make_pair();
	for (int i = 0; i < 5; i++) {
		send_one();
		arm(false);
		take_event();
		await_completion(receiver.cq);
	}
}

static void
a_program_that_takes_a_batch_for_each_event_gets_all_entries(void **state __attribute__((unused)))
{
	struct ibv_wc batch[2];

	make_pair();
	arm(false);
	for (int i = 0; i < 9; i++)
		send_one();
	for (int left = 9; left > 0; left -= ibv_poll_cq(receiver.cq, 2, batch)) {
		take_event();
		arm(false);
	}
}

static void
arming_for_solicited_entries_does_not_narrow_an_arming_for_all(void **state __attribute__((unused)))
{
	make_pair();
	arm(false);
	arm(true);
	send_one();
	take_event();
	await_completion(receiver.cq);
	arm(true);
	send_one();
	expect_silence(channel->fd);
}

/* A DevX CQ whose record the adapter may only read, and a failed RQ that fills it on demand. */
static struct {
	struct mlx5dv_devx_obj *cq, *rq;
	uint32_t cqn;
	uint32_t *cq_record, *rq_record;
	uint32_t entries;
} devx;

static int
free_uar(struct mlx5dv_devx_uar *uar)
{
	mlx5dv_devx_free_uar(uar);
	return 0;
}

static int
close_channel(struct mlx5dv_devx_event_channel *events)
{
	mlx5dv_devx_destroy_event_channel(events);
	return 0;
}

static uint32_t
new_umem(uint32_t **memory, int access)
{
	*memory = memset(new_region(PAGE, ALL_ACCESS)->addr, 0, PAGE);
	return KEEP(mlx5dv_devx_umem_reg(context, *memory, PAGE, access), mlx5dv_devx_umem_dereg)
		->umem_id;
}

static void
make_devx_queues(void)
{
	const struct mlx5dv_devx_uar *uar =
		KEEP(mlx5dv_devx_alloc_uar(context, MLX5DV_UAR_ALLOC_TYPE_NC), free_uar);
	uint8_t in[PRM_MAILBOX_SIZE], out[PRM_HEADER_SIZE];
	struct mlx5dv_pd own_pd;
	uint32_t *ring;
	const uint32_t cq_ring = new_umem(&ring, IBV_ACCESS_LOCAL_WRITE),
		       rq_ring = new_umem(&ring, 0);
	const uint32_t cq_record = new_umem(&devx.cq_record, 0),
		       rq_record = new_umem(&devx.rq_record, 0);

	PRM_STORE(prm_create_cq, in, .opcode = PRM_CMD_CREATE_CQ, .umem = cq_ring);
	PRM_STORE(prm_cqc, in + PRM_HEADER_SIZE, .record_umem = cq_record, .log_size = 4,
		  .ignore_overrun = 1, .uar_page = uar->page_id);
	devx.cq = KEEP(mlx5dv_devx_obj_create(context, in, sizeof(in), out, sizeof(out)),
		       mlx5dv_devx_obj_destroy);
	devx.cqn = PRM_GET(prm_out, out, number);
	devx.entries = 0;

	assert_int_equal(
		mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { pd, &own_pd } }, MLX5DV_OBJ_PD), 0);
	memset(in, 0, sizeof(in));
	PRM_STORE(prm_in, in, .opcode = PRM_CMD_CREATE_RQ);
	PRM_STORE(prm_rqc, in + PRM_RQC_OFFSET, .flush_in_error = 1, .cqn = devx.cqn);
	PRM_STORE(prm_wqc, in + PRM_WQC_OFFSET, .type = PRM_WQ_CYCLIC, .pd = own_pd.pdn,
		  .log_stride = 4, .log_size = 4, .record_umem = rq_record, .umem = rq_ring);
	devx.rq = KEEP(mlx5dv_devx_obj_create(context, in, sizeof(in), out, sizeof(out)),
		       mlx5dv_devx_obj_destroy);
	PRM_STORE(prm_modify_wq, in, .opcode = PRM_CMD_MODIFY_RQ,
		  .number = PRM_GET(prm_out, out, number));
	PRM_STORE(prm_rqc, in + PRM_RQC_OFFSET, .state = PRM_RQ_ERROR);
	assert_int_equal(mlx5dv_devx_obj_modify(devx.rq, in, sizeof(in), out, sizeof(out)), 0);
}

static void
add_entry(void)
{
	__atomic_store_n(devx.rq_record, htobe32(++devx.entries), __ATOMIC_RELEASE);
}

/* Returns the arm word. */
static uint32_t
arm_devx_cq(unsigned int events_read)
{
	const uint32_t word = htobe32((events_read & 3) << 28 | devx.entries);

	__atomic_store_n(&devx.cq_record[PRM_CQ_RECORD_ARM], word, __ATOMIC_SEQ_CST);
	return word;
}

static struct mlx5dv_devx_event_channel *
new_channel(enum mlx5dv_devx_create_event_channel_flags flags)
{
	return KEEP(mlx5dv_devx_create_event_channel(context, flags), close_channel);
}

static int
subscribe(struct mlx5dv_devx_event_channel *events, struct mlx5dv_devx_obj *object, uint16_t event)
{
	return mlx5dv_devx_subscribe_devx_event(events, object, sizeof(event), &event, COOKIE);
}

/* Reads with more room than one event needs. Returns what follows the cookie. */
static const uint8_t *
take_devx_event(struct mlx5dv_devx_event_channel *events, size_t size)
{
	static uint64_t room[32];

	await_readable(events->fd);
	assert_int_equal(mlx5dv_devx_get_event(events, (void *)room, sizeof(room)), size);
	assert_int_equal(room[0], COOKIE);
	return (const uint8_t *)&room[1];
}

static void
a_cq_with_a_read_only_record_tells_each_subscriber(void **state __attribute__((unused)))
{
	struct mlx5dv_devx_event_channel *full = new_channel(0), *other = new_channel(0);
	struct mlx5dv_devx_event_channel *brief =
		new_channel(MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);
	const int counter = eventfd(0, 0);
	eventfd_t count;

	make_devx_queues();
	assert_int_equal(subscribe(full, devx.cq, PRM_EVENT_COMPLETION), 0);
	assert_int_equal(subscribe(brief, devx.cq, PRM_EVENT_COMPLETION), 0);
	assert_int_equal(subscribe(other, devx.cq, PRM_EVENT_CQ_ERROR), 0);
	assert_int_equal(subscribe(other, devx.rq, PRM_EVENT_COMPLETION), 0);
	assert_int_equal(
		mlx5dv_devx_subscribe_devx_event_fd(other, counter, devx.cq, PRM_EVENT_COMPLETION),
		0);
	for (unsigned int i = 0; i < 6; i++) {
		const uint32_t word = arm_devx_cq(i);

		add_entry();
		assert_int_equal(PRM_GET(prm_eqe, take_devx_event(full, 72), number), devx.cqn);
		assert_int_equal(devx.cq_record[PRM_CQ_RECORD_ARM], word);
	}
	add_entry();
	expect_silence(full->fd);
	expect_silence(other->fd);
	assert_int_equal(drop(devx.rq), 0);
	assert_int_equal(drop(devx.cq), 0);
	for (unsigned int i = 0; i < 6; i++)
		take_devx_event(brief, 8);
	assert_int_equal(eventfd_read(counter, &count), 0);
	assert_int_equal(count, 6);
	close(counter);
}

static void
a_long_backlog_of_devx_events_is_kept(void **state __attribute__((unused)))
{
	struct mlx5dv_devx_event_channel *events =
		new_channel(MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);
	struct mlx5dv_devx_async_event_hdr event;

	make_devx_queues();
	for (int i = 0; i < 1000; i++)
		assert_int_equal(subscribe(events, devx.cq, PRM_EVENT_COMPLETION), 0);
	arm_devx_cq(0);
	add_entry();
	await_readable(events->fd);
	assert_int_equal(drop(devx.rq), 0); /* a command waits for the adapter's round */
	for (int i = 0; i < 1000; i++) {
		await_readable(events->fd);
		assert_int_equal(mlx5dv_devx_get_event(events, &event, sizeof(event)), 8);
		assert_int_equal(event.cookie, COOKIE);
	}
	expect_silence(events->fd);
}

static void
a_subscription_without_an_object_hears_of_the_port(void **state __attribute__((unused)))
{
	struct mlx5dv_devx_event_channel *events;

	restart("port_down=1");
	events = new_channel(0);
	assert_int_equal(subscribe(events, NULL, PRM_EVENT_PORT_CHANGE), 0);
	make_pair();
	post_send(sender.qp, (struct ibv_send_wr){ .opcode = IBV_WR_SEND }, buffer);
	assert_int_equal(PRM_GET(prm_eqe, take_devx_event(events, 72), event), 9);
}

static void
a_subscription_needs_an_event_that_linux_offers(void **state __attribute__((unused)))
{
	struct mlx5dv_devx_event_channel *events = new_channel(0);
	const uint16_t port_change = 9;

	make_devx_queues();
	assert_refused(mlx5dv_devx_create_event_channel(context, 2), EINVAL);
	assert_int_equal(subscribe(events, NULL, port_change), 0);
	assert_int_equal(subscribe(events, NULL, PRM_EVENT_COMPLETION), EINVAL);
	assert_int_equal(subscribe(events, devx.cq, port_change), EINVAL);
	assert_int_equal(subscribe(events, devx.cq, 0x100), EINVAL);
	assert_int_equal(mlx5dv_devx_subscribe_devx_event_fd(events, events->fd, devx.cq, 0),
			 EINVAL);
}

static void
each_read_gives_one_asynchronous_query(void **state __attribute__((unused)))
{
	struct mlx5dv_devx_cmd_comp *file = mlx5dv_devx_create_cmd_comp(context);
	uint8_t in[PRM_HEADER_SIZE], expected[PRM_MAILBOX_SIZE];
	uint64_t room[PAGE / sizeof(uint64_t)];
	struct mlx5dv_devx_async_cmd_hdr *answer = (void *)room;

	assert_non_null(file);
	make_devx_queues();
	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_CQ, .number = devx.cqn);
	assert_int_equal(mlx5dv_devx_obj_query(devx.cq, in, sizeof(in), expected, sizeof(expected)),
			 0);
	for (uint64_t i = 0; i < 3; i++)
		assert_int_equal(mlx5dv_devx_obj_query_async(devx.cq, in, sizeof(in),
							     sizeof(expected), COOKIE + i, file),
				 0);
	assert_int_equal(
		mlx5dv_devx_obj_query_async(devx.rq, in, sizeof(in), sizeof(expected), 0, file),
		EINVAL);
	for (uint64_t i = 0; i < 3; i++) {
		await_readable(file->fd);
		assert_int_equal(mlx5dv_devx_get_async_cmd_comp(file, answer, sizeof(room)), 0);
		assert_int_equal(answer->wr_id, COOKIE + i);
		assert_memory_equal(answer->out_data, expected, sizeof(expected));
	}
	expect_silence(file->fd);
	mlx5dv_devx_destroy_cmd_comp(file);
}

static const struct CMUnitTest tests[] = {
	TEST(arming_before_polling_gives_one_event_for_each_entry),
	TEST(an_entry_that_came_just_before_the_arming_gives_an_event),
	TEST(a_program_that_takes_a_batch_for_each_event_gets_all_entries),
	TEST(arming_for_solicited_entries_does_not_narrow_an_arming_for_all),
	TEST(a_cq_with_a_read_only_record_tells_each_subscriber),
	TEST(a_long_backlog_of_devx_events_is_kept),
	TEST(a_subscription_without_an_object_hears_of_the_port),
	TEST(a_subscription_needs_an_event_that_linux_offers),
	TEST(each_read_gives_one_asynchronous_query),
};

TEST_MAIN(tests)
