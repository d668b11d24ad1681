/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An op's buffers as lists of contiguous pieces with their keys. A call that returns false has
 * logged why the op is refused.
 */

#ifndef MLX5SIG_QUEUE_SGL_H
#define MLX5SIG_QUEUE_SGL_H

#include <rte_mbuf.h>

#include "wqe/wqe.h"

/* After adjacent segments have been joined. */
#define MLX5SIG_MAX_SGES 2048
/* Besides those of the chain: an AAD and a tag. */
#define MLX5SIG_EXTRA_SGES 4

struct mlx5sig_queue;

struct mlx5sig_sgl {
	struct mlx5sig_sge *at;
	uint32_t count;
};

int mlx5sig_sgl_alloc(struct mlx5sig_queue *queue);
void mlx5sig_sgl_free(struct mlx5sig_queue *queue);

/* Appends bytes that have no key yet. For buffers besides the chain. */
void mlx5sig_sgl_add(struct mlx5sig_sgl *sgl, const void *addr, uint32_t length);
/* The same for bytes of a chain. It trusts data_len alone: some tools leave pkt_len unset. */
bool mlx5sig_sgl_add_chain(struct mlx5sig_queue *queue, struct mlx5sig_sgl *sgl,
			   const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length);
/* Looks up the keys, and registers memory that has none. */
bool mlx5sig_sgl_find_keys(struct mlx5sig_queue *queue, struct mlx5sig_sge *sges, uint32_t count,
			   bool writes);
/* The same for the queue's source and destination. */
bool mlx5sig_sgl_find_op_keys(struct mlx5sig_queue *queue);

static inline bool
mlx5sig_sges_overlap(const struct mlx5sig_sge *one, const struct mlx5sig_sge *other)
{
	return one->address < other->address + other->length &&
	       other->address < one->address + one->length;
}

/* Whether the first bytes of both are the same memory. Both must be that long. */
bool mlx5sig_sgl_start_alike(const struct mlx5sig_sgl *one, const struct mlx5sig_sgl *other,
			     uint32_t length);
/* Whether no written byte is written twice, or is also among those read. */
bool mlx5sig_sgl_apart(struct mlx5sig_queue *queue, const struct mlx5sig_sgl *read,
		       const struct mlx5sig_sgl *written);

#endif
