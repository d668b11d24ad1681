/* SPDX-License-Identifier: BSD-3-Clause */

/* Creating a queue, and its data path: accept ops, ring the doorbell, poll completions. */

#include "queue/queue.h"

#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_malloc.h>

#include "dev/trace.h"
#include "prm/prm_names.h"
#include "queue/dump.h"
#include "queue/internal.h"
#include "queue/list.h"

#define MIN_SLOTS 16
/* A UMR with both BSFs, a SET_PSV and a transfer take 7. Longer groups leave slots unused. */
#define WQEBBS_PER_SLOT 8
/* Room for a completion, a signature error, and a flush of each signalled WQE, rounded up. */
#define CQES_PER_SLOT 4
/* So few ops are copied faster than memcpy() is called. */
#define SHORT_BURST 4
#define LEAST_SELF_TEST_TIMEOUT_MS 5000u
/* A timeout takes at least this many empty polls, so that a suspended program does not cause one.
 */
#define POLLS_PER_TIMEOUT 4

#define LINE_OF(member) (offsetof(struct mlx5sig_queue, member) / RTE_CACHE_LINE_SIZE)
static_assert(
	LINE_OF(link) < LINE_OF(op_accepted) && LINE_OF(op_accepted) < LINE_OF(op_head) &&
		LINE_OF(op_head) < LINE_OF(stats.enqueued) &&
		LINE_OF(stats.enqueued) < LINE_OF(stats.dequeued) &&
		LINE_OF(stats.failed) < LINE_OF(stats.doorbells) &&
		LINE_OF(stats.timeouts) < LINE_OF(sq_lock),
	"the producer, the consumer and the lock holder must not write to the same cache line");

static inline bool
is_traced(const struct mlx5sig_queue *queue)
{
	return mlx5sig_is_traced(queue->device) && !queue->is_self_test;
}

int
mlx5sig_queue_create(struct mlx5sig_device *device, const struct mlx5sig_queue_conf *conf,
		     struct mlx5sig_queue **created)
{
	const size_t head_size = RTE_CACHE_LINE_ROUNDUP(conf->size);
	struct mlx5sig_queue *queue;
	uint32_t depth, slots, timeout_ms = device->args.timeout_ms;
	int ret = mlx5sig_device_check_owner(device, "set up a queue pair");

	if (ret != 0)
		return ret;
	if (conf->depth == 0 || conf->depth > MLX5SIG_MAX_DEPTH)
		return MLX5SIG_FAIL(EINVAL,
				    "%s: queue pair %u: %u descriptors requested; ask for 1 to %u",
				    device->name, conf->id, conf->depth, MLX5SIG_MAX_DEPTH);
	depth = rte_align32pow2(conf->depth);
	slots = RTE_MIN(RTE_MAX(depth, (uint32_t)MIN_SLOTS), (uint32_t)MLX5SIG_MAX_SLOTS);
	queue = rte_zmalloc_socket("mlx5sig queue", head_size + depth * (sizeof(void *) + 1),
				   RTE_CACHE_LINE_SIZE, conf->socket);
	if (queue == NULL)
		return MLX5SIG_FAIL(ENOMEM,
				    "%s: queue pair %u: no memory for %u descriptors on socket %d",
				    device->name, conf->id, depth, conf->socket);
	queue->ops = RTE_PTR_ADD(queue, head_size);
	queue->statuses = (uint8_t *)&queue->ops[depth];
	queue->op_mask = depth - 1;
	queue->slot_mask = conf->is_self_test ? 0 : slots - 1;
	queue->is_self_test = conf->is_self_test;
	queue->wqe_limit = slots * WQEBBS_PER_SLOT - MLX5SIG_MAX_GROUP_WQEBBS;
	mlx5sig_mr_cache_init(&queue->cache, device);
	queue->hooks = conf->hooks;
	queue->device = device;
	if (conf->is_self_test)
		timeout_ms = RTE_MAX(timeout_ms, LEAST_SELF_TEST_TIMEOUT_MS);
	queue->timeout = rte_get_timer_hz() / MS_PER_S * timeout_ms;
	queue->id = conf->id;
	queue->socket = conf->socket;
	queue->forked = calloc(1, sizeof(*queue->forked) + depth * sizeof(void *));
	if (!queue->is_self_test)
		mlx5sig_queues_add(queue);

