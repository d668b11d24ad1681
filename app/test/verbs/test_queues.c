/* SPDX-License-Identifier: BSD-3-Clause */

/* Verbs queues as Linux presents them: attributes, events, and what each may be made with. */

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "peers.h"

#define CACHE_LINE 64
#define GRH_SIZE 40

static const struct ibv_send_wr plain_send = { .opcode = IBV_WR_SEND };

static void
a_transition_takes_its_own_attributes_and_no_others(void **state __attribute__((unused)))
{
	static const struct {
		enum ibv_qp_type type;
		enum ibv_qp_state state;
		int toggled;
	} slips[] = {
		{ IBV_QPT_RC, IBV_QPS_INIT, IBV_QP_PORT },
		{ IBV_QPT_RC, IBV_QPS_INIT, IBV_QP_QKEY },
		{ IBV_QPT_RC, IBV_QPS_RTR, IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPT_RC, IBV_QPS_RTR, IBV_QP_SQ_PSN },
		{ IBV_QPT_RC, IBV_QPS_RTS, IBV_QP_TIMEOUT },
		{ IBV_QPT_UC, IBV_QPS_RTR, IBV_QP_MAX_DEST_RD_ATOMIC },
		{ IBV_QPT_UC, IBV_QPS_RTS, IBV_QP_RETRY_CNT },
		{ IBV_QPT_UD, IBV_QPS_INIT, IBV_QP_QKEY },
		{ IBV_QPT_UD, IBV_QPS_INIT, IBV_QP_ACCESS_FLAGS },
		{ IBV_QPT_UD, IBV_QPS_RTR, IBV_QP_AV },
	};

	FOR_EACH(slip, slips) {
		struct ibv_qp *qp = new_peer(qp_init_attr(slip->type, new_cq(NULL))).qp;

		assert_int_equal(step_to(qp, IBV_QPS_RTS, qp->qp_num, 0), EINVAL);
		for (enum ibv_qp_state next = IBV_QPS_INIT; next < slip->state; next++)
			assert_int_equal(step_to(qp, next, qp->qp_num, 0), 0);
		assert_int_equal(step_to(qp, slip->state, qp->qp_num, slip->toggled), EINVAL);
		assert_int_equal(state_of(qp), slip->state - 1);
		assert_int_equal(step_to(qp, slip->state, qp->qp_num, 0), 0);
	}
}

static void
values_that_the_port_lacks_are_refused(void **state __attribute__((unused)))
{
	struct ibv_qp *qp = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(NULL))).qp;
	struct ibv_ah_attr address = own_address();

	assert_int_equal(step_to(qp, IBV_QPS_INIT, 0, 0), 0);
	assert_int_equal(ibv_modify_qp(qp, &(struct ibv_qp_attr){ .port_num = 2 }, IBV_QP_PORT),
			 EINVAL);
	assert_int_equal(
		ibv_modify_qp(qp, &(struct ibv_qp_attr){ .pkey_index = 1 }, IBV_QP_PKEY_INDEX),
		EINVAL);
	assert_int_equal(step_to(qp, IBV_QPS_RTR, 0, IBV_QP_ALT_PATH), EOPNOTSUPP);
	address.grh.sgid_index = 1;
	assert_null(ibv_create_ah(pd, &address));
}

static void
a_query_returns_what_was_set(void **state __attribute__((unused)))
{
	struct ibv_qp *qp = new_loop().qp;
	const struct ibv_ah_attr address = own_address();
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr got;

	assert_int_equal(
		ibv_modify_qp(qp,
			      &(struct ibv_qp_attr){ .qp_access_flags = IBV_ACCESS_REMOTE_READ,
						     .min_rnr_timer = 3 },
			      IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER),
		0);
	assert_int_equal(ibv_query_qp(qp, &got, IBV_QP_STATE | IBV_QP_AV, &init_attr), 0);
	assert_int_equal(got.qp_state, IBV_QPS_RTS);
	assert_int_equal(got.qp_access_flags, IBV_ACCESS_REMOTE_READ);
	assert_int_equal(got.min_rnr_timer, 3);
	assert_int_equal(got.path_mtu, IBV_MTU_1024);
	assert_int_equal(got.dest_qp_num, qp->qp_num);
	assert_int_equal(got.max_rd_atomic, 4);
	assert_int_equal(got.max_dest_rd_atomic, 8);
	assert_int_equal(got.timeout, 20);
	assert_int_equal(got.retry_cnt, 6);
	assert_int_equal(got.cap.max_recv_wr, DEPTH);
	assert_memory_equal(&got.ah_attr.grh.dgid, &address.grh.dgid, sizeof(address.grh.dgid));
}

