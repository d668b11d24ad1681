/* SPDX-License-Identifier: BSD-3-Clause */

/* What the wrappers of libc's calls share. Like those calls, these fail with -1 and errno. */

#ifndef SHCA_PRELOAD_H
#define SHCA_PRELOAD_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "uverbs/node.h"

/* The definition that ours hides. Other libraries' constructors may call before ours would run. */
#define NEXT(function) \
	({ \
		static _Atomic(void *) next; \
		if (next == NULL) \
			next = dlsym(RTLD_NEXT, #function); \
		(__typeof__(&(function)))next; \
	})

/* preload.c. The first two return NULL for any other file. */
const struct shuv_node *shuv_node_at(const char *path);
const struct shuv_node *shuv_node_of(int fd);
int shuv_node_open(const struct shuv_node *node);
int shuv_node_access(int mode);
void shuv_node_describe(const struct shuv_node *node, struct stat *status);

/* sockets.c. Returns the result of a send, unless that was to RDMA netlink. to may be NULL. */
ssize_t shuv_after_send(ssize_t result, int fd, const void *to, const void *bytes, size_t size);

#endif
