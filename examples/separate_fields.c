/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Generates T10-DIF fields into a buffer of their own (DIX) for a burst of ops, without a cipher.
 * A second burst checks them, and finds the one block that has changed.
 *
 *   separate_fields --no-huge -m 128 --no-pci --no-shconf --vdev crypto_mlx5sig
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_cryptodev.h>
#include <rte_eal.h>
#include <rte_pmd_mlx5sig.h>

#define DEV 0
#define BURST 8
#define BLOCKS 4 /* in an op */
#define BLOCK_SIZE 512
#define OP_SIZE (BLOCKS * BLOCK_SIZE)
#define VALUES_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

/* Any memory will do: the driver registers it when an op first names it. */
static struct {
	rte_be16_t guard;
	rte_be16_t app_tag;
	rte_be32_t ref_tag;
} fields[BURST][BLOCKS];

static void
require(bool condition, const char *what)
{
	if (!condition)
		rte_exit(EXIT_FAILURE, "cannot %s\n", what);
}

/* Returns the pool for its sessions. */
static struct rte_mempool *
start_device(void)
{
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY, .nb_queue_pairs = 1 };
	struct rte_cryptodev_qp_conf queue = { .nb_descriptors = 64 };

	require(rte_cryptodev_count() == 1, "find the device: pass --vdev crypto_mlx5sig");
	queue.mp_session = rte_cryptodev_sym_session_pool_create(
		"sessions", 2, rte_cryptodev_sym_get_private_session_size(DEV), 0, 0,
		SOCKET_ID_ANY);
	require(queue.mp_session != NULL && rte_cryptodev_configure(DEV, &config) == 0 &&
			rte_cryptodev_queue_pair_setup(DEV, 0, &queue, SOCKET_ID_ANY) == 0 &&
			rte_cryptodev_start(DEV) == 0,
		"start the device");
	return queue.mp_session;
}

static void *
create_session(struct rte_mempool *sessions, bool checks)
{
	const struct rte_pmd_mlx5sig_format dix = { .kind = RTE_PMD_MLX5SIG_T10DIF,
						    .flags = RTE_PMD_MLX5SIG_FORMAT_SEPARATE };
	struct rte_crypto_sym_xform xform = { .type = RTE_CRYPTO_SYM_XFORM_CIPHER,
					      .cipher.algo = RTE_CRYPTO_CIPHER_NULL };
	struct rte_pmd_mlx5sig_conf conf = {
		RTE_PMD_MLX5SIG_CONF_INIT,
		.op_offset = VALUES_OFFSET,
		.block_size = BLOCK_SIZE,
		.flags = checks ? RTE_PMD_MLX5SIG_CONF_CHECK_ONLY : 0,
	};
	void *session = rte_cryptodev_sym_session_create(DEV, &xform, sessions);

	*(checks ? &conf.src : &conf.dst) = dix;
	require(session != NULL && rte_pmd_mlx5sig_session_set(DEV, session, &conf) == 0,
		"create a session");
	return session;
}

static struct rte_pmd_mlx5sig_op *
values_of(struct rte_crypto_op *op)
{
	return rte_crypto_op_ctod_offset(op, struct rte_pmd_mlx5sig_op *, VALUES_OFFSET);
}

/* Returns how many ops found a bad block. Without m_dst, the data stays where it is. */
static int
run_burst(struct rte_crypto_op **ops, void *session, struct rte_mbuf **data)
{
	struct rte_crypto_op *done[BURST];
	uint16_t sent = 0, received = 0;
	int bad = 0;

	for (uint32_t i = 0; i < BURST; i++) {
		const struct rte_pmd_mlx5sig_side side = { .fields = fields[i],
							   .fields_len = sizeof(fields[i]),
							   .ref_tag = i * BLOCKS };

		/* A session looks only at the side that has a signature. */
		*values_of(ops[i]) = (struct rte_pmd_mlx5sig_op){ .src = side, .dst = side };
		rte_crypto_op_attach_sym_session(ops[i], session);
		ops[i]->sym->m_src = data[i];
		ops[i]->sym->cipher.data.length = OP_SIZE;
	}
	/* A short enqueue means that the queue is full. Ops come back in order. */
	while (received < BURST) {
		sent += rte_cryptodev_enqueue_burst(DEV, 0, ops + sent, BURST - sent);
		received += rte_cryptodev_dequeue_burst(DEV, 0, done + received, BURST - received);
	}
	for (int i = 0; i < BURST; i++) {
		if (done[i]->status == RTE_CRYPTO_OP_STATUS_SUCCESS)
			continue;
		require(done[i]->status == RTE_CRYPTO_OP_STATUS_AUTH_FAILED, "run an op");
		printf("op %d: block %" PRIu64 " is bad\n", i, values_of(done[i])->error.block);
		bad++;
	}
	return bad;
}

int
main(int argc, char **argv)
{
	struct rte_crypto_op *ops[BURST];
	struct rte_mbuf *data[BURST];

	require(rte_eal_init(argc, argv) >= 0, "start the EAL");

	struct rte_mempool *sessions = start_device();
	struct rte_mempool *op_pool =
		rte_crypto_op_pool_create("ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, BURST, 0,
					  sizeof(struct rte_pmd_mlx5sig_op), SOCKET_ID_ANY);
	struct rte_mempool *mbufs = rte_pktmbuf_pool_create(
		"mbufs", BURST, 0, 0, RTE_PKTMBUF_HEADROOM + OP_SIZE, SOCKET_ID_ANY);
	void *generate = create_session(sessions, false), *check = create_session(sessions, true);

	require(op_pool != NULL && mbufs != NULL, "create the pools");
	require(rte_crypto_op_bulk_alloc(op_pool, RTE_CRYPTO_OP_TYPE_SYMMETRIC, ops, BURST) != 0 &&
			rte_pktmbuf_alloc_bulk(mbufs, data, BURST) == 0,
		"allocate ops and buffers");
	for (int i = 0; i < BURST; i++)
		memset(rte_pktmbuf_append(data[i], OP_SIZE), 'a' + i, (size_t)OP_SIZE);

	require(run_burst(ops, generate, data) == 0, "generate the fields");
	printf("the last block has guard 0x%04x and reference tag %u\n",
	       rte_be_to_cpu_16(fields[BURST - 1][BLOCKS - 1].guard),
	       rte_be_to_cpu_32(fields[BURST - 1][BLOCKS - 1].ref_tag));
	*rte_pktmbuf_mtod_offset(data[5], uint8_t *, 2 * BLOCK_SIZE + 100) ^= 1;
	require(run_burst(ops, check, data) == 1, "catch the flipped bit");

	rte_cryptodev_sym_session_free(DEV, generate);
	rte_cryptodev_sym_session_free(DEV, check);
	rte_cryptodev_stop(DEV);
	rte_cryptodev_close(DEV);
	return rte_eal_cleanup();
}
