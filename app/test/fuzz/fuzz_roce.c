/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * RoCEv2. The adapter's packets come back to it as if from its peer, over a network that the input
 * runs: it loses, repeats, reorders, spoils and invents packets, and moves the clock.
 */

#include "roce/icrc.h"
#include "roce/netdev.h"
#include "stand_ins.h"
#include "world.h"

#define MAX_IN_FLIGHT 32
#define HEADER_BYTES 44
#define MAX_PSN_SKEW 4

struct packet {
	size_t size;
	uint8_t bytes[SHCA_MAX_PACKET + sizeof(uint32_t)];
};

static const struct in6_addr own_address = { .s6_addr = { [10] = 0xff, 0xff, 10, 0, 0, 2 } };
static struct packet network[MAX_IN_FLIGHT];
static unsigned int sent, delivered;

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
int __wrap_shca_udp_send(int fd, struct shca_gso_batch *gso_batch);

int
__wrap_shca_udp_send(int fd __rte_unused, struct shca_gso_batch *gso_batch)
{
	for (size_t at = 0; at < gso_batch->size; at += gso_batch->packet_size) {
		struct packet *packet = &network[sent++ % MAX_IN_FLIGHT];

		packet->size = RTE_MIN(gso_batch->packet_size, gso_batch->size - at);
		FUZZ_REQUIRE(packet->size <= SHCA_MAX_PACKET);
		memcpy(packet->bytes, gso_batch->bytes + at, packet->size);
	}
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static void
arrive(const struct packet *packet, bool is_sealed)
{
	struct shca_route route = { .destination = own_address, .source_port = SHCA_ROCE_PORT };
	uint8_t *bytes = exact_copy(packet->bytes, packet->size);

	memcpy(&route.source, peers_gid, sizeof(peers_gid));
	if (is_sealed && packet->size >= SHCA_BTH_SIZE + SHCA_ICRC_SIZE &&
	    packet->size % sizeof(uint32_t) == 0)
		shca_icrc_seal(&route, bytes, packet->size);
	shca_netdev_receive(rig.hca->netdev, &route, bytes, packet->size);
	shca_release_cqes(rig.hca->netdev);
	free(bytes);
}

static void
move_deliver(struct peer *peer __rte_unused)
{
	shca_netdev_poll(rig.hca->netdev);
	for (unsigned int count = 1 + below(8); count > 0 && delivered < sent; count--, delivered++)
		if (!rarely())
			arrive(&network[delivered % MAX_IN_FLIGHT], true);
}

/* A recent packet, changed. */
static void
move_forge(struct peer *peer)
{
	struct packet packet = { SHCA_BTH_SIZE + SHCA_ICRC_SIZE };

	PRM_STORE(prm_bth, packet.bytes, .pkey = UINT16_MAX, .qpn = peer->qpn,
		  .psn = peer->context.next_recv_psn);
	if (sent > 0)
		packet = network[(sent - 1 - below(RTE_MIN(sent, (unsigned int)MAX_IN_FLIGHT))) %
				 MAX_IN_FLIGHT];
	if (below(2) == 1) {
		PRM_SET(prm_bth, packet.bytes, operation, below(32));
		PRM_SET(prm_bth, packet.bytes, qpn, peer->qpn);
		packet.size = RTE_MIN(SHCA_BTH_SIZE + ONE_OF(0, 256, 1024, 4096) +
					      below(12) * sizeof(uint32_t),
				      sizeof(packet.bytes));
	}
	PRM_SET(prm_bth, packet.bytes, psn,
		PRM_GET(prm_bth, packet.bytes, psn) + below(MAX_PSN_SKEW));
	while (below(2) == 1)
		spoil(packet.bytes, HEADER_BYTES);
	if (rarely())
		packet.size = below(sizeof(packet.bytes));
	arrive(&packet, !rarely());
}

static void
move_wait(struct peer *peer __rte_unused)
{
	fuzz_clock_ns += UINT64_C(1000) << below(24);
	shca_poller_round(&rig.hca->poller, UINT8_MAX);
	shca_netdev_poll(rig.hca->netdev);
}

static void
move_send(struct peer *peer)
{
	move_post(peer);
	move_ring(peer);
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	static void (*const moves[])(struct peer * peer) = {
		move_send,    move_send,    move_send,	  move_post,	move_receive,
		move_receive, move_deliver, move_deliver, move_deliver, move_deliver,
		move_forge,   move_forge,   move_forge,	  move_wait,	move_disturb
	};

	input_start(bytes, len);
	sent = delivered = 0;
	world_open();
	/* This makes the QPs' peers somebody else's. */
	memcpy(rig.hca->gids[0].gid, &own_address, sizeof(own_address));
	rig.hca->transport = &shca_roce_transport;
	rig.hca->netdev = shca_netdev_new(rig.hca, &own_address);
	for (size_t i = 0; i < 2; i++) {
		struct prm_qpc *context = &world.ends[i]->context;

		context->mtu = ONE_OF(PRM_MTU_256, PRM_MTU_256 + 2, PRM_MTU_4096);
		context->next_send_psn = context->next_recv_psn = SHCA_PSN_MASK - 2;
		context->ack_timeout = below(16);
		context->retry_count = below(8);
		context->log_reads_requester = context->log_reads_responder = below(3);
		world_connect(world.ends[i]);
	}
	while (input_left() > 0) {
		void (*const move)(struct peer * peer) = moves[below(RTE_DIM(moves))];

		move(world.ends[(move == move_receive) ^ (below(4) == 3)]);
	}
	world_check_memory();
	world_close();
	for (size_t i = 0; i < RTE_MIN(sent, (unsigned int)MAX_IN_FLIGHT); i++)
		network[i] = (struct packet){ 0 };
	return 0;
}
