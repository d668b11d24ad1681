/* SPDX-License-Identifier: BSD-3-Clause */

/* Registration when pages come and go, cannot be written, or meet a failing adapter. */

#include <sys/mman.h>
#include <unistd.h>

#include <rte_memory.h>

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
			struct trial *bad = TRIAL(dev, XTS_JOB, .len = 10);

			trial_op(odd)->sym->m_src = chain_over(page, 512);
			/* The heap's key is kept, for the other two. */
			trial_run(batch.trials[0]);
			assert_int_equal(rte_pmd_mlx5sig_memory_register(odd->source, 512), 0);
			/* A single refusal would only make the driver evict, and try again. */
			device_inject(dev, *fault, nth, nth);
			batch_pump(batch);
			device_inject(dev, *fault, 0, 0);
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

static uint8_t *
mapping_new(size_t len, int protection)
{
	void *mapping =
		mmap(NULL, len, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	assert_ptr_not_equal(mapping, MAP_FAILED);
	return mapping;
}

static void
mapping_free(uint8_t *mapping, size_t len)
{
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(mapping, len), 0);
	munmap(mapping, len);
}

/* Moves a side of a trial that has no cuts into the mapping. */
static struct rte_mbuf *
move_to(struct placement *side, uint8_t *mapping)
{
	memcpy(mapping, side->image, side->image_len);
	return side->chain = chain_over(mapping, side->image_len);
}

/* The sixth op of a burst writes three pages, of which one is read-only for a while. */
static void
protect_a_page_of(struct device *dev, struct job job, unsigned int page, bool was_used)
{
	struct batch batch = batch_new(dev, 9, job);
	struct trial *odd = batch.trials[5];
	struct rte_crypto_op *op = trial_op(odd);
	uint8_t *mapping = mapping_new(4 * PAGE, PROT_READ | PROT_WRITE);

	if (job.conf.dst.flags & SEPARATE) {
		/* The fields end in that page. */
		odd->dst.fields = memcpy(mapping + page * PAGE + (page == 0 ? 0 : -16),
					 odd->dst.fields_image, odd->dst.fields_len);
		op_sig(op)->dst.fields = odd->dst.fields;
	} else {
		op->sym->m_dst = move_to(&odd->dst, mapping);
	}
	if (was_used)
		trial_run(odd);
	assert_int_equal(mprotect(mapping + page * PAGE, PAGE, PROT_READ), 0);
	batch_pump(batch);
	assert_int_equal(op->status, OP_ERROR);
	for (unsigned int i = 0; i < batch.count; i++)
		if (batch.trials[i] != odd)
			trial_check(batch.trials[i]);
	assert_int_equal(mprotect(mapping + page * PAGE, PAGE, PROT_READ | PROT_WRITE), 0);
	trial_run(odd);
	mapping_free(mapping, 4 * PAGE);
	sessions_free(dev);
	scratch_reset();
}

static void
read_only_page_fails_its_op_alone_until_it_is_writable(void **state __rte_unused)
{
	const struct job jobs[] = {
		{ XTS_JOB, .len = 3 * PAGE },
		{ PROTECT_JOB, .len = 3 * PAGE },
		{ RECOVER_JOB, .len = 3 * PAGE },
		{ .conf = { .block_size = 512, .dst = { T10DIF, .flags = SEPARATE } },
		  .len = 3 * PAGE },
		{ XTS_JOB, .conf.dst = { MESSAGE_CRC }, .len = 3 * PAGE },
	};

	harness_need_own_adapters("write to pages that nobody has pinned");
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 16);

		FOR_EACH(job, jobs) {
			for (unsigned int page = 0; page < 3; page++) {
				protect_a_page_of(dev, *job, page, false);
				protect_a_page_of(dev, *job, page, true);
			}
		}
		device_remove(dev);
	}
}

