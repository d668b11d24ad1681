/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens crypto devices, makes sessions and ops, and passes bursts, for the tests. */

#include <rte_bus_vdev.h>

#include "device.h"

#define OP_ROOM (SIG_OFFSET + 2 * sizeof(struct rte_pmd_mlx5sig_op))

#define EIGHT(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7
const uint8_t counting_key[64] = {
	EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56),
};

static struct device devices[4];

static void
remove_devices(void)
{
	FOR_EACH(dev, devices) {
		if (dev->exists)
			device_remove(dev);
	}
}

struct device *
device_probe(const char *args)
{
	struct device *dev = devices;
	int id;

	test_defer(remove_devices);
	while (dev->exists)
		assert_true(++dev < devices + RTE_DIM(devices));
	snprintf(dev->name, sizeof(dev->name), "crypto_mlx5sig%d", (int)(dev - devices));
	if (harness_vdev_init(dev->name, args) != 0)
		return NULL;
	id = rte_cryptodev_get_dev_id(dev->name);
	assert_true(id >= 0);
	dev->id = id;
	dev->exists = true;
	dev->session_pool = rte_cryptodev_sym_session_pool_create(
		dev->name, MAX_SESSIONS, rte_cryptodev_sym_get_private_session_size(id), 0, 0,
		SOCKET_ID_ANY);
	assert_non_null(dev->session_pool);
	return dev;
}

int
device_configure(struct device *dev, uint16_t queues)
{
	struct rte_cryptodev_config config = {
		.socket_id = SOCKET_ID_ANY,
		.nb_queue_pairs = queues,
	};

	return rte_cryptodev_configure(dev->id, &config);
}

int
device_queue_setup(struct device *dev, uint16_t queue, uint32_t depth)
{
	struct rte_cryptodev_qp_conf conf = {
		.nb_descriptors = depth,
		.mp_session = dev->session_pool,
	};

	return rte_cryptodev_queue_pair_setup(dev->id, queue, &conf, SOCKET_ID_ANY);
}

int
device_start(struct device *dev, uint16_t queues, uint32_t depth)
{
	int ret = device_configure(dev, queues);

	for (uint16_t queue = 0; ret == 0 && queue < queues; queue++)
		ret = device_queue_setup(dev, queue, depth);
	return ret != 0 ? ret : rte_cryptodev_start(dev->id);
}

struct device *
device_open(const char *args, uint32_t depth)
{
	struct device *dev = device_probe(args);

	if (dev == NULL || device_start(dev, 1, depth) != 0)
		fail_msg("no device with \"%s\":\n%s", args, log_text());
	log_clear();
	return dev;
}

void
device_remove(struct device *dev)
{
	dev->exists = false;
	rte_cryptodev_stop(dev->id);
	sessions_free(dev);
	assert_int_equal(rte_cryptodev_close(dev->id), 0);
	assert_int_equal(rte_vdev_uninit(dev->name), 0);
	rte_mempool_free(dev->session_pool);
}

struct rte_cryptodev_info
device_info(const struct device *dev)
{
	struct rte_cryptodev_info info;

	rte_cryptodev_info_get(dev->id, &info);
	return info;
}

struct rte_cryptodev_stats
device_stats(const struct device *dev)
{
	struct rte_cryptodev_stats stats;

	assert_int_equal(rte_cryptodev_stats_get(dev->id, &stats), 0);
	return stats;
}

struct rte_pmd_mlx5sig_counters
device_counters(const struct device *dev)
{
	struct rte_pmd_mlx5sig_counters counters;

	assert_int_equal(rte_pmd_mlx5sig_counters_get(dev->name, &counters, sizeof(counters)), 0);
	return counters;
}

void
device_inject(const struct device *dev, enum rte_pmd_mlx5sig_fault fault, uint32_t nth,
	      uint32_t period)
{
	const int ret = rte_pmd_mlx5sig_fault_inject(dev->name, fault, nth, period);

	harness_skip_if_card_lacks(ret == -ENOTSUP, "fault injection");
	assert_int_equal(ret, 0);
}

struct rte_crypto_sym_xform
xts_xform(const uint8_t *key, uint16_t key_len, uint32_t unit)
{
	return (struct rte_crypto_sym_xform){
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher = {
			.op = RTE_CRYPTO_CIPHER_OP_ENCRYPT,
			.algo = RTE_CRYPTO_CIPHER_AES_XTS,
			.key = { key, key_len },
			.iv = { IV_OFFSET, 16 },
			.dataunit_len = unit,
		},
	};
}

struct rte_crypto_sym_xform
gcm_xform(const uint8_t *key, uint16_t key_len, uint16_t aad_len, uint16_t tag_len)
{
	return (struct rte_crypto_sym_xform){
		.type = RTE_CRYPTO_SYM_XFORM_AEAD,
		.aead = {
			.op = RTE_CRYPTO_AEAD_OP_ENCRYPT,
			.algo = RTE_CRYPTO_AEAD_AES_GCM,
			.key = { key, key_len },
			.iv = { IV_OFFSET, 12 },
			.digest_length = tag_len,
			.aad_length = aad_len,
		},
	};
}

void *
session_try(struct device *dev, struct rte_crypto_sym_xform xform)
{
	void *session = rte_cryptodev_sym_session_create(dev->id, &xform, dev->session_pool);

	if (session != NULL)
		dev->sessions[dev->session_count++] = session;
	return session;
}

void *
session_new(struct device *dev, struct rte_crypto_sym_xform xform)
{
	void *session = session_try(dev, xform);

	harness_skip_if_card_lacks(session == NULL && rte_errno == ENOTSUP, log_text());
	if (session == NULL)
		fail_msg("no session:\n%s", log_text());
	return session;
}

void
session_free_last(struct device *dev)
{
	void *session = dev->sessions[--dev->session_count];

	assert_int_equal(rte_cryptodev_sym_session_free(dev->id, session), 0);
}

void
sessions_free(struct device *dev)
{
	while (dev->session_count > 0)
		session_free_last(dev);
}

struct rte_crypto_op *
op_new(void *session)
{
	struct rte_crypto_op *op = scratch_alloc(OP_ROOM);

	__rte_crypto_op_reset(op, RTE_CRYPTO_OP_TYPE_SYMMETRIC);
	rte_crypto_op_attach_sym_session(op, session);
	return op;
}

static uint16_t
enqueue(uint8_t id, uint16_t queue, void *ops, uint16_t count)
{
	return rte_cryptodev_enqueue_burst(id, queue, ops, count);
}

static uint16_t
dequeue(uint8_t id, uint16_t queue, void *ops, uint16_t count)
{
	return rte_cryptodev_dequeue_burst(id, queue, ops, count);
}

void
ops_enqueue(const struct device *dev, struct rte_crypto_op **ops, unsigned int count)
{
	assert_int_equal(rte_cryptodev_enqueue_burst(dev->id, 0, ops, count), count);
}

void
ops_collect(const struct device *dev, struct rte_crypto_op **ops, unsigned int count)
{
	assert_true(pump((struct burst_queue){ enqueue, dequeue, dev->id }, ops, count, count));
}

bool
ops_pump(const struct device *dev, uint16_t queue, struct rte_crypto_op **ops, unsigned int count)
{
	return pump((struct burst_queue){ enqueue, dequeue, dev->id, queue }, ops, count, 0);
}

int
op_run(const struct device *dev, struct rte_crypto_op *op)
{
	op->status = NOT_PROCESSED;
	assert_true(ops_pump(dev, 0, &op, 1));
	return op->status;
}
