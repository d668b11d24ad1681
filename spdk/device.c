/* SPDX-License-Identifier: BSD-3-Clause */

/* The module's cryptodev: its queue pairs, its sessions, and the memory that it may use. */

#include "module.h"

#include <rte_bus_vdev.h>
#include <spdk/env.h>

#define DRIVER "crypto_mlx5sig"
#define OWN_VDEV DRIVER "_spdk"
/* Each SPDK thread takes a queue pair, and some programs start a thread for each bdev. */
#define SPARE_QUEUES 64
#define MAX_QUEUES 1024
#define KEY_SESSIONS 4096
/* Raw ops have no private area, but a session must name a place in one. */
#define PRIVATE_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

/* SPDK tells the data unit only with each task, so a key has a list of these. */
struct key_session {
	struct key_session *next;
	void *session;
	uint32_t data_unit;
	bool is_encrypt;
};

static struct {
	uint8_t id;
	bool is_own_vdev;
	uint16_t queue_count;
	bool is_taken[MAX_QUEUES];
	struct rte_mempool *sessions;
	struct spdk_mem_map *memory;
	/* The largest range that SPDK had at the start. It saves most lookups in the map. */
	uintptr_t main_start;
	size_t main_length; /* atomic: 0 once a part has gone */
} device;

static int
follow_memory(void *unused __rte_unused, struct spdk_mem_map *map,
	      enum spdk_mem_map_notify_action action, void *address, size_t length)
{
	const uintptr_t start = (uintptr_t)address;

	if (action == SPDK_MEM_MAP_NOTIFY_REGISTER) {
		if (device.memory == NULL && length > device.main_length) {
			device.main_start = start;
			device.main_length = length;
		}
		return spdk_mem_map_set_translation(map, start, length, true);
	}
	if (start < device.main_start + device.main_length && device.main_start < start + length)
		__atomic_store_n(&device.main_length, 0, __ATOMIC_RELAXED);
	rte_pmd_mlx5sig_memory_unregister(address, length);
	return spdk_mem_map_clear_translation(map, start, length);
}

static int
are_alike(uint64_t translation, uint64_t next)
{
	return translation == next;
}

bool
device_can_reach(const void *address, size_t length)
{
	const size_t main_length = __atomic_load_n(&device.main_length, __ATOMIC_RELAXED);
	const size_t offset = (uintptr_t)address - device.main_start;
	uint64_t known = length;

	if (likely(offset < main_length && length <= main_length - offset))
		return true;
	return spdk_mem_map_translate(device.memory, (uintptr_t)address, &known) != 0 &&
	       known == length;
}

static int
find_or_create(void)
{
	char args[32];
	int ret;

	if (rte_cryptodev_devices_get(DRIVER, &device.id, 1) == 1)
		return 0;
	snprintf(args, sizeof(args), "max_nb_queue_pairs=%u",
		 RTE_MIN(spdk_env_get_core_count() + SPARE_QUEUES, (uint32_t)MAX_QUEUES));
	ret = rte_vdev_init(OWN_VDEV, args);
	device.is_own_vdev = ret == 0;
	device.id = rte_cryptodev_get_dev_id(OWN_VDEV);
	return ret;
}

/* A queue pair cannot be set up while the device runs, so all are made now. */
static int
start(void)
{
	static const struct spdk_mem_map_ops map_ops = { .notify_cb = follow_memory,
							 .are_contiguous = are_alike };
	struct rte_cryptodev_qp_conf queue = { .nb_descriptors = QUEUE_DEPTH };
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY };
	struct rte_cryptodev_info info;
	int ret;

	rte_cryptodev_info_get(device.id, &info);
	device.queue_count = RTE_MIN(info.max_nb_queue_pairs, (unsigned int)MAX_QUEUES);
	device.memory = spdk_mem_map_alloc(0, &map_ops, NULL);
	device.sessions = rte_cryptodev_sym_session_pool_create(
		OWN_VDEV, KEY_SESSIONS + device.queue_count * MAX_FORMATS,
		rte_cryptodev_sym_get_private_session_size(device.id), 0, 0, SOCKET_ID_ANY);
	if (device.memory == NULL || device.sessions == NULL)
		return -ENOMEM;
	config.nb_queue_pairs = device.queue_count;
	queue.mp_session = device.sessions;
	ret = rte_cryptodev_configure(device.id, &config);
	for (uint16_t i = 0; i < device.queue_count && ret == 0; i++)
		ret = rte_cryptodev_queue_pair_setup(device.id, i, &queue, SOCKET_ID_ANY);
	return ret != 0 ? ret : rte_cryptodev_start(device.id);
}

