/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends and RDMAs between QPs of one adapter, of each service. */

#include <unistd.h>

#include "rig_peers.h"

#define IMMEDIATE 0x11223344
#define BLOCK 512
#define SIGNED_BLOCK 520

static struct prm_cqe
received(enum prm_cqe_opcode opcode, uint32_t length)
{
	const struct prm_cqe cqe = prm_cqe_load(peer_cqe(server, opcode));

	assert_int_equal(cqe.byte_count, length);
	assert_int_equal(cqe.qpn, server->qpn);
	assert_int_equal(cqe.user_index, server->context.user_index);
	peer_expect_silence(server);
	return cqe;
}

static void
a_send_is_gathered_and_scattered(void **state __rte_unused)
{
	const struct mlx5sig_sge parts[] = { rig_sge(rig.data.dst + 500, 7),
					     rig_sge(rig.data.dst, 100),
					     { .lkey = 0xdead00, .length = 1 } };

	for (enum prm_service service = PRM_SERVICE_RC; service <= PRM_SERVICE_UC; service++) {
		const uint8_t *src = rig.data.src + service;

		PEERS_PAIR(.service = service);
		mlx5sig_rq_post(&server->rq, parts, RTE_DIM(parts));
		peer_run(client, MESSAGE(SEND_IMMEDIATE, .operand = IMMEDIATE,
					 SGES(rig_sge(src, 20), rig_sge(src + 20, 30))));
		assert_int_equal(received(PRM_CQE_SEND_IMMEDIATE, 50).immediate, IMMEDIATE);
		memcpy(rig.before.dst + 500, src, 7);
		rig_assert_written(rig.data.dst, src + 7, 43);
	}
}

static void
inline_data_of_every_length_arrives_across_the_rings_end(void **state __rte_unused)
{
	for (uint32_t length = 0; length <= 972; length += length < 70 ? 1 : 41) {
		const uint8_t *src = rig.data.src + length;

		peer_receive(server, rig_sge(rig.data.dst, 1000));
		peer_run(client, MESSAGE(SEND, .inline_data = src, .inline_length = length));
		assert_int_equal(received(PRM_CQE_SEND, length).wqe_index, server->rq.head - 1);
		rig_assert_written(rig.data.dst, src, length);
		peer_run(client, MESSAGE(RDMA_WRITE, AT(rig.data.aux), .inline_data = src,
					 .inline_length = length));
		rig_assert_written(rig.data.aux, src, length);
	}
}

static void
only_a_write_with_immediate_takes_a_receive(void **state __rte_unused)
{
	peer_receive(server, rig_sge(rig.data.aux, 64));
	peer_run(client, MESSAGE(RDMA_WRITE, AT(rig.data.dst), FROM_SRC(100)));
	peer_run(client,
		 MESSAGE(RDMA_READ, AT(rig.data.src + 1), SGES(rig_sge(rig.data.dst, 100))));
	rig_assert_written(rig.data.dst, rig.data.src + 1, 100);
	peer_expect_silence(server);
	peer_run(client, MESSAGE(RDMA_WRITE_IMMEDIATE, .operand = IMMEDIATE, AT(rig.data.dst),
				 FROM_SRC(200)));
	assert_int_equal(received(PRM_CQE_WRITE_IMMEDIATE, 200).immediate, IMMEDIATE);
	rig_assert_written(rig.data.dst, rig.data.src, 200);
}

static void
a_datagram_comes_after_its_ip_header(void **state __rte_unused)
{
	uint8_t expected[PRM_GRH_SIZE + 101] = { 0 };
	struct prm_cqe_source source;
	struct prm_datagram address;

	PEERS_PAIR(.service = PRM_SERVICE_UD);
	address = peer_address(server);
	address.qkey = UINT32_C(1) << 31; /* the sender's own */
	peer_receive(server, rig_sge(rig.data.dst, sizeof(expected)));
	peer_run(client, MESSAGE(SEND, .destination = &address, FROM_SRC(101)));
	source = prm_cqe_source_load(peer_cqe(server, PRM_CQE_SEND));
	assert_int_equal(source.source_qpn, client->qpn);
	assert_int_equal(source.service_level, 0xa); /* UDP and IPv4, as UCX reads it */
	/* 156 bytes of UDP from 10.0.0.1 to itself, with RFC 1071's sum. */
	ref_from_hex("4500009c00004000401126500a0000010a000001", expected + 20, 20);
	memcpy(expected + PRM_GRH_SIZE, rig.data.src, 101);
	rig_assert_written(rig.data.dst, expected, sizeof(expected));
}

