/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An op's buffers as scatter-gather lists (SGLs) with their lkeys. A call that takes the queue
 * returns 0 or one of the negative errnos of mlx5sig_post_t, and logs the reason.
 */

#ifndef MLX5SIG_QUEUE_SGL_H
#define MLX5SIG_QUEUE_SGL_H

#include <rte_mbuf.h>

#include "wqe/wqe.h"

/* The most SGEs from one mbuf chain, after adjacent segments have been joined. */
#define MLX5SIG_MAX_SGES 2048
/* Room for SGEs beside the chain's: an AAD, a tag, or separate signature fields. */
#define MLX5SIG_EXTRA_SGES 4

struct mlx5sig_queue;

/* The two sides of an op. Arrays with an element for each are indexed by this. */
enum mlx5sig_side {
	MLX5SIG_SOURCE,
	MLX5SIG_DESTINATION,
	MLX5SIG_SIDES,
};

struct mlx5sig_sgl {
	struct mlx5sig_sge *sges;
	uint32_t count;
};

static inline const char *
mlx5sig_side_name(enum mlx5sig_side side)
{
	return side == MLX5SIG_SOURCE ? "source" : "destination";
}

/*
 * Buffers of any length that stand in for an mbuf chain. Their mbuf is empty, so the short ways for
 * one segment pass it by, and it is its own next, which no real chain can be.
 */
struct mlx5sig_vectors {
	struct rte_mbuf mbuf;
	const struct mlx5sig_sge *sges; /* their lkeys do not count */
	uint32_t count;
	const char *problem; /* NULL, or why to refuse the op */
};

static inline void
mlx5sig_vectors_init(struct mlx5sig_vectors *vectors, const struct mlx5sig_sge *sges,
		     uint32_t count)
{
	vectors->mbuf.buf_addr = NULL;
	vectors->mbuf.data_off = vectors->mbuf.data_len = 0;
	vectors->mbuf.next = &vectors->mbuf;
	vectors->sges = sges;
	vectors->count = count;
	vectors->problem = NULL;
}

/* NULL for a real chain. */
static inline const struct mlx5sig_vectors *
mlx5sig_vectors_of(const struct rte_mbuf *mbuf)
{
	return mbuf->next == mbuf ? (const struct mlx5sig_vectors *)mbuf : NULL;
}

int mlx5sig_sgl_alloc(struct mlx5sig_queue *queue);
void mlx5sig_sgl_free(struct mlx5sig_queue *queue);

/* Whether the bytes are all in this segment of a chain. If so, it gives their SGE, without lkey. */
static ALWAYS_INLINE bool
mlx5sig_segment_holds(const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length,
		      struct mlx5sig_sge *sge)
{
	if (unlikely((uint64_t)offset + length > mbuf->data_len))
		return false;
	sge->address = rte_pktmbuf_mtod(mbuf, uintptr_t) + offset;
	sge->length = length;
	return true;
}

/* Appends a buffer, without its lkey. It joins the last SGE if it is adjacent. */
void mlx5sig_sgl_add(struct mlx5sig_sgl *sgl, const void *addr, uint32_t length);
/* The same for bytes of a chain. It trusts data_len alone: some tools leave pkt_len unset. */
int mlx5sig_sgl_add_chain(struct mlx5sig_queue *queue, struct mlx5sig_sgl *sgl,
			  const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length);
/* Looks up the lkeys, and registers memory that has none. */
int mlx5sig_sgl_find_lkeys(struct mlx5sig_queue *queue, struct mlx5sig_sge *sges, uint32_t count,
			   bool writes);
/* The same for the queue's source and destination. */
int mlx5sig_sgl_find_op_lkeys(struct mlx5sig_queue *queue);

static inline bool
mlx5sig_sges_overlap(const struct mlx5sig_sge *one, const struct mlx5sig_sge *other)
{
	return one->address < other->address + other->length &&
	       other->address < one->address + one->length;
}

/* The smallest range that holds all of an SGL. For most ops it settles both overlap and lkeys. */
struct mlx5sig_hull {
	uint64_t start;
	uint64_t end;
	bool is_tangled; /* an SGE lies among earlier ones, so it may overlap them */
};

/* The SGL must not be empty. */
static ALWAYS_INLINE struct mlx5sig_hull
mlx5sig_hull_of(const struct mlx5sig_sge *sges, uint32_t count)
{
	struct mlx5sig_hull hull = { sges[0].address, sges[0].address + sges[0].length };

	for (uint32_t i = 1; i < count; i++) {
		const uint64_t start = sges[i].address, end = start + sges[i].length;

		if (start >= hull.end) {
			hull.end = end;
			continue;
		}
		hull.is_tangled |= end > hull.start;
		hull.start = MIN(hull.start, start);
		hull.end = MAX(hull.end, end);
	}
	return hull;
}

static ALWAYS_INLINE bool
mlx5sig_hulls_meet(struct mlx5sig_hull one, struct mlx5sig_hull other)
{
	return one.start < other.end && other.start < one.end;
}

/* Whether the first length bytes of both are the same memory. Both must be that long. */
bool mlx5sig_sgl_start_alike(const struct mlx5sig_sgl *one, const struct mlx5sig_sgl *other,
			     uint32_t length);
/* Refuses the op if a byte is written twice, or is both read and written. */
int mlx5sig_sgl_check_overlap(struct mlx5sig_queue *queue, const struct mlx5sig_sgl *read,
			      const struct mlx5sig_sgl *written);

#endif
