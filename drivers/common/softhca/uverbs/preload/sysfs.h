/* SPDX-License-Identifier: BSD-3-Clause */

/* The sysfs tree that softhca-run has made, as a process sees it. */

#ifndef SHCA_SYSFS_H
#define SHCA_SYSFS_H

#include <net/if.h>
#include <netinet/in.h>
#include <stdbool.h>

/* Enough for any path in the tree, and little enough for a signal handler's stack. */
#define SHUV_SYSFS_PATH_SIZE 512

enum shuv_own_port {
	SHUV_NO_OWN_PORT,
	SHUV_OWN_PORT_UP,
	SHUV_OWN_PORT_DOWN,
};

/* Returns the path, or for one of the device's under /sys, its place in the tree. */
const char *shuv_sysfs_redirect(const char *path, char place[SHUV_SYSFS_PATH_SIZE]);
/* Makes the first GID in sysfs this process's own, as each process has an adapter. */
void shuv_sysfs_show_gid(const struct in6_addr *gid);
/* One call at a time. */
void shuv_sysfs_show_port(enum shuv_own_port state);
/* That of the process's adapter. For a process that has none, whether any other's is. */
bool shuv_sysfs_port_is_down(void);
/* Gives the name of the port's net device. Returns its index, or 0 if there is none. */
unsigned int shuv_sysfs_net_device(char name[IF_NAMESIZE]);

#endif
