/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds and opens the card that the arguments name, or says what is missing. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/mlx5dv.h>

#include <rte_string_fns.h>

#include "backend/devx.h"
#include "mlx5/log.h"

/* rdma-core does not set errno on every failure. */
static int
last_error(void)
{
	return errno > 0 ? errno : ENODEV;
}

/* False for a device that is no PCI function, such as a subfunction. */
static bool
read_pci_address(const struct ibv_device *device, struct rte_pci_addr *address)
{
	char path[PATH_MAX], line[128], slot[32];
	bool found = false;
	FILE *file;

	snprintf(path, sizeof(path), "%s/device/uevent", device->ibdev_path);
	file = fopen(path, "re");
	if (file == NULL)
		return false;
	while (!found && fgets(line, sizeof(line), file) != NULL)
		found = sscanf(line, "PCI_SLOT_NAME=%31s", slot) == 1 &&
			rte_pci_addr_parse(slot, address) == 0;
	fclose(file);
	return found;
}

static bool
is_wanted(const struct mlx5sig_card *card, const struct ibv_device *device)
{
	struct rte_pci_addr address;

	return (card->ibdev[0] == '\0' || strcmp(card->ibdev, device->name) == 0) &&
	       (!card->has_pci || (read_pci_address(device, &address) &&
				   rte_pci_addr_cmp(&address, &card->pci) == 0));
}

static int
report_missing(const struct mlx5sig_card *card, struct ibv_device **list, const char *device_name)
{
	char others[MLX5SIG_LOG_LINE_SIZE / 2] = "", pci[PCI_PRI_STR_SIZE] = "";

	if (card->has_pci)
		rte_pci_device_name(&card->pci, pci, sizeof(pci));
	for (; list != NULL && *list != NULL; list++) {
		rte_strlcat(others, " ", sizeof(others));
		rte_strlcat(others, (*list)->name, sizeof(others));
	}
	return MLX5SIG_FAIL(
		ENODEV, "%s: there is no RDMA device %s%s%s; %s%s", device_name, card->ibdev,
		!card->has_pci	       ? "" :
		card->ibdev[0] != '\0' ? " at " :
					 "at ",
		pci,
		others[0] != '\0' ?
			"this machine has" :
			"this machine has none: load mlx5_ib and ib_uverbs and leave the card bound to mlx5_core, or try softhca-run",
		others);
}

/* A context of our own: the kernel's drivers, and DPDK's net driver, go on using the card. */
static int
open_with_devx(struct ibv_device *device, const char *device_name, struct ibv_context **opened)
{
	struct mlx5dv_context_attr attributes = { .flags = MLX5DV_CONTEXT_FLAGS_DEVX };
	struct ibv_context *context;
	char node[PATH_MAX];
	int error;

	if (!mlx5dv_is_supported(device))
		return MLX5SIG_FAIL(ENODEV,
				    "%s: %s is not an mlx5 device; name a ConnectX or BlueField",
				    device_name, device->name);
	context = mlx5dv_open_device(device, &attributes);
	if (context != NULL) {
		*opened = context;
		return 0;
	}
	error = last_error();
	context = ibv_open_device(device);
	if (context != NULL) {
		ibv_close_device(context);
		return MLX5SIG_FAIL(
			ENOTSUP,
			"%s: %s opens, but without DevX (%s); it needs Linux 4.19 or newer and firmware with user contexts (mlxconfig set UCTX_EN=1)",
			device_name, device->name, strerror(error));
	}
	error = last_error();
	/* libibverbs tries a second path, so its errno may not be about this one. */
	snprintf(node, sizeof(node), "/dev/infiniband/%s", device->dev_name);
	if (access(node, R_OK | W_OK) != 0 && (errno == EACCES || errno == EPERM))
		return MLX5SIG_FAIL(
			EACCES,
			"%s: no permission to open %s; give this user read and write access to %s",
			device_name, device->name, node);
	return MLX5SIG_FAIL(error, "%s: cannot open %s by %s: %s", device_name, device->name, node,
			    strerror(error));
}

/* The context closes its descriptor, so it gets a copy of the application's. */
static int
import(const struct mlx5sig_card *card, const char *device_name, struct ibv_context **opened)
{
	const int fd = fcntl((int)card->cmd_fd, F_DUPFD_CLOEXEC, 0);
	struct ibv_context *context = fd < 0 ? NULL : ibv_import_device(fd);
	const int error = last_error();

	if (context != NULL) {
		*opened = context;
		return 0;
	}
	if (fd >= 0)
		close(fd);
	return MLX5SIG_FAIL(
		error, "%s: cannot import cmd_fd=%u: %s; give the cmd_fd of an open mlx5 context",
		device_name, card->cmd_fd, strerror(error));
}

int
mlx5sig_card_open(const struct mlx5sig_card *card, const char *device_name,
		  struct ibv_context **context)
{
	struct ibv_device **list, **device;
	int ret;

	if (card->has_cmd_fd != card->has_pd_handle)
		return MLX5SIG_FAIL(EINVAL, "%s: give both cmd_fd and pd_handle, or neither",
				    device_name);
	if (card->has_cmd_fd)
		return import(card, device_name, context);
	list = ibv_get_device_list(NULL);
	if (list == NULL)
		return report_missing(card, NULL, device_name);
	for (device = list; *device != NULL && !is_wanted(card, *device);)
		device++;
	ret = *device != NULL ? open_with_devx(*device, device_name, context) :
				report_missing(card, list, device_name);
	ibv_free_device_list(list);
	return ret;
}
