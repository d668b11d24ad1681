/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates, connects and destroys the verbs tests' objects, and waits for completions. */

#include "peers.h"

#include <poll.h>
#include <sys/mman.h>
#include <time.h>

struct kept {
	struct kept *older;
	void *object;
	int (*destroy)(void *);
};

struct ibv_context *context;
struct ibv_pd *pd;
static struct kept *newest;

void
keep(void *object, int (*destroy)(void *))
{
	struct kept *kept = malloc(sizeof(*kept));

	assert_non_null(kept);
	*kept = (struct kept){ newest, object, destroy };
	newest = kept;
}

int
drop(void *object)
{
	struct kept **link = &newest, *kept;
	int error;

	while ((*link)->object != object)
		link = &(*link)->older;
	kept = *link;
	error = kept->destroy(object);
	if (error == 0) {
		*link = kept->older;
		free(kept);
	}
	return error;
}

struct ibv_context *
open_device(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *opened;

	if (devices == NULL || devices[0] == NULL || getenv("SOFTHCA_DEVARGS") == NULL) {
		fail_msg("run this under softhca-run");
		return NULL;
	}
	opened = ibv_open_device(devices[0]);
	ibv_free_device_list(devices);
	return opened;
}

int
peers_teardown(void **state __attribute__((unused)))
{
	while (newest != NULL)
		assert_int_equal(drop(newest->object), 0);
	return 0;
}

void
restart(const char *devargs)
{
	peers_teardown(NULL);
	if (getenv("SOFTHCA_DEVARGS") != NULL)
		setenv("SOFTHCA_DEVARGS", devargs, 1);
	context = KEEP(open_device(), ibv_close_device);
	pd = KEEP(ibv_alloc_pd(context), ibv_dealloc_pd);
}

int
peers_setup(void **state __attribute__((unused)))
{
	restart("");
	return 0;
}

static int
free_region(struct ibv_mr *mr)
{
	const struct ibv_mr was = *mr;
	const int error = ibv_dereg_mr(mr);

	return error != 0 ? error : munmap(was.addr, was.length);
}

struct ibv_mr *
new_region(size_t length, int access)
{
	void *memory =
		mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(memory, MAP_FAILED);
	memset(memory, UNTOUCHED, length);
	return KEEP(ibv_reg_mr(pd, memory, length, access), free_region);
}

struct ibv_mr *
region_with(const void *bytes, size_t length)
{
	struct ibv_mr *mr = new_region(length, ALL_ACCESS);

	memcpy(mr->addr, bytes, length);
	return mr;
}

struct ibv_sge
all_of(const struct ibv_mr *mr)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr, mr->length, mr->lkey };
}

struct ibv_cq *
new_cq(struct ibv_comp_channel *channel)
{
	return KEEP(ibv_create_cq(context, 2 * DEPTH - 1, NULL, channel, 0), ibv_destroy_cq);
}

struct ibv_qp_init_attr_ex
qp_init_attr(enum ibv_qp_type type, struct ibv_cq *cq)
{
	return (struct ibv_qp_init_attr_ex){
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { DEPTH, DEPTH, 1, 1 },
		.qp_type = type,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
}

struct peer
new_peer(struct ibv_qp_init_attr_ex init_attr)
{
	return (struct peer){ init_attr.send_cq,
			      KEEP(ibv_create_qp_ex(context, &init_attr), ibv_destroy_qp) };
}

struct ibv_ah_attr
own_address(void)
{
	struct ibv_ah_attr address = { .grh.hop_limit = 1, .is_global = 1, .port_num = 1 };

	assert_int_equal(ibv_query_gid(context, 1, 0, &address.grh.dgid), 0);
	return address;
}

/* As ibv_modify_qp(3) lists them. */
static int
required_for(enum ibv_qp_type type, enum ibv_qp_state state)
{
	const bool reliable = type != IBV_QPT_UD && type != IBV_QPT_UC;

	switch (state) {
	case IBV_QPS_INIT:
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	case IBV_QPS_RTR:
		return (type != IBV_QPT_UD ?
				IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN :
				0) |
		       (reliable ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
	case IBV_QPS_RTS:
		return IBV_QP_SQ_PSN | (reliable ? IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT |
							   IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT :
						   0);
	default:
		return 0;
	}
}

int
step_to(struct ibv_qp *qp, enum ibv_qp_state state, uint32_t remote_qpn, int toggled)
{
	struct ibv_qp_attr attributes = {
		.qp_state = state,
		.path_mtu = IBV_MTU_1024,
		.qkey = QKEY,
		.dest_qp_num = remote_qpn,
		.qp_access_flags = ALL_ACCESS,
		.ah_attr = own_address(),
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 8,
		.min_rnr_timer = 12,
		.port_num = 1,
		.timeout = 20,
		.retry_cnt = 6,
		.rnr_retry = 7,
	};

	return ibv_modify_qp(qp, &attributes,
			     (IBV_QP_STATE | required_for(qp->qp_type, state)) ^ toggled);
}

void
bring_up(struct ibv_qp *qp, uint32_t remote_qpn)
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		assert_int_equal(step_to(qp, state, remote_qpn, 0), 0);
}

void
join(struct peer one, struct peer other)
{
	bring_up(one.qp, other.qp->qp_num);
	bring_up(other.qp, one.qp->qp_num);
}

struct peer
new_loop(void)
{
	const struct peer peer = new_peer(qp_init_attr(IBV_QPT_RC, new_cq(NULL)));

	bring_up(peer.qp, peer.qp->qp_num);
	return peer;
}

enum ibv_qp_state
state_of(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attributes;

	assert_int_equal(ibv_query_qp(qp, &attributes, IBV_QP_STATE, &init_attr), 0);
	return attributes.qp_state;
}

void
post_recv(struct ibv_qp *qp, struct ibv_sge into)
{
	struct ibv_recv_wr wr = { .sg_list = &into, .num_sge = 1 }, *bad;

	assert_int_equal(ibv_post_recv(qp, &wr, &bad), 0);
}

void
post_send(struct ibv_qp *qp, struct ibv_send_wr wr, struct ibv_sge local)
{
	struct ibv_send_wr *bad;

	wr.sg_list = &local;
	wr.num_sge = 1;
	wr.send_flags |= IBV_SEND_SIGNALED;
	assert_int_equal(ibv_post_send(qp, &wr, &bad), 0);
}

struct ibv_wc
await_completion(struct ibv_cq *cq)
{
	const time_t deadline = time(NULL) + LONG_WAIT_MS / 1000;
	struct ibv_wc completion;
	int count;

	while ((count = ibv_poll_cq(cq, 1, &completion)) == 0 && time(NULL) < deadline)
		nanosleep(&(struct timespec){ .tv_nsec = 1000 }, NULL);
	assert_int_equal(count, 1);
	return completion;
}

enum ibv_wc_status
rdma(struct peer peer, enum ibv_wr_opcode opcode, struct ibv_sge local, struct ibv_sge remote)
{
	post_send(peer.qp,
		  (struct ibv_send_wr){ .opcode = opcode, .wr.rdma = { remote.addr, remote.lkey } },
		  local);
	return await_completion(peer.cq).status;
}

void
await_readable(int fd)
{
	assert_int_equal(poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, LONG_WAIT_MS), 1);
}

void
expect_event(enum ibv_event_type type, const void *object)
{
	struct ibv_async_event event;

	await_readable(context->async_fd);
	assert_int_equal(ibv_get_async_event(context, &event), 0);
	ibv_ack_async_event(&event);
	assert_string_equal(ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	assert_ptr_equal(event.element.qp, object);
}
