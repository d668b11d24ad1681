/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Every kind of memory that an op may use. softhca would go on working with a stale key, and a
 * card would not, so these tests count the keys.
 */

#include <sys/mman.h>
#include <unistd.h>

#include <rte_dev.h>
#include <rte_eal_memconfig.h>
#include <rte_malloc.h>

#include "trial.h"

#define MIB ((size_t)1 << 20)
#define PAGE ((size_t)sysconf(_SC_PAGESIZE))

/*
 * Without hugepages the EAL is in legacy mode and takes no subscribers to memory events. So this
 * program keeps the list in its place, and sends the events that it would send.
 */
static struct {
	rte_mem_event_callback_t callback;
	void *argument;
} subscribers[4];

int
rte_mem_event_callback_register(const char *name __rte_unused, rte_mem_event_callback_t clb,
				void *arg)
{
	FOR_EACH(subscriber, subscribers) {
		if (subscriber->callback == NULL) {
			subscriber->callback = clb;
			subscriber->argument = arg;
			return 0;
		}
	}
	return -1;
}

int
rte_mem_event_callback_unregister(const char *name __rte_unused, void *arg)
{
	FOR_EACH(subscriber, subscribers) {
		if (subscriber->argument == arg)
			subscriber->callback = NULL;
	}
	return 0;
}

static void
send_memory_event(enum rte_mem_event event, const void *memory, size_t len)
{
	rte_mcfg_mem_write_lock();
	FOR_EACH(subscriber, subscribers) {
		if (subscriber->callback != NULL)
			subscriber->callback(event, memory, len, subscriber->argument);
	}
	rte_mcfg_mem_write_unlock();
}

static uint8_t *
map_at(void *address, size_t len)
{
	void *memory = mmap(address, len, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (address != NULL ? MAP_FIXED : 0), -1, 0);

	assert_ptr_not_equal(memory, MAP_FAILED);
	return memory;
}

/* Encrypts len bytes in place, where the chain has them. */
static void
encrypt_chain(struct device *dev, struct rte_mbuf *chain, uint32_t len)
{
	struct trial *trial = TRIAL(dev, XTS_JOB, .len = len, .in_place = true);
	const uint8_t *next = trial->source;
	struct rte_pmd_mlx5sig_error error;

	for (struct rte_mbuf *segment = chain; segment != NULL; segment = segment->next) {
		memcpy(rte_pktmbuf_mtod(segment, void *), next, segment->data_len);
		next += segment->data_len;
	}
	trial_op(trial)->sym->m_src = chain;
	assert_int_equal(op_run(dev, trial->op), SUCCESS);
	assert_true(memcmp(chain_bytes(chain, len),
			   model_output(&trial->job, trial->source, &error), len) == 0);
	session_free_last(dev);
}

static void
encrypt_at(struct device *dev, void *memory, uint32_t len)
{
	encrypt_chain(dev, chain_over(memory, len), len);
}

/* Starting a device would otherwise register every mempool. */
static struct device *
open_with_no_region(const char *args)
{
	return device_open(text("mr_mempool_reg_en=0%s%s", *args != '\0' ? "," : "", args), 8);
}

static uint64_t
regions(const struct device *dev)
{
	return device_counters(dev).regions;
}

/* Beyond the baseline there are this many regions, each of them a UMEM and a key in softhca. */
static void
assert_regions(const struct device *dev, struct rte_pmd_mlx5sig_counters baseline, uint64_t count)
{
	assert_int_equal(regions(dev) - baseline.regions, count);
	if (baseline.adapter_objects != 0) /* a card does not count them */
		assert_int_equal(device_counters(dev).adapter_objects - baseline.adapter_objects,
				 2 * count);
}

static struct rte_mempool *
pool_new(const char *name, unsigned int count, uint16_t room)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create(name, count, 0, 0, room, SOCKET_ID_ANY);

	assert_non_null(pool);
	return pool;
}

