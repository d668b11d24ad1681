/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A device's table of memory regions (MRs): registration on demand, and eviction. It allocates
 * with malloc(), because DPDK reports freed memory while it holds the lock of its own heap.
 */

#include "dev/mr.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_eal_memconfig.h>
#include <rte_mempool.h>

#include "dev/cmd.h"
#include "dev/trace.h"

/* The mkey lives while the region has a range; the structure, also while a cache holds it. */
struct mlx5sig_region {
	struct mlx5sig_object object;
	struct mlx5sig_range_list ranges;
	TAILQ_ENTRY(mlx5sig_region) link;
	uint64_t weight;
	size_t holders;
	bool is_kept; /* the application has registered it */
};

static bool
is_evictable(const struct mlx5sig_region *region)
{
	return region->holders == 0 && !region->is_kept;
}

static void
add_range(struct mlx5sig_mr_table *memory, struct mlx5sig_range_node *node)
{
	if (node->range.write_end != 0)
		node->range.write_end = node->range.end;
	mlx5sig_tree_insert(&memory->ranges, node);
	TAILQ_INSERT_TAIL(&node->region->ranges, node, link);
}

static void
remove_range(struct mlx5sig_mr_table *memory, struct mlx5sig_range_node *node)
{
	mlx5sig_tree_remove(&memory->ranges, node);
	TAILQ_REMOVE(&node->region->ranges, node, link);
}

static void
destroy_region(struct mlx5sig_device *device, struct mlx5sig_region *region)
{
	struct mlx5sig_mr_table *memory = &device->memory;

	for (struct mlx5sig_range_node *node = TAILQ_FIRST(&region->ranges), *next; node != NULL;
	     node = next) {
		next = TAILQ_NEXT(node, link);
		remove_range(memory, node);
		free(node);
	}
	mlx5sig_destroy(device, "region", &region->object);
	__atomic_fetch_sub(&memory->region_count, 1, __ATOMIC_RELAXED);
	if (!region->is_kept)
		memory->weight -= region->weight;
	if (is_evictable(region))
		TAILQ_REMOVE(&memory->evictable, region, link);
	if (region->holders == 0)
		free(region);
}

static void
evict_down_to(struct mlx5sig_device *device, uint64_t weight)
{
	for (struct mlx5sig_region *region = TAILQ_FIRST(&device->memory.evictable), *next;
	     region != NULL && device->memory.weight > weight; region = next) {
		next = TAILQ_NEXT(region, link);
		destroy_region(device, region);
	}
}

bool
mlx5sig_mr_has_regions(struct mlx5sig_device *device)
{
	uint64_t weight;

	pthread_mutex_lock(&device->memory.lock);
	weight = device->memory.weight;
	pthread_mutex_unlock(&device->memory.lock);
	return weight != 0;
}

void
mlx5sig_mr_evict(struct mlx5sig_device *device)
{
	pthread_mutex_lock(&device->memory.lock);
	evict_down_to(device, 0);
	/* Busy queues then let go of what their ops no longer use. */
	__atomic_fetch_add(&device->memory.generation, 1, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&device->memory.lock);
}

static struct mlx5sig_range
round_to_pages(uintptr_t start, size_t len, size_t page)
{
	return (struct mlx5sig_range){ RTE_ALIGN_FLOOR(start, page),
				       RTE_ALIGN_CEIL(start + len, page) };
}

static struct mlx5sig_range
pages_under(uintptr_t start, size_t len)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)start);

	return round_to_pages(start, len, list != NULL ? list->page_sz : (size_t)getpagesize());
}

/*
 * Takes in the neighbours that DPDK has mapped: fewer keys, fewer misses. It stops at those that
 * have a key, or each page that is freed and used again would add a key for the whole heap.
 */
static void
extend(const struct mlx5sig_mr_table *memory, struct mlx5sig_range *extent)
{
	struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)extent->start);
	const struct mlx5sig_range gap = mlx5sig_tree_gap(memory->ranges, extent->end);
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
	start = RTE_MAX(extent->start - (behind - 1) * list->page_sz, gap.start);
	end = RTE_MIN(extent->start + ahead * list->page_sz, gap.end);
	extent->start = RTE_MIN(extent->start, start);
	extent->end = RTE_MAX(extent->end, end);
}

