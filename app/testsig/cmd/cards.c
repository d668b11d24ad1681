/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the mlx5 cards in sysfs for doctor, also those that have no RDMA device. */

#include "cmd/cards.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_common.h>

#include "cli/report.h"

#define TEXT_SIZE (NAME_MAX + 1)
#define VENDOR_MELLANOX "0x15b3"
#define CLASS_NETWORK "0x02"

static bool
starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static void
copy_line(char text[TEXT_SIZE], const char *line)
{
	size_t len = 0;

	for (; len < TEXT_SIZE - 1 && line[len] != '\0' && line[len] != '\n'; len++)
		text[len] = isascii(line[len]) && isprint(line[len]) ? line[len] : '?';
	text[len] = '\0';
}

/* What is absent or hidden is no card. Any other failure could make us miss one. */
static int
checked(int result, const char *name)
{
	if (result < 0 && errno != ENOENT && errno != ENOTDIR && errno != EACCES)
		report_error("cannot look for cards: %s: %s", name, strerror(errno));
	return result;
}

static void
read_attribute(int folder, const char *name, char text[TEXT_SIZE])
{
	const int fd = checked(openat(folder, name, O_RDONLY | O_CLOEXEC), name);
	char line[TEXT_SIZE] = "";

	copy_line(text, fd >= 0 && read(fd, line, sizeof(line) - 1) > 0 ? line : "");
	if (fd >= 0)
		close(fd);
}

/* The last part of a link's target. */
static void
read_link(int folder, const char *name, char text[TEXT_SIZE])
{
	char target[PATH_MAX] = "";

	copy_line(text,
		  readlinkat(folder, name, target, sizeof(target) - 1) > 0 ? basename(target) : "");
}

/* udev may have renamed it, to something like rocep3s0f0. */
static bool
read_rdma_device(int folder, const char *name, struct card *card)
{
	copy_line(card->ibdev, name);
	read_link(folder, "device", card->pci);
	read_link(folder, "device/driver", card->kernel_driver);
	read_attribute(folder, "fw_ver", card->firmware);
	return starts_with(card->kernel_driver[0] != '\0' ? card->kernel_driver : name, "mlx5");
}

static bool
read_function_without_rdma(int folder, const char *name, struct card *card)
{
	char vendor[TEXT_SIZE], class[TEXT_SIZE];

	copy_line(card->pci, name);
	read_link(folder, "driver", card->kernel_driver);
	read_attribute(folder, "vendor", vendor);
	read_attribute(folder, "class", class);
	return strcmp(vendor, VENDOR_MELLANOX) == 0 && starts_with(class, CLASS_NETWORK) &&
	       !starts_with(card->kernel_driver, "mlx4") &&
	       faccessat(folder, "infiniband", F_OK, 0) != 0;
}

void
cards_for_each(void (*visit)(const struct card *card, void *context), void *context)
{
	static const struct {
		const char *path;
		bool (*read)(int folder, const char *name, struct card *card);
	} places[] = {
		{ "class/infiniband", read_rdma_device },
		{ "bus/pci/devices", read_function_without_rdma },
	};
	const char *moved = secure_getenv("SYSFS_PATH");

	for (size_t p = 0; p < RTE_DIM(places); p++) {
		struct dirent **entries = NULL;
		char path[PATH_MAX];
		int place, count;

		snprintf(path, sizeof(path), "%s/%s", moved != NULL ? moved : "/sys",
			 places[p].path);
		place = checked(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), path);
		if (place < 0)
			continue;
		count = checked(scandirat(place, ".", &entries, NULL, versionsort), path);
		for (int i = 0; i < count; i++) {
			const char *name = entries[i]->d_name;
			const int folder = checked(
				openat(place, name, O_PATH | O_DIRECTORY | O_CLOEXEC), name);
			struct card card = { 0 };

			if (folder >= 0 && name[0] != '.' && places[p].read(folder, name, &card))
				visit(&card, context);
			if (folder >= 0)
				close(folder);
			free(entries[i]);
		}
		free(entries);
		close(place);
	}
}