static void
a_datagram_over_ipv6_has_that_packet_type(void **state __rte_unused)
{
	static const uint8_t gid[PRM_GID_SIZE] = { 0xfd, [15] = 1 };
	struct rig_mailbox entry = { .length = PRM_HEADER_SIZE + prm_roce_address_size };
	struct prm_datagram address;

	PEERS_PAIR(.service = PRM_SERVICE_UD);
	PRM_STORE(prm_gid_command, entry.in, .opcode = PRM_CMD_SET_ROCE_ADDRESS, .port = 1);
	memcpy(entry.in + PRM_HEADER_SIZE, gid, sizeof(gid));
	rig_command(entry);
	address = peer_address(server);
	memcpy(address.remote_gid, gid, sizeof(gid));
	peer_receive(server, rig_sge(rig.data.dst, PRM_GRH_SIZE + 1));
	peer_run(client, MESSAGE(SEND, .destination = &address, FROM_SRC(1)));
	/* UDP and IPv6, as UCX reads it */
	assert_int_equal(prm_cqe_source_load(peer_cqe(server, PRM_CQE_SEND)).service_level, 0x9);
}

static void
the_port_has_one_gsi_qp_and_its_number_is_1(void **state __rte_unused)
{
	struct prm_datagram address;

	peers_connect(client = PEER_NEW(.service = PRM_SERVICE_UD),
		      server = PEER_NEW(.service = 8));
	assert_int_equal(server->qpn, 1);
	rig_command_refused(peer_qp_mailbox(server), PRM_STATUS_BAD_PARAMETER, "GSI QP already");
	address = peer_address(server);
	peer_receive(server, rig_sge(rig.data.dst, PRM_GRH_SIZE + 256));
	peer_run(client, MESSAGE(SEND, .destination = &address, FROM_SRC(256)));
	assert_int_equal(PRM_GET(prm_cqe, peer_cqe(server, PRM_CQE_SEND), qpn), 1);
}

static void
end_padding_fills_the_last_line_inside_the_buffer(void **state __rte_unused)
{
	static const struct {
		uint32_t at, room, length, zeros;
	} cases[] = {
		{ 0, 256, 1, 63 }, { 0, 256, 64, 0 }, { 0, 256, 65, 63 }, { 10, 256, 50, 4 },
		{ 0, 70, 65, 5 },  { 0, 65, 65, 0 },  { 3, 256, 0, 0 },
	};

	PEERS_PAIR(.end_padding = PRM_END_PADDING_ALIGN);
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		uint8_t *buffer = rig.data.dst + 512 * i + cases[i].at;
		const struct mlx5sig_sge parts[] = { rig_sge(buffer, cases[i].room),
						     rig_sge(buffer + cases[i].room, 64) };
		uint8_t expected[128] = { 0 };

		memcpy(expected, rig.data.src, cases[i].length);
		mlx5sig_rq_post(&server->rq, parts, RTE_DIM(parts));
		peer_run(client, MESSAGE(SEND, .inline_data = rig.data.src,
					 .inline_length = cases[i].length));
		received(PRM_CQE_SEND, cases[i].length);
		rig_assert_written(buffer, expected, cases[i].length + cases[i].zeros);
	}
	peer_run(client, MESSAGE(RDMA_WRITE, AT(rig.data.aux), FROM_SRC(1)));
	rig_assert_written(rig.data.aux, rig.data.src, 1);
}

static void
end_padding_is_chosen_at_creation_if_the_model_has_it(void **state __rte_unused)
{
	client->context.end_padding = PRM_END_PADDING_ALIGN;
	rig_command_refused(peer_transition_mailbox(client, PRM_CMD_RTS2RTS_QP),
			    PRM_STATUS_BAD_PARAMETER, "chosen when a QP is made");
	peers_open((struct rig_options){ .model = "cx6dx" });
	client = PEER_NEW(0);
	client->context.end_padding = PRM_END_PADDING_ALIGN;
	rig_command_refused(peer_qp_mailbox(client), PRM_STATUS_BAD_PARAMETER, "end padding");
}

