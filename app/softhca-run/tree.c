/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds the private sysfs tree in which the program finds softhca, and removes it. */

#include "tree.h"

#include <err.h>
#include <ftw.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_cm.h>

#include "util/compiler.h"
#include "util/ip.h"
#include "uverbs/identity.h"

#define TEMPLATE "/softhca-XXXXXX"
/* rdma-core has 256 bytes for a whole path. */
#define LONGEST_ROOT 160
/* So that the tree goes however low the limit on descriptors is. */
#define OPEN_FOLDERS 1

#define PCI_VENDOR 0x15b3
#define PCI_CLASS_ETHERNET 0x020000
#define PCI_ROOT SHUV_SYSFS_PLATFORM "/pci0000:03"
#define PCI PCI_ROOT "/" SHUV_PCI_ADDRESS
#define DRIVER "bus/pci/drivers/mlx5_core"
#define VERBS PCI "/infiniband_verbs/" SHUV_NODE
#define DEVICE PCI "/infiniband/" SHUV_DEVICE
#define PORT DEVICE "/ports/1"
#define CM SHUV_SYSFS_PLATFORM "/misc/" SHUV_CM_NODE
#define NO_RESOURCE "0x0 0x0 0x0\n"

static char folder[LONGEST_ROOT];

static int
remove_entry(const char *path, const struct stat *status __attribute__((unused)),
	     int type __attribute__((unused)), struct FTW *place __attribute__((unused)))
{
	remove(path);
	return 0;
}

void
tree_remove(void)
{
	nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* LD_PRELOAD splits at spaces and colons, and expands dollars. */
static bool
is_usable(const char *parent)
{
	return parent != NULL && parent[0] == '/' && strpbrk(parent, " :$") == NULL &&
	       strlen(parent) + sizeof(TEMPLATE) <= sizeof(folder);
}

const char *
tree_make(void)
{
	const char *parent = is_usable(getenv("TMPDIR")) ? getenv("TMPDIR") : P_tmpdir;

	snprintf(folder, sizeof(folder), "%s" TEMPLATE, parent);
	if (mkdtemp(folder) == NULL)
		err(EXIT_TROUBLE, "cannot make a folder in %s; set TMPDIR to another place",
		    parent);
	atexit(tree_remove);
	return folder;
}

/* Makes the folders on the way. The result lasts until the next call. */
static const char *
place_for(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')) != NULL;) {
		*slash = '\0';
		mkdir(path, ACCESSPERMS);
		*slash = '/';
	}
	return path;
}

static __attribute__((format(printf, 2, 3))) void
put(const char *name, const char *format, ...)
{
	const char *path = place_for(name);
	FILE *file = fopen(path, "we");
	va_list values;

	if (file == NULL)
		err(EXIT_TROUBLE, "cannot make %s", path);
	va_start(values, format);
	vfprintf(file, format, values);
	va_end(values);
	if (fputc('\n', file) == EOF || fclose(file) != 0)
		err(EXIT_TROUBLE, "cannot write %s", path);
}

static void
link_to(const char *name, const char *target)
{
	const char *path = place_for(name);

	if (symlink(target, path) != 0)
		err(EXIT_TROUBLE, "cannot make %s", path);
}

/* Links within sysfs are relative. The name is in a real folder, not behind another link. */
static void
link_within(const char *name, const char *target)
{
	char relative[PATH_MAX], *next = relative;

	for (const char *slash = name; (slash = strchr(slash + 1, '/')) != NULL;)
		next = stpcpy(next, "../");
	snprintf(next, relative + sizeof(relative) - next, "%s", target);
	link_to(name, relative);
}

/* The result lasts until the next call. */
static __attribute__((format(printf, 1, 2))) const char *
name_of(const char *format, ...)
{
	static char name[NAME_MAX];
	va_list values;

	va_start(values, format);
	vsnprintf(name, sizeof(name), format, values);
	va_end(values);
	return name;
}

