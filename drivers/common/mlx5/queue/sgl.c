/* SPDX-License-Identifier: BSD-3-Clause */

#include "queue/sgl.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include <rte_cycles.h>

#include "queue/queue.h"

#define CAPACITY ((size_t)MLX5SIG_MAX_PIECES + MLX5SIG_EXTRA_PIECES)

/* Most of it is never touched, so it comes from the C library and takes no memory. */
int
mlx5sig_pieces_alloc(struct mlx5sig_queue *queue)
{
	struct mlx5sig_piece *all = calloc(4 * CAPACITY, sizeof(*all));

	if (all == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: queue pair %u: out of memory", queue->device->name,
				    queue->id);
	queue->source.at = all;
	queue->destination.at = all + CAPACITY;
	queue->sorted = all + 2 * CAPACITY;
	return 0;
}

void
mlx5sig_pieces_free(struct mlx5sig_queue *queue)
{
	free(queue->source.at);
}

static inline void
add(struct mlx5sig_pieces *pieces, uintptr_t address, uint32_t length)
{
	if (length == 0)
		return;
	if (pieces->count > 0) {
		struct mlx5sig_piece *last = &pieces->at[pieces->count - 1];

		if (last->address + last->length == address &&
		    length < PRM_MAX_BYTE_COUNT - last->length) {
			last->length += length;
			return;
		}
	}
	pieces->at[pieces->count++] = (struct mlx5sig_piece){ address, length };
}

void
mlx5sig_pieces_add(struct mlx5sig_pieces *pieces, const void *addr, uint32_t length)
{
	add(pieces, (uintptr_t)addr, length);
}

static const char *
side_name(const struct mlx5sig_queue *queue, const struct mlx5sig_pieces *pieces)
{
	return pieces == &queue->source ? "source" : "destination";
}

bool
mlx5sig_pieces_add_chain(struct mlx5sig_queue *queue, struct mlx5sig_pieces *pieces,
			 const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length)
{
	const uint64_t end = (uint64_t)offset + length;
	const uint32_t limit = pieces->count + MLX5SIG_MAX_PIECES;
	uint64_t position = 0;

	if (mbuf == NULL)
		return MLX5SIG_REFUSE(queue, "it has no %s mbuf", side_name(queue, pieces));
	for (; mbuf != NULL && position < end; position += mbuf->data_len, mbuf = mbuf->next) {
		const uint64_t first = RTE_MAX(position, offset);
		const uint64_t last = RTE_MIN(position + mbuf->data_len, end);

		if (first < last)
			add(pieces, rte_pktmbuf_mtod(mbuf, uintptr_t) + (first - position),
			    last - first);
		if (pieces->count > limit)
			return MLX5SIG_REFUSE(
				queue,
				"its %s is in more than %d separate pieces; use larger segments or smaller ops",
				side_name(queue, pieces), MLX5SIG_MAX_PIECES);
	}
	return position >= end ||
	       MLX5SIG_REFUSE(
		       queue,
		       "it needs %u bytes at offset %u of its %s, whose data_len adds up to %" PRIu64,
		       length, offset, side_name(queue, pieces), position);
}

static bool
has_waited_for_keys(const struct mlx5sig_queue *queue)
{
	return queue->key_waits != 0 && queue->key_waiter == queue->op_posted;
}

/*
 * A try does not count while other queues hold memory, which their ops will give back. That ends
 * after a second, as it may be this very thread that has to poll them.
 */
static bool
wait_for_room(struct mlx5sig_queue *queue)
{
	struct mlx5sig_memory_cache *cache = &queue->cache;
	const uint64_t now = rte_get_timer_cycles();

	if (!has_waited_for_keys(queue))
		cache->patience_ends = now + rte_get_timer_hz();
	else if (now < cache->patience_ends &&
		 __atomic_load_n(&queue->device->memory.holds, __ATOMIC_RELAXED) > cache->holds)
		queue->key_waits = 0;
	return mlx5sig_queue_wait_for_keys(queue);
}

