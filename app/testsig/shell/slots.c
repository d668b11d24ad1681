/* SPDX-License-Identifier: BSD-3-Clause */

/* Allocates a queue pair's ops and mbufs, and fills, compares and corrupts their data. */

#include "shell/slots.h"

#include <stdio.h>
#include <string.h>

#include <rte_errno.h>

#define STAMP_STRIDE 512

/* The ops and mbufs are freed with their pools. */
static struct rte_mbuf *
alloc_chain(const struct queue_pair *qp, uint32_t len)
{
	struct rte_mbuf *tail = NULL;

	for (uint32_t left = qp->config->segments; left > 0; left--) {
		struct rte_mbuf *head = rte_pktmbuf_alloc(qp->mbufs);

		RTE_VERIFY(head != NULL);
		head->pkt_len = head->data_len = len / left;
		memset(rte_pktmbuf_mtod(head, void *), 0, head->data_len);
		len -= head->data_len;
		if (tail != NULL)
			rte_pktmbuf_chain(head, tail);
		tail = head;
	}
	return tail;
}

/* Words in a seeded random order: the same in every run, and about as compressible as prose. */
static void
fill_with_text(struct rte_mbuf *chain, unsigned int seed)
{
	static const char *const words[] = {
		"block ",   "guard ", "queue ", "the ",	   "of ",      "a ",
		"adapter ", "tag ",   "key ",	"ring ",   "sector, ", "writes ",
		"checks ",  "each ",  "and ",	"data.\n",
	};
	const char *word = "";

	for (; chain != NULL; chain = chain->next) {
		char *text = rte_pktmbuf_mtod(chain, char *);

		for (unsigned int i = 0; i < chain->data_len; i++) {
			if (*word == '\0')
				word = words[rand_r(&seed) % RTE_DIM(words)];
			text[i] = *word++;
		}
	}
}

int
queue_pair_open(struct queue_pair *qp, struct slot_list *slots)
{
	const struct traffic_config *config = qp->config;
	const unsigned int depth = config->settings.depth;
	char name[RTE_MEMPOOL_NAMESIZE];

	snprintf(name, sizeof(name), "shell_ops_%u", qp->queue);
	if (config->workload->open(qp, name) != 0)
		return -1;
	snprintf(name, sizeof(name), "shell_mbufs_%u", qp->queue);
	qp->mbufs = rte_pktmbuf_pool_create(name, depth * CHAINS_PER_SLOT * config->segments, 0, 0,
					    config->segment_room, SOCKET_ID_ANY);
	if (qp->mbufs == NULL)
		return REFUSE(
			"cannot allocate the buffers: %s; set a lower queue-depth or op-size, "
			"or give EAL more memory with -m",
			rte_strerror(rte_errno));
	for (unsigned int i = 0; i < depth; i++) {
		void *op = config->workload->alloc_op(qp);
		struct slot *slot = RTE_PTR_ADD(op, config->workload->slot_offset);
		const unsigned int number = qp->queue * depth + i;

		*slot = (struct slot){
			.op = op,
			.plain = alloc_chain(qp, config->plain_len),
			.sealed = alloc_chain(qp, config->sealed_len),
			.back = alloc_chain(qp, config->plain_len),
			.sealed_len = config->sealed_len,
			.first_block = (uint64_t)number * config->blocks,
		};
		fill_with_text(slot->plain, number);
		STAILQ_INSERT_TAIL(slots, slot, link);
	}
	return 0;
}

void
queue_pair_close(struct queue_pair *qp)
{
	if (qp->config != NULL)
		qp->config->workload->close(qp);
	rte_mempool_free(qp->ops);
	rte_mempool_free(qp->mbufs);
	*qp = (struct queue_pair){ 0 };
}

void
slot_stamp(struct slot *slot)
{
	for (struct rte_mbuf *mbuf = slot->plain; mbuf != NULL; mbuf = mbuf->next)
		for (size_t at = 0; at + sizeof(slot->trip) <= mbuf->data_len; at += STAMP_STRIDE)
			memcpy(rte_pktmbuf_mtod_offset(mbuf, void *, at), &slot->trip,
			       sizeof(slot->trip));
}

bool
slot_came_back_same(const struct slot *slot)
{
	const struct rte_mbuf *back = slot->back;

	for (const struct rte_mbuf *plain = slot->plain; plain != NULL; plain = plain->next) {
		if (memcmp(rte_pktmbuf_mtod(plain, void *), rte_pktmbuf_mtod(back, void *),
			   plain->data_len) != 0)
			return false;
		back = back->next;
	}
	return true;
}

void
slot_flip_sealed(struct slot *slot, uint32_t bit)
{
	struct rte_mbuf *mbuf = slot->sealed;
	/* A compressed stream is shorter than its room. */
	uint32_t byte = bit / CHAR_BIT % slot->sealed_len;

	for (; byte >= mbuf->data_len; mbuf = mbuf->next)
		byte -= mbuf->data_len;
	*rte_pktmbuf_mtod_offset(mbuf, uint8_t *, byte) ^= 1u << bit % CHAR_BIT;
}
