/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The queue behind the queue pairs of both PMDs. Every op that it accepts comes back once, in
 * order, with a true status, whatever the adapter does.
 *
 * Accepted ops wait in a ring. The PMD turns each into one or more groups of WQEs: a data transfer,
 * and the UMRs and SET_PSVs that prepare it. A group holds a slot, the index of the mkeys and PSVs
 * that it uses, until its completion has been polled. A large op goes on as slots come free.
 *
 * One lcore may enqueue (the producer) while another dequeues (the consumer). Posting, polling and
 * recovery run under sq_lock, a try-lock that neither waits for. An enqueue that misses it leaves
 * its ops for the next holder to post. A dequeue that misses it cannot poll, and returns the ops
 * that earlier holders found finished.
 */

#ifndef MLX5SIG_QUEUE_QUEUE_H
#define MLX5SIG_QUEUE_QUEUE_H

#include <assert.h>
#include <errno.h>
#include <stdalign.h>

#include "dev/mr_cache.h"
#include "queue/hw_qp.h"
#include "queue/sgl.h"

#define MLX5SIG_MAX_DEPTH 65536
/* Enough to keep an adapter busy, and few enough to make setting up a queue cheap. */
#define MLX5SIG_MAX_SLOTS 64
/* Two UMRs, two SET_PSVs and a transfer. */
#define MLX5SIG_MAX_GROUP_WQEBBS (3 * PRM_MAX_WQEBBS + 2)
/* The same with one UMR, of four entries and two BSFs, and a transfer of one WQEBB. */
#define MLX5SIG_SHORT_GROUP_WQEBBS 8

/* How an op ended. Each PMD maps this to the op status of its device class. */
enum mlx5sig_status {
	MLX5SIG_SUCCEEDED,
	MLX5SIG_REFUSED, /* a bad op, which never reached the adapter */
	MLX5SIG_FAILED,
	MLX5SIG_CHECK_FAILED,
	MLX5SIG_NO_ROOM, /* for the output */
	MLX5SIG_BAD_SESSION, /* it counts as refused */
};

struct mlx5sig_queue;

/* The PMD's part of the work. All are called under sq_lock. */
struct mlx5sig_queue_ops {
	/* Posts the ops that wait, as mlx5sig_queue_post_each() does. */
	void (*post)(struct mlx5sig_queue *queue);
	/* For recovery: lists all that an op reads in queue->source, and writes in destination. */
	int (*list_buffers)(struct mlx5sig_queue *queue, void *op);
	/* Optional: the CQE of a group that has succeeded, if it asked for one. */
	void (*completed)(struct mlx5sig_queue *queue, uint32_t slot, uint32_t byte_count);
	/* Optional: a signature error CQE. It may come after its group has been retired. */
	void (*signature_error)(struct mlx5sig_queue *queue, const struct prm_sig_error_cqe *cqe);
	/* What an error CQE means for the op of the slot that it names. */
	enum mlx5sig_status (*cqe_to_status)(struct mlx5sig_queue *queue, uint32_t slot,
					     const struct prm_error_cqe *cqe);
	/*
	 * Optional: the QP has stopped, and its groups are about to be failed or posted again. With
	 * for_good no buffer may stay reachable. Returns whether none of the groups may be
	 * repeated.
	 */
	bool (*stopped)(struct mlx5sig_queue *queue, bool for_good);
	/* Optional: the QP is ready again, perhaps with another number or peer. */
	int (*restarted)(struct mlx5sig_queue *queue);
	/* With raises_events: the peer is lost, or the adapter dead. Called without sq_lock. */
	void (*lost)(struct mlx5sig_queue *queue);
};

struct mlx5sig_group {
	uint32_t op; /* the number of its op */
	uint32_t wqe_end; /* the send queue's head after its last WQE */
};

enum mlx5sig_health {
	MLX5SIG_RUNNING,
	MLX5SIG_WQE_ERROR, /* an error CQE has named a WQE of the oldest group */
	MLX5SIG_FLUSHED, /* a flush or a timeout: any WQE in flight may have run */
	MLX5SIG_DOWN, /* the QP could not be brought back */
	MLX5SIG_LOST, /* the connection has broken, and the QP waits in RESET */
};

