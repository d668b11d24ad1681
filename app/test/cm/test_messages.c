/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Our messages against those of Linux 6.1, captured between two Soft-RoCE devices that ran rping. A
 * UDP socket plays the peer with Linux's bytes. Places in a message are given as plain numbers, so
 * nothing here rests on our layouts.
 */

#include <netinet/ip.h>
#include <netinet/udp.h>
#include <unistd.h>

#include <zlib.h>

#include "ids.h"

#define ROCE_PORT 4791
#define MAD_SIZE 256
#define TRANSPORT_SIZE 20 /* BTH and DETH */

enum kind {
	REQ = 0x10,
	MRA,
	REJ,
	REP,
	RTU,
	DREQ,
	DREP
};
enum place {
	TRANSACTION = 8,
	KIND = 17,
	SENDER = 24,
	RECEIVER = 28,
	REASON = 35,
	REQ_MTU = 74
};

static const char *const captured[] = {
	[REQ] = ("010702030000000000000002a854c5a90010000000000000a9c554a8000000000000000001061c06"
		 "000000fffe00000100000000000000000000120100000001000000a0d66006a7ffff57f0ffffffff"
		 "00000000000000000000ffff0a4d000100000000000000000000ffff0a4d000288a0800000400098"
		 "00000000000000000000000000000000000000000000000000000000000000000000000000000000"
		 "000000000040c9be0000000000000000000000000a4d00010000000000000000000000000a4d0002"),
	[REP] = ("010702030000000000000002a854c5a90013000000000000e2be6ce0a9c554a80000000000001200"
		 "0000000028758400010178e0000000fffe000002"),
	[RTU] = "010702030000000000000002a854c5a90014000000000000a9c554a8e2be6ce0",
	[DREQ] = "010702030000000000000002a854c5a90015000000000000a9c554a8e2be6ce0000012",
	[DREP] = "010702030000000000000002a854c5a90016000000000000e2be6ce0a9c554a8",
};

/* As rping gave them. */
static struct rdma_conn_param terms = { .responder_resources = 1,
					.initiator_depth = 1,
					.retry_count = 7,
					.rnr_retry_count = 7,
					.qp_num = 0x12 };

struct mad {
	uint8_t bytes[MAD_SIZE];
};

static struct peer {
	int fd;
	struct in_addr address;
} peer, stranger;

static void
unhex(const char *hex, uint8_t *bytes)
{
	for (; *hex != '\0'; hex += 2)
		*bytes++ = strtoul((char[]){ hex[0], hex[1], '\0' }, NULL, 16);
}

static struct peer
open_peer(void)
{
	struct peer opened = { socket(AF_INET, SOCK_DGRAM, 0) };

	do
		opened.address.s_addr = htonl(0x7f430000 + arc4random_uniform(0x10000));
	while (bind(opened.fd, ADDRESS(opened.address, ROCE_PORT), sizeof(struct sockaddr_in)) !=
		       0 &&
	       errno == EADDRINUSE);
	assert_ok(setsockopt(opened.fd, SOL_IP, IP_MTU_DISCOVER, &(int){ IP_PMTUDISC_DO },
			     sizeof(int)));
	return opened;
}

static int
setup(void **state)
{
	peer = open_peer();
	stranger = open_peer();
	return ids_setup(state);
}

static int
teardown(void **state)
{
	ids_teardown(state);
	close(peer.fd);
	close(stranger.fd);
	return 0;
}

