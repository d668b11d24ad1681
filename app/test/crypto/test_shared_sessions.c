/* SPDX-License-Identifier: BSD-3-Clause */

/* A session is valid on every device of the driver, with its own key, whichever come and go. */

#include <pthread.h>

#include "trial.h"

#define KEY_LEN 32

/* The session is the keeper's to free, so that it outlasts the device that makes it. */
static void *
session_outlasting(struct device *maker, struct device *keeper, const uint8_t *key)
{
	struct rte_crypto_sym_xform xform = xts_xform(key, KEY_LEN, 512);
	void *session = rte_cryptodev_sym_session_create(maker->id, &xform, keeper->session_pool);

	assert_non_null(session);
	keeper->sessions[keeper->session_count++] = session;
	return session;
}

static void
session_runs_on_devices_of_every_model(void **state __rte_unused)
{
	struct device *home = device_open("model=bf2", 8);
	uint8_t *key = random_bytes(KEY_LEN), *lent = scratch_copy(key, KEY_LEN);
	void *session = job_session(home, &(struct job){ PROTECT_JOB, .key = lent });

	memset(lent, 0, KEY_LEN);
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);

		batch_run(BATCH(dev, 20, PROTECT_JOB, .session = session, .key = key, .len = 1024));
		RUN(home, PROTECT_JOB, .session = session, .key = key, .len = 1024);
		assert_int_equal(device_counters(dev).keys, 1);
		device_remove(dev);
	}
	sessions_free(home);
	assert_int_equal(device_counters(home).keys, 0);
}

static void
session_runs_on_devices_of_either_driver_name(void **state __rte_unused)
{
	struct device *plain = device_open("", 8), *named = device_open("driver_name=mlx5_pci", 8);
	const uint8_t *key = random_bytes(KEY_LEN);
	void *sessions[] = { session_outlasting(named, plain, key),
			     session_outlasting(plain, named, key) };
	uint8_t found[2];

	assert_string_equal(device_info(plain).driver_name, "crypto_mlx5sig");
	assert_string_equal(device_info(named).driver_name, "mlx5_pci");
	assert_int_equal(device_info(named).driver_id, rte_cryptodev_driver_id_get("crypto_mlx5"));
	assert_int_equal(rte_cryptodev_devices_get("mlx5_pci", found, RTE_DIM(found)), 1);
	assert_int_equal(found[0], named->id);
	FOR_EACH(session, sessions) {
		RUN(plain, XTS_JOB, .session = *session, .key = key, .len = 512);
		RUN(named, XTS_JOB, .session = *session, .key = key, .len = 512);
	}
	RUN(named, PROTECT_JOB, .len = 1024);
	sessions_free(plain);
	sessions_free(named);
	assert_int_equal(device_counters(plain).keys + device_counters(named).keys, 0);
	device_remove(named);
	assert_int_not_equal(rte_cryptodev_driver_id_get("crypto_mlx5"),
			     device_info(plain).driver_id);
}

static void
new_formats_hold_on_every_device(void **state __rte_unused)
{
	struct device *home = device_open("", 8), *other = device_open("", 8);
	const struct job job = { PROTECT_JOB };
	const struct rte_pmd_mlx5sig_conf conf = conf_complete(job.conf);
	void *session = session_new(home, job_xform(&job));

	RUN(other, .cipher = ENCRYPT, .session = session, .len = 512);
	assert_int_equal(rte_pmd_mlx5sig_session_set(other->id, session, &conf), 0);
	RUN(home, PROTECT_JOB, .session = session, .len = 1024);
	RUN(other, PROTECT_JOB, .session = session, .len = 1024);
	sessions_free(home);
	assert_int_equal(device_counters(home).keys + device_counters(other).keys, 0);
}

static void
session_keeps_its_key_when_its_device_is_plugged_again(void **state __rte_unused)
{
	struct device *keeper = device_open("", 8), *dev = device_open("", 8);
	const uint8_t *key = random_bytes(KEY_LEN);
	void *old = session_outlasting(dev, keeper, key);

	for (unsigned int round = 0; round < 3; round++) {
		device_remove(dev);
		dev = device_open("", 8);
		/* This key gets the number that the old one had. */
		RUN(dev, XTS_JOB, .len = 512);
		RUN(dev, XTS_JOB, .session = old, .key = key, .len = 512);
	}
	sessions_free(keeper);
	assert_int_equal(device_counters(dev).keys, 1);
}

static void
session_may_be_freed_after_its_device_has_gone(void **state __rte_unused)
{
	struct device *keeper = device_open("", 8), *dev = device_open("", 8);
	void *fresh;

	session_outlasting(dev, keeper, counting_key);
	device_remove(dev);
	dev = device_open("", 8);
	fresh = job_session(dev, &(struct job){ XTS_JOB });
	sessions_free(keeper);
	assert_int_equal(device_counters(dev).keys, 1);
	RUN(dev, XTS_JOB, .session = fresh, .len = 512);
}

