/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Encrypts four blocks and gives each a T10-DIF field, catches a flipped bit, and recovers them.
 *
 *   protect_blocks --no-huge -m 128 --no-pci --no-shconf --vdev crypto_mlx5sig
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include <rte_cryptodev.h>
#include <rte_eal.h>
#include <rte_pmd_mlx5sig.h>

#define DEV 0
#define BLOCKS 4
#define BLOCK_SIZE 512
#define STORED_SIZE (BLOCK_SIZE + 8)
#define FIRST_LBA 1000

/* An op's private area. */
struct private_area {
	rte_le64_t tweak[2];
	struct rte_pmd_mlx5sig_op sig;
};

#define PRIVATE_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

static struct rte_mempool *sessions, *mbufs;

static void
require(bool condition, const char *what)
{
	if (!condition)
		rte_exit(EXIT_FAILURE, "cannot %s\n", what);
}

static void
start_device(void)
{
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY, .nb_queue_pairs = 1 };
	struct rte_cryptodev_qp_conf queue = { .nb_descriptors = 64 };

	require(rte_cryptodev_count() == 1, "find the device: pass --vdev crypto_mlx5sig");
	sessions = rte_cryptodev_sym_session_pool_create(
		"sessions", 2, rte_cryptodev_sym_get_private_session_size(DEV), 0, 0,
		SOCKET_ID_ANY);
	queue.mp_session = sessions;
	require(sessions != NULL && rte_cryptodev_configure(DEV, &config) == 0 &&
			rte_cryptodev_queue_pair_setup(DEV, 0, &queue, SOCKET_ID_ANY) == 0 &&
			rte_cryptodev_start(DEV) == 0,
		"start the device");
}

/* The fields go with the ciphertext: generated when encrypting, checked when decrypting. */
static void *
create_session(enum rte_crypto_cipher_operation direction)
{
	static const uint8_t key[32] = "an example key, not a secret one";
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher = {
			.op = direction,
			.algo = RTE_CRYPTO_CIPHER_AES_XTS,
			.key = { key, sizeof(key) },
			.iv = { PRIVATE_OFFSET + offsetof(struct private_area, tweak), 16 },
		},
	};
	struct rte_pmd_mlx5sig_conf conf = {
		RTE_PMD_MLX5SIG_CONF_INIT,
		.op_offset = PRIVATE_OFFSET + offsetof(struct private_area, sig),
		.block_size = BLOCK_SIZE,
	};
	void *session = rte_cryptodev_sym_session_create(DEV, &xform, sessions);

	if (direction == RTE_CRYPTO_CIPHER_OP_ENCRYPT)
		conf.dst.kind = RTE_PMD_MLX5SIG_T10DIF;
	else
		conf.src.kind = RTE_PMD_MLX5SIG_T10DIF;
	require(session != NULL && rte_pmd_mlx5sig_session_set(DEV, session, &conf) == 0,
		"create a session");
	return session;
}

/* The driver never changes an mbuf's lengths, so a destination gets its own beforehand. */
static struct rte_mbuf *
create_buffer(uint16_t len)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(mbufs);

	require(mbuf != NULL && rte_pktmbuf_append(mbuf, len) != NULL, "allocate a buffer");
	return mbuf;
}

static enum rte_crypto_op_status
run(struct rte_crypto_op *op, void *session, struct rte_mbuf *src, struct rte_mbuf *dst)
{
	struct private_area *area = rte_crypto_op_ctod_offset(op, void *, PRIVATE_OFFSET);

	*area = (struct private_area){
		.tweak = { rte_cpu_to_le_64(FIRST_LBA) },
		.sig = { .src.ref_tag = FIRST_LBA, .dst.ref_tag = FIRST_LBA },
	};
	rte_crypto_op_attach_sym_session(op, session);
	op->sym->m_src = src;
	op->sym->m_dst = dst;
	op->sym->cipher.data.length = rte_pktmbuf_pkt_len(src);

	require(rte_cryptodev_enqueue_burst(DEV, 0, &op, 1) == 1, "enqueue");
	while (rte_cryptodev_dequeue_burst(DEV, 0, &op, 1) == 0)
		rte_pause();

	if (op->status == RTE_CRYPTO_OP_STATUS_AUTH_FAILED)
		printf("block %" PRIu64 " is bad: stored %#" PRIx64 ", computed %#" PRIx64 "\n",
		       area->sig.error.block, area->sig.error.stored, area->sig.error.computed);
	return op->status;
}

int
main(int argc, char **argv)
{
	require(prctl(PR_SET_DUMPABLE, 0) == 0, "keep keys and data out of core dumps");
	require(rte_eal_init(argc, argv) >= 0, "start the EAL");
	start_device();

	struct rte_mempool *ops =
		rte_crypto_op_pool_create("ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, 1, 0,
					  sizeof(struct private_area), SOCKET_ID_ANY);

	mbufs = rte_pktmbuf_pool_create("mbufs", 3, 0, 0, 4096, SOCKET_ID_ANY);
	require(ops != NULL && mbufs != NULL, "create the pools");

	struct rte_crypto_op *op = rte_crypto_op_alloc(ops, RTE_CRYPTO_OP_TYPE_SYMMETRIC);
	void *protect = create_session(RTE_CRYPTO_CIPHER_OP_ENCRYPT);
	void *recover = create_session(RTE_CRYPTO_CIPHER_OP_DECRYPT);
	struct rte_mbuf *plain = create_buffer(BLOCKS * BLOCK_SIZE);
	struct rte_mbuf *stored = create_buffer(BLOCKS * STORED_SIZE);
	struct rte_mbuf *copy = create_buffer(BLOCKS * BLOCK_SIZE);
	uint8_t *victim = rte_pktmbuf_mtod_offset(stored, uint8_t *, 2 * STORED_SIZE + 100);

	require(op != NULL, "allocate an op");
	memset(rte_pktmbuf_mtod(plain, void *), 'x', plain->data_len);
	require(run(op, protect, plain, stored) == RTE_CRYPTO_OP_STATUS_SUCCESS, "protect");

	*victim ^= 1;
	require(run(op, recover, stored, copy) == RTE_CRYPTO_OP_STATUS_AUTH_FAILED,
		"catch the flipped bit");

	*victim ^= 1;
	require(run(op, recover, stored, copy) == RTE_CRYPTO_OP_STATUS_SUCCESS &&
			memcmp(rte_pktmbuf_mtod(copy, void *), rte_pktmbuf_mtod(plain, void *),
			       plain->data_len) == 0,
		"recover");
	printf("recovered %d blocks\n", BLOCKS);

	rte_cryptodev_sym_session_free(DEV, protect);
	rte_cryptodev_sym_session_free(DEV, recover);
	rte_cryptodev_stop(DEV);
	rte_cryptodev_close(DEV);
	return rte_eal_cleanup();
}
