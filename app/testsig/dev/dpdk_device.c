/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds or creates the crypto and compress devices, and starts and closes them. */

#include "dev/dpdk_device.h"

#include <rte_bus_vdev.h>
#include <rte_compressdev.h>
#include <rte_cryptodev.h>
#include <rte_errno.h>

#include "cli/report.h"
#include "dev/devargs.h"
#include "dev/eal.h"

bool
device_find(bool is_compress, uint8_t *id)
{
	return is_compress ? rte_compressdev_devices_get(COMPRESS_DRIVER, id, 1) > 0 :
			     rte_cryptodev_devices_get(CRYPTO_DRIVER, id, 1) > 0;
}

int
device_find_or_create(bool is_compress, const char *devargs, uint8_t *id)
{
	int ret;

	if (device_find(is_compress, id))
		return devargs == NULL ?
			       0 :
			       FAIL("--devargs cannot change the device that --vdev made; add them to --vdev");
	ret = rte_vdev_init(is_compress ? COMPRESS_DRIVER : CRYPTO_DRIVER, devargs);
	if (ret != 0 || !device_find(is_compress, id))
		return eal_fail("cannot create the device", ret < 0 ? -ret : ENODEV);
	return 0;
}

int
device_start_crypto(uint8_t id, struct device_size size, struct rte_mempool **session_pool)
{
	const int socket = (int)rte_socket_id();
	struct rte_cryptodev_config config = { .socket_id = socket, .nb_queue_pairs = size.queues };
	struct rte_cryptodev_qp_conf conf = { .nb_descriptors = size.depth };
	int ret = rte_cryptodev_configure(id, &config);

	if (ret != 0)
		return ret;
	/* The pool comes after the configuration: the size of a session may depend on the number of
	 * queue pairs. */
	*session_pool = conf.mp_session = rte_cryptodev_sym_session_pool_create(
		"testsig_sessions", size.sessions, rte_cryptodev_sym_get_private_session_size(id),
		0, 0, SOCKET_ID_ANY);
	if (*session_pool == NULL)
		return -rte_errno;
	for (uint16_t queue = 0; ret == 0 && queue < size.queues; queue++)
		ret = rte_cryptodev_queue_pair_setup(id, queue, &conf, socket);
	return ret == 0 ? rte_cryptodev_start(id) : ret;
}

int
device_start_compress(uint8_t id, struct device_size size)
{
	const int socket = (int)rte_socket_id();
	struct rte_compressdev_config config = {
		.socket_id = socket,
		.nb_queue_pairs = size.queues,
		.max_nb_priv_xforms = size.sessions,
	};
	int ret = rte_compressdev_configure(id, &config);

	for (uint16_t queue = 0; ret == 0 && queue < size.queues; queue++)
		ret = rte_compressdev_queue_pair_setup(id, queue, size.depth, socket);
	return ret == 0 ? rte_compressdev_start(id) : ret;
}

static int
find_crypto(struct device *device, const struct device_options *options,
	    const struct block_options *blocks, struct rte_cryptodev_info *info)
{
	if (devargs_check_blocks(options, blocks) != 0 || eal_start(options) != 0 ||
	    device_find_or_create(false, options->devargs, &device->id) != 0)
		return -1;
	device->has_crypto = true;
	rte_cryptodev_info_get(device->id, info);
	device->takes_wrapped_keys =
		(info->feature_flags & RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY) != 0;
	return 0;
}

static int
start_crypto(struct device *device, struct device_size size)
{
	const int ret = device_start_crypto(device->id, size, &device->sessions);

	device->queues = size.queues;
	device->sessions_per_queue = size.sessions / size.queues;
	return ret == 0 ? 0 : eal_fail("cannot start the device", -ret);
}

int
device_open(struct device *device, const struct device_options *options,
	    const struct block_options *blocks, struct device_size size)
{
	struct rte_cryptodev_info info;

	return find_crypto(device, options, blocks, &info) != 0 ? -1 : start_crypto(device, size);
}

int
device_open_per_core(struct device *device, const struct device_options *options,
		     const struct block_options *blocks, unsigned int most_queues)
{
	struct device_size size = { .depth = DEFAULT_DESCRIPTORS };
	struct rte_cryptodev_info info;

	if (find_crypto(device, options, blocks, &info) != 0)
		return -1;
	most_queues = RTE_MIN(most_queues, info.max_nb_queue_pairs);
	size.sessions = size.queues = RTE_MIN(most_queues, eal_core_count());
	return start_crypto(device, size);
}

int
device_open_compress(struct device *device, const struct device_options *options,
		     unsigned int most_queues)
{
	struct device_size size = { .depth = 2 * BURST, .sessions = 1 };
	int ret;

	if (eal_start(options) != 0 ||
	    device_find_or_create(true, options->devargs, &device->compress_id) != 0)
		return -1;
	device->has_compress = true;
	device->queues = size.queues = RTE_MIN(most_queues, eal_core_count());
	ret = device_start_compress(device->compress_id, size);
	return ret == 0 ? 0 : eal_fail("cannot start the device", -ret);
}

void
device_close(struct device *device)
{
	if (device->has_crypto) {
		rte_cryptodev_stop(device->id);
		rte_cryptodev_close(device->id);
		rte_mempool_free(device->sessions);
	}
	if (device->has_compress) {
		rte_compressdev_stop(device->compress_id);
		rte_compressdev_close(device->compress_id);
	}
	eal_stop();
	*device = (struct device){ 0 };
}
