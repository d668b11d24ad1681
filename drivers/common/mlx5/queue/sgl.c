/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds an op's SGLs from mbuf chains, finds their lkeys, and checks them for overlap. */

#include "queue/sgl.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include <rte_cycles.h>

#include "queue/queue.h"

#define CAPACITY ((size_t)MLX5SIG_MAX_SGES + MLX5SIG_EXTRA_SGES)
/* More than one, as another queue may take the locked memory that was freed. */
#define MAX_EVICTION_WAITS 4

/* From the C library, not hugepages: most of it is never touched, and so takes no memory. */
int
mlx5sig_sgl_alloc(struct mlx5sig_queue *queue)
{
	struct mlx5sig_sge *all = calloc(4 * CAPACITY, sizeof(*all));

	if (all == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: queue pair %u: out of memory", queue->device->name,
				    queue->id);
	queue->source.sges = all;
	queue->destination.sges = all + CAPACITY;
	queue->sorted = all + 2 * CAPACITY;
	return 0;
}

void
mlx5sig_sgl_free(struct mlx5sig_queue *queue)
{
	free(queue->source.sges);
}

static inline void
add(struct mlx5sig_sgl *sgl, uintptr_t address, uint32_t length)
{
	if (length == 0)
		return;
	if (sgl->count > 0) {
		struct mlx5sig_sge *last = &sgl->sges[sgl->count - 1];

		if (last->address + last->length == address &&
		    length < PRM_MAX_BYTE_COUNT - last->length) {
			last->length += length;
			return;
		}
	}
	sgl->sges[sgl->count++] = (struct mlx5sig_sge){ address, length };
}

void
mlx5sig_sgl_add(struct mlx5sig_sgl *sgl, const void *addr, uint32_t length)
{
	add(sgl, (uintptr_t)addr, length);
}

static const char *
side_name(const struct mlx5sig_queue *queue, const struct mlx5sig_sgl *sgl)
{
	return mlx5sig_side_name(sgl == &queue->source ? MLX5SIG_SOURCE : MLX5SIG_DESTINATION);
}

/* There are at most MLX5SIG_MAX_SGES of them. */
static int
add_vectors(struct mlx5sig_queue *queue, struct mlx5sig_sgl *sgl,
	    const struct mlx5sig_vectors *vectors, uint32_t offset, uint32_t length)
{
	uint32_t skip = offset, left = length;

	if (vectors->problem != NULL)
		return MLX5SIG_OP_FAIL(queue, EINVAL, "%s", vectors->problem);
	for (uint32_t i = 0; i < vectors->count; i++) {
		const struct mlx5sig_sge *vector = &vectors->sges[i];
		const uint32_t skipped = RTE_MIN(skip, vector->length);
		const uint32_t part = RTE_MIN(vector->length - skipped, left);

		if (part >= PRM_MAX_BYTE_COUNT)
			return MLX5SIG_OP_FAIL(
				queue, EINVAL,
				"a vector of its %s has %u bytes; split it below 2 GiB",
				side_name(queue, sgl), vector->length);
		add(sgl, vector->address + skipped, part);
		skip -= skipped;
		left -= part;
	}
	if (left == 0)
		return 0;
	return MLX5SIG_OP_FAIL(
		queue, EINVAL,
		"it needs %u bytes at offset %u of its %s, whose vectors add up to %" PRIu64,
		length, offset, side_name(queue, sgl), (uint64_t)(offset - skip) + (length - left));
}

int
mlx5sig_sgl_add_chain(struct mlx5sig_queue *queue, struct mlx5sig_sgl *sgl,
		      const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length)
{
	struct mlx5sig_sgl grown = *sgl;
	const uint32_t limit = grown.count + MLX5SIG_MAX_SGES;
	uint32_t skip = offset, left = length;

	if (mbuf == NULL)
		return MLX5SIG_OP_FAIL(queue, EINVAL, "it has no %s mbuf", side_name(queue, sgl));
	if (unlikely(mlx5sig_vectors_of(mbuf) != NULL))
		return add_vectors(queue, sgl, mlx5sig_vectors_of(mbuf), offset, length);
	for (; mbuf != NULL && skip > mbuf->data_len; mbuf = mbuf->next)
		skip -= mbuf->data_len;
	for (; mbuf != NULL; mbuf = mbuf->next) {
		const uint32_t part = RTE_MIN(mbuf->data_len - skip, left);

		add(&grown, rte_pktmbuf_mtod(mbuf, uintptr_t) + skip, part);
		if (unlikely(grown.count > limit))
			return MLX5SIG_OP_FAIL(
				queue, EINVAL,
				"its %s is in more than %d separate buffers; use larger segments or smaller ops",
				side_name(queue, sgl), MLX5SIG_MAX_SGES);
		skip = 0;
		left -= part;
		if (left == 0) {
			sgl->count = grown.count;
			return 0;
		}
	}
	return MLX5SIG_OP_FAIL(
		queue, EINVAL,
		"it needs %u bytes at offset %u of its %s, whose data_len adds up to %" PRIu64,
		length, offset, side_name(queue, sgl), (uint64_t)(offset - skip) + (length - left));
}

static bool
has_waited_for_eviction(const struct mlx5sig_queue *queue)
{
	return queue->eviction_waits != 0 && queue->eviction_waiter == queue->op_posted;
}

/*
 * Called when the op meets the limit on locked memory. Returns whether it should wait for regions
 * to be evicted. A wait does not count towards MAX_EVICTION_WAITS while other queues hold regions
 * that their ops will release; but only for a second, as this thread may be the one that polls
 * them.
 */