	ret = queue->forked != NULL ? mlx5sig_sgl_alloc(queue) :
				      MLX5SIG_FAIL(ENOMEM, "%s: queue pair %u: out of memory",
						   device->name, conf->id);
	if (ret == 0)
		ret = mlx5sig_hw_qp_create(
			&queue->hw, device, slots * WQEBBS_PER_SLOT, slots * CQES_PER_SLOT,
			&(struct mlx5sig_qp_spec){ .mmo = conf->mmo }, conf->socket);
	if (ret != 0) {
		mlx5sig_queue_destroy(queue);
		return ret;
	}
	__atomic_store_n(&device->is_dead, false, __ATOMIC_RELAXED);
	*created = queue;
	return 0;
}

void
mlx5sig_queue_halt(struct mlx5sig_queue *queue)
{
	mlx5sig_destroy(queue->device, "QP", &queue->hw.qp_object);
}

void
mlx5sig_queue_destroy(struct mlx5sig_queue *queue)
{
	if (queue->op_head != queue->op_accepted)
		MLX5SIG_LOG(WARNING,
			    "%s: queue pair %u is released with %u ops that were never dequeued",
			    queue->device->name, queue->id, queue->op_accepted - queue->op_head);
	if (!queue->is_self_test)
		mlx5sig_queues_remove(queue);
	mlx5sig_hw_qp_destroy(&queue->hw);
	mlx5sig_mr_cache_clear(&queue->cache);
	free(queue->forked);
	mlx5sig_sgl_free(queue);
	rte_free(queue);
}

void
mlx5sig_queue_log_refusal(struct mlx5sig_queue *queue, const char *format, ...)
{
	char reason[MLX5SIG_LOG_LINE_SIZE / 2];
	va_list values;

	va_start(values, format);
	vsnprintf(reason, sizeof(reason), format, values);
	va_end(values);
	QUEUE_LOG(queue, "op refused: %s", reason);
}

struct access {
	mlx5sig_access_t *run;
	struct mlx5sig_queue *queue;
	uint32_t slot;
};

static void
run_access(void *argument)
{
	const struct access *access = argument;

	access->run(access->queue, access->slot);
}

void
mlx5sig_queue_access_buffers(struct mlx5sig_queue *queue, uint32_t slot, mlx5sig_access_t *run)
{
	const struct mlx5sig_backend *backend = queue->device->backend;
	struct access access = { run, queue, slot };

	if (backend->catch_bad_access == NULL) {
		run(queue, slot);
	} else if (unlikely(!backend->catch_bad_access(run_access, &access))) {
		queue->statuses[mlx5sig_queue_slot_op(queue, slot)] = MLX5SIG_FAILED;
		QUEUE_LOG(queue, "op failed: %s", "a buffer is no longer mapped, or not writable");
	}
}

static inline void
retire_oldest(struct mlx5sig_queue *queue)
{
	queue->wqe_tail = group_at(queue, queue->group_head++)->wqe_end;
}

/*
 * A CQE also says that all earlier WQEs have succeeded. This retires their groups, so that the
 * oldest one holds the WQE. False if no WQE in flight has that index.
 */
static inline bool
retire_before(struct mlx5sig_queue *queue, uint16_t wqe_index)
{
	const uint32_t position = queue->wqe_tail + (uint16_t)(wqe_index - queue->wqe_tail);

	if (position - queue->wqe_tail >= queue->hw.sq.head - queue->wqe_tail)
		return false;
	/* As a rule the CQE is for the whole of the last burst. */
	if (queue->group_tail - queue->group_head > 1 &&
	    (int32_t)(group_at(queue, queue->group_tail - 2)->wqe_end - position) <= 0)
		queue->group_head = queue->group_tail - 2;
	while ((int32_t)(group_at(queue, queue->group_head)->wqe_end - position) <= 0)
		retire_oldest(queue);
	return true;
}

static inline void
note_success(struct mlx5sig_queue *queue, const uint8_t *cqe)
{
	if (queue->hooks->completed != NULL)
		queue->hooks->completed(queue, queue->group_head & queue->slot_mask,
					PRM_GET(prm_cqe, cqe, byte_count));
	retire_oldest(queue);
}

/*
 * A wrong signature or tag is a fault of the data: the op reports it, and a remote peer can cause
 * it at will. So it is logged at INFO, under its own rate limit, where it cannot hide real errors.
 */
static bool
may_log_failed_check(struct mlx5sig_queue *queue)
{
	return !queue->is_self_test && rte_log_can_log(MLX5SIG_LOGTYPE, RTE_LOG_INFO) &&
	       mlx5sig_log_allowed(&queue->check_log_limit);
}