static void
an_armed_cq_wakes_its_channel_once(void **state __attribute__((unused)))
{
	struct ibv_comp_channel *channel =
		KEEP(ibv_create_comp_channel(context), ibv_destroy_comp_channel);
	const struct peer sender = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(NULL)));
	const struct peer receiver = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(channel)));
	const struct ibv_sge buffer = all_of(new_region(8, ALL_ACCESS));
	struct ibv_cq *woken;
	void *cookie;

	join(sender, receiver);
	assert_int_equal(ibv_req_notify_cq(receiver.cq, true), 0);
	for (int i = 0; i < 3; i++) {
		post_recv(receiver.qp, buffer);
		post_send(sender.qp,
			  (struct ibv_send_wr){ .opcode = IBV_WR_SEND,
						.send_flags = i > 0 ? IBV_SEND_SOLICITED : 0 },
			  buffer);
		assert_int_equal(await_completion(sender.cq).status, IBV_WC_SUCCESS);
		if (i == 1) {
			await_readable(channel->fd);
			assert_int_equal(ibv_get_cq_event(channel, &woken, &cookie), 0);
			ibv_ack_cq_events(woken, 1);
			assert_ptr_equal(woken, receiver.cq);
		}
		assert_false(is_readable(channel->fd, 0));
	}
}

/* Were they counted, destroying the CQ would wait for ever for their acknowledgement. */
static void
unread_events_go_with_their_cq(void **state __attribute__((unused)))
{
	struct ibv_comp_channel *channel =
		KEEP(ibv_create_comp_channel(context), ibv_destroy_comp_channel);
	const struct ibv_sge buffer = all_of(new_region(8, ALL_ACCESS));
	struct peer peers[2];

	FOR_EACH(peer, peers) {
		*peer = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(channel)));
		bring_up(peer->qp, peer->qp->qp_num);
		assert_int_equal(ibv_req_notify_cq(peer->cq, false), 0);
		assert_int_equal(rdma(*peer, IBV_WR_RDMA_WRITE, buffer, buffer), IBV_WC_SUCCESS);
	}
	FOR_EACH(peer, peers) {
		await_readable(channel->fd);
		assert_int_equal(drop(peer->qp), 0);
		assert_int_equal(drop(peer->cq), 0);
	}
	assert_false(is_readable(channel->fd, 0));
}

/* More than a new pipe holds. */
static void
thousands_of_unread_events_are_all_kept(void **state __attribute__((unused)))
{
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_UD, new_cq(NULL));
	struct ibv_qp *qp;

	init_attr.srq =
		KEEP(ibv_create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { DEPTH, 1 } }),
		     ibv_destroy_srq);
	qp = new_peer(init_attr).qp;
	for (int i = 0; i < 5000; i++) {
		assert_int_equal(step_to(qp, IBV_QPS_INIT, 0, 0), 0);
		assert_int_equal(step_to(qp, IBV_QPS_ERR, 0, 0), 0);
		assert_int_equal(step_to(qp, IBV_QPS_RESET, 0, 0), 0);
	}
	for (int i = 0; i < 5000; i++)
		expect_event(IBV_EVENT_QP_LAST_WQE_REACHED, qp);
}

static void
the_events_of_other_qps_stay_in_order(void **state __attribute__((unused)))
{
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_UD, new_cq(NULL));
	struct ibv_qp *qps[3];

	init_attr.srq =
		KEEP(ibv_create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { DEPTH, 1 } }),
		     ibv_destroy_srq);
	FOR_EACH(qp, qps)
		*qp = new_peer(init_attr).qp;
	for (int i = 0; i < 3000; i++) {
		assert_int_equal(step_to(qps[i % 3], IBV_QPS_INIT, 0, 0), 0);
		assert_int_equal(step_to(qps[i % 3], IBV_QPS_ERR, 0, 0), 0);
		assert_int_equal(step_to(qps[i % 3], IBV_QPS_RESET, 0, 0), 0);
	}
	assert_int_equal(drop(qps[2]), 0);
	for (int i = 0; i < 2000; i++)
		expect_event(IBV_EVENT_QP_LAST_WQE_REACHED, qps[i % 2]);
	assert_false(is_readable(context->async_fd, 0));
}

