/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the device's files in softhca-run's tree, for programs that look in /sys or /dev. */

#include "uverbs/preload/sysfs.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/compiler.h"
#include "uverbs/identity.h"

/* What the tree supplies. The rest of /sys stays the machine's. */
static const char *const ours[] = {
	"class/infiniband",	     "class/infiniband_verbs",
	"class/misc/" SHUV_CM_NODE,  "bus/pci/devices/" SHUV_PCI_ADDRESS,
	"bus/pci/drivers/mlx5_core", SHUV_SYSFS_PLATFORM,
};

#define FIRST_GID "/" SHUV_DEVICE "/ports/1/gids/0"

static char first_root[SHUV_SYSFS_PATH_SIZE];
/* The file that stands in for FIRST_GID, once the process has had an adapter. */
static char own_gid[SHUV_SYSFS_PATH_SIZE];
static atomic_bool has_own_gid;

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

static const char *
place_in_tree(const char *path, char place[SHUV_SYSFS_PATH_SIZE])
{
	const char *inside = below(path, "sys");
	const char *name = below(path, SHUV_NODE_FOLDER) != NULL ? path : NULL;
	const char *root;

	for (size_t i = 0; inside != NULL && i < ARRAY_DIM(ours); i++)
		if (below(inside, ours[i]) != NULL)
			name = inside;
	root = name != NULL ? tree_root() : NULL;
	if (root == NULL || strlen(root) + strlen(name) >= SHUV_SYSFS_PATH_SIZE)
		return path;
	stpcpy(stpcpy(place, root), name);
	return place;
}

static bool
is_first_gid(const char *path)
{
	const size_t length = strlen(path);

	return length > strlen(FIRST_GID) &&
	       strcmp(path + length - strlen(FIRST_GID), FIRST_GID) == 0 &&
	       strncmp(path, first_root, strlen(first_root)) == 0;
}

const char *
shuv_sysfs_redirect(const char *path, char place[SHUV_SYSFS_PATH_SIZE])
{
	if (path == NULL)
		return NULL;
	path = place_in_tree(path, place);
	return has_own_gid && is_first_gid(path) ? own_gid : path;
}

/* A file for each address, so it never changes under a reader. */
void
shuv_sysfs_show_gid(const struct in6_addr *gid)
{
	char text[SHUV_GID_TEXT_SIZE];
	int fd;

	has_own_gid = false;
	if (first_root[0] == '\0' || snprintf(own_gid, sizeof(own_gid), "%s/gid-%s", first_root,
					      shuv_gid_text(gid, text)) >= (int)sizeof(own_gid))
		return;
	fd = open(own_gid, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
	if (fd < 0)
		return;
	has_own_gid = dprintf(fd, "%s\n", text) == SHUV_GID_TEXT_SIZE;
	close(fd);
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