static __rte_cold void
note_error(struct mlx5sig_queue *queue, const uint8_t *bytes)
{
	const struct prm_error_cqe cqe = prm_error_cqe_load(bytes);
	enum mlx5sig_status status = MLX5SIG_FAILED;

	if (cqe.opcode == PRM_CQE_REQUESTER_ERROR && cqe.syndrome != PRM_SYNDROME_FLUSHED &&
	    retire_before(queue, cqe.wqe_index)) {
		const uint32_t slot = queue->group_head & queue->slot_mask;

		status = queue->hooks->cqe_to_status(queue, slot, &cqe);
		queue->statuses[mlx5sig_queue_slot_op(queue, slot)] = status;
		queue->health = MLX5SIG_WQE_ERROR;
		queue->failed_wqe = cqe.wqe_index;
	} else {
		queue->health = MLX5SIG_FLUSHED;
	}
	if (status == MLX5SIG_FAILED && may_log_error(queue))
		mlx5sig_log_error_cqe(queue, RTE_LOG_ERR, &cqe, prm_error_name(&cqe));
	else if (status == MLX5SIG_CHECK_FAILED && may_log_failed_check(queue))
		mlx5sig_log_error_cqe(queue, RTE_LOG_INFO, &cqe, "the authentication tag is wrong");
}

static __rte_cold void
note_signature_error(struct mlx5sig_queue *queue, const uint8_t *bytes)
{
	const struct prm_sig_error_cqe cqe = prm_sig_error_cqe_load(bytes);

	queue->stats.signature_errors++;
	if (may_log_failed_check(queue))
		mlx5sig_log_signature_cqe(queue, RTE_LOG_INFO, bytes);
	if (queue->hooks->signature_error != NULL)
		queue->hooks->signature_error(queue, &cqe);
}

/* After an error CQE the rest are flushes, and only signature errors are still read. */
bool
mlx5sig_queue_poll(struct mlx5sig_queue *queue)
{
	const uint32_t first = queue->hw.cq.consumer;
	const uint8_t *cqe = mlx5sig_cq_next(&queue->hw.cq);

	if (cqe == NULL)
		return false;
	do {
		const unsigned int opcode = PRM_GET(prm_cqe, cqe, opcode);

		if (unlikely(opcode == PRM_CQE_SIGNATURE_ERROR))
			note_signature_error(queue, cqe);
		else if (unlikely(queue->health != MLX5SIG_RUNNING))
			continue;
		else if (likely(opcode == PRM_CQE_REQUESTER) &&
			 retire_before(queue, PRM_GET(prm_cqe, cqe, wqe_index)))
			note_success(queue, cqe);
		else
			note_error(queue, cqe);
	} while ((cqe = mlx5sig_cq_next(&queue->hw.cq)) != NULL);
	if (is_traced(queue))
		mlx5sig_trace_cqes(queue, first);
	mlx5sig_cq_acknowledge(&queue->hw.cq);
	return true;
}

static bool
has_timed_out(struct mlx5sig_queue *queue)
{
	const uint64_t now = rte_get_timer_cycles();

	if (queue->last_empty_poll == 0)
		queue->silence = 0;
	else
		queue->silence +=
			RTE_MIN(now - queue->last_empty_poll, queue->timeout / POLLS_PER_TIMEOUT);
	queue->last_empty_poll = now;
	return queue->silence >= queue->timeout;
}

static __rte_cold void
evict_regions(struct mlx5sig_queue *queue)
{
	if (!queue->has_pinned_op)
		mlx5sig_mr_cache_clear(&queue->cache);
	mlx5sig_queues_clear_caches(queue->device);
	mlx5sig_mr_evict(queue->device);
	queue->needs_eviction = false;
}

static inline bool
sq_trylock(struct mlx5sig_queue *queue)
{
	/* Acquire pairs with the release of sq_lock in sq_unlock(). */
	if (unlikely(__atomic_exchange_n(&queue->sq_lock, true, __ATOMIC_ACQUIRE)))
		return false;
	/* Acquire pairs with the release in mlx5sig_queue_enqueue(): the ops are in the ring. */
	queue->op_tail = __atomic_load_n(&queue->op_accepted, __ATOMIC_ACQUIRE);
	return true;
}

