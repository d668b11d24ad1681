/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The queue behind both PMDs' queue pairs. Every op that it accepts comes back once, in order, with
 * a true outcome, whatever the adapter does.
 *
 * Ops wait in a ring of their own. The PMD turns each into one or more groups of WQEs: a transfer
 * and what prepares it. A group holds a slot, which stands for its mkeys and PSVs, until its
 * completion has been polled. So a large op goes on as slots come free.
 *
 * One thread may enqueue while another dequeues. The first fills the ring of ops and the second
 * empties it; all else belongs to the one that has the turn, and neither waits for that.
 */

#ifndef MLX5SIG_QUEUE_QUEUE_H
#define MLX5SIG_QUEUE_QUEUE_H

#include "dev/mr_cache.h"
#include "queue/hw_qp.h"
#include "queue/sgl.h"

#define MLX5SIG_MAX_DEPTH 65536
/* Enough to keep an adapter busy, and few enough to make setting up a queue cheap. */
#define MLX5SIG_MAX_SLOTS 64
/* Two UMRs, two SET_PSVs and a transfer. */
#define MLX5SIG_MAX_GROUP_WQEBBS (3 * PRM_MAX_WQEBBS + 2)

enum mlx5sig_status {
	MLX5SIG_SUCCEEDED,
	MLX5SIG_REFUSED, /* a bad op, which never reached the adapter */
	MLX5SIG_FAILED,
	MLX5SIG_CHECK_FAILED,
	MLX5SIG_NO_ROOM, /* for the output */
	MLX5SIG_PENDING, /* only from a post function: there is no room for the op's next group */
};

struct mlx5sig_queue;

struct mlx5sig_queue_ops {
	/* Calls mlx5sig_queue_post_each() with the PMD's post function. */
	void (*post)(struct mlx5sig_queue *queue);
	/* Plans an op anew, to put all that it reads in source, and writes in destination. */
	bool (*list_buffers)(struct mlx5sig_queue *queue, void *op);
	/* Optional: the CQE of a group that has succeeded, if it asked for one. */
	void (*completed)(struct mlx5sig_queue *queue, uint32_t slot, uint32_t byte_count);
	/* Optional. It may come late, for a slot that has been given up. */
	void (*signature_error)(struct mlx5sig_queue *queue, const struct prm_sig_error_cqe *cqe);
	/* What an error CQE means for the op of the slot that it names. */
	enum mlx5sig_status (*cqe_to_status)(struct mlx5sig_queue *queue, uint32_t slot,
					     const struct prm_error_cqe *cqe);
};

struct mlx5sig_group {
	uint32_t op; /* its op's number */
	uint32_t wqe_end; /* the send ring's head after it */
};

enum mlx5sig_health {
	MLX5SIG_RUNNING,
	MLX5SIG_WQE_ERROR, /* an error CQE has named a WQE of the oldest group */
	MLX5SIG_FLUSHED, /* a flush or a timeout: nobody knows how far the adapter got */
	MLX5SIG_DOWN, /* the QP could not be brought back */
};

struct mlx5sig_queue_stats {
	uint64_t enqueued;
	uint64_t dequeued;
	uint64_t refused;
	uint64_t failed;
	uint64_t doorbells;
	uint64_t groups;
	uint64_t signature_errors;
	uint64_t recoveries;
	uint64_t timeouts;
};

/* In private memory: a forked child's ops pass through here, to come back as failed. */
struct mlx5sig_forked_ring {
	uint32_t head;
	uint32_t tail;
	void *ops[];
};

struct mlx5sig_queue {
	/* Ops are numbered as they come. Modulo 2^32, the four counters below are in order. */
	void **ops;
	uint8_t *statuses;
	uint32_t op_mask;
	struct mlx5sig_forked_ring *forked;
	uint32_t op_head; /* the next to go back */
	uint32_t op_posted; /* the first that has groups still to post */
	uint32_t op_tail; /* op_accepted when the turn began */
	uint32_t op_accepted;
	bool sq_lock;
	bool op_begun; /* the PMD has planned op_posted, and may have posted some of it */
	enum mlx5sig_status refusal; /* what a refusal of op_posted counts as */
	enum mlx5sig_health health;
	uint16_t failed_wqe; /* its index, while the health is MLX5SIG_BLAMED */
	bool needs_keys; /* op_posted waits until regions can be evicted for it */
	uint32_t key_waiter; /* the last op to do so, and how often it has */
	uint32_t key_waits;

	/* Groups are numbered likewise. A group's slot is its number & slot_mask. */
	uint32_t slot_mask;
	uint32_t group_head;
	uint32_t group_tail;
	uint32_t wqe_tail; /* the send ring is free up to here */
	uint32_t wqe_limit; /* with more WQEBBs in use, another group may not fit */

	struct mlx5sig_hw_qp hw;
	struct mlx5sig_mr_cache cache;
	struct mlx5sig_sgl source; /* of op_posted */
	struct mlx5sig_sgl destination;
	struct mlx5sig_sge *sorted; /* room to look for overlaps */
	const struct mlx5sig_queue_ops *hooks;
	struct mlx5sig_device *device;
	struct mlx5sig_queue_stats stats;
	uint64_t last_empty_poll; /* 0 after progress */
	uint64_t silence;
	uint64_t timeout;
	struct mlx5sig_group groups[MLX5SIG_MAX_SLOTS];

