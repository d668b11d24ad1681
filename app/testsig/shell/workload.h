/* SPDX-License-Identifier: BSD-3-Clause */

/* One kind of op on one kind of device, as the worker loop sees it. */

#ifndef TESTSIG_SHELL_WORKLOAD_H
#define TESTSIG_SHELL_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include <rte_mbuf.h>

#include "cli/report.h"
#include "shell/refusal.h"
#include "shell/settings.h"
#include "shell/stats.h"

#define CHAINS_PER_SLOT 3
#define MAX_BUFFERS_MIB 512
#define ONE_SEGMENT_ADVICE "set segments 1, and an op-size of at most 48 KiB"

/* An op and its buffers. It lives in the op's private area. */
struct slot {
	void *op;
	struct rte_mbuf *plain;
	struct rte_mbuf *sealed;
	struct rte_mbuf *back;
	uint32_t sealed_len;
	uint64_t first_block;
	uint64_t trip; /* Numbers the data on this queue pair; a round trip keeps its number. */
	bool goes_back;
	uint64_t sent_at;
	STAILQ_ENTRY(slot) link;
};

/* A queue pair, with all that one core needs to keep it busy. A zeroed one counts as closed. */
struct queue_pair {
	const struct traffic_config *config;
	struct rte_mempool *session_pool;
	uint16_t queue;
	void *sessions[2]; /* Or private xforms. Indexed by slot.goes_back. */
	struct rte_mempool *ops;
	struct rte_mempool *mbufs;
};

/* Where a slot's sealed data lies in the peer's memory. */
static inline uint32_t
slot_peer_offset(const struct traffic_config *config, const struct slot *slot)
{
	return slot->first_block * (config->block_len + config->metadata_len);
}

struct workload {
	/* Completes the configuration's lengths and summary, or says what the device lacks. */
	int (*configure)(struct traffic_config *config);
	int (*check_chains)(const struct traffic_config *config);
	/* Makes the sessions, and a pool with an op for each slot. */
	int (*open)(struct queue_pair *qp, const char *pool_name);
	void (*close)(struct queue_pair *qp);
	size_t slot_offset; /* From the start of an op. */
	void *(*alloc_op)(struct queue_pair *qp);
	void (*fill_op)(const struct queue_pair *qp, struct slot *slot);
	uint16_t (*enqueue)(const struct queue_pair *qp, void **ops, uint16_t count);
	uint16_t (*dequeue)(const struct queue_pair *qp, void **ops, uint16_t count);
	/* Whether an op that the device did not take was refused, and not just one too many. */
	bool (*is_refused)(const void *op);
	/* Fills bad for a failed signature check. */
	enum outcome (*outcome)(const struct queue_pair *qp, struct slot *slot,
				struct bad_block *bad);
};

extern const struct workload blocks_workload;
extern const struct workload gcm_workload;
extern const struct workload compress_workload;

#endif
