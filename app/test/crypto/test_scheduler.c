/* SPDX-License-Identifier: BSD-3-Clause */

/* Signatures through DPDK's crypto_scheduler, which this program does not link. */

#include <rte_bus_vdev.h>

#include "trial.h"

#define NAME "crypto_scheduler"
#define OPS 8

static struct device scheduler;

static void
plug(const char *name, const char *args)
{
	harness_skip_if(rte_cryptodev_driver_id_get(name) < 0, "missing package: DPDK's driver",
			name);
	assert_int_equal(rte_vdev_init(name, args), 0);
}

static void
open_scheduler(const char *one, const char *other)
{
	plug(NAME, text("worker=%s,worker=%s,mode=round-robin,ordering=enable", one, other));
	scheduler.id = rte_cryptodev_get_dev_id(NAME);
	/* This attaches the workers, on which a session's size depends. */
	assert_int_equal(device_configure(&scheduler, 1), 0);
	scheduler.session_pool = rte_cryptodev_sym_session_pool_create(
		NAME, 8, rte_cryptodev_sym_get_private_session_size(scheduler.id), 0, 0,
		SOCKET_ID_ANY);
	assert_int_equal(device_start(&scheduler, 1, 2 * OPS), 0);
}

static void
close_scheduler(void)
{
	sessions_free(&scheduler);
	rte_cryptodev_stop(scheduler.id);
	assert_int_equal(rte_vdev_uninit(NAME), 0);
	rte_mempool_free(scheduler.session_pool);
}

static void
both_workers_sign_and_check(void **state __rte_unused)
{
	struct device *workers[] = { device_probe(""), device_probe("") };
	const struct rte_pmd_mlx5sig_conf conf = conf_complete((struct job){ PROTECT_JOB }.conf);
	struct batch signs, checks;
	void *session;

	open_scheduler(workers[0]->name, workers[1]->name);
	signs = BATCH(&scheduler, OPS, PROTECT_JOB, .len = 1024);
	checks = BATCH(&scheduler, OPS, RECOVER_JOB, .len = 1024);
	checks.trials[2]->source[0] ^= 1;
	checks.trials[5]->source[600] ^= 1;
	for (unsigned int i = 0; i < OPS; i++)
		trial_run(signs.trials[i]);
	for (unsigned int i = 0; i < OPS; i++)
		trial_run(checks.trials[i]);
	FOR_EACH(worker, workers) {
		assert_int_equal(device_stats(*worker).dequeued_count, OPS);
		assert_int_equal(device_counters(*worker).signature_errors, 1);
	}

	assert_int_equal(rte_pmd_mlx5sig_session_set(scheduler.id, NULL, &conf), -EINVAL);
	assert_int_equal(
		rte_pmd_mlx5sig_session_set(
			scheduler.id, job_session(workers[0], &(struct job){ XTS_JOB }), &conf),
		-EINVAL);
	assert_logged("not created by this scheduler");
	session = job_session(&scheduler, &(struct job){ XTS_JOB });
	session_free_last(&scheduler);
	assert_int_equal(rte_pmd_mlx5sig_session_set(scheduler.id, session, &conf), -EINVAL);
	assert_logged("freed");
	close_scheduler();
}

static void
worker_of_another_driver_is_refused_by_name(void **state __rte_unused)
{
	const struct job job = { .conf = { .block_size = 512, .dst = { T10DIF } } };
	const struct rte_pmd_mlx5sig_conf conf = conf_complete(job.conf);
	const char *names[] = { device_probe("")->name, "crypto_null" };

	plug(names[1], "");
	for (size_t i = 0; i < RTE_DIM(names); i++) {
		open_scheduler(names[i], names[1 - i]);
		assert_int_equal(
			rte_pmd_mlx5sig_session_set(
				scheduler.id, session_new(&scheduler, job_xform(&job)), &conf),
			-ENOTSUP);
		assert_logged("worker", "crypto_null");
		close_scheduler();
	}
	assert_int_equal(rte_vdev_uninit(names[1]), 0);
}

static const struct CMUnitTest tests[] = {
	TEST(both_workers_sign_and_check),
	TEST(worker_of_another_driver_is_refused_by_name),
};

TEST_MAIN(tests)