static inline bool
mlx5sig_is_refusal(enum mlx5sig_status status)
{
	return status == MLX5SIG_REFUSED || status == MLX5SIG_BAD_SESSION;
}

/* Padded so that the producer, the consumer and the holder of sq_lock each write their own line. */
struct mlx5sig_queue_stats {
	uint64_t enqueued;
	uint8_t producer_pad[RTE_CACHE_LINE_SIZE - sizeof(uint64_t)];

	uint64_t dequeued;
	uint64_t refused;
	uint64_t failed;
	uint8_t consumer_pad[RTE_CACHE_LINE_SIZE - 3 * sizeof(uint64_t)];

	uint64_t doorbells;
	uint64_t groups;
	uint64_t signature_errors;
	uint64_t recoveries;
	uint64_t timeouts;
};

/* A forked child must not touch the parent's rings. Its ops pass through this one, and fail. */
struct mlx5sig_forked_ring {
	uint32_t head;
	uint32_t tail;
	void *ops[];
};

/*
 * Ops are numbered as they come, and an op's index in the ring is its number & op_mask. Modulo
 * 2^32, op_head <= op_done <= op_posted <= op_tail <= op_accepted.
 */
struct mlx5sig_queue {
	/* Not written on the data path. */
	void **ops;
	uint8_t *statuses; /* an enum mlx5sig_status for each op */
	uint32_t op_mask;
	uint32_t slot_mask;
	uint32_t wqe_limit; /* with more WQEBBs in use, another group may not fit */
	uint16_t id;
	int socket;
	bool is_self_test;
	bool raises_events; /* the PMD sets it if the application knows the queue */
	const struct mlx5sig_queue_ops *hooks;
	struct mlx5sig_device *device;
	struct mlx5sig_forked_ring *forked;
	uint64_t timeout; /* in timer cycles */
	LIST_ENTRY(mlx5sig_queue) link;

	/* Written by the producer. */
	alignas(RTE_CACHE_LINE_SIZE) uint32_t op_accepted; /* the next op to be enqueued */

	/* Written by the consumer. */
	alignas(RTE_CACHE_LINE_SIZE) uint32_t op_head; /* the next op to be dequeued */

	alignas(RTE_CACHE_LINE_SIZE) struct mlx5sig_queue_stats stats;

	/* The try-lock. Only its holder writes what follows. */
	alignas(RTE_CACHE_LINE_SIZE) bool sq_lock;
	uint32_t op_done; /* the first unfinished op; the consumer reads it without the lock */
	uint32_t op_posted; /* the first op that has groups still to post */
	uint32_t op_tail; /* op_accepted when the lock was taken */
	bool op_begun; /* the PMD has checked op_posted, and may have posted some of it */
	enum mlx5sig_health health;
	uint16_t failed_wqe; /* its index, while the health is MLX5SIG_WQE_ERROR */
	bool needs_eviction; /* op_posted cannot register its memory until regions are evicted */
	uint32_t eviction_waiter; /* the last op to wait for that, and how often it has */
	uint32_t eviction_waits;
	/* Keys that outlive their op need its regions, from the oldest such op on. */
	bool has_pinned_op;
	uint32_t pinned_op;

	/* Groups are numbered like ops. A group's slot is its number & slot_mask. */
	uint32_t group_head; /* the oldest in flight */
	uint32_t group_tail; /* the next to be posted */
	uint32_t wqe_tail; /* the send queue is free up to here */
	uint64_t last_empty_poll; /* in timer cycles; 0 after a CQE */
	uint64_t silence; /* cycles spent waiting for a CQE */

