/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx5 cards in sysfs, which SYSFS_PATH moves as it does for libibverbs. */

#ifndef TESTSIG_CMD_CARDS_H
#define TESTSIG_CMD_CARDS_H

#include <limits.h>

/* What sysfs does not tell is empty. All of it is printable ASCII. */
struct card {
	char ibdev[NAME_MAX + 1]; /* Empty for a PCI function without an RDMA device. */
	char pci[NAME_MAX + 1];
	char kernel_driver[NAME_MAX + 1];
	char firmware[NAME_MAX + 1];
};

void cards_for_each(void (*visit)(const struct card *card, void *context), void *context);

#endif