static inline void
sq_unlock(struct mlx5sig_queue *queue)
{
	/* Release pairs with the acquire in mlx5sig_queue_progress(): the results are written. */
	__atomic_store_n(&queue->op_done, mlx5sig_queue_oldest_unfinished(queue), __ATOMIC_RELEASE);
	/* Release pairs with the exchange in sq_trylock(). */
	__atomic_store_n(&queue->sq_lock, false, __ATOMIC_RELEASE);
}

/* Has the PMD post the ops that wait, as far as there is room, and rings the doorbell. */
static __rte_always_inline void
post_waiting(struct mlx5sig_queue *queue)
{
	const uint32_t first_group = queue->group_tail;
	uint32_t first_wqe;

	if (unlikely(queue->needs_eviction)) {
		if (!is_idle(queue))
			return;
		evict_regions(queue);
	}
	mlx5sig_mr_cache_refresh(&queue->cache, &queue->device->memory);
	first_wqe = queue->hw.sq.head;
	queue->hooks->post(queue);
	if (queue->group_tail == first_group)
		return;
	/* One CQE and one doorbell for all of them. */
	PRM_SET(prm_ctrl, queue->hw.sq.last_wqe, cqe_mode, PRM_CQE_ALWAYS);
	queue->stats.groups += queue->group_tail - first_group;
	queue->stats.doorbells++;
	if (is_traced(queue))
		mlx5sig_trace_wqes(queue, first_wqe);
	mlx5sig_hw_qp_doorbell(&queue->hw);
}

/* For a queue whose QP does not run. Only the first to find the adapter dead reports it. */
static __rte_cold __rte_noinline void
unlock_and_report(struct mlx5sig_queue *queue)
{
	const bool is_news = queue->health == MLX5SIG_DOWN && queue->raises_events &&
			     !__atomic_exchange_n(&queue->device->is_dead, true, __ATOMIC_RELAXED);

	sq_unlock(queue);
	if (is_news)
		queue->hooks->lost(queue);
}

static __rte_noinline void
post_and_unlock(struct mlx5sig_queue *queue)
{
	if (unlikely(queue->health >= MLX5SIG_DOWN) && mlx5sig_queue_revive(queue) != 0) {
		unlock_and_report(queue);
		return;
	}
	post_waiting(queue);
	sq_unlock(queue);
}

/* How each burst call gives up sq_lock. */
static __rte_always_inline void
end_turn(struct mlx5sig_queue *queue)
{
	if (queue->op_posted != queue->op_tail)
		post_and_unlock(queue);
	else
		sq_unlock(queue);
}

void
mlx5sig_queue_lock(struct mlx5sig_queue *queue)
{
	while (!sq_trylock(queue))
		sched_yield();
}

void
mlx5sig_queue_unlock(struct mlx5sig_queue *queue)
{
	sq_unlock(queue);
}

int
mlx5sig_queue_enlarge_cq(struct mlx5sig_queue *queue, uint32_t errors)
{
	const uint32_t slots = queue->slot_mask + 1;
	struct mlx5sig_hw_qp hw;
	const int ret = mlx5sig_hw_qp_create(&hw, queue->device, slots * WQEBBS_PER_SLOT,
					     rte_align32pow2(slots * CQES_PER_SLOT + errors),
					     &queue->hw.qp_spec, queue->socket);

	if (ret == 0)
		RTE_SWAP(hw, queue->hw);
	mlx5sig_hw_qp_destroy(&hw);
	return ret != 0 ? ret : mlx5sig_queue_set_peer(queue, NULL);
}

void
mlx5sig_queue_try_clear_cache(struct mlx5sig_queue *queue)
{
	if (!sq_trylock(queue))
		return;
	if (is_idle(queue) && !queue->op_begun && !queue->has_pinned_op)
		mlx5sig_mr_cache_clear(&queue->cache);
	sq_unlock(queue);
}

/* Each acquire here pairs with the release in mlx5sig_queue_dequeue_forked(), and the reverse. */
static __rte_cold uint16_t
enqueue_forked(const struct mlx5sig_queue *queue, void *const ops[], uint16_t count)
{
	struct mlx5sig_forked_ring *ring = queue->forked;
	const uint32_t used = ring->tail - __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);

	if (ring->tail == 0)
		mlx5sig_device_check_owner(queue->device, "run ops");
	count = RTE_MIN(count, queue->op_mask + 1 - used);
	for (uint32_t i = 0; i < count; i++)
		ring->ops[(ring->tail + i) & queue->op_mask] = ops[i];
	__atomic_store_n(&ring->tail, ring->tail + count, __ATOMIC_RELEASE);
	return count;
}