static void
read_only_page_fails_a_gcm_op_alone_until_it_is_writable(void **state __rte_unused)
{
	const size_t len = 3 * PAGE;
	uint8_t *plain = random_bytes(len), *cipher = scratch_alloc(len), tag[16];

	harness_need_own_adapters("write to pages that nobody has pinned");
	ref_gcm_encrypt(counting_key, 16, filled(0, 12), NULL, 0, plain, cipher, len, tag);
	for (unsigned int variant = 0; variant < 16; variant++) {
		const bool decrypts = variant & 2, was_used = variant & 4, is_wary = variant & 8;
		struct device *dev = device_open(every_exec_mode[variant & 1], 8);
		struct rte_crypto_sym_xform xform = gcm_xform(counting_key, 16, 0, 16);
		const uint8_t *due = decrypts ? plain : cipher;
		uint8_t *mapping = mapping_new(3 * len, PROT_READ | PROT_WRITE);
		struct rte_crypto_op *ops[3];

		if (decrypts)
			xform.aead.op = RTE_CRYPTO_AEAD_OP_DECRYPT;
		FOR_EACH(op, ops) {
			*op = op_new(session_new(dev, xform));
			memset(op_iv(*op), 0, 12);
			(*op)->sym->m_src = chain_new(decrypts ? cipher : plain, len, NULL);
			(*op)->sym->m_dst = chain_over(mapping + (op - ops) * len, len);
			(*op)->sym->aead.data.length = len;
			(*op)->sym->aead.digest.data = scratch_copy(decrypts ? tag : plain, 16);
		}
		if (was_used)
			assert_int_equal(op_run(dev, ops[1]), SUCCESS);
		/* After a wrong tag the driver, not the adapter, writes the destination. */
		if (decrypts && is_wary) {
			ops[0]->sym->aead.digest.data[0] ^= 1;
			assert_int_equal(op_run(dev, ops[0]), RTE_CRYPTO_OP_STATUS_AUTH_FAILED);
			ops[0]->sym->aead.digest.data[0] ^= 1;
		}
		memset(mapping, 0, 3 * len);
		assert_int_equal(mprotect(mapping + len + PAGE, PAGE, PROT_READ), 0);
		assert_true(ops_pump(dev, 0, ops, RTE_DIM(ops)));
		assert_int_equal(ops[1]->status, OP_ERROR);
		assert_int_equal(mprotect(mapping + len + PAGE, PAGE, PROT_READ | PROT_WRITE), 0);
		op_run(dev, ops[1]);
		FOR_EACH(op, ops) {
			assert_int_equal((*op)->status, SUCCESS);
			assert_memory_equal(mapping + (op - ops) * len, due, len);
			assert_memory_equal((*op)->sym->aead.digest.data, tag, 16);
		}
		mapping_free(mapping, 3 * len);
		device_remove(dev);
	}
}

/* The adapter writes only the guard, which starts the field. The driver writes the tags. */
static void
read_only_end_of_a_wide_field_fails_its_op_alone(void **state __rte_unused)
{
	harness_need_own_adapters("write to pages that nobody has pinned");
	for (unsigned int variant = 0; variant < 4; variant++) {
		struct device *dev = device_open(every_exec_mode[variant & 1], 8);
		struct batch batch = BATCH(
			dev, 3,
			.conf = { .block_size = 4096,
				  .dst = { variant & 2 ? NVME32 : NVME64, .flags = SEPARATE } },
			.len = 4096);
		struct trial *odd = batch.trials[1];
		struct rte_crypto_op *op = trial_op(odd);
		uint8_t *mapping = mapping_new(2 * PAGE, PROT_READ | PROT_WRITE);

		odd->dst.fields =
			memcpy(mapping + PAGE - 8, odd->dst.fields_image, odd->dst.fields_len);
		op_sig(op)->dst.fields = odd->dst.fields;
		trial_run(odd);
		assert_int_equal(mprotect(mapping + PAGE, PAGE, PROT_READ), 0);
		batch_pump(batch);
		assert_int_equal(op->status, OP_ERROR);
		assert_logged("no longer mapped, or not writable");
		assert_int_equal(device_stats(dev).dequeue_err_count, 1);
		trial_check(batch.trials[0]);
		trial_check(batch.trials[2]);
		assert_int_equal(mprotect(mapping + PAGE, PAGE, PROT_READ | PROT_WRITE), 0);
		trial_run(odd);
		mapping_free(mapping, 2 * PAGE);
		device_remove(dev);
	}
}

