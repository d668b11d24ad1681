/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates and connects more QPs on the rig's adapter, and checks their completions. */

#include "rig_peers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "prm/prm_receive.h"

#define PATIENCE_S 60
#define MAX_EVENTS 16
#define PSN 0x4242

struct peer *client, *server;
const uint8_t peers_gid[PRM_GID_SIZE] = { [10] = 0xff, 0xff, 10, 0, 0, 1 };

static struct peer *peers;
static uint8_t events[MAX_EVENTS][PRM_EQE_SIZE];
static atomic_uint events_raised;
static unsigned int events_seen;

static void
note_event(void *context __rte_unused, const void *eqe)
{
	memcpy(events[events_raised % MAX_EVENTS], eqe, PRM_EQE_SIZE);
	events_raised++;
}

void
peers_open(struct rig_options options)
{
	struct rig_mailbox gid = { .length = PRM_HEADER_SIZE + prm_roce_address_size };

	peers_teardown(NULL);
	options.event = note_event;
	rig_open(&options);
	PRM_STORE(prm_gid_command, gid.in, .opcode = PRM_CMD_SET_ROCE_ADDRESS, .port = 1);
	memcpy(gid.in + PRM_HEADER_SIZE, peers_gid, sizeof(peers_gid));
	rig_command(gid);
}

int
peers_setup(void **state __rte_unused)
{
	peers_open((struct rig_options){ 0 });
	PEERS_PAIR(0);
	return 0;
}

int
peers_teardown(void **state)
{
	rig_teardown(state);
	while (peers != NULL) {
		struct peer *next = peers->next;

		free(peers);
		peers = next;
	}
	events_raised = events_seen = 0;
	return 0;
}

static void
create_cq(struct peer *peer)
{
	struct rig_mailbox mailbox = rig_cq_mailbox();

	for (size_t at = 0; at < RIG_RING_SIZE; at += PRM_CQE_SIZE)
		PRM_STORE(prm_cqe, peer->rings.cq + at, .opcode = PRM_CQE_INVALID, .owner = 1);
	PRM_SET(prm_create_cq, mailbox.in, umem, peer->umem);
	PRM_SET(prm_create_cq, mailbox.in, umem_offset, offsetof(struct peer_rings, cq));
	PRM_SET(prm_cqc, mailbox.in + PRM_HEADER_SIZE, record_umem, peer->umem);
	PRM_SET(prm_cqc, mailbox.in + PRM_HEADER_SIZE, record_offset,
		offsetof(struct peer_rings, cq_record));
	peer->cqn = rig_command(mailbox);
	peer->cq = (struct mlx5sig_cq){ .first_cqe = peer->rings.cq,
					.record = peer->rings.cq_record,
					.entry_size = PRM_CQE_SIZE,
					.log_size = RIG_LOG_RING };
}

struct rig_mailbox
peer_qp_mailbox(const struct peer *peer)
{
	const bool mmo = rig.options.mmo;
	struct rig_mailbox mailbox = { .length = mmo ? prm_create_qp_size : PRM_MAILBOX_SIZE };

	PRM_STORE(prm_create_qp, mailbox.in, .opcode = PRM_CMD_CREATE_QP, .has_extension = mmo,
		  .mmo = mmo, .umem = peer->umem, .umem_valid = 1,
		  .umem_offset = peer->context.rq_type == PRM_RQ_OWN ?
					 0 :
					 offsetof(struct peer_rings, sq));
	prm_qpc_store(mailbox.in + PRM_QPC_OFFSET, &peer->context);
	return mailbox;
}

