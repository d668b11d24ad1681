/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A primary or secondary process with both drivers. Its arguments are the EAL's. It obeys a command
 * on each line of standard input, and ends each answer with a line that starts with "= ".
 */

#include <unistd.h>

#include <rte_bus_vdev.h>
#include <rte_compressdev.h>
#include <rte_dev.h>
#include <rte_eal.h>

#include "../crypto/trial.h"

/* What the command "open" makes, under these names. */
#define CRYPTO "crypto_mlx5sig0"
#define COMPRESS "compress_mlx5sig0"
#define SESSION_ZONE "session"

static const struct rte_comp_xform copy = { .type = RTE_COMP_COMPRESS,
					    .compress.algo = RTE_COMP_ALGO_NULL };
static struct rte_compressdev_config two_queues = { .socket_id = SOCKET_ID_ANY,
						    .nb_queue_pairs = 2 };
static struct device *crypto;
static void *session, *xform;

static void
print_memory(void)
{
	const struct rte_memseg_list *list =
		rte_mem_virt2memseg_list(rte_memzone_lookup(SESSION_ZONE)->addr);

	printf("%" PRIuPTR " %zu %d\n", (uintptr_t)list->base_va, list->len,
	       rte_memseg_get_fd(rte_mem_virt2memseg(list->base_va, list)));
}

static void
open_devices(void)
{
	uint8_t id;

	scratch_start();
	crypto = device_probe("");
	assert_int_equal(device_start(crypto, 2, 8), 0);
	session = job_session(crypto, &(struct job){ PROTECT_JOB });
	*(void **)rte_memzone_reserve(SESSION_ZONE, sizeof(session), SOCKET_ID_ANY, 0)->addr =
		session;
	assert_int_equal(rte_vdev_init(COMPRESS, ""), 0);
	id = rte_compressdev_get_dev_id(COMPRESS);
	assert_int_equal(rte_compressdev_configure(id, &two_queues), 0);
	for (uint16_t queue = 0; queue < two_queues.nb_queue_pairs; queue++)
		assert_int_equal(rte_compressdev_queue_pair_setup(id, queue, 8, SOCKET_ID_ANY), 0);
	assert_int_equal(rte_compressdev_start(id), 0);
	assert_int_equal(rte_compressdev_private_xform_create(id, &copy, &xform), 0);
}

/* Three good crypto ops, a refused one and a copy, on devices that must still be running. */
static void
run_ops(void)
{
	const uint8_t id = rte_compressdev_get_dev_id(COMPRESS);
	const uint8_t *data = random_bytes(64);
	struct rte_comp_op copying = { .private_xform = xform,
				       .m_src = chain_new(data, 64, NULL),
				       .m_dst = chain_new(filled(0, 64), 64, NULL),
				       .src.length = 64,
				       .flush_flag = RTE_COMP_FLUSH_FINAL };
	struct rte_comp_op *op = &copying;

	assert_int_equal(device_configure(crypto, 1), -EBUSY);
	assert_int_equal(rte_compressdev_configure(id, &two_queues), -EBUSY);
	batch_run(BATCH(crypto, 3, PROTECT_JOB, .session = session, .len = 512));
	assert_int_equal(op_run(crypto, op_new(NULL)), INVALID_SESSION);
	assert_int_equal(rte_compressdev_enqueue_burst(id, 0, &op, 1), 1);
	while (rte_compressdev_dequeue_burst(id, 0, &op, 1) == 0)
		sched_yield();
	assert_memory_equal(chain_bytes(op->m_dst, 64), data, 64);
}

/* A line for each: name, driver, queue pairs, ops dequeued and refused, flags, capabilities. */
static void
list_cryptodevs(void)
{
	for (uint8_t id = 0; id < RTE_CRYPTO_MAX_DEVS; id++) {
		const struct device dev = { .id = id };
		struct rte_cryptodev_info info;

		if (!rte_cryptodev_is_valid_dev(id))
			continue;
		info = device_info(&dev);
		printf("%s %s %u %" PRIu64 " %" PRIu64 " %" PRIx64, rte_cryptodev_name_get(id),
		       info.driver_name, rte_cryptodev_queue_pair_count(id),
		       device_stats(&dev).dequeued_count, device_stats(&dev).enqueue_err_count,
		       info.feature_flags);
		for (; info.capabilities->op != RTE_CRYPTO_OP_TYPE_UNDEFINED; info.capabilities++)
			printf(" %d:%u", info.capabilities->sym.cipher.algo,
			       info.capabilities->sym.cipher.key_size.max);
		puts("");
	}
}

static void
list_compressdevs(void)
{
	for (uint8_t id = 0; id < rte_compressdev_count(); id++) {
		struct rte_compressdev_stats stats;
		struct rte_compressdev_info info;

		rte_compressdev_info_get(id, &info);
		assert_int_equal(rte_compressdev_stats_get(id, &stats), 0);
		printf("%s %s %u %" PRIu64 " %" PRIu64 " %" PRIx64, rte_compressdev_name_get(id),
		       info.driver_name, rte_compressdev_queue_pair_count(id), stats.dequeued_count,
		       stats.enqueue_err_count, info.feature_flags);
		for (; info.capabilities->algo != RTE_COMP_ALGO_UNSPECIFIED; info.capabilities++)
			printf(" %d:%" PRIx64, info.capabilities->algo,
			       info.capabilities->comp_feature_flags);
		puts("");
	}
}