static void
device_that_cannot_run_a_session_refuses_its_ops_alone(void **state __rte_unused)
{
	struct device *home = device_open("", 8), *other = device_open("algo=0", 8);
	struct rte_crypto_op *op = op_new(session_new(home, gcm_xform(counting_key, 32, 0, 16)));
	const uint8_t *plain = random_bytes(64);
	uint8_t sealed[64], tag[16];

	op->sym->m_src = chain_new(plain, 64, NULL);
	op->sym->aead.data.length = 64;
	op->sym->aead.digest.data = scratch_alloc(16);
	assert_int_equal(op_run(other, op), INVALID_SESSION);
	assert_logged(other->name, "AES-GCM");
	assert_int_equal(op_run(other, op), INVALID_SESSION);
	assert_int_equal(device_counters(other).keys, 0);
	RUN(other, XTS_JOB, .len = 512);
	assert_int_equal(op_run(home, op), SUCCESS);
	ref_gcm_encrypt(counting_key, 32, op_iv(op), NULL, 0, plain, sealed, 64, tag);
	assert_memory_equal(chain_bytes(op->sym->m_src, 64), sealed, 64);
	assert_memory_equal(op->sym->aead.digest.data, tag, 16);
}

static void
freed_session_is_invalid(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct trial *trial = TRIAL(dev, XTS_JOB, .len = 512);
	struct rte_crypto_op *op = trial_op(trial);

	sessions_free(dev);
	op_run(dev, op);
	trial_check_untouched(trial, INVALID_SESSION);
}

static void
failure_to_make_the_key_fails_one_op(void **state __rte_unused)
{
	struct device *home = device_open("", 8), *other = device_open("", 8);
	const uint8_t *key = random_bytes(KEY_LEN);
	void *session = session_outlasting(home, home, key);
	struct batch batch = BATCH(other, 3, XTS_JOB, .session = session, .key = key, .len = 512);

	RUN(other, XTS_JOB, .len = 512);
	device_inject(other, RTE_PMD_MLX5SIG_FAULT_ALLOCATION, 1, 0);
	batch_pump(batch);
	batch_check_but(batch, batch.trials[0], OP_ERROR);
}

static void *
pump_batch(void *argument)
{
	const struct batch *batch = argument;

	return ops_pump(batch->trials[0]->dev, 0, batch->ops, batch->count) ? argument : NULL;
}

static void
threads_bring_many_keys_to_their_devices_at_once(void **state __rte_unused)
{
	const unsigned int count = harness_rounds(MAX_SESSIONS);
	struct device *home = device_open("", 8);
	struct device *devs[] = { device_open("model=cx6dx", 64), device_open("model=bf3", 64) };
	struct batch batches[RTE_DIM(devs)];
	pthread_t threads[RTE_DIM(devs)];

	FOR_EACH(batch, batches)
		*batch = (struct batch){ count, scratch_alloc(count * sizeof(void *)),
					 scratch_alloc(count * sizeof(void *)) };
	for (unsigned int i = 0; i < count; i++) {
		const uint8_t *key = random_bytes(KEY_LEN);
		void *session = session_outlasting(home, home, key);

		for (size_t j = 0; j < RTE_DIM(devs); j++)
			batches[j].trials[i] =
				TRIAL(devs[j], XTS_JOB, .session = session, .key = key, .len = 512);
	}
	FOR_EACH(batch, batches)
		batch_ops(*batch);
	for (size_t j = 0; j < RTE_DIM(devs); j++)
		assert_int_equal(pthread_create(&threads[j], NULL, pump_batch, &batches[j]), 0);
	for (size_t j = 0; j < RTE_DIM(devs); j++)
		assert_int_equal(pthread_join(threads[j], NULL), 0);
	for (size_t j = 0; j < RTE_DIM(devs); j++) {
		batch_check(batches[j]);
		assert_int_equal(device_counters(devs[j]).keys, count);
	}
	sessions_free(home);
	FOR_EACH(dev, devs)
		assert_int_equal(device_counters(*dev).keys, 0);
}

static const struct CMUnitTest tests[] = {
	TEST(session_runs_on_devices_of_every_model),
	TEST(session_runs_on_devices_of_either_driver_name),
	TEST(new_formats_hold_on_every_device),
	TEST(session_keeps_its_key_when_its_device_is_plugged_again),
	TEST(session_may_be_freed_after_its_device_has_gone),
	TEST(device_that_cannot_run_a_session_refuses_its_ops_alone),
	TEST(freed_session_is_invalid),
	TEST(failure_to_make_the_key_fails_one_op),
	TEST(threads_bring_many_keys_to_their_devices_at_once),
};

TEST_MAIN(tests)
