/* SPDX-License-Identifier: BSD-3-Clause */

/* Registration when pages come and go, cannot be written, or meet a failing adapter. */

#include <sys/mman.h>
#include <unistd.h>

#include "trial.h"

#define PAGE ((size_t)sysconf(_SC_PAGESIZE))

static uint8_t *
page_with(const uint8_t *bytes, size_t len, int protection)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(page, MAP_FAILED);
	memcpy(page, bytes, len);
	assert_int_equal(mprotect(page, PAGE, protection), 0);
	return page;
}

static void
page_free(uint8_t *page)
{
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(page, PAGE), 0);
	munmap(page, PAGE);
}

/* A key that reached over its neighbours again would outlive the page, and so add up. */
static void
freeing_and_reusing_a_page_of_the_heap_leaks_no_region(void **state __rte_unused)
{
	struct device *dev = device_open("mr_ext_memseg_en=1", 8);
	struct trial *trial = TRIAL(dev, XTS_JOB, .len = 512, .in_place = true);
	uint8_t *page = RTE_PTR_ALIGN_CEIL(scratch_alloc(2 * PAGE), PAGE);
	const struct rte_pmd_mlx5sig_counters before = device_counters(dev);

	trial_op(trial)->sym->m_src = chain_over(page, 512);
	for (unsigned int life = 0; life < 20; life++) {
		assert_int_equal(rte_pmd_mlx5sig_memory_unregister(page, PAGE), 0);
		assert_int_equal(device_counters(dev).regions, before.regions);
		assert_int_equal(device_counters(dev).adapter_objects, before.adapter_objects);
		assert_int_equal(op_run(dev, trial->op), SUCCESS);
		assert_int_equal(device_counters(dev).regions, before.regions + 1);
	}
}

static void
adapter_that_cannot_register_is_an_error_and_not_a_bad_op(void **state __rte_unused)
{
	static const enum rte_pmd_mlx5sig_fault faults[] = { RTE_PMD_MLX5SIG_FAULT_COMMAND,
							     RTE_PMD_MLX5SIG_FAULT_ALLOCATION };

	FOR_EACH(fault, faults) {
		/* A region takes two commands. */
		for (uint32_t nth = 1; nth <= 2; nth++) {
			struct device *dev = device_open("", 8);
			struct batch batch = BATCH(dev, 3, PROTECT_JOB, .len = 512);
			struct trial *odd = batch.trials[1];
			uint8_t *page = page_with(odd->source, 512, PROT_READ | PROT_WRITE);
			struct trial *bad = TRIAL(dev, XTS_JOB, .len = 100);

			trial_op(odd)->sym->m_src = chain_over(page, 512);
			device_inject(dev, *fault, nth, 0);
			batch_pump(batch);
			batch_check_but(batch, odd, OP_ERROR);
			assert_logged("cannot register");
			assert_int_equal(device_stats(dev).enqueue_err_count, 0);
			assert_int_equal(device_stats(dev).dequeue_err_count, 1);
			trial_refuse(bad);
			trial_run(odd);
			page_free(page);
			device_remove(dev);
		}
	}
}

static bool
kernel_tells_of_read_only_pages(void)
{
	uint8_t *page = page_with((const uint8_t *)"", 0, PROT_READ);
	const bool tells = madvise(page, 0, MADV_POPULATE_WRITE) == 0 &&
			   madvise(page, PAGE, MADV_POPULATE_WRITE) != 0;

	munmap(page, PAGE);
	return tells;
}

static void
read_only_memory_is_a_source_and_fails_as_a_destination(void **state __rte_unused)
{
	harness_skip_if(!kernel_tells_of_read_only_pages(), "it needs Linux 5.14's",
			"MADV_POPULATE_WRITE");
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		struct batch batch = BATCH(dev, 3, PROTECT_JOB, .len = 1024);
		struct rte_crypto_op **ops = batch_ops(batch);
		struct trial *check = TRIAL(
			dev, .conf = { .flags = CHECK_ONLY, .block_size = 512, .src = { T10DIF } },
			.len = 1024);
		uint8_t *source = page_with(batch.trials[0]->source, 1024, PROT_READ);
		uint8_t *signed_source = page_with(check->source, 1040, PROT_READ);

		ops[0]->sym->m_src = chain_over(source, 1024);
		ops[1]->sym->m_dst = chain_over(signed_source, 1040);
		batch_pump(batch);
		batch_check_but(batch, batch.trials[1], OP_ERROR);
		trial_op(check)->sym->m_src = chain_over(signed_source, 1040);
		trial_run(check);
		page_free(source);
		page_free(signed_source);
		device_remove(dev);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(freeing_and_reusing_a_page_of_the_heap_leaks_no_region),
	TEST(adapter_that_cannot_register_is_an_error_and_not_a_bad_op),
	TEST(read_only_memory_is_a_source_and_fails_as_a_destination),
};

TEST_MAIN(tests)