static void
every_mbuf_of_neighbouring_pools_works(void **state __rte_unused)
{
	static const char *const modes[] = { "mr_ext_memseg_en=1", "mr_ext_memseg_en=0" };

	FOR_EACH(args, modes) {
		struct device *dev = device_open(*args, 8);
		struct rte_mempool *pools[] = { pool_new("first", 7, 3200),
						pool_new("second", 7, 3200) };

		FOR_EACH(pool, pools) {
			struct rte_mbuf *mbufs[7];

			assert_int_equal(rte_pktmbuf_alloc_bulk(*pool, mbufs, RTE_DIM(mbufs)), 0);
			FOR_EACH(mbuf, mbufs) {
				assert_non_null(rte_pktmbuf_append(*mbuf, 3072));
				encrypt_chain(dev, *mbuf, 3072);
			}
		}
		if (args == modes)
			assert_int_equal(regions(dev), 1);
		FOR_EACH(pool, pools)
			rte_mempool_free(*pool);
		device_remove(dev);
	}
}

static void
external_buffer_is_found_by_its_address_and_not_its_pool(void **state __rte_unused)
{
	struct device *dev = open_with_no_region("");
	struct rte_mempool *pool = pool_new("roomless", 1, 0);
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);
	struct rte_mbuf_ext_shared_info shared = { 0 };
	uint8_t *buffers[] = { rte_malloc(NULL, 4099, 0), malloc(4099) };

	FOR_EACH(buffer, buffers) {
		mbuf->ol_flags = 0;
		rte_pktmbuf_attach_extbuf(mbuf, *buffer + 3, RTE_BAD_IOVA, 4096, &shared);
		assert_non_null(rte_pktmbuf_append(mbuf, 4096));
		encrypt_chain(dev, mbuf, 4096);
		mbuf->pkt_len = 0;
	}
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(buffers[1], 4099), 0);
	free(buffers[1]);
	rte_free(buffers[0]);
	rte_mempool_free(pool);
}

static void
unregistering_destroys_the_key_and_new_pages_get_a_new_one(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = open_with_no_region(*args);
		struct rte_pmd_mlx5sig_counters baseline = device_counters(dev);
		uint8_t *memory = NULL;

		for (unsigned int life = 0; life < 3; life++) {
			memory = map_at(memory, 2 * PAGE);
			encrypt_at(dev, memory + 5, PAGE);
			encrypt_at(dev, memory + PAGE, PAGE);
			assert_regions(dev, baseline, 1);
			assert_int_equal(rte_pmd_mlx5sig_memory_unregister(memory + PAGE + 9, 1),
					 0);
			/* The other page keeps the old key, which this one must not use again. */
			encrypt_at(dev, map_at(memory + PAGE, PAGE), PAGE);
			assert_regions(dev, baseline, 2);
			assert_int_equal(rte_pmd_mlx5sig_memory_unregister(memory, PAGE), 0);
			assert_regions(dev, baseline, 1);
			assert_int_equal(rte_pmd_mlx5sig_memory_unregister(memory, 2 * PAGE), 0);
			assert_regions(dev, baseline, 0);
		}
		assert_int_equal(device_counters(dev).recoveries, 0);
		munmap(memory, 2 * PAGE);
		device_remove(dev);
	}
}

static void
region_covers_whole_pages_and_no_gap(void **state __rte_unused)
{
	struct device *dev = open_with_no_region("");
	uint8_t *memory = map_at(NULL, 8 * PAGE);
	struct trial *stray = TRIAL(dev, XTS_JOB, .len = 512, .in_place = true);

	munmap(memory + 3 * PAGE, PAGE);
	encrypt_at(dev, memory + 3 * PAGE / 2, PAGE);
	encrypt_at(dev, memory + 4 * PAGE, 512);
	assert_int_equal(regions(dev), 2);
	encrypt_at(dev, memory + PAGE, 512);
	encrypt_at(dev, memory + 3 * PAGE - 512, 512);
	assert_int_equal(regions(dev), 2);

	trial_op(stray)->sym->m_src = chain_over(memory + 3 * PAGE, 512);
	assert_int_equal(op_run(dev, stray->op), INVALID_ARGS);
	stray->op->sym->m_src = chain_over(memory + 3 * PAGE - 511, 512);
	assert_int_equal(op_run(dev, stray->op), INVALID_ARGS);
	assert_int_equal(regions(dev), 2);

	/* A buffer that starts in a region and ends beyond it needs another key. */
	encrypt_at(dev, memory + 5 * PAGE - 100, 512);
	assert_int_equal(device_counters(dev).recoveries, 0);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(memory, 8 * PAGE), 0);
	assert_int_equal(regions(dev), 0);
	munmap(memory, 3 * PAGE);
	munmap(memory + 4 * PAGE, 4 * PAGE);
}

