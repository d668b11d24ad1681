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
#define MLX5SIG_MAX_PIECES 2048
/* Besides those of the chain: an AAD and a tag. */
#define MLX5SIG_EXTRA_PIECES 4

struct mlx5sig_queue;

struct mlx5sig_pieces {
	struct mlx5sig_piece *at;
	uint32_t count;
};

int mlx5sig_pieces_alloc(struct mlx5sig_queue *queue);
void mlx5sig_pieces_free(struct mlx5sig_queue *queue);

/* Appends bytes that have no key yet. For buffers besides the chain. */
void mlx5sig_pieces_add(struct mlx5sig_pieces *pieces, const void *addr, uint32_t length);
/* The same for bytes of a chain. It trusts data_len alone: some tools leave pkt_len unset. */
bool mlx5sig_pieces_add_chain(struct mlx5sig_queue *queue, struct mlx5sig_pieces *pieces,
			      const struct rte_mbuf *mbuf, uint32_t offset, uint32_t length);
/* Looks up the keys, and registers memory that has none. */
bool mlx5sig_pieces_find_keys(struct mlx5sig_queue *queue, struct mlx5sig_piece *pieces,
			      uint32_t count, bool writes);
/* The same for the queue's source and destination. */
bool mlx5sig_pieces_find_op_keys(struct mlx5sig_queue *queue);

static inline bool
mlx5sig_pieces_overlap(const struct mlx5sig_piece *one, const struct mlx5sig_piece *other)
{
	return one->address < other->address + other->length &&
	       other->address < one->address + one->length;
}

/* Whether the first bytes of both are the same memory. Both must be that long. */
bool mlx5sig_pieces_start_alike(const struct mlx5sig_pieces *one,
				const struct mlx5sig_pieces *other, uint32_t length);
/* Whether no written byte is written twice, or is also among those read. */
bool mlx5sig_pieces_apart(struct mlx5sig_queue *queue, const struct mlx5sig_pieces *read,
			  const struct mlx5sig_pieces *written);

#endif
