/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the device's files in softhca-run's tree, for programs that look under /sys by name. */

#include "uverbs/preload/sysfs.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/compiler.h"
#include "uverbs/identity.h"

/* What the tree supplies. The rest of /sys stays the machine's. */
static const char *const ours[] = {
	"class/infiniband",	     "class/infiniband_verbs",
	"class/misc/" SHUV_CM_NODE,  "bus/pci/devices/" SHUV_PCI_ADDRESS,
	"bus/pci/drivers/mlx5_core", SHUV_SYSFS_PLATFORM,
};

static char first_root[SHUV_SYSFS_PATH_SIZE];

/* A daemon may clear its environment. */
static __attribute__((constructor)) void
note_root(void)
{
	const char *root = getenv(SHUV_SYSFS_VARIABLE);

	snprintf(first_root, sizeof(first_root), "%s", root != NULL ? root : "");
}

/* NULL if there is no tree. Other libraries' constructors may ask before ours has run. */
static const char *
tree_root(void)
{
	return first_root[0] != '\0' ? first_root : getenv(SHUV_SYSFS_VARIABLE);
}

/* The path starts with a slash. Returns what follows the folder in it, or NULL. */
static const char *
below(const char *path, const char *folder)
{
	while (*path == '/') {
		const size_t length = strcspn(folder, "/");

		while (path[0] == '/' || (path[0] == '.' && path[1] == '/'))
			path++;
		if (strcspn(path, "/") != length || strncmp(path, folder, length) != 0)
			break;
		path += length;
		if (folder[length] == '\0')
			return path;
		folder += length + 1;
	}
	return NULL;
}

const char *
shuv_sysfs_redirect(const char *path, char place[SHUV_SYSFS_PATH_SIZE])
{
	const char *inside = path != NULL ? below(path, "sys") : NULL;
	const char *root = inside != NULL ? tree_root() : NULL;

	if (root == NULL || strlen(root) + strlen(inside) >= SHUV_SYSFS_PATH_SIZE)
		return path;
	for (size_t i = 0; i < ARRAY_DIM(ours); i++) {
		if (below(inside, ours[i]) != NULL) {
			stpcpy(stpcpy(place, root), inside);
			return place;
		}
	}
	return path;
}

unsigned int
shuv_sysfs_net_device(char name[IF_NAMESIZE])
{
	char place[SHUV_SYSFS_PATH_SIZE];
	FILE *file = fopen(shuv_sysfs_redirect("/sys/" SHUV_SYSFS_PORT "/gid_attrs/ndevs/0", place),
			   "re");
	bool is_read;

	if (file == NULL)
		return 0;
	is_read = fgets(name, IF_NAMESIZE, file) != NULL;
	fclose(file);
	if (!is_read)
		return 0;
	name[strcspn(name, "\n")] = '\0';
	return if_nametoindex(name);
}
