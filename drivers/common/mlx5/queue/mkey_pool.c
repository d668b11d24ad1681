/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates the indirect mkeys of a queue, and maps SGLs through them with UMR WQEs. */

#include "queue/mkey_pool.h"

#define LONG_CAPACITY RTE_ALIGN_CEIL(MLX5SIG_MAX_SGES + MLX5SIG_EXTRA_SGES, PRM_ENTRY_ALIGN)
#define LIST_SIZE ((size_t)RTE_ALIGN_CEIL(LONG_CAPACITY * PRM_DS_SIZE, PRM_LIST_ALIGN))

uint32_t
mlx5sig_umr_capacity(const struct mlx5sig_device *device, uint32_t bsf_count)
{
	const uint32_t most =
		RTE_MIN(device->caps.max_sq_wqe_size / PRM_DS_SIZE, (uint32_t)PRM_MAX_DS);
	const uint32_t fixed = PRM_UMR_HEADER_DS + bsf_count * PRM_BSF_DS;

	return most > fixed ? RTE_ALIGN_FLOOR(most - fixed, PRM_ENTRY_ALIGN) : 0;
}

int
mlx5sig_mkey_pool_create(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
			 uint32_t metadata_size, int socket)
{
	struct mlx5sig_device *device = queue->device;
	const size_t slots = queue->slot_mask + 1;
	const struct mlx5sig_mkey_spec usual = { .capacity = mlx5sig_umr_capacity(device, 0) };
	const struct mlx5sig_mkey_spec longer = { .capacity = LONG_CAPACITY };
	int ret = mlx5sig_umem_alloc(device, MLX5SIG_SIDES * LIST_SIZE + slots * metadata_size,
				     socket, MLX5SIG_UMEM_DATA, &pool->umem);

	if (ret != 0)
		return ret;
	pool->capacity = usual.capacity;
	pool->metadata = pool->umem.memory + MLX5SIG_SIDES * LIST_SIZE;
	pool->metadata_size = metadata_size;
	for (size_t side = 0; side < MLX5SIG_SIDES && ret == 0; side++) {
		ret = mlx5sig_create_mkey(device, &longer, &pool->long_mkeys[side]);
		for (size_t slot = 0; slot < slots && ret == 0; slot++)
			ret = mlx5sig_create_mkey(device, &usual, &pool->mkeys[slot][side]);
	}
	return ret;
}

void
mlx5sig_mkey_pool_add_scratch(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool,
			      uint32_t size)
{
	if (mlx5sig_umem_alloc(queue->device, size, queue->device->args.socket_id,
			       MLX5SIG_UMEM_DATA, &pool->scratch) == 0)
		pool->scratch_size = size;
}

void
mlx5sig_mkey_pool_destroy(struct mlx5sig_queue *queue, struct mlx5sig_mkey_pool *pool)
{
	for (size_t side = 0; side < MLX5SIG_SIDES; side++) {
		mlx5sig_destroy(queue->device, "mkey", &pool->long_mkeys[side]);
		for (size_t slot = 0; slot < RTE_DIM(pool->mkeys); slot++)
			mlx5sig_destroy(queue->device, "mkey", &pool->mkeys[slot][side]);
	}
	/* It may hold plaintext. */
	if (pool->scratch.memory != NULL)
		explicit_bzero(pool->scratch.memory, pool->scratch_size);
	mlx5sig_umem_free(queue->device, &pool->scratch);
	mlx5sig_umem_free(queue->device, &pool->umem);
}

struct mlx5sig_sge
mlx5sig_mkey_pool_map(struct mlx5sig_queue *queue, const struct mlx5sig_mkey_pool *pool,
		      enum mlx5sig_side side, const struct mlx5sig_layout *layout)
{
	struct mlx5sig_umr umr = {
		.mkey = pool->mkeys[mlx5sig_queue_next_slot(queue)][side].number,
		.mask = PRM_UMR_LENGTH | PRM_UMR_FREE,
		.layout = *layout,
	};

	if (layout->count <= pool->capacity) {
		mlx5sig_wqe_umr(&queue->hw.sq, queue->hw.umr_flags, &umr, 0, NULL);
	} else {
		umr.mkey = pool->long_mkeys[side].number;
		mlx5sig_wqe_umr_by_pointer(&queue->hw.sq, queue->hw.umr_flags, &umr,
					   pool->umem.memory + side * LIST_SIZE,
					   pool->umem.object.number);
	}
	return (struct mlx5sig_sge){ .length = mlx5sig_layout_length(layout), .lkey = umr.mkey };
}
