/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * For callgrind: 4 KiB AES-256-XTS ops in place, in bursts of 32, on the first crypto device that
 * the EAL options make. Collect in counted_*() and divide by the number of ops that this prints.
 * The adapter gets time to finish before a dequeue, so that polling is not counted.
 */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_cryptodev.h>
#include <rte_eal.h>
#include <rte_mbuf.h>

#define BURST 32
#define OP_BYTES 4096
#define DESCRIPTORS 512
#define WARM_BURSTS (DESCRIPTORS / BURST)
#define COUNTED_BURSTS 16
#define ADAPTER_TIME_US 50000
#define MOST_WAITS 50
#define IV_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))
#define IV_BYTES 16

static void
require(bool ok, const char *what)
{
	if (!ok)
		rte_exit(EXIT_FAILURE, "host_cost: cannot %s\n", what);
}

static __rte_noinline uint16_t
counted_enqueue(struct rte_crypto_op **ops)
{
	return rte_cryptodev_enqueue_burst(0, 0, ops, BURST);
}

static __rte_noinline uint16_t
counted_dequeue(struct rte_crypto_op **ops)
{
	return rte_cryptodev_dequeue_burst(0, 0, ops, BURST);
}

static void *
start_device(void)
{
	uint8_t key[64];
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher = { .algo = RTE_CRYPTO_CIPHER_AES_XTS,
			    .key = { key, sizeof(key) },
			    .iv = { IV_OFFSET, IV_BYTES },
			    .dataunit_len = OP_BYTES },
	};
	struct rte_cryptodev_config config = { .nb_queue_pairs = 1 };
	struct rte_cryptodev_qp_conf queue = { .nb_descriptors = DESCRIPTORS };

	for (size_t i = 0; i < sizeof(key); i++)
		key[i] = i;
	queue.mp_session = rte_cryptodev_sym_session_pool_create(
		"sessions", 1, rte_cryptodev_sym_get_private_session_size(0), 0, 0, SOCKET_ID_ANY);
	require(queue.mp_session != NULL && rte_cryptodev_configure(0, &config) == 0 &&
			rte_cryptodev_queue_pair_setup(0, 0, &queue, 0) == 0 &&
			rte_cryptodev_start(0) == 0,
		"start the device");
	return rte_cryptodev_sym_session_create(0, &xform, queue.mp_session);
}

static void
make_ops(struct rte_crypto_op **ops)
{
	struct rte_mempool *op_pool = rte_crypto_op_pool_create("ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC,
								BURST, 0, IV_BYTES, SOCKET_ID_ANY);
	struct rte_mempool *mbuf_pool = rte_pktmbuf_pool_create(
		"mbufs", BURST, 0, 0, RTE_PKTMBUF_HEADROOM + OP_BYTES, SOCKET_ID_ANY);
	void *session = start_device();

	require(op_pool != NULL && mbuf_pool != NULL && session != NULL &&
			rte_crypto_op_bulk_alloc(op_pool, RTE_CRYPTO_OP_TYPE_SYMMETRIC, ops, BURST),
		"make a session and ops");
	for (int i = 0; i < BURST; i++) {
		rte_crypto_op_attach_sym_session(ops[i], session);
		ops[i]->sym->m_src = rte_pktmbuf_alloc(mbuf_pool);
		rte_pktmbuf_append(ops[i]->sym->m_src, OP_BYTES);
		ops[i]->sym->cipher.data.length = OP_BYTES;
	}
}

int
main(int argc, char **argv)
{
	struct rte_crypto_op *ops[BURST];

	require(rte_eal_init(argc, argv) >= 0 && rte_cryptodev_count() > 0, "find a crypto device");
	make_ops(ops);
	for (int burst = 0; burst < WARM_BURSTS + COUNTED_BURSTS; burst++) {
		const bool counts = burst >= WARM_BURSTS;
		unsigned int done;

		done = counts ? counted_enqueue(ops) :
				rte_cryptodev_enqueue_burst(0, 0, ops, BURST);
		require(done == BURST, "enqueue a burst");
		done = 0;
		for (int waits = 0; done < BURST; waits++) {
			require(waits < MOST_WAITS, "get the ops back");
			usleep(ADAPTER_TIME_US);
			done += counts ?
					counted_dequeue(ops + done) :
					rte_cryptodev_dequeue_burst(0, 0, ops + done, BURST - done);
		}
		for (int i = 0; i < BURST; i++)
			require(ops[i]->status == RTE_CRYPTO_OP_STATUS_SUCCESS, "encrypt");
	}
	printf("ops %d\n", COUNTED_BURSTS * BURST);
	rte_cryptodev_stop(0);
	return EXIT_SUCCESS;
}
