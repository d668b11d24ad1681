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

#define PORT "/" SHUV_DEVICE "/ports/1/"

static char first_root[SHUV_SYSFS_PATH_SIZE];
/* The file that stands in for the first GID, once the process has had an adapter. */
static char own_gid[SHUV_SYSFS_PATH_SIZE];
static atomic_bool has_own_gid;
static _Atomic enum shuv_own_port own_port;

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
is_in_tree_as(const char *path, const char *end)
{
	const size_t length = strlen(path);

	return length > strlen(end) && strcmp(path + length - strlen(end), end) == 0 &&
	       strncmp(path, first_root, strlen(first_root)) == 0;
}

/* The name starts with a slash. softhca-run keeps the root short enough. */
static const char *
place_of(const char *name, char place[SHUV_SYSFS_PATH_SIZE])
{
	if (first_root[0] == '\0' || strlen(first_root) + strlen(name) >= SHUV_SYSFS_PATH_SIZE)
		return "";
	stpcpy(stpcpy(place, first_root), name);
	return place;
}

static int
open_outage_lock(void)
{
	return open(place_of("/" SHUV_SYSFS_OUTAGE_LOCK, (char[SHUV_SYSFS_PATH_SIZE]){ 0 }),
		    O_RDONLY | O_CLOEXEC);
}

/* A lock ends with its process, so one that dies in an outage does not leave the port down. */
void
shuv_sysfs_show_port(enum shuv_own_port state)
{
	static int locked = -1;

	own_port = state;
	if (locked >= 0)
		close(locked);
	locked = state == SHUV_OWN_PORT_DOWN ? open_outage_lock() : -1;
	if (locked >= 0)
		fcntl(locked, F_SETLK, &(struct flock){ .l_type = F_RDLCK });
}

bool
shuv_sysfs_port_is_down(void)
{
	struct flock lock = { .l_type = F_WRLCK };
	bool is_locked;
	int fd;

	if (own_port != SHUV_NO_OWN_PORT)
		return own_port == SHUV_OWN_PORT_DOWN;
	fd = open_outage_lock();
	if (fd < 0)
		return false;
	is_locked = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
	close(fd);
	return is_locked;
}

const char *
shuv_sysfs_redirect(const char *path, char place[SHUV_SYSFS_PATH_SIZE])
{
	if (path == NULL)
		return NULL;
	path = place_in_tree(path, place);
	if (is_in_tree_as(path, PORT "state") && shuv_sysfs_port_is_down())
		return place_of("/" SHUV_SYSFS_OUTAGE "/state", place);
	if (is_in_tree_as(path, PORT "phys_state") && shuv_sysfs_port_is_down())
		return place_of("/" SHUV_SYSFS_OUTAGE "/phys_state", place);
	return has_own_gid && is_in_tree_as(path, PORT "gids/0") ? own_gid : path;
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
