/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * iWARP. One endpoint of the adapter connects to another, through socket pairs that the input runs:
 * it cuts, spoils and invents frames and FPDUs, closes streams, and moves the clock.
 */

#include <sys/eventfd.h>
#include <unistd.h>

#include "iwarp/handshake.h"
#include "iwarp/iwarp.h"
#include "stand_ins.h"
#include "world.h"

#define HEADER_BYTES SHIW_READ_REQUEST_SIZE
#define LONGEST_FORGERY 4400

/* The active end, and the passive one. */
static struct end {
	int socket; /* ours, whose other end the adapter has */
	uint32_t endpoint;
} ends[2];

static int
new_socket(struct end *end)
{
	int pair[2];

	FUZZ_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
	end->socket = pair[0];
	return pair[1];
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int
__wrap_shiw_tcp_check_address(void)
{
	return 0;
}

int
__wrap_shiw_tcp_connect(void)
{
	return new_socket(&ends[0]);
}

/* It never becomes readable. */
int
__wrap_shiw_tcp_listen(void)
{
	return eventfd(0, 0);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static struct prm_endpoint
command(enum prm_soft_command opcode, struct prm_endpoint record)
{
	uint8_t in[PRM_HEADER_SIZE + prm_endpoint_size], out[sizeof(in)];

	PRM_STORE(prm_in, in, .opcode = opcode);
	prm_endpoint_store(in + PRM_HEADER_SIZE, &record);
	FUZZ_REQUIRE(softhca_command(rig.hca, in, sizeof(in), out, sizeof(out)) == PRM_STATUS_OK);
	return prm_endpoint_load(out + PRM_HEADER_SIZE);
}

/* Plays the connection manager, too. */
static void
run_adapter(void)
{
	struct prm_endpoint event;

	shca_poller_round(&rig.hca->poller, UINT8_MAX);
	rig.hca->transport->poll(rig.hca->netdev);
	while ((event = command(PRM_CMD_NEXT_ENDPOINT_EVENT, (struct prm_endpoint){ 0 })).event !=
	       PRM_ENDPOINT_NO_EVENT) {
		const bool is_passive = event.event == PRM_ENDPOINT_REQUEST;
		struct peer *peer = world.ends[is_passive];

		if (!is_passive && event.event != PRM_ENDPOINT_REPLY)
			continue;
		ends[is_passive].endpoint = peer->context.remote_qpn = event.number;
		for (enum prm_command step = PRM_CMD_RST2INIT_QP; step <= PRM_CMD_RTR2RTS_QP;
		     step++)
			world_command(peer_transition_mailbox(peer, step));
		command(PRM_CMD_ACCEPT, event);
	}
}

static void
put(const struct end *to, const uint8_t *bytes, size_t size)
{
	const size_t first = rarely() ? below(size + 1) : size;

	send(to->socket, bytes, first, MSG_NOSIGNAL);
	run_adapter();
	if (first == size)
		return;
	send(to->socket, bytes + first, size - first, MSG_NOSIGNAL);
	run_adapter();
}

static void
relay(bool is_from_passive, bool may_spoil)
{
	static uint8_t bytes[2 * REGION_SIZE];
	const ssize_t size = recv(ends[is_from_passive].socket, bytes, sizeof(bytes), 0);

	if (size <= 0)
		return;
	if (may_spoil)
		spoil(bytes, RTE_MIN(size, HEADER_BYTES));
	put(&ends[!is_from_passive], bytes, size);
}

static struct end *
end_of(const struct peer *peer)
{
	return &ends[peer != world.ends[0]];
}

static void
move_deliver(struct peer *peer __rte_unused)
{
	run_adapter();
	relay(false, rarely());
	relay(true, rarely());
}

/* With a good CRC, so that the checks behind that one are reached. */
static void
move_forge(struct peer *peer)
{
	static uint8_t fpdu[SHIW_MAX_FPDU_SIZE];
	const struct mlx5sig_sge sge = any_sge(any_length());
	const enum shiw_opcode opcode = below(SHIW_TERMINATE + 1);
	const struct shiw_segment segment = {
		opcode,
		.is_last = below(4) != 0,
		.stag = opcode == SHIW_READ_RESPONSE ? 0x100 + below(3) : sge.lkey,
		.msn = 1 + below(3),
		.offset = (opcode == SHIW_WRITE ? sge.address : 0) + ONE_OF(0, 0, 0, 512, 520),
		.read = { .length = sge.length,
			  .source_stag = sge.lkey,
			  .source_offset = sge.address },
		.length = opcode == SHIW_READ_REQUEST ? 0 : RTE_MIN(sge.length, LONGEST_FORGERY),
	};

	memset(fpdu, 0, LONGEST_FORGERY + HEADER_BYTES);
	shiw_fpdu_begin(&segment, fpdu);
	maybe_spoil(fpdu, HEADER_BYTES);
	if (shiw_fpdu_size(fpdu) <= LONGEST_FORGERY + HEADER_BYTES)
		put(end_of(peer), fpdu, shiw_fpdu_seal(fpdu, !rarely()));
}

static void
move_send(struct peer *peer)
{
	move_post(peer);
	move_ring(peer);
}

static void
move_end(struct peer *peer)
{
	switch (below(8)) {
	case 0:
		shutdown(end_of(peer)->socket, below(3));
		break;
	case 1:
		command(ONE_OF(PRM_CMD_ACCEPT, PRM_CMD_REJECT, PRM_CMD_DISCONNECT,
			       PRM_CMD_DESTROY_ENDPOINT),
			(struct prm_endpoint){ .number = end_of(peer)->endpoint });
		break;
	case 2:
		move_disturb(peer);
		break;
	default:
		fuzz_clock_ns += UINT64_C(1000) << below(26);
	}
	run_adapter();
}

static void
shake_hands(void)
{
	const struct prm_endpoint terms = { .mpa_revision = 2 - rarely(),
					    .wants_crc = !rarely(),
					    .ird = 1 + below(4),
					    .ord = 1 + below(4),
					    .private_size = below(UINT8_MAX + 1) };
	const uint32_t listener = command(PRM_CMD_LISTEN, terms).number;

	ends[0].endpoint = command(PRM_CMD_CONNECT, terms).number;
	ends[1].endpoint = listener;
	shiw_admit(shiw_endpoint_find(rig.hca->netdev, listener), new_socket(&ends[1]),
		   &(struct mlx5sig_ip_port){ 0 });
	run_adapter();
	for (int step = 0; step < 3; step++)
		relay(step == 1, rarely());
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	static void (*const moves[])(struct peer * peer) = {
		move_send,    move_send,    move_send,	  move_post,  move_receive, move_receive,
		move_deliver, move_deliver, move_deliver, move_forge, move_forge,   move_end
	};

	input_start(bytes, len);
	world_open_for_rc();
	FUZZ_REQUIRE(shca_iwarp_transport.open(rig.hca, &(struct softhca_binding){ 0 },
					       &rig.hca->netdev) == 0);
	rig.hca->transport = &shca_iwarp_transport;
	for (size_t i = 0; i < 2; i++)
		memset(world.ends[i]->context.remote_gid, 0, PRM_GID_SIZE);
	shake_hands();
	while (input_left() > 0) {
		void (*const move)(struct peer * peer) = moves[below(RTE_DIM(moves))];

		move(world.ends[(move == move_receive || move == move_forge) ^ (below(4) == 3)]);
	}
	close(ends[0].socket);
	close(ends[1].socket);
	world_check_memory();
	world_close();
	return 0;
}