static __rte_cold bool
refuse_piece(struct mlx5sig_queue *queue, const struct mlx5sig_piece *piece, int error)
{
	if (error == -ENOMEM && wait_for_room(queue))
		return false;
	/* Only a bad address is the op's own fault. */
	if (error != -EFAULT)
		queue->refusal = MLX5SIG_FAILED;
	return MLX5SIG_REFUSE(queue, "cannot register the %u bytes at 0x%" PRIx64 ": %s%s",
			      piece->length, piece->address,
			      error == -EACCES ? "they are not writable" : strerror(-error),
			      mlx5sig_memlock_advice(error));
}

bool
mlx5sig_pieces_find_keys(struct mlx5sig_queue *queue, struct mlx5sig_piece *pieces, uint32_t count,
			 bool writes)
{
	for (struct mlx5sig_piece *piece = pieces; piece < pieces + count; piece++) {
		const struct mlx5sig_range *range = mlx5sig_cache_find_recent(
			&queue->cache, piece->address, piece->length, writes);

		if (unlikely(range == NULL)) {
			const struct mlx5sig_cache_users users = {
				mlx5sig_queue_oldest_unfinished(queue), queue->op_posted
			};
			const struct mlx5sig_memory_request request = {
				piece->address, piece->length, writes, has_waited_for_keys(queue)
			};
			const int ret = mlx5sig_cache_search(&queue->cache, request, users);

			if (unlikely(ret != 0))
				return refuse_piece(queue, piece, ret);
			range = &queue->cache.recent[0];
		}
		piece->lkey = range->lkey;
	}
	return true;
}

/* The destination first: in place, its key then serves the source too. */
bool
mlx5sig_pieces_find_op_keys(struct mlx5sig_queue *queue)
{
	return mlx5sig_pieces_find_keys(queue, queue->destination.at, queue->destination.count,
					true) &&
	       mlx5sig_pieces_find_keys(queue, queue->source.at, queue->source.count, false);
}

bool
mlx5sig_pieces_start_alike(const struct mlx5sig_pieces *one, const struct mlx5sig_pieces *other,
			   uint32_t length)
{
	for (uint32_t i = 0; length > 0; i++) {
		const uint32_t part = RTE_MIN(one->at[i].length, length);

		if (one->at[i].address != other->at[i].address ||
		    part != RTE_MIN(other->at[i].length, length))
			return false;
		length -= part;
	}
	return true;
}

/* A Shell sort, because qsort() may allocate. */
static void
sort_by_address(struct mlx5sig_piece *pieces, uint32_t count)
{
	static const uint16_t gaps[] = { 1750, 701, 301, 132, 57, 23, 10, 4, 1 };

	for (const uint16_t *gap = gaps; gap < gaps + RTE_DIM(gaps); gap++) {
		for (uint32_t i = *gap; i < count; i++) {
			const struct mlx5sig_piece piece = pieces[i];
			uint32_t place = i;

			for (; place >= *gap && pieces[place - *gap].address > piece.address;
			     place -= *gap)
				pieces[place] = pieces[place - *gap];
			pieces[place] = piece;
		}
	}
}

static bool
overlap(struct mlx5sig_piece *sorted, const struct mlx5sig_pieces *read,
	const struct mlx5sig_pieces *written)
{
	const uint32_t count = read->count + written->count;
	uint64_t read_end = 0, written_end = 0;

	if (read->count == 1 && written->count == 1)
		return mlx5sig_pieces_overlap(read->at, written->at);
	/* Here a piece's lkey says whether it is written. */
	for (uint32_t i = 0; i < count; i++) {
		sorted[i] = i < read->count ? read->at[i] : written->at[i - read->count];
		sorted[i].lkey = i >= read->count;
	}
	sort_by_address(sorted, count);
	for (const struct mlx5sig_piece *piece = sorted; piece < sorted + count; piece++) {
		if (piece->address < written_end || (piece->lkey && piece->address < read_end))
			return true;
		if (piece->lkey)
			written_end = piece->address + piece->length;
		else
			read_end = RTE_MAX(read_end, piece->address + piece->length);
	}
	return false;
}

bool
mlx5sig_pieces_apart(struct mlx5sig_queue *queue, const struct mlx5sig_pieces *read,
		     const struct mlx5sig_pieces *written)
{
	return read->count + written->count < 2 || !overlap(queue->sorted, read, written) ||
	       MLX5SIG_REFUSE(
		       queue,
		       "its buffers overlap, and it cannot run in place on them; keep them apart");
}