static void
put_guid(const char *name)
{
	put(name, "%04x:%04x:%04x:%04x", (uint16_t)(SHUV_GUID >> 48), (uint16_t)(SHUV_GUID >> 32),
	    (uint16_t)(SHUV_GUID >> 16), (uint16_t)SHUV_GUID);
}

/* Every CPU is near. The mask has words of 32 bits, with commas between. */
static void
put_local_cpus(void)
{
	const long last = MIN(sysconf(_SC_NPROCESSORS_CONF), CPU_SETSIZE) - 1;
	char mask[CPU_SETSIZE / 32 * sizeof(",ffffffff")];
	char *next = mask + sprintf(mask, "%x", UINT32_MAX >> (31 - last % 32));

	for (long word = 0; word < last / 32; word++)
		next = stpcpy(next, ",ffffffff");
	put(PCI "/local_cpus", "%s", mask);
	put(PCI "/local_cpulist", "0-%ld", last);
}

static void
put_pci_function(unsigned int id)
{
	put(PCI "/vendor", "0x%04x", PCI_VENDOR);
	put(PCI "/device", "0x%04x", id);
	put(PCI "/subsystem_vendor", "0x%04x", PCI_VENDOR);
	put(PCI "/subsystem_device", "0x0000");
	put(PCI "/class", "0x%06x", PCI_CLASS_ETHERNET);
	put(PCI "/numa_node", "-1");
	put(PCI "/resource",
	    NO_RESOURCE NO_RESOURCE NO_RESOURCE NO_RESOURCE NO_RESOURCE "0x0 0x0 0x0");
	put(PCI "/modalias", "pci:v%08Xd%08Xsv%08Xsd00000000bc02sc00i00", PCI_VENDOR, id,
	    PCI_VENDOR);
	put(PCI "/uevent", "DRIVER=mlx5_core\nPCI_ID=%04X:%04X\nPCI_SLOT_NAME=" SHUV_PCI_ADDRESS,
	    PCI_VENDOR, id);
	put(PCI "/revision", "0x00");
	put(PCI "/current_link_speed", "16.0 GT/s PCIe");
	put(PCI "/current_link_width", "16");
	put_local_cpus();
	link_within(PCI "/driver", DRIVER);
	link_within(PCI "/subsystem", "bus/pci");
	link_within(DRIVER "/" SHUV_PCI_ADDRESS, PCI);
	link_within(TREE_PCI_DEVICES "/" SHUV_PCI_ADDRESS, PCI);
}

static void
put_nodes(void)
{
	/* Only to be listed: the preload library answers for the nodes themselves. */
	link_to(SHUV_NODE_FOLDER "/" SHUV_NODE, "/dev/null");
	link_to(SHUV_NODE_FOLDER "/" SHUV_CM_NODE, "/dev/null");

	put("class/infiniband_verbs/abi_version", "%d", IB_USER_VERBS_ABI_VERSION);
	put(VERBS "/abi_version", "%d", MLX5_IB_UVERBS_ABI_VERSION);
	put(VERBS "/ibdev", SHUV_DEVICE);
	put(VERBS "/dev", "%d:%d", SHUV_MAJOR, SHUV_MINOR);
	link_to(VERBS "/device", "../../../" SHUV_PCI_ADDRESS);
	link_within("class/infiniband_verbs/" SHUV_NODE, VERBS);

	put(CM "/abi_version", "%d", RDMA_USER_CM_ABI_VERSION);
	put(CM "/dev", "%d:%d", SHUV_CM_MAJOR, SHUV_CM_MINOR);
	link_within("class/misc/" SHUV_CM_NODE, CM);
}

static void
put_device(unsigned int id, bool is_rnic)
{
	put(DEVICE "/node_type", is_rnic ? "4: RNIC" : "1: CA");
	put(DEVICE "/node_desc", "softhca " SHUV_DEVICE);
	put(DEVICE "/board_id", "softhca");
	put(DEVICE "/hca_type", "MT%u", id);
	put(DEVICE "/hw_rev", "0x0");
	put(DEVICE "/fw_ver", SHUV_FIRMWARE);
	put_guid(DEVICE "/node_guid");
	put_guid(DEVICE "/sys_image_guid");
	link_to(DEVICE "/device", "../../../" SHUV_PCI_ADDRESS);
	link_within(DEVICE "/subsystem", "class/infiniband");
	link_within("class/infiniband/" SHUV_DEVICE, DEVICE);
}

