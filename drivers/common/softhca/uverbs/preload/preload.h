/* SPDX-License-Identifier: BSD-3-Clause */

/* What the wrappers of libc's calls share. Like those calls, these fail with -1 and errno. */

#ifndef SHCA_PRELOAD_H
#define SHCA_PRELOAD_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "uverbs/node.h"

/* The definition that ours hides. Other libraries' constructors may call before ours would run. */
#define NEXT(function) NEXT_BY(function, dlsym(RTLD_NEXT, #function))
/* The same for a function that has several versions. */
#define NEWEST(function) NEXT_BY(function, shuv_find_newest(#function))
#define NEXT_BY(function, search) \
	({ \
		static _Atomic(void *) next; \
		if (next == NULL) \
			next = (search); \
		(__typeof__(&(function)))next; \
	})

/* Before glibc 2.36, RTLD_NEXT gives a symbol's oldest version. Its library gives the newest. */
static inline void *
shuv_find_newest(const char *name)
{
	void *function = dlsym(RTLD_NEXT, name), *library, *newest;
	Dl_info place;

	if (function == NULL || dladdr(function, &place) == 0)
		return function;
	library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (library == NULL)
		return function;
	newest = dlsym(library, name);
	dlclose(library);
	return newest != NULL ? newest : function;
}

/* preload.c. The first two return NULL for any other file. */
const struct shuv_node *shuv_node_at(const char *path);
const struct shuv_node *shuv_node_of(int fd);
int shuv_node_open(const struct shuv_node *node);
int shuv_node_access(int mode);
void shuv_node_describe(const struct shuv_node *node, struct stat *status);

/* sockets.c. Returns the result of a send, unless that was to RDMA netlink. to may be NULL. */
ssize_t shuv_after_send(ssize_t result, int fd, const void *to, const void *bytes, size_t size);

#endif
