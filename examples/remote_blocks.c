/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A client RDMA-writes a file with ops that encrypt each block and give it a T10-DIF field. The
 * server binds a buffer for it, gets what `dpdk-testsig protect --raw` would write, and never sees
 * the key. Either end can be rdma_protect instead.
 *
 *   eal="--no-huge -m 128 --no-pci --no-shconf --vdev crypto_mlx5sig"
 *   remote_blocks $eal,addr=127.0.0.2 -- serve 127.0.0.2 disk.protected &
 *   remote_blocks $eal,addr=127.0.0.3 -- write 127.0.0.2 disk.img key
 */

#include <err.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rte_cryptodev.h>
#include <rte_eal.h>
#include <rte_pmd_mlx5sig.h>

#define TCP_PORT "18515"
#define BLOCK_SIZE 512
#define STORED_SIZE (BLOCK_SIZE + 8)
#define MAX_BLOCKS (1 << 21)
#define KEY_SIZE 64
#define MBUF_SIZE 32768u
#define BURST 16
#define IN_FLIGHT 64
#define ACK_TIMEOUT 12 /* 17 ms, so that a lost packet costs little */
#define MTU_SHIFT 7

/* What the two tell each other over TCP. They have the same byte order. */
struct greeting {
	uint8_t gid[16];
	uint64_t address;
	uint32_t rkey;
	uint32_t qpn;
	uint32_t mtu; /* an enum ibv_mtu: the logarithm, less MTU_SHIFT */
	uint32_t blocks;
};

/* An op's private area. */
struct private_area {
	rte_le64_t tweak[2];
	struct rte_pmd_mlx5sig_op sig;
};

#define PRIVATE_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

static uint8_t dev;
static struct rte_mempool *sessions, *ops, *mbufs;
static void *session;
static struct rte_pmd_mlx5sig_connection connection = { .ack_timeout = ACK_TIMEOUT };
static struct greeting own, peer;

static void
require(bool condition, const char *what)
{
	if (!condition)
		errx(EXIT_FAILURE, "cannot %s", what);
}

/* The device and its ops. */

static void
start_device(uint32_t keys)
{
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY, .nb_queue_pairs = 1 };
	struct rte_cryptodev_qp_conf queue = { .nb_descriptors = IN_FLIGHT };

	require(rte_cryptodev_devices_get("crypto_mlx5sig", &dev, 1) == 1,
		"find the device: pass --vdev crypto_mlx5sig,addr=IP");
	queue.mp_session = sessions = rte_cryptodev_sym_session_pool_create(
		"sessions", 1, rte_cryptodev_sym_get_private_session_size(dev), 0, 0,
		SOCKET_ID_ANY);
	ops = rte_crypto_op_pool_create("ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, IN_FLIGHT, 0,
					sizeof(struct private_area), SOCKET_ID_ANY);
	require(sessions != NULL && ops != NULL && rte_cryptodev_configure(dev, &config) == 0 &&
			rte_cryptodev_queue_pair_setup(dev, 0, &queue, SOCKET_ID_ANY) == 0 &&
			rte_cryptodev_start(dev) == 0,
		"start the device");
	require(keys == 0 || rte_pmd_mlx5sig_qp_reserve_keys(dev, 0, keys) == 0, "reserve keys");
	require(rte_pmd_mlx5sig_qp_address_get(dev, 0, &connection.own) == 0, "get an address");
	memcpy(own.gid, connection.own.gid, sizeof(own.gid));
	own.qpn = connection.own.qp_num;
	own.mtu = rte_log2_u32(connection.own.mtu) - MTU_SHIFT;
}

static void
connect_qp(void)
{
	/* The greeting has no PSN, so both ends start from 0. */
	connection.own.psn = connection.peer.psn = 0;
	memcpy(connection.peer.gid, peer.gid, sizeof(peer.gid));
	connection.peer.qp_num = peer.qpn;
	connection.peer.mtu = 1u << (MTU_SHIFT + RTE_MIN(own.mtu, peer.mtu));
	require(rte_pmd_mlx5sig_qp_connect(dev, 0, &connection) == 0, "connect the queue pair");
}