/* 8 MiB that DPDK takes for four pages of 2 MiB. */
static uint8_t *
extmem_new(uint8_t **mapping)
{
	uint8_t *memory;

	*mapping = map_at(NULL, 10 * MIB);
	memory = RTE_PTR_ALIGN_CEIL(*mapping, 2 * MIB);
	assert_int_equal(rte_extmem_register(memory, 8 * MIB, NULL, 0, 2 * MIB), 0);
	return memory;
}

static void
extmem_free(struct device *dev, uint8_t *memory, uint8_t *mapping)
{
	assert_int_equal(rte_dev_dma_unmap(device_info(dev).device, memory, 0, 8 * MIB), 0);
	assert_int_equal(rte_extmem_unregister(memory, 8 * MIB), 0);
	munmap(mapping, 10 * MIB);
}

static void
region_of_dpdk_memory_covers_its_large_pages_or_the_whole_area(void **state __rte_unused)
{
	for (unsigned int extend = 0; extend <= 1; extend++) {
		struct device *dev = open_with_no_region(text("mr_ext_memseg_en=%u", extend));
		uint8_t *mapping;
		uint8_t *memory = extmem_new(&mapping);
		uint64_t first;

		/* The first segment of this chain lies across the boundary at 2 MiB. */
		encrypt_at(dev, memory + 2 * MIB - 512, MIB / 2);
		first = regions(dev);
		encrypt_at(dev, memory + 3 * MIB / 2, MIB);
		encrypt_at(dev, memory, 512);
		encrypt_at(dev, memory + 4 * MIB - 512, 512);
		assert_int_equal(first, 1);
		assert_int_equal(regions(dev), 1);
		encrypt_at(dev, memory + 4 * MIB, 512);
		assert_int_equal(regions(dev), extend ? 1 : 2);
		extmem_free(dev, memory, mapping);
		device_remove(dev);
	}
}

static void
map_and_unmap_external_memory(const char *args)
{
	struct device *dev = open_with_no_region(args);
	struct rte_pmd_mlx5sig_counters baseline = device_counters(dev);

	for (unsigned int mapped_first = 0; mapped_first <= 1; mapped_first++) {
		uint8_t *mapping;
		uint8_t *memory = extmem_new(&mapping);

		if (mapped_first)
			assert_int_equal(
				rte_dev_dma_map(device_info(dev).device, memory, 0, 8 * MIB), 0);
		assert_regions(dev, baseline, mapped_first);
		encrypt_at(dev, memory + MIB, 4096);
		assert_regions(dev, baseline, 1);
		extmem_free(dev, memory, mapping);
		assert_regions(dev, baseline, 0);
	}
	device_remove(dev);
}

static void
dma_unmap_destroys_the_key_of_external_memory(void **state __rte_unused)
{
	map_and_unmap_external_memory("");
	map_and_unmap_external_memory("driver_name=mlx5_pci");
}