/* The ICRC covers the IP and UDP headers, with ones for what routers may change. */
static void
send_bytes(const struct peer *from, const uint8_t *bytes, size_t size)
{
	const size_t payload = TRANSPORT_SIZE + size + sizeof(uint32_t);
	struct {
		uint8_t ones[8];
		struct iphdr ip;
		struct udphdr udp;
		uint8_t payload[TRANSPORT_SIZE + 2 * MAD_SIZE];
	} packet = {
		.ones = { [0 ... 7] = 0xff },
		.ip = { .version = 4,
			.ihl = 5,
			.tos = 0xff,
			.tot_len = htons(28 + payload),
			.frag_off = htons(IP_DF),
			.ttl = 0xff,
			.protocol = IPPROTO_UDP,
			.check = 0xffff,
			.saddr = from->address.s_addr,
			.daddr = own_address.s_addr },
		.udp = { .source = htons(ROCE_PORT),
			 .dest = htons(ROCE_PORT),
			 .len = htons(8 + payload),
			 .check = 0xffff },
	};
	uint32_t icrc;

	unhex("6400ffffff000001800000008001000000000001", packet.payload);
	memcpy(packet.payload + TRANSPORT_SIZE, bytes, size);
	icrc = htole32(crc32(0, (const uint8_t *)&packet, 8 + 28 + TRANSPORT_SIZE + size));
	memcpy(packet.payload + TRANSPORT_SIZE + size, &icrc, sizeof(icrc));
	packet.payload[4] = 0;
	assert_int_equal(sendto(from->fd, packet.payload, payload, 0,
				ADDRESS(own_address, ROCE_PORT), sizeof(struct sockaddr_in)),
			 payload);
}

static void
say(struct mad mad)
{
	send_bytes(&peer, mad.bytes, MAD_SIZE);
}

/* What we said last may come again at any time, so that is passed over unless it is asked for. */
static struct mad
hear(enum kind kind)
{
	static struct mad last;
	uint8_t packet[2 * MAD_SIZE], deth[8];
	struct mad mad;

	do {
		assert_true(is_readable(peer.fd, LONG_WAIT_MS));
		assert_int_equal(recv(peer.fd, packet, sizeof(packet), 0),
				 TRANSPORT_SIZE + MAD_SIZE + 4);
		memcpy(mad.bytes, packet + TRANSPORT_SIZE, MAD_SIZE);
	} while (mad.bytes[KIND] != kind && memcmp(&mad, &last, sizeof(mad)) == 0);
	unhex("8001000000000001", deth);
	assert_memory_equal(packet + 12, deth, sizeof(deth));
	assert_int_equal(mad.bytes[KIND], kind);
	return last = mad;
}

static struct mad
linux_says(enum kind kind)
{
	struct mad mad = { 0 };

	unhex(captured[kind], mad.bytes);
	return mad;
}

static struct mad
linux_asks(struct in_addr from, struct in_addr to)
{
	struct mad mad = linux_says(REQ);

	memcpy(mad.bytes + 92, &from, sizeof(from));
	memcpy(mad.bytes + 108, &to, sizeof(to));
	memcpy(mad.bytes + 180, &from, sizeof(from));
	memcpy(mad.bytes + 196, &to, sizeof(to));
	return mad;
}

static struct mad
with(struct mad mad, size_t at, uint8_t value)
{
	mad.bytes[at] = value;
	return mad;
}

static struct mad
answering(struct mad mad, struct mad ours)
{
	memcpy(mad.bytes + RECEIVER, ours.bytes + SENDER, 4);
	return mad;
}

struct range {
	size_t at, size;
};

#define assert_same_but(ours, theirs, ...) \
	compare(ours, theirs, (const struct range[]){ __VA_ARGS__, { 0 } })

static void
compare(struct mad ours, struct mad theirs, const struct range *free_to_differ)
{
	for (; free_to_differ->size > 0; free_to_differ++)
		memcpy(theirs.bytes + free_to_differ->at, ours.bytes + free_to_differ->at,
		       free_to_differ->size);
	assert_memory_equal(ours.bytes, theirs.bytes, MAD_SIZE);
}

static uint32_t
psn_at(struct mad mad, size_t at)
{
	return mad.bytes[at] << 16 | mad.bytes[at + 1] << 8 | mad.bytes[at + 2];
}

static struct rdma_cm_id *
requested(void)
{
	listener(RDMA_PS_TCP, 0);
	say(linux_asks(peer.address, own_address));
	return expect(RDMA_CM_EVENT_CONNECT_REQUEST, 0).content.id;
}

/* Once this is answered, all that was said before it has been dealt with. */
static void
settle(void)
{
	say(with(linux_says(DREQ), SENDER, 0x55));
	hear(DREP);
}