	struct mlx5sig_hw_qp hw;
	struct mlx5sig_mr_cache cache;
	struct mlx5sig_sgl source; /* of op_posted */
	struct mlx5sig_sgl destination;
	struct mlx5sig_sge *sorted; /* scratch space for the overlap check */
	struct mlx5sig_group groups[MLX5SIG_MAX_SLOTS];
	struct mlx5sig_log_limit log_limit;
	struct mlx5sig_log_limit check_log_limit;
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
/* Destroys the QP, so that the PMD can destroy the mkeys and PSVs that its WQEs name. */
void mlx5sig_queue_halt(struct mlx5sig_queue *queue);
void mlx5sig_queue_destroy(struct mlx5sig_queue *queue);

uint16_t mlx5sig_queue_enqueue(struct mlx5sig_queue *queue, void *const ops[], uint16_t count);
/* Polls, recovers and posts if sq_lock is free. Returns how many ops can be dequeued. */
uint32_t mlx5sig_queue_progress(struct mlx5sig_queue *queue);
/* Returns when every op is finished, and no buffer can be reached. */
void mlx5sig_queue_drain(struct mlx5sig_queue *queue);

/* For control calls: waits for sq_lock. */
void mlx5sig_queue_lock(struct mlx5sig_queue *queue);
void mlx5sig_queue_unlock(struct mlx5sig_queue *queue);
/* These need the lock. The first fails any unfinished ops; NULL connects the QP to itself. */
int mlx5sig_queue_set_peer(struct mlx5sig_queue *queue, const struct mlx5sig_peer *peer);
/* Replaces an idle queue's QP and CQ, to make room for that many more signature errors. */
int mlx5sig_queue_enlarge_cq(struct mlx5sig_queue *queue, uint32_t errors);

/* Resets and restarts the QP of an idle queue, as a recovery would. For the self-test. */
void mlx5sig_queue_reset(struct mlx5sig_queue *queue);
/* Empties the MR cache if sq_lock is free and the queue is idle. Any thread may call it. */
void mlx5sig_queue_try_clear_cache(struct mlx5sig_queue *queue);
/* Takes ops out of a forked child's ring. */
uint16_t mlx5sig_queue_dequeue_forked(struct mlx5sig_queue *queue, void *ops[], uint16_t wanted);

/* Logs why op_posted is refused, at a limited rate. */
__rte_cold void mlx5sig_queue_log_refusal(struct mlx5sig_queue *queue, const char *format, ...)
	__rte_format_printf(2, 3);
/* As MLX5SIG_FAIL(), for an op: logs the reason, and is the negative errno. */
#define MLX5SIG_OP_FAIL(queue, error, ...) (mlx5sig_queue_log_refusal(queue, __VA_ARGS__), -(error))

typedef void mlx5sig_access_t(struct mlx5sig_queue *queue, uint32_t slot);
/*
 * Runs the driver's own share of the work on an op's buffers, for the completed hook. A page that
 * has gone or turned read-only since it was registered fails the op, as it does for a WQE.
 */
void mlx5sig_queue_access_buffers(struct mlx5sig_queue *queue, uint32_t slot,
				  mlx5sig_access_t *run);

/* Whether a slot is free, and the send queue has room for the longest group. */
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

static inline bool
mlx5sig_queue_has_peer(const struct mlx5sig_queue *queue)
{
	return queue->hw.qp_spec.has_peer;
}

/* The slot of the group that is being written. */
static __rte_always_inline uint32_t
mlx5sig_queue_next_slot(const struct mlx5sig_queue *queue)
{
	return queue->group_tail & queue->slot_mask;
}

/* Call it after writing a group's last WQE. */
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

/* The index, in ops and statuses, of the op that holds a slot. */
static inline uint32_t
mlx5sig_queue_slot_op(const struct mlx5sig_queue *queue, uint32_t slot)
{
	return queue->groups[slot].op & queue->op_mask;
}

/*
 * The free part of the queue from op_posted on, for ops of any kind that are one short group each.
 * It stops before the ring of ops or of slots ends, and before room could run out. So posting an op
 * only moves pointers, which a local copy keeps in registers.
 */
struct mlx5sig_stretch {
	void *const *op;
	void *const *end;
	size_t slot;
	uint32_t slot_to_op; /* the op's number, less its slot */
	uint32_t head;
	uint32_t qpn;
	uint8_t *place; /* of head in the send queue */
	uint8_t *last_place; /* where a short group still fits before the send queue wraps */
};

/* Needs mlx5sig_queue_may_post(), and then holds at least one op. */
static __rte_always_inline struct mlx5sig_stretch
mlx5sig_stretch_open(struct mlx5sig_queue *queue)
{
	const struct mlx5sig_sq *sq = &queue->hw.sq;
	const uint32_t index = queue->op_posted & queue->op_mask;
	const uint32_t slot = mlx5sig_queue_next_slot(queue);
	const uint32_t in_flight = queue->group_tail - queue->group_head;
	const uint32_t free_wqebbs =
		sq->offset_mask / PRM_WQEBB_SIZE + 1 - (sq->head - queue->wqe_tail);
	uint32_t count = queue->op_tail - queue->op_posted;

	if (count > 1) {
		count = MIN(count, queue->op_mask + 1 - index);
		count = MIN(count, queue->slot_mask + 1 - MAX(in_flight, slot));
		/* One group's worth is for the NOP at the send queue's end. */
		count = MIN(count, free_wqebbs / MLX5SIG_SHORT_GROUP_WQEBBS - 1);
	}
	return (struct mlx5sig_stretch){
		.op = &queue->ops[index],
		.end = &queue->ops[index] + count,
		.slot = slot,
		.slot_to_op = queue->op_posted - slot,
		.head = sq->head,
		.qpn = sq->qpn,
		.place = mlx5sig_wqe_segment(sq, 0),
		.last_place = sq->ring + sq->offset_mask + 1 -
			      (size_t)MLX5SIG_SHORT_GROUP_WQEBBS * PRM_WQEBB_SIZE,
	};
}

/* Where to write the next op's group, which must follow. A NOP keeps it from wrapping. */
static __rte_always_inline struct mlx5sig_sq
mlx5sig_stretch_begin_group(const struct mlx5sig_queue *queue, struct mlx5sig_stretch *stretch)
{
	if (unlikely(stretch->place > stretch->last_place)) {
		struct mlx5sig_sq sq = mlx5sig_sq_view(stretch->place, stretch->qpn, stretch->head);
		const uint32_t wqebbs = -stretch->head & queue->hw.sq.offset_mask / PRM_WQEBB_SIZE;

		if (wqebbs != 0)
			mlx5sig_wqe_nop(&sq, MLX5SIG_UNFENCED, wqebbs * PRM_DS_PER_WQEBB);
		stretch->head += wqebbs;
		stretch->place = queue->hw.sq.ring;
	}
	return mlx5sig_sq_view(stretch->place, stretch->qpn, stretch->head);
}

static __rte_always_inline void
mlx5sig_stretch_end_group(struct mlx5sig_queue *queue, struct mlx5sig_stretch *stretch,
			  const struct mlx5sig_sq *sq)
{
	stretch->place += (size_t)(sq->head - stretch->head) * PRM_WQEBB_SIZE;
	stretch->head = sq->head;
	queue->groups[stretch->slot] =
		(struct mlx5sig_group){ stretch->slot + stretch->slot_to_op, sq->head };
	stretch->slot++;
	stretch->op++;
}

/* Tells the queue what has been posted. */
static __rte_always_inline void
mlx5sig_stretch_close(struct mlx5sig_queue *queue, const struct mlx5sig_stretch *stretch)
{
	const uint32_t count = stretch->slot + stretch->slot_to_op - queue->op_posted;
	uint8_t *const statuses = &queue->statuses[queue->op_posted & queue->op_mask];

	if (count == 0)
		return;
	queue->hw.sq.last_wqe = stretch->place - PRM_WQEBB_SIZE;
	queue->hw.sq.head = stretch->head;
	queue->group_tail += count;
	queue->op_posted += count;
	if (count == 1)
		statuses[0] = MLX5SIG_SUCCEEDED;
	else
		memset(statuses, MLX5SIG_SUCCEEDED, count);
}

/*
 * A PMD's function that checks an op and posts its groups. It is called with room for one group,
 * and adds groups while there is more. It returns 0 once the whole op is posted, or:
 *   -EINPROGRESS  no room for the next group; it is called again for the op, with begun set
 *   -EAGAIN       nothing is posted; the op starts over later, as when regions have been evicted
 *   -EINVAL       the op ends as MLX5SIG_REFUSED
 *   -ENOKEY       the op ends as MLX5SIG_BAD_SESSION
 *   -ENOSPC       the op ends as MLX5SIG_NO_ROOM
 *   -EIO          the op ends as MLX5SIG_FAILED
 */
typedef int mlx5sig_post_t(struct mlx5sig_queue *queue, void *op, bool begun);

static inline enum mlx5sig_status
mlx5sig_status_of_error(int error)
{
	if (error == -EINVAL)
		return MLX5SIG_REFUSED;
	if (error == -ENOKEY)
		return MLX5SIG_BAD_SESSION;
	return error == -ENOSPC ? MLX5SIG_NO_ROOM : MLX5SIG_FAILED;
}

/* Whether an op waits, and there is room for a group of it. */
static __rte_always_inline bool
mlx5sig_queue_may_post(const struct mlx5sig_queue *queue)
{
	return queue->op_posted != queue->op_tail && mlx5sig_queue_has_room(queue);
}

static __rte_always_inline void *
mlx5sig_queue_next_op(const struct mlx5sig_queue *queue)
{
	return queue->ops[queue->op_posted & queue->op_mask];
}

/* Posts op_posted, or fails it. False if it has to wait. Inline, so that post is too. */
static __rte_always_inline bool
mlx5sig_queue_post_next(struct mlx5sig_queue *queue, mlx5sig_post_t *post)
{
	uint8_t *const status = &queue->statuses[queue->op_posted & queue->op_mask];
	void *const op = mlx5sig_queue_next_op(queue);
	const bool begun = queue->op_begun;
	int ret;

	/* An op that has begun may already have a failed check from an earlier group. */
	if (likely(!begun))
		*status = MLX5SIG_SUCCEEDED;
	ret = post(queue, op, begun);
	queue->op_begun = false;
	if (unlikely(ret != 0)) {
		queue->op_begun = ret == -EINPROGRESS;
		if (ret == -EINPROGRESS || ret == -EAGAIN)
			return false;
		*status = mlx5sig_status_of_error(ret);
	}
	queue->op_posted++;
	return true;
}

/* Posts waiting ops while there is room. */
static __rte_always_inline void
mlx5sig_queue_post_each(struct mlx5sig_queue *queue, mlx5sig_post_t *post)
{
	while (mlx5sig_queue_may_post(queue) && mlx5sig_queue_post_next(queue, post))
		;
}

/* The body of a PMD's dequeue_burst. finish() sets the status in each op. */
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
		size_t i = 0;

		/* As a rule all have succeeded, which one look at eight statuses shows. */
		for (; i + sizeof(uint64_t) <= straight; i += sizeof(uint64_t)) {
			uint64_t eight;

			static_assert(MLX5SIG_SUCCEEDED == 0, "eight successes are a zero");
			memcpy(&eight, &statuses[i], sizeof(eight));
			if (unlikely(eight != 0))
				break;
#pragma GCC unroll 8
			for (size_t k = 0; k < sizeof(eight); k++) {
				ops[i + k] = ring[i + k];
				finish(ops[i + k], MLX5SIG_SUCCEEDED);
			}
		}
		for (; i < straight; i++) {
			void *const op = ring[i];

			ops[i] = op;
			if (likely(statuses[i] == MLX5SIG_SUCCEEDED)) {
				finish(op, MLX5SIG_SUCCEEDED);
				continue;
			}
			finish(op, statuses[i]);
			if (mlx5sig_is_refusal(statuses[i]))
				queue->stats.refused++;
			else
				queue->stats.failed++;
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