	uint16_t id;
	bool is_self_test;
	struct mlx5sig_log_limit log_limit;
	struct mlx5sig_log_limit check_log_limit;
	LIST_ENTRY(mlx5sig_queue) link;
};

struct mlx5sig_queue_conf {
	const struct mlx5sig_queue_ops *hooks;
	size_t size; /* of the PMD's structure, which starts with the queue */
	uint32_t depth;
	int socket;
	uint16_t id;
	bool mmo;
	bool is_self_test; /* it has one slot, so all ops meet the same mkeys; and it logs no op */
};

int mlx5sig_queue_create(struct mlx5sig_device *device, const struct mlx5sig_queue_conf *conf,
			 struct mlx5sig_queue **created);
/* Ends the adapter's work, so that the PMD can destroy what WQEs name. */
void mlx5sig_queue_halt(struct mlx5sig_queue *queue);
void mlx5sig_queue_destroy(struct mlx5sig_queue *queue);

uint16_t mlx5sig_queue_enqueue(struct mlx5sig_queue *queue, void *const ops[], uint16_t count);
/* Polls, recovers and posts. Returns how many ops, from op_head on, are known to be finished. */
uint32_t mlx5sig_queue_progress(struct mlx5sig_queue *queue);
/* Returns when every op is finished. */
void mlx5sig_queue_drain(struct mlx5sig_queue *queue);

/* Takes an idle queue through a recovery. */
void mlx5sig_queue_reset(struct mlx5sig_queue *queue);
/* From any thread. It does nothing unless the queue is idle. */
void mlx5sig_queue_try_clear_cache(struct mlx5sig_queue *queue);
/* When op_posted meets a limit on registered memory. False once waiting has not helped. */
bool mlx5sig_queue_wait_for_keys(struct mlx5sig_queue *queue);
/* Takes ops out of a forked child's ring. */
uint16_t mlx5sig_queue_dequeue_forked(struct mlx5sig_queue *queue, void *ops[], uint16_t wanted);

/* mlx5sig_repeat.c: after a blamed WQE, how many groups must fail, from the oldest on. */
uint32_t mlx5sig_count_unrepeatable(struct mlx5sig_queue *queue);

/* Logs why op_posted is refused, at a limited rate. */
__rte_cold void mlx5sig_queue_log_refusal(struct mlx5sig_queue *queue, const char *format, ...)
	__rte_format_printf(2, 3);
#define MLX5SIG_REFUSE(queue, ...) (mlx5sig_queue_log_refusal(queue, __VA_ARGS__), false)

static __rte_always_inline bool
mlx5sig_queue_has_room(const struct mlx5sig_queue *queue)
{
	return queue->group_tail - queue->group_head <= queue->slot_mask &&
	       queue->hw.sq.head - queue->wqe_tail <= queue->wqe_limit;
}

static inline uint32_t
mlx5sig_queue_oldest_unfinished(const struct mlx5sig_queue *queue)
{
	if (queue->group_head == queue->group_tail)
		return queue->op_posted;
	return queue->groups[queue->group_head & queue->slot_mask].op;
}

/* The slot of the group that is being written. */
static __rte_always_inline uint32_t
mlx5sig_queue_next_slot(const struct mlx5sig_queue *queue)
{
	return queue->group_tail & queue->slot_mask;
}

/* After a group's last WQE. */
static __rte_always_inline void
mlx5sig_queue_end_group(struct mlx5sig_queue *queue)
{
	queue->groups[mlx5sig_queue_next_slot(queue)] =
		(struct mlx5sig_group){ queue->op_posted, queue->hw.sq.head };
	queue->group_tail++;
}

static inline bool
mlx5sig_queue_slot_in_flight(const struct mlx5sig_queue *queue, uint32_t slot)
{
	return ((slot - queue->group_head) & queue->slot_mask) <
	       queue->group_tail - queue->group_head;
}

/* Where the op of a slot in flight is, in ops and outcomes. */
static inline uint32_t
mlx5sig_queue_slot_op(const struct mlx5sig_queue *queue, uint32_t slot)
{
	return queue->groups[slot].op & queue->op_mask;
}

/*
 * A run is a series of ops, from op_posted on, with one group of the same size each. This gives the
 * most that fit before any of the rings ends, so that pointers need only move on: at least one.
 */