/* With a key it encrypts and adds fields. Without one it passes bytes on as they are. */
static void
create_session(uint8_t *key)
{
	struct rte_crypto_sym_xform xform = { .type = RTE_CRYPTO_SYM_XFORM_CIPHER,
					      .cipher.algo = RTE_CRYPTO_CIPHER_NULL };
	struct rte_pmd_mlx5sig_conf conf = {
		RTE_PMD_MLX5SIG_CONF_INIT,
		.op_offset = PRIVATE_OFFSET + offsetof(struct private_area, sig),
	};

	if (key != NULL) {
		xform.cipher = (struct rte_crypto_cipher_xform){
			.op = RTE_CRYPTO_CIPHER_OP_ENCRYPT,
			.algo = RTE_CRYPTO_CIPHER_AES_XTS,
			.key = { key, KEY_SIZE },
			.iv = { PRIVATE_OFFSET + offsetof(struct private_area, tweak), 16 },
		};
		conf.block_size = BLOCK_SIZE;
		conf.dst.kind = RTE_PMD_MLX5SIG_T10DIF;
	}
	session = rte_cryptodev_sym_session_create(dev, &xform, sessions);
	if (key != NULL)
		explicit_bzero(key, KEY_SIZE);
	require(session != NULL && rte_pmd_mlx5sig_session_set(dev, session, &conf) == 0,
		"create a session");
}

static struct private_area *
area_of(struct rte_crypto_op *op)
{
	return rte_crypto_op_ctod_offset(op, void *, PRIVATE_OFFSET);
}

static struct rte_crypto_op *
new_op(enum rte_pmd_mlx5sig_action action, uint32_t length)
{
	struct rte_crypto_op *op = rte_crypto_op_alloc(ops, RTE_CRYPTO_OP_TYPE_SYMMETRIC);

	require(op != NULL, "allocate an op");
	rte_crypto_op_attach_sym_session(op, session);
	op->sym->cipher.data.length = length;
	*area_of(op) = (struct private_area){ .sig.action = action };
	return op;
}

/* With exec=inline this also drives the network, so call it even with no op in flight. */
static uint16_t
dequeue(struct rte_crypto_op *done[BURST])
{
	const uint16_t count = rte_cryptodev_dequeue_burst(dev, 0, done, BURST);

	if (rte_pmd_mlx5sig_qp_state_get(dev, 0) == RTE_PMD_MLX5SIG_QP_LOST)
		errx(EXIT_FAILURE, "the connection is lost");
	for (uint16_t i = 0; i < count; i++)
		require(done[i]->status == RTE_CRYPTO_OP_STATUS_SUCCESS, "complete an op");
	if (count == 0)
		sched_yield(); /* the peer may be waiting for this CPU */
	return count;
}

static void
run(struct rte_crypto_op *op)
{
	struct rte_crypto_op *done[BURST];

	require(rte_cryptodev_enqueue_burst(dev, 0, &op, 1) == 1, "enqueue");
	while (dequeue(done) == 0)
		continue;
}

/* The greeting. */

static int
meet(const char *host, bool listens)
{
	struct addrinfo *at;
	const int error =
		getaddrinfo(host, TCP_PORT, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &at);
	int fd;

	if (error != 0)
		errx(EXIT_FAILURE, "%s: %s", host, gai_strerror(error));
	fd = socket(at->ai_family, SOCK_STREAM, 0);
	if (listens) {
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
		if (bind(fd, at->ai_addr, at->ai_addrlen) != 0 || listen(fd, 1) != 0)
			err(EXIT_FAILURE, "cannot listen on %s", host);
		fd = accept(fd, NULL, NULL);
		require(fd >= 0, "accept the client");
	} else if (connect(fd, at->ai_addr, at->ai_addrlen) != 0) {
		err(EXIT_FAILURE, "cannot reach the server at %s", host);
	}
	freeaddrinfo(at);
	return fd;
}

static void
tell(int fd)
{
	if (send(fd, &own, sizeof(own), MSG_NOSIGNAL) != sizeof(own))
		errx(EXIT_FAILURE, "the peer has gone");
}

