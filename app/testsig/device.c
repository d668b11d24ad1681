/* SPDX-License-Identifier: BSD-3-Clause */

#include "device.h"

#include <rte_bus_vdev.h>
#include <rte_compressdev.h>
#include <rte_cryptodev.h>
#include <rte_errno.h>

#include "eal.h"
#include "report.h"

#define CRYPTO_DRIVER "crypto_mlx5sig"
#define COMPRESS_DRIVER "compress_mlx5sig"

static bool
find_crypto(uint8_t *id)
{
	const int driver = rte_cryptodev_driver_id_get(CRYPTO_DRIVER);
	struct rte_cryptodev_info info;

	for (*id = 0; *id < RTE_CRYPTO_MAX_DEVS; ++*id) {
		if (!rte_cryptodev_is_valid_dev(*id))
			continue;
		rte_cryptodev_info_get(*id, &info);
		if (info.driver_id == driver)
			return true;
	}
	return false;
}

static bool
find_compress(uint8_t *id)
{
	return rte_compressdev_devices_get(COMPRESS_DRIVER, id, 1) == 1;
}

static int
find_or_create(const char *driver, bool (*find)(uint8_t *id), uint8_t *id,
	       const struct options *options)
{
	const char *devargs = options->devargs;
	int ret;

	if (eal_start(options) != 0)
		return -1;
	if (find(id))
		return devargs == NULL ?
			       0 :
			       FAIL("--devargs cannot change the device that --vdev made; add them to --vdev");
	ret = rte_vdev_init(driver, devargs);
	if (ret != 0 || !find(id))
		return eal_fail("cannot create the device", ret < 0 ? -ret : ENODEV);
	return 0;
}

static int
start_crypto(struct device *device, const struct options *options)
{
	const int socket = (int)rte_socket_id();
	const uint16_t queue_pairs = RTE_MAX(options->queue_pairs, UINT64_C(1));
	struct rte_cryptodev_config config = { .socket_id = socket, .nb_queue_pairs = queue_pairs };
	struct rte_cryptodev_qp_conf queue = { .nb_descriptors = options->descriptors };
	int ret;

	device->sessions = rte_cryptodev_sym_session_pool_create(
		"testsig_sessions", queue_pairs * options->sessions,
		rte_cryptodev_sym_get_private_session_size(device->id), 0, 0, SOCKET_ID_ANY);
	if (device->sessions == NULL)
		return -rte_errno;
	queue.mp_session = device->sessions;
	ret = rte_cryptodev_configure(device->id, &config);
	for (uint16_t i = 0; ret == 0 && i < queue_pairs; i++)
		ret = rte_cryptodev_queue_pair_setup(device->id, i, &queue, socket);
	return ret == 0 ? rte_cryptodev_start(device->id) : ret;
}

int
device_open(struct device *device, const struct options *options)
{
	struct rte_cryptodev_info info;
	int ret;

	if (find_or_create(CRYPTO_DRIVER, find_crypto, &device->id, options) != 0)
		return -1;
	device->has_crypto = true;
	rte_cryptodev_info_get(device->id, &info);
	device->takes_wrapped_keys =
		(info.feature_flags & RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY) != 0;
	ret = start_crypto(device, options);
	return ret == 0 ? 0 : eal_fail("cannot start the device", -ret);
}

static int
start_compress(uint8_t id)
{
	const int socket = (int)rte_socket_id();
	struct rte_compressdev_config config = {
		.socket_id = socket,
		.nb_queue_pairs = 1,
		.max_nb_priv_xforms = 1,
	};
	int ret = rte_compressdev_configure(id, &config);

	if (ret == 0)
		ret = rte_compressdev_queue_pair_setup(id, 0, 2 * BURST, socket);
	return ret == 0 ? rte_compressdev_start(id) : ret;
}

int
device_open_compress(struct device *device, const struct options *options)
{
	int ret;

	if (find_or_create(COMPRESS_DRIVER, find_compress, &device->compress_id, options) != 0)
		return -1;
	device->has_compress = true;
	ret = start_compress(device->compress_id);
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
