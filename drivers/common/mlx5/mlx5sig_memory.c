/* SPDX-License-Identifier: BSD-3-Clause */

/* The tables use the C library's heap: DPDK reports freed memory while it holds its own. */

#include "mlx5sig_memory.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_eal_memconfig.h>
#include <rte_mempool.h>

#include "mlx5sig_commands.h"
#include "mlx5sig_trace.h"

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

/* The highest end among the first count ranges of the table. */
static uintptr_t
reach_of(const struct mlx5sig_ranges *table, size_t count)
{
	return count > 0 ? table->at[count - 1].reach : 0;
}

/* After the ranges from first up to end have changed. */
static void
update_reach(struct mlx5sig_ranges *table, size_t first, size_t end)
{
	for (size_t i = first; i < table->count; i++) {
		const uintptr_t reach = RTE_MAX(reach_of(table, i), table->at[i].end);

		if (i >= end && table->at[i].reach == reach)
			break;
		table->at[i].reach = reach;
	}
}

static void
add_range(struct mlx5sig_ranges *table, const struct mlx5sig_range *range)
{
	const size_t place = count_up_to(table, range->start);

	if (!make_room(table))
		return;
	replace(table, place, place, range);
	update_reach(table, place, place + 1);
	range->region->ranges++;
}

static void
release_region(struct mlx5sig_device *device, struct mlx5sig_region *region)
{
	if (--region->ranges > 0)
		return;
	mlx5sig_destroy(device, "region", &region->object);
	free(region);
	__atomic_fetch_sub(&device->memory.region_count, 1, __ATOMIC_RELAXED);
}

static bool
find_range(const struct mlx5sig_ranges *table, uintptr_t start, size_t len,
	   struct mlx5sig_range *found)
{
	size_t i = count_up_to(table, start);

	if (reach_of(table, i) < start + len)
		return false;
	do
		*found = table->at[--i];
	while (found->end < start + len);
	return true;
}

static struct mlx5sig_range
pages_under(uintptr_t start, size_t len)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)start);
	const size_t page = list != NULL ? list->page_sz : (size_t)getpagesize();

	return (struct mlx5sig_range){ RTE_ALIGN_FLOOR(start, page),
				       RTE_ALIGN_CEIL(start + len, page) };
}

/*
 * Takes in the neighbours that DPDK has mapped: fewer keys, fewer misses. It stops at those that
 * have a key, or each page that is freed and used again would add a key for the whole heap.
 */
static void
extend(const struct mlx5sig_ranges *table, struct mlx5sig_range *extent)
{
	struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)extent->start);
	const size_t below = count_up_to(table, extent->end - 1);
	uintptr_t start, end;
	unsigned int index;
	int ahead, behind;

	if (list == NULL)
		return;
	index = (extent->start - (uintptr_t)list->base_va) / list->page_sz;
	ahead = rte_fbarray_find_contig_used(&list->memseg_arr, index);
	behind = rte_fbarray_find_rev_contig_used(&list->memseg_arr, index);
	if (ahead <= 0 || behind <= 0)
		return;
	start = RTE_MAX(extent->start - (behind - 1) * list->page_sz, reach_of(table, below));
	end = RTE_MIN(extent->start + ahead * list->page_sz,
		      below < table->count ? table->at[below].start : UINTPTR_MAX);
	extent->start = RTE_MIN(extent->start, start);
	extent->end = RTE_MAX(extent->end, end);
}

/* Memory that cannot be written gets a key for reading: it may be a source. */
static int
add_region(struct mlx5sig_device *device, struct mlx5sig_range *range)
{
	int ret = -EFAULT;

	range->region = calloc(1, sizeof(*range->region));
	if (range->region == NULL || !make_room(&device->memory.ranges))
		ret = -ENOMEM;
	for (int writable = 1; writable >= 0 && ret == -EFAULT; writable--)
		ret = device->backend->register_region(
			device->context, &device->pd, (void *)range->start,
			range->end - range->start, writable, &range->region->object);
	mlx5sig_trace_call(device, ret, "register %zu bytes at %p as region 0x%x",
			   (size_t)(range->end - range->start), (void *)range->start,
			   ret == 0 ? range->region->object.number : 0);
	if (ret != 0) {
		free(range->region);
		return ret;
	}
	range->lkey = range->region->object.number;
	add_range(&device->memory.ranges, range);
	__atomic_fetch_add(&device->memory.region_count, 1, __ATOMIC_RELAXED);
	return 0;
}

