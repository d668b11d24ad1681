/* SPDX-License-Identifier: BSD-3-Clause */

/* The port of a bound adapter: its socket, its packet buffers and its busy connections. */

#ifndef SHCA_ROCE_NETDEV_H
#define SHCA_ROCE_NETDEV_H

#include "rdma/capture.h"
#include "roce/flow.h"
#include "roce/icrc.h"
#include "roce/packet.h"
#include "roce/roce.h"
#include "roce/udp.h"

#define SHCA_HELD_CQES 64

/* A receive's CQE that waits for its ACK to leave. */
struct shca_held_cqe {
	struct shca_connection *connection; /* NULL once it is posted */
	struct shca_cq *cq;
	uint8_t cqe[PRM_CQE_SIZE];
};

struct shca_netdev {
	struct softhca *hca;
	struct in6_addr address;
	int socket; /* or -1 */
	int capture; /* or -1 */
	uint32_t max_in_flight; /* the most packets that a QP may have unacknowledged */
	uint64_t now; /* as of this round */
	TAILQ_HEAD(, shca_connection) busy; /* those with something to send or to wait for */
	struct prm_wire_counters counters;
	uint64_t found_empty; /* when the last poll began, if it received nothing */
	_Atomic uint64_t awake_until; /* a stream is arriving */
	unsigned int held_count;
	struct shca_held_cqe held[SHCA_HELD_CQES];
	struct shca_flow flow;

	int last_send_error; /* so that a repeated one is logged once */
	unsigned int gso_limit;
	unsigned int gso_packets;
	size_t draft_size; /* of the packet being built at the end of outgoing */
	struct shca_icrc draft_icrc;
	struct shca_gso_batch outgoing;
	struct shca_gso_batch incoming;
	size_t delivered; /* the bytes of incoming that have been handled */
};

/* netdev.c */
/* shca_guard_qp(), for a QP with or without a connection. */
void shca_netdev_guard(struct shca_qp *qp, void (*run)(void *argument), void *argument);

/* tx.c */
struct shca_route shca_netdev_route(const struct shca_netdev *netdev, const uint8_t *gid,
				    unsigned int traffic_class, unsigned int hop_limit);
/* Builds a packet's headers, and returns where its payload goes. Only a commit keeps the packet. */
uint8_t *shca_netdev_draft(struct shca_netdev *netdev, const struct shca_route *route,
			   const struct shca_packet *packet);
/* Gives the CRC to which the caller adds the draft's payload, all of it, as it writes that. */
uint32_t *shca_netdev_payload_crc(struct shca_netdev *netdev, const uint8_t *payload,
				  uint32_t length);
void shca_netdev_commit(struct shca_netdev *netdev);
/* Hands the committed packets to the kernel. */
void shca_netdev_flush(struct shca_netdev *netdev);

/* ud.c */
void shca_datagram_receive(struct shca_qp *qp, const struct shca_route *route,
			   const struct shca_packet *packet);

static inline void
shca_netdev_capture(struct shca_netdev *netdev, const struct shca_route *route, uint8_t *packet,
		    size_t size)
{
	struct udphdr udp;

	if (netdev->capture < 0)
		return;
	udp = shca_udp_header(route, size);
	shca_capture(netdev->hca, &netdev->capture, route, IPPROTO_UDP,
		     (struct iovec){ &udp, sizeof(udp) }, (struct iovec){ packet, size });
}

#endif
