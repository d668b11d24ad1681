/* SPDX-License-Identifier: BSD-3-Clause */

/* The numbers that DPDK gives this driver. Most files need them, and none should need pmd.c. */

#include "pmd.h"
#include "pmd/view.h"

RTE_LOG_REGISTER(crypto_mlx5sig_logtype, pmd.crypto.mlx5sig, NOTICE)

uint8_t mlx5sig_crypto_driver_id;

int
mlx5sig_cryptodev_get(uint8_t dev_id, const char *action, struct rte_cryptodev **found)
{
	struct rte_cryptodev *dev =
		rte_cryptodev_is_valid_dev(dev_id) ? rte_cryptodev_pmd_get_dev(dev_id) : NULL;

	if (dev == NULL || dev->driver_id != mlx5sig_crypto_driver_id)
		return MLX5SIG_FAIL(ENODEV, "cryptodev %u is not a crypto_mlx5sig device", dev_id);
	*found = dev;
	if (rte_eal_process_type() != RTE_PROC_PRIMARY)
		return mlx5sig_view_refuse(dev->data->name, action);
	return mlx5sig_device_check_owner(mlx5sig_crypto_of(dev)->device, action);
}

/* The stock driver has this name in cryptodev's list of ids, and mlx5_pci on its bus. */
static const struct rte_driver stock_driver = { .name = "crypto_mlx5" };
/* Our entry of that name. It keeps the stock driver's id in the list while the name is ours. */
static struct cryptodev_driver spare;
static uint8_t stock_id;
static unsigned int holders; /* the vdev bus probes and removes one device at a time */

TAILQ_HEAD(driver_list, cryptodev_driver);

/* The one that a search by name finds: the stock driver's own, if that is loaded. */
static struct cryptodev_driver *
first_stock_entry(void)
{
	struct cryptodev_driver *first = &spare;

	if (spare.driver == NULL)
		rte_cryptodev_allocate_driver(&spare, &stock_driver);
	for (struct cryptodev_driver *entry = &spare; entry != NULL;
	     entry = TAILQ_PREV(entry, driver_list, next))
		if (strcmp(entry->driver->name, stock_driver.name) == 0)
			first = entry;
	return first;
}

/* If we took the stock driver's id instead, its devices and ours would share sessions. */
void
mlx5sig_crypto_take_stock_name(void)
{
	struct cryptodev_driver *first = first_stock_entry();

	if (holders++ != 0)
		return;
	stock_id = first->id;
	spare.id = stock_id;
	first->id = mlx5sig_crypto_driver_id;
}

void
mlx5sig_crypto_return_stock_name(void)
{
	if (--holders == 0)
		first_stock_entry()->id = stock_id;
}