#define assert_refused(call, result, action) \
	do { \
		assert_int_equal(call, result); \
		assert_logged("secondary", action); \
	} while (0)

static void
misuse_crypto(void)
{
	const struct rte_pmd_mlx5sig_conf conf = conf_complete((struct job){ RECOVER_JOB }.conf);
	void *theirs = *(void **)rte_memzone_lookup(SESSION_ZONE)->addr;
	struct device dev = { .id = rte_cryptodev_get_dev_id(CRYPTO),
			      .session_pool = rte_mempool_lookup(CRYPTO) };
	struct rte_crypto_op *op = &(struct rte_crypto_op){ 0 };

	assert_refused(rte_cryptodev_enqueue_burst(dev.id, 1, &op, 1), 0, "run ops");
	assert_int_equal(rte_errno, ENOTSUP);
	assert_refused(rte_cryptodev_dequeue_burst(dev.id, 1, &op, 1), 0, "run ops");
	assert_refused(session_try(&dev, xts_xform(counting_key, 32, 0)), NULL, "make a session");
	assert_refused(rte_pmd_mlx5sig_session_set(dev.id, theirs, &conf), -ENOTSUP, "session");
	assert_int_equal(rte_cryptodev_sym_session_free(dev.id, theirs), -ENOTSUP);
	assert_refused(rte_pmd_mlx5sig_qp_disconnect(dev.id, 0), -ENOTSUP, "queue pair");
	rte_cryptodev_stats_reset(dev.id);
	assert_logged("secondary", "statistics");
	rte_cryptodev_stop(dev.id);
	assert_logged("secondary", "stop");
	assert_refused(device_configure(&dev, 1), -ENOTSUP, "release");
	assert_refused(device_queue_setup(&dev, 0, 8), -ENOTSUP, "set up");
	assert_refused(device_configure(&dev, 4), -ENOTSUP, "configure");
	assert_int_equal(rte_cryptodev_start(dev.id), -ENOTSUP);
	assert_refused(rte_cryptodev_close(dev.id), -ENOTSUP, "close");
	assert_int_equal(rte_cryptodev_enqueue_burst(dev.id, 1, &op, 1), 0);
}

static void
misuse_compress(void)
{
	const uint8_t id = rte_compressdev_get_dev_id(COMPRESS);
	struct rte_comp_op *op = &(struct rte_comp_op){ 0 };

	assert_refused(rte_compressdev_private_xform_create(id, &copy, &xform), -ENOTSUP, "xform");
	rte_compressdev_stats_reset(id);
	assert_logged("secondary", "statistics");
	rte_compressdev_stop(id);
	assert_logged("secondary", "stop");
	assert_refused(rte_compressdev_configure(id, &two_queues), -ENOTSUP, "configure");
	assert_refused(rte_compressdev_queue_pair_setup(id, 0, 8, SOCKET_ID_ANY), -ENOTSUP,
		       "set up");
	assert_refused(rte_compressdev_start(id), -ENOTSUP, "start");
	assert_refused(rte_compressdev_close(id), -ENOTSUP, "release");
	assert_refused(rte_compressdev_enqueue_burst(id, 1, &op, 1), 0, "run ops");
	assert_refused(rte_compressdev_dequeue_burst(id, 1, &op, 1), 0, "run ops");
}

static int
obey(const char *command, const char *name, const char *args)
{
	if (strcmp(command, "plug") == 0)
		return rte_eal_hotplug_add("vdev", name, args);
	if (strcmp(command, "unplug") == 0)
		return rte_eal_hotplug_remove("vdev", name);
	/* These two tell no other process. */
	if (strcmp(command, "init") == 0)
		return rte_vdev_init(name, args);
	if (strcmp(command, "uninit") == 0)
		return rte_vdev_uninit(name);
	if (strcmp(command, "memory") == 0) {
		print_memory();
	} else if (strcmp(command, "open") == 0) {
		open_devices();
	} else if (strcmp(command, "run") == 0) {
		run_ops();
	} else if (strcmp(command, "list") == 0) {
		list_cryptodevs();
		list_compressdevs();
	} else if (strcmp(command, "misuse") == 0) {
		misuse_crypto();
		misuse_compress();
	} else if (strcmp(command, "die") == 0) {
		_exit(0);
	}
	return 0;
}

static void
serve(void **state __rte_unused)
{
	char line[256];

	puts("= 0");
	while (fflush(stdout) == 0 && fgets(line, sizeof(line), stdin) != NULL) {
		char command[16] = "", name[64] = "", args[128] = "";

		sscanf(line, "%15s %63s %127s", command, name, args);
		printf("= %d\n", obey(command, name, args));
	}
	if (crypto != NULL)
		rte_compressdev_private_xform_free(rte_compressdev_get_dev_id(COMPRESS), xform);
}

int
main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = { TEST(serve) };
	int failures;

	if (rte_eal_init(argc, argv) < 0)
		return 1;
	log_capture_start();
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	log_capture_stop();
	return rte_eal_cleanup() != 0 || failures != 0;
}
