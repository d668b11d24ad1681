/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keeps UC and UD from losing messages to a receiver that waits for a CPU, as pause frames do on a
 * lossless network. A sender waits while the socket of a peer on this machine is full. A receiver
 * leaves packets in its socket while the program is behind with its receives. Both waits end, so a
 * program that has stopped costs messages, and holds up nobody for long.
 */

#include "core/clock.h"
#include "core/sigsegv.h"
#include "roce/netdev.h"

#define LONGEST_SENDER_WAIT_NS UINT64_C(1000000000)
#define LONGEST_PAUSE_NS UINT64_C(100000000)
/* A pause holds up every QP, so one that was in vain is not repeated for this long. */
#define AFTER_VAIN_PAUSE_NS UINT64_C(1000000000)
/* Within this time of a message, the program may have taken its CQE and be about to post. */
#define REPOST_NS 200000
/* Of a socket's free room, a sender takes this share, as it may not be the only one. */
#define SHARE 4
/* For a peer whose socket cannot be seen. */
#define BLIND_CREDIT (4 << 20)
#define BUFFER_OVERHEAD 1024

/* The most that the kernel charges a socket: it rounds a packet's buffer up to a power of two. */
static size_t
cost_of(uint32_t payload)
{
	return 2 * (size_t)payload + BUFFER_OVERHEAD;
}

static struct shca_credit *
credit_for(struct shca_flow *flow, const struct in6_addr *peer)
{
	struct shca_credit *credit = &flow->credits[be32toh(peer->s6_addr32[3]) % SHCA_FLOW_PEERS];

	if (!IN6_ARE_ADDR_EQUAL(&credit->peer, peer))
		*credit = (struct shca_credit){ *peer };
	return credit;
}

static void
renew(const struct shca_flow *flow, struct shca_credit *credit, size_t needed)
{
	const ssize_t room = shca_udp_room_at(flow->monitor, &credit->peer);

	credit->bytes = room < 0 ? BLIND_CREDIT : room / SHARE;
	if (credit->bytes >= needed)
		credit->full_since = 0;
	else if (credit->full_since == 0)
		credit->full_since = shca_now();
	else if (shca_now() - credit->full_since > LONGEST_SENDER_WAIT_NS)
		credit->bytes = needed;
}

uint32_t
shca_flow_room(struct shca_netdev *netdev, const struct in6_addr *peer, uint32_t payload)
{
	struct shca_credit *credit = credit_for(&netdev->flow, peer);

	if (credit->bytes < cost_of(payload)) {
		shca_netdev_flush(netdev);
		renew(&netdev->flow, credit, cost_of(payload));
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a cost is BUFFER_OVERHEAD or more. */
	return credit->bytes / cost_of(payload);
}

void
shca_flow_charge(struct shca_netdev *netdev, const struct in6_addr *peer, uint32_t payload,
		 uint32_t packets)
{
	struct shca_credit *credit = credit_for(&netdev->flow, peer);

	credit->bytes -= MIN(credit->bytes, packets * cost_of(payload));
}

struct receives {
	const struct shca_qp *qp;
	bool is_empty;
	bool has_unread_cqes;
};

static void
look_at_receives(void *argument)
{
	struct receives *receives = argument;
	const struct shca_cq *cq = receives->qp->recv_cq;

	receives->is_empty = shca_rq_posted(receives->qp->rq) == 0;
	receives->has_unread_cqes =
		receives->is_empty && shca_cq_backlog(cq, atomic_load(&cq->producer)) != 0;
}

static bool
needs_receive(const struct shca_qp *qp, const struct shca_packet *packet)
{
	if (packet->service == PRM_SERVICE_UD)
		return packet->deth.qkey == qp->context.qkey;
	return packet->service == PRM_SERVICE_UC &&
	       packet->traits & (packet->traits & SHCA_IS_SEND ? SHCA_STARTS : SHCA_WITH_IMMEDIATE);
}

bool
shca_flow_pauses_for(struct shca_netdev *netdev, struct shca_qp *qp,
		     const struct shca_packet *packet)
{
	struct shca_flow *flow = &netdev->flow;
	struct receives receives = { qp };

	if (!needs_receive(qp, packet) || qp->rq == NULL || qp->recv_cq == NULL ||
	    !shca_catch_bad_access(look_at_receives, &receives))
		return false;
	if (!receives.is_empty) {
		flow->last_qpn = qp->object.number;
		flow->last_delivery = netdev->now;
		return false;
	}
	if (atomic_load_explicit(&flow->is_paused, memory_order_relaxed)) {
		if (netdev->now - flow->paused_since < LONGEST_PAUSE_NS)
			return true;
		flow->no_pause_until = netdev->now + AFTER_VAIN_PAUSE_NS;
		return false;
	}
	flow->paused_since = netdev->now;
	return netdev->now >= flow->no_pause_until &&
	       (receives.has_unread_cqes || (flow->last_qpn == qp->object.number &&
					     netdev->now - flow->last_delivery < REPOST_NS));
}