static bool
wait_for_eviction(struct mlx5sig_queue *queue)
{
	struct mlx5sig_mr_cache *cache = &queue->cache;
	const uint64_t now = rte_get_timer_cycles();

	if (!has_waited_for_eviction(queue))
		cache->patience_ends = now + rte_get_timer_hz();
	else if (now < cache->patience_ends &&
		 __atomic_load_n(&queue->device->memory.holds, __ATOMIC_RELAXED) > cache->holds)
		queue->eviction_waits = 0;
	if (queue->eviction_waiter != queue->op_posted)
		queue->eviction_waits = 0;
	queue->eviction_waiter = queue->op_posted;
	queue->needs_eviction = queue->eviction_waits++ < MAX_EVICTION_WAITS;
	return queue->needs_eviction;
}

static __rte_cold int
registration_failed(struct mlx5sig_queue *queue, const struct mlx5sig_sge *sge, int error)
{
	if (error == -ENOMEM && wait_for_eviction(queue))
		return -EAGAIN;
	/* Only a bad address is the op's own fault. */
	return MLX5SIG_OP_FAIL(queue, error == -EFAULT ? EINVAL : EIO,
			       "cannot register the %u bytes at 0x%" PRIx64 ": %s%s", sge->length,
			       sge->address,
			       error == -EACCES ? "they are not writable" : strerror(-error),
			       mlx5sig_memlock_advice(error));
}

/* The oldest op whose lkeys the adapter may still use. */
static uint32_t
oldest_user(const struct mlx5sig_queue *queue)
{
	const uint32_t unfinished = mlx5sig_queue_oldest_unfinished(queue);

	if (queue->has_pinned_op && (int32_t)(queue->pinned_op - unfinished) < 0)
		return queue->pinned_op;
	return unfinished;
}

int
mlx5sig_sgl_find_lkeys(struct mlx5sig_queue *queue, struct mlx5sig_sge *sges, uint32_t count,
		       bool writes)
{
	for (struct mlx5sig_sge *sge = sges; sge < sges + count; sge++) {
		const struct mlx5sig_range *range = mlx5sig_mr_cache_find_recent(
			&queue->cache, sge->address, sge->length, writes);

		if (unlikely(range == NULL)) {
			const struct mlx5sig_mr_cache_users users = { oldest_user(queue),
								      queue->op_posted };
			const struct mlx5sig_mr_request request = {
				sge->address, sge->length, writes, has_waited_for_eviction(queue)
			};
			const int ret = mlx5sig_mr_cache_search(&queue->cache, request, users);

			if (unlikely(ret != 0))
				return registration_failed(queue, sge, ret);
			range = &queue->cache.recent[0];
		}
		sge->lkey = range->lkey;
	}
	return 0;
}

/* The destination comes first: for an op in place, its writable region serves the source too. */
int
mlx5sig_sgl_find_op_lkeys(struct mlx5sig_queue *queue)
{
	const int ret = mlx5sig_sgl_find_lkeys(queue, queue->destination.sges,
					       queue->destination.count, true);

	if (ret != 0)
		return ret;
	return mlx5sig_sgl_find_lkeys(queue, queue->source.sges, queue->source.count, false);
}

bool
mlx5sig_sgl_start_alike(const struct mlx5sig_sgl *one, const struct mlx5sig_sgl *other,
			uint32_t length)
{
	for (uint32_t i = 0; length > 0; i++) {
		const uint32_t part = RTE_MIN(one->sges[i].length, length);

		if (one->sges[i].address != other->sges[i].address ||
		    part != RTE_MIN(other->sges[i].length, length))
			return false;
		length -= part;
	}
	return true;
}

/* A Shell sort, because qsort() may allocate. */
static void
sort_by_address(struct mlx5sig_sge *sges, uint32_t count)
{
	static const uint16_t gaps[] = { 1750, 701, 301, 132, 57, 23, 10, 4, 1 };

	for (const uint16_t *gap = gaps; gap < gaps + RTE_DIM(gaps); gap++) {
		for (uint32_t i = *gap; i < count; i++) {
			const struct mlx5sig_sge sge = sges[i];
			uint32_t hole = i;

			for (; hole >= *gap && sges[hole - *gap].address > sge.address;
			     hole -= *gap)
				sges[hole] = sges[hole - *gap];
			sges[hole] = sge;
		}
	}
}

static bool
overlap(struct mlx5sig_sge *sorted, const struct mlx5sig_sgl *read,
	const struct mlx5sig_sgl *written)
{
	const uint32_t count = read->count + written->count;
	uint64_t read_end = 0, written_end = 0;

	/* Here an SGE's lkey says whether it is written. */
	for (uint32_t i = 0; i < count; i++) {
		sorted[i] = i < read->count ? read->sges[i] : written->sges[i - read->count];
		sorted[i].lkey = i >= read->count;
	}
	sort_by_address(sorted, count);
	for (const struct mlx5sig_sge *sge = sorted; sge < sorted + count; sge++) {
		if (sge->address < written_end || (sge->lkey && sge->address < read_end))
			return true;
		if (sge->lkey)
			written_end = sge->address + sge->length;
		else
			read_end = RTE_MAX(read_end, sge->address + sge->length);
	}
	return false;
}

int
mlx5sig_sgl_check_overlap(struct mlx5sig_queue *queue, const struct mlx5sig_sgl *read,
			  const struct mlx5sig_sgl *written)
{
	struct mlx5sig_hull hull;

	if (written->count == 0)
		return 0;
	hull = mlx5sig_hull_of(written->sges, written->count);
	if (!hull.is_tangled &&
	    (read->count == 0 ||
	     !mlx5sig_hulls_meet(hull, mlx5sig_hull_of(read->sges, read->count))))
		return 0;
	if (overlap(queue->sorted, read, written))
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"its buffers overlap, and it cannot run in place on them; keep them apart");
	return 0;
}
