/* SPDX-License-Identifier: BSD-3-Clause */

/* The tables use the C library's heap: DPDK reports freed memory while it holds its own. */

#include "mlx5sig_memory.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_eal_memconfig.h>
#include <rte_mempool.h>

#include "mlx5sig_commands.h"

struct mlx5sig_region {
	struct mlx5sig_object object;
	size_t ranges;
};

/* The number of ranges that start at or before the address. */
static size_t
count_up_to(const struct mlx5sig_ranges *ranges, uintptr_t address)
{
	size_t low = 0, high = ranges->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (ranges->at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool
make_room(struct mlx5sig_ranges *ranges)
{
	const size_t capacity = 2 * ranges->capacity + 16;
	struct mlx5sig_range *grown;

	if (ranges->count < ranges->capacity)
		return true;
	grown = reallocarray(ranges->at, capacity, sizeof(*grown));
	if (grown == NULL)
		return false;
	ranges->at = grown;
	ranges->capacity = capacity;
	return true;
}

/* Puts a range, or with NULL nothing, in place of those from first up to end. */
static void
replace(struct mlx5sig_ranges *ranges, size_t first, size_t end, const struct mlx5sig_range *range)
{
	const size_t kept = first + (range != NULL);

	memmove(&ranges->at[kept], &ranges->at[end], (ranges->count - end) * sizeof(*range));
	ranges->count = kept + (ranges->count - end);
	if (range != NULL)
		ranges->at[first] = *range;
}

static bool
add_range(struct mlx5sig_memory *memory, const struct mlx5sig_range *range)
{
	const size_t place = count_up_to(&memory->ranges, range->start);

	if (!make_room(&memory->ranges))
		return false;
	replace(&memory->ranges, place, place, range);
	memory->longest = RTE_MAX(memory->longest, range->end - range->start);
	range->region->ranges++;
	return true;
}

static void
release_region(struct mlx5sig_device *device, struct mlx5sig_region *region)
{
	if (--region->ranges > 0)
		return;
	mlx5sig_destroy(device, &region->object);
	free(region);
	__atomic_fetch_sub(&device->memory.region_count, 1, __ATOMIC_RELAXED);
}

static bool
find_range(const struct mlx5sig_memory *memory, uintptr_t start, size_t len,
	   struct mlx5sig_range *found)
{
	for (size_t i = count_up_to(&memory->ranges, start); i-- > 0;) {
		*found = memory->ranges.at[i];
		if (mlx5sig_range_holds(found, start, len))
			return true;
		if (start - found->start >= memory->longest)
			break;
	}
	return false;
}

/* The pages under the bytes and, if DPDK knows them, their neighbours: fewer keys, fewer misses. */
static struct mlx5sig_range
choose_extent(const struct mlx5sig_device *device, uintptr_t start, size_t len)
{
	struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)start);
	const size_t page = list != NULL ? list->page_sz : (size_t)getpagesize();
	struct mlx5sig_range extent = {
		.start = RTE_ALIGN_FLOOR(start, page),
		.end = RTE_ALIGN_CEIL(start + len, page),
	};

	if (list != NULL && device->args.extend_regions) {
		const unsigned int index = (start - (uintptr_t)list->base_va) / page;
		const int ahead = rte_fbarray_find_contig_used(&list->memseg_arr, index);
		const int behind = rte_fbarray_find_rev_contig_used(&list->memseg_arr, index);

		if (ahead > 0 && behind > 0) {
			extent.end = RTE_MAX(extent.end, extent.start + ahead * page);
			extent.start -= (behind - 1) * page;
		}
	}
	return extent;
}

static int
add_region(struct mlx5sig_device *device, struct mlx5sig_range *range)
{
	int ret;

	if (range->end <= range->start)
		return -EFAULT;
	range->region = calloc(1, sizeof(*range->region));
	if (range->region == NULL || !make_room(&device->memory.ranges))
		ret = -ENOMEM;
	else
		ret = device->backend->register_region(
			device->context, &device->pd, (void *)range->start,
			range->end - range->start, &range->region->object);
	if (ret != 0) {
		free(range->region);
		return ret;
	}
	range->lkey = range->region->object.number;
	add_range(&device->memory, range);
	__atomic_fetch_add(&device->memory.region_count, 1, __ATOMIC_RELAXED);
	return 0;
}

int
mlx5sig_memory_register(struct mlx5sig_device *device, uintptr_t start, size_t len,
			struct mlx5sig_range *found)
{
	int ret = 0;