static void
closed_channels_make_room_for_new_ones(void **state __attribute__((unused)))
{
	struct ibv_comp_channel *channels[256];
	struct rlimit before;
	size_t count = 0;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
	assert_int_equal(
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ ARRAY_DIM(channels), before.rlim_max }),
		0);
	while ((channels[count] = ibv_create_comp_channel(context)) != NULL)
		count++;
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(ibv_destroy_comp_channel(channels[i]), 0);
		channels[i] = ibv_create_comp_channel(context);
		assert_non_null(channels[i]);
	}
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
	while (count-- > 0) {
		assert_int_equal(drop(new_cq(channels[count])), 0);
		assert_int_equal(ibv_destroy_comp_channel(channels[count]), 0);
	}
}

static void
an_overrun_cq_says_so(void **state __attribute__((unused)))
{
	struct ibv_cq *cq = KEEP(ibv_create_cq(context, 1, NULL, NULL, 0), ibv_destroy_cq);
	struct ibv_qp *qp = new_peer(qp_init_attr(IBV_QPT_RC, cq)).qp;
	const struct ibv_sge buffer = all_of(new_region(8, ALL_ACCESS));

	bring_up(qp, qp->qp_num);
	for (int i = 0; i < DEPTH; i++)
		post_send(qp,
			  (struct ibv_send_wr){ .opcode = IBV_WR_RDMA_WRITE,
						.wr.rdma = { buffer.addr, buffer.lkey } },
			  buffer);
	expect_event(IBV_EVENT_CQ_ERR, cq);
}

static void
a_resized_cq_keeps_its_completions(void **state __attribute__((unused)))
{
	const struct peer peer = new_loop();
	const struct ibv_sge buffer = all_of(new_region(8, ALL_ACCESS));

	for (uint64_t id = 0; id < 4; id++) {
		struct ibv_recv_wr wr = { .wr_id = id,
					  .sg_list =
						  &(struct ibv_sge){ buffer.addr, 8, buffer.lkey },
					  .num_sge = 1 },
				   *bad;

		assert_int_equal(ibv_post_recv(peer.qp, &wr, &bad), 0);
	}
	assert_int_equal(step_to(peer.qp, IBV_QPS_ERR, 0, 0), 0);
	assert_int_equal(await_completion(peer.cq).wr_id, 0);
	assert_int_equal(ibv_resize_cq(peer.cq, 1000), 0);
	assert_int_equal(peer.cq->cqe, 1023);
	for (uint64_t id = 1; id < 4; id++)
		assert_int_equal(await_completion(peer.cq).wr_id, id);
	post_recv(peer.qp, buffer);
	assert_int_equal(await_completion(peer.cq).status, IBV_WC_WR_FLUSH_ERR);
}

static void
a_timestamp_turns_into_the_time_of_day(void **state __attribute__((unused)))
{
	struct ibv_cq_init_attr_ex init_attr = {
		.cqe = 1, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK
	};
	struct ibv_cq_ex *cq = KEEP(ibv_create_cq_ex(context, &init_attr), ibv_destroy_cq);
	struct ibv_qp *qp = new_peer(qp_init_attr(IBV_QPT_UC, ibv_cq_ex_to_cq(cq))).qp;
	const time_t before = time(NULL);
	uint64_t stamp;

	bring_up(qp, qp->qp_num);
	post_send(qp, plain_send, all_of(new_region(8, 0)));
	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 }) != 0)
		assert_in_range(time(NULL), before, before + LONG_WAIT_MS / 1000);
	stamp = ibv_wc_read_completion_wallclock_ns(cq);
	ibv_end_poll(cq);
	assert_in_range(stamp / 1000000000, before - 1, time(NULL) + 1);

	restart("model=bf3");
	assert_refused(ibv_create_cq_ex(context, &init_attr), EOPNOTSUPP);
	new_loop();
}

static uint64_t
raw_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	assert_int_equal(ibv_query_rt_values_ex(context, &values), 0);
	return values.raw_clock.tv_nsec;
}

static void
the_clock_runs_and_a_timestamp_lies_between_two_readings(void **state __attribute__((unused)))
{
	struct ibv_cq_init_attr_ex init_attr = { .cqe = 1,
						 .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP };
	struct ibv_cq_ex *cq = KEEP(ibv_create_cq_ex(context, &init_attr), ibv_destroy_cq);
	struct ibv_qp *qp = new_peer(qp_init_attr(IBV_QPT_UC, ibv_cq_ex_to_cq(cq))).qp;
	const time_t start = time(NULL);
	const uint64_t before = raw_clock();

	while (raw_clock() == before)
		assert_in_range(time(NULL), start, start + LONG_WAIT_MS / 1000);
	bring_up(qp, qp->qp_num);
	post_send(qp, plain_send, all_of(new_region(8, 0)));
	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 }) != 0)
		assert_in_range(time(NULL), start, start + LONG_WAIT_MS / 1000);
	assert_in_range(ibv_wc_read_completion_ts(cq), before + 1, raw_clock());
	ibv_end_poll(cq);
}

