/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * RDMA-writes 64 KiB with AES-256-XTS and T10-DIF again and again, as ib_write_bw does with plain
 * bytes, and prints the Gb/s of data. Its peer is the server of examples/rdma_protect.c.
 *
 *   bench_remote EAL-OPTIONS -- IPV4-ADDRESS WRITES
 */

#include <arpa/inet.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include <rte_eal.h>
#include <rte_pmd_mlx5sig.h>

#include "measure_cryptodev.h"

#define TCP_PORT 18515
#define BLOCK_SIZE 512
#define WRITE_SIZE 65536
#define SEGMENT_SIZE (WRITE_SIZE / 2)
#define MTU_SHIFT 7

/* That of the examples. */
struct greeting {
	uint8_t gid[16];
	uint64_t address;
	uint32_t rkey;
	uint32_t qpn;
	uint32_t mtu;
	uint32_t blocks;
};

struct private_area {
	uint8_t tweak[16];
	struct rte_pmd_mlx5sig_op sig;
};

/* Returns the socket. */
static int
connect_to(struct device device, const char *host, struct greeting *peer)
{
	struct sockaddr_in at = { .sin_family = AF_INET, .sin_port = htons(TCP_PORT) };
	struct greeting own = { .blocks = WRITE_SIZE / BLOCK_SIZE };
	struct rte_pmd_mlx5sig_connection connection = { 0 };
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	require(rte_pmd_mlx5sig_qp_address_get(device.id, 0, &connection.own) == 0,
		"cannot get an address");
	memcpy(own.gid, connection.own.gid, sizeof(own.gid));
	own.qpn = connection.own.qp_num;
	own.mtu = rte_log2_u32(connection.own.mtu) - MTU_SHIFT;
	require(inet_pton(AF_INET, host, &at.sin_addr) == 1 &&
			connect(fd, (struct sockaddr *)&at, sizeof(at)) == 0 &&
			write(fd, &own, sizeof(own)) == sizeof(own) &&
			recv(fd, peer, sizeof(*peer), MSG_WAITALL) == sizeof(*peer),
		"cannot greet the server; start rdma_protect serve");
	connection.own.psn = 0;
	memcpy(connection.peer.gid, peer->gid, sizeof(peer->gid));
	connection.peer.qp_num = peer->qpn;
	connection.peer.mtu = 1u << (MTU_SHIFT + RTE_MIN(own.mtu, peer->mtu));
	require(rte_pmd_mlx5sig_qp_connect(device.id, 0, &connection) == 0, "cannot connect");
	return fd;
}

static void *
create_session(struct device device)
{
	uint8_t key[64];
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher = { .op = RTE_CRYPTO_CIPHER_OP_ENCRYPT,
			    .algo = RTE_CRYPTO_CIPHER_AES_XTS,
			    .key = { key, sizeof(key) },
			    .iv = { OP_PRIVATE_OFFSET, 16 } },
	};
	const struct rte_pmd_mlx5sig_conf conf = {
		RTE_PMD_MLX5SIG_CONF_INIT,
		.op_offset = OP_PRIVATE_OFFSET + offsetof(struct private_area, sig),
		.block_size = BLOCK_SIZE,
		.dst.kind = RTE_PMD_MLX5SIG_T10DIF,
	};
	void *session;

	fill(key, sizeof(key), 1);
	session = rte_cryptodev_sym_session_create(device.id, &xform, device.sessions);
	require(session != NULL && rte_pmd_mlx5sig_session_set(device.id, session, &conf) == 0,
		"cannot create the session");
	return session;
}

/* An mbuf holds less than 64 KiB, so it is a chain of two. */
static struct rte_mbuf *
create_source(void)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create(
		"mbufs", 2, 0, 0, RTE_PKTMBUF_HEADROOM + SEGMENT_SIZE, SOCKET_ID_ANY);
	struct rte_mbuf *halves[2];

	require(pool != NULL && rte_pktmbuf_alloc_bulk(pool, halves, 2) == 0, "out of mbufs");
	for (size_t i = 0; i < 2; i++) {
		halves[i]->pkt_len = halves[i]->data_len = SEGMENT_SIZE;
		fill(rte_pktmbuf_mtod(halves[i], uint8_t *), SEGMENT_SIZE, i);
	}
	rte_pktmbuf_chain(halves[0], halves[1]);
	return halves[0];
}

/* Each op that comes back goes in again, so the queue never runs dry. */
static double
gigabits(struct device device, struct rte_crypto_op **ops, size_t writes)
{
	const double start = now_ns();
	uint16_t count = MAX_BURST;

	for (size_t sent = 0, done = 0; done < writes; done += count) {
		count = RTE_MIN(count, writes - sent);
		require(rte_cryptodev_enqueue_burst(device.id, 0, ops, count) == count,
			"the queue is full");
		sent += count;
		count = rte_cryptodev_dequeue_burst(device.id, 0, ops, MAX_BURST);
		for (uint16_t i = 0; i < count; i++)
			require(ops[i]->status == RTE_CRYPTO_OP_STATUS_SUCCESS, "a write failed");
		if (count == 0)
			sched_yield();
	}
	return 8.0 * WRITE_SIZE * writes / (now_ns() - start);
}

int
main(int argc, char *argv[])
{
	const int used = rte_eal_init(argc, argv);
	struct rte_crypto_op *ops[MAX_BURST];
	struct rte_mbuf *source;
	struct greeting peer;
	struct device device;
	void *session;
	int fd;

	require(used >= 0 && argc - used == 3, "give: EAL-OPTIONS -- IPV4-ADDRESS WRITES");
	device = device_start("crypto_mlx5sig", 1);
	session = create_session(device);
	source = create_source();
	fd = connect_to(device, argv[used + 1], &peer);
	ops_alloc(ops, sizeof(struct private_area));
	for (size_t i = 0; i < MAX_BURST; i++) {
		struct private_area *area = RTE_PTR_ADD(ops[i], OP_PRIVATE_OFFSET);

		rte_crypto_op_attach_sym_session(ops[i], session);
		ops[i]->sym->m_src = source;
		ops[i]->sym->cipher.data.length = WRITE_SIZE;
		area->sig.action = RTE_PMD_MLX5SIG_ACTION_WRITE;
		area->sig.remote.address = peer.address;
		area->sig.remote.key = peer.rkey;
	}
	printf("%.2f\n", gigabits(device, ops, number(argv[used + 2], 1, UINT32_MAX)));
	/* Any second greeting tells the server that we are done. */
	require(write(fd, &peer, sizeof(peer)) == sizeof(peer), "the server has gone");
	return EXIT_SUCCESS;
}
