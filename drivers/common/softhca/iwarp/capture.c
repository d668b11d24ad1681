/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Writes a stream to the capture. A socket does not show its packets, so each frame or FPDU becomes
 * one, with sequence numbers from 0 and no packets that only acknowledge.
 */

#include "rdma/capture.h"

#include <netinet/ip.h>
#include <netinet/tcp.h>

#include "iwarp/endpoint.h"

#define MOST_IN_PACKET (IP_MAXPACKET - sizeof(struct iphdr) - sizeof(struct tcphdr))

static void
put_packet(struct shiw_endpoint *endpoint, bool is_ours, unsigned int flags, struct iovec payload)
{
	const struct mlx5sig_ip_port *from = is_ours ? &endpoint->local : &endpoint->peer;
	const struct mlx5sig_ip_port *to = is_ours ? &endpoint->peer : &endpoint->local;
	const struct shca_route route = { from->address, to->address, .hop_limit = IPDEFTTL };
	struct tcphdr tcp = { .th_sport = htobe16(from->port),
			      .th_dport = htobe16(to->port),
			      .th_seq = htobe32(endpoint->captured[is_ours]),
			      .th_ack = htobe32(endpoint->captured[!is_ours]),
			      .th_off = sizeof(tcp) / sizeof(uint32_t),
			      .th_flags = flags,
			      .th_win = UINT16_MAX };

	if (endpoint->netdev->capture < 0)
		return;
	endpoint->captured[is_ours] += payload.iov_len + ((flags & (TH_SYN | TH_FIN)) != 0);
	shca_capture(endpoint->netdev->hca, &endpoint->netdev->capture, &route, IPPROTO_TCP,
		     (struct iovec){ &tcp, sizeof(tcp) }, payload);
}

void
shiw_capture_open(struct shiw_endpoint *endpoint)
{
	put_packet(endpoint, !endpoint->is_passive, TH_SYN, (struct iovec){ 0 });
	put_packet(endpoint, endpoint->is_passive, TH_SYN | TH_ACK, (struct iovec){ 0 });
}

void
shiw_capture(struct shiw_endpoint *endpoint, bool is_ours, uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at < size && endpoint->netdev->capture >= 0; at += MOST_IN_PACKET)
		put_packet(endpoint, is_ours, TH_ACK | TH_PUSH,
			   (struct iovec){ bytes + at, MIN(size - at, MOST_IN_PACKET) });
}

void
shiw_capture_close(struct shiw_endpoint *endpoint, bool is_ours)
{
	put_packet(endpoint, is_ours, TH_ACK | TH_FIN, (struct iovec){ 0 });
}