static void
a_wrong_signature_byte_fails_a_send_or_a_receive(void **state __rte_unused)
{
	PEERS_PAIR(.wqe_signature = 1);
	for (unsigned int i = 0; i < 300; i++) {
		peer_receive(server, rig_sge(rig.data.dst, 64));
		peer_run(client, MESSAGE(SEND, .inline_data = rig.data.src, .inline_length = 64));
		received(PRM_CQE_SEND, 64);
	}
	mlx5sig_wqe_send_wr(&server->sq, RIG_SIGNALLED,
			    MESSAGE(RDMA_WRITE, AT(rig.data.aux), FROM_SRC(8)));
	mlx5sig_wqe_sign(&server->sq);
	server->sq.last_wqe[23] ^= 0x10;
	peer_ring(server);
	peer_expect_error(server, PRM_CQE_REQUESTER_ERROR, PRM_SYNDROME_LOCAL_QP_OPERATION);
	rig_assert_reason("signature byte");
	peers_expect_no_writes();

	PEERS_PAIR(.wqe_signature = 1);
	peer_receive(server, rig_sge(rig.data.aux, 64));
	server->rings.rq[31] ^= 0x10;
	peer_post(client, MESSAGE(SEND, FROM_SRC(8)));
	peer_expect_error(server, PRM_CQE_RESPONDER_ERROR, PRM_SYNDROME_LOCAL_QP_OPERATION);
	peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, PRM_SYNDROME_REMOTE_OPERATION);
	peers_expect_no_writes();
}

static void
run_wrapping_wqe_with_a_wrong_signature(void)
{
	peers_open((struct rig_options){ .trace = true });
	PEERS_PAIR(.wqe_signature = 1);
	while (client->sq.head < (1 << RIG_LOG_RING) - 1) {
		mlx5sig_wqe_nop(&client->sq, RIG_QUIET, 1);
		mlx5sig_wqe_sign(&client->sq);
	}
	peer_ring(client);
	mlx5sig_wqe_send_wr(&client->sq, RIG_SIGNALLED,
			    MESSAGE(RDMA_WRITE, AT(rig.data.dst), .inline_data = rig.data.src,
				    .inline_length = 100));
	mlx5sig_wqe_sign(&client->sq);
	client->sq.last_wqe[PRM_OFFSET(prm_ctrl, signature)] ^= 1;
	peer_ring(client);
}

static void
a_wqe_that_wraps_may_have_a_wrong_signature_and_the_trace_says_so(void **state __rte_unused)
{
	const int terminal = dup(STDERR_FILENO);
	static char text[1 << 18];
	FILE *trace = tmpfile();

	dup2(fileno(trace), STDERR_FILENO);
	run_wrapping_wqe_with_a_wrong_signature();
	dup2(terminal, STDERR_FILENO);
	close(terminal);
	assert_true(pread(fileno(trace), text, sizeof(text) - 1, 0) > 0);
	fclose(trace);
	peer_cqe(client, PRM_CQE_REQUESTER);
	rig_assert_written(rig.data.dst, rig.data.src, 100);
	assert_non_null(strstr(text, "CREATE_QP"));
	assert_non_null(strstr(text, "fetches WQE 63"));
	assert_non_null(strstr(text, "WQE 63: the wrong signature byte passes"));
	assert_non_null(strstr(text, "gets entry 0"));
}

/* Encrypted blocks with T10-DIF in memory, and plaintext on the wire. */
static struct mlx5sig_sge
map_protected(uint8_t *memory, uint32_t blocks)
{
	struct rig_mapping mapping = {
		.layout = RIG_LIST(rig_sge(memory, blocks * SIGNED_BLOCK)),
		.signature = { .domains[PRM_DOMAIN_MEMORY] = RIG_DIF, .check_mask = 0xff },
		.order = PRM_ORDER_MEMORY_RAW,
		.unit = BLOCK,
	};

	rig_map(&mapping);
	mlx5sig_wqe_nop(&rig.sq, RIG_SIGNALLED, 1);
	rig_run();
	return (struct mlx5sig_sge){ 0, blocks * BLOCK, mapping.mkey };
}

