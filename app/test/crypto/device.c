/* SPDX-License-Identifier: BSD-3-Clause */

#include <sched.h>

#include <rte_bus_vdev.h>
#include <rte_cycles.h>

#include "device.h"

#define PATIENCE_SECONDS 20
#define MAX_BURST 256u
#define OP_ROOM (SIG_OFFSET + 2 * sizeof(struct rte_pmd_mlx5sig_op))

#define EIGHT(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7
const uint8_t counting_key[64] = {
	EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56),
};

const char *const every_adapter[8] = {
	"model=soft,exec=inline", "model=cx6dx,exec=inline", "model=bf2,exec=inline",
	"model=bf3,exec=inline",  "model=soft,exec=thread",  "model=cx6dx,exec=thread",
	"model=bf2,exec=thread",  "model=bf3,exec=thread",
};

const char *const every_exec_mode[2] = { "exec=inline", "exec=thread" };

static struct device devices[4];
static uint64_t generator;

int
test_setup(void **state __rte_unused)
{
	generator = 1;
	log_clear();
	return 0;
}

int
test_teardown(void **state __rte_unused)
{
	FOR_EACH(dev, devices) {
		if (dev->exists)
			device_remove(dev);
	}
	scratch_reset();
	return 0;
}

uint32_t
random_below(uint32_t limit)
{
	return ref_random_below(&generator, limit);
}

uint8_t *
random_bytes(size_t len)
{
	uint8_t *bytes = scratch_alloc(len);

	ref_random_fill(&generator, bytes, len);
	return bytes;
}

uint8_t *
filled(uint8_t value, size_t len)
{
	return memset(scratch_alloc(len), value, len);
}

const char *
text(const char *format, ...)
{
	enum {
		SIZE = 512
	};
	char *out = scratch_alloc(SIZE);
	va_list args;

	va_start(args, format);
	vsnprintf(out, SIZE, format, args);
	va_end(args);
	return out;
}

const char *
hex_of(const uint8_t *bytes, size_t len)
{
	char *hex = scratch_alloc(2 * len + 1);

	for (size_t i = 0; i < len; i++)
		snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
	return hex;
}

uint8_t *
bytes_of(const char *hex)
{
	size_t len = strlen(hex) / 2;
	uint8_t *bytes = scratch_alloc(len);

	assert_int_equal(ref_from_hex(hex, bytes, len), len);
	return bytes;
}

struct device *
device_probe(const char *args)
{
	struct device *dev = devices;
	int id;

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
	assert_int_equal(rte_pmd_mlx5sig_fault_inject(dev->name, fault, nth, period), 0);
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

static bool
pump(const struct device *dev, uint16_t queue, struct rte_crypto_op **ops, unsigned int count,
     unsigned int sent)
{
	uint64_t patience = PATIENCE_SECONDS * rte_get_timer_hz();
	uint64_t last_progress = rte_get_timer_cycles();
	struct rte_crypto_op *back[MAX_BURST];

	for (unsigned int done = 0; done < count;) {
		unsigned int got;

		if (sent < count)
			sent += rte_cryptodev_enqueue_burst(dev->id, queue, ops + sent,
							    RTE_MIN(count - sent, MAX_BURST));
		got = rte_cryptodev_dequeue_burst(dev->id, queue, back, MAX_BURST);
		for (unsigned int i = 0; i < got; i++, done++) {
			if (done == sent || back[i] != ops[done]) {
				print_error("op %u of %u is out of turn\n", done, count);
				return false;
			}
		}
		if (got > 0) {
			last_progress = rte_get_timer_cycles();
		} else if (rte_get_timer_cycles() - last_progress > patience) {
			print_error("op %u of %u never came back\n", done, count);
			return false;
		} else {
			sched_yield();
		}
	}
	return rte_cryptodev_dequeue_burst(dev->id, queue, back, MAX_BURST) == 0;
}

void
ops_enqueue(const struct device *dev, struct rte_crypto_op **ops, unsigned int count)
{
	assert_int_equal(rte_cryptodev_enqueue_burst(dev->id, 0, ops, count), count);
}

void
ops_collect(const struct device *dev, struct rte_crypto_op **ops, unsigned int count)
{
	assert_true(pump(dev, 0, ops, count, count));
}

bool
ops_pump(const struct device *dev, uint16_t queue, struct rte_crypto_op **ops, unsigned int count)
{
	return pump(dev, queue, ops, count, 0);
}

int
op_run(const struct device *dev, struct rte_crypto_op *op)
{
	op->status = NOT_PROCESSED;
	assert_true(ops_pump(dev, 0, &op, 1));
	return op->status;
}
