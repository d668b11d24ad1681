/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds the private sysfs tree in which the program finds softhca, and removes it. */

#include "tree.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_cm.h>

#include "uverbs/identity.h"

#define TEMPLATE "/softhca-XXXXXX"
/* rdma-core has 256 bytes for a whole path. */
#define LONGEST_ROOT 160
/* So that the tree goes however low the limit on descriptors is. */
#define OPEN_FOLDERS 1

#define PCI_VENDOR 0x15b3
#define PCI_CLASS_ETHERNET 0x020000
#define PCI TREE_PCI_DEVICES "/" SHUV_PCI_ADDRESS
#define VERBS "class/infiniband_verbs"
#define DEVICE "class/infiniband/" SHUV_DEVICE
#define NO_RESOURCE "0x0 0x0 0x0\n"

static char folder[LONGEST_ROOT];
static pid_t janitor;
static int lifeline;

static int
remove_entry(const char *path, const struct stat *status __attribute__((unused)),
	     int type __attribute__((unused)), struct FTW *place __attribute__((unused)))
{
	remove(path);
	return 0;
}

/* The process that removes the tree. Its own session spares it a SIGKILL for the whole job. */
static _Noreturn void
be_janitor(int line)
{
	char nothing;

	setsid();
	dup2(line, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	while (read(STDIN_FILENO, &nothing, sizeof(nothing)) > 0)
		;
	nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
	_exit(EXIT_SUCCESS);
}

void
tree_remove(void)
{
	close(lifeline);
	waitpid(janitor, NULL, 0);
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
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		err(EXIT_TROUBLE, "cannot make a pipe");
	snprintf(folder, sizeof(folder), "%s" TEMPLATE, parent);
	if (mkdtemp(folder) == NULL)
		err(EXIT_TROUBLE, "cannot make a folder in %s; set TMPDIR to another place",
		    parent);
	janitor = fork();
	if (janitor == 0)
		be_janitor(ends[0]);
	if (janitor < 0) {
		warn("cannot start a process");
		rmdir(folder);
		exit(EXIT_TROUBLE);
	}
	close(ends[0]);
	lifeline = ends[1];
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
		mkdir(path, S_IRWXU);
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

static void
put_guid(const char *name)
{
	put(name, "%04x:%04x:%04x:%04x", (uint16_t)(SHUV_GUID >> 48), (uint16_t)(SHUV_GUID >> 32),
	    (uint16_t)(SHUV_GUID >> 16), (uint16_t)SHUV_GUID);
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
	link_to(PCI "/driver", "../../drivers/mlx5_core");
	link_to("bus/pci/drivers/mlx5_core/" SHUV_PCI_ADDRESS, "../../devices/" SHUV_PCI_ADDRESS);
	link_to(PCI "/infiniband", "../../../../class/infiniband");
	link_to(PCI "/infiniband_verbs", "../../../../" VERBS);
}

void
tree_fill(uint32_t model, const char *library)
{
	link_to(SHUV_LIBRARY, library);
	put_pci_function(shuv_pci_device(model));

	put(VERBS "/abi_version", "%d", IB_USER_VERBS_ABI_VERSION);
	put(VERBS "/" SHUV_NODE "/abi_version", "%d", MLX5_IB_UVERBS_ABI_VERSION);
	put(VERBS "/" SHUV_NODE "/ibdev", SHUV_DEVICE);
	put(VERBS "/" SHUV_NODE "/dev", "%d:%d", SHUV_MAJOR, SHUV_MINOR);
	link_to(VERBS "/" SHUV_NODE "/device", "../../../" PCI);

	put("class/misc/" SHUV_CM_NODE "/abi_version", "%d", RDMA_USER_CM_ABI_VERSION);

	put(DEVICE "/node_type", "1: CA");
	put(DEVICE "/board_id", "softhca");
	put_guid(DEVICE "/node_guid");
	put_guid(DEVICE "/sys_image_guid");
	put(DEVICE "/ports/1/link_layer", "Ethernet");
	put(DEVICE "/ports/1/state", "4: ACTIVE");
	put(DEVICE "/ports/1/pkeys/0", "0x%04x", SHUV_PKEY);
	link_to(DEVICE "/device", "../../../" PCI);
}