static void
hear(int fd)
{
	if (recv(fd, &peer, sizeof(peer), MSG_WAITALL) != sizeof(peer))
		errx(EXIT_FAILURE, "the peer has gone");
}

/* The server: it binds a buffer to a key, and the peer moves the data. */

/* Lays a chain of mbufs over memory that is ours. The chain is never freed. */
static struct rte_mbuf *
chain_over(uint8_t *memory, uint32_t size)
{
	static struct rte_mbuf_ext_shared_info unused;
	const uint32_t count = (size + MBUF_SIZE - 1) / MBUF_SIZE;
	struct rte_mbuf *chain = NULL;

	mbufs = rte_pktmbuf_pool_create("mbufs", count, 0, 0, 0, SOCKET_ID_ANY);
	require(mbufs != NULL, "create the mbufs");
	for (uint32_t i = count; i-- > 0;) {
		const uint16_t length = RTE_MIN(size - i * MBUF_SIZE, MBUF_SIZE);
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(mbufs);

		require(mbuf != NULL, "allocate an mbuf");
		rte_pktmbuf_attach_extbuf(mbuf, memory + i * MBUF_SIZE, RTE_BAD_IOVA, length,
					  &unused);
		mbuf->pkt_len = mbuf->data_len = length;
		require(chain == NULL || rte_pktmbuf_chain(mbuf, chain) == 0, "chain the mbufs");
		chain = mbuf;
	}
	return chain;
}