static void
put_port(const struct in6_addr *address, bool is_rnic)
{
	char gid[SHUV_GID_TEXT_SIZE];

	put(PORT "/link_layer", "Ethernet");
	put(PORT "/state", "4: ACTIVE");
	put(PORT "/phys_state", "%d: LinkUp", SHUV_LINK_UP);
	put(SHUV_SYSFS_OUTAGE "/state", "1: DOWN");
	put(SHUV_SYSFS_OUTAGE "/phys_state", "%d: Disabled", SHUV_LINK_DISABLED);
	put(SHUV_SYSFS_OUTAGE_LOCK, "%s", "");
	put(PORT "/rate", "100 Gb/sec (4X EDR)");
	put(PORT "/cap_mask", "0x%08x", IB_UVERBS_PCF_IP_BASED_GIDS);
	put(PORT "/lid", "0x0");
	put(PORT "/lid_mask_count", "0");
	put(PORT "/sm_lid", "0x0");
	put(PORT "/sm_sl", "0");
	put(PORT "/pkeys/0", "0x%04x", SHUV_PKEY);
	put(PORT "/gids/0", "%s", shuv_gid_text(address, gid));
	put(PORT "/gid_attrs/types/0", is_rnic ? "IB/RoCE v1" : "RoCE v2");
	for (unsigned int i = 1; i < SHUV_GIDS; i++)
		put(name_of(PORT "/gids/%u", i), "%s", shuv_gid_text(&in6addr_any, gid));
}

static bool
has_address(const struct ifaddrs *interface, const struct in6_addr *address)
{
	const void *own = interface->ifa_addr;

	if (own == NULL)
		return false;
	if (interface->ifa_addr->sa_family == AF_INET6)
		return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)own)->sin6_addr, address);
	return interface->ifa_addr->sa_family == AF_INET && IN6_IS_ADDR_V4MAPPED(address) &&
	       ((const struct sockaddr_in *)own)->sin_addr.s_addr == address->s6_addr32[3];
}

/* The port's net device is the host's own, which carries its packets. */
static void
put_net_device(const struct in6_addr *address)
{
	char name[IF_NAMESIZE] = "lo", target[NAME_MAX];
	struct ifaddrs *all;

	if (getifaddrs(&all) == 0) {
		/* A colon starts the label of a further address. */
		for (const struct ifaddrs *one = all; one != NULL; one = one->ifa_next)
			if (has_address(one, address))
				snprintf(name, sizeof(name), "%.*s",
					 (int)strcspn(one->ifa_name, ":"), one->ifa_name);
		freeifaddrs(all);
	}
	put(PORT "/gid_attrs/ndevs/0", "%s", name);
	snprintf(target, sizeof(target), "/sys/class/net/%s", name);
	link_to(name_of(PCI "/net/%s", name), target);
}

void
tree_fill(uint32_t model, bool is_rnic, const char *library, struct in6_addr address)
{
	/* Everyone may read sysfs, and a daemon may change its user. */
	const mode_t mask = umask(S_IWGRP | S_IWOTH);

	if (IN6_IS_ADDR_UNSPECIFIED(&address))
		mlx5sig_ip_parse(SHUV_FIRST_ADDRESS, &address);
	chmod(folder, ACCESSPERMS & ~(S_IWGRP | S_IWOTH));
	link_to(SHUV_LIBRARY, library);
	put_pci_function(shuv_pci_device(model));
	put_nodes();
	put_device(shuv_pci_device(model), is_rnic);
	put_port(&address, is_rnic);
	put_net_device(&address);
	umask(mask);
}