static void
memory_that_leaves_a_heap_loses_its_key_on_every_device(void **state __rte_unused)
{
	struct device *devs[] = { open_with_no_region(""), open_with_no_region("exec=thread") };
	struct rte_pmd_mlx5sig_counters baselines[] = { device_counters(devs[0]),
							device_counters(devs[1]) };
	uint8_t *memory = NULL;

	harness_need_own_adapters("count objects for each device");
	assert_int_equal(rte_malloc_heap_create("outside"), 0);
	for (unsigned int life = 0; life < 3; life++) {
		void *buffer;

		memory = map_at(memory, MIB);
		assert_int_equal(rte_malloc_heap_memory_add("outside", memory, MIB, NULL, 0, PAGE),
				 0);
		send_memory_event(RTE_MEM_EVENT_ALLOC, memory, MIB);
		buffer = rte_malloc_socket(NULL, 65536, 0, rte_malloc_heap_get_socket("outside"));
		assert_non_null(buffer);
		for (unsigned int i = 0; i < RTE_DIM(devs); i++) {
			encrypt_at(devs[i], buffer, 65536);
			assert_regions(devs[i], baselines[i], 1);
		}
		rte_free(buffer);
		send_memory_event(RTE_MEM_EVENT_FREE, memory, MIB);
		assert_int_equal(rte_malloc_heap_memory_remove("outside", memory, MIB), 0);
		for (unsigned int i = 0; i < RTE_DIM(devs); i++)
			assert_regions(devs[i], baselines[i], 0);
	}
	assert_int_equal(rte_malloc_heap_destroy("outside"), 0);
	munmap(memory, MIB);
}

static void
registering_beforehand_makes_one_region_on_every_device(void **state __rte_unused)
{
	struct device *devs[] = { open_with_no_region(""), open_with_no_region("") };
	uint8_t *memory = map_at(NULL, MIB);

	assert_int_equal(rte_pmd_mlx5sig_memory_register(memory + 1, MIB - 2), 0);
	assert_int_equal(rte_pmd_mlx5sig_memory_register(memory + PAGE, PAGE), 0);
	FOR_EACH(dev, devs) {
		assert_int_equal(regions(*dev), 1);
		encrypt_at(*dev, memory, MIB);
		assert_int_equal(regions(*dev), 1);
	}
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(memory, MIB), 0);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(memory, MIB), 0);
	munmap(memory, MIB);
	assert_int_equal(rte_pmd_mlx5sig_memory_register(memory, MIB), -EFAULT);
	assert_int_equal(rte_pmd_mlx5sig_memory_register(memory, 0), -EINVAL);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(memory, 0), -EINVAL);
	assert_true(rte_pmd_mlx5sig_memory_register(memory, SIZE_MAX) < 0);
	FOR_EACH(dev, devs)
		assert_int_equal(regions(*dev), 0);
}

static void
thousands_of_regions_stay_registered_side_by_side(void **state __rte_unused)
{
	/* With DPDK's settings, libibverbs reads all of /proc/self/smaps for each region. */
	const size_t count = harness_owns_adapters() ? 3000 : 100;
	struct device *dev = open_with_no_region("");
	struct rte_pmd_mlx5sig_counters baseline = device_counters(dev);
	uint8_t *memory = map_at(NULL, 2 * count * PAGE);

	/* Every other page, in a scattered order, twice. */
	for (unsigned int i = 0; i < 2 * count; i++)
		encrypt_at(dev, memory + i * 1237 % count * 2 * PAGE, 16);
	assert_regions(dev, baseline, count);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(memory, count * PAGE), 0);
	assert_regions(dev, baseline, count / 2);
	for (unsigned int i = 0; i < count; i++)
		encrypt_at(dev, memory + i * 2 * PAGE, 16);
	assert_regions(dev, baseline, count);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(memory, 2 * count * PAGE), 0);
	assert_regions(dev, baseline, 0);
	assert_int_equal(device_counters(dev).recoveries, 0);
	munmap(memory, 2 * count * PAGE);
}

static const struct CMUnitTest tests[] = {
	TEST(every_mbuf_of_neighbouring_pools_works),
	TEST(external_buffer_is_found_by_its_address_and_not_its_pool),
	TEST(unregistering_destroys_the_key_and_new_pages_get_a_new_one),
	TEST(region_covers_whole_pages_and_no_gap),
	TEST(region_of_dpdk_memory_covers_its_large_pages_or_the_whole_area),
	TEST(dma_unmap_destroys_the_key_of_external_memory),
	TEST(memory_that_leaves_a_heap_loses_its_key_on_every_device),
	TEST(registering_beforehand_makes_one_region_on_every_device),
	TEST(thousands_of_regions_stay_registered_side_by_side),
};

TEST_MAIN(tests)
