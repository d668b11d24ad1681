/* SPDX-License-Identifier: BSD-3-Clause */

/* A device's arguments, capabilities and life, with each step of its set-up failing in turn. */

#include "allocations.h"
#include "trial.h"

static void
bad_argument_is_named_and_leaves_no_device(void **state __rte_unused)
{
	static const char *const cases[][2] = {
		{ "keytag", "keytag" },
		{ "keytag=", "keytag" },
		{ "keytag=12x", "12x" },
		{ "keytag=-1", "keytag" },
		{ "keytag=0x10000000000000000", "keytag" },
		{ "modle=bf3", "modle" },
		{ "model=bf9", "bf9" },
		{ "exec=later", "later" },
		{ "cpu=sse", "sse" },
		{ "keys=both", "both" },
		{ "max_segs_num=0", "max_segs_num" },
		{ "max_segs_num=45", "44" },
		{ "data_unit=15", "15" },
		{ "bench_sig=md5", "md5" },
		{ "cqe_size=96", "96" },
		{ "driver_name=qat", "mlx5_pci" },
		{ "timeout_ms=soon", "soon" },
		{ "keys=wrapped,wcs_file=/proc/self/absent", "/proc/self/absent" },
	};

	harness_need_own_adapters("give it bad arguments");
	FOR_EACH(c, cases) {
		if (device_probe((*c)[0]) != NULL)
			fail_msg("%s was accepted", (*c)[0]);
		assert_int_equal(log_driver_lines(), 1);
		assert_logged((*c)[1]);
		assert_int_equal(rte_cryptodev_count(), 0);
	}
}

static void
no_arguments_or_the_stock_drivers_give_a_working_device(void **state __rte_unused)
{
	static const char *const cases[] = {
		NULL,
		"",
		"class=crypto,algo=0,crypto_mode=full_capable,probe_opt_en=0,keytag=0x1122334455667788",
		"sq_db_nc=1,mr_ext_memseg_en=0,mr_mempool_reg_en=0,sys_mem_en=1,max_segs_num=8",
		"tx_db_nc=2,credential_id=0,import_kek_id=0,socket_id=0,max_nb_queue_pairs=2",
	};

	FOR_EACH(args, cases) {
		struct device *dev = device_open(*args, 8);

		RUN(dev, PROTECT_JOB, .len = 1024);
		device_remove(dev);
	}
}

static const struct rte_cryptodev_symmetric_capability *
cipher_capability(const struct device *dev, enum rte_crypto_cipher_algorithm algo)
{
	struct rte_cryptodev_sym_capability_idx index = { RTE_CRYPTO_SYM_XFORM_CIPHER, { algo } };

	return rte_cryptodev_sym_capability_get(dev->id, &index);
}

static void
capability_list_ends_and_every_model_offers_xts(void **state __rte_unused)
{
	const uint64_t flags =
		RTE_CRYPTODEV_FF_SYMMETRIC_CRYPTO | RTE_CRYPTODEV_FF_IN_PLACE_SGL |
		RTE_CRYPTODEV_FF_OOP_SGL_IN_SGL_OUT | RTE_CRYPTODEV_FF_OOP_SGL_IN_LB_OUT |
		RTE_CRYPTODEV_FF_OOP_LB_IN_SGL_OUT | RTE_CRYPTODEV_FF_OOP_LB_IN_LB_OUT |
		RTE_CRYPTODEV_FF_CIPHER_MULTIPLE_DATA_UNITS;

	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		const struct rte_cryptodev_capabilities *list = device_info(dev).capabilities;
		unsigned int count = 0;

		for (; list[count].op != RTE_CRYPTO_OP_TYPE_UNDEFINED; count++)
			assert_true(count < 5 && list[count].op == RTE_CRYPTO_OP_TYPE_SYMMETRIC);
		assert_null(cipher_capability(dev, RTE_CRYPTO_CIPHER_AES_CBC));
		assert_non_null(cipher_capability(dev, RTE_CRYPTO_CIPHER_NULL));
		assert_non_null(cipher_capability(dev, RTE_CRYPTO_CIPHER_AES_XTS));
		assert_int_equal(device_info(dev).feature_flags & flags, flags);
		device_remove(dev);
	}
}