int
device_open(void)
{
	struct rte_pmd_mlx5sig_info info;
	int ret = find_or_create();

	if (ret != 0)
		return ret;
	ret = start();
	if (ret == 0)
		ret = rte_pmd_mlx5sig_info_get(rte_cryptodev_name_get(device.id), &info,
					       sizeof(info));
	if (ret == 0)
		SPDK_NOTICELOG("mlx5sig uses %s, on %s\n", rte_cryptodev_name_get(device.id),
			       info.is_softhca ? "softhca" : "a card");
	else
		device_close();
	return ret;
}

void
device_close(void)
{
	rte_cryptodev_stop(device.id);
	spdk_mem_map_free(&device.memory);
	rte_cryptodev_close(device.id);
	if (device.is_own_vdev)
		rte_vdev_uninit(OWN_VDEV);
	rte_mempool_free(device.sessions);
	memset(&device, 0, sizeof(device));
}

uint8_t
device_id(void)
{
	return device.id;
}

int
device_take_queue(void)
{
	for (int queue = 0; queue < device.queue_count; queue++)
		if (!__atomic_test_and_set(&device.is_taken[queue], __ATOMIC_ACQUIRE))
			return queue;
	SPDK_ERRLOG("%s has %u queue pairs, and each thread needs one; raise max_nb_queue_pairs\n",
		    rte_cryptodev_name_get(device.id), device.queue_count);
	return -ENOSPC;
}

void
device_return_queue(int queue)
{
	__atomic_clear(&device.is_taken[queue], __ATOMIC_RELEASE);
}

static void *
create_session(struct rte_crypto_cipher_xform cipher)
{
	struct rte_crypto_sym_xform xform = { .type = RTE_CRYPTO_SYM_XFORM_CIPHER,
					      .cipher = cipher };

	return rte_cryptodev_sym_session_create(device.id, &xform, device.sessions);
}

void
device_free_session(void *session)
{
	if (session != NULL)
		rte_cryptodev_sym_session_free(device.id, session);
}

void *
device_signature_session(const struct rte_pmd_mlx5sig_conf *conf)
{
	void *session =
		create_session((struct rte_crypto_cipher_xform){ .algo = RTE_CRYPTO_CIPHER_NULL });
	struct rte_pmd_mlx5sig_conf whole = *conf;

	whole.size = sizeof(whole);
	whole.op_size = sizeof(struct rte_pmd_mlx5sig_op);
	whole.op_offset = PRIVATE_OFFSET;
	if (session != NULL && rte_pmd_mlx5sig_session_set(device.id, session, &whole) == 0)
		return session;
	device_free_session(session);
	SPDK_NOTICELOG("mlx5sig leaves this format to SPDK's software\n");
	return NULL;
}

static void *
create_xts_session(const struct spdk_accel_crypto_key *key, uint32_t data_unit, bool is_encrypt)
{
	uint8_t both[2 * SPDK_ACCEL_AES_XTS_256_KEY_SIZE];
	void *session;

	memcpy(both, key->key, key->key_size);
	memcpy(both + key->key_size, key->key2, key->key2_size);
	session = create_session((struct rte_crypto_cipher_xform){
		.op = is_encrypt ? RTE_CRYPTO_CIPHER_OP_ENCRYPT : RTE_CRYPTO_CIPHER_OP_DECRYPT,
		.algo = RTE_CRYPTO_CIPHER_AES_XTS,
		.key = { .data = both, .length = key->key_size + key->key2_size },
		.iv = { .offset = PRIVATE_OFFSET, .length = 2 * sizeof(uint64_t) },
		.dataunit_len = data_unit,
	});
	explicit_bzero(both, sizeof(both));
	return session;
}

/* The list only grows. Two threads may both add the same session, which does no harm. */
void *
key_session(struct spdk_accel_crypto_key *key, uint32_t data_unit, bool is_encrypt)
{
	void *first = __atomic_load_n(&key->priv, __ATOMIC_ACQUIRE);
	struct key_session *entry;
	void *session;

	for (entry = first; entry != NULL; entry = entry->next)
		if (entry->data_unit == data_unit && entry->is_encrypt == is_encrypt)
			return entry->session;
	session = create_xts_session(key, data_unit, is_encrypt);
	entry = session != NULL ? malloc(sizeof(*entry)) : NULL;
	if (entry == NULL) {
		device_free_session(session);
		return NULL;
	}
	do
		*entry = (struct key_session){ first, session, data_unit, is_encrypt };
	while (!__atomic_compare_exchange_n(&key->priv, &first, entry, false, __ATOMIC_RELEASE,
					    __ATOMIC_ACQUIRE));
	return session;
}

/* A first session loads the key, so an adapter that cannot take it fails here and not at I/O. */
int
key_init(struct spdk_accel_crypto_key *key)
{
	return key_session(key, 512, true) != NULL ? 0 : -EINVAL;
}

void
key_deinit(struct spdk_accel_crypto_key *key)
{
	while (key->priv != NULL) {
		struct key_session *entry = key->priv;

		key->priv = entry->next;
		device_free_session(entry->session);
		free(entry);
	}
}