static void
a_drained_qp_says_so_only_if_asked(void **state __attribute__((unused)))
{
	struct ibv_qp_attr drain = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct ibv_qp *quiet = new_loop().qp, *loud = new_loop().qp;

	assert_int_equal(ibv_modify_qp(quiet, &drain, IBV_QP_STATE), 0);
	assert_int_equal(ibv_modify_qp(loud, &drain, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY), 0);
	assert_int_equal(state_of(quiet), IBV_QPS_SQD);
	expect_event(IBV_EVENT_SQ_DRAINED, loud);
}

static void
post_shared(struct ibv_srq *srq, struct ibv_sge into)
{
	struct ibv_recv_wr wr = { .sg_list = &into, .num_sge = 1 }, *bad;

	assert_int_equal(ibv_post_srq_recv(srq, &wr, &bad), 0);
}

static void
an_srq_reports_its_limit_and_its_qp_the_last_wqe(void **state __attribute__((unused)))
{
	struct ibv_srq *srq =
		KEEP(ibv_create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { DEPTH, 1 } }),
		     ibv_destroy_srq);
	const struct peer sender = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(NULL)));
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_RC, new_cq(NULL));
	const struct ibv_sge buffer = all_of(new_region(8, ALL_ACCESS));
	struct ibv_srq_attr limit = { .srq_limit = 2 };
	struct peer receiver;

	init_attr.srq = srq;
	receiver = new_peer(init_attr);
	join(sender, receiver);
	for (int i = 0; i < 3; i++)
		post_shared(srq, buffer);
	assert_int_equal(ibv_modify_srq(srq, &limit, IBV_SRQ_MAX_WR), EINVAL);
	assert_int_equal(ibv_modify_srq(srq, &limit, IBV_SRQ_LIMIT), 0);
	for (int i = 0; i < 2; i++) {
		assert_int_equal(ibv_query_srq(srq, &limit), 0);
		assert_int_equal(limit.srq_limit, 2);
		assert_false(is_readable(context->async_fd, 0));
		post_send(sender.qp, plain_send, buffer);
		assert_int_equal(await_completion(receiver.cq).status, IBV_WC_SUCCESS);
	}
	expect_event(IBV_EVENT_SRQ_LIMIT_REACHED, srq);
	assert_int_equal(ibv_query_srq(srq, &limit), 0);
	assert_int_equal(limit.srq_limit, 0);
	assert_int_equal(drop(srq), EBUSY);
	assert_int_equal(step_to(receiver.qp, IBV_QPS_ERR, 0, 0), 0);
	expect_event(IBV_EVENT_QP_LAST_WQE_REACHED, receiver.qp);
}

static void
a_wrong_remote_key_is_an_event_for_the_responder(void **state __attribute__((unused)))
{
	const struct peer requester = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(NULL)));
	const struct peer responder = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(NULL)));
	const struct ibv_mr *closed = new_region(1, IBV_ACCESS_LOCAL_WRITE);

	join(requester, responder);
	assert_int_equal(
		rdma(requester, IBV_WR_RDMA_WRITE, all_of(region_with("x", 1)), all_of(closed)),
		IBV_WC_REM_ACCESS_ERR);
	expect_event(IBV_EVENT_QP_ACCESS_ERR, responder.qp);
	assert_int_equal(*(uint8_t *)closed->addr, UNTOUCHED);
}

static void
the_port_counts_datagrams_with_a_wrong_qkey(void **state __attribute__((unused)))
{
	struct ibv_ah_attr address = own_address();
	struct ibv_ah *ah = KEEP(ibv_create_ah(pd, &address), ibv_destroy_ah);
	const struct peer sender = new_peer(qp_init_attr(IBV_QPT_UD, new_cq(NULL)));
	const struct peer receiver = new_peer(qp_init_attr(IBV_QPT_UD, new_cq(NULL)));
	const struct ibv_mr *inbox = new_region(GRH_SIZE + 5, ALL_ACCESS);
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND,
				  .wr.ud = { ah, receiver.qp->qp_num, QKEY + 1 } };
	struct ibv_port_attr port;

	join(sender, receiver);
	post_recv(receiver.qp, all_of(inbox));
	post_send(sender.qp, wr, all_of(region_with("wrong", 5)));
	wr.wr.ud.remote_qkey = QKEY;
	post_send(sender.qp, wr, all_of(region_with("right", 5)));
	assert_int_equal(await_completion(receiver.cq).src_qp, sender.qp->qp_num);
	assert_memory_equal((char *)inbox->addr + GRH_SIZE, "right", 5);
	assert_int_equal(ibv_query_port(context, 1, &port), 0);
	assert_int_equal(port.qkey_viol_cntr, 1);
}