static void
read_only_source_logs_nothing(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct trial *trial = TRIAL(dev, XTS_JOB, .len = 1024);
	uint8_t *page = page_with(trial->source, 1024, PROT_READ);

	trial_op(trial)->sym->m_src = chain_over(page, 1024);
	log_clear();
	trial_run(trial);
	assert_string_equal(log_text(), "");
	page_free(page);
}

static void
queues_pass_more_memory_than_may_be_locked(void **state __rte_unused)
{
	const unsigned int queues = 3, count = 100;
	const size_t share = 32 << 10;

	harness_need_own_adapters("limit locked memory");
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_probe(text("%s,memlock_kib=1024", *args));

		assert_int_equal(device_start(dev, queues, 64), 0);
		log_clear();
		for (unsigned int round = 0; round < 2 * queues; round++) {
			struct batch batch = BATCH(dev, count, PROTECT_JOB, .len = share / 2);
			uint8_t *mapping = mapping_new(count * share, PROT_READ | PROT_WRITE);
			struct rte_crypto_op **ops = batch_ops(batch);

			for (unsigned int i = 0; i < count; i++)
				ops[i]->sym->m_dst =
					move_to(&batch.trials[i]->dst, mapping + i * share);
			assert_true(ops_pump(dev, round % queues, ops, count));
			batch_check(batch);
			mapping_free(mapping, count * share);
			scratch_reset();
		}
		assert_string_equal(log_text(), "");
		device_remove(dev);
	}
}

static void
op_waits_for_memory_that_another_queue_has_in_flight(void **state __rte_unused)
{
	struct device *dev;
	struct batch hog;
	struct trial *late;
	struct rte_crypto_op *op;

	harness_need_own_adapters("limit locked memory");
	dev = device_probe("memlock_kib=1024,mr_mempool_reg_en=0");
	assert_int_equal(device_start(dev, 2, 64), 0);
	hog = BATCH(dev, 64, XTS_JOB, .len = 32768);
	late = TRIAL(dev, XTS_JOB, .len = 8 << 15, .src_cuts = cuts_every(1 << 15, 8),
		     .dst_cuts = cuts_every(1 << 15, 8));
	op = trial_op(late);
	ops_enqueue(dev, batch_ops(hog), hog.count);
	assert_int_equal(rte_cryptodev_enqueue_burst(dev->id, 1, &op, 1), 1);
	for (unsigned int poll = 0; poll < 20; poll++)
		assert_int_equal(rte_cryptodev_dequeue_burst(dev->id, 1, &op, 1), 0);
	ops_collect(dev, hog.ops, hog.count);
	while (rte_cryptodev_dequeue_burst(dev->id, 1, &op, 1) == 0)
		continue;
	batch_check(hog);
	trial_check(late);
}

static void
key_for_the_whole_heap_gives_way_to_an_op_that_needs_the_room(void **state __rte_unused)
{
	const size_t len = 768 << 10;
	struct device *dev;
	struct trial *trial;
	uint8_t *mapping;

	harness_need_own_adapters("limit locked memory");
	dev = device_open(text("memlock_kib=%zu", (size_t)(rte_eal_get_physmem_size() >> 10) + 512),
			  8);
	trial = TRIAL(dev, XTS_JOB, .len = len, .src_cuts = cuts_every(32768, 24),
		      .dst_cuts = cuts_every(32768, 24));
	mapping = mapping_new(len, PROT_READ | PROT_WRITE);
	trial_op(trial)->sym->m_src = chain_over(memcpy(mapping, trial->source, len), len);
	trial_run(trial);
	mapping_free(mapping, len);
}