static __rte_always_inline uint32_t
mlx5sig_queue_begin_run(struct mlx5sig_queue *queue, uint32_t group_wqebbs)
{
	struct mlx5sig_sq *sq = &queue->hw.sq;
	const uint32_t ring_wqebbs = sq->offset_mask / PRM_WQEBB_SIZE + 1;
	const uint32_t ops = RTE_MIN(queue->op_tail - queue->op_posted,
				     queue->op_mask + 1 - (queue->op_posted & queue->op_mask));
	const uint32_t slots =
		queue->slot_mask + 1 -
		RTE_MAX(queue->group_tail - queue->group_head, mlx5sig_queue_next_slot(queue));
	uint32_t wqebbs = ring_wqebbs - (sq->head & (ring_wqebbs - 1));
	uint32_t groups;

	if (unlikely(wqebbs < group_wqebbs)) {
		mlx5sig_wqe_nop(sq, MLX5SIG_UNFENCED, wqebbs * PRM_DS_PER_WQEBB);
		wqebbs = ring_wqebbs;
	}
	groups = RTE_MIN(wqebbs, ring_wqebbs - (sq->head - queue->wqe_tail)) / group_wqebbs;
	groups = RTE_MIN(groups, slots);
	return RTE_MIN(groups, ops);
}

/* After a run, each of whose groups ends in a WQE of one WQEBB. */
static __rte_always_inline void
mlx5sig_queue_end_run(struct mlx5sig_queue *queue, uint32_t count, uint32_t group_wqebbs)
{
	struct mlx5sig_group *const groups = &queue->groups[mlx5sig_queue_next_slot(queue)];
	struct mlx5sig_sq *sq = &queue->hw.sq;
	struct mlx5sig_group group = { queue->op_posted, sq->head + group_wqebbs };

#pragma GCC unroll 4
	for (uint32_t i = 0; i < count; i++, group.op++, group.wqe_end += group_wqebbs)
		groups[i] = group;
	memset(&queue->statuses[queue->op_posted & queue->op_mask], MLX5SIG_SUCCEEDED, count);
	sq->last_wqe = mlx5sig_wqe_segment(sq, (count * group_wqebbs - 1) * PRM_DS_PER_WQEBB);
	sq->head += count * group_wqebbs;
	queue->group_tail += count;
	queue->op_posted += count;
}

/*
 * A post function is called with room for one group, and adds groups while there is more.
 * It returns MLX5SIG_PENDING to be called again for the same op, then with begun set.
 */
typedef enum mlx5sig_status mlx5sig_post_t(struct mlx5sig_queue *queue, void *op, bool begun);
/* Optional, and tried first: posts a run that starts with ops[0], or returns false. */
typedef bool mlx5sig_post_run_t(struct mlx5sig_queue *queue, void *const ops[]);

static __rte_always_inline void
mlx5sig_queue_post_each(struct mlx5sig_queue *queue, mlx5sig_post_t *post,
			mlx5sig_post_run_t *post_run)
{
	while (queue->op_posted != queue->op_tail && mlx5sig_queue_has_room(queue)) {
		const uint32_t index = queue->op_posted & queue->op_mask;
		enum mlx5sig_status status;

		if (post_run != NULL &&
		    likely(!queue->op_begun && post_run(queue, &queue->ops[index])))
			continue;
		/* Otherwise a check may have failed in the groups posted earlier. */
		if (likely(!queue->op_begun))
			queue->statuses[index] = MLX5SIG_SUCCEEDED;
		status = post(queue, queue->ops[index], queue->op_begun);
		queue->op_begun = status == MLX5SIG_PENDING;
		if (unlikely(status == MLX5SIG_PENDING))
			break;
		if (unlikely(status == MLX5SIG_REFUSED)) {
			if (queue->needs_keys)
				break;
			queue->statuses[index] = queue->refusal;
			queue->refusal = MLX5SIG_REFUSED;
		}
		queue->op_posted++;
	}
}

/* Gives back finished ops, each through the PMD's function that sets its status. */
static __rte_always_inline uint16_t
mlx5sig_queue_dequeue(struct mlx5sig_queue *queue, void *ops[], uint16_t wanted,
		      void (*finish)(void *op, enum mlx5sig_status status))
{
	uint16_t count;

	if (unlikely(queue->device->is_inherited)) {
		count = mlx5sig_queue_dequeue_forked(queue, ops, wanted);
		for (uint16_t i = 0; i < count; i++)
			finish(ops[i], MLX5SIG_FAILED);
		return count;
	}
	count = RTE_MIN(mlx5sig_queue_progress(queue), wanted);
	/* Up to the ring's end, and then from its start. */
	for (uint32_t left = count; left > 0;) {
		const uint32_t first = queue->op_head & queue->op_mask;
		const size_t straight = RTE_MIN(left, queue->op_mask + 1 - first);
		const uint8_t *const statuses = &queue->statuses[first];
		void *const *const ring = &queue->ops[first];

#pragma GCC unroll 4
		for (size_t i = 0; i < straight; i++) {
			void *const op = ring[i];

			ops[i] = op;
			if (likely(statuses[i] == MLX5SIG_SUCCEEDED)) {
				finish(op, MLX5SIG_SUCCEEDED);
				continue;
			}
			finish(op, statuses[i]);
			queue->stats.refused += statuses[i] == MLX5SIG_REFUSED;
			queue->stats.failed += statuses[i] != MLX5SIG_REFUSED;
		}
		ops += straight;
		left -= straight;
		/* Release pairs with the acquire in mlx5sig_queue_enqueue(). */
		__atomic_store_n(&queue->op_head, queue->op_head + straight, __ATOMIC_RELEASE);
	}
	queue->stats.dequeued += count;
	return count;
}

#endif