static struct ibv_xrcd *
open_xrcd(FILE *file, int flags)
{
	return ibv_open_xrcd(context,
			     &(struct ibv_xrcd_init_attr){ .comp_mask = IBV_XRCD_INIT_ATTR_FD |
									IBV_XRCD_INIT_ATTR_OFLAGS,
							   .fd = fileno(file),
							   .oflags = flags });
}

/* ibv_destroy_qp() of libmlx5 44 frees a doorbell record that an opened QP never had, and aborts.
 */
static int
close_qp(struct ibv_qp *qp)
{
	const size_t size = sizeof(struct ib_uverbs_ioctl_hdr) + 2 * sizeof(struct ib_uverbs_attr);
	struct ib_uverbs_ioctl_hdr *call = alloca(size);
	static struct ibv_qp *volatile never_freed __attribute__((used, unused));
	uint32_t events;

	*call = (struct ib_uverbs_ioctl_hdr){ size, UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY, 2,
					      .driver_id = RDMA_DRIVER_MLX5 };
	call->attrs[0] =
		(struct ib_uverbs_attr){ UVERBS_ATTR_DESTROY_QP_HANDLE, .data = qp->handle };
	call->attrs[1] = (struct ib_uverbs_attr){ UVERBS_ATTR_DESTROY_QP_RESP, sizeof(events),
						  .data = (uintptr_t)&events };
	never_freed = qp;
	return ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, call);
}

static void
an_xrc_domain_and_its_target_last_as_long_as_any_handle(void **state __attribute__((unused)))
{
	FILE *file = KEEP(tmpfile(), fclose);
	const struct peer sender = new_peer(qp_init_attr(IBV_QPT_XRC_SEND, new_cq(NULL)));
	const struct ibv_mr *inbox = new_region(3, ALL_ACCESS);
	struct ibv_send_wr wr = plain_send;
	struct ibv_cq *cq = new_cq(NULL);
	struct ibv_xrcd *first, *second;
	struct ibv_qp *made, *opened;
	struct ibv_srq *srq;

	assert_refused(open_xrcd(file, 0), EAGAIN);
	first = KEEP(open_xrcd(file, O_CREAT), ibv_close_xrcd);
	assert_refused(open_xrcd(file, O_CREAT | O_EXCL), EINVAL);
	second = KEEP(open_xrcd(file, 0), ibv_close_xrcd);
	made = new_peer((struct ibv_qp_init_attr_ex){ .qp_type = IBV_QPT_XRC_RECV,
						      .comp_mask = IBV_QP_INIT_ATTR_XRCD,
						      .xrcd = first })
		       .qp;
	opened = KEEP(ibv_open_qp(context,
				  &(struct ibv_qp_open_attr){ .comp_mask = IBV_QP_OPEN_ATTR_NUM |
									   IBV_QP_OPEN_ATTR_XRCD |
									   IBV_QP_OPEN_ATTR_TYPE,
							      .qp_num = made->qp_num,
							      .xrcd = second,
							      .qp_type = IBV_QPT_XRC_RECV }),
		      close_qp);
	assert_int_equal(drop(first), EBUSY);
	assert_int_equal(drop(made), 0);
	assert_int_equal(drop(first), 0);

	srq = KEEP(ibv_create_srq_ex(
			   context,
			   &(struct ibv_srq_init_attr_ex){
				   .attr = { DEPTH, 1 },
				   .comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
						IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
				   .srq_type = IBV_SRQT_XRC,
				   .pd = pd,
				   .xrcd = second,
				   .cq = cq }),
		   ibv_destroy_srq);
	join(sender, (struct peer){ .qp = opened });
	post_shared(srq, all_of(inbox));
	assert_int_equal(ibv_get_srq_num(srq, &wr.qp_type.xrc.remote_srqn), 0);
	post_send(sender.qp, wr, all_of(region_with("xrc", 3)));
	assert_int_equal(await_completion(cq).status, IBV_WC_SUCCESS);
	assert_memory_equal(inbox->addr, "xrc", 3);
}