static int
add_region(struct mlx5sig_device *device, struct mlx5sig_range range, bool writable,
	   struct mlx5sig_range_node **added)
{
	const size_t len = range.end - range.start;
	const bool is_resident = rte_mem_virt2memseg_list((void *)range.start) != NULL;
	struct mlx5sig_region *region = calloc(1, sizeof(*region));
	struct mlx5sig_range_node *node = calloc(1, sizeof(*node));
	int ret = -ENOMEM;

	evict_down_to(device, MLX5SIG_TABLE_WEIGHT);
	if (region != NULL && node != NULL)
		ret = mlx5sig_register_region(device, (void *)range.start, len, writable,
					      &region->object);
	if (ret != 0) {
		free(region);
		free(node);
		return ret;
	}
	TAILQ_INIT(&region->ranges);
	region->weight = is_resident ? MLX5SIG_LEAST_WEIGHT : RTE_MAX(len, MLX5SIG_LEAST_WEIGHT);
	node->range = (struct mlx5sig_range){ range.start, range.end, writable ? range.end : 0,
					      region->object.number };
	node->region = region;
	add_range(&device->memory, node);
	TAILQ_INSERT_TAIL(&device->memory.evictable, region, link);
	device->memory.weight += region->weight;
	__atomic_fetch_add(&device->memory.region_count, 1, __ATOMIC_RELAXED);
	*added = node;
	return 0;
}

/* The widest extent that the limit on locked memory allows. */
static int
add_widest_region(struct mlx5sig_device *device, const struct mlx5sig_mr_request *request,
		  bool extends, struct mlx5sig_range_node **added)
{
	const struct mlx5sig_range own =
		round_to_pages(request->start, request->len, getpagesize());
	struct mlx5sig_range wide =
		request->is_frugal ? own : pages_under(request->start, request->len);
	int ret;

	if (extends)
		extend(&device->memory, &wide);
	/*
	 * DPDK's memory is a destination sooner or later. Asking to write any other source would
	 * dirty its file, or copy its pages.
	 */
	if (rte_mem_virt2memseg_list((void *)request->start) != NULL) {
		ret = add_region(device, wide, true, added);
		if (ret == -ENOMEM && wide.end - wide.start > own.end - own.start)
			ret = add_region(device, own, true, added);
		if (ret != -EFAULT)
			return ret;
	}
	return add_region(device, own, request->writes, added);
}

static int
find_or_register(struct mlx5sig_device *device, struct mlx5sig_mr_request request, bool extends,
		 struct mlx5sig_range_node **found)
{
	int ret;

	*found = mlx5sig_tree_find(device->memory.ranges, request.start, request.len,
				   request.writes);
	if (*found != NULL)
		return 0;
	ret = add_widest_region(device, &request, extends, found);
	if (ret != -EFAULT || !request.writes)
		return ret;
	request.writes = false;
	return find_or_register(device, request, false, found) == 0 ? -EACCES : -EFAULT;
}

static bool
wraps(uintptr_t start, size_t len)
{
	return start + len <= start || pages_under(start, len).end <= start;
}

int
mlx5sig_mr_hold(struct mlx5sig_device *device, struct mlx5sig_mr_request request,
		struct mlx5sig_range_node *copy)
{
	const bool extends = device->args.extend_regions && !request.is_frugal &&
			     rte_mem_virt2memseg_list((void *)request.start) != NULL;
	struct mlx5sig_range_node *found;
	int ret;

	if (wraps(request.start, request.len))
		return -EFAULT;
	/* Same lock order as DPDK's memory events. It keeps adjacent memsegs from being freed. */
	if (extends)
		rte_mcfg_mem_read_lock();
	pthread_mutex_lock(&device->memory.lock);
	ret = find_or_register(device, request, extends, &found);
	if (ret == 0) {
		if (is_evictable(found->region))
			TAILQ_REMOVE(&device->memory.evictable, found->region, link);
		found->region->holders++;
		__atomic_fetch_add(&device->memory.holds, 1, __ATOMIC_RELAXED);
		copy->range = found->range;
		copy->region = found->region;
		copy->weight =
			found->region->is_kept ? MLX5SIG_LEAST_WEIGHT : found->region->weight;
	}
	pthread_mutex_unlock(&device->memory.lock);
	if (extends)
		rte_mcfg_mem_read_unlock();
	return ret;
}