struct peer *
peer_new(const struct prm_qpc *init_attr)
{
	struct peer *peer = aligned_alloc(_Alignof(struct peer), sizeof(*peer));
	struct prm_qpc *context;

	assert_non_null(peer);
	*peer = (struct peer){ .context = *init_attr, .next = peers };
	peers = peer;
	peer->umem = rig_umem(&peer->rings, sizeof(peer->rings));
	create_cq(peer);
	context = &peer->context;
	context->pd = rig.pd;
	context->uar_page = rig.uar;
	context->user_index = context->send_cqn = context->recv_cqn = peer->cqn;
	context->log_sq_size = context->log_rq_size = RIG_LOG_RING;
	context->log_rq_stride = rte_log2_u32(PEER_RECV_WQE_DS);
	context->record_umem = peer->umem;
	context->record_offset = offsetof(struct peer_rings, qp_record);
	context->port = context->remote_read = context->remote_write = context->remote_atomic = 1;
	context->qkey = PEER_QKEY;
	context->mtu = PRM_MTU_4096;
	context->log_max_message = 30;
	context->next_send_psn = context->next_recv_psn = PSN;
	memcpy(context->remote_gid, peers_gid, sizeof(peers_gid));
	peer->qpn = rig_command(peer_qp_mailbox(peer));
	peer->sq = (struct mlx5sig_sq){ .ring = peer->rings.sq,
					.offset_mask = RIG_RING_SIZE - 1,
					.qpn = peer->qpn };
	peer->rq = (struct mlx5sig_rq){ .ring = peer->rings.rq,
					.record = peer->rings.qp_record,
					.log_size = RIG_LOG_RING,
					.wqe_ds = PEER_RECV_WQE_DS,
					.qpn = peer->qpn,
					.has_signatures = init_attr->wqe_signature };
	return peer;
}

struct rig_mailbox
peer_transition_mailbox(const struct peer *peer, enum prm_command opcode)
{
	struct rig_mailbox mailbox = rig_header_mailbox(opcode, peer->qpn);

	mailbox.length = PRM_MAILBOX_SIZE;
	prm_qpc_store(mailbox.in + PRM_QPC_OFFSET, &peer->context);
	return mailbox;
}

void
peer_move(const struct peer *peer, enum prm_command opcode)
{
	rig_command(peer_transition_mailbox(peer, opcode));
}

void
peer_connect(struct peer *peer, const struct peer *other)
{
	peer->context.remote_qpn = other->qpn;
	for (enum prm_command step = PRM_CMD_RST2INIT_QP; step <= PRM_CMD_RTR2RTS_QP; step++)
		peer_move(peer, step);
}

void
peers_connect(struct peer *a, struct peer *b)
{
	peer_connect(a, b);
	peer_connect(b, a);
}

enum prm_qp_state
peer_state(const struct peer *peer)
{
	rig_command(rig_header_mailbox(PRM_CMD_QUERY_QP, peer->qpn));
	return PRM_GET(prm_qpc, rig.out + PRM_QPC_OFFSET, state);
}

void
peer_receive(struct peer *peer, struct mlx5sig_sge sge)
{
	mlx5sig_rq_post(&peer->rq, &sge, 1);
}

struct rig_mailbox
peer_wq_mailbox(const struct peer *lender, enum prm_command opcode)
{
	const bool is_rmp = opcode == PRM_CMD_CREATE_RMP;
	struct rig_mailbox mailbox = rig_header_mailbox(opcode, 0);

	mailbox.length = PRM_MAILBOX_SIZE;
	PRM_STORE(prm_rqc, mailbox.in + PRM_RQC_OFFSET,
		  .state = is_rmp ? PRM_RQ_READY : PRM_RQ_RESET, .cqn = is_rmp ? 0 : lender->cqn);
	PRM_STORE(prm_wqc, mailbox.in + PRM_WQC_OFFSET,
		  .type = is_rmp ? PRM_WQ_LINKED_LIST : PRM_WQ_CYCLIC, .end_padding = !is_rmp,
		  .pd = rig.pd, .record_offset = offsetof(struct peer_rings, qp_record),
		  .log_stride = PEER_LOG_RECV_WQE, .log_size = RIG_LOG_RING,
		  .record_umem = lender->umem, .umem = lender->umem);
	return mailbox;
}

struct rig_mailbox
peer_xrc_srq_mailbox(const struct peer *lender, uint32_t xrcd, uint32_t pd, uint32_t user_index)
{
	struct rig_mailbox mailbox = { .length = PRM_MAILBOX_SIZE };

	PRM_STORE(prm_create_xrc_srq, mailbox.in, .opcode = PRM_CMD_CREATE_XRC_SRQ,
		  .umem = lender->umem, .umem_valid = 1);
	PRM_STORE(prm_xrc_srqc, mailbox.in + PRM_HEADER_SIZE, .log_size = RIG_LOG_RING,
		  .log_rq_stride = PEER_LOG_RECV_WQE - PRM_LOG_DS_SIZE, .xrcd = xrcd,
		  .cqn = lender->cqn, .record_umem = lender->umem, .user_index = user_index,
		  .pd = pd, .record_offset = offsetof(struct peer_rings, qp_record));
	return mailbox;
}