uint16_t
mlx5sig_queue_dequeue_forked(struct mlx5sig_queue *queue, void *ops[], uint16_t wanted)
{
	struct mlx5sig_forked_ring *ring = queue->forked;
	const uint16_t count =
		RTE_MIN(__atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) - ring->head, wanted);

	for (uint32_t i = 0; i < count; i++)
		ops[i] = ring->ops[(ring->head + i) & queue->op_mask];
	__atomic_store_n(&ring->head, ring->head + count, __ATOMIC_RELEASE);
	return count;
}

uint16_t
mlx5sig_queue_enqueue(struct mlx5sig_queue *queue, void *const ops[], uint16_t count)
{
	/* Acquire pairs with the release in mlx5sig_queue_dequeue(): those entries are free. */
	const uint32_t head = __atomic_load_n(&queue->op_head, __ATOMIC_ACQUIRE);
	const uint32_t tail = queue->op_accepted, mask = queue->op_mask;
	void **const ring = queue->ops;

	if (unlikely(queue->device->is_inherited))
		return enqueue_forked(queue, ops, count);
	count = RTE_MIN(count, mask + 1 - (tail - head));
	if (unlikely(count == 0))
		return 0;
	if (count > SHORT_BURST && (tail & mask) + count <= mask + 1)
		memcpy(&ring[tail & mask], ops, count * sizeof(*ops));
	else
		for (uint32_t i = 0; i < count; i++)
			ring[(tail + i) & mask] = ops[i];
	queue->stats.enqueued += count;
	/* Release pairs with the acquire in sq_trylock(). */
	__atomic_store_n(&queue->op_accepted, tail + count, __ATOMIC_RELEASE);
	/* If the try-lock is taken, its next holder posts these ops. */
	if (sq_trylock(queue))
		end_turn(queue);
	return count;
}

/* Returns whether it had to recover. */
static __rte_always_inline bool
poll_or_time_out(struct mlx5sig_queue *queue)
{
	if (mlx5sig_queue_poll(queue)) {
		queue->last_empty_poll = 0;
		if (likely(queue->health == MLX5SIG_RUNNING))
			return false;
	} else {
		if (likely(!has_timed_out(queue)))
			return false;
		QUEUE_LOG(queue, "no completion within timeout_ms=%u; %s",
			  queue->device->args.timeout_ms,
			  mlx5sig_queue_has_peer(queue) ? "the peer is lost" : "restarting the QP");
		queue->stats.timeouts++;
	}
	mlx5sig_queue_recover(queue);
	return true;
}

/* It polls an idle queue too: the peer causes signature errors at any time. Releases sq_lock. */
static __rte_noinline void
progress_with_peer(struct mlx5sig_queue *queue)
{
	const struct mlx5sig_device *device = queue->device;
	const bool was_lost = queue->health == MLX5SIG_LOST;
	bool is_lost;

	if (device->backend->progress != NULL)
		device->backend->progress(device->context);
	if (!is_idle(queue))
		poll_or_time_out(queue);
	else if (!was_lost && mlx5sig_queue_poll(queue) && queue->health != MLX5SIG_RUNNING)
		mlx5sig_queue_recover(queue);
	is_lost = queue->health == MLX5SIG_LOST;
	end_turn(queue);
	if (is_lost && !was_lost)
		queue->hooks->lost(queue);
}

uint32_t
mlx5sig_queue_progress(struct mlx5sig_queue *queue)
{
	const bool has_lock = sq_trylock(queue);

	if (has_lock && unlikely(mlx5sig_queue_has_peer(queue))) {
		progress_with_peer(queue);
	} else if (has_lock) {
		if (!is_idle(queue) && poll_or_time_out(queue) && queue->health == MLX5SIG_DOWN &&
		    queue->op_posted == queue->op_tail)
			unlock_and_report(queue);
		else
			end_turn(queue);
	}
	/* Acquire pairs with the release of op_done in sq_unlock(), on whichever lcore that ran. */
	return __atomic_load_n(&queue->op_done, __ATOMIC_ACQUIRE) - queue->op_head;
}

void
mlx5sig_queue_drain(struct mlx5sig_queue *queue)
{
	while (mlx5sig_queue_progress(queue) != queue->op_accepted - queue->op_head)
		sched_yield();
	mlx5sig_queue_lock(queue);
	if (queue->hooks->stopped != NULL)
		queue->hooks->stopped(queue, true);
	sq_unlock(queue);
}
