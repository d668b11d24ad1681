/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow control for UC and UD, which have none of their own. */

#ifndef SHCA_ROCE_FLOW_H
#define SHCA_ROCE_FLOW_H

#include "roce/packet.h"
#include "roce/roce.h"

#define SHCA_FLOW_PEERS 64

struct shca_credit {
	struct in6_addr peer;
	size_t bytes; /* that may be sent before its socket is looked at again */
	uint64_t full_since; /* 0 if the socket had room */
};

struct shca_flow {
	int monitor; /* from shca_udp_open_monitor(); negative if there is none */
	struct shca_credit credits[SHCA_FLOW_PEERS]; /* a cache, by address */
	atomic_bool is_paused; /* a packet waits for a receive WQE, and the socket is not read */
	uint64_t paused_since;
	uint64_t no_pause_until;
	/* The QP that last had a receive WQE for a UC or UD message, and when. */
	uint32_t last_qpn;
	uint64_t last_delivery;
};

/* How many packets with that payload may be sent to the peer now. */
uint32_t shca_flow_room(struct shca_netdev *netdev, const struct in6_addr *peer, uint32_t payload);
void shca_flow_charge(struct shca_netdev *netdev, const struct in6_addr *peer, uint32_t payload,
		      uint32_t packets);
/* Whether a packet that has passed its checks should wait for the program to post a receive. */
bool shca_flow_pauses_for(struct shca_netdev *netdev, struct shca_qp *qp,
			  const struct shca_packet *packet);

#endif