void
peer_post_to_list(struct peer *lender, uint16_t index, uint16_t next, struct mlx5sig_sge sge)
{
	uint8_t *wqe = lender->rings.rq + ((size_t)index << PEER_LOG_RECV_WQE);

	PRM_STORE(prm_recv_header, wqe, .next_wqe_index = next);
	mlx5sig_store_pointer(wqe + prm_recv_header_size, &sge);
	PRM_STORE(prm_data, wqe + prm_recv_header_size + prm_data_size,
		  .lkey = PRM_LKEY_END_OF_LIST);
	lender->rings.qp_record[PRM_QP_RECORD_RECV] = htobe32(++lender->rq.head);
}

uint64_t
peer_announce(struct peer *peer)
{
	uint64_t value;

	memcpy(&value, peer->sq.last_wqe, sizeof(value));
	__atomic_store_n(&peer->rings.qp_record[PRM_QP_RECORD_SEND],
			 htobe32(peer->sq.head & UINT16_MAX), __ATOMIC_RELEASE);
	return value;
}

void
peer_ring(struct peer *peer)
{
	rig.before = rig.data;
	softhca_doorbell(rig.hca, rig.uar, peer_announce(peer));
}

void
peer_post(struct peer *peer, const struct mlx5sig_send_wr *message)
{
	mlx5sig_wqe_send_wr(&peer->sq, RIG_SIGNALLED, message);
	if (peer->context.wqe_signature)
		mlx5sig_wqe_sign(&peer->sq);
	peer_ring(peer);
}

void
peer_run(struct peer *peer, const struct mlx5sig_send_wr *message)
{
	const uint16_t index = peer->sq.head;
	struct prm_cqe cqe;

	peer_post(peer, message);
	cqe = prm_cqe_load(peer_cqe(peer, PRM_CQE_REQUESTER));
	assert_int_equal(cqe.wqe_index, index);
	assert_int_equal(cqe.wqe_opcode, message->opcode);
	assert_int_equal(cqe.user_index, peer->context.user_index);
	peer_expect_silence(peer);
}

struct prm_datagram
peer_address(const struct peer *peer)
{
	struct prm_datagram address = {
		.qkey = PEER_QKEY, .is_long = 1, .remote_qpn = peer->qpn, .hop_limit = 64
	};

	memcpy(address.remote_gid, peers_gid, sizeof(peers_gid));
	return address;
}

static bool
may_wait(time_t since)
{
	sched_yield();
	return rig.options.thread && time(NULL) - since < PATIENCE_S;
}

const uint8_t *
peer_cqe(struct peer *peer, enum prm_cqe_opcode opcode)
{
	const time_t start = time(NULL);
	const uint8_t *cqe;

	while ((cqe = mlx5sig_cq_next(&peer->cq)) == NULL)
		if (!may_wait(start))
			fail_msg("no CQE; the reason is \"%s\"", rig.reason);
	if (PRM_GET(prm_cqe, cqe, opcode) != opcode)
		fail_msg("a CQE of kind %u, not %u; the reason is \"%s\"", prm_cqe_load(cqe).opcode,
			 opcode, rig.reason);
	mlx5sig_cq_acknowledge(&peer->cq);
	return cqe;
}

void
peer_expect_error(struct peer *peer, enum prm_cqe_opcode opcode, enum prm_syndrome syndrome)
{
	const struct prm_error_cqe cqe = prm_error_cqe_load(peer_cqe(peer, opcode));

	if (cqe.syndrome != syndrome)
		fail_msg("syndrome 0x%x, not 0x%x, for %s", cqe.syndrome, syndrome, rig.reason);
	assert_int_equal(cqe.qpn, peer->qpn);
}

void
peer_expect_silence(struct peer *peer)
{
	assert_null(mlx5sig_cq_next(&peer->cq));
}

void
peers_expect_event(enum prm_event event, uint32_t number)
{
	const uint8_t *eqe = events[events_seen % MAX_EVENTS];
	const time_t start = time(NULL);

	while (events_raised == events_seen && may_wait(start))
		;
	assert_true(events_raised > events_seen++);
	assert_int_equal(PRM_GET(prm_eqe, eqe, event), event);
	assert_int_equal(event == PRM_EVENT_CQ_ERROR ? PRM_GET(prm_cq_error_eqe, eqe, cqn) :
						       PRM_GET(prm_eqe, eqe, number),
			 number);
}

void
peers_expect_no_event(void)
{
	assert_int_equal(events_raised, events_seen);
}

void
peers_expect_no_writes(void)
{
	assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
}