enum on_miss {
	GIVE_UP,
	REGISTER,
	REGISTER_EXTENDED,
};

static int
look_up(struct mlx5sig_device *device, uintptr_t start, size_t len, enum on_miss on_miss,
	struct mlx5sig_range *found)
{
	struct mlx5sig_range pages = pages_under(start, len);
	int ret = 0;

	if (start + len <= start || pages.end <= pages.start)
		return -EFAULT;
	pthread_mutex_lock(&device->memory.lock);
	if (!find_range(&device->memory.ranges, start, len, found)) {
		if (on_miss == REGISTER_EXTENDED)
			extend(&device->memory.ranges, &pages);
		*found = pages;
		ret = on_miss == GIVE_UP ? -ENOENT : add_region(device, found);
	}
	pthread_mutex_unlock(&device->memory.lock);
	return ret;
}

static int
find_or_register(struct mlx5sig_device *device, uintptr_t start, size_t len,
		 struct mlx5sig_range *found)
{
	int ret = look_up(device, start, len, device->args.extend_regions ? GIVE_UP : REGISTER,
			  found);

	if (ret != -ENOENT)
		return ret;
	/* In the order of DPDK's memory events. It keeps the neighbours from being freed meanwhile.
	 */
	rte_mcfg_mem_read_lock();
	ret = look_up(device, start, len, REGISTER_EXTENDED, found);
	rte_mcfg_mem_read_unlock();
	return ret;
}

int
mlx5sig_memory_register(struct mlx5sig_device *device, uintptr_t start, size_t len)
{
	struct mlx5sig_range range;

	return look_up(device, start, len, REGISTER, &range);
}

/* What is left of a region keeps its key, since ops may be in flight on that part. */
static void
cut_out(struct mlx5sig_device *device, uintptr_t start, uintptr_t end)
{
	struct mlx5sig_ranges *table = &device->memory.ranges;

	/* Backwards, so that the parts put back never come up again. */
	for (size_t i = count_up_to(table, end - 1); reach_of(table, i) > start;) {
		struct mlx5sig_range *range = &table->at[--i];
		struct mlx5sig_range upper = *range;

		if (range->end <= start)
			continue;
		if (range->start < start) {
			range->end = start;
			upper.region->ranges++;
		} else {
			replace(table, i, i + 1, NULL);
		}
		update_reach(table, i, i + 1);
		upper.start = end;
		if (upper.start < upper.end)
			add_range(table, &upper);
		/* Release pairs with the acquire in mlx5sig_cache_refresh(). */
		__atomic_fetch_add(&device->memory.generation, 1, __ATOMIC_RELEASE);
		release_region(device, upper.region);
	}
}

void
mlx5sig_memory_unregister(struct mlx5sig_device *device, uintptr_t start, size_t len)
{
	const struct mlx5sig_range pages = pages_under(start, len);

	pthread_mutex_lock(&device->memory.lock);
	cut_out(device, pages.start, pages.end > start ? pages.end : UINTPTR_MAX);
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
		find_or_register(device, (uintptr_t)chunk->addr, chunk->len, &range);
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
mlx5sig_cache_free(struct mlx5sig_memory_cache *cache)
{
	free(cache->ranges.at);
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
		const int ret = find_or_register(cache->device, start, len, &range);

		if (ret != 0)
			return ret;
		remember(&cache->ranges, &range);
	}
	cache->recent[1] = cache->recent[0];
	cache->recent[0] = range;
	*lkey = range.lkey;
	return 0;
}
