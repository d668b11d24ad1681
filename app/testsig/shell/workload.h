/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TESTSIG_SHELL_WORKLOAD_H
#define TESTSIG_SHELL_WORKLOAD_H

/* One kind of op on one kind of device, as the worker loop sees it. */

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
	uint64_t trip; /* Its number on this lane. */
	bool goes_back;
	uint64_t sent_at;
	STAILQ_ENTRY(slot) link;
};

/* A queue pair, with all that one core needs to keep it busy. All zeros is a closed one. */
struct lane {
	const struct plan *plan;
	struct rte_mempool *session_pool;
	uint16_t queue;
	void *sessions[2]; /* Or private xforms; by goes_back. */
	struct rte_mempool *ops;
	struct rte_mempool *mbufs;
};

struct workload {
	/* Completes the plan's lengths and summary, or says what the device lacks. */
	int (*plan)(struct plan *plan);
	int (*check_chains)(const struct plan *plan);
	/* Makes the sessions, and a pool with an op for each slot. */
	int (*open)(struct lane *lane, const char *pool_name);
	void (*close)(struct lane *lane);
	size_t slot_offset; /* From the start of an op. */
	void *(*alloc_op)(struct lane *lane);
	void (*fill_op)(const struct lane *lane, struct slot *slot);
	uint16_t (*enqueue)(const struct lane *lane, void **ops, uint16_t count);
	uint16_t (*dequeue)(const struct lane *lane, void **ops, uint16_t count);
	/* Whether an op that the device did not take was refused, and not just one too many. */
	bool (*is_refused)(const void *op);
	/* Fills bad for a failed signature check. */
	enum outcome (*outcome)(const struct lane *lane, struct slot *slot, struct bad_block *bad);
};

extern const struct workload blocks_workload;
extern const struct workload gcm_workload;
extern const struct workload compress_workload;

#endif