/* test_transfers.c holds what a loopback RDMA writes against the reference. */
static void
protected_keys_work_on_both_sides_of_every_message(void **state __rte_unused)
{
	const uint8_t *model = rig.data.aux;
	const struct mlx5sig_sge stored = map_protected(rig.data.aux, 2);
	const struct mlx5sig_sge target = map_protected(rig.data.dst, 2);
	const struct mlx5sig_sge halves[] = { { 0, BLOCK, stored.lkey },
					      { BLOCK, BLOCK, stored.lkey } };
	const struct mlx5sig_send_wr *messages[] = {
		MESSAGE(SEND, FROM_SRC(2 * BLOCK)),
		MESSAGE(SEND, SGES(stored)),
		MESSAGE(SEND_IMMEDIATE, SGES(halves[0], halves[1])),
		MESSAGE(SEND, .inline_data = rig.data.src, .inline_length = BLOCK),
		MESSAGE(RDMA_WRITE_IMMEDIATE, .rkey = target.lkey, SGES(stored)),
		MESSAGE(RDMA_READ, .rkey = stored.lkey, SGES(target)),
	};
	struct prm_datagram address;

	rig_write(stored.lkey, 0, rig_sge(rig.data.src, 2 * BLOCK));
	rig_run();
	for (size_t i = 0; i < RTE_DIM(messages); i++) {
		memset(rig.data.dst, 0, sizeof(rig.data.dst));
		peer_receive(server, target);
		peer_run(client, messages[i]);
		rig_assert_written(rig.data.dst, model,
				   messages[i]->inline_length != 0 ? SIGNED_BLOCK :
								     2 * SIGNED_BLOCK);
	}

	PEERS_PAIR(.service = PRM_SERVICE_UD);
	address = peer_address(server);
	memset(rig.data.dst, 0, sizeof(rig.data.dst));
	mlx5sig_rq_post(
		&server->rq,
		(struct mlx5sig_sge[]){ rig_sge(rig.data.dst + 4096, PRM_GRH_SIZE), target }, 2);
	peer_run(client, MESSAGE(SEND, .destination = &address, SGES(stored)));
	received(PRM_CQE_SEND, PRM_GRH_SIZE + 2 * BLOCK);
	assert_memory_equal(rig.data.dst, model, (size_t)2 * SIGNED_BLOCK);
}

static void
a_receivers_signature_error_comes_before_its_completion(void **state __rte_unused)
{
	struct rig_mapping mapping = {
		.layout = RIG_LIST(rig_sge(rig.data.dst, BLOCK)),
		.signature = { .domains[PRM_DOMAIN_WIRE] = RIG_DIF, .check_mask = 0xff },
	};

	rig_map(&mapping);
	mlx5sig_wqe_nop(&rig.sq, RIG_SIGNALLED, 1);
	rig_run();
	peer_receive(server, (struct mlx5sig_sge){ 0, SIGNED_BLOCK, mapping.mkey });
	peer_run(client, MESSAGE(SEND, FROM_SRC(SIGNED_BLOCK)));
	assert_int_equal(
		PRM_GET(prm_sig_error_cqe, peer_cqe(server, PRM_CQE_SIGNATURE_ERROR), mkey),
		mapping.mkey);
	received(PRM_CQE_SEND, SIGNED_BLOCK);
}

static uint32_t
bind_window(uint32_t key, uint8_t tag)
{
	const struct mlx5sig_umr umr = {
		.mkey = key,
		.mask = PRM_UMR_FREE | PRM_UMR_KEY_TAG | PRM_UMR_QPN | PRM_UMR_LENGTH |
			PRM_UMR_START_ADDRESS | PRM_UMR_REMOTE_INVALIDATE,
		.context = { .qpn = server->qpn,
			     .key_tag = tag,
			     .start_address = 0x1000,
			     .remote_invalidate = 1 },
		.layout = RIG_LIST(rig_sge(rig.data.dst, 64)),
	};

	mlx5sig_wqe_umr(&server->sq, RIG_SIGNALLED, &umr, 0, NULL);
	peer_ring(server);
	peer_cqe(server, PRM_CQE_REQUESTER);
	return key | tag;
}

