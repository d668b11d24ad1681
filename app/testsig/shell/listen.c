/* SPDX-License-Identifier: BSD-3-Clause */

/* The listening shell's side: binds plain memory to keys, and polls while the peer uses it. */

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include <rte_cryptodev.h>
#include <rte_errno.h>

#include "dev/block_op.h"
#include "dev/buffer.h"
#include "dev/eal.h"
#include "shell/peer.h"
#include "shell/workload.h"

#define RING_SIZE 2

/* The memory of one run, and all that binds it. Only the device is set between runs. */
struct offer {
	const struct listed_device *device;
	uint16_t queues;
	struct rte_mempool *session_pool;
	void *session;
	struct rte_mempool *ops;
	struct rte_mempool *mbufs;
	struct rte_crypto_op *op;
	struct rte_mbuf *chain;
	uint8_t *memory;
	uint32_t bytes;
};

static void
withdraw(struct offer *offer)
{
	/* The keys die with the connections, before their memory goes. */
	for (uint16_t i = 0; i < offer->queues; i++)
		rte_pmd_mlx5sig_qp_disconnect(offer->device->id, i);
	if (offer->session != NULL)
		rte_cryptodev_sym_session_free(offer->device->id, offer->session);
	devices_stop();
	rte_pktmbuf_free(offer->chain);
	buffer_free(offer->memory, offer->bytes);
	rte_mempool_free(offer->mbufs);
	rte_mempool_free(offer->ops);
	rte_mempool_free(offer->session_pool);
	*offer = (struct offer){ offer->device };
}

static int
allocate(struct offer *offer, uint32_t bytes)
{
	/* With no cipher and no signature, a key gives the bytes as they are. */
	static const struct block_options no_signature;
	static const struct key no_key;
	const struct block_session_spec spec = { &no_signature, DIRECTION_PROTECT, &no_key,
						 .is_remote = true };
	const int ret = block_session_create(offer->device->id, offer->session_pool, &spec,
					     &offer->session);

	if (ret != 0)
		return refuse_call("the driver refused the session", -ret);
	offer->ops = rte_crypto_op_pool_create("listen_ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, 1, 0,
					       sizeof(struct block_op), SOCKET_ID_ANY);
	offer->mbufs = rte_pktmbuf_pool_create("listen_mbufs", chain_segments(bytes), 0, 0, 0,
					       SOCKET_ID_ANY);
	if (offer->ops == NULL || offer->mbufs == NULL)
		return refuse_call("cannot allocate ops and mbufs", rte_errno);
	offer->memory = buffer_reserve(bytes);
	if (offer->memory == NULL)
		return REFUSE("cannot offer %u bytes; set a lower queue-depth at the peer", bytes);
	offer->bytes = bytes;
	offer->op = rte_crypto_op_alloc(offer->ops, RTE_CRYPTO_OP_TYPE_SYMMETRIC);
	offer->chain = chain_alloc(offer->mbufs, bytes);
	chain_point(offer->chain, offer->memory, bytes);
	return 0;
}

static int
bind_key(const struct offer *offer, uint16_t queue, enum access_kind kind,
	 struct rte_pmd_mlx5sig_remote *key)
{
	struct rte_crypto_op *op = offer->op;
	struct block_op *values = block_op_of(op);

	*values = (struct block_op){
		.sig.action = kind == ACCESS_WRITE ? RTE_PMD_MLX5SIG_ACTION_BIND_DESTINATION :
						     RTE_PMD_MLX5SIG_ACTION_BIND_SOURCE,
	};
	op->status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;
	rte_crypto_op_attach_sym_session(op, offer->session);
	op->sym->m_src = op->sym->m_dst = offer->chain;
	op->sym->cipher.data.length = offer->bytes;
	/* The driver times out an op that the adapter does not finish. */
	if (rte_cryptodev_enqueue_burst(offer->device->id, queue, &op, 1) == 1)
		while (rte_cryptodev_dequeue_burst(offer->device->id, queue, &op, 1) == 0)
			sched_yield();
	*key = values->sig.remote;
	return op->status == RTE_CRYPTO_OP_STATUS_SUCCESS ? 0 : -EIO;
}