static void
advertised_key_sizes_are_exactly_those_accepted(void **state __rte_unused)
{
	for (unsigned int wrapped = 0; wrapped <= 1; wrapped++) {
		struct device *dev = device_open(wrapped ? "keys=wrapped" : "keys=plain", 8);
		const struct rte_cryptodev_symmetric_capability *xts =
			cipher_capability(dev, RTE_CRYPTO_CIPHER_AES_XTS);

		assert_int_equal(
			!!(device_info(dev).feature_flags & RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY),
			wrapped);
		for (uint16_t len = 24; len <= 96; len += 8) {
			bool valid = wrapped ? len == 48 || len == 80 : len == 32 || len == 64;
			uint8_t *key = random_bytes(len), *plain = filled(0, len);

			/* The last 8 bytes to be wrapped are the device's key tag. */
			memcpy(plain, key, len - 16);
			if (wrapped)
				ref_key_wrap(filled(0, 16), 16, plain, len - 8, key);
			assert_int_equal(rte_cryptodev_sym_capability_check_cipher(xts, len, 16) ==
						 0,
					 valid);
			assert_int_equal(session_try(dev, xts_xform(key, len, 0)) != NULL, valid);
		}
		device_remove(dev);
	}
}

/* As SPDK does, this closes the device with no queue released. Regions outlast that. */
static void
assert_close_leaves(struct device *dev, uint64_t objects)
{
	sessions_free(dev);
	rte_cryptodev_stop(dev->id);
	assert_int_equal(rte_cryptodev_close(dev->id), 0);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister((void *)1, SIZE_MAX / 2), 0);
	assert_int_equal(device_counters(dev).keys, 0);
	assert_int_equal(device_counters(dev).adapter_objects, objects);
}

static void
hundred_device_lives_leak_nothing(void **state __rte_unused)
{
	unsigned int files = open_files();
	size_t bytes = allocated_bytes();

	for (unsigned int life = 0; life < harness_rounds(100); life++) {
		struct device *dev = device_probe(every_adapter[life % RTE_DIM(every_adapter)]);
		uint64_t objects = device_counters(dev).adapter_objects;

		assert_int_equal(device_start(dev, 2, 64), 0);
		RUN(dev, PROTECT_JOB, .len = 1024);
		harness_skip_if_card_lacks(objects == 0, "a count of its objects");
		assert_true(device_counters(dev).adapter_objects > objects);
		assert_close_leaves(dev, objects);
		device_remove(dev);
		assert_int_equal(allocated_bytes(), bytes);
	}
	assert_int_equal(open_files(), files);
	assert_int_equal(rte_cryptodev_count(), 0);
}

static void
setting_a_device_up_again_leaks_nothing(void **state __rte_unused)
{
	struct device *dev = device_open("", 64);
	void *session = RUN(dev, PROTECT_JOB, .len = 512)->job.session;
	uint64_t objects = device_counters(dev).adapter_objects;
	size_t bytes = allocated_bytes();

	for (unsigned int round = 0; round < 20; round++) {
		rte_cryptodev_stop(dev->id);
		assert_int_equal(device_configure(dev, 3), 0);
		assert_int_equal(device_queue_setup(dev, 2, 4096), 0);
		assert_int_equal(device_queue_setup(dev, 2, 8), 0);
		if (round % 2 == 0)
			assert_int_equal(rte_cryptodev_close(dev->id), 0);
		assert_int_equal(device_start(dev, 1, 64), 0);
		RUN(dev, PROTECT_JOB, .session = session, .len = 512);
		assert_int_equal(device_counters(dev).adapter_objects, objects);
	}
	/* DPDK pads a block that nearly fills a hole, but by less than any leak of a round adds up
	 * to. */
	assert_in_range(allocated_bytes(), bytes - 1024, bytes + 1024);
}