void
mlx5sig_mr_let_go(struct mlx5sig_device *device, struct mlx5sig_region *region)
{
	pthread_mutex_lock(&device->memory.lock);
	region->holders--;
	__atomic_fetch_sub(&device->memory.holds, 1, __ATOMIC_RELAXED);
	if (region->holders == 0 && TAILQ_EMPTY(&region->ranges))
		free(region);
	else if (is_evictable(region))
		TAILQ_INSERT_TAIL(&device->memory.evictable, region, link);
	pthread_mutex_unlock(&device->memory.lock);
}

int
mlx5sig_mr_register(struct mlx5sig_device *device, uintptr_t start, size_t len)
{
	struct mlx5sig_mr_table *memory = &device->memory;
	struct mlx5sig_range_node *found;
	int ret;

	if (wraps(start, len))
		return -EFAULT;
	pthread_mutex_lock(&memory->lock);
	ret = find_or_register(device, (struct mlx5sig_mr_request){ start, len, true }, false,
			       &found);
	/* What cannot be written has got a key for reading: it may be a source. */
	if (ret == -EACCES)
		ret = 0;
	if (ret == 0 && !found->region->is_kept) {
		if (is_evictable(found->region))
			TAILQ_REMOVE(&memory->evictable, found->region, link);
		found->region->is_kept = true;
		memory->weight -= found->region->weight;
	}
	pthread_mutex_unlock(&memory->lock);
	return ret;
}

/* What is left of a region keeps its key, since ops may be in flight on that part. */
static void
cut_out(struct mlx5sig_device *device, uintptr_t start, uintptr_t end)
{
	struct mlx5sig_mr_table *memory = &device->memory;
	struct mlx5sig_range_node *node;

	while ((node = mlx5sig_tree_find_any(memory->ranges, start, end)) != NULL) {
		struct mlx5sig_range_node *upper =
			node->range.end > end ? malloc(sizeof(*upper)) : NULL;
		struct mlx5sig_region *region = node->region;

		remove_range(memory, node);
		if (upper != NULL) {
			*upper = *node;
			upper->range.start = end;
			add_range(memory, upper);
		}
		if (node->range.start < start) {
			node->range.end = start;
			add_range(memory, node);
		} else {
			free(node);
		}
		/* Release pairs with the acquire in mlx5sig_mr_cache_refresh(). */
		__atomic_fetch_add(&memory->generation, 1, __ATOMIC_RELEASE);
		if (TAILQ_EMPTY(&region->ranges))
			destroy_region(device, region);
	}
}

void
mlx5sig_mr_unregister(struct mlx5sig_device *device, uintptr_t start, size_t len)
{
	const struct mlx5sig_range pages = pages_under(start, len);

	/* In a forked child, the lock may be held by a thread that does not exist. */
	if (device->is_inherited)
		return;
	pthread_mutex_lock(&device->memory.lock);
	cut_out(device, pages.start, pages.end > start ? pages.end : UINTPTR_MAX);
	pthread_mutex_unlock(&device->memory.lock);
}

static void
register_chunk(struct rte_mempool *pool __rte_unused, void *device,
	       struct rte_mempool_memhdr *chunk, unsigned int index __rte_unused)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list(chunk->addr);
	const struct mlx5sig_mr_request request = { (uintptr_t)chunk->addr, chunk->len, true };
	struct mlx5sig_range_node node;

	/* Other memory would need an unregister call from a program that never used it here. */
	if (list != NULL && !list->external && mlx5sig_mr_hold(device, request, &node) == 0)
		mlx5sig_mr_let_go(device, node.region);
}

static void
register_mempool(struct rte_mempool *pool, void *device)
{
	rte_mempool_mem_iter(pool, register_chunk, device);
}

/* A failure is not lost: the op that needs the memory tries again, and reports it. */
void
mlx5sig_mr_register_mempools(struct mlx5sig_device *device)
{
	if (device->args.register_mempools && !device->is_inherited)
		rte_mempool_walk(register_mempool, device);
}

void
mlx5sig_mr_init(struct mlx5sig_mr_table *memory)
{
	*memory = (struct mlx5sig_mr_table){ .lock = PTHREAD_MUTEX_INITIALIZER };
	TAILQ_INIT(&memory->evictable);
}

void
mlx5sig_mr_fini(struct mlx5sig_device *device)
{
	cut_out(device, 0, UINTPTR_MAX);
}
