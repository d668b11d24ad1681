/* SPDX-License-Identifier: BSD-3-Clause */

/* The private folder in which a program finds the device: a small sysfs, and the library. */

#ifndef TREE_H
#define TREE_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

/* Where the PCI bus is, below the root. */
#define TREE_PCI_DEVICES "bus/pci/devices"
/* The exit code for softhca-run's own failures. The calls below exit with it. */
#define EXIT_TROUBLE 2

/* Makes the folder, which exit() removes. */
const char *tree_make(void);
/* The address is the adapter's, or all zeros if it was given none. */
void tree_fill(uint32_t model, bool is_rnic, const char *library, struct in6_addr address);
void tree_remove(void);

#endif
