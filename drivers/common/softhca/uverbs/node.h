/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A device node under /dev/infiniband. preload.c leads a program's system calls here, one at a
 * time; nothing behind this interface knows of the wrappers.
 */

#ifndef SHCA_NODE_H
#define SHCA_NODE_H

struct shuv_node {
	const char *name;
	unsigned int major;
	unsigned int minor;
	/* Returns a descriptor with an inode of its own, or a negative errno. */
	int (*open)(void **file);
	/* Returns 0 or a negative errno. */
	int (*ioctl)(void *file, unsigned long request, void *argument);
	/* After the last descriptor of a file was closed. */
	void (*release)(void *file);
	/* In the child of a fork. The files that were open get no more calls. */
	void (*forked)(void);
};

extern const struct shuv_node shuv_uverbs_node;

#endif
