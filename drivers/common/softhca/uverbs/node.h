/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A device node under /dev/infiniband. preload/ passes a program's system calls here, one at a
 * time; nothing behind this interface knows of the wrappers.
 */

#ifndef SHCA_NODE_H
#define SHCA_NODE_H

#include <stdbool.h>
#include <stddef.h>

struct shuv_node {
	const char *name;
	unsigned int major;
	unsigned int minor;
	/* Whether its device has been removed. It may be NULL, and is called without any lock. */
	bool (*is_gone)(void);
	/* Returns a descriptor with an inode of its own, or a negative errno. */
	int (*open)(void **file);
	/*
	 * These two may be NULL. They return 0 or a negative errno. After -EAGAIN the write is
	 * tried again once the descriptor, a socket, is readable, unless it is non-blocking.
	 */
	int (*ioctl)(void *file, unsigned long request, void *argument);
	int (*write)(void *file, int fd, const void *bytes, size_t size);
	/* After the last descriptor of a file was closed. */
	void (*release)(void *file);
	/* In the child of a fork. The files that were open get no more calls. */
	void (*forked)(void);
	/* The process is exiting, and its files will get no release. */
	void (*exiting)(void);
};

extern const struct shuv_node shuv_uverbs_node;
extern const struct shuv_node shuv_cm_node;

#endif