	if (start + len < start)
		return -EFAULT;
	/* In the order of DPDK's memory events. It keeps the neighbours from being freed meanwhile.
	 */
	rte_mcfg_mem_read_lock();
	pthread_mutex_lock(&device->memory.lock);
	if (!find_range(&device->memory, start, len, found)) {
		*found = choose_extent(device, start, len);
		ret = add_region(device, found);
	}
	pthread_mutex_unlock(&device->memory.lock);
	rte_mcfg_mem_read_unlock();
	return ret;
}

/* What is left of a region keeps its key, since ops may be in flight on that part. */
static void
cut_out(struct mlx5sig_device *device, uintptr_t start, uintptr_t end)
{
	struct mlx5sig_memory *memory = &device->memory;

	/* Backwards, so that the parts put back never come up again. */
	for (size_t i = count_up_to(&memory->ranges, end - 1); i-- > 0;) {
		struct mlx5sig_range *range = &memory->ranges.at[i];
		struct mlx5sig_range upper = *range;

		if (range->start < start && start - range->start >= memory->longest)
			break;
		if (range->end <= start)
			continue;
		if (range->start < start) {
			range->end = start;
			upper.region->ranges++;
		} else {
			replace(&memory->ranges, i, i + 1, NULL);
		}
		upper.start = end;
		if (upper.start < upper.end)
			add_range(memory, &upper);
		/* Release pairs with the acquire in mlx5sig_cache_refresh(). */
		__atomic_fetch_add(&memory->generation, 1, __ATOMIC_RELEASE);
		release_region(device, upper.region);
	}
}

void
mlx5sig_memory_unregister(struct mlx5sig_device *device, uintptr_t start, size_t len)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)start);
	const size_t page = list != NULL ? list->page_sz : (size_t)getpagesize();
	const uintptr_t end = RTE_ALIGN_CEIL(start + len, page);

	pthread_mutex_lock(&device->memory.lock);
	cut_out(device, RTE_ALIGN_FLOOR(start, page), end > start ? end : UINTPTR_MAX);
	pthread_mutex_unlock(&device->memory.lock);
}

static void
register_chunk(struct rte_mempool *pool __rte_unused, void *device,
	       struct rte_mempool_memhdr *chunk, unsigned int index __rte_unused)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list(chunk->addr);
	struct mlx5sig_range range;

	/* Other memory would need an unregister call from a program that never used it here. */
	if (list != NULL && !list->external)
		mlx5sig_memory_register(device, (uintptr_t)chunk->addr, chunk->len, &range);
}

static void
register_mempool(struct rte_mempool *pool, void *device)
{
	rte_mempool_mem_iter(pool, register_chunk, device);
}

/* A failure is not lost: the op that needs the memory tries again, and reports it. */
void
mlx5sig_memory_register_mempools(struct mlx5sig_device *device)
{
	if (device->args.register_mempools)
		rte_mempool_walk(register_mempool, device);
}

void
mlx5sig_memory_init(struct mlx5sig_memory *memory)
{
	*memory = (struct mlx5sig_memory){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void
mlx5sig_memory_fini(struct mlx5sig_device *device)
{
	cut_out(device, 0, UINTPTR_MAX);
	free(device->memory.ranges.at);
}

void
mlx5sig_cache_clear(struct mlx5sig_memory_cache *cache)
{
	free(cache->ranges.at);
	*cache = (struct mlx5sig_memory_cache){ .device = cache->device };
}

/* No cached range holds the new one, or it would have been found. Those inside it go. */
static void
remember(struct mlx5sig_ranges *ranges, const struct mlx5sig_range *range)
{
	const size_t first = range->start == 0 ? 0 : count_up_to(ranges, range->start - 1);
	size_t end = first;

	while (end < ranges->count && ranges->at[end].end <= range->end)
		end++;
	if (make_room(ranges))
		replace(ranges, first, end, range);
}

int
mlx5sig_cache_search(struct mlx5sig_memory_cache *cache, uintptr_t start, size_t len,
		     uint32_t *lkey)
{
	const size_t before = count_up_to(&cache->ranges, start);
	struct mlx5sig_range range;

	if (before > 0 && mlx5sig_range_holds(&cache->ranges.at[before - 1], start, len)) {
		range = cache->ranges.at[before - 1];
	} else {
		const int ret = mlx5sig_memory_register(cache->device, start, len, &range);

		if (ret != 0)
			return ret;
		remember(&cache->ranges, &range);
	}
	cache->recent[1] = cache->recent[0];
	cache->recent[0] = range;
	*lkey = range.lkey;
	return 0;
}
