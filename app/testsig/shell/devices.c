/* SPDX-License-Identifier: BSD-3-Clause */

/* Lists the devices of all drivers for the shell, and starts and stops the one in use. */

#include "shell/devices.h"

#include <stdlib.h>
#include <string.h>

#include <rte_bus_vdev.h>
#include <rte_compressdev.h>
#include <rte_cryptodev.h>

#include "cli/report.h"
#include "dev/dpdk_device.h"
#include "dev/eal.h"
#include "shell/refusal.h"

const char *auto_or_device[1 + MAX_DEVICES] = { [DEVICE_AUTO] = "auto" };
const char *all_or_device[1 + MAX_DEVICES] = { "all" };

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
	auto_or_device[device_count] = all_or_device[device_count] = device.name;
}

/* Only one adapter can hold an address, and only the cryptodev has a use for it. */
static int
create_compress(const char *devargs)
{
	char *list = strdup(devargs != NULL ? devargs : ""), *address;
	int ret;

	if (list == NULL)
		return -ENOMEM;
	address = strstr(list, "addr=");
	if (address != NULL && (address == list || address[-1] == ',')) {
		const char *next = strchr(address, ',');

		if (next != NULL)
			memmove(address, next + 1, strlen(next));
		else
			address[address == list ? 0 : -1] = '\0';
	}
	ret = rte_vdev_init(COMPRESS_DRIVER, list);
	free(list);
	return ret;
}

static int
create_ours(const char *devargs)
{
	uint8_t id;
	const bool has_compress = device_find(true, &id);

	if (has_compress || device_find(false, &id))
		return device_find_or_create(has_compress, devargs, &id);
	if (device_find_or_create(false, devargs, &id) != 0)
		return -1;
	/* Not every adapter has the engines, and not every argument suits both drivers. */
	if (create_compress(devargs) != 0)
		report_warning("modes compress and dma have no device: %s", eal_reason(ENODEV));
	return 0;
}

int
devices_probe(const struct device_options *options)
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

int
devices_start(const struct listed_device *device, uint16_t queues, uint32_t ring_size,
	      struct rte_mempool **session_pool)
{
	/* Sessions for the most cores: stock compress drivers keep their first pool. */
	const struct device_size size = { queues, ring_size, 2 * MAX_CORES };
	const int ret = device->is_compress ? device_start_compress(device->id, size) :
					      device_start_crypto(device->id, size, session_pool);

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