static void
as_the_server_we_answer_as_linux_does(void **state __attribute__((unused)))
{
	struct rdma_cm_id *id = requested();
	const struct ibv_qp_attr receiving = attributes_for(id, IBV_QPS_RTR),
				 sending = attributes_for(id, IBV_QPS_RTS);
	struct mad rep;

	assert_memory_equal(rdma_get_peer_addr(id), ADDRESS(peer.address, 0xc9be),
			    sizeof(struct sockaddr_in));
	assert_int_equal(receiving.dest_qp_num, 0x12);
	assert_int_equal(receiving.path_mtu, IBV_MTU_4096);
	assert_int_equal(receiving.ah_attr.grh.flow_label, 0x88a08);
	assert_int_equal(sending.sq_psn, 0xd66006);
	assert_int_equal(sending.timeout, 19);
	assert_int_equal(sending.retry_cnt, 7);
	assert_ok(rdma_accept(id, &terms));
	rep = hear(REP);
	/* Our id, PSN and GUID. */
	assert_same_but(rep, linux_says(REP), { SENDER, 4 }, { 44, 3 }, { 52, 8 });
	assert_int_equal(psn_at(rep, 44), receiving.rq_psn);
	say(answering(linux_says(RTU), rep));
	expect(RDMA_CM_EVENT_ESTABLISHED, 0);
	say(answering(linux_says(DREQ), rep));
	expect(RDMA_CM_EVENT_DISCONNECTED, 0);
	assert_ok(rdma_disconnect(id));
	assert_same_but(hear(DREP), linux_says(DREP), { SENDER, 4 });
	say(answering(linux_says(DREQ), rep));
	hear(DREP);
}

static void
as_the_client_we_ask_as_linux_does(void **state __attribute__((unused)))
{
	struct rdma_cm_id *id = resolved(RDMA_PS_TCP, peer.address);
	struct mad expected = linux_asks(own_address, peer.address), req;

	/* Our time-outs are 17, not 20 and 19. */
	expected = with(with(with(expected, 67, 17 << 3), 71, 17 << 3 | 7), 119, 17 << 3);
	assert_ok(rdma_connect(id, &terms));
	req = hear(REQ);
	/* Also our GUID, PSN, flow label and port. */
	assert_same_but(req, expected, { TRANSACTION, 8 }, { SENDER, 4 }, { 40, 8 }, { 68, 3 },
			{ 112, 3 }, { 166, 2 });
	assert_int_equal(req.bytes[166] << 8 | req.bytes[167], ntohs(rdma_get_src_port(id)));
	say(answering(linux_says(REP), req));
	expect(RDMA_CM_EVENT_CONNECT_RESPONSE, 0);
	assert_int_equal(attributes_for(id, IBV_QPS_RTS).sq_psn, 0x287584);
	assert_int_equal(attributes_for(id, IBV_QPS_RTR).rq_psn, psn_at(req, 68));
	assert_ok(rdma_establish(id));
	assert_same_but(hear(RTU), linux_says(RTU), { TRANSACTION, 8 }, { SENDER, 4 });
	assert_ok(rdma_disconnect(id));
	assert_same_but(hear(DREQ), linux_says(DREQ), { TRANSACTION, 8 }, { SENDER, 4 });
	say(answering(linux_says(DREP), req));
	expect(RDMA_CM_EVENT_DISCONNECTED, 0);
}

static void
a_repeated_request_is_answered_and_reported_once(void **state __attribute__((unused)))
{
	struct rdma_cm_id *id = requested();
	struct mad mra;

	say(linux_asks(peer.address, own_address));
	mra = hear(MRA);
	assert_int_equal(mra.bytes[32] >> 6, 0);
	assert_int_equal(mra.bytes[33] >> 3, 24);
	assert_ok(rdma_reject(id, NULL, 0));
	assert_int_equal(hear(REJ).bytes[REASON], 28);
	say(linux_asks(peer.address, own_address));
	assert_int_equal(hear(REJ).bytes[REASON], 28);
	assert_false(is_readable(channel->fd, 0));
}

