/* SPDX-License-Identifier: BSD-3-Clause */

#include "queue/mmo.h"

#define LONG_CAPACITY RTE_ALIGN_CEIL(MLX5SIG_MAX_PIECES + MLX5SIG_EXTRA_PIECES, PRM_ENTRY_ALIGN)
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
mlx5sig_maps_create(struct mlx5sig_queue *queue, struct mlx5sig_maps *maps, uint32_t metadata_size,
		    int socket)
{
	struct mlx5sig_device *device = queue->device;
	const size_t slots = queue->slot_mask + 1;
	const struct mlx5sig_mkey_spec usual = { .capacity = mlx5sig_umr_capacity(device, 0) };
	const struct mlx5sig_mkey_spec longer = { .capacity = LONG_CAPACITY };
	int ret = mlx5sig_area_alloc(device, MLX5SIG_SIDES * LIST_SIZE + slots * metadata_size,
				     socket, MLX5SIG_AREA_DATA, &maps->area);

	if (ret != 0)
		return ret;
	maps->capacity = usual.capacity;
	maps->metadata = maps->area.memory + MLX5SIG_SIDES * LIST_SIZE;
	maps->metadata_size = metadata_size;
	for (size_t side = 0; side < MLX5SIG_SIDES && ret == 0; side++) {
		ret = mlx5sig_create_mkey(device, &longer, &maps->long_mkeys[side]);
		for (size_t slot = 0; slot < slots && ret == 0; slot++)
			ret = mlx5sig_create_mkey(device, &usual, &maps->mkeys[slot][side]);
	}
	return ret;
}

void
mlx5sig_maps_destroy(struct mlx5sig_queue *queue, struct mlx5sig_maps *maps)
{
	for (size_t side = 0; side < MLX5SIG_SIDES; side++) {
		mlx5sig_destroy(queue->device, "mkey", &maps->long_mkeys[side]);
		for (size_t slot = 0; slot < RTE_DIM(maps->mkeys); slot++)
			mlx5sig_destroy(queue->device, "mkey", &maps->mkeys[slot][side]);
	}
	mlx5sig_area_free(queue->device, &maps->area);
}

struct mlx5sig_piece
mlx5sig_map(struct mlx5sig_queue *queue, const struct mlx5sig_maps *maps, enum mlx5sig_side side,
	    const struct mlx5sig_layout *layout)
{
	struct mlx5sig_umr umr = {
		.mkey = maps->mkeys[mlx5sig_queue_next_slot(queue)][side].number,
		.mask = PRM_UMR_LENGTH | PRM_UMR_FREE,
		.layout = *layout,
	};

	if (layout->count <= maps->capacity) {
		mlx5sig_wqe_umr(&queue->rings.sq, queue->rings.umr_flags, &umr, 0, NULL);
	} else {
		umr.mkey = maps->long_mkeys[side].number;
		mlx5sig_wqe_umr_by_pointer(&queue->rings.sq, queue->rings.umr_flags, &umr,
					   maps->area.memory + side * LIST_SIZE,
					   maps->area.object.number);
	}
	return (struct mlx5sig_piece){ .length = mlx5sig_layout_length(layout), .lkey = umr.mkey };
}

static bool
claim_long_mkeys(const struct mlx5sig_queue *queue, struct mlx5sig_maps *maps)
{
	if (maps->long_group - queue->group_head < queue->group_tail - queue->group_head)
		return false;
	maps->long_group = queue->group_tail;
	return true;
}

static inline struct mlx5sig_piece
as_one_range(struct mlx5sig_queue *queue, const struct mlx5sig_maps *maps, enum mlx5sig_side side,
	     const struct mlx5sig_pieces *pieces)
{
	if (pieces->count == 1)
		return pieces->at[0];
	if (pieces->count == 0)
		return (struct mlx5sig_piece){ (uintptr_t)maps->metadata, 0,
					       maps->area.object.number };
	return mlx5sig_map(
		queue, maps, side,
		&(struct mlx5sig_layout){ .pieces = pieces->at, .count = pieces->count });
}

bool
mlx5sig_mmo_post(struct mlx5sig_queue *queue, struct mlx5sig_maps *maps, enum prm_mmo_engine engine,
		 const uint8_t *params, struct mlx5sig_wqe_flags flags)
{
	const uint32_t most = RTE_MAX(queue->source.count, queue->destination.count);
	const struct mlx5sig_piece metadata = {
		.address = (uintptr_t)mlx5sig_mmo_metadata(maps, mlx5sig_queue_next_slot(queue)),
		.lkey = maps->area.object.number,
	};
	struct mlx5sig_piece source, destination;

	if (most > maps->capacity && !claim_long_mkeys(queue, maps))
		return false;
	if (most > 1 && flags.fence == PRM_FENCE_NONE)
		flags.fence = PRM_FENCE_SMALL;
	source = as_one_range(queue, maps, MLX5SIG_SOURCE, &queue->source);
	destination = as_one_range(queue, maps, MLX5SIG_DESTINATION, &queue->destination);
	mlx5sig_wqe_mmo(&queue->rings.sq, flags, engine, params, &metadata, &source, &destination);
	mlx5sig_queue_end_group(queue);
	return true;
}