/* We cannot know who may read the client's file, so only we may read ours. */
static FILE *
create_private(const char *path)
{
	const int fd = open(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return NULL;
	if (S_ISREG(status.st_mode) &&
	    (fchmod(fd, S_IRUSR | S_IWUSR) != 0 || ftruncate(fd, 0) != 0))
		return NULL;
	return fdopen(fd, "w");
}

static void
serve(const char *host, const char *output)
{
	struct pollfd client = { .fd = meet(host, true), .events = POLLIN };
	struct rte_crypto_op *op, *none[BURST];
	uint8_t *memory;
	uint32_t size;
	FILE *file;

	hear(client.fd);
	if (peer.blocks == 0 || peer.blocks > MAX_BLOCKS)
		errx(EXIT_FAILURE, "%u blocks: give 1 to %u", peer.blocks, MAX_BLOCKS);
	size = peer.blocks * STORED_SIZE;
	memory = calloc(1, size);
	require(memory != NULL && rte_pmd_mlx5sig_memory_register(memory, size) == 0,
		"allocate and register memory");
	create_session(NULL);
	connect_qp();

	op = new_op(RTE_PMD_MLX5SIG_ACTION_BIND_DESTINATION, size);
	op->sym->m_dst = chain_over(memory, size);
	run(op);
	own.address = area_of(op)->sig.remote.address;
	own.rkey = area_of(op)->sig.remote.key;
	tell(client.fd);

	while (poll(&client, 1, 0) <= 0)
		dequeue(none);
	hear(client.fd); /* the client's writes are complete */
	area_of(op)->sig.action = RTE_PMD_MLX5SIG_ACTION_INVALIDATE;
	run(op);

	file = create_private(output);
	if (file == NULL || fwrite(memory, size, 1, file) != 1 || fclose(file) != 0)
		err(EXIT_FAILURE, "cannot write %s", output);
	rte_pmd_mlx5sig_memory_unregister(memory, size);
	free(memory);
}

/* The client: its ops move the data. */

static size_t
size_of(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		err(EXIT_FAILURE, "cannot read %s", path);
	return status.st_size;
}

/* Unbuffered, so that no copy of a key stays behind. */
static FILE *
open_input(const char *path)
{
	FILE *file = fopen(path, "r");

	if (file == NULL || setvbuf(file, NULL, _IONBF, 0) != 0)
		err(EXIT_FAILURE, "cannot read %s", path);
	return file;
}

static void
read_input(FILE *file, const char *path, void *into, size_t size)
{
	if (fread(into, size, 1, file) == 1)
		return;
	if (ferror(file))
		err(EXIT_FAILURE, "cannot read %s", path);
	errx(EXIT_FAILURE, "%s shrank while it was read", path);
}

static void
close_input(FILE *file, const char *path)
{
	if (fgetc(file) != EOF)
		errx(EXIT_FAILURE, "%s grew while it was read", path);
	fclose(file);
}

static void
load_key(const char *path)
{
	uint8_t key[KEY_SIZE];
	FILE *file;

	if (size_of(path) != KEY_SIZE)
		errx(EXIT_FAILURE, "%s has %zu bytes, not %d", path, size_of(path), KEY_SIZE);
	file = open_input(path);
	read_input(file, path, key, KEY_SIZE);
	create_session(key);
	close_input(file, path);
}

/* An op that writes the file's next blocks to their place at the peer. */
static struct rte_crypto_op *
next_write(FILE *file, const char *path, uint32_t *block)
{
	const uint32_t length = RTE_MIN((own.blocks - *block) * BLOCK_SIZE, MBUF_SIZE);
	struct rte_crypto_op *op = new_op(RTE_PMD_MLX5SIG_ACTION_WRITE, length);
	struct private_area *area = area_of(op);

	op->sym->m_src = rte_pktmbuf_alloc(mbufs);
	require(op->sym->m_src != NULL, "allocate an mbuf");
	read_input(file, path, rte_pktmbuf_append(op->sym->m_src, length), length);
	area->tweak[0] = rte_cpu_to_le_64(*block);
	area->sig.dst.ref_tag = *block;
	area->sig.remote.address = peer.address + (uint64_t)*block * STORED_SIZE;
	area->sig.remote.key = peer.rkey;
	*block += length / BLOCK_SIZE;
	return op;
}

static void
write_file(const char *host, const char *input, const char *key_file)
{
	const size_t size = size_of(input);
	FILE *file;
	int fd;

	if (size == 0 || size % BLOCK_SIZE != 0 || size / BLOCK_SIZE > MAX_BLOCKS)
		errx(EXIT_FAILURE, "%s has %zu bytes: give 1 to %u whole blocks of %u", input, size,
		     MAX_BLOCKS, BLOCK_SIZE);
	own.blocks = size / BLOCK_SIZE;
	file = open_input(input);
	load_key(key_file);
	mbufs = rte_pktmbuf_pool_create("mbufs", IN_FLIGHT, 0, 0, RTE_PKTMBUF_HEADROOM + MBUF_SIZE,
					SOCKET_ID_ANY);
	require(mbufs != NULL, "create the mbufs");
	fd = meet(host, false);
	tell(fd);
	hear(fd);
	connect_qp();

	for (uint32_t block = 0, in_flight = 0; block < own.blocks || in_flight > 0;) {
		struct rte_crypto_op *burst[BURST];
		uint16_t count = 0;

		for (; count < BURST && in_flight < IN_FLIGHT && block < own.blocks; in_flight++)
			burst[count++] = next_write(file, input, &block);
		require(rte_cryptodev_enqueue_burst(dev, 0, burst, count) == count, "enqueue");
		count = dequeue(burst);
		for (uint16_t i = 0; i < count; i++, in_flight--) {
			rte_pktmbuf_free(burst[i]->sym->m_src);
			rte_crypto_op_free(burst[i]);
		}
	}
	close_input(file, input);
	tell(fd);
}

int
main(int argc, char *argv[])
{
	int used;
	bool serves;

	require(prctl(PR_SET_DUMPABLE, 0) == 0, "keep the key and the data out of core dumps");
	used = rte_eal_init(argc, argv);
	require(used >= 0, "start the EAL");
	argc -= used;
	argv += used;
	serves = argc == 4 && strcmp(argv[1], "serve") == 0;
	if (!serves && (argc != 5 || strcmp(argv[1], "write") != 0))
		errx(EXIT_FAILURE,
		     "give: EAL-OPTIONS -- serve ADDRESS OUTPUT, or: EAL-OPTIONS -- write ADDRESS INPUT KEY_FILE");
	start_device(serves ? 1 : 0);
	if (serves)
		serve(argv[2], argv[3]);
	else
		write_file(argv[2], argv[3], argv[4]);

	rte_cryptodev_sym_session_free(dev, session);
	rte_cryptodev_stop(dev);
	rte_cryptodev_close(dev);
	return rte_eal_cleanup();
}