static bool
pads_ends(void)
{
	struct ibv_device_attr_ex device;

	assert_int_equal(ibv_query_device_ex(context, NULL, &device), 0);
	return (device.device_cap_flags_ex & IBV_DEVICE_PCI_WRITE_END_PADDING) != 0;
}

static struct ibv_qp_init_attr_ex
padded_qp(void)
{
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_RC, new_cq(NULL));

	init_attr.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	init_attr.create_flags = IBV_QP_CREATE_PCI_WRITE_END_PADDING;
	return init_attr;
}

static struct ibv_wq *
create_padded_wq(struct ibv_cq *cq)
{
	return ibv_create_wq(context, &(struct ibv_wq_init_attr){
					      .wq_type = IBV_WQT_RQ,
					      .max_wr = DEPTH,
					      .max_sge = 1,
					      .pd = pd,
					      .cq = cq,
					      .comp_mask = IBV_WQ_INIT_ATTR_FLAGS,
					      .create_flags = IBV_WQ_FLAGS_PCI_WRITE_END_PADDING });
}

static void
end_padding_fills_the_last_cache_line(void **state __attribute__((unused)))
{
	const struct peer sender = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(NULL)));
	const struct peer receiver = new_peer(padded_qp());
	const struct ibv_mr *inbox = new_region(2 * CACHE_LINE, ALL_ACCESS);
	const uint8_t padded[CACHE_LINE] = "short";

	assert_true(pads_ends());
	join(sender, receiver);
	post_recv(receiver.qp, all_of(inbox));
	post_send(sender.qp, plain_send, all_of(region_with("short", 5)));
	assert_int_equal(await_completion(receiver.cq).byte_len, 5);
	assert_memory_equal(inbox->addr, padded, CACHE_LINE);
	assert_int_equal(((uint8_t *)inbox->addr)[CACHE_LINE], UNTOUCHED);
}

static void
end_padding_is_chosen_at_creation_where_the_model_has_it(void **state __attribute__((unused)))
{
	struct ibv_wq *wq = KEEP(create_padded_wq(new_cq(NULL)), ibv_destroy_wq);
	struct ibv_qp_init_attr_ex init_attr;

	assert_int_equal(ibv_modify_wq(wq,
				       &(struct ibv_wq_attr){
					       .attr_mask = IBV_WQ_ATTR_FLAGS,
					       .flags_mask = IBV_WQ_FLAGS_PCI_WRITE_END_PADDING }),
			 EOPNOTSUPP);
	assert_int_equal(ibv_modify_wq(wq, &(struct ibv_wq_attr){ .attr_mask = IBV_WQ_ATTR_STATE,
								  .wq_state = IBV_WQS_RDY }),
			 0);

	restart("model=cx6dx");
	init_attr = padded_qp();
	assert_false(pads_ends());
	assert_refused(ibv_create_qp_ex(context, &init_attr), EOPNOTSUPP);
	assert_refused(create_padded_wq(init_attr.send_cq), EOPNOTSUPP);
}

static const struct CMUnitTest tests[] = {
	TEST(a_transition_takes_its_own_attributes_and_no_others),
	TEST(values_that_the_port_lacks_are_refused),
	TEST(a_query_returns_what_was_set),
	TEST(an_armed_cq_wakes_its_channel_once),
	TEST(unread_events_go_with_their_cq),
	TEST(thousands_of_unread_events_are_all_kept),
	TEST(the_events_of_other_qps_stay_in_order),
	TEST(closed_channels_make_room_for_new_ones),
	TEST(an_overrun_cq_says_so),
	TEST(a_resized_cq_keeps_its_completions),
	TEST(a_timestamp_turns_into_the_time_of_day),
	TEST(the_clock_runs_and_a_timestamp_lies_between_two_readings),
	TEST(a_drained_qp_says_so_only_if_asked),
	TEST(an_srq_reports_its_limit_and_its_qp_the_last_wqe),
	TEST(a_wrong_remote_key_is_an_event_for_the_responder),
	TEST(the_port_counts_datagrams_with_a_wrong_qkey),
	TEST(an_xrc_domain_and_its_target_last_as_long_as_any_handle),
	TEST(end_padding_fills_the_last_cache_line),
	TEST(end_padding_is_chosen_at_creation_where_the_model_has_it),
};

TEST_MAIN(tests)
