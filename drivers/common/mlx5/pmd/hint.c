/* SPDX-License-Identifier: BSD-3-Clause */

/* Tells a user who gives the arguments of DPDK's own mlx5 drivers how to ask for ours. */

#include "pmd/glue.h"

#include <rte_devargs.h>
#include <rte_kvargs.h>
#include <rte_pci.h>

/* The value is a list, such as eth:crypto. */
static bool
asks_for_class(const struct rte_devargs *devargs, const char *class)
{
	struct rte_kvargs *list = rte_kvargs_parse(devargs->args, NULL);
	const char *classes = rte_kvargs_get(list, "class");
	const bool is_asked = classes != NULL && strstr(classes, class) != NULL;

	rte_kvargs_free(list);
	return is_asked;
}

void
mlx5sig_pmd_hint(void *generic)
{
	struct mlx5sig_hint *hint = generic;
	const struct rte_devargs *devargs, *card = NULL;
	struct rte_pci_addr address;
	bool is_pci;

	/* The bus scans again at each hot-plug. */
	if (hint->is_done || rte_eal_process_type() != RTE_PROC_PRIMARY)
		return;
	hint->is_done = true;
	RTE_EAL_DEVARGS_FOREACH(NULL, devargs)
	{
		if (strncmp(devargs->name, hint->driver, strlen(hint->driver)) == 0)
			return;
		if (card == NULL && devargs->type == RTE_DEVTYPE_ALLOWED && devargs->args != NULL &&
		    asks_for_class(devargs, hint->class))
			card = devargs;
	}
	if (card == NULL)
		return;
	is_pci = rte_pci_addr_parse(card->name, &address) == 0;
	MLX5SIG_LOG(
		NOTICE,
		"-a %s,class=%s asks for DPDK's own mlx5 driver; for this one give --vdev %s,%s%s",
		card->name, hint->class, hint->driver,
		is_pci ? "pci=" : "ibdev=", is_pci ? card->name : "NAME");
}
