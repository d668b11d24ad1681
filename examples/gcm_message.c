/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Encrypts a message in place with AES-GCM, decrypts it, and catches a changed header.
 *
 *   gcm_message --no-huge -m 128 --no-pci --no-shconf --vdev crypto_mlx5sig
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include <rte_cryptodev.h>
#include <rte_eal.h>

#define DEV 0
#define TEXT "attack at dawn"
#define IV_SIZE 12
#define IV_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

/* With its parts in this order and no gaps, a message takes a single WQE. */
struct message {
	uint8_t header[8]; /* authenticated, but not encrypted */
	uint8_t payload[sizeof(TEXT)];
	uint8_t tag[16];
};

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
create_session(struct rte_mempool *sessions, enum rte_crypto_aead_operation direction)
{
	static const uint8_t key[32] = "an example key, not a secret one";
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_AEAD,
		.aead = {
			.op = direction,
			.algo = RTE_CRYPTO_AEAD_AES_GCM,
			.key = { key, sizeof(key) },
			.iv = { IV_OFFSET, IV_SIZE },
			.aad_length = RTE_SIZEOF_FIELD(struct message, header),
			.digest_length = RTE_SIZEOF_FIELD(struct message, tag),
		},
	};
	void *session = rte_cryptodev_sym_session_create(DEV, &xform, sessions);

	require(session != NULL, "create a session");
	return session;
}

/* The IV is the message's number. No two messages under one key may have the same. */
static enum rte_crypto_op_status
run(struct rte_crypto_op *op, void *session, struct rte_mbuf *mbuf, uint32_t number)
{
	struct message *message = rte_pktmbuf_mtod(mbuf, struct message *);
	const rte_be32_t iv[] = { 0, 0, rte_cpu_to_be_32(number) };

	memcpy(rte_crypto_op_ctod_offset(op, void *, IV_OFFSET), iv, IV_SIZE);
	rte_crypto_op_attach_sym_session(op, session);
	op->sym->m_src = mbuf;
	op->sym->aead.aad.data = message->header;
	op->sym->aead.data.offset = offsetof(struct message, payload);
	op->sym->aead.data.length = sizeof(message->payload);
	op->sym->aead.digest.data = message->tag;

	require(rte_cryptodev_enqueue_burst(DEV, 0, &op, 1) == 1, "enqueue");
	while (rte_cryptodev_dequeue_burst(DEV, 0, &op, 1) == 0)
		rte_pause();
	return op->status;
}

int
main(int argc, char **argv)
{
	require(prctl(PR_SET_DUMPABLE, 0) == 0, "keep keys and data out of core dumps");
	require(rte_eal_init(argc, argv) >= 0, "start the EAL");

	struct rte_mempool *sessions = start_device();
	struct rte_mempool *ops = rte_crypto_op_pool_create("ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, 1,
							    0, IV_SIZE, SOCKET_ID_ANY);
	struct rte_mempool *mbufs = rte_pktmbuf_pool_create("mbufs", 1, 0, 0, 2048, SOCKET_ID_ANY);

	require(ops != NULL && mbufs != NULL, "create the pools");

	void *encrypt = create_session(sessions, RTE_CRYPTO_AEAD_OP_ENCRYPT);
	void *decrypt = create_session(sessions, RTE_CRYPTO_AEAD_OP_DECRYPT);
	struct rte_crypto_op *op = rte_crypto_op_alloc(ops, RTE_CRYPTO_OP_TYPE_SYMMETRIC);
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(mbufs);

	require(op != NULL && mbuf != NULL, "allocate an op and a buffer");

	struct message *message = (struct message *)rte_pktmbuf_append(mbuf, sizeof(*message));
	struct message sent;

	*message = (struct message){ .header = "to Bob", .payload = TEXT };
	require(run(op, encrypt, mbuf, 1) == RTE_CRYPTO_OP_STATUS_SUCCESS, "encrypt");
	sent = *message;
	printf("sent ");
	for (size_t i = 0; i < sizeof(sent); i++)
		printf("%02x", ((uint8_t *)&sent)[i]);

	require(run(op, decrypt, mbuf, 1) == RTE_CRYPTO_OP_STATUS_SUCCESS, "decrypt");
	printf("\nreceived %s\n", (char *)message->payload);

	/* Only the status tells: the payload of a forgery must not be used. */
	*message = sent;
	message->header[3] = 'R';
	require(run(op, decrypt, mbuf, 1) == RTE_CRYPTO_OP_STATUS_AUTH_FAILED, "catch the forgery");
	printf("dropped a forgery\n");

	rte_cryptodev_sym_session_free(DEV, encrypt);
	rte_cryptodev_sym_session_free(DEV, decrypt);
	rte_cryptodev_stop(DEV);
	rte_cryptodev_close(DEV);
	return rte_eal_cleanup();
}
