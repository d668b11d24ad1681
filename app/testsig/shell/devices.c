/* SPDX-License-Identifier: BSD-3-Clause */

#include "devices.h"

#include <string.h>

#include <rte_bus_vdev.h>
#include <rte_compressdev.h>
#include <rte_cryptodev.h>
#include <rte_errno.h>

#include "../eal.h"
#include "../report.h"
#include "refusal.h"

#define CRYPTO_DRIVER "crypto_mlx5sig"
#define COMPRESS_DRIVER "compress_mlx5sig"

const char *device_names[1 + MAX_DEVICES] = { [DEVICE_AUTO] = "auto" };

static struct listed_device devices[1 + MAX_DEVICES];
static unsigned int device_count;
static const struct listed_device *started;

static void
add(struct listed_device device)
{
	if (device_count == MAX_DEVICES)
		return;
	device.is_ours =
		strcmp(device.driver, device.is_compress ? COMPRESS_DRIVER : CRYPTO_DRIVER) == 0;
	devices[++device_count] = device;
	device_names[device_count] = device.name;
}

static int
create_ours(const char *devargs)
{
	uint8_t id;
	const bool has_crypto = rte_cryptodev_devices_get(CRYPTO_DRIVER, &id, 1) > 0;
	const bool has_compress = rte_compressdev_devices_get(COMPRESS_DRIVER, &id, 1) > 0;
	int ret;

	if (has_crypto || has_compress)
		return devargs == NULL ?
			       0 :
			       FAIL("--devargs cannot change the device that --vdev made; add them to --vdev");
	ret = rte_vdev_init(CRYPTO_DRIVER, devargs);
	if (ret != 0)
		return eal_fail("cannot create the device", ret < 0 ? -ret : ENODEV);
	/* Not every adapter has the engines, and not every argument suits both drivers. */
	if (rte_vdev_init(COMPRESS_DRIVER, devargs) != 0)
		report_warning("no " COMPRESS_DRIVER ": %s", eal_reason(ENODEV));
	return 0;
}

int
devices_probe(const struct options *options)
{
	if (eal_start(options) != 0 || create_ours(options->devargs) != 0)
		return -1;
	for (uint8_t id = 0; id < RTE_CRYPTO_MAX_DEVS; id++) {
		struct rte_cryptodev_info info;

		if (!rte_cryptodev_is_valid_dev(id))
			continue;
		rte_cryptodev_info_get(id, &info);
		add((struct listed_device){ rte_cryptodev_name_get(id), info.driver_name, id,
					    .features = info.feature_flags,
					    .max_queues = info.max_nb_queue_pairs });
	}
	for (uint8_t id = 0; id < rte_compressdev_count(); id++) {
		struct rte_compressdev_info info;

		rte_compressdev_info_get(id, &info);
		add((struct listed_device){ rte_compressdev_name_get(id), info.driver_name, id,
					    .is_compress = true, .features = info.feature_flags,
					    .max_queues = info.max_nb_queue_pairs });
	}
	return 0;
}

const struct listed_device *
devices_get(unsigned int number)
{
	return number <= device_count ? &devices[number] : NULL;
}

const struct listed_device *
devices_default(bool is_compress)
{
	const struct listed_device *first = NULL;

	for (unsigned int i = 1; i <= device_count; i++) {
		if (devices[i].is_compress != is_compress)
			continue;
		if (devices[i].is_ours)
			return &devices[i];
		if (first == NULL)
			first = &devices[i];
	}
	return first;
}

static int
start_crypto(uint8_t id, uint16_t queues, uint32_t ring_size, struct rte_mempool **session_pool)
{
	const int socket = (int)rte_socket_id();
	struct rte_cryptodev_config config = { .socket_id = socket, .nb_queue_pairs = queues };
	struct rte_cryptodev_qp_conf conf = { .nb_descriptors = ring_size };
	int ret = rte_cryptodev_configure(id, &config);

	if (ret != 0)
		return ret;
	/* Not sooner: the size of a session may depend on the number of queue pairs. */
	*session_pool = conf.mp_session = rte_cryptodev_sym_session_pool_create(
		"shell_sessions", 2 * queues, rte_cryptodev_sym_get_private_session_size(id), 0, 0,
		SOCKET_ID_ANY);
	if (*session_pool == NULL)
		return -rte_errno;
	for (uint16_t queue = 0; ret == 0 && queue < queues; queue++)
		ret = rte_cryptodev_queue_pair_setup(id, queue, &conf, socket);
	return ret == 0 ? rte_cryptodev_start(id) : ret;
}

static int
start_compress(uint8_t id, uint16_t queues, uint32_t ring_size)
{
	const int socket = (int)rte_socket_id();
	struct rte_compressdev_config config = {
		.socket_id = socket,
		.nb_queue_pairs = queues,
		.max_nb_priv_xforms = 2 * MAX_CORES, /* Stock drivers keep their first pool. */
	};
	int ret = rte_compressdev_configure(id, &config);

	for (uint16_t queue = 0; ret == 0 && queue < queues; queue++)
		ret = rte_compressdev_queue_pair_setup(id, queue, ring_size, socket);
	return ret == 0 ? rte_compressdev_start(id) : ret;
}

int
devices_start(const struct listed_device *device, uint16_t queues, uint32_t ring_size,
	      struct rte_mempool **session_pool)
{
	const int ret = device->is_compress ?
				start_compress(device->id, queues, ring_size) :
				start_crypto(device->id, queues, ring_size, session_pool);

	if (ret != 0)
		return refuse_call("cannot start the device", -ret);
	started = device;
	return 0;
}

void
devices_stop(void)
{
	if (started != NULL && started->is_compress)
		rte_compressdev_stop(started->id);
	else if (started != NULL)
		rte_cryptodev_stop(started->id);
	started = NULL;
}

void
devices_clear_stats(const struct listed_device *device)
{
	if (device->is_compress)
		rte_compressdev_stats_reset(device->id);
	else
		rte_cryptodev_stats_reset(device->id);
}

void
devices_close(void)
{
	for (; device_count > 0; device_count--) {
		const struct listed_device *device = &devices[device_count];

		if (device->is_ours && device->is_compress)
			rte_compressdev_close(device->id);
		else if (device->is_ours)
			rte_cryptodev_close(device->id);
	}
	eal_stop();
}