static void
a_window_is_open_until_either_side_invalidates_it(void **state __rte_unused)
{
	const uint32_t window = rig_command(rig_mkey_mailbox(false, false)) << PRM_KEY_TAG_BITS;

	for (int remotely = 1; remotely >= 0; remotely--) {
		const uint32_t key = bind_window(window, 7 + remotely);
		const struct mlx5sig_send_wr *write =
			MESSAGE(RDMA_WRITE, .rkey = key, .remote_address = 0x1008, FROM_SRC(56));

		peer_run(client, write);
		rig_assert_written(rig.data.dst + 8, rig.data.src, 56);
		if (remotely) {
			peer_receive(server, rig_sge(rig.data.aux, 1));
			peer_run(client, MESSAGE(SEND_INVALIDATE, .operand = key));
			assert_int_equal(received(PRM_CQE_SEND_INVALIDATE, 0).immediate, key);
		} else {
			mlx5sig_wqe_invalidate(&server->sq, RIG_QUIET, key);
			peer_ring(server);
		}
		peer_post(client, write);
		peer_expect_error(client, PRM_CQE_REQUESTER_ERROR, PRM_SYNDROME_REMOTE_ACCESS);
		PEERS_PAIR(0);
	}
}

/* Posts inline data with pointers before or after it, which no builder does. */
static void
post_mixed(const struct mlx5sig_send_wr *message, uint32_t inline_at, uint32_t inline_length)
{
	const uint32_t first = message->opcode == PRM_OPCODE_SEND ? 1 : 2;
	uint8_t *segment = mlx5sig_wqe_segment(&client->sq, first + inline_at);

	mlx5sig_wqe_send_wr(&client->sq, RIG_SIGNALLED, message);
	PRM_STORE(prm_data, segment, .is_inline = 1, .byte_count = inline_length);
	memcpy(segment + PRM_INLINE_HEADER_SIZE, rig.data.src, inline_length);
	peer_ring(client);
}

static void
pointers_after_inline_data_arrive_too(void **state __rte_unused)
{
	static const uint32_t lengths[] = { 0, 1, 12, 13, 28, 100 };
	uint8_t expected[2 * SIGNED_BLOCK];

	for (size_t i = 0; i < 2; i++) {
		uint8_t tweak[16] = { RIG_TWEAK & UINT8_MAX, RIG_TWEAK >> 8 };
		uint8_t *block = expected + i * SIGNED_BLOCK;

		ref_tweak_add(tweak, i);
		ref_xts(true, rig.secret, 32, tweak, rig.data.src + i * BLOCK, block, BLOCK);
		ref_field(REF_SIG_DIF_CRC, true, RIG_APP_TAG, RIG_REF_TAG + i, block, BLOCK,
			  block + BLOCK);
	}
	for (size_t turn = 0; turn < 4 * RTE_DIM(lengths); turn++) {
		const uint32_t length = lengths[turn / 4];
		const uint32_t filled = (PRM_INLINE_HEADER_SIZE + length + 15) / PRM_DS_SIZE;
		const bool sends = turn & 1, signs = turn & 2;
		struct mlx5sig_sge sges[16] = { 0 }, target;

		PEERS_PAIR(0);
		target = signs ? map_protected(rig.data.dst, 2) : rig_sge(rig.data.dst, 2 * BLOCK);
		sges[filled] = rig_sge(rig.data.src + length, 600);
		sges[filled + 1] = rig_sge(rig.data.src + length + 600, 2 * BLOCK - 600 - length);
		memset(rig.data.dst, 0, sizeof(rig.data.dst));
		peer_receive(server, target);
		post_mixed(
			&(struct mlx5sig_send_wr){ sends ? PRM_OPCODE_SEND : PRM_OPCODE_RDMA_WRITE,
						   .rkey = target.lkey,
						   .remote_address = target.address, .sges = sges,
						   .count = filled + 2 },
			0, length);
		peer_cqe(client, PRM_CQE_REQUESTER);
		if (sends)
			received(PRM_CQE_SEND, 2 * BLOCK);
		rig_assert_written(rig.data.dst, signs ? expected : rig.data.src,
				   signs ? 2 * SIGNED_BLOCK : 2 * BLOCK);
	}
}