/* Whatever fails must say so, and work at the second attempt. */
static void
run_despite_one_failure(struct device *dev, const struct job *job)
{
	struct rte_pmd_mlx5sig_conf conf = conf_complete(job->conf);
	struct job with_session = *job;
	struct trial *trial;

	with_session.session = session_try(dev, job_xform(job));
	if (with_session.session == NULL)
		with_session.session = session_new(dev, job_xform(job));
	if (rte_pmd_mlx5sig_session_set(dev->id, with_session.session, &conf) != 0)
		assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, with_session.session, &conf),
				 0);
	trial = trial_new(dev, with_session);
	if (op_run(dev, trial_op(trial)) == SUCCESS) {
		trial_check(trial);
	} else {
		assert_true(log_driver_lines() > 0);
		trial_run(trial);
	}
}

/* Returns whether the driver logged a failure. */
static bool
live_despite_one_failure(const char *args)
{
	static const struct job jobs[] = {
		{ PROTECT_JOB, .len = 1024 },
		{ .conf = { .flags = CHECK_ONLY, .block_size = 512, .src = { T10DIF } },
		  .len = 8192 },
	};
	size_t bytes = allocated_bytes();
	struct device *dev;

	log_clear();
	dev = device_probe(args);
	if (dev == NULL) {
		assert_true(log_driver_lines() > 0);
	} else {
		uint64_t objects = device_counters(dev).adapter_objects;

		if (device_start(dev, 1, 4) != 0) {
			assert_true(log_driver_lines() > 0);
			assert_int_equal(device_start(dev, 1, 4), 0);
		}
		FOR_EACH(job, jobs)
			run_despite_one_failure(dev, job);
		assert_close_leaves(dev, objects);
		device_remove(dev);
	}
	assert_int_equal(rte_cryptodev_count(), 0);
	assert_int_equal(allocated_bytes(), bytes);
	scratch_reset();
	return log_driver_lines() > 0;
}

/* A few failures are absorbed in silence, so the end is a run of steps that strike nothing. */
static void
fail_each_step_of(const char *argument)
{
	unsigned int last_strike = 0;

	for (unsigned int nth = 1; nth <= last_strike + 5; nth++) {
		if (live_despite_one_failure(text("%s=%u", argument, nth)))
			last_strike = nth;
	}
	assert_true(last_strike >= 10);
}

static void
each_command_may_fail_without_a_leak(void **state __rte_unused)
{
	fail_each_step_of("fail_command");
}

static void
each_allocation_of_the_adapter_may_fail_without_a_leak(void **state __rte_unused)
{
	fail_each_step_of("fail_allocation");
}

static void
each_allocation_of_the_driver_may_fail_without_a_leak(void **state __rte_unused)
{
	unsigned int nth = 0;

	do {
		allocations_until_failure = ++nth;
		live_despite_one_failure("");
	} while (allocations_until_failure == 0);
	allocations_until_failure = 0;
	assert_true(nth > 3);
}

static void
each_step_of_a_login_may_fail_without_a_leak(void **state __rte_unused)
{
	size_t bytes = allocated_bytes();
	unsigned int refusals = 0;

	for (unsigned int nth = 1; nth <= 12; nth++) {
		struct device *dev = device_probe(text("keys=wrapped,fail_command=%u", nth));

		if (dev != NULL)
			device_remove(dev);
		refusals += dev == NULL;
		assert_int_equal(allocated_bytes(), bytes);
	}
	assert_in_range(refusals, 3, 11);
}

static const struct CMUnitTest tests[] = {
	TEST(bad_argument_is_named_and_leaves_no_device),
	TEST(no_arguments_or_the_stock_drivers_give_a_working_device),
	TEST(capability_list_ends_and_every_model_offers_xts),
	TEST(advertised_key_sizes_are_exactly_those_accepted),
	TEST(hundred_device_lives_leak_nothing),
	TEST(setting_a_device_up_again_leaks_nothing),
	TEST(each_command_may_fail_without_a_leak),
	TEST(each_allocation_of_the_adapter_may_fail_without_a_leak),
	TEST(each_allocation_of_the_driver_may_fail_without_a_leak),
	TEST(each_step_of_a_login_may_fail_without_a_leak),
};

TEST_MAIN(tests)