/* Replaces the peer's end with ours. */
static int
link_queue(const struct offer *offer, uint16_t queue, struct queue_end *end)
{
	struct rte_pmd_mlx5sig_connection connection = { .peer = end->address };
	const uint8_t id = offer->device->id;
	int ret = rte_pmd_mlx5sig_qp_reserve_keys(id, queue, ACCESS_KINDS);

	if (ret == 0)
		ret = rte_pmd_mlx5sig_qp_address_get(id, queue, &connection.own);
	if (ret == 0)
		ret = rte_pmd_mlx5sig_qp_connect(id, queue, &connection);
	for (int kind = 0; ret == 0 && kind < ACCESS_KINDS; kind++)
		ret = bind_key(offer, queue, kind, &end->keys[kind]);
	end->address = connection.own;
	return ret == 0 ? 0 : refuse_call("cannot offer memory on a queue pair", -ret);
}

static int
renew(struct offer *offer, struct message *message)
{
	const uint32_t bytes = message->number, queues = message->queues;

	if (queues == 0 || queues > MAX_CORES || bytes == 0 || bytes > MAX_BUFFERS_MIB << 20)
		return REFUSE(
			"the peer asks for %u bytes on %u queue pairs; it may have up to %u MiB on 1 to %u",
			bytes, queues, MAX_BUFFERS_MIB, MAX_CORES);
	withdraw(offer);
	eal_forget_reason();
	if (devices_start(offer->device, queues, RING_SIZE, &offer->session_pool) != 0)
		return -1;
	offer->queues = queues;
	if (allocate(offer, bytes) != 0)
		return -1;
	for (uint16_t i = 0; i < offer->queues; i++)
		if (link_queue(offer, i, &message->ends[i]) != 0)
			return -1;
	printf("Offering %u bytes on %u queue pair%s\n", bytes, queues, queues == 1 ? "" : "s");
	return 0;
}

/* Turns the request into its answer. */
static int
obey(struct offer *offer, struct message *message)
{
	const uint32_t byte = message->number / CHAR_BIT;

	if (message->kind == MESSAGE_LINK)
		return renew(offer, message);
	if (message->kind != MESSAGE_FLIP)
		return REFUSE("the peer sent a request of kind %u; use one version at both ends",
			      message->kind);
	if (byte >= offer->bytes)
		return REFUSE("the peer asks to flip a bit of byte %u, and has only %u bytes", byte,
			      offer->bytes);
	offer->memory[byte] ^= 1u << message->number % CHAR_BIT;
	return 0;
}

/* No op is in flight, but with exec=inline only a dequeue call answers the peer's packets. */
static void
poll_until_asked(const struct offer *offer, int fd, int cancel)
{
	struct pollfd waits[] = { { fd, POLLIN }, { cancel, POLLIN } };
	struct rte_crypto_op *op;

	while (offer->queues > 0 && poll(waits, RTE_DIM(waits), 0) <= 0) {
		for (uint16_t i = 0; i < offer->queues; i++)
			rte_cryptodev_dequeue_burst(offer->device->id, i, &op, 1);
		sched_yield();
	}
}

static int
serve(struct offer *offer, int fd, int cancel, const char *name)
{
	struct message message;
	int ret;

	do {
		poll_until_asked(offer, fd, cancel);
		ret = channel_receive(fd, cancel, &message);
		if (ret == 0 && obey(offer, &message) != 0)
			return -1;
		if (ret == 0)
			ret = channel_send(fd, cancel, &message);
	} while (ret == 0);
	if (ret != -ECONNRESET && ret != -ECANCELED)
		return REFUSE("cannot serve the peer %s: %s", name, channel_reason(-ret));
	printf("Stopped serving %s: %s\n", name, channel_reason(-ret));
	return 0;
}

int
listen_and_serve(const struct listed_device *device, const char *address, int cancel)
{
	struct offer offer = { device };
	char name[CHANNEL_NAME_SIZE];
	int fd, ret;

	if (peer_check_device(device) != 0)
		return -1;
	fd = channel_accept(address, cancel, name);
	if (fd < 0)
		return -1;
	printf("Serving %s\n", name);
	ret = serve(&offer, fd, cancel, name);
	close(fd);
	withdraw(&offer);
	return ret;
}