static void
new_queue_pairs_take_locked_memory_from_past_ops(void **state __rte_unused)
{
	const size_t len = 65536;
	struct device *dev;

	harness_need_own_adapters("limit locked memory");
	dev = device_open("memlock_kib=1024,mr_mempool_reg_en=0", 8);
	/* Each round leaves another share of the limit with the regions of ops. */
	for (unsigned int round = 0; round < 12; round++) {
		const unsigned int count = 14 + round;
		uint8_t *mapping = mapping_new(count * 2 * len, PROT_READ | PROT_WRITE);

		for (unsigned int i = 0; i < count; i++) {
			struct trial *trial = TRIAL(dev, XTS_JOB, .len = len / 2);

			trial_op(trial)->sym->m_dst = move_to(&trial->dst, mapping + i * 2 * len);
			trial_run(trial);
		}
		rte_cryptodev_stop(dev->id);
		assert_int_equal(device_start(dev, 3, 64), 0);
		mapping_free(mapping, count * 2 * len);
		rte_cryptodev_stop(dev->id);
		assert_int_equal(device_start(dev, 1, 8), 0);
	}
}

static void
op_that_can_never_be_locked_fails_alone_and_names_the_limit(void **state __rte_unused)
{
	const size_t len = 2 << 20;

	harness_need_own_adapters("limit locked memory");
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(text("%s,memlock_kib=1024", *args), 8);
		struct batch batch = BATCH(dev, 3, XTS_JOB, .len = 512, .in_place = true);
		struct rte_crypto_op **ops = batch_ops(batch);
		uint8_t *mapping = mapping_new(len, PROT_READ | PROT_WRITE);

		ops[1]->sym->m_src = chain_over(mapping, len);
		ops[1]->sym->cipher.data.length = len;
		batch_pump(batch);
		batch_check_but(batch, batch.trials[1], OP_ERROR);
		assert_logged("cannot register", "ulimit -l");
		mapping_free(mapping, len);
		device_remove(dev);
	}
}

static void
long_walk_keeps_a_bounded_number_of_regions(void **state __rte_unused)
{
	const size_t bound = 140000, pages = 2 * bound;
	struct device *dev;
	struct trial *trial;
	struct rte_mbuf *source;
	uint8_t *mapping;

	harness_need_own_adapters("register many regions quickly");
	dev = device_open("", 8);
	trial = TRIAL(dev, XTS_JOB, .len = 512, .data = filled(0, 512));
	mapping = mapping_new(pages * PAGE, PROT_READ);
	source = trial_op(trial)->sym->m_src = chain_over(mapping, 512);
	/* It ends on pages whose regions have been evicted. */
	for (size_t i = 0; i < pages + 100; i++) {
		source->buf_addr = mapping + i % pages * PAGE;
		assert_int_equal(op_run(dev, trial->op), SUCCESS);
	}
	trial_check(trial);
	assert_in_range(device_counters(dev).regions, 1, bound);
	assert_string_equal(log_text(), "");
	mapping_free(mapping, pages * PAGE);
	assert_in_range(device_counters(dev).regions, 1, 4);
}

static const struct CMUnitTest tests[] = {
	TEST(freeing_and_reusing_a_page_of_the_heap_leaks_no_region),
	TEST(adapter_that_cannot_register_is_an_error_and_not_a_bad_op),
	TEST(read_only_memory_is_a_source_and_fails_as_a_destination),
	TEST(read_only_page_fails_its_op_alone_until_it_is_writable),
	TEST(read_only_page_fails_a_gcm_op_alone_until_it_is_writable),
	TEST(read_only_end_of_a_wide_field_fails_its_op_alone),
	TEST(read_only_source_logs_nothing),
	TEST(queues_pass_more_memory_than_may_be_locked),
	TEST(op_waits_for_memory_that_another_queue_has_in_flight),
	TEST(key_for_the_whole_heap_gives_way_to_an_op_that_needs_the_room),
	TEST(new_queue_pairs_take_locked_memory_from_past_ops),
	TEST(op_that_can_never_be_locked_fails_alone_and_names_the_limit),
	TEST(long_walk_keeps_a_bounded_number_of_regions),
};

TEST_MAIN(tests)