static void
what_is_lost_is_sent_again(void **state __attribute__((unused)))
{
	struct rdma_cm_id *id = resolved(RDMA_PS_TCP, peer.address);
	struct mad rep;

	assert_ok(rdma_connect(id, &terms));
	hear(REQ);
	rep = answering(linux_says(REP), hear(REQ));
	say(rep);
	say(rep);
	expect(RDMA_CM_EVENT_CONNECT_RESPONSE, 0);
	assert_int_equal(hear(MRA).bytes[32] >> 6, 1);
	assert_ok(rdma_establish(id));
	hear(RTU);
	say(rep);
	hear(RTU);
	destroy(id);
	hear(DREQ);
	hear(DREQ);
}

static void
a_server_that_listens_a_moment_late_is_still_found(void **state __attribute__((unused)))
{
	struct rdma_cm_id *id = resolved(RDMA_PS_TCP, peer.address);

	assert_ok(rdma_connect(id, &terms));
	say(answering(with(with(linux_says(DREP), KIND, REJ), REASON, 8), hear(REQ)));
	say(answering(linux_says(REP), hear(REQ)));
	expect(RDMA_CM_EVENT_CONNECT_RESPONSE, 0);
}

/* The first one would give up at the seventh rejection. */
static void
a_second_connection_waits_longer_for_its_listener(void **state __attribute__((unused)))
{
	struct rdma_cm_id *first = resolved(RDMA_PS_TCP, peer.address),
			  *second = resolved(RDMA_PS_TCP, peer.address);

	assert_ok(rdma_connect(first, &terms));
	say(answering(linux_says(REP), hear(REQ)));
	expect(RDMA_CM_EVENT_CONNECT_RESPONSE, 0);
	assert_ok(rdma_establish(first));
	hear(RTU);
	assert_ok(rdma_connect(second, &terms));
	for (int i = 0; i < 7; i++)
		say(answering(with(with(linux_says(DREP), KIND, REJ), REASON, 8), hear(REQ)));
	say(answering(linux_says(REP), hear(REQ)));
	expect(RDMA_CM_EVENT_CONNECT_RESPONSE, 0);
}

static void
a_client_that_dies_before_its_rtu_is_unreachable(void **state __attribute__((unused)))
{
	listener(RDMA_PS_TCP, 0);
	/* The request says how long and how often to try: here 4 ms, and twice more. */
	say(with(with(linux_asks(peer.address, own_address), 71, 10 << 3), 75, 2 << 4));
	assert_ok(rdma_accept(expect(RDMA_CM_EVENT_CONNECT_REQUEST, 0).content.id, &terms));
	expect(RDMA_CM_EVENT_UNREACHABLE, -ETIMEDOUT);
	for (int i = 0; i < 3; i++)
		hear(REP);
	assert_false(is_readable(peer.fd, 0));
}

/* All at once, as they take all the retries. A request that was answered by an MRA outlasts them.
 */
static void
a_dead_peer_ends_a_request_and_a_disconnection_in_a_time_out(void **state __attribute__((unused)))
{
	struct rdma_cm_id *standing = resolved(RDMA_PS_TCP, peer.address),
			  *hopeless = resolved(RDMA_PS_TCP, stranger.address);
	struct rdma_cm_id *patient = resolved(RDMA_PS_TCP, peer.address);
	struct rdma_event_channel *second = rdma_create_event_channel();
	struct mad mra = with(with(linux_says(DREP), KIND, MRA), 33, 28 << 3);

	assert_ok(rdma_connect(standing, &terms));
	say(answering(linux_says(REP), hear(REQ)));
	expect(RDMA_CM_EVENT_CONNECT_RESPONSE, 0);
	assert_ok(rdma_establish(standing));
	hear(RTU);
	assert_ok(rdma_connect(patient, &terms));
	say(answering(mra, hear(REQ)));

	assert_ok(rdma_connect(hopeless, &terms));
	assert_ok(rdma_migrate_id(standing, second));
	assert_ok(rdma_disconnect(standing));
	assert_ptr_equal(expect(RDMA_CM_EVENT_UNREACHABLE, -ETIMEDOUT).content.id, hopeless);
	assert_ok(rdma_migrate_id(standing, channel));
	rdma_destroy_event_channel(second);
	expect(RDMA_CM_EVENT_DISCONNECTED, -ETIMEDOUT);
	assert_ok(rdma_reject(patient, NULL, 0));
}