static void
inline_data_after_other_data_is_refused(void **state __rte_unused)
{
	const struct mlx5sig_sge sge = rig_sge(rig.data.src, 100);

	post_mixed(MESSAGE(RDMA_WRITE, AT(rig.data.dst), SGES(sge, sge)), 1, 12);
	peer_cqe(client, PRM_CQE_REQUESTER_ERROR);
	rig_assert_reason("must be the first data");
	peers_expect_no_writes();
}

static void
a_read_takes_30_pointers_and_no_more(void **state __rte_unused)
{
	struct mlx5sig_sge sges[31];

	for (size_t i = 0; i < RTE_DIM(sges); i++)
		sges[i] = rig_sge(rig.data.dst + 10 * i, 10);
	peer_run(client, MESSAGE(RDMA_READ, AT(rig.data.src), .sges = sges, .count = 30));
	rig_assert_written(rig.data.dst, rig.data.src, 300);
	peer_post(client, MESSAGE(RDMA_READ, AT(rig.data.aux), .sges = sges, .count = 31));
	peer_cqe(client, PRM_CQE_REQUESTER_ERROR);
	rig_assert_reason("30 data pointers");
	peers_expect_no_writes();
}

/* As UCX makes it: addresses are shifted, and the entries give no length. */
static void
a_ksm_mkey_has_entries_of_one_size(void **state __rte_unused)
{
	const uint32_t region = rig_register(rig.data.dst, 128, rig.pd, RIG_ALL_RIGHTS);
	struct rig_mailbox mkey = { .length = PRM_MAILBOX_SIZE + 2 * PRM_DS_SIZE };
	uint32_t key;

	PRM_STORE(prm_create_mkey, mkey.in, .opcode = PRM_CMD_CREATE_MKEY, .entries = 2);
	PRM_STORE(prm_mkc, mkey.in + PRM_HEADER_SIZE, .access_mode = PRM_ACCESS_MODE_KSM,
		  .remote_write = 1, .local_write = 1, .qpn = PRM_ANY_QP, .pd = rig.pd,
		  .start_address = 0x1008, .length = 128, .translation_octowords = 2,
		  .log_page_size = 6);
	PRM_STORE(prm_klm, mkey.in + PRM_MAILBOX_SIZE, .mkey = region,
		  .address = (uintptr_t)rig.data.dst + 64);
	PRM_STORE(prm_klm, mkey.in + PRM_MAILBOX_SIZE + PRM_DS_SIZE, .mkey = region,
		  .address = (uintptr_t)rig.data.dst);
	key = rig_command(mkey) << PRM_KEY_TAG_BITS;
	peer_run(client, MESSAGE(RDMA_WRITE, .rkey = key, .remote_address = 0x1008, FROM_SRC(128)));
	assert_memory_equal(rig.data.dst + 64, rig.data.src, 64);
	assert_memory_equal(rig.data.dst, rig.data.src + 64, 64);
	PRM_SET(prm_mkc, mkey.in + PRM_HEADER_SIZE, umr_enable, 1);
	rig_command_refused(mkey, PRM_STATUS_BAD_PARAMETER, "takes no UMR");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		peers_test(a_ksm_mkey_has_entries_of_one_size),
		peers_test(a_send_is_gathered_and_scattered),
		peers_test(inline_data_of_every_length_arrives_across_the_rings_end),
		peers_test(only_a_write_with_immediate_takes_a_receive),
		peers_test(a_datagram_comes_after_its_ip_header),
		peers_test(a_datagram_over_ipv6_has_that_packet_type),
		peers_test(the_port_has_one_gsi_qp_and_its_number_is_1),
		peers_test(end_padding_fills_the_last_line_inside_the_buffer),
		peers_test(end_padding_is_chosen_at_creation_if_the_model_has_it),
		peers_test(a_wrong_signature_byte_fails_a_send_or_a_receive),
		peers_test(a_wqe_that_wraps_may_have_a_wrong_signature_and_the_trace_says_so),
		peers_test(protected_keys_work_on_both_sides_of_every_message),
		peers_test(a_receivers_signature_error_comes_before_its_completion),
		peers_test(a_window_is_open_until_either_side_invalidates_it),
		peers_test(pointers_after_inline_data_arrive_too),
		peers_test(inline_data_after_other_data_is_refused),
		peers_test(a_read_takes_30_pointers_and_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