static void
a_request_that_we_cannot_serve_is_rejected_with_the_reason(void **state __attribute__((unused)))
{
	static const struct {
		uint8_t at, value, reason;
	} cases[] = { { 39, 0x07, 8 }, { 37, 0x11, 8 },	      { 32, 0x01, 8 },
		      { 67, 0xa2, 9 }, { REQ_MTU, 0x07, 26 }, { REQ_MTU, 0x67, 26 } };

	listener(RDMA_PS_TCP, 0);
	for (size_t i = 0; i < ARRAY_DIM(cases); i++) {
		say(with(linux_asks(peer.address, own_address), cases[i].at, cases[i].value));
		assert_int_equal(hear(REJ).bytes[REASON], cases[i].reason);
	}
	say(linux_says(REP));
	assert_int_equal(hear(REJ).bytes[REASON], 6);
	assert_false(is_readable(channel->fd, 0));
}

static void
a_malformed_request_is_dropped(void **state __attribute__((unused)))
{
	/* The MAD header's fields, the two GIDs, and the IP header's versions. */
	static const size_t places[] = { 0, 1, 2, 3, 5, 16, KIND, 95, 111, 164, 165 };
	const struct mad good = linux_asks(peer.address, own_address);
	uint8_t longer[MAD_SIZE + 4] = { 0 };

	listener(RDMA_PS_TCP, 0);
	for (size_t i = 0; i < ARRAY_DIM(places); i++)
		say(with(good, places[i], good.bytes[places[i]] ^ 0x80));
	memcpy(longer, good.bytes, MAD_SIZE);
	send_bytes(&peer, longer, 0);
	send_bytes(&peer, longer, MAD_SIZE - 4);
	send_bytes(&peer, longer, MAD_SIZE + 4);
	settle();
	assert_false(is_readable(channel->fd, 0));
	say(good);
	expect(RDMA_CM_EVENT_CONNECT_REQUEST, 0);
}

static void
only_the_peer_can_end_a_connection(void **state __attribute__((unused)))
{
	struct rdma_cm_id *id = requested();
	struct mad dreq;

	assert_ok(rdma_accept(id, &terms));
	dreq = answering(linux_says(DREQ), hear(REP));
	assert_ok(rdma_notify(id, IBV_EVENT_COMM_EST));
	expect(RDMA_CM_EVENT_ESTABLISHED, 0);
	send_bytes(&stranger, dreq.bytes, MAD_SIZE);
	send_bytes(&stranger, with(dreq, KIND, REJ).bytes, MAD_SIZE);
	say(with(dreq, 34, 0x13));
	settle();
	assert_false(is_readable(channel->fd, 0));
	say(dreq);
	expect(RDMA_CM_EVENT_DISCONNECTED, 0);
}

#undef TEST
#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

static const struct CMUnitTest tests[] = {
	TEST(as_the_server_we_answer_as_linux_does),
	TEST(as_the_client_we_ask_as_linux_does),
	TEST(a_repeated_request_is_answered_and_reported_once),
	TEST(what_is_lost_is_sent_again),
	TEST(a_server_that_listens_a_moment_late_is_still_found),
	TEST(a_second_connection_waits_longer_for_its_listener),
	TEST(a_client_that_dies_before_its_rtu_is_unreachable),
	TEST(a_dead_peer_ends_a_request_and_a_disconnection_in_a_time_out),
	TEST(a_request_that_we_cannot_serve_is_rejected_with_the_reason),
	TEST(a_malformed_request_is_dropped),
	TEST(only_the_peer_can_end_a_connection),
};

TEST_MAIN(tests)
